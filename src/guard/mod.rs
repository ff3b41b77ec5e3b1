//! `guard`: makes code strict, apart from the two liberties of [`permission`].
//!
//! [`marks`] turns fast-math flags into permissions. Then [`idioms`] takes those from the sums whose
//! rounding the code depends on: `tracer` turns each function into a `trace`, in which
//! `cancellation` finds error-free transformations.

pub mod advice;
pub mod assumptions;
mod cancellation;
mod exact;
pub mod fp_options;
mod idioms;
pub mod marks;
pub mod permission;
pub mod pragmas;
mod program;
pub mod strict;
mod trace;
mod tracer;
mod wrappers;

pub use self::fp_options::FpOptions;
use crate::pipeline::{Session, Stage};
use crate::text::ReadError;

pub fn run(session: &mut Session) -> Result<(), ReadError> {
    if session.options.no_guard {
        return Ok(());
    }
    if session.options.stage != Stage::Late {
        pragmas::deny_wrappers(session)?;
        marks::grant(session)?;
    }
    idioms::protect(session)
}
