//! The command line. All files, processes and terminals are handled here.

mod assemble;
mod cc;
mod check;
mod database;
mod explain;
mod files;
mod opt;
mod rules;
mod summary;
mod tuning;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use annotate_snippets::Renderer;
use clap::{Parser, Subcommand};

use crate::Error;

/// A floating-point and math-library optimizer for LLVM IR.
#[derive(Parser)]
#[command(
    name = "binade",
    version,
    after_help = "Exit codes: 0 success; 1 bad input or a failed check; 2 wrong usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Opt(opt::Arguments),
    Cc(cc::Arguments),
    Explain(explain::Arguments),
    Check(check::Arguments),
    Rules(rules::Arguments),
}

pub fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if let Some(compiler) = arguments.first().and_then(|program| cc::linked_compiler(program)) {
        arguments.splice(..1, ["binade".into(), "cc".into(), compiler]);
    }
    if arguments.get(1).is_some_and(|command| command == "opt") {
        opt::accept_single_dashes(&mut arguments[2..]);
    }
    let outcome = match Cli::parse_from(arguments).command {
        Command::Opt(arguments) => opt::run(arguments),
        Command::Cc(arguments) => cc::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Rules(arguments) => rules::run(arguments),
    };
    outcome.unwrap_or_else(|error| {
        tell(&error.render(&Renderer::styled()));
        ExitCode::FAILURE
    })
}

/// Writes a line to standard error, in colour if that is a terminal.
fn tell(line: &str) {
    // If standard error is closed, there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// Runs `work` with `jobs` threads at its disposal, or one for each core.
fn in_parallel<T: Send>(
    jobs: Option<std::num::NonZeroUsize>,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(jobs.map_or(0, usize::from))
        .stack_size(16 << 20)
        .build();
    pool.map_err(|error| Error::new("--jobs", error))?.install(work)
}
