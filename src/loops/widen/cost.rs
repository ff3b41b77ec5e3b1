//! The cost model: how many lanes, and from how many iterations on they pay.
//!
//! The unit is one simple instruction, of which a processor runs about two in a cycle.

use super::carried::{Merge, Roles};
use super::graph::{Access, Form, Graph, Id, Kind, Quotient};
use super::memory::Group;
use super::schedule::Schedule;
use crate::float::MathFn;
use crate::ir::{Function, Intrinsic, Op, Type};
use crate::loops::machine::{Machine, bits_of, divider_time};

/// A loop that is longer than this keeps the processor busy with one register of lanes.
const LONG_BODY: usize = 600;
const TINY_BODY: usize = 24;
const HEAVY: usize = 16;
/// It has a mask, mostly straddles two cache lines, and delays the loads of its gaps.
const STORE_WITH_GAPS: usize = 6;
const MOST_LANES: u32 = 128;

#[derive(Clone, Copy)]
pub struct Shape {
    /// What fills one register.
    pub lanes: u32,
    /// How many registers the main loop works on side by side.
    pub registers: u32,
    /// Whether the last, partial chunk runs under a mask. Otherwise the original loop runs it.
    pub masks_tail: bool,
    /// Whether a mask costs so much beside the rest that whole chunks of the tail go without.
    pub is_tiny: bool,
    /// Whether chunks of two registers come between, for the rows that are too short for more.
    pub has_middle: bool,
    /// Whether one loop does for all chunks, to keep the code small.
    pub is_lean: bool,
}

/// Chunks of one kind, which run for as long as they fit.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub lanes: u32,
    pub is_partial: bool,
    /// Of a tail: how many the stretch before it can leave.
    pub most_chunks: Option<u32>,
}

impl Shape {
    pub fn stretches(self) -> Vec<Stretch> {
        let Shape { lanes, registers, masks_tail, is_tiny, has_middle, is_lean } = self;
        if is_lean || !masks_tail && registers == 1 {
            return vec![Stretch { lanes, is_partial: masks_tail, most_chunks: None }];
        }
        let main = Stretch { lanes: lanes * registers, is_partial: false, most_chunks: None };
        let whole = Stretch { lanes, is_partial: false, most_chunks: Some(registers - 1) };
        let partial = |most| Stretch { lanes, is_partial: true, most_chunks: Some(most) };
        match masks_tail {
            false => vec![main, whole],
            true if is_tiny && registers > 1 => vec![main, whole, partial(1)],
            true if has_middle => {
                let most_chunks = Some(registers / 2 - 1);
                vec![main, Stretch { lanes: 2 * lanes, is_partial: false, most_chunks }, partial(2)]
            }
            true => vec![main, partial(registers)],
        }
    }
}

pub struct Costs<'a, 'm> {
    pub function: &'a Function<'m>,
    pub machine: &'a Machine,
    pub graph: &'a Graph,
    pub roles: &'a Roles,
    pub schedule: &'a Schedule,
    pub groups: [&'a [Group]; 2],
}

impl Costs<'_, '_> {
    fn nodes(&self) -> impl Iterator<Item = Id> {
        self.schedule.nodes_from(0)
    }

    /// Of the widest floating-point type.
    pub fn lanes(&self) -> u32 {
        let types = self.nodes().map(|id| self.graph[id].ty).filter(|ty| ty.is_floating());
        self.machine.vector_bits / types.map(bits_of).max().unwrap_or(64).max(32)
    }

    fn registers_of(&self, ty: Type, lanes: u32) -> usize {
        (lanes * bits_of(ty)).div_ceil(self.machine.vector_bits) as usize
    }

    fn uses_divider(&self, id: Id) -> bool {
        matches!(
            self.graph[id].kind,
            Kind::Op(Op::FDiv) | Kind::Intrinsic(Intrinsic::Math(MathFn::Sqrt))
        )
    }

    /// Of so many lanes, of which 1 stands for the original loop. Leaves out memory.
    fn of_node(&self, id: Id, lanes: u32) -> usize {
        let node = &self.graph[id];
        let types = node.inputs.iter().map(|&input| self.graph[input].ty).chain([node.ty]);
        let registers = types.map(|ty| self.registers_of(ty, lanes)).max().unwrap_or(1);
        match node.kind {
            _ if self.uses_divider(id) => divider_time(node.ty, lanes),
            Kind::Uniform(..)
            | Kind::Load(_)
            | Kind::Member(_)
            | Kind::Op(Op::Freeze | Op::BitCast) => 0,
            Kind::Carried(index) if !self.roles.delayed.contains(&index) => 0,
            Kind::Address | Kind::Meets(..) | Kind::Index | Kind::Carried(_) if lanes == 1 => 0,
            Kind::Math(_, cost) => cost * registers,
            Kind::Op(op) if op.is_int_division() => {
                let is_fixed = self.function.is_constant(self.function.operand(node.origin, 1));
                if is_fixed && bits_of(node.ty) <= 32 { 5 * registers } else { 8 * lanes as usize }
            }
            Kind::Op(Op::SIToFP | Op::UIToFP | Op::FPToSI | Op::FPToUI | Op::Mul) if lanes > 1 => {
                let is_long = [node.ty, self.graph[node.inputs[0]].ty].contains(&Type::I64);
                if is_long && !self.machine.has_avx512 { 2 * lanes as usize } else { registers }
            }
            _ => registers,
        }
    }

    fn of_access(&self, access: &Access, is_store: bool, lanes: u32) -> usize {
        match access.form {
            _ if lanes == 1 => 1,
            Form::Uniform => 1,
            Form::Strided(stride) => (stride as usize - 1) * self.registers_of(access.ty, lanes),
            // A stride that only the caller knows is often one element.
            Form::OneByOne
                if access.reference.path.as_ref().is_some_and(|it| it.step.is_none())
                    && access.mask == Graph::YES =>
            {
                lanes as usize
            }
            Form::OneByOne => {
                let each = 1 + usize::from(is_store) + usize::from(access.mask != Graph::YES);
                (2 * each + 1) * lanes as usize / 2
            }
        }
    }

    /// What a chunk does besides reaching memory and looping.
    pub fn arithmetic(&self, lanes: u32) -> usize {
        self.nodes().map(|id| self.of_node(id, lanes)).sum()
    }

    /// Of one chunk of so many lanes; of one iteration of the original loop for 1.
    pub fn of_chunk(&self, lanes: u32) -> usize {
        let graph = self.graph;
        let loads = graph.loads.iter().filter(|load| self.schedule.is_used(load.value));
        let mut total = 1 + 2 * graph.leaves.len();
        total += self.arithmetic(lanes);
        total += loads.map(|load| self.of_access(load, false, lanes)).sum::<usize>();
        total += graph.stores.iter().map(|store| self.of_access(store, true, lanes)).sum::<usize>();
        for (groups, accesses) in self.groups.into_iter().zip([&graph.loads, &graph.stores]) {
            let cost = |group: &Group| {
                let leader = &accesses[group.members[0].0];
                let is_slow = leader.reference.writes && group.has_gaps();
                let each = if is_slow { STORE_WITH_GAPS } else { 1 };
                each * self.registers_of(leader.ty, lanes * group.stride)
            };
            total += groups.iter().filter(|_| lanes > 1).map(cost).sum::<usize>();
        }
        total
    }

    /// Whether arithmetic, and neither memory nor the divider, sets its pace.
    pub fn is_heavy(&self) -> bool {
        let lanes = self.lanes();
        let divider = self.divider(lanes);
        let others = self.arithmetic(lanes) - divider;
        let memory = self.of_chunk(lanes) - self.arithmetic(lanes);
        others >= HEAVY.max(2 * memory).max(divider)
    }

    fn calls(&self) -> impl Iterator<Item = Id> {
        self.nodes().filter(|&id| matches!(self.graph[id].kind, Kind::Math(..)))
    }

    pub fn has_calls(&self) -> bool {
        self.calls().next().is_some()
    }

    /// Whether it goes through arrays element by element.
    pub fn streams(&self) -> bool {
        let mut accesses = self.graph.loads.iter().chain(&self.graph.stores);
        accesses.all(|access| matches!(access.form, Form::Strided(1) | Form::Uniform))
    }

    /// Pairs, such as complex numbers, come apart within the halves of a 256-bit register in one
    /// instruction. That leaves its middle quarters swapped, which all other values can then be too.
    pub fn swapping_quarters_pays(&self, lanes: u32) -> bool {
        let accesses = || self.graph.loads.iter().chain(&self.graph.stores);
        let count = |form| accesses().filter(|it| it.form == form).count();
        let pairs =
            accesses().filter(|it| it.form == Form::Strided(2) && lanes * bits_of(it.ty) == 256);
        self.machine.vector_bits == 256
            && lanes >= 4
            && self.roles.delayed.is_empty()
            && count(Form::OneByOne) == 0
            && 2 * pairs.count() > accesses().count() - count(Form::Uniform)
    }

    /// How a division could keep off the divider, and what that costs with the checks of its range.
    fn quotient(&self, id: Id, lanes: u32) -> Option<(Quotient, usize)> {
        let node = &self.graph[id];
        let is_division =
            node.kind == Kind::Op(Op::FDiv) && matches!(node.ty, Type::FLOAT | Type::DOUBLE);
        (is_division && self.machine.has_fma).then_some(())?;
        if self.graph.is_uniform(node.inputs[1]) {
            return Some((Quotient::ByInvariant, 5 * self.registers_of(node.ty, lanes)));
        }
        let is_one = matches!(self.graph[node.inputs[0]].kind, Kind::Uniform(value, None)
            if self.function.as_float(value).is_some_and(|it| it.to_f64() == 1.0));
        let found = if is_one { (Quotient::Reciprocal, 13) } else { (Quotient::General, 18) };
        // For `float` the divider is about as quick.
        (self.machine.is_x86 && node.ty == Type::DOUBLE && lanes == 8).then_some(found)
    }

    /// The divisions that are worth taking off the divider, the cheapest first.
    pub fn paying_divisions(&self, lanes: u32) -> Vec<(Id, Quotient)> {
        let mut busy = self.divider(lanes);
        let mut others = self.arithmetic(lanes) - busy;
        let mut options: Vec<_> =
            self.nodes().filter_map(|id| Some((id, self.quotient(id, lanes)?))).collect();
        options.sort_by_key(|(_, (_, cost))| *cost);
        let mut chosen = Vec::new();
        for (id, (how, added)) in options {
            if 4 * busy > 5 * (others + added) {
                busy -= self.of_node(id, lanes);
                others += added;
                chosen.push((id, how));
            }
        }
        chosen
    }

    fn divider(&self, lanes: u32) -> usize {
        self.nodes().filter(|&id| self.uses_divider(id)).map(|id| self.of_node(id, lanes)).sum()
    }

    /// `most` iterations may run side by side.
    pub fn shape(&self, most: u32, needs_masks: bool, is_lean: bool) -> Option<Shape> {
        let most = 1 << most.clamp(1, MOST_LANES).ilog2();
        let has_calls = self.has_calls();
        // Where single loads set the pace, more lanes and a masked tail only add work.
        let accesses = || self.graph.loads.iter().chain(&self.graph.stores);
        let is_piecemeal =
            !has_calls && !self.is_heavy() && accesses().any(|it| it.form == Form::OneByOne);
        let gathers = accesses().any(|it| it.reference.path.is_none());
        let lanes =
            self.lanes().min(most).min(if is_piecemeal && gathers { 4 } else { MOST_LANES });
        let cost = self.of_chunk(lanes);
        let accumulators = &self.roles.accumulators;
        let kept = accumulators.iter().map(|it| it.members.len() as u32).sum::<u32>().max(1);
        let is_lean = is_lean || cost > 4 * LONG_BODY;
        let wanted = match cost {
            _ if is_lean => 1,
            _ if is_piecemeal => 2,
            _ if accumulators.iter().any(|it| matches!(it.merge, Merge::Compensated { .. }))
                && cost < TINY_BODY =>
            {
                8
            }
            0..TINY_BODY => 4,
            // A polynomial's chain costs more than spills do. Without FMA it is twice as long.
            TINY_BODY..120 if has_calls && !self.machine.has_fma => 8,
            TINY_BODY..256 if has_calls => 4,
            TINY_BODY..200 if kept == 1 => self.machine.registers / 8,
            TINY_BODY..LONG_BODY => 2,
            _ => 1,
        };
        // As with `sinf(2 * M_PI * t)`, where the calls fill only half as many registers as the rest.
        let is_half = |id| 2 * lanes * bits_of(self.graph[id].ty) <= self.machine.vector_bits;
        let wanted =
            if has_calls && !is_lean && self.calls().all(is_half) { 2 * wanted } else { wanted };
        // A chunk holds all the structs that it takes apart or puts together.
        let strides = self.groups.iter().copied().flatten().map(|it| it.stride);
        let held = if has_calls { 0 } else { strides.filter(|&it| it > 1).sum() };
        // Beside a call's long chain, a sum in memory costs little.
        let room = (self.machine.registers / 2 / kept.max(held)).max(if has_calls { 2 } else { 1 });
        let registers = wanted.min(room).min(most / lanes).max(1);
        let has_masks = accesses().all(|it| self.machine.has_masks_for(it.ty));
        let masks_tail = needs_masks || has_masks && !is_piecemeal || has_calls && !is_lean;
        (lanes > 1).then_some(Shape {
            lanes,
            registers: 1 << registers.ilog2(),
            masks_tail,
            is_tiny: !needs_masks && !has_calls && cost < TINY_BODY,
            has_middle: has_calls && registers >= 4 && self.machine.vector_bits == 256,
            is_lean,
        })
    }

    /// The fewest iterations for which `shape` is faster, behind checks of this cost.
    pub fn fewest_iterations(&self, shape: Shape, checks: usize) -> Option<i64> {
        let has_accumulators = !self.roles.accumulators.is_empty();
        // An accumulator makes each iteration wait for the one before, which only a long loop feels.
        let scalar = self.of_chunk(1);
        let waiting = scalar.max(if has_accumulators { 6 } else { 0 });
        let chunk = self.of_chunk(shape.lanes);
        if 5 * chunk > 4 * waiting * shape.lanes as usize {
            return None;
        }
        let steps = (shape.lanes * shape.registers).ilog2() as usize;
        let merging = self.roles.accumulators.iter().map(|it| match it.merge {
            Merge::Combine(_) | Merge::Extreme { .. } => 4 * steps,
            Merge::Pick { .. } | Merge::Compensated { .. } => 16 * steps,
        });
        let accesses = self.graph.loads.len() + self.graph.stores.len();
        let fixed = 12 + checks + merging.sum::<usize>() + chunk + 2 * accesses;
        let fewest = fixed.div_ceil(scalar) as i64;
        // Without checks, the original loop can then go.
        Some(match fewest {
            ..=2 if checks == 0 && shape.masks_tail => 1,
            _ if shape.masks_tail => fewest,
            _ => fewest.max(2 * i64::from(shape.lanes)),
        })
    }
}
