//! A job that starts before its standard input is known.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Output, Stdio};

use super::Job;
use crate::Error;

/// Two halves of something harmless, of which the first alone is an error. That one is sent at once.
/// Should binade be killed, clang then fails, and does not take the end of its input for all of it.
pub struct Opening(pub &'static str, pub &'static str);

/// The module overrides this line.
const OF_IR: Opening = Opening("source_filename =", "\"\"\n");

/// It is killed unless it gets its input.
pub struct Waiting {
    pub job: Job,
    child: Option<Child>,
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
        let spawn = |command: &mut Command| {
            command.envs(variables.iter().copied());
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
        };
        let child = Some(job.launch(scratch, spawn)?);
        let mut waiting = Waiting { job, child, opening };
        waiting.send(waiting.opening.0.as_bytes());
        Ok(waiting)
    }

    /// What it says before it reads.
    pub fn stderr(&mut self) -> Option<&mut ChildStderr> {
        self.child.as_mut()?.stderr.as_mut()
    }

    fn send(&mut self, bytes: &[u8]) {
        if let Some(pipe) = self.child.as_mut().and_then(|child| child.stdin.as_mut()) {
            // If it has ended early, its own message says why.
            let _ = pipe.write_all(bytes);
        }
    }

    /// clang reads all its input before it writes much.
    pub fn feed(mut self, input: &[u8]) -> Result<Output, Error> {
        self.send(self.opening.1.as_bytes());
        self.send(input);
        let child = self.child.take().expect("it is fed once");
        child.wait_with_output().map_err(|error| self.job.cannot_run(&error))
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            // This fails only if it has ended by itself.
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
