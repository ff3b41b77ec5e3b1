//! A denial covers the wrappers that the code calls, such as `std::exp`. Most are inlined by now, but
//! a profile, coverage or `-fno-inline` keeps them apart. Those lose the liberty for all callers.

use std::collections::BTreeMap;

use super::strict::restrict_instruction;
use crate::float::FastMath;
use crate::ir::{Function, GlobalId};
use crate::pipeline::{Context, Session};
use crate::simplify::inline::{is_wrapper, passes_floats};
use crate::text::ReadError;

/// Takes the flags that go with each of `callees` from it, if it is a wrapper, and from its own.
pub fn deny(
    session: &mut Session,
    mut callees: Vec<(GlobalId, FastMath)>,
) -> Result<(), ReadError> {
    let mut denied = BTreeMap::<GlobalId, FastMath>::new();
    while !callees.is_empty() {
        let module = &*session.module;
        let is_defined = |id: GlobalId| {
            module.globals.get(id.0 as usize).is_some_and(|global| global.body().is_some())
        };
        let mut ids = Vec::new();
        for (id, flags) in callees {
            let known = denied.entry(id).or_default();
            if !known.contains(flags) && is_defined(id) && passes_floats(module, id) {
                *known |= flags;
                ids.push(id);
            }
        }
        ids.sort_unstable();
        ids.dedup();
        let restrict = |function: &mut Function, _: &mut Context| {
            let id = function.module.find(function.name).filter(|_| is_wrapper(function));
            let Some(flags) = id.map(|id| denied[&id]) else { return Vec::new() };
            let code: Vec<_> = function.all_instructions().collect();
            code.into_iter().for_each(|at| restrict_instruction(function, at, flags));
            with_callees(function, flags)
        };
        callees = session.map(&ids, restrict)?.concat();
    }
    Ok(())
}

pub fn with_callees(function: &Function, flags: FastMath) -> Vec<(GlobalId, FastMath)> {
    function.all_instructions().filter_map(|at| Some((function.callee(at)?, flags))).collect()
}
