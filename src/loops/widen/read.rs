//! Turns the body of a loop into a [`Graph`]. Branches become masks, and phis become choices.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::graph::{Graph, Home, Id, Kind, Part};
use crate::analysis::loops::{Departure, Survey};
use crate::float::{FloatPredicate, MathFn};
use crate::ir::{Block, Detail, Function, IntPredicate, Intrinsic, Op, Type, Value};
use crate::library::is_removable;
use crate::loops::Site;
use crate::loops::obstacle::{Cause, Obstacle};
use crate::loops::operations::{CallKind, call_kind, has_vector_form, lanewise_op, part_types};
use crate::pipeline::Context;

pub type Parts = SmallVec<[Id; 2]>;

pub struct Reader<'a, 'm> {
    pub function: &'a mut Function<'m>,
    context: &'a Context<'a>,
    pub site: &'a Site,
    pub survey: &'a Survey,
    pub graph: Graph,
    parts: FxHashMap<Value, Parts>,
    edges: FxHashMap<(Block, Block), Id>,
    /// The lanes that run the block being read.
    pub mask: Id,
}

pub fn read<'m>(
    function: &mut Function<'m>,
    context: &Context,
    site: &Site,
    survey: &Survey,
) -> Result<Graph, Obstacle> {
    let graph =
        Graph::new(function.int_constant(Type::BOOL, 1), function.int_constant(Type::BOOL, 0));
    let mut reader = Reader {
        function,
        context,
        site,
        survey,
        graph,
        parts: FxHashMap::default(),
        edges: FxHashMap::default(),
        mask: Graph::YES,
    };
    reader.check_calls()?;
    reader.find_cells()?;
    for &at in &survey.body.instructions {
        reader.instruction(at)?;
    }
    for index in 0..reader.graph.carried.len() {
        if let Home::Phi(phi, part) = reader.graph.carried[index].home {
            let next = reader.parts_of(survey.body.next_of(reader.function, phi));
            reader.graph.carried[index].next = next[part.unwrap_or(0) as usize];
        }
    }
    Ok(reader.graph)
}

impl Reader<'_, '_> {
    /// Of a value whose type is known to have parts.
    pub fn typed_parts(&self, value: Value) -> impl Iterator<Item = (Part, Type)> + use<> {
        let whole = self.function.ty(value);
        let types = part_types(self.function, whole).expect("a type with parts");
        (0..).zip(types).map(move |(index, ty)| ((ty != whole).then_some(index), ty))
    }

    pub fn parts_of(&mut self, value: Value) -> Parts {
        if let Some(parts) = self.parts.get(&value) {
            return parts.clone();
        }
        let parts = self.typed_parts(value);
        parts.map(|(part, ty)| self.graph.add(Kind::Uniform(value, part), ty, &[], value)).collect()
    }

    pub fn scalar(&mut self, value: Value) -> Id {
        self.parts_of(value)[0]
    }

    pub fn constant(&mut self, ty: Type, number: i128) -> Id {
        let value = self.function.int_constant(ty, number);
        self.graph.uniform(value, ty)
    }

    /// A call is the cause that users can do most about, so it is looked for first.
    fn check_calls(&self) -> Result<(), Obstacle> {
        let function = &*self.function;
        let is_opaque = |&at: &Value| {
            function.op(at).is_call()
                && function.intrinsic(at).is_none()
                && !has_vector_form(function, self.context, &self.site.machine, at)
        };
        self.survey
            .body
            .instructions
            .iter()
            .copied()
            .find(is_opaque)
            .map_or(Ok(()), |at| Err(Cause::Operation.at(at)))
    }

    fn instruction(&mut self, at: Value) -> Result<(), Obstacle> {
        let function = &*self.function;
        let evolution = &self.survey.evolution;
        let op = function.op(at);
        if evolution.is_invariant(at) || self.is_idle_marker(at) {
            return Ok(());
        }
        if !matches!(op, Op::Load | Op::Store)
            && !has_vector_form(function, self.context, &self.site.machine, at)
        {
            return Err(Cause::Operation.at(at));
        }
        let is_arithmetic = !matches!(op, Op::Load | Op::Store | Op::Phi | Op::Select);
        self.graph.speculates |=
            is_arithmetic && self.mask != Graph::YES && function.involves_floats(at);
        let is_affine = evolution.affine(at).is_some_and(|it| it.widenings.is_empty());
        let start = self.graph.nodes.len();
        let parts = match op {
            _ if is_affine => smallvec![self.graph.add(Kind::Affine(at), function.ty(at), &[], at)],
            Op::Br | Op::Switch => {
                self.branch(at);
                return Ok(());
            }
            Op::Store => return self.store(at),
            Op::Load => self.load(at)?,
            Op::Phi => self.phi(at),
            Op::Call | Op::FRem => self.call(at),
            Op::SIToFP | Op::UIToFP if let Some(number) = self.convert_counter(at) => {
                smallvec![number]
            }
            _ => self.arithmetic(at).ok_or(Cause::Operation.at(at))?,
        };
        if is_arithmetic {
            self.graph.guard_from(start, self.mask);
        }
        if let [only] = parts[..] {
            self.graph.sources.entry(only).or_insert(at);
        }
        self.parts.insert(at, parts);
        Ok(())
    }

    /// Whether it only informs the optimizer, about nothing that the vector loop touches.
    fn is_idle_marker(&self, at: Value) -> bool {
        let references = &self.survey.references;
        let is_marker = |at| self.function.intrinsic(at).is_some_and(Intrinsic::is_lifetime_marker);
        match self.function.intrinsic(at) {
            Some(Intrinsic::Assume | Intrinsic::NoAliasScope) => true,
            _ if is_marker(at) => references.iter().filter(|own| own.at == at).all(|own| {
                references.iter().all(|it| is_marker(it.at) || !self.survey.may_conflict(own, it))
            }),
            _ => false,
        }
    }

    fn phi(&mut self, phi: Value) -> Parts {
        let body = &self.survey.body;
        if body.is_carried(self.function, phi) {
            let parts = self.typed_parts(phi).map(|(part, ty)| {
                let index = self.graph.carry(ty, Home::Phi(phi, part), phi);
                self.graph.carried[index].node
            });
            return parts.collect();
        }
        let block = self.function.block_of(phi).expect("a phi in a block");
        let incoming: Vec<_> = body.incoming(self.function, phi).collect();
        let mut choices: Vec<_> = incoming
            .into_iter()
            .map(|(it, from)| (self.parts_of(it), self.edges[&(from, block)]))
            .collect();
        // The oldest is the default, so that an update reads as one: `mask ? new : old`.
        choices.sort_by_key(|(parts, _)| (self.graph.is_uniform(parts[0]), parts[0]));
        let mut parts = choices[0].0.clone();
        for (others, mask) in &choices[1..] {
            for (part, &other) in parts.iter_mut().zip(others) {
                *part = self.graph.select(*mask, other, *part, phi);
            }
        }
        parts
    }

    fn arithmetic(&mut self, at: Value) -> Option<Parts> {
        let op = self.function.op(at);
        let ty = self.function.ty(at);
        let operands: SmallVec<[Value; 3]> = self.function.operands(at).into();
        let mut inputs: SmallVec<[Parts; 3]> =
            operands.iter().map(|&it| self.parts_of(it)).collect();
        let position = match self.function.detail(at) {
            Detail::Indices(indices) => Some(indices[0] as usize),
            _ => self.function.as_int(*operands.last()?).map(|it| it.unsigned() as usize),
        };
        let kind = match (op, self.function.detail(at)) {
            (Op::ExtractElement | Op::ExtractValue, _) => {
                return Some(smallvec![*inputs[0].get(position?)?]);
            }
            (Op::InsertElement | Op::InsertValue, _) => {
                *inputs[0].get_mut(position?)? = inputs[1][0];
                return Some(inputs[0].clone());
            }
            (Op::ShuffleVector, _) => {
                let all = [&inputs[0][..], &inputs[1]].concat();
                let mask = self.function.shuffle_mask(at)?;
                return mask
                    .iter()
                    .map(|lane| all.get(lane.unwrap_or(0) as usize).copied())
                    .collect();
            }
            (Op::BitCast, _) if self.typed_parts(at).count() != inputs[0].len() => {
                return self.regroup(at, &inputs[0]);
            }
            (Op::GetElementPtr, _) => Kind::Address,
            (_, &Detail::FloatPredicate(predicate)) => Kind::FCmp(predicate),
            (_, &Detail::IntPredicate(predicate)) => Kind::ICmp(predicate),
            _ => Kind::Op(lanewise_op(self.function, at)),
        };
        if self.function.may_fail_to_divide(at) {
            let one = self.constant(ty.scalar(), 1);
            for divisor in &mut inputs[1] {
                *divisor = self.graph.select(self.mask, *divisor, one, at);
            }
        }
        Some(self.lanewise(kind, at, &inputs))
    }

    fn lanewise(&mut self, kind: Kind, at: Value, inputs: &[Parts]) -> Parts {
        let nodes = self.typed_parts(at).enumerate().map(|(index, (_, ty))| {
            let own: SmallVec<[Id; 3]> =
                inputs.iter().map(|it| it[index.min(it.len() - 1)]).collect();
            match kind {
                Kind::Op(Op::Select) => self.graph.select(own[0], own[1], own[2], at),
                _ => self.graph.add(kind, ty, &own, at),
            }
        });
        nodes.collect()
    }

    /// A `bitcast` between different numbers of parts, by way of one integer.
    fn regroup(&mut self, at: Value, parts: &[Id]) -> Option<Parts> {
        let from = self.graph[parts[0]].ty;
        let to = self.function.ty(at).scalar();
        let whole = Type::int(from.scalar_bits()? * parts.len() as u32);
        part_types(self.function, whole)?;
        let mut joined = self.constant(whole, 0);
        for (index, &part) in (0..).zip(parts) {
            let bits = self.graph.add(Kind::Op(Op::BitCast), from.as_integer()?, &[part], at);
            let wide = self.graph.add(Kind::Op(Op::ZExt), whole, &[bits], at);
            let shift = self.constant(whole, (index * from.scalar_bits()?).into());
            let placed = self.graph.add(Kind::Op(Op::Shl), whole, &[wide, shift], at);
            joined = self.graph.add(Kind::Op(Op::Or), whole, &[joined, placed], at);
        }
        let split = self.typed_parts(at).map(|(part, _)| {
            let shift = self.constant(whole, (part.unwrap_or(0) * to.scalar_bits()?).into());
            let low = self.graph.add(Kind::Op(Op::LShr), whole, &[joined, shift], at);
            let bits = self.graph.add(Kind::Op(Op::Trunc), to.as_integer()?, &[low], at);
            Some(self.graph.add(Kind::Op(Op::BitCast), to, &[bits], at))
        });
        split.collect()
    }

    fn call(&mut self, at: Value) -> Parts {
        let kind = match call_kind(self.function, self.context, &self.site.machine, at)
            .expect("a vector form")
        {
            CallKind::Expanded(math, cost) => Kind::Math(math, cost),
            CallKind::Intrinsic(intrinsic) => Kind::Intrinsic(intrinsic),
        };
        let skipped = usize::from(self.function.op(at) == Op::Call);
        let arguments: SmallVec<[Value; 3]> = self.function.operands(at)[skipped..].into();
        let mut inputs: SmallVec<[Parts; 3]> =
            arguments.iter().map(|&it| self.parts_of(it)).collect();
        if let Kind::Math(math, _) = kind {
            inputs.push(smallvec![self.mask]);
            if math.shape().has_second_result() {
                let own: SmallVec<[Id; 3]> = inputs.iter().map(|parts| parts[0]).collect();
                let pair = self.graph.add(kind, self.graph[own[0]].ty, &own, at);
                let members = (0..).zip(self.typed_parts(at));
                return members
                    .map(|(index, (_, ty))| self.graph.add(Kind::Member(index), ty, &[pair], at))
                    .collect();
            }
        }
        let math = self.context.environment.math_call(self.function, at);
        if math.is_some_and(|math| math.function == MathFn::Sqrt && math.sets_errno) {
            self.leave_if_negative(inputs[0][0], at);
        }
        self.lanewise(kind, at, &inputs)
    }

    /// The original loop then sets `errno`.
    fn leave_if_negative(&mut self, argument: Id, at: Value) {
        let ty = self.graph[argument].ty;
        let zero = self.function.zero(ty);
        let zero = self.graph.uniform(zero, ty);
        let is_negative =
            self.graph.add(Kind::FCmp(FloatPredicate::Olt), Type::BOOL, &[argument, zero], at);
        let mask = self.graph.and(self.mask, is_negative, at);
        self.graph.leave(mask, false, at);
    }

    /// Gives the edges out of a block their masks, and moves on to the next block.
    fn branch(&mut self, branch: Value) {
        let body = &self.survey.body;
        let from = self.function.block_of(branch).expect("a branch in a block");
        if let Some(departure) = self.survey.exits.open.iter().find(|it| it.branch == branch) {
            self.depart(from, departure);
        }
        let has_choice = body.successors(from).count() > 1;
        for to in body.successors(from) {
            let taken = if has_choice { self.goes_to(branch, to) } else { Graph::YES };
            let mask = self.graph.and(self.mask, taken, branch);
            self.edges.insert((from, to), mask);
        }
        let order = body.order_of(branch).expect("an instruction of the body");
        let Some(next) =
            body.instructions.get(order + 1).and_then(|&it| self.function.block_of(it))
        else {
            return;
        };
        self.mask = Graph::YES;
        if !body.always_runs(next) {
            let masks: Vec<_> =
                body.blocks.iter().filter_map(|&it| self.edges.get(&(it, next)).copied()).collect();
            self.mask = masks.into_iter().fold(Graph::NO, |all, it| self.graph.or(all, it, branch));
        }
    }

    fn goes_to(&mut self, branch: Value, to: Block) -> Id {
        let label = self.function.label(to);
        let operands = self.function.operands(branch).to_vec();
        let tested = self.scalar(operands[0]);
        if self.function.op(branch) == Op::Br {
            return self.graph.is(tested, operands[1] == label, branch);
        }
        // The default is taken where no case leads elsewhere.
        let is_default = operands[1] == label;
        let mut matches = Graph::NO;
        for case in operands[2..].chunks_exact(2).filter(|case| (case[1] == label) != is_default) {
            let inputs = [tested, self.scalar(case[0])];
            let is_equal =
                self.graph.add(Kind::ICmp(IntPredicate::Eq), Type::BOOL, &inputs, branch);
            matches = self.graph.or(matches, is_equal, branch);
        }
        self.graph.is(matches, !is_default, branch)
    }

    fn depart(&mut self, from: Block, departure: &Departure) {
        let branch = departure.branch;
        let departures = self.survey.body.departures.iter().filter(|edge| edge.0 == from);
        let targets: Vec<_> = departures.map(|edge| edge.1).collect();
        let mut ways = Vec::new();
        for &(condition, stays_if) in &departure.conditions {
            let condition = self.scalar(condition);
            ways.push(self.graph.is(condition, !stays_if, branch));
        }
        if ways.is_empty() {
            ways.extend(targets.iter().map(|&to| self.goes_to(branch, to)));
        }
        let mut departs = Graph::NO;
        for way in ways {
            let way = self.graph.add(Kind::Op(Op::Freeze), Type::BOOL, &[way], branch);
            departs = self.graph.or(departs, way, branch);
        }
        let mask = self.graph.and(self.mask, departs, branch);
        let is_exit = !self.is_detour(targets);
        self.graph.leave(mask, is_exit, branch);
    }

    /// Whether the paths from these blocks only compute, and return to the usual one without
    /// changing which iterations run or what those touch.
    fn is_detour(&self, mut pending: Vec<Block>) -> bool {
        let function = &*self.function;
        let Survey { body, evolution, .. } = self.survey;
        let mut seen = FxHashSet::default();
        while let Some(block) = pending.pop() {
            if body.contains(block) {
                if function.phis(block).any(|phi| evolution.is_predictable(phi)) {
                    return false;
                }
            } else if seen.insert(block) {
                let computes = |at| {
                    function.op(at) == Op::Br
                        || is_removable(function, &self.context.environment, at)
                };
                if !self.site.blocks.contains(&block) || !function.instructions(block).all(computes)
                {
                    return false;
                }
                pending.extend(function.successors(block));
            }
        }
        true
    }
}
