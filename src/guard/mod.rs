//! `guard`: takes from code that depends on exact arithmetic the flags that would break it.
//!
//! `tracer` turns each function into a `trace`, in which `cancellation` finds error-free
//! transformations. `special` finds tests for NaN and infinity, and `spread` follows their values
//! along the module's `flow`.

pub mod assumptions;
mod cancellation;
mod edits;
mod exact;
mod flow;
pub mod fp_options;
pub mod permission;
mod program;
mod special;
mod spread;
pub mod strict;
mod trace;
mod tracer;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::edits::Edits;
pub use self::fp_options::FpOptions;
use self::program::{Program, Site};
use crate::float::FastMath;
use crate::ir::syntax::unescape_lossy;
use crate::ir::{Function, Module};
use crate::pipeline::{Context, Options, Session};
use crate::remark::{Effect, Location, Remark, RemarkKind};
use crate::text::ReadError;

const FINITE: FastMath = FastMath::NNAN.union(FastMath::NINF);
const REORDERING: FastMath = FastMath::REASSOC.union(FastMath::CONTRACT);
/// How many calls may lie between an idiom and its arithmetic, as with overloaded operators.
const OPERATOR_LEVELS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Rule {
    NanTest,
    InfinityTest,
    BitTest,
    Sentinel,
    Cancellation,
    SplitConstant,
}

impl Rule {
    fn removes(self) -> FastMath {
        match self {
            Rule::Cancellation | Rule::SplitConstant => REORDERING,
            _ => FINITE,
        }
    }

    fn message(self) -> &'static str {
        match self {
            Rule::NanTest => "this test for NaN is kept, with the values that reach it",
            Rule::InfinityTest => "this test for infinity is kept, with the values that reach it",
            Rule::BitTest => "this look at a number's exponent may meet NaN or infinity",
            Rule::Sentinel => "NaN or infinity is used as a value here, and is let through",
            Rule::Cancellation => "this cancellation depends on rounding, and is kept as written",
            Rule::SplitConstant => "the parts of this split constant are applied one by one",
        }
    }
}

struct Idiom {
    rule: Rule,
    at: Site,
    /// The instructions that lose flags.
    sites: Vec<Site>,
}

pub fn run(session: &mut Session) -> Result<(), ReadError> {
    let options = session.options;
    if options.no_guard || !options.is_explaining && !may_be_relaxed(session.module) {
        return Ok(());
    }
    let mut edits = Edits::default();
    let program = Program::read(session.module)?;
    for idiom in find_idioms(&program, options, &mut edits) {
        let removed = idiom.rule.removes();
        for &(function, at) in &idiom.sites {
            let edit = edits.of(function);
            edit.flags.push((at, removed));
            edit.meets_specials |= removed == FINITE;
        }
        if options.collect_remarks {
            session.findings.remarks.extend(remark(&program, &idiom, options.is_explaining));
        }
    }
    drop(program);

    edits.0.retain(|&id, _| session.module.global(id).header().is_some());
    let ids: Vec<_> = edits.0.keys().copied().collect();
    let apply = |function: &mut Function, _: &mut Context| {
        if let Some(id) = function.module.find(function.name) {
            edits.0[&id].apply(function);
        }
    };
    session.map(&ids, apply).map(drop)
}

/// Saves reading a module that has nothing to remove.
fn may_be_relaxed(module: &Module) -> bool {
    let words = ["fast", "reassoc", "contract", "nnan", "ninf", "nofpclass", "-fp-math\"=\"true"];
    let finders = words.map(memchr::memmem::Finder::new);
    let code = module.pieces.par_iter();
    code.any(|piece| finders.iter().any(|finder| finder.find(piece.as_bytes()).is_some()))
}

fn find_idioms(program: &Program, options: &Options, edits: &mut Edits) -> Vec<Idiom> {
    let marked = special::marked_variables(program.module);
    let search = |body| {
        let trace = tracer::trace(program, body);
        let mut uses = special::comparisons(program, &trace);
        uses.extend(special::in_instructions(body, &marked));
        uses.retain(|found| options.allows(found.rule.into()));
        let mut cancellations = cancellation::find(&trace);
        cancellations.retain(|idiom| options.allows(idiom.rule.into()));
        (cancellations, uses)
    };
    let (cancellations, uses): (Vec<_>, Vec<_>) =
        program.near_floats(OPERATOR_LEVELS).into_par_iter().map(search).unzip();

    // A callee is traced once for each caller.
    let mut idioms: Vec<Idiom> = Vec::new();
    let mut known = FxHashMap::default();
    for idiom in cancellations.into_iter().flatten() {
        match *known.entry(idiom.at).or_insert(idioms.len()) {
            index if index < idioms.len() => idioms[index].sites.extend(idiom.sites),
            _ => idioms.push(idiom),
        }
    }
    let mut known = FxHashSet::default();
    let mut uses: Vec<_> =
        uses.into_iter().flatten().filter(|found| known.insert(found.at)).collect();
    // Tests come first, as they are what people look for.
    uses.sort_by_key(|found| found.rule == Rule::Sentinel);
    if !uses.is_empty() {
        idioms.extend(spread::protect(program, &uses, edits));
    }
    idioms
}

/// `None` if the idiom was in no danger, unless `always`.
fn remark(program: &Program, idiom: &Idiom, always: bool) -> Option<Remark> {
    let (function, removes) = (program.function(idiom.at), idiom.rule.removes());
    let flags_at = |&site: &Site| program.function(site).fast_math(site.1) & removes;
    let mut flags: FastMath = idiom.sites.iter().map(flags_at).collect();
    if flags.is_empty() {
        flags = assumptions::of_function(function) & removes;
    }
    let location = Location::of(function, idiom.at.1);
    let located =
        idiom.sites.iter().filter_map(|&site| Location::of(program.function(site), site.1));
    let mut related: Vec<_> = located.filter(|other| Some(other) != location.as_ref()).collect();
    related.sort_unstable();
    related.dedup();
    (always || !flags.is_empty()).then(|| Remark {
        kind: RemarkKind::Protected,
        pass: "guard",
        rule: idiom.rule.into(),
        function: unescape_lossy(function.name),
        location,
        related,
        message: idiom.rule.message().to_owned(),
        flags: flags.keywords().collect(),
        lacks: removes.keywords().filter(|_| always).collect(),
        effect: Effect::Exact,
    })
}
