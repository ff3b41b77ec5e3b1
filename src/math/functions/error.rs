//! The error function and its complement.

use super::super::coefficients::{ERF, ERFC, EXPM1, LOG2_E};
use super::super::formula::Real;
use super::super::numerics::Exponent;
use super::exponential::{saturating_expm1, split_ln_2};

/// `erf a = 1 - e^(-a - a R(a))` for a rational R: one formula, for small and large arguments alike.
pub fn erf(x: Real) -> Real {
    let f = x.formula;
    f.rounds_by(1.9, 2.1);
    let a = x.abs().at_most(f.by_format(3.95, 5.95));
    let expm1 = f.fit_sharing(&EXPM1, 1.0, 0.5);
    let exponent = a.mul_add(a.evaluate(f.fit(&ERF, 1.0)), a);
    let magnitude = -saturating_expm1(-exponent, expm1);
    magnitude.except(x.abs().equals(f64::INFINITY), 1.0).with_sign_of(x)
}

/// `erfc a = e^(-a^2) / (1 + 7a/4 + a R(a))`, in which the rational R counts for little.
pub fn erfc(x: Real) -> Real {
    let f = x.formula;
    f.rounds_by(2.8, 3.4);
    let a = x.abs().at_most(f.by_format(10.1, 27.3));
    let rational = f.fit_sharing(&ERFC, 1.0, 0.7);

    // The square goes into the reduction unrounded.
    let span = a.range.map(|end| -end * end * LOG2_E.high);
    let exponent = Exponent::nearest(a * a, -LOG2_E.high, span, 0);
    let (head, tail) = split_ln_2(f);
    let (n, top) = (exponent.n, a.upper_half());
    let r = f.by_fma(
        n.mul_add(-tail, a.mul_add(-a, n * -head)),
        (n * -head - top * top) - (n * tail + (a - top) * (a + top)),
    );
    let gaussian = r.evaluate(f.fit(&EXPM1, 0.42)).mul_add(r, 1.0).mul_add(r, 1.0);

    let gaussian = exponent.scale(gaussian);
    let divisor = a.mul_add(1.75, a.mul_add(a.evaluate(rational), 1.0));
    let upper_tail = gaussian / divisor;
    x.below(0.0).select(2.0 - upper_tail, upper_tail)
}
