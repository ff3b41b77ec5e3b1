//! The report in the style of rustc's diagnostics.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::finding::{Finding, Place};
use super::{Report, SCOPE};
use crate::error::printable;
use crate::remark::RemarkKind;

impl Report {
    /// With colours, for a stream to keep or strip.
    pub fn text(&self) -> String {
        let renderer = Renderer::styled();
        let summary = Level::INFO.with_name("summary").primary_title(self.summary_line());
        let summary = summary.element(Level::NOTE.message(SCOPE));
        let groups = self.findings.iter().map(|finding| self.group(finding)).chain([summary]);
        groups.map(|group| renderer.render(&[group]) + "\n").collect::<Vec<_>>().join("\n")
    }

    fn group<'r>(&'r self, finding: &'r Finding) -> Group<'r> {
        let level = match finding.kind {
            RemarkKind::Applied => Level::NOTE,
            RemarkKind::Protected => Level::INFO,
            RemarkKind::Missed | RemarkKind::Skipped => Level::WARNING,
        };
        let title =
            level.with_name(finding.label()).primary_title(&finding.message).id(finding.rule);
        let mut group = Group::with_title(title);

        let mut places: Vec<_> = finding.places().collect();
        let home = places.first().map(|place| &place.file);
        places.sort_by_key(|&place| (Some(&place.file) != home, place));
        for places in places.chunk_by(|first, second| first.file == second.file) {
            group = match self.snippet(finding, places) {
                Some(snippet) => group.element(snippet),
                None => group.elements(places.iter().map(|place| {
                    Origin::path(printable(&place.file))
                        .line(place.line as usize)
                        .char_column(place.column as usize)
                })),
            };
        }
        group.elements(finding.notes().into_iter().map(|(label, note)| {
            let note = printable(&note);
            if label == "help" { Level::HELP } else { Level::NOTE }.message(note)
        }))
    }

    /// For sorted places in one file; `None` if its text is not at hand.
    fn snippet<'r>(
        &'r self,
        finding: &Finding,
        places: &[&'r Place],
    ) -> Option<Snippet<'r, annotate_snippets::Annotation<'r>>> {
        let source = self.sources.get(&places[0].file)?;
        let marks: Vec<_> =
            places.iter().filter_map(|&place| Some((place, source.token(place)?))).collect();
        let (first, last) = (marks.first()?.0, marks.last()?.0);
        let start = source.line(first.line)?.start;
        let annotations = marks.into_iter().map(|(place, token)| {
            let is_primary = finding.location.as_ref() == Some(place);
            let kind = if is_primary { AnnotationKind::Primary } else { AnnotationKind::Context };
            kind.span(token.start - start..token.end - start)
        });
        let snippet = Snippet::source(&source.text[start..source.line(last.line)?.end]);
        Some(
            snippet
                .path(printable(&first.file))
                .line_start(first.line as usize)
                .annotations(annotations),
        )
    }
}
