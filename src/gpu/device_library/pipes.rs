//! OpenCL's pipes have a function for each packet size that is a power of two, up to 128 bytes.

use crate::ir::{Attributes, Builder, Function, Header, Value};
use crate::pipeline::Context;

const RULE: &str = "sized-pipe";

pub fn is_pipe_call(name: &str) -> bool {
    matches!(name, "__read_pipe_2" | "__read_pipe_4" | "__write_pipe_2" | "__write_pipe_4")
}

pub fn specialize(function: &mut Function, context: &mut Context, at: Value) -> Option<()> {
    let environment = context.environment;
    let name = function
        .callee_name(at)
        .filter(|name| is_pipe_call(name) && context.options.allows(RULE))?;
    environment
        .replaceable_callee(function, at)
        .filter(|_| environment.allows_builtin(function, name))?;
    let [passed @ .., size, align] = function.call_arguments(at) else { return None };
    let size =
        function.as_int(*size).filter(|&size| Some(size) == function.as_int(*align))?.unsigned();
    let sized = format!("{name}_{size}");
    let fits = size.is_power_of_two() && size <= 128 && name.ends_with(&passed.len().to_string());
    (fits && (environment.library.prelink || function.module.find(&sized).is_some()))
        .then_some(())?;

    let passed = passed.to_vec();
    let attributes = function.call(at)?.attributes;
    let types: Vec<_> = passed.iter().map(|&argument| function.ty(argument)).collect();
    let header = Header::new(function.ty(at), &types, Attributes::NONE);
    let mut builder = Builder::before(function, at);
    let callee = builder.declare(&sized, &header)?;
    let call = builder.call_global(callee, &passed);
    builder.call_mut(call)?.attributes = attributes;
    context.applied(function, at, RULE, "The packet is moved by the function for its size.");
    function.replace(at, call);
    Some(())
}
