//! `expand-reductions`: turns `llvm.vector.reduce.*` into shuffles and plain operations.

use crate::float::FastMath;
use crate::ir::{Builder, Combiner, Function, Value};
use crate::pipeline::Context;
use crate::remark::{Effect, RemarkKind};

/// A short line can name billions of lanes.
const MAX_LANES: u32 = 1 << 16;

pub fn run(function: &mut Function, context: &mut Context) {
    let found: Vec<_> = function
        .all_instructions()
        .filter_map(|call| Some((call, Combiner::of_reduction(function, call)?)))
        .collect();
    for (call, combiner) in found {
        let arguments = function.call_arguments(call);
        let start = arguments[0];
        let vector = arguments[arguments.len() - 1];
        let ty = function.ty(vector);
        let flags = function.fast_math(call);
        if ty.is_scalable()
            || ty.lanes() > MAX_LANES
            || combiner.is_float() && context.environment.strict
        {
            continue;
        }
        let is_ordered = combiner.rounds() && !flags.contains(FastMath::REASSOC);
        let rule = if is_ordered { "reduce-in-order" } else { "reduce-tree" };
        if !context.options.allows(rule) {
            continue;
        }
        if let Some(remark) = context.remark(function, call, RemarkKind::Applied, rule) {
            let way = if is_ordered { "lane by lane" } else { "as a tree of shuffles" };
            remark.message = format!("a reduction is done {way}");
            if !is_ordered && combiner.rounds() {
                remark.flags = vec!["reassoc"];
            } else {
                remark.effect = Effect::Exact;
            }
        }

        let builder = &mut Builder::before(function, call);
        builder.defaults.fast_math = flags;
        let result = if is_ordered {
            (0..ty.lanes()).fold(start, |so_far, lane| {
                let next = builder.extract_element(vector, lane);
                combiner.combine(builder, so_far, next)
            })
        } else {
            let total = tree(builder, combiner, vector);
            if combiner.rounds() { combiner.combine(builder, start, total) } else { total }
        };
        function.replace(call, result);
    }
}

/// Folds the upper half of the lanes onto the lower until one is left. An odd lane waits aside.
fn tree(builder: &mut Builder, combiner: Combiner, mut vector: Value) -> Value {
    let ty = builder.ty(vector);
    let mut live = ty.lanes();
    let mut odd_lanes = Vec::new();
    while live > 1 {
        if live % 2 == 1 {
            odd_lanes.push(builder.extract_element(vector, live - 1));
        }
        live /= 2;
        let mask: Vec<_> =
            (0..ty.lanes()).map(|lane| (lane < live).then_some(lane + live)).collect();
        let poison = builder.poison(ty);
        let upper = builder.shuffle(vector, poison, &mask);
        vector = combiner.combine(builder, vector, upper);
    }
    let first = builder.extract_element(vector, 0);
    odd_lanes.into_iter().fold(first, |so_far, odd| combiner.combine(builder, so_far, odd))
}
