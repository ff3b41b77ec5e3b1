//! A function's blocks, and the order of its instructions.

use std::iter::successors;
use std::sync::Arc;

use super::{Block, Detail, Dominators, Function, Instruction, Op, Place, Value};

impl Function<'_> {
    /// They hold until a block or an edge is added or removed.
    pub fn dominators(&self) -> Arc<Dominators> {
        let known = self.dominators_as_read.clone().filter(|_| !self.changed);
        known.unwrap_or_else(|| Arc::new(Dominators::new(self)))
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The blocks in the order of the text. A declaration has none.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        successors(Block::at(self.first_block), |block| Block::at(self.blocks[block.index()].next))
    }

    pub fn entry(&self) -> Block {
        Block::at(self.first_block).expect("a definition has a block")
    }

    pub fn label(&self, block: Block) -> Value {
        self.blocks[block.index()].label
    }

    #[inline]
    pub fn as_block(&self, label: Value) -> Option<Block> {
        match self.data(label) {
            Instruction { op: Op::Label, detail: Detail::Index(block), .. } => Some(Block(*block)),
            _ => None,
        }
    }

    /// `None` for what is no instruction, or has been erased.
    #[inline]
    pub fn block_of(&self, value: Value) -> Option<Block> {
        Block::at(self.node(value).block)
    }

    /// A block's instructions and debug records. Only printing and copying want the records.
    pub fn entries(&self, block: Block) -> impl Iterator<Item = Value> {
        successors(Value::at(self.blocks[block.index()].first), |&entry| {
            Value::at(self.node(entry).next)
        })
    }

    pub fn instructions(&self, block: Block) -> impl Iterator<Item = Value> {
        self.entries(block).filter(|&entry| self.op(entry) != Op::Debug)
    }

    pub fn all_instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(|block| self.instructions(block))
    }

    /// The instructions after this one in its block.
    pub fn following(&self, instruction: Value) -> impl Iterator<Item = Value> {
        let next = |&entry: &Value| Value::at(self.node(entry).next);
        successors(next(&instruction), next).filter(|&entry| self.op(entry) != Op::Debug)
    }

    /// The instructions before this one in its block, nearest first.
    pub fn preceding(&self, instruction: Value) -> impl Iterator<Item = Value> {
        let previous = |&entry: &Value| Value::at(self.node(entry).previous);
        successors(previous(&instruction), previous).filter(|&entry| self.op(entry) != Op::Debug)
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        self.entries(block).take_while(|&entry| self.op(entry) == Op::Phi)
    }

    /// Before everything in `block`, which is where a phi goes.
    pub fn start_of(&self, block: Block) -> Place {
        self.entries(block).next().map_or(Place::End(block), Place::Before)
    }

    /// After `block`'s phis and landing pad; `None` if nothing can go there.
    pub fn first_free_place(&self, block: Block) -> Option<Place> {
        let is_free = |&entry: &Value| self.op(entry) != Op::Phi && !self.op(entry).is_pad();
        self.instructions(block).find(is_free).map(Place::Before)
    }

    /// The earliest place at which `value` can be used; `None` after a terminator.
    pub fn place_after(&self, value: Value) -> Option<Place> {
        match self.block_of(value) {
            None => self.first_free_place(self.entry()),
            Some(block) if self.op(value) == Op::Phi => self.first_free_place(block),
            Some(_) => self.following(value).next().map(Place::Before),
        }
    }

    /// Whether `first` is before `second`, which is in the same block.
    pub fn comes_before(&self, first: Value, second: Value) -> bool {
        let position = self.position(first);
        if position != self.position(second) {
            return position < self.position(second);
        }
        let mut tied = self.following(first).take_while(|&later| self.position(later) == position);
        tied.any(|later| later == second)
    }

    /// The last instruction; `None` only while the block is being built.
    pub fn terminator(&self, block: Block) -> Option<Value> {
        let last = Value::at(self.blocks[block.index()].last)?;
        (self.op(last).is_terminator() || self.op(last) == Op::Unknown).then_some(last)
    }

    /// Once for each edge.
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let operands = self.terminator(block).map_or(&[][..], |last| {
            let passed =
                if self.op(last).is_call() { 1 + self.call_arguments(last).len() } else { 0 };
            &self.operands(last)[passed..]
        });
        operands.iter().filter_map(|&operand| self.as_block(operand))
    }

    /// Once for each edge.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        let branches =
            |&user: &Value| self.op(user).is_terminator() || self.op(user) == Op::Unknown;
        self.users(self.label(block)).filter(branches).filter_map(|user| self.block_of(user))
    }

    /// Whether some `blockaddress` names a block of this function, so that none may go or move.
    pub fn has_block_addresses(&self) -> bool {
        self.module
            .find(self.name)
            .is_some_and(|id| self.module.block_address_targets.contains(&id))
    }
}
