//! `amdgpu-codegenprepare`: turns divisions, roots and the like into the GPU's own instructions,
//! as far as `!fpmath`, the flags and the denormal mode allow.

mod divergence;
mod division;
mod fract;
mod integer;
mod lanes;
mod quotient;
mod root;
mod select;

use std::ops::{Deref, DerefMut};

use crate::analysis::Analysis;
use crate::float::{Class, DenormalMode, Format, MathFn};
use crate::ir::{Builder, Function, Op, Value};
use crate::library::Spelling;
use crate::pipeline::Context;
use crate::remark::RemarkKind;
use crate::rewrite::{Rewriter, rule_named};
use crate::simplify::dce::erase_if_dead;
use crate::target::Arch;
use crate::target::amdgpu::Gpu;
use divergence::Divergence;
use integer::Bits;

pub fn run(function: &mut Function, context: &mut Context) {
    // Every sequence here counts on rounding to nearest, and raises exceptions of its own.
    if context.triple().arch != Arch::AmdGpu || context.environment.strict {
        return;
    }
    let analysis = Analysis::new(context.environment);
    let blocks = analysis.dominators(function).reverse_postorder();
    let instructions: Vec<_> =
        blocks.iter().flat_map(|&block| function.instructions(block)).collect();
    let gpu = Gpu::of(function);
    let divergence = Divergence::new(function);
    let Some(&value) = instructions.first() else { return };
    let mut site = Site { function, context, analysis, gpu, divergence, value };
    for &value in &instructions {
        site.visit(value, select::fold);
    }
    // Users come first: they still see what is known of their operands, and may absorb them.
    for &value in instructions.iter().rev() {
        site.visit(value, |site| match site.op(site.value) {
            Op::FDiv => division::lower(site),
            Op::Call => root::lower_square_root(site).or_else(|| fract::lower(site)),
            Op::Mul => integer::lower_multiplication(site),
            op if op.is_int_division() => integer::lower_division(site),
            _ => None,
        });
    }
}

/// What stands in for an instruction.
struct Lowering {
    value: Value,
    rule: &'static str,
}

/// The instruction that is being lowered. Dereferences to its function.
struct Site<'s, 'm, 'c> {
    function: &'s mut Function<'m>,
    context: &'s mut Context<'c>,
    analysis: Analysis<'c>,
    gpu: Gpu,
    divergence: Divergence,
    value: Value,
}

impl<'m> Deref for Site<'_, 'm, '_> {
    type Target = Function<'m>;

    fn deref(&self) -> &Function<'m> {
        self.function
    }
}

impl DerefMut for Site<'_, '_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.function
    }
}

impl<'m> Site<'_, 'm, '_> {
    fn visit(&mut self, value: Value, lower: impl FnOnce(&mut Self) -> Option<Lowering>) {
        self.value = value;
        if self.block_of(value).is_none() || !lanes::can_split(self.ty(value)) {
            return;
        }
        let mark = self.value_count();
        let Some(lowering) = lower(self) else { return };
        if !self.permits(lowering.rule) {
            return self.erase_since(mark);
        }
        self.report(RemarkKind::Applied, lowering.rule);
        let operands = self.operands(value).to_vec();
        self.function.replace(value, lowering.value);
        erase_if_dead(self.function, &self.context.environment, operands);
    }

    /// Whether the instruction meets the needs that `rule` declares.
    fn permits(&mut self, rule: &str) -> bool {
        let mut rewriter = Rewriter {
            function: self.function,
            analysis: &self.analysis,
            may_create: true,
            options: self.context.options,
        };
        rewriter.permit(rule, self.value).is_some()
    }

    fn miss(&mut self, rule: &'static str) {
        self.report(RemarkKind::Missed, rule);
    }

    fn report(&mut self, kind: RemarkKind, rule: &str) {
        let rule = rule_named(rule).expect("a rule of rules/amdgpu.rules");
        let mut flags = rule.forms[0].flags();
        if kind == RemarkKind::Applied {
            flags &= self.fast_math(self.value);
        }
        self.context.rule_remark(self.function, self.value, kind, rule, flags);
    }

    fn builder(&mut self) -> Builder<'_, 'm> {
        Builder::before(self.function, self.value)
    }

    /// In ULP.
    fn allowed_error(&self, instruction: Value) -> f32 {
        self.accuracy(instruction).unwrap_or(0.0)
    }

    /// The function that a call to one of LLVM's intrinsics computes.
    fn intrinsic(&self, value: Value) -> Option<MathFn> {
        let call = self.analysis.math_call(self.function, value)?;
        (call.spelling == Spelling::Intrinsic).then_some(call.function)
    }

    fn square_root_operand(&self, value: Value) -> Option<Value> {
        (self.intrinsic(value)? == MathFn::Sqrt).then(|| self.call_arguments(value)[0])
    }

    fn keeps_subnormals(&self, format: Format) -> bool {
        self.analysis.environment.denormals(format) == DenormalMode::IEEE
    }

    fn flushes_floats(&self) -> bool {
        self.analysis.environment.flushes_floats()
    }

    fn may_be_subnormal(&self, value: Value) -> bool {
        !self.flushes_floats() && self.classes(value).intersects(Class::SUBNORMAL)
    }

    fn classes(&self, value: Value) -> Class {
        self.analysis.facts(self.function, value, self.value).classes
    }

    fn bits(&self, value: Value) -> Option<Bits> {
        let width = self.ty(value).int_width()?;
        let facts = self.analysis.integer(self.function, value, self.value)?;
        Some(Bits {
            unsigned: width - facts.leading_zeros(),
            signed: width + 1 - facts.sign_bits(),
        })
    }
}
