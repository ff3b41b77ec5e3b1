//! The slow way, for any format: compute with 384 bits and round once.
//!
//! `dashu-float` refines a result until it can round it, which never ends on an exact tie. So it
//! is asked only for irrational values, and never for a power.

use dashu_base::{Abs, BitTest, Sign, UnsignedAbs};
use dashu_float::round::mode::HalfEven;
use dashu_float::{Context, FBig};
use dashu_int::{IBig, UBig};

use super::{Operands, series};
use crate::float::{Class, Float, Format, MathFn, Round};

pub(super) type Real = FBig<HalfEven, 2>;

pub(super) const PRECISION: usize = 384;
/// The bits that survive every formula here. Rounding to them restores an exact tie.
const TRUSTED: usize = 280;
/// 2^FAR and 2^-FAR stand for infinity and zero: their quotient with any float is out of sight.
const FAR: isize = 1 << 16;

pub(super) fn real(value: impl Into<IBig>) -> Real {
    Real::from(value.into()).with_precision(PRECISION).value()
}

pub(super) fn pi() -> Real {
    Context::<HalfEven>::new(PRECISION).pi(None).value()
}

/// `floor(log2(|x|))`; very low for zero.
pub(super) fn exponent(x: &Real) -> isize {
    match x.repr().digits() {
        0 => -4 * FAR,
        digits => x.repr().exponent() + digits as isize - 1,
    }
}

/// Whether `x` is too small to show beside 1.
fn negligible(x: &Real) -> bool {
    exponent(x) < -(PRECISION as isize)
}

/// `e^x`, or a stand-in where that is beyond every format.
pub(super) fn exp(x: Real) -> Real {
    match x.sign() {
        _ if negligible(&x) => real(1),
        _ if exponent(&x) < 14 => x.exp(),
        Sign::Positive => real(1) << FAR,
        Sign::Negative => real(1) >> FAR,
    }
}

fn widened(x: Float) -> Real {
    let magnitude = match x.parts() {
        Some((significand, scale)) => real(significand) << scale as isize,
        None if x.is(Class::INF) => real(1) << FAR,
        None => real(1) >> FAR,
    };
    magnitude * Sign::from(x.is_negative())
}

fn rounded(value: Real, format: Format) -> Float {
    let value = value.with_precision(TRUSTED).value();
    let quantum =
        exponent(&value).max(format.min_exponent() as isize) + 1 - format.precision() as isize;
    let negative = value.sign() == Sign::Negative;
    let (significand, scale) = value.into_repr().into_parts();
    let magnitude: UBig = significand.unsigned_abs();
    let units = match usize::try_from(quantum - scale) {
        Ok(0) | Err(_) => magnitude << (scale - quantum) as usize,
        Ok(dropped) => {
            let beyond_half = magnitude.trailing_zeros().is_some_and(|zeros| zeros < dropped - 1);
            let up = magnitude.bit(dropped - 1) && (beyond_half || magnitude.bit(dropped));
            (magnitude >> dropped) + u8::from(up)
        }
    };
    let units = u128::try_from(units).expect("at most the format's precision");
    let nearest = Round::NearestTiesToEven;
    let value = Float::from_u128(format, units, nearest).value.scale(quantum as i32, nearest);
    value.with_sign(negative)
}

pub(super) fn value(function: MathFn, operands: Operands) -> Option<Float> {
    use MathFn::*;
    let x = widened(operands.x);
    let y = widened(operands.y);
    let sign = x.sign();
    let raised = |power: Real, odd: bool| {
        exp(x.clone().abs().ln() * power) * if odd { sign } else { Sign::Positive }
    };
    let tiny = negligible(&x);
    let huge = exponent(&x) >= 14;
    let result = match function {
        Sin | Tan | Asin | Atan | Sinh | Tanh | Asinh | Atanh | Expm1 | Log1p if tiny => x,
        Cos | Cospi | Cosh if tiny => real(1),
        Sinpi | Tanpi if tiny => x * pi(),
        Acos if tiny || operands.x.is(Class::ZERO) => pi() >> 1,
        Sinh if huge => exp(x.abs()) * sign,
        Cosh if huge => exp(x.abs()),
        Tanh if huge => real(1) * sign,
        Expm1 if huge => exp(x) - real(1),
        Rsqrt => real(1) / x.sqrt(),
        Cbrt => raised(real(1) / real(3), true),
        Hypot => (x.sqr() + y.sqr()).sqrt(),
        Exp => exp(x),
        Exp2 => exp(x * real(2).ln()),
        Exp10 => exp(x * real(10).ln()),
        Expm1 => x.exp_m1(),
        Log => x.ln(),
        Log2 => x.ln() / real(2).ln(),
        Log10 => x.ln() / real(10).ln(),
        Log1p => x.ln_1p(),
        Pow | Powr => raised(y, operands.y.is_odd_integer()),
        Pown | Powi => raised(real(operands.n), operands.n % 2 != 0),
        Rootn => raised(real(1) / real(operands.n), true),
        Sin => x.sin(),
        Cos => x.cos(),
        Tan => x.tan(),
        Sinpi => (x * pi()).sin(),
        Cospi => (x * pi()).cos(),
        Tanpi => (x * pi()).tan(),
        Asin => x.asin(),
        Acos => x.acos(),
        Atan => angle(x, real(1)),
        Asinpi if tiny => x / pi(),
        Asinpi => x.asin() / pi(),
        Acospi if tiny => real(1) >> 1,
        Acospi => x.acos() / pi(),
        Atanpi => angle(x, real(1)) / pi(),
        Atan2 | Atan2pi => {
            // Two zeros are not a diagonal, as two infinities are.
            let x = if operands.x.is(Class::ZERO) { x >> FAR } else { x };
            if function == Atan2 { angle(x, y) } else { angle(x, y) / pi() }
        }
        Sinh => x.sinh(),
        Cosh => x.cosh(),
        Tanh => x.tanh(),
        Asinh => x.asinh(),
        Acosh => x.acosh(),
        Atanh => x.atanh(),
        Erf => series::erf(x),
        Erfc => series::erfc(x),
        Lgamma => series::log_gamma(x).0,
        Tgamma => {
            let (logarithm, sign) = series::log_gamma(x);
            exp(logarithm) * sign
        }
        _ => return None,
    };
    Some(rounded(result, operands.x.format()))
}

/// The direction of the point `(run, rise)`, neither of which is zero.
fn angle(rise: Real, run: Real) -> Real {
    let slope = (&rise / &run).abs();
    let acute = if exponent(&slope) < -(TRUSTED as isize) / 2 + 4 {
        // The slope may be a tie, and the angle is just below it.
        &slope - (slope.clone() >> (TRUSTED as isize - 8))
    } else if exponent(&slope) > PRECISION as isize {
        pi() >> 1
    } else {
        slope.atan()
    };
    (if run.sign() == Sign::Negative { pi() - acute } else { acute }) * rise.sign()
}
