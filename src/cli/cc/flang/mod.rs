//! flang's `-fc1` jobs. Its front end acts on fast-math options itself, so it gets none, and binade's
//! own options grant the liberties that those asked for.

mod parentheses;

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output};

use super::compile::{replay, show};
use super::split::{ACTIONS, is_optimizing};
use super::stages::{self, Staged};
use super::waiting::Waiting;
use super::{Job, Plan, strict};
use crate::Error;
use crate::cli::sources::Sources;
use crate::cli::tuning::Project;
use crate::cli::{files, in_parallel, tell, warn};
use crate::float::FastMath;
use crate::guard::permission::DEFAULT_MAX_ULP;
use crate::guard::strict::Site;

/// What must happen once, to the optimized code.
#[rustfmt::skip]
const BACK_END_ONLY: &[&str] = &[
    "-o", "-flto", "-flto=*", "-ffat-lto-objects", "-fembed-offload-object=*", "-fpass-plugin=*",
    "-opt-record-file", "-opt-record-format", "-opt-record-passes",
];
const PROFILES: &[&str] = &["-fprofile-generate*", "-fprofile-use=*"];
const BY_STRIDE: [&str; 2] = ["-fversion-loops-for-stride", "-fno-version-loops-for-stride"];

/// flang has no option that turns LLVM's passes off, but LLVM can be told to skip them all.
const NO_PASSES: [&str; 4] = ["-mllvm", "-opt-bisect-limit=0", "-mllvm", "-opt-bisect-verbose=0"];

pub fn is_front_end(job: &Job) -> bool {
    job.arguments().first().is_some_and(|first| first == "-fc1")
}

/// The file that the user wrote. Under Ninja, CMake compiles a preprocessed copy.
pub fn original_source(job: &Job) -> Option<PathBuf> {
    let source = job.directory().join(job.source()?);
    let marked = || {
        let file = File::open(source.is_file().then_some(&source)?).ok()?;
        let line = BufReader::new(file.take(1 << 13)).lines().next()?.ok()?;
        let (name, _) = line.strip_prefix("#line \"")?.rsplit_once('"')?;
        Some(job.directory().join(name)).filter(|path| path.is_file())
    };
    Some(marked().unwrap_or(source))
}

pub struct Flang<'a> {
    /// Under the guard, without its fast-math options.
    pub job: Job,
    pub project: Project,
    version: u32,
    scratch: &'a Path,
    /// A copy of our standard input, if that is the source.
    input: Option<&'a Path>,
}

/// How far a job has come.
pub enum Progress {
    Failed(Output),
    /// With what the front end said.
    Staged(Output, Box<Staged>),
}

impl<'a> Flang<'a> {
    pub fn new(
        job: &Job,
        plan: &Plan,
        mut project: Project,
        scratch: &'a Path,
        input: Option<&'a Path>,
    ) -> Flang<'a> {
        let (mut job, options) = (job.clone(), &mut project.options);
        if options.is_guarded() && !job.is_for_gpu() {
            let asked = strict::liberties(&job);
            options.split_sums |= asked.contains(FastMath::REASSOC);
            if asked.contains(FastMath::AFN) {
                options.max_ulp.get_or_insert(DEFAULT_MAX_ULP);
            }
            job = strict::strict(&job, &plan.command, FastMath::empty());
            if plan.command.last_of(&["-fcomplex-arithmetic="]).is_none() {
                job = job.without(&[&["-complex-range=*", "-fcomplex-arithmetic=*"]]);
            }
        }
        // As at -O3. Otherwise no loop over an array of assumed shape has neighbouring elements.
        if job.last_of(&["-O"]) == Some("-O2") && plan.command.last_of(&BY_STRIDE).is_none() {
            job = job.with_options([BY_STRIDE[0]]);
        }
        options.ignores_errno = true;
        options.has_profile = job.without(&[PROFILES]) != job;
        Flang { job, project, version: plan.version, scratch, input }
    }

    /// Whether it makes code for a CPU from Fortran.
    pub fn compiles(&self) -> bool {
        let is_fortran = |language: &std::ffi::OsStr| language.to_string_lossy().starts_with("f95");
        self.job.values("-x").any(is_fortran)
            && ACTIONS.iter().any(|action| self.job.has(action))
            && self.job.last_of(&["-emit-fir", "-emit-hlfir", "-emit-mlir"]).is_none()
            && !self.job.is_for_gpu()
    }

    /// `record` gets the lines that have flags, if the project lists them.
    pub fn run(
        &mut self,
        record: impl FnOnce(Vec<Site>, &Project) -> Result<(), Error>,
    ) -> Result<ExitStatus, Error> {
        if !self.compiles() || !is_optimizing(&self.job) {
            return self.job.run(self.scratch, self.input);
        }
        let (front, staged) = match in_parallel(None, || self.stage())? {
            Progress::Failed(output) => return Ok(replay(&output)),
            Progress::Staged(front, staged) => (front, staged),
        };
        replay(&front);
        staged.warnings.iter().for_each(|warning| warn(warning));
        staged.findings.printed.lines().for_each(tell);
        staged.simplifier.iter().for_each(|simplifier| show(&simplifier.stderr));
        let back_end = self.reading_ir(if staged.simplifier.is_some() { &[PROFILES] } else { &[] });
        let text = staged.text();
        record(staged.findings.sites, &self.project)?;
        Ok(replay(&Waiting::for_ir(back_end, self.scratch)?.feed(text.as_bytes())?))
    }

    /// Makes the job one that optimizes, and leaves the user's module files as they are.
    pub fn prepare_for_reading(&mut self) {
        let modules = self.job.values("-module-dir").flat_map(|folder| ["-I".as_ref(), folder]);
        let level = (!is_optimizing(&self.job)).then_some("-O2".as_ref());
        let added = ["-w".as_ref(), "-module-dir".as_ref(), self.scratch.as_os_str()];
        let added = modules.chain(level).chain(added);
        self.job = self.job.without(&[&["-module-dir"]]).with_options(added);
    }

    /// Runs all but the back end. Few files have parentheses that matter, so those start again.
    pub fn stage(&mut self) -> Result<Progress, Error> {
        let progress = self.stage_once()?;
        let has_loops = matches!(&progress, Progress::Staged(_, it) if it.simplifier.is_some());
        if !has_loops || !self.project.options.split_sums {
            return Ok(progress);
        }
        let options = ["-emit-hlfir", "-o", "-"].into_iter().chain(parentheses::WITH_PLACES);
        let job = self.job.without(&[ACTIONS, BACK_END_ONLY]).with_options(options);
        let output = job.capture(self.scratch, self.input)?;
        if !output.status.success() {
            return Ok(Progress::Failed(output));
        }
        let ordered =
            parentheses::ordered_sums(&String::from_utf8_lossy(&output.stdout), &self.sources());
        if ordered.is_empty() {
            return Ok(progress);
        }
        self.project.parenthesized = ordered;
        self.stage_once()
    }

    fn stage_once(&self) -> Result<Progress, Error> {
        let ir = self.scratch.join("module.ll");
        let mut options = Vec::from_iter(["-emit-llvm", "-o"].map(OsString::from));
        options.push(ir.clone().into());
        options.extend(NO_PASSES.map(OsString::from));
        // Asking for remarks, though of no pass, gives lines to the IR and none to the object.
        let needs_lines = self.project.needs_lines() || self.project.options.is_explaining;
        options.extend(needs_lines.then(|| "-Rpass=^$".into()));
        let front_end = self.job.without(&[ACTIONS, BACK_END_ONLY, PROFILES]).with_options(options);
        let front = front_end.capture(self.scratch, self.input)?;
        if !front.status.success() {
            return Ok(Progress::Failed(front));
        }

        let name = format!("IR of {}", self.job.source().unwrap_or_default().display());
        let module = files::read_module_as(&name, &ir)?.with_version(self.version);
        let simplifier = self.reading_ir(&[ACTIONS, BACK_END_ONLY]);
        let simplifier = simplifier.with_options(stages::simplifier_options());
        let mut staged =
            stages::run_on(module, &self.sources(), &self.project, simplifier, self.scratch)?;
        Ok(match staged.simplifier.take_if(|simplifier| !simplifier.status.success()) {
            Some(failed) => Progress::Failed(failed),
            None => Progress::Staged(front, Box::new(staged)),
        })
    }

    /// The job without the options in `dropped`, on IR from its standard input.
    fn reading_ir(&self, dropped: &[&[&str]]) -> Job {
        let mut job = self.job.without(dropped);
        job.words.truncate(job.words.len() - 2);
        job.words.extend(["ir", "-"].map(OsString::from));
        job
    }

    pub fn sources(&self) -> Sources {
        Sources {
            directories: vec![self.job.directory().to_owned()],
            system_folders: Some(Vec::new()),
            ..Sources::default()
        }
    }
}
