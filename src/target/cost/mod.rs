//! Prices instructions for a processor, by type and by flags.

mod tables;

use self::tables::{GENERIC, NO, Row, Work};
use super::amdgpu::Gpu;
use super::{Arch, Processor};
use crate::float::{FastMath, MathFn};
use crate::ir::{Combiner, Function, Intrinsic, Op, Type, Value};

/// In the time of one simple integer instruction.
pub type Cost = i64;

/// A call of a small function, such as one of the math library's.
const CALL: Cost = 10;

/// Processors that have AVX, which no level of the psABI has without AVX2.
#[rustfmt::skip]
const FIRST_AVX: [&str; 8] =
    ["sandybridge", "corei7-avx", "ivybridge", "core-avx-i", "btver2", "bdver1", "bdver2", "bdver3"];

#[derive(Clone, Copy)]
pub struct CostModel<'m> {
    processor: Processor<'m>,
    rows: &'static [Row],
    level: u8,
    /// The width of the vectors worth making; 0 if none are.
    pub vector_bits: u32,
}

impl<'m> CostModel<'m> {
    pub fn new(function: &Function<'m>, processor: Processor<'m>) -> CostModel<'m> {
        let (rows, level, vector_bits) = match processor.triple.arch {
            Arch::X86 | Arch::X86_64 => {
                let level = x86_level(&processor);
                (tables::X86, level.unwrap_or(0), level.map_or(0, |it| x86_bits(&processor, it)))
            }
            Arch::AArch64 => {
                let has_half = processor.feature("fullfp16") == Some(true);
                (
                    tables::AARCH64,
                    if has_half { tables::FULL_FP16 } else { 0 },
                    processor.vector_bits(),
                )
            }
            Arch::AmdGpu => {
                let is_any = |names: &[&str]| names.iter().any(|it| processor.cpu.starts_with(it));
                let (level, bits) = match Gpu::of(function).has_16_bit_instructions() {
                    false => (0, 0),
                    _ if is_any(&["gfx90a", "gfx94", "gfx95"]) => (tables::PACKED_FLOAT, 64),
                    _ if is_any(&["gfx9", "gfx1"]) => (tables::PACKED_HALF, 32),
                    _ => (tables::HALF, 32),
                };
                (tables::AMDGPU, level, bits)
            }
            _ => (GENERIC, 0, 0),
        };
        CostModel { processor, rows, level, vector_bits }
    }

    pub fn instruction(&self, function: &Function, instruction: Value) -> Cost {
        let op = function.op(instruction);
        let ty = function.ty(instruction);
        let operands = function.operands(instruction);
        let lane = |index| function.as_int(index).map_or(u32::MAX, |it| it.unsigned() as u32);
        match (op, operands) {
            (Op::Store, &[value, _]) => self.memory(function.ty(value)),
            (Op::Load, _) => self.memory(ty),
            (Op::ExtractElement, &[vector, index]) => self.lane(function.ty(vector), lane(index)),
            (Op::InsertElement, &[_, _, index]) => self.lane(ty, lane(index)),
            (Op::ShuffleVector, &[source, ..]) => function
                .shuffle_mask(instruction)
                .map_or(1, |mask| self.shuffle(function.ty(source), &mask)),
            (Op::Call, &[.., vector])
                if let Some(combiner) = Combiner::of_reduction(function, instruction) =>
            {
                self.reduction(combiner, function.ty(vector), function.fast_math(instruction))
            }
            (Op::GetElementPtr, [_, indices @ ..]) => {
                indices.iter().any(|&index| !function.is_constant(index)).into()
            }
            (Op::Br, [_])
            | (Op::Alloca | Op::Unreachable | Op::ExtractValue | Op::InsertValue, _) => 0,
            (Op::Switch, _) => (operands.len() as Cost / 2).ilog2().into(),
            (Op::AtomicRmw | Op::CmpXchg | Op::Fence, _) => CALL,
            _ => self.operation(function, instruction, |ty| ty, function.fast_math(instruction)),
        }
    }

    /// The price of an operation on each lane, if its types were changed by `shape`.
    pub fn operation(
        &self,
        function: &Function,
        instruction: Value,
        shape: impl Fn(Type) -> Type,
        flags: FastMath,
    ) -> Cost {
        let op = function.op(instruction);
        let ty = shape(function.ty(instruction));
        let operands = function.operands(instruction);
        let source = || shape(function.ty(operands[0]));
        let constant = || function.as_int(operands[1]).map(|number| number.unsigned());
        match op {
            Op::Phi | Op::Freeze => 0,
            Op::ICmp | Op::FCmp => self.arithmetic(op, source(), flags),
            Op::UDiv | Op::URem if constant().is_some_and(u128::is_power_of_two) => {
                self.work(Work::Add, ty)
            }
            _ if op.is_int_division() && constant().is_some() => {
                self.work(Work::Multiply, ty) + 3 * self.work(Work::Add, ty)
            }
            Op::Shl | Op::LShr | Op::AShr if constant().is_some() => self.work(Work::Add, ty),
            _ if op.is_cast() => self.cast(op, source(), ty),
            _ if op.is_call() => match function.intrinsic(instruction) {
                Some(intrinsic) => self.intrinsic(intrinsic, ty, flags),
                None => CALL + function.call_arguments(instruction).len() as Cost,
            },
            _ => self.arithmetic(op, ty, flags),
        }
    }

    fn arithmetic(&self, op: Op, ty: Type, flags: FastMath) -> Cost {
        let work = match op {
            Op::Mul => Work::Multiply,
            Op::Shl | Op::LShr | Op::AShr => Work::Shift,
            Op::ICmp => Work::Compare,
            Op::Select => Work::Select,
            Op::FAdd | Op::FSub | Op::FMul => Work::FloatAdd,
            Op::FCmp => Work::FloatCompare,
            Op::FNeg => Work::Sign,
            Op::FDiv if flags.contains(FastMath::ARCP | FastMath::AFN) => Work::Reciprocal,
            Op::FDiv => Work::FloatDivide,
            Op::FRem => Work::Transcendental,
            _ if op.is_int_division() => Work::Divide,
            _ if op.is_int_binary() => Work::Add,
            _ => return 1,
        };
        self.work(work, ty)
    }

    pub fn intrinsic(&self, intrinsic: Intrinsic, ty: Type, flags: FastMath) -> Cost {
        use Intrinsic::*;
        use MathFn::*;
        let is_fused = || ty.format().is_some_and(|format| self.processor.has_fma(format));
        let work = match intrinsic {
            _ if intrinsic.is_marker() => return 0,
            Expect | ExpectWithProbability | ObjectSize => return 0,
            Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => return CALL / 2,
            Math(Fma | Fmuladd) if is_fused() || self.is_gpu() => Work::FloatAdd,
            Math(Fmuladd) => return 2 * self.work(Work::FloatAdd, ty),
            Fshl | Fshr => return 2 * self.work(Work::Shift, ty) + self.work(Work::Add, ty),
            Math(Canonicalize) => Work::FloatAdd,
            Math(Fabs) => Work::Sign,
            Math(Copysign) => Work::CopySign,
            Math(Sqrt) => Work::Sqrt,
            Math(Floor | Ceil | Trunc | Rint | Nearbyint | Round | Roundeven) => Work::Round,
            Math(Fmin | Fmax) if flags.contains(FastMath::NNAN) => Work::FloatCompare,
            Math(Fmin | Fmax | Minimumnum | Maximumnum) => Work::MinNum,
            Math(Minimum | Maximum) => Work::Minimum,
            Math(_) => Work::Transcendental,
            SMin | SMax | UMin | UMax | Abs => Work::MinMax,
            SAddSat | UAddSat | SSubSat | USubSat => Work::Saturate,
            Ctpop | Ctlz | Cttz | BitReverse => Work::CountBits,
            Bswap => Work::Permute,
            _ => return self.registers(ty),
        };
        self.work(work, ty)
    }

    fn cast(&self, op: Op, from: Type, to: Type) -> Cost {
        let narrower = if from.scalar_bits() < to.scalar_bits() { from } else { to };
        let (work, deciding) = match op {
            Op::Trunc if !to.is_vector() => return 0,
            Op::ZExt if (from, to) == (Type::I32, Type::I64) => return 0,
            Op::Trunc | Op::ZExt | Op::SExt => (Work::Resize, narrower),
            Op::FPTrunc | Op::FPExt => (Work::FloatResize, narrower),
            Op::SIToFP => (Work::Convert, from),
            Op::FPToSI => (Work::Convert, to),
            Op::UIToFP => (Work::ConvertUnsigned, from),
            Op::FPToUI => (Work::ConvertUnsigned, to),
            _ => {
                let changes_registers = from.is_floating() != to.is_floating() && !from.is_vector();
                return (changes_registers && !self.is_gpu()).into();
            }
        };
        self.work_in(work, deciding, self.registers(from).max(self.registers(to)))
    }

    pub fn memory(&self, ty: Type) -> Cost {
        // GPUs move up to four registers at once. An odd length takes an access for each set bit.
        let whole = if self.is_gpu() { bits(ty).div_ceil(128).into() } else { self.registers(ty) };
        whole.max(ty.lanes().count_ones().into())
    }

    /// Moving one lane in or out. The first lane of a float vector is the scalar's own register.
    pub fn lane(&self, ty: Type, lane: u32) -> Cost {
        let offset = lane.saturating_mul(bits(ty.scalar()));
        let is_in_upper_half = self.vector_bits > 128 && offset % self.vector_bits >= 128;
        let register = if self.is_gpu() { 32 } else { 128 };
        let is_first = offset.is_multiple_of(register) && (ty.is_floating() || self.is_gpu());
        let moving = if is_first { 0 } else { self.rate(Work::Lane, ty).unwrap_or(1) };
        moving + Cost::from(is_in_upper_half)
    }

    /// A `shufflevector` of two vectors of type `source`.
    pub fn shuffle(&self, source: Type, mask: &[Option<u32>]) -> Cost {
        let lanes = source.lanes();
        let result = source.vector(mask.len() as u32);
        let picks = || mask.iter().zip(0..).filter_map(|(from, to)| Some(((*from)?, to)));
        let uses_both = picks().any(|(from, _)| from < lanes) && picks().any(|(it, _)| it >= lanes);
        let work = match (picks().all(|(from, to)| from % lanes == to), uses_both) {
            (true, false) => return 0,
            (true, true) => Work::Blend,
            (false, false) => Work::Permute,
            (false, true) => Work::PermuteTwo,
        };
        self.rate(work, result).unwrap_or(1) * self.registers(result)
    }

    /// A tree of halvings, or lane by lane where the order of rounding must be kept.
    pub fn reduction(&self, combiner: Combiner, ty: Type, flags: FastMath) -> Cost {
        let step = |ty| match combiner.operation() {
            Ok(op) => self.arithmetic(op, ty, flags),
            Err(intrinsic) => self.intrinsic(intrinsic, ty, flags),
        };
        if combiner.rounds() && !flags.contains(FastMath::REASSOC) {
            return Cost::from(ty.lanes()) * (step(ty.scalar()) + self.lane(ty, 1));
        }
        let halving = |level: u32| {
            let whole = ty.vector(2 << level);
            let half = ty.vector(1 << level);
            let is_split = self.registers(whole) > self.registers(half);
            let moving =
                if is_split { 0 } else { self.rate(Work::Permute, ty).unwrap_or(1).min(1) };
            moving + step(if level == 0 { ty.scalar() } else { half })
        };
        let levels = ty.lanes().min(1 << 30).next_power_of_two().ilog2();
        (0..levels).map(halving).sum::<Cost>() + self.lane(ty, 0)
    }

    fn is_gpu(&self) -> bool {
        self.processor.triple.arch == Arch::AmdGpu
    }

    fn registers(&self, ty: Type) -> Cost {
        let count = match self.vector_bits {
            _ if !ty.is_vector() => 1,
            _ if self.is_gpu() => ty.lanes().div_ceil(2),
            0 => ty.lanes(),
            256 if self.level == tables::AVX && !ty.is_floating() => bits(ty).div_ceil(128),
            register => bits(ty).div_ceil(register),
        };
        count.into()
    }

    fn rate(&self, work: Work, ty: Type) -> Option<Cost> {
        let mut rows = GENERIC.iter().chain(self.rows);
        let (_, _, scalar, vector) = rows.rfind(|row| row.0 == work && row.1 <= self.level)?;
        let column = bits(ty.scalar()).max(8).next_power_of_two().ilog2() as usize - 3;
        let rate = match (ty.is_vector(), column) {
            (true, _) if self.vector_bits == 0 && !self.is_gpu() => NO,
            (true, _) => *vector.get(column)?,
            // Wide integers and x87 numbers take a few instructions; fp128 takes calls.
            (false, 4..) if ty.scalar_bits() == Some(128) && ty.is_floating() => NO,
            (false, 4..) => scalar[3].saturating_mul(2),
            (false, _) => scalar[column],
        };
        (rate != NO).then_some(rate.into())
    }

    fn work(&self, work: Work, ty: Type) -> Cost {
        self.work_in(work, ty, self.registers(ty))
    }

    fn work_in(&self, work: Work, ty: Type, registers: Cost) -> Cost {
        match self.rate(work, ty) {
            Some(rate) => rate * registers,
            None if !ty.is_vector() => CALL,
            None => {
                let moving = 2 * self.rate(Work::Lane, ty).unwrap_or(0);
                Cost::from(ty.lanes()) * (self.work(work, ty.scalar()) + moving) - moving
            }
        }
    }
}

fn bits(ty: Type) -> u32 {
    ty.scalar_bits().unwrap_or(64).saturating_mul(ty.lanes())
}

/// Each feature implies those before it, whether or not the list says so. `None` without SSE2.
fn x86_level(processor: &Processor) -> Option<u8> {
    let has = |names: &[&str]| names.iter().any(|name| processor.has_x86_feature(name));
    let has_first_avx = FIRST_AVX.contains(&processor.cpu) && processor.feature("avx").is_none();
    let levels = [
        (tables::AVX512, has(&["avx512f", "avx512vl", "avx512dq", "avx512bw"])),
        (tables::AVX2, has(&["avx2"])),
        (tables::AVX, has(&["avx"]) || has_first_avx),
        (tables::SSE4, has(&["sse4.1", "sse4.2"])),
        (0, has(&["sse2"]) || matches!(processor.cpu, "pentium4" | "core2")),
    ];
    let is_off =
        processor.feature("sse2") == Some(false) || processor.feature("sse") == Some(false);
    levels.into_iter().find(|&(_, is_reached)| is_reached && !is_off).map(|(level, _)| level)
}

/// Intel's processors slow down for 512-bit vectors, so those are used only on request.
fn x86_bits(processor: &Processor, level: u8) -> u32 {
    let widest = match level {
        tables::AVX512 => 512,
        tables::AVX | tables::AVX2 => 256,
        _ => 128,
    };
    let usual = if processor.cpu.starts_with("znver") { 512 } else { 256 };
    processor.preferred_bits.unwrap_or(usual).clamp(128, widest)
}
