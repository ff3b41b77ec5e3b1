//! Integer operations that keep neighbouring iterations evenly spaced, except at an edge: a test of
//! an index, a clamp, a remainder, a widening. They are taken to do so, and checked at run time.
//!
//! A test is monotonic, and the others can only lose ground to their operand. So where no operand
//! wraps, the first iteration and the last speak for all between.

use rustc_hash::FxHashSet;

use super::Survey;
use super::spacing::{Even, SAME};
use crate::ir::{Block, Function, IntPredicate, Intrinsic, Op, Type, Value, closure};

/// A smaller constant divisor has its edges in most chunks.
const LEAST_MODULUS: u128 = 256;

/// Where a guess is worth making: there is no other way to run those values on lanes.
pub(super) struct Wanted {
    addresses: FxHashSet<Value>,
    /// What decides a branch, and what ends an inner loop.
    tests: FxHashSet<Value>,
    exits: FxHashSet<Value>,
    /// Whether a clamp of an inner loop's end is taken to hold it still, as in `min(i, taps)`.
    pub holds_ends: bool,
}

/// Whether `at` reads its operands as signed numbers; `None` if it is no such operation.
pub fn is_signed(function: &Function, at: Value) -> Option<bool> {
    match (function.op(at), function.intrinsic(at)) {
        (Op::ICmp, _) => function
            .int_predicate(at)
            .filter(|it| !matches!(it, IntPredicate::Eq | IntPredicate::Ne))
            .map(IntPredicate::is_signed),
        (Op::SExt | Op::SRem | Op::Select, _)
        | (_, Some(Intrinsic::SMin | Intrinsic::SMax | Intrinsic::Abs)) => Some(true),
        (Op::ZExt | Op::URem, _) | (_, Some(Intrinsic::UMin | Intrinsic::UMax)) => Some(false),
        _ => None,
    }
}

impl Wanted {
    pub fn new(function: &Function, survey: &Survey) -> Wanted {
        let body = &survey.body;
        let behind = |roots: Vec<Value>| {
            closure(roots, |at| {
                let is_open = body.order_of(at).is_some() && !function.involves_floats(at);
                function.operands(at).iter().copied().filter(move |_| is_open)
            })
        };
        let conditions = |is_chosen: &dyn Fn(Block) -> bool| {
            let choices = body.blocks.iter().filter(|&&it| body.successors(it).count() > 1);
            let branches =
                choices.filter(|&&it| is_chosen(it)).filter_map(|&it| function.terminator(it));
            behind(branches.map(|branch| function.operand(branch, 0)).collect())
        };
        Wanted {
            addresses: behind(survey.references.iter().filter_map(|it| it.pointer).collect()),
            tests: conditions(&|_| true),
            exits: conditions(&|block| body.leaves_inner_loop(block)),
            holds_ends: false,
        }
    }

    /// Whether a spacing that [needs a use](Even::needs_use) is not enough.
    pub fn is_tested(&self, at: Value) -> bool {
        self.tests.contains(&at)
    }

    pub fn clamps_end(&self, function: &Function, at: Value) -> bool {
        function.op(at) == Op::Call
            && !function.calls(at, Intrinsic::Abs)
            && self.exits.contains(&at)
            && !self.addresses.contains(&at)
    }

    pub fn guess(
        &self,
        function: &Function,
        at: Value,
        spacing_of: impl Fn(Value) -> Option<Even>,
    ) -> Option<Even> {
        let is_signed = is_signed(function, at)?;
        let op = function.op(at);
        let operands = &function.operands(at)[usize::from(op == Op::Call)..];
        let is_wanted = (self.is_tested(at) || self.addresses.contains(&at))
            && matches!(
                function.ty(operands[usize::from(op == Op::Select)]),
                Type::I32 | Type::I64 | Type::PTR
            );
        let step_of = |&value| spacing_of(value).filter(|it| !it.needs_use).map(|it| it.step);
        let steps: Vec<_> =
            is_wanted.then(|| operands.iter().map(step_of).collect::<Option<_>>())??;
        let step = match (op, &steps[..]) {
            // Inner loops of different lengths would part in every chunk.
            (Op::ICmp, [left, right]) => {
                return (left == right || !self.exits.contains(&at)).then_some(SAME);
            }
            (Op::SRem | Op::URem, &[step, 0]) => {
                let modulus = function.as_int(operands[1]);
                modulus.is_none_or(|it| it.unsigned() >= LEAST_MODULUS).then_some(step)?
            }
            _ if self.holds_ends && self.clamps_end(function, at) => {
                return steps.contains(&0).then_some(SAME);
            }
            (Op::SExt | Op::ZExt, &[step])
            | (Op::Call, &[step, 0] | &[0, step])
            | (Op::Select, &[0, step, 0] | &[0, 0, step]) => step,
            (Op::Select, &[0, step, other]) if step == other => step,
            _ => return None,
        };
        Some(if step == 0 {
            SAME
        } else {
            Even { step, is_exact: is_signed || op == Op::ZExt, needs_use: false }
        })
    }
}
