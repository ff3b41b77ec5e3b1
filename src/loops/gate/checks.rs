//! What the analysis left for run time.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Snapshot;
use crate::analysis::loops::{Check, Overlaps, Reach, Reference, Stream, Survey, Test};
use crate::ir::{IntPredicate, Intrinsic, Op, Type, Value};
use crate::loops::code::Code;
use crate::loops::machine::Machine;

/// A step that is known only at run time must be below this, and the iterations below twice this,
/// so that no product of the two overflows.
const LARGEST_STEP: i64 = 1 << 30;
/// Of an inner loop, for the same reason.
const LARGEST_DISTANCE: i64 = 1 << 38;

/// The narrow values whose widenings the addresses and the counted tests take to be affine.
pub fn widenings(survey: &Survey) -> BTreeSet<Value> {
    let bounds = survey.exits.counted.iter().filter_map(|(_, test)| match test {
        Test::Bound { path, .. } => Some(path),
        Test::Invariant { .. } => None,
    });
    let addresses = survey.references.iter().filter_map(Reference::course);
    bounds.chain(addresses).flat_map(|path| path.widenings.iter().copied()).collect()
}

/// The most iterations for which the checks can be computed; `None` for any number.
pub fn most_iterations(survey: &Survey, overlaps: &Overlaps) -> Option<i64> {
    let spanned = overlaps.checks().flat_map(|check| match *check {
        Check::Apart(first, second) => vec![first, second],
        _ => Vec::new(),
    });
    let widened = widenings(survey).into_iter().filter_map(|it| survey.evolution.affine(it));
    let steps = spanned.map(|it| overlaps.streams[it].path.step).chain(widened.map(|it| it.step));
    steps.map(|step| step.map_or(2 * LARGEST_STEP, |step| (1 << 61) / step.abs().max(1))).min()
}

/// The first two iterations, and the number of the last with its values.
pub struct Span<'a> {
    pub first: &'a Snapshot,
    pub second: &'a Snapshot,
    pub last: &'a Snapshot,
    pub last_index: Value,
}

/// An affine number of 64 bits that must stay within a range.
pub struct Bounded {
    pub value: Value,
    pub range: Range<i64>,
}

impl Bounded {
    pub const LARGEST_STEP: u64 = 1 << 16;
    /// So that it cannot wrap around into the range again.
    const MOST_ITERATIONS: i64 = 1 << 46;

    pub fn conditions(&self, code: &mut Code, span: &Span) -> [Value; 3] {
        let Range { start, end } = self.range;
        let [first, last] = [span.first, span.last].map(|snapshot| {
            let above = code.with(Op::Sub, snapshot.get(self.value), start);
            code.compare(IntPredicate::Ult, above, end - start)
        });
        [first, last, code.compare(IntPredicate::Ult, span.last_index, Self::MOST_ITERATIONS)]
    }
}

/// A stream at run time.
struct Placed {
    start: Value,
    step: Value,
    /// From the first round of its inner loop to the last.
    reach: Option<Value>,
}

/// The conditions under which `survey` is true, and `overlaps` allows moves over `window` iterations.
pub fn conditions(
    code: &mut Code,
    survey: &Survey,
    overlaps: &Overlaps,
    window: u32,
    span: &Span,
) -> Vec<Value> {
    let mut conditions = Vec::new();
    for &phi in &survey.evolution.steady {
        let next = span.first.get(survey.body.next_of(code, phi));
        conditions.push(code.icmp(IntPredicate::Eq, span.first.get(phi), next));
    }
    for widening in widenings(survey) {
        let path = survey.evolution.affine(widening).expect("an affine value");
        let start = span.first.sum(code, &path.start);
        let step = match path.step {
            Some(step) => code.number(step),
            None => code.binary(Op::Sub, span.second.get(widening), start),
        };
        let end = code.stepped(start, step, span.last_index);
        conditions.push(code.icmp(IntPredicate::Eq, span.first.get(widening), start));
        conditions.push(code.icmp(IntPredicate::Eq, span.last.get(widening), end));
    }

    let mut placed = Vec::new();
    for stream in &overlaps.streams {
        let start = span.first.sum(code, &stream.path.start);
        let step = if let Some(step) = stream.path.step {
            code.number(step)
        } else {
            let next = span.second.sum(code, &stream.path.start);
            let step = code.binary(Op::Sub, next, start);
            let shifted = code.with(Op::Add, step, LARGEST_STEP);
            conditions.push(code.compare(IntPredicate::Ult, shifted, 2 * LARGEST_STEP));
            step
        };
        let reach = stream.reach.as_ref().map(|it| reach(code, it, span.first, &mut conditions));
        placed.push(Placed { start, step, reach });
    }
    let farthest = code.number(i64::from(window) - 1);
    let farthest = code.least(farthest, span.last_index);
    for check in overlaps.checks() {
        conditions.push(match *check {
            Check::Apart(first, second) => {
                let [(low, high), (other_low, other_high)] = [first, second]
                    .map(|it| bounds(code, &overlaps.streams[it], &placed[it], span.last_index));
                let is_before = is_at_most(code, high, other_low);
                let is_after = is_at_most(code, other_high, low);
                code.binary(Op::Or, is_before, is_after)
            }
            Check::Spread(index) => {
                let bytes = &overlaps.streams[index].bytes;
                let extent = bytes.end - bytes.start;
                let shifted = code.with(Op::Add, placed[index].step, extent - 1);
                code.compare(IntPredicate::Uge, shifted, 2 * extent - 1)
            }
            Check::Distant { moved, passed, ref near, ref far } => {
                let step = overlaps.streams[moved].path.step.expect("a known step");
                let reach = code.with(Op::Mul, farthest, step);
                let [low, high] = [
                    (near.start, far.start, Intrinsic::SMin),
                    (near.end, far.end, Intrinsic::SMax),
                ]
                .map(|(near, far, outer)| {
                    let near = code.number(near);
                    let far = code.with(Op::Add, reach, far);
                    code.call_intrinsic(outer, &[near, far])
                });
                let distance = code.binary(Op::Sub, placed[passed].start, placed[moved].start);
                let low = code.with(Op::Add, low, 1);
                let width = code.binary(Op::Sub, high, low);
                let distance = code.binary(Op::Sub, distance, low);
                code.icmp(IntPredicate::Uge, distance, width)
            }
        });
    }
    conditions
}

fn reach(code: &mut Code, reach: &Reach, first: &Snapshot, conditions: &mut Vec<Value>) -> Value {
    let distance = first.sum(code, &reach.distance);
    let rounds = code.with(Op::UDiv, distance, reach.stride);
    let covered = code.with(Op::Mul, rounds, reach.stride);
    conditions.push(code.icmp(IntPredicate::Eq, covered, distance));
    conditions.push(code.compare(IntPredicate::Ult, distance, LARGEST_DISTANCE));
    code.with(Op::Mul, rounds, reach.step)
}

/// The first byte of all iterations, and the one after the last.
fn bounds(code: &mut Code, stream: &Stream, placed: &Placed, last_index: Value) -> (Value, Value) {
    let end = code.stepped(placed.start, placed.step, last_index);
    let falls = code.compare(IntPredicate::Slt, placed.step, 0);
    let mut low = code.select(falls, end, placed.start);
    let mut high = code.select(falls, placed.start, end);
    if let Some((reach, bytes)) = stream.reach.as_ref().zip(placed.reach) {
        let further = if reach.step < 0 { &mut low } else { &mut high };
        *further = code.binary(Op::Add, *further, bytes);
    }
    (code.with(Op::Add, low, stream.bytes.start), code.with(Op::Add, high, stream.bytes.end))
}

/// By the difference, since the bound of an access under a condition may wrap.
fn is_at_most(code: &mut Code, left: Value, right: Value) -> Value {
    let difference = code.binary(Op::Sub, left, right);
    code.compare(IntPredicate::Sle, difference, 0)
}

/// Whether no floating-point exception traps.
pub fn traps_are_off(code: &mut Code, machine: &Machine) -> Value {
    const MXCSR_MASKS: i64 = 0x1f80;
    const FPCR_ENABLES: i64 = 0x9f00;
    if machine.is_x86 {
        let slot = code.alloca(Type::I32, 0);
        code.call_intrinsic(Intrinsic::StoreMxcsr, &[slot]);
        let control = code.load(Type::I32, slot, 0);
        let masks = code.with(Op::And, control, MXCSR_MASKS);
        code.compare(IntPredicate::Eq, masks, MXCSR_MASKS)
    } else {
        let control = code.call_intrinsic_as(Intrinsic::GetFpcr, Type::I64, &[]);
        let enables = code.with(Op::And, control, FPCR_ENABLES);
        code.compare(IntPredicate::Eq, enables, 0)
    }
}

/// How many iterations of a stream that rises by `step` have their `extent` bytes in the page of
/// `address`, which is where the first of them starts. The first always counts.
pub fn room_in_page(code: &mut Code, address: Value, step: i64, extent: i64) -> Value {
    const PAGE: i64 = 4096;
    let address = code.as_number(address);
    let used = code.with(Op::And, address, PAGE - 1);
    let last_start = code.number((PAGE - extent).max(0));
    let spare = code.call_intrinsic(Intrinsic::USubSat, &[last_start, used]);
    let further = code.with(Op::UDiv, spare, step);
    code.with(Op::Add, further, 1)
}
