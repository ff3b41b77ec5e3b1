//! Dependences between iterations: decided here where the distance is known, and otherwise
//! collected as checks for run time.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Affine, Reach, Reference};

/// No transformation moves anything over more iterations than this.
const FARTHEST: i64 = 256;
/// Larger steps and distances are left alone, so that sums of them cannot overflow.
const LARGEST: u64 = 1 << 40;

/// References at constant distances from each other.
#[derive(Debug)]
pub struct Stream {
    pub path: Affine,
    /// What they touch in one iteration, from `path`.
    pub bytes: Range<i64>,
    /// How far an inner loop takes them from there.
    pub reach: Option<Reach>,
}

/// What must hold at run time. Streams are named by their indices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    /// The two streams share no byte in the whole loop.
    Apart(usize, usize),
    /// No two iterations of the stream share a byte.
    Spread(usize),
    /// The streams have one step, and `passed` less `moved` is not between the least and the
    /// greatest of: the ends of `near`, and the ends of `far` moved on by the step times the most
    /// iterations that anything is moved over.
    Distant { moved: usize, passed: usize, near: Range<i64>, far: Range<i64> },
}

#[derive(Default)]
pub struct Overlaps {
    pub streams: Vec<Stream>,
    checks: BTreeMap<(u8, usize, usize), Check>,
    /// The fewest iterations between two references that depend on each other.
    shortest_dependence: Option<i64>,
}

impl Overlaps {
    pub fn checks(&self) -> impl ExactSizeIterator<Item = &Check> {
        self.checks.values()
    }

    /// How many iterations may run side by side.
    pub fn most_iterations(&self) -> u32 {
        self.shortest_dependence.unwrap_or(FARTHEST) as u32
    }

    /// Demands that the two share no byte in any two iterations. Says whether that is possible.
    pub fn keep_apart(&mut self, first: &Reference, second: &Reference) -> bool {
        let Some([own, other]) = self.streams_of([first, second]) else { return false };
        let Some(distance) = first.distance_to(second) else {
            let pair = (own.min(other), own.max(other));
            self.checks.insert((0, pair.0, pair.1), Check::Apart(pair.0, pair.1));
            return true;
        };
        first.step() == Some(0) && !meet(first, second, distance)
    }

    /// Demands that `moved` may run before `passed` of the iterations just before its own, and of
    /// its own too if `in_own_iteration`. Says whether that is possible.
    pub fn let_pass(
        &mut self,
        moved: &Reference,
        passed: &Reference,
        in_own_iteration: bool,
    ) -> bool {
        let Some([own, other]) = self.streams_of([moved, passed]) else { return false };
        let nearest = i64::from(!in_own_iteration);
        match (moved.distance_to(passed), moved.step()) {
            (Some(distance), Some(step)) => {
                let found =
                    (nearest..FARTHEST).find(|it| meet(moved, passed, distance - it * step));
                if found.is_some_and(|iterations| iterations < 2) {
                    return false;
                }
                self.shortest_dependence = found.into_iter().chain(self.shortest_dependence).min();
                true
            }
            (Some(distance), None) => {
                self.checks.insert((1, own, own), Check::Spread(own));
                !in_own_iteration || !meet(moved, passed, distance)
            }
            (None, Some(step)) if step != 0 && passed.step() == Some(step) => {
                let shift =
                    self.streams[other].offset_of(passed) - self.streams[own].offset_of(moved);
                let far = -(passed.size as i64) - shift..moved.size as i64 - shift;
                let near = far.start + nearest * step..far.end + nearest * step;
                let check = Check::Distant { moved: own, passed: other, near, far };
                let known = self.checks.entry((2, own, other)).or_insert(check.clone());
                if let (Check::Distant { near, far, .. }, Check::Distant { near: a, far: b, .. }) =
                    (known, check)
                {
                    *near = hull(near, &a);
                    *far = hull(far, &b);
                }
                true
            }
            (None, _) => self.keep_apart(moved, passed),
        }
    }

    fn streams_of(&mut self, references: [&Reference; 2]) -> Option<[usize; 2]> {
        Some([self.stream_of(references[0])?, self.stream_of(references[1])?])
    }

    fn stream_of(&mut self, reference: &Reference) -> Option<usize> {
        let path = reference.course()?;
        let reach = reference.sweep.as_ref().map(|sweep| sweep.reach.clone());
        let numbers = [path.start.constant, path.step.unwrap_or(0)];
        if numbers.iter().any(|number| number.unsigned_abs() > LARGEST) {
            return None;
        }
        let known = self
            .streams
            .iter()
            .position(|it| it.path.start.terms == path.start.terms && it.reach == reach);
        let index = known.unwrap_or(self.streams.len());
        if known.is_none() {
            let bytes = reference.offset..reference.offset;
            self.streams.push(Stream { path: path.clone(), bytes, reach });
        }
        let stream = &mut self.streams[index];
        let start = stream.offset_of(reference);
        stream.bytes = hull(&stream.bytes, &(start..start + reference.size as i64));
        Some(index)
    }
}

impl Stream {
    fn offset_of(&self, member: &Reference) -> i64 {
        let constant = member.course().map_or(0, |path| path.start.constant);
        constant - self.path.start.constant + member.offset
    }
}

/// Whether the two share a byte when `second` is `distance` bytes after `first`.
fn meet(first: &Reference, second: &Reference, distance: i64) -> bool {
    -(second.size as i64) < distance && distance < first.size as i64
}

fn hull(first: &Range<i64>, second: &Range<i64>) -> Range<i64> {
    first.start.min(second.start)..first.end.max(second.end)
}
