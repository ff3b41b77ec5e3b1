//! A counterexample in words.

use std::collections::BTreeMap;

use super::Counterexample;
use super::eval::{Address, Datum, Lanes, Object, World};
use super::refine::{Difference, Output, Subject};
use crate::float::{Denormal, Round, Status};

/// The most values of the initial memory that are shown.
const SHOWN_VALUES: usize = 16;

pub fn counterexample(
    subject: Subject,
    arguments: &[Lanes],
    world: &World,
    output: Output,
    difference: Difference,
) -> Counterexample {
    let function = &subject.routine.function;
    let names: Vec<String> = (function.header().parameters.iter().enumerate())
        .map(|(index, parameter)| match parameter.name {
            "" => format!("argument {}", index + 1),
            name => format!("%{name}"),
        })
        .collect();
    let place = |address: Address| {
        let start = Datum::Pointer(Address::of(address.object));
        let argument =
            arguments.iter().position(|lanes| lanes.iter().any(|lane| lane.datum == start));
        let base = match (argument, address.object) {
            (Some(index), _) => names[index].clone(),
            (None, Object::Passed(number)) => format!("buffer {number}"),
            (None, object) => format!("@{}", subject.program.global_name(object).unwrap_or("?")),
        };
        format!("memory at {base} + {}", address.offset.cast_signed())
    };
    let mut input: Vec<(String, String)> =
        names.iter().cloned().zip(arguments.iter().map(lanes)).collect();
    let memory: BTreeMap<_, _> =
        world.memory.iter().filter(|(_, byte)| byte.part.offset == 0).collect();
    input.extend(
        memory
            .into_iter()
            .take(SHOWN_VALUES)
            .map(|(&address, byte)| (place(address), byte.whole.datum.to_string())),
    );
    input.extend(world.rounding_seen.then(|| ("rounding".into(), rounding(world.rounding).into())));
    input
        .extend(world.denormal_seen.then(|| ("denormals".into(), denormal(world.denormal).into())));
    let (before, after, ulps) = match difference {
        Difference::Described(before, after) => (before, after, None),
        Difference::Values(before, after) => {
            let number = |datum: Datum| datum.float().filter(|x| !x.is_nan());
            let ulps = number(before.datum).zip(number(after.datum)).map(|(x, y)| x.ulps_from(y));
            let text = |datum| {
                if output == Output::Errno { errno(datum).into() } else { Datum::to_string(&datum) }
            };
            (text(before.datum), text(after.datum), ulps.filter(|&ulps| ulps != 0))
        }
    };
    let scalar_result =
        function.header().result.scalar_bits().is_some() && !function.header().result.is_vector();
    let output = match output {
        Output::Behaviour => "behaviour".into(),
        Output::Result { .. } if scalar_result => "result".into(),
        Output::Result { lane } => format!("element {lane} of the result"),
        Output::Memory(address) => place(address),
        Output::CallSequence => "calls".into(),
        Output::CallArgument { call, lane } => {
            format!("value {} passed to call {}", lane + 1, call + 1)
        }
        Output::Errno => "errno".into(),
        Output::Exceptions => "exceptions".into(),
    };
    Counterexample { input, output, before, after, ulps }
}

fn lanes(lanes: &Lanes) -> String {
    let text = lanes.iter().map(|lane| lane.datum.to_string()).collect::<Vec<_>>().join(", ");
    if lanes.len() == 1 { text } else { format!("<{text}>") }
}

fn errno(datum: Datum) -> &'static str {
    match datum.int().map(|code| code.unsigned()) {
        Some(super::eval::EDOM) => "EDOM",
        Some(super::eval::ERANGE) => "ERANGE",
        _ => "unchanged",
    }
}

fn rounding(round: Round) -> &'static str {
    match round {
        Round::NearestTiesToEven | Round::NearestTiesToAway => "to nearest",
        Round::TowardPositive => "upward",
        Round::TowardNegative => "downward",
        Round::TowardZero => "toward zero",
    }
}

fn denormal(mode: Denormal) -> &'static str {
    match mode {
        Denormal::PreserveSign => "preserve-sign",
        Denormal::PositiveZero => "positive-zero",
        Denormal::Ieee | Denormal::Dynamic => "ieee",
    }
}

pub fn exceptions(raised: Status) -> String {
    let names = [
        (Status::INVALID_OP, "invalid"),
        (Status::DIV_BY_ZERO, "division by zero"),
        (Status::OVERFLOW, "overflow"),
        (Status::UNDERFLOW, "underflow"),
        (Status::INEXACT, "inexact"),
    ];
    let raised: Vec<_> =
        names.iter().filter(|(flag, _)| raised.contains(*flag)).map(|(_, name)| *name).collect();
    if raised.is_empty() { "none".into() } else { raised.join(", ") }
}

impl std::fmt::Display for Counterexample {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for (name, value) in &self.input {
            writeln!(out, "  {name} = {value}")?;
        }
        writeln!(out, "  {} before: {}", self.output, self.before)?;
        write!(out, "  {} after:  {}", self.output, self.after)?;
        match self.ulps {
            Some(ulps) => writeln!(out, ", {ulps} ULP away"),
            None => writeln!(out),
        }
    }
}
