//! A temporary folder that goes when the program ends, also by a signal.

use std::path::Path;
use std::{fs, io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;
use tempfile::TempDir;

use super::process;
use crate::Error;

/// A job that is dying may add a file while the folder is being emptied.
const REMOVAL_ATTEMPTS: usize = 8;

/// Make only one: the first to see a signal ends the program.
pub struct Scratch(TempDir);

/// Under `nohup`, say, a signal is to stay ignored.
fn is_heeded(&signal: &libc::c_int) -> bool {
    // SAFETY: `sigaction` is plain numbers, which the call fills in. It sets nothing.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action);
        action.sa_sigaction != libc::SIG_IGN
    }
}

impl Scratch {
    pub fn new() -> Result<Scratch, Error> {
        Scratch::create().map_err(|error| Scratch::error(&error))
    }

    fn create() -> io::Result<Scratch> {
        let mut signals =
            Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(is_heeded))?;
        // Most compilations need no temporary file of clang's, so a stale TMPDIR goes unnoticed.
        let folder = TempDir::with_prefix("binade-")
            .or_else(|error| TempDir::with_prefix_in("binade-", "/tmp").or(Err(error)))?;
        let path = folder.path().to_owned();
        thread::Builder::new().spawn(move || {
            if let Some(signal) = signals.forever().next() {
                process::terminate_all();
                (0..REMOVAL_ATTEMPTS).find(|_| fs::remove_dir_all(&path).is_ok());
                // It does not return for these signals.
                let _ = emulate_default_handler(signal);
            }
        })?;
        Ok(Scratch(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn error(error: &io::Error) -> Error {
        let folder = std::env::temp_dir().display().to_string();
        Error::new(&folder, format!("cannot keep temporary files here: {error}"))
    }
}
