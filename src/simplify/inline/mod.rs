//! `inline`: inlines the small floating-point functions that hide arithmetic from other passes.
//!
//! Those are wrappers such as `std::pow` anywhere, and inside loops also helpers that call the math
//! library, and kernels that work on the caller's local arrays. All other inlining is left to LLVM.

mod legality;
mod locations;
mod splice;

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::legality::{can_inline_at, is_inlinable};
pub use self::splice::inline_call;
use crate::analysis::{Loops, origins};
use crate::guard::pragmas;
use crate::ir::syntax::holds_any;
use crate::ir::{Function, GlobalId, Intrinsic, Module, Op, References, Type, Value};
use crate::math;
use crate::pipeline::{Context, Session};
use crate::simplify::mem2reg;
use crate::text::{self, ReadError};

const WRAPPER_INSTRUCTIONS: usize = 12;
const HELPER_INSTRUCTIONS: usize = 200;
const KERNEL_INSTRUCTIONS: usize = 1000;
/// LLVM inlines a function with fewer floating-point operations itself.
const FEWEST_KERNEL_OPERATIONS: usize = 32;
/// How deeply inlined functions may nest.
const LEVELS: usize = 6;
/// A caller gains at most this many instructions from helpers.
const GROWTH: usize = 4000;
/// The same from all copies of one helper whose math is only instructions, such as `sqrt`.
const PLAIN_GROWTH: usize = 600;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Wrapper,
    Helper {
        size: usize,
        is_plain: bool,
    },
    /// Straight arithmetic on what it gets by pointer.
    Kernel {
        size: usize,
    },
}

pub fn run(session: &mut Session) -> Result<(), ReadError> {
    let module = &*session.module;
    // Coverage is counted later, by the lines of each function.
    if module.named_metadata.contains_key("llvm.gcov") {
        return Ok(());
    }
    let references = References::of(module);
    let is_candidate = |id| {
        let callers = references.naming(id);
        !callers.is_empty() && (passes_floats(module, id) || may_be_kernel(module, id))
            || may_be_limit(module, id)
                && callers.iter().any(|&it| holds_any(module.text_of(it), &["fp80", "fp128"]))
    };
    let candidates = FxHashSet::from_iter(module.ids().filter(|&id| is_candidate(id)));
    let callers = candidates.iter().flat_map(|&id| references.naming(id));
    let mut waiting = BTreeSet::from_iter(callers.chain(&candidates).copied());
    let mut kinds = FxHashMap::default();

    // Callees go first, so that each function is rewritten once. Cycles wait for the last level.
    for level in 0..=LEVELS {
        let callees = |id| references.named_by(id).iter().filter(|id| candidates.contains(id));
        let is_ready =
            |&id: &GlobalId| level == LEVELS || !callees(id).any(|id| waiting.contains(id));
        let mut ready: Vec<_> = waiting.iter().copied().filter(is_ready).collect();
        ready.iter().for_each(|id| _ = waiting.remove(id));
        ready
            .retain(|&id| candidates.contains(&id) || callees(id).any(|id| kinds.contains_key(id)));
        let results = session.map(&ready, |function, context| {
            inline_callees(function, context, &kinds).map(|()| classify(function, context))
        })?;
        for (id, kind) in ready.into_iter().zip(results) {
            kinds.extend(kind?.map(|kind| (id, kind)));
        }
    }
    Ok(())
}

/// Saves reading the many functions that have nothing to do with floating point.
pub fn mentions_floats(text: &str) -> bool {
    holds_any(text, &["double", "float", "half", "fp80", "fp128"])
}

pub fn passes_floats(module: &Module, id: GlobalId) -> bool {
    module.global(id).header().is_some_and(|header| {
        header.result.is_floating() || header.parameters.iter().any(|one| one.ty.is_floating())
    })
}

/// Such as the `max()` of a random generator. LLVM folds no call on `long double`, so libstdc++'s
/// distributions would take the logarithm of that constant for each number.
fn may_be_limit(module: &Module, id: GlobalId) -> bool {
    let global = module.global(id);
    global.header().is_some_and(|header| header.parameters.is_empty())
        && global.body().is_some_and(|body| !body.contains(" = ") && body.contains("ret i"))
}

fn may_be_kernel(module: &Module, id: GlobalId) -> bool {
    let body = module.global(id).body().unwrap_or_default().as_bytes();
    let operations = memchr::memmem::find_iter(body, "= f")
        .chain(memchr::memmem::find_iter(body, "@llvm.fmuladd"));
    operations.count() >= FEWEST_KERNEL_OPERATIONS
}

/// Whether a function that passes floats does next to nothing, apart from keeping its variables.
pub fn is_wrapper(function: &Function) -> bool {
    let keeps_variables = |at: Value| {
        matches!(function.op(at), Op::Alloca | Op::Load | Op::Store)
            || function.intrinsic(at).is_some_and(Intrinsic::is_lifetime_marker)
    };
    let mut work = function.all_instructions().filter(|&at| !keeps_variables(at));
    function.blocks().nth(1).is_none() && work.nth(WRAPPER_INSTRUCTIONS).is_none()
}

fn classify(function: &Function, context: &Context) -> Option<Kind> {
    let id = function.module.find(function.name)?;
    let size = function.all_instructions().take(KERNEL_INSTRUCTIONS + 1).count();
    // A call to a library function says more than its body does.
    if size > KERNEL_INSTRUCTIONS
        || context.environment.library.identity(function, id).is_some()
        || context.is_frozen(function)
        || context.options.strictness.names(function)
        || context.options.is_guarded() && pragmas::has_precise_part(function)
        || !is_inlinable(function)
    {
        return None;
    }
    let is_local = |at: Value| function.op(at) == Op::Alloca;
    let math_call = |at: Value| context.environment.math_call(function, at);
    let is_slow = |at: Value| {
        math_call(at).is_some_and(|it| !it.function.is_exact())
            || math::is_expanded_exactly(function, at)
    };
    let is_small = size <= HELPER_INSTRUCTIONS && passes_floats(function.module, id) || size == 1;
    let is_opaque = |at: Value| {
        function.op(at).is_call() && function.intrinsic(at).is_none() && math_call(at).is_none()
    };
    if is_small
        && size <= WRAPPER_INSTRUCTIONS
        && is_wrapper(function)
        && !function.all_instructions().any(is_local)
    {
        Some(Kind::Wrapper)
    } else if has_loop(function) {
        None
    } else if is_small && function.all_instructions().any(|at| math_call(at).is_some()) {
        Some(Kind::Helper { size, is_plain: !function.all_instructions().any(is_slow) })
    } else {
        (may_be_kernel(function.module, id) && !function.all_instructions().any(is_opaque))
            .then_some(Kind::Kernel { size })
    }
}

/// Once the callee is inlined, such an array can be kept in registers.
fn passes_local(function: &Function, call: Value) -> bool {
    let pointers = function.call_arguments(call).iter().filter(|&&it| function.ty(it) == Type::PTR);
    let mut origins = pointers.flat_map(|&pointer| origins(function, pointer));
    origins.any(|origin| function.block_of(origin).is_some() && function.op(origin) == Op::Alloca)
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
    let mut copies = FxHashMap::<_, usize>::default();
    calls.iter().for_each(|&(_, id, _)| *copies.entry(id).or_default() += 1);
    let mut is_worthwhile = |&(call, id, kind): &(Value, GlobalId, Kind)| match kind {
        Kind::Wrapper => true,
        Kind::Helper { size, is_plain: true } if size * copies[&id] > PLAIN_GROWTH => false,
        Kind::Kernel { .. } if !passes_local(function, call) => false,
        Kind::Helper { size, .. } | Kind::Kernel { size } => {
            function.block_of(call).and_then(|block| loops.of(block)).is_some()
                && allowance.checked_sub(size).inspect(|&left| allowance = left).is_some()
        }
    };
    let chosen: Vec<_> = calls.into_iter().filter(|call| is_worthwhile(call)).collect();

    let is_precise = context.options.is_guarded() && pragmas::has_precise_part(function);
    let mut callees = FxHashMap::default();
    // From the end, so that splitting a block moves each instruction once.
    for (call, id, kind) in chosen.into_iter().rev() {
        let callee = match callees.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(text::read_function(function.module, id)?),
        };
        if can_inline_at(function, call, callee) {
            let count = function.value_count();
            inline_call(function, call, callee);
            // A pragma covers the `std::exp` that is called under it, though not defined under it.
            if kind == Kind::Wrapper && is_precise {
                pragmas::deny_since(function, count);
            }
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
