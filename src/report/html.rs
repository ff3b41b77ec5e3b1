//! The report as one page of annotated source, which loads nothing else.

use std::collections::BTreeMap;
use std::ops::Range;

use html_escape::encode_quoted_attribute as escape;

use super::finding::{Finding, kind_label};
use super::{KINDS, Report, SCOPE, Source};

/// What one line of a file takes part in: a finding's number, and whether this is its main place.
type Marks = Vec<(usize, bool, Range<usize>)>;

impl Report {
    pub fn html(&self) -> String {
        let mut files: BTreeMap<&str, BTreeMap<u32, Marks>> = BTreeMap::new();
        let mut unplaced = String::new();
        let mut loops = String::new();
        for (number, finding) in self.findings.iter().enumerate() {
            if finding.verdict.is_some() {
                loops += &self.excerpt(number, finding);
                continue;
            }
            let mut is_placed = false;
            for place in finding.places() {
                let token = self.sources.get(&place.file).and_then(|source| source.token(place));
                let Some(token) = token else { continue };
                let is_main = !std::mem::replace(&mut is_placed, true);
                let line = files.entry(&place.file).or_default().entry(place.line).or_default();
                line.push((number, is_main, token));
            }
            if !is_placed {
                unplaced += &card(number, finding);
            }
        }
        let mut sections = if loops.is_empty() { loops } else { section("Loops", &loops) };
        sections
            .extend(files.iter().map(|(name, lines)| section(name, &self.listing(name, lines))));
        if !unplaced.is_empty() {
            sections += &section("Without source", &unplaced);
        }
        format!(
            include_str!("page.html"),
            style = include_str!("page.css"),
            script = include_str!("page.js"),
            summary = escape(&self.summary_line()),
            scope = escape(SCOPE),
            filters = self.filters(),
            sections = sections,
        )
    }

    fn filters(&self) -> String {
        let filter = |kind| {
            let count = self.findings.iter().filter(|finding| finding.kind == kind).count();
            let name = kind_label(kind);
            let input = format!("<input type=\"checkbox\" id=\"{name}\" checked>");
            (count > 0).then(|| format!("<label class=\"{name}\">{input} {name} {count}</label>\n"))
        };
        KINDS.into_iter().filter_map(filter).collect()
    }

    /// A loop's card, with the lines that it names.
    fn excerpt(&self, number: usize, finding: &Finding) -> String {
        let mut lines: BTreeMap<_, Marks> = BTreeMap::new();
        for place in finding.places() {
            let token = self.sources.get(&place.file).and_then(|source| source.token(place));
            lines
                .entry((&place.file, place.line))
                .or_default()
                .extend(token.map(|it| (number, false, it)));
        }
        let shown = lines.into_iter().filter_map(|((file, line), marks)| {
            let source = self.sources.get(file)?;
            Some(numbered(line, &self.code(source, source.line(line)?, marks)))
        });
        format!("<section>{}{}</section>\n", card(number, finding), shown.collect::<String>())
    }

    fn listing(&self, file: &str, lines: &BTreeMap<u32, Marks>) -> String {
        let (source, mut out) = (&self.sources[file], String::new());
        for (number, line) in (1..).map_while(|number| Some((number, source.line(number)?))) {
            let marks = lines.get(&number).map_or(&[][..], Vec::as_slice);
            let code = self.code(source, line, marks.to_vec());
            out += &numbered(number, &code);
            let own = marks.iter().filter(|(_, is_main, _)| *is_main);
            out.extend(own.map(|&(number, ..)| card(number, &self.findings[number])));
        }
        out
    }

    fn code(&self, source: &Source, line: Range<usize>, mut marks: Marks) -> String {
        marks.sort_by_key(|(number, _, token)| (token.start, *number));
        let (mut out, mut copied) = (String::new(), line.start);
        for marks in marks.chunk_by(|first, second| first.2.start == second.2.start) {
            let (start, end) = (marks[0].2.start.max(copied), marks[0].2.end.max(copied));
            let numbers: Vec<_> = marks.iter().map(|mark| mark.0.to_string()).collect();
            out += &format!(
                "{}<mark class=\"{}\" data-findings=\"{}\">{}</mark>",
                escape(&source.text[copied..start]),
                kind_label(self.findings[marks[0].0].kind),
                numbers.join(" "),
                escape(&source.text[start..end])
            );
            copied = end;
        }
        out + &escape(&source.text[copied..line.end])
    }
}

fn numbered(line: u32, code: &str) -> String {
    format!("<div class=\"line\"><span>{line}</span><code>{code}</code></div>\n")
}

fn section(title: &str, body: &str) -> String {
    let title = escape(title);
    format!(
        "<details open><summary>{title}</summary><div class=\"listing\">\n{body}</div></details>\n"
    )
}

/// Text between backticks is code.
fn prose(text: &str) -> String {
    let part = |(index, part)| match index % 2 {
        0 => escape(part).into_owned(),
        _ => format!("<code>{}</code>", escape(part)),
    };
    text.split('`').enumerate().map(part).collect()
}

fn card(number: usize, finding: &Finding) -> String {
    let item =
        |(label, note): (&str, String)| format!("<li class=\"{label}\">{}</li>", prose(&note));
    let place = finding.location.iter().map(|at| ("note", format!("at {}:{}", at.file, at.line)));
    let notes: String = finding.notes().into_iter().chain(place).map(item).collect();
    let kind = kind_label(finding.kind);
    let label = finding.label();
    let rule = escape(finding.rule);
    let message = prose(&finding.message);
    format!(
        "<article id=\"finding-{number}\" class=\"{kind}\" data-exact=\"{}\">\
         <p><b>{label}</b> <code>{rule}</code> {message}</p><ul>{notes}</ul></article>\n",
        finding.is_exact()
    )
}
