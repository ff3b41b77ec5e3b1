//! Which calls are expanded.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::functions::has_expansion;
use super::hints::unrolls_into;
use super::plan::{Plan, Request};
use super::remarks::{Obstacle, report};
use super::shape::SimpleLoop;
use crate::analysis::{Analysis, LoopId, Loops};
use crate::float::{FastMath, Format, MathFn};
use crate::guard::permission;
use crate::ir::{Block, Function, Intrinsic, Op, Value};
use crate::library::Spelling;
use crate::pipeline::Context;
use crate::target::{Arch, Processor};

/// Some constants are written out lane by lane.
const MAX_LANES: u32 = 1024;

struct Chooser<'a, 'm> {
    function: &'a Function<'m>,
    analysis: &'a Analysis<'a>,
    loops: &'a Loops,
    /// The sines and cosines in each loop, by the look of their angles.
    angles: FxHashSet<(Option<LoopId>, MathFn, u64)>,
    prospects: FxHashMap<LoopId, Prospect>,
}

/// What keeps a loop from vectorizing.
#[derive(Default)]
struct Prospect {
    recurrent: FxHashSet<Value>,
    blocker: Option<&'static str>,
}

/// Plans for those of `calls` that are to be expanded. It makes the remarks too.
pub fn choose(
    function: &Function,
    context: &mut Context,
    calls: &[Value],
    analysis: &Analysis,
    loops: &Loops,
) -> Vec<Plan> {
    let environment = context.environment;
    let innermost = |call| loops.of(function.block_of(call)?);
    let angle = |&call: &Value| {
        let math = environment.math_call(function, call)?.function;
        matches!(math, MathFn::Sin | MathFn::Cos).then(|| {
            (innermost(call), math, look(function, function.call_arguments(call)[0], LOOK_DEPTH))
        })
    };
    let mut chooser = Chooser {
        function,
        analysis,
        loops,
        angles: calls.iter().filter_map(angle).collect(),
        prospects: FxHashMap::default(),
    };
    let mut plans = Vec::new();
    for &call in calls {
        // The back end would call the library once for each lane of a vector.
        let is_vector =
            function.call_arguments(call).first().is_some_and(|&x| function.ty(x).is_vector());
        let is_reachable = function
            .block_of(call)
            .is_some_and(|block| analysis.dominators(function).is_reachable(block));
        if innermost(call).is_some() || is_vector && is_reachable {
            let verdict = chooser.judge(context, call, innermost(call));
            report(function, context, call, &verdict);
            plans.extend(verdict);
        }
    }
    plans
}

/// The plan for `call` if it were in a vectorized loop.
pub fn plan_in_vectors(function: &Function, context: &Context, call: Value) -> Option<Plan> {
    let analysis = Analysis::new(context.environment);
    permitted(function, context, &analysis, call, false).ok()
}

fn permitted(
    function: &Function,
    context: &Context,
    analysis: &Analysis,
    call: Value,
    is_paired: bool,
) -> Result<Plan, Obstacle> {
    let processor = context.processor(function);
    let math = context.environment.math_call(function, call).ok_or(Obstacle::NotBuiltin)?;
    let x = function.call_arguments(call)[0];
    if !has_expansion(math.function)
        || function.ty(x).lanes() > MAX_LANES
        || !matches!(function.ty(x).format(), Some(Format::Single | Format::Double))
    {
        return Err(Obstacle::NoExpansion);
    }
    if !has_ieee_instructions(function, processor) {
        return Err(Obstacle::Target);
    }
    if context.options.strictness.refused_at(function, call).contains(FastMath::AFN) {
        return Err(Obstacle::Strict);
    }
    let allowed = permission::max_ulp(function, context.options, call);
    let Some(allowed) = allowed.filter(|_| !math.sets_errno) else {
        return Err(Obstacle::Forbidden { permission: allowed.is_none(), errno: math.sets_errno });
    };
    if function.has_attribute("optsize") || function.has_attribute("minsize") {
        return Err(Obstacle::Size);
    }

    let request = Request { call, function: math.function, max_ulp: allowed.into(), is_paired };
    let plan = Plan::new(function, analysis, processor, request);
    if plan.bound() > request.max_ulp && math.spelling != Spelling::Lanes {
        return Err(Obstacle::Bound { best: plan.bound(), allowed });
    }
    Ok(plan)
}

impl Chooser<'_, '_> {
    fn judge(
        &mut self,
        context: &Context,
        call: Value,
        innermost: Option<LoopId>,
    ) -> Result<Plan, Obstacle> {
        let function = self.function;
        let math = context.environment.math_call(function, call).ok_or(Obstacle::NotBuiltin)?;
        let x = function.call_arguments(call)[0];
        let partner = match math.function {
            MathFn::Sin => Some(MathFn::Cos),
            MathFn::Cos => Some(MathFn::Sin),
            _ => None,
        };
        let is_paired = partner.is_some_and(|partner| {
            self.angles.contains(&(innermost, partner, look(function, x, LOOK_DEPTH)))
        });
        let mut plan = permitted(function, context, self.analysis, call, is_paired)?;
        plan.innermost = innermost;
        let is_cold = function.has_attribute("cold") || function.call_has(call, "cold");
        if math.spelling != Spelling::Lanes && (is_cold || self.is_rare(call)) {
            return Err(Obstacle::Cold);
        }
        if plan.ty.is_scalable() && plan.may_meet_far_angles() {
            return Err(Obstacle::ScalableAngles);
        }
        match innermost.filter(|_| !plan.ty.is_vector()) {
            Some(id) => self.pays_in(context, id, math.function, plan),
            None => Ok(plan),
        }
    }

    /// Libraries compute the commonest functions from tables. As scalar code, an expansion of one
    /// of those has a longer latency, and that of `pow` also does more work.
    fn pays_in(
        &mut self,
        context: &Context,
        id: LoopId,
        math: MathFn,
        plan: Plan,
    ) -> Result<Plan, Obstacle> {
        use MathFn::*;
        const MOST_SCALAR_OPERATIONS: usize = 50;
        if !matches!(math, Exp | Exp2 | Log | Log2 | Pow | Sin | Cos) {
            return Ok(plan);
        }
        let (function, loops) = (self.function, self.loops);
        let prospect =
            self.prospects.entry(id).or_insert_with(|| Prospect::of(function, context, loops, id));
        match prospect.blocker {
            _ if prospect.recurrent.contains(&plan.call) => {
                Err(Obstacle::ScalarLoop("each iteration waits for the last one's result"))
            }
            Some(cause) if plan.operations() > MOST_SCALAR_OPERATIONS => {
                Err(Obstacle::ScalarLoop(cause))
            }
            _ => Ok(plan),
        }
    }

    /// Whether a branch in the call's loop is marked as seldom leading to it.
    fn is_rare(&self, call: Value) -> bool {
        const MOST_STEPS: usize = 16;
        let (function, start) = (self.function, self.function.block_of(call));
        let innermost = start.and_then(|block| self.loops.of(block));
        let above =
            std::iter::successors(start, |&block| self.analysis.dominators(function).parent(block));
        let mut in_loop =
            above.take(MOST_STEPS).take_while(|&block| self.loops.of(block) == innermost);
        in_loop.any(|block| is_unlikely(function, block).unwrap_or(false))
    }
}

impl Prospect {
    fn of(function: &Function, context: &Context, loops: &Loops, id: LoopId) -> Prospect {
        let Some(shape) = SimpleLoop::of(function, loops, id) else {
            return Prospect {
                blocker: Some("the loop's shape keeps it from vectorizing"),
                ..Prospect::default()
            };
        };
        // LLVM may yet inline a function that has a body.
        let is_opaque = |&call: &Value| {
            let callee = function.callee(call).map(|id| function.global(id));
            let is_known = callee
                .is_some_and(|callee| callee.body().is_some() || callee.name.starts_with("llvm."));
            function.op(call).is_call()
                && !is_known
                && context.environment.math_call(function, call).is_none_or(|math| math.sets_errno)
        };
        let has_opaque_call =
            shape.instructions(function).any(|instruction| is_opaque(&instruction));
        let unrolls = unrolls_into(function, loops, id).is_some();
        Prospect {
            recurrent: if unrolls { FxHashSet::default() } else { shape.recurrent(function) },
            blocker: has_opaque_call.then_some("another call keeps the loop from vectorizing"),
        }
    }
}

/// Whether the one branch to `block` expects to go elsewhere, 100 times to 1.
fn is_unlikely(function: &Function, block: Block) -> Option<bool> {
    let mut predecessors = function.predecessors(block);
    let branch =
        function.terminator(predecessors.next().filter(|_| predecessors.next().is_none())?)?;
    let &[condition, if_true, _] = function.operands(branch) else { return None };
    let is_taken = function.as_block(if_true)? == block;
    if let Some(profile) = function.attachments(branch).get("prof") {
        let weights = function
            .metadata(profile)?
            .operands()
            .filter_map(|weight| weight.strip_prefix("i32")?.trim().parse().ok());
        let [taken, other]: [i64; 2] = weights.collect::<Vec<_>>().try_into().ok()?;
        let (own, other) = if is_taken { (taken, other) } else { (other, taken) };
        return Some(100 * u64::from(own as u32) < u64::from(other as u32));
    }
    // The front end writes `__builtin_expect(c, k)` as `llvm.expect(c, k) != 0`.
    let predicate = function.int_predicate(condition)?;
    let &[hint, right] = function.operands(condition) else { return None };
    let expected = function
        .calls(hint, Intrinsic::Expect)
        .then(|| function.as_int(*function.call_arguments(hint).get(1)?))??;
    Some(predicate.holds(expected, function.as_int(right)?) != is_taken)
}

/// An x87 unit's extra precision breaks the expansions, and emulated floats make them slow.
fn has_ieee_instructions(function: &Function, processor: Processor) -> bool {
    let is_soft = function.attribute("\"use-soft-float\"") == Some("true")
        || processor.feature("soft-float") == Some(true);
    !is_soft
        && (processor.vector_bits() > 0
            || processor.has_fma(Format::Double)
            || processor.triple.arch == Arch::Unspecified
            || processor.triple.arch_name().starts_with("wasm"))
}

const LOOK_DEPTH: u32 = 6;

/// A hash of how `value` is computed, which is the same for two loads of `a[i]`.
fn look(function: &Function, value: Value, depth: u32) -> u64 {
    let op = function.op(value);
    if depth == 0 || !(op.is_arithmetic() || matches!(op, Op::Load | Op::Call)) {
        return FxBuildHasher.hash_one((depth > 0).then_some(value));
    }
    let operands = function.operands(value).iter().take(4);
    operands.fold(op as u64, |hash, &operand| {
        FxBuildHasher.hash_one((hash, look(function, operand, depth - 1)))
    })
}
