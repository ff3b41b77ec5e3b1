//! Runs the user's commands, each with all that it starts, under a time limit and Ctrl-C.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::Error;

const POLL: Duration = Duration::from_millis(5);
/// How long processes may take to clean up, once asked to end.
const GRACE: Duration = Duration::from_secs(2);
const LINES_SHOWN: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
    TimedOut,
}

pub struct Shell {
    pub variables: Vec<(&'static str, OsString)>,
    /// Holds what the last command wrote.
    log: PathBuf,
    signal: Arc<AtomicUsize>,
}

impl Shell {
    /// From here on, a signal only ends the running command, and makes each run an error.
    pub fn new(log: PathBuf) -> io::Result<Shell> {
        let signal = Arc::new(AtomicUsize::new(0));
        for number in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
            signal_hook::flag::register_usize(number, signal.clone(), number as usize)?;
        }
        Ok(Shell { variables: Vec::new(), log, signal })
    }

    pub fn signal(&self) -> Option<i32> {
        Some(self.signal.load(Ordering::Relaxed) as i32).filter(|&number| number != 0)
    }

    pub fn run(&self, script: &str, limit: Option<Duration>) -> Result<Outcome, Error> {
        let outcome = self.start(script).and_then(|child| self.watch(child, limit));
        let outcome =
            outcome.map_err(|error| Error::new(script, format!("cannot run it: {error}")))?;
        if self.signal().is_some() { Err(Error::new("bisect", "interrupted")) } else { Ok(outcome) }
    }

    fn start(&self, script: &str) -> io::Result<Child> {
        let log = File::create(&self.log)?;
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).envs(self.variables.iter().cloned()).process_group(0);
        shell.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()
    }

    fn watch(&self, mut child: Child, limit: Option<Duration>) -> io::Result<Outcome> {
        let start = Instant::now();
        while self.signal().is_none() && limit.is_none_or(|limit| start.elapsed() < limit) {
            if let Some(status) = child.try_wait()? {
                return Ok(if status.success() { Outcome::Passed } else { Outcome::Failed });
            }
            thread::sleep(POLL);
        }
        // A signal fails only if the whole group has gone, which is the aim.
        let (group, asked) = (Pid::from_child(&child), Instant::now());
        let _ = kill_process_group(group, Signal::TERM);
        while asked.elapsed() < GRACE
            && (child.try_wait()?.is_none() || test_kill_process_group(group).is_ok())
        {
            thread::sleep(POLL);
        }
        let _ = kill_process_group(group, Signal::KILL);
        child.wait().map(|_| Outcome::TimedOut)
    }

    /// The end of what the last command wrote.
    pub fn last_words(&self) -> Vec<String> {
        let bytes = fs::read(&self.log).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let mut lines: Vec<_> = text.lines().rev().take(LINES_SHOWN).map(str::to_owned).collect();
        lines.reverse();
        lines
    }
}
