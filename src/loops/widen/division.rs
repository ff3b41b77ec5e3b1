//! Correctly rounded division without the divider.
//!
//! With `r` the rounded `1 / d`, take `q = x * r`, then the remainder `e = x - q * d` and the result
//! `q + e * r` with one FMA each. Brisebarre, Muller and Raina (2004) show that this is `x / d`
//! where nothing overflows or underflows. A vector with a lane outside that range is divided.
//!
//! Where `d` changes, AVX-512 estimates `r`. The same two FMAs refine that to within one place, and
//! once more round it correctly, unless the significand of `d` is all ones (Markstein, 1990).

use crate::float::{FloatPredicate, Format, MathFn};
use crate::ir::{IntPredicate, Intrinsic, Op, Type, Value};
use crate::loops::code::Code;

/// The estimate has 14 bits. Two steps bring it within one place, and the third rounds it.
const REFINEMENTS: usize = 3;

/// A division on vectors, of which `lanes` fill a register.
#[derive(Clone, Copy)]
pub struct Division {
    pub dividend: Value,
    pub divisor: Value,
    pub lanes: u32,
}

impl Division {
    /// `scalar` is what each lane of the divisor holds.
    pub fn by_invariant(self, code: &mut Code, scalar: Value) -> Value {
        let ty = code.ty(scalar);
        let scalar = code.freeze(scalar);
        let exponent = format_of(code, scalar).max_exponent() / 4;
        let [least, most, one] =
            [-exponent, exponent, 0].map(|it| code.f64_constant(ty, 2f64.powi(it)));
        let size = code.call_intrinsic(MathFn::Fabs, &[scalar]);
        let is_not_small = code.fcmp(FloatPredicate::Oge, size, least);
        let is_not_large = code.fcmp(FloatPredicate::Ole, size, most);
        let is_ordinary = code.binary(Op::And, is_not_small, is_not_large);
        let ordinary = code.select(is_ordinary, scalar, one);
        let reciprocal = code.binary(Op::FDiv, one, ordinary);
        let shape = code.ty(self.dividend);
        let reciprocal = code.splat(shape, reciprocal);

        let is_unsafe = self.is_far_from_one(code, self.dividend, 1, is_ordinary);
        self.unless(code, is_unsafe, |code| self.with_reciprocal(code, reciprocal))
    }

    /// For `double`, with AVX-512. `is_reciprocal` says that the dividend is 1.
    pub fn by_estimate(self, code: &mut Code, is_reciprocal: bool) -> Value {
        let format = format_of(code, self.divisor);
        let yes = code.truth(true);
        let mut is_unsafe =
            self.is_far_from_one(code, self.divisor, if is_reciprocal { 1 } else { 2 }, yes);
        if !is_reciprocal {
            let is_extreme = self.is_far_from_one(code, self.dividend, 1, yes);
            is_unsafe = code.binary(Op::Or, is_unsafe, is_extreme);
        }
        let bits = code.as_bits(self.divisor);
        let inverted = code.not(bits);
        let zeros = code.with(Op::And, inverted, (1 << (format.precision() - 1)) - 1);
        let is_all_ones = code.compare(IntPredicate::Eq, zeros, 0);
        let has_all_ones = code.any(is_all_ones);
        let is_unsafe = code.binary(Op::Or, is_unsafe, has_all_ones);
        self.unless(code, is_unsafe, |code| {
            let ty = code.ty(self.divisor);
            let inversion = Division { dividend: code.f64_constant(ty, 1.0), ..self };
            let first = self.estimate(code, self.divisor);
            let reciprocal =
                (0..REFINEMENTS).fold(first, |it, _| inversion.corrected(code, it, it));
            if is_reciprocal { reciprocal } else { self.with_reciprocal(code, reciprocal) }
        })
    }

    fn estimate(self, code: &mut Code, vector: Value) -> Value {
        let ty = code.ty(vector);
        if ty.lanes() > self.lanes {
            let [low, high] = code.halves(vector).map(|half| self.estimate(code, half));
            return code.shuffle(low, high, &(0..ty.lanes()).map(Some).collect::<Vec<_>>());
        }
        let all_lanes = code.int_constant(Type::int(self.lanes), -1);
        code.call_intrinsic(Intrinsic::X86DoubleReciprocals, &[vector, vector, all_lanes])
    }

    /// Whether some lane's exponent is outside the middle `2^-narrowness` of the format's range.
    /// Moved down, the exponents within it start with so many zeros.
    ///
    /// Without `can_pass` all is outside but the NaN with all bits set, whose quotient is a NaN anyway.
    fn is_far_from_one(
        self,
        code: &mut Code,
        vector: Value,
        narrowness: u32,
        can_pass: Value,
    ) -> Value {
        let top = format_of(code, vector).bits() - 2;
        let bits = code.as_bits(vector);
        let if_passing = |code: &mut Code, like: Value, usual: i128, otherwise: i128| {
            let ty = code.ty(like);
            let [usual, otherwise] =
                [usual, otherwise].map(|it| code.int_constant(ty.scalar(), it));
            let chosen = code.select(can_pass, usual, otherwise);
            code.splat(ty, chosen)
        };
        let least = if_passing(code, bits, (1 << top) - (1 << (top - narrowness)), -1);
        let moved = code.binary(Op::Sub, bits, least);
        let common = code.fold(Op::Or, moved, self.lanes);
        let ones = if_passing(code, common, (2 << top) - (2 << (top - narrowness)), -1);
        let found = code.binary(Op::And, common, ones);
        let is_outside = code.compare(IntPredicate::Ne, found, 0);
        code.any(is_outside)
    }

    fn with_reciprocal(self, code: &mut Code, reciprocal: Value) -> Value {
        let estimate = code.binary(Op::FMul, self.dividend, reciprocal);
        self.corrected(code, estimate, reciprocal)
    }

    fn corrected(self, code: &mut Code, estimate: Value, reciprocal: Value) -> Value {
        let negated = code.unary(Op::FNeg, estimate);
        let remainder = code.call_intrinsic(MathFn::Fma, &[negated, self.divisor, self.dividend]);
        code.call_intrinsic(MathFn::Fma, &[remainder, reciprocal, estimate])
    }

    /// What `fast` writes, unless `is_unsafe`.
    fn unless(
        self,
        code: &mut Code,
        is_unsafe: Value,
        fast: impl FnOnce(&mut Code) -> Value,
    ) -> Value {
        let result = code.variable(code.ty(self.dividend));
        let is_safe = code.not(is_unsafe);
        let quickly = |code: &mut Code| {
            let quotient = fast(code);
            code.set(result, quotient);
        };
        let branch = code.either(is_safe, quickly, |code| {
            let quotient = code.binary(Op::FDiv, self.dividend, self.divisor);
            code.set(result, quotient);
        });
        code.mark_usual(branch);
        code.get(result)
    }
}

fn format_of(code: &Code, value: Value) -> Format {
    code.ty(value).format().expect("a floating-point type")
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

    #[test]
    fn one_step_rounds_either_neighbour_of_a_reciprocal_correctly() {
        const POINT: u32 = 52;
        for precision in 4..=18 {
            let all_ones = (1 << precision) - 1;
            let place = 1i128 << (POINT + 1 - 2 * precision);
            for d in (1 << (precision - 1)) + 1..all_ones {
                let below = (1 << POINT) / d / place * place;
                for estimate in [below, below + place] {
                    let remainder = rounded((1 << POINT) - estimate * d, precision);
                    let result = rounded((estimate << POINT) + remainder * estimate, precision);
                    assert_eq!(
                        result >> POINT,
                        rounded(((1 << POINT) / d) | 1, precision),
                        "1 / {d}"
                    );
                }
            }
        }
    }
}
