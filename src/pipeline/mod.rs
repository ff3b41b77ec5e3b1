//! The table that names and orders the passes, and the driver that runs them.

mod context;
mod driver;
mod late_work;
mod options;
mod order;
mod table;
mod target_options;
mod unknown;

pub use context::Context;
pub use driver::{Findings, Session, run};
pub use late_work::{MOST_UNROLLED, prepare_simplification, wake};
pub use options::Options;
pub use table::{Pipeline, PipelineError, Stage, find_pass};
