//! What the optimizer did or declined to do, and why, as data.

mod llvm;
mod location;
mod rust_path;
mod symbol;

pub(crate) use llvm::{LlvmRemark, LlvmRemarkKind, Vectorizer};
pub use location::Location;
use serde::Serialize;
pub use symbol::{demangle, spellings};

/// One decision of the optimizer. It serializes to the objects that `--remarks` writes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Remark {
    /// What happened.
    pub kind: RemarkKind,
    /// The pass that decided, by its name in `-passes`.
    pub pass: &'static str,
    /// The rule's name, as `binade rules` lists it.
    pub rule: &'static str,
    /// The function's symbol, still mangled.
    pub function: String,
    /// Where the code came from, if the module has debug information.
    pub location: Option<Location>,
    /// Other places that take part, such as the remaining lines of a protected idiom.
    pub related: Vec<Location>,
    /// One sentence for people. Its wording may change between releases.
    pub message: String,
    /// The fast-math flags that allowed a rewrite, that would allow a missed one, or that were
    /// removed from protected code.
    pub flags: Vec<&'static str>,
    /// What else a missed rewrite lacks, such as `no-errno`.
    pub lacks: Vec<&'static str>,
    /// What the rewrite does, or would do, to computed values.
    pub effect: Effect,
}

/// What a [`Remark`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RemarkKind {
    /// A rewrite was made.
    Applied,
    /// The code had a rule's shape, but a requirement was not met.
    Missed,
    /// Flags were removed so that code keeps its meaning.
    Protected,
    /// Code was left alone because binade does not understand it.
    Skipped,
}

/// What a rewrite does to computed values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "kind", content = "ulp")]
#[non_exhaustive]
pub enum Effect {
    /// The same bits, apart from the payloads of NaNs.
    Exact,
    /// The same bits, unless a value that `nnan`, `ninf` or `nsz` rules out occurs after all.
    Assumed,
    /// Within this many units in the last place of the true result.
    Bounded(f32),
    /// Equal over the real numbers, but rounded differently.
    Rounding,
}
