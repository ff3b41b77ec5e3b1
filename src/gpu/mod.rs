//! Passes for GPUs: folds of their device libraries, and lowering for AMD's.

mod call_graph;
pub mod codegenprepare;
pub mod device_library;
pub mod propagate_attributes;
