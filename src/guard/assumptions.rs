//! What stands for fast-math flags without being one: attributes of functions and of values, and
//! `llvm.fmuladd`.

use crate::float::{Class, FastMath};
use crate::ir::{Attribute, Attributes, Builder, Function, Memory, Module, Op, Value};

/// With these the code generator treats every instruction of a function as flagged.
const FUNCTION_ATTRIBUTES: [(&str, FastMath); 6] = [
    ("\"no-nans-fp-math\"", FastMath::NNAN),
    ("\"no-infs-fp-math\"", FastMath::NINF),
    ("\"no-signed-zeros-fp-math\"", FastMath::NSZ),
    ("\"approx-func-fp-math\"", FastMath::AFN),
    ("\"less-precise-fpmad\"", FastMath::CONTRACT),
    (UNSAFE, FastMath::PERMISSIONS),
];

/// Up to LLVM 21, this lets the back end reassociate, and fold tests, whatever the flags say.
pub const UNSAFE: &str = "\"unsafe-fp-math\"";

/// What the attributes of a function and of its parameters say of all its instructions.
pub fn of_function(function: &Function) -> FastMath {
    let header = function.header();
    let values = header.parameters.iter().map(|one| one.attributes);
    let of_values: FastMath = values.chain([header.result_attributes]).map(of_value).collect();
    of_values | of_attributes(function.module, header.attributes)
}

/// The flags that a function's own attributes amount to.
pub fn of_attributes<'m>(module: &'m Module<'m>, attributes: Attributes<'m>) -> FastMath {
    let set = attributes.iter(module).filter(|attribute| attribute.value == "true");
    let known = set.filter_map(|set| FUNCTION_ATTRIBUTES.iter().find(|known| known.0 == set.name));
    known.map(|&(_, flags)| flags).collect()
}

/// The flags that a value's `nofpclass` amounts to.
pub fn of_value(attributes: Attributes) -> FastMath {
    let (excluded, mut flags) = (attributes.excluded_classes(), FastMath::empty());
    flags.set(FastMath::NNAN, excluded.intersects(Class::NAN));
    flags.set(FastMath::NINF, excluded.intersects(Class::INF));
    flags
}

/// Removes the function attributes that would put `flags` back on an instruction.
pub fn withdraw_from_function(function: &mut Function, flags: FastMath) {
    let must_go = |name: &str| {
        name == UNSAFE && !flags.is_empty()
            || FUNCTION_ATTRIBUTES.iter().any(|known| known.0 == name && known.1.intersects(flags))
    };
    let (module, attributes) = (function.module, function.header().attributes);
    if attributes.iter(module).any(|attribute| must_go(attribute.name)) {
        function.header_mut().attributes = attributes.edited(module, |old| !must_go(old.name), "");
    }
}

/// Lets the function's own result and parameters be what `flags` rules out.
pub fn withdraw_from_header(function: &mut Function, flags: FastMath) {
    let mut header = function.header().clone();
    let parameters = header.parameters.iter_mut().map(|one| &mut one.attributes);
    if withdraw(function.module, &mut header.result_attributes, parameters, flags) {
        *function.header_mut() = header;
    }
}

/// As [`withdraw_from_header`], for a call.
pub fn withdraw_from_call(function: &mut Function, at: Value, flags: FastMath) {
    let Some(mut call) = function.call(at).cloned() else { return };
    let arguments = call.argument_attributes.iter_mut();
    if withdraw(function.module, &mut call.result_attributes, arguments, flags)
        && let Some(old) = function.call_mut(at)
    {
        *old = call;
    }
}

/// Says whether that changed anything. Other classes in a `nofpclass` may have been inferred from
/// the same assumption, so they go too.
fn withdraw<'a, 'm>(
    module: &'m Module<'m>,
    result: &'a mut Attributes<'m>,
    parameters: impl Iterator<Item = &'a mut Attributes<'m>>,
    flags: FastMath,
) -> bool {
    let mut is_changed = false;
    for attributes in parameters.chain([result]) {
        if of_value(*attributes).intersects(flags) {
            let (excluded, mut kept) = (attributes.excluded_classes(), FastMath::empty());
            kept.set(FastMath::NNAN, excluded.contains(Class::NAN));
            kept.set(FastMath::NINF, excluded.contains(Class::INF));
            *attributes = with_exclusions(module, *attributes, kept - flags);
            is_changed = true;
        }
    }
    is_changed
}

/// `attributes`, with the `nofpclass` that `flags` call for in place of their own.
pub fn with_exclusions<'m>(
    module: &'m Module<'m>,
    attributes: Attributes<'m>,
    flags: FastMath,
) -> Attributes<'m> {
    let added = match (flags.contains(FastMath::NNAN), flags.contains(FastMath::NINF)) {
        (true, true) => "nofpclass(nan inf)",
        (true, false) => "nofpclass(nan)",
        (false, true) => "nofpclass(inf)",
        (false, false) => "",
    };
    attributes.edited(module, |old| old.name != "nofpclass", added)
}

/// Says of a math call that it touches no memory.
pub fn ignore_errno(function: &mut Function, call: Value) {
    let module = function.module;
    let is_other =
        |old: &Attribute| Attributes(old.text).memory(module).is_all() && old.name != "memory";
    let pure = Memory::empty().attribute(module.version);
    if let Some(call) = function.call_mut(call) {
        call.attributes = call.attributes.edited(module, is_other, &pure);
    }
}

/// Turns a call of `llvm.fmuladd` into a product and a sum that round separately.
pub fn unfuse(function: &mut Function, call: Value) {
    let &[left, right, addend] = function.call_arguments(call) else { return };
    let mut builder = Builder::before(function, call);
    builder.defaults.fast_math = builder.fast_math(call);
    let product = builder.binary(Op::FMul, left, right);
    let sum = builder.binary(Op::FAdd, product, addend);
    function.replace(call, sum);
}
