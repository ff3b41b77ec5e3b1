//! The few lines that `opt` shows on a terminal.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::{Remark, RemarkKind};

const RULES_NAMED: usize = 4;

pub fn summarize(remarks: &[Remark]) -> String {
    let kinds = [
        (RemarkKind::Applied, "applied"),
        (RemarkKind::Protected, "protected"),
        (RemarkKind::Missed, "missed"),
    ];
    let lines: Vec<_> =
        kinds.iter().filter_map(|&(kind, verb)| line(remarks, kind, verb)).collect();
    if lines.is_empty() { "binade: nothing to rewrite".to_owned() } else { lines.join("\n") }
}

fn line(remarks: &[Remark], kind: RemarkKind, verb: &str) -> Option<String> {
    let (mut counts, mut functions) = (BTreeMap::<_, usize>::new(), BTreeSet::new());
    for remark in remarks.iter().filter(|remark| remark.kind == kind) {
        *counts.entry(remark.rule).or_default() += 1;
        functions.insert(&remark.function);
    }
    let mut rules: Vec<_> = counts.into_iter().collect();
    rules.sort_by_key(|&(_, count)| Reverse(count));
    let total: usize = rules.iter().map(|(_, count)| count).sum();
    let named: Vec<_> =
        rules.iter().take(RULES_NAMED).map(|(rule, count)| format!("{rule} {count}")).collect();
    let (plural, more) = (
        if functions.len() == 1 { "" } else { "s" },
        if rules.len() > RULES_NAMED { ", ..." } else { "" },
    );
    (total > 0).then(|| {
        format!(
            "binade: {total} {verb} in {} function{plural} ({}{more})",
            functions.len(),
            named.join(", ")
        )
    })
}
