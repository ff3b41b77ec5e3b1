//! The inverse circular functions. Their landmarks are constants that nothing is added to.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, SQRT_2};

use super::super::coefficients::{ASIN, ATAN, PI};
use super::super::formula::{Real, Test};
use super::super::numerics::two_to;
use super::super::pair::Pair;
use super::super::screen::Span;

/// `asin a` up to 1/2. Beyond, where the test holds, `asin(sqrt((1 - a) / 2))`, which is half of
/// `acos a`. The pair has a tail only in the faithful tier.
fn folded_asin(a: Real<'_>) -> (Test<'_>, Pair<'_>) {
    let f = a.formula;
    let is_steep = a.above(0.5);
    let versed = a.mul_add(-0.5, 0.5);
    let square = (a * a).at_most(versed);
    if !f.is_faithful() {
        let s = is_steep.select(versed.sqrt(), a);
        return (is_steep, s.odd_series(square, f.fit(&ASIN, 1.05)).into());
    }
    let s = Pair::from(a).except(is_steep, Pair::from(versed).sqrt());
    let curve = square.evaluate(f.best_fit(&ASIN));
    (is_steep, s.plus_product(Some(s.high * square), curve))
}

/// `eighths pi / 4 + angle`, rounded once. Up to four eighths of the `double` pi are exact.
fn after_eighths<'f>(eighths: Real<'f>, angle: Pair<'f>) -> Real<'f> {
    let tail = eighths.formula.constant(PI.low / 4.0);
    Pair::from(eighths * FRAC_PI_4).plus_smaller(angle).plus_product(Some(eighths), tail).rounded()
}

pub fn asin(x: Real) -> Real {
    let f = x.formula;
    f.rounds_by(2.3, 2.4);
    let x = x.within(Span::magnitudes_below(1.0));
    let (is_steep, angle) = folded_asin(x.abs());
    let magnitude = if f.is_faithful() {
        let factor = is_steep.select_constant(-2.0, 1.0);
        after_eighths(is_steep.select_constant(2.0, 0.0), angle.map(|part| part * factor))
    } else {
        angle.high.except(is_steep, angle.high.mul_add(-2.0, FRAC_PI_2))
    };
    magnitude.times_sign_of(x)
}

pub fn rare_asin(x: Real) -> Real {
    x.abs().equals(1.0).select_constant(FRAC_PI_2, f64::NAN).times_sign_of(x)
}

pub fn acos(x: Real) -> Real {
    let f = x.formula;
    f.rounds_by(1.3, 1.3);
    let x = x.within(Span::magnitudes_below(1.0));
    let (is_steep, angle) = folded_asin(x.abs());
    if f.is_faithful() {
        let factor = is_steep.select_constant(2.0, -1.0).times_sign_of(x);
        let eighths = is_steep.select(x.is_negative().select_constant(4.0, 0.0), f.constant(2.0));
        return after_eighths(eighths, angle.map(|part| part * factor));
    }
    let angle = angle.high.times_sign_of(x);
    let end = f.constant(PI.high).only_if(x.below(0.0));
    is_steep.select(angle.mul_add(2.0, end), FRAC_PI_2 - angle)
}

pub fn rare_acos(x: Real) -> Real {
    x.equals(-1.0).select_constant(PI.high, 0.0).except(x.abs().above(1.0), f64::NAN)
}

/// The angle of the point `(larger, smaller)`, mirrored in the diagonal if it `is_steep`, and then
/// in the vertical if it `is_behind`. Near the diagonal it is measured from there, so one division
/// gives a small slope.
fn angle_of<'f>(
    [smaller, larger]: [Real<'f>; 2],
    is_steep: Test<'f>,
    is_behind: Option<Test<'f>>,
) -> Real<'f> {
    let f = larger.formula;
    let is_diagonal = smaller.above(larger * (SQRT_2 - 1.0));
    let [lost, gained] = [larger, smaller].map(|side| side.only_if(is_diagonal));
    let mirrors = [(Some(is_steep), 2.0), (is_behind, 4.0)];
    let mirrors = mirrors.into_iter().filter_map(|(test, eighths)| Some((test?, eighths)));
    if !f.is_faithful() {
        f.rounds_by(2.7, 2.7);
        let slope = (smaller - lost) / (larger + gained);
        let angle = slope.odd_series(slope * slope, f.fit(&ATAN, 1.0));
        let angle = angle + f.constant(FRAC_PI_4).only_if(is_diagonal);
        return mirrors
            .fold(angle, |angle, (test, eighths)| angle.except(test, eighths * FRAC_PI_4 - angle));
    }
    let slope = Pair::from(-lost).plus_smaller(smaller) / Pair::from(larger).plus_smaller(gained);
    let square = slope.high * slope.high;
    let has_tail = smaller.above(two_to(f.min_exponent() + 2 * f.precision()));
    let angle = Pair::from(slope.high)
        .plus_product(slope.low, (1.0 - square).only_if(has_tail))
        .plus_product(Some(slope.high * square), square.evaluate(f.best_fit(&ATAN)));
    let start = (f.constant(1.0).only_if(is_diagonal), f.constant(1.0));
    let (eighths, direction) = mirrors.fold(start, |(eighths, direction), (test, mirror)| {
        (eighths.except(test, mirror - eighths), direction.except(test, -direction))
    });
    after_eighths(eighths, angle.map(|part| part * direction))
}

pub fn atan(x: Real) -> Real {
    let x = x.within(Span::FINITE);
    let a = x.abs();
    angle_of([a.at_most(1.0), a.at_least(1.0)], a.above(1.0), None).times_sign_of(x)
}

pub fn atan2<'f>(y: Real<'f>, x: Real<'f>) -> Real<'f> {
    let f = x.formula;
    let ([smaller, larger], is_steep) = y.ordered_magnitudes(x);
    let span = Span::positive(two_to(f.min_exponent() / 2), two_to(f.max_exponent() - 1));
    let larger = larger.within(span);
    angle_of([smaller.screened(0.0), larger], is_steep, Some(x.is_negative())).times_sign_of(y)
}

/// Moves the point along its ray, to where [`atan2`] can take it.
pub fn rare_atan2<'f>(y: Real<'f>, x: Real<'f>) -> Real<'f> {
    let f = x.formula;
    let ([_, larger], _) = y.ordered_magnitudes(x);
    let scale = larger.below(1.0).select_constant(two_to(f.max_exponent() * 3 / 4), 0.25).fenced();
    let [rise, run] = [y, x].map(|side| {
        let toward_infinity = side.is_infinite().select_constant(1.0, 0.0);
        (side.abs() * scale).replaced(larger.is_infinite(), toward_infinity)
    });
    atan2(rise.times_sign_of(y), run.replaced(larger.equals(0.0), 1.0).times_sign_of(x))
}
