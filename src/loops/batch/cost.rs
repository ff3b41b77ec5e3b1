//! Whether a batch pays, in simple instructions, of which a processor runs about two in a cycle.
//!
//! A loop takes as long as its instructions or its longest recurrence, whichever is more. Stages
//! follow each other, so a recurrence no longer hides the work of the others.

use super::Plan;
use super::dependences::Dependences;
use super::stages::{Seeds, Stages};
use crate::analysis::loops::Reference;
use crate::guard::permission::may_split;
use crate::ir::{Op, Value};
use crate::loops::hints::Stage;
use crate::loops::machine::{bits_of, divider_time};
use crate::loops::operations::{expansion, uses_divider};

/// Starting a stage, and one of its iterations.
const STAGE_START: usize = 16;
const STAGE_STEP: usize = 2;
const FLOAT_LATENCY: usize = 8;
const DIVIDER_LATENCY: usize = 28;
/// Each operation of a scalar expansion waits for the last, so that fewer of them overlap.
const SCALAR_EXPANSION: f32 = 1.5;
/// The share of a scalar expansion that a recurrence does not hide, since both fill the scheduler.
const EXPOSED: f32 = 0.6;
/// What an inner loop is taken to run.
const INNER_ROUNDS: usize = 16;
/// Moving one lane to or from memory of its own.
const LANE_BY_LANE: f32 = 1.5;
/// The share of its time that a batch must save.
const LEAST_GAIN: f32 = 0.15;
const LEAST_GAIN_BESIDE_SERIAL: f32 = 0.05;
/// In each iteration.
const LEAST_SAVED_ARITHMETIC: f32 = 5.0;

struct Costs<'a, 'm, 'c> {
    dependences: &'a Dependences<'a, 'm, 'c>,
    lanes: u32,
    has_calls: bool,
}

impl Costs<'_, '_, '_> {
    /// For so many lanes, of which 1 stands for scalar code.
    fn of(&self, at: Value, lanes: u32) -> f32 {
        let Dependences { function, context, machine, survey } = *self.dependences;
        let always_runs = function.block_of(at).is_some_and(|block| survey.body.always_runs(block));
        // Plain arithmetic gains so little that a branch which skips it must not turn that into a loss.
        let if_conditional = if self.has_calls { 0.7 } else { 0.4 };
        let share = if lanes > 1 || always_runs { 1.0 } else { if_conditional };
        share
            * match expansion(function, context, machine, at) {
                Some((_, cost)) if lanes == 1 => cost as f32 * SCALAR_EXPANSION,
                Some((_, cost)) => cost as f32,
                None if uses_divider(function, at) => divider_time(function.ty(at), lanes) as f32,
                None if matches!(function.op(at), Op::Phi | Op::GetElementPtr) => 0.0,
                None if lanes > 1 && self.is_scattered(at) => LANE_BY_LANE * lanes as f32,
                None => 1.0,
            }
    }

    /// Whether it loads or stores elements that do not lie side by side.
    fn is_scattered(&self, at: Value) -> bool {
        let Dependences { function, survey, .. } = *self.dependences;
        matches!(function.op(at), Op::Load | Op::Store)
            && survey.references.iter().any(|it| {
                it.at == at && it.step().is_none_or(|step| step.unsigned_abs() > 4 * it.size)
            })
    }

    /// Unless it is an inner loop, or a sum that the second round splits.
    fn is_serial(&self, recurrence: &[Value]) -> bool {
        let Dependences { function, context, .. } = *self.dependences;
        let is_free =
            |&at: &Value| function.op(at) == Op::Phi || may_split(function, context.options, at);
        let is_sum = recurrence.len() <= 3 && recurrence.iter().all(is_free);
        !is_sum && !recurrence.iter().any(|&at| self.dependences.is_in_inner_loop(at))
    }

    fn latency(&self, recurrence: &[Value]) -> f32 {
        let function = self.dependences.function;
        let step = |&at: &Value| match function.op(at) {
            Op::Phi => 0,
            _ if uses_divider(function, at) => DIVIDER_LATENCY,
            _ if function.involves_floats(at) => FLOAT_LATENCY,
            _ => 2,
        };
        recurrence.iter().map(step).sum::<usize>() as f32
    }
}

impl Plan {
    /// From how many iterations on it pays, behind checks of this cost.
    pub(super) fn fewest_iterations(
        &self,
        dependences: &Dependences,
        numbers: &Stages,
        seeds: Seeds,
        checks: usize,
    ) -> Option<i64> {
        let function = dependences.function;
        let types = numbers.seeds.iter().map(|&seed| {
            function.ty(function.operands(seed)[usize::from(function.op(seed) == Op::Call)])
        });
        let lanes = dependences.machine.vector_bits / types.map(bits_of).max()?;
        let has_calls = seeds == Seeds::Calls;
        let costs = Costs { dependences, lanes, has_calls };
        let recurrences = numbers.recurrences.iter().filter(|it| costs.is_serial(it));
        let waits: Vec<_> =
            recurrences.map(|it| (numbers.of(dependences, it[0]), costs.latency(it))).collect();
        let longest = |is_counted: &dyn Fn(usize) -> bool| {
            waits.iter().filter(|it| is_counted(it.0)).map(|it| it.1).fold(0.0, f32::max)
        };
        let scalar =
            dependences.instructions().map(|at| costs.of(at, 1)).sum::<f32>() + STAGE_STEP as f32;
        let calls = numbers.seeds.iter().filter(|_| has_calls).map(|&at| costs.of(at, 1));
        let scalar = scalar.max(longest(&|_| true) + EXPOSED * calls.sum::<f32>());

        // An inner loop can count the watch of a load with a known step, and must repeat any other.
        let is_repeated =
            |load: &Reference| dependences.is_in_inner_loop(load.at) && load.inner_step.is_none();
        let rounds = |load| if is_repeated(load) { INNER_ROUNDS } else { 1 };
        let watches: usize = self.watched.iter().map(|(load, _)| rounds(load)).sum();
        let mut batched = (2 * (watches + self.validated.len())) as f32;
        let mut fixed = (checks + self.stages.len() * STAGE_START) as f32;
        for stage in &self.stages {
            let own = dependences
                .instructions()
                .filter(|&at| numbers.of(dependences, at) == stage.number);
            let moves = (stage.imports.len() + stage.exports.len()) as f32;
            if stage.purpose() == Stage::Vector {
                let chunk = own.map(|at| costs.of(at, costs.lanes)).sum::<f32>() + moves;
                batched += chunk / lanes as f32;
                fixed += chunk;
            } else {
                let work =
                    own.map(|at| costs.of(at, 1)).sum::<f32>() + moves / 2.0 + STAGE_STEP as f32;
                batched += work.max(longest(&|number| number == stage.number));
            }
        }
        let saved = scalar - batched;
        // Beside a long serial part, a call that is saved still counts.
        let is_clear = saved > LEAST_GAIN * scalar
            || saved > (LEAST_GAIN_BESIDE_SERIAL * scalar).max(STAGE_START as f32);
        // A loop of a few instructions is bound by its stores or its branches, which stay.
        (is_clear && (has_calls || saved > LEAST_SAVED_ARITHMETIC))
            .then(|| (fixed / saved).ceil().max(4.0) as i64)
    }
}
