//! The hyperbolic functions, from `e^x - 1`, and their inverses, from `ln(1 + x)`.

use super::super::coefficients::{EXPM1, LN_2};
use super::super::formula::{Formula, Real};
use super::super::numerics::{Wide, two_to};
use super::super::pair::Pair;
use super::super::screen::Span;
use super::super::tables::{TANH_GRID_FLOAT, TANH_PIECES_FLOAT};
use super::exponential::{
    exp, of_far_multiple, ordinary_exponents, precise_expm1, quick_expm1, saturating_expm1,
};
use super::logarithm::{Parts, precise_ln_1p, quick_ln_1p};
use crate::float::Format;

/// `tanh a = q / (q + 2)`, where `q = e^2a - 1`.
pub fn tanh(x: Real) -> Real {
    let f = x.formula;
    if f.setting.favours_latency && f.setting.format == Format::Single && !f.is_faithful() {
        f.spend(2.0);
        // A result does not wait for the screen's branch, as it would for a clamp.
        let x = x.within(Span::magnitudes_below(TANH_GRID_FLOAT.limit()));
        return TANH_GRID_FLOAT.evaluate(x.abs()).with_sign_of(x);
    }
    let x = x.within(Span::FINITE);
    let a = x.abs().at_most((f.precision() + 4) as f64 * LN_2.high / 2.0);
    if f.is_faithful() {
        let q = precise_expm1(a + a);
        return (q / (q + 2.0)).rounded().unless_tiny(a).times_sign_of(x);
    }
    if f.setting.format == Format::Single && f.holds(&TANH_PIECES_FLOAT) {
        f.spend(1.5);
        return TANH_PIECES_FLOAT
            .evaluate(x.abs().at_most(TANH_PIECES_FLOAT.limit))
            .times_sign_of(x);
    }
    f.rounds_by(2.5, 2.5);
    let q = saturating_expm1(a + a, f.fit(&EXPM1, 1.2));
    (q / (q + 2.0)).times_sign_of(x)
}

/// `sinh a = (g + g / (g + 1)) / 2`, where `g = e^a - 1`.
pub fn sinh(x: Real) -> Real {
    let f = x.formula;
    let x = x.within(ordinary_exponents(f, 1.0));
    let a = x.abs();
    if f.is_faithful() {
        let g = precise_expm1(a);
        return (g.plus_smaller(g / (g + 1.0)).rounded() * 0.5).unless_tiny(a).times_sign_of(x);
    }
    f.rounds_by(2.5, 2.7);
    let g = quick_expm1(a, f.fit(&EXPM1, 1.2));
    ((g + g / (g + 1.0)) * 0.5).times_sign_of(x)
}

/// `cosh x = (h + 1 / h) / 2`, where `h = e^|x|`.
pub fn cosh(x: Real) -> Real {
    let f = x.formula;
    if f.is_faithful() {
        let h = precise_expm1(x.within(ordinary_exponents(f, 1.0)).abs()) + 1.0;
        return h.plus_smaller(Pair::from(f.constant(1.0)) / h).rounded() * 0.5;
    }
    f.rounds_by(0.45, 0.5);
    let h = exp(x.abs());
    // Roundings must not take it below 1, where acosh and sqrt(cosh^2 - 1) have no value.
    h.mul_add(0.5, 0.5 / h).at_least(1.0)
}

pub fn rare_cosh(x: Real) -> Real {
    of_far_multiple(x.abs(), Wide::ONE, -1)
}

/// The square of a smaller number does not overflow.
fn largest_root(f: &Formula) -> f64 {
    two_to(f.max_exponent() / 2)
}

/// `asinh a = ln(1 + a + a^2 / (1 + sqrt(1 + a^2)))`.
pub fn asinh(x: Real) -> Real {
    let f = x.formula;
    let x = x.within(Span::magnitudes_below(largest_root(f)));
    let a = x.abs();
    if f.is_faithful() {
        let square = Pair::from(a) * a;
        let excess = Pair::from(a).plus_smaller(square / ((square + 1.0).sqrt() + 1.0));
        return precise_ln_1p(excess).rounded().unless_tiny(a).times_sign_of(x);
    }
    f.spend(if f.knots().is_some() { 3.1 } else { 2.9 });
    let excess = a.mul_add(a / (a.mul_add(a, 1.0).sqrt() + 1.0), a);
    quick_ln_1p(excess).times_sign_of(x)
}

/// `acosh x = ln(1 + t + sqrt(t^2 + 2t))`, where `t = x - 1`.
pub fn acosh(x: Real) -> Real {
    let f = x.formula;
    let x = x.within(Span::positive(1.0, largest_root(f)));
    if f.is_faithful() {
        let t = Pair::from(x).plus_smaller(f.constant(-1.0));
        return precise_ln_1p((t * (t + 2.0)).sqrt().plus_smaller(t)).rounded();
    }
    f.rounds_by(2.9, 3.1);
    let t = x - 1.0;
    quick_ln_1p(t + t.mul_add(t, t + t).sqrt())
}

/// `ln 2x`, which `asinh` and `acosh` are for a large `x`.
pub fn rare_acosh(x: Real) -> Real {
    let parts = Parts::of_any(x.replaced(x.is_infinite(), 1.0).at_least(1.0));
    let ln = Parts { exponent: parts.exponent + 1.0, ..parts }.faithful_ln().rounded();
    ln.except(x.is_infinite(), x).except(x.below(1.0), f64::NAN)
}

/// `atanh a = ln(1 + 2a / (1 - a)) / 2`.
pub fn atanh(x: Real) -> Real {
    let f = x.formula;
    let x = x.within(Span::magnitudes_below(1.0));
    let a = x.abs();
    if f.is_faithful() {
        let excess = Pair::from(a + a) / Pair::from(f.constant(1.0)).plus_smaller(-a);
        return (precise_ln_1p(excess).rounded() * 0.5).unless_tiny(a).times_sign_of(x);
    }
    f.rounds_by(if f.knots().is_some() { 3.5 } else { 2.9 }, 3.1);
    (quick_ln_1p((a + a) / (1.0 - a)) * 0.5).times_sign_of(x)
}

pub fn rare_atanh(x: Real) -> Real {
    x.abs().equals(1.0).select_constant(f64::INFINITY, f64::NAN).times_sign_of(x)
}
