//! The table that names and orders the passes, and the driver that runs them.

mod context;
mod driver;
mod options;
mod table;
mod target_options;
mod unknown;

pub use context::Context;
pub use driver::{Findings, Session, run};
pub use options::Options;
pub use table::{Pipeline, PipelineError};
