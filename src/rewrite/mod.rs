//! The rule language and its matcher. The rules are in `rules/`; docs/writing-rules.md describes
//! the language.

mod flags;
mod guards;
mod matcher;
mod parse;
mod plan;
mod rule;

use std::sync::LazyLock;

pub use flags::{inherited_facts, rounds};
pub use matcher::{Attempt, Rewrite, Rewriter};
pub use parse::parse_rules;
pub use rule::{Expr, Form, Guard, Literal, Rule};
use rustc_hash::FxHashMap;

use crate::analysis::fold::Head;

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
];

/// Every rule, in order of priority.
pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let parse = |&(topic, text)| {
        parse_rules(topic, text).unwrap_or_else(|error| panic!("rules/{topic}.rules: {error}"))
    };
    TOPICS.iter().flat_map(parse).collect()
});

pub fn rule_named(name: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.name == name)
}

type Index = FxHashMap<Head, Vec<(&'static Rule, &'static Form)>>;

/// The forms that can match an instruction, by its head: those that create nothing, then all.
static BY_HEAD: LazyLock<[Index; 2]> = LazyLock::new(|| {
    let mut indices: [Index; 2] = Default::default();
    for (rule, form) in
        RULES.iter().flat_map(|rule| rule.forms.iter().map(move |form| (rule, form)))
    {
        let (Expr::Apply { head, .. }, Some(_)) = (&form.pattern, &form.result) else { continue };
        let mirrored = head.mirrored().filter(|mirrored| mirrored != head);
        for head in mirrored.into_iter().chain([*head]) {
            for index in &mut indices[usize::from(form.creates_instructions())..] {
                index.entry(head).or_default().push((rule, form));
            }
        }
    }
    indices
});
