//! What one function may have for the late stage, judged before LLVM has simplified it. A wrong guess
//! costs speed or compile time, and never changes a result beyond the liberties.

use rustc_hash::FxHashSet;

use super::rest::is_restless;
use crate::analysis::loops::{Loop, LoopId, Loops};
use crate::float::MathFn;
use crate::guard::permission;
use crate::ir::{Block, Function, GlobalId, IntPredicate, Op, Type, Value, closure};
use crate::library::identify;
use crate::math;
use crate::pipeline::Options;
use crate::target::{Processor, Triple};

/// In instructions: up to here, a function is too cheap to be worth a rest.
const LARGEST_SMALL: usize = 100;
/// LLVM inlines a larger one only into its sole caller.
const LARGEST_INLINABLE: usize = 250;
/// Before the late stage, LLVM may unroll no longer loop whole.
pub const MOST_UNROLLED: i128 = 15;
/// How many instructions behind an address are searched for a loop's counter.
const ADDRESS_REACH: usize = 24;

/// A stretch of code, with the loops in it that LLVM may unroll, and without the others.
#[derive(Default)]
pub struct Work {
    pub computes: bool,
    /// Whether it has a call that could be expanded.
    pub has_math: bool,
    /// Whether it has a loop that stays, or a call into another file.
    pub is_serial: bool,
    pub has_lasting_loop: bool,
    /// With those of all its loops.
    pub blocks: usize,
    /// The definitions that it calls.
    pub callees: Vec<GlobalId>,
}

pub struct Survey {
    pub is_inlinable: bool,
    pub may_rest: bool,
    pub is_coroutine: bool,
    /// Whether its vectors also pay beside a serial part, or in place of LLVM's narrower ones.
    pub is_wide: bool,
    pub permitted_calls: usize,
    pub body: Work,
    /// What never returns, such as a `throw`. In a caller's loop it is only an exit.
    last_words: Work,
    /// One that LLVM's vectorizer does as well does not count as computing.
    pub loops: Vec<Work>,
}

impl Survey {
    pub fn of(function: &Function, options: &Options) -> Survey {
        let size = function.all_instructions().take(LARGEST_INLINABLE + 1).count();
        let is_large = size > LARGEST_SMALL;
        let processor = Processor::of(function, Triple::parse(function.module.triple));
        let is_permitted = |&at: &Value| {
            function.callee_name(at).and_then(identify).is_some_and(|it| !it.function.is_exact())
                && permission::max_ulp(function, options, at).is_some()
        };
        let mut found = Survey {
            is_inlinable: size <= LARGEST_INLINABLE || function.has_attribute("alwaysinline"),
            may_rest: is_large && !is_restless(function),
            is_coroutine: function.has_attribute("presplitcoroutine"),
            is_wide: processor.vector_bits() > 128,
            permitted_calls: function.all_instructions().filter(is_permitted).count(),
            body: Work::default(),
            last_words: Work::default(),
            loops: Vec::new(),
        };
        let loops = Loops::new(function, &function.dominators());
        let mut works: Vec<_> = loops.loops.iter().map(|_| Work::default()).collect();
        let returning = returning_blocks(function);
        for block in function.blocks() {
            let work = match loops.of(block) {
                Some(LoopId(index)) => &mut works[index],
                None if returning.contains(&block) => &mut found.body,
                None => &mut found.last_words,
            };
            work.blocks += 1;
            function.instructions(block).for_each(|at| work.add(function, options, at));
        }
        for (index, own) in loops.loops.iter().enumerate() {
            let work = std::mem::take(&mut works[index]);
            let around = own.parent.map_or(&mut found.body, |LoopId(parent)| &mut works[parent]);
            around.blocks += work.blocks;
            // A small function's bounds may be constants in its callers.
            if work.has_lasting_loop || is_large && is_open(function, own) {
                around.has_lasting_loop = true;
                around.is_serial = true;
            } else {
                around.take_in(&work);
            }
            let is_llvms = !found.is_wide
                && !options.is_explaining
                && is_large
                && is_plain(function, &loops, LoopId(index));
            found.loops.push(Work { computes: work.computes && !is_llvms, ..work });
        }
        found
    }

    pub fn callees(&self) -> impl Iterator<Item = GlobalId> {
        self.loops
            .iter()
            .chain([&self.body, &self.last_words])
            .flat_map(|work| work.callees.iter().copied())
    }
}

impl Work {
    fn add(&mut self, function: &Function, options: &Options, at: Value) {
        let op = function.op(at);
        self.computes |= (op.is_arithmetic() || op.is_call()) && function.involves_floats(at);
        if let Some(callee) = defined_callee(function, at) {
            self.callees.push(callee);
        } else if math::is_expanded_exactly(function, at) {
            self.has_math = true;
        } else if op.is_call() {
            let is_known = math::named_function(function, at).is_some();
            let may_be_complex = function.involves_floats(at) && function.intrinsic(at).is_none();
            self.has_math |= (is_known || may_be_complex)
                && !function.calls(at, MathFn::Fmuladd)
                && permission::max_ulp(function, options, at).is_some();
            self.is_serial |= function.callee(at).is_some()
                && function.intrinsic(at).is_none()
                && !function.involves_floats(at);
        }
    }

    fn take_in(&mut self, inner: &Work) {
        self.computes |= inner.computes;
        self.has_math |= inner.has_math;
        self.is_serial |= inner.is_serial;
        self.callees.extend(inner.callees.iter().take(LARGEST_SMALL));
    }
}

fn returning_blocks(function: &Function) -> FxHashSet<Block> {
    let returns =
        |&block: &Block| function.terminator(block).is_some_and(|it| function.op(it) == Op::Ret);
    closure(function.blocks().filter(returns).collect(), |block| function.predecessors(block))
}

fn defined_callee(function: &Function, at: Value) -> Option<GlobalId> {
    function.callee(at).filter(|&id| function.global(id).body().is_some())
}

/// Whether nothing suggests that the loop runs a few times, known in advance. A call may say so.
fn is_open(function: &Function, own: &Loop) -> bool {
    let is_small =
        |value| function.as_int(value).is_some_and(|it| it.signed().abs() <= MOST_UNROLLED);
    let starts_small = |phi| function.incoming(phi).any(|(value, _)| is_small(value));
    let is_bound = |at| function.op(at) == Op::ICmp && is_small(function.operand(at, 1));
    let ends = [own.header, own.blocks[own.blocks.len() - 1]];
    let is_counted = function.phis(own.header).any(starts_small)
        && ends.into_iter().flat_map(|block| function.instructions(block)).any(is_bound);
    // A range of a fixed array goes by pointers.
    let compares_pointers = |at| {
        function.op(at) == Op::ICmp
            && function.ty(function.operand(at, 0)) == Type::PTR
            && function.int_predicate(at) == Some(IntPredicate::Ne)
    };
    let may_be_fixed = |at| compares_pointers(at) || defined_callee(function, at).is_some();
    !is_counted && !function.instructions(own.header).any(may_be_fixed)
}

/// Whether the loop only maps elements to elements, which LLVM's vectorizer does as well.
fn is_plain(function: &Function, loops: &Loops, id: LoopId) -> bool {
    let own = loops.get(id);
    let is_usual = |at: Value| match function.op(at) {
        Op::FCmp | Op::FDiv | Op::Switch | Op::Invoke => false,
        Op::Phi => function.block_of(at) != Some(own.header) || !function.ty(at).is_floating(),
        Op::Call => function.intrinsic(at).is_some(),
        Op::Store => moves_in_each_loop(function, loops, id, function.operand(at, 1)),
        _ => true,
    };
    let exits = own.blocks.iter().flat_map(|&block| function.successors(block));
    own.is_innermost
        && exits.filter(|&to| loops.of(to) != Some(id)).count() == 1
        && own.instructions(function).all(is_usual)
}

/// A store to an address that stands still may be a sum, also in the loop around an unrolled one.
fn moves_in_each_loop(function: &Function, loops: &Loops, id: LoopId, address: Value) -> bool {
    let own = loops.get(id);
    let around = own.parent.filter(|_| !is_open(function, own));
    let mut headers =
        FxHashSet::from_iter([id].into_iter().chain(around).map(|it| loops.get(it).header));
    let mut behind = vec![address];
    for index in 0..ADDRESS_REACH {
        let Some(&value) = behind.get(index) else { break };
        if let Some(block) = function.block_of(value) {
            if function.op(value) == Op::Phi {
                headers.remove(&block);
            }
            behind.extend(function.operands(value));
        }
    }
    headers.is_empty()
}
