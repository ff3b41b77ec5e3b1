//! Sine, cosine and tangent, of radians and of half turns.

use std::f64::consts::{FRAC_1_PI, FRAC_2_PI};

use super::super::coefficients::{
    COS_OCTANT, PI, PI_DOUBLE, PI_DOUBLE_FUSED, PI_SINGLE, PI_SINGLE_FUSED, SIN, SIN_OCTANT,
    SIN_TO_ONE, TAN,
};
use super::super::formula::{Bits, Real, Tier};
use super::super::numerics::{Whole, two_to};
use super::super::pair::Pair;
use super::super::screen::Span;

/// An angle as a number of right angles, plus a remainder of at most half of one.
#[derive(Clone, Copy)]
pub struct Quadrant<'f> {
    /// Only its two lowest bits count.
    pub count: Bits<'f>,
    pub remainder: Pair<'f>,
}

/// Requires an angle that the pieces of pi reduce accurately.
fn near(x: Real) -> Real {
    let f = x.formula;
    let bits =
        if f.is_faithful() { 20 } else { f.by_fma(f.by_format(20, 30), f.by_format(13, 20)) };
    x.within(Span::magnitudes_below(two_to(bits)))
}

/// `x - multiple * unit * pi`.
fn less_multiple<'f>(x: Real<'f>, multiple: Real<'f>, unit: f64) -> Real<'f> {
    let f = x.formula;
    let fused = f.by_format(&PI_SINGLE_FUSED[..], &PI_DOUBLE_FUSED);
    let pieces = f.by_fma(fused, f.by_format(&PI_SINGLE[..], &PI_DOUBLE));
    let count = pieces.len() - usize::from(f.setting.tier == Tier::Widened);
    pieces[..count].iter().fold(x, |rest, piece| multiple.mul_add(-piece * unit, rest))
}

/// `x`, negated if bit `bit` of `count` is set.
fn flipped<'f>(x: Real<'f>, count: Bits<'f>, bit: i64) -> Real<'f> {
    let count = if bit == 0 { count } else { count >> bit };
    (x.bits() ^ (count << x.formula.sign_bit())).real()
}

/// The sine of up to a right angle. It never exceeds 1, which would make `asin` or a root a NaN.
fn sine_to_right_angle(r: Real) -> Real {
    let f = r.formula;
    let fit = f.fit(&SIN, 1.0);
    let square = r * r;
    let series = |fit| square.evaluate(fit).mul_add(r.unsigned_zero_cube(square), r);
    let bounded = f.by_fma(f.by_format(SIN_TO_ONE.single, SIN_TO_ONE.double), &[]);
    match bounded.iter().find(|bounded| bounded.p.len() == fit.p.len()) {
        Some(bounded) => series(bounded),
        None if f.setting.tier == Tier::Widened => series(fit),
        None => series(fit).clamped(-1.0, 1.0),
    }
}

impl<'f> Quadrant<'f> {
    fn of(x: Real<'f>) -> Self {
        let n = Whole::nearest(x, FRAC_2_PI);
        if !x.formula.is_faithful() {
            return Quadrant { count: n.bits, remainder: less_multiple(x, n.value, 0.5).into() };
        }
        // The first two steps are exact, and so is the third product.
        let [first, second, third, fourth] =
            PI_DOUBLE.map(|piece| x.formula.constant(piece / -2.0));
        let exact = n.value.mul_add(second, n.value.mul_add(first, x));
        let remainder = Pair::from(exact).plus_smaller(n.value * third);
        Quadrant { count: n.bits, remainder: remainder.plus_product(Some(n.value), fourth) }
    }

    /// Of `a` half turns, which must have a bit for quarters.
    pub fn of_half_turns(a: Real<'f>) -> Self {
        let n = Whole::nearest(a, 2.0);
        Quadrant { count: n.bits, remainder: Pair::from(n.value.mul_add(-0.5, a)) * PI }
    }

    /// The sine and cosine of the remainder, to a third of an ULP. They are not normalized.
    fn precise_point(self) -> [Pair<'f>; 2] {
        let r = self.remainder;
        let f = r.high.formula;
        let square = Pair::from(r.high) * r.high;
        let z = square.high;
        let curve = f.best_fit(&COS_OCTANT).p;
        let sine = Pair::from(r.high)
            .plus_product(r.low, z.mul_add(-0.5, 1.0))
            .plus_product(Some(r.high * z), z.evaluate(f.best_fit(&SIN_OCTANT)));
        // The first coefficient is -1/2, so its product is exact.
        let cosine = Pair::from(f.constant(1.0))
            .plus_smaller(square.map(|part| part * curve[0]))
            .plus_product(r.low, -r.high)
            .plus_product(Some(z * z), z.polynomial(&curve[1..]));
        [sine, cosine]
    }

    /// Turns the sine and cosine of the remainder into those of the angle.
    fn turned(self, [sine, cosine]: [Real<'f>; 2]) -> [Real<'f>; 2] {
        let is_odd = self.count.is_odd();
        [
            flipped(is_odd.select(cosine, sine), self.count, 1),
            flipped(is_odd.select(sine, cosine), self.count + 1, 1),
        ]
    }

    pub fn faithful_sincos(self) -> [Real<'f>; 2] {
        self.turned(self.precise_point().map(Pair::rounded))
    }

    /// The sine, as a normalized pair.
    pub fn precise_sin(self) -> Pair<'f> {
        let [sine, cosine] = self.precise_point();
        let magnitude = sine.except(self.count.is_odd(), cosine).normalized();
        magnitude.map(|part| flipped(part, self.count, 1))
    }

    pub fn faithful_tan(self) -> Real<'f> {
        let [sine, cosine] = self.precise_point().map(Pair::normalized);
        let is_odd = self.count.is_odd();
        (sine.except(is_odd, -cosine) / cosine.except(is_odd, sine)).rounded()
    }
}

/// `sin x = (-1)^n sin r`, where `x = n pi + r`.
pub fn sin(x: Real) -> Real {
    if x.formula.is_faithful() {
        return sincos(x)[0];
    }
    x.formula.rounds_by(2.1, 2.3);
    let x = near(x);
    let n = Whole::nearest(x, FRAC_1_PI);
    sine_to_right_angle(flipped(less_multiple(x, n.value, 1.0), n.bits, 0))
}

/// The same, where `x + pi / 2 = n pi + r`.
pub fn cos(x: Real) -> Real {
    if x.formula.is_faithful() {
        return sincos(x)[1];
    }
    x.formula.rounds_by(2.1, 2.3);
    let x = near(x);
    let n = Whole::nearest(x.mul_add(FRAC_1_PI, 0.5), 1.0);
    sine_to_right_angle(flipped(less_multiple(x, n.value - 0.5, 1.0), n.bits, 0))
}

pub fn sincos(x: Real) -> [Real; 2] {
    let f = x.formula;
    let x = near(x);
    let quadrant = Quadrant::of(x);
    if f.is_faithful() {
        let [sine, cosine] = quadrant.faithful_sincos();
        return [sine.unless_tiny(x), cosine];
    }
    f.rounds_by(1.7, 2.4);
    let r = quadrant.remainder.high;
    let square = r * r;
    let curve = square.evaluate(f.fit_sharing(&SIN_OCTANT, 1.0, 0.5));
    let cosine = square.evaluate(f.fit(&COS_OCTANT, 1.0)).mul_add(square, 1.0);
    quadrant.turned([curve.mul_add(r.unsigned_zero_cube(square), r), cosine])
}

/// `tan r` is a quotient, so `-1 / tan r` for the odd quadrants needs no second division.
pub fn tan(x: Real) -> Real {
    let f = x.formula;
    let x = near(x);
    let quadrant = Quadrant::of(x);
    if f.is_faithful() {
        return quadrant.faithful_tan().unless_tiny(x);
    }
    f.spend(f.by_format(3.5, 3.75));
    let r = quadrant.remainder.high;
    let square = r * r;
    let fit = f.fit(&TAN, 1.0);
    let rise = square.polynomial(&fit.p[1..]).mul_add(r.unsigned_zero_cube(square), r);
    let run = square.polynomial(fit.q);
    let is_odd = quadrant.count.is_odd();
    is_odd.select(-run, rise) / is_odd.select(rise, run)
}

/// Requires a number of half turns that has a bit for quarters.
fn few_half_turns(x: Real) -> Real {
    x.within(Span::magnitudes_below(two_to(x.formula.precision() - 3)))
}

/// Any finite `x`, less an even number, so that it is few enough half turns.
pub fn without_whole_turns(x: Real) -> Real {
    let precision = x.formula.precision();
    let is_even = !x.abs().below(two_to(precision));
    let a = x.abs().replaced(is_even, 0.0);
    let turns = (a.bits() & -8).real().only_if(!a.below(two_to(precision - 3)));
    (a - turns).times_sign_of(x)
}

/// Adding +0 gives a zero the sign that C prescribes.
pub fn sinpi(x: Real) -> Real {
    let f = x.formula;
    let x = few_half_turns(x);
    let a = x.abs();
    let sine = if f.is_faithful() {
        // The product with pi needs room for its tail.
        let lift = two_to(2 * f.precision());
        let is_tiny = a.below(1.0 / lift / lift);
        let lifted = Quadrant::of_half_turns(a * is_tiny.select_constant(lift, 1.0));
        lifted.faithful_sincos()[0] * is_tiny.select_constant(1.0 / lift, 1.0)
    } else {
        f.rounds_by(2.4, 2.7);
        let n = Whole::nearest(a, 1.0);
        sine_to_right_angle(flipped(a - n.value, n.bits, 0) * PI.high)
    };
    (sine + 0.0).times_sign_of(x)
}

pub fn cospi(x: Real) -> Real {
    let f = x.formula;
    let a = few_half_turns(x).abs();
    if f.is_faithful() {
        return Quadrant::of_half_turns(a).faithful_sincos()[1] + 0.0;
    }
    f.rounds_by(2.4, 2.7);
    let n = Whole::nearest(a, 1.0);
    sine_to_right_angle(flipped(0.5 - (a - n.value).abs(), n.bits, 0) * PI.high) + 0.0
}
