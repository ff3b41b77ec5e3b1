//! Passes for AMD's GPUs.

mod call_graph;
pub mod codegenprepare;
pub mod propagate_attributes;
