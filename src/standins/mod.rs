//! Passes that only stand in for LLVM's. They run when `-passes` names them, apart from the folds
//! of string calls, which are part of `instcombine`.

pub mod expand_reductions;
pub mod inferattrs;
pub mod partial_inliner;
pub mod print_cost;
pub mod reductions;
pub mod slp;
pub mod string_calls;
