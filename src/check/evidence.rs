//! The evidence for each rule. `tests/evidence/` writes the record, and fails if it is stale.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// By the rule's name.
pub static RECORD: LazyLock<BTreeMap<String, Evidence>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../rules/evidence.json")).expect("the tests wrote it")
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
    /// For all inputs of `float`, or of integers where it has no floats.
    Proved(Proof),
    /// The proof for `float` timed out.
    Half(Proof),
    /// Rust makes the result, and what it makes of the examples is proved.
    Examples(Proof),
    Identity {
        inputs: u64,
        /// The hash of its queries, if it claims equal bits and those all timed out.
        #[serde(skip_serializing_if = "Option::is_none")]
        unproved: Option<String>,
    },
    Bounded {
        largest_ulp: f64,
        /// Its forms of one argument were measured on every half.
        exhaustive: bool,
        /// The GPU's library and instructions were as far off as they may be.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        worst_device: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    /// Each is the narrowest type in a query.
    pub types: Vec<String>,
    pub timed_out: Vec<String>,
    /// A hash of all the queries.
    pub queries: String,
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
            Label::Proved(proof) | Label::Half(proof) | Label::Examples(proof) => {
                let Proof { types, timed_out, .. } = proof;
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
            Label::Bounded { largest_ulp, exhaustive, worst_device } => {
                let inputs = if *exhaustive { "every half and on samples" } else { "samples" };
                write!(out, "bounded, at most {largest_ulp} ULP on {inputs}")?;
                if *worst_device {
                    out.write_str(", with the GPU's own error at its limit")?;
                }
            }
        }
        out.write_str(if self.from_examples {
            ", as the optimizer rewrites its examples"
        } else {
            ""
        })
    }
}
