//! The exponential functions, and the hyperbolic ones that follow from them.

use super::super::coefficients::{EXP2, EXPM1, LN_2, LOG2_E};
use super::super::formula::{Formula, Real};
use super::super::interval::Interval;
use super::super::numerics::{Exponent, Fit, Wide};

/// The exponents beyond which a power of two is zero or infinite, with room to spare.
pub fn exponent_limits(f: &Formula) -> (f64, f64) {
    ((f.min_exponent() - f.precision() - 1) as f64, f.max_exponent() as f64 + 2.25)
}

/// `2^(rate x)`: `exp`, `exp2`, `exp10` and the powers of any other constant.
pub fn exp2_of_multiple(x: Real, rate: Wide) -> Real {
    x.formula.rounds_by(1.1, 1.35);
    shifted_power(x, rate, 0)
}

/// `2^(rate x + shift)`, as `2^n 2^fraction`.
fn shifted_power(x: Real, rate: Wide, shift: i64) -> Real {
    // The upper clamp stays under `ninf`, as 1 / (1 + exp(x)) overflows in working programs.
    let (low, high) = exponent_limits(x.formula);
    let limits = Interval::point(low).reaching(high).map(|end| end / rate.high);
    let x = x.at_least(limits.low).at_most(limits.high);
    let exponent = Exponent::nearest(x, rate.high, x.range.map(|end| end * rate.high), shift);
    let fraction = x.fraction_of_product(rate, exponent.n);
    exponent.scale(exp2_near_zero(fraction))
}

/// `2^x` for |x| <= 1/2.
pub fn exp2_near_zero(x: Real) -> Real {
    x.evaluate(x.formula.fit(&EXP2, 1.0)).mul_add(x, 1.0)
}

/// `e^x - 1` for |x| <= ln(2) / 2.
fn expm1_near_zero<'f>(x: Real<'f>, fit: &Fit) -> Real<'f> {
    (x * x).mul_add(x.evaluate(fit), x)
}

/// ln 2 as a head whose product with any exponent is exact, and a tail.
pub fn split_ln_2(f: &Formula) -> (f64, f64) {
    LN_2.split(f.precision() - f.by_format(8, 11))
}

/// `x = n ln 2 + r`, as `(n, r)`.
fn reduce(x: Real) -> (Real, Real) {
    let f = x.formula;
    let n = x.mul_add(LOG2_E.high, f.shifter()) - f.shifter();
    let (head, tail) = split_ln_2(f);
    let span = x.range.map(|end| end * LOG2_E.high);
    (n.between(span.low.floor(), span.high.ceil()), n.mul_add(-tail, n.mul_add(-head, x)))
}

/// Beside `2^n` for a larger `n`, 1 is too small to count.
fn dominant_exponent(f: &Formula) -> f64 {
    (f.precision() + 4) as f64
}

/// `e^x - 1 = 2^n (e^r - 1) + (2^n - 1)`.
pub fn expm1(x: Real) -> Real {
    let f = x.formula;
    f.rounds_by(2.0, 2.2);
    let (low, high) = (-dominant_exponent(f), exponent_limits(f).1);
    let (n, r) = reduce(x.at_least(low * LN_2.high).at_most(high * LN_2.high));
    let near = expm1_near_zero(r, f.fit(&EXPM1, 1.5));
    // 2^n itself may overflow where the result does not, so a large one is applied in two steps.
    let may_overflow = n.range.high > f.max_exponent() as f64;
    let k = if may_overflow { n.at_most(dominant_exponent(f)) } else { n };
    let power = k.power_of_two(0);
    let result = near.mul_add(power, power - 1.0);
    let result = if may_overflow { result * (n - k).power_of_two(0) } else { result };
    result.keeping_zero(x)
}

/// `e^x - 1` for a moderate `x`, whose reduction matters less the larger it is.
pub fn saturating_expm1<'f>(x: Real<'f>, fit: &Fit) -> Real<'f> {
    let f = x.formula;
    let shifter = f.shifter() + f.max_exponent() as f64;
    let sum = x.mul_add(LOG2_E.high, shifter);
    let power = (sum.bits() << f.fraction_bits()).real();
    let r = (sum - shifter).mul_add(-LN_2.high, x);
    expm1_near_zero(r, fit).mul_add(power, power - 1.0)
}

/// `tanh x = q / (q + 2)`, where `q = e^2x - 1`.
pub fn tanh(x: Real) -> Real {
    let f = x.formula;
    f.rounds_by(2.5, 2.5);
    let a = x.abs().at_most(dominant_exponent(f) * LN_2.high / 2.0);
    let q = saturating_expm1(a + a, f.fit(&EXPM1, 1.2));
    (q / (q + 2.0)).with_sign_of(x)
}

/// `sinh a = 2g + g / (2g + 1/2)`, where `g = (e^a - 1) / 4` cannot overflow.
pub fn sinh(x: Real) -> Real {
    let f = x.formula;
    f.rounds_by(2.5, 2.7);
    let a = x.abs().at_most(exponent_limits(f).1 * LN_2.high);
    let (n, r) = reduce(a);
    let power = n.power_of_two(-2);
    let g = expm1_near_zero(r, f.fit(&EXPM1, 1.2)).mul_add(power, power - 0.25);
    // A quarter of a tiny argument may be flushed, but sinh a is at least a.
    g.mul_add(2.0, g / g.mul_add(2.0, 0.5)).at_least(a).with_sign_of(x)
}

/// `cosh x = h + 1 / 4h`, where `h = e^|x| / 2`.
pub fn cosh(x: Real) -> Real {
    x.formula.rounds_by(1.5, 1.8);
    let h = shifted_power(x.abs(), LOG2_E, -1);
    // Roundings must not take it below 1, where acosh and sqrt(cosh^2 - 1) have no value.
    (h + 0.25 / h).at_least(1.0)
}
