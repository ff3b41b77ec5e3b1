//! `binade rules`

use std::fmt::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;

use super::files;
use crate::check::evidence::{Evidence, RECORD};
use crate::float::FastMath;
use crate::rewrite::{RULES, Rule, rule_named};
use crate::{Effect, Error};

/// List the rules, or explain one, with what it needs and its evidence
#[derive(clap::Args)]
pub struct Arguments {
    /// The rule to explain
    name: Option<String>,
    /// How to write them
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(Serialize)]
struct Entry {
    name: &'static str,
    topic: &'static str,
    summary: &'static str,
    declaration: &'static str,
    /// Every flag that some form asks for.
    flags: Vec<&'static str>,
    effect: Effect,
    evidence: Option<&'static Evidence>,
}

impl Entry {
    fn new(rule: &'static Rule) -> Entry {
        Entry {
            name: rule.name,
            topic: rule.topic,
            summary: &rule.summary,
            declaration: rule.source,
            flags: rule
                .forms
                .iter()
                .map(|form| form.flags())
                .collect::<FastMath>()
                .keywords()
                .collect(),
            effect: rule.effect(),
            evidence: RECORD.get(rule.name),
        }
    }

    fn label(&self) -> &'static str {
        self.evidence.map_or("none", |evidence| (&evidence.label).into())
    }

    /// The same words serve as text and as Markdown.
    fn explain(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "{}\n", self.summary)?;
        self.declaration.lines().try_for_each(|line| writeln!(out, "    {line}"))?;
        let Some(evidence) = self.evidence else {
            return writeln!(out, "\nEvidence: no label, only tests.");
        };
        writeln!(out, "\nEvidence: {evidence}.")?;
        for (index, witness) in evidence.witnesses.iter().enumerate() {
            writeln!(
                out,
                "{}- Without `{}`: `{}` at {} is {}, and would become {}.",
                if index == 0 { "\n" } else { "" },
                witness.flag,
                witness.pattern,
                witness.input,
                witness.before,
                witness.after
            )?;
        }
        Ok(())
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let entries: Vec<Entry> = match &arguments.name {
        Some(name) => vec![Entry::new(rule_named(name).ok_or_else(|| unknown(name))?)],
        None => RULES.iter().map(Entry::new).collect(),
    };
    let mut text = String::new();
    match (if arguments.json { Format::Json } else { arguments.format }, arguments.name) {
        (Format::Json, None) => writeln!(text, "{:#}", serde_json::json!(entries)),
        (Format::Json, Some(_)) => writeln!(text, "{:#}", serde_json::json!(entries[0])),
        (Format::Text, None) => list(&entries, &mut text),
        (Format::Markdown, None) => page(&entries, &mut text),
        (_, Some(_)) => entries[0].explain(&mut text),
    }
    .expect("a string takes any text");
    files::replace(Path::new("-"), |out| out.write_all(text.as_bytes()))?;
    Ok(ExitCode::SUCCESS)
}

fn unknown(name: &str) -> Error {
    let nearest = RULES
        .iter()
        .min_by_key(|rule| strsim::levenshtein(rule.name, name))
        .expect("there are rules");
    Error::new(name, format!("there is no such rule; the nearest is `{}`", nearest.name))
}

fn list(entries: &[Entry], out: &mut String) -> fmt::Result {
    let width = entries.iter().map(|entry| entry.name.len()).max().unwrap_or(0);
    entries.iter().try_for_each(|entry| {
        writeln!(out, "{:width$}  {:8}  {}", entry.name, entry.label(), entry.summary)
    })
}

fn page(entries: &[Entry], out: &mut String) -> fmt::Result {
    let count = |label| entries.iter().filter(|entry| entry.label() == label).count();
    writeln!(out, "# Rules\n\n`binade rules --format markdown` writes this page.")?;
    writeln!(
        out,
        "Of the {} rules, {} are proved, {} are identities and {} are bounded.",
        entries.len(),
        count("proved"),
        count("identity"),
        count("bounded")
    )?;
    writeln!(
        out,
        "[Evidence](evidence.md) explains the labels, and [Writing rules](writing-rules.md) the notation."
    )?;
    for topic in entries.chunk_by(|left, right| left.topic == right.topic) {
        writeln!(out, "\n## {}", topic[0].topic)?;
        for entry in topic {
            writeln!(out, "\n### {}\n", entry.name)?;
            entry.explain(out)?;
        }
    }
    Ok(())
}
