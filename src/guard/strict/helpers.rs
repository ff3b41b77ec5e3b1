//! Code that belongs to a strict function without being in it: a copy that was inlined elsewhere,
//! and in Rust the library's generic code that does its work, such as `Iterator::sum`.

use std::collections::BTreeSet;
use std::iter::successors;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Strictness;
use crate::ir::syntax::unescape_lossy;
use crate::ir::{Function, GlobalId, MetadataNode, Module, Value};
use crate::remark::spellings;
use crate::text::{self, ReadError};

/// Metadata may form a cycle.
const DEEPEST: usize = 256;

/// The names of each function that `at` is in, as debug information has them.
pub(super) fn names_in_source(function: &Function, at: Value) -> Vec<String> {
    let start = function.location(at).or(function.header().attachments.get("dbg"));
    let frames = chain(function, start.and_then(|node| function.metadata(node)), "inlinedAt");
    let mut names = Vec::new();
    for frame in frames {
        let scopes = chain(function, Some(frame), "scope");
        let scopes: Vec<_> = scopes.skip_while(|scope| scope.kind != "DISubprogram").collect();
        let Some(subprogram) = scopes.first() else { continue };
        let symbol = subprogram.field("linkageName").map(unescape_lossy);
        names.extend(symbol.as_deref().map(spellings).unwrap_or_default());
        let unit = subprogram.field("unit").and_then(|unit| function.metadata(unit));
        if unit.is_some_and(|unit| unit.field("language") == Some("DW_LANG_Rust")) {
            // The symbol of a method or of a `no_mangle` function does not say where it is written.
            let parts = scopes.iter().rev().filter_map(|scope| scope.field("name"));
            let parts: Vec<_> = parts.map(unescape_lossy).collect();
            names.extend((1..=parts.len()).map(|length| parts[..length].join("::")));
        }
    }
    names
}

fn chain<'m>(
    function: &Function<'m>,
    start: Option<MetadataNode<'m>>,
    link: &str,
) -> impl Iterator<Item = MetadataNode<'m>> {
    successors(start, move |node| function.metadata(node.field(link)?)).take(DEEPEST)
}

struct Calls {
    is_system: bool,
    /// Each with the scopes that hold the call.
    callees: Vec<(GlobalId, Vec<usize>)>,
}

/// By symbol, the system functions that strict code calls, directly or through others of them, each
/// with the scopes of that code.
pub fn system_callees(
    module: &Module,
    strictness: &Strictness,
) -> Result<FxHashMap<String, BTreeSet<usize>>, ReadError> {
    let survey = |id| Ok((id, calls_of(&text::read_function(module, id)?, strictness)));
    let all = module.definitions().into_par_iter().map(survey);
    let all = all.collect::<Result<FxHashMap<_, _>, ReadError>>()?;

    let calls = all.values().flat_map(|calls| &calls.callees);
    let mut pending: Vec<_> =
        calls.flat_map(|(callee, scopes)| scopes.iter().map(|&scope| (*callee, scope))).collect();
    let mut reached = FxHashMap::<_, BTreeSet<_>>::default();
    while let Some((id, scope)) = pending.pop() {
        if let Some(calls) = all.get(&id).filter(|calls| calls.is_system)
            && reached.entry(unescape_lossy(module.global(id).name)).or_default().insert(scope)
        {
            pending.extend(calls.callees.iter().map(|&(callee, _)| (callee, scope)));
        }
    }
    Ok(reached)
}

fn calls_of(function: &Function, strictness: &Strictness) -> Calls {
    let names = strictness.names_of(function);
    let call = |at| {
        let callee = function.callee(at).filter(|&id| function.global(id).body().is_some())?;
        Some((callee, strictness.covering(&names, &strictness.places(function, at))))
    };
    Calls {
        is_system: strictness.places(function, function.label(function.entry()))[0].is_system,
        callees: function.all_instructions().filter_map(call).collect(),
    }
}
