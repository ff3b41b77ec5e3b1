//! Library calls that the back end compiles as well by itself become intrinsics.

use smallvec::SmallVec;

use crate::float::{FastMath, MathFn};
use crate::ir::{Builder, Function, Type, Value};
use crate::library::{Environment, Identity, MathCall, Spelling, Style};
use crate::rewrite::{Rewrite, Rewriter};

pub fn replace(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let function = &*rewriter.function;
    let environment = &rewriter.analysis.environment;
    let call = rewriter
        .analysis
        .math_call(function, at)
        .or_else(|| environment.broadcasting_call(function, at))
        .or_else(|| approximate_native_root(function, environment, at))?;
    let ty = function.ty(at);
    let flags = function.fast_math(at);
    let is_larger_than_call = matches!(
        call.function,
        MathFn::Exp | MathFn::Log | MathFn::Log10 | MathFn::Exp2 | MathFn::Log2
    ) && !flags.contains(FastMath::AFN);
    if !call.spelling.is_device_library()
        || call.function.shape().has_second_result()
        || function.call(at)?.attributes.has(function.module, "noinline")
        || is_larger_than_call && function.has_attribute("minsize")
    {
        return None;
    }
    let arguments = SmallVec::<[Value; 3]>::from_slice(function.call_arguments(at));
    let types: SmallVec<[Type; 3]> =
        arguments.iter().map(|&argument| ty.with_scalar(function.ty(argument))).collect();
    let intrinsic =
        Identity { spelling: Spelling::Intrinsic, function: call.function, native: false };
    let style = Style::like(function, at, call);
    environment.can_call(function, intrinsic, &types, style).then_some(())?;

    let mut builder = Builder::before(rewriter.function, at);
    builder.defaults.fast_math = flags;
    builder.defaults.accuracy = builder.accuracy(at);
    let widen = |argument: Value| {
        if builder.ty(argument).is_vector() { argument } else { builder.splat(ty, argument) }
    };
    let arguments: SmallVec<[Value; 3]> = arguments.into_iter().map(widen).collect();
    Rewrite::new("call-to-intrinsic", intrinsic.emit(&mut builder, ty, &arguments, style)?)
}

/// The library's `native_sqrt` scales subnormals, and the intrinsic with `afn` is one instruction.
fn approximate_native_root(
    function: &Function,
    environment: &Environment,
    at: Value,
) -> Option<MathCall> {
    let identity = environment.library.identity(function, function.callee(at)?)?;
    let is_plain = identity.native
        && identity.function == MathFn::Sqrt
        && function.fast_math(at).contains(FastMath::AFN)
        && !environment.is_strict_call(function, at)
        && environment.replaceable_callee(function, at).is_some()
        && environment.allows_builtin(function, "native_sqrt");
    is_plain.then_some(MathCall {
        function: MathFn::Sqrt,
        spelling: identity.spelling,
        sets_errno: false,
    })
}
