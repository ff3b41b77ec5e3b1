//! Keeps the code that depends on its own rounding from being split or fused.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::permission::{self, SPLIT_MARK};
use super::program::{Program, Site};
use super::{cancellation, tracer};
use crate::float::FastMath;
use crate::ir::syntax::unescape_lossy;
use crate::ir::{Function, GlobalId, References, Value};
use crate::pipeline::{Context, Options, Session, Stage};
use crate::remark::{Effect, Location, Remark, RemarkKind};
use crate::text::ReadError;

/// How many calls may lie between an idiom and its arithmetic, as with overloaded operators.
const OPERATOR_LEVELS: usize = 3;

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

pub fn protect(session: &mut Session) -> Result<(), ReadError> {
    let options = session.options;
    // Only the late stage splits sums, and LLVM leaves it far less code to search.
    let is_late = options.stage != Stage::Early;
    let module = &*session.module;
    let is_threatened = |&id: &GlobalId| {
        let text = module.text_of(id);
        text.contains("contract") || is_late && (options.is_explaining || text.contains("afn"))
    };
    let threatened: Vec<_> = module.definitions().into_par_iter().filter(is_threatened).collect();
    if threatened.is_empty() {
        return Ok(());
    }
    // An idiom may start in a caller, and run through anything that this calls.
    let references = References::of(module);
    let callers = references.closure(threatened, References::naming);
    let program = Program::read(module, &references.closure(callers, References::named_by))?;
    let mut removed = BTreeMap::<GlobalId, Vec<(Value, FastMath)>>::new();
    for idiom in find(&program, options) {
        for &(site, denied) in &idiom.sites {
            let mut flags = denied & FastMath::CONTRACT;
            flags.set(
                SPLIT_MARK,
                threats(&program, options, site, denied).contains(FastMath::REASSOC),
            );
            removed.entry(site.0).or_default().push((site.1, flags));
        }
        if options.collect_remarks {
            session.findings.remarks.extend(remark(&program, &idiom, options));
        }
    }
    drop(program);

    let apply = |function: &mut Function, _: &mut Context| {
        for &(at, flags) in function.module.find(function.name).map_or(&[][..], |id| &removed[&id])
        {
            function.set_fast_math(at, function.fast_math(at) - flags);
        }
    };
    session.map(&Vec::from_iter(removed.keys().copied()), apply).map(drop)
}

fn find(program: &Program, options: &Options) -> Vec<Idiom> {
    let search = |body| cancellation::find(&tracer::trace(program, body));
    let found: Vec<_> = program.near_floats(OPERATOR_LEVELS).into_par_iter().map(search).collect();

    // A callee is traced once for each caller.
    let mut idioms: Vec<Idiom> = Vec::new();
    let mut known = FxHashMap::default();
    for idiom in found.into_iter().flatten().filter(|idiom| options.allows(idiom.rule.into())) {
        match *known.entry(idiom.at).or_insert(idioms.len()) {
            index if index < idioms.len() => idioms[index].sites.extend(idiom.sites),
            _ => idioms.push(idiom),
        }
    }
    idioms
}

/// Those of the `denied` flags that the instruction has, or has the permission for.
fn threats(program: &Program, options: &Options, site: Site, denied: FastMath) -> FastMath {
    let function = program.function(site);
    let mut flags = function.fast_math(site.1) & FastMath::CONTRACT;
    let may_split = permission::uses_marks(function, options)
        && permission::adds(function, site.1)
        && permission::may_split(function, options, site.1);
    flags.set(FastMath::REASSOC, may_split);
    flags & denied
}

/// `None` if the idiom was in no danger, unless all are wanted.
fn remark(program: &Program, idiom: &Idiom, options: &Options) -> Option<Remark> {
    let function = program.function(idiom.at);
    let sites = || idiom.sites.iter().copied();
    let flags: FastMath =
        sites().map(|(site, denied)| threats(program, options, site, denied)).collect();
    let denied: FastMath = sites().map(|(_, denied)| denied).collect();
    let location = Location::of(function, idiom.at.1);
    let located = sites().filter_map(|(site, _)| Location::of(program.function(site), site.1));
    let mut related: Vec<_> = located.filter(|other| Some(other) != location.as_ref()).collect();
    related.sort_unstable();
    related.dedup();
    (options.is_explaining || !flags.is_empty()).then(|| Remark {
        kind: RemarkKind::Protected,
        pass: "guard",
        rule: idiom.rule.into(),
        function: unescape_lossy(function.name),
        location,
        related,
        message: idiom.rule.message().to_owned(),
        flags: flags.keywords().collect(),
        lacks: denied.keywords().filter(|_| options.is_explaining).collect(),
        effect: Effect::Exact,
    })
}
