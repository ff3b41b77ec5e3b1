//! Triples and processors.

pub mod amdgpu;
mod cost;
mod processor;
mod triple;

pub use cost::{Cost, CostModel};
pub use processor::{PREFERRED_WIDTH, Processor, allow_vector_width};
pub use triple::{Arch, Os, Triple};
