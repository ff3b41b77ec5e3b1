//! Reductions: one step of one, and the chains of steps that loops carry round.

use rustc_hash::FxHashSet;

use super::{LoopId, Loops};
use crate::float::{FastMath, FloatPredicate, MathFn};
use crate::ir::{Combiner, Function, IntPredicate, Op, Value};
use crate::library::Environment;

/// The most instructions in one loop's chain.
const MAX_CHAIN: usize = 256;

/// An instruction that combines two values.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub combiner: Combiner,
    pub operands: [Value; 2],
    pub flags: FastMath,
    /// Of a minimum or maximum that is written as a `select`.
    pub compare: Option<Value>,
}

impl Step {
    pub fn of(function: &Function, environment: &Environment, value: Value) -> Option<Step> {
        let (combiner, operands) = match function.op(value) {
            Op::Select => return Step::of_select(function, value),
            Op::Call => (called(function, environment, value)?, function.call_arguments(value)),
            op => (Combiner::performing(Ok(op))?, function.operands(value)),
        };
        let flags = function.fast_math(value);
        Some(Step { combiner, operands: operands.try_into().ok()?, flags, compare: None })
    }

    fn of_select(function: &Function, select: Value) -> Option<Step> {
        let &[compare, first, second] = function.operands(select) else { return None };
        let is_swapped = function.operands(compare) == [second, first];
        if !is_swapped && function.operands(compare) != [first, second] {
            return None;
        }
        let (least, greatest, is_less) = if let Some(test) = function.float_predicate(compare) {
            let order = test.outcomes() & (FloatPredicate::LESS | FloatPredicate::GREATER);
            (order.count_ones() == 1).then_some((
                Combiner::FMin,
                Combiner::FMax,
                order == FloatPredicate::LESS,
            ))?
        } else {
            use IntPredicate::*;
            match function.int_predicate(compare)? {
                test @ (Slt | Sle | Sgt | Sge) => {
                    (Combiner::SMin, Combiner::SMax, matches!(test, Slt | Sle))
                }
                Eq | Ne => return None,
                test => (Combiner::UMin, Combiner::UMax, matches!(test, Ult | Ule)),
            }
        };
        // Only the comparison sees both operands, and only the `select` decides a zero's sign.
        let flags = function.fast_math(compare) & FastMath::NNAN
            | function.fast_math(select) & FastMath::NSZ;
        let combiner = if is_less == is_swapped { greatest } else { least };
        let step = Step { combiner, operands: [first, second], flags, compare: Some(compare) };
        function.ty(select).address_space().is_none().then_some(step)
    }

    /// The flags that it lacks for its operands to be taken in any order.
    pub fn lacks(&self) -> FastMath {
        let needs = match self.combiner {
            Combiner::FAdd | Combiner::FMul => FastMath::REASSOC,
            Combiner::FMin | Combiner::FMax if self.compare.is_some() => {
                FastMath::NNAN | FastMath::NSZ
            }
            // A signalling NaN spoils only the step that meets it.
            Combiner::FMin | Combiner::FMax => FastMath::NNAN,
            _ => FastMath::empty(),
        };
        needs - self.flags
    }
}

fn called(function: &Function, environment: &Environment, call: Value) -> Option<Combiner> {
    match environment.math_call(function, call).map(|math| math.function) {
        Some(MathFn::Fmin | MathFn::Minimumnum) => Some(Combiner::FMin),
        Some(MathFn::Fmax | MathFn::Maximumnum) => Some(Combiner::FMax),
        Some(MathFn::Minimum) => Some(Combiner::FMinimum),
        Some(MathFn::Maximum) => Some(Combiner::FMaximum),
        _ => Combiner::performing(Err(function.intrinsic(call)?)),
    }
}

/// A value that a loop only accumulates into.
pub struct Reduction {
    pub phi: Value,
    pub combiner: Combiner,
    /// The instructions that combine, in order of discovery.
    pub steps: Vec<Value>,
    /// Those that every step has.
    pub flags: FastMath,
    /// Whether an iteration may pass the value on unchanged, or by one of several steps.
    pub is_conditional: bool,
    /// The first step that forces the exact order, and the flags that it lacks.
    pub ordered_by: Option<(Value, FastMath)>,
}

impl Reduction {
    /// Those of an innermost loop.
    pub fn all_in(
        function: &Function,
        environment: &Environment,
        loops: &Loops,
        id: LoopId,
    ) -> Vec<Reduction> {
        let is_inside = |value| function.block_of(value).is_some_and(|it| loops.of(it) == Some(id));
        let phis = function.phis(loops.get(id).header);
        phis.filter_map(|phi| Reduction::of(function, environment, phi, &is_inside)).collect()
    }

    fn of(
        function: &Function,
        environment: &Environment,
        phi: Value,
        is_inside: &dyn Fn(Value) -> bool,
    ) -> Option<Reduction> {
        // Everything in the loop that depends on the phi must be a link of the chain.
        let (mut chain, mut members, mut next) = (vec![phi], FxHashSet::from_iter([phi]), 0);
        while let Some(&link) = chain.get(next) {
            if chain.len() + function.use_count(link) > MAX_CHAIN {
                return None;
            }
            chain.extend(function.users(link).filter(|&it| is_inside(it) && members.insert(it)));
            next += 1;
        }
        let is_member = |value: &Value| members.contains(value);
        let mut carried = function
            .incoming(phi)
            .filter(|&(_, from)| function.terminator(from).is_some_and(is_inside));
        if !carried.all(|(value, _)| value != phi && is_member(&value)) {
            return None;
        }

        let (mut steps, mut is_conditional) = (Vec::new(), false);
        for &link in &chain[1..] {
            let step = accumulating_step(function, environment, link);
            match (step, function.op(link), function.operands(link)) {
                (Some((step, carriers)), ..) => {
                    let inputs = function.operands(link).iter().filter(|it| is_member(it)).count();
                    let is_once = inputs == 1 + usize::from(step.compare.is_some());
                    let is_carried = step.operands[..carriers].iter().any(is_member);
                    steps.push((is_once && is_carried).then_some((link, step))?);
                }
                (_, Op::ICmp | Op::FCmp, _)
                    if function.users(link).all(|user| {
                        Step::of(function, environment, user)
                            .is_some_and(|it| it.compare == Some(link))
                    }) => {}
                (_, Op::Select, [condition, first, second])
                    if !is_member(condition) && is_member(first) && is_member(second) =>
                {
                    is_conditional = true;
                }
                (_, Op::Phi, _)
                    if function.block_of(link) != function.block_of(phi)
                        && function.incoming(link).all(|(value, _)| is_member(&value)) =>
                {
                    is_conditional = true;
                }
                _ => return None,
            }
        }
        let combiner = steps.first()?.1.combiner;
        let mut lacking = steps.iter().map(|(link, step)| (*link, step.lacks()));
        steps.iter().all(|(_, step)| step.combiner == combiner).then(|| Reduction {
            phi,
            combiner,
            steps: steps.iter().map(|(link, _)| *link).collect(),
            flags: steps.iter().fold(FastMath::all(), |flags, (_, step)| flags & step.flags),
            is_conditional,
            ordered_by: lacking.find(|(_, lacks)| !lacks.is_empty()),
        })
    }
}

/// A step, and how many of its operands, from the first, can carry the accumulated value.
/// Subtracting and `fmuladd` add to one operand only.
fn accumulating_step(
    function: &Function,
    environment: &Environment,
    link: Value,
) -> Option<(Step, usize)> {
    let is_fused =
        || environment.math_call(function, link).is_some_and(|it| it.function == MathFn::Fmuladd);
    let (combiner, total) = match function.op(link) {
        Op::Sub => (Combiner::Add, function.operand(link, 0)),
        Op::FSub => (Combiner::FAdd, function.operand(link, 0)),
        Op::Call if is_fused() => (Combiner::FAdd, function.call_arguments(link)[2]),
        _ => return Some((Step::of(function, environment, link)?, 2)),
    };
    Some((
        Step { combiner, operands: [total; 2], flags: function.fast_math(link), compare: None },
        1,
    ))
}
