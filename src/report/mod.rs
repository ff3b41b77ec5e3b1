//! Remarks as people and their tools read them: text, JSON, SARIF and HTML.

mod advice;
mod finding;
mod html;
mod loops;
mod sarif;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashSet;
use serde::Serialize;

use self::finding::Finding;
pub use self::finding::{Files, Findings};
pub use self::loops::hear_llvm;
use crate::remark::RemarkKind;

/// Every format says this.
const SCOPE: &str =
    "A loop's verdict includes what LLVM does with it. LLVM's other rewrites are not shown.";

const KINDS: [RemarkKind; 4] =
    [RemarkKind::Applied, RemarkKind::Protected, RemarkKind::Missed, RemarkKind::Skipped];

pub struct Report {
    /// Loops first, and then in order of file and line.
    findings: Vec<Finding>,
    summary: Summary,
    sources: BTreeMap<String, Source>,
}

#[derive(Serialize)]
struct Summary {
    loops: usize,
    /// Those of the loops that run on vectors, whole or in part.
    vectorized: usize,
    applied: usize,
    /// Those of the applied rewrites that can change values.
    inexact: usize,
    protected: usize,
    missed: usize,
    skipped: usize,
    /// Findings in system headers that are left out.
    hidden: usize,
}

impl Report {
    /// `read` gives the text of a file that a finding names.
    pub fn new(found: Findings, read: impl Fn(&str) -> Option<Vec<u8>>) -> Report {
        let (mut findings, hidden) = found.into_sorted();
        drop_advice_against_guard(&mut findings);
        loops::gather(&mut findings);
        findings.sort_by_key(|finding| finding.verdict.is_none());
        let places = findings.iter().flat_map(Finding::places);
        let files: BTreeSet<_> = places.map(|place| &place.file).collect();
        let source = |file: &String| Some((file.clone(), Source::new(read(file)?)));
        let sources = files.into_iter().filter_map(source).collect();
        let all_loops = || findings.iter().filter(|finding| finding.verdict.is_some());
        let loops = all_loops().count();
        let vectorized = all_loops().filter(|it| it.kind == RemarkKind::Applied).count();
        let of_kind = |kind| findings.iter().filter(move |finding| finding.kind == kind);
        let [applied, protected, missed, skipped] = KINDS.map(|kind| of_kind(kind).count());
        let inexact = of_kind(RemarkKind::Applied).filter(|finding| !finding.is_exact()).count();
        let summary =
            Summary { loops, vectorized, applied, inexact, protected, missed, skipped, hidden };
        Report { findings, summary, sources }
    }

    pub fn json(&self) -> String {
        #[derive(Serialize)]
        struct Document<'r> {
            version: u32,
            note: &'static str,
            findings: &'r [Finding],
            summary: &'r Summary,
        }
        pretty(&Document {
            version: 1,
            note: SCOPE,
            findings: &self.findings,
            summary: &self.summary,
        })
    }

    fn summary_line(&self) -> String {
        let Summary { loops, vectorized, applied, inexact, protected, missed, skipped, hidden } =
            self.summary;
        let mut line = format!(
            "{applied} applied ({inexact} can change values), {protected} protected, {missed} missed"
        );
        if loops > 0 {
            let noun = if loops == 1 { "loop" } else { "loops" };
            line = format!("{vectorized} of {loops} {noun} on vectors; {line}");
        }
        if skipped > 0 {
            line += &format!(", {skipped} skipped");
        }
        if hidden > 0 {
            line += &format!("; {hidden} more in system headers, which --system-headers shows");
        }
        line
    }
}

fn pretty(document: &impl Serialize) -> String {
    serde_json::to_string_pretty(document).expect("a report has only strings for keys") + "\n"
}

/// No option would allow a rewrite whose flags the guard takes away again. Idioms that lost no
/// flag were listed only for this.
fn drop_advice_against_guard(findings: &mut Vec<Finding>) {
    let mut guarded = FxHashSet::default();
    for finding in findings.iter_mut().filter(|finding| finding.kind == RemarkKind::Protected) {
        let refused = std::mem::take(&mut finding.lacks);
        for place in finding.places() {
            guarded.extend(refused.iter().map(|&flag| (place.clone(), flag)));
        }
    }
    findings.retain(|finding| {
        let is_guarded = |place: &finding::Place| {
            finding.flags.iter().any(|&flag| guarded.contains(&(place.clone(), flag)))
        };
        match finding.kind {
            RemarkKind::Missed => !finding.places().any(is_guarded),
            RemarkKind::Protected => !finding.flags.is_empty(),
            _ => true,
        }
    });
}

struct Source {
    /// Each byte that is no UTF-8, or part of a C1 control, has become a `?`, so that columns still hold.
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    fn new(bytes: Vec<u8>) -> Source {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            for character in chunk.valid().chars() {
                // The renderer replaces the other controls, by symbols.
                let is_control = matches!(character, '\u{80}'..='\u{9f}');
                if is_control { text.push_str("??") } else { text.push(character) }
            }
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1);
        Source { line_starts: [0].into_iter().chain(ends).collect(), text }
    }

    /// The bytes of a line, counted from 1, without its ending.
    fn line(&self, number: u32) -> Option<Range<usize>> {
        let start = *self.line_starts.get((number as usize).checked_sub(1)?)?;
        Some(start..start + self.text[start..].lines().next()?.len())
    }

    /// The name, number or operator at a place; the whole line if it has no column.
    fn token(&self, place: &finding::Place) -> Option<Range<usize>> {
        let line = self.line(place.line)?;
        let Some(column) = (place.column as usize).checked_sub(1) else {
            return Some(line.end - self.text[line.clone()].trim_start().len()..line.end);
        };
        let start = self.text.floor_char_boundary((line.start + column).min(line.end));
        let rest = &self.text[start..line.end];
        let is_word = |character: char| character.is_alphanumeric() || "_:.".contains(character);
        let length = match rest.len() - rest.trim_start_matches(is_word).len() {
            0 if rest.get(1..2) == Some("=") => 2,
            0 => rest.chars().next().map_or(0, char::len_utf8),
            length => length,
        };
        Some(start..start + length)
    }

    /// What comes before `offset` on the line of `place`.
    fn before(&self, place: &finding::Place, offset: usize) -> &str {
        self.line(place.line).map_or("", |line| &self.text[line.start..offset])
    }
}
