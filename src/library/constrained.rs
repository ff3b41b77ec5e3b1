//! The `llvm.experimental.constrained.*` intrinsics of strict functions.

use super::names::identify;
use crate::float::{FloatPredicate, MathFn, Round};
use crate::ir::{Detail, Function, Op, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Arithmetic or a cast.
    Instruction(Op),
    Math(MathFn),
    /// `signals` is `fcmps`, which raises an exception for a quiet NaN too.
    Compare {
        predicate: FloatPredicate,
        signals: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exceptions {
    Ignore,
    /// None may be added, but some may be lost.
    MayTrap,
    Strict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constrained {
    pub operation: Operation,
    /// How many of the call's arguments are values; the rest are metadata.
    pub arity: usize,
    /// `None` if only the run time knows. An operation that never rounds has the default.
    pub rounding: Option<Round>,
    pub exceptions: Exceptions,
}

impl Constrained {
    pub fn of(function: &Function, call: Value) -> Option<Constrained> {
        let name = function.callee_name(call)?.strip_prefix("llvm.experimental.constrained.")?;
        let (base, arguments) = (name.split('.').next()?, function.call_arguments(call));
        let arity = arguments.iter().position(|&argument| function.op(argument) == Op::Metadata)?;
        let mut words =
            arguments[arity..].iter().map(|&argument| match function.detail(argument) {
                Detail::Template(pieces) => pieces[0].trim_matches(['!', '"']),
                _ => "",
            });
        let exceptions = match words.next_back()? {
            "fpexcept.ignore" => Exceptions::Ignore,
            "fpexcept.maytrap" => Exceptions::MayTrap,
            _ => Exceptions::Strict,
        };
        let operation =
            match base {
                "fcmp" | "fcmps" => Operation::Compare {
                    predicate: words.next()?.parse().ok()?,
                    signals: base == "fcmps",
                },
                _ => base.parse().map(Operation::Instruction).ok().or_else(|| {
                    Some(Operation::Math(identify(&format!("llvm.{base}"))?.function))
                })?,
            };
        let rounding = match words.next() {
            None | Some("round.tonearest") => Some(Round::NearestTiesToEven),
            Some("round.tonearestaway") => Some(Round::NearestTiesToAway),
            Some("round.downward") => Some(Round::TowardNegative),
            Some("round.upward") => Some(Round::TowardPositive),
            Some("round.towardzero") => Some(Round::TowardZero),
            Some(_) => None,
        };
        let expected = match operation {
            Operation::Instruction(op) => 1 + usize::from(op.is_binary()),
            Operation::Math(math) => math.shape().arity(),
            Operation::Compare { .. } => 2,
        };
        (arity == expected && function.op(call) == Op::Call).then_some(Constrained {
            operation,
            arity,
            rounding,
            exceptions,
        })
    }
}
