//! The loop cloner: copies any part of one iteration, with the branches that this part needs.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::code::{Code, Variable};
use crate::analysis::loops::Body;
use crate::ir::{Block, Function, Op, Type, Value};

/// What makes a copy differ from its original.
pub trait Editor {
    /// What stands for an operand.
    fn value(&self, original: Value) -> Value;
    /// Of what stands for a phi.
    fn type_of(&self, code: &Code, phi: Value) -> Type {
        code.ty(phi)
    }
    /// What that takes in place of `value`, which comes from a block.
    fn incoming(&mut self, _: &mut Code, _phi: Value, value: Value, _from: Block) -> Value {
        self.value(value)
    }
    /// Writes an instruction, whose operands are replaced already.
    fn copy(&mut self, code: &mut Code, original: Value, operands: &[Value]) -> Value;
    /// `code` is where `copy` has become available.
    fn define(&mut self, code: &mut Code, original: Value, copy: Value);
    /// Where the current block goes, in place of a departure from `from` to `to`.
    fn depart(&mut self, code: &mut Code, from: Block, to: Block) -> Block;
}

/// Instructions of a body. The phis of its header are the editor's business, and a departure is
/// taken only if its branch is among them.
pub struct Slice {
    instructions: FxHashSet<Value>,
    /// The blocks whose branches are kept. Any other goes to where its paths meet again.
    deciders: FxHashSet<Block>,
}

/// The blocks whose branches decide whether `at` runs or, for a phi, which value it has.
pub fn deciders_of(function: &Function, body: &Body, at: Value) -> Vec<Block> {
    let mut pending = Vec::from_iter(function.block_of(at));
    if function.op(at) == Op::Phi {
        pending.extend(body.incoming(function, at).map(|(_, from)| from));
    }
    body.deciders(&pending)
}

/// What a branch tests, or the `invoke` itself.
pub fn condition_of(function: &Function, block: Block) -> Value {
    let branch = function.terminator(block).expect("a block with successors");
    if function.op(branch) == Op::Invoke { branch } else { function.operand(branch, 0) }
}

impl Slice {
    pub fn new(function: &Function, body: &Body, instructions: FxHashSet<Value>) -> Slice {
        let deciders = instructions.iter().flat_map(|&at| deciders_of(function, body, at));
        Slice { deciders: deciders.collect(), instructions }
    }

    /// The values that it uses and does not define.
    pub fn inputs(&self, function: &Function) -> BTreeSet<Value> {
        let operands =
            self.instructions.iter().flat_map(|&at| function.operands(at).iter().copied());
        let conditions = self.deciders.iter().map(|&block| condition_of(function, block));
        operands.chain(conditions).filter(|value| !self.instructions.contains(value)).collect()
    }

    fn keeps_branch(&self, function: &Function, block: Block) -> bool {
        self.deciders.contains(&block)
            || function.terminator(block).is_some_and(|branch| self.instructions.contains(&branch))
    }

    /// Writes one iteration where `code` is, and leaves `code` after it.
    pub fn write(&self, code: &mut Code, body: &Body, editor: &mut impl Editor) {
        let end = code.block();
        let mut blocks = FxHashMap::default();
        let mut pending = vec![body.header];
        while let Some(block) = pending.pop() {
            if blocks.insert(block, end).is_none() {
                match self.keeps_branch(code, block) {
                    true => pending.extend(body.successors(block)),
                    false => pending.extend(body.join_after(block)),
                }
            }
        }
        let kept: Vec<_> =
            body.blocks.iter().copied().filter(|it| blocks.contains_key(it)).collect();
        for &block in kept[1..].iter().rev() {
            blocks.insert(block, code.block());
        }

        // Variables stand for phis, so that it does not matter which edges are left.
        let phis = kept[1..].iter().flat_map(|&block| code.phis(block));
        let phis: Vec<_> = phis.filter(|phi| self.instructions.contains(phi)).collect();
        let phis =
            phis.into_iter().map(|phi| (phi, code.variable(editor.type_of(code, phi)))).collect();
        let copy = Copy { slice: self, body, blocks, phis };
        for block in kept {
            if block != body.header {
                code.enter(copy.blocks[&block]);
            }
            copy.write_block(code, block, editor);
        }
        code.enter(end);
    }
}

struct Copy<'a> {
    slice: &'a Slice,
    body: &'a Body,
    /// Where an edge to each block leads. That to the header ends the iteration.
    blocks: FxHashMap<Block, Block>,
    phis: FxHashMap<Value, Variable>,
}

impl Copy<'_> {
    fn write_block(&self, code: &mut Code, block: Block, editor: &mut impl Editor) {
        let Copy { slice, body, .. } = *self;
        let branch = code.terminator(block).expect("a block with successors");
        let is_invoke = code.op(branch) == Op::Invoke;
        let own = code.instructions(block).filter(|at| slice.instructions.contains(at));
        for at in own.filter(|&at| at != branch || is_invoke).collect::<Vec<_>>() {
            code.defaults.location = code.location(at).or(code.defaults.location);
            let copy = match self.phis.get(&at) {
                Some(&variable) => code.get(variable),
                None if at == branch => {
                    let returned = code.block();
                    let operands = self.operands(code, at, editor, |_| returned);
                    let copy = editor.copy(code, at, &operands);
                    code.enter(returned);
                    copy
                }
                None => {
                    let operands = self.operands(code, at, editor, |to| to);
                    editor.copy(code, at, &operands)
                }
            };
            editor.define(code, at, copy);
        }
        for to in body.successors(block) {
            for phi in code.phis(to).collect::<Vec<_>>() {
                let Some(&variable) = self.phis.get(&phi) else { continue };
                let (value, _) = code.incoming(phi).find(|it| it.1 == block).expect("an edge");
                let value = editor.incoming(code, phi, value, block);
                code.set(variable, value);
            }
        }
        if slice.keeps_branch(code, block) && !is_invoke {
            let operands = self.operands(code, branch, editor, |to| self.blocks[&to]);
            editor.copy(code, branch, &operands);
        } else {
            code.jump(self.blocks[&body.join_after(block).unwrap_or(body.header)]);
        }
    }

    fn operands(
        &self,
        code: &mut Code,
        at: Value,
        editor: &mut impl Editor,
        onward: impl Fn(Block) -> Block,
    ) -> SmallVec<[Value; 4]> {
        let from = code.block_of(at).expect("an instruction in a block");
        let mut operands: SmallVec<[Value; 4]> = code.operands(at).into();
        for operand in &mut operands {
            let Some(to) = code.as_block(*operand) else {
                *operand = editor.value(*operand);
                continue;
            };
            let target = if self.body.contains(to) {
                onward(to)
            } else if self.slice.instructions.contains(&at) {
                editor.depart(code, from, to)
            } else {
                onward(self.body.successors(from).next().expect("a choice of successors"))
            };
            *operand = code.label(target);
        }
        operands
    }
}
