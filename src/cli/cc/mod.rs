//! `binade cc`: runs the jobs that clang would, with binade in the middle of each that compiles.

mod compile;
mod job;
mod plan;
mod scratch;
mod split;
pub mod stages;
mod strict;

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};

use clap::Args;

use self::compile::{Compilation, show};
pub use self::job::Job;
pub use self::plan::Plan;
pub use self::scratch::Scratch;
pub use self::split::{Split, for_reading, is_optimizing};
use self::strict::flushes_subnormals;
use super::settings::Settings;
use super::tell;
use super::trial::{Exchange, Record, Trial};
use super::tuning::Tuning;
use crate::Error;
use crate::guard::strict::Site;

const EXAMPLES: &str = "\
A link to binade that is named binade-COMPILER, such as binade-clang++-22, is `binade cc COMPILER`.

Examples:
  binade cc clang -O2 -ffast-math -c solver.c
  make CC='binade cc clang'
  cmake -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_COMPILER_LAUNCHER='binade;cc' ..";

/// Compile with clang, optimizing its floating-point code on the way
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    tuning: Tuning,
    /// clang, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMPILER ARGS")]
    command: Vec<OsString>,
}

/// The compiler that a link named `binade-COMPILER` stands for.
pub fn linked_compiler(program: &OsStr) -> Option<OsString> {
    let compiler = Path::new(program).file_name()?.to_str()?.strip_prefix("binade-")?;
    // A download may well be called `binade-1.0-x86_64`.
    let is_compiler = ["clang", "cc", "++"].iter().any(|part| compiler.contains(part));
    is_compiler.then(|| compiler.into())
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let driver = Job::new(arguments.command);
    let scratch = Scratch::new()?;
    let plan = Plan::of(&driver, scratch.path())?;
    let bisection = Exchange::inherited();
    let is_ours = |job: &Job| {
        Split::of(job, plan.version).is_some()
            || strict::is_relaxed(job, &driver)
            || job.last_of(&["-emit-pch", "-emit-module", "-emit-header-unit"]).is_some()
            || bisection.is_some() && job.words.iter().any(flushes_subnormals)
    };
    if !plan.jobs.iter().any(is_ours) {
        drop(scratch);
        return Err(driver.cannot_run(&driver.command().exec()));
    }
    plan::write_database_entry(&driver)?;
    let trial = bisection.as_ref().map(Exchange::trial).transpose()?.unwrap_or_default();
    let tuning = arguments.tuning;
    Build { driver: &driver, plan: &plan, tuning, scratch, input: None, bisection, trial }.run()
}

struct Build<'p> {
    driver: &'p Job,
    plan: &'p Plan,
    tuning: Tuning,
    scratch: Scratch,
    /// Standard input, once a job has asked for it. That job may have to run again.
    input: Option<tempfile::NamedTempFile>,
    bisection: Option<Exchange>,
    trial: Trial,
}

impl Build<'_> {
    /// As in clang, a failure stops only the jobs that need its output, and the first one counts.
    fn run(&mut self) -> Result<ExitCode, Error> {
        show(&self.plan.messages);
        let (mut missing, mut first_failure) = (Vec::<&OsStr>::new(), None);
        let is_offloading = self.plan.jobs.iter().any(|job| job.has("-aux-triple"));
        for job in &self.plan.jobs {
            if first_failure.is_some() && is_offloading
                || missing.iter().any(|file| job.arguments().iter().any(|word| word == file))
            {
                missing.extend(job.output());
                continue;
            }
            let outcome = self.run_job(job);
            if !outcome.as_ref().is_ok_and(ExitStatus::success) {
                job.remove_output();
                missing.extend(job.output());
                first_failure = first_failure.or(Some(self.report_failure(job, outcome?)));
            }
        }
        Ok(first_failure.unwrap_or(ExitCode::SUCCESS))
    }

    fn report_failure(&self, job: &Job, status: ExitStatus) -> ExitCode {
        let driver = &self.plan.driver_name;
        match status.code() {
            Some(1) if job.is_clang() => {}
            Some(code) => tell(&format!(
                "{driver}: error: {} command failed with exit code {code} (use -v to see invocation)",
                job.role()
            )),
            None => tell(&format!("{driver}: error: {} command failed: {status}", job.role())),
        }
        ExitCode::from(
            status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
        )
    }

    fn run_job(&mut self, job: &Job) -> Result<ExitStatus, Error> {
        let folder = self.scratch.path().to_owned();
        job.prepare_output_in(&folder)?;
        let mut project = self.tuning.project(job.source().map(Path::new), job.directory())?;
        let job = &self.plan.guarded(job, self.driver, &mut project);
        if self.plan.is_verbose {
            tell(&job.to_string());
        }
        let Some(split) = Split::of(job, self.plan.version) else {
            let mut job = job.clone();
            if job.words.iter().any(flushes_subnormals) {
                self.record(None, Vec::new(), None)?;
                job.words.retain(|word| !(self.trial.keeps_subnormals && flushes_subnormals(word)));
            }
            return job.run(&folder);
        };
        let mut project = split.complete(project);
        project.options.list_sites = self.bisection.is_some();
        project.scopes.clone_from(&self.trial.scopes);
        let input = self.input_of(job)?;
        let (input, bisection) = (input.as_deref(), self.bisection.as_ref());
        let compilation =
            Compilation { job, split, project: &project, scratch: &folder, input, bisection };
        let record = |sites| self.record(job.source(), sites, project.settings.as_ref());
        compilation.run(record)
    }

    /// Tells a bisection of a job before it writes anything, as it may be interrupted.
    fn record(
        &self,
        source: Option<&OsStr>,
        mut sites: Vec<Site>,
        settings: Option<&Settings>,
    ) -> Result<(), Error> {
        let Some(bisection) = &self.bisection else { return Ok(()) };
        let absolute = |file: &OsStr| std::path::absolute(file).unwrap_or_else(|_| file.into());
        let outputs = self.plan.jobs.iter().filter_map(Job::output).map(absolute);
        sites.sort_unstable();
        sites.dedup();
        bisection.record(&Record {
            source: source.map(absolute),
            outputs: outputs.filter(|file| !file.starts_with(self.scratch.path())).collect(),
            sites,
            settings: settings.map(|settings| settings.path().to_owned()),
        })
    }

    fn input_of(&mut self, job: &Job) -> Result<Option<PathBuf>, Error> {
        if job.source() != Some(OsStr::new("-")) {
            return Ok(None);
        }
        if self.input.is_none() {
            let save = || {
                let mut file = tempfile::NamedTempFile::new_in(self.scratch.path())?;
                io::copy(io::stdin().lock().by_ref(), &mut file).map(|_| file)
            };
            self.input = Some(save().map_err(|error| Scratch::error(&error))?);
        }
        Ok(self.input.as_ref().map(|file| file.path().to_owned()))
    }
}
