//! `amdgpu-usenative`: the `native_` forms of the functions that the user names.

use smallvec::SmallVec;

use crate::float::{Format, MathFn};
use crate::ir::{Builder, Function, Type, Value};
use crate::library::{Identity, Style};
use crate::pipeline::Context;
use crate::remark::{Effect, RemarkKind};

const RULE: &str = "use-native";

pub fn use_native(function: &mut Function, context: &mut Context) {
    if !context.options.use_native.is_empty() && context.options.allows(RULE) {
        let instructions: Vec<_> = function.all_instructions().collect();
        for at in instructions {
            replace(function, context, at);
        }
    }
}

fn replace(function: &mut Function, context: &mut Context, at: Value) -> Option<()> {
    let call = context
        .environment
        .math_call(function, at)
        .filter(|call| call.spelling.is_device_library())?;
    let is_named = |math: MathFn| {
        context.options.use_native.iter().any(|name| name == "all" || name == math.name())
    };
    let is_split = call.function == MathFn::Sincos;
    let parts = if is_split { &[MathFn::Sin, MathFn::Cos][..] } else { &[call.function] };
    let arguments = SmallVec::<[Value; 2]>::from_slice(function.call_arguments(at));
    let inputs = &arguments[..call.function.shape().arity()];
    let ty = function.ty(at);
    let style = Style::like(function, at, call);
    let types: SmallVec<[Type; 2]> = inputs.iter().map(|&input| function.ty(input)).collect();
    let native = |math| Identity { function: math, spelling: call.spelling, native: true };
    let is_possible = ty.format() == Some(Format::Single)
        && parts
            .iter()
            .all(|&math| context.environment.can_call(function, native(math), &types, style));
    (is_possible && (is_named(call.function) || parts.iter().all(|&math| is_named(math))))
        .then_some(())?;

    if let Some(remark) = context.remark(function, at, RemarkKind::Applied, RULE) {
        remark.message = format!(
            "`{}` uses the GPU's native form, whose accuracy is not specified.",
            call.function.name()
        );
        remark.effect = Effect::Rounding;
    }
    let mut builder = Builder::before(function, at);
    builder.defaults.fast_math = builder.fast_math(at);
    let value = native(parts[0]).emit(&mut builder, ty, inputs, style)?;
    if is_split {
        let cosine = native(MathFn::Cos).emit(&mut builder, ty, inputs, style)?;
        builder.store(cosine, arguments[1], 0);
    }
    function.replace(at, value);
    Some(())
}
