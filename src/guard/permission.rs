//! The two liberties, and whether an instruction may take them.
//!
//! Without the guard, `reassoc` and `afn` grant them. The guard leaves neither where it means
//! something, and marks a permission with a flag that means nothing on its instruction. Flags are
//! the one thing that LLVM intersects when it merges two instructions: metadata and call attributes
//! pass to the survivor, so a denied operation would gain them, and sinking drops them.

use crate::float::{FastMath, MathFn};
use crate::ir::{Function, Op, Value};
use crate::library::LANES_PREFIX;
use crate::pipeline::Options;

pub const DEFAULT_MAX_ULP: f32 = 4.0;

/// The flags that grant them.
pub const LIBERTIES: FastMath = FastMath::REASSOC.union(FastMath::AFN);

/// On an addition, which is no function to approximate.
pub(super) const SPLIT_MARK: FastMath = FastMath::AFN;
/// On a call, which is no division.
pub(super) const ULP_MARK: FastMath = FastMath::ARCP;
/// On a call that can have no flags, as it gives its results through memory.
pub(super) const ULP_ATTRIBUTE: &str = "\"binade-ulp\"";

/// Whether `step`, an addition, a subtraction or an `llvm.fmuladd`, may be part of a split sum.
pub fn may_split(function: &Function, options: &Options, step: Value) -> bool {
    if uses_marks(function, options) {
        function.fast_math(step).contains(SPLIT_MARK)
    } else {
        granted(function, options, step).contains(FastMath::REASSOC)
    }
}

/// The error that a math call may have; `None` if it must be the library's.
pub fn max_ulp(function: &Function, options: &Options, call: Value) -> Option<f32> {
    let is_permitted = if uses_marks(function, options) {
        function.fast_math(call).contains(ULP_MARK)
            || function.call_has(call, ULP_ATTRIBUTE)
            || function.callee_name(call).is_some_and(|name| name.starts_with(LANES_PREFIX))
    } else {
        granted(function, options, call).contains(FastMath::AFN)
    };
    is_permitted.then(|| options.max_ulp.unwrap_or(DEFAULT_MAX_ULP))
}

/// The flag that gives a new call the permission to be approximate.
pub fn approximating_flag(function: &Function, options: &Options) -> FastMath {
    if uses_marks(function, options) { ULP_MARK } else { FastMath::AFN }
}

/// The flags of `at` in IR that has no marks, and those that binade's options stand for.
pub(super) fn granted(function: &Function, options: &Options, at: Value) -> FastMath {
    let asked = options.granted_everywhere();
    if asked.is_empty() {
        return function.fast_math(at);
    }
    function.fast_math(at) | (asked - denied_by(options.strictness.refused_at(function, at)))
}

/// What a strict entry with these flags denies. A split sum has its products fused.
pub(super) fn denied_by(listed: FastMath) -> FastMath {
    if listed.contains(FastMath::CONTRACT) { listed | FastMath::REASSOC } else { listed }
}

/// Whether `at` could be a step of a sum.
pub(super) fn adds(function: &Function, at: Value) -> bool {
    matches!(function.op(at), Op::FAdd | Op::FSub) || function.calls(at, MathFn::Fmuladd)
}

/// A GPU keeps `afn` and `arcp` for what they mean.
pub(super) fn uses_marks(function: &Function, options: &Options) -> bool {
    options.is_guarded() && !crate::target::Triple::parse(function.module.triple).is_gpu()
}
