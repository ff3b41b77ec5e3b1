//! Loads and stores in the [`Graph`].
//!
//! A chunk of iterations makes all its loads, and then all its stores. So a load takes from the
//! graph what its own iteration has stored, and memory at one address becomes a carried value.

use super::graph::{Access, Cell, Form, Graph, Home, Id, Kind};
use super::read::{Parts, Reader};
use crate::analysis::loops::Reference;
use crate::ir::{Op, Type, Value};
use crate::loops::obstacle::{Cause, Obstacle};
use crate::loops::operations::{is_packed, part_types};
use crate::loops::order::is_declared_independent;

/// Above this stride, most of a vector would be loaded for nothing.
const LONGEST_STRIDE: u64 = 8;

/// One scalar of a load or store.
struct Piece {
    reference: Reference,
    ty: Type,
    align: u64,
}

impl Reader<'_, '_> {
    fn pieces(&self, at: Value) -> Result<Vec<Piece>, Obstacle> {
        let function = &*self.function;
        let whole = self.survey.references.iter().find(|it| it.at == at);
        let access = crate::analysis::Access::of(function, at)
            .filter(|access| is_packed(access.ty) && function.ty(access.pointer) == Type::PTR);
        let (Some(whole), Some(access)) = (whole, access) else {
            return Err(Cause::Operation.at(at));
        };
        let types = part_types(function, access.ty).ok_or(Cause::Operation.at(at))?;
        let size = access.size / types.len() as u64;
        let pieces = (0..).zip(types).map(|(index, ty)| Piece {
            reference: Reference { offset: index * size as i64, size, ..whole.clone() },
            ty,
            align: access.align.min(size),
        });
        Ok(pieces.collect())
    }

    fn cell_of(&self, piece: &Piece) -> Option<usize> {
        self.graph.carried.iter().position(|carried| {
            matches!(&carried.home, Home::Cell(cell) if cell.reference.coincides_with(&piece.reference))
        })
    }

    pub fn find_cells(&mut self) -> Result<(), Obstacle> {
        for store in self.survey.writers().filter(|writer| writer.step() == Some(0)) {
            for piece in self.pieces(store.at)? {
                if self.cell_of(&piece).is_none() {
                    let Piece { reference, ty, align } = piece;
                    let is_readable = self.survey.is_readable(self.function, &reference);
                    let cell =
                        Cell { reference, align, is_loaded: false, is_readable, written: None };
                    self.graph.carry(ty, Home::Cell(cell), store.at);
                }
            }
        }
        Ok(())
    }

    /// `value` as the type of the same size that `like` has.
    fn reinterpret(&mut self, value: Id, ty: Type, at: Value) -> Result<Id, Obstacle> {
        match self.graph[value].ty {
            own if own == ty => Ok(value),
            own if own == Type::PTR || ty == Type::PTR => Err(Cause::Dependence.at(at)),
            _ => Ok(self.graph.add(Kind::Op(Op::BitCast), ty, &[value], at)),
        }
    }

    pub fn load(&mut self, at: Value) -> Result<Parts, Obstacle> {
        self.pieces(at)?.into_iter().map(|piece| self.load_piece(piece)).collect()
    }

    fn load_piece(&mut self, piece: Piece) -> Result<Id, Obstacle> {
        let at = piece.reference.at;
        self.graph.references.push(piece.reference.clone());
        if let Some(index) = self.cell_of(&piece) {
            let is_certain = self.survey.is_certain(self.function, at);
            let carried = &mut self.graph.carried[index];
            if let Home::Cell(cell) = &mut carried.home {
                cell.is_loaded = true;
                cell.is_readable |= is_certain;
            }
            let value = carried.next;
            return self.reinterpret(value, piece.ty, at);
        }
        let stored =
            self.graph.stores.iter().find(|it| it.reference.coincides_with(&piece.reference));
        let Some((mask, value)) = stored.map(|store| (store.mask, store.value)) else {
            return self.load_from_memory(piece);
        };
        let value = self.reinterpret(value, piece.ty, at)?;
        if mask == Graph::YES || mask == self.mask {
            return Ok(value);
        }
        let old = self.load_from_memory(piece)?;
        Ok(self.graph.select(mask, value, old, at))
    }

    fn load_from_memory(&mut self, piece: Piece) -> Result<Id, Obstacle> {
        let Piece { reference, ty, align } = piece;
        let at = reference.at;
        let mask = if self.is_touched_anyway(&reference) { Graph::YES } else { self.mask };
        let mut form = form_of(&reference);
        if mask != Graph::YES && form != Form::Uniform && !self.site.machine.has_masks_for(ty) {
            form = Form::OneByOne;
        }
        let mut inputs = vec![mask];
        if form == Form::OneByOne {
            let pointer = self.scalar(reference.pointer.expect("a plain load"));
            inputs.push(pointer);
            if reference.path.is_none() && reference.offset == 0 {
                self.leave_if_written(at, pointer)?;
            }
        }
        let value = self.graph.add(Kind::Load(self.graph.loads.len()), ty, &inputs, at);
        let epoch = self.graph.leaves.iter().filter(|leave| leave.is_exit).count();
        self.graph.loads.push(Access { reference, ty, align, form, mask, value, epoch });
        Ok(value)
    }

    fn is_touched_anyway(&self, reference: &Reference) -> bool {
        let mut same = self.survey.references.iter().filter(|it| it.coincides_with(reference));
        same.any(|it| self.survey.is_certain(self.function, it.at))
            || reference.step() == Some(0) && self.survey.is_readable(self.function, reference)
    }

    /// Each chunk checks that a gather reads nothing that is yet to be stored.
    fn leave_if_written(&mut self, at: Value, pointer: Id) -> Result<(), Obstacle> {
        let survey = self.survey;
        let load = survey.references.iter().find(|it| it.at == at).expect("a reference");
        let mut meets = Graph::NO;
        for (index, store) in survey.references.iter().enumerate() {
            if store.pointer.is_some()
                && survey.may_conflict(load, store)
                && !is_declared_independent(self.function, self.site, survey, load, store)
            {
                store.step().ok_or(Cause::Scatter.at(store.at))?;
                let own = self.graph.add(Kind::Meets(index, load.size), Type::BOOL, &[pointer], at);
                meets = self.graph.or(meets, own, at);
            }
        }
        if meets != Graph::NO {
            let mask = self.graph.and(self.mask, meets, at);
            self.graph.leave(mask, false, at);
        }
        Ok(())
    }

    pub fn store(&mut self, at: Value) -> Result<(), Obstacle> {
        let pieces = self.pieces(at)?;
        let values = self.parts_of(self.function.operand(at, 0));
        for (piece, value) in pieces.into_iter().zip(values) {
            piece.reference.path.as_ref().ok_or(Cause::Scatter.at(at))?;
            self.graph.references.push(piece.reference.clone());
            match self.cell_of(&piece) {
                Some(index) => self.store_in_cell(index, value, at)?,
                None => self.store_in_memory(piece, value)?,
            }
        }
        Ok(())
    }

    fn store_in_cell(&mut self, index: usize, value: Id, at: Value) -> Result<(), Obstacle> {
        let old = self.graph.carried[index].next;
        let value = self.reinterpret(value, self.graph[old].ty, at)?;
        self.graph.carried[index].next = self.graph.select(self.mask, value, old, at);

        let is_first = old == self.graph.carried[index].node;
        let Home::Cell(Cell { mut written, .. }) = self.graph.carried[index].home else {
            unreachable!("`cell_of` finds cells")
        };
        if is_first && self.mask != Graph::YES {
            let no = self.function.int_constant(Type::BOOL, 0);
            written = Some(self.graph.carry(Type::BOOL, Home::Own(no), at));
        }
        if let Some(flag) = written {
            let so_far = self.graph.carried[flag].next;
            self.graph.carried[flag].next = self.graph.select(self.mask, Graph::YES, so_far, at);
        }
        if let Home::Cell(cell) = &mut self.graph.carried[index].home {
            cell.written = written;
        }
        Ok(())
    }

    fn store_in_memory(&mut self, piece: Piece, value: Id) -> Result<(), Obstacle> {
        let Piece { reference, ty, align } = piece;
        let at = reference.at;
        let mask = self.mask;
        match self.graph.stores.iter().position(|it| it.reference.coincides_with(&reference)) {
            Some(index) => {
                let earlier = &self.graph.stores[index];
                let (old_mask, old_value) = (earlier.mask, earlier.value);
                let value = self.reinterpret(value, earlier.ty, at)?;
                self.graph.stores[index].value = self.graph.select(mask, value, old_value, at);
                self.graph.stores[index].mask = self.graph.or(old_mask, mask, at);
            }
            None => {
                let form = form_of(&reference);
                self.graph.stores.push(Access {
                    reference,
                    ty,
                    align,
                    form,
                    mask,
                    value,
                    epoch: 0,
                });
            }
        }
        Ok(())
    }
}

fn form_of(reference: &Reference) -> Form {
    match reference.step().map(i64::unsigned_abs) {
        Some(0) => Form::Uniform,
        Some(step) if step % reference.size == 0 && step / reference.size <= LONGEST_STRIDE => {
            Form::Strided((step / reference.size) as u32)
        }
        _ => Form::OneByOne,
    }
}

/// Loads or stores that share one vector.
pub struct Group {
    /// Each with its place in the stride; the first is at 0.
    pub members: Vec<(usize, u32)>,
    pub stride: u32,
}

impl Group {
    /// The elements from the first member to the last.
    pub fn extent(&self) -> u32 {
        self.members.last().map_or(0, |&(_, place)| place + 1)
    }

    pub fn has_gaps(&self) -> bool {
        (0..self.stride).any(|place| self.members.iter().all(|member| member.1 != place))
    }
}

/// Of the strided ones among those `accesses` that are `wanted`.
pub fn groups(accesses: &[Access], wanted: impl Fn(&Access) -> bool) -> Vec<Group> {
    let mut indices: Vec<_> = (0..accesses.len()).filter(|&it| wanted(&accesses[it])).collect();
    indices.sort_by_key(|&index| {
        let reference = &accesses[index].reference;
        reference.path.as_ref().map(|path| path.start.constant.wrapping_add(reference.offset))
    });
    let mut groups: Vec<Group> = Vec::new();
    for index in indices {
        let access = &accesses[index];
        let Form::Strided(stride) = access.form else { continue };
        let size = access.reference.size as i64;
        let place_in = |group: &Group| {
            let leader = &accesses[group.members[0].0];
            let distance = leader.reference.distance_to(&access.reference)?;
            let fits = (leader.ty, leader.mask, leader.epoch)
                == (access.ty, access.mask, access.epoch)
                && distance % size == 0
                && (0..stride.into()).contains(&(distance / size));
            fits.then_some((distance / size) as u32)
        };
        match groups.iter_mut().find_map(|group| Some((place_in(group)?, group))) {
            Some((place, group)) => group.members.push((index, place)),
            None => groups.push(Group { members: vec![(index, 0)], stride }),
        }
    }
    groups
}
