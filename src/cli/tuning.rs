//! The options that every command which optimizes has.

use clap::Args;

use crate::Options;
use crate::passes::Pipeline;

#[derive(Args)]
pub struct Tuning {
    /// The passes to run, such as `inferattrs,function(instcombine,dce)` [default: by target]
    #[arg(long, value_name = "LIST")]
    passes: Option<Pipeline>,
    /// Let inline math be this many ULP off, also where calls have no `afn` flag
    #[arg(long, value_name = "N", value_parser = ulp_bound)]
    max_ulp: Option<f32>,
    /// Leave fast-math flags on NaN tests, compensated sums and the like
    #[arg(long)]
    no_guard: bool,
}

impl Tuning {
    pub fn options(&self) -> Options {
        Options {
            pipeline: self.passes.clone(),
            max_ulp: self.max_ulp,
            no_guard: self.no_guard,
            ..Options::default()
        }
    }
}

pub fn ulp_bound(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|bound: &f32| bound.is_finite() && *bound > 0.0)
        .ok_or("expected a number above 0")
}
