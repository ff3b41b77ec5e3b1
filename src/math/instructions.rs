//! The thin layer over each processor's instructions. For one target, every operation here gives the
//! same bits on scalars and on vectors of any width.

use super::formula::{Bits, Formula, Operand, Real};
use super::numerics::{Whole, two_to};
use super::registers::by_registers;
use crate::float::{Format, MathFn};
use crate::ir::{Intrinsic, Op, Type};
use crate::target::{Arch, Processor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instructions {
    pub has_fma: bool,
    /// No more than the function prefers.
    pub register_bits: u32,
    has_avx2: bool,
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
        let preferred = processor.preferred_bits;
        let limit = if processor.feature("evex512") == Some(false) { Some(256) } else { preferred };
        let widest = processor.vector_bits().min(limit.unwrap_or(u32::MAX));
        Instructions {
            has_fma: processor.has_fma(format),
            register_bits: 1 << widest.max(128).ilog2(),
            has_avx2: processor.has_x86_feature("avx2"),
            rounds: is_neon || has_sse4,
            has_integer_maximum: is_neon || has_sse4,
            converts_long_integers: is_neon || processor.has_x86_feature("avx512dq"),
            has_minnum: is_neon,
        }
    }

    pub fn has_avx512(self) -> bool {
        self.register_bits == 512
    }

    /// How many numbers one instruction chooses from, by an index in each lane.
    pub fn permuted_rows(self, format: Format) -> Option<usize> {
        match (self.register_bits, format) {
            _ if !self.has_fma => None,
            (512, _) => Some(1024 / format.bits() as usize),
            (256, Format::Single) if self.has_avx2 => Some(8),
            _ => None,
        }
    }
}

impl<'f> Formula<'f> {
    fn fills_avx512(&self) -> bool {
        self.setting.instructions.has_avx512()
            && self.ty.lanes() * self.setting.format.bits() >= 512
    }

    /// An instruction of AVX-512 on all lanes, in the current rounding mode.
    fn unmasked<'a>(&'a self, intrinsic: Intrinsic, operands: &[Real]) -> Real<'a> {
        const CURRENT_MODE: i128 = 4;
        let size = 512 / self.setting.format.bits();
        let operands: Vec<_> = operands.iter().map(|x| x.value).collect();
        self.real(self.build(|builder| {
            let all_lanes = builder.int_constant(Type::int(size), -1);
            let mode = builder.int_constant(Type::I32, CURRENT_MODE);
            by_registers(builder, &operands, size, |builder, pieces| {
                let arguments = [pieces, &[pieces[0], all_lanes, mode]].concat();
                vec![builder.call_intrinsic(intrinsic, &arguments)]
            })[0]
        }))
    }
}

impl<'f> Whole<'f> {
    /// `x * 2^self`, where that and `x` are normal numbers.
    pub fn scale(self, x: Real<'f>) -> Real<'f> {
        let f = x.formula;
        if f.fills_avx512() {
            let scale = f.by_format(Intrinsic::X86ScaleFloats, Intrinsic::X86ScaleDoubles);
            return f.unmasked(scale, &[x, self.value]);
        }
        (x.bits() + self.field()).real()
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

    /// `1 / sqrt(self)` to 14 bits, where the architecture fixes every one of them.
    pub fn rough_reciprocal_root(self) -> Option<Self> {
        let f = self.formula;
        f.setting.instructions.has_avx512().then_some(())?;
        let bits = f.setting.format.bits();
        Some(f.real(f.build(|builder| {
            if !f.ty.is_vector() {
                let intrinsic = f.by_format(Intrinsic::X86FloatRoot, Intrinsic::X86DoubleRoot);
                let x = builder.splat(f.ty.vector(128 / bits), self.value);
                let all_lanes = builder.int_constant(Type::int(8), -1);
                let roots = builder.call_intrinsic(intrinsic, &[x, x, x, all_lanes]);
                return builder.extract_element(roots, 0);
            }
            let intrinsic = f.by_format(Intrinsic::X86FloatRoots, Intrinsic::X86DoubleRoots);
            let all_lanes = builder.int_constant(Type::int(512 / bits), -1);
            by_registers(builder, &[self.value], 512 / bits, |builder, x| {
                vec![builder.call_intrinsic(intrinsic, &[x[0], x[0], all_lanes])]
            })[0]
        })))
    }

    /// The `e` that puts `self / 2^e` between `start` and twice that, and an integer whose fraction
    /// field counts the encodings from `start` to that mantissa. `self` is a positive normal number
    /// below the last binade.
    pub fn exponent_from(self, start: f64) -> (Self, Bits<'f>) {
        let f = self.formula;
        if f.fills_avx512() {
            let moved = self.bits() + (f.bits_of(1.0) - f.bits_of(start));
            let extract = f.by_format(Intrinsic::X86FloatExponents, Intrinsic::X86DoubleExponents);
            return (f.unmasked(extract, &[moved.real()]), moved);
        }
        let above = self.bits() - f.bits_of(start);
        (above.top_field(), above)
    }

    /// As a signed integer, for a whole number. One that does not fit gives some integer.
    pub fn to_integer(self, width: u32) -> Bits<'f> {
        let f = self.formula;
        let ty = f.ty.with_scalar(Type::int(width));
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
