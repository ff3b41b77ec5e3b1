//! The error function and its complement.

use super::super::coefficients::{ERF, ERF_NEAR_ZERO, ERFC, EXPM1, LN_2, LOG2_E};
use super::super::formula::{Formula, Real};
use super::super::numerics::Whole;
use super::super::pair::Pair;
use super::super::screen::Span;
use super::super::tables::{
    ERF_PIECES_DOUBLE, ERF_PIECES_FLOAT, ERFC_PIECES_DOUBLE, ERFC_PIECES_FLOAT,
};
use super::bell;
use super::exponential::{Power, precise_parts, saturating_expm1};
use crate::float::Format;

const LIFT: f64 = (1u64 << 60) as f64;

fn loads_rows(f: &Formula) -> bool {
    f.setting.uses_tables && f.setting.format == Format::Double && !f.holds(&ERF_PIECES_DOUBLE)
}

/// `erf a = 1 - e^(-a - a R(a))` for a rational R: one formula, for small and large arguments alike.
pub fn erf(x: Real) -> Real {
    let f = x.formula;
    let x = x.within(Span::FINITE);
    let a = x.abs().at_most(f.by_format(3.95, 5.95));
    if f.is_faithful() {
        // Lifted, so that the product is not flushed to zero where the result is normal.
        let lifted = a * LIFT;
        let near = lifted.mul_add((a * a).evaluate(f.best_fit(&ERF_NEAR_ZERO)), lifted) / LIFT;
        let (mantissa, n) = precise_tail(a);
        let power = n.scale(f.constant(-1.0));
        let far = Pair::from(f.constant(1.0)).plus_smaller(mantissa.map(|part| part * power));
        return a.below(0.5).select(near, far.rounded()).times_sign_of(x);
    }
    let pieces = f.by_format(&ERF_PIECES_FLOAT, &ERF_PIECES_DOUBLE);
    if f.holds(pieces) {
        f.spend(1.7);
        return pieces.evaluate(x.abs().at_most(pieces.limit)).times_sign_of(x);
    }
    if loads_rows(f) {
        f.rounds_by(2.4, 2.6);
        return bell::ERF.evaluate(x.abs().at_most(bell::ERF.limit)).times_sign_of(x);
    }
    f.rounds_by(1.9, 2.6);
    let expm1 = f.fit_sharing(&EXPM1, 1.0, 0.5);
    let rational = a.evaluate(f.fit(&ERF, 1.0));
    // A product that is rounded alone may be flushed to zero, though the result is normal.
    let exponent =
        if f.by_fma(true, false) { a.mul_add(-rational, -a) } else { a * (-1.0 - rational) };
    saturating_expm1(exponent, expm1).with_sign_of(x)
}

/// `erfc a = e^(-a^2) / (1 + 7a/4 + a R(a))`, in which the rational R counts for little, or
/// `e^(-a^2)` times a polynomial from a table. This is `(m, n)` for the result `m 2^n`.
fn quick_tail(a: Real<'_>) -> (Real<'_>, Whole<'_>) {
    let f = a.formula;
    let pieces =
        Some(f.by_format(&ERFC_PIECES_FLOAT, &ERFC_PIECES_DOUBLE)).filter(|it| f.holds(it));
    f.rounds_by(if pieces.is_some() { 3.2 } else { 2.8 }, 3.4);
    let factor = match pieces {
        Some(pieces) => pieces.evaluate(a),
        None => a.mul_add(1.75, a.mul_add(a.evaluate(f.fit_sharing(&ERFC, 1.0, 0.7)), 1.0)),
    };

    // The square goes into the reduction unrounded.
    let power = Power::quick(a * a, -LOG2_E.high);
    let n = power.n;
    // Its product with `n` is exact, whatever fraction that has.
    let (head, tail) = LN_2.split(f.precision() - f.by_format(8, 15));
    let r = if f.by_fma(true, false) {
        n.value.mul_add(-tail, a.mul_add(-a, n.value * -head))
    } else {
        let top = a.upper_half();
        (n.value * -head - top * top) - (n.value * tail + (a - top) * (a + top))
    };
    let gaussian = if power.has_step() {
        power.mantissa_with_exp(r, 1.0)
    } else {
        r.evaluate(f.fit(&EXPM1, 0.42)).mul_add(r, 1.0).mul_add(r, 1.0)
    };
    (if pieces.is_some() { gaussian * factor } else { gaussian / factor }, n)
}

/// The same, in pairs throughout.
fn precise_tail(a: Real<'_>) -> (Pair<'_>, Whole<'_>) {
    let f = a.formula;
    let one = Pair::from(f.constant(1.0));
    let (excess, n) = precise_parts(-(Pair::from(a) * a));
    let fit = f.best_fit(&ERFC);
    let [above, below] = [fit.p, fit.q].map(|terms| Pair::from(a).polynomial(terms, 6));
    let divisor = Pair::from(f.constant(1.75)).plus_smaller(above / below) * a + one;
    (one.plus_smaller(excess) / divisor, n)
}

pub fn erfc(x: Real) -> Real {
    let f = x.formula;
    if loads_rows(f) && !f.is_faithful() {
        // The rare path's, which must keep the same bound.
        f.rounds_by(3.0, 3.6);
        let x = x.within(Span::magnitudes_below(bell::ERFC.limit));
        let tail = bell::ERFC.evaluate(x.abs());
        return tail.except(x.is_negative(), 2.0 - tail);
    }
    let x = x.within(Span::magnitudes_below(f.by_format(9.0, 26.0)));
    if f.is_faithful() {
        let (mantissa, n) = precise_tail(x.abs());
        let power = n.scale(f.constant(-1.0));
        let rest = Pair::from(f.constant(2.0)).plus_smaller(mantissa.map(|part| part * power));
        return x.is_negative().select(rest.rounded(), n.scale(mantissa.rounded()));
    }
    let (mantissa, n) = quick_tail(x.abs());
    let tail = n.scale(mantissa);
    tail.except(x.is_negative(), 2.0 - tail)
}

pub fn rare_erfc(x: Real) -> Real {
    let f = x.formula;
    let a = x.abs().at_most(f.by_format(10.1, 27.3));
    let (mantissa, n) = if f.is_faithful() {
        let (mantissa, n) = precise_tail(a);
        (mantissa.rounded(), n)
    } else {
        quick_tail(a)
    };
    n.scale_far(mantissa, 0).except(x.is_negative(), 2.0)
}
