//! Folds calls of C's string, memory, output and integer functions, for `instcombine`.

mod compare;
mod contents;
mod copy;
mod numbers;
mod output;
mod search;
mod site;

use self::site::Site;
use crate::ir::{Function, Intrinsic, Value};
use crate::pipeline::Context;

/// Gives what takes the place of the call's result. If nothing does, what it made is erased.
type Fold = fn(&mut Site, &str) -> Option<Value>;

/// Whether `call` was replaced.
pub fn simplify(function: &mut Function, context: &mut Context, call: Value) -> bool {
    let environment = context.environment;
    let Some(name) = function.callee_name(call) else { return false };
    let Some((rule, fold)) = fold_for(name, function.intrinsic(call)) else { return false };
    let is_standard = if function.intrinsic(call).is_some() {
        environment.replaceable_callee(function, call).is_some()
    } else {
        environment.is_standard_c_call(function, call)
    };
    if !is_standard || !context.options.allows(rule) {
        return false;
    }
    let mark = function.value_count();
    let was_changed = function.changed;
    let Some(result) = fold(&mut Site::new(function, environment, call), name) else {
        function.erase_since(mark);
        function.changed = was_changed;
        return false;
    };
    let message = format!("a call of `{name}` is simplified by what is known of its operands");
    context.applied(function, call, rule, &message);
    if function.ty(result) == function.ty(call) {
        function.replace_uses(call, result);
    }
    function.erase(call);
    true
}

fn fold_for(name: &str, intrinsic: Option<Intrinsic>) -> Option<(&'static str, Fold)> {
    Some(match name {
        "strlen" | "strnlen" | "wcslen" => ("string-length", search::length),
        "memchr" | "memrchr" | "strchr" | "strrchr" => ("string-search", search::character),
        "strspn" | "strcspn" | "strpbrk" | "strstr" => ("string-search", search::string),
        "strcmp" | "strncmp" | "memcmp" | "bcmp" => ("string-compare", compare::fold),
        "memcpy" | "mempcpy" | "memmove" | "memset" | "bcopy" | "bzero" | "__memcpy_chk"
        | "__memmove_chk" | "__memset_chk" => ("memory-copy", copy::memory),
        "strcpy" | "stpcpy" | "strcat" | "strncat" => ("string-copy", copy::whole_string),
        "strncpy" | "stpncpy" => ("string-copy", copy::padded_string),
        "memccpy" => ("memory-copy", copy::up_to_character),
        "strlcpy" => ("string-copy", copy::truncated_string),
        "strndup" => ("string-copy", copy::duplicate),
        "printf" | "fprintf" | "puts" | "fputs" | "fwrite" => ("print", output::to_stream),
        "sprintf" | "snprintf" => ("print", output::to_buffer),
        "abs" | "labs" | "llabs" | "ffs" | "ffsl" | "ffsll" | "fls" | "flsl" | "flsll"
        | "isdigit" | "isascii" | "toascii" => ("integer-function", numbers::arithmetic),
        "atoi" | "atol" | "atoll" | "strtol" | "strtoll" | "strtoul" | "strtoull" => {
            ("parse-integer", numbers::parse)
        }
        _ if matches!(
            intrinsic,
            Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)
        ) =>
        {
            ("memory-copy", copy::intrinsic)
        }
        _ => return None,
    })
}
