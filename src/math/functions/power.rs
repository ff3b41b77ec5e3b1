//! `pow`, `cbrt` and `hypot`.

use std::f64::consts::{LN_2, LOG2_E};
use std::ops;

use super::super::coefficients::{CBRT, CBRT_TAIL};
use super::super::formula::{Formula, Real, Test};
use super::super::numerics::{Wide, two_to};
use super::super::pair::Pair;
use super::super::screen::Span;
use super::exponential::{Power, faithful_parts, ordinary_exponents, saturating_exponent};
use super::logarithm::Parts;
use crate::float::{Float, Format, MathFn, Number, Round};

const INFINITY: f64 = f64::INFINITY;

/// The value of a function that is needed while building a formula, alike on every host.
fn evaluate(function: MathFn, x: f64, format: Format) -> Float {
    let outcome = function.evaluate(&[Number::Float(Float::from_f64(format, x))]);
    outcome.and_then(|outcome| outcome.value.float()).expect("a function of one float")
}

pub fn wide_ln(x: f64) -> Wide {
    let exact = evaluate(MathFn::Log, x, Format::Quad);
    let high = exact.to_f64();
    let low = exact.sub(Float::from_f64(Format::Quad, high), Round::NearestTiesToEven);
    Wide { high, low: low.value.to_f64() }
}

/// Any larger exponent takes every base but 1 out of range.
fn huge_exponent(f: &Formula) -> f64 {
    two_to(f.precision() + 12)
}

/// `e^(y ln x)`. Where the result can be exact, the error is below 1 ULP, and so it is exact.
pub fn pow<'f>(x: Real<'f>, y: Real<'f>) -> Real<'f> {
    let f = x.formula;
    f.rounds_by(1.3, 1.4);
    f.require(&[(x, f.normal_numbers()), (y, Span::magnitudes_below(huge_exponent(f)))]);
    let exponent = Parts::of(x.screened(1.0)).wide_ln() * y.screened(1.0);
    f.require(&[(exponent.high, ordinary_exponents(f, 1.0))]);
    let (mantissa, n) = faithful_parts(exponent.map(|part| part.screened(0.0)));
    n.scale(mantissa)
}

/// It holds for all arguments but NaN.
pub fn rare_pow<'f>(x: Real<'f>, y: Real<'f>) -> Real<'f> {
    let f = x.formula;
    let a = x.abs();
    let is_limit = a.equals(0.0) | a.is_infinite() | y.is_infinite();
    let base = Parts::of_any(a.replaced(is_limit, 1.0));
    let exponent = base.wide_ln() * y.clamped(-huge_exponent(f), huge_exponent(f));
    let limit = saturating_exponent(f);
    let clamped = exponent.high.clamped(-limit, limit);
    let (mantissa, n) = faithful_parts(exponent.except(!clamped.equals(exponent.high), clamped));

    let grows = a.above(1.0) & y.above(0.0) | a.below(1.0) & y.below(0.0);
    let shrinks = a.above(1.0) & y.below(0.0) | a.below(1.0) & y.above(0.0);
    let magnitude =
        n.scale_far(mantissa, 0).except(is_limit & grows, INFINITY).except(is_limit & shrinks, 0.0);
    let (is_odd, is_fractional) = parity(y);
    magnitude
        .except(x.is_negative() & is_odd, -magnitude)
        .except(x.below(0.0) & !is_limit & is_fractional, f64::NAN)
}

/// Whether `y` is an odd integer, and whether it is no integer.
fn parity(y: Real) -> (Test, Test) {
    let shifter = two_to(y.formula.fraction_bits());
    let half = (y.abs() * 0.5).at_most(shifter);
    let distance = (half - ((half + shifter) - shifter)).abs();
    // Half of the least subnormal is zero.
    let underflowed = half.equals(0.0) & !y.equals(0.0);
    (distance.equals(0.5), distance.above(0.0) & distance.below(0.5) | underflowed)
}

/// Whether `x^y` is a product of `x`, its square root and its fourth root.
pub fn is_product(y: f64) -> bool {
    (4.0 * y).fract() == 0.0
}

/// Whether [`to_constant`] has a way to this power.
pub fn is_worth_a_formula(y: f64) -> bool {
    // A power with few bits after the point has exact cases, which only `pow` or a product gets.
    const FRACTION_WITHOUT_EXACT_CASES: f64 = 1024.0;
    (1e-6..=64.0).contains(&y.abs())
        && (is_product(y) || (y * FRACTION_WITHOUT_EXACT_CASES).fract() != 0.0)
}

/// `x^y` for a constant `y`. Its error grows with `y`, so the caller compares it with the limit.
pub fn to_constant(x: Real, y: f64) -> Real {
    let f = x.formula;
    let binades = (-f.min_exponent() - if f.is_faithful() { f.precision() } else { 2 }) as f64;
    let reach = (binades / y.abs().max(1.0)) as i64;
    let [low, high] = [-reach, reach].map(two_to);
    if !is_product(y) {
        return moderate_power(x.within(Span::positive(low, high)), y);
    }
    let x = match y.fract() == 0.0 {
        // Such a product overflows and underflows when the power does.
        true if y > 0.0 && !f.is_faithful() => x,
        true => x.within(Span::magnitudes(low, high)),
        false => x.within(Span::positive(low, high)),
    };
    let quarters = (4.0 * y.abs()) as u32;
    if f.is_faithful() {
        let power = product(Pair::from(x), quarters, Pair::sqrt);
        return if y > 0.0 { power } else { Pair::from(f.constant(1.0)) / power }.rounded();
    }
    // Each factor brings its own error, and that of one multiplication.
    let error = f64::from(quarters / 4) + [0.0, 2.5, 2.0, 4.5][quarters as usize % 4] - 1.0;
    f.spend(error + if y > 0.0 { 0.0 } else { 1.0 });
    let power = product(x, quarters, Real::sqrt);
    if y > 0.0 { power } else { 1.0 / power }
}

/// `x^(quarters / 4)`. Where that is exact, so is every step.
fn product<T: Copy + ops::Mul<Output = T>>(x: T, quarters: u32, sqrt: fn(T) -> T) -> T {
    let count = quarters / 4;
    let whole = count.checked_ilog2().map(|top| {
        (0..top).rev().fold(x, |power, bit| {
            if count >> bit & 1 == 1 { power * x * power } else { power * power }
        })
    });
    let root = (!quarters.is_multiple_of(4)).then(|| sqrt(x));
    let half = root.filter(|_| quarters & 2 != 0);
    let quarter = root.filter(|_| quarters & 1 != 0).map(sqrt);
    [whole, half, quarter].into_iter().flatten().reduce(T::mul).expect("a power that is not zero")
}

/// `x^y = 2^(y e + y log2 m)` for a small `y`, which needs no extra precision in `log2 m`.
fn moderate_power(x: Real, y: f64) -> Real {
    let f = x.formula;
    let rate = Wide { high: y, low: 0.0 }.times(LOG2_E);
    let rate_error = (rate.split(f.precision()).1 / rate.high).abs() * two_to(f.precision());
    let rate_error = rate_error + f.by_format(0.0, 0.13);
    let parts = Parts::of(x);
    let ln_error = if parts.knot.is_some() { 0.55 } else { f.by_fma(0.35, 0.7) };
    f.spend(f.by_fma(1.1, 1.6) + y.abs() * (ln_error + rate_error * LN_2 / 2.0));

    let ln_mantissa = parts.ln_mantissa(y.abs() * parts.reach(), 0.5);
    let power = Power::quick(parts.exponent.mul_add(y, ln_mantissa * rate.high), 1.0);
    power.with_exp2(ln_mantissa.mul_add(rate.high, parts.exponent.residual(y, -power.n.value)))
}

/// A third of the encoding gives `r`, within 4% of `a^(-1/3)`, and from that comes a root `y` so
/// short that its cube is exact. Then `cbrt a = y (1 - u)^(-1/3)`, where `u = (a - y^3) / a`.
pub fn cbrt(x: Real) -> Real {
    let f = x.formula;
    f.rounds_by(0.7, 0.7);
    let least = two_to(f.min_exponent() + f.precision());
    let x = x.within(Span::magnitudes(least, two_to(f.max_exponent())));
    let a = x.abs();
    let half_width = (f.sign_bit() + 1) / 2;
    let third = (a.bits() >> half_width) * ((1 << half_width) / 3);
    // The offset centres the error of reading an encoding as a logarithm.
    let origin = (f.max_exponent() as f64 * 4.0 / 3.0 - 0.07) * two_to(f.fraction_bits());
    let r = (origin as i64 - third).real();
    let t = a * r * r;
    let u = t.mul_add(-r, 1.0);
    let rough = (t * u).mul_add(u.evaluate(f.best_fit(&CBRT)), t);

    let dropped = f.precision() - f.precision() / 3;
    let y = ((rough.bits() + (1 << (dropped - 1))) & (-1 << dropped)).real();
    let u = (y * y).mul_add(-y, a) / a;
    (y * u).mul_add(u.evaluate(f.best_fit(&CBRT_TAIL)), y).times_sign_of(x)
}

pub fn rare_cbrt(x: Real) -> Real {
    let step = x.formula.precision();
    let is_own_root = x.equals(0.0) | x.is_infinite();
    let is_small = x.abs().below(1.0);
    let scale = is_small.select_constant(two_to(3 * step), two_to(-3 * step));
    let root = cbrt(x.replaced(is_own_root, 1.0) * scale.fenced());
    (root * is_small.select_constant(two_to(-step), two_to(step))).except(is_own_root, x)
}

/// The larger sides whose squares, and the errors of those, are normal numbers.
pub fn ordinary_sides(f: &Formula) -> [f64; 2] {
    [two_to((f.min_exponent() + f.precision()) / 2 + 4), two_to(f.max_exponent() / 2)]
}

/// The root of the sum of squares, rounded once. That is faithful, and so exact where it can be.
pub fn hypot<'f>(x: Real<'f>, y: Real<'f>) -> Real<'f> {
    let f = x.formula;
    f.rounds_by(0.9, 0.9);
    let ([shorter, longer], _) = x.ordered_magnitudes(y);
    let [low, high] = ordinary_sides(f);
    let longer = longer.within(Span::positive(low, high));
    sum_of_squares(shorter.screened(0.0), longer).faithful_sqrt()
}

pub fn sum_of_squares<'f>(shorter: Real<'f>, longer: Real<'f>) -> Pair<'f> {
    (Pair::from(longer) * longer).plus_smaller(Pair::from(shorter) * shorter)
}

pub fn rare_hypot<'f>(x: Real<'f>, y: Real<'f>) -> Real<'f> {
    let f = x.formula;
    let step = two_to(f.by_format(100, 600));
    let ([shorter, longer], _) = x.ordered_magnitudes(y);
    let is_infinite = longer.is_infinite();
    let is_small = longer.below(ordinary_sides(f)[0]);
    let scale = is_small.select_constant(step, 1.0 / step).fenced();
    let [x, y] = [shorter, longer].map(|side| side.replaced(is_infinite, 0.0) * scale);
    let root = sum_of_squares(x, y).rounded().sqrt();
    (root * is_small.select_constant(1.0 / step, step).fenced()).except(is_infinite, longer)
}
