//! `binade explain`.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Once;
use std::{env, fs};

use annotate_snippets::Renderer;
use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cc::{Job, Plan, Scratch, Split};
use super::database::{self, Entry};
use super::tuning::Tuning;
use super::{files, in_parallel, tell};
use crate::passes::FpOptions;
use crate::report::{Files, Findings, Report};
use crate::{Error, Location, Options, Remark};

const EXAMPLES: &str = "\
Examples:
  binade explain solver.c -- clang -O2 -ffast-math
  binade explain -p build --format html -o report.html
  binade explain kernel.ll --format json";

const SOURCE_EXTENSIONS: [&str; 12] =
    ["c", "cc", "cpp", "cxx", "c++", "C", "cl", "clcpp", "hip", "cu", "i", "ii"];

/// What marks the path of a system header when no compiler says.
const SYSTEM_PATHS: [&str; 6] = [
    "/usr/include/",
    "/usr/local/include/",
    "/include/c++/",
    "/lib/clang/",
    "/opt/rocm",
    "/rustc/",
];

/// Show what is rewritten, protected and missed, by source line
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
    /// Where to write; `-` is standard output
    #[arg(short, default_value = "-", value_name = "OUT")]
    output: PathBuf,
    /// How to write the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also show what happens in system headers
    #[arg(long)]
    system_headers: bool,
    /// First set flags and attributes as clang would for these options
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    fp_options: Option<FpOptions>,
    #[command(flatten)]
    tuning: Tuning,
    /// Threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Html,
}

/// What one module gave.
struct Unit {
    remarks: Vec<Remark>,
    /// `None` if no compiler said which they are.
    system_folders: Option<Vec<PathBuf>>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let fp_options = arguments.fp_options.clone();
    let options =
        Options { fp_options, list_idioms: true, ..arguments.tuning.options() }.with_remarks();
    let (mut findings, mut code) = (Findings::default(), ExitCode::SUCCESS);
    let outcomes = in_parallel(arguments.jobs, || explain(&arguments, &options))?;
    let has_any = outcomes.is_empty() || outcomes.iter().any(Result::is_ok);
    for outcome in outcomes {
        let units = outcome.unwrap_or_else(|error| {
            tell(&error.render(&Renderer::styled()));
            code = ExitCode::FAILURE;
            Vec::new()
        });
        for Unit { remarks, mut system_folders } in units {
            system_folders = arguments.system_headers.then(Vec::new).or(system_folders);
            let files = Disk { system_folders, resolved: RefCell::default() };
            remarks.into_iter().for_each(|remark| findings.add(remark, &files));
        }
    }
    if has_any {
        // IR can name anything as its source, such as a device that never ends.
        let read = |file: &str| Path::new(file).is_file().then(|| fs::read(file).ok())?;
        write(&Report::new(findings, read), &arguments)?;
    }
    Ok(code)
}

fn write(report: &Report, arguments: &Arguments) -> Result<(), Error> {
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
fn explain(
    arguments: &Arguments,
    options: &Options,
) -> Result<Vec<Result<Vec<Unit>, Error>>, Error> {
    let entries = match (&arguments.database, &arguments.file) {
        (Some(path), only) => database::read(path, only.as_deref())?,
        (None, Some(file)) if arguments.command.is_empty() => {
            return Ok(vec![explain_ir(file, options).map(|unit| vec![unit])]);
        }
        (None, file) => vec![Entry::for_command(arguments.command.clone(), file.as_deref())],
    };
    let scratch = Scratch::new()?;
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}");
    let progress =
        ProgressBar::new(entries.len() as u64).with_style(style.expect("a valid template"));
    let compile = |entry: &Entry| {
        progress.set_message(entry.name());
        let outcome = explain_source(entry, options, scratch.path(), &progress);
        progress.inc(1);
        outcome
    };
    let outcomes = entries.par_iter().with_max_len(1).map(compile).collect();
    progress.finish_and_clear();
    Ok(outcomes)
}

fn explain_ir(file: &Path, options: &Options) -> Result<Unit, Error> {
    if file.extension().is_some_and(|found| SOURCE_EXTENSIONS.iter().any(|source| found == *source))
    {
        let name = file.display().to_string();
        let hint = format!("binade explain {name} -- clang -O2 -ffast-math");
        return Err(Error::new(
            &name,
            format!("a source needs its compiler command, as in `{hint}`"),
        ));
    }
    Ok(Unit { remarks: files::read_module(file)?.optimize(options)?, system_folders: None })
}

/// A command gives several modules if it has several sources, or compiles for a GPU too.
fn explain_source(
    entry: &Entry,
    options: &Options,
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
    for split in jobs.filter_map(|job| Split::at_any_level(job, plan.version)) {
        if !split.is_optimizing() {
            let warning =
                "warning: `binade cc` leaves unoptimized builds alone; this is what -O2 would give";
            UNOPTIMIZED.call_once(|| progress.suspend(|| tell(warning)));
        }
        let front_end = split.front_end_for_reading(&ir).capture(folder.path(), None)?;
        if !front_end.status.success() {
            return Err(failure("it does not compile", &front_end.stderr));
        }
        let system_folders =
            split.system_folders().filter_map(|path| entry.resolve(path)).collect();
        let remarks = split.read(&ir)?.optimize(&split.options(options))?;
        units.push(Unit { remarks, system_folders: Some(system_folders) });
    }
    if plan.jobs.is_empty() || units.is_empty() && entry.command.directory.is_none() {
        return Err(failure("the command compiles nothing to explain", &plan.messages));
    }
    Ok(units)
}

struct Disk {
    system_folders: Option<Vec<PathBuf>>,
    resolved: RefCell<FxHashMap<PathBuf, PathBuf>>,
}

impl Disk {
    fn path(&self, location: &Location) -> PathBuf {
        let given = Path::new(&location.directory).join(&location.file);
        let mut resolved = self.resolved.borrow_mut();
        let resolve = |given: &PathBuf| {
            // IR from elsewhere may be read next to a copy of its sources.
            let found = given.canonicalize().or_else(|_| Path::new(&location.file).canonicalize());
            found.unwrap_or_else(|_| given.clone())
        };
        resolved.entry(given).or_insert_with_key(resolve).clone()
    }
}

impl Files for Disk {
    fn name(&self, location: &Location) -> String {
        let (path, here) = (self.path(location), env::current_dir().unwrap_or_default());
        let is_root = here.parent().is_none();
        path.strip_prefix(here).ok().filter(|_| !is_root).unwrap_or(&path).display().to_string()
    }

    fn is_hidden(&self, location: &Location) -> bool {
        let path = self.path(location);
        match &self.system_folders {
            Some(folders) => folders.iter().any(|folder| path.starts_with(folder)),
            None => SYSTEM_PATHS.iter().any(|part| path.to_string_lossy().contains(part)),
        }
    }
}
