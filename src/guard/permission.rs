//! The two liberties, and whether an instruction may take them.

use crate::float::FastMath;
use crate::ir::{Function, Value};
use crate::pipeline::Options;

pub const DEFAULT_MAX_ULP: f32 = 4.0;

/// Whether `step`, an addition, a subtraction or an `llvm.fmuladd`, may be part of a split sum.
#[expect(dead_code, reason = "the loop optimizer is its first user")]
pub fn may_split(function: &Function, _: &Options, step: Value) -> bool {
    function.fast_math(step).contains(FastMath::REASSOC)
}

/// The error that a math call may have; `None` if it must be the library's.
pub fn max_ulp(function: &Function, options: &Options, call: Value) -> Option<f32> {
    let by_flag = function.fast_math(call).contains(FastMath::AFN).then_some(DEFAULT_MAX_ULP);
    let is_refused = options.strictness.refused_at(function, call).contains(FastMath::AFN);
    options.max_ulp.or(by_flag).filter(|_| !is_refused)
}
