//! `lgamma` and `tgamma` of a `double`. They are faithful in every tier, so factorials are exact.

use super::super::coefficients::{LGAMMA, PI, STIRLING, STIRLING_OFFSET};
use super::super::formula::{Real, Tier};
use super::super::numerics::{Whole, two_to};
use super::super::pair::Pair;
use super::super::screen::Span;
use super::circular::{Quadrant, without_whole_turns};
use super::exponential::{faithful_parts, precise_parts};
use super::logarithm::Parts;

const STIRLING_START: f64 = 8.0;
/// The largest value of `lgamma` below that, by which `tgamma` multiplies its error.
const LARGEST_RATIONAL: f64 = 8.6;

/// `lgamma` of a positive normal `x`, given its logarithm. Stirling's series serves large
/// arguments, and a rational function that has the two zeros as factors serves the middle. Small
/// ones use `lgamma x = lgamma(x + 1) - ln x`.
fn ln_gamma<'f>(x: Real<'f>, ln: Pair<'f>, gain: f64) -> Pair<'f> {
    let f = x.formula;
    let reciprocal = 1.0 / x.at_least(STIRLING_START);
    let rest = (reciprocal * reciprocal).evaluate(f.best_fit(&STIRLING));
    let leading = Pair::from(x).plus_smaller(f.constant(-0.5)) * ln.plus_smaller(f.constant(-1.0));
    let large =
        leading.plus_smaller(f.wide_constant(STIRLING_OFFSET)).plus_smaller(reciprocal * rest);

    let is_small = x.below(0.5);
    let shift = f.constant(1.0).only_if(is_small);
    let [t, first, second] =
        [0.0, 1.0, 2.0].map(|root| Pair::from(shift - root) + x.at_most(STIRLING_START));
    let is_widened = f.setting.tier == Tier::Widened;
    let fit = if is_widened { f.fit_sharing(&LGAMMA, gain, 0.5) } else { f.best_fit(&LGAMMA) };
    let [above, below] = [fit.p, fit.q].map(|terms| t.polynomial(terms, terms.len()));
    let middle = first * second * (above / below) + (-ln).map(|part| part.only_if(is_small));
    large.except(x.below(STIRLING_START), middle)
}

pub fn lgamma(x: Real) -> Real {
    let f = x.formula;
    f.rounds_by(0.9, 0.9);
    // Far from overflow, which LLVM could cause in a spare lane when it pairs scalar operations.
    let x = x.within(Span::positive(two_to(f.min_exponent()), two_to(f.max_exponent() - 23)));
    let parts = Parts::of(x);
    let ln = if f.setting.tier == Tier::Widened { parts.wide_ln() } else { parts.faithful_ln() };
    ln_gamma(x, ln.normalized(), 1.0).rounded()
}

fn wide_ln_gamma(a: Real) -> Pair {
    ln_gamma(a, Parts::of(a).wide_ln(), LARGEST_RATIONAL).normalized()
}

/// Below this, `tgamma x` is `1 / x`.
fn tiny() -> f64 {
    two_to(-64)
}

pub fn tgamma(x: Real) -> Real {
    x.formula.rounds_by(0.99, 0.99);
    let (mantissa, n) = faithful_parts(wide_ln_gamma(x.within(Span::positive(tiny(), 170.0))));
    n.scale(mantissa)
}

/// `tgamma x = pi / (|x| sinpi x tgamma |x|)` for a negative `x`.
pub fn rare_tgamma(x: Real) -> Real {
    // The result has saturated by here, on both sides.
    const LARGEST: f64 = 200.0;
    let f = x.formula;
    let is_tiny = x.abs().below(tiny());
    let finite = x.replaced(is_tiny | x.is_infinite(), 1.0);
    let is_negative = finite.is_negative();
    let a = finite.abs().at_most(LARGEST);
    let (excess, n) = precise_parts(wide_ln_gamma(a).map(|part| part.times_sign_of(finite)));

    let half_turns = without_whole_turns(finite.replaced(!is_negative, 0.5));
    let sine = Quadrant::of_half_turns(half_turns).precise_sin();
    let is_pole = Whole::nearest(half_turns, 1.0).value.equals(half_turns);
    let one = Pair::from(f.constant(1.0));
    let factor = one.except(is_negative, f.wide_constant(PI) / (sine * a));
    n.scale_far((one.plus_smaller(excess) * factor).rounded(), 0)
        .except(is_tiny, 1.0 / x.replaced(!is_tiny, 1.0))
        .except(x.equals(f64::INFINITY), x)
        .except(is_pole | x.equals(f64::NEG_INFINITY), f64::NAN)
}
