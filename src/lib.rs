//! A floating-point and math-library optimizer for LLVM IR.

mod float;
mod remark;

pub use remark::{Effect, Location, Remark, RemarkKind};
