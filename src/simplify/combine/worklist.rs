//! Visits each instruction, and again whenever something near it changes.

use smallvec::SmallVec;

use super::powers;
use crate::analysis::Analysis;
use crate::float::FastMath;
use crate::ir::{Function, Value};
use crate::library::is_removable;
use crate::pipeline::Context;
use crate::remark::{Effect, RemarkKind};
use crate::rewrite::{Rewrite, Rewriter, Rule, rule_named};

/// Rules make code cheaper, so this many rewrites for each value means that some undo each other.
const FUEL_PER_VALUE: usize = 64;

/// What became of one instruction.
pub enum Step {
    Kept,
    /// Replace it with this. The instruction itself means that its operands have changed.
    Rewritten(Rewrite),
    /// It has been replaced or erased, and that has been reported.
    Done,
}

impl From<Option<Rewrite>> for Step {
    fn from(rewrite: Option<Rewrite>) -> Step {
        rewrite.map_or(Step::Kept, Step::Rewritten)
    }
}

struct Worklist {
    stack: Vec<Value>,
    is_queued: Vec<bool>,
}

impl Worklist {
    fn push(&mut self, function: &Function, value: Value) {
        self.is_queued.resize(function.value_count(), false);
        if function.block_of(value).is_some()
            && !std::mem::replace(&mut self.is_queued[value.index()], true)
        {
            self.stack.push(value);
        }
    }

    fn pop(&mut self) -> Option<Value> {
        self.stack.pop().inspect(|value| self.is_queued[value.index()] = false)
    }
}

/// Starts from the instructions that `is_start` accepts, and goes on to those near each change.
pub fn rewrite_until_done<'m>(
    function: &mut Function<'m>,
    context: &mut Context,
    may_create: bool,
    is_start: impl Fn(&Rewriter, Value) -> bool,
    mut visit: impl FnMut(&mut Rewriter<'_, 'm>, &mut Context, Value) -> Step,
) {
    let analysis = Analysis::new(context.environment);
    // New arithmetic in a strict function would have to be constrained intrinsics.
    let rewriter = &mut Rewriter {
        function,
        analysis: &analysis,
        may_create: may_create && !context.environment.strict,
        options: context.options,
    };
    let starts = |rewriter: &Rewriter| -> Vec<Value> {
        let mut found = Vec::with_capacity(rewriter.function.value_count());
        let instructions = rewriter.function.all_instructions();
        instructions.filter(|&value| is_start(rewriter, value)).for_each(|value| found.push(value));
        found
    };
    let mut work = Worklist {
        stack: starts(rewriter),
        is_queued: vec![false; rewriter.function.value_count()],
    };
    work.stack.reverse();
    work.stack.iter().for_each(|value| work.is_queued[value.index()] = true);
    let mut fuel = FUEL_PER_VALUE * rewriter.function.value_count();
    let has_one_block = rewriter.function.block_count() == 1;

    while let Some(at) = work.pop() {
        let function = &*rewriter.function;
        // Unreachable code may use its own result, which no rule expects.
        if !function
            .block_of(at)
            .is_some_and(|block| has_one_block || analysis.dominators(function).is_reachable(block))
        {
            continue;
        }
        if erase_if_dead(rewriter, at, &mut work) {
            continue;
        }
        let mark = rewriter.function.value_count();
        // A call may be replaced along with the tests of its result.
        let mut near = SmallVec::<[Value; 8]>::new();
        if let function = &*rewriter.function
            && may_create
            && function.call(at).is_some()
        {
            near.extend(function.call_arguments(at).iter().copied());
            for user in function.users(at) {
                near.extend(function.users(user).take(4).chain([user]));
            }
        }
        match visit(rewriter, context, at) {
            Step::Kept => continue,
            Step::Rewritten(mut rewrite) => {
                let Some(flags) = rewriter.permit(rewrite.rule, at) else {
                    rewriter.function.erase_since(mark);
                    continue;
                };
                rewrite.flags |= flags;
                report(rewriter, context, at, rewrite);
                revisit_users(rewriter.function, at, &mut work);
                work.push(rewriter.function, rewrite.value);
                if rewrite.value != at {
                    rewriter.function.replace_uses(at, rewrite.value);
                    erase(rewriter.function, at, &mut work);
                }
            }
            Step::Done => near.into_iter().for_each(|value| work.push(rewriter.function, value)),
        }
        analysis.forget_values();
        rewriter
            .function
            .values_since(mark)
            .rev()
            .for_each(|value| work.push(rewriter.function, value));
        fuel -= 1;
        debug_assert!(fuel > 0, "rewriting @{} does not end", rewriter.function.name);
        if fuel == 0 {
            break;
        }
    }
    if context.options.collect_remarks {
        starts(rewriter).into_iter().for_each(|at| report_miss(rewriter, context, at));
    }
}

/// Patterns are a few instructions deep, so a change matters to users of users too.
fn revisit_users(function: &Function, value: Value, work: &mut Worklist) {
    for user in function.users(value) {
        function.users(user).take(4).for_each(|next| work.push(function, next));
        work.push(function, user);
    }
}

#[inline]
fn erase_if_dead(rewriter: &mut Rewriter, at: Value, work: &mut Worklist) -> bool {
    let is_dead = rewriter.function.use_count(at) == 0
        && is_removable(rewriter.function, &rewriter.analysis.environment, at);
    if is_dead {
        erase(rewriter.function, at, work);
    }
    is_dead
}

fn erase(function: &mut Function, at: Value, work: &mut Worklist) {
    let operands = SmallVec::<[Value; 4]>::from_slice(function.operands(at));
    function.erase(at);
    for operand in operands {
        // It may be dead now, or its last user may be free to absorb it.
        function.users(operand).take(1).for_each(|user| work.push(function, user));
        work.push(function, operand);
    }
}

fn report(rewriter: &Rewriter, context: &mut Context, at: Value, rewrite: Rewrite) {
    let function = &*rewriter.function;
    let is_integer_work = || {
        let is_general =
            matches!(rewrite.rule, "known-member" | "known-comparison" | "fold-constants")
                || rule_named(rewrite.rule).is_some_and(|rule| rule.topic == "logic");
        is_general && !function.involves_floats(at)
    };
    if !(context.options.is_explaining && is_integer_work())
        && let Some(remark) = context.rewrote(function, at, rewrite.rule, rewrite.flags)
    {
        if let Some(ulp) = powers::product_error(rewriter, at, remark.rule) {
            remark.effect = Effect::Bounded(ulp);
        }
        let mut assumed = rewrite.flags & FastMath::FACTS;
        if assumed.is_empty() && rule_named(rewrite.rule).is_some_and(Rule::asks_analysis) {
            assumed = rewriter.analysis.assumptions(function, at);
        }
        if remark.effect == Effect::Exact && !assumed.is_empty() {
            remark.effect = Effect::Assumed;
            remark.flags = (rewrite.flags | assumed).keywords().collect();
        }
    }
}

fn report_miss(rewriter: &mut Rewriter, context: &mut Context, at: Value) {
    let block = rewriter.function.block_of(at);
    if !block
        .is_some_and(|block| rewriter.analysis.dominators(rewriter.function).is_reachable(block))
    {
        return;
    }
    if let Some((rule, attempt)) =
        powers::missed_chain(rewriter, at).or_else(|| rewriter.nearest_miss(at))
        && let Some(remark) =
            context.rule_remark(rewriter.function, at, RemarkKind::Missed, rule, attempt.lacking)
    {
        remark.lacks.extend(attempt.loses_errno.then_some("no-errno"));
    }
}
