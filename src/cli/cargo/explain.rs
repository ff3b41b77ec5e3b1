//! `cargo binade explain`: a build in which the crates keep their bitcode, and a report on that.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use clap::{CommandFactory, Parser};
use rayon::prelude::*;

use super::compilation::Compilation;
use super::exit_code;
use super::setup::Setup;
use crate::Error;
use crate::cli::cc::{Process, Scratch};
use crate::cli::explain::{Presentation, Unit, present};
use crate::cli::in_parallel;
use crate::cli::tuning::Tuning;

/// Each names the folder for the bitcode of some crates. They depend on it, so cargo compiles them.
const OF_LOCAL_CRATES: &str = "BINADE_EXPLAIN";
const OF_DOWNLOADED_CRATES: &str = "BINADE_EXPLAIN_DOWNLOADED";

/// Show what is rewritten, protected and missed in a release build, by source line
#[derive(Parser)]
#[command(name = "cargo binade explain", no_binary_name = true)]
#[command(after_help = "All other options are those of `cargo build`, such as -p and --features.")]
#[command(mut_arg("system_headers", |it| {
    it.visible_alias("dependencies").help("Also show downloaded crates and the standard library")
}))]
struct Arguments {
    #[command(flatten)]
    presentation: Presentation,
    #[command(flatten)]
    tuning: Tuning,
}

pub fn variable_for(compilation: &Compilation) -> &'static str {
    if compilation.is_downloaded() { OF_DOWNLOADED_CRATES } else { OF_LOCAL_CRATES }
}

/// `None` unless the crate is to be explained.
pub fn folder_for(compilation: &Compilation) -> Option<PathBuf> {
    env::var_os(variable_for(compilation)).map(PathBuf::from)
}

/// Keeps one of a crate's modules, if it is to be explained.
pub fn keep(compilation: &Compilation, bitcode: &Path) -> Result<(), Error> {
    let Some(folder) = folder_for(compilation) else { return Ok(()) };
    let kept = folder.join(bitcode.file_name().unwrap_or_default());
    fs::copy(bitcode, &kept).map_err(|error| Scratch::error(&error))?;
    compilation.save(&kept.with_extension("json"))
}

/// `before` and `after` are the words on either side of `explain`.
pub fn run(wrapper: &Path, before: &[OsString], after: &[OsString]) -> Result<ExitCode, Error> {
    let (ours, mut for_cargo) = partition(after);
    let Arguments { presentation, tuning } = Arguments::parse_from([before, &ours].concat());
    let names_profile = |word: &OsString| {
        word == "--release" || word == "-r" || word.to_string_lossy().starts_with("--profile")
    };
    if !for_cargo.iter().any(names_profile) {
        for_cargo.push("--release".into());
    }
    for_cargo.insert(0, "build".into());

    let scratch = Scratch::new()?;
    let (cargo, mut command) = Setup::new(tuning, &for_cargo)?.cargo(wrapper, &for_cargo)?;
    command.env(OF_LOCAL_CRATES, scratch.path()).stdout(io::stderr());
    command.envs(presentation.system_headers.then_some((OF_DOWNLOADED_CRATES, scratch.path())));
    let ended = Process::start(&mut command).and_then(Process::finish);
    let status = ended.map_err(|error| cargo.cannot_run(&error))?.status;
    if !status.success() {
        return Ok(exit_code(status));
    }

    let entries = fs::read_dir(scratch.path()).map_err(|error| Scratch::error(&error))?;
    let mut modules: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    modules.retain(|path| path.extension().is_some_and(|extension| extension == "bc"));
    modules.sort();
    if modules.is_empty() {
        let cause = "binade compiled no crate; it leaves those of opt-level 0 alone";
        return Err(Error::new("cargo binade explain", cause));
    }
    let outcomes = in_parallel(None, || Ok(modules.par_iter().map(|it| explain(it)).collect()))?;
    present(outcomes, &presentation)
}

fn explain(bitcode: &Path) -> Result<Vec<Unit>, Error> {
    let mut compilation = Compilation::load(&bitcode.with_extension("json"))?;
    compilation.scratch = bitcode.with_file_name("");
    let mut project = compilation.project()?;
    project.options.is_explaining = true;
    project.options.collect_remarks = true;
    // The build has shown the warnings.
    let findings = compilation.optimize(bitcode, &project)?.findings;
    Ok(vec![Unit::new(findings.remarks, Vec::new(), compilation.sources())])
}

/// binade's options with their values, and the other words. Here `--config` is cargo's.
fn partition(words: &[OsString]) -> (Vec<OsString>, Vec<OsString>) {
    let mut known = Arguments::command();
    known.build();
    let mut ours = Vec::new();
    let mut others = Vec::new();
    let mut words = words.iter().cloned();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let name = text.split('=').next().unwrap_or_default();
        let option = known.get_arguments().find(|option| {
            let longs = option.get_long_and_visible_aliases().unwrap_or_default();
            name.strip_prefix("--").is_some_and(|long| long != "config" && longs.contains(&long))
                || option.get_short().is_some_and(|short| name == format!("-{short}"))
        });
        match option {
            None => others.push(word),
            Some(option) => {
                ours.push(word);
                if option.get_action().takes_values() && name == text {
                    ours.extend(words.next());
                }
            }
        }
    }
    (ours, others)
}
