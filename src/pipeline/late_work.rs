//! Whether a module has enough for the late stage to be worth a start of LLVM.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Options;
use crate::analysis::Loops;
use crate::guard::permission;
use crate::ir::{GlobalId, Module, Value};
use crate::library::identify;
use crate::simplify::inline::mentions_floats;
use crate::target::Triple;
use crate::text::{self, ReadError};

/// One call outside any loop has no neighbour to share a vector with.
const FEWEST_CALLS: usize = 2;

#[derive(Default)]
struct Survey {
    computes: bool,
    computes_in_loop: bool,
    permitted_calls: usize,
    /// Each with whether it is called in a loop.
    callees: Vec<(GlobalId, bool)>,
}

/// That is a loop with floating-point work, perhaps in what it calls, or some permitted calls.
pub fn has_late_work(module: &Module, options: &Options) -> Result<bool, ReadError> {
    let (near, far): (Vec<_>, Vec<_>) =
        module.definitions().into_iter().partition(|&id| mentions_floats(module.text_of(id)));
    // A profile must meet the control flow before the late stage can change it.
    if options.has_profile || near.is_empty() || Triple::parse(module.triple).is_gpu() {
        return Ok(options.has_profile && !near.is_empty());
    }
    let survey_all = |ids: Vec<GlobalId>| -> Result<Vec<_>, ReadError> {
        ids.into_par_iter().map(|id| Ok((id, survey(module, options, id)?))).collect()
    };
    let mut surveys = survey_all(near)?;
    if surveys.iter().any(|(_, found)| found.computes_in_loop)
        || surveys.iter().map(|(_, found)| found.permitted_calls).sum::<usize>() >= FEWEST_CALLS
    {
        return Ok(true);
    }
    surveys.extend(survey_all(far)?);

    let mut callers = FxHashMap::<_, Vec<_>>::default();
    for (caller, found) in &surveys {
        for &(callee, is_in_loop) in &found.callees {
            callers.entry(callee).or_default().push((*caller, is_in_loop));
        }
    }
    let mut pending: Vec<_> = surveys.iter().filter(|it| it.1.computes).map(|it| it.0).collect();
    let mut seen = FxHashSet::from_iter(pending.iter().copied());
    while let Some(callee) = pending.pop() {
        for &(caller, is_in_loop) in callers.get(&callee).into_iter().flatten() {
            if is_in_loop {
                return Ok(true);
            }
            pending.extend(seen.insert(caller).then_some(caller));
        }
    }
    Ok(false)
}

fn survey(module: &Module, options: &Options, id: GlobalId) -> Result<Survey, ReadError> {
    let function = text::read_function(module, id)?;
    let loops = Loops::new(&function, &function.dominators());
    let is_permitted = |at: Value| {
        function.callee_name(at).and_then(identify).is_some_and(|it| !it.function.is_exact())
            && permission::max_ulp(&function, options, at).is_some()
    };
    let mut found = Survey::default();
    for block in function.blocks() {
        let is_in_loop = loops.of(block).is_some();
        for at in function.instructions(block) {
            let op = function.op(at);
            found.callees.extend(function.callee(at).map(|callee| (callee, is_in_loop)));
            if (op.is_arithmetic() || op.is_call()) && function.involves_floats(at) {
                found.computes = true;
                found.computes_in_loop |= is_in_loop;
                found.permitted_calls += usize::from(is_permitted(at));
            }
        }
    }
    Ok(found)
}
