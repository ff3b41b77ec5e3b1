//! The exponential functions, from `x = n ln 2 + r`.

use super::super::coefficients::{EXP, EXP2, EXPM1, LN_2, LOG2_E};
use super::super::formula::{Formula, Real, Tier};
use super::super::numerics::{Fit, Whole, Wide};
use super::super::pair::Pair;
use super::super::screen::Span;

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

/// `e^x = m 2^n`, as `(m, n)`. Rounding `m` gives a faithful result. It is not normalized.
pub fn faithful_parts(x: Pair<'_>) -> (Pair<'_>, Whole<'_>) {
    let f = x.high.formula;
    let n = Whole::nearest(x.high, LOG2_E.high);
    if f.setting.tier == Tier::Widened {
        let r = reduced(x.high, n);
        return (r.evaluate(f.best_fit(&EXP)).mul_add(r, 1.0).into(), n);
    }
    let r = reduced_pair(x, n);
    let near = r.rounded();
    let curved = r.plus_product(Some(near * near), near.evaluate(f.best_fit(&EXPM1)));
    (Pair::from(f.constant(1.0)).plus_smaller(curved), n)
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
    n.scale(mantissa.rounded())
}

/// `e^(rate x) 2^shift`, for any `x`.
pub fn of_far_multiple(x: Real, rate: Wide, shift: i64) -> Real {
    let limit = saturating_exponent(x.formula) / rate.high.abs();
    let overflows_quietly = x.equals(f64::INFINITY.copysign(rate.high));
    let finite = x.clamped(-limit, limit).replaced(overflows_quietly, 0.0);
    let (mantissa, n) = faithful_parts(times_rate(finite, rate));
    n.scale_far(mantissa.rounded(), shift).except(overflows_quietly, f64::INFINITY)
}

pub fn exp(x: Real) -> Real {
    let f = x.formula;
    if f.is_faithful() {
        return of_multiple(x, Wide::ONE);
    }
    f.rounds_by(1.1, 1.35);
    let x = x.within(ordinary_exponents(f, 1.0));
    let n = Whole::nearest(x, LOG2_E.high);
    let r = reduced(x, n);
    n.scale(r.evaluate(f.fit(&EXP, 1.0)).mul_add(r, 1.0))
}

pub fn exp2(x: Real) -> Real {
    let f = x.formula;
    if f.is_faithful() {
        return of_multiple(x, LN_2);
    }
    f.rounds_by(1.1, 1.35);
    let x = x.within(ordinary_exponents(f, LN_2.high));
    let n = Whole::nearest(x, 1.0);
    n.scale(exp2_near_zero(x - n.value))
}

/// `2^x` for |x| <= 1/2.
pub fn exp2_near_zero(x: Real) -> Real {
    x.evaluate(x.formula.fit(&EXP2, 1.0)).mul_add(x, 1.0)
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
