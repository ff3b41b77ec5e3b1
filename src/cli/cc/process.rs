//! Processes that do not outlive binade.

use std::io;
use std::process::{Child, Command, Output};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Pid, Signal, kill_process};

static RUNNING: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

fn running() -> MutexGuard<'static, Vec<Pid>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a program that is about to end: no process starts or finishes afterwards.
pub fn terminate_all() {
    let running = running();
    for &id in running.iter() {
        // Unlike SIGKILL, this lets clang remove its unfinished output. It may have ended already.
        let _ = kill_process(id, Signal::TERM);
    }
    std::mem::forget(running);
}

/// It is killed unless it is finished.
pub struct Process {
    id: Pid,
    child: Option<Child>,
}

impl Process {
    pub fn start(command: &mut Command) -> io::Result<Process> {
        // binade cannot pass SIGKILL on, but Linux can tell of it.
        #[cfg(target_os = "linux")]
        // SAFETY: the closure makes one system call, which may be made after `fork`.
        unsafe {
            use rustix::process::set_parent_process_death_signal;
            let follow = || Ok(set_parent_process_death_signal(Some(Signal::TERM))?);
            std::os::unix::process::CommandExt::pre_exec(command, follow);
        }
        let mut running = running();
        let child = command.spawn()?;
        Ok(Process { id: *running.push_mut(Pid::from_child(&child)), child: Some(child) })
    }

    pub fn child(&mut self) -> &mut Child {
        self.child.as_mut().expect("only `finish` takes it")
    }

    pub fn finish(mut self) -> io::Result<Output> {
        self.child.take().expect("only `finish` takes it").wait_with_output()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            // This fails only if it has ended by itself.
            let _ = child.kill().and_then(|()| child.wait());
        }
        running().retain(|&id| id != self.id);
    }
}
