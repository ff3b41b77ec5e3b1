//! One job that compiles: clang's front end, binade, and clang's back end.

use std::fs;
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, Output};

use super::job::Waiting;
use super::stages::{self, Staged};
use super::{Job, Split};
use crate::Error;
use crate::cli::trial::Exchange;
use crate::cli::tuning::Project;
use crate::cli::{files, in_parallel, tell, warn};
use crate::guard::strict::Site;

pub struct Compilation<'a> {
    pub job: &'a Job,
    pub split: Split<'a>,
    pub project: &'a Project,
    pub scratch: &'a Path,
    /// A copy of our standard input, if that is the source.
    pub input: Option<&'a Path>,
    pub bisection: Option<&'a Exchange>,
}

impl Compilation<'_> {
    /// `record` gets the lines that have flags, if the project lists them.
    pub fn run(
        &self,
        record: impl FnOnce(Vec<Site>) -> Result<(), Error>,
    ) -> Result<ExitStatus, Error> {
        // Starting is most of clang's time on a small file, so both halves start at once.
        let started = self.split.back_end(self.project).start(self.scratch)?;
        let ir = self.scratch.join("module.ll");
        let mut front =
            self.split.front_end(&ir, self.project).capture(self.scratch, self.input)?;
        if !front.status.success() {
            return Ok(replay(&front));
        }
        let staged =
            in_parallel(None, || stages::run(&self.split, self.project, &ir, self.scratch));
        let Staged { module, findings, warnings, simplifier } =
            staged.inspect_err(|_| show(&front.stderr))?;
        warnings.iter().for_each(|warning| warn(warning));
        findings.printed.lines().for_each(tell);
        if let Some(simplifier) = simplifier {
            if !simplifier.status.success() {
                show(&front.stderr);
                return Ok(replay(&simplifier));
            }
            front.stderr.extend(simplifier.stderr);
        }
        let text: String = module.ir().runs().collect();
        let back_end = self.split.back_end(self.project);
        record(findings.sites)?;

        let kept = self.bisection.zip(self.job.output()).map(|(bisection, output)| {
            let words: Vec<_> = back_end.words.iter().filter(|&word| word != output).collect();
            (bisection.object((words, &text)), Path::new(output))
        });
        if kept.as_ref().is_some_and(|(object, output)| fs::copy(object, output).is_ok()) {
            return Ok(replay(&front));
        }
        let started =
            if started.job == back_end { started } else { back_end.start(self.scratch)? };
        let status = self.finish(front, started, text.as_bytes())?;
        if let Some((object, output)) =
            kept.filter(|(_, output)| status.success() && output.is_file())
        {
            let bytes = files::read(output)?;
            files::replace(&object, |out| out.write_all(&bytes))?;
        }
        Ok(status)
    }

    fn finish(&self, front: Output, back_end: Waiting, ir: &[u8]) -> Result<ExitStatus, Error> {
        let job = back_end.job.clone();
        let mut back = back_end.feed(ir)?;
        let has_failed = back.status.code().is_some_and(|code| code != 0);
        if has_failed || memchr::memmem::find(&back.stderr, b"warning: ").is_some() {
            // Only a whole compilation can point into the source, as for bad inline assembly.
            let whole = self.job.with_output(&self.scratch.join("unused"));
            let whole = whole.capture(self.scratch, self.input)?;
            if !whole.status.success() {
                return Ok(replay(&whole));
            }
            // That has replaced side files, such as split debug information.
            back = job.start(self.scratch)?.feed(ir)?;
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
}

/// Passes on what a job wrote.
fn replay(output: &Output) -> ExitStatus {
    show(&output.stderr);
    let written = io::stdout().write_all(&output.stdout).and_then(|()| io::stdout().flush());
    if written.is_ok() { output.status } else { ExitStatus::from_raw(1 << 8) }
}

pub fn show(diagnostics: &[u8]) {
    // If standard error is closed, there is nobody left to tell.
    let _ = io::stderr().write_all(diagnostics);
}
