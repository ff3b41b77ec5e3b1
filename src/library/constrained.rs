//! The `llvm.experimental.constrained.*` intrinsics of strict functions.

use crate::float::Round;
use crate::ir::{Detail, Function, Intrinsic, Op, Operation, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Exceptions {
    #[default]
    Ignore,
    /// None may be added, but some may be lost.
    MayTrap,
    Strict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constrained {
    pub operation: Operation,
    /// `fcmps`, which raises an exception for a quiet NaN too.
    pub signals: bool,
    /// How many of the call's arguments are values; the rest are metadata.
    pub arity: usize,
    /// `None` if only the run time knows. An operation that never rounds has the default.
    pub rounding: Option<Round>,
    pub exceptions: Exceptions,
}

impl Constrained {
    pub fn of(function: &Function, call: Value) -> Option<Constrained> {
        function.calls(call, Intrinsic::Constrained).then_some(())?;
        let base = function.callee_name(call)?.split('.').nth(3)?;
        let arguments = function.call_arguments(call);
        let arity = arguments.iter().position(|&argument| function.op(argument) == Op::Metadata)?;
        let mut words =
            arguments[arity..].iter().map(|&argument| match function.detail(argument) {
                Detail::Template(pieces) => pieces[0].trim_matches(['!', '"']),
                _ => "",
            });
        let behaviour = words.next_back()?.trim_start_matches("fpexcept.");
        let exceptions = behaviour.parse().unwrap_or(Exceptions::Strict);
        let operation = match base {
            "fcmp" | "fcmps" => Operation::FCmp(words.next()?.parse().ok()?),
            _ if let Ok(op) = base.parse() => Operation::Op(op),
            _ => Operation::Math(Intrinsic::math_named(base)?),
        };
        let rounding = match words.next() {
            None | Some("round.tonearest") => Some(Round::NearestTiesToEven),
            Some("round.tonearestaway") => Some(Round::NearestTiesToAway),
            Some("round.downward") => Some(Round::TowardNegative),
            Some("round.upward") => Some(Round::TowardPositive),
            Some("round.towardzero") => Some(Round::TowardZero),
            Some(_) => None,
        };
        (arity == operation.arity() && function.op(call) == Op::Call).then_some(Constrained {
            signals: base == "fcmps",
            operation,
            arity,
            rounding,
            exceptions,
        })
    }
}
