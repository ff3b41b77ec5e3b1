//! The operations that a reduction can be made of.

use strum::IntoEnumIterator;

use super::{Builder, Function, Intrinsic, Op, Value};
use crate::float::MathFn;

/// Each with the name of the intrinsic that reduces a vector with it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::EnumIter
)]
pub enum Combiner {
    #[strum(serialize = "vector.reduce.add")]
    Add,
    #[strum(serialize = "vector.reduce.mul")]
    Mul,
    #[strum(serialize = "vector.reduce.and")]
    And,
    #[strum(serialize = "vector.reduce.or")]
    Or,
    #[strum(serialize = "vector.reduce.xor")]
    Xor,
    #[strum(serialize = "vector.reduce.fadd")]
    FAdd,
    #[strum(serialize = "vector.reduce.fmul")]
    FMul,
    #[strum(serialize = "vector.reduce.smin")]
    SMin,
    #[strum(serialize = "vector.reduce.smax")]
    SMax,
    #[strum(serialize = "vector.reduce.umin")]
    UMin,
    #[strum(serialize = "vector.reduce.umax")]
    UMax,
    #[strum(serialize = "vector.reduce.fmin")]
    FMin,
    #[strum(serialize = "vector.reduce.fmax")]
    FMax,
    #[strum(serialize = "vector.reduce.fminimum")]
    FMinimum,
    #[strum(serialize = "vector.reduce.fmaximum")]
    FMaximum,
}

impl Combiner {
    /// What a call of `llvm.vector.reduce.*` combines its lanes with.
    pub fn of_reduction(function: &Function, call: Value) -> Option<Combiner> {
        let Intrinsic::Reduce(combiner) = function.intrinsic(call)? else { return None };
        let (&vector, start) = function.call_arguments(call).split_last()?;
        let ty = function.ty(vector);
        let result = function.ty(call);
        let has_kind =
            if combiner.is_float() { ty.is_floating() } else { ty.int_width().is_some() };
        let is_well_formed = has_kind
            && ty.is_vector()
            && ty.scalar() == result
            && start.iter().all(|&start| function.ty(start) == result);
        (function.op(call) == Op::Call && is_well_formed).then_some(combiner)
    }

    pub fn is_float(self) -> bool {
        use Combiner::*;
        matches!(self, FAdd | FMul | FMin | FMax | FMinimum | FMaximum)
    }

    /// Whether order matters. The reductions of these take a value to start from.
    pub fn rounds(self) -> bool {
        matches!(self, Combiner::FAdd | Combiner::FMul)
    }

    /// The opcode, or else the intrinsic, that combines two values.
    pub fn operation(self) -> Result<Op, Intrinsic> {
        match self {
            Combiner::Add => Ok(Op::Add),
            Combiner::Mul => Ok(Op::Mul),
            Combiner::And => Ok(Op::And),
            Combiner::Or => Ok(Op::Or),
            Combiner::Xor => Ok(Op::Xor),
            Combiner::FAdd => Ok(Op::FAdd),
            Combiner::FMul => Ok(Op::FMul),
            Combiner::SMin => Err(Intrinsic::SMin),
            Combiner::SMax => Err(Intrinsic::SMax),
            Combiner::UMin => Err(Intrinsic::UMin),
            Combiner::UMax => Err(Intrinsic::UMax),
            Combiner::FMin => Err(MathFn::Fmin.into()),
            Combiner::FMax => Err(MathFn::Fmax.into()),
            Combiner::FMinimum => Err(MathFn::Minimum.into()),
            Combiner::FMaximum => Err(MathFn::Maximum.into()),
        }
    }

    /// The inverse of [`Combiner::operation`].
    pub fn performing(operation: Result<Op, Intrinsic>) -> Option<Combiner> {
        Combiner::iter().find(|combiner| combiner.operation() == operation)
    }

    pub fn combine(self, builder: &mut Builder, left: Value, right: Value) -> Value {
        match self.operation() {
            Ok(op) => builder.binary(op, left, right),
            Err(intrinsic) => builder.call_intrinsic(intrinsic, &[left, right]),
        }
    }
}
