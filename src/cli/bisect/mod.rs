//! `binade bisect`: finds the source lines on which fast-math breaks a test.
//!
//! Each trial rebuilds the `tree` with some `suspects` strict, and `search` chooses the next.

mod process;
mod search;
mod suspects;
mod tree;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use strum::IntoEnumIterator;

use self::process::{Outcome, Shell};
use self::suspects::{Level, Suspect, Suspects};
use self::tree::Tree;
use super::cc::Scratch;
use super::settings::{self, Settings};
use super::sources::short_name;
use super::trial::{Exchange, FOLDER_VARIABLE};
use super::tuning::CONFIG_VARIABLE;
use super::{files, printable, tell};
use crate::Error;

const EXAMPLES: &str = "\
Start from a clean tree that builds with `binade cc` and its usual fast-math options.

Examples:
  binade bisect --build 'make -j4' --test 'make check'
  binade bisect --build 'cmake --build build' --test 'ctest --test-dir build' --timeout 60 --write
  binade bisect --build 'cargo binade build --release' --test 'cargo binade test --release'";

/// Find the source lines on which fast-math breaks a test
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The shell command that builds the project through `binade cc` or `cargo binade`
    #[arg(long, value_name = "CMD")]
    build: String,
    /// The shell command that exits with 0 if the results are right
    #[arg(long, value_name = "CMD")]
    test: String,
    /// A test that runs longer has failed [default: 10 s more than 10 times the strict run]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Stop if a build runs longer [default: no limit]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    build_timeout: Option<Duration>,
    /// How often to test the strict, the relaxed and the final build, to notice a flaky test
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Add what was found to binade.toml
    #[arg(long)]
    write: bool,
    /// The project's settings [default: the binade.toml that the build reads, or a new one here]
    #[arg(long, value_name = "FILE", env = CONFIG_VARIABLE)]
    config: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number above 0")
}

/// Why a bisection cannot go on, after what the command at fault wrote.
struct Stop {
    output: Vec<String>,
    error: Error,
}

fn stop(cause: impl std::fmt::Display) -> Stop {
    Error::new("bisect", cause).into()
}

impl Stop {
    fn after(self, shell: &Shell) -> Stop {
        Stop { output: shell.last_words(), ..self }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop { output: Vec::new(), error }
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let folder =
        tempfile::TempDir::with_prefix("binade-").map_err(|error| Scratch::error(&error))?;
    let exchange = Exchange::create(folder.path())?;
    let mut shell =
        Shell::new(folder.path().join("log")).map_err(|error| Error::new("bisect", error))?;
    if let Some(path) = &arguments.config {
        shell.variables.push((CONFIG_VARIABLE, Settings::read(path)?.path().into()));
    }
    // A cache would serve another trial's object, and another machine could not see the trial.
    shell.variables.extend([
        (FOLDER_VARIABLE, exchange.folder().into()),
        ("CCACHE_DISABLE", "1".into()),
        ("DISTCC_HOSTS", "localhost".into()),
    ]);

    let style =
        ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("a valid template");
    let mut bisection = Bisection {
        arguments: &arguments,
        shell: &shell,
        tree: Tree::new(&shell, &exchange, &arguments.build, arguments.build_timeout),
        limit: arguments.timeout,
        outcomes: BTreeMap::new(),
        builds: 0,
        progress: ProgressBar::new_spinner().with_style(style),
    };
    bisection.progress.enable_steady_tick(Duration::from_millis(120));
    let outcome = bisection.run();
    bisection.progress.finish_and_clear();
    if bisection.tree.invalidate(&Suspects::new()) > 0 {
        tell("note: the objects of unfinished trials have been removed; build again");
    }
    if let Some(signal) = shell.signal() {
        drop(folder);
        // It does not return for the signals that the shell catches.
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    outcome.map(|()| ExitCode::SUCCESS).map_err(|Stop { output, error }| {
        output.iter().for_each(|line| tell(&format!("  | {}", printable(line))));
        error
    })
}

struct Bisection<'a> {
    arguments: &'a Arguments,
    shell: &'a Shell,
    tree: Tree<'a>,
    /// For one run of the test.
    limit: Option<Duration>,
    /// Whether the test passes, by what is strict.
    outcomes: BTreeMap<Suspects, bool>,
    builds: usize,
    progress: ProgressBar,
}

impl Bisection<'_> {
    fn run(&mut self) -> Result<(), Stop> {
        let mut strict = self.check_both_ends()?;
        for level in Level::iter() {
            let groups = self.tree.lines.groups(&strict, level);
            let union = |kept: &BTreeSet<usize>| -> Suspects {
                kept.iter().flat_map(|&index| groups[index].iter().cloned()).collect()
            };
            let (count, name) = (groups.len(), <&str>::from(level));
            strict = union(&search::minimize(count, |kept| {
                self.passes(&union(kept), &format!("{} of {count} {name}s strict", kept.len()))
            })?);
        }
        let label = "only what was found strict";
        self.build(&strict, label)?;
        if !self.passes_each_time(label)? {
            return Err(self.flaky());
        }
        self.conclude(&strict)
    }

    /// Gives all suspects, if the test passes with them strict and fails with none.
    fn check_both_ends(&mut self) -> Result<Suspects, Stop> {
        self.progress.set_message("building with everything strict");
        self.tree.survey()?;
        self.builds = 1;
        let start = Instant::now();
        let passes = self.passes_each_time("everything strict")?;
        let all = self.tree.suspects();
        if all.is_empty() {
            return Err(stop(
                "the build has no fast-math flag to remove; give it the options that break the test",
            ));
        }
        if !passes {
            return Err(stop(
                "the test fails even with every flag removed. It may fail without fast-math too; \
                 depend on errno, or under --no-guard on `__FAST_MATH__` or -fcx-limited-range; or \
                 use objects that were not rebuilt, in which case clean first",
            )
            .after(self.shell));
        }
        let usual = start.elapsed() / self.arguments.repeat;
        self.limit.get_or_insert(10 * usual + Duration::from_secs(10));

        self.build(&Suspects::new(), "nothing strict")?;
        if self.passes_each_time("nothing strict")? {
            return Err(stop(
                "the test passes with all flags in place, so there is nothing to find",
            ));
        }
        self.outcomes.extend([(all.clone(), true), (Suspects::new(), false)]);
        Ok(all)
    }

    fn conclude(&mut self, culprits: &Suspects) -> Result<(), Stop> {
        let entries = verdict::entries(culprits);
        let path = self.arguments.config.clone().or(self.tree.settings.clone());
        let path = path.unwrap_or_else(|| Path::new(".").join(settings::FILE_NAME));
        let path = std::path::absolute(&path).unwrap_or(path);
        let is_writing = self.arguments.write && !entries.is_empty();
        let mut text = verdict::describe(culprits, &entries, &self.tree.lines);
        if !is_writing && !entries.is_empty() {
            text += &verdict::offer(&path, &entries);
        }
        self.progress.suspend(|| files::print(text))?;
        if is_writing {
            settings::add_entries(&path, &entries)?;
            self.say(&format!(
                "added {} to {}",
                counted(entries.len(), "entry", "entries"),
                short_name(&path)
            ));
        }
        // The tree is left as an ordinary build would now make it.
        self.build(&Suspects::new(), "your own settings")?;
        if is_writing
            && !culprits.contains(&Suspect::Flushing)
            && self.test("your own settings")? != Outcome::Passed
        {
            let name = short_name(&path);
            return Err(stop(format!(
                "the build does not follow {name}; move it above the sources, or set {CONFIG_VARIABLE}"
            )));
        }
        Ok(())
    }

    fn passes(&mut self, strict: &Suspects, label: &str) -> Result<bool, Stop> {
        if let Some(&known) = self.outcomes.get(strict) {
            return Ok(known);
        }
        let compiled = counted(self.build(strict, label)?, "file", "files");
        let passes = self.test(&format!("{label}, {compiled} compiled"))? == Outcome::Passed;
        self.outcomes.insert(strict.clone(), passes);
        Ok(passes)
    }

    fn build(&mut self, strict: &Suspects, label: &str) -> Result<usize, Stop> {
        self.progress.set_message(format!("building with {label}"));
        self.builds += 1;
        self.tree.build(strict)
    }

    fn test(&mut self, label: &str) -> Result<Outcome, Stop> {
        let outcome = self.test_quietly(label)?;
        let result = match outcome {
            Outcome::Passed => "passes",
            Outcome::Failed => "fails",
            Outcome::TimedOut => "runs out of time",
        };
        self.say(&format!("[{}] {label}: the test {result}", self.builds));
        Ok(outcome)
    }

    fn test_quietly(&mut self, label: &str) -> Result<Outcome, Error> {
        self.progress.set_message(format!("testing with {label}"));
        let outcome = self.shell.run(&self.arguments.test, self.limit);
        self.tree.take_records(true).and(outcome)
    }

    fn passes_each_time(&mut self, label: &str) -> Result<bool, Stop> {
        let passes = self.test(label)? == Outcome::Passed;
        for _ in 1..self.arguments.repeat {
            if (self.test_quietly(label)? == Outcome::Passed) != passes {
                return Err(self.flaky());
            }
        }
        Ok(passes)
    }

    fn flaky(&self) -> Stop {
        stop("the test is flaky: it both passes and fails on the same build").after(self.shell)
    }

    fn say(&self, line: &str) {
        self.progress.suspend(|| tell(&printable(line)));
    }
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
