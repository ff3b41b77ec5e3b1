//! `binade cc`: runs the jobs that clang would, with binade in the middle of each that compiles.

mod compile;
pub mod flang;
mod head_start;
mod job;
mod plan;
mod preprocess;
mod process;
pub mod remarks;
mod response;
mod scratch;
mod split;
pub mod stages;
mod strict;
mod usage;
mod waiting;

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};

use clap::Args;

use self::compile::{Compilation, show};
use self::flang::Flang;
use self::head_start::HeadStart;
pub use self::job::Job;
pub use self::plan::Plan;
pub use self::process::Process;
pub use self::scratch::Scratch;
pub use self::split::{Split, for_reading, is_optimizing};
use self::strict::flushes_subnormals;
use self::usage::UsageReport;
use super::files;
use super::settings::{Carried, Settings};
use super::tell;
use super::trial::{Exchange, Record, Trial};
use super::tuning::{Project, Tuning};
use crate::Error;
use crate::float::FastMath;
use crate::guard::strict::Site;

const EXAMPLES: &str = "\
A link to binade that is named binade-COMPILER, such as binade-clang++-22, is `binade cc COMPILER`.

Examples:
  binade cc clang -O2 -ffast-math -c solver.c
  make CC='binade cc clang' FC='binade cc flang'
  cmake -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_COMPILER_LAUNCHER='binade;cc' ..";

/// Compile with clang or flang, optimizing its floating-point code on the way
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    tuning: Tuning,
    /// clang or flang, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMPILER ARGS")]
    command: Vec<OsString>,
}

/// The compiler that a link named `binade-COMPILER` stands for.
pub fn linked_compiler(program: &OsStr) -> Option<OsString> {
    let compiler = Path::new(program).file_name()?.to_str()?.strip_prefix("binade-")?;
    // A download may well be called `binade-1.0-x86_64`.
    let is_compiler = ["clang", "flang", "cc", "++"].iter().any(|part| compiler.contains(part));
    is_compiler.then(|| compiler.into())
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let driver = response::without_pipes(&Job::new(arguments.command));
    let scratch = Scratch::new()?;
    let tuning = arguments.tuning;
    let (plan, head_start) = match HeadStart::take(&driver, tuning.is_guarded(), scratch.path()) {
        Some((plan, head_start)) => (plan, Some(head_start)),
        None => (Plan::of(&driver, scratch.path())?, None),
    };
    let bisection = Exchange::inherited();
    let is_ours = |job: &Job| {
        Split::of(job, plan.version).is_some()
            || strict::is_relaxed(job, &plan.command)
            || preprocess::writes_source(job)
            || job.last_of(&["-emit-pch", "-emit-module", "-emit-header-unit"]).is_some()
            || bisection.is_some() && job.words.iter().any(flushes_subnormals)
    };
    if !plan.jobs.iter().any(is_ours) {
        drop(head_start);
        drop(scratch);
        return Err(driver.cannot_run(&driver.command().exec()));
    }
    plan::write_database_entry(&driver, &plan)?;
    let trial = bisection.as_ref().map(Exchange::trial).transpose()?.unwrap_or_default();
    Build { plan: &plan, tuning, head_start, scratch, input: None, bisection, trial }.run()
}

struct Build<'p> {
    plan: &'p Plan,
    tuning: Tuning,
    head_start: Option<HeadStart>,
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
        let mut usage = UsageReport::wanted_by(&self.plan.command);
        let is_offloading = self.plan.jobs.iter().any(|job| job.has("-aux-triple"));
        for job in &self.plan.jobs {
            if first_failure.is_some() && is_offloading
                || missing.iter().any(|file| job.arguments().iter().any(|word| word == file))
            {
                missing.extend(job.output());
                continue;
            }
            let outcome = self.run_job(job);
            usage.iter_mut().try_for_each(|usage| usage.add(job))?;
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
        let input = self.input_of(job)?;
        if flang::is_front_end(job) {
            return self.run_flang(job, input.as_deref());
        }
        let mut project = self.project_for(job, input.as_deref())?;
        let job = &self.plan.guarded(job, &mut project);
        if self.plan.is_verbose {
            tell(&job.to_string());
        }
        let Some(split) = Split::of(job, self.plan.version) else {
            return self.run_whole(job.clone(), &project, input.as_deref());
        };
        let mut project = split.complete(project);
        project.options.list_sites = self.bisection.is_some();
        project.scopes.extend(self.trial.scopes.iter().cloned());
        let (input, bisection) = (input.as_deref(), self.bisection.as_ref());
        let compilation =
            Compilation { job, split, project: &project, scratch: &folder, input, bisection };
        let head_start = self.head_start.take();
        let record = |sites| self.record(job.source(), sites, project.settings.as_ref());
        compilation.run(head_start, record)
    }

    fn run_flang(&self, job: &Job, input: Option<&Path>) -> Result<ExitStatus, Error> {
        let source = flang::original_source(job);
        let mut project = self.tuning.project(source.as_deref(), job.directory())?;
        project.options.list_sites = self.bisection.is_some();
        project.scopes.clone_from(&self.trial.scopes);
        let mut flang = Flang::new(job, self.plan, project, self.scratch.path(), input);
        if self.plan.is_verbose {
            tell(&flang.job.to_string());
        }
        let source = source.as_deref().map(Path::as_os_str);
        flang.run(|sites, project| self.record(source, sites, project.settings.as_ref()))
    }

    /// `input` holds the job's source, if that is our standard input.
    fn project_for(&self, job: &Job, input: Option<&Path>) -> Result<Project, Error> {
        let source = job.source().map(Path::new);
        if let Some(file) = input.or(source).filter(|file| file.is_file())
            && job.reads_preprocessed()
            && self.tuning.reads_settings()
            && let Some(carried) = Carried::find(&file.display().to_string(), &files::read(file)?)?
        {
            return Ok(self.tuning.project_with(carried));
        }
        self.tuning.project(source, job.directory())
    }

    fn run_whole(
        &self,
        mut job: Job,
        project: &Project,
        input: Option<&Path>,
    ) -> Result<ExitStatus, Error> {
        let (scratch, settings) = (self.scratch.path(), project.settings.as_ref());
        let may_gain_settings = preprocess::is_under_ccache() && self.tuning.reads_settings();
        if preprocess::writes_source(&job) && (settings.is_some() || may_gain_settings) {
            return preprocess::run(&job, settings, scratch, input);
        }
        if job.words.iter().any(flushes_subnormals) {
            self.record(None, Vec::new(), None)?;
            job.words.retain(|word| !(self.trial.keeps_subnormals && flushes_subnormals(word)));
        }
        // No entry can be followed in a job that cannot be cut, so all of it is kept strict.
        if is_optimizing(&job)
            && Split::at_any_level(&job, self.plan.version).is_some()
            && (settings.is_some_and(Settings::has_entries) || !project.scopes.is_empty())
        {
            job = strict::strict(&job, &self.plan.command, FastMath::empty())
                .with_options(["-ffp-contract=off"]);
        }
        job.run(scratch, input)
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
