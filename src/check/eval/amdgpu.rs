//! The intrinsics of AMD's GPUs.
//!
//! The estimates take one operand more than their calls have: which way the hardware's error is
//! pushed. The target gets -1, 0 or 1 at random, so a sequence must hold up against any hardware
//! within its specification.

use super::callee::Callee;
use super::operation::Site;
use super::program::Routine;
use super::scalar::{Datum, Scalar};
use super::{Machine, Side};
use crate::float::{Class, Denormal, FastMath, Float, Format, Number, Round};
use crate::ir::{Function, Intrinsic, Operation, Type, Value};

const NEAREST: Round = Round::NearestTiesToEven;
/// The estimates for `double` are only as good as those for `float`.
const DOUBLE_ULPS: u64 = 1 << 29;

/// Computes one lane. `None` is a result that is not known.
type Kernel = fn(&[Number]) -> Option<Number>;

/// Each with its error in ULP.
const INTRINSICS: [(Intrinsic, u64, Kernel); 8] = [
    (Intrinsic::AmdRcp, 1, |x| estimate(x[0], x[1], f64::recip)),
    (Intrinsic::AmdRsq, 1, |x| estimate(x[0], x[1], |x| x.sqrt().recip())),
    (Intrinsic::AmdSqrt, 1, |x| estimate(x[0], x[1], f64::sqrt)),
    (Intrinsic::AmdFdivFast, 3, fast_quotient),
    (Intrinsic::AmdFract, 0, fraction),
    (Intrinsic::AmdFmadFtz, 0, multiply_add),
    (Intrinsic::AmdMulU24, 0, |x| product(x, |factor| factor & 0xFF_FFFF)),
    (Intrinsic::AmdMulI24, 0, |x| product(x, |factor| factor << 40 >> 40)),
];

pub fn kernel(intrinsic: Intrinsic) -> Option<Kernel> {
    INTRINSICS.iter().find(|row| row.0 == intrinsic).map(|row| row.2)
}

pub fn intrinsic(function: &Function, call: Value) -> Option<Callee> {
    let &(intrinsic, ulps, _) = INTRINSICS.iter().find(|row| function.calls(call, row.0))?;
    let ty = function.ty(call);
    let site = Site::new(Operation::Intrinsic(intrinsic), ty, FastMath::empty());
    if ulps == 0 {
        return Some(Callee::Lanewise(site));
    }
    // Two runs may be pushed opposite ways.
    let accuracy = 2 * if ty.scalar() == Type::DOUBLE { DOUBLE_ULPS } else { ulps };
    Some(Callee::Estimate(Site { accuracy, ..site }))
}

impl Machine<'_, '_> {
    pub(super) fn estimate(
        &mut self,
        routine: &Routine,
        site: &Site,
        operands: &[Scalar],
    ) -> Scalar {
        let push = match self.side {
            Side::Source => 0,
            Side::Target => self.choices.pick(3) as i128 - 1,
        };
        let push = Datum::from_bits(Type::I8, push.cast_unsigned()).into();
        self.floating(routine, site, &[operands, &[push]].concat())[0]
    }
}

fn flushed(x: Float) -> Float {
    x.flushed(Denormal::PreserveSign).unwrap_or(x)
}

fn estimate(x: Number, push: Number, exact: fn(f64) -> f64) -> Option<Number> {
    let x = x.float()?;
    let push = push.int()?;
    let flush = |x: Float| if x.format() == Format::Single { flushed(x) } else { x };
    let truth = exact(flush(x).to_f64());
    let nearest = Float::from_f64(x.format(), truth);
    let steps = match x.format() {
        _ if !nearest.is(Class::NORMAL) => 0,
        Format::Double => push * DOUBLE_ULPS.cast_signed(),
        // Rounding has gone that way already, and another step would be over 1 ULP.
        _ if (nearest.to_f64() - truth) * push as f64 > 0.0 => 0,
        _ => push,
    };
    Some(Number::Float(flush(if steps == 0 { nearest } else { nearest.stepped(steps.into()) })))
}

/// A divisor above 2^96 is scaled down first, so that its reciprocal is normal.
fn fast_quotient(operands: &[Number]) -> Option<Number> {
    let x = operands[0].float()?;
    let y = operands[1].float()?;
    let shift = if y.abs().to_f64() > 2f64.powi(96) { -32 } else { 0 };
    let inverse = estimate(Number::Float(y.scale(shift, NEAREST)), operands[2], f64::recip)?;
    Some(Number::Float(x.mul(inverse.float()?, NEAREST).value.scale(shift, NEAREST)))
}

fn fraction(operands: &[Number]) -> Option<Number> {
    let x = operands[0].float()?;
    let fraction = x.sub(x.round_to_integer(Round::TowardNegative).value, NEAREST).value;
    let one = Float::one(x.format());
    Some(Number::Float(if fraction == one { one.next_down() } else { fraction }))
}

fn multiply_add(operands: &[Number]) -> Option<Number> {
    let operand = |index: usize| operands[index].float().map(flushed);
    let product = flushed(operand(0)?.mul(operand(1)?, NEAREST).value);
    Some(Number::Float(flushed(product.add(operand(2)?, NEAREST).value)))
}

fn product(operands: &[Number], low_bits: fn(i64) -> i64) -> Option<Number> {
    Some(Number::Int(low_bits(operands[0].int()?) * low_bits(operands[1].int()?)))
}
