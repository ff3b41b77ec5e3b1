//! Chooses between widening one loop, widening it with its inner loops, batching it, and leaving it alone.

use std::rc::Rc;

use super::batch::{self, Seeds};
use super::hints::{self, Wish};
use super::machine::Machine;
use super::obstacle::{Cause, Obstacle};
use super::{Site, nest, operations, verdict, widen};
use crate::analysis::Objects;
use crate::analysis::loops::{Body, LoopId, Loops, Survey};
use crate::ir::{Function, Value};
use crate::pipeline::Context;

/// Of loops in a function, or of functions with math calls in a module.
const MANY: usize = 96;

pub enum Plan {
    Widen(Box<widen::Plan>),
    Batch(Box<batch::Plan>),
    Nest(Box<nest::Plan>),
}

impl Plan {
    /// Whether it copies the loop's inner loops.
    pub fn copies(&self) -> bool {
        !matches!(self, Plan::Widen(_))
    }
}

pub struct Decision {
    pub id: LoopId,
    pub site: Site,
    pub survey: Survey,
    pub plan: Plan,
}

pub struct Choice<'a, 'c> {
    pub context: &'a Context<'c>,
    pub loops: &'a Rc<Loops>,
    pub objects: &'a Objects,
    pub id: LoopId,
    pub machine: Machine,
    /// Whether its inner loops are widened, and go through arrays element by element.
    pub has_streams: bool,
}

impl Choice<'_, '_> {
    pub fn decide(&self, function: &mut Function, may_batch: bool) -> Result<Decision, Obstacle> {
        let Choice { context, loops, id, machine, .. } = *self;
        let back_edge = loops.back_edge(function, id);
        if hints::wish(function, back_edge) == Wish::Scalar {
            return Err(Cause::Pragma.at(back_edge));
        }
        let has_calls =
            loops.get(id).instructions(function).any(|at| self.is_expanded(function, at));
        let whole = self.survey(function, Body::whole(function, loops, id));
        let whole = whole.ok_or(Cause::Shape.at(back_edge))?;
        let site = Site {
            blocks: whole.body.blocks.clone(),
            back_edge,
            machine,
            is_one_of_many: loops.loops.len() > MANY
                || has_calls && context.environment.library.math_callers() > MANY,
        };

        if !loops.get(id).is_innermost {
            let may_nest = context.options.allows(verdict::OUTER_LOOP);
            let plan = may_nest
                .then(|| nest::Plan::new(function, context, &site, &whole, self.has_streams));
            if let Some(plan) = plan.flatten() {
                return Ok(Decision { id, site, survey: whole, plan: Plan::Nest(plan.into()) });
            } else if !has_calls {
                return Err(Cause::InnerLoop.at(back_edge));
            }
        }

        // Rare paths are best left to the original loop.
        let usual = Body::usual(function, loops, id);
        let usual = usual.filter(|body| body.blocks.len() < site.blocks.len());
        let mut obstacle = None;
        if let Some(survey) = self.survey(function, usual) {
            match widen::Plan::new(function, context, &site, &survey) {
                Ok(plan) => {
                    return Ok(Decision { id, site, survey, plan: Plan::Widen(plan.into()) });
                }
                Err(found) => obstacle = Some(found),
            }
        }
        let found = match widen::Plan::new(function, context, &site, &whole) {
            Ok(plan) => {
                return Ok(Decision { id, site, survey: whole, plan: Plan::Widen(plan.into()) });
            }
            Err(found) => found,
        };
        let obstacle = obstacle.unwrap_or(found);
        // LLVM does not vectorize such a loop either. Narrow vectors gain too little for the code.
        let is_serial = machine.vector_bits > 128
            && found.cause.is_serial_part()
            && hints::wish(function, back_edge) == Wish::None;
        if !(may_batch && (has_calls || is_serial) && context.options.allows(verdict::BATCH_LOOP)) {
            return Err(obstacle);
        }
        let seeds = if has_calls { Seeds::Calls } else { Seeds::Arithmetic };
        let batch = |survey: &Survey| batch::Plan::new(function, context, &site, survey, seeds);
        let (plan, survey) = match batch(&whole) {
            Some(plan) => (plan, whole),
            None => {
                let survey = whole.with_doubts(function).filter(|_| has_calls).ok_or(obstacle)?;
                (batch(&survey).ok_or(obstacle)?, survey)
            }
        };
        Ok(Decision { id, site, survey, plan: Plan::Batch(plan.into()) })
    }

    fn is_expanded(&self, function: &Function, at: Value) -> bool {
        operations::expansion(function, self.context, &self.machine, at).is_some()
    }

    fn survey(&self, function: &Function, body: Option<Body>) -> Option<Survey> {
        let has_pad =
            |body: &Body| function.instructions(body.header).any(|at| function.op(at).is_pad());
        let body = body.filter(|body| !has_pad(body))?;
        let is_expanded = |at| self.is_expanded(function, at);
        Survey::new(function, &self.context.environment, self.objects, body, &is_expanded)
    }
}
