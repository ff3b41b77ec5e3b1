//! Special values, poles and domain errors, from C's Annex F and the OpenCL C specification.
//!
//! Where this gives nothing, the function's true value is finite and not zero, and only `atan2`
//! has an operand that is infinite or zero.

use std::cmp::Ordering::{Equal, Greater, Less};

use super::{Operands, exactly};
use crate::float::{Class, Float, MathFn, Round, Rounded, Status};

const NEAREST: Round = Round::NearestTiesToEven;

fn invalid(x: Float) -> Rounded {
    Rounded { value: Float::nan(x.format()), status: Status::INVALID_OP }
}

fn pole(x: Float, negative: bool) -> Rounded {
    Rounded { value: Float::infinity(x.format()).with_sign(negative), status: Status::DIV_BY_ZERO }
}

pub(super) fn value(function: MathFn, operands: Operands) -> Option<Rounded> {
    use MathFn::*;
    let Operands { x, y, n, .. } = operands;
    let one = Float::one(x.format());
    match function {
        Pow if x == one || y.is(Class::ZERO) => Some(operands.quietly(one)),
        Pown | Powi if n == 0 => Some(operands.quietly(one)),
        Hypot if operands.any(Class::INF).is_some() => {
            Some(operands.quietly(Float::infinity(x.format())))
        }
        _ if operands.any(Class::NAN).is_some() => operands.propagated_nan(),
        Hypot if x.is(Class::ZERO) => Some(exactly(y.abs())),
        Hypot => y.is(Class::ZERO).then(|| exactly(x.abs())),
        Pow => power(x, y),
        Powr => positive_power(x, y),
        Rootn if n == 0 || (n % 2 == 0 && x.is(Class::BELOW_ZERO)) => Some(invalid(x)),
        Pown | Powi | Rootn => power_of_limit(x, n < 0, n % 2 != 0),
        Atan2 | Atan2pi => {
            let on_axis = !y.is_negative() && x.is(Class::ZERO);
            let flat = y.is(Class::POS_INF) && x.is(Class::FINITE);
            (on_axis || flat).then(|| exactly(Float::zero(x.format()).with_sign(x.is_negative())))
        }
        _ => unary(function, x),
    }
}

/// A power of a zero or an infinity.
fn power_of_limit(x: Float, negative_exponent: bool, odd: bool) -> Option<Rounded> {
    let negative = x.is_negative() && odd;
    match (x.is(Class::ZERO | Class::INF), negative_exponent) {
        (false, _) => None,
        (true, false) => Some(exactly(x.with_sign(negative))),
        (true, true) if x.is(Class::ZERO) => Some(pole(x, negative)),
        (true, true) => Some(exactly(Float::zero(x.format()).with_sign(negative))),
    }
}

fn power(x: Float, y: Float) -> Option<Rounded> {
    let one = Float::one(x.format());
    if let Some(limit) = power_of_limit(x, y.is_negative(), y.is_odd_integer()) {
        return Some(limit);
    }
    if y.is(Class::INF) {
        return Some(exactly(match (x.abs().compare(one)?, y.is_negative()) {
            (Equal, _) => one,
            (Less, true) | (Greater, false) => y.abs(),
            (Less, false) | (Greater, true) => Float::zero(x.format()),
        }));
    }
    (x.is_negative() && !y.is_integer()).then(|| invalid(x))
}

fn positive_power(x: Float, y: Float) -> Option<Rounded> {
    let one = Float::one(x.format());
    if x.is(Class::BELOW_ZERO)
        || (x.is(Class::ZERO | Class::INF) && y.is(Class::ZERO))
        || (x == one && y.is(Class::INF))
    {
        Some(invalid(x))
    } else if x == one || y.is(Class::ZERO) {
        Some(exactly(one))
    } else {
        power(x.abs(), y)
    }
}

fn unary(function: MathFn, x: Float) -> Option<Rounded> {
    use MathFn::*;
    let constant = |value: f64| exactly(Float::from_f64(x.format(), value));
    let one = Float::one(x.format());
    let zero = x.is(Class::ZERO);
    let infinite = x.is(Class::INF);
    let negative = x.is_negative();
    let signed = |value: f64| exactly(Float::from_f64(x.format(), value).with_sign(negative));
    let size = x.abs().compare(one)?;
    Some(match function {
        Sin | Tan | Asin | Atan | Sinpi | Tanpi | Asinpi | Atanpi | Sinh | Tanh | Asinh | Atanh
        | Expm1 | Log1p | Cbrt | Erf
            if zero =>
        {
            exactly(x)
        }
        Cos | Cospi | Cosh | Exp | Exp2 | Exp10 | Erfc if zero => exactly(one),
        Log | Log2 | Log10 if zero => pole(x, true),
        Rsqrt | Tgamma if zero => pole(x, negative),

        Log | Log2 | Log10 | Rsqrt if negative => invalid(x),
        Log1p if negative && size == Greater => invalid(x),
        Asin | Acos | Asinpi | Acospi | Atanh if size == Greater => invalid(x),
        Acosh if negative || size == Less => invalid(x),
        Sin | Cos | Tan | Sinpi | Cospi | Tanpi if infinite => invalid(x),
        Tgamma if negative && (infinite || x.is_integer()) => invalid(x),

        Log1p if negative && size == Equal => pole(x, true),
        Atanh if size == Equal => pole(x, negative),
        Lgamma if zero || (negative && x.is_integer()) => pole(x, false),
        Log | Log2 | Log10 | Acos | Acospi | Acosh | Lgamma if x == one => constant(0.0),
        Lgamma if x == one.scale(1, NEAREST) => constant(0.0),
        Sinpi | Cospi | Tanpi => return half_turns(function, x),

        _ if !infinite => return None,
        Exp | Exp2 | Exp10 if negative => constant(0.0),
        Expm1 if negative => constant(-1.0),
        Erfc => constant(if negative { 2.0 } else { 0.0 }),
        Rsqrt => constant(0.0),
        Tanh | Erf => signed(1.0),
        Atanpi => signed(0.5),
        Atan => return None,
        Cosh | Lgamma => exactly(x.abs()),
        _ => exactly(x),
    })
}

/// `sinpi`, `cospi` or `tanpi` at a multiple of one half.
fn half_turns(function: MathFn, x: Float) -> Option<Rounded> {
    let zero = Float::zero(x.format());
    let one = Float::one(x.format());
    let floor = x.round_to_integer(Round::TowardNegative).value;
    let odd = floor.is_odd_integer();
    if floor == x {
        return Some(exactly(match function {
            MathFn::Sinpi => zero.with_sign(x.is_negative()),
            MathFn::Cospi => one.with_sign(odd),
            _ => zero.with_sign(x.is_negative() != odd),
        }));
    }
    x.scale(1, NEAREST).is_integer().then(|| match function {
        MathFn::Sinpi => exactly(one.with_sign(odd)),
        MathFn::Cospi => exactly(zero),
        _ => pole(x, odd),
    })
}
