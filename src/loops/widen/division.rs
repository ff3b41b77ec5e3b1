//! Division by what does not change, by its reciprocal, and still correctly rounded.
//!
//! With `r` the rounded `1 / d`, take `q = x * r`, then the remainder `e = x - q * d` and the result
//! `q + e * r` with one FMA each. Brisebarre, Muller and Raina (2004) show that this is `x / d`
//! where nothing overflows or underflows. A vector with a lane outside that range is divided.

use crate::float::{Format, MathFn};
use crate::ir::{IntPredicate, Op, Value};
use crate::loops::code::Code;

/// The divisor is between `2^-n` and `2^n` for this `n`.
fn divisor_exponents(format: Format) -> i32 {
    format.max_exponent() / 4
}

/// Likewise for the dividend, unless it is zero. The remainder is a multiple of its last place
/// squared.
fn dividend_exponents(format: Format) -> i32 {
    format.max_exponent() - divisor_exponents(format) - format.precision() as i32 - 4
}

/// The bits of `2^exponent`, moved up over the sign.
fn shifted_power(format: Format, exponent: i32) -> i64 {
    i64::from(exponent + format.max_exponent()).wrapping_shl(format.precision())
}

/// `divisor` is a scalar.
pub fn divide(code: &mut Code, dividend: Value, divisor: Value) -> Value {
    let ty = code.ty(dividend);
    let format = ty.format().expect("a floating-point type");
    let integers = ty.as_integer().expect("a floating-point type");
    let result = code.variable(ty);
    let [slow, done] = [(); 2].map(|()| code.block());

    let divisor = code.freeze(divisor);
    let divisor_bits = code.cast(Op::BitCast, divisor, integers.scalar());
    let range = divisor_exponents(format);
    let size = code.with(Op::Shl, divisor_bits, 1);
    let above_least = code.with(Op::Sub, size, shifted_power(format, -range));
    let width = shifted_power(format, range).wrapping_sub(shifted_power(format, -range));
    let is_ordinary = code.compare(IntPredicate::Ult, above_least, width);
    let one = code.f64_constant(ty.scalar(), 1.0);
    let magnitude = code.call_intrinsic(MathFn::Fabs, &[divisor]);
    let magnitude = code.select(is_ordinary, magnitude, one);
    let reciprocal = code.binary(Op::FDiv, one, magnitude);

    let bits = code.cast(Op::BitCast, dividend, integers);
    let range = dividend_exponents(format);
    let size = code.with(Op::Shl, bits, 1);
    let is_large = code.compare(IntPredicate::Ugt, size, shifted_power(format, range));
    // A zero wraps, and is not small.
    let size = code.with(Op::Sub, size, 1);
    let is_small = code.compare(IntPredicate::Ult, size, shifted_power(format, -range));
    let is_extreme = code.binary(Op::Or, is_large, is_small);
    let has_extreme = code.any(is_extreme);
    let has_none = code.not(has_extreme);
    let is_in_range = code.binary(Op::And, is_ordinary, has_none);
    code.expect(is_in_range, slow);

    // With a positive divisor, a zero keeps its sign through all three steps.
    let sign = code.with(Op::And, divisor_bits, -1 << (format.bits() - 1));
    let sign = code.splat(ty, sign);
    let signed = code.binary(Op::Xor, bits, sign);
    let signed = code.cast(Op::BitCast, signed, ty);
    let [magnitude, reciprocal] = [magnitude, reciprocal].map(|scalar| code.splat(ty, scalar));
    let estimate = code.binary(Op::FMul, signed, reciprocal);
    let negated = code.unary(Op::FNeg, signed);
    let excess = code.call_intrinsic(MathFn::Fma, &[estimate, magnitude, negated]);
    let downward = code.unary(Op::FNeg, reciprocal);
    let quotient = code.call_intrinsic(MathFn::Fma, &[excess, downward, estimate]);
    code.set(result, quotient);
    code.jump(done);

    code.enter(slow);
    let divisor = code.splat(ty, divisor);
    let quotient = code.binary(Op::FDiv, dividend, divisor);
    code.set(result, quotient);
    code.jump(done);
    code.enter(done);
    code.get(result)
}

#[cfg(test)]
mod tests {
    /// Rounds to `precision` bits, ties to even.
    fn rounded(value: i128, precision: u32) -> i128 {
        let dropped = (128 - value.unsigned_abs().leading_zeros()).saturating_sub(precision);
        if dropped == 0 {
            return value;
        }
        let is_odd = value.abs() >> dropped & 1;
        value.signum() * ((value.abs() + (1 << (dropped - 1)) - 1 + is_odd) >> dropped << dropped)
    }

    /// Exponents play no part, so the significands of each small format can be exhausted. Numbers
    /// are fixed-point, and the lowest bit of a quotient says that it is inexact.
    #[test]
    fn three_steps_round_every_quotient_correctly() {
        const POINT: u32 = 48;
        let quotient = |x: i128, d: i128| ((x << POINT) / d) | i128::from((x << POINT) % d != 0);
        for precision in 4..=11 {
            let significands = || 1 << (precision - 1)..1 << precision;
            for d in significands() {
                let reciprocal = rounded(quotient(1, d), precision);
                for x in significands() {
                    let estimate = rounded(x * reciprocal, precision);
                    let remainder = rounded((x << POINT) - estimate * d, precision);
                    let result = rounded((estimate << POINT) + remainder * reciprocal, precision);
                    assert_eq!(result >> POINT, rounded(quotient(x, d), precision), "{x} / {d}");
                }
            }
        }
    }
}
