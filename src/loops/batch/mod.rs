//! Batching: math runs on vectors although the loop has a serial part.
//!
//! The iterations are cut into blocks. For each block a chain of [`stages`] runs, each a loop over
//! a slice of the body, with buffers between them. [`dependences`] says what may pass what.

mod cost;
mod dependences;
mod stages;
mod write;

use std::collections::BTreeSet;

use dependences::{Dependences, Passing};
pub use stages::Seeds;
use stages::Stages;
pub use write::Buffers;

use super::clone::Slice;
use super::gate::{Terms, used_outside};
use super::{Site, hints};
use crate::analysis::loops::{Reference, Survey};
use crate::ir::{Function, Intrinsic, Op, Value};
use crate::pipeline::Context;

/// The iterations of a block.
const BLOCK: u32 = 64;
/// A loop's buffers take at most this much of the stack.
const MOST_BYTES: u64 = 16 << 10;

struct Stage {
    number: usize,
    slice: Slice,
    /// Its phis of the header.
    carried: Vec<Value>,
    imports: BTreeSet<Value>,
    exports: BTreeSet<Value>,
    /// Whether it can run iterations that the loop would not, or on values that are stale.
    speculates: bool,
}

impl Stage {
    fn purpose(&self) -> hints::Stage {
        if self.number % 2 == 1 { hints::Stage::Vector } else { hints::Stage::Serial }
    }
}

pub struct Plan {
    stages: Vec<Stage>,
    seeds: Vec<Value>,
    /// The last stage takes these departures. At the others, the first stage cuts the block.
    late_exits: BTreeSet<Value>,
    /// What the code after those needs.
    results: Vec<Value>,
    /// Loads, each with a store that it must not meet.
    watched: Vec<(Reference, Reference)>,
    validated: BTreeSet<Value>,
    /// The loads that must stay within a page.
    read_ahead: Vec<Reference>,
    /// Whether alias scopes begin anew in each iteration, and so mean nothing in a stage.
    renews_scopes: bool,
    terms: Terms,
}

impl Plan {
    pub fn new(
        function: &Function,
        context: &Context,
        site: &Site,
        survey: &Survey,
        seeds: Seeds,
    ) -> Option<Plan> {
        let body = &survey.body;
        if !body.instructions.iter().all(|&at| can_be_copied(function, at)) {
            return None;
        }
        let dependences = Dependences { function, context, machine: &site.machine, survey };
        let numbers = Stages::find(&dependences, seeds)?;
        let stage_of = |at| numbers.of(&dependences, at);
        let lessons = &numbers.lessons;

        let mut overlaps = survey.overlaps();
        let mut watched = Vec::new();
        for (moved, passed) in
            dependences.conflicts().filter(|it| stage_of(it.0.at) < stage_of(it.1.at))
        {
            match dependences.passing(moved, passed, lessons) {
                Passing::Checked => _ = dependences.let_pass(&mut overlaps, moved, passed),
                Passing::Watched => watched.push((moved.clone(), passed.clone())),
                Passing::Validated | Passing::Never => {}
            }
        }
        let certain_from = dependences.anchor(lessons).map_or(0, stage_of);
        let has_halts = !dependences.halts(lessons).is_empty();
        let is_ahead =
            |it: &&Reference| has_halts && it.step() > Some(0) && stage_of(it.at) < certain_from;
        let read_ahead = survey.references.iter().filter(is_ahead).cloned().collect();

        let exits: Vec<_> =
            lessons.late_exits.iter().filter_map(|&it| function.block_of(it)).collect();
        let results = if exits.is_empty() {
            Vec::new()
        } else {
            used_outside(function, &site.blocks, &exits)
        };
        if results.iter().any(|&result| function.op(result) == Op::Invoke) {
            return None;
        }
        let validated: BTreeSet<_> = lessons
            .validated
            .iter()
            .copied()
            .filter(|&load| stage_of(load) < certain_from)
            .collect();
        let stages = slices(&dependences, &numbers, &validated, &results, certain_from);

        let cuts = survey.exits.open.len() > lessons.late_exits.len();
        let speculates = certain_from > 0;
        let checks = Terms::cost(&overlaps, survey, speculates);
        let terms = Terms {
            overlaps,
            bounded: Vec::new(),
            window: BLOCK,
            shortest_pause: BLOCK,
            fewest: 0,
            most: None,
            pauses: survey.exits.open.len() + survey.doubts.len() + watched.len() + validated.len()
                > 0,
            warms_up: cuts || !exits.is_empty(),
            speculates,
            shares_with_llvm: false,
            spared: None,
        };
        let mut plan = Plan {
            stages,
            seeds: numbers.seeds.clone(),
            late_exits: lessons.late_exits.clone(),
            results,
            watched,
            validated,
            read_ahead,
            renews_scopes: body
                .instructions
                .iter()
                .any(|&it| function.calls(it, Intrinsic::NoAliasScope)),
            terms,
        };
        plan.terms.fewest = plan.fewest_iterations(&dependences, &numbers, seeds, checks)?;
        let is_short =
            survey.most_iterations(function).is_some_and(|it| i64::from(it) < plan.terms.fewest);
        (!is_short && plan.bytes(function)? <= MOST_BYTES).then_some(plan)
    }

    fn buffered(&self) -> impl Iterator<Item = Value> {
        self.stages.iter().flat_map(|stage| stage.exports.iter().copied())
    }

    fn bytes(&self, function: &Function) -> Option<u64> {
        let sizes = self.buffered().map(|value| function.module.size_of(function.ty(value)));
        Some(sizes.sum::<Option<u64>>()? * u64::from(BLOCK))
    }
}

/// A recursive function would have its buffers on the stack many times over.
fn can_be_copied(function: &Function, at: Value) -> bool {
    match function.op(at) {
        Op::Call | Op::Invoke => {
            let is_unique = ["convergent", "noduplicate", "returns_twice"]
                .iter()
                .any(|it| function.call_has(at, it));
            let has_bundles = function.call(at).is_some_and(|call| !call.bundles.is_empty());
            !is_unique
                && (!has_bundles || function.calls(at, Intrinsic::Assume))
                && function.callee_name(at) != Some(function.name)
        }
        Op::Br | Op::Switch => true,
        op => !op.is_pad() && !op.is_terminator() && !matches!(op, Op::Alloca | Op::Unknown),
    }
}

/// The stages that have something to do, and what passes between them.
fn slices(
    dependences: &Dependences,
    numbers: &Stages,
    validated: &BTreeSet<Value>,
    results: &[Value],
    certain_from: usize,
) -> Vec<Stage> {
    let function = dependences.function;
    let Survey { body, doubts, .. } = dependences.survey;
    let stage_of = |at| numbers.of(dependences, at);
    let used: BTreeSet<_> = dependences.instructions().map(stage_of).collect();
    let mut imported = BTreeSet::new();
    let mut stages = Vec::new();
    for &number in used.iter().rev() {
        let own = dependences.instructions().filter(|&at| stage_of(at) == number);
        let (carried, mut others): (Vec<_>, Vec<_>) =
            own.partition(|&at| body.is_carried(function, at));
        let mut needs: Vec<_> = carried.iter().map(|&phi| body.next_of(function, phi)).collect();
        if stages.is_empty() {
            others.extend(validated);
            needs.extend(validated.iter().chain(results));
            let doubted_phis = doubts.iter().filter(|&&it| body.is_carried(function, it));
            needs.extend(doubted_phis.map(|&phi| body.next_of(function, phi)));
            // A stale value takes the carried ones back to its iteration.
            needs.extend(function.phis(body.header).filter(|_| validated.len() + doubts.len() > 0));
        }
        let slice = Slice::new(function, body, others.into_iter().collect());
        let mut imports = slice.inputs(function);
        imports.extend(needs);
        imports.retain(|&value| dependences.needs_stage(value) && stage_of(value) < number);
        let exports = imported.iter().copied().filter(|&value| stage_of(value) == number).collect();
        imported.extend(&imports);
        stages.push(Stage {
            number,
            slice,
            carried,
            imports,
            exports,
            speculates: number < certain_from,
        });
    }
    stages.reverse();
    stages
}
