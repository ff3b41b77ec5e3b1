//! `inline-math`: replaces calls to math functions with straight-line code that LLVM vectorizes.
//!
//! [`policy`] chooses the calls, [`functions`] holds the mathematics, written over a [`formula`],
//! and [`far`] deals with huge angles. [`hints`] then advises LLVM on the loops that changed.

#[rustfmt::skip]
mod coefficients;
mod far;
mod formula;
mod functions;
mod hints;
mod interval;
mod lanes;
mod numerics;
mod plan;
mod policy;
mod remarks;
mod shape;

use crate::analysis::{Analysis, Loops};
use crate::guard::assumptions::UNSAFE;
use crate::ir::{Function, Value};
use crate::library::identify;
use crate::pipeline::Context;
use far::retry;
use plan::Plan;

#[allow(unused_imports, reason = "the loop optimizer is their first user")]
pub use lanes::{call_on_lanes, cost, harmless_argument};

pub fn run(function: &mut Function, context: &mut Context) {
    if context.triple().is_gpu() || !context.options.allows(remarks::RULE) {
        return;
    }
    let calls: Vec<Value> = function
        .all_instructions()
        .filter(|&call| names_a_costly_function(function, call))
        .collect();
    if calls.is_empty() {
        return;
    }
    let analysis = Analysis::new(context.environment);
    let loops = Loops::new(function, analysis.dominators(function));
    let mut plans = policy::choose(function, context, &calls, &analysis, &loops);
    if plans.is_empty() {
        return;
    }
    if function.has_attribute(UNSAFE) {
        let attributes = function.header().attributes;
        function.header_mut().attributes =
            attributes.edited(function.module, |old| old.name != UNSAFE, "");
    }
    context.findings.has_interleaved_loops |= hints::add(function, &loops, &plans);
    retry::prepare(function, &context.environment, &loops, &mut plans);
    Plan::carry_out(function, &context.environment, plans);
}

/// Whether a call names a function that is no single instruction, be it allowed to or not.
fn names_a_costly_function(function: &Function, call: Value) -> bool {
    function.callee_name(call).and_then(identify).is_some_and(|found| !found.function.is_exact())
}
