//! Integer quotients from a float reciprocal. Each is exact for every reciprocal that is at most
//! one float away from the correctly rounded one, whose relative error is at most 3 * 2^-24.

use crate::float::{FloatPredicate, MathFn};
use crate::ir::{Builder, IntPredicate, Intrinsic, Op, Type, Value};

/// [`by_biased_product`] needs a numerator whose magnitude has at most this many bits.
pub const BIASED_BITS: u32 = 21;
/// [`by_rounded_product`] needs operands whose magnitudes a float holds exactly.
pub const ROUNDED_BITS: u32 = 24;

pub fn reciprocal(b: &mut Builder, value: Value) -> Value {
    b.call_intrinsic(Intrinsic::AmdRcp, &[value])
}

fn to_float(b: &mut Builder, value: Value, signed: bool) -> Value {
    b.cast(if signed { Op::SIToFP } else { Op::UIToFP }, value, Type::FLOAT)
}

fn to_integer(b: &mut Builder, value: Value, signed: bool) -> Value {
    b.cast(if signed { Op::FPToSI } else { Op::FPToUI }, value, Type::I32)
}

/// `c - a * b`, rounded once.
pub fn residual(b: &mut Builder, c: Value, first: Value, second: Value) -> Value {
    let negated = b.unary(Op::FNeg, first);
    b.call_intrinsic(MathFn::Fma, &[negated, second, c])
}

/// `(x + 1/2) / y` is at least `1/2y` from any integer, and the product's relative error of 2^-22
/// moves it less than that.
pub fn by_biased_product(b: &mut Builder, x: Value, y: Value, signed: bool) -> Value {
    let x = to_float(b, x, signed);
    let y = to_float(b, y, signed);
    let mut half = b.f64_constant(Type::FLOAT, 0.5);
    if signed {
        half = b.call_intrinsic(MathFn::Copysign, &[half, x]);
    }
    let biased = b.binary(Op::FAdd, x, half);
    let inverse = reciprocal(b, y);
    let product = b.binary(Op::FMul, biased, inverse);
    to_integer(b, product, signed)
}

/// After a Newton step on the reciprocal, the product is within 1/2 of `x / y`. So its nearest
/// integer is the quotient or one more, and the sign of the residual tells which.
pub fn by_rounded_product(b: &mut Builder, x: Value, y: Value, signed: bool) -> Value {
    let operands = [x, y].map(|operand| to_float(b, operand, signed));
    let [x, y] = operands.map(|it| if signed { b.call_intrinsic(MathFn::Fabs, &[it]) } else { it });
    let zero = b.zero(Type::FLOAT);
    let one = b.f64_constant(Type::FLOAT, 1.0);
    let estimate = reciprocal(b, y);
    let error = residual(b, one, y, estimate);
    let inverse = b.call_intrinsic(MathFn::Fma, &[error, estimate, estimate]);
    let product = b.binary(Op::FMul, x, inverse);
    let nearest = b.call_intrinsic(MathFn::Rint, &[product]);
    let left = residual(b, x, nearest, y);
    let is_too_large = b.fcmp(FloatPredicate::Olt, left, zero);
    let excess = b.select(is_too_large, one, zero);
    let mut quotient = b.binary(Op::FSub, nearest, excess);
    if signed {
        let sign = b.binary(Op::FMul, operands[0], operands[1]);
        quotient = b.call_intrinsic(MathFn::Copysign, &[quotient, sign]);
    }
    to_integer(b, quotient, signed)
}

fn multiply_high(b: &mut Builder, x: Value, y: Value) -> Value {
    let [x, y] = [x, y].map(|operand| b.cast(Op::ZExt, operand, Type::I64));
    let product = b.binary(Op::Mul, x, y);
    let half = b.int_constant(Type::I64, 32);
    let high = b.binary(Op::LShr, product, half);
    b.cast(Op::Trunc, high, Type::I32)
}

/// The quotient or remainder of any two unsigned 32-bit numbers. A Newton step in integers brings
/// an estimate of `2^32 / y` to less than 2 below it, so the quotient is at most 2 too small.
pub fn by_fixed_point(b: &mut Builder, x: Value, y: Value, remainder: bool) -> Value {
    // Converting, inverting and scaling err by 5 * 2^-24 in all, and the estimate must not be high.
    const JUST_UNDER_2_TO_32: f64 = 4_294_967_296.0 * (1.0 - 8.0 / 16_777_216.0);
    let divisor = to_float(b, y, false);
    let scale = b.f64_constant(Type::FLOAT, JUST_UNDER_2_TO_32);
    let inverse = reciprocal(b, divisor);
    let scaled = b.binary(Op::FMul, inverse, scale);
    let estimate = to_integer(b, scaled, false);
    let zero = b.zero(Type::I32);
    let negated = b.binary(Op::Sub, zero, y);
    let error = b.binary(Op::Mul, negated, estimate);
    let correction = multiply_high(b, estimate, error);
    let inverse = b.binary(Op::Add, estimate, correction);

    let quotient = multiply_high(b, x, inverse);
    let left = remainder_of(b, x, y, quotient);
    let is_short = b.icmp(IntPredicate::Uge, left, y);
    let reduce = |b: &mut Builder, left, is_short| {
        let reduced = b.binary(Op::Sub, left, y);
        b.select(is_short, reduced, left)
    };
    let left = reduce(b, left, is_short);
    let is_still_short = b.icmp(IntPredicate::Uge, left, y);
    if remainder {
        return reduce(b, left, is_still_short);
    }
    [is_short, is_still_short].into_iter().fold(quotient, |quotient, is_short| {
        let step = b.cast(Op::ZExt, is_short, Type::I32);
        b.binary(Op::Add, quotient, step)
    })
}

pub fn remainder_of(b: &mut Builder, x: Value, y: Value, quotient: Value) -> Value {
    let whole = b.binary(Op::Mul, quotient, y);
    b.binary(Op::Sub, x, whole)
}
