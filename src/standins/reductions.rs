//! `reductions` reports the loops that cannot be vectorized for want of a flag.
//! `print<reductions>` lists every reduction. Neither changes anything.

use rustc_hash::FxHashSet;

use crate::analysis::{LoopId, Loops, Reduction};
use crate::float::FastMath;
use crate::guard::permission::may_split;
use crate::ir::{Combiner, Function};
use crate::pipeline::Context;
use crate::remark::{Effect, Location, Remark, RemarkKind};

const RULE: &str = "ordered-reduction";

fn find(function: &Function, context: &Context) -> Vec<Reduction> {
    let loops = Loops::new(function, &function.dominators());
    let innermost =
        (0..loops.loops.len()).rev().map(LoopId).filter(|&id| loops.get(id).is_innermost);
    innermost.flat_map(|id| Reduction::all_in(function, &context.environment, &loops, id)).collect()
}

pub fn run(function: &mut Function, context: &mut Context) {
    // A GPU runs many threads in place of vectorizing one.
    if !context.options.collect_remarks || context.triple().is_gpu() {
        return;
    }
    for reduction in find(function, context) {
        let Some((at, lacks)) = reduction.ordered_by else { continue };
        if reduction.steps.iter().all(|&step| may_split(function, context.options, step)) {
            continue;
        }
        // LLVM vectorizes `fmin` and `fmax` with a test for NaN.
        if function.call(at).is_some() && !reduction.combiner.rounds() {
            continue;
        }
        let Some(remark) = context.remark(function, at, RemarkKind::Missed, RULE) else {
            continue;
        };
        let noun = match reduction.combiner {
            Combiner::FAdd => "sum",
            Combiner::FMul => "product",
            Combiner::FMin => "minimum",
            _ => "maximum",
        };
        let place = remark.location.as_ref().map_or("it".into(), |it| format!("line {}", it.line));
        remark.flags = lacks.keywords().collect();
        let needs = remark.flags.join(" and ");
        remark.message = format!("this {noun} cannot be vectorized: {place} needs {needs}");
        if lacks == FastMath::REASSOC {
            remark.message += " (`#pragma clang fp reassociate(on)`)";
            remark.effect = Effect::Rounding;
        }
        let others = reduction.steps.iter().filter(|&&step| step != at);
        remark.related = others.filter_map(|&step| Location::of(function, step)).collect();
    }
}

/// Takes back the advice to relax a reduction that `guard` has made strict on purpose.
pub fn spare_guarded(remarks: &mut Vec<Remark>) {
    let mut guarded = FxHashSet::default();
    for remark in remarks.iter().filter(|remark| remark.kind == RemarkKind::Protected) {
        for place in remark.related.iter().map(Some).chain([remark.location.as_ref()]) {
            let flags = remark.flags.iter().chain(&remark.lacks);
            guarded.extend(flags.map(|&flag| (place.cloned(), flag)));
        }
    }
    remarks.retain(|remark| {
        remark.rule != RULE
            || !remark.flags.iter().any(|&flag| guarded.contains(&(remark.location.clone(), flag)))
    });
}

pub fn print(function: &mut Function, context: &mut Context) {
    for reduction in find(function, context) {
        let mut words = vec![<&str>::from(reduction.combiner).trim_start_matches("vector.reduce.")];
        words.extend(reduction.flags.keywords());
        words.extend(reduction.is_conditional.then_some("conditional"));
        words.extend(reduction.ordered_by.map(|_| "ordered"));
        let (name, phi) = (function.name, function.name_of(reduction.phi));
        context.findings.printed += &format!("reduction in @{name}, %{phi}: {}\n", words.join(" "));
    }
}
