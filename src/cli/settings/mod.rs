//! `binade.toml`: finding and reading it. `entries` gives it its meaning, and `write` adds to it.

mod carried;
mod entries;
mod write;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_spanned::Spanned;

pub use self::carried::{Carried, marker};
pub use self::entries::Restrictions;
pub use self::write::{NewEntry, add_entries, render};
use super::{files, rules, sources};
use crate::Error;
use crate::float::FastMath;
use crate::text::ReadError;

pub const FILE_NAME: &str = "binade.toml";
const VERSION: u32 = 1;
const MAX_BYTES: usize = 16 << 20;

pub struct Settings {
    /// Absolute.
    path: PathBuf,
    text: String,
    pub split_sums: bool,
    pub max_ulp: Option<f32>,
    pub disabled_rules: Vec<&'static str>,
    entries: Vec<Spanned<Entry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Document {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    split_sums: bool,
    max_ulp: Option<Spanned<f32>>,
    #[serde(default)]
    disabled_rules: Vec<Spanned<String>>,
    #[serde(default)]
    strict: Vec<Spanned<Entry>>,
}

/// Read first, since a later version's keys would only look misspelled.
#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    file: Option<String>,
    function: Option<String>,
    #[serde(rename = "crate")]
    crate_name: Option<String>,
    line: Option<NonZeroU32>,
    /// What the line said when the entry was made.
    source: Option<String>,
    flags: Option<Vec<Flag>>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Flag(FastMath);

impl TryFrom<String> for Flag {
    type Error = String;

    fn try_from(word: String) -> Result<Flag, String> {
        FastMath::from_keyword(&word).map(Flag).ok_or_else(|| {
            let known: Vec<_> = FastMath::all().keywords().collect();
            format!("there is no flag `{word}`; the flags are {}", known.join(", "))
        })
    }
}

/// The nearest `binade.toml` at or above `input`, or else at or above `directory`.
pub fn find(input: Option<&Path>, directory: &Path) -> Option<PathBuf> {
    let starts = input.into_iter().chain([Path::new(".")]);
    starts.filter_map(|start| directory.join(start).canonicalize().ok()).find_map(|start| {
        start.ancestors().map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file())
    })
}

impl Settings {
    pub fn read(path: &Path) -> Result<Settings, Error> {
        let text = files::read_text(path, MAX_BYTES)?;
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let name = sources::short_name(&path);
        let fault = |at: usize, message: &str| {
            Error::in_text(
                &name,
                &text,
                &ReadError::new(&text[text.floor_char_boundary(at)..], message),
            )
        };
        let refused = |error: toml_edit::de::Error| {
            fault(error.span().unwrap_or_default().start, error.message())
        };

        let Versioned { version } = toml_edit::de::from_str(&text).map_err(refused)?;
        if let Some(version) = version.filter(|version| *version.get_ref() != VERSION) {
            return Err(fault(
                version.span().start,
                &format!("this binade reads version {VERSION} of this file"),
            ));
        }
        let document: Document = toml_edit::de::from_str(&text).map_err(refused)?;
        let bound = |given: Spanned<f32>| {
            super::tuning::check_ulp(*given.get_ref())
                .map_err(|cause| fault(given.span().start, cause))
        };
        let rule = |given: &Spanned<String>| {
            rules::known_name(given.get_ref()).map_err(|cause| fault(given.span().start, &cause))
        };
        for entry in &document.strict {
            entry.get_ref().check().map_err(|cause| fault(entry.span().start, cause))?;
        }
        Ok(Settings {
            split_sums: document.split_sums,
            max_ulp: document.max_ulp.map(bound).transpose()?,
            disabled_rules: document
                .disabled_rules
                .iter()
                .map(rule)
                .filter_map(Result::transpose)
                .collect::<Result<_, _>>()?,
            entries: document.strict,
            path,
            text,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn has_entries(&self) -> bool {
        !self.entries.is_empty()
    }

    /// Whether an entry can only be followed with debug information.
    pub fn needs_lines(&self) -> bool {
        self.entries.iter().any(|entry| entry.get_ref().file.is_some())
    }
}

impl Entry {
    fn check(&self) -> Result<(), &'static str> {
        match self {
            Entry { file: None, function: None, crate_name: None, .. } => {
                Err("this entry needs a `file` or a `function`, or for Rust a `crate`")
            }
            Entry { function: Some(_), crate_name: Some(_), .. } => Err(
                "this entry has a `function`, whose path starts with its crate; leave `crate` out",
            ),
            Entry { file: None, line: Some(_), .. } => {
                Err("this entry has a `line`, so it needs a `file`")
            }
            Entry { line: None, source: Some(_), .. } => {
                Err("this entry has a `source`, so it needs a `line`")
            }
            Entry { flags: Some(flags), .. } if flags.is_empty() => {
                Err("this entry removes no flag; leave `flags` out to remove them all")
            }
            _ => Ok(()),
        }
    }

    fn flags(&self) -> FastMath {
        self.flags
            .as_ref()
            .map_or(FastMath::all(), |flags| flags.iter().map(|flag| flag.0).collect())
    }
}
