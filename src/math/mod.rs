//! `inline-math`: replaces calls to math functions with code, on scalars and on vectors alike.
//!
//! [`policy`] chooses the calls and a [`recipe`] for each. [`functions`] holds the mathematics,
//! written over a [`formula`]. [`expand`] puts the ordinary path in place, behind a [`screen`] that
//! sends rare arguments to a [`shared`] copy of the whole function.

mod budget;
#[rustfmt::skip]
mod coefficients;
pub mod complex;
mod expand;
mod formula;
mod functions;
mod heat;
mod instructions;
mod lanes;
mod lookup;
mod numerics;
mod pair;
mod policy;
pub mod pure;
mod recipe;
mod registers;
mod remarks;
mod screen;
mod shared;
mod site;
#[rustfmt::skip]
mod tables;

use crate::guard::assumptions::UNSAFE;
use crate::ir::{Function, Value};
use crate::pipeline::Context;

pub use lanes::{call_on_lanes, cost, harmless_argument, is_quickest_alone};
pub use site::{arguments, named_function};

/// Whether `at` has an expansion that needs no liberty.
pub fn is_expanded_exactly(function: &Function, at: Value) -> bool {
    named_function(function, at).is_some_and(|it| it.is_exact() && functions::has_expansion(it))
}

pub fn run(function: &mut Function, context: &mut Context) {
    if context.triple().is_gpu() || !context.options.allows(remarks::RULE) {
        return;
    }
    let is_candidate = |&at: &Value| {
        site::named_function(function, at)
            .is_some_and(|math| !math.is_exact() || functions::has_expansion(math))
    };
    let calls: Vec<Value> = function.all_instructions().filter(is_candidate).collect();
    if calls.is_empty() {
        return;
    }
    let plans = policy::choose(function, context, &calls);
    if !plans.is_empty() && function.has_attribute(UNSAFE) {
        let attributes = function.header().attributes;
        function.header_mut().attributes =
            attributes.edited(function.module, |old| old.name != UNSAFE, "");
    }
    expand::carry_out(function, &plans);
}
