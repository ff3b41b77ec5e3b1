//! One verdict for each loop, from what binade did and what LLVM did after it.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::finding::{Finding, Place};
use crate::loops::verdict::{BATCH_LOOP, LEFT_TO_LLVM, OUTER_LOOP, SCALAR_LOOP, VECTOR_LOOP};
use crate::remark::{LlvmRemark, LlvmRemarkKind, Remark, RemarkKind, Vectorizer};

const LLVM: &str = "loop-vectorize";
const CALLS_STAY: &str = "LLVM vectorizes it, but calls the library lane by lane";
/// For a loop whose fate nobody has asked LLVM about.
const UNDECIDED: &str = "undecided";

#[derive(Serialize)]
pub struct Verdict {
    pub verdict: &'static str,
    pub liberties: Vec<Liberty>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Liberty {
    SplitSums,
    MaxUlp,
}

impl Verdict {
    pub fn of(remark: &Remark) -> Option<Verdict> {
        let verdict = match remark.rule {
            VECTOR_LOOP | OUTER_LOOP => "vectorized",
            BATCH_LOOP => "batched",
            SCALAR_LOOP if remark.message == LEFT_TO_LLVM => UNDECIDED,
            SCALAR_LOOP if remark.message == CALLS_STAY => "partial",
            SCALAR_LOOP => "scalar",
            _ => return None,
        };
        Some(Verdict { verdict, liberties: Vec::new() })
    }

    pub fn note(&self) -> String {
        let taken = self.liberties.iter().map(|liberty| match liberty {
            Liberty::SplitSums => "its sums are split",
            Liberty::MaxUlp => "its math calls may be a few ULP off",
        });
        match taken.collect::<Vec<_>>().join(", and ") {
            none if none.is_empty() => "takes no liberty".to_owned(),
            some => some,
        }
    }
}

/// Corrects the remarks on the loops that binade left, by what LLVM's vectorizer said of them.
pub fn hear_llvm(remarks: &mut Vec<Remark>, vectorizer: &Vectorizer) {
    let mut said = FxHashMap::<_, Vec<_>>::default();
    let mut before: Option<&LlvmRemark> = None;
    for remark in &vectorizer.remarks {
        let here = said.entry((remark.file.as_str(), remark.line, remark.column)).or_default();
        // A cause may stand at an instruction in the loop, and then comes just before the verdict.
        let cause = before.filter(|it| {
            (it.kind, remark.kind) == (LlvmRemarkKind::Analysis, LlvmRemarkKind::Missed)
                && !it.message.contains("explicitly disabled")
        });
        here.extend(cause.into_iter().chain([remark]));
        before = Some(remark);
    }
    let calls =
        remarks.iter().filter(|it| it.rule == "expand-call" && it.kind == RemarkKind::Missed);
    let calls: FxHashSet<_> = calls.filter_map(|call| call.location.clone()).collect();
    let mut overcome = FxHashSet::default();
    for remark in remarks.iter_mut().filter(|remark| remark.rule == SCALAR_LOOP) {
        let Some(at) = &remark.location else { continue };
        let said = said.get(&(at.file.as_str(), at.line, at.column)).map_or(&[][..], Vec::as_slice);
        let find =
            |kind, start| said.iter().find(|it| it.kind == kind && it.message.starts_with(start));
        let is_left = remark.message == LEFT_TO_LLVM;
        let is_missed = find(LlvmRemarkKind::Missed, "loop not vectorized").is_some();
        // LLVM names no function, so copies of one loop cannot be told apart.
        if let Some(passed) =
            find(LlvmRemarkKind::Passed, "vectorized").filter(|_| is_left || !is_missed)
        {
            if !vectorizer.has_library
                && remark.related.first().is_some_and(|at| calls.contains(at))
            {
                CALLS_STAY.clone_into(&mut remark.message);
                continue;
            }
            let copies = if is_missed { ", in some of its copies" } else { "" };
            let lanes = passed.message.split([':', ',']).nth(1).unwrap_or_default().trim();
            remark.message = format!("LLVM runs {lanes} iterations at a time{copies}");
            remark.kind = RemarkKind::Applied;
            remark.rule = VECTOR_LOOP;
            remark.pass = LLVM;
            overcome.extend(remark.related.drain(..remark.related.len().min(1)));
        } else if is_left {
            let causes = said.iter().filter_map(|it| {
                it.message.strip_prefix("loop not vectorized: ").or(it.message.strip_prefix("the "))
            });
            remark.message = match causes.rev().find(|cause| !cause.contains("interleav")) {
                Some(cause) => format!("LLVM says: {cause}"),
                None if said.is_empty() => "LLVM's vectorizer did not run on it".to_owned(),
                None => "LLVM's vectorizer declined it".to_owned(),
            };
        }
    }
    remarks.retain(|it| {
        it.kind != RemarkKind::Missed
            || !it.location.as_ref().is_some_and(|at| overcome.contains(at))
    });
}

/// Gives each loop the liberties of the findings within it. A miss at its obstacle knows more about
/// the cause, and becomes part of the loop's finding.
pub fn gather(findings: &mut [Finding]) {
    let mut liberties = FxHashMap::<Place, Vec<Liberty>>::default();
    let mut misses = FxHashMap::default();
    for finding in findings.iter().filter(|finding| finding.verdict.is_none()) {
        let (places, liberty) = match (finding.kind, finding.rule) {
            (RemarkKind::Applied, "split-sum") => (finding.places().collect(), Liberty::SplitSums),
            (RemarkKind::Applied, "expand-call" | "split-complex") if !finding.is_exact() => {
                (Vec::from_iter(&finding.location), Liberty::MaxUlp)
            }
            (RemarkKind::Missed, "expand-call" | "split-complex" | "ordered-reduction") => {
                misses.extend(
                    finding
                        .location
                        .clone()
                        .map(|at| (at, (finding.message.clone(), finding.advice.clone()))),
                );
                continue;
            }
            _ => continue,
        };
        places
            .into_iter()
            .for_each(|place| liberties.entry(place.clone()).or_default().push(liberty));
    }
    for finding in findings.iter_mut().filter(|finding| finding.verdict.is_some()) {
        let within = |liberty: &Liberty| {
            finding.places().any(|at| liberties.get(at).is_some_and(|all| all.contains(liberty)))
        };
        let taken = [Liberty::SplitSums, Liberty::MaxUlp].into_iter().filter(within).collect();
        finding.verdict.as_mut().expect("a loop").liberties = taken;
        if let Some((message, advice)) = finding.obstacle.as_ref().and_then(|at| misses.get(at)) {
            finding.message = if finding.message == CALLS_STAY {
                format!("{CALLS_STAY}; {message}")
            } else {
                message.clone()
            };
            finding.advice.clone_from(advice);
        }
        if finding.kind == RemarkKind::Missed {
            finding.related.retain(|place| Some(place) == finding.obstacle.as_ref());
        }
    }
}
