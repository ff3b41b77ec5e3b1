//! Values of a loop that are used after it, where a new version of the loop now arrives too.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::ir::{Block, Function, Op, Value};
use crate::loops::code::{Code, Variable};

/// The values of `blocks` that other blocks use. A phi uses its value at the end of a predecessor.
pub fn used_outside(function: &Function, blocks: &[Block], exits: &[Block]) -> Vec<Value> {
    let inside: FxHashSet<_> = blocks.iter().copied().collect();
    let is_outside = |value, user| match function.block_of(user) {
        Some(block) if inside.contains(&block) => false,
        _ if function.op(user) != Op::Phi => true,
        _ => function
            .incoming(user)
            .any(|(it, from)| it == value && (exits.contains(&from) || !inside.contains(&from))),
    };
    let values = blocks.iter().flat_map(|&block| function.instructions(block));
    values.filter(|&value| function.users(value).any(|user| is_outside(value, user))).collect()
}

/// They are made last, so that the code for other loops can still name the values.
#[derive(Default)]
pub struct Repairs {
    loops: Vec<FxHashSet<Block>>,
    /// Each with its loop.
    variables: BTreeMap<Value, (Variable, usize)>,
}

impl Repairs {
    /// Call this before the first [`Repairs::set`] for a loop.
    pub fn begin(&mut self, blocks: &[Block]) {
        self.loops.push(blocks.iter().copied().collect());
    }

    /// From here on, `original` is `value` to the code after the loop.
    pub fn set(&mut self, code: &mut Code, original: Value, value: Value) {
        let current = self.loops.len() - 1;
        let entry = self.variables.entry(original);
        let (variable, _) = *entry.or_insert_with(|| (code.variable(code.ty(original)), current));
        code.set(variable, value);
    }

    /// Lets the phis of `exit` take from `new` what they take from `old`.
    pub fn add_edge(function: &mut Function, exit: Block, old: Block, new: Block) {
        for phi in function.phis(exit).collect::<Vec<_>>() {
            let (value, _) = function.incoming(phi).find(|it| it.1 == old).expect("an edge");
            let operands = [function.operands(phi), &[value, function.label(new)]].concat();
            function.set_operands(phi, &operands);
        }
    }

    pub fn carry_out(self, function: &mut Function) {
        for (value, (variable, owner)) in self.variables {
            let mut users: Vec<_> = function.users(value).collect();
            users.sort_unstable();
            users.dedup();
            for user in users {
                // A phi must take one value on all edges from one block.
                let mut loaded = BTreeMap::new();
                for index in 0..function.operands(user).len() {
                    if function.operand(user, index) != value {
                        continue;
                    }
                    let from = (function.op(user) == Op::Phi)
                        .then(|| function.as_block(function.operand(user, index + 1)));
                    let reader =
                        from.flatten().and_then(|it| function.terminator(it)).unwrap_or(user);
                    if !function.block_of(reader).is_some_and(|it| self.loops[owner].contains(&it))
                    {
                        let load = || Code::before(function, reader).get(variable);
                        let load = *loaded.entry(reader).or_insert_with(load);
                        function.set_operand(user, index, load);
                    }
                }
            }
            let mut code = Code::before(function, value);
            code.place = code.place_after(value).expect("no terminator is repaired");
            code.set(variable, value);
        }
    }
}
