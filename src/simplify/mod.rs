//! The passes that make a front end's IR plain, and the one that applies the rules.

pub mod clone;
pub mod combine;
pub mod dce;
pub mod inline;
pub mod mem2reg;
