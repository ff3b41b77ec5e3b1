//! One `sincos` in place of the sines and cosines of one value.

use std::collections::BTreeMap;

use crate::float::{FastMath, MathFn};
use crate::ir::{Builder, Dominators, Function, Op, Place, Type, Value};
use crate::library::{Identity, MathCall, Spelling, Style};
use crate::pipeline::Context;

const RULE: &str = "merge-sincos";

type Member = (Value, MathCall);

/// Merges the calls of the device library, or else those of a CPU.
pub fn merge_sincos(function: &mut Function, context: &mut Context, on_device: bool) {
    // No vectorizer takes a pair of results, and a CPU's back end merges what stays scalar.
    let is_available = on_device
        || !context.options.has_default_passes()
            && !context.triple().is_gpu()
            && context.triple().int_bits() >= 32
            && function.module.version >= 20;
    if !is_available || !context.options.allows(RULE) {
        return;
    }
    let mut groups: BTreeMap<(Value, bool), Vec<Member>> = BTreeMap::new();
    for at in function.all_instructions().filter(|&at| function.op(at) == Op::Call) {
        let is_member = |call: &MathCall| {
            let is_trigonometric = matches!(call.function, MathFn::Sin | MathFn::Cos)
                || on_device && call.function == MathFn::Sincos;
            is_trigonometric && !call.sets_errno && call.spelling.is_device_library() == on_device
        };
        if let Some(call) = context.environment.math_call(function, at).filter(is_member) {
            groups
                .entry((function.call_arguments(at)[0], call.spelling == Spelling::Ocml))
                .or_default()
                .push((at, call));
        }
    }
    groups.retain(|_, members| has_both(members));
    if !groups.is_empty() {
        let dominators = function.dominators();
        for mut members in groups.into_values() {
            members.retain(|member| {
                function.block_of(member.0).is_some_and(|block| dominators.is_reachable(block))
            });
            if has_both(&members) {
                merge(function, context, &dominators, &members);
            }
        }
    }
}

fn has_both(members: &[Member]) -> bool {
    members.iter().any(|member| member.1.function != members[0].1.function)
}

fn merge(
    function: &mut Function,
    context: &mut Context,
    dominators: &Dominators,
    members: &[Member],
) -> Option<()> {
    let (first, call) = members[0];
    let calls = members.iter().map(|member| member.0);
    let x = function.call_arguments(first)[0];
    let style = Style::like(function, first, call);
    let block = calls
        .clone()
        .filter_map(|at| function.block_of(at))
        .reduce(|a, b| dominators.common_dominator(a, b))?;
    let earliest = calls
        .clone()
        .filter(|&at| function.block_of(at) == Some(block))
        .reduce(|a, b| if function.comes_before(a, b) { a } else { b });
    // A GPU runs both sides of most branches anyway; a CPU would compute what it does not need.
    let before = earliest.or(function
        .terminator(block)
        .filter(|&last| call.spelling.is_device_library() && !function.op(last).is_pad()))?;
    dominators.is_available(function, x, before).then_some(())?;

    let ty = function.ty(x);
    let private = Type::ptr(function.module.layout.alloca_space);
    let spelling =
        if call.spelling.is_device_library() { call.spelling } else { Spelling::Intrinsic };
    let sincos = Identity { function: MathFn::Sincos, spelling, native: false };
    let pointer = match spelling {
        Spelling::Intrinsic => {
            let is_standard = !context.environment.is_inside(MathFn::Sincos)
                && context.environment.allows_lowering(function, MathFn::Sincos, ty.format()?);
            is_standard.then_some(None)?
        }
        _ => Some([private, Type::PTR].into_iter().find(|&pointer| {
            context.environment.can_call(function, sincos, &[ty, pointer], style)
        })?),
    };
    let pair = function.module.types.structure(&[ty, ty])?;
    let location = merged_location(function, calls.clone());
    let mut builder = Builder::new(function, Place::Before(before));
    builder.defaults.location = location;
    builder.defaults.fast_math =
        calls.clone().map(|at| builder.fast_math(at)).fold(FastMath::all(), FastMath::intersection);
    builder.defaults.accuracy = builder.common_accuracy(calls.clone());
    let (sine, cosine) = match pointer {
        None => {
            let both = builder.call_intrinsic_as(MathFn::Sincos, pair, &[x]);
            (builder.extract_value(both, 0), builder.extract_value(both, 1))
        }
        Some(pointer) => {
            let slot = builder.alloca(ty, private.address_space()?);
            let passed = builder.cast(Op::AddrSpaceCast, slot, pointer);
            (sincos.emit(&mut builder, ty, &[x, passed], style)?, builder.load(ty, slot, 0))
        }
    };
    let related: Vec<_> = calls
        .skip(1)
        .filter_map(|at| {
            crate::remark::Location::of(function, at).filter(|_| context.options.collect_remarks)
        })
        .collect();
    if let Some(remark) = context.rewrote(function, first, RULE, FastMath::empty()) {
        remark.related = related;
    }
    for &(at, call) in members {
        if let [_, stored_to] = *function.call_arguments(at) {
            Builder::before(function, at).store(cosine, stored_to, 0);
        }
        function.replace(at, if call.function == MathFn::Cos { cosine } else { sine });
    }
    Some(())
}

/// The line and the scope that all `calls` share, as far as they share them.
fn merged_location<'m>(
    function: &Function<'m>,
    mut calls: impl Iterator<Item = Value> + Clone,
) -> Option<&'m str> {
    let subprogram = function.header().attachments.get("dbg")?;
    let shared = |read: &dyn Fn(&'m str) -> Option<&'m str>| {
        let mut values = calls.clone().map(|at| function.location(at).map(read));
        values.next().flatten().filter(|&first| values.all(|other| other == Some(first)))
    };
    let field =
        |name: &'static str| shared(&move |location| function.metadata(location)?.field(name));
    if shared(&Some).is_some() {
        return function.location(calls.next()?);
    }
    Some(function.module.keep(match (field("scope").flatten(), field("inlinedAt")) {
        (Some(scope), Some(caller)) => {
            let line = field("line").flatten().unwrap_or("0");
            let caller = caller.unwrap_or("null");
            format!("!DILocation(line: {line}, scope: {scope}, inlinedAt: {caller})")
        }
        _ => format!("!DILocation(line: 0, scope: {subprogram})"),
    }))
}
