//! The user's build tree, and how to bring it to any trial with the least recompiling.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::process::{Outcome, Shell};
use super::suspects::{self, Lines, Suspects};
use super::{Stop, stop};
use crate::Error;
use crate::cli::sources::short_name;
use crate::cli::trial::{Exchange, Trial};
use crate::float::FastMath;
use crate::guard::strict::Scope;

/// The jobs that compile one source, or all the links that flush subnormals.
#[derive(Default)]
struct Unit {
    outputs: BTreeSet<PathBuf>,
    suspects: Suspects,
    /// Those that are strict in the outputs; `None` while that is unknown.
    strict: Option<Suspects>,
    /// Whether only the test's command compiles it, as `cargo test` does its own programs.
    is_of_test: bool,
}

impl Unit {
    fn awaits_build(&self) -> bool {
        self.strict.is_none() && !self.is_of_test
    }
}

pub struct Tree<'a> {
    shell: &'a Shell,
    exchange: &'a Exchange,
    command: &'a str,
    limit: Option<Duration>,
    units: BTreeMap<Option<PathBuf>, Unit>,
    /// What was last announced as strict; `None` for everything.
    trial: Option<Suspects>,
    /// Whether the build overlooks a missing output, as libtool's does, whose targets are others.
    needs_touching: bool,
    pub lines: Lines,
    /// The `binade.toml` that compilations read.
    pub settings: Option<PathBuf>,
}

impl<'a> Tree<'a> {
    pub fn new(
        shell: &'a Shell,
        exchange: &'a Exchange,
        command: &'a str,
        limit: Option<Duration>,
    ) -> Self {
        let (units, lines, settings) = Default::default();
        Tree {
            shell,
            exchange,
            command,
            limit,
            units,
            trial: None,
            needs_touching: false,
            lines,
            settings,
        }
    }

    /// Builds with everything strict.
    pub fn survey(&mut self) -> Result<(), Stop> {
        let scopes = vec![(Scope::default(), FastMath::all())];
        self.exchange.announce(&Trial { scopes, keeps_subnormals: true })?;
        let outcome = self.run()?;
        self.check(outcome)?;
        if self.units.keys().all(Option::is_none) {
            return Err(stop(
                "the build compiled nothing through `binade cc`; clean it first, and check that \
                 it has `binade cc clang` as its compiler, and -O1 or higher, or is \
                 `cargo binade` with --release",
            ));
        }
        Ok(())
    }

    /// All that can be made strict in what has been compiled.
    pub fn suspects(&self) -> Suspects {
        self.units.values().flat_map(|unit| unit.suspects.iter().cloned()).collect()
    }

    /// Builds with only `strict` strict, and gives the number of files that had to be compiled.
    pub fn build(&mut self, strict: &Suspects) -> Result<usize, Stop> {
        self.exchange.announce(&suspects::trial(strict))?;
        self.trial = Some(strict.clone());
        let stale = self.invalidate(strict);
        if !self.units.values().any(Unit::awaits_build) {
            return Ok(stale);
        }
        let mut outcome = self.run()?;
        if !self.needs_touching && outcome != Outcome::TimedOut && self.overlooked().is_some() {
            self.needs_touching = true;
            self.invalidate(strict);
            outcome = self.run()?;
        }
        self.check(outcome)?;
        match self.overlooked() {
            None => Ok(stale),
            Some(name) => Err(stop(format!(
                "the build does not make {name} again when that is out of date; turn off any cache \
                 but ccache, or make the --build command clean first"
            ))),
        }
    }

    /// Makes sure that no later build keeps what differs from `strict`. Gives how many sources do.
    pub fn invalidate(&mut self, strict: &Suspects) -> usize {
        // A source may have been a passing test of `configure`.
        self.units.retain(|source, _| source.as_ref().is_none_or(|source| source.exists()));
        let mut count = 0;
        for (source, unit) in &mut self.units {
            if unit.strict.take_if(|built| *built != &unit.suspects & strict).is_some()
                || unit.strict.is_none()
            {
                count += usize::from(source.is_some());
                // Whether this had its effect shows in what the build then compiles.
                for output in unit.outputs.iter().filter(|output| output.is_file()) {
                    let _ = fs::remove_file(output);
                }
                if let Some(source) = source.as_ref().filter(|_| self.needs_touching) {
                    let _ =
                        File::open(source).and_then(|file| file.set_modified(SystemTime::now()));
                }
            }
        }
        count
    }

    fn run(&mut self) -> Result<Outcome, Stop> {
        // Even an interrupted build has left objects behind.
        let outcome = self.shell.run(self.command, self.limit);
        self.take_records(false)?;
        Ok(outcome?)
    }

    /// Learns what the last command compiled.
    pub fn take_records(&mut self, is_of_test: bool) -> Result<(), Error> {
        let strict = self.trial.as_ref();
        for record in self.exchange.take_records()? {
            let found = self.lines.learn(&record);
            let unit =
                self.units.entry(record.source).or_insert(Unit { is_of_test, ..Unit::default() });
            unit.outputs.extend(record.outputs);
            unit.suspects.extend(found);
            unit.strict = Some(&unit.suspects & strict.unwrap_or(&unit.suspects));
            self.settings = self.settings.take().or(record.settings);
        }
        Ok(())
    }

    fn check(&self, outcome: Outcome) -> Result<(), Stop> {
        let problem = match outcome {
            Outcome::Passed => return Ok(()),
            Outcome::Failed => "the build failed",
            Outcome::TimedOut => "the build took longer than --build-timeout",
        };
        Err(stop(problem).after(self.shell))
    }

    fn overlooked(&self) -> Option<String> {
        let (source, unit) = self.units.iter().find(|(_, unit)| unit.awaits_build())?;
        Some(
            unit.outputs
                .first()
                .or(source.as_ref())
                .map_or_else(String::new, |path| short_name(path)),
        )
    }
}
