//! What an instruction does besides giving its result.

use super::ComplexCall;
use super::constrained::{Constrained, Exceptions};
use super::environment::Environment;
use super::names::Spelling;
use crate::ir::{Flags, Function, Intrinsic, Op, Value};

/// Whether `call` surely returns and writes nothing.
fn is_harmless_call(function: &Function, environment: &Environment, call: Value) -> bool {
    if let Some(math) = environment.math_call(function, call) {
        return !math.sets_errno
            && (math.spelling == Spelling::Intrinsic
                || !math.function.shape().has_second_result());
    }
    if let Some(constrained) = Constrained::of(function, call) {
        return constrained.exceptions != Exceptions::Strict;
    }
    function.intrinsic(call).is_some_and(Intrinsic::is_pure)
        || !function.call_memory(call).may_write()
            && function.call_has(call, "nounwind")
            && (function.call_has(call, "willreturn")
                || ComplexCall::of(function, environment, call).is_some())
            && !function.call_has(call, "strictfp")
            && function.call(call).is_some_and(|data| data.bundles.is_empty())
            && function.callee(call).is_some()
}

/// Whether `instruction` may be deleted once nothing uses it.
pub fn is_removable(function: &Function, environment: &Environment, instruction: Value) -> bool {
    match function.op(instruction) {
        Op::Phi | Op::Alloca => true,
        Op::Load => !function.flags(instruction).intersects(Flags::VOLATILE | Flags::ATOMIC),
        Op::Call => is_harmless_call(function, environment, instruction),
        op => op.is_arithmetic(),
    }
}

/// Whether control may fail to reach the instruction after this one.
pub fn may_trap_or_stall(
    function: &Function,
    environment: &Environment,
    instruction: Value,
) -> bool {
    match function.op(instruction) {
        Op::Call => {
            let is_marker = function.intrinsic(instruction).is_some_and(Intrinsic::is_marker);
            let returns = function.call_has(instruction, "nounwind")
                && function.call_has(instruction, "willreturn");
            !(is_marker
                || returns
                || environment.math_call(function, instruction).is_some()
                || is_harmless_call(function, environment, instruction))
        }
        Op::Load | Op::Store => function.flags(instruction).contains(Flags::VOLATILE),
        op => !op.is_arithmetic() && !matches!(op, Op::Phi | Op::Alloca),
    }
}
