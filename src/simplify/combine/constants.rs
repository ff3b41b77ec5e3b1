//! Instructions and calls whose operands are all constants.

use smallvec::SmallVec;

use crate::analysis::fold::{Folder, Lane, map_lanes};
use crate::float::{Class, FloatPredicate, MathFn, Round, Shape, Status};
use crate::guard::permission::max_ulp;
use crate::ir::{Builder, Constant, Integer, Intrinsic, Op, Operation, Type, Value};
use crate::library::{Constrained, Exceptions, MathCall, Spelling};
use crate::rewrite::{Rewrite, Rewriter};

type Arguments = SmallVec<[Value; 3]>;

#[inline]
pub fn fold(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let function = &mut *rewriter.function;
    let is_call = function.op(at) == Op::Call;
    let operands = if is_call { function.call_arguments(at) } else { function.operands(at) };
    if !function.is_constant(*operands.first()?) {
        return None;
    }
    let operands = Arguments::from_slice(operands);
    let ty = function.ty(at);
    let mut folder = Folder::new(&rewriter.analysis.environment);
    if !is_call {
        return Rewrite::new(
            "fold-constants",
            folder.fold(function, Operation::of(function, at)?, &operands, ty)?,
        );
    }
    let value = match (rewriter.analysis.math_call(function, at), Constrained::of(function, at)) {
        (Some(call), _) => fold_math(rewriter, at, call, &operands),
        (_, Some(constrained)) => {
            fold_constrained(rewriter, constrained, &operands[..constrained.arity], ty)
        }
        _ => fold_intrinsic(rewriter, at, &operands),
    };
    Rewrite::new("fold-call", value?)
}

fn fold_math(
    rewriter: &mut Rewriter,
    at: Value,
    call: MathCall,
    arguments: &[Value],
) -> Option<Value> {
    let function = &mut *rewriter.function;
    let shape = call.function.shape();
    let head = Operation::Math(call.function);
    let (inputs, pointers) = arguments.split_at(shape.arity());
    let ty = function.ty(at);
    let input_type = function.ty(inputs[0]);
    let mut folder = Folder::new(&rewriter.analysis.environment);
    folder.may_round_calls |= max_ulp(function, rewriter.options, at).is_some_and(|ulp| ulp >= 0.5);
    let first = folder.fold(
        function,
        head,
        inputs,
        if shape == Shape::ToInteger { ty } else { input_type },
    )?;
    if call.sets_errno && folder.has_failed() {
        return None;
    }
    if !shape.has_second_result() {
        return Some(first);
    }
    let int =
        input_type.with_scalar(Type::int(rewriter.analysis.environment.library.triple.int_bits()));
    let stored_type = if shape == Shape::WithFloat { input_type } else { int };
    folder.second_result = true;
    if call.spelling == Spelling::Intrinsic {
        let second = folder.fold(function, head, inputs, function.module.member(ty, 1)?)?;
        return (function.module.member(ty, 0)? == input_type)
            .then(|| function.intern(ty, Constant::Aggregate, &[first, second]));
    }
    let second =
        folder.fold(function, head, inputs, stored_type).filter(|_| rewriter.may_create)?;
    let mut builder = Builder::before(function, at);
    let results = [second, first].into_iter().zip(pointers.iter().rev());
    // C's `sincos` stores both results and returns nothing, so nothing uses what replaces it.
    for (value, &pointer) in results {
        builder.store(value, pointer, 0);
    }
    Some(first)
}

/// The result must not depend on a rounding mode that is unknown, and no exception that can be
/// observed may be lost.
fn fold_constrained(
    rewriter: &mut Rewriter,
    constrained: Constrained,
    arguments: &[Value],
    ty: Type,
) -> Option<Value> {
    let head = constrained.operation;
    let function = &mut *rewriter.function;
    let mut fold = |head, round, ty| {
        let mut folder = Folder::new(&rewriter.analysis.environment);
        folder.round = round;
        folder.fold(function, head, arguments, ty).map(|value| (value, folder.status))
    };
    let (value, mut status) =
        fold(head, constrained.rounding.unwrap_or(Round::TowardNegative), ty)?;
    if constrained.rounding.is_none() && fold(head, Round::TowardPositive, ty)?.0 != value {
        return None;
    }
    if constrained.signals {
        let unordered = fold(Operation::FCmp(FloatPredicate::Uno), Round::NearestTiesToEven, ty)?.0;
        status.set(Status::INVALID_OP, unordered != function.zero(ty));
    }
    if matches!(
        head,
        Operation::Math(
            MathFn::Floor
                | MathFn::Ceil
                | MathFn::Trunc
                | MathFn::Round
                | MathFn::Roundeven
                | MathFn::Nearbyint
        )
    ) {
        status -= Status::INEXACT;
    }
    (status.is_empty() || constrained.exceptions != Exceptions::Strict).then_some(value)
}

/// The intrinsics that are no math functions.
fn fold_intrinsic(rewriter: &mut Rewriter, at: Value, arguments: &[Value]) -> Option<Value> {
    let function = &mut *rewriter.function;
    let intrinsic = function.intrinsic(at)?;
    let ty = function.ty(at);
    let width = ty.int_width().filter(|&width| width <= 128)?;
    let integer = |bits: u128| Some(Lane::Int(Integer::new(width, bits)));
    use Intrinsic::*;
    if !matches!(intrinsic, IsFpClass | FpToSiSat | FpToUiSat | SMin | SMax | UMin | UMax | Abs) {
        return None;
    }
    map_lanes(function, arguments, ty, |lanes| match (intrinsic, lanes) {
        (_, [Lane::Poison, ..] | [_, Lane::Poison]) => Some(Lane::Poison),
        (IsFpClass, &[Lane::Float(x), Lane::Int(mask)]) => {
            integer(x.is(Class::from_bits_truncate(mask.unsigned() as u16)).into())
        }
        (_, &[Lane::Float(x)]) if x.is_nan() || intrinsic == FpToUiSat && x.is_negative() => {
            integer(0)
        }
        (FpToUiSat, &[Lane::Float(x)]) => {
            integer(x.to_unsigned(width, Round::TowardZero).unwrap_or(u128::MAX))
        }
        (FpToSiSat, &[Lane::Float(x)]) => {
            let limit = if x.is_negative() { i128::MIN } else { i128::MAX } >> (128 - width);
            integer(x.to_signed(width, Round::TowardZero).unwrap_or(limit).cast_unsigned())
        }
        (Abs, &[Lane::Int(x), _]) => integer(x.signed().unsigned_abs()),
        (SMin, &[Lane::Int(x), Lane::Int(y)]) => {
            integer(x.signed().min(y.signed()).cast_unsigned())
        }
        (SMax, &[Lane::Int(x), Lane::Int(y)]) => {
            integer(x.signed().max(y.signed()).cast_unsigned())
        }
        (UMin, &[Lane::Int(x), Lane::Int(y)]) => integer(x.unsigned().min(y.unsigned())),
        (UMax, &[Lane::Int(x), Lane::Int(y)]) => integer(x.unsigned().max(y.unsigned())),
        _ => None,
    })
}
