//! Finds a subset that still passes, and from which no member can be dropped.

use std::collections::BTreeSet;
use std::ops::Range;

/// Gives the indices below `count` that must stay. All of them together pass, and none fails.
///
/// Only a set that has passed is ever kept, so members may act together or even undo each other.
/// `passes` is asked the same thing more than once, and should remember.
pub fn minimize<E>(
    count: usize,
    mut passes: impl FnMut(&BTreeSet<usize>) -> Result<bool, E>,
) -> Result<BTreeSet<usize>, E> {
    let mut kept = BTreeSet::from_iter(0..count);
    let mut drop = |kept: &mut BTreeSet<usize>, range: &Range<usize>| {
        let rest: BTreeSet<_> =
            kept.iter().copied().filter(|index| !range.contains(index)).collect();
        let is_dropped = !rest.is_empty() && passes(&rest)?;
        if is_dropped {
            *kept = rest;
        }
        Ok(is_dropped)
    };
    let mut pending = Vec::from_iter(std::iter::once(0..count));
    while let Some(range) = pending.pop() {
        if !drop(&mut kept, &range)? && range.len() > 1 {
            let middle = range.start.midpoint(range.end);
            pending.extend([middle..range.end, range.start..middle]);
        }
    }
    // What was needed beside a member that has gone since may not be any more.
    loop {
        let before = kept.clone();
        for &index in &before {
            drop(&mut kept, &(index..index + 1))?;
        }
        if kept == before {
            return Ok(kept);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::hash::BuildHasher;

    use super::*;

    /// With the number of different sets that were tried.
    fn search(count: usize, passes: impl Fn(&BTreeSet<usize>) -> bool) -> (BTreeSet<usize>, usize) {
        let mut tried = BTreeSet::new();
        let found = minimize::<()>(count, |set| {
            tried.insert(set.clone());
            Ok(passes(set))
        });
        (found.unwrap(), tried.len())
    }

    #[test]
    fn finds_members_that_act_together_in_few_trials() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..200 {
            let needed: BTreeSet<_> =
                (0..random.usize(1..4)).map(|_| random.usize(..256)).collect();
            let (found, trials) = search(256, |set| set.is_superset(&needed));
            assert_eq!(found, needed);
            assert!(trials <= 17 * needed.len(), "{trials} trials for {needed:?}");
        }
    }

    #[test]
    fn the_result_is_minimal_whatever_the_test_does() {
        for seed in 0..200 {
            let passes = |set: &BTreeSet<usize>| {
                let noise = rustc_hash::FxBuildHasher.hash_one((seed, set)) >> 20;
                set.len() == 12 || !set.is_empty() && noise.is_multiple_of(2)
            };
            let (found, _) = search(12, passes);
            assert!(passes(&found));
            assert!(found.iter().all(|&index| !passes(&(&found - &[index].into()))));
        }
    }
}
