//! What clang would do for a command line, as `-###` tells it.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::{Output, Stdio};

use anstream::{AutoStream, ColorChoice};
use memchr::memmem;

use super::split::is_optimizing;
use super::{Job, Split, response, strict};
use crate::Error;
use crate::cli::files;
use crate::cli::tuning::Project;
use crate::float::FastMath;

/// The first release that binade can wrap.
const OLDEST: u32 = 15;

#[derive(Debug, Default)]
pub struct Plan {
    /// Empty if the command compiles nothing, or clang rejects it.
    pub jobs: Vec<Job>,
    /// The driver's own diagnostics; with `-v`, all that it says.
    pub messages: Vec<u8>,
    pub is_verbose: bool,
    /// clang's major version.
    pub version: u32,
    /// What the driver calls itself in diagnostics.
    pub driver_name: String,
    /// The user's command, with its response files read.
    pub command: Job,
}

impl Plan {
    /// The jobs' temporary files will be in `scratch`.
    pub fn of(driver: &Job, scratch: &Path) -> Result<Plan, Error> {
        if driver.is_clang() || driver.has("-###") || driver.has("-fdriver-only") {
            return Ok(Plan::default());
        }
        let answer = ask(&with_colour(driver).with_leading(&["-###"]), scratch)?;
        let Some(version) = clang_version(&answer.stderr) else {
            // Questions such as `-dumpversion` are answered without a banner.
            let program = driver.with_words(vec![driver.words[0].clone(), "--version".into()]);
            let version = clang_version(&ask(&program, scratch)?.stdout);
            return check_version(driver, version).map(|()| Plan::default());
        };
        check_version(driver, Some(version))?;

        let mut plan = Plan::parse(&answer.stderr, driver);
        plan.version = version;
        // Before clang 17, `-###` succeeds whatever it reports.
        if !answer.status.success() || memmem::find(&plan.messages, b"error: ").is_some() {
            plan.jobs.clear();
        }
        Ok(plan)
    }

    /// One of the jobs as the guard of `project` wants it. Tells the project what its flags mean.
    pub fn guarded(&self, job: &Job, project: &mut Project) -> Job {
        if !project.options.is_guarded() {
            return job.clone();
        }
        let marked = strict::liberties(job) | project.options.asked();
        project.options.front_end_marks = Some(marked);
        let leads_to_binade = project.options.is_explaining || self.leads_to_binade(job);
        strict::strict(job, &self.command, if leads_to_binade { marked } else { FastMath::empty() })
    }

    /// Whether flags from this job's front end would meet the guard before they meet LLVM.
    fn leads_to_binade(&self, job: &Job) -> bool {
        let is_split = |job: &Job| Split::of(job, self.version).is_some();
        let is_fed = |next: &&Job| next.source().is_some() && next.source() == job.output();
        match Split::at_any_level(job, self.version) {
            Some(_) => is_split(job) || self.jobs.iter().filter(is_fed).any(is_split),
            // A precompiled header or a module must agree with the compilations that use it.
            None => job.last_of(&["-emit-"]).is_some() && is_optimizing(job),
        }
    }

    /// `text` is what the driver printed. It does not give the version.
    pub(super) fn parse(mut text: &[u8], driver: &Job) -> Plan {
        let (mut jobs, mut lines) = (Vec::new(), Vec::new());
        while !text.is_empty() {
            let words: Vec<_> = std::iter::from_fn(|| quoted_word(&mut text)).collect();
            let length = memchr::memchr(b'\n', text).map_or(text.len(), |end| end + 1);
            let line = text.split_off(..length).unwrap_or_default();
            if !words.is_empty() {
                jobs.push(with_level(driver.with_words(without_our_options(words))));
            } else if line.trim_ascii() != b"(in-process)" {
                lines.push(line);
            }
        }
        let is_verbose = jobs.iter().any(|job| job.is_clang() && job.has("-v"));
        let is_diagnostic = |line: &[u8]| {
            let levels = ["error: ", "warning: ", "note: ", "remark: "];
            levels.iter().any(|level| memmem::find(line, level.as_bytes()).is_some())
        };
        lines.retain(|line| is_verbose || is_diagnostic(line));
        let driver_name = driver.program().file_name().unwrap_or_default().display().to_string();
        Plan {
            jobs,
            messages: lines.concat(),
            is_verbose,
            version: 0,
            driver_name,
            command: response::expanded(driver),
        }
    }
}

/// The driver looks at its standard error, which is to be a pipe.
pub(super) fn with_colour(driver: &Job) -> Job {
    let has_colour = AutoStream::choice(&std::io::stderr()) != ColorChoice::Never;
    driver.with_leading(if has_colour { &["-fcolor-diagnostics"] } else { &[] })
}

/// OpenCL is optimized unless a job says otherwise, and IR is not.
fn with_level(job: Job) -> Job {
    let is_opencl = job.values("-x").any(|language| language == "cl" || language == "clcpp");
    let is_given = job.last_of(&["-O", "-cl-opt-disable"]).is_some();
    if is_opencl && job.source().is_some() && !is_given { job.with_options(["-O2"]) } else { job }
}

fn ask(job: &Job, scratch: &Path) -> Result<Output, Error> {
    let answer = job.command().env("TMPDIR", scratch).stdin(Stdio::null()).output();
    answer.map_err(|error| job.cannot_run(&error))
}

fn clang_version(banner: &[u8]) -> Option<u32> {
    let banner = String::from_utf8_lossy(banner);
    let (_, number) = banner.split_once("clang version ").or(banner.split_once("flang version "))?;
    number.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

fn check_version(driver: &Job, version: Option<u32>) -> Result<(), Error> {
    let problem = match version {
        Some(OLDEST..) => return Ok(()),
        Some(old) => format!("this is clang {old}, and binade needs clang {OLDEST} or later"),
        None => "this compiler is not clang or flang; binade works on the LLVM IR that they make, \
                 as in `binade cc clang -O2 -c file.c`"
            .to_owned(),
    };
    Err(Error::new(&driver.program().display().to_string(), problem))
}

/// Takes ` "word"` from the start of `text`. A word may hold line breaks.
fn quoted_word(text: &mut &[u8]) -> Option<OsString> {
    let (mut rest, mut word) = (text.strip_prefix(b" \"")?.iter(), Vec::new());
    loop {
        match *rest.next()? {
            b'"' => break,
            b'\\' => word.push(*rest.next()?),
            byte => word.push(byte),
        }
    }
    *text = rest.as_slice();
    Some(OsString::from_vec(word))
}

/// `-grecord-command-line` and its kin must record the user's command, not our question.
fn without_our_options(mut words: Vec<OsString>) -> Vec<OsString> {
    for index in 1..words.len() {
        if words[index - 1] == "-dwarf-debug-flags" || words[index - 1] == "-record-command-line" {
            let recorded = without(words[index].as_bytes(), " -### -fcolor-diagnostics");
            words[index] = OsString::from_vec(without(&recorded, " -###"));
        }
    }
    words
}

fn without(text: &[u8], part: &str) -> Vec<u8> {
    let (mut out, mut copied) = (Vec::new(), 0);
    for start in memmem::find_iter(text, part) {
        out.extend(&text[copied..start]);
        copied = start + part.len();
    }
    [&out, &text[copied..]].concat()
}

/// Writes the file that `-MJ` names. That is the driver's own work, which `-###` leaves out.
pub fn write_database_entry(driver: &Job, plan: &Plan) -> Result<(), Error> {
    let joined =
        plan.command.arguments().iter().filter_map(|word| word.to_str()?.strip_prefix("-MJ"));
    let named = plan.command.values("-MJ").map(Path::new).chain(joined.map(Path::new));
    let Some(file) = named.filter(|file| *file != Path::new("")).last() else { return Ok(()) };
    let job = driver.with_leading(&["-fdriver-only"]);
    job.command().stderr(Stdio::null()).status().map_err(|error| job.cannot_run(&error))?;
    let entry = files::read(file)?;
    files::replace(file, |out| out.write_all(&without(&entry, ", \"-fdriver-only\"")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_jobs_and_keeps_only_diagnostics() {
        let text = b"clang version 22.1.0\nTarget: x\nclang: warning: unused\n (in-process)\n \
                     \"clang\" \"-cc1\" \"-DA=\\\"\\$b\nc\\\\\" \"\xff\"\n \"ld\" \"\"\n";
        let plan = Plan::parse(text, &Job::new(vec!["clang".into()]));
        let words = |job: &Job| job.words.iter().map(|word| word.as_bytes().to_vec()).collect();
        let jobs: Vec<Vec<_>> = plan.jobs.iter().map(words).collect();
        assert_eq!(jobs[0], [&b"clang"[..], b"-cc1", b"-DA=\"$b\nc\\", b"\xff"]);
        assert_eq!(jobs[1], [&b"ld"[..], b""]);
        assert_eq!(plan.messages, b"clang: warning: unused\n");
    }
}
