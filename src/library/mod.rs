//! What binade knows about library functions.
//!
//! `powf`, `llvm.pow.f32`, `_Z3powff` and `__ocml_pow_f32` are one row of one table. Passes ask an
//! [`Environment`] what a call means and to make new ones; it holds every check that applies.

mod c;
mod complex;
mod constrained;
mod effects;
mod emit;
mod environment;
mod mangle;
mod names;
mod table;

pub use complex::{ComplexCall, ComplexFn};
pub use constrained::{Constrained, Exceptions};
pub use effects::{is_removable, may_trap_or_stall};
pub use emit::Style;
pub use environment::{Environment, Library, MathCall};
pub use names::{Identity, LANES_PREFIX, Spelling, identify};
