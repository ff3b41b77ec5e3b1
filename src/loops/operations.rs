//! Which types and calls have a form for vectors.

use smallvec::{SmallVec, smallvec};

use crate::float::{Format, MathFn};
use crate::ir::{Compound, Flags, Function, Intrinsic, Op, Type, Value};
use crate::library::{MathCall, Spelling};
use crate::loops::machine::{Machine, bits_of};
use crate::math;
use crate::pipeline::Context;

const MOST_PARTS: usize = 4;

fn is_lane(ty: Type) -> bool {
    !ty.is_vector()
        && (ty == Type::PTR
            || matches!(ty.format(), Some(Format::Half | Format::Single | Format::Double))
            || ty.int_width().is_some_and(|bits| bits <= 64))
}

/// The scalars that a value of `ty` is taken apart into. An ABI makes short vectors and structs of
/// complex numbers and of points.
pub fn part_types(function: &Function, ty: Type) -> Option<SmallVec<[Type; MOST_PARTS]>> {
    let parts: SmallVec<_> = match function.module.resolve(ty) {
        Some(Compound::Struct { fields, .. }) if fields.len() <= MOST_PARTS => fields[..].into(),
        _ if ty.is_fixed_vector() && ty.lanes() as usize <= MOST_PARTS => {
            smallvec![ty.scalar(); ty.lanes() as usize]
        }
        _ => smallvec![ty],
    };
    (!parts.is_empty() && parts.iter().all(|&part| is_lane(part))).then_some(parts)
}

/// Whether memory holds values of `ty` as a vector does.
pub fn is_packed(ty: Type) -> bool {
    let bits = bits_of(ty.scalar());
    is_lane(ty.scalar()) && matches!(bits, 8 | 16 | 32 | 64)
}

/// The cost of a call, or of an `frem`, that binade will expand on vectors.
pub fn expansion(
    function: &Function,
    context: &Context,
    machine: &Machine,
    at: Value,
) -> Option<(MathFn, usize)> {
    let math = math::named_function(function, at)?;
    let call = context.environment.math_call(function, at);
    if call.is_some_and(|call| is_instruction(function, machine, at, call)) {
        return None;
    }
    let is_number =
        |&argument: &Value| function.ty(argument) != Type::PTR && is_lane(function.ty(argument));
    math::arguments(function, at).iter().all(is_number).then_some(())?;
    Some((math, math::cost(function, context, at)?))
}

/// What a call becomes on vectors.
pub enum CallKind {
    /// Code, of this cost.
    Expanded(MathFn, usize),
    Intrinsic(Intrinsic),
}

/// What a call, or an `frem`, becomes. A square root may still have to set `errno`.
pub fn call_kind(
    function: &Function,
    context: &Context,
    machine: &Machine,
    at: Value,
) -> Option<CallKind> {
    if let Some((math, cost)) = expansion(function, context, machine, at) {
        return Some(CallKind::Expanded(math, cost));
    }
    let Some(call) = context.environment.math_call(function, at) else {
        let intrinsic = function.intrinsic(at).filter(|it| !matches!(it, Intrinsic::Math(_)))?;
        let fixed = function.call_arguments(at).get(intrinsic.lanewise_arguments()..)?;
        let is_lanewise = intrinsic.lanewise_arguments() > 0
            && fixed.iter().all(|&argument| function.is_constant(argument));
        return is_lanewise.then_some(CallKind::Intrinsic(intrinsic));
    };
    is_instruction(function, machine, at, call).then_some(CallKind::Intrinsic(call.function.into()))
}

fn is_instruction(function: &Function, machine: &Machine, at: Value, call: MathCall) -> bool {
    use MathFn::*;
    match call.function {
        Fabs | Copysign | Fmuladd | Sqrt | Fmin | Fmax => true,
        Minimum | Maximum | Minimumnum | Maximumnum => call.spelling == Spelling::Intrinsic,
        Floor | Ceil | Trunc | Round | Roundeven | Rint | Nearbyint => machine.has_rounding,
        Fma => machine.has_fma && !call.sets_errno,
        Powi => function.is_constant(function.call_arguments(at)[1]),
        _ => false,
    }
}

/// Whether an instruction that touches no memory can run on vectors.
pub fn has_vector_form(
    function: &Function,
    context: &Context,
    machine: &Machine,
    at: Value,
) -> bool {
    let is_call = function.op(at) == Op::Call;
    let operands = function.operands(at).iter().filter(|&&it| function.as_block(it).is_none());
    let values = operands.skip(usize::from(is_call)).chain([&at]);
    let mut types = values.map(|&value| function.ty(value)).filter(|&ty| ty != Type::VOID);
    types.all(|ty| part_types(function, ty).is_some())
        && match function.op(at) {
            Op::Call | Op::FRem => call_kind(function, context, machine, at).is_some(),
            Op::Phi | Op::Br | Op::Switch => true,
            Op::GetElementPtr => function.ty(at) == Type::PTR,
            op => op.is_arithmetic(),
        }
}

pub fn uses_divider(function: &Function, at: Value) -> bool {
    function.op(at) == Op::FDiv || math::named_function(function, at) == Some(MathFn::Sqrt)
}

/// What stands for `at` without its flags. Only a signed conversion is one instruction on x86.
pub fn lanewise_op(function: &Function, at: Value) -> Op {
    let is_signed = function.op(at) == Op::UIToFP
        && function.flags(at).contains(Flags::NNEG)
        && function.ty(function.operand(at, 0)) == Type::I32;
    if is_signed { Op::SIToFP } else { function.op(at) }
}
