//! The bytes that a load goes over in an inner loop, as the loop around that sees them.

use super::{Affine, Body, Evolution, Exits, Linear, Reference, Test};
use crate::ir::{Function, IntPredicate, Integer, Value};

/// Keeps the product of a step and a number of rounds far from overflow.
const LARGEST_STEP: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct Sweep {
    /// The address in the inner loop's first round.
    pub start: Affine,
    pub reach: Reach,
}

/// The address moves by `step`, at most `distance / stride` times. It is left for run time that
/// this is a whole number, and not negative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reach {
    pub step: i64,
    pub distance: Linear,
    pub stride: i64,
}

struct Nest<'a, 'm> {
    function: &'a Function<'m>,
    outer: &'a Evolution,
    body: Body,
    inner: Evolution,
}

/// Gives a sweep to each load in a counted loop directly inside `body`.
pub(super) fn find(
    function: &Function,
    body: &Body,
    outer: &Evolution,
    references: &mut [Reference],
) {
    for body in body.inner_loops(function) {
        let loads: Vec<_> = references
            .iter_mut()
            .filter(|it| !it.writes && it.path.is_none() && body.order_of(it.at).is_some())
            .collect();
        if loads.is_empty() {
            continue;
        }
        let inner = Evolution::new(function, &body, &|at| outer.is_invariant(at));
        let nest = Nest { function, outer, body, inner };
        let exits = Exits::new(function, &nest.body, &nest.inner);
        let count = exits.counted.iter().find_map(|(branch, test)| nest.count(*branch, test));
        for load in loads {
            let path = load.pointer.and_then(|pointer| nest.inner.affine(pointer));
            load.inner_step = path.as_ref().and_then(|path| path.step);
            load.sweep = path
                .zip(count.as_ref())
                .and_then(|(path, count)| nest.sweep(&path, count))
                .map(Box::new);
        }
    }
}

impl Nest<'_, '_> {
    /// The distance and the stride after which `test` surely ends the inner loop.
    fn count(&self, branch: Value, test: &Test) -> Option<(Affine, i64)> {
        let Test::Bound { ref path, predicate, limit, .. } = *test else { return None };
        let stride = path.step.filter(|it| it.unsigned_abs() <= LARGEST_STEP)?;
        let zero = Integer::new(1, 0);
        let ends_at_limit = self.body.always_runs(self.function.block_of(branch)?)
            && !predicate.holds(zero, zero)
            && (stride.abs() == 1 || predicate == IntPredicate::Ne);
        let mut distance = Affine::of_constant(0);
        distance.add(&self.at_entry(&self.inner.affine(limit)?)?, stride.signum(), 64);
        distance.add(&self.at_entry(path)?, -stride.signum(), 64);
        (ends_at_limit && distance.step == Some(0)).then_some((distance, stride.abs()))
    }

    fn sweep(&self, path: &Affine, (distance, stride): &(Affine, i64)) -> Option<Sweep> {
        let step = path.step.filter(|it| it.unsigned_abs() <= LARGEST_STEP)?;
        let mut start = self.at_entry(path)?;
        start.widenings.extend(distance.widenings.iter().copied());
        Some(Sweep {
            start,
            reach: Reach { step, distance: distance.start.clone(), stride: *stride },
        })
    }

    /// How the value in the first round moves with the outer loop.
    fn at_entry(&self, path: &Affine) -> Option<Affine> {
        (path.widenings.is_empty() && self.inner.steady.is_empty()).then_some(())?;
        let mut total = Affine::of_constant(path.start.constant);
        for &(mut term, factor) in &path.start.terms {
            if self.body.is_carried(self.function, term) {
                term = self.body.start_of(self.function, term)?;
            }
            // The outer loop has no form for what it reaches only through the inner one's.
            let fixed = || Affine::new(Linear::of_value(term), Some(0));
            let own = self.outer.affine(term).or_else(|| self.outer.is_invariant(term).then(fixed));
            total.add(&own?, factor, 64);
        }
        Some(total)
    }
}
