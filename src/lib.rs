//! A floating-point and math-library optimizer for LLVM IR.
//!
//! ```
//! use binade::{Module, Options};
//!
//! let text = "define float @f(float %x) {
//!   %y = fmul float %x, 1.0
//!   ret float %y
//! }";
//! let mut module = Module::read("example.ll", text.into())?;
//! let remarks = module.optimize(&Options::default().with_remarks())?;
//! assert_eq!(remarks[0].rule, "fmul-one");
//!
//! let mut optimized = Vec::new();
//! module.write(&mut optimized)?;
//! assert!(String::from_utf8(optimized)?.contains("ret float %x"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod analysis;
mod bitcode;
mod check;
mod cli;
mod error;
mod float;
mod gpu;
mod guard;
mod ir;
mod library;
mod loops;
mod math;
mod module;
mod pipeline;
mod remark;
mod report;
mod rewrite;
mod simplify;
mod standins;
mod target;
mod text;

// These need more than the public API.
#[cfg(test)]
#[path = "../tests/evidence/mod.rs"]
mod evidence;

/// The `binade` program. Not part of the API.
#[doc(hidden)]
pub use cli::main;
pub use error::Error;
pub use module::Module;
pub use pipeline::{Options, PipelineError};
pub use remark::{Effect, Location, Remark, RemarkKind};
