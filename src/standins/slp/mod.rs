//! `slp-vectorizer`: turns like operations on neighbouring scalars into vector operations.
//!
//! A seed gives a bundle of scalars, one a lane, and a [`tree::Tree`] follows their operands. Each
//! vector is computed anew just after the last of its lanes, so only loads and stores ever move. A
//! scalar that is needed before its vector exists simply stays.

mod emit;
mod horizontal;
mod memory;
mod operation;
mod plan;
mod seeds;
mod tree;

use self::plan::Plan;
use self::tree::Tree;
use crate::ir::{Builder, Dominators, Element, Function, Type, Value};
use crate::library::Environment;
use crate::pipeline::Context;
use crate::target::{Cost, CostModel};

pub fn run(function: &mut Function, context: &mut Context) {
    let model = CostModel::new(function, context.processor(function));
    let environment = context.environment;
    if model.vector_bits == 0 || environment.strict || function.has_attribute("noimplicitfloat") {
        return;
    }
    let dominators = function.dominators();
    let setting = Setting { model, environment, dominators: &dominators };
    let mut vectorizer = Vectorizer { function, context, setting };
    // Users come first, so that a tree is found from its root.
    for &block in dominators.reverse_postorder().iter().rev() {
        vectorizer.store_chains(block);
        vectorizer.built_vectors(block);
        vectorizer.reductions(block);
    }
    for &block in dominators.reverse_postorder().iter().rev() {
        vectorizer.loose_bundles(block);
    }
}

#[derive(Clone, Copy)]
struct Setting<'s> {
    model: CostModel<'s>,
    environment: Environment<'s>,
    dominators: &'s Dominators,
}

struct Vectorizer<'s, 'm, 'c> {
    function: &'s mut Function<'m>,
    context: &'s mut Context<'c>,
    setting: Setting<'s>,
}

/// A bundle to vectorize, and what becomes of the vector.
#[derive(Default)]
struct Seed<'s> {
    rule: &'static str,
    lanes: &'s [Value],
    /// The instructions that the vector's user stands in for.
    replaced: &'s [Value],
    /// The scalars that this user needs besides.
    needed: &'s [Value],
    /// What this user costs, less what `replaced` did.
    cost: Cost,
}

impl<'m> Vectorizer<'_, 'm, '_> {
    /// Vectorizes the seed if that pays. `finish` uses the vector, standing before `user`, and may
    /// give a value to take the place of `user`'s.
    fn attempt(
        &mut self,
        seed: &Seed,
        user: Value,
        finish: impl FnOnce(&mut Builder<'_, 'm>, &mut Context, Value) -> Option<Value>,
    ) -> bool {
        if !self.context.options.allows(seed.rule) {
            return false;
        }
        let Some(tree) = Tree::grow(self.function, self.setting, seed, user) else { return false };
        let plan = Plan::new(self.function, self.setting, &tree, seed, user);
        if plan.cost + seed.cost >= -Cost::from(self.context.options.slp_threshold) {
            return false;
        }
        let (vector, extracts) = emit::emit(self.function, &self.setting.environment, &tree, &plan);
        let result = finish(&mut Builder::before(self.function, user), self.context, vector);
        for (old, new) in extracts.into_iter().chain(result.map(|result| (user, result))) {
            self.function.replace_uses(old, new);
        }
        let mut operands = vec![vector];
        for &dead in plan.dead.iter().chain(seed.replaced) {
            operands.extend(self.function.operands(dead));
            self.function.erase(dead);
        }
        crate::simplify::dce::erase_if_dead(self.function, &self.setting.environment, operands);
        true
    }

    /// The lane counts to try for `available` scalars of type `ty`, the greatest first.
    fn widths(
        &self,
        ty: Type,
        available: usize,
        registers: u32,
    ) -> impl Iterator<Item = usize> + use<> {
        let bits = ty.scalar_bits().filter(|_| is_lane_type(ty)).unwrap_or(u32::MAX).max(8);
        let most = available.min((registers * self.setting.model.vector_bits / bits) as usize);
        (1..=most.max(1).ilog2()).rev().map(|power| 1 << power)
    }
}

fn is_lane_type(ty: Type) -> bool {
    !ty.is_vector()
        && matches!(ty.element(), Element::Int(_) | Element::Float(_))
        && matches!(ty.scalar_bits(), Some(1 | 8 | 16 | 32 | 64))
}

fn report(context: &mut Context, function: &Function, at: Value, rule: &'static str, lanes: usize) {
    context.applied(function, at, rule, &format!("{lanes} scalars are computed as one vector"));
}
