//! Starts the carried values in lanes, and brings them back to the original loop.

use smallvec::{SmallVec, smallvec};

use super::Plan;
use super::alignment::rotated;
use super::carried::{Accumulator, Merge};
use super::chunk::part_of;
use super::graph::Home;
use crate::float::{FloatPredicate, MathFn};
use crate::ir::{Combiner, IntPredicate, Op, Value};
use crate::loops::code::{Code, Variable};
use crate::loops::gate::Gate;

type Members = SmallVec<[Value; 3]>;

/// What lanes start from, if the loop's own start is brought in at the end. It is otherwise
/// harmless to count once in each lane.
pub fn identity(merge: Merge) -> Option<f64> {
    match merge {
        Merge::Combine(Combiner::Add | Combiner::Xor) => Some(0.0),
        Merge::Combine(Combiner::Mul) => Some(1.0),
        Merge::Combine(Combiner::FAdd) | Merge::Compensated { .. } => Some(-0.0),
        _ => None,
    }
}

pub struct Totals<'a> {
    plan: &'a Plan,
    gate: &'a Gate<'a>,
    /// Of the chunks, widest first.
    widths: Vec<u32>,
    /// For each width, a variable for each carried value.
    variables: Vec<Vec<Option<Variable>>>,
}

impl<'a> Totals<'a> {
    pub fn start(code: &mut Code, plan: &'a Plan, gate: &'a Gate<'a>) -> Totals<'a> {
        let mut widths: Vec<_> = plan.shape.stretches().iter().map(|it| it.lanes).collect();
        widths.dedup();
        let variables = vec![vec![None; plan.graph.carried.len()]; widths.len()];
        let mut totals = Totals { plan, gate, widths, variables };
        for &index in &plan.roles.delayed {
            let start = totals.start_of(code, index);
            let variable = code.variable_from(start);
            totals.variables.iter_mut().for_each(|all| all[index] = Some(variable));
        }
        for accumulator in &plan.roles.accumulators {
            for &index in &accumulator.members {
                let ty = plan.graph[plan.graph.carried[index].node].ty;
                let start = match identity(accumulator.merge) {
                    Some(number) if ty.is_floating() => code.f64_constant(ty, number),
                    Some(number) => code.int_constant(ty, number as i128),
                    None => totals.start_of(code, index),
                };
                if index == accumulator.members[0] && accumulator.compares() {
                    let is_plain = is_plain(code, start);
                    code.expect(is_plain, gate.pause);
                }
                for (all, &lanes) in totals.variables.iter_mut().zip(&totals.widths) {
                    let vector = code.splat(ty.vector(lanes), start);
                    all[index] = Some(code.variable_from(vector));
                }
            }
        }
        totals
    }

    /// Whether all chunks share the wide vector, in which iteration `i` then has lane `i + shift`
    /// whatever the alignment. Merging by halves gives the same bits for every shift.
    fn rotates(&self, accumulator: &Accumulator) -> bool {
        self.plan.alignment.is_some() && accumulator.is_sum()
    }

    pub fn rotate(&self) -> bool {
        self.plan.roles.accumulators.iter().any(|it| self.rotates(it))
    }

    /// Whether the widest chunks have totals of their own.
    pub fn are_wide(&self) -> bool {
        self.widths.len() > 1 && !self.plan.roles.accumulators.is_empty()
    }

    /// Merges those into the next narrower ones, and gives them up.
    pub fn narrow(&mut self, code: &mut Code) {
        self.widths.remove(0);
        let wide = self.variables.remove(0);
        for accumulator in &self.plan.roles.accumulators {
            let wide = members(code, accumulator, &wide);
            let narrow = members(code, accumulator, &self.variables[0]);
            let folded = fold(code, accumulator.merge, wide, self.widths[0]);
            let merged = merge(code, accumulator.merge, &folded, &narrow);
            for (&index, value) in accumulator.members.iter().zip(merged) {
                code.set(self.variables[0][index].expect("a variable for each member"), value);
            }
        }
    }

    /// Has `write` write a chunk of so many `lanes`, with its variables. If another chunk follows a
    /// partial one, that has `real` lanes.
    pub fn lend(
        &self,
        code: &mut Code,
        lanes: u32,
        real: Option<Value>,
        write: impl FnOnce(&mut Code, &[Option<Variable>]),
    ) {
        let position = self.widths.iter().position(|&it| it == lanes).expect("a planned width");
        let mut carried = self.variables[position].clone();
        let mut pairs = Vec::new();
        let accumulators = self.plan.roles.accumulators.iter();
        let moves = position > 0 || real.is_some();
        for &index in accumulators.filter(|it| moves && self.rotates(it)).flat_map(|it| &it.members)
        {
            let wide = self.variables[0][index].expect("a variable for each member");
            let all = code.get(wide);
            let front = code.shuffle(all, all, &(0..lanes).map(Some).collect::<Vec<_>>());
            pairs.push((wide, *carried[index].insert(code.variable_from(front))));
        }
        write(code, &carried);
        let all = self.widths[0];
        let longer: Vec<_> = (0..all).map(|lane| (lane < lanes).then_some(lane)).collect();
        let onward: Vec<_> = (lanes..all + lanes).map(Some).collect();
        for &(wide, narrow) in &pairs {
            let [old, back] = [wide, narrow].map(|it| code.get(it));
            let back = real.map_or(back, |count| rotated(code, back, count));
            let back = code.shuffle(back, back, &longer);
            let next = code.shuffle(old, back, &onward);
            code.set(wide, next);
        }
    }

    fn start_of(&self, code: &mut Code, index: usize) -> Value {
        let carried = &self.plan.graph.carried[index];
        let ty = self.plan.graph[carried.node].ty;
        match carried.home {
            Home::Phi(phi, part) => part_of(code, self.gate.first.get(phi), part),
            Home::Own(start) => start,
            Home::Cell(ref cell) if cell.is_loaded => {
                let first = code.number(0);
                let address = self.gate.address_in(code, &cell.reference, first);
                let start = code.load(ty, address, cell.align);
                code.freeze(start)
            }
            Home::Cell(_) => code.zero(ty),
        }
    }

    /// After at least one chunk.
    pub fn finish(mut self, code: &mut Code) {
        while self.are_wide() {
            self.narrow(code);
        }
        let Plan { graph, roles, .. } = self.plan;
        let mut results = vec![None; graph.carried.len()];
        let mut unstarted = vec![None; graph.carried.len()];
        for &index in &roles.delayed {
            results[index] = self.variables[0][index].map(|variable| code.get(variable));
        }
        for accumulator in &roles.accumulators {
            let first = accumulator.members[0];
            let mut total = self.merge_lanes(code, accumulator);
            match accumulator.merge {
                // Its address may be valid only if the loop has written there.
                Merge::Combine(combiner) if matches!(graph.carried[first].home, Home::Cell(_)) => {
                    unstarted[first] = identity(accumulator.merge).map(|_| combiner);
                }
                merge if identity(merge).is_some() => {
                    let start =
                        accumulator.members.iter().map(|&it| self.start_of(code, it)).collect();
                    total = self::merge(code, merge, &start, &total);
                }
                _ => {}
            }
            if let Merge::Compensated { adds, feeds_back: true } = accumulator.merge {
                let correction = if adds { total[1] } else { code.unary(Op::FNeg, total[1]) };
                let (sum, error) = two_sum(code, total[0], correction);
                let ty = code.ty(error);
                let zero = code.zero(ty);
                total = smallvec![
                    sum,
                    code.binary(if adds { Op::FAdd } else { Op::FSub }, zero, error)
                ];
            }
            if accumulator.is_checked_last {
                let is_certain = is_certain(code, accumulator.merge, total[0]);
                code.expect(is_certain, self.gate.give_up);
            }
            for (&index, value) in accumulator.members.iter().zip(total) {
                results[index] = Some(value);
            }
        }
        for &(copy, original) in &roles.copies {
            results[copy] = results[original];
        }
        for (index, carried) in graph.carried.iter().enumerate() {
            let result = results[index].expect("a role for each carried value");
            match &carried.home {
                &Home::Phi(phi, part) => {
                    let state = self.gate.state_of(phi);
                    let whole = part.map_or(result, |part| with_part(code, state, part, result));
                    code.set(state, whole);
                }
                Home::Cell(cell) => {
                    let is_written =
                        cell.written.and_then(|it| results[it]).unwrap_or(code.truth(true));
                    code.when(is_written, |code| {
                        let result = unstarted[index].map_or(result, |combiner| {
                            let start = self.start_of(code, index);
                            combiner.combine(code, start, result)
                        });
                        let first = code.number(0);
                        let address = self.gate.address_in(code, &cell.reference, first);
                        code.store(result, address, cell.align);
                    });
                }
                Home::Own(_) => {}
            }
        }
    }

    fn merge_lanes(&self, code: &mut Code, accumulator: &Accumulator) -> Members {
        let total = members(code, accumulator, &self.variables[0]);
        let single = fold(code, accumulator.merge, total, 1);
        single.into_iter().map(|vector| code.extract_element(vector, 0)).collect()
    }
}

fn members(code: &mut Code, accumulator: &Accumulator, variables: &[Option<Variable>]) -> Members {
    let own = accumulator.members.iter().filter_map(|&it| variables[it]);
    own.map(|variable| code.get(variable)).collect()
}

fn with_part(code: &mut Code, whole: Variable, part: u32, value: Value) -> Value {
    let whole = code.get(whole);
    let ty = code.ty(whole);
    if ty.is_vector() {
        return code.insert_element(whole, value, part);
    }
    code.insert_value(whole, value, part)
}

/// Whether it is neither a NaN nor -0.
fn is_plain(code: &mut Code, value: Value) -> Value {
    let value = code.freeze(value);
    let ty = code.ty(value);
    let zero = code.zero(ty);
    let unsigned = code.binary(Op::FAdd, value, zero);
    let [bits, unsigned] = [value, unsigned].map(|it| code.as_bits(it));
    let is_other = code.icmp(IntPredicate::Eq, bits, unsigned);
    let is_number = code.fcmp(FloatPredicate::Ord, value, value);
    code.binary(Op::And, is_other, is_number)
}

fn is_certain(code: &mut Code, merge: Merge, total: Value) -> Value {
    let total = code.freeze(total);
    let ty = code.ty(total);
    let doubtful = if matches!(merge, Merge::Extreme { .. }) { 0.0 } else { f64::INFINITY };
    let doubtful = code.f64_constant(ty, doubtful);
    let size = code.call_intrinsic(MathFn::Fabs, &[total]);
    code.fcmp(FloatPredicate::One, size, doubtful)
}

/// Merges halves until `lanes` are left.
fn fold(code: &mut Code, how: Merge, mut members: Members, lanes: u32) -> Members {
    while code.ty(members[0]).lanes() > lanes {
        let (low, high) = members.iter().map(|&vector| <(_, _)>::from(code.halves(vector))).unzip();
        members = merge(code, how, &low, &high);
    }
    members
}

fn merge(code: &mut Code, how: Merge, left: &Members, right: &Members) -> Members {
    let beats = |is_greatest| if is_greatest { FloatPredicate::Ogt } else { FloatPredicate::Olt };
    let takes_right = match how {
        Merge::Combine(combiner) => return smallvec![combiner.combine(code, left[0], right[0])],
        Merge::Compensated { adds, .. } => {
            let (sum, error) = two_sum(code, left[0], right[0]);
            let corrections = code.binary(Op::FAdd, left[1], right[1]);
            let op = if adds { Op::FAdd } else { Op::FSub };
            return smallvec![sum, code.binary(op, corrections, error)];
        }
        Merge::Extreme { is_greatest } => code.fcmp(beats(is_greatest), right[0], left[0]),
        Merge::Pick { is_greatest, prefers_later } => {
            let position = left.len() - 1;
            let order = if prefers_later { IntPredicate::Sgt } else { IntPredicate::Slt };
            let by_position = code.icmp(order, right[position], left[position]);
            is_greatest.map_or(by_position, |is_greatest| {
                let is_tie = code.fcmp(FloatPredicate::Oeq, right[0], left[0]);
                let by_value = code.fcmp(beats(is_greatest), right[0], left[0]);
                code.select(is_tie, by_position, by_value)
            })
        }
    };
    left.iter().zip(right).map(|(&left, &right)| code.select(takes_right, right, left)).collect()
}

/// The rounded sum, and exactly what rounding lost.
fn two_sum(code: &mut Code, left: Value, right: Value) -> (Value, Value) {
    let sum = code.binary(Op::FAdd, left, right);
    let right_share = code.binary(Op::FSub, sum, left);
    let left_share = code.binary(Op::FSub, sum, right_share);
    let left_lost = code.binary(Op::FSub, left, left_share);
    let right_lost = code.binary(Op::FSub, right, right_share);
    (sum, code.binary(Op::FAdd, left_lost, right_lost))
}
