//! What the loop optimizer asks: what a call costs on vectors, and the call on vectors.

use smallvec::SmallVec;

use super::site::{Site, named_function};
use super::{heat, remarks};
use crate::analysis::Loops;
use crate::float::{MathFn, Shape};
use crate::ir::{Attributes, Builder, Function, Header, Memory, Op, Type, Value};
use crate::library::LANES_PREFIX;
use crate::pipeline::Context;

/// The operations for each register of arguments, if `call` may be expanded and surely will be once
/// it is [on lanes](call_on_lanes). An `frem` counts as a call, and so does an `lgamma` whose
/// `signgam` nobody reads, though LLVM takes it to write memory.
pub fn cost(function: &Function, context: &Context, call: Value) -> Option<usize> {
    if context.triple().is_gpu() || !context.options.allows(remarks::RULE) {
        return None;
    }
    let site = Site::of(function, context, call).ok()?;
    let task = site.special_task(function).unwrap_or(site.general_task(function));
    Some(site.recipe(function, task).ok()?.operations)
}

/// Whether a loop waits for `call`, and its scalar code answers sooner than any vector's.
pub fn is_quickest_alone(function: &Function, loops: &Loops, call: Value) -> bool {
    named_function(function, call) == Some(MathFn::Tanh)
        && function.ty(call) == Type::FLOAT
        && heat::is_recurrent(function, loops, call)
}

/// An argument for the lanes whose result nobody wants. It is on the function's fast path, and
/// raises no exception. An integer argument takes 0.
pub fn harmless_argument(function: MathFn) -> f64 {
    if function == MathFn::Acosh { 2.0 } else { 0.5 }
}

/// The function of `call`, which has a [`cost`], with its permission and place, on fixed vectors.
/// `arguments` has no pointers: `sincos` and `frexp` give a struct of two vectors.
pub fn call_on_lanes(builder: &mut Builder, call: Value, arguments: &[Value]) -> Value {
    let module = builder.module;
    let math = named_function(builder, call).expect("a math call");
    let parameters: SmallVec<[Type; 2]> = arguments.iter().map(|&x| builder.ty(x)).collect();
    let ty = parameters[0];
    let pair = |second| module.types.structure(&[ty, second]).expect("room for one more type");
    let result = match math.shape() {
        Shape::WithFloat => pair(ty),
        Shape::WithInteger => pair(ty.with_scalar(Type::I32)),
        Shape::ToInteger => ty.with_scalar(builder.ty(call)),
        _ => ty,
    };
    let mut name = format!("{LANES_PREFIX}{}", math.name());
    for ty in parameters.iter().chain((math.shape() == Shape::ToInteger).then_some(&result)) {
        name.extend([".", &ty.intrinsic_suffix()]);
    }
    let pure = format!("nounwind willreturn {}", Memory::empty().attribute(module.version));
    let header = Header::new(result, &parameters, Attributes(module.keep(pure)));
    let callee = builder.declare(&name, &header).expect("a name that only binade uses");
    let on_lanes = builder.call_global(callee, arguments);

    // A permission is a flag, an attachment or a quoted attribute.
    let original = builder.data(call).clone();
    let takes_flags = builder.takes_fast_math(Op::Call, result);
    let attributes = builder.call(call).map_or(Attributes::NONE, |data| data.attributes);
    let data = builder.data_mut(on_lanes);
    data.attachments = original.attachments;
    if takes_flags {
        data.fast_math = original.fast_math;
    }
    builder.call_mut(on_lanes).expect("a call").attributes =
        attributes.edited(module, |attribute| attribute.name.starts_with('"'), "");
    on_lanes
}
