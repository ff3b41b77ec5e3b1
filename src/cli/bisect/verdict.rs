//! What a bisection found, for people and for `binade.toml`.

use std::fmt::Write;
use std::path::Path;

use super::suspects::{self, Lines, Suspect, Suspects};
use crate::cli::printable;
use crate::cli::settings::{self, NewEntry};
use crate::cli::sources::{self, short_name};
use crate::guard::strict::Scope;

const FLUSHING: &str = "\
the link: it makes the program flush subnormals to zero
    Link without -mdaz-ftz and, under --no-guard, without -ffast-math and -Ofast.";

pub fn entries(culprits: &Suspects) -> Vec<NewEntry> {
    let entry = |(scope, flags): (Scope, _)| {
        let text = scope.path.as_deref().and_then(|path| sources::lines(Path::new(path)));
        let line = text
            .zip(scope.line)
            .and_then(|(text, line)| text.into_iter().nth((line as usize).checked_sub(1)?));
        NewEntry { scope, flags, source: line }
    };
    suspects::by_line(culprits).into_iter().map(entry).collect()
}

pub fn describe(culprits: &Suspects, entries: &[NewEntry], lines: &Lines) -> String {
    let mut places: Vec<_> = entries.iter().map(|entry| place(entry, lines)).collect();
    places.extend(culprits.contains(&Suspect::Flushing).then(|| FLUSHING.to_owned()));
    let heading = match places.len() {
        1 => "The test passes once this is strict:".to_owned(),
        count => format!("The test passes once these {count} are strict, and needs each:"),
    };
    format!("{heading}\n\n{}\n", places.join("\n"))
}

fn place(entry: &NewEntry, lines: &Lines) -> String {
    let mut text = short_name(Path::new(entry.scope.path.as_deref().unwrap_or_default()));
    let line = entry.scope.line.map_or_else(String::new, |line| format!(":{line}"));
    let function =
        lines.function(&entry.scope).map_or_else(String::new, |name| format!(", in `{name}`"));
    write!(text, "{line}: {}{function}", entry.flags).expect("a string takes any text");
    let source = entry.source.iter().map(|source| format!("\n    {}", printable(source.trim())));
    printable(&text) + &source.collect::<String>()
}

pub fn offer(settings: &Path, entries: &[NewEntry]) -> String {
    let name = printable(&short_name(settings));
    let text: Vec<_> = settings::render(settings, entries).lines().map(printable).collect();
    format!(
        "\nTo keep that, add this to {name}, or run again with --write:\n\n{}\n",
        text.join("\n")
    )
}
