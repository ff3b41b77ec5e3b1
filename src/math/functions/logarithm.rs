//! Logarithms, from `x = 2^e m` and `ln m = 2 atanh((m - 1) / (m + 1))`, or else from a [`Knot`].

use std::f64::consts::FRAC_1_SQRT_2;

use super::super::coefficients::{ATANH, ATANH_TAIL, LN_2, LOG2_E, LOG10_2, LOG10_E};
use super::super::formula::{Bits, Real, Tier};
use super::super::lookup::Knots;
use super::super::numerics::{Fit, Wide, two_to};
use super::super::pair::Pair;
use super::super::screen::Span;
use super::exponential::{saturating_exponent, split_ln_2};
use super::knot::{Knot, mantissa};
use crate::float::Format;

const TWO_THIRDS: Wide = Wide { high: 2.0 / 3.0, low: f64::EPSILON / 6.0 };

/// `2^exponent c (1 + excess)`, where `c` is a knot or else 1. The mantissa lies between about
/// sqrt(1/2) and sqrt(2).
#[derive(Clone, Copy)]
pub struct Parts<'f> {
    pub exponent: Real<'f>,
    pub excess: Pair<'f>,
    pub knot: Option<Knot<'f>>,
}

/// The exponent of `1 + x`, the same in an exponent field, and the knot of its mantissa.
fn place_of_successor<'f>(
    x: Real<'f>,
    knots: Option<&'static Knots>,
) -> (Real<'f>, Bits<'f>, Option<Knot<'f>>) {
    let f = x.formula;
    let above = (x + 1.0).bits() - f.bits_of(least_mantissa(knots));
    let knot = knots.map(|knots| Knot::at(knots, above));
    (above.top_field(), above & (-1 << f.fraction_bits()), knot)
}

fn least_mantissa(knots: Option<&Knots>) -> f64 {
    knots.map_or(FRAC_1_SQRT_2, |knots| knots.start)
}

impl<'f> Parts<'f> {
    /// Of a positive [normal number](super::super::formula::Formula::normal_numbers).
    pub fn of(x: Real<'f>) -> Self {
        let f = x.formula;
        let start = least_mantissa(f.knots());
        let (exponent, above) = x.exponent_from(start);
        let knot = f.knots().map(|knots| Knot::at(knots, above));
        let excess = knot.map_or_else(|| mantissa(above, start) - 1.0, Knot::excess);
        Parts { exponent, excess: excess.into(), knot }
    }

    /// Of any positive finite number.
    pub fn of_any(x: Real<'f>) -> Self {
        let precision = x.formula.precision();
        let is_small = x.below(1.0);
        let parts = Parts::of(x * is_small.select_constant(two_to(precision), 0.5).fenced());
        let lift = is_small.select_constant(precision as f64, -1.0);
        Parts { exponent: parts.exponent - lift, ..parts }
    }

    /// Adding a knot's logarithm is one more rounding.
    fn rounds_by(self, with_fma: f64, without: f64) {
        self.exponent.formula.rounds_by(with_fma + self.knot.map_or(0.0, |_| 0.8), without);
    }

    /// The largest `ln(1 + excess)`.
    pub fn reach(self) -> f64 {
        self.knot.map_or(LN_2.high / 2.0, Knot::reach)
    }

    /// The logarithm of the mantissa, whose error will grow by `gain`.
    pub fn ln_mantissa(self, gain: f64, share: f64) -> Real<'f> {
        self.curved(self.straight(), gain, share)
    }

    /// That logarithm to the first order in the excess.
    fn straight(self) -> Real<'f> {
        self.knot.map_or(self.excess.high, |knot| self.excess.high + knot.ln())
    }

    /// `head + ln(1 + d) - d`. Without a knot, it is from `ln(1 + d) = d - s d + s^3 P(s^2)`, where
    /// `s = d / (d + 2)`.
    fn curved(self, head: Real<'f>, gain: f64, share: f64) -> Real<'f> {
        let d = self.excess.high;
        let f = d.formula;
        if let Some(knot) = self.knot {
            return (d * d).mul_add(d.evaluate(f.fit_among(knot.knots.series, gain, share)), head);
        }
        let s = d / (d + 2.0);
        let square = s * s;
        s.mul_add(square.mul_add(square.evaluate(f.fit_sharing(&ATANH, gain, share)), -d), head)
    }

    fn quick_ln(self) -> Real<'f> {
        self.curved(self.exponent.mul_add(LN_2.high, self.straight()), 1.0, 1.0)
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
        if let Some(knot) = self.knot {
            return knot.faithful_ln(self.exponent);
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
        if let Some(knot) = self.knot {
            return knot.wide_ln(self.exponent);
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
        parts.rounds_by(1.5, 1.8);
        return parts.exponent.mul_add(LN_2.high, parts.ln_mantissa(1.0, 0.5));
    }
    f.rounds_by(2.9, 2.9);
    if parts.knot.is_some() {
        return parts.quick_ln();
    }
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
    parts.rounds_by(1.8, 1.9);
    parts.ln_mantissa(1.0, 1.0).mul_add(LOG2_E.high, parts.exponent)
}

/// The exponent's share is exact, and outweighs the mantissa's errors at the powers of ten.
pub fn log10(x: Real) -> Real {
    let f = x.formula;
    let parts = ordinary_parts(x);
    if f.is_faithful() {
        return faithful_logarithm(parts, LOG10_E);
    }
    parts.rounds_by(2.3, 2.4);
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
    let f = x.formula;
    let (exponent, field, knot) = place_of_successor(x, f.knots());
    let scale = (knot.map_or(f.constant(1.0), Knot::reciprocal).bits() - field).real();
    Parts { exponent, excess: x.mul_add(scale, scale - 1.0).into(), knot }.quick_ln()
}

pub fn precise_ln_1p(x: Pair) -> Pair {
    let (exponent, field, knot) = place_of_successor(x.high, None);
    let scale = (x.high.formula.bits_of(1.0) - field).real();
    let excess = (x.map(|part| part * scale) + (scale - 1.0)).normalized();
    Parts { exponent, excess, knot }.faithful_ln()
}

pub fn log1p(x: Real) -> Real {
    let f = x.formula;
    f.require(&[(x + 1.0, Span::positive(two_to(f.min_exponent()), two_to(f.max_exponent() - 2)))]);
    let x = x.screened(0.5);
    if f.is_faithful() {
        return precise_ln_1p(x.into()).rounded().unless_tiny(x);
    }
    f.rounds_by(if f.knots().is_some() { 2.4 } else { 2.1 }, 2.4);
    quick_ln_1p(x).keeping_zero(x)
}
