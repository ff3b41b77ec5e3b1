//! `binade cc`: runs the jobs that clang would, with binade in the middle of each that compiles.

mod job;
mod plan;
mod scratch;
mod split;

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus, Output};

use clap::Args;

pub use self::job::Job;
pub use self::plan::Plan;
pub use self::scratch::Scratch;
pub use self::split::Split;
use super::tuning::Tuning;
use super::{in_parallel, tell};
use crate::passes::Findings;
use crate::{Error, Options};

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
    if !plan.jobs.iter().any(|job| Split::of(job, plan.version).is_some()) {
        drop(scratch);
        return Err(driver.cannot_run(&driver.command().exec()));
    }
    let mut build =
        Build { plan: &plan, options: arguments.tuning.options(), scratch, input: None };
    plan::write_database_entry(&driver)?;
    build.run()
}

struct Build<'p> {
    plan: &'p Plan,
    options: Options,
    scratch: Scratch,
    /// Standard input, once a job has asked for it. That job may have to run again.
    input: Option<tempfile::NamedTempFile>,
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
            if self.plan.is_verbose {
                tell(&job.to_string());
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
        let Some(split) = Split::of(job, self.plan.version) else { return job.run(&folder) };
        let input = self.input_of(job)?;
        let ir = folder.join("module.ll");
        let front = split.front_end(&ir).capture(&folder, input.as_deref())?;
        if !front.status.success() {
            return Ok(replay(&front));
        }
        let findings = self.optimize(&split, &ir).inspect_err(|_| show(&front.stderr))?;

        let back_end = split.back_end(&findings);
        let mut back = back_end.capture(&folder, Some(&ir))?;
        let has_failed = back.status.code().is_some_and(|code| code != 0);
        if has_failed || memchr::memmem::find(&back.stderr, b"warning: ").is_some() {
            // Only a whole compilation can point into the source, as for bad inline assembly.
            let whole =
                job.with_output(&folder.join("unused")).capture(&folder, input.as_deref())?;
            if !whole.status.success() {
                return Ok(replay(&whole));
            }
            // That has replaced side files, such as split debug information.
            back = back_end.capture(&folder, Some(&ir))?;
            if !back.status.success() {
                return Ok(replay(&back));
            }
            if whole.stderr != front.stderr {
                return Ok(replay(&Output { stderr: whole.stderr, ..back }));
            }
        }
        replay(&front);
        Ok(replay(&back))
    }

    /// Rewrites the file `ir` in place.
    fn optimize(&self, split: &Split, ir: &Path) -> Result<Findings, Error> {
        let options = split.options(&self.options);
        in_parallel(None, || {
            let mut module = split.read(ir)?;
            let findings = module.run(&options)?;
            findings.printed.lines().for_each(tell);
            let written = std::fs::File::create(ir).and_then(|file| module.write(file));
            written.map(|()| findings).map_err(|error| Scratch::error(&error))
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

/// Passes on what a job wrote.
fn replay(output: &Output) -> ExitStatus {
    show(&output.stderr);
    let written = io::stdout().write_all(&output.stdout).and_then(|()| io::stdout().flush());
    if written.is_ok() { output.status } else { ExitStatus::from_raw(1 << 8) }
}

fn show(diagnostics: &[u8]) {
    // If standard error is closed, there is nobody left to tell.
    let _ = io::stderr().write_all(diagnostics);
}
