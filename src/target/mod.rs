//! Triples and processors.

pub mod amdgpu;
mod processor;
mod triple;

pub use processor::Processor;
pub use triple::{Arch, Os, Triple};
