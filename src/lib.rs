//! A floating-point and math-library optimizer for LLVM IR.

mod float;
mod ir;
mod remark;
mod text;

pub use remark::{Effect, Location, Remark, RemarkKind};
