use super::{Pipeline, PipelineError, Stage};
use crate::float::FastMath;
use crate::guard::FpOptions;
use crate::guard::strict::Strictness;

/// What to run, and what it may assume.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `None` is the default pipeline for the module's target.
    pub(crate) pipeline: Option<Pipeline>,
    /// Which part of the default pipeline runs.
    pub(crate) stage: Stage,
    /// Whether a profile is to be matched with the front end's control flow.
    pub(crate) has_profile: bool,
    pub(crate) collect_remarks: bool,
    /// Print every function from the IR, changed or not.
    pub(crate) reprint: bool,
    /// The passes after which the whole module is shown.
    pub(crate) print_after: Vec<String>,
    pub(crate) triple: Option<String>,
    pub(crate) data_layout: Option<String>,
    /// These three become attributes of the functions that lack them, as in LLVM's `opt`.
    pub(crate) cpu: Option<String>,
    pub(crate) features: Option<String>,
    pub(crate) denormal_f32: Option<String>,
    pub(crate) no_c_library: bool,
    /// Whether the language gives no `errno` for math calls.
    pub(crate) ignores_errno: bool,
    pub(crate) prelink: bool,
    /// Function names, or `all`.
    pub(crate) use_native: Vec<String>,
    /// The error that `inline-math` may make in calls that have no `afn`.
    pub(crate) max_ulp: Option<f32>,
    /// Whether sums that have no `reassoc` may be split.
    pub(crate) split_sums: bool,
    /// The flags that clang has put wherever no pragma forbids them, if it was asked to. The two
    /// options above then grant nothing more.
    pub(crate) front_end_marks: Option<FastMath>,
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

    /// Whether the guard is on, and among the passes.
    pub(crate) fn is_guarded(&self) -> bool {
        !self.no_guard && self.pipeline.as_ref().is_none_or(Pipeline::has_guard)
    }

    /// The flags that `--split-sums` and `--max-ulp` stand for.
    pub(crate) fn asked(&self) -> FastMath {
        let mut flags = FastMath::empty();
        flags.set(FastMath::REASSOC, self.split_sums);
        flags.set(FastMath::AFN, self.max_ulp.is_some());
        flags
    }

    /// Those of them that no front end has marked the places for.
    pub(crate) fn granted_everywhere(&self) -> FastMath {
        if self.front_end_marks.is_some() { FastMath::empty() } else { self.asked() }
    }

    pub(crate) fn has_default_passes(&self) -> bool {
        self.pipeline.is_none()
    }

    pub(crate) fn allows(&self, rule: &str) -> bool {
        !self.disabled_rules.contains(&rule)
    }
}
