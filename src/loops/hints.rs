//! The `!llvm.loop` node of a loop: what the user asked for, and what LLVM should know.

use crate::analysis::elements;
use crate::ir::{Function, Value};

/// For a loop that needs no vectorizing by LLVM, and gains nothing from unrolling.
pub const FINISHED: [&str; 2] =
    [r#"!{!"llvm.loop.isvectorized", i32 1}"#, r#"!{!"llvm.loop.unroll.runtime.disable"}"#];

/// For one that binade is done with, and whose short runs LLVM may vectorize.
pub const SHORT: &str = r#"!{!"llvm.loop.binade.short"}"#;

/// For one with [`forks`](super::forks), which LLVM would merge again.
pub const FORKED: &str = r#"!{!"llvm.loop.binade.forked"}"#;

/// What one of the loops of a batch is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Serial,
    Vector,
}

impl Stage {
    pub fn property(self) -> &'static str {
        match self {
            Stage::Serial => r#"!{!"llvm.loop.binade.stage", i1 false}"#,
            Stage::Vector => r#"!{!"llvm.loop.binade.stage", i1 true}"#,
        }
    }
}

/// What the node on a back edge's `branch` lists after itself.
pub fn properties<'m>(function: &Function<'m>, branch: Value) -> Vec<&'m str> {
    elements(function, function.attachments(branch).get("llvm.loop")).into_iter().skip(1).collect()
}

pub fn set_properties(function: &mut Function, branch: Value, properties: &[&str]) {
    let node = function
        .add_metadata(|own| format!("distinct !{{{}}}", [&[own], properties].concat().join(", ")));
    function.set_attachment(branch, "llvm.loop", Some(node));
}

/// Where the loop starts and ends in the source.
pub fn locations<'m>(function: &Function<'m>, branch: Value) -> Vec<&'m str> {
    let mut found = properties(function, branch);
    found.retain(|it| function.metadata(it).is_some_and(|node| node.kind == "DILocation"));
    found
}

/// The value of `llvm.loop.NAME`; empty if it has none.
fn property<'m>(function: &Function<'m>, branch: Value, name: &str) -> Option<&'m str> {
    properties(function, branch).into_iter().find_map(|node| {
        let parts = elements(function, Some(node));
        let found = parts.first()?.strip_prefix("!\"llvm.loop.")?.strip_suffix('"')?;
        (found == name).then(|| parts.get(1).copied().unwrap_or_default())
    })
}

pub fn is_forked(function: &Function, branch: Value) -> bool {
    property(function, branch, "binade.forked").is_some()
}

pub fn stage(function: &Function, branch: Value) -> Option<Stage> {
    let value = property(function, branch, "binade.stage")?;
    Some(if value == "i1 true" { Stage::Vector } else { Stage::Serial })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wish {
    None,
    /// It is vectorized already, or is the fallback of a loop that is.
    Finished,
    Scalar,
    Vector,
}

pub fn wish(function: &Function, branch: Value) -> Wish {
    let property = |name| property(function, branch, name);
    match (property("vectorize.enable"), property("vectorize.width")) {
        _ if property("isvectorized").or(property("binade.short")).is_some() => Wish::Finished,
        (Some("i1 false"), _) | (_, Some("i32 1")) => Wish::Scalar,
        (Some(_), _) | (_, Some(_)) => Wish::Vector,
        _ if property("disable_nonforced").is_some() => Wish::Scalar,
        _ => Wish::None,
    }
}

/// Whether the user has said that `access` depends on no other iteration, as by `omp simd`.
pub fn is_parallel(function: &Function, branch: Value, access: Value) -> bool {
    let Some(own) = function.attachments(access).get("llvm.access.group") else { return false };
    let groups = elements(function, Some(own));
    properties(function, branch).into_iter().any(|node| {
        let parts = elements(function, Some(node));
        parts.first() == Some(&"!\"llvm.loop.parallel_accesses\"")
            && parts.iter().any(|group| *group == own || groups.contains(group))
    })
}
