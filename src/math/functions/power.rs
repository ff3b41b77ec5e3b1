//! `pow`, `cbrt` and `hypot`.

use std::f64::consts::{LN_2, LOG2_E};

use super::super::coefficients::{ATANH_TAIL, CBRT};
use super::super::formula::{Real, Setting, Test};
use super::super::interval::Interval;
use super::super::numerics::{Exponent, Wide, two_to};
use super::exponential::{exp2_near_zero, exp2_of_multiple, exponent_limits};
use super::logarithm::Parts;
use crate::float::{Class, Float, FloatPredicate, Format, MathFn, Number, Round};

const INFINITY: f64 = f64::INFINITY;

pub fn pow<'f>(x: Real<'f>, y: Real<'f>) -> Real<'f> {
    let slack = x.formula.slack();
    if let Some(base) = x.range.constant().filter(|&x| 0.0 < x && x < INFINITY && x != 1.0) {
        return exp2_of_multiple(y, wide_log2(base));
    }
    let exponent = y.range.constant();
    if let Some(count) = exponent.filter(|&y| is_short_product(y, slack)) {
        return product(x, count);
    }
    let (is_odd, is_fractional) = parity(y);
    let Setting { results, signed_zeros, .. } = x.formula.setting;
    let needs_sign = results.intersects(Class::NAN | Class::INF) || signed_zeros;
    let is_root = matches!(is_fractional, Test::Known(true));
    let a = if is_root && !needs_sign { x.between(0.0, INFINITY) } else { x.abs() };
    let magnitude = match exponent.filter(|&y| is_moderate(y, x)) {
        Some(exponent) => moderate_power(a, exponent),
        None => general_power(a, y),
    };
    (x.is_negative() & is_odd)
        .select(-magnitude, magnitude)
        .except(x.below(0.0) & x.above(-INFINITY) & is_fractional, f64::NAN)
        .except(y.is_nan() & x.equals(1.0), 1.0)
}

/// The value of a function that is needed while building a formula, alike on every host.
fn evaluate(function: MathFn, x: f64, format: Format) -> Float {
    let outcome = function.evaluate(&[Number::Float(Float::from_f64(format, x))]);
    outcome.and_then(|outcome| outcome.value.float()).expect("a function of one float")
}

fn wide_log2(x: f64) -> Wide {
    let exact = evaluate(MathFn::Log2, x, Format::Quad);
    let high = exact.to_f64();
    let low = exact.sub(Float::from_f64(Format::Quad, high), Round::NearestTiesToEven);
    Wide { high, low: low.value.to_f64() }
}

/// The error of `x^count` by multiplication. A reciprocal's error counts once in each factor.
fn product_error(count: f64) -> f64 {
    if count < 0.0 { -2.0 * count - 1.0 } else { count - 1.0 }
}

fn is_short_product(count: f64, slack: f64) -> bool {
    count.fract() == 0.0 && (1.0..=64.0).contains(&count.abs()) && product_error(count) <= slack
}

fn product(x: Real, count: f64) -> Real {
    x.formula.spend(product_error(count));
    let factor = if count < 0.0 { 1.0 / x } else { x };
    let count = count.abs() as u32;
    (0..count.ilog2()).rev().fold(factor, |power, bit| {
        if count >> bit & 1 == 1 { power * power * factor } else { power * power }
    })
}

/// Whether `y` is an odd integer, and whether it is no integer.
fn parity(y: Real) -> (Test, Test) {
    if let Some(y) = y.range.constant() {
        return (Test::Known(y.abs() % 2.0 == 1.0), Test::Known(y.is_finite() && y.fract() != 0.0));
    }
    let shifter = two_to(y.formula.fraction_bits());
    let half = (y.abs() * 0.5).at_most(shifter);
    let distance = (half - ((half + shifter) - shifter)).abs();
    // Half of the least subnormal is zero.
    let underflowed = half.equals(0.0) & y.compare(FloatPredicate::One, 0.0);
    (distance.equals(0.5), distance.above(0.0) & distance.below(0.5) | underflowed)
}

/// The roundings of [`moderate_power`], which grow with the exponent.
fn moderate_error(y: f64, a: Real) -> f64 {
    let f = a.formula;
    let rate = Wide { high: y, low: 0.0 }.times(LOG2_E);
    let rate_error = (rate.split(f.precision()).1 / rate.high).abs() * two_to(f.precision());
    let rate_error = rate_error + f.by_format(0.0, 0.13);
    f.by_fma(1.1, 1.6) + y.abs() * (f.by_fma(0.35, 0.7) + rate_error * LN_2 / 2.0)
}

fn is_moderate(y: f64, a: Real) -> bool {
    (1e-6..=64.0).contains(&y.abs()) && moderate_error(y, a) * 1.05 + 0.1 <= a.formula.slack()
}

/// `a^y = 2^(y e + y log2 m)` for a small constant `y`, which needs no extra precision in `log2 m`.
fn moderate_power(a: Real, y: f64) -> Real {
    let f = a.formula;
    f.spend(moderate_error(y, a));
    // Clamping the base settles overflow and underflow, and often zero and infinity too.
    let (low, high) = exponent_limits(f);
    let limits = Interval::point(low).reaching(high);
    let bases = limits.map(|end| evaluate(MathFn::Exp2, end / y, Format::Double).to_f64());
    // A subnormal limit would not hold where the processor flushes.
    let least = if bases.low < two_to(f.min_exponent()) { 0.0 } else { bases.low };
    let clamped = a.at_least(least).at_most(bases.high);

    let parts = Parts::of(clamped);
    let (ln_mantissa, rate) = (parts.ln_mantissa(y.abs() * LN_2 / 2.0, 0.5), y * LOG2_E);
    let estimate = parts.exponent.mul_add(y, ln_mantissa * rate);
    let log2 = |end| evaluate(MathFn::Log2, end, Format::Double).to_f64().clamp(low, high);
    let span = Interval { nan: false, ..clamped.range.map(|end| log2(end) * y) };
    let exponent = Exponent::nearest(estimate, 1.0, span, 0);
    let fraction = ln_mantissa.mul_add(rate, parts.exponent.residual(y, -exponent.n));

    let (at_zero, at_infinity) = if y > 0.0 { (0.0, INFINITY) } else { (INFINITY, 0.0) };
    exponent
        .scale(exp2_near_zero(fraction))
        .except(clamped.equals(0.0), at_zero)
        .except(clamped.equals(INFINITY), at_infinity)
        .except(a.is_nan(), f64::NAN)
}

/// `a^y = 2^(y log2 a)`, with a logarithm wide enough for the largest product.
fn general_power<'f>(a: Real<'f>, y: Real<'f>) -> Real<'f> {
    let f = a.formula;
    f.rounds_by(1.4, 1.9);
    let (low, high) = exponent_limits(f);
    let (head, tail) = Parts::of(a).wide_log2(f.fit_sharing(&ATANH_TAIL, -low * LN_2, 0.5));

    // An infinite exponent acts as a huge one does, which keeps 1^y at 1.
    let huge = two_to(f.precision() + 16);
    let y = if y.range.reach() == INFINITY { y.at_least(-huge).at_most(huge) } else { y };
    let estimate = y * (head + tail);
    let clamped = estimate.at_least(low).at_most(high);
    let exponent = Exponent::nearest(clamped, 1.0, clamped.range, 0);
    let fraction = y.mul_add(tail, y.residual(head, -exponent.n));
    let fraction = estimate.equals(clamped).select(fraction, f.constant(0.0));

    let (is_zero, is_infinite) = (a.equals(0.0), a.equals(INFINITY));
    let (rises, falls) = (y.above(0.0), y.below(0.0));
    let may_be_nan = Test::Known(a.range.nan || y.range.nan);
    exponent
        .scale(exp2_near_zero(fraction))
        .except(is_zero & rises | is_infinite & falls, 0.0)
        .except(is_zero & falls | is_infinite & rises, INFINITY)
        .except(a.compare(FloatPredicate::Uno, y), f64::NAN)
        .except(may_be_nan & y.equals(0.0), 1.0)
}

/// A third of the encoding gives `r`, within 4% of `x^(-1/3)`. Then `t = x r^2` and `u = 1 - t r`
/// give `cbrt x = t (1 - u)^(-2/3)`.
pub fn cbrt(x: Real) -> Real {
    let f = x.formula;
    f.rounds_by(1.2, 1.6);
    let (bits, bias) = x.abs().normalized_bits();
    let half_width = (f.sign_bit() + 1) / 2;
    let third = (bits >> half_width) * ((1 << half_width) / 3);
    // The offset centres the error of reading an encoding as a logarithm.
    let origin = (bias as f64 / 3.0 + f.max_exponent() as f64 - 0.07) * two_to(f.fraction_bits());
    let r = (origin as i64 - third).real();
    let t = x * r * r;
    let u = t.abs().mul_add(-r, 1.0);
    let root = (t * u).mul_add(u.evaluate(f.fit(&CBRT, 1.0)), t);
    x.abs().equals(INFINITY).select(x, root)
}

/// `sqrt(x^2 + y^2)`, scaled by a power of two that the top bits of the larger exponent choose.
pub fn hypot<'f>(x: Real<'f>, y: Real<'f>) -> Real<'f> {
    let f = x.formula;
    f.rounds_by(1.3, 1.3);
    let length = |x: Real<'f>, y: Real<'f>| x.mul_add(x, y * y).sqrt();
    let larger = x.abs().at_least(y.abs());
    let safe = two_to(f.max_exponent() / 2 - f.precision());
    let finite = if 1.0 / safe < larger.range.low && larger.range.high < safe {
        length(x, y)
    } else {
        let place = f.sign_bit() - 4;
        let up = (larger.bits() & (0b1110 << place)) | (1 << place);
        let down = (f.bits_of(two_to(f.max_exponent())) - up).real();
        length(x * down, y * down) * up.real()
    };
    let may_be_nan = Test::Known(x.range.nan || y.range.nan);
    finite.except(may_be_nan & (x.abs().equals(INFINITY) | y.abs().equals(INFINITY)), INFINITY)
}
