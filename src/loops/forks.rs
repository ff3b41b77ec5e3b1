//! Makes two conditional accesses of one whose array a condition chooses.
//!
//! LLVM has merged those of `c ? a[i] : b[i]` into one, which on vectors would be a gather.

use smallvec::SmallVec;

use super::code::Code;
use super::gathers::is_by_data;
use super::hints;
use crate::analysis::Access;
use crate::analysis::loops::{LoopId, Loops};
use crate::ir::{Function, Op, Type, Value};

/// How many steps of an address may follow the choice.
const DEEPEST: usize = 3;
/// In one loop. Each adds three blocks.
const MOST: usize = 16;

pub struct Fork {
    pub back_edge: Value,
    access: Value,
    /// The steps from the address back to `choice`.
    steps: SmallVec<[Value; DEEPEST]>,
    /// A `select` or a phi of two values from before the loop.
    choice: Value,
}

pub fn find(function: &Function, loops: &Loops) -> Vec<Fork> {
    let mut forks = Vec::new();
    for (index, found) in loops.loops.iter().enumerate().filter(|(_, it)| it.is_innermost) {
        let own = found.instructions(function);
        forks.extend(own.filter_map(|at| Fork::of(function, loops, LoopId(index), at)).take(MOST));
    }
    forks
}

impl Fork {
    fn of(function: &Function, loops: &Loops, id: LoopId, access: Value) -> Option<Fork> {
        let is_inside = |value| function.block_of(value).is_some_and(|it| loops.contains(id, it));
        let is_choice = |value| {
            is_inside(value)
                && match (function.op(value), function.operands(value)) {
                    (Op::Select, &[condition, first, second]) => {
                        is_inside(condition) && !is_inside(first) && !is_inside(second)
                    }
                    (Op::Phi, &[first, one, second, other]) if one != other => {
                        function.block_of(value) != Some(loops.get(id).header)
                            && !is_inside(first)
                            && !is_inside(second)
                    }
                    _ => false,
                }
        };
        let mut address = Access::of(function, access).filter(|it| it.ty.is_floating())?.pointer;
        let mut steps = SmallVec::new();
        while !is_choice(address) {
            let is_step = function.op(address) == Op::GetElementPtr && is_inside(address);
            (is_step && steps.len() < DEEPEST).then_some(())?;
            steps.push(address);
            let operands = function.operands(address);
            address = operands.iter().copied().find(|&it| is_choice(it)).unwrap_or(operands[0]);
            let mut others = operands.iter().filter(|&&it| it != address);
            others.all(|&it| !is_by_data(function, loops, access, it)).then_some(())?;
        }
        Some(Fork { back_edge: loops.back_edge(function, id), access, steps, choice: address })
    }

    pub fn carry_out(&self, function: &mut Function) {
        let Fork { back_edge, access, choice, .. } = *self;
        let (condition, options) = match *function.operands(choice) {
            [condition, first, second] => (condition, [first, second]),
            _ => {
                let incoming: Vec<_> = function.incoming(choice).collect();
                let code = &mut Code::before(function, choice);
                let flags = [(code.truth(true), incoming[0].1), (code.truth(false), incoming[1].1)];
                (code.phi(Type::BOOL, &flags), [incoming[0].0, incoming[1].0])
            }
        };
        let before = function.block_of(access).expect("an instruction in a block");
        let after = function.split_block(access);
        let code = &mut Code::before(function, access);
        code.enter(before);
        let blocks = [code.block(), code.block()];
        code.branch(condition, blocks[0], blocks[1]);
        let mut results = Vec::new();
        for (block, option) in blocks.into_iter().zip(options) {
            code.enter(block);
            let mut old = choice;
            let mut new = option;
            for &step in self.steps.iter().rev().chain([&access]) {
                let operands =
                    code.operands(step).iter().map(|&it| if it == old { new } else { it });
                let operands: Vec<_> = operands.collect();
                let data = code.data(step).clone();
                new = code.build(data, &operands);
                old = step;
            }
            results.push((new, block));
            code.jump(after);
        }
        if function.op(access) == Op::Load {
            let ty = function.ty(access);
            let loaded = Code::before(function, access).phi(ty, &results);
            function.replace_uses(access, loaded);
        }
        function.erase(access);
        if !hints::is_forked(function, back_edge) {
            let properties =
                [&hints::properties(function, back_edge)[..], &[hints::FORKED]].concat();
            hints::set_properties(function, back_edge, &properties);
        }
    }
}
