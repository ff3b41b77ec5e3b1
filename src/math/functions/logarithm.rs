//! Logarithms, from `x = 2^e m` and `ln m = 2 atanh((m - 1) / (m + 1))`.

use std::f64::consts::FRAC_1_SQRT_2;

use super::super::coefficients::{ATANH, ATANH_TAIL, LN_2, LOG2_E, LOG10_2, LOG10_E};
use super::super::formula::{Bits, Real, Tier};
use super::super::numerics::{Fit, Wide, two_to};
use super::super::pair::Pair;
use super::super::screen::Span;
use super::exponential::{saturating_exponent, split_ln_2};
use crate::float::Format;

const TWO_THIRDS: Wide = Wide { high: 2.0 / 3.0, low: f64::EPSILON / 6.0 };

/// `2^exponent (1 + excess)`, with the second factor between sqrt(1/2) and sqrt(2).
#[derive(Clone, Copy)]
pub struct Parts<'f> {
    pub exponent: Real<'f>,
    pub excess: Pair<'f>,
}

/// The exponent of a positive normal number's [`Parts`], and the same in its exponent field.
fn exponent_of(x: Real<'_>) -> (Real<'_>, Bits<'_>) {
    let f = x.formula;
    let above = x.bits() - f.bits_of(FRAC_1_SQRT_2);
    (above.top_field(), above & (-1 << f.fraction_bits()))
}

/// The exponent of `1 + x`, and the reciprocal of 2 to that power.
fn scale_of_successor(x: Real<'_>) -> (Real<'_>, Real<'_>) {
    let (exponent, field) = exponent_of(x + 1.0);
    (exponent, (x.formula.bits_of(1.0) - field).real())
}

impl<'f> Parts<'f> {
    /// Of a positive normal number.
    pub fn of(x: Real<'f>) -> Self {
        let (exponent, field) = exponent_of(x);
        Parts { exponent, excess: ((x.bits() - field).real() - 1.0).into() }
    }

    /// Of any positive finite number.
    pub fn of_any(x: Real<'f>) -> Self {
        let f = x.formula;
        let is_subnormal = x.below(two_to(f.min_exponent()));
        let lifted = x.at_most(1.0) * two_to(f.precision());
        let parts = Parts::of(x.except(is_subnormal, lifted));
        let lift = f.constant(f.precision() as f64).only_if(is_subnormal);
        Parts { exponent: parts.exponent - lift, ..parts }
    }

    /// The logarithm of the mantissa, whose error will grow by `gain`.
    pub fn ln_mantissa(self, gain: f64, share: f64) -> Real<'f> {
        let d = self.excess.high;
        self.ln_mantissa_after(d, d.formula.fit_sharing(&ATANH, gain, share))
    }

    /// `head + ln(1 + d) - d`, from `ln(1 + d) = d - s d + s^3 P(s^2)`, where `s = d / (d + 2)`.
    fn ln_mantissa_after(self, head: Real<'f>, fit: &Fit) -> Real<'f> {
        let d = self.excess.high;
        let s = d / (d + 2.0);
        let square = s * s;
        s.mul_add(square.mul_add(square.evaluate(fit), -d), head)
    }

    fn quick_ln(self) -> Real<'f> {
        let head = self.exponent.mul_add(LN_2.high, self.excess.high);
        self.ln_mantissa_after(head, head.formula.fit(&ATANH, 1.0))
    }

    /// `s = d / (d + 2)`, by one division.
    fn ratio(self) -> Pair<'f> {
        let d = self.excess.high;
        let reciprocal = 1.0 / (d + 2.0);
        let s = d * reciprocal;
        let error = Pair::from((-s).residual(d, s.mul_add(-2.0, d)));
        let error = self.excess.low.map_or(error.high, |low| low.mul_add(1.0 - s, error.high));
        Pair { high: s, low: Some(error * reciprocal) }
    }

    fn plus_exponent(self, ln_mantissa: Pair<'f>) -> Pair<'f> {
        let f = self.exponent.formula;
        let (head, tail) = split_ln_2(f);
        let sum = Pair::from(self.exponent * head).plus_smaller(ln_mantissa);
        sum.plus_product(Some(self.exponent), f.constant(tail))
    }

    /// The natural logarithm to a tenth of an ULP. It is not normalized.
    pub fn faithful_ln(self) -> Pair<'f> {
        let f = self.exponent.formula;
        if f.setting.tier == Tier::Widened {
            return self.quick_ln().into();
        }
        let s = self.ratio();
        let square = s.high * s.high;
        let curve = square.evaluate(f.best_fit(&ATANH));
        self.plus_exponent(s.map(|part| part + part).plus_product(Some(square * s.high), curve))
    }

    /// The natural logarithm, so precise that any multiple of it can be exponentiated. It is
    /// `e ln 2 + (3s + s^3 + s^5 P(s^2)) 2/3`.
    pub fn wide_ln(self) -> Pair<'f> {
        let f = self.exponent.formula;
        if f.setting.tier == Tier::Widened {
            // A `float` result saturates at about this exponent.
            const GAIN: f64 = 104.0;
            return self.exponent.mul_add(LN_2.high, self.ln_mantissa(GAIN, 0.5)).into();
        }
        let ratio = self.ratio();
        let series = if f.is_faithful() {
            let square = ratio * ratio;
            let curve = square.polynomial(f.best_fit(&ATANH_TAIL).p, 1) * square;
            let one = Pair::from(f.constant(1.0));
            Pair::from(f.constant(3.0)).plus_smaller(one.plus_smaller(curve) * square) * ratio
        } else {
            two_careful_terms(ratio, f.fit_sharing(&ATANH_TAIL, saturating_exponent(f), 0.1))
        };
        self.plus_exponent(series * TWO_THIRDS).normalized()
    }
}

/// `3s + s^3 + s^5 P(s^2)`, with the rounding errors of the first two terms kept.
fn two_careful_terms<'f>(ratio: Pair<'f>, fit: &Fit) -> Pair<'f> {
    let s = ratio.high;
    let square = s * s;
    let cube = square * s;
    let sum = s.mul_add(3.0, cube);
    let errors = square.residual(s, s.residual(3.0, -sum));
    Pair { high: sum, low: Some(s.residual(s, -square).mul_add(s, errors)) }
        .plus_product(ratio.low, square.polynomial(&[3.0; 3]))
        .plus_product(Some(cube * square), square.evaluate(fit))
}

/// The logarithm to a base, given by the logarithm of e to it.
fn faithful_logarithm(parts: Parts, rate: Wide) -> Real {
    let ln = parts.faithful_ln();
    if rate.high == 1.0 { ln.rounded() } else { (ln.normalized() * rate).rounded() }
}

fn ordinary_parts(x: Real) -> Parts {
    Parts::of(x.within(x.formula.normal_numbers()))
}

/// In each format, the sums are in an order that rounds `log(M_E)` correctly.
pub fn log(x: Real) -> Real {
    let f = x.formula;
    let parts = ordinary_parts(x);
    if f.is_faithful() {
        return faithful_logarithm(parts, Wide::ONE);
    }
    if f.setting.format == Format::Double {
        f.rounds_by(1.5, 1.8);
        return parts.exponent.mul_add(LN_2.high, parts.ln_mantissa(1.0, 0.5));
    }
    f.rounds_by(2.9, 2.9);
    let s = parts.excess.high / (parts.excess.high + 2.0);
    let square = s * s;
    let head = parts.exponent.mul_add(LN_2.high, s + s);
    square.evaluate(f.fit(&ATANH, 1.0)).mul_add(s * square, head)
}

pub fn log2(x: Real) -> Real {
    let parts = ordinary_parts(x);
    if x.formula.is_faithful() {
        return faithful_logarithm(parts, LOG2_E);
    }
    x.formula.rounds_by(1.8, 1.9);
    parts.ln_mantissa(1.0, 1.0).mul_add(LOG2_E.high, parts.exponent)
}

/// The exponent's share is exact, and outweighs the mantissa's errors at the powers of ten.
pub fn log10(x: Real) -> Real {
    let f = x.formula;
    let parts = ordinary_parts(x);
    if f.is_faithful() {
        return faithful_logarithm(parts, LOG10_E);
    }
    f.rounds_by(2.3, 2.4);
    let (head, tail) = LOG10_2.split(f.precision() - f.by_format(8, 11));
    let small = parts.ln_mantissa(1.0, 0.5).mul_add(LOG10_E.high, parts.exponent * tail);
    parts.exponent.mul_add(head, small)
}

/// The logarithm of any number, given that of e.
pub fn rare_logarithm(x: Real, rate: Wide) -> Real {
    let is_infinite = x.is_infinite();
    let finite = x.replaced(is_infinite | !x.above(0.0), 1.0);
    faithful_logarithm(Parts::of_any(finite), rate)
        .except(is_infinite, x)
        .except(x.equals(0.0), f64::NEG_INFINITY)
        .except(x.below(0.0), f64::NAN)
}

/// The rounded `1 + x` gives only the exponent; the excess is `x / 2^e + (1 / 2^e - 1)`.
pub fn quick_ln_1p(x: Real) -> Real {
    let (exponent, scale) = scale_of_successor(x);
    Parts { exponent, excess: x.mul_add(scale, scale - 1.0).into() }.quick_ln()
}

pub fn precise_ln_1p(x: Pair) -> Pair {
    let (exponent, scale) = scale_of_successor(x.high);
    let excess = (x.map(|part| part * scale) + (scale - 1.0)).normalized();
    Parts { exponent, excess }.faithful_ln()
}

pub fn log1p(x: Real) -> Real {
    let f = x.formula;
    f.require(&[(x + 1.0, Span::positive(two_to(f.min_exponent()), two_to(f.max_exponent() - 2)))]);
    let x = x.screened(0.5);
    if f.is_faithful() {
        return precise_ln_1p(x.into()).rounded().unless_tiny(x);
    }
    f.rounds_by(2.1, 2.4);
    quick_ln_1p(x).keeping_zero(x)
}
