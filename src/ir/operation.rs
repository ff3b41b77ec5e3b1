//! What an instruction or a call computes, apart from its operands and flags.

use super::{Function, IntPredicate, Intrinsic, Op, Value};
use crate::float::{FloatPredicate, MathFn};

/// Something that computes each lane of its result from the same lane of its operands. Rules,
/// analyses, constant folding and the evaluator all speak of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// Arithmetic, a cast or a `select`.
    Op(Op),
    FCmp(FloatPredicate),
    ICmp(IntPredicate),
    /// In any of its spellings.
    Math(MathFn),
    /// One that is no math function.
    Intrinsic(Intrinsic),
}

impl Operation {
    /// For an instruction that is no call.
    #[inline]
    pub fn of(function: &Function, value: Value) -> Option<Operation> {
        match function.op(value) {
            Op::FCmp => function.float_predicate(value).map(Operation::FCmp),
            Op::ICmp => function.int_predicate(value).map(Operation::ICmp),
            op => (op.is_binary() || op.is_cast() || matches!(op, Op::FNeg | Op::Select))
                .then_some(Operation::Op(op)),
        }
    }

    /// What computes the same with the first two operands exchanged.
    pub fn mirrored(self) -> Option<Operation> {
        match self {
            Operation::FCmp(predicate) => Some(Operation::FCmp(predicate.swapped())),
            Operation::ICmp(predicate) => Some(Operation::ICmp(predicate.swapped())),
            Operation::Op(op) => op.commutes().then_some(self),
            Operation::Math(math) => math.commutes().then_some(self),
            Operation::Intrinsic(intrinsic) => intrinsic.commutes().then_some(self),
        }
    }

    pub fn arity(self) -> usize {
        match self {
            Operation::Op(Op::Select) => 3,
            Operation::Op(op) if !op.is_binary() => 1,
            Operation::Math(math) => math.shape().arity(),
            Operation::Intrinsic(intrinsic) => *intrinsic.row().arity.start(),
            _ => 2,
        }
    }

    /// Whether it works on the bits, and so neither flushes nor makes a new NaN.
    pub fn is_bitwise(self) -> bool {
        matches!(
            self,
            Operation::Op(Op::FNeg)
                | Operation::Math(MathFn::Fabs | MathFn::Copysign)
                | Operation::Intrinsic(Intrinsic::IsFpClass)
        )
    }
}
