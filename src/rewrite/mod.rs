//! The rule language and its matcher. The rules are in `rules/`; docs/writing-rules.md describes
//! the language.

mod flags;
mod guards;
mod index;
mod matcher;
mod parse;
mod plan;
mod rule;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub use flags::{inherited_facts, rounds};
pub use matcher::{Attempt, Rewrite, Rewriter};
pub use parse::parse_rules;
pub use rule::{Expr, Form, Rule};
#[cfg(test)]
pub use rule::{Guard, Literal};

macro_rules! topics {
    ($($topic:literal),* $(,)?) => { [$(($topic, include_str!(concat!("../../rules/", $topic, ".rules")))),*] };
}

/// Where two rules match, the earlier wins.
const TOPICS: &[(&str, &str)] = &topics![
    "constants",
    "identities",
    "logic",
    "signs",
    "rounding",
    "conversions",
    "extrema",
    "comparisons",
    "selects",
    "arithmetic",
    "reassociation",
    "powers",
    "exponentials",
    "trigonometry",
    "calls",
    "amdgpu",
    "guard",
    "loops",
    "math",
    "standins",
    "unknown",
];

/// Every rule, in order of priority.
pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let parse = |&(topic, text)| {
        parse_rules(topic, text).unwrap_or_else(|error| panic!("rules/{topic}.rules: {error}"))
    };
    TOPICS.iter().flat_map(parse).collect()
});

pub fn rule_named(name: &str) -> Option<&'static Rule> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Rule>> =
        LazyLock::new(|| RULES.iter().map(|rule| (rule.name, rule)).collect());
    BY_NAME.get(name).copied()
}

/// Whether some release had a rule of this name, so that settings may still name it.
pub fn was_released(name: &str) -> bool {
    include_str!("../../rules/released.txt").split_whitespace().any(|released| released == name)
}
