//! The parts of an outer loop, and whether each can run on lanes.

use rustc_hash::FxHashSet;

use crate::analysis::Access;
use crate::analysis::loops::{Chain, Reference, Spacing, Survey};
use crate::ir::{Function, Intrinsic, Op, Type, Value, closure};
use crate::loops::Site;
use crate::loops::operations::{expansion, has_vector_form, is_packed, part_types};
use crate::pipeline::Context;

/// They are written out for each lane.
const MOST_SERIAL_INSTRUCTIONS: usize = 8;

pub fn back_edges(function: &Function, survey: &Survey) -> Vec<Value> {
    let body = &survey.body;
    let mut seen = FxHashSet::default();
    let goes_back =
        |&block: &_| seen.insert(block) && body.successors(block).any(|to| seen.contains(&to));
    body.blocks.iter().copied().filter(goes_back).filter_map(|it| function.terminator(it)).collect()
}

/// The phis that carry what cannot be predicted, and all that depends on them. `None` unless that
/// is a little arithmetic, which each iteration does once.
pub fn serial_part(function: &Function, survey: &Survey) -> Option<(Vec<Value>, Vec<Value>)> {
    let body = &survey.body;
    let carried: Vec<_> =
        function.phis(body.header).filter(|&phi| !survey.evolution.is_predictable(phi)).collect();
    let mut dependent = FxHashSet::from_iter(carried.iter().copied());
    let mut serial = Vec::new();
    for &at in body.instructions.iter().filter(|&&at| !body.is_carried(function, at)) {
        if function.operands(at).iter().any(|operand| dependent.contains(operand)) {
            dependent.insert(at);
            serial.push(at);
        }
    }
    let is_simple = |&at: &Value| {
        let block = function.block_of(at).expect("an instruction in a block");
        let is_exact_call =
            matches!(function.intrinsic(at), Some(Intrinsic::Math(it)) if it.is_exact());
        (function.op(at).is_arithmetic() || is_exact_call)
            && body.always_runs(block)
            && !body.reaches(block, block)
    };
    (carried.len() + serial.len() <= MOST_SERIAL_INSTRUCTIONS && serial.iter().all(is_simple))
        .then_some((carried, serial))
}

/// The stores and the choices of a path, with all that they and `results` need, in the body's order.
pub fn parallel_part(function: &Function, survey: &Survey, results: &[Value]) -> Vec<Value> {
    let body = &survey.body;
    let choices = body.blocks.iter().filter(|&&block| body.successors(block).count() > 1);
    let roots = choices.filter_map(|&block| function.terminator(block));
    let roots = roots.chain(survey.writers().map(|store| store.at)).chain(results.iter().copied());
    let is_computed =
        |&at: &Value| !survey.evolution.is_invariant(at) && !body.is_carried(function, at);
    let needed = closure(roots.filter(is_computed).collect(), |at| {
        function.operands(at).iter().copied().filter(is_computed)
    });
    body.instructions.iter().copied().filter(|at| needed.contains(at)).collect()
}

pub struct Check<'a, 'm> {
    pub function: &'a Function<'m>,
    pub context: &'a Context<'a>,
    pub site: &'a Site,
    pub survey: &'a Survey,
    pub spacing: &'a Spacing,
}

impl Check<'_, '_> {
    pub fn is_repeated(&self, at: Value) -> bool {
        self.function.block_of(at).is_some_and(|block| self.survey.body.reaches(block, block))
    }

    /// Whether a vector can hold what `value` is in each lane.
    pub fn has_lanes(&self, value: Value) -> bool {
        let ty = self.function.ty(value);
        let is_number =
            ty != Type::PTR && part_types(self.function, ty).is_some_and(|it| it[..] == [ty]);
        let is_induction = self.survey.body.is_carried(self.function, value);
        is_number && self.spacing.of(value).map_or(!is_induction, |even| !even.needs_use)
    }

    pub fn runs_on_lanes(&self, at: Value) -> bool {
        let Check { function, context, site, spacing, .. } = *self;
        let operands = function.operands(at);
        if let Some(access) = Access::of(function, at) {
            let Some(even) = spacing.of(access.pointer) else { return false };
            let is_load = function.op(at) == Op::Load;
            let is_whole = even.step == access.size as i64 || !is_load || !self.is_repeated(at);
            return function.ty(access.pointer) == Type::PTR
                && (is_load && even.step == 0
                    || is_whole
                        && is_packed(access.ty)
                        && self.has_lanes(if is_load { at } else { operands[0] }));
        }
        let op = function.op(at);
        if op.is_terminator() {
            let is_waiting =
                |chain: &Chain| chain.blocks.iter().any(|&it| function.terminator(it) == Some(at));
            return spacing.is_same(operands[0]) || spacing.uneven(function).any(is_waiting);
        } else if spacing.of(at).is_some() {
            let is_known = || {
                function.intrinsic(at).is_some()
                    || context.environment.math_call(function, at).is_some()
            };
            return op.is_arithmetic() || op == Op::Phi || op == Op::Call && is_known();
        }
        let gives_pair = |value| {
            expansion(function, context, &site.machine, value)
                .is_some_and(|it| it.0.shape().has_second_result())
        };
        let inputs = operands.iter().skip(usize::from(op == Op::Call));
        let mut inputs = inputs.filter(|&&it| function.as_block(it).is_none());
        if op == Op::ExtractValue {
            return gives_pair(operands[0]);
        }
        has_vector_form(function, context, &site.machine, at)
            && (self.has_lanes(at) || gives_pair(at))
            && inputs.all(|&input| self.has_lanes(input))
    }

    /// Whether a round of it can be repeated, and run on past an exit.
    pub fn only_computes(&self, chain: &Chain) -> bool {
        let Check { function, survey, .. } = *self;
        let mut all = chain.blocks.iter().flat_map(|&block| function.instructions(block));
        all.all(|at| {
            survey.evolution.is_invariant(at)
                || Access::of(function, at).is_none() && !function.may_fail_to_divide(at)
        }) && chain.conditions(function).all(|condition| self.has_lanes(condition))
    }

    pub fn stores(&self) -> Option<Vec<Reference>> {
        let mut stores: Vec<Reference> = Vec::new();
        let type_of = |it: &Reference| Access::of(self.function, it.at).map(|access| access.ty);
        for store in self.survey.writers() {
            store.step().filter(|&step| step != 0)?;
            let mut same = self.survey.references.iter().filter(|it| it.coincides_with(store));
            same.all(|it| type_of(it) == type_of(store)).then_some(())?;
            if !stores.iter().any(|it| it.coincides_with(store)) {
                stores.push(store.clone());
            }
        }
        Some(stores)
    }
}
