//! The evidence for each rule. The tests in `earn` write `record.json`, and fail if it is stale.

#[cfg(test)]
mod earn;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// By the rule's name.
pub static RECORD: LazyLock<BTreeMap<String, Evidence>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("record.json")).expect("the tests wrote it")
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    #[serde(flatten)]
    pub label: Label,
    /// Rust makes the rewrite, so the evidence is for what it makes of the rule's examples.
    pub from_examples: bool,
    pub witnesses: Vec<Witness>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "label", rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Label {
    /// Each type is the narrowest in a query. `queries` is a hash of them all.
    Proved { types: Vec<String>, timed_out: Vec<String>, queries: String },
    Identity {
        inputs: u64,
        /// The hash of its queries, if it claims equal bits and those all timed out.
        #[serde(skip_serializing_if = "Option::is_none")]
        unproved: Option<String>,
    },
    /// `exhaustive`: its forms of one argument were measured on every half.
    Bounded { largest_ulp: f64, exhaustive: bool },
}

/// An input on which a rule would be wrong without a flag.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Witness {
    pub flag: String,
    pub pattern: String,
    pub input: String,
    pub before: String,
    pub after: String,
}

impl fmt::Display for Evidence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.label {
            Label::Proved { types, timed_out, .. } => {
                write!(out, "proved for {}", types.join(", "))?;
                if !timed_out.is_empty() {
                    write!(out, " (timed out for {})", timed_out.join(", "))?;
                }
            }
            Label::Identity { inputs, unproved } => {
                write!(out, "identity, checked at 256 bits on {inputs} inputs")?;
                out.write_str(if unproved.is_some() {
                    " (a proof of equal bits timed out)"
                } else {
                    ""
                })?;
            }
            Label::Bounded { largest_ulp, exhaustive } => {
                let inputs = if *exhaustive { "every half and on samples" } else { "samples" };
                write!(out, "bounded, at most {largest_ulp} ULP on {inputs}")?;
            }
        }
        out.write_str(if self.from_examples {
            ", as the optimizer rewrites its examples"
        } else {
            ""
        })
    }
}
