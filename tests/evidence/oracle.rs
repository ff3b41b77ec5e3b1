//! MPFR's opinion, for tests.

use std::cmp::Ordering;

use gmp_mpfr_sys::mpfr;
use rug::float::Special;
use rug::ops::Pow;

use crate::float::{Class, Float, Format, MathFn, Number, Rounded, Status};

pub const FORMATS: [Format; 6] =
    [Format::Half, Format::BFloat, Format::Single, Format::Double, Format::X87, Format::Quad];

pub type Real = rug::Float;

pub fn widened(x: Float, precision: u32) -> Real {
    let magnitude = match x.parts() {
        Some((significand, scale)) => Real::with_val(precision, significand) << scale,
        None if x.is(Class::ZERO) => Real::new(precision),
        None if x.is(Class::INF) => Real::with_val(precision, Special::Infinity),
        None => Real::with_val(precision, Special::Nan),
    };
    if x.is_negative() { -magnitude } else { magnitude }
}

/// `x` rounded to nearest, where `x` is `error` than the true value.
pub fn narrowed(x: &Real, error: Ordering, format: Format) -> Float {
    let magnitude = match x.get_exp() {
        _ if x.is_nan() => return Float::nan(format),
        Some(exponent) if exponent > 20_000 => Float::infinity(format),
        Some(exponent) if exponent > -20_000 => {
            let (significand, scale) = x.to_integer_exp().expect("finite");
            let nudged: rug::Integer = (significand << 8) - error as i32;
            let text = format!("0x{:x}p{}", nudged.abs(), scale - 8);
            Float::parse(format, &text).expect("a hexadecimal literal").value
        }
        _ if x.is_infinite() => Float::infinity(format),
        _ => Float::zero(format),
    };
    magnitude.with_sign(x.is_sign_negative())
}

/// The exponent of one ULP at `x`, which is no zero.
pub fn unit(x: &Real, format: Format) -> i32 {
    let exponent = (x.get_exp().unwrap() - 1).clamp(format.min_exponent(), format.max_exponent());
    exponent + 1 - format.precision() as i32
}

type Unary = unsafe extern "C" fn(*mut mpfr::mpfr_t, *const mpfr::mpfr_t, mpfr::rnd_t) -> i32;
type Binary = unsafe extern "C" fn(
    *mut mpfr::mpfr_t,
    *const mpfr::mpfr_t,
    *const mpfr::mpfr_t,
    mpfr::rnd_t,
) -> i32;

fn unary(function: MathFn) -> Option<Unary> {
    use MathFn::*;
    #[rustfmt::skip]
    let table: [(MathFn, Unary); 40] = [
        (Fabs, mpfr::abs), (Canonicalize, mpfr::set), (Floor, mpfr::rint_floor),
        (Ceil, mpfr::rint_ceil), (Trunc, mpfr::rint_trunc), (Round, mpfr::rint_round),
        (Roundeven, mpfr::rint_roundeven), (Rint, mpfr::rint_roundeven),
        (Nearbyint, mpfr::rint_roundeven), (Sqrt, mpfr::sqrt), (Cbrt, mpfr::cbrt),
        (Exp, mpfr::exp), (Exp2, mpfr::exp2), (Exp10, mpfr::exp10), (Expm1, mpfr::expm1),
        (Log, mpfr::log), (Log2, mpfr::log2), (Log10, mpfr::log10), (Log1p, mpfr::log1p),
        (Sin, mpfr::sin), (Cos, mpfr::cos), (Tan, mpfr::tan), (Asin, mpfr::asin),
        (Acos, mpfr::acos), (Atan, mpfr::atan), (Sinpi, mpfr::sinpi), (Cospi, mpfr::cospi),
        (Tanpi, mpfr::tanpi), (Asinpi, mpfr::asinpi), (Acospi, mpfr::acospi),
        (Atanpi, mpfr::atanpi), (Sinh, mpfr::sinh), (Cosh, mpfr::cosh), (Tanh, mpfr::tanh),
        (Asinh, mpfr::asinh), (Acosh, mpfr::acosh), (Atanh, mpfr::atanh), (Erf, mpfr::erf),
        (Erfc, mpfr::erfc), (Tgamma, mpfr::gamma),
    ];
    table.into_iter().find(|row| row.0 == function).map(|row| row.1)
}

fn binary(function: MathFn) -> Option<Binary> {
    Some(match function {
        MathFn::Copysign => mpfr::copysign,
        MathFn::Fdim => mpfr::dim,
        MathFn::Fmod => mpfr::fmod,
        MathFn::Remainder => mpfr::remainder,
        MathFn::Hypot => mpfr::hypot,
        MathFn::Pow | MathFn::Pown | MathFn::Powi => mpfr::pow,
        MathFn::Atan2 => mpfr::atan2,
        MathFn::Atan2pi => mpfr::atan2pi,
        MathFn::Minimumnum => mpfr::min,
        MathFn::Maximumnum => mpfr::max,
        _ => return None,
    })
}

/// A function's value at the precision of its first argument, and how that compares with the
/// true value. `None` for a function that MPFR lacks.
pub fn real(function: MathFn, arguments: &[Real]) -> Option<(Real, Ordering)> {
    let x = &arguments[0];
    let mut result = Real::new(x.prec());
    let out = result.as_raw_mut();
    let nearest = mpfr::rnd_t::RNDN;
    let raw = |index: usize| arguments[index].as_raw();
    let integer = || arguments[1].to_i32_saturating();
    // SAFETY: every pointer is to a live, initialized number, and `out` aliases no other.
    let error = unsafe {
        match function {
            MathFn::Fma | MathFn::Fmuladd => mpfr::fma(out, raw(0), raw(1), raw(2), nearest),
            MathFn::Ldexp => mpfr::mul_2si(out, raw(0), integer()?.into(), nearest),
            MathFn::Rootn => mpfr::rootn_si(out, raw(0), integer()?.into(), nearest),
            MathFn::Lgamma => mpfr::lgamma(out, &mut 0, raw(0), nearest),
            // MPFR drops the sign of a zero here, and has powr(1, NaN) = 1.
            MathFn::Rsqrt if x.is_zero() => return Some((x.clone().pow(-1), Ordering::Equal)),
            MathFn::Rsqrt => mpfr::rec_sqrt(out, raw(0), nearest),
            MathFn::Powr if arguments[1].is_nan() => mpfr::set(out, raw(1), nearest),
            MathFn::Powr => mpfr::powr(out, raw(0), raw(1), nearest),
            _ if arguments.len() == 1 => unary(function)?(out, raw(0), nearest),
            _ => binary(function)?(out, raw(0), raw(1), nearest),
        }
    };
    Some((result, error.cmp(&0)))
}

/// The correctly rounded result, and exceptions that it certainly raises.
pub fn rounded(function: MathFn, arguments: &[Number]) -> Option<Rounded> {
    let format = arguments[0].float()?.format();
    let reals: Vec<_> = arguments
        .iter()
        .map(|argument| match *argument {
            Number::Float(x) => widened(x, 128),
            Number::Int(n) => Real::with_val(128, n),
        })
        .collect();
    let (result, error) = real(function, &reals)?;
    let value = narrowed(&result, error, format);
    let inexact = !value.is_nan() && (error.is_ne() || widened(value, 128) != result);
    let infinite = value.is(Class::INF) && reals.iter().all(Real::is_finite);
    let mut status = Status::OK;
    status.set(Status::INEXACT, inexact);
    status.set(Status::OVERFLOW, infinite && inexact);
    status.set(Status::DIV_BY_ZERO, infinite && !inexact);
    status.set(Status::UNDERFLOW, inexact && value.is(Class::ZERO | Class::SUBNORMAL));
    status.set(Status::INVALID_OP, value.is_nan() && !reals.iter().any(Real::is_nan));
    Some(Rounded { value, status })
}
