//! What lets a chunk of iterations make all its loads, and then all its stores.

use super::obstacle::{Cause, Obstacle};
use super::{Site, hints};
use crate::analysis::loops::{Overlaps, Reference, Survey};
use crate::ir::Function;

/// Whether a pragma promises that `load` never reads what `store` wrote.
pub fn is_declared_independent(
    function: &Function,
    site: &Site,
    survey: &Survey,
    load: &Reference,
    store: &Reference,
) -> bool {
    [load, store].iter().all(|it| hints::is_parallel(function, site.back_edge, it.at))
        && !survey.body.may_precede(function, store.at, load.at)
        && store.step() != Some(0)
}

/// What must hold for a chunk to make its loads first, and its stores in any order.
pub fn reordering(
    function: &Function,
    site: &Site,
    survey: &Survey,
    references: &[Reference],
) -> Result<Overlaps, Obstacle> {
    let mut overlaps = survey.overlaps();
    for store in references.iter().filter(|reference| reference.writes) {
        for other in references.iter().filter(|other| other.course().is_some()) {
            let is_same = store.coincides_with(other);
            if std::ptr::eq(store, other)
                || !survey.may_conflict(store, other)
                || is_same && store.step() == Some(0)
                || !other.writes && is_declared_independent(function, site, survey, other, store)
            {
                continue;
            }
            let is_possible = if store.step() == Some(0) || other.step() == Some(0) {
                overlaps.keep_apart(other, store)
            } else {
                let follows = other.writes || survey.body.may_precede(function, store.at, other.at);
                overlaps.let_pass(other, store, follows && !is_same)
            };
            if !is_possible {
                return Err(Cause::Dependence.at(store.at));
            }
        }
    }
    Ok(overlaps)
}
