//! The thin layer over each processor's instructions. Every operation here has a portable form, and
//! gives the same bits in all its forms.

use super::formula::{Bits, Operand, Real};
use super::numerics::two_to;
use crate::float::{Format, MathFn};
use crate::ir::Op;
use crate::target::{Arch, Processor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instructions {
    pub has_fma: bool,
    pub register_bits: u32,
    /// Whether `floor` and its kin are instructions.
    pub rounds: bool,
    /// Whether vectors of 32-bit integers have a maximum.
    pub has_integer_maximum: bool,
    /// Whether vectors of 64-bit integers can be shifted with their sign, and converted.
    converts_long_integers: bool,
    /// Whether `llvm.minnum` is one instruction. On x86, a comparison with a select is.
    has_minnum: bool,
}

impl Instructions {
    pub fn of(processor: Processor, format: Format) -> Instructions {
        let is_neon = processor.triple.arch == Arch::AArch64;
        let has_sse4 = ["sse4.1", "avx"].iter().any(|name| processor.has_x86_feature(name));
        Instructions {
            has_fma: processor.has_fma(format),
            register_bits: processor.vector_bits().max(128),
            rounds: is_neon || has_sse4,
            has_integer_maximum: is_neon || has_sse4,
            converts_long_integers: is_neon || processor.has_x86_feature("avx512dq"),
            has_minnum: is_neon,
        }
    }
}

impl<'f> Real<'f> {
    /// The smaller of two that are no NaN, and not zeros of opposite sign.
    pub fn at_most(self, limit: impl Operand<Self>) -> Self {
        let limit = limit.like(self);
        if self.formula.setting.instructions.has_minnum {
            self.call(MathFn::Fmin, &[limit])
        } else {
            self.below(limit).select(self, limit)
        }
    }

    /// The larger, likewise.
    pub fn at_least(self, limit: impl Operand<Self>) -> Self {
        let limit = limit.like(self);
        if self.formula.setting.instructions.has_minnum {
            self.call(MathFn::Fmax, &[limit])
        } else {
            self.above(limit).select(self, limit)
        }
    }

    pub fn clamped(self, low: f64, high: f64) -> Self {
        self.at_least(low).at_most(high)
    }

    /// As a signed integer, for a whole number. One that does not fit gives some integer.
    pub fn to_integer(self, width: u32) -> Bits<'f> {
        let f = self.formula;
        let ty = f.ty.with_scalar(crate::ir::Type::int(width));
        f.bits(f.build(|builder| {
            let integer = builder.cast(Op::FPToSI, self.value, ty);
            builder.unary(Op::Freeze, integer)
        }))
    }
}

impl<'f> Bits<'f> {
    /// The signed number in the place of the sign and the exponent field.
    pub fn top_field(self) -> Real<'f> {
        let f = self.formula;
        let position = f.fraction_bits();
        let converts = f.setting.instructions.converts_long_integers || !f.ty.is_vector();
        if converts || f.setting.format == Format::Single {
            return self.shift_keeping_sign(position).converted();
        }
        let origin = two_to(position);
        let sign = 1 << (f.sign_bit() - position);
        ((self >> position) ^ (f.bits_of(origin) | sign)).real() - (origin + sign as f64)
    }
}
