//! Horizontal reductions: a sum, product, minimum or the like of many scalars in one block.

use rustc_hash::FxHashSet;

use super::{Seed, Vectorizer};
use crate::analysis::{Access, Origin, Step};
use crate::float::{FastMath, MathFn};
use crate::ir::{Block, Builder, Combiner, Function, Intrinsic, Op, Value};
use crate::remark::{Effect, RemarkKind};
use crate::target::Cost;

const MAX_LEAVES: usize = 128;
/// How many registers the reduced vector may take.
const MAX_REGISTERS: u32 = 4;

struct Chain {
    combiner: Combiner,
    flags: FastMath,
    /// The steps, with their comparisons. The root is first.
    instructions: Vec<Value>,
    leaves: Vec<Value>,
}

impl Vectorizer<'_, '_, '_> {
    pub(super) fn reductions(&mut self, block: Block) {
        let mut roots: Vec<_> = self.function.instructions(block).collect();
        let mut seen = FxHashSet::default();
        while let Some(root) = roots.pop() {
            if !seen.contains(&root)
                && self.function.block_of(root).is_some()
                && let Some(chain) = self.chain(root)
            {
                seen.extend(chain.instructions.iter().copied());
                roots.extend(self.reduce_some(&chain));
            }
        }
    }

    fn chain(&self, root: Value) -> Option<Chain> {
        let function = &*self.function;
        let environment = &self.setting.environment;
        // `minimumnum` orders the zeros, which the reduction need not.
        let orders_zeros = |value| {
            let math = environment.math_call(function, value).map(|math| math.function);
            matches!(math, Some(MathFn::Minimumnum | MathFn::Maximumnum))
                && !function.fast_math(value).contains(FastMath::NSZ)
        };
        let step_at = |value| {
            Step::of(function, environment, value).filter(|step| {
                step.lacks().is_empty()
                    && step.compare.is_none_or(|it| function.use_count(it) == 1)
                    && !orders_zeros(value)
            })
        };
        let Step { combiner, flags, .. } = step_at(root)?;
        let mut chain = Chain { combiner, flags, instructions: Vec::new(), leaves: Vec::new() };
        // Each value, and how many uses its one user makes of it.
        let mut pending = vec![(root, function.use_count(root))];
        while let Some((value, uses)) = pending.pop() {
            let is_inner = function.use_count(value) == uses
                && function.block_of(value) == function.block_of(root)
                && chain.leaves.len() + pending.len() < MAX_LEAVES;
            match step_at(value).filter(|step| is_inner && step.combiner == combiner) {
                Some(step) => {
                    chain.flags &= step.flags;
                    chain.instructions.extend([value].into_iter().chain(step.compare));
                    let uses = 1 + usize::from(step.compare.is_some());
                    pending.extend(step.operands.map(|operand| (operand, uses)));
                }
                None => chain.leaves.push(value),
            }
        }
        // In another order, a partial result may overflow where none did.
        if combiner.rounds() {
            chain.flags -= FastMath::NNAN | FastMath::NINF;
        }
        let exists = function.module.version >= 17
            || !matches!(combiner, Combiner::FMinimum | Combiner::FMaximum);
        exists.then_some(chain)
    }

    /// Reduces one run of like leaves as a vector, and gives the new root.
    fn reduce_some(&mut self, chain: &Chain) -> Option<Value> {
        let function = &*self.function;
        let mut leaves = chain.leaves.clone();
        leaves
            .sort_by_cached_key(|&leaf| (function.op(leaf) as u8, source(function, leaf, 3), leaf));
        let runs: Vec<_> =
            leaves.chunk_by(|&a, &b| function.op(a) == function.op(b)).map(<[_]>::len).collect();
        let ty = function.ty(chain.instructions[0]);
        for width in self.widths(ty, leaves.len(), MAX_REGISTERS) {
            let mut run_start = 0;
            for &length in &runs {
                let first = run_start;
                let end = run_start + length;
                run_start = end;
                let aligned = (first..end)
                    .step_by(width)
                    .chain(end.checked_sub(width).filter(|_| length % width != 0));
                for start in aligned.filter(|start| first <= *start && start + width <= end) {
                    let rest = [&leaves[..start], &leaves[start + width..]].concat();
                    if let Some(root) = self.reduce(chain, &leaves[start..start + width], &rest) {
                        return Some(root);
                    }
                }
            }
        }
        None
    }

    fn reduce(&mut self, chain: &Chain, lanes: &[Value], rest: &[Value]) -> Option<Value> {
        let root = chain.instructions[0];
        let model = self.setting.model;
        let function = &*self.function;
        let whole: Cost =
            chain.instructions.iter().map(|&it| model.instruction(function, it)).sum();
        let saved = whole * (lanes.len() as Cost - 1) / (chain.leaves.len() as Cost - 1);
        let ty = function.ty(root).vector(lanes.len() as u32);
        let cost = model.reduction(chain.combiner, ty, chain.flags) - saved;
        let seed = Seed {
            rule: "slp-reduction",
            lanes,
            replaced: &chain.instructions,
            needed: rest,
            cost,
        };
        let mut result = None;
        self.attempt(&seed, root, |builder, context, vector| {
            if let Some(remark) = context.remark(builder, root, RemarkKind::Applied, seed.rule) {
                remark.message = format!("{} scalars are reduced as one vector", lanes.len());
                if chain.combiner.rounds() {
                    remark.flags = vec!["reassoc"];
                } else {
                    remark.effect = Effect::Exact;
                }
            }
            builder.defaults.fast_math = chain.flags;
            let total = call_reduction(builder, chain.combiner, vector);
            result = Some(
                rest.iter()
                    .fold(total, |total, &leaf| chain.combiner.combine(builder, total, leaf)),
            );
            result
        });
        result
    }
}

fn call_reduction(builder: &mut Builder, combiner: Combiner, vector: Value) -> Value {
    let ty = builder.ty(vector);
    let identity = if combiner == Combiner::FAdd { -0.0 } else { 1.0 };
    let start = combiner.rounds().then(|| builder.f64_constant(ty.scalar(), identity));
    let arguments: Vec<_> = start.into_iter().chain([vector]).collect();
    builder.call_intrinsic(Intrinsic::Reduce(combiner), &arguments)
}

/// The least place in memory or in a vector that `value` is computed from, to sort leaves by.
fn source(function: &Function, value: Value, depth: u32) -> Option<(Origin, i64)> {
    match (function.op(value), function.operands(value)) {
        (Op::Load, _) => {
            Access::of(function, value).map(|it| (it.address.origin, it.address.offset))
        }
        (Op::ExtractElement, &[base, index]) => Some((
            Origin { base, terms: Default::default() },
            function.as_int(index)?.signed() as i64,
        )),
        (Op::Phi, _) => None,
        (_, operands) => {
            let depth = depth.checked_sub(1)?;
            operands.iter().take(4).filter_map(|&operand| source(function, operand, depth)).min()
        }
    }
}
