//! The loop optimizer, which is the pass `loops`.
//!
//! It tries to [`widen`] each innermost loop, and each [`nest`] around some. Where that fails and
//! the loop has math to gain from, it makes a [`batch`] of it: a chain of short loops, which a second
//! round widens as far as it can. All stand behind a [`gate`]. What math is then still scalar may
//! find [`neighbours`].

mod batch;
mod choice;
mod clone;
mod code;
mod forks;
mod gate;
mod gathers;
mod hints;
mod machine;
mod neighbours;
mod nest;
mod obstacle;
mod operations;
mod order;
pub mod verdict;
mod widen;

use std::rc::Rc;

use choice::{Choice, Decision, Plan};
use gate::Repairs;
use hints::Wish;
use machine::Machine;
use obstacle::{Cause, Obstacle};
use rustc_hash::FxHashSet;

use crate::analysis::Objects;
use crate::analysis::loops::{LoopId, Loops};
use crate::ir::{Block, Function, Op, Value};
use crate::pipeline::Context;
use crate::simplify::{dce, mem2reg};

/// A function with one of these must stay small, or is checked access by access.
const LEFT_ALONE: [&str; 13] = [
    "cold",
    "minsize",
    "noimplicitfloat",
    "optnone",
    "optsize",
    "presplitcoroutine",
    "sanitize_address",
    "sanitize_hwaddress",
    "sanitize_memory",
    "sanitize_memtag",
    "sanitize_thread",
    "sanitize_type",
    "strictfp",
];

/// A loop that may be transformed.
struct Site {
    /// With those of its inner loops and its rare paths.
    blocks: Vec<Block>,
    back_edge: Value,
    machine: Machine,
    /// Whether there are so many like it that compile time counts for more than unrolling.
    is_one_of_many: bool,
}

pub fn run(function: &mut Function, context: &mut Context) {
    if context.triple().is_gpu()
        || function.has_block_addresses()
        || !function.all_instructions().any(|at| computes_floats(function, at))
    {
        return;
    }
    gathers::avoid(function, context);
    let machine = match LEFT_ALONE.into_iter().find(|attribute| function.has_attribute(attribute)) {
        Some(attribute) => Err(Cause::Function(attribute)),
        None => Machine::of(function, &context.processor(function)).ok_or(Cause::NothingToGain),
    };
    let mut rounds = Rounds {
        machine,
        decided: FxHashSet::default(),
        left_over: FxHashSet::default(),
        is_first: true,
    };
    let mut loops = find_loops(function);
    if rounds.fork(function, context, &loops) {
        loops = find_loops(function);
    }
    if rounds.run(function, context, loops) {
        rounds.is_first = false;
        rounds.run(function, context, find_loops(function));
    }
    if let Ok(machine) = rounds.machine {
        neighbours::run(function, context, &machine);
    }
}

fn find_loops(function: &Function) -> Rc<Loops> {
    Rc::new(Loops::new(function, &function.dominators()))
}

/// What a loop has, in itself or in its inner loops.
#[derive(Clone, Copy, Default)]
struct Contents {
    computes: bool,
    /// A loop around a batch or a nest has its work in that one.
    has_copies: bool,
    has_streams: bool,
}

struct Rounds {
    machine: Result<Machine, Cause>,
    /// The headers of the loops that need no second look.
    decided: FxHashSet<Block>,
    /// The blocks of the originals beside nests, which run only the last few iterations.
    left_over: FxHashSet<Block>,
    is_first: bool,
}

impl Rounds {
    /// Forks add branches, so a trial on a copy first shows which loops then run on vectors.
    /// Says whether it made any.
    fn fork(&self, function: &mut Function, context: &Context, loops: &Loops) -> bool {
        let mut forks = forks::find(function, loops);
        if forks.is_empty() {
            return false;
        }
        let trial = &mut function.clone();
        forks.iter().for_each(|fork| fork.carry_out(trial));
        let loops = find_loops(trial);
        let (decisions, _) = self.plan(trial, context, &loops);
        let widened = decisions.iter().filter(|it| matches!(it.plan, Plan::Widen(_)));
        let widened: FxHashSet<_> = widened.map(|it| it.site.back_edge).collect();
        forks.retain(|fork| widened.contains(&fork.back_edge));
        forks.iter().for_each(|fork| fork.carry_out(function));
        !forks.is_empty()
    }

    /// Plans for all loops before it changes any. Says whether there are new loops to widen.
    fn run(&mut self, function: &mut Function, context: &mut Context, loops: Rc<Loops>) -> bool {
        let (mut decisions, mut stopped) = self.plan(function, context, &loops);
        // Scalar loops lose more by a slower clock than their neighbours gain by the width.
        let scalar = stopped.iter().filter(|(id, _, obstacle)| {
            loops.get(*id).is_innermost && obstacle.cause != Cause::NothingToGain
        });
        let is_mixed = 4 * scalar.count() >= decisions.len();
        if let Ok(machine) = &mut self.machine
            && machine.slows_clock
            && self.is_first
            && is_mixed
            && !decisions.is_empty()
        {
            machine.halve(function);
            (decisions, stopped) = self.plan(function, context, &loops);
        }

        // A batch or a nest copies its inner loops, so they wait for the second round.
        let copying = decisions.iter().filter(|it| it.plan.copies());
        let copied: FxHashSet<_> = copying.flat_map(|it| it.site.blocks.iter().copied()).collect();
        let waits = |id| copied.contains(&loops.get(id).header);
        decisions.retain(|it| it.plan.copies() || !waits(it.id));
        let nests = decisions.iter().filter(|it| matches!(it.plan, Plan::Nest(_)));
        self.left_over.extend(nests.flat_map(|it| &it.site.blocks));
        for (id, back_edge, obstacle) in stopped.into_iter().filter(|it| !waits(it.0)) {
            self.decided.insert(loops.get(id).header);
            if !self.left_over.contains(&loops.get(id).header) {
                verdict::stopped(function, context, loops.get(id), back_edge, obstacle);
            }
        }
        carry_out(function, context, &decisions);
        !copied.is_empty()
    }

    fn plan(
        &self,
        function: &mut Function,
        context: &Context,
        loops: &Rc<Loops>,
    ) -> (Vec<Decision>, Vec<(LoopId, Value, Obstacle)>) {
        let objects = Objects::default();
        let mut decisions: Vec<Decision> = Vec::new();
        let mut stopped = Vec::new();
        let mut contents = vec![Contents::default(); loops.loops.len()];
        for (index, found) in loops.loops.iter().enumerate() {
            let id = LoopId(index);
            let mut own = contents[index];
            own.computes |= found.instructions(function).any(|at| computes_floats(function, at));
            let is_wanted = own.computes
                && (found.is_innermost || self.is_first && !own.has_copies)
                && !self.decided.contains(&found.header);
            let back_edge = loops.back_edge(function, id);
            if is_wanted && hints::wish(function, back_edge) != Wish::Finished {
                let machine = self.machine.map_err(|cause| cause.at(back_edge));
                let has_streams = own.has_streams;
                let choice = |machine| Choice {
                    context,
                    loops,
                    objects: &objects,
                    id,
                    machine,
                    has_streams,
                };
                match machine.and_then(|it| choice(it).decide(function, self.is_first)) {
                    Ok(decision) => {
                        own.has_copies |= decision.plan.copies();
                        own.has_streams |= matches!(&decision.plan, Plan::Widen(it) if it.streams);
                        decisions.push(decision);
                    }
                    Err(obstacle) => stopped.push((id, back_edge, obstacle)),
                }
            }
            if let Some(LoopId(parent)) = found.parent {
                contents[parent].computes |= own.computes;
                contents[parent].has_copies |= own.has_copies;
                contents[parent].has_streams |= own.has_streams;
            }
        }
        (decisions, stopped)
    }
}

fn carry_out(function: &mut Function, context: &mut Context, decisions: &[Decision]) {
    if decisions.is_empty() {
        return;
    }
    let mut repairs = Repairs::default();
    let mut buffers = batch::Buffers::default();
    for Decision { site, survey, plan, .. } in decisions {
        match plan {
            Plan::Widen(plan) => {
                verdict::widened(function, context, site.back_edge, plan.lanes(), &plan.deeds());
                plan.carry_out(function, site, survey, &mut repairs);
            }
            Plan::Nest(plan) => {
                verdict::nested(function, context, site.back_edge, plan.lanes(), &plan.calls);
                plan.carry_out(function, site, survey, &mut repairs);
            }
            Plan::Batch(plan) => {
                plan.carry_out(function, site, survey, &mut repairs, &mut buffers);
            }
        }
    }
    repairs.carry_out(function);
    mem2reg::run(function, context);
    dce::run(function, context);
}

fn computes_floats(function: &Function, at: Value) -> bool {
    let op = function.op(at);
    let computes = op.is_float_binary() || matches!(op, Op::FCmp | Op::Call | Op::Invoke);
    computes && function.involves_floats(at)
}
