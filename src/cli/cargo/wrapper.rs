//! The role that cargo starts in place of rustc.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{ExitCode, Stdio};
use std::{env, fs};

use super::compilation::Compilation;
use super::rustc::Rustc;
use super::setup::{self, Setup};
use super::{archive, exit_code, explain, linker};
use crate::Error;
use crate::cli::cc::{Job, Process, Scratch};
use crate::cli::{files, warn};

/// rustc is to write the whole crate as one module of bitcode, with none of LLVM's passes run.
const AS_BITCODE: [&str; 3] = ["-Ccodegen-units=1", "-Clinker-plugin-lto", UNOPTIMIZED];
const UNOPTIMIZED: &str = "-Cno-prepopulate-passes";

/// `words` are rustc and its arguments.
pub fn run(words: &[OsString]) -> Result<ExitCode, Error> {
    let setup = Setup::inherited()?;
    let inner = setup.inner_wrapper.iter().map(OsString::from);
    let mut job = Job::new(inner.chain(words.iter().cloned()).collect());
    if words.last().is_some_and(|last| last == "-vV") {
        return tell_version(&job);
    }
    let rustc = Rustc::parse(&words[1..]);
    let obstacle = rustc.obstacle(&setup.llvm.host).filter(|_| rustc.is_for_binade());
    if let Some(option) = obstacle.as_ref().filter(|_| is_primary()) {
        warn(&format!("under `{option}`, binade leaves `{}` to rustc", rustc.name()));
    }
    if !rustc.is_for_binade() || obstacle.is_some() {
        return Err(job.cannot_run(&job.command().exec()));
    }

    let scratch = Scratch::new()?;
    let compilation = Compilation::new(setup, rustc, scratch.path())?;
    let rustc = &compilation.rustc;
    job.words.extend(flags(&compilation).into_iter().map(OsString::from));
    let mut command = job.command();
    if !rustc.waits_for_lto() {
        linker::put_in_place(&compilation, &mut command)?;
    }
    let ended = Process::start(&mut command).and_then(Process::finish);
    let status = ended.map_err(|error| job.cannot_run(&error))?.status;
    let finish = || {
        if !rustc.waits_for_lto() {
            rustc.archives().iter().try_for_each(|path| archive::compile(&compilation, path))?;
        }
        add_dependencies(&rustc.dependency_file(), explain::variable_for(&compilation))
    };
    let outcome = if status.success() { finish() } else { Ok(()) };
    // As cargo does with rustc's.
    if !compilation.is_downloaded() {
        BTreeSet::from_iter(compilation.warnings().lines()).into_iter().for_each(warn);
    }
    // What still holds bitcode must not pass for a library.
    outcome.inspect_err(|_| rustc.archives().iter().for_each(|path| _ = fs::remove_file(path)))?;
    Ok(exit_code(status))
}

/// Whether the user has asked for this package, and not for one that depends on it.
fn is_primary() -> bool {
    env::var_os("CARGO_PRIMARY_PACKAGE").is_some()
}

/// cargo keeps apart the artifacts of compilers that describe themselves differently.
fn tell_version(job: &Job) -> Result<ExitCode, Error> {
    let answer = job.command().stderr(Stdio::inherit()).output();
    let answer = answer.map_err(|error| job.cannot_run(&error))?;
    let line = concat!("binade: ", env!("CARGO_PKG_VERSION"), "\n");
    files::print([&answer.stdout, line.as_bytes()].concat())?;
    Ok(exit_code(answer.status))
}

/// They follow the user's, and so win.
fn flags(compilation: &Compilation) -> Vec<&'static str> {
    let rustc = &compilation.rustc;
    let mut flags =
        Vec::from_iter(compilation.borrows_lines.then_some("-Cdebuginfo=line-tables-only"));
    if !rustc.waits_for_lto() {
        flags.extend(AS_BITCODE);
        // rustc would leave thin LTO to the linker. Fat LTO gives binade the whole program.
        flags.extend(rustc.is_on("lto").then_some("-Clto=fat"));
    } else if compilation.has_strict_code || rustc.has_profile() {
        // Both must meet the code as it was written.
        flags.push(UNOPTIMIZED);
    }
    flags
}

/// Has cargo compile the crate again when the setup changes, or when `explain` wants to see it.
fn add_dependencies(file: &Path, explain_variable: &str) -> Result<(), Error> {
    let mut text = files::read(file)?;
    for name in [setup::VARIABLE, explain_variable] {
        let escaped = |value: String| value.replace('\\', r"\\").replace('\n', r"\n");
        let value = env::var(name).map(|value| format!("={}", escaped(value))).unwrap_or_default();
        text.extend(format!("\n# env-dep:{name}{value}\n").bytes());
    }
    files::replace(file, |out| out.write_all(&text))
}
