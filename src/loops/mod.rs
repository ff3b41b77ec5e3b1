//! The loop optimizer.

pub mod reductions;
