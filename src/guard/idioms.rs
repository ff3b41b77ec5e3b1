//! Keeps the code that depends on its own rounding from being split or fused.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::permission::{self, SPLIT_MARK};
use super::program::{Program, Site};
use super::{cancellation, tracer};
use crate::float::FastMath;
use crate::ir::syntax::unescape_lossy;
use crate::ir::{Function, GlobalId, Module, References, Value, closure};
use crate::library::Library;
use crate::pipeline::{Context, Options, Session, Stage};
use crate::remark::{Effect, Location, Remark, RemarkKind};
use crate::simplify::inline::mentions_floats;
use crate::text::ReadError;

/// How many calls may lie between an idiom and its arithmetic, as with overloaded operators.
const OPERATOR_LEVELS: usize = 3;
/// How many functions are searched with one reading of their callees. This bounds the memory.
const BATCH: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    Cancellation,
    SplitConstant,
}

impl Rule {
    fn message(self) -> &'static str {
        match self {
            Rule::Cancellation => "this cancellation depends on rounding, and is kept as written",
            Rule::SplitConstant => "the parts of this split constant are applied one by one",
        }
    }
}

pub struct Idiom {
    pub rule: Rule,
    pub at: Site,
    /// Each instruction that takes part, and whether it is denied `reassoc` as well as `contract`.
    pub sites: Vec<(Site, FastMath)>,
}

/// An idiom, with all that is needed once its functions are no longer held.
struct Found {
    rule: Rule,
    at: Site,
    function: String,
    location: Option<Location>,
    parts: Vec<Part>,
}

struct Part {
    site: Site,
    denied: FastMath,
    /// Those of the denied flags that the instruction has, or has the permission for.
    threats: FastMath,
    location: Option<Location>,
}

pub fn protect(session: &mut Session) -> Result<(), ReadError> {
    let options = session.options;
    // Only the late stage splits sums, and LLVM leaves it far less code to search.
    let is_late = options.stage != Stage::Early;
    let module = &*session.module;
    // The default passes inline nothing from here on, so they split no sum in straight-line code.
    let needs_loop = options.has_default_passes() && !options.collect_remarks;
    let is_threatened = |&id: &GlobalId| {
        let text = module.text_of(id);
        let may_be_split = || text.contains("afn") && (!needs_loop || text.contains("label %"));
        text.contains("contract") || is_late && (options.is_explaining || may_be_split())
    };
    let threatened: Vec<_> = module.definitions().into_par_iter().filter(is_threatened).collect();
    if threatened.is_empty() {
        return Ok(());
    }
    let mut removed = BTreeMap::<GlobalId, Vec<(Value, FastMath)>>::new();
    for found in find_all(module, &starts(module, threatened), options)? {
        for &Part { site: (id, at), threats, .. } in &found.parts {
            let mut flags = threats & FastMath::CONTRACT;
            flags.set(SPLIT_MARK, threats.contains(FastMath::REASSOC));
            removed.entry(id).or_default().push((at, flags));
        }
        if options.collect_remarks {
            session.findings.remarks.extend(remark(found, options));
        }
    }

    let apply = |function: &mut Function, _: &mut Context| {
        for &(at, flags) in function.module.find(function.name).map_or(&[][..], |id| &removed[&id])
        {
            function.set_fast_math(at, function.fast_math(at) - flags);
        }
    };
    session.map(&Vec::from_iter(removed.keys().copied()), apply).map(drop)
}

/// The functions in which an idiom may start that runs through a `threatened` one, in order.
fn starts(module: &Module, threatened: Vec<GlobalId>) -> Vec<GlobalId> {
    let references = References::of(module);
    let callers = closure(threatened, |id| references.naming(id).iter().copied());
    let mut near: FxHashSet<_> =
        callers.into_iter().filter(|&id| mentions_floats(module.text_of(id))).collect();
    for _ in 0..OPERATOR_LEVELS {
        let above: Vec<_> = near.iter().flat_map(|&id| references.naming(id)).copied().collect();
        near.extend(above);
    }
    module.ids().filter(|id| near.contains(id)).collect()
}

fn find_all<'m>(
    module: &'m Module<'m>,
    ids: &[GlobalId],
    options: &Options,
) -> Result<Vec<Found>, ReadError> {
    let library = Library::new(module);
    let search = |ids: &[GlobalId]| find(&Program::new(module, &library), ids, options);
    let batches: Vec<_> = ids.par_chunks(BATCH).map(search).collect();

    // A callee is traced once for each caller.
    let mut merged: Vec<Found> = Vec::new();
    let mut known = FxHashMap::default();
    for batch in batches {
        for found in batch? {
            match *known.entry(found.at).or_insert(merged.len()) {
                index if index < merged.len() => merged[index].parts.extend(found.parts),
                _ => merged.push(found),
            }
        }
    }
    Ok(merged)
}

fn find(program: &Program, ids: &[GlobalId], options: &Options) -> Result<Vec<Found>, ReadError> {
    let locate =
        |function: &Function, at| options.collect_remarks.then(|| Location::of(function, at))?;
    let part = |(site, denied): (Site, FastMath)| {
        let function = &program.body(site.0)?.function;
        let threats = denied & liberties(function, options, site.1);
        Ok(Part { site, denied, threats, location: locate(function, site.1) })
    };
    let mut found = Vec::new();
    for &id in ids {
        let idioms = cancellation::find(&tracer::trace(program, &*program.body(id)?));
        for Idiom { rule, at, sites } in
            idioms.into_iter().filter(|it| options.allows(it.rule.into()))
        {
            let function = &program.body(at.0)?.function;
            found.push(Found {
                rule,
                at,
                function: unescape_lossy(function.name),
                location: locate(function, at.1),
                parts: sites.into_iter().map(part).collect::<Result<_, ReadError>>()?,
            });
        }
    }
    Ok(found)
}

fn liberties(function: &Function, options: &Options, at: Value) -> FastMath {
    let mut flags = function.fast_math(at) & FastMath::CONTRACT;
    let may_split = permission::uses_marks(function, options)
        && permission::adds(function, at)
        && permission::may_split(function, options, at);
    flags.set(FastMath::REASSOC, may_split);
    flags
}

/// `None` if the idiom was in no danger, unless all are wanted.
fn remark(found: Found, options: &Options) -> Option<Remark> {
    let Found { rule, function, location, parts, .. } = found;
    let flags: FastMath = parts.iter().map(|part| part.threats).collect();
    let denied: FastMath = parts.iter().map(|part| part.denied).collect();
    let located = parts.into_iter().filter_map(|part| part.location);
    let mut related: Vec<_> = located.filter(|other| Some(other) != location.as_ref()).collect();
    related.sort_unstable();
    related.dedup();
    (options.is_explaining || !flags.is_empty()).then(|| Remark {
        kind: RemarkKind::Protected,
        pass: "guard",
        rule: rule.into(),
        function,
        location,
        related,
        message: rule.message().to_owned(),
        flags: flags.keywords().collect(),
        lacks: denied.keywords().filter(|_| options.is_explaining).collect(),
        effect: Effect::Exact,
    })
}
