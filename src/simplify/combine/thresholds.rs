//! `f(x) < C` is `x < T` for a function that never decreases. Bisection finds `T` exactly.

use std::cmp::Ordering;

use crate::float::{Class, DenormalMode, FastMath, Float, FloatPredicate, Format, MathFn, Round};
use crate::ir::{Builder, IntPredicate, Op, Operation, Value};
use crate::rewrite::{Rewrite, Rewriter};

const NEAREST: Round = Round::NearestTiesToEven;

/// A test on the operands `first..=last`, numbered in order.
enum Test {
    Constant(bool),
    /// Outcomes of comparing with one operand, as [`FloatPredicate`] bits.
    Against(u8, i128),
}

/// The test that gives `outcomes` of `compare`, which never decreases from `first` to `last`.
fn solve(
    outcomes: u8,
    first: i128,
    last: i128,
    compare: impl Fn(i128) -> Option<Ordering>,
) -> Option<Test> {
    let start_of = |ordering: Ordering| {
        let mut low = first;
        let mut high = last + 1;
        while low < high {
            let middle = low.midpoint(high).min(high - 1);
            (low, high) =
                if compare(middle) >= Some(ordering) { (low, middle) } else { (middle + 1, high) };
        }
        low
    };
    let equal = start_of(Ordering::Equal);
    let greater = start_of(Ordering::Greater);
    let below = |end: i128, holds: bool| match end {
        _ if end == first || end > last => Test::Constant((end > last) == holds),
        _ => Test::Against(
            if holds {
                FloatPredicate::LESS
            } else {
                FloatPredicate::GREATER | FloatPredicate::EQUAL
            },
            end,
        ),
    };
    let [if_less, if_equal, if_greater] =
        [FloatPredicate::LESS, FloatPredicate::EQUAL, FloatPredicate::GREATER]
            .map(|bit| outcomes & bit != 0);
    match (if_less == if_equal, if_equal == if_greater) {
        (true, true) => Some(Test::Constant(if_equal)),
        (true, false) => Some(below(greater, if_less)),
        (false, true) => Some(below(equal, if_less)),
        _ if equal == greater => Some(Test::Constant(if_less)),
        _ => (equal + 1 == greater)
            .then_some(Test::Against(outcomes & !FloatPredicate::UNORDERED, equal)),
    }
}

/// Floats in order, with both zeros as 0.
fn nth_float(format: Format, number: i128) -> Float {
    Float::from_bits(format, number.unsigned_abs()).with_sign(number < 0)
}

pub fn move_to_operand(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let function = &*rewriter.function;
    let mut predicate = function.float_predicate(at)?;
    let mut operands = [0, 1].map(|index| function.operand(at, index));
    if function.is_constant(operands[0]) {
        predicate = predicate.swapped();
        operands = [operands[1], operands[0]];
    }
    let constant = function.as_float_splat(operands[1]).filter(|constant| !constant.is_nan())?;
    let (head, inner, call) = rewriter.view(operands[0])?;
    let x = inner[0];
    let to = constant.format();
    let is_ieee = |format| rewriter.analysis.environment.denormals(format) == DenormalMode::IEEE;
    if matches!(head, Operation::Op(Op::SIToFP | Op::UIToFP)) {
        return (is_ieee(to) || !constant.is(Class::SUBNORMAL)).then(|| {
            on_integer(rewriter, at, predicate, x, head == Operation::Op(Op::SIToFP), constant)
        })?;
    }
    let from = function
        .ty(x)
        .format()
        .filter(|&from| from.bits() <= 64 && is_ieee(from) && is_ieee(to))?;
    let infinity = Float::infinity(from).bits().cast_signed();
    let test = match head {
        _ if function.use_count(operands[0]) > 1 || call.is_some_and(|call| call.sets_errno) => {
            return None;
        }
        Operation::Op(Op::FPExt | Op::FPTrunc) => {
            solve(predicate.outcomes(), -infinity, infinity, |n| {
                nth_float(from, n).convert(to, NEAREST).value.compare(constant)
            })?
        }
        Operation::Math(MathFn::Sqrt) => {
            let test = solve(predicate.outcomes(), 0, infinity, |n| {
                nth_float(from, n).sqrt(NEAREST).value.compare(constant)
            })?;
            // Below zero the root is a NaN, where the new comparison finds "less".
            let on_negative = match test {
                Test::Constant(holds) => holds,
                Test::Against(outcomes, _) => outcomes & FloatPredicate::LESS != 0,
            };
            let is_never_nan =
                (function.fast_math(at) | function.fast_math(operands[0])).contains(FastMath::NNAN);
            (on_negative == predicate.holds(None)
                || is_never_nan
                || rewriter.facts(x, at).never(Class::BELOW_ZERO))
            .then_some(test)?
        }
        _ => return None,
    };
    let (outcomes, threshold) = match test {
        Test::Constant(holds) => (if holds { FloatPredicate::Ord.outcomes() } else { 0 }, 0),
        Test::Against(outcomes, threshold) => (outcomes, threshold),
    };
    let ty = function.ty(x);
    let flags = function.fast_math(at) & !FastMath::NINF;
    let mut builder = Builder::before(rewriter.function, at);
    let threshold = builder.float_constant(ty, nth_float(from, threshold));
    let predicate =
        FloatPredicate::from_outcomes(outcomes | predicate.outcomes() & FloatPredicate::UNORDERED);
    Rewrite::new(
        "compare-monotonic",
        builder.with_flags(flags, |builder| builder.fcmp(predicate, x, threshold)),
    )
}

fn on_integer(
    rewriter: &mut Rewriter,
    at: Value,
    predicate: FloatPredicate,
    n: Value,
    signed: bool,
    constant: Float,
) -> Option<Rewrite> {
    let ty = rewriter.function.ty(n);
    let width = ty.int_width().filter(|&width| width <= 64)?;
    let (first, last) =
        if signed { (-1 << (width - 1), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) };
    let test = solve(predicate.outcomes(), first, last, |n| {
        Float::from_i128(constant.format(), n, NEAREST).value.compare(constant)
    })?;
    let mut builder = Builder::before(rewriter.function, at);
    let value = match test {
        Test::Constant(holds) => {
            builder.int_constant(ty.with_scalar(crate::ir::Type::BOOL), holds.into())
        }
        Test::Against(outcomes, threshold) => {
            let predicate = match (FloatPredicate::from_outcomes(outcomes), signed) {
                (FloatPredicate::Oeq, _) => IntPredicate::Eq,
                (FloatPredicate::One, _) => IntPredicate::Ne,
                (FloatPredicate::Olt, true) => IntPredicate::Slt,
                (FloatPredicate::Olt, false) => IntPredicate::Ult,
                (_, true) => IntPredicate::Sge,
                (_, false) => IntPredicate::Uge,
            };
            let threshold = builder.int_constant(ty, threshold);
            builder.icmp(predicate, n, threshold)
        }
    };
    Rewrite::new("compare-monotonic", value)
}
