//! Takes flags from the code that `binade.toml` or a bisection wants strict.

mod helpers;
mod scope;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::helpers::system_callees;
use self::scope::Place;
pub use self::scope::{Scope, Source, Strictness};
use crate::float::{FastMath, MathFn};
use crate::guard::{assumptions, permission, wrappers};
use crate::ir::syntax::unescape_lossy;
use crate::ir::{Function, Global, GlobalId, Intrinsic, Value};
use crate::pipeline::{Context, Session};
use crate::remark::{Location, RemarkKind, demangle};
use crate::text::ReadError;

pub(super) const RULE: &str = "strict-entry";

/// A line that has flags, or a function that has some and no lines.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site {
    pub scope: Scope,
    pub flags: FastMath,
    /// `None` in a copy that was inlined.
    pub function: Option<String>,
    pub role: Role,
    pub is_system: bool,
}

/// Any strict line frees its whole function of attributes. If only those are at fault, the later
/// of these is the better one to blame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    #[default]
    Arithmetic,
    /// The function's first line, which holds the attributes.
    Header,
    /// `isnan` and its kin, which have no flags of their own.
    ClassTest,
}

fn role(function: &Function, at: Value) -> Role {
    match function.as_block(at) {
        Some(_) => Role::Header,
        None if function.calls(at, Intrinsic::IsFpClass) => Role::ClassTest,
        None => Role::Arithmetic,
    }
}

pub fn run(session: &mut Session) -> Result<(), ReadError> {
    if !session.options.allows(RULE) {
        return Ok(());
    }
    let mut callees = BTreeMap::<GlobalId, FastMath>::new();
    for (callee, flags) in
        session.map(&session.module.definitions(), restrict)?.into_iter().flatten()
    {
        *callees.entry(callee).or_default() |= flags;
    }
    wrappers::deny(session, Vec::from_iter(callees.clone()))?;
    // A declaration's `nofpclass` holds for every call. A definition is a site of its own.
    let is_declaration = |global: &Global| global.header().is_some() && global.body().is_none();
    callees.retain(|id, _| session.module.globals.get(id.0 as usize).is_some_and(is_declaration));
    let restrict_declaration = |function: &mut Function, _: &mut Context| {
        if let Some(id) = function.module.find(function.name) {
            restrict_header(function, callees[&id]);
        }
    };
    session.map(&Vec::from_iter(callees.keys().copied()), restrict_declaration).map(drop)
}

/// Gives the functions that strict code calls, each with what it must not assume.
fn restrict(function: &mut Function, context: &mut Context) -> Vec<(GlobalId, FastMath)> {
    let strictness = &context.options.strictness;
    let (names, header) = (strictness.names_of(function), function.label(function.entry()));
    let code = function.all_instructions().filter(|&at| function.involves_floats(at));
    let mut covered = BTreeMap::<usize, Vec<(Value, FastMath)>>::new();
    for at in code.chain([header]) {
        let (flags, places) = (relaxations(function, context, at), strictness.places(function, at));
        for scope in strictness.covering(&names, &places) {
            covered.entry(scope).or_default().push((at, flags));
        }
        if context.options.list_sites && !flags.is_empty() {
            context.findings.sites.push(site(function, &places, flags, role(function, at)));
        }
    }

    let mut refused = BTreeMap::<Value, FastMath>::new();
    for (&scope, code) in &covered {
        report(function, context, code, scope);
        context.findings.used_scopes.push(scope);
        code.iter().for_each(|&(at, _)| *refused.entry(at).or_default() |= strictness.flags(scope));
    }
    restrict_header(function, refused.values().copied().collect());
    refused.remove(&header);
    let callees = refused.iter().filter_map(|(&at, &flags)| Some((function.callee(at)?, flags)));
    let callees = callees.collect();
    refused.into_iter().for_each(|(at, flags)| restrict_instruction(function, at, flags));
    callees
}

/// The flags of `at` that have an effect, and those that its attributes, its intrinsic or binade's
/// options stand for. The entry's label stands for the function.
fn relaxations(function: &Function, context: &Context, at: Value) -> FastMath {
    let has_liberties_only = permission::uses_marks(function, context.options);
    match role(function, at) {
        Role::Header | Role::ClassTest if has_liberties_only => return FastMath::empty(),
        Role::Header => return assumptions::of_function(function),
        Role::ClassTest => {
            return assumptions::of_function(function) & (FastMath::NNAN | FastMath::NINF);
        }
        Role::Arithmetic => {}
    }
    let mut liberty = FastMath::empty();
    liberty.set(FastMath::REASSOC, permission::adds(function, at));
    let math = context.environment.math_call(function, at);
    liberty.set(FastMath::AFN, math.is_some_and(|math| !math.function.is_exact()));
    let mut flags = function.fast_math(at) | context.options.granted_everywhere() & liberty;
    if let Some(call) = function.call(at) {
        let values = call.argument_attributes.iter().chain([&call.result_attributes]);
        flags.extend(values.map(|&attributes| assumptions::of_value(attributes)));
        flags.extend(function.calls(at, MathFn::Fmuladd).then_some(FastMath::CONTRACT));
    }
    if has_liberties_only { flags & (liberty | FastMath::CONTRACT) } else { flags }
}

fn site(function: &Function, places: &[Place], flags: FastMath, role: Role) -> Site {
    let place = places.iter().find(|place| !place.is_system).unwrap_or(&places[0]);
    let symbol = unescape_lossy(function.name);
    Site {
        function: (!place.is_inlined).then(|| demangle(&symbol)),
        scope: Scope {
            path: Some(place.path.to_owned()),
            function: place.line.is_none().then_some(symbol),
            line: place.line,
        },
        flags,
        role,
        is_system: place.is_system,
    }
}

pub(super) fn restrict_instruction(function: &mut Function, at: Value, flags: FastMath) {
    function.set_fast_math(at, function.fast_math(at) - permission::denied_by(flags));
    assumptions::withdraw_from_call(function, at, flags);
    if flags.contains(FastMath::CONTRACT) && function.calls(at, MathFn::Fmuladd) {
        assumptions::unfuse(function, at);
    }
}

fn restrict_header(function: &mut Function, flags: FastMath) {
    assumptions::withdraw_from_header(function, flags);
    assumptions::withdraw_from_function(function, flags);
}

/// One remark for the `code` of one scope, which comes with the flags that it has.
fn report(function: &Function, context: &mut Context, code: &[(Value, FastMath)], scope: usize) {
    let strictness = &context.options.strictness;
    let refused = permission::denied_by(strictness.flags(scope));
    let removed = code.iter().map(|&(_, flags)| flags).collect::<FastMath>() & refused;
    let lists_all = context.options.is_explaining;
    if (lists_all || !removed.is_empty())
        && let Some(remark) = context.remark(function, code[0].0, RemarkKind::Protected, RULE)
    {
        remark.message = format!("{} keeps this code strict", strictness.origin(scope));
        remark.flags = removed.keywords().collect();
        remark.lacks = refused.keywords().filter(|_| lists_all).collect();
        let others = code.iter().filter(|&&(at, _)| function.block_of(at).is_some()).skip(1);
        remark.related = others.filter_map(|&(at, _)| Location::of(function, at)).collect();
    }
}
