//! Advice to LLVM on the loops that hold expansions.

use std::collections::BTreeMap;

use super::plan::Plan;
use super::shape::SimpleLoop;
use crate::analysis::{LoopId, Loops};
use crate::ir::{Block, Function};

/// An inner loop that is unrolled lets the one around it vectorize. LLVM would unroll these, if
/// they still held calls.
const MOST_UNROLLED_TRIPS: usize = 16;
const MOST_UNROLLED_OPERATIONS: usize = 2000;
/// With fewer trips, an interleaved body would hardly run.
const FEWEST_INTERLEAVED_TRIPS: usize = 128;

/// The loop around `id`, if `id` is short enough to be unrolled into it, and how many copies that makes.
pub fn unrolls_into(function: &Function, loops: &Loops, id: LoopId) -> Option<(LoopId, usize)> {
    let parent = loops.get(id).parent?;
    let trips = SimpleLoop::of(function, loops, id)?.trip_count(function, MOST_UNROLLED_TRIPS)?;
    Some((parent, trips.max(1)))
}

/// An expansion is one long chain of dependent operations, so several must run side by side. LLVM
/// counts their constants as registers, and mostly decides against it.
fn interleave_count(operations: usize) -> usize {
    match operations {
        0..=600 => 4,
        601..=1200 => 2,
        _ => 1,
    }
}

/// Says whether it asked for any loop to be interleaved.
pub fn add(function: &mut Function, loops: &Loops, plans: &[Plan]) -> bool {
    let mut has_interleaved = false;
    let mut operations: BTreeMap<LoopId, usize> = BTreeMap::new();
    for plan in plans.iter().filter(|plan| !plan.ty.is_vector()) {
        plan.innermost
            .iter()
            .for_each(|&id| *operations.entry(id).or_default() += plan.operations());
    }
    // An inner loop comes before the one around it.
    while let Some((id, count)) = operations.pop_first() {
        let Some(shape) = SimpleLoop::of(function, loops, id) else { continue };
        match unrolls_into(function, loops, id) {
            Some((parent, trips)) if trips * count <= MOST_UNROLLED_OPERATIONS => {
                advise(
                    function,
                    shape.latch,
                    "llvm.loop.unroll.",
                    r#"!{!"llvm.loop.unroll.full"}"#,
                );
                *operations.entry(parent).or_default() += trips * count;
            }
            _ if shape.trip_count(function, FEWEST_INTERLEAVED_TRIPS).is_some() => {}
            _ => {
                let count = interleave_count(count);
                let property = format!(r#"!{{!"llvm.loop.interleave.count", i32 {count}}}"#);
                advise(function, shape.latch, "llvm.loop.interleave.", &property);
                has_interleaved = true;
            }
        }
    }
    has_interleaved
}

/// Gives a loop `property`, unless the user has said something on `topic` or fixed the
/// vector width, which is also how vectorizing is turned off.
fn advise(function: &mut Function, latch: Block, topic: &str, property: &str) {
    let is_users_word = |reference| {
        let name = function.metadata(reference).and_then(|node| node.operands().next());
        name.is_some_and(|name| name.contains(topic) || name.contains("llvm.loop.vectorize.width"))
    };
    let mut properties = properties(function, latch);
    if !properties.iter().copied().any(is_users_word) {
        properties.push(function.module.keep(property));
        set_properties(function, latch, &properties);
    }
}

/// What the `!llvm.loop` node on `latch` lists after itself.
pub fn properties<'m>(function: &Function<'m>, latch: Block) -> Vec<&'m str> {
    let node = function
        .terminator(latch)
        .and_then(|branch| function.metadata(function.attachments(branch).get("llvm.loop")?));
    node.map_or_else(Vec::new, |node| node.operands().skip(1).collect())
}

pub fn set_properties(function: &mut Function, latch: Block, properties: &[&str]) {
    let node = function
        .add_metadata(|own| format!("distinct !{{{}}}", [&[own], properties].concat().join(", ")));
    let branch = function.terminator(latch).expect("a latch ends in a branch");
    function.set_attachment(branch, "llvm.loop", Some(node));
}
