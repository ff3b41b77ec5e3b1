//! Keeps LLVM from gather instructions where single loads are quicker. The microcode against Gather
//! Data Sampling (2023) made them several times slower than LLVM's costs say.

use crate::analysis::loops::Loops;
use crate::float::FastMath;
use crate::ir::{Function, Op, Type, Value};
use crate::pipeline::Context;

const RULE: &str = "single-loads";
pub const NO_GATHER: &str = "prefer-no-gather";
const FEATURES: &str = "\"target-features\"";
/// The first LLVM that knows the feature.
const OLDEST: u32 = 18;
/// How many casts and sums may lie between an index and its address.
const DEEPEST: u32 = 5;

#[rustfmt::skip]
const SLOWED: [&str; 9] = [
    "skylake", "skylake-avx512", "skx", "cascadelake", "cooperlake", "icelake-client",
    "icelake-server", "tigerlake", "rocketlake",
];

/// Only a function that reads numbers by an index gets the feature, since LLVM will not inline it
/// into one that lacks it.
pub fn avoid(function: &mut Function, context: &mut Context) {
    let processor = context.processor(function);
    if !SLOWED.contains(&processor.cpu)
        || processor.feature(NO_GATHER).is_some()
        || function.module.version < OLDEST
        || !context.options.allows(RULE)
    {
        return;
    }
    let separator = if processor.features.is_empty() { "" } else { "," };
    let features = format!("{FEATURES}=\"{}{separator}+{NO_GATHER}\"", processor.features);
    let loops = Loops::new(function, &function.dominators());
    let innermost = loops.loops.iter().filter(|found| found.is_innermost);
    let gather = innermost.flat_map(|found| found.instructions(function)).find(|&at| {
        function.op(at) == Op::Load
            && function.ty(at).is_floating()
            && is_by_data(function, &loops, at, function.operand(at, 0))
    });
    let Some(gather) = gather else { return };
    context.rewrote(function, gather, RULE, FastMath::empty());
    let attributes = function.header().attributes;
    function.header_mut().attributes =
        attributes.edited(function.module, |old| old.name != FEATURES, &features);
}

/// Whether `value` is computed, in the loop of `user`, from a loaded index or from a number.
pub fn is_by_data(function: &Function, loops: &Loops, user: Value, value: Value) -> bool {
    has_data_within(function, loops, user, value, DEEPEST)
}

fn has_data_within(
    function: &Function,
    loops: &Loops,
    user: Value,
    value: Value,
    depth: u32,
) -> bool {
    let loop_of = |at| function.block_of(at).and_then(|block| loops.of(block));
    loop_of(value) == loop_of(user)
        && match function.op(value) {
            Op::Load if function.ty(value) == Type::PTR => false,
            Op::Load | Op::FPToSI | Op::FPToUI => true,
            Op::Phi => false,
            _ => {
                let mut operands = function.operands(value).iter();
                depth > 0
                    && operands.any(|&it| has_data_within(function, loops, user, it, depth - 1))
            }
        }
}
