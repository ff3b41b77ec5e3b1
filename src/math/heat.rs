//! How a call runs: seldom, or with each iteration waiting for it.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::analysis::Loops;
use crate::ir::{Block, Dominators, Function, Intrinsic, Value};

/// Whether `call` is marked as cold, or a branch in its loop as seldom leading to it.
pub fn is_cold(function: &Function, dominators: &Dominators, loops: &Loops, call: Value) -> bool {
    const MOST_STEPS: usize = 16;
    let start = function.block_of(call);
    let innermost = start.and_then(|block| loops.of(block));
    let above = std::iter::successors(start, |&block| dominators.parent(block));
    let mut in_loop = above.take(MOST_STEPS).take_while(|&block| loops.of(block) == innermost);
    function.has_attribute("cold")
        || function.call(call).is_some() && function.call_has(call, "cold")
        || in_loop.any(|block| is_unlikely(function, block).unwrap_or(false))
}

/// Whether the one branch to `block` expects to go elsewhere, 100 times to 1.
fn is_unlikely(function: &Function, block: Block) -> Option<bool> {
    let mut predecessors = function.predecessors(block);
    let branch =
        function.terminator(predecessors.next().filter(|_| predecessors.next().is_none())?)?;
    let &[condition, if_true, _] = function.operands(branch) else { return None };
    let is_taken = function.as_block(if_true)? == block;
    if let [taken, other] = function.branch_weights(branch)[..] {
        let (own, other) = if is_taken { (taken, other) } else { (other, taken) };
        return Some(100 * own < other);
    }
    // The front end writes `__builtin_expect(c, k)` as `llvm.expect(c, k) != 0`.
    let predicate = function.int_predicate(condition)?;
    let &[hint, right] = function.operands(condition) else { return None };
    let expected = function
        .calls(hint, Intrinsic::Expect)
        .then(|| function.as_int(*function.call_arguments(hint).get(1)?))??;
    Some(predicate.holds(expected, function.as_int(right)?) != is_taken)
}

/// Whether `call` needs its own result of an earlier iteration, by a short chain.
pub fn is_recurrent(function: &Function, loops: &Loops, call: Value) -> bool {
    const MOST_VISITS: usize = 200;
    let loop_of = |value| function.block_of(value).and_then(|block| loops.of(block));
    let Some(innermost) = loop_of(call) else { return false };
    let mut pending = VecDeque::from([call]);
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop_front().filter(|_| seen.len() < MOST_VISITS) {
        let inside = function.operands(value).iter().filter(|&&it| loop_of(it) == Some(innermost));
        pending.extend(inside.filter(|&&operand| seen.insert(operand)));
    }
    seen.contains(&call)
}
