//! Saves a start of clang on the commonest command, which compiles one source to an object.
//!
//! In place of `-###`, the driver is run in earnest and logs its job. That job names standard input
//! as a response file, so it waits there for the options that make it the front end.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Output;

use super::job::quoted;
use super::split::{ACTIONS, is_optimizing};
use super::waiting::{Opening, Waiting};
use super::{Job, Plan, plan};
use crate::Error;

/// In the temporary folder: what a front end writes.
pub const IR_FILE: &str = "module.ll";

const REST_OF_OPTIONS: &str = "@/dev/stdin";
const OPENING: Opening = Opening("-disable-llvm-", "passes");
const EXTENSIONS: [&str; 6] = ["c", "cc", "cpp", "cxx", "c++", "C"];

/// Options with which the driver does more than one compilation, or names another output.
#[rustfmt::skip]
const UNUSUAL: [&str; 10] = [
    "-###", "-v", "-E", "-S", "-MJ*", "-emit-*", "-save-temps*", "-fdriver-only", "-fproc-stat*",
    "-resource-dir*",
];

/// Parts of the names of all options that `-ffast-math` sets, or that take some of it back.
const FLOATING_POINT: [&str; 8] =
    ["math", "fp-", "honor-", "approx-", "zeros", "cx-", "complex-", "daz-ftz"];

/// A driver that waits to go on as a front end.
pub struct HeadStart {
    driver: Waiting,
    /// The job that it would run as it stands.
    logged: Job,
}

impl HeadStart {
    /// With the plan of `command`. `None` if only `-###` can give that.
    pub fn take(command: &Job, is_guarded: bool, scratch: &Path) -> Option<(Plan, HeadStart)> {
        let output = sole_output(command).filter(|_| is_bare_clang(command.program()))?;
        // Options can only be added later, so the guard must take this one away now.
        let is_made_strict = is_guarded && has_only_fast_math(command);
        let mut driver = plan::with_colour(&writing_ir(command, &output, scratch));
        if is_made_strict {
            let implied = driver.words.iter_mut().filter(|word| *word == "-ffast-math");
            implied.for_each(|word| *word = "-fno-math-errno".into());
        }
        let variables = [("CC_PRINT_OPTIONS", OsStr::new("1")), ("TMPDIR", scratch.as_os_str())];
        let mut driver = Waiting::start(driver, OPENING, &variables, scratch).ok()?;
        let mut plan = Plan::parse(&up_to_first_job(driver.stderr()?)?, command);

        let mut logged = plan.jobs.pop().filter(|job| job.has(REST_OF_OPTIONS))?;
        logged = logged.without(&[&[REST_OF_OPTIONS]]);
        let mut job = without_temporary_output(&logged, &output, scratch)?;
        if is_made_strict {
            job = Some(job).filter(|job| !job.is_for_gpu())?.with_options(["-ffast-math"]);
        }
        plan.version = version(&job)?;
        plan.jobs.push(job);
        Some((plan, HeadStart { driver, logged }))
    }

    /// Runs `front_end`, unless that lacks one of the options that are already given.
    pub fn resume_as(self, front_end: &Job) -> Option<Result<Output, Error>> {
        // Of these, the last one counts.
        let given = self.logged.without(&[ACTIONS, &["-o"]]);
        let mut given = given.options().peekable();
        let added = front_end.options().filter(|option| given.next_if_eq(option).is_none());
        let added: Vec<_> = added.flatten().flat_map(|word| quoted(word)).collect();
        given.next().is_none().then(|| self.driver.feed(&added))
    }
}

/// The object, if `command` does nothing but compile one source with optimization.
fn sole_output(command: &Job) -> Option<OsString> {
    let [source] = command.operands().map(Path::new).collect::<Vec<_>>()[..] else { return None };
    let is_logged = std::env::vars_os().any(|(name, _)| name.as_bytes().starts_with(b"CC_PRINT_"));
    let has_joined_output = command.without(&[&["-o"]]).last_of(&["-o", "--output"]).is_some();
    let is_usual = command.has("-c")
        && is_optimizing(command)
        && EXTENSIONS.iter().any(|known| source.extension() == Some(OsStr::new(known)))
        && command.without(&[&UNUSUAL]) == *command
        && !command.words.iter().any(|word| word.as_bytes().ends_with(b"/dev/stdin"));
    let default = || Some(Path::new(source.file_name()?).with_extension("o").into());
    let output = command.values("-o").last().map(OsString::from).or_else(default);
    output.filter(|output| is_usual && !is_logged && !has_joined_output && output != "-")
}

/// A script or a cache in clang's place may hold back the log, and both sides would wait.
fn is_bare_clang(program: &Path) -> bool {
    let check = || {
        let real = which::which(program).ok()?.canonicalize().ok()?;
        let mut start = [0; 2];
        File::open(&real).ok()?.read_exact(&mut start).ok()?;
        let is_named = real.file_name()?.as_bytes().starts_with(b"clang");
        Some(is_named && start != *b"#!" && real.ancestors().nth(2)?.join("lib/clang").is_dir())
    };
    check() == Some(true)
}

fn has_only_fast_math(command: &Job) -> bool {
    let others = command.without(&[&["-ffast-math", "-fno-math-errno", "-D*", "-I*", "-W*"]]);
    let mut others = others.options().filter_map(|option| option[0].to_str());
    let is_related =
        |word: &str| word.starts_with('-') && FLOATING_POINT.iter().any(|part| word.contains(part));
    command.has("-ffast-math") && command.last_of(&["-Ofast"]).is_none() && !others.any(is_related)
}

/// `command` with a temporary output. Its dependency file still goes by the real one.
fn writing_ir(command: &Job, output: &OsStr, scratch: &Path) -> Job {
    let mut words = command.without(&[&["-o"]]).words;
    if command.has("-MD") || command.has("-MMD") {
        if command.without(&[&["-MF*"]]) == *command {
            words.extend(["-MF".into(), Path::new(output).with_extension("d").into()]);
        }
        if command.without(&[&["-MT*", "-MQ*"]]) == *command {
            words.extend(["-MQ".into(), output.into()]);
        }
    }
    words.push(format!("-Xclang={REST_OF_OPTIONS}").into());
    words.extend(["-o".into(), scratch.join(IR_FILE).into()]);
    command.with_words(words)
}

fn up_to_first_job(stderr: impl Read) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    for line in BufReader::new(stderr).split(b'\n') {
        let line = line.ok()?;
        text.extend(line.iter().chain(b"\n"));
        if line.starts_with(b" \"") {
            return Some(text);
        }
    }
    None
}

/// `None` if the job is not the last, or has other names that were made from the temporary one.
fn without_temporary_output(logged: &Job, output: &OsStr, scratch: &Path) -> Option<Job> {
    let mut job = logged.clone();
    let at = job.words.iter().rposition(|word| *word == scratch.join(IR_FILE))?;
    job.words[at] = output.into();
    let folder = scratch.file_name()?.as_bytes();
    let is_derived = |word: &OsString| memchr::memmem::find(word.as_bytes(), folder).is_some();
    (job.source().is_some() && !job.words.iter().any(is_derived)).then_some(job)
}

/// The log has no banner, but clang keeps its headers in a folder named after its version.
fn version(job: &Job) -> Option<u32> {
    let folder = PathBuf::from(job.values("-resource-dir").last()?);
    folder.file_name()?.to_str()?.split('.').next()?.parse().ok()
}
