//! Sine, cosine and tangent of angles up to [`near_limit`], and the inverse functions.

use std::f64::consts::{FRAC_1_PI, FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI};

use super::super::coefficients::{
    ASIN, ATAN, COS_OCTANT, PI_DOUBLE, PI_DOUBLE_FUSED, PI_SINGLE, PI_SINGLE_FUSED, SIN,
    SIN_OCTANT, SIN_TO_ONE, TAN,
};
use super::super::formula::{Bits, Formula, Real, Test};
use super::super::numerics::two_to;
use super::Expansion;

/// The angles that the pieces of pi reduce accurately are below 2 to this power.
fn near_bits(f: &Formula) -> i64 {
    f.by_fma(f.by_format(20, 30), f.by_format(13, 20))
}

pub fn near_limit(f: &Formula) -> f64 {
    two_to(near_bits(f))
}

/// The bits that are clear in the witness of every angle within a quarter of the limit.
pub fn far_bits(f: &Formula) -> i64 {
    -1 << (near_bits(f) - 1)
}

/// An angle as a multiple of some part of pi, plus a remainder.
struct Reduced<'f> {
    /// Its low bits are those of the multiple.
    count: Bits<'f>,
    remainder: Real<'f>,
    witness: Option<Bits<'f>>,
}

/// `x = (n - phase) unit pi + remainder`, for the nearest integer `n`.
fn reduce(x: Real<'_>, unit: f64, phase: f64) -> Reduced<'_> {
    let f = x.formula;
    // With this centre, the counts of near angles differ from the shifter in their low bits alone.
    let shifter = f.shifter() + near_limit(f) / 4.0;
    let rate = if unit == 1.0 { FRAC_1_PI } else { FRAC_2_PI };
    let sum =
        if phase == 0.0 { x.mul_add(rate, shifter) } else { x.mul_add(rate, phase) + shifter };
    let multiple = if phase == 0.0 { sum - shifter } else { sum - shifter - phase };
    let fused = f.by_format(&PI_SINGLE_FUSED[..], &PI_DOUBLE_FUSED);
    let pieces = f.by_fma(fused, f.by_format(&PI_SINGLE[..], &PI_DOUBLE));
    Reduced {
        count: sum.bits(),
        remainder: pieces.iter().fold(x, |rest, piece| multiple.mul_add(-piece * unit, rest)),
        witness: (x.range.reach() > near_limit(f)).then(|| sum.bits() ^ f.bits_of(f.shifter())),
    }
}

/// `x`, negated if bit `bit` of `count` is set.
fn flipped<'f>(x: Real<'f>, count: Bits<'f>, bit: i64) -> Real<'f> {
    (x.bits() ^ ((count >> bit) << x.formula.sign_bit())).real()
}

/// The sine of up to a right angle. It never exceeds 1, which would make `asin` or a root a NaN.
fn sine_to_right_angle(r: Real) -> Real {
    let f = r.formula;
    let fit = f.fit(&SIN, 1.0);
    let bounded = f.by_format(SIN_TO_ONE.single, SIN_TO_ONE.double);
    match bounded.iter().find(|bounded| f.setting.has_fma && bounded.p.len() == fit.p.len()) {
        Some(bounded) => r.odd_series(r * r, bounded),
        None => r.odd_series(r * r, fit).at_most(1.0).at_least(-1.0),
    }
}

/// `sin(x + phase pi) = (-1)^n sin r`, where `x + phase pi = n pi + r`.
fn shifted_sine(x: Real<'_>, phase: f64) -> Expansion<'_> {
    let Reduced { count, remainder, witness } = reduce(x, 1.0, phase);
    Expansion { value: sine_to_right_angle(flipped(remainder, count, 0)), witness }
}

pub fn sin(x: Real) -> Expansion {
    x.formula.rounds_by(1.9, 2.3);
    let is_reduced = x.range.reach() <= FRAC_PI_2;
    let sine = if is_reduced { sine_to_right_angle(x).into() } else { shifted_sine(x, 0.0) };
    Expansion { value: sine.value.keeping_zero(x), ..sine }
}

pub fn cos(x: Real) -> Expansion {
    if x.range.reach() > FRAC_PI_4 {
        x.formula.rounds_by(1.9, 2.3);
        return shifted_sine(x, 0.5);
    }
    x.formula.rounds_by(1.0, 1.3);
    octant_cosine(x * x).into()
}

fn octant_cosine(square: Real) -> Real {
    square.evaluate(square.formula.fit(&COS_OCTANT, 1.0)).mul_add(square, 1.0)
}

/// `x` as a multiple of a right angle plus a remainder, and whether that multiple is odd.
fn quadrant(x: Real<'_>) -> (Reduced<'_>, Test<'_>) {
    let reduced = reduce(x, 0.5, 0.0);
    if x.range.reach() <= FRAC_PI_4 {
        return (Reduced { remainder: x, ..reduced }, Test::Known(false));
    }
    let is_odd = (reduced.count << x.formula.sign_bit()).top_bit();
    (reduced, is_odd)
}

pub fn sincos(x: Real) -> [Expansion; 2] {
    let f = x.formula;
    f.rounds_by(1.7, 2.4);
    let (Reduced { count, remainder: r, witness }, is_odd) = quadrant(x);
    let square = r * r;
    let sine = r.odd_series(square, f.fit_sharing(&SIN_OCTANT, 1.0, 0.5)).keeping_zero(x);
    let cosine = octant_cosine(square);
    let values = [
        flipped(is_odd.select(cosine, sine), count, 1),
        flipped(is_odd.select(sine, cosine), count + 1, 1),
    ];
    values.map(|value| Expansion { value, witness })
}

/// `tan r` is a quotient, so `-1 / tan r` for the odd quadrants needs no second division.
pub fn tan(x: Real) -> Expansion {
    x.formula.spend(x.formula.by_format(3.5, 3.75));
    let (Reduced { remainder: r, witness, .. }, is_odd) = quadrant(x);
    let (square, fit) = (r * r, x.formula.fit(&TAN, 1.0));
    let rise = square.polynomial(&fit.p[1..]).mul_add(r * square, r).keeping_zero(x);
    let run = square.polynomial(fit.q);
    Expansion { value: is_odd.select(-run, rise) / is_odd.select(rise, run), witness }
}

/// `asin a` up to 1/2. Beyond, where the test holds, `asin(sqrt((1 - a) / 2))`, which is half of
/// `acos a`.
fn folded_asin(a: Real) -> (Test, Real) {
    let (is_steep, versed) = (a.above(0.5), a.mul_add(-0.5, 0.5));
    let (s, square) = (is_steep.select(versed.sqrt(), a), is_steep.select(versed, a * a));
    (is_steep, s.odd_series(square, a.formula.fit(&ASIN, 1.05)))
}

pub fn asin(x: Real) -> Real {
    x.formula.rounds_by(2.3, 2.4);
    let (is_steep, angle) = folded_asin(x.abs());
    is_steep.select(angle.mul_add(-2.0, FRAC_PI_2), angle).with_sign_of(x)
}

pub fn acos(x: Real) -> Real {
    let f = x.formula;
    f.rounds_by(1.3, 1.3);
    let (is_steep, angle) = folded_asin(x.abs());
    let (angle, end) =
        (angle.with_sign_of(x), x.below(0.0).select(f.constant(PI), f.constant(0.0)));
    is_steep.select(angle.mul_add(2.0, end), FRAC_PI_2 - angle)
}

/// The angle whose tangent is `slope`, or its reciprocal where `is_steep` holds.
fn folded_atan<'f>(slope: Real<'f>, is_steep: Test<'f>) -> Real<'f> {
    let angle = slope.odd_series(slope * slope, slope.formula.fit(&ATAN, 1.0));
    is_steep.select(FRAC_PI_2 - angle, angle)
}

pub fn atan(x: Real) -> Real {
    x.formula.rounds_by(1.9, 2.1);
    let a = x.abs();
    let is_steep = a.above(1.0);
    folded_atan(is_steep.select(1.0 / a, a), is_steep).with_sign_of(x)
}

pub fn atan2<'f>(y: Real<'f>, x: Real<'f>) -> Real<'f> {
    x.formula.rounds_by(2.1, 2.3);
    let (rise, run) = (y.abs(), x.abs());
    let is_steep = rise.above(run);
    let (smaller, larger) = (is_steep.select(run, rise), is_steep.select(rise, run));
    // A sum keeps a NaN that the choice of the larger would lose.
    let size = if y.range.nan { rise + run } else { larger };
    let slope = (smaller / larger)
        .except(size.equals(0.0), 0.0)
        .except(rise.equals(f64::INFINITY) & run.equals(f64::INFINITY), 1.0);
    let angle = folded_atan(slope, is_steep);
    x.is_negative().select(PI - angle, angle).with_sign_of(y)
}
