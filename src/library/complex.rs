//! Recognizes calls of the complex library.

use super::Environment;
use crate::float::Format;
use crate::ir::{Function, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ComplexFn {
    Multiply,
    Divide,
    Abs,
    Arg,
    Exp,
    Log,
    Sqrt,
}

/// The names for `float` and for `double`. The first two are the compiler's own runtime.
const NAMES: [(ComplexFn, [&str; 2]); 7] = [
    (ComplexFn::Multiply, ["__mulsc3", "__muldc3"]),
    (ComplexFn::Divide, ["__divsc3", "__divdc3"]),
    (ComplexFn::Abs, ["cabsf", "cabs"]),
    (ComplexFn::Arg, ["cargf", "carg"]),
    (ComplexFn::Exp, ["cexpf", "cexp"]),
    (ComplexFn::Log, ["clogf", "clog"]),
    (ComplexFn::Sqrt, ["csqrtf", "csqrt"]),
];

impl ComplexFn {
    fn named(symbol: &str) -> Option<(ComplexFn, Format)> {
        NAMES.iter().find_map(|&(function, names)| {
            let position = names.iter().position(|&name| name == symbol)?;
            Some((function, [Format::Single, Format::Double][position]))
        })
    }

    pub fn is_arithmetic(self) -> bool {
        matches!(self, ComplexFn::Multiply | ComplexFn::Divide)
    }
}

/// One whose numbers all travel in floating-point registers.
#[derive(Clone, Copy)]
pub struct ComplexCall {
    pub at: Value,
    pub function: ComplexFn,
    pub format: Format,
}

/// Whether `pair` is a vector, an array or a struct of two `part`s.
fn is_pair(function: &Function, pair: Type, part: Type) -> bool {
    let members = || [0, 1, 2].map(|index| function.module.member(pair, index));
    pair == part.vector(2) || members() == [Some(part), Some(part), None]
}

impl ComplexCall {
    pub fn of(function: &Function, environment: &Environment, at: Value) -> Option<ComplexCall> {
        let (complex, format) = ComplexFn::named(function.callee_name(at)?)?;
        environment.c_callee(function, at)?;
        let callee = function.global(function.callee(at)?);
        if callee.body().is_some() || environment.is_strict_call(function, at) {
            return None;
        }
        let part = Type::float(format);
        let part_count = if complex.is_arithmetic() { 4 } else { 2 };
        let arguments_fit = match *function.call_arguments(at) {
            [pair] => part_count == 2 && is_pair(function, function.ty(pair), part),
            ref parts => parts.len() == part_count && parts.iter().all(|&x| function.ty(x) == part),
        };
        let result_fits = match complex {
            ComplexFn::Abs | ComplexFn::Arg => function.ty(at) == part,
            _ => is_pair(function, function.ty(at), part),
        };
        (arguments_fit && result_fits).then_some(ComplexCall { at, function: complex, format })
    }
}
