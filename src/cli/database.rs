//! Compile commands, from `compile_commands.json` or from the command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::cc::Job;
use super::files;
use crate::Error;

const MAX_BYTES: usize = 1 << 30;

pub struct Entry {
    pub command: Job,
    /// `None` stands for every source in the command.
    file: Option<PathBuf>,
}

impl Entry {
    /// Adds `file` to a command that lacks it.
    pub fn for_command(words: Vec<OsString>, file: Option<&Path>) -> Entry {
        let mut entry = Entry { command: Job::new(words), file: file.map(Path::to_owned) };
        if !entry.command.arguments().iter().any(|word| entry.is_for(Path::new(word))) {
            entry.command.words.extend(file.map(OsString::from));
        }
        entry
    }

    pub fn name(&self) -> String {
        self.file.as_deref().unwrap_or(self.command.program()).display().to_string()
    }

    /// The real path of what the command calls `path`, if that exists.
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.command.directory().join(path).canonicalize().ok()
    }

    pub fn is_for(&self, source: &Path) -> bool {
        self.file.as_deref().is_none_or(|file| {
            file == source
                || self.resolve(file).is_some_and(|real| Some(real) == self.resolve(source))
        })
    }
}

#[derive(Deserialize)]
struct Record {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The entries of the database at or in `path`; of those, the ones for `only`.
pub fn read(path: &Path, only: Option<&Path>) -> Result<Vec<Entry>, Error> {
    let path = if path.is_dir() { &path.join("compile_commands.json") } else { path };
    let fault = |cause: String| Error::new(&path.display().to_string(), cause);
    let text = files::read_text(path, MAX_BYTES)?;
    let records: Vec<Record> = serde_json::from_str(&text)
        .map_err(|error| fault(format!("this is no compilation database: {error}")))?;
    let entry = |record: Record| {
        let words = record.arguments.or_else(|| shlex::split(&record.command?));
        let words = words.filter(|words| !words.is_empty()).ok_or_else(|| {
            fault(format!("the entry for {} has no valid command", record.file.display()))
        })?;
        let directory = Some(path.with_file_name("").join(record.directory));
        let command = Job { words: words.into_iter().map(OsString::from).collect(), directory };
        Ok(Entry { command, file: Some(record.file) })
    };
    let mut entries = records.into_iter().map(entry).collect::<Result<Vec<_>, _>>()?;
    if let Some(file) = only {
        entries.retain(|entry| std::path::absolute(file).is_ok_and(|file| entry.is_for(&file)));
        if entries.is_empty() {
            return Err(fault(format!("it has no entry for {}", file.display())));
        }
    }
    Ok(entries)
}
