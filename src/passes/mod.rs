//! The passes, the table that names and orders them, and the driver that runs them.

mod amdgpu;
mod assumptions;
mod catalog;
mod clone;
mod combine;
mod context;
mod dce;
mod device_library;
mod driver;
mod expand_reductions;
mod fp_options;
mod guard;
mod inferattrs;
mod inline;
mod inline_math;
mod mem2reg;
mod options;
mod partial_inliner;
mod print_cost;
mod reductions;
mod slp;
pub mod strict;
mod string_calls;
mod table;
mod target_options;
mod unknown;

pub use catalog::{PASS_RULES, rule_names};
pub use context::Context;
pub use driver::{Findings, Session, run};
pub use fp_options::FpOptions;
pub use options::Options;
pub use table::{Pipeline, PipelineError};
