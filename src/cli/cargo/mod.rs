//! `cargo binade`: runs cargo with binade between rustc's front end and LLVM.
//!
//! One program has three roles. The user's command makes a [`Setup`] and starts cargo. cargo starts
//! the [`wrapper`] in place of rustc, and has it write bitcode. rustc starts the [`linker`] in place
//! of the real one. Those two turn that bitcode into objects, in a [`compilation`].

mod archive;
mod compilation;
mod explain;
mod linker;
mod llvm;
mod rustc;
mod setup;
mod wrapper;

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{ExitCode, ExitStatus};

use clap::Parser;

use self::setup::Setup;
use super::tuning::Tuning;
use crate::Error;

/// What cargo looks for on the path, and is then given as its wrapper of rustc.
const PROGRAM: &str = "cargo-binade";

const EXAMPLES: &str = "\
Math calls may be 4 ULP off, or --max-ulp. Only optimized code is changed, as with --release.

Examples:
  cargo binade build --release
  cargo binade --split-sums run --release
  cargo binade test --release
  cargo binade explain --format html -o report.html";

/// Run cargo, optimizing the floating-point code of a workspace and its dependencies
#[derive(Parser)]
#[command(name = PROGRAM, bin_name = "cargo binade", version, after_help = EXAMPLES)]
#[command(mut_arg("split_sums", |it| it.help("Let sums over loops be split into partial sums")))]
#[command(mut_arg("max_ulp", |it| it.help("Let math calls be this many ULP off [default: 4]")))]
#[command(mut_arg("config", |it| it.help("The settings [default: the nearest binade.toml]")))]
#[command(mut_arg("no_guard", |it| it.hide(true)))]
struct Arguments {
    #[command(flatten)]
    tuning: Tuning,
    /// `explain`, or a command of cargo's such as `build`, `run`, `test` or `bench`
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    #[arg(value_name = "COMMAND ARGS")]
    command: Vec<OsString>,
}

/// `None` unless this process, which has these `words` as its command line, has one of the roles.
pub fn run(words: &[OsString]) -> Option<Result<ExitCode, Error>> {
    let (program, rest) = words.split_first()?;
    let program = Path::new(program);
    if let Some(folder) = linker::folder_of(program) {
        return Some(linker::run(&folder, rest));
    }
    program.ends_with(PROGRAM).then(|| match rest {
        [first, ..] if first == "binade" => start(program, rest),
        [_, ..] if setup::is_inherited() => wrapper::run(rest),
        _ => start(program, words),
    })
}

/// The user's own command. The first of its `words` is its name.
fn start(wrapper: &Path, words: &[OsString]) -> Result<ExitCode, Error> {
    let Arguments { tuning, command } = Arguments::parse_from(words);
    if command[0] == "explain" {
        return explain::run(wrapper, &words[1..words.len() - command.len()], &command[1..]);
    }
    let (cargo, mut command) = Setup::new(tuning, &command)?.cargo(wrapper, &command)?;
    Err(cargo.cannot_run(&command.exec()))
}

fn exit_code(status: ExitStatus) -> ExitCode {
    ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}
