//! `dce`: deletes instructions that have no effect and no use.

use crate::ir::{Function, Value};
use crate::library::{Environment, is_removable};
use crate::pipeline::Context;

pub fn run(function: &mut Function, context: &mut Context) {
    let unused = function
        .all_instructions()
        .filter(|&instruction| function.use_count(instruction) == 0)
        .collect();
    erase_if_dead(function, &context.environment, unused);
}

/// Erases those of `candidates` that are dead, and whatever that leaves dead.
pub fn erase_if_dead(
    function: &mut Function,
    environment: &Environment,
    mut candidates: Vec<Value>,
) {
    while let Some(value) = candidates.pop() {
        if function.use_count(value) == 0
            && function.block_of(value).is_some()
            && is_removable(function, environment, value)
        {
            candidates.extend(function.operands(value));
            function.erase(value);
        }
    }
}
