//! How many iterations a counted test lets through.

use super::Snapshot;
use crate::analysis::loops::Test;
use crate::ir::{IntPredicate, Op, Type, Value};
use crate::loops::code::Code;

/// Whether the iteration of `snapshot` passes `test`.
pub fn passes(code: &mut Code, test: &Test, snapshot: &Snapshot) -> Value {
    let passes = match *test {
        Test::Invariant { condition, stays_if: true } => snapshot.get(condition),
        Test::Invariant { condition, .. } => code.not(snapshot.get(condition)),
        Test::Bound { moving, predicate, limit, .. } => {
            code.icmp(predicate, snapshot.get(moving), snapshot.get(limit))
        }
    };
    code.freeze(passes)
}

/// Whether [`passing`] is the very iteration that fails the test.
pub fn is_exact(test: &Test) -> bool {
    matches!(test, Test::Bound { predicate: IntPredicate::Ne, path, .. }
        if matches!(path.step, Some(1 | -1)))
}

/// So many iterations, from the first, surely pass `test`. More may.
pub fn passing(code: &mut Code, test: &Test, first: &Snapshot, second: &Snapshot) -> Value {
    use IntPredicate::*;
    let none = code.number(0);
    let mut begins = passes(code, test, first);
    let Test::Bound { moving, ref path, predicate, limit } = *test else {
        let endless = code.number(i64::MAX);
        return code.select(begins, endless, none);
    };
    let start = first.number(code, moving);
    let limit = first.number(code, limit);
    let ty = code.ty(start);
    let rises = path.step.map_or(!matches!(predicate, Ugt | Uge | Sgt | Sge), |step| step > 0);
    let onward = |code: &mut Code, from, to| match rises {
        true => code.binary(Op::Sub, to, from),
        false => code.binary(Op::Sub, from, to),
    };
    if is_exact(test) {
        let count = onward(code, start, limit);
        let count = code.resize(Op::ZExt, count, Type::I64);
        return code.freeze(count);
    }

    let sign = 1i128 << (ty.int_width().expect("an integer") - 1);
    let last_passing = match (predicate, rises) {
        (Ne | Ult | Slt, true) => code.with(Op::Sub, limit, 1),
        (Ne | Ugt | Sgt, false) => code.with(Op::Add, limit, 1),
        (Ule | Sle, true) | (Uge | Sge, false) => limit,
        // It moves away from the limit, and passes until it wraps.
        (_, true) => code.int_constant(ty, if predicate.is_signed() { sign - 1 } else { -1 }),
        (_, false) => code.int_constant(ty, if predicate.is_signed() { sign } else { 0 }),
    };
    let stride = if let Some(step) = path.step {
        code.int_constant(ty, step.unsigned_abs().into())
    } else {
        let next = second.number(code, moving);
        let stride = onward(code, start, next);
        let stride = code.freeze(stride);
        let is_onward = code.compare(Sgt, stride, 0);
        begins = code.binary(Op::And, begins, is_onward);
        let one = code.int_constant(ty, 1);
        code.select(is_onward, stride, one)
    };
    let distance = onward(code, start, last_passing);
    let steps = code.binary(Op::UDiv, distance, stride);
    let steps = code.resize(Op::ZExt, steps, Type::I64);
    let count = code.with(Op::Add, steps, 1);
    let count = code.select(begins, count, none);
    code.freeze(count)
}
