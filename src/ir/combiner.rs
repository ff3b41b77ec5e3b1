//! The operations that a reduction can be made of.

use super::{Builder, Function, Op, Value};

/// Named as in `llvm.vector.reduce.*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum Combiner {
    Add, Mul, And, Or, Xor, FAdd, FMul,
    SMin, SMax, UMin, UMax, FMin, FMax, FMinimum, FMaximum,
}

impl Combiner {
    /// What a call of `llvm.vector.reduce.*` combines its lanes with.
    pub fn of_reduction(function: &Function, call: Value) -> Option<Combiner> {
        let rest = function.callee_name(call)?.strip_prefix("llvm.vector.reduce.")?;
        let combiner: Combiner = rest.split('.').next()?.parse().ok()?;
        let (&vector, start) = function.call_arguments(call).split_last()?;
        let (ty, result) = (function.ty(vector), function.ty(call));
        let has_kind =
            if combiner.is_float() { ty.is_floating() } else { ty.int_width().is_some() };
        let is_well_formed = has_kind
            && ty.is_vector()
            && ty.scalar() == result
            && start.len() == usize::from(combiner.rounds())
            && start.iter().all(|&start| function.ty(start) == result);
        (function.op(call) == Op::Call && is_well_formed).then_some(combiner)
    }

    pub fn is_float(self) -> bool {
        <&str>::from(self).starts_with('f')
    }

    /// Whether order matters. The reductions of these take a value to start from.
    pub fn rounds(self) -> bool {
        matches!(self, Combiner::FAdd | Combiner::FMul)
    }

    /// The opcode, or else the intrinsic, that combines two values.
    pub fn operation(self) -> Result<Op, &'static str> {
        let name: &str = self.into();
        name.parse().map_err(|_| match self {
            Combiner::FMin => "minnum",
            Combiner::FMax => "maxnum",
            _ => name.trim_start_matches('f'),
        })
    }

    pub fn combine(self, builder: &mut Builder, left: Value, right: Value) -> Value {
        match self.operation() {
            Ok(op) => builder.binary(op, left, right),
            Err(intrinsic) => builder.simple_intrinsic(intrinsic, &[left, right]),
        }
    }
}
