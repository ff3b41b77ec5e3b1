//! `partial-inliner`: inlines a function's early exits, or its hot part, and calls the rest.
//!
//! The function itself stays as it is. Each region that is left out becomes a new function, which
//! runs to the end and returns the result. What is inlined is a stub that calls those.

mod outline;
mod split;
mod variadic;

use rustc_hash::{FxHashMap, FxHashSet};

use self::split::Split;
use crate::ir::{Function, GlobalId};
use crate::pipeline::{Context, Session};
use crate::simplify::clone::unused_name;
use crate::simplify::inline::{can_inline_at, inline_call, is_inlinable};
use crate::text::{self, ReadError};

const RULE: &str = "partial-inline";
/// How many calls are inlined into one function.
const MAX_SITES: usize = 64;

/// The names of a function's stub, and then of its regions.
type Names<'m> = Vec<&'m str>;

pub fn run(session: &mut Session) -> Result<(), ReadError> {
    if !session.options.allows(RULE) {
        return Ok(());
    }
    let definitions = session.module.definitions();
    let surveys = session.map(&definitions, |function, context| {
        let callees: Vec<_> =
            function.all_instructions().filter_map(|it| function.callee(it)).collect();
        (callees, Split::of(function, context).map(|split| split.regions.len()))
    })?;
    let called: FxHashSet<_> = surveys.iter().flat_map(|(callees, _)| callees).collect();
    let mut candidates = Vec::new();
    let mut names = FxHashMap::<String, Names>::default();
    for (&id, (_, regions)) in definitions.iter().zip(&surveys) {
        if let Some(regions) = regions.filter(|_| called.contains(&id)) {
            let name = session.module.global(id).name;
            let mut counter = 0;
            let base = format!("\"{}.part\"", name.trim_matches('"'));
            let mut fresh: Names =
                (0..=regions).map(|_| unused_name(session.module, &base, &mut counter)).collect();
            fresh.rotate_right(1);
            names.insert(name.to_owned(), fresh);
            candidates.push((id, regions));
        }
    }

    // A function that is stored under a new name is added, and the original stays.
    for index in 0..split::MAX_REGIONS {
        let ids: Vec<_> = candidates.iter().filter(|it| index < it.1).map(|it| it.0).collect();
        session.map(&ids, |function, context| {
            let name = function.module.keep(names[function.name][index + 1]);
            if let Some(split) = Split::of(function, context) {
                *function = outline::region(function, &split.regions[index], name);
            }
        })?;
    }
    let ids: Vec<_> = candidates.iter().map(|(id, _)| *id).collect();
    session.map(&ids, |function, context| {
        let names = &names[function.name];
        let mut stub = function.clone();
        if let Some(split) = Split::of(function, context)
            && outline::reduce_to_stub(&mut stub, &split, &names[1..]).is_some()
            && is_inlinable(&stub)
        {
            stub.name = function.module.keep(names[0]);
            *function = stub;
        }
    })?;

    let module = &*session.module;
    let stub_of = |&id: &GlobalId| {
        let parts = names[module.global(id).name].iter().map(|name| module.find(name));
        Some((id, parts.collect::<Option<Vec<_>>>()?))
    };
    let stubs: FxHashMap<_, _> = ids.iter().filter_map(stub_of).collect();
    let calls_stub = |callees: &[GlobalId]| callees.iter().any(|callee| stubs.contains_key(callee));
    let callers: Vec<_> = definitions
        .iter()
        .zip(&surveys)
        .filter(|(_, it)| calls_stub(&it.0))
        .map(|it| *it.0)
        .collect();
    let mut used = FxHashSet::default();
    for inlined in session.map(&callers, |caller, context| inline_stubs(caller, context, &stubs))? {
        used.extend(inlined?);
    }
    for id in ids {
        let names = &names[session.module.global(id).name];
        for name in &names[..if used.contains(&id) { 1 } else { names.len() }] {
            session.module.find(name).into_iter().for_each(|id| session.module.remove(id));
        }
    }
    Ok(())
}

/// `stubs` has each function's stub, and then its regions. Gives those whose stubs it inlined.
fn inline_stubs(
    caller: &mut Function,
    context: &mut Context,
    stubs: &FxHashMap<GlobalId, Vec<GlobalId>>,
) -> Result<Vec<GlobalId>, ReadError> {
    let mut inlined = Vec::new();
    if context.is_frozen(caller)
        || caller.has_attribute("optsize")
        || caller.has_attribute("minsize")
    {
        return Ok(inlined);
    }
    let site = |call| caller.callee(call).filter(|id| stubs.contains_key(id)).map(|id| (call, id));
    let sites: Vec<_> = caller.all_instructions().filter_map(site).take(MAX_SITES).collect();
    for (call, callee) in sites.into_iter().rev() {
        let stub = text::read_function(caller.module, stubs[&callee][0])?;
        if can_inline_at(caller, call, &stub)
            && let Some(rest) =
                variadic::Rest::of(caller, call, &stub, &stubs[&callee][1..], context.triple())
        {
            let message = format!("the cheap part of `{}` is inlined", caller.global(callee).name);
            context.applied(caller, call, RULE, &message);
            let mark = caller.value_count();
            inline_call(caller, call, &stub);
            rest.pass_on(caller, mark);
            inlined.push(callee);
        }
    }
    Ok(inlined)
}
