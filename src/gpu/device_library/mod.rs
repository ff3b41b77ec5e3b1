//! `amdgpu-simplifylib` and `amdgpu-usenative`: calls of OpenCL's and HIP's device library.

mod intrinsics;
mod native;
mod pipes;

pub use native::use_native;

use crate::ir::{Function, Op, Value};
use crate::pipeline::Context;
use crate::rewrite::Rewriter;
use crate::simplify::combine::{Step, combine, merge_sincos, rewrite_until_done};

/// A part of every name in the library.
pub const CLUES: &[&str] = &["@_Z", "__ocml_", "_pipe_"];

pub fn simplify(function: &mut Function, context: &mut Context) {
    let is_library_call = |rewriter: &Rewriter, at: Value| {
        let is_library = |name: &str| {
            name.starts_with("_Z") || name.starts_with("__ocml_") || pipes::is_pipe_call(name)
        };
        rewriter.function.op(at) == Op::Call
            && rewriter.function.callee_name(at).is_some_and(is_library)
    };
    let mut has_math = false;
    rewrite_until_done(function, context, true, is_library_call, |rewriter, context, at| {
        has_math |= rewriter.analysis.math_call(rewriter.function, at).is_some();
        match combine(rewriter, at).or_else(|| intrinsics::replace(rewriter, at)) {
            None => pipes::specialize(rewriter.function, context, at)
                .map_or(Step::Kept, |()| Step::Done),
            Some(rewrite) => Step::Rewritten(rewrite),
        }
    });
    if has_math {
        merge_sincos(function, context, true);
    }
}
