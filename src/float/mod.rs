//! Floating-point values, independent of the host and of the IR.

mod class;
mod denormal;
mod flags;
mod format;
mod function;
mod math;
mod ordinal;
mod predicate;
pub mod sample;
mod value;

pub use class::Class;
pub use denormal::{Denormal, DenormalMode};
pub use flags::FastMath;
pub use format::Format;
pub use function::{MathFn, Shape};
pub use math::Number;
#[cfg(test)]
pub use math::Outcome;
pub use predicate::FloatPredicate;
pub use rustc_apfloat::{Round, Status};
pub use value::{Float, Rounded};
