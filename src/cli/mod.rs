//! The command line. All files, processes and terminals are handled here.

mod assemble;
mod bisect;
mod cargo;
mod cc;
mod check;
mod database;
mod explain;
mod files;
mod opt;
mod rules;
mod settings;
mod sources;
mod summary;
mod trial;
mod tuning;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use annotate_snippets::Renderer;
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::Error;
use crate::error::printable;

const EXAMPLES: &str = "\
Examples:
  make CC='binade cc clang' CFLAGS='-O2 -ffast-math'
  cargo binade build --release
  binade explain solver.c -- clang -O2 -ffast-math
  binade bisect --build make --test 'make check'

Exit codes: 0 success; 1 bad input or a failed check; 2 wrong usage. `cc` passes on the compiler's.
NO_COLOR turns colours off.";

/// A floating-point and math-library optimizer for LLVM IR.
#[derive(Parser)]
#[command(name = "binade", version, after_help = EXAMPLES)]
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
    Bisect(bisect::Arguments),
    Rules(rules::Arguments),
    Completions(Completions),
}

/// Write a script that completes binade's commands and options in a shell
#[derive(Args)]
#[command(after_help = "\
Examples:
  binade completions bash > ~/.local/share/bash-completion/completions/binade
  binade completions fish > ~/.config/fish/completions/binade.fish")]
struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    fn run(self) -> Result<ExitCode, Error> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "binade", &mut script);
        files::print(&script).map(|()| ExitCode::SUCCESS)
    }
}

/// Runs the `binade` command on the arguments of this process.
pub fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if let Some(outcome) = cargo::run(&arguments) {
        return conclude(outcome);
    }
    if let Some(compiler) = arguments.first().and_then(|program| cc::linked_compiler(program)) {
        arguments.splice(..1, ["binade".into(), "cc".into(), compiler]);
    }
    if arguments.get(1).is_some_and(|command| command == "opt") {
        opt::accept_single_dashes(&mut arguments[2..]);
    }
    conclude(match Cli::parse_from(arguments).command {
        Command::Opt(arguments) => opt::run(arguments),
        Command::Cc(arguments) => cc::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Bisect(arguments) => bisect::run(arguments),
        Command::Rules(arguments) => rules::run(arguments),
        Command::Completions(completions) => completions.run(),
    })
}

fn conclude(outcome: Result<ExitCode, Error>) -> ExitCode {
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

fn warn(message: &str) {
    tell(&format!("warning: {}", printable(message)));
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
