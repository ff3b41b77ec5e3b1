//! The error and gamma functions at high precision, which `dashu-float` lacks.

use std::sync::LazyLock;

use dashu_base::{Abs, Sign};
use dashu_int::IBig;

use super::wide::{PRECISION, Real, exp, exponent, pi, real};

/// From here on `1 - erf(x)` would cancel too much, and the continued fraction converges.
const ERF_TAIL: i32 = 8;

pub(super) fn erf(x: Real) -> Real {
    if x.clone().abs() >= real(ERF_TAIL) {
        return (real(1) - erfc(x.clone().abs())) * x.sign();
    }
    // 2/sqrt(pi) e^(-x^2) times the sum of x (2x^2)^k / (2k+1)!!, whose terms all have one sign.
    let square = x.sqr();
    let mut term = x.clone();
    let mut sum = x;
    let mut odd = 1;
    while exponent(&term) > exponent(&sum) - PRECISION as isize {
        odd += 2;
        term = ((term * &square) << 1) / real(odd);
        sum += &term;
    }
    (sum << 1) * exp(-square) / pi().sqrt()
}

pub(super) fn erfc(x: Real) -> Real {
    if x < real(ERF_TAIL) {
        return real(1) - erf(x);
    }
    // Laplace's continued fraction: x + (1/2) / (x + (2/2) / (x + ...)).
    let denominator = (1..=256).rev().fold(x.clone(), |tail, k| &x + (real(k) >> 1) / tail);
    exp(-x.sqr()) / (denominator * pi().sqrt())
}

/// Stirling's series is good to 2^-390 from this argument on, with half as many terms.
const STIRLING_FROM: usize = 100;

/// `B(2k) / (2k (2k - 1))` for k = 1, 2 and so on, from the tangent numbers.
static STIRLING: LazyLock<Vec<Real>> = LazyLock::new(|| {
    let count = STIRLING_FROM / 2;
    let mut tangent = vec![IBig::ONE; count];
    for k in 1..count {
        tangent[k] = &tangent[k - 1] * k;
    }
    for k in 1..count {
        for j in k..count {
            tangent[j] = &tangent[j - 1] * (j - k) + &tangent[j] * (j - k + 2);
        }
    }
    let coefficient = |(k, number): (usize, IBig)| {
        let power = IBig::ONE << (2 * k);
        real(number) / real((&power - 1) * &power * (2 * k - 1)) * Sign::from(k % 2 == 0)
    };
    (1..).zip(tangent).map(coefficient).collect()
});

/// `ln|gamma(x)|` and the sign of `gamma(x)`, away from the poles.
pub(super) fn log_gamma(mut x: Real) -> (Real, Sign) {
    if x < real(-1) {
        let sine = (&x * pi()).sin();
        let sign = sine.sign();
        return ((pi() / sine.abs()).ln() - log_gamma(real(1) - x).0, sign);
    }
    let mut product = real(1);
    while x < real(STIRLING_FROM) {
        product *= &x;
        x += real(1);
    }
    let square = x.sqr();
    let series = STIRLING.iter().rev().fold(real(0), |sum, term| sum / &square + term) / &x;
    let leading = (&x - (real(1) >> 1)) * x.ln() - &x + ((pi() << 1).ln() >> 1);
    let sign = product.sign();
    (leading + series - product.abs().ln(), sign)
}
