//! Calls of one math function that stand near each other become one call on a vector.
//!
//! That call takes the place of the first. What the others' arguments need moves up before it.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::code::Code;
use super::hints::{self, Wish};
use super::machine::{Machine, bits_of};
use super::operations::expansion;
use crate::analysis::loops::{LoopId, Loops};
use crate::analysis::{Access, Objects};
use crate::float::{FastMath, MathFn};
use crate::ir::{Function, Op, Place, Type, Value};
use crate::library::{is_removable, may_trap_or_stall};
use crate::math::{self, arguments};
use crate::pipeline::Context;
use crate::remark::Location;
use crate::target::allow_vector_width;

const RULE: &str = "neighbouring-calls";

/// How many instructions after a call are searched.
const REACH: usize = 400;
/// In simple instructions: putting an argument into a lane, and taking a result out.
const MOVES: usize = 4;

pub fn run(function: &mut Function, context: &mut Context, machine: &Machine) {
    let is_call = |function: &Function, at| {
        matches!(function.op(at), Op::Call | Op::FRem) && function.involves_floats(at)
    };
    if !context.options.allows(RULE)
        || function.all_instructions().filter(|&at| is_call(function, at)).nth(1).is_none()
    {
        return;
    }
    let loops = Loops::new(function, &function.dominators());
    let is_finished = |id| hints::wish(function, loops.back_edge(function, id)) == Wish::Finished;
    let is_fallback: Vec<_> = (0..loops.loops.len()).map(LoopId).map(is_finished).collect();
    let blocks =
        function.blocks().filter(|&block| loops.of(block).is_none_or(|id| !is_fallback[id.0]));
    let calls: Vec<_> = blocks
        .flat_map(|it| function.instructions(it))
        .filter(|&at| is_call(function, at))
        .collect();
    let objects = Objects::default();
    for first in calls {
        if function.block_of(first).is_some()
            && let Some(group) = Group::find(function, context, machine, &objects, first)
        {
            group.join(function, context, machine);
        }
    }
}

struct Group {
    calls: Vec<Value>,
    /// What moves up, in its order.
    moved: Vec<Value>,
}

/// What calls must have in common, and the cost of one.
fn signature(
    function: &Function,
    context: &Context,
    machine: &Machine,
    call: Value,
) -> Option<(MathFn, Type, Type, usize)> {
    let (math, cost) = expansion(function, context, machine, call)?;
    Some((math, function.ty(arguments(function, call)[0]), function.ty(call), cost))
}

impl Group {
    fn find(
        function: &Function,
        context: &Context,
        machine: &Machine,
        objects: &Objects,
        first: Value,
    ) -> Option<Group> {
        let environment = &context.environment;
        let own @ (math, ty, _, cost) = signature(function, context, machine, first)?;
        let most = machine.vector_bits.max(512) / bits_of(ty);
        let mut calls = vec![first];
        let mut passed = Vec::new();
        let mut writes = Vec::new();
        // What depends on a call of the group, or cannot move.
        let mut pinned = FxHashSet::from_iter([first]);
        let onward = function.following(first).take(REACH);
        for at in onward.take_while(|&at| !may_trap_or_stall(function, environment, at)) {
            let is_free = !function.operands(at).iter().any(|operand| pinned.contains(operand));
            let is_alike =
                |(other, argument, result, _)| (other, argument, result) == (math, ty, own.2);
            if is_free && signature(function, context, machine, at).is_some_and(is_alike) {
                calls.push(at);
                pinned.insert(at);
                if calls.len() == most as usize {
                    break;
                }
            } else if !is_removable(function, environment, at) {
                writes.push(at);
                pinned.insert(at);
            } else if is_free && can_pass(function, context, objects, at, &writes) {
                passed.push(at);
            } else {
                pinned.insert(at);
            }
        }
        if (calls.len() - 1) * cost <= calls.len() * MOVES {
            return None;
        }
        let mut needed: FxHashSet<_> =
            calls.iter().flat_map(|&it| arguments(function, it)).copied().collect();
        let mut moved = Vec::new();
        for &at in passed.iter().rev() {
            if needed.contains(&at) {
                needed.extend(function.operands(at));
                moved.push(at);
            }
        }
        moved.reverse();
        Some(Group { calls, moved })
    }

    fn join(&self, function: &mut Function, context: &mut Context, machine: &Machine) {
        let first = self.calls[0];
        if let Some(remark) = context.rewrote(function, first, RULE, FastMath::empty()) {
            remark.message =
                format!("{} neighbouring calls are one call on a vector", self.calls.len());
            remark.related =
                self.calls[1..].iter().filter_map(|&it| Location::of(function, it)).collect();
        }
        for &at in &self.moved {
            function.insert(at, Place::Before(first));
        }
        let code = &mut Code::before(function, first);
        let lanes = self.calls.len().next_power_of_two() as u32;
        let bits = lanes * bits_of(code.ty(arguments(code, first)[0]));
        allow_vector_width(code, bits.min(machine.vector_bits));
        let vectors = (0..arguments(code, first).len()).map(|position| {
            // Spare lanes repeat the first, and so raise nothing that it does not.
            let filler = arguments(code, first)[position];
            let mut vector = code.splat(Type::BOOL.vector(lanes), filler);
            for (lane, &call) in (0..).zip(&self.calls) {
                let argument = arguments(code, call)[position];
                if argument != filler {
                    vector = code.insert_element(vector, argument, lane);
                }
            }
            vector
        });
        let vectors: SmallVec<[Value; 2]> = vectors.collect();
        let whole = math::call_on_lanes(code, first, &vectors);
        let results: Vec<_> = (0..self.calls.len() as u32)
            .map(|lane| lane_of(code, whole, lane, code.ty(first)))
            .collect();
        for (&call, result) in self.calls.iter().zip(results) {
            function.replace(call, result);
        }
    }
}

/// `whole` is a vector, or a pair of them.
fn lane_of(code: &mut Code, whole: Value, lane: u32, ty: Type) -> Value {
    if code.ty(whole).is_vector() {
        return code.extract_element(whole, lane);
    }
    (0..2).fold(code.poison(ty), |pair, member| {
        let vector = code.extract_value(whole, member);
        let value = code.extract_element(vector, lane);
        code.insert_value(pair, value, member)
    })
}

/// Whether an instruction without effects gives the same before `writes`.
fn can_pass(
    function: &Function,
    context: &Context,
    objects: &Objects,
    at: Value,
    writes: &[Value],
) -> bool {
    match function.op(at) {
        Op::Load => {
            Access::of(function, at).is_some()
                && writes.iter().all(|&write| objects.cannot_change(function, write, at))
        }
        Op::Call => {
            context.environment.math_call(function, at).is_some()
                || function.call_memory(at).is_empty()
        }
        op => op.is_arithmetic(),
    }
}
