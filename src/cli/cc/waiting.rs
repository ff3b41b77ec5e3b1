//! A job that starts before its standard input is known.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{ChildStderr, Output, Stdio};

use super::Job;
use super::process::Process;
use crate::Error;

/// Two halves of something harmless, of which the first alone is an error. That one is sent at once.
/// Should binade be killed, clang then fails, and does not take the end of its input for all of it.
pub struct Opening(pub &'static str, pub &'static str);

/// The module overrides this line.
const OF_IR: Opening = Opening("source_filename =", "\"\"\n");

/// It is killed unless it gets its input.
pub struct Waiting {
    pub job: Job,
    process: Process,
    opening: Opening,
}

impl Waiting {
    pub fn for_ir(job: Job, scratch: &Path) -> Result<Waiting, Error> {
        Waiting::start(job, OF_IR, &[], scratch)
    }

    pub fn start(
        job: Job,
        opening: Opening,
        variables: &[(&str, &OsStr)],
        scratch: &Path,
    ) -> Result<Waiting, Error> {
        let process = job.launch(scratch, |command| {
            command.envs(variables.iter().copied());
            Ok(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))
        })?;
        let mut waiting = Waiting { job, process, opening };
        waiting.send(waiting.opening.0.as_bytes());
        Ok(waiting)
    }

    /// What it says before it reads.
    pub fn stderr(&mut self) -> Option<&mut ChildStderr> {
        self.process.child().stderr.as_mut()
    }

    fn send(&mut self, bytes: &[u8]) {
        if let Some(pipe) = &mut self.process.child().stdin {
            // If it has ended early, its own message says why.
            let _ = pipe.write_all(bytes);
        }
    }

    /// clang reads all its input before it writes much.
    pub fn feed(mut self, input: &[u8]) -> Result<Output, Error> {
        self.send(self.opening.1.as_bytes());
        self.send(input);
        self.process.finish().map_err(|error| self.job.cannot_run(&error))
    }
}
