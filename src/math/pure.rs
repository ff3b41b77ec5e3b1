//! `pure-calls`: takes memory out of the library calls that only seem to need it. Done early, that
//! lets LLVM keep their operands and results in registers, and `loops` vectorize them.

use crate::float::MathFn;
use crate::guard::{assumptions, permission};
use crate::ir::{Builder, Function, Type, Value};
use crate::library::{ComplexCall, Identity, MathCall, Spelling, Style};
use crate::pipeline::Context;

const RULE: &str = "return-results";

/// A function that names none of these has nothing for the pass.
pub const CLUES: &[&str] = &["@__mul", "@__div", "@frexp", "@sincos"];

pub fn run(function: &mut Function, context: &mut Context) {
    if context.triple().is_gpu() || !context.options.allows(RULE) {
        return;
    }
    let environment = context.environment;
    let calls: Vec<_> =
        function.all_instructions().filter(|&at| function.op(at).is_call()).collect();
    for at in calls {
        if ComplexCall::of(function, &environment, at).is_some_and(|it| it.function.is_arithmetic())
        {
            assumptions::ignore_errno(function, at);
        }
        match environment.math_call(function, at).filter(|call| call.spelling == Spelling::C) {
            Some(call @ MathCall { function: MathFn::Frexp, .. }) => {
                frexp(function, context, at, call)
            }
            Some(MathCall { function: MathFn::Sincos, sets_errno: false, .. }) => {
                sincos(function, context, at)
            }
            _ => {}
        }
    }
}

fn frexp(function: &mut Function, context: &mut Context, at: Value, call: MathCall) {
    let &[x, exponent] = function.call_arguments(at) else { return };
    let intrinsic =
        Identity { function: MathFn::Frexp, spelling: Spelling::Intrinsic, native: false };
    let style = Style::like(function, at, call);
    let has_type =
        [Type::FLOAT, Type::DOUBLE].contains(&function.ty(x)) && context.triple().int_bits() == 32;
    if !has_type || !context.environment.can_call(function, intrinsic, &[function.ty(x)], style) {
        return;
    }
    context.applied(function, at, RULE, "`frexp` returns its exponent, which is then stored");
    let mut builder = Builder::before(function, at);
    let both = builder.call_intrinsic(MathFn::Frexp, &[x]);
    let [fraction, whole] = [0, 1].map(|index| builder.extract_value(both, index));
    builder.store(whole, exponent, 0);
    function.replace(at, fraction);
}

/// `inline-math`, or else the back end, joins the two again.
fn sincos(function: &mut Function, context: &mut Context, at: Value) {
    let &[x, sine, cosine] = function.call_arguments(at) else { return };
    let environment = context.environment;
    let parts = [(MathFn::Sin, sine), (MathFn::Cos, cosine)];
    let is_callable = |&(math, _): &(MathFn, Value)| {
        environment.spelling_for(function, math, &[function.ty(x)], Style::PURE).is_some()
    };
    if permission::max_ulp(function, context.options, at).is_none()
        || !parts.iter().all(is_callable)
    {
        return;
    }
    context.applied(
        function,
        at,
        RULE,
        "`sincos` became `sin` and `cos`, whose results are stored",
    );
    let mut builder = Builder::before(function, at);
    builder.defaults.fast_math = permission::approximating_flag(&builder, context.options);
    for (math, place) in parts {
        let result =
            environment.emit(&mut builder, math, &[x], Style::PURE).expect("it is callable");
        builder.store(result, place, 0);
    }
    function.erase(at);
}
