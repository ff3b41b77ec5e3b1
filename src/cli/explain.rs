//! `binade explain`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Once;

use annotate_snippets::Renderer;
use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::cc::flang::{self, Flang, Progress};
use super::cc::{Job, Plan, Scratch, Split, for_reading, is_optimizing, stages};
use super::database::{self, Entry};
use super::sources::{self, Sources};
use super::tuning::{Project, Tuning};
use super::{files, in_parallel, tell, warn};
use crate::guard::FpOptions;
use crate::remark::Vectorizer;
use crate::report::{Findings, Report, hear_llvm};
use crate::rewrite::rule_named;
use crate::{Error, Module, Options, Remark};

const EXAMPLES: &str = "\
Examples:
  binade explain solver.c -- clang -O2 -ffast-math
  binade explain -p build --format html -o report.html
  binade explain kernel.ll --format json";

const FORTRAN_EXTENSIONS: [&str; 6] = ["f", "for", "f90", "f95", "f03", "f08"];
const SOURCE_EXTENSIONS: [&str; 12] =
    ["c", "cc", "cpp", "cxx", "c++", "C", "cl", "clcpp", "hip", "cu", "i", "ii"];

/// Show which loops are vectorized, and what is rewritten, protected and missed
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// IR, or a source file; with -p, the only file to explain
    #[arg(value_name = "FILE", required_unless_present_any = ["database", "command"])]
    file: Option<PathBuf>,
    /// The command that compiles FILE
    #[arg(last = true, value_name = "COMPILER ARGS")]
    command: Vec<OsString>,
    /// A compile_commands.json, or the folder that holds it
    #[arg(short = 'p', value_name = "DATABASE", conflicts_with = "command")]
    database: Option<PathBuf>,
    #[command(flatten)]
    presentation: Presentation,
    /// First set flags and attributes as clang would for these options
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    fp_options: Option<FpOptions>,
    #[command(flatten)]
    tuning: Tuning,
    /// Threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Args)]
pub struct Presentation {
    /// Where to write; `-` is standard output
    #[arg(short, default_value = "-", value_name = "OUT")]
    output: PathBuf,
    /// How to write the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also show rewrites that are not about floating point, such as those of string calls
    #[arg(long)]
    all: bool,
    /// Also show what happens in system headers
    #[arg(long)]
    pub system_headers: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Html,
}

/// What one module gave.
pub struct Unit {
    remarks: Vec<Remark>,
    /// Of LLVM's loop vectorizer on the final code, if it was asked.
    vectorizer: Option<Vectorizer>,
    warnings: Vec<String>,
    sources: Sources,
}

impl Unit {
    pub fn new(remarks: Vec<Remark>, warnings: Vec<String>, sources: Sources) -> Unit {
        Unit { remarks, vectorizer: None, warnings, sources }
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    present(in_parallel(arguments.jobs, || explain(&arguments))?, &arguments.presentation)
}

/// Writes one report on what each command gave.
pub fn present(
    outcomes: Vec<Result<Vec<Unit>, Error>>,
    arguments: &Presentation,
) -> Result<ExitCode, Error> {
    let (mut findings, mut code) = (Findings::default(), ExitCode::SUCCESS);
    let has_any = outcomes.is_empty() || outcomes.iter().any(Result::is_ok);
    // All modules share their settings, and so what is wrong with those.
    let (mut errors, mut all_warnings) = (BTreeSet::new(), BTreeSet::new());
    for outcome in outcomes {
        let units = outcome.unwrap_or_else(|error| {
            errors.insert(error.render(&Renderer::styled()));
            code = ExitCode::FAILURE;
            Vec::new()
        });
        for Unit { mut remarks, vectorizer, warnings, mut sources } in units {
            if let Some(vectorizer) = vectorizer {
                hear_llvm(&mut remarks, &vectorizer);
            }
            remarks.retain(|remark| arguments.all || is_about_floats(remark));
            if arguments.system_headers {
                sources.system_folders = Some(Vec::new());
            }
            remarks.into_iter().for_each(|remark| findings.add(remark, &sources));
            all_warnings.extend(warnings);
        }
    }
    all_warnings.iter().for_each(|warning| warn(warning));
    errors.iter().for_each(|error| tell(error));
    if has_any {
        write(&Report::new(findings, |file| sources::read(Path::new(file))), arguments)?;
    }
    Ok(code)
}

/// The rules that are declared as `instcombine`'s own fold calls on strings, memory and integers.
fn is_about_floats(remark: &Remark) -> bool {
    rule_named(remark.rule).is_none_or(|rule| rule.topic != "instcombine")
}

impl Arguments {
    fn completed(&self, mut project: Project) -> Project {
        let fp_options = self.fp_options.clone();
        project.options =
            Options { fp_options, is_explaining: true, ..project.options }.with_remarks();
        project
    }
}

fn explain_module(mut module: Module, project: &Project, sources: Sources) -> Result<Unit, Error> {
    let (findings, warnings) = project.optimize(&mut module, &sources)?;
    findings.printed.lines().for_each(tell);
    Ok(Unit::new(findings.remarks, warnings, sources))
}

fn write(report: &Report, arguments: &Presentation) -> Result<(), Error> {
    let text = match arguments.format {
        Format::Text => report.text(),
        Format::Json => report.json(),
        Format::Sarif => report.sarif(),
        Format::Html => report.html(),
    };
    files::replace(&arguments.output, |out| match arguments.format {
        Format::Text if files::is_standard_stream(&arguments.output) => {
            anstream::stdout().write_all(text.as_bytes())
        }
        Format::Text => write!(out, "{}", anstream::adapter::strip_str(&text)),
        _ => out.write_all(text.as_bytes()),
    })
}

/// One outcome for each command, so that a broken file does not hide the others.
fn explain(arguments: &Arguments) -> Result<Vec<Result<Vec<Unit>, Error>>, Error> {
    let entries = match (&arguments.database, &arguments.file) {
        (Some(path), only) => database::read(path, only.as_deref())?,
        (None, Some(file)) if arguments.command.is_empty() => {
            return Ok(vec![explain_ir(file, arguments).map(|unit| vec![unit])]);
        }
        (None, file) => vec![Entry::for_command(arguments.command.clone(), file.as_deref())],
    };
    let scratch = Scratch::new()?;
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}");
    let progress =
        ProgressBar::new(entries.len() as u64).with_style(style.expect("a valid template"));
    let compile = |entry: &Entry| {
        progress.set_message(entry.name());
        let outcome = explain_source(entry, arguments, scratch.path(), &progress);
        progress.inc(1);
        outcome
    };
    let outcomes = entries.par_iter().with_max_len(1).map(compile).collect();
    progress.finish_and_clear();
    Ok(outcomes)
}

fn explain_ir(file: &Path, arguments: &Arguments) -> Result<Unit, Error> {
    let extension = file.extension().unwrap_or_default();
    let is_fortran = FORTRAN_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
    if is_fortran || SOURCE_EXTENSIONS.iter().any(|known| extension == *known) {
        let compiler = if is_fortran { "flang" } else { "clang" };
        let name = file.display().to_string();
        let hint = format!("binade explain {name} -- {compiler} -O2 -ffast-math");
        return Err(Error::new(
            &name,
            format!("a source needs its compiler command, as in `{hint}`"),
        ));
    }
    let project = arguments.completed(arguments.tuning.project(Some(file), Path::new(""))?);
    explain_module(files::read_module(file)?, &project, project.sources_of_ir())
}

/// A command gives several modules if it has several sources, or compiles for a GPU too.
fn explain_source(
    entry: &Entry,
    arguments: &Arguments,
    scratch: &Path,
    progress: &ProgressBar,
) -> Result<Vec<Unit>, Error> {
    static UNOPTIMIZED: Once = Once::new();
    let folder = tempfile::tempdir_in(scratch).map_err(|error| Scratch::error(&error))?;
    let ir = folder.path().join("module.ll");
    let plan = Plan::of(&entry.command, folder.path())?;
    let failure = |cause: &str, said: &[u8]| {
        progress.suspend(|| String::from_utf8_lossy(said).lines().for_each(tell));
        Error::new(&entry.name(), cause)
    };
    let is_wanted = |job: &&Job| job.source().is_some_and(|source| entry.is_for(Path::new(source)));
    let jobs = plan.jobs.iter().filter(is_wanted);
    let mut units = Vec::new();
    for job in jobs {
        if !is_optimizing(job) {
            let warning =
                "`binade cc` leaves unoptimized builds alone; this is what -O2 would give";
            UNOPTIMIZED.call_once(|| progress.suspend(|| warn(warning)));
        }
        if flang::is_front_end(job) {
            let source = flang::original_source(job);
            let project = arguments.tuning.project(source.as_deref(), job.directory())?;
            let mut flang =
                Flang::new(job, &plan, arguments.completed(project), folder.path(), None);
            flang.prepare_for_reading();
            match flang.compiles().then(|| flang.stage()).transpose()? {
                Some(Progress::Failed(it)) => {
                    return Err(failure("it does not compile", &it.stderr));
                }
                Some(Progress::Staged(_, it)) => {
                    units.push(Unit::new(it.findings.remarks, it.warnings, flang.sources()));
                }
                None => {}
            }
            continue;
        }
        let project = arguments.tuning.project(job.source().map(Path::new), job.directory())?;
        let mut project = arguments.completed(project);
        let job = for_reading(&plan.guarded(job, &mut project));
        let Some(split) = Split::at_any_level(&job, plan.version) else { continue };
        if let Some(option) = split.obstacle() {
            let warning = format!("under `{option}`, `binade cc` only makes the command strict");
            progress.suspend(|| warn(&warning));
        }
        let front_end = split.front_end(&ir, &project).capture(folder.path(), None)?;
        if !front_end.status.success() {
            return Err(failure("it does not compile", &front_end.stderr));
        }
        let project = split.complete(project);
        let mut staged = stages::run(&split, &project, &ir, folder.path())?;
        if let Some(simplifier) = staged.simplifier.as_ref().filter(|it| !it.status.success()) {
            return Err(failure("it does not compile", &simplifier.stderr));
        }
        staged.heed_pragmas(&split, &project, folder.path())?;
        // Without the late stage there is no loop with floating-point work.
        let vectorizer = match staged.simplifier {
            Some(_) => Some(staged.vectorizer_remarks(&split, folder.path())?),
            None => None,
        };
        staged.findings.printed.lines().for_each(tell);
        let remarks = staged.findings.remarks;
        let warnings = staged.warnings;
        units.push(Unit { remarks, vectorizer, warnings, sources: split.sources(&project) });
    }
    if plan.jobs.is_empty() || units.is_empty() && entry.command.directory.is_none() {
        return Err(failure("the command compiles nothing to explain", &plan.messages));
    }
    Ok(units)
}
