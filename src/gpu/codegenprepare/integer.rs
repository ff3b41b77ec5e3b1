//! Integer division and 24-bit multiplication.

use super::quotient::{
    BIASED_BITS, ROUNDED_BITS, by_biased_product, by_fixed_point, by_rounded_product, remainder_of,
};
use super::{Lowering, Site, lanes};
use crate::ir::{Builder, Function, Intrinsic, Op, Type, Value};

const MULTIPLIER_BITS: u32 = 24;
/// The first LLVM whose 24-bit multiplies are overloaded on their result.
const OVERLOADED_MULTIPLY_VERSION: u32 = 18;

/// The fewest bits that hold every value of an integer.
#[derive(Clone, Copy)]
pub struct Bits {
    pub unsigned: u32,
    pub signed: u32,
}

fn extension(signed: bool) -> Op {
    if signed { Op::SExt } else { Op::ZExt }
}

fn to_i32(b: &mut Builder, value: Value, signed: bool) -> Value {
    match b.as_int(value) {
        Some(number) if signed => b.int_constant(Type::I32, number.signed()),
        Some(number) => b.int_constant(Type::I32, number.unsigned().cast_signed()),
        None => b.resize(extension(signed), value, Type::I32),
    }
}

/// One division, with what is known of it in every lane.
#[derive(Clone, Copy)]
struct Division {
    signed: bool,
    remainder: bool,
    numerator_bits: u32,
    divisor_bits: u32,
    /// The back end turns an unsigned division by `2^k << n` into a shift.
    is_shift: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// The back end has something better, or nothing is known that would help it.
    Keep,
    /// The same instruction in 32 bits, where the back end multiplies by a constant's inverse.
    Narrow,
    Biased,
    Rounded,
    FixedPoint,
}

pub fn lower_division(site: &mut Site) -> Option<Lowering> {
    let op = site.op(site.value);
    let ty = site.ty(site.value);
    let width = ty.int_width()?;
    let [x, y] = [0, 1].map(|index| site.operand(site.value, index));
    let bits = [site.bits(x)?, site.bits(y)?];
    let signed = matches!(op, Op::SDiv | Op::SRem) && bits.iter().any(|it| it.unsigned == width);
    let [numerator_bits, divisor_bits] =
        bits.map(|it| if signed { it.signed } else { it.unsigned });
    let remainder = matches!(op, Op::URem | Op::SRem);
    let is_shift = !signed && is_shifted_power_of_two(site, y);
    let division = Division { signed, remainder, numerator_bits, divisor_bits, is_shift };

    let method = division.method(site, y);
    if method == Method::Keep && !ty.is_vector() {
        return None;
    }
    let flags = site.flags(site.value);
    let value = lanes::map(&mut site.builder(), ty, |b, lane| {
        let x = lanes::get(b, x, lane);
        let y = lanes::get(b, y, lane);
        match division.method(b, y) {
            Method::Keep => b.flagged_binary(op, flags, x, y),
            method => division.expand(b, method, x, y),
        }
    });
    let rule = match method {
        Method::Keep => "amdgpu-idiv-split",
        Method::Narrow => "amdgpu-idiv-shrink",
        Method::Biased | Method::Rounded => "amdgpu-idiv-float",
        Method::FixedPoint => "amdgpu-idiv-32",
    };
    Some(Lowering { value, rule })
}

fn is_shifted_power_of_two(function: &Function, value: Value) -> bool {
    function.op(value) == Op::Shl
        && function
            .as_int(function.operand(value, 0))
            .is_some_and(|it| it.unsigned().is_power_of_two())
}

impl Division {
    fn method(self, function: &Function, divisor: Value) -> Method {
        let magnitude_bits = self.numerator_bits.max(self.divisor_bits) - u32::from(self.signed);
        if self.numerator_bits > 32 || self.divisor_bits > 32 || self.is_shift {
            Method::Keep
        } else if function.is_constant(divisor) {
            // In 32 bits, -2^31 / -1 would overflow.
            let may_overflow = self.signed
                && self.numerator_bits == 32
                && function.as_int(divisor).is_none_or(|it| it.signed() == -1);
            let is_wide = function.ty(divisor).int_width() > Some(32);
            if is_wide && !may_overflow { Method::Narrow } else { Method::Keep }
        } else if self.numerator_bits <= BIASED_BITS {
            Method::Biased
        } else if magnitude_bits <= ROUNDED_BITS {
            Method::Rounded
        } else {
            Method::FixedPoint
        }
    }

    fn expand(self, b: &mut Builder, method: Method, x: Value, y: Value) -> Value {
        let ty = b.ty(x);
        let [x, y] = [x, y].map(|operand| {
            let narrow = to_i32(b, operand, self.signed);
            // Each use of an `undef` could otherwise see another value.
            let is_reused = method != Method::Narrow && b.as_int(narrow).is_none();
            if is_reused { b.unary(Op::Freeze, narrow) } else { narrow }
        });
        let from_quotient = |b: &mut Builder, quotient| match self.remainder {
            true => remainder_of(b, x, y, quotient),
            false => quotient,
        };
        let result = match method {
            Method::Keep | Method::Narrow => b.binary(self.opcode(), x, y),
            Method::Biased => {
                let quotient = by_biased_product(b, x, y, self.signed);
                from_quotient(b, quotient)
            }
            Method::Rounded => {
                let quotient = by_rounded_product(b, x, y, self.signed);
                from_quotient(b, quotient)
            }
            Method::FixedPoint if self.signed => self.by_magnitudes(b, x, y, ty),
            Method::FixedPoint => by_fixed_point(b, x, y, self.remainder),
        };
        b.resize(extension(self.signed), result, ty)
    }

    fn opcode(self) -> Op {
        match (self.signed, self.remainder) {
            (false, false) => Op::UDiv,
            (false, true) => Op::URem,
            (true, false) => Op::SDiv,
            (true, true) => Op::SRem,
        }
    }

    /// A signed result from an unsigned division, in 32 bits unless it may be +2^31.
    fn by_magnitudes(self, b: &mut Builder, x: Value, y: Value, ty: Type) -> Value {
        let keeps_minimum = b.zero(Type::BOOL);
        let top_bit = b.int_constant(Type::I32, 31);
        let [left, right] =
            [x, y].map(|operand| b.call_intrinsic(Intrinsic::Abs, &[operand, keeps_minimum]));
        let magnitude = by_fixed_point(b, left, right, self.remainder);
        let signs = if self.remainder { x } else { b.binary(Op::Xor, x, y) };
        let sign = b.binary(Op::AShr, signs, top_bit);
        let ty = if self.numerator_bits == 32 && !self.remainder { ty } else { Type::I32 };
        let magnitude = b.resize(Op::ZExt, magnitude, ty);
        let sign = b.resize(Op::SExt, sign, ty);
        let flipped = b.binary(Op::Xor, magnitude, sign);
        b.binary(Op::Sub, flipped, sign)
    }
}

/// A 24-bit multiply is four times as fast as a full one, but only the vector unit has it. So a
/// product that is the same in all lanes stays, for the scalar unit.
pub fn lower_multiplication(site: &mut Site) -> Option<Lowering> {
    let ty = site.ty(site.value);
    let width = ty.int_width()?;
    let [x, y] = [0, 1].map(|index| site.operand(site.value, index));
    let is_shift = |operand| site.as_int(operand).is_some_and(|it| it.unsigned().is_power_of_two());
    let is_overloaded = site.module.version >= OVERLOADED_MULTIPLY_VERSION;
    if (width <= 16 && site.gpu.has_16_bit_instructions())
        || (width > 32 && !is_overloaded)
        || is_shift(x)
        || is_shift(y)
        || !site.divergence.contains(site.value)
    {
        return None;
    }
    let bits = [site.bits(x)?, site.bits(y)?];
    let signed = bits.iter().any(|it| it.unsigned > MULTIPLIER_BITS);
    if signed && bits.iter().any(|it| it.signed > MULTIPLIER_BITS) {
        return None;
    }
    let multiply = if signed { Intrinsic::AmdMulI24 } else { Intrinsic::AmdMulU24 };
    let product_type = if width > 32 { Type::I64 } else { Type::I32 };
    let value = lanes::map(&mut site.builder(), ty, |b, lane| {
        let operands = [x, y].map(|operand| {
            let operand = lanes::get(b, operand, lane);
            to_i32(b, operand, signed)
        });
        let product = b.call_intrinsic_as(multiply, product_type, &operands);
        b.resize(extension(signed), product, ty.scalar())
    });
    Some(Lowering { value, rule: "amdgpu-mul24" })
}
