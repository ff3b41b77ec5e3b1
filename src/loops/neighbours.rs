//! Calls of one math function that stand near each other become one call on a vector.
//!
//! That call takes the place of the first. What the others' arguments need moves up before it. If
//! that passes a store which might change it, the argument is a guess, and is checked afterwards.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::code::Code;
use super::hints::{self, Wish};
use super::machine::{Machine, bits_of};
use super::operations::expansion;
use crate::analysis::loops::{LoopId, Loops};
use crate::analysis::{Access, Objects};
use crate::float::{FastMath, MathFn};
use crate::ir::{Function, IntPredicate, Intrinsic, Op, Place, Type, Value};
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
    let is_call =
        |&at: &Value| math::named_function(function, at).is_some_and(|it| it != MathFn::Fmuladd);
    let mut calls: Vec<_> = function.all_instructions().filter(is_call).collect();
    if calls.len() < 2 || !context.options.allows(RULE) {
        return;
    }
    let loops = Loops::new(function, &function.dominators());
    let is_finished = |id| hints::wish(function, loops.back_edge(function, id)) == Wish::Finished;
    let is_fallback: Vec<_> = (0..loops.loops.len()).map(LoopId).map(is_finished).collect();
    calls.retain(|&call| {
        function.block_of(call).and_then(|it| loops.of(it)).is_none_or(|id| !is_fallback[id.0])
    });

    let is_alone = |&call: &Value| math::is_quickest_alone(function, &loops, call);
    let guessed = calls.iter().copied().filter(is_alone).collect();
    let mut search = Search { machine, objects: Objects::default(), guessed };
    let mut guesses = Vec::new();
    for first in calls {
        if function.block_of(first).is_some()
            && let Some(group) = search.group_from(function, context, first)
        {
            let own = group.join(function, context, machine);
            search.guessed.extend(own.iter().map(|guess| guess.call));
            guesses.extend(own);
        }
    }
    // From the end, so that splitting a block moves each instruction once.
    guesses.into_iter().rev().for_each(|guess| guess.check(function));
}

struct Search<'a> {
    machine: &'a Machine,
    objects: Objects,
    /// The calls that stay where they are: for the case that a guess is wrong, or for their latency.
    guessed: FxHashSet<Value>,
}

struct Group {
    calls: Vec<Value>,
    /// What comes before the first call, in its order.
    needed: Vec<Value>,
    /// Of those and the calls, the ones that rest on a load which a store might change.
    doubtful: FxHashSet<Value>,
}

/// What became of a call whose arguments were computed too early to be sure.
struct Guess {
    call: Value,
    /// Each guessed one with its position.
    arguments: Vec<(usize, Value)>,
    result: Value,
}

impl Search<'_> {
    /// What calls must have in common, and the cost of one.
    fn signature(
        &self,
        function: &Function,
        context: &Context,
        call: Value,
    ) -> Option<((MathFn, Type, Type), usize)> {
        let found = expansion(function, context, self.machine, call);
        let (math, cost) = found.filter(|_| !self.guessed.contains(&call))?;
        Some(((math, function.ty(arguments(function, call)[0]), function.ty(call)), cost))
    }

    fn group_from(&self, function: &Function, context: &Context, first: Value) -> Option<Group> {
        let environment = &context.environment;
        let (kind, cost) = self.signature(function, context, first)?;
        let most = (self.machine.vector_bits.max(512) / bits_of(kind.1)) as usize;
        let mut calls = vec![first];
        let mut passed = Vec::new();
        let mut writes = Vec::new();
        let mut doubtful = FxHashSet::default();
        // What depends on a call of the group, or cannot move.
        let mut pinned = FxHashSet::from_iter([first]);
        let onward = function.following(first).take(REACH);
        for at in onward.take_while(|&at| !may_trap_or_stall(function, environment, at)) {
            let uses =
                |set: &FxHashSet<Value>| function.operands(at).iter().any(|it| set.contains(it));
            let is_free = !uses(&pinned) && !self.guessed.contains(&at);
            let is_doubtful = uses(&doubtful);
            if is_free && self.signature(function, context, at).is_some_and(|it| it.0 == kind) {
                calls.push(at);
                pinned.insert(at);
            } else if !is_removable(function, environment, at) {
                writes.push(at);
                pinned.insert(at);
            } else if is_free && can_move(function, context, at, is_doubtful) {
                let is_changed = |&write: &Value| !self.objects.cannot_change(function, write, at);
                doubtful.extend(
                    (function.op(at) == Op::Load && writes.iter().any(is_changed)).then_some(at),
                );
                passed.push(at);
            } else {
                pinned.insert(at);
            }
            doubtful.extend(is_doubtful.then_some(at));
            if calls.len() == most {
                break;
            }
        }

        let mut wanted: FxHashSet<_> =
            calls.iter().flat_map(|&it| arguments(function, it)).copied().collect();
        let mut needed = Vec::new();
        for at in passed.into_iter().rev() {
            if wanted.contains(&at) {
                wanted.extend(function.operands(at));
                needed.push(at);
            }
        }
        needed.reverse();
        let repeated = needed.iter().chain(&calls).filter(|at| doubtful.contains(at)).count();
        let pays = (calls.len() - 1) * cost > calls.len() * MOVES + 2 * repeated;
        pays.then_some(Group { calls, needed, doubtful })
    }
}

/// Of an instruction without effects. On doubtful operands it must be cheap, and unable to fault.
fn can_move(function: &Function, context: &Context, at: Value, is_doubtful: bool) -> bool {
    match function.op(at) {
        Op::Load => !is_doubtful && Access::of(function, at).is_some(),
        Op::Call => match function.intrinsic(at) {
            Some(Intrinsic::Math(math)) if math.is_exact() => true,
            _ => {
                !is_doubtful
                    && (context.environment.math_call(function, at).is_some()
                        || function.call_memory(at).is_empty())
            }
        },
        op => op.is_arithmetic() && !(is_doubtful && op.is_int_division()),
    }
}

impl Group {
    fn join(
        &self,
        function: &mut Function,
        context: &mut Context,
        machine: &Machine,
    ) -> Vec<Guess> {
        let first = self.calls[0];
        if let Some(remark) = context.rewrote(function, first, RULE, FastMath::empty()) {
            remark.message =
                format!("{} neighbouring calls are one call on a vector", self.calls.len());
            remark.related =
                self.calls[1..].iter().filter_map(|&it| Location::of(function, it)).collect();
        }
        let code = &mut Code::before(function, first);
        let mut copies = FxHashMap::default();
        let early = |copies: &FxHashMap<Value, Value>, values: &[Value]| -> SmallVec<[Value; 2]> {
            values.iter().map(|value| *copies.get(value).unwrap_or(value)).collect()
        };
        for &at in &self.needed {
            if self.doubtful.contains(&at) {
                let operands = early(&copies, code.operands(at));
                let copy = code.speculate(at, &operands);
                copies.insert(at, code.freeze(copy));
            } else {
                code.insert(at, Place::Before(first));
            }
        }

        let all: Vec<_> =
            self.calls.iter().map(|&call| early(&copies, arguments(code, call))).collect();
        let lanes = all.len().next_power_of_two() as u32;
        let bits = lanes * bits_of(code.ty(all[0][0]));
        allow_vector_width(code, bits.min(machine.vector_bits));
        let vectors = all[0].iter().enumerate().map(|(position, &filler)| {
            // Spare lanes repeat the first, and so raise nothing that it does not.
            let vector = code.splat(Type::BOOL.vector(lanes), filler);
            let others = (0..).zip(&all).filter(|(_, own)| own[position] != filler);
            others.fold(vector, |vector, (lane, own)| {
                code.insert_element(vector, own[position], lane)
            })
        });
        let vectors: SmallVec<[Value; 2]> = vectors.collect();
        let whole = math::call_on_lanes(code, first, &vectors);
        let results: Vec<_> =
            (0..all.len() as u32).map(|lane| lane_of(code, whole, lane, code.ty(first))).collect();

        let mut guesses = Vec::new();
        for ((&call, result), arguments) in self.calls.iter().zip(results).zip(all) {
            let mut arguments: Vec<_> = arguments.into_iter().enumerate().collect();
            arguments.retain(|&(position, it)| it != math::arguments(function, call)[position]);
            match self.doubtful.contains(&call) {
                true => guesses.push(Guess { call, arguments, result }),
                false => function.replace(call, result),
            }
        }
        guesses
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

impl Guess {
    /// Makes the call only if the guess was wrong.
    fn check(self, function: &mut Function) {
        let Guess { call, result, .. } = self;
        let code = &mut Code::before(function, call);
        let before = code.current_block();
        let mut is_right = code.truth(true);
        for (position, guessed) in self.arguments {
            let [guessed, actual] =
                [guessed, arguments(code, call)[position]].map(|it| code.as_bits(it));
            let is_same = code.icmp(IntPredicate::Eq, guessed, actual);
            is_right = code.binary(Op::And, is_right, is_same);
        }
        let is_right = code.freeze(is_right);
        let after = code.split_block(call);
        code.enter(before);
        let again = code.block();
        code.expect(is_right, again);
        let right = code.current_block();
        code.jump(after);
        code.insert(call, Place::End(again));
        code.enter(again);
        code.jump(after);
        code.place = code.start_of(after);
        let ty = code.ty(call);
        let merged = code.phi(ty, &[]);
        code.replace_uses(call, merged);
        let operands = [result, code.label(right), call, code.label(again)];
        code.set_operands(merged, &operands);
    }
}
