use super::{Pipeline, PipelineError};
use crate::guard::FpOptions;
use crate::guard::strict::Strictness;

/// What to run, and what it may assume.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `None` is the default pipeline for the module's target.
    pub(crate) pipeline: Option<Pipeline>,
    pub(crate) collect_remarks: bool,
    /// Print every function from the IR, changed or not.
    pub(crate) reprint: bool,
    pub(crate) triple: Option<String>,
    pub(crate) data_layout: Option<String>,
    /// These three become attributes of the functions that lack them, as in LLVM's `opt`.
    pub(crate) cpu: Option<String>,
    pub(crate) features: Option<String>,
    pub(crate) denormal_f32: Option<String>,
    pub(crate) no_c_library: bool,
    pub(crate) prelink: bool,
    /// Function names, or `all`.
    pub(crate) use_native: Vec<String>,
    /// The error that `inline-math` may make in calls that have no `afn`.
    pub(crate) max_ulp: Option<f32>,
    /// Applied before any pass.
    pub(crate) fp_options: Option<FpOptions>,
    pub(crate) no_guard: bool,
    /// Remarks are for a report. They leave out clean-ups of integer code, and list idioms that no
    /// flag threatens too, with the flags that those would refuse as what they lack.
    pub(crate) is_explaining: bool,
    pub(crate) strictness: Strictness,
    /// Whether to list the lines that have flags, for a bisection.
    pub(crate) list_sites: bool,
    pub(crate) disabled_rules: Vec<&'static str>,
    pub(crate) slp_threshold: i32,
    pub(crate) skip_partial_inlining_cost_analysis: bool,
}

impl Options {
    /// Runs these passes, written as for `binade opt -passes=`, in place of the default pipeline.
    pub fn with_passes(mut self, passes: &str) -> Result<Options, PipelineError> {
        self.pipeline = Some(passes.parse()?);
        Ok(self)
    }

    /// Makes [`Module::optimize`](crate::Module::optimize) return remarks.
    pub fn with_remarks(mut self) -> Options {
        self.collect_remarks = true;
        self
    }

    pub(crate) fn allows(&self, rule: &str) -> bool {
        !self.disabled_rules.contains(&rule)
    }
}
