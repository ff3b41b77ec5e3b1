//! Division by what does not change, by its reciprocal, and still correctly rounded.
//!
//! With `r` the rounded `1 / d`, take `q = x * r`, then the remainder `e = x - q * d` and the result
//! `q + e * r` with one FMA each. Brisebarre, Muller and Raina (2004) show that this is `x / d`
//! where nothing overflows or underflows. A vector with a lane outside that range is divided.

use crate::float::{FloatPredicate, Format, MathFn};
use crate::ir::{IntPredicate, Op, Value};
use crate::loops::code::Code;

/// Sets the highest bit of the exponent in those lanes whose exponent is in the middle half of the
/// format's range, and clears it in the others.
fn mark_middle_exponents(code: &mut Code, bits: Value, format: Format) -> Value {
    code.with(Op::Add, bits, 1 << (format.bits() - 3))
}

/// Whether all lanes of `marked` have the highest bit of the exponent set.
fn all_are_marked(code: &mut Code, marked: Value, format: Format) -> Value {
    let mark = code.with(Op::And, marked, 1 << (format.bits() - 2));
    let is_unmarked = code.compare(IntPredicate::Eq, mark, 0);
    let has_unmarked = code.any(is_unmarked);
    code.not(has_unmarked)
}

/// `fast` where `is_safe`, and otherwise a division.
fn unless_unsafe(
    code: &mut Code,
    is_safe: Value,
    [dividend, divisor]: [Value; 2],
    fast: impl FnOnce(&mut Code) -> Value,
) -> Value {
    let result = code.variable(code.ty(dividend));
    let [slow, done] = [(); 2].map(|()| code.block());
    code.expect(is_safe, slow);
    let quotient = fast(code);
    code.set(result, quotient);
    code.jump(done);

    code.enter(slow);
    let quotient = code.binary(Op::FDiv, dividend, divisor);
    code.set(result, quotient);
    code.jump(done);
    code.enter(done);
    code.get(result)
}

/// `divisor` is a scalar. `lanes` of `dividend` fill a register.
pub fn divide(code: &mut Code, dividend: Value, divisor: Value, lanes: u32) -> Value {
    let ty = code.ty(dividend);
    let format = ty.format().expect("a floating-point type");
    let integers = ty.as_integer().expect("a floating-point type");

    // With a dividend in the middle range, no step overflows, and the remainder does not underflow.
    let divisor = code.freeze(divisor);
    let [least, most] = [-1, 1].map(|sign| 2f64.powi(sign * format.max_exponent() / 4));
    let [least, most, one] = [least, most, 1.0].map(|it| code.f64_constant(ty.scalar(), it));
    let size = code.call_intrinsic(MathFn::Fabs, &[divisor]);
    let is_not_small = code.fcmp(FloatPredicate::Oge, size, least);
    let is_not_large = code.fcmp(FloatPredicate::Ole, size, most);
    let is_ordinary = code.binary(Op::And, is_not_small, is_not_large);
    let ordinary = code.select(is_ordinary, divisor, one);
    let reciprocal = code.binary(Op::FDiv, one, ordinary);

    let bits = code.cast(Op::BitCast, dividend, integers);
    let marked = mark_middle_exponents(code, bits, format);
    let marked = code.fold(Op::And, marked, lanes);
    let is_in_range = all_are_marked(code, marked, format);
    let is_safe = code.binary(Op::And, is_ordinary, is_in_range);
    let [divisor, reciprocal] = [divisor, reciprocal].map(|scalar| code.splat(ty, scalar));
    unless_unsafe(code, is_safe, [dividend, divisor], |code| {
        let estimate = code.binary(Op::FMul, dividend, reciprocal);
        corrected(code, estimate, [dividend, divisor], reciprocal)
    })
}

fn corrected(
    code: &mut Code,
    estimate: Value,
    [dividend, divisor]: [Value; 2],
    reciprocal: Value,
) -> Value {
    let negated = code.unary(Op::FNeg, estimate);
    let remainder = code.call_intrinsic(MathFn::Fma, &[negated, divisor, dividend]);
    code.call_intrinsic(MathFn::Fma, &[remainder, reciprocal, estimate])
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
