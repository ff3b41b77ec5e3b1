//! What this pass needs to know about one loop, as the front end wrote it.

use rustc_hash::FxHashSet;

use crate::analysis::{LoopId, Loops};
use crate::ir::{Block, Function, Integer, Op, Value};

/// Larger loops are not examined, which keeps the time linear in deep nests.
const MOST_BLOCKS: usize = 256;

/// A loop that is entered by one edge, repeated by one and left by one.
pub struct SimpleLoop {
    pub blocks: Vec<Block>,
    pub entry: Block,
    pub header: Block,
    pub latch: Block,
    pub exiting: Block,
    pub exit: Block,
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

impl SimpleLoop {
    pub fn of(function: &Function, loops: &Loops, id: LoopId) -> Option<SimpleLoop> {
        let (header, is_inside) =
            (loops.get(id).header, |block: &Block| loops.contains(id, *block));
        let (mut blocks, mut seen) = (vec![header], FxHashSet::from_iter([header]));
        for visited in 0.. {
            let Some(&block) = blocks.get(visited) else { break };
            blocks.extend(
                function.successors(block).filter(|next| is_inside(next) && seen.insert(*next)),
            );
            if blocks.len() > MOST_BLOCKS {
                return None;
            }
        }
        let edges =
            blocks.iter().flat_map(|&from| function.successors(from).map(move |to| (from, to)));
        let (exiting, exit) = only(edges.filter(|(_, to)| !is_inside(to)))?;
        let entry = only(function.predecessors(header).filter(|block| !is_inside(block)))?;
        let latch = only(function.predecessors(header).filter(is_inside))?;
        let branches =
            |block| function.terminator(block).is_some_and(|last| function.op(last) == Op::Br);
        [entry, latch, exiting].into_iter().all(branches).then_some(SimpleLoop {
            blocks,
            entry,
            header,
            latch,
            exiting,
            exit,
        })
    }

    pub fn instructions(&self, function: &Function) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|&block| function.instructions(block))
    }

    /// How often the exit test passes, if a counter and constants make that at most `limit`.
    pub fn trip_count(&self, function: &Function, limit: usize) -> Option<usize> {
        let branch = function.terminator(self.exiting)?;
        let &[test, if_true, _] = function.operands(branch) else { return None };
        let predicate = function.int_predicate(test)?;
        let (tested, end) =
            (function.operand(test, 0), function.as_int(function.operand(test, 1))?);
        let counter =
            if function.op(tested) == Op::Add { function.operand(tested, 0) } else { tested };
        let is_counter =
            function.op(counter) == Op::Phi && function.block_of(counter) == Some(self.header);
        if !is_counter || self.exiting != self.header && self.exiting != self.latch {
            return None;
        }
        let from =
            |block| function.incoming(counter).find(|edge| edge.1 == block).map(|edge| edge.0);
        let (start, next) = (function.as_int(from(self.entry)?)?, from(self.latch)?);
        let steps = function.op(next) == Op::Add && function.operand(next, 0) == counter;
        let step = function.as_int(function.operand(steps.then_some(next)?, 1))?;
        let ahead = [counter, next].iter().position(|&value| value == tested)?;
        let leaves_if = function.as_block(if_true) == Some(self.exit);
        (0..=limit).find(|trip| {
            let advance = step.unsigned().wrapping_mul((trip + ahead) as u128);
            let value = Integer::new(start.width(), start.unsigned().wrapping_add(advance));
            predicate.holds(value, end) == leaves_if
        })
    }

    /// `seeds`, and all in the loop that `neighbours` leads to from them.
    pub fn closure<I: IntoIterator<Item = Value>>(
        &self,
        function: &Function,
        seeds: impl IntoIterator<Item = Value>,
        neighbours: impl Fn(Value) -> I,
    ) -> FxHashSet<Value> {
        let blocks: FxHashSet<Block> = self.blocks.iter().copied().collect();
        let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(seeds));
        while let Some(value) = pending.pop() {
            let is_inside = function.block_of(value).is_some_and(|block| blocks.contains(&block));
            if is_inside && found.insert(value) {
                pending.extend(neighbours(value));
            }
        }
        found
    }

    /// The instructions that both need a float of the last iteration and make one for the next.
    pub fn recurrent(&self, function: &Function) -> FxHashSet<Value> {
        let carried = || function.phis(self.header).filter(|&phi| function.ty(phi).is_floating());
        let later = self.closure(function, carried(), |value| function.users(value));
        let earlier =
            self.closure(function, carried(), |value| function.operands(value).iter().copied());
        &later & &earlier
    }
}
