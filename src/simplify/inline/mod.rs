//! `inline`: inlines the small floating-point functions that hide arithmetic from other passes.
//!
//! Those are wrappers such as `std::pow` anywhere, and inside loops also helpers that call the math
//! library. All other inlining is left to LLVM.

mod legality;
mod locations;
mod splice;

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

pub use self::legality::{can_inline_at, is_inlinable};
pub use self::splice::inline_call;
use crate::analysis::Loops;
use crate::ir::{Function, GlobalId, Module, Op, Value};
use crate::pipeline::{Context, Session};
use crate::simplify::mem2reg;
use crate::text::{self, ReadError};

const WRAPPER_INSTRUCTIONS: usize = 12;
const HELPER_INSTRUCTIONS: usize = 200;
/// How deeply inlined functions may nest.
const LEVELS: usize = 6;
/// A caller gains at most this many instructions from helpers.
const GROWTH: usize = 4000;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Wrapper,
    Helper { size: usize },
}

pub fn run(session: &mut Session) -> Result<(), ReadError> {
    let module = &*session.module;
    // Coverage is counted later, by the lines of each function.
    if module.named_metadata.contains_key("llvm.gcov") {
        return Ok(());
    }
    let mut ids = module.definitions();
    ids.retain(|&id| mentions_floats(module.text_of(id)));
    let surveys = session.map(&ids, |function, context| {
        (candidate_callees(function), classify(function, context))
    })?;
    let mut kinds = FxHashMap::default();
    let mut waiting = FxHashMap::default();
    for (id, (callees, kind)) in ids.into_iter().zip(surveys) {
        if callees.is_empty() {
            kinds.extend(kind.map(|kind| (id, kind)));
        } else {
            waiting.insert(id, callees);
        }
    }

    // Callees go first, so that each function is rewritten once. Cycles wait for the last level.
    for level in 1..=LEVELS {
        let is_ready = |callees: &[GlobalId]| {
            level == LEVELS || !callees.iter().any(|callee| waiting.contains_key(callee))
        };
        let mut ready: Vec<_> =
            waiting.iter().filter(|(_, callees)| is_ready(callees)).map(|(&id, _)| id).collect();
        ready.sort_unstable();
        let results = session.map(&ready, |function, context| {
            inline_callees(function, context, &kinds).map(|()| classify(function, context))
        })?;
        for (id, kind) in ready.into_iter().zip(results) {
            waiting.remove(&id);
            kinds.extend(kind?.map(|kind| (id, kind)));
        }
    }
    Ok(())
}

/// Saves reading the many functions that have nothing to do with floating point.
pub fn mentions_floats(text: &str) -> bool {
    ["double", "float", "half", "fp80", "fp128"].iter().any(|name| text.contains(name))
}

fn passes_floats(module: &Module, id: GlobalId) -> bool {
    module.globals.get(id.0 as usize).is_some_and(|global| {
        global.body().and(global.header()).is_some_and(|header| {
            header.result.is_floating() || header.parameters.iter().any(|one| one.ty.is_floating())
        })
    })
}

fn candidate_callees(function: &Function) -> Vec<GlobalId> {
    let callees = function.all_instructions().filter_map(|call| function.callee(call));
    callees.filter(|&callee| passes_floats(function.module, callee)).collect()
}

fn classify(function: &Function, context: &Context) -> Option<Kind> {
    let id = function.module.find(function.name)?;
    let size = function.all_instructions().take(HELPER_INSTRUCTIONS + 1).count();
    // A call to a library function says more than its body does.
    if size > HELPER_INSTRUCTIONS
        || !passes_floats(function.module, id)
        || context.environment.library.identity(function, id).is_some()
        || context.is_frozen(function)
        || context.options.strictness.names(function)
        || !is_inlinable(function)
    {
        return None;
    }
    let is_local = |at: Value| function.op(at) == Op::Alloca;
    let calls_math = |at: Value| context.environment.math_call(function, at).is_some();
    if size <= WRAPPER_INSTRUCTIONS
        && function.blocks().count() == 1
        && !function.all_instructions().any(is_local)
    {
        Some(Kind::Wrapper)
    } else {
        (function.all_instructions().any(calls_math) && !has_loop(function))
            .then_some(Kind::Helper { size })
    }
}

fn inline_callees(
    function: &mut Function,
    context: &mut Context,
    kinds: &FxHashMap<GlobalId, Kind>,
) -> Result<(), ReadError> {
    let kind_of = |call| function.callee(call).and_then(|id| Some((call, id, *kinds.get(&id)?)));
    let calls: Vec<_> = function.all_instructions().filter_map(kind_of).collect();
    if calls.is_empty() || context.is_frozen(function) {
        return Ok(());
    }
    let loops = loops(function);
    let mut allowance = if function.has_attribute("optsize") { 0 } else { GROWTH };
    let mut is_worthwhile = |&(call, _, kind): &(Value, GlobalId, Kind)| match kind {
        Kind::Wrapper => true,
        Kind::Helper { size } => {
            function.block_of(call).and_then(|block| loops.of(block)).is_some()
                && allowance.checked_sub(size).inspect(|&left| allowance = left).is_some()
        }
    };
    let chosen: Vec<_> = calls.into_iter().filter(|call| is_worthwhile(call)).collect();

    let mut callees = FxHashMap::default();
    // From the end, so that splitting a block moves each instruction once.
    for (call, id, _) in chosen.into_iter().rev() {
        let callee = match callees.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(text::read_function(function.module, id)?),
        };
        if can_inline_at(function, call, callee) {
            inline_call(function, call, callee);
        }
    }
    if function.changed {
        // Variables that were passed by reference.
        mem2reg::run(function, context);
    }
    Ok(())
}

fn loops(function: &Function) -> Loops {
    Loops::new(function, &function.dominators())
}

fn has_loop(function: &Function) -> bool {
    let loops = loops(function);
    function.blocks().any(|block| loops.of(block).is_some())
}
