//! What a module has for the late stage: whether that is worth a start of LLVM, and on which functions.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Options, Session};
use crate::analysis::Loops;
use crate::guard::permission;
use crate::ir::{Function, GlobalId, Module, References, Value};
use crate::library::identify;
use crate::simplify::inline::mentions_floats;
use crate::target::Triple;
use crate::text::{self, ReadError};

/// One call outside any loop has no neighbour to share a vector with.
const FEWEST_CALLS: usize = 2;

/// LLVM would hardly inline a function of more instructions, so a caller loses nothing by its rest.
const LARGEST_ALWAYS_AWAKE: usize = 100;

/// Under these attributes LLVM passes a function by. The first says that they are not its own.
const RESTING: [&str; 3] = ["\"binade-resting\"", "noinline", "optnone"];
/// A function with one of these could not rest, or would lose it on waking.
const RESTLESS: [&str; 7] =
    ["noinline", "optnone", "alwaysinline", "inlinehint", "optsize", "minsize", "optdebug"];

#[derive(Default)]
struct Survey {
    may_rest: bool,
    is_coroutine: bool,
    computes: bool,
    computes_in_loop: bool,
    permitted_calls: usize,
    /// Each with whether it is called in a loop.
    callees: Vec<(GlobalId, bool)>,
}

/// Whether the module is to be simplified. If so, the large functions that have nothing to do with
/// the late stage are put to rest until [`wake`], or LLVM would work on them twice.
pub fn prepare_simplification(module: &mut Module, options: &Options) -> Result<bool, ReadError> {
    let ids = module.definitions();
    let has_floats = ids.iter().any(|&id| mentions_floats(module.text_of(id)));
    // A profile must meet the control flow before the late stage can change it.
    if options.has_profile || !has_floats || Triple::parse(module.triple).is_gpu() {
        return Ok(options.has_profile && has_floats);
    }
    let surveys = ids.into_par_iter().map(|id| Ok((id, survey(module, options, id)?)));
    let surveys: Vec<_> = surveys.collect::<Result<_, ReadError>>()?;
    let working = with_late_work(&surveys);
    if working.is_empty() {
        return Ok(false);
    }
    // A coroutine is lowered now, and so only once.
    if !surveys.iter().any(|(_, found)| found.is_coroutine) {
        let references = References::of(module);
        let mut awake = references.closure(working.iter().copied(), References::naming);
        awake.extend(references.closure(working, References::named_by));
        let resting = surveys.iter().filter(|(id, found)| found.may_rest && !awake.contains(id));
        let resting: Vec<_> = resting.map(|&(id, _)| id).collect();
        Session::new(module, options).map(&resting, |function, _| rest(function))?;
    }
    Ok(true)
}

fn rest(function: &mut Function) {
    let attributes = function.header().attributes;
    function.header_mut().attributes =
        attributes.edited(function.module, |_| true, &RESTING.join(" "));
}

/// Takes the attributes of rest from the groups that LLVM has put them in.
pub fn wake(simplified: &mut Vec<u8>) {
    let Some(first) = memchr::memmem::find(simplified, b"\nattributes #") else { return };
    let tail = simplified.split_off(first);
    for line in tail.split_inclusive(|&byte| byte == b'\n') {
        let group = line.starts_with(b"attributes #").then(|| str::from_utf8(line).ok()).flatten();
        match group.filter(|group| group.contains(RESTING[0])) {
            Some(group) => {
                let awake = group.split(' ').filter(|word| !RESTING.contains(word));
                simplified.extend(awake.collect::<Vec<_>>().join(" ").bytes());
            }
            None => simplified.extend(line),
        }
    }
}

/// The functions that have a loop with floating-point work, perhaps in what it calls, and those
/// with permitted calls.
fn with_late_work(surveys: &[(GlobalId, Survey)]) -> Vec<GlobalId> {
    let select = |is_wanted: fn(&Survey) -> bool| {
        surveys.iter().filter(move |(_, found)| is_wanted(found)).map(|&(id, _)| id)
    };
    let mut working: Vec<_> = select(|found| found.computes_in_loop).collect();

    let mut callers = FxHashMap::<_, Vec<_>>::default();
    for (caller, found) in surveys {
        for &(callee, is_in_loop) in &found.callees {
            callers.entry(callee).or_default().push((*caller, is_in_loop));
        }
    }
    let mut pending: Vec<_> = select(|found| found.computes).collect();
    let mut seen = FxHashSet::from_iter(pending.iter().copied());
    while let Some(callee) = pending.pop() {
        for &(caller, is_in_loop) in callers.get(&callee).into_iter().flatten() {
            working.extend(is_in_loop.then_some(caller));
            pending.extend(seen.insert(caller).then_some(caller));
        }
    }
    let calls: usize = surveys.iter().map(|(_, found)| found.permitted_calls).sum();
    if calls >= FEWEST_CALLS || !working.is_empty() {
        working.extend(select(|found| found.permitted_calls > 0));
    }
    working
}

fn survey(module: &Module, options: &Options, id: GlobalId) -> Result<Survey, ReadError> {
    let function = text::read_function(module, id)?;
    let loops = Loops::new(&function, &function.dominators());
    let is_permitted = |at: Value| {
        function.callee_name(at).and_then(identify).is_some_and(|it| !it.function.is_exact())
            && permission::max_ulp(&function, options, at).is_some()
    };
    let mut found = Survey {
        may_rest: function.all_instructions().nth(LARGEST_ALWAYS_AWAKE).is_some()
            && !RESTLESS.iter().any(|name| function.has_attribute(name)),
        is_coroutine: function.has_attribute("presplitcoroutine"),
        ..Survey::default()
    };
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
