//! The functions that IEEE 754 defines to the last bit.

use std::cmp::Ordering;

use dashu_base::SquareRootRem;
use dashu_int::UBig;

use super::{Number, Operands, Outcome, exactly, inexactly};
use crate::float::{Class, Float, MathFn, Round, Rounded, Status};

const NEAREST: Round = Round::NearestTiesToEven;

pub(super) fn evaluate(function: MathFn, operands: Operands) -> Option<Outcome> {
    let Operands { x, y, z, n } = operands;
    let integer = |value, status| Outcome { value: Number::Int(value), second: None, status };
    let with = |first: Rounded, second| Outcome { second: Some(second), ..first.into() };
    let whole = |round| operands.quietly(x.round_to_integer(round).value);
    let rounded = match function {
        MathFn::Fabs => exactly(x.abs()),
        MathFn::Copysign => exactly(x.with_sign(y.is_negative())),
        MathFn::Canonicalize => operands.quietly(x.quieted()),
        MathFn::Floor => whole(Round::TowardNegative),
        MathFn::Ceil => whole(Round::TowardPositive),
        MathFn::Trunc => whole(Round::TowardZero),
        MathFn::Round => whole(Round::NearestTiesToAway),
        MathFn::Roundeven => whole(NEAREST),
        MathFn::Rint | MathFn::Nearbyint => x.round_to_integer(NEAREST),
        MathFn::Lround | MathFn::Llround => {
            return Some(integer(x.to_signed(64, Round::NearestTiesToAway)? as i64, Status::OK));
        }
        MathFn::Lrint | MathFn::Llrint => {
            let status = x.round_to_integer(NEAREST).status;
            return Some(integer(x.to_signed(64, NEAREST)? as i64, status));
        }
        MathFn::Ilogb => return Some(integer(x.exponent()?.into(), Status::OK)),
        MathFn::Fma | MathFn::Fmuladd => x.fma(y, z, NEAREST),
        MathFn::Fmod => x.fmod(y),
        MathFn::Remainder => x.remainder(y),
        MathFn::Remquo => return Some(with(x.remainder(y), Number::Int(low_quotient(x, y)))),
        MathFn::Sqrt => x.sqrt(NEAREST),
        MathFn::Frexp => {
            let exponent = x.exponent().map_or(0, |exponent| exponent + 1);
            let fraction = operands.quietly(x.scale(-exponent, NEAREST));
            return Some(with(fraction, Number::Int(exponent.into())));
        }
        MathFn::Modf | MathFn::Fract => {
            let signed = function == MathFn::Modf;
            let whole = whole(if signed { Round::TowardZero } else { Round::TowardNegative }).value;
            return Some(with(fraction(x, whole, signed), Number::Float(whole)));
        }
        MathFn::Fdim | MathFn::Nextafter | MathFn::Ldexp | MathFn::Logb
            if operands.any(Class::NAN).is_some() =>
        {
            operands.propagated_nan()?
        }
        MathFn::Fdim if x.compare(y) == Some(Ordering::Greater) => x.sub(y, NEAREST),
        MathFn::Fdim => exactly(Float::zero(x.format())),
        MathFn::Nextafter => next_after(x, y),
        MathFn::Ldexp => load_exponent(x, n),
        MathFn::Logb => match x.exponent() {
            Some(exponent) => Float::from_i128(x.format(), exponent.into(), NEAREST),
            None if x.is(Class::INF) => exactly(x.abs()),
            None => Float::one(x.format()).negated().div(x.abs(), NEAREST),
        },
        _ => extremum(function, operands)?,
    };
    Some(rounded.into())
}

fn extremum(function: MathFn, operands: Operands) -> Option<Rounded> {
    use MathFn::*;
    let Operands { x, y, .. } = operands;
    if operands.any(Class::NAN).is_some() {
        return match function {
            _ if x.is_nan() && y.is_nan() => operands.propagated_nan(),
            Minimum | Maximum => operands.propagated_nan(),
            Fmin | Fmax | Minmag | Maxmag if operands.any(Class::SNAN).is_some() => None,
            _ => Some(operands.quietly(if x.is_nan() { y } else { x })),
        };
    }
    let by_magnitude = match function {
        Minmag | Maxmag => x.abs().compare(y.abs())?,
        _ => Ordering::Equal,
    };
    let order = by_magnitude.then(x.compare(y)?).then(y.is_negative().cmp(&x.is_negative()));
    let wants_least = matches!(function, Fmin | Minimum | Minimumnum | Minmag);
    Some(exactly(if order.is_lt() == wants_least { x } else { y }))
}

/// `x - whole`: with the sign of `x` for `modf`, and below 1 for `fract`.
fn fraction(x: Float, whole: Float, signed: bool) -> Rounded {
    if x.is(Class::INF | Class::ZERO) {
        return exactly(Float::zero(x.format()).with_sign(x.is_negative()));
    }
    let Rounded { value, status } = x.sub(whole, NEAREST);
    let one = Float::one(x.format());
    let value = if value == one { one.next_down() } else { value };
    Rounded { value: if signed { value.with_sign(x.is_negative()) } else { value }, status }
}

fn next_after(x: Float, y: Float) -> Rounded {
    let next = match x.compare(y) {
        Some(Ordering::Less) => x.next_up(),
        Some(Ordering::Greater) => x.next_down(),
        _ => return exactly(y),
    };
    if next.is(Class::NORMAL) { exactly(next) } else { inexactly(next) }
}

fn load_exponent(x: Float, n: i64) -> Rounded {
    let n = n.clamp(-(1 << 20), 1 << 20) as i32;
    let value = x.scale(n, NEAREST);
    if value.scale(-n, NEAREST) == x { exactly(value) } else { inexactly(value) }
}

/// The low seven bits of the quotient that `remainder` uses, which is what OpenCL asks for and
/// more than C does, with its sign.
fn low_quotient(x: Float, y: Float) -> i64 {
    let (Some((dividend, x_scale)), Some((divisor, y_scale))) = (x.parts(), y.parts()) else {
        return 0;
    };
    let lowest = x_scale.min(y_scale);
    let dividend = UBig::from(dividend) << (x_scale - lowest) as usize;
    let divisor = UBig::from(divisor) << (y_scale - lowest) as usize;
    let dividend = dividend % (&divisor << 7);
    let below = u8::try_from(&dividend / &divisor).expect("less than 128");
    let rounds_up = ((dividend % &divisor) << 1).cmp(&divisor).then((below & 1).cmp(&0)).is_gt();
    let magnitude = i64::from((below + u8::from(rounds_up)) & 127);
    if x.is_negative() == y.is_negative() { magnitude } else { -magnitude }
}

impl Float {
    /// `(m, e)` with `|self| = m * 2^e` and `m` of full precision; `None` for 0, infinity and NaN.
    pub fn parts(self) -> Option<(u128, i32)> {
        let scale = self.exponent()? + 1 - self.format().precision() as i32;
        Some((self.abs().scale(-scale, NEAREST).to_unsigned(128, NEAREST)?, scale))
    }

    pub fn sqrt(self, round: Round) -> Rounded {
        if self.is(Class::BELOW_ZERO) {
            return Rounded { value: Float::nan(self.format()), status: Status::INVALID_OP };
        }
        let Some((significand, scale)) = self.parts() else {
            let status = if self.is(Class::SNAN) { Status::INVALID_OP } else { Status::OK };
            return Rounded { value: self.quieted(), status };
        };
        // The root gets two bits more than the format, and a third that says whether any follow.
        let shift = self.format().precision() as i32 + 4;
        let shift = shift + ((scale - shift) & 1);
        let (root, rest) = (UBig::from(significand) << shift as usize).sqrt_rem();
        let root = u128::try_from(root).expect("at most 116 bits");
        let sticky = root << 1 | u128::from(!rest.is_zero());
        let Rounded { value, status } = Float::from_u128(self.format(), sticky, round);
        Rounded { value: value.scale((scale - shift) / 2 - 1, round), status }
    }
}
