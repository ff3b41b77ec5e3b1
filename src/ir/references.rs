//! Which definitions name which, found in their text. It lets a pass read only what it needs.

use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::syntax::{canonical_name, name_end};
use super::{GlobalId, Module};

/// Holds every direct call between definitions, and more: an address or a comment counts too.
pub struct References {
    /// Both by [`GlobalId`].
    named: Vec<Vec<GlobalId>>,
    namers: Vec<Vec<GlobalId>>,
}

impl References {
    pub fn of(module: &Module) -> References {
        let bodies = module.globals.par_iter().map(|global| global.body().unwrap_or_default());
        let named: Vec<_> = bodies.map(|body| definitions_named_in(module, body)).collect();
        let mut namers = vec![Vec::new(); named.len()];
        for (namer, named) in module.ids().zip(&named) {
            named.iter().for_each(|id| namers[id.0 as usize].push(namer));
        }
        References { named, namers }
    }

    /// The definitions that the body of `id` names.
    pub fn named_by(&self, id: GlobalId) -> &[GlobalId] {
        &self.named[id.0 as usize]
    }

    /// The definitions whose bodies name `id`.
    pub fn naming(&self, id: GlobalId) -> &[GlobalId] {
        &self.namers[id.0 as usize]
    }
}

/// `pending`, and all that repeating `step` leads to.
pub fn closure<T: Copy + Eq + Hash, I: Iterator<Item = T>>(
    mut pending: Vec<T>,
    step: impl Fn(T) -> I,
) -> FxHashSet<T> {
    let mut reached = FxHashSet::from_iter(pending.iter().copied());
    while let Some(id) = pending.pop() {
        pending.extend(step(id).filter(|&next| reached.insert(next)));
    }
    reached
}

fn definitions_named_in(module: &Module, body: &str) -> Vec<GlobalId> {
    let named = memchr::memchr_iter(b'@', body.as_bytes())
        .filter_map(|at| module.find(&canonical_name(&body[at + 1..name_end(body, at + 1)?])));
    let mut ids: Vec<_> = named.filter(|&id| module.global(id).body().is_some()).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}
