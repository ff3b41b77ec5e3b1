//! What a module has for the late stage: whether that is worth a start of LLVM, and on which
//! functions. The back end simplifies again, so each of those takes half as long again to compile.

mod rest;
mod survey;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::rest::wake;
pub use self::survey::MOST_UNROLLED;
use self::survey::{Survey, Work};
use super::{Options, Session};
use crate::ir::{GlobalId, Module, closure};
use crate::simplify::inline::mentions_floats;
use crate::target::Triple;
use crate::text::{self, ReadError};

/// One call outside any loop has no neighbour to share a vector with.
const FEWEST_CALLS: usize = 2;
/// A larger loop is too large for the late stage, even once it is simplified.
const MOST_BLOCKS: usize = 256;

/// Whether the module is to be simplified. If so, the large functions that have nothing to do with
/// the late stage are put to rest until [`wake`].
pub fn prepare_simplification(module: &mut Module, options: &Options) -> Result<bool, ReadError> {
    let ids = module.definitions();
    let has_floats = ids.iter().any(|&id| mentions_floats(module.text_of(id)));
    // A profile must meet the control flow before the late stage can change it.
    if options.has_profile || !has_floats || Triple::parse(module.triple).is_gpu() {
        return Ok(options.has_profile && has_floats);
    }
    let survey = |&id| Ok((id, Survey::of(&text::read_function(module, id)?, options)));
    let graph = CallGraph::new(ids.par_iter().map(survey).collect::<Result<_, ReadError>>()?);
    let late = graph.with_late_work(options.is_explaining);
    if late.working.is_empty() {
        return Ok(false);
    }
    // A coroutine is lowered now, and so only once.
    if !graph.surveys.values().any(|found| found.is_coroutine) {
        let awake = graph.needed_by(late);
        let rests = |id: &GlobalId| graph.surveys[id].may_rest && !awake.contains(id);
        let resting: Vec<_> = ids.into_iter().filter(rests).collect();
        Session::new(module, options).map(&resting, |function, _| rest::rest(function))?;
    }
    Ok(true)
}

struct Late {
    /// The functions that may have a loop to improve once LLVM has inlined, or approximate calls.
    working: Vec<GlobalId>,
    /// What those loops call. LLVM must inline it, or learn what memory it touches.
    called: Vec<GlobalId>,
}

struct CallGraph {
    surveys: FxHashMap<GlobalId, Survey>,
    callers: FxHashMap<GlobalId, Vec<GlobalId>>,
}

impl CallGraph {
    fn new(surveys: FxHashMap<GlobalId, Survey>) -> CallGraph {
        let mut callers = FxHashMap::<_, Vec<_>>::default();
        for (&caller, found) in &surveys {
            for callee in FxHashSet::from_iter(found.callees()) {
                callers.entry(callee).or_default().push(caller);
            }
        }
        CallGraph { surveys, callers }
    }

    fn select(&self, is_wanted: impl Fn(&Survey) -> bool) -> Vec<GlobalId> {
        self.surveys.iter().filter(|(_, found)| is_wanted(found)).map(|(&id, _)| id).collect()
    }

    fn callers(&self, id: GlobalId) -> &[GlobalId] {
        self.callers.get(&id).map_or(&[], Vec::as_slice)
    }

    fn may_be_inlined(&self, id: GlobalId) -> bool {
        self.surveys[&id].is_inlinable || self.callers(id).len() == 1
    }

    /// The functions that will bring such work into their callers.
    fn bringing(&self, is_such: fn(&Work) -> bool) -> FxHashSet<GlobalId> {
        let mut hosts = FxHashMap::<_, Vec<_>>::default();
        for (&id, found) in self.surveys.iter().filter(|(id, _)| self.may_be_inlined(**id)) {
            found.body.callees.iter().for_each(|&callee| hosts.entry(callee).or_default().push(id));
        }
        let mut own = self.select(|found| is_such(&found.body));
        own.retain(|&id| self.may_be_inlined(id));
        closure(own, |id| hosts.get(&id).into_iter().flatten().copied())
    }

    /// An explanation needs all loops with floating-point work, to say what stops each.
    fn with_late_work(&self, is_explaining: bool) -> Late {
        let having = |is_such: fn(&Work) -> bool| {
            let brought = self.bringing(is_such);
            move |work: &Work| is_such(work) || work.callees.iter().any(|id| brought.contains(id))
        };
        let has_math = having(|work| work.has_math);
        let computes = having(|work| work.computes);
        let has_lasting_loop = having(|work| work.has_lasting_loop);
        let has_serial_part = having(|work| work.is_serial);
        let is_serial = |work: &Work| {
            has_serial_part(work) || !work.callees.iter().all(|&id| self.may_be_inlined(id))
        };
        let mut working = Vec::new();
        let mut called = Vec::new();
        for (&id, found) in &self.surveys {
            let may_widen =
                |work: &Work| !has_lasting_loop(work) && (found.is_wide || !is_serial(work));
            let is_promising = |work: &Work| {
                work.blocks <= MOST_BLOCKS && (has_math(work) || computes(work) && may_widen(work))
            };
            for work in found
                .loops
                .iter()
                .filter(|&work| is_explaining && computes(work) || is_promising(work))
            {
                working.push(id);
                called.extend(&work.callees);
            }
        }

        let calls: usize = self.surveys.values().map(|found| found.permitted_calls).sum();
        if calls >= FEWEST_CALLS || !working.is_empty() {
            working.extend(self.select(|found| found.permitted_calls > 0));
        }
        Late { working, called }
    }

    /// With the callers that they may be inlined into, which know more of their arguments, and what
    /// may be inlined into any of these.
    fn needed_by(&self, Late { working, called }: Late) -> FxHashSet<GlobalId> {
        let is_inlinable = |id: &GlobalId| self.surveys[id].is_inlinable;
        let hosts = |id| self.callers(id).iter().copied().filter(move |_| is_inlinable(&id));
        let guests = |id| self.surveys[&id].callees().filter(is_inlinable);
        let mut needed = closure(Vec::from_iter(closure(working, hosts)), guests);
        needed.extend(closure(called, |id| self.surveys[&id].callees()));
        needed
    }
}
