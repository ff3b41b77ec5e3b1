//! One command line: clang's own, or one of those that it runs.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};
use std::{fmt, io};

use super::Scratch;
use super::process::Process;
use crate::Error;
use crate::target::Triple;

/// Options whose value is the next word: those that binade reads or drops, and those whose value
/// may look like an option.
#[rustfmt::skip]
const WITH_VALUE: &[&str] = &[
    "-D", "-I", "-MF", "-MJ", "-MQ", "-MT", "-U", "-Xassembler", "-Xlinker", "-Xpreprocessor",
    "-add-plugin", "-aux-target-feature", "-aux-triple", "-coverage-data-file",
    "-coverage-notes-file", "-dependency-dot", "-dependency-file", "-dumpdir", "-dwarf-debug-flags",
    "-fcuda-include-gpubinary", "-header-include-file", "-idirafter", "-include",
    "-internal-externc-isystem", "-internal-isystem", "-isystem", "-ivfsoverlay", "-main-file-name",
    "-mlink-bitcode-file", "-mlink-builtin-bitcode", "-mllvm", "-mmlir", "-module-dir",
    "-mthread-model", "-o",
    "-opt-record-file", "-opt-record-format", "-opt-record-passes", "-record-command-line",
    "-resource-dir",
    "-serialize-diagnostic-file", "-split-dwarf-file", "-split-dwarf-output", "-stack-usage-file",
    "-target-feature", "-triple", "-x",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    /// The program, then its arguments.
    pub words: Vec<OsString>,
    /// Where it runs, if not here.
    pub directory: Option<PathBuf>,
}

impl Job {
    pub fn new(words: Vec<OsString>) -> Job {
        Job { words, directory: None }
    }

    /// Other words, in the same directory.
    pub fn with_words(&self, words: Vec<OsString>) -> Job {
        Job { words, directory: self.directory.clone() }
    }

    /// With `options` ahead of the user's, which therefore win, but after a launcher's compiler.
    pub fn with_leading(&self, options: &[&str]) -> Job {
        let is_option = |word: &OsString| matches!(word.as_bytes(), [b'-' | b'@', ..]);
        let at = 1 + self.arguments().iter().take_while(|word| !is_option(word)).count();
        let mut job = self.clone();
        job.words.splice(at..at, options.iter().map(OsString::from));
        job
    }

    /// A `-cc1` job that writes to `file`; the last `-o` counts.
    pub fn with_output(&self, file: &Path) -> Job {
        self.with_words([&self.words[..], &["-o".into(), file.into()]].concat())
    }

    /// A `-cc1` job with more options, ahead of its input.
    pub fn with_options<W: Into<OsString>>(&self, options: impl IntoIterator<Item = W>) -> Job {
        let (mut job, at) = (self.clone(), self.words.len() - 3);
        job.words.splice(at..at, options.into_iter().map(Into::into));
        job
    }

    pub fn program(&self) -> &Path {
        Path::new(&self.words[0])
    }

    /// Empty for the current one.
    pub fn directory(&self) -> &Path {
        self.directory.as_deref().unwrap_or(Path::new(""))
    }

    pub fn arguments(&self) -> &[OsString] {
        &self.words[1..]
    }

    pub fn has(&self, option: &str) -> bool {
        self.options().any(|option_and_values| option_and_values[0] == option)
    }

    /// The last option that starts with one of `prefixes`.
    pub fn last_of(&self, prefixes: &[&str]) -> Option<&str> {
        let options = self.options().filter_map(|option| option[0].to_str());
        options.filter(|option| prefixes.iter().any(|prefix| option.starts_with(prefix))).last()
    }

    /// Each argument, with the next one if that is its value.
    pub fn options(&self) -> impl Iterator<Item = &[OsString]> {
        let mut rest = self.arguments();
        std::iter::from_fn(move || {
            let has_value =
                WITH_VALUE.iter().any(|option| rest.first().is_some_and(|it| it == option));
            rest.split_off(..(1 + usize::from(has_value)).min(rest.len()).max(1))
        })
    }

    /// Without the options that `tables` name, and their values. A name that ends in `*` is a prefix.
    pub fn without(&self, tables: &[&[&str]]) -> Job {
        let is_named = |word: &OsString| {
            tables.iter().copied().flatten().any(|name| match name.strip_suffix('*') {
                Some(prefix) => word.as_bytes().starts_with(prefix.as_bytes()),
                None => word == name,
            })
        };
        let kept = self.options().filter(|option| !is_named(&option[0])).flatten();
        self.with_words(self.words[..1].iter().chain(kept).cloned().collect())
    }

    /// The arguments that are no options, nor their values.
    pub fn operands(&self) -> impl Iterator<Item = &OsString> {
        self.options().map(|option| &option[0]).filter(|word| !word.as_bytes().starts_with(b"-"))
    }

    /// The word after each `option`.
    pub fn values<'j>(&'j self, option: &'j str) -> impl Iterator<Item = &'j OsStr> {
        self.options().filter(move |it| it[0] == option).filter_map(|it| Some(&**it.get(1)?))
    }

    pub fn output(&self) -> Option<&OsStr> {
        self.values("-o").last().filter(|&file| file != "-")
    }

    /// The input of a `-cc1` or `-fc1` job, which ends in `-x LANGUAGE FILE`.
    pub fn source(&self) -> Option<&OsStr> {
        let [first, .., x, _, file] = self.arguments() else { return None };
        ((first == "-cc1" || first == "-fc1") && x == "-x").then_some(file)
    }

    pub fn reads_preprocessed(&self) -> bool {
        self.values("-x").any(|language| language.as_bytes().ends_with(b"cpp-output"))
    }

    pub fn is_for_gpu(&self) -> bool {
        self.values("-triple").any(|triple| Triple::parse(&triple.to_string_lossy()).is_gpu())
    }

    /// Whether it is one of the tools inside the driver: `-cc1`, `-cc1as` or flang's `-fc1`.
    pub fn is_clang(&self) -> bool {
        let first = self.arguments().first();
        first.is_some_and(|first| first.as_bytes().starts_with(b"-cc1") || first == "-fc1")
    }

    /// What clang calls the job when it fails.
    pub fn role(&self) -> String {
        let name = self.program().file_name().unwrap_or_default().to_string_lossy();
        match name.split(['-', '.']).collect::<Vec<_>>() {
            _ if self.is_clang() => "clang frontend".to_owned(),
            parts if parts.contains(&"ld") || parts.contains(&"lld") => "linker".to_owned(),
            parts if parts.contains(&"as") => "assembler".to_owned(),
            _ => name.into_owned(),
        }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(self.program());
        command.args(self.arguments());
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        command
    }

    pub fn cannot_run(&self, error: &io::Error) -> Error {
        Error::new(&self.program().display().to_string(), format!("cannot run it: {error}"))
    }

    /// Runs it on our own standard streams, but for any `input`.
    pub fn run(&self, scratch: &Path, input: Option<&Path>) -> Result<ExitStatus, Error> {
        let process = self.launch(scratch, |command| Ok(command.stdin(opened(input)?)))?;
        Ok(process.finish().map_err(|error| self.cannot_run(&error))?.status)
    }

    /// Runs it with `input` as its standard input, and collects what it writes.
    pub fn capture(&self, scratch: &Path, input: Option<&Path>) -> Result<Output, Error> {
        let process = self.launch(scratch, |command| {
            Ok(command.stdin(opened(input)?).stdout(Stdio::piped()).stderr(Stdio::piped()))
        })?;
        process.finish().map_err(|error| self.cannot_run(&error))
    }

    /// Like clang, moves arguments that are too long for the system into a response file.
    pub(super) fn launch(
        &self,
        scratch: &Path,
        prepare: impl Fn(&mut Command) -> io::Result<&mut Command>,
    ) -> Result<Process, Error> {
        let start = |job: &Job| Process::start(prepare(&mut job.command())?);
        let outcome = start(self).or_else(|error| {
            if error.kind() != io::ErrorKind::ArgumentListTooLong {
                return Err(error);
            }
            let (kept, moved) = self.words.split_at(if self.is_clang() { 2 } else { 1 });
            let file = tempfile::NamedTempFile::new_in(scratch)?.into_temp_path().keep()?;
            fs::write(&file, moved.iter().flat_map(|word| quoted(word)).collect::<Vec<_>>())?;
            let reference = [OsStr::new("@"), file.as_os_str()].into_iter().collect();
            start(&self.with_words([kept, &[reference]].concat()))
        });
        outcome.map_err(|error| self.cannot_run(&error))
    }

    /// Makes the temporary folder of the output, which clang removed after planning.
    pub fn prepare_output_in(&self, scratch: &Path) -> Result<(), Error> {
        let folder = self.output().and_then(|file| Path::new(file).parent());
        let temporary = folder.filter(|folder| folder.starts_with(scratch));
        temporary.map_or(Ok(()), fs::create_dir_all).map_err(|error| Scratch::error(&error))
    }

    /// So that `make` does not take an old or partial file for the result of a failed job.
    pub fn remove_output(&self) {
        if let Some(file) = self.output().map(Path::new).filter(|file| file.is_file()) {
            // The job's own failure is what the user needs to hear of.
            let _ = fs::remove_file(file);
        }
    }
}

fn opened(input: Option<&Path>) -> io::Result<Stdio> {
    Ok(input.map(File::open).transpose()?.map_or_else(Stdio::inherit, Stdio::from))
}

/// A word as response files and `clang -v` write it, after a space.
pub(super) fn quoted(word: &OsStr) -> Vec<u8> {
    let mut out = b" \"".to_vec();
    for &byte in word.as_bytes() {
        out.extend(b"\"\\$".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
    }
    out.push(b'"');
    out
}

/// As `clang -v` shows it. CMake reads the linker's line.
impl fmt::Display for Job {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, word) in self.words.iter().enumerate() {
            if index == 0 || word.as_bytes().iter().any(|byte| b" \"\\$".contains(byte)) {
                out.write_str(&String::from_utf8_lossy(&quoted(word)))?;
            } else {
                write!(out, " {}", word.display())?;
            }
        }
        Ok(())
    }
}
