//! Remarks, moved to the user's own lines and merged.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use serde::Serialize;

use super::advice::Advice;
use super::loops::Verdict;
use crate::remark::{Effect, Location, Remark, RemarkKind, demangle};

/// What only the file system knows.
pub trait Files {
    /// One name for the file of `location`, however a compiler spelled it.
    fn name(&self, location: &Location) -> String;
    fn is_hidden(&self, location: &Location) -> bool;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Serialize)]
pub struct Finding {
    pub kind: RemarkKind,
    pub pass: &'static str,
    pub rule: &'static str,
    pub message: String,
    pub location: Option<Place>,
    pub related: BTreeSet<Place>,
    /// Demangled. A template or an inlined function gives several.
    pub functions: BTreeSet<String>,
    pub flags: Vec<&'static str>,
    pub lacks: Vec<&'static str>,
    pub effect: Effect,
    /// For a missed rewrite.
    pub advice: Option<Advice>,
    /// If it is about a whole loop.
    #[serde(rename = "loop")]
    pub verdict: Option<Verdict>,
    /// What keeps that loop scalar.
    #[serde(skip)]
    pub obstacle: Option<Place>,
}

/// Remarks are repeats if these agree. The function counts only where there is no place.
type Key = (Option<Place>, Option<String>, RemarkKind, &'static str, String, Vec<&'static str>);

#[derive(Default)]
pub struct Findings {
    shown: BTreeMap<Key, Finding>,
    hidden: BTreeSet<Key>,
}

impl Findings {
    pub fn add(&mut self, remark: Remark, files: &impl Files) {
        let place =
            |at: &Location| Place { file: files.name(at), line: at.line, column: at.column };
        // Inside `std::pow`, that is the user's call.
        let visible = |at: &Location| {
            let mut frames = successors(Some(at), |frame| frame.inlined_at.as_deref());
            frames.find(|frame| frame.line > 0 && !files.is_hidden(frame)).map(place)
        };
        let mut places = remark.related.iter().filter_map(visible);
        // A test inside a library's template is shown where the user's values meet it.
        let is_idiom = remark.kind == RemarkKind::Protected;
        let location = remark.location.as_ref().and_then(visible);
        let location = location.or_else(|| places.next().filter(|_| is_idiom));
        let is_hidden = location.is_none() && remark.location.is_some();
        let key = (
            location.clone().or(remark.location.as_ref().map(place)),
            remark.location.is_none().then(|| remark.function.clone()),
            remark.kind,
            remark.rule,
            remark.message.clone(),
            remark.flags.clone(),
        );
        if is_hidden {
            self.hidden.extend((!is_idiom || !remark.flags.is_empty()).then_some(key));
            return;
        }
        let verdict = Verdict::of(&remark);
        let is_stopped = verdict.is_some() && remark.kind == RemarkKind::Missed;
        let obstacle = remark.related.first().filter(|_| is_stopped).and_then(visible);
        let related: Vec<_> = places.filter(|other| Some(other) != location.as_ref()).collect();
        let function = demangle(&remark.function);
        let finding = self.shown.entry(key).or_insert_with(|| Finding {
            advice: Advice::for_remark(&remark),
            kind: remark.kind,
            pass: remark.pass,
            rule: remark.rule,
            message: remark.message,
            location,
            related: BTreeSet::new(),
            functions: BTreeSet::new(),
            flags: remark.flags,
            lacks: remark.lacks,
            effect: remark.effect,
            verdict,
            obstacle,
        });
        finding.related.extend(related);
        finding.functions.insert(function);
    }

    /// With the number of those that are hidden.
    pub(super) fn into_sorted(self) -> (Vec<Finding>, usize) {
        (self.shown.into_values().collect(), self.hidden.len())
    }
}

impl Finding {
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.location.iter().chain(&self.related)
    }

    pub fn is_exact(&self) -> bool {
        matches!(self.effect, Effect::Exact | Effect::Bounded(0.0))
            && self.verdict.as_ref().is_none_or(|it| it.liberties.is_empty())
    }

    pub fn label(&self) -> &'static str {
        self.verdict.as_ref().map_or(kind_label(self.kind), |it| it.verdict)
    }

    /// The sentences under the message, each after `note` or `help`.
    pub fn notes(&self) -> Vec<(&'static str, String)> {
        let flags = self.flags.join(" ");
        let mut notes = match self.kind {
            _ if let Some(verdict) = &self.verdict => vec![verdict.note()],
            RemarkKind::Applied if flags.is_empty() => {
                vec!["needs no flag".to_owned(), self.values()]
            }
            RemarkKind::Applied => vec![format!("allowed by `{flags}`"), self.values()],
            RemarkKind::Protected => vec![format!("removed `{flags}`")],
            RemarkKind::Missed if self.flags.is_empty() && self.lacks.is_empty() => Vec::new(),
            RemarkKind::Missed => {
                let needs = [&self.flags[..], &self.lacks].concat().join(" ");
                vec![format!("needs `{needs}`"), format!("if applied, {}", self.values())]
            }
            RemarkKind::Skipped => Vec::new(),
        };
        notes.extend(self.functions.first().map(|first| match self.functions.len() - 1 {
            0 => format!("in `{first}`"),
            1 => format!("in `{first}` and 1 other function"),
            others => format!("in `{first}` and {others} other functions"),
        }));
        let help = self.advice.iter().map(|advice| ("help", advice.to_string()));
        notes.into_iter().map(|note| ("note", note)).chain(help).collect()
    }

    fn values(&self) -> String {
        let excepted = [("nnan", "NaN"), ("ninf", "infinities"), ("nsz", "the sign of zero")];
        let excepted = excepted.iter().filter(|(flag, _)| self.flags.contains(flag));
        let excepted = excepted.map(|(_, values)| *values).collect::<Vec<_>>().join(" and ");
        match self.effect {
            Effect::Exact | Effect::Assumed if !excepted.is_empty() => {
                format!("values can change, but only for {excepted}")
            }
            Effect::Exact | Effect::Assumed => "values do not change".to_owned(),
            Effect::Bounded(ulp) => {
                format!("values can change: within {ulp} ULP of the true result")
            }
            Effect::Rounding => "values can change: they are rounded differently".to_owned(),
        }
    }
}

pub fn kind_label(kind: RemarkKind) -> &'static str {
    match kind {
        RemarkKind::Applied => "applied",
        RemarkKind::Protected => "protected",
        RemarkKind::Missed => "missed",
        RemarkKind::Skipped => "skipped",
    }
}
