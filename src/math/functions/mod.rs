//! The algorithms. Each states what its own roundings cost, as measured by bench/math, and spends
//! the rest of the bound on the shortest polynomials that it allows.

mod circular;
mod error;
mod exponential;
mod logarithm;
mod power;

pub use circular::{far_bits, near_limit};
pub use exponential::exp2_of_multiple;

use super::coefficients::{LOG2_10, LOG2_E};
use super::formula::{Bits, Real};
use super::numerics::Wide;
use crate::float::MathFn;

#[derive(Clone, Copy)]
pub struct Expansion<'f> {
    pub value: Real<'f>,
    /// Present if `value` is wrong for angles beyond [`near_limit`], which the argument may be.
    /// It has one of [`far_bits`] set for each such angle, and for none within a quarter of the limit.
    pub witness: Option<Bits<'f>>,
}

impl<'f> From<Real<'f>> for Expansion<'f> {
    fn from(value: Real<'f>) -> Self {
        Expansion { value, witness: None }
    }
}

pub fn has_expansion(function: MathFn) -> bool {
    use MathFn::*;
    binary_rate(function).is_some()
        || matches!(function, Sin | Cos | Sincos | Tan)
        || matches!(function, Expm1 | Log | Log2 | Log10 | Log1p | Pow | Cbrt | Hypot)
        || matches!(function, Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Erf | Erfc)
}

/// The `k` for which `function(x)` is `2^(k x)`.
pub fn binary_rate(function: MathFn) -> Option<Wide> {
    match function {
        MathFn::Exp => Some(LOG2_E),
        MathFn::Exp2 => Some(Wide::ONE),
        MathFn::Exp10 => Some(LOG2_10),
        _ => None,
    }
}

/// The results of a function that [`has_expansion`]. One of one argument ignores `y`.
pub fn expand<'f>(function: MathFn, x: Real<'f>, y: Real<'f>) -> Vec<Expansion<'f>> {
    let value = match function {
        MathFn::Sin => return vec![circular::sin(x)],
        MathFn::Cos => return vec![circular::cos(x)],
        MathFn::Sincos => return circular::sincos(x).into(),
        MathFn::Tan => return vec![circular::tan(x)],
        MathFn::Asin => circular::asin(x),
        MathFn::Acos => circular::acos(x),
        MathFn::Atan => circular::atan(x),
        MathFn::Atan2 => circular::atan2(x, y),
        MathFn::Expm1 => exponential::expm1(x),
        MathFn::Sinh => exponential::sinh(x),
        MathFn::Cosh => exponential::cosh(x),
        MathFn::Tanh => exponential::tanh(x),
        MathFn::Log => logarithm::log(x),
        MathFn::Log2 => logarithm::log2(x),
        MathFn::Log10 => logarithm::log10(x),
        MathFn::Log1p => logarithm::log1p(x),
        MathFn::Pow => power::pow(x, y),
        MathFn::Cbrt => power::cbrt(x),
        MathFn::Hypot => power::hypot(x, y),
        MathFn::Erf => error::erf(x),
        MathFn::Erfc => error::erfc(x),
        _ => exp2_of_multiple(x, binary_rate(function).expect("a function with an expansion")),
    };
    vec![value.into()]
}
