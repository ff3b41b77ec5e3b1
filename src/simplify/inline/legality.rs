//! Whether inlining keeps a program's meaning. Whether it pays is the caller's question.

use crate::ir::{Attribute, Function, Intrinsic, Op, Tail, Value};

const FORBIDDING: [&str; 10] = [
    "noinline",
    "noipa",
    "naked",
    "optnone",
    "presplitcoroutine",
    "returns_twice",
    "\"dontcall-error\"",
    "\"dontcall-warn\"",
    "\"instrument-function-entry\"",
    "\"instrument-function-exit\"",
];

/// Parameters that are more than the value passed.
const SPECIAL_PARAMETERS: [&str; 4] = ["byval", "inalloca", "preallocated", "swifterror"];

/// Whether the definition `callee` can be inlined anywhere at all.
pub fn is_inlinable(callee: &Function) -> bool {
    let module = callee.module;
    let header = callee.header();
    let is_special = |attribute: Attribute| SPECIAL_PARAMETERS.contains(&attribute.name);
    !is_replaceable(callee)
        && !header.attributes.iter(module).any(|attribute| FORBIDDING.contains(&attribute.name))
        && !header.parameters.iter().flat_map(|one| one.attributes.written()).any(is_special)
        && !["gc ", "prologue "].iter().any(|word| header.suffix.contains(word))
        && !callee.has_block_addresses()
        && callee.all_instructions().all(|instruction| can_move(callee, instruction))
}

/// Whether the linker or the loader may put another body in its place.
fn is_replaceable(callee: &Function) -> bool {
    callee.module.find(callee.name).map(|id| callee.global(id)).is_some_and(|global| {
        global.is_interposable()
            || !global.is_local()
                && !global.has_linkage(&["dso_local", "hidden", "protected"])
                && callee.module.flag("SemanticInterposition") == Some("i32 1")
    })
}

fn can_move(callee: &Function, instruction: Value) -> bool {
    match callee.op(instruction) {
        Op::Alloca => {
            callee.block_of(instruction) == Some(callee.entry())
                && callee.flags(instruction).is_empty()
                && callee.operands(instruction).iter().all(|&count| callee.is_constant(count))
        }
        Op::Call => {
            let name = callee.callee_name(instruction).unwrap_or_default();
            callee.call(instruction).is_some_and(|call| call.tail != Tail::MustTail)
                && name != callee.name
                && !callee.calls(instruction, Intrinsic::VaStart)
                && !callee.calls(instruction, Intrinsic::OfFrame)
                && !callee.call_has(instruction, "returns_twice")
                && !callee.call_has(instruction, "noduplicate")
        }
        Op::Unknown | Op::Invoke | Op::CallBr | Op::IndirectBr | Op::Resume | Op::VaArg => false,
        op => !op.is_pad(),
    }
}

/// Whether `call` may be replaced by the body of `callee`, for which [`is_inlinable`] holds.
pub fn can_inline_at<'m>(caller: &Function<'m>, call: Value, callee: &Function<'m>) -> bool {
    let Some(data) = caller.call(call) else { return false };
    let header = callee.header();
    let fixed = if header.variadic { header.parameters.len() } else { usize::MAX };
    let arguments =
        caller.call_arguments(call).iter().take(fixed).map(|&argument| caller.ty(argument));
    let may_unwind = |inner: Value| {
        callee.op(inner) == Op::Call
            && !callee.call_has(inner, "nounwind")
            && callee.intrinsic(inner).is_none()
    };
    let fits_control = match caller.op(call) {
        Op::Call => data.tail != Tail::MustTail,
        Op::Invoke => {
            callee.has_attribute("nounwind") || !callee.all_instructions().any(may_unwind)
        }
        _ => false,
    };
    fits_control
        && caller.name != callee.name
        && data.bundles.is_empty()
        && !data.attributes.has(caller.module, "noinline")
        && data.convention == header.convention
        && header.has_prototype(caller.ty(call), arguments)
        && compiles_alike(caller, callee)
}

/// Whether an attribute changes what the instructions of its function mean or become.
fn governs_code(attribute: &Attribute) -> bool {
    let name = attribute.name.trim_matches('"');
    let prefixes =
        ["sanitize_", "no-builtin", "denormal", "aarch64_", "amdgpu-ieee", "amdgpu-dx10"];
    prefixes.iter().any(|prefix| name.starts_with(prefix))
        || name.ends_with("-fp-math")
        || matches!(
            name,
            "strictfp"
                | "null_pointer_is_valid"
                | "noimplicitfloat"
                | "speculative_load_hardening"
                | "target-cpu"
                | "use-soft-float"
        )
        || !attribute.is_known()
}

fn compiles_alike<'m>(caller: &Function<'m>, callee: &Function<'m>) -> bool {
    // Any code may do without an assumption, as it must under a caller's pragma.
    let is_waived = |attribute: &Attribute| {
        attribute.name.ends_with("-fp-math\"") && caller.attribute(attribute.name) == Some("false")
    };
    let governing = |function: &Function<'m>| {
        let attributes = function.header().attributes.iter(function.module).filter(governs_code);
        let attributes = attributes.filter(|attribute| !is_waived(attribute));
        let mut texts: Vec<_> = attributes.map(|attribute| attribute.text).collect();
        texts.sort_unstable();
        texts
    };
    let features = |function: &Function<'m>| {
        let list = function.attribute("\"target-features\"").unwrap_or_default();
        list.split(',').filter(|feature| feature.starts_with('+'))
    };
    let vector_width = |function: &Function| {
        let width = function.attribute("\"min-legal-vector-width\"");
        width.and_then(|bits| bits.parse().ok()).unwrap_or(u32::MAX)
    };
    governing(caller) == governing(callee)
        && features(callee).all(|needed| features(caller).any(|feature| feature == needed))
        && vector_width(callee) <= vector_width(caller)
}
