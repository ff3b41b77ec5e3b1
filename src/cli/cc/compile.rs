//! One job that compiles: clang's front end, binade, and clang's back end.

use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, Output};

use super::head_start::{self, HeadStart};
use super::waiting::Waiting;
use super::{Job, Scratch, Split, remarks, stages, strict};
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
        head_start: Option<HeadStart>,
        record: impl FnOnce(Vec<Site>) -> Result<(), Error>,
    ) -> Result<ExitStatus, Error> {
        let overlay = self.split.write_overlay(self.scratch).map_err(|it| Scratch::error(&it))?;
        // Starting is most of clang's time on a small file, so both halves start at once.
        let started =
            Waiting::for_ir(self.split.back_end(false, overlay.as_deref()), self.scratch)?;
        let ir = self.scratch.join(head_start::IR_FILE);
        let front_end = self.split.front_end(&ir, self.project);
        let front = match head_start.and_then(|driver| driver.resume_as(&front_end)) {
            Some(resumed) => resumed?,
            None => front_end.capture(self.scratch, self.input)?,
        };
        if !front.status.success() {
            return Ok(replay(&front));
        }
        let staged = in_parallel(threads_for(&ir), || {
            stages::run(&self.split, self.project, &ir, self.scratch)
        });
        let staged = staged.inspect_err(|_| show(&front.stderr))?;
        let carried = self.project.carried.iter().flat_map(|carried| &carried.warnings);
        carried.chain(&staged.warnings).for_each(|warning| warn(warning));
        staged.findings.printed.lines().for_each(tell);
        if let Some(failed) = staged.simplifier.as_ref().filter(|it| !it.status.success()) {
            return self.fail(&front, failed);
        }
        let text = staged.text();
        let back_end = self.split.back_end(staged.simplifier.is_some(), overlay.as_deref());
        record(staged.findings.sites)?;

        let kept = self.bisection.zip(self.job.output()).map(|(bisection, output)| {
            let words = back_end.without(&[&["-o", "-ivfsoverlay"]]).words;
            (bisection.object((words, &text)), Path::new(output))
        });
        if kept.as_ref().is_some_and(|(object, output)| fs::copy(object, output).is_ok()) {
            return Ok(replay(&front));
        }
        let started = if started.job == back_end {
            started
        } else {
            Waiting::for_ir(back_end, self.scratch)?
        };
        let status = self.finish(&front, staged.simplifier, started, text.as_bytes())?;
        if let Some((object, output)) =
            kept.filter(|(_, output)| status.success() && output.is_file())
        {
            let bytes = files::read(output)?;
            files::replace(&object, |out| out.write_all(&bytes))?;
        }
        Ok(status)
    }

    /// Only a whole compilation can point into the source, or knows what a pragma has silenced.
    fn whole(&self) -> Job {
        let job = self.split.for_messages();
        if self.project.options.is_guarded() { strict::unmarked(&job) } else { job }
    }

    /// For a job that read IR and `failed`.
    fn fail(&self, front: &Output, failed: &Output) -> Result<ExitStatus, Error> {
        let whole = self.whole().capture(self.scratch, self.input)?;
        if !whole.status.success() {
            return Ok(replay(&whole));
        }
        show(&front.stderr);
        Ok(replay(failed))
    }

    fn finish(
        &self,
        front: &Output,
        simplifier: Option<Output>,
        back_end: Waiting,
        ir: &[u8],
    ) -> Result<ExitStatus, Error> {
        let back = back_end.feed(ir)?;
        if !back.status.success() {
            return self.fail(front, &back);
        }
        let said = [simplifier.as_ref().map_or(&[][..], |it| &it.stderr), &back.stderr].concat();
        let says = |level: &str| memchr::memmem::find(&said, level.as_bytes()).is_some();
        if !says("warning: ") && !says("remark: ") {
            replay(front);
            return Ok(replay(&Output { stderr: said, ..back }));
        }
        // Where the late stage has run, a whole compilation's remarks are of other code.
        let is_other_code = simplifier.is_some();
        let shows_lines = !self.job.has("-fno-caret-diagnostics");
        let remarks = is_other_code.then(|| remarks::with_source(&said, shows_lines));
        if is_other_code && !says("warning: ") {
            replay(front);
            return Ok(replay(&Output { stderr: remarks.unwrap_or_default().into(), ..back }));
        }
        let whole = self.whole().without(if is_other_code { &[&["-Rpass*"]] } else { &[] });
        let whole = whole.with_output(&self.scratch.join("unused"));
        let mut whole = whole.capture(self.scratch, self.input)?;
        if !whole.status.success() {
            return Ok(replay(&whole));
        }
        whole.stderr.extend(remarks.unwrap_or_default().bytes());
        Ok(replay(&Output { stderr: whole.stderr, ..back }))
    }
}

/// On a small module, starting a thread and its heap costs more than the thread saves.
fn threads_for(ir: &Path) -> Option<NonZeroUsize> {
    const LARGEST_SMALL: u64 = 256 << 10;
    fs::metadata(ir).is_ok_and(|file| file.len() <= LARGEST_SMALL).then_some(NonZeroUsize::MIN)
}

/// Passes on what a job wrote.
pub fn replay(output: &Output) -> ExitStatus {
    show(&output.stderr);
    let written = io::stdout().write_all(&output.stdout).and_then(|()| io::stdout().flush());
    if written.is_ok() { output.status } else { ExitStatus::from_raw(1 << 8) }
}

pub fn show(diagnostics: &[u8]) {
    // If standard error is closed, there is nobody left to tell.
    let _ = io::stderr().write_all(diagnostics);
}
