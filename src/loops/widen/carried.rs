//! What each carried value is: the last iteration's, or an accumulator that lanes can keep apart.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::graph::{Graph, Home, Id, Kind};
use super::{compensated, extremum};
use crate::float::MathFn;
use crate::guard::permission::may_split;
use crate::ir::{Combiner, Function, Intrinsic, Op, Type, Value};
use crate::loops::obstacle::{Cause, Obstacle};
use crate::pipeline::Context;

/// One bit for each carried value.
pub type CarriedSet = u128;

/// How the accumulators of two lanes become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    Combine(Combiner),
    /// By a comparison, since equal values have equal bits.
    Extreme {
        is_greatest: bool,
    },
    /// The members of one lane are all taken. The last member is the iteration that set them, and
    /// decides unless the first, being the greatest or the least, does.
    Pick {
        is_greatest: Option<bool>,
        prefers_later: bool,
    },
    /// A sum and its correction, which is added to it or subtracted. `feeds_back` says that the
    /// sum alone is the result.
    Compensated {
        adds: bool,
        feeds_back: bool,
    },
}

pub struct Accumulator {
    pub members: SmallVec<[usize; 2]>,
    pub merge: Merge,
    /// Whether the original loop starts again if the result is a zero or, for a sum, not finite.
    pub is_checked_last: bool,
    pub origin: Value,
}

impl Accumulator {
    /// Whether lanes are merged by comparing its first member.
    pub fn compares(&self) -> bool {
        matches!(self.merge, Merge::Extreme { .. } | Merge::Pick { is_greatest: Some(_), .. })
    }

    pub fn is_sum(&self) -> bool {
        matches!(self.merge, Merge::Combine(Combiner::FAdd) | Merge::Compensated { .. })
    }
}

#[derive(Default)]
pub struct Roles {
    pub accumulators: Vec<Accumulator>,
    /// Each lane takes the next value of the lane before it.
    pub delayed: Vec<usize>,
    /// The first ends as the second does, and nothing reads it.
    pub copies: Vec<(usize, usize)>,
}

/// `value` where each condition has its wanted truth, and otherwise what was carried.
#[derive(PartialEq, Eq)]
pub struct Update {
    pub conditions: SmallVec<[(Id, bool); 2]>,
    pub value: Id,
}

pub struct Classifier<'a, 'm> {
    pub function: &'a mut Function<'m>,
    pub context: &'a Context<'a>,
    pub graph: &'a mut Graph,
    /// Of the nodes as they were read.
    needs: Vec<CarriedSet>,
    /// Whether the original loop can simply start again if a result is in doubt.
    pub can_restart: bool,
}

pub fn classify(
    function: &mut Function,
    context: &Context,
    graph: &mut Graph,
) -> Result<Roles, Obstacle> {
    if let Some(extra) = graph.carried.get(CarriedSet::BITS as usize) {
        return Err(Cause::Shape.at(graph[extra.node].origin));
    }
    let mut needs: Vec<CarriedSet> = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        let own = if let Kind::Carried(index) = node.kind { 1 << index } else { 0 };
        needs.push(node.inputs.iter().fold(own, |all, input| all | needs[input.0]));
    }
    let has_calls = graph.nodes.iter().any(|node| matches!(node.kind, Kind::Math(..)));
    let can_restart = graph.effects().next().is_none() && !has_calls;
    Classifier { function, context, graph, needs, can_restart }.roles()
}

impl Classifier<'_, '_> {
    pub fn needs(&self, id: Id, set: CarriedSet) -> bool {
        self.needs.get(id.0).is_some_and(|needs| needs & set != 0)
    }

    fn next_needs(&self, index: usize) -> CarriedSet {
        self.needs[self.graph.carried[index].next.0]
    }

    pub fn update_of(&self, index: usize) -> Update {
        let kept = self.graph.carried[index].node;
        let mut update =
            Update { conditions: SmallVec::new(), value: self.graph.carried[index].next };
        while let (Kind::Op(Op::Select), &[condition, if_set, if_clear]) =
            (self.graph[update.value].kind, &self.graph[update.value].inputs[..])
            && (if_set == kept || if_clear == kept)
        {
            update.conditions.push((condition, if_clear == kept));
            update.value = if if_clear == kept { if_set } else { if_clear };
        }
        update
    }

    fn roles(mut self) -> Result<Roles, Obstacle> {
        let all = 0..self.graph.carried.len();
        let mut roles = Roles::default();
        let by_effects = self.graph.effects().fold(0, |set, id| set | self.needs[id.0]);
        let read = all.clone().fold(by_effects, |set, it| set | self.next_needs(it) & !(1 << it));
        let mut accumulating: CarriedSet = 0;
        for index in all.clone() {
            match self.original_of(index).filter(|_| read >> index & 1 == 0) {
                Some(original) => roles.copies.push((index, original)),
                None if self.next_needs(index) >> index & 1 == 1 => accumulating |= 1 << index,
                None => roles.delayed.push(index),
            }
        }
        let watched = roles.delayed.iter().fold(by_effects, |set, &it| set | self.next_needs(it));

        let mut groups: Vec<CarriedSet> = Vec::new();
        for index in all.clone().filter(|index| accumulating >> index & 1 == 1) {
            let own = self.next_needs(index) & accumulating;
            let joined = groups.extract_if(.., |group| *group & own != 0).fold(own, |a, b| a | b);
            groups.push(joined);
        }
        for group in groups {
            let members: SmallVec<[usize; 2]> =
                all.clone().filter(|it| group >> it & 1 == 1).collect();
            let origin = self.graph[self.graph.carried[members[0]].next].origin;
            let accumulator = self.accumulator(members, origin);
            if watched & group != 0 {
                let is_sum =
                    accumulator.map_or_else(|it| it.cause == Cause::OrderedSum, |it| it.is_sum());
                return Err(if is_sum { Cause::WatchedSum } else { Cause::Carried }.at(origin));
            }
            roles.accumulators.push(accumulator?);
        }
        Ok(roles)
    }

    /// An accumulating phi that `index` follows, as memory does when its value is kept in a
    /// register too.
    fn original_of(&self, index: usize) -> Option<usize> {
        let own = &self.graph.carried[index];
        let is_cell = matches!(own.home, Home::Cell(_));
        let update = self.update_of(index);
        (0..self.graph.carried.len()).find(|&it| {
            let other = &self.graph.carried[it];
            it != index
                && matches!(other.home, Home::Phi(..))
                && self.next_needs(it) >> it & 1 == 1
                && self.next_needs(index) >> it & 1 == 1
                && !self.needs(update.value, 1 << index)
                && (other.next == own.next || is_cell && self.update_of(it) == update)
        })
    }

    fn accumulator(
        &mut self,
        members: SmallVec<[usize; 2]>,
        origin: Value,
    ) -> Result<Accumulator, Obstacle> {
        if let [index] = members[..] {
            if let Some(combiner) = self.combination(index)? {
                let merge = Merge::Combine(combiner);
                return Ok(Accumulator { members, merge, is_checked_last: false, origin });
            }
            let update = self.update_of(index);
            let mut inputs = update.conditions.iter().map(|it| it.0).chain([update.value]);
            if !inputs.any(|id| self.needs(id, 1 << index)) {
                let merge = Merge::Pick { is_greatest: None, prefers_later: true };
                return Ok(self.with_position(members, &update, merge, origin));
            }
        }
        let found = extremum::find(self, &members, origin);
        found.map_or_else(|| compensated::find(self, &members, origin), Ok)
    }

    /// Adds the member that remembers, counting from 1, which iteration last made `update`.
    pub fn with_position(
        &mut self,
        mut members: SmallVec<[usize; 2]>,
        update: &Update,
        merge: Merge,
        origin: Value,
    ) -> Accumulator {
        let is_wide = self.graph[update.value].ty.scalar_bits().is_none_or(|bits| bits > 32);
        let ty = if is_wide { Type::I64 } else { Type::I32 };
        let position = self.graph.carry(ty, Home::Own(self.function.zero(ty)), origin);
        let old = self.graph.carried[position].node;
        let mut next = self.graph.add(Kind::Index, ty, &[], origin);
        for &(condition, wanted) in update.conditions.iter().rev() {
            let condition = self.graph.is(condition, wanted, origin);
            next = self.graph.select(condition, next, old, origin);
        }
        self.graph.carried[position].next = next;
        members.push(position);
        Accumulator { members, merge, is_checked_last: false, origin }
    }

    /// The one operation with which every path adds to a carried value, in an order that is free.
    fn combination(&mut self, index: usize) -> Result<Option<Combiner>, Obstacle> {
        let mut steps = Vec::new();
        let mut seen = FxHashSet::from_iter([self.graph.carried[index].node]);
        let mut pending = vec![self.graph.carried[index].next];
        while let Some(link) = pending.pop() {
            if seen.insert(link) {
                let Some((combiner, earlier)) = self.link(link, 1 << index) else {
                    return Ok(None);
                };
                steps.extend(combiner.map(|combiner| (link, combiner)));
                pending.extend(earlier);
            }
        }
        let Some(&(_, combiner)) = steps.first() else { return Ok(None) };
        let is_converted = seen.iter().any(|&it| self.graph[it].ty != self.graph[steps[0].0].ty);
        if steps.iter().any(|step| step.1 != combiner) || is_converted && combiner != Combiner::FAdd
        {
            return Ok(None);
        }
        for (step, _) in steps.into_iter().filter(|_| combiner == Combiner::FAdd) {
            self.demand_permission(step)?;
            self.fuse(step, 1 << index);
        }
        Ok(Some(combiner))
    }

    pub fn demand_permission(&self, step: Id) -> Result<(), Obstacle> {
        let origin = self.graph[step].origin;
        let options = self.context.options;
        let is_allowed = options.allows("split-sum") && may_split(self.function, options, origin);
        if is_allowed { Ok(()) } else { Err(Cause::OrderedSum.at(origin)) }
    }

    /// What a node of a chain combines with, if anything, and the links before it.
    fn link(&self, id: Id, own: CarriedSet) -> Option<(Option<Combiner>, SmallVec<[Id; 2]>)> {
        let node = &self.graph[id];
        let chained: SmallVec<[bool; 3]> =
            node.inputs.iter().map(|&it| self.needs(it, own)).collect();
        let combiner = match (node.kind, &chained[..], &node.inputs[..]) {
            (Kind::Op(Op::Select), [false, true, true], _) => None,
            (Kind::Op(Op::FPExt | Op::FPTrunc), ..) => None,
            (
                Kind::Op(Op::Select),
                [true, false, false] | [false, false, true],
                [_, Graph::YES, _],
            ) => Some(Combiner::Or),
            (
                Kind::Op(Op::Select),
                [true, false, false] | [false, true, false],
                [.., Graph::NO],
            ) => Some(Combiner::And),
            (Kind::Op(Op::Sub), [true, false], _) => Some(Combiner::Add),
            (Kind::Op(Op::FSub), [true, false], _) => Some(Combiner::FAdd),
            (Kind::Intrinsic(Intrinsic::Math(MathFn::Fmuladd)), [false, false, true], _) => {
                Some(Combiner::FAdd)
            }
            (Kind::Op(op), [true, false] | [false, true], _) => Some(Combiner::performing(Ok(op))?),
            (Kind::Intrinsic(it), [true, false] | [false, true], _) => {
                Some(Combiner::performing(Err(it))?)
            }
            _ => return None,
        };
        // A product may not be regrouped, and the other two need care over zeros.
        if matches!(combiner, Some(Combiner::FMul | Combiner::FMin | Combiner::FMax)) {
            return None;
        }
        Some((combiner, node.inputs.iter().copied().filter(|&it| self.needs(it, own)).collect()))
    }

    /// Joins an addition to a sum with the product that it adds.
    fn fuse(&mut self, step: Id, own: CarriedSet) {
        let Kind::Op(op @ (Op::FAdd | Op::FSub)) = self.graph[step].kind else { return };
        let position = usize::from(self.needs(self.graph[step].inputs[1], own));
        let sum = self.graph[step].inputs[position];
        let product = self.graph[self.graph[step].inputs[1 - position]].clone();
        let origin = self.graph[step].origin;
        if product.kind != Kind::Op(Op::FMul) || self.function.use_count(product.origin) != 1 {
            return;
        }
        let mut factor = product.inputs[0];
        if op == Op::FSub {
            factor = self.graph.add(Kind::Op(Op::FNeg), product.ty, &[factor], origin);
        }
        let node = &mut self.graph.nodes[step.0];
        node.kind = Kind::Intrinsic(MathFn::Fmuladd.into());
        node.inputs = [factor, product.inputs[1], sum].into();
    }
}
