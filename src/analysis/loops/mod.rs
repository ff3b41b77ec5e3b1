//! The one analysis behind every loop transformation.
//!
//! [`Loops`] finds the loops. A [`Survey`] of one joins its [`Body`], the [`Evolution`] of its
//! values, its [`Exits`] and its memory [`Reference`]s. [`Overlaps`] decides which references may
//! pass each other, and leaves for run time what it cannot know.

mod body;
mod evolution;
mod exits;
mod guesses;
mod linear;
mod nesting;
mod overlap;
mod ranges;
mod references;
mod spacing;
mod survey;
mod sweep;
#[cfg(test)]
mod tests;

pub use body::Body;
pub use evolution::{Affine, Evolution};
pub use exits::{Departure, Exits, Test};
pub use linear::Linear;
pub use nesting::{Loop, LoopId, Loops};
pub use overlap::{Check, Overlaps, Stream};
pub use ranges::counter_range;
pub use references::Reference;
pub use spacing::{Chain, Spacing};
pub use survey::Survey;
pub use sweep::{Reach, Sweep};
