//! The range that a counter keeps through all iterations.

use crate::ir::{Flags, Function, IntPredicate, Op, Value};

/// The least and the greatest value, as signed numbers.
type Range = (i128, i128);

/// Of a phi that starts somewhere and then advances by a constant.
pub fn counter_range(
    function: &Function,
    phi: Value,
    range_of: impl Fn(Value) -> Option<Range>,
) -> Option<Range> {
    use IntPredicate::*;
    let advances = |next| function.op(next) == Op::Add && function.operand(next, 0) == phi;
    let (start, next, latch) = match function.incoming(phi).collect::<Vec<_>>()[..] {
        [(start, _), (next, latch)] | [(next, latch), (start, _)] if advances(next) => {
            (start, next, latch)
        }
        _ => return None,
    };
    let step = function.as_int(function.operand(next, 1)).filter(|it| it.width() <= 64)?;
    let greatest = i128::MAX >> (128 - step.width());
    let step = step.signed();
    let (first_low, first_high) = range_of(start)?;

    // What the test on the back edge says of the next value, on the side that it moves toward.
    let tested = || {
        let &[condition, taken, other] = function.operands(function.terminator(latch)?) else {
            return None;
        };
        let written = function.int_predicate(condition).filter(|_| taken != other)?;
        let goes_on = function.as_block(taken) == function.block_of(phi);
        let limit = function.operand(condition, 1);
        let (low, high) = range_of(limit).filter(|_| function.operand(condition, 0) == next)?;
        match (if goes_on { written } else { written.inverse() }, step) {
            (Slt, 1..) => Some(high - 1),
            (Sle, 1..) => Some(high),
            (Ult, 1..) if low >= 0 => Some(high - 1),
            (Ne, 1) if low == high && first_high < low => Some(high - 1),
            (Sgt, ..0) => Some(low + 1),
            (Sge, ..0) => Some(low),
            (Ne, -1) if low == high && first_low > high => Some(low + 1),
            _ => None,
        }
    };
    let (low, high) = match tested() {
        Some(last) => (
            first_low.min(if step < 0 { last } else { first_low }),
            first_high.max(if step > 0 { last } else { first_high }),
        ),
        None if step > 0 => (first_low, greatest),
        None => (!greatest, first_high),
    };
    let fits = (!greatest..=greatest).contains(&(if step > 0 { high } else { low } + step));
    (fits || function.flags(next).contains(Flags::NSW)).then_some((low, high))
}
