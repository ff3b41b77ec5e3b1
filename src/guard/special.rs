//! Finds where a program counts on NaN or infinity: tests for them, and their use as markers.

use rustc_hash::FxHashSet;

use super::Rule;
use super::program::{Body, Program, Site};
use super::trace::{Id, Kind, Trace};
use crate::float::{Class, Float, FloatPredicate, Format, MathFn};
use crate::ir::{
    Attributes, Constant, Function, GlobalId, GlobalKind, Header, Intrinsic, Module, Op, Type,
    Value,
};
use crate::simplify::inline::mentions_floats;
use crate::text;

pub struct Use {
    pub rule: Rule,
    pub at: Site,
    /// The values that are tested, or that are the marker; a pointer stands for what it points to.
    pub values: Vec<Value>,
}

/// Tests that take algebra to see: their operands may come through calls and memory.
pub fn comparisons(program: &Program, trace: &Trace) -> Vec<Use> {
    let compares = trace.nodes.iter().filter(|node| node.kind == Kind::Compare);
    let found = compares.filter_map(|node| {
        let at = node.site?;
        let function = program.function(at);
        let (predicate, sides) = (function.float_predicate(at.1)?, &node.operands);
        let rule = comparison(trace, predicate, sides[0], sides[1])
            .or_else(|| comparison(trace, predicate.swapped(), sides[1], sides[0]))?;
        Some(Use { rule, at, values: function.operands(at.1).to_vec() })
    });
    found.collect()
}

fn comparison(trace: &Trace, predicate: FloatPredicate, left: Id, right: Id) -> Option<Rule> {
    use FloatPredicate::*;
    let (node, other) = (&trace.nodes[left], &trace.nodes[right]);
    let is_zero = |&id: &Id| trace.constant(id).is_some_and(|value| value.is(Class::ZERO));
    let is_variable = |&id: &Id| trace.constant(id).is_none();
    let is_itself = left == right
        || node.exact == other.exact && node.kind == other.kind && node.kind != Kind::Choice;
    let is_zero_unless_special = match node.kind {
        Kind::SelfDifference => true,
        Kind::Mul => node.operands.iter().any(is_zero),
        _ => false,
    };
    if !is_variable(&left) {
        return None;
    }
    if matches!(predicate, Ord | Uno)
        || is_itself
        || is_zero_unless_special && node.operands.iter().any(is_variable)
    {
        return Some(Rule::NanTest);
    }
    let bound = trace.constant(right)?;
    // Only infinities are beyond the largest number.
    let outward = if bound.is_negative() { predicate.swapped() } else { predicate };
    let is_beyond = bound.abs() == Float::largest(bound.format())
        && (matches!(outward, Ogt | Ugt | Ole | Ule) || node.kind == Kind::Math(MathFn::Fabs));
    (bound.is(Class::INF) || is_beyond).then_some(Rule::InfinityTest)
}

/// Tests and markers that show in one instruction.
pub fn in_instructions(body: &Body, marked: &FxHashSet<GlobalId>) -> Vec<Use> {
    let function = &body.function;
    let is_marker = |&value: &Value| {
        holds_special(function, value)
            || base_global(function, value).is_some_and(|id| marked.contains(&id))
    };
    let mut found = Vec::new();
    for at in function.all_instructions() {
        let mut add = |rule, values: Vec<Value>| {
            found.extend((!values.is_empty()).then_some(Use { rule, at: (body.id, at), values }));
        };
        if let Some(rule) = classifying_call(function, at) {
            let floats = function.call_arguments(at).iter().copied();
            add(rule, floats.filter(|&value| function.ty(value).is_floating()).collect());
        } else if let Some(bits) = exponent_test(function, at) {
            add(Rule::BitTest, float_behind(function, bits).into_iter().collect());
        } else if makes_nan(function, at) {
            add(Rule::Sentinel, vec![at]);
        } else if function.op(at) != Op::FCmp {
            let operands = function.operands(at).iter().copied();
            add(Rule::Sentinel, operands.filter(is_marker).collect());
        }
    }
    found
}

/// The name of a C function, or of a C++ or device function without what surrounds it.
fn plain_name(symbol: &str) -> &str {
    if let Some(mangled) = symbol.strip_prefix("_Z") {
        let mangled = mangled.trim_start_matches("St").trim_start_matches('L');
        let name = mangled.trim_start_matches(|character: char| character.is_ascii_digit());
        let length = mangled[..mangled.len() - name.len()].parse().unwrap_or(0);
        return name.get(..length).unwrap_or_default();
    }
    let name = symbol.trim_start_matches("__ocml_").trim_start_matches("__nv_");
    name.trim_start_matches('_').split('_').next().unwrap_or_default()
}

/// Whether `name` is `base`, or its form for another format.
fn is_form_of(name: &str, base: &str) -> bool {
    name.strip_prefix(base).is_some_and(|rest| ["", "f", "d", "l", "q", "f128"].contains(&rest))
}

fn classifying_call(function: &Function, call: Value) -> Option<Rule> {
    if function.calls(call, Intrinsic::IsFpClass) || function.calls(call, Intrinsic::AmdClass) {
        let mask = function.as_int(*function.call_arguments(call).get(1)?)?;
        let classes = Class::from_bits_truncate(mask.unsigned() as u16);
        let tested = if classes.contains(Class::NORMAL) { classes.complement() } else { classes };
        return match (tested.intersects(Class::NAN), tested.intersects(Class::INF)) {
            (true, false) => Some(Rule::NanTest),
            (_, true) => Some(Rule::InfinityTest),
            _ => None,
        };
    }
    let name = plain_name(function.callee_name(call)?);
    let is_any = |bases: &[&str]| bases.iter().any(|base| is_form_of(name, base));
    if is_any(&["isnan", "issignaling", "isunordered", "isordered"]) {
        return Some(Rule::NanTest);
    }
    is_any(&[
        "isinf",
        "isfinite",
        "finite",
        "isnormal",
        "fpclassify",
        "dclass",
        "fdclass",
        "fpclass",
    ])
    .then_some(Rule::InfinityTest)
}

fn makes_nan(function: &Function, call: Value) -> bool {
    function.ty(call).is_floating()
        && function.callee_name(call).is_some_and(|name| is_form_of(plain_name(name), "nan"))
}

/// The integer in which `at` looks for an exponent of all ones.
fn exponent_test(function: &Function, at: Value) -> Option<Value> {
    let (Op::And | Op::ICmp, &[left, right]) = (function.op(at), function.operands(at)) else {
        return None;
    };
    let (bits, mask) = if function.is_constant(left) { (right, left) } else { (left, right) };
    let mask = function.as_int(mask)?;
    let shift = match (function.op(bits), function.operands(bits)) {
        (Op::LShr | Op::AShr, &[_, amount]) => function.as_int(amount)?.unsigned(),
        _ => 0,
    };
    let matches = |format: Format| {
        let infinity = Float::infinity(format);
        let (exponent, fraction) = (infinity.bits(), format.precision() - 1);
        // With a sign, without it, shifted left past it, and in the high half of a double.
        let in_place = [exponent, infinity.negated().bits(), exponent << 1, exponent - 1];
        let high_half = (format == Format::Double).then_some(exponent >> 32);
        in_place.into_iter().chain(high_half).any(|pattern| pattern == mask.unsigned())
            || shift != 0
                && shift % 32 == u128::from(fraction % 32)
                && mask.unsigned() == exponent >> fraction
    };
    [Format::Single, Format::Double].into_iter().any(matches).then_some(bits)
}

/// The float whose bits these are, or the address that they were read from.
fn float_behind(function: &Function, mut bits: Value) -> Option<Value> {
    const FARTHEST: usize = 6;
    for _ in 0..FARTHEST {
        let source = *function.operands(bits).first()?;
        match function.op(bits) {
            Op::Load => return Some(source),
            Op::BitCast if function.ty(source).is_floating() => return Some(source),
            Op::Call | Op::Invoke => {
                let mut arguments = function.call_arguments(bits).iter().copied();
                return arguments
                    .find(|&v| function.ty(v).is_floating() || function.ty(v).is_pointer());
            }
            op if op.is_int_binary() && function.is_constant(source) => {
                bits = function.operand(bits, 1)
            }
            op if op.is_int_binary() || op.is_cast() => bits = source,
            _ => break,
        }
    }
    None
}

/// Whether a constant is or holds a NaN or an infinity.
pub fn holds_special(function: &Function, constant: Value) -> bool {
    match function.constant(constant) {
        _ if let Some(number) = function.as_float(constant) => !number.is(Class::FINITE),
        Some(Constant::Vector | Constant::Aggregate) => {
            function.operands(constant).iter().any(|&part| holds_special(function, part))
        }
        _ => false,
    }
}

/// The variables that start out with a NaN or an infinity in them.
pub fn marked_variables(module: &Module) -> FxHashSet<GlobalId> {
    let is_marked = |&id: &GlobalId| {
        let mut reader =
            Function::new(module, "", "", Header::new(Type::VOID, &[], Attributes::NONE));
        text::read_initializer(&mut reader, id).is_some_and(|value| holds_special(&reader, value))
    };
    let variables =
        module.ids().filter(|&id| matches!(module.global(id).kind, GlobalKind::Variable(_)));
    variables.filter(|&id| mentions_floats(module.text_of(id))).filter(is_marked).collect()
}

/// The global that a constant address lies in.
pub fn base_global(function: &Function, address: Value) -> Option<GlobalId> {
    match function.constant(address)? {
        Constant::Gep { .. } => base_global(function, function.operand(address, 0)),
        _ => function.as_global(address),
    }
}
