//! `binade rules`

use std::fmt::{self, Write};
use std::process::ExitCode;

use serde::Serialize;

use super::files;
use crate::check::evidence::{Evidence, RECORD};
use crate::float::FastMath;
use crate::rewrite::{RULES, Rule, rule_named, was_released};
use crate::{Effect, Error};

const EXAMPLES: &str = "\
Examples:
  binade rules
  binade rules power-half
  binade rules --format json";

const LABELS: [(&str, &str); 6] = [
    ("proved", "Proved for all inputs of `float`, or of integers"),
    ("half", "Proved for `half` alone"),
    ("examples", "Rust makes the result, and that is proved for a few examples"),
    ("identity", "Equal at 256 bits on special and seeded inputs"),
    ("bounded", "An error bound, measured"),
    ("none", "Keeps every value, which `binade check` tests on examples"),
];

/// List the rules, or explain one, with what it needs and its evidence
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The rule to explain
    name: Option<String>,
    /// How to write them
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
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
    /// `None` for a rule that is part of a pass.
    declaration: Option<&'static str>,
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
            declaration: (!rule.forms.is_empty()).then_some(rule.source),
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

    /// Those with patterns come first.
    fn all() -> Vec<Entry> {
        let mut entries: Vec<_> = RULES.iter().map(Entry::new).collect();
        entries.sort_by_key(|entry| entry.declaration.is_none());
        entries
    }

    fn label(&self) -> &'static str {
        self.evidence.map_or("none", |evidence| (&evidence.label).into())
    }

    /// The same words serve as text and as Markdown.
    fn explain(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "{}\n", self.summary)?;
        let Some(declaration) = self.declaration else {
            return writeln!(out, "It is part of the pass `{}`, and has no pattern.", self.topic);
        };
        declaration.lines().try_for_each(|line| writeln!(out, "    {line}"))?;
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
    let mut entries = Entry::all();
    if let Some(name) = &arguments.name {
        let name = known_name(name)
            .and_then(|known| known.ok_or(format!("the rule `{name}` has been removed")))
            .map_err(|cause| Error::new("rules", cause))?;
        entries.retain(|entry| entry.name == name);
    }
    let mut text = String::new();
    match (arguments.format, arguments.name) {
        (Format::Json, None) => writeln!(text, "{:#}", serde_json::json!(entries)),
        (Format::Json, Some(_)) => writeln!(text, "{:#}", serde_json::json!(entries[0])),
        (Format::Text, None) => list(&entries, &mut text),
        (Format::Markdown, None) => page(&entries, &mut text),
        (_, Some(_)) => entries[0].explain(&mut text),
    }
    .expect("a string takes any text");
    files::print(text)?;
    Ok(ExitCode::SUCCESS)
}

/// `None` is a rule that an earlier release had.
pub fn known_name(name: &str) -> Result<Option<&'static str>, String> {
    if let Some(rule) = rule_named(name) {
        return Ok(Some(rule.name));
    }
    if was_released(name) {
        return Ok(None);
    }
    let start: String = name.chars().take(64).collect();
    let nearest = RULES.iter().min_by_key(|rule| strsim::levenshtein(rule.name, &start));
    Err(format!("there is no rule `{start}`; the nearest is `{}`", nearest.expect("a rule").name))
}

fn list(entries: &[Entry], out: &mut String) -> fmt::Result {
    let width = entries.iter().map(|entry| entry.name.len()).max().unwrap_or(0);
    entries.iter().try_for_each(|entry| {
        writeln!(out, "{:width$}  {:8}  {}", entry.name, entry.label(), entry.summary)
    })
}

fn page(entries: &[Entry], out: &mut String) -> fmt::Result {
    let (entries, of_passes) =
        entries.split_at(entries.partition_point(|entry| entry.declaration.is_some()));
    let count = |label| entries.iter().filter(|entry| entry.label() == label).count();
    writeln!(out, "# Rules\n\n`binade rules --format markdown` writes this page.")?;
    writeln!(out, "\n| Label | Rules | Evidence |\n|---|---|---|")?;
    for (label, meaning) in LABELS {
        writeln!(out, "| {label} | {} | {meaning} |", count(label))?;
    }
    writeln!(out, "| all | {} | |\n", entries.len())?;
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
    writeln!(
        out,
        "\n## Rules of single passes\n\nThese have no pattern, and are not counted above.\n"
    )?;
    writeln!(out, "| Rule | Pass | What it does |\n|---|---|---|")?;
    of_passes.iter().try_for_each(|Entry { name, topic, summary, .. }| {
        writeln!(out, "| `{name}` | `{topic}` | {summary} |")
    })
}
