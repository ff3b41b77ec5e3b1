//! Logarithms, from `x = 2^e m` and `ln m = 2 atanh((m - 1) / (m + 1))`.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E};

use super::super::coefficients::{self, ATANH};
use super::super::formula::{Bits, Real};
use super::super::numerics::{Fit, two_to};
use crate::float::FloatPredicate;

/// `2^exponent mantissa`, with the mantissa between sqrt(1/2) and sqrt(2).
pub struct Parts<'f> {
    pub exponent: Real<'f>,
    pub mantissa: Real<'f>,
    /// The exponent, in the place of the exponent field.
    field: Bits<'f>,
}

impl<'f> Parts<'f> {
    /// Of a number that is not negative.
    pub fn of(x: Real<'f>) -> Self {
        let f = x.formula;
        let (bits, bias) = x.normalized_bits();
        let (position, least) = (f.fraction_bits(), f.bits_of(FRAC_1_SQRT_2));
        let above = bits - (least + ((bias - f.max_exponent()) << position));
        // Few processors convert or shift vectors of signed 64-bit integers.
        let (origin, sign) = (two_to(position), 1 << (f.sign_bit() - position));
        let embedded = ((above >> position) ^ (f.bits_of(origin) | sign)).real();
        let converted = above.shift_keeping_sign(position).converted();
        Parts {
            exponent: f.by_format(converted, embedded - (origin + sign as f64)),
            mantissa: ((above & ((1 << position) - 1)) + least).real(),
            field: above & (-1 << position),
        }
    }

    /// The logarithm of the mantissa, whose error will grow by `gain`.
    pub fn ln_mantissa(&self, gain: f64, share: f64) -> Real<'f> {
        let excess = self.mantissa - 1.0;
        ln_1p_after(excess, excess, excess.formula.fit_sharing(&ATANH, gain, share))
    }

    /// The binary logarithm as `head + tail`, to about 12 bits more than the format has.
    /// It is `e + (3s + s^3 + s^5 P(s^2)) 2 / (3 ln 2)`, with the rounding errors of the first two
    /// terms kept.
    pub fn wide_log2(&self, fit: &Fit) -> (Real<'f>, Real<'f>) {
        let Parts { exponent, mantissa, .. } = *self;
        let (excess, reciprocal) = (mantissa - 1.0, 1.0 / (mantissa + 1.0));
        let s = excess * reciprocal;
        let s_error = (-s).residual(excess, s.mul_add(-2.0, excess)) * reciprocal;

        let square = s * s;
        let cube = square * s;
        let sum = s.mul_add(3.0, cube);
        let errors = square.residual(s, s.residual(3.0, -sum));
        let errors = s.residual(s, -square).mul_add(s, errors);
        let errors = s_error.mul_add(square.polynomial(&[3.0; 3]), errors);
        let rest = (cube * square).mul_add(square.evaluate(fit), errors);

        let (rate, rate_tail) = coefficients::LOG2_E.over(1.5).split(s.formula.precision());
        let head = sum.mul_add(rate, exponent);
        let head_error = sum.mul_add(rate_tail, sum.residual(rate, exponent - head));
        (head, rest.mul_add(rate, head_error))
    }
}

/// `head + ln(1 + d) - d`, from `ln(1 + d) = d - s d + s^3 P(s^2)`, where `s = d / (d + 2)`.
fn ln_1p_after<'f>(head: Real<'f>, d: Real<'f>, fit: &Fit) -> Real<'f> {
    let s = d / (d + 2.0);
    let square = s * s;
    s.mul_add(square.mul_add(square.evaluate(fit), -d), head)
}

/// Applies `finite` to the parts of `x`, and adds the cases that all logarithms have.
fn logarithm<'f>(x: Real<'f>, finite: impl FnOnce(Parts<'f>) -> Real<'f>) -> Real<'f> {
    with_special_cases(finite(Parts::of(x)), x, 0.0)
}

fn with_special_cases<'f>(finite: Real<'f>, x: Real<'f>, pole: f64) -> Real<'f> {
    finite
        .except(x.equals(pole), f64::NEG_INFINITY)
        .except(x.equals(f64::INFINITY), f64::INFINITY)
        .except(x.compare(FloatPredicate::Ult, pole), f64::NAN)
}

pub fn log(x: Real) -> Real {
    x.formula.rounds_by(1.8, 2.2);
    logarithm(x, |parts| {
        let excess = parts.mantissa - 1.0;
        ln_1p_after(parts.exponent.mul_add(LN_2, excess), excess, x.formula.fit(&ATANH, 1.0))
    })
}

pub fn log2(x: Real) -> Real {
    x.formula.rounds_by(1.8, 1.9);
    logarithm(x, |parts| parts.ln_mantissa(1.0, 1.0).mul_add(LOG2_E, parts.exponent))
}

pub fn log10(x: Real) -> Real {
    x.formula.rounds_by(2.3, 2.4);
    logarithm(x, |parts| parts.ln_mantissa(1.0, 1.0).mul_add(LOG10_E, parts.exponent * LOG10_2))
}

/// The rounded `1 + x` gives only the exponent; the mantissa less 1 is `x / 2^e - (1 - 1 / 2^e)`.
pub fn log1p(x: Real) -> Real {
    let f = x.formula;
    f.rounds_by(2.1, 2.4);
    let parts = Parts::of((x + 1.0).between(two_to(-f.precision()), f64::INFINITY));
    // 4 / 2^e is a normal number even for the largest e.
    let deficit = (f.bits_of(4.0) - parts.field).real().mul_add(-0.25, 1.0);
    let excess = (x.bits() - parts.field).real() - deficit;
    let finite = ln_1p_after(parts.exponent.mul_add(LN_2, excess), excess, f.fit(&ATANH, 1.0));
    with_special_cases(finite.keeping_zero(x), x, -1.0)
}
