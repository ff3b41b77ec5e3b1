//! A short first chunk, after which one array's vectors straddle no cache line.
//!
//! `malloc` aligns to 16 bytes, so every 512-bit access to its memory touches two lines. That halves
//! the speed of a loop that does little else.

use super::carried::{Accumulator, Merge};
use super::cost::{Costs, Shape};
use super::graph::Graph;
use crate::analysis::loops::{Reference, Survey};
use crate::ir::{IntPredicate, Intrinsic, Op, Type, Value};
use crate::loops::code::Code;
use crate::loops::gate::Gate;
use crate::loops::machine::bits_of;

/// A shorter loop loses more by the added chunk than it gains.
const FEWEST_BYTES: u64 = 1024;
/// With more, the checks before a second version slow down the short runs that do not use it.
const MOST_ACCESSES_ALONE: usize = 4;

pub struct Alignment {
    array: Reference,
    lanes: u32,
    /// Whether it is worth a second version of a loop that LLVM otherwise does as well.
    pub pays_alone: bool,
}

impl Alignment {
    /// `None` if memory does not set the pace, or chunks cannot start anywhere.
    pub fn new(costs: &Costs, shape: Shape, survey: &Survey) -> Option<Alignment> {
        let Costs { function, machine, graph, roles, schedule, .. } = *costs;
        let fills_register = |ty| bits_of(ty) * shape.lanes == machine.vector_bits;
        let can_shift = |it: &Accumulator| match it.merge {
            Merge::Compensated { .. } => false,
            _ => !it.is_sum() || fills_register(graph[graph.carried[it.members[0]].node].ty),
        };
        let is_movable = machine.has_avx2
            && machine.vector_bits >= 256
            && shape.masks_tail
            && !shape.is_lean
            && graph.leaves.is_empty()
            && roles.accumulators.iter().all(can_shift);
        let is_light = !costs.is_heavy() && !costs.has_calls();
        (is_movable && is_light && costs.streams()).then_some(())?;

        let loads = graph.loads.iter().filter(|load| schedule.is_used(load.value));
        let arrays = graph.stores.iter().chain(loads).filter(|it| {
            fills_register(it.ty) && it.reference.step() == Some(it.reference.size as i64)
        });
        // A row of a matrix comes from further away than the vector that each row meets.
        let is_row = |reference: &Reference| {
            let mut terms = reference.path.iter().flat_map(|path| &path.start.terms);
            terms.any(|&(value, _)| {
                function.block_of(value).is_some_and(|it| survey.body.is_in_loop_around(it))
            })
        };
        let best = arrays
            .min_by_key(|it| (!it.reference.writes, !is_row(&it.reference), it.mask != Graph::YES));
        let pays_alone = machine.vector_bits > 256
            && graph.loads.len() + graph.stores.len() <= MOST_ACCESSES_ALONE;
        let found = Alignment { array: best?.reference.clone(), lanes: shape.lanes, pays_alone };
        let trips = survey.most_iterations(function);
        trips.is_none_or(|trips| i64::from(trips) >= found.fewest_iterations()).then_some(found)
    }

    pub fn fewest_iterations(&self) -> i64 {
        (FEWEST_BYTES / self.array.size) as i64
    }

    /// Runs what `write` writes if a first chunk is needed, and gives it that chunk's length.
    pub fn when_needed(&self, code: &mut Code, gate: &Gate, write: impl FnOnce(&mut Code, Value)) {
        let is_long = code.compare(IntPredicate::Uge, gate.count, self.fewest_iterations());
        code.when(is_long, |code| {
            let first = code.number(0);
            let address = gate.address_in(code, &self.array, first);
            // After `ptrtoint`, LLVM assumes that any pointer in memory may be to this array.
            let op = if code.module.version < 22 { Op::PtrToInt } else { Op::PtrToAddr };
            let address = code.cast(op, address, Type::I64);
            // An array that the loop never touches may have any address, also poison.
            let address = code.freeze(address);
            let element = code.with(Op::UDiv, address, self.array.size as i64);
            let ahead = code.binary(Op::Sub, first, element);
            let count = code.with(Op::And, ahead, i64::from(self.lanes) - 1);
            let is_needed = code.compare(IntPredicate::Ne, count, 0);
            code.when(is_needed, |code| write(code, count));
        });
    }
}

/// Moves the first `count` lanes of a whole register to its end.
pub fn rotated(code: &mut Code, vector: Value, count: Value) -> Value {
    let ty = code.ty(vector);
    let words_in_lane = bits_of(ty.scalar()) / 32;
    let length = ty.lanes() * words_in_lane;
    let words = code.cast(Op::BitCast, vector, Type::FLOAT.vector(length));
    let count = code.cast(Op::Trunc, count, Type::I32);
    let shift = code.with(Op::Mul, count, words_in_lane.into());
    let shift = code.splat(Type::I32.vector(length), shift);
    let numbers = code.lane_numbers(Type::I32, length);
    let order = code.binary(Op::Add, numbers, shift);
    let moved = match length {
        8 => code.call_intrinsic(Intrinsic::X86Permute8, &[words, order]),
        _ => code.call_intrinsic(Intrinsic::X86Permute32, &[words, order, words]),
    };
    code.cast(Op::BitCast, moved, ty)
}
