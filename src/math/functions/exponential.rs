//! The exponential functions, from `x = n ln 2 + r`. With a table of steps, `n` has a fraction.

use super::super::coefficients::{EXP, EXP2, EXPM1, LN_2, LOG2_E};
use super::super::formula::{Bits, Formula, Real, Tier};
use super::super::lookup::Steps;
use super::super::numerics::{Fit, Whole, Wide};
use super::super::pair::Pair;
use super::super::screen::Span;
use crate::float::Format;

/// The `x` for which `e^(rate x)` is a normal number, with a binade to spare.
pub fn ordinary_exponents(f: &Formula, rate: f64) -> Span {
    Span::magnitudes_below((-f.min_exponent() - 1) as f64 * LN_2.high / rate.abs())
}

/// Beyond this, `e^x` is infinite and `e^-x` is zero.
pub fn saturating_exponent(f: &Formula) -> f64 {
    (f.precision() + 3 - f.min_exponent()) as f64 * LN_2.high
}

/// ln 2 as a head whose product with any exponent is exact, and a tail.
pub fn split_ln_2(f: &Formula) -> (f64, f64) {
    LN_2.split(f.precision() - f.by_format(8, 11))
}

/// `x - n ln 2`.
fn reduced<'f>(x: Real<'f>, n: Whole<'f>) -> Real<'f> {
    if x.formula.setting.tier == Tier::Widened {
        return n.value.mul_add(-LN_2.high, x);
    }
    let (head, tail) = split_ln_2(x.formula);
    n.value.mul_add(-tail, n.value.mul_add(-head, x))
}

/// The same as a pair, which is not normalized.
fn reduced_pair<'f>(x: Pair<'f>, n: Whole<'f>) -> Pair<'f> {
    let f = x.high.formula;
    let (head, tail) = split_ln_2(f);
    Pair { high: n.value.mul_add(-head, x.high), ..x }
        .plus_product(Some(n.value), f.constant(-tail))
}

/// A power of two, to be multiplied by the exponential of a small rest.
#[derive(Clone, Copy)]
pub struct Power<'f> {
    pub n: Whole<'f>,
    step: Option<(&'static Steps, Bits<'f>)>,
}

impl<'f> Power<'f> {
    fn nearest(x: Real<'f>, factor: f64, steps: Option<&'static Steps>) -> Self {
        let Some(steps) = steps else { return Power { n: Whole::nearest(x, factor), step: None } };
        let (n, index) = Whole::nearest_fraction(x, factor, steps.powers.index_bits());
        Power { n, step: Some((steps, index)) }
    }

    /// The one nearest to `2^(x factor)`. A quick `float` polynomial is as short as a look-up.
    pub fn quick(x: Real<'f>, factor: f64) -> Self {
        let f = x.formula;
        Power::nearest(x, factor, f.steps().filter(|_| f.setting.format == Format::Double))
    }

    pub fn has_step(self) -> bool {
        self.step.is_some()
    }

    /// The step's power times `1 + r P(r)`.
    fn times(self, r: Real<'f>, fit: &Fit) -> Real<'f> {
        let Some((steps, index)) = self.step else { return r.evaluate(fit).mul_add(r, 1.0) };
        let power = steps.powers.entry(index, 0);
        r.evaluate(fit).mul_add(power * r, power)
    }

    /// Its product with `e^r`, before [`Whole::scale`]. The fit takes `share` of the slack.
    pub fn mantissa_with_exp(self, r: Real<'f>, share: f64) -> Real<'f> {
        let f = r.formula;
        let fits = self.step.map_or(f.by_format(EXP.single, EXP.double), |step| step.0.exp);
        self.times(r, f.fit_among(fits, 1.0, share))
    }

    /// Its product with `2^r`.
    pub fn with_exp2(self, r: Real<'f>) -> Real<'f> {
        let f = r.formula;
        let fits = self.step.map_or(f.by_format(EXP2.single, EXP2.double), |step| step.0.exp2);
        self.n.scale(self.times(r, f.fit_among(fits, 1.0, 1.0)))
    }
}

/// `e^x = m 2^n`, as `(m, n)`, with a faithful `m`.
pub fn faithful_parts(x: Pair<'_>) -> (Real<'_>, Whole<'_>) {
    let f = x.high.formula;
    let power = Power::nearest(x.high, LOG2_E.high, f.steps());
    let n = power.n;
    if f.setting.tier == Tier::Widened {
        return (power.mantissa_with_exp(reduced(x.high, n), 0.4), n);
    }
    let r = reduced_pair(x, n);
    let near = r.rounded();
    if let Some((steps, index)) = power.step {
        let row = steps.powers.row(index, 0..2);
        let excess = near.evaluate(f.best_among(steps.exp)).mul_add(near, row[1]);
        return (excess.mul_add(row[0], row[0]), n);
    }
    let curved = r.plus_product(Some(near * near), near.evaluate(f.best_fit(&EXPM1)));
    (Pair::from(f.constant(1.0)).plus_smaller(curved).rounded(), n)
}

/// `e^x = (1 + d) 2^n`, as `(d, n)`, with `d` to a twentieth of an ULP.
pub fn precise_parts(x: Pair<'_>) -> (Pair<'_>, Whole<'_>) {
    let n = Whole::nearest(x.high, LOG2_E.high);
    let r = reduced_pair(x, n).normalized();
    let curve = r.polynomial(x.high.formula.best_fit(&EXPM1).p, 1);
    (r.plus_smaller(r * r * curve), n)
}

fn times_rate(x: Real, rate: Wide) -> Pair {
    if rate.high == 1.0 && rate.low == 0.0 { x.into() } else { Pair::from(x) * rate }
}

/// `e^(rate x)`. It is faithful in every tier, so that whole powers of a whole base are exact.
pub fn of_multiple(x: Real, rate: Wide) -> Real {
    x.formula.rounds_by(0.9, 0.9);
    let x = x.within(ordinary_exponents(x.formula, rate.high));
    let (mantissa, n) = faithful_parts(times_rate(x, rate));
    n.scale(mantissa)
}

/// `e^(rate x) 2^shift`, for any `x`.
pub fn of_far_multiple(x: Real, rate: Wide, shift: i64) -> Real {
    let limit = saturating_exponent(x.formula) / rate.high.abs();
    let overflows_quietly = x.equals(f64::INFINITY.copysign(rate.high));
    let finite = x.clamped(-limit, limit).replaced(overflows_quietly, 0.0);
    let (mantissa, n) = faithful_parts(times_rate(finite, rate));
    n.scale_far(mantissa, shift).except(overflows_quietly, f64::INFINITY)
}

pub fn exp(x: Real) -> Real {
    let f = x.formula;
    if f.is_faithful() {
        return of_multiple(x, Wide::ONE);
    }
    f.rounds_by(1.1, 1.35);
    let x = x.within(ordinary_exponents(f, 1.0));
    let power = Power::quick(x, LOG2_E.high);
    power.n.scale(power.mantissa_with_exp(reduced(x, power.n), 1.0))
}

pub fn exp2(x: Real) -> Real {
    let f = x.formula;
    if f.is_faithful() {
        return of_multiple(x, LN_2);
    }
    f.rounds_by(1.1, 1.35);
    let x = x.within(ordinary_exponents(f, LN_2.high));
    let power = Power::quick(x, 1.0);
    power.with_exp2(x - power.n.value)
}

/// `e^x - 1 = 2^n (e^r - 1) + (2^n - 1)`, given how to find `r` from `n`.
fn quick_expm1_by<'f>(x: Real<'f>, fit: &Fit, reduce: impl Fn(Whole<'f>) -> Real<'f>) -> Real<'f> {
    let n = Whole::nearest_with_offset(x, LOG2_E.high, x.formula.max_exponent());
    let power = n.field().real();
    let r = reduce(n);
    (r * r).mul_add(r.evaluate(fit), r).mul_add(power, power - 1.0)
}

/// `e^x - 1` for an [ordinary](ordinary_exponents) `x`.
pub fn quick_expm1<'f>(x: Real<'f>, fit: &Fit) -> Real<'f> {
    quick_expm1_by(x, fit, |n| reduced(x, n))
}

/// The same for a caller to which the reduction matters less the larger `x` is.
pub fn saturating_expm1<'f>(x: Real<'f>, fit: &Fit) -> Real<'f> {
    quick_expm1_by(x, fit, |n| n.value.mul_add(-LN_2.high, x))
}

/// The same as a normalized pair.
pub fn precise_expm1(x: Real) -> Pair {
    let (excess, n) = precise_parts(x.into());
    let power = n.scale(x.formula.constant(1.0));
    (Pair::from(power) + -1.0).plus_smaller(excess.map(|part| part * power)).normalized()
}

pub fn expm1(x: Real) -> Real {
    let f = x.formula;
    let x = x.within(ordinary_exponents(f, 1.0));
    if f.is_faithful() {
        return precise_expm1(x).high.unless_tiny(x);
    }
    f.rounds_by(2.0, 2.2);
    quick_expm1(x, f.fit(&EXPM1, 1.5)).keeping_zero(x)
}

pub fn rare_expm1(x: Real) -> Real {
    of_far_multiple(x, Wide::ONE, 0) - 1.0
}
