//! `binade opt`.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::summary::summarize;
use super::tuning::Tuning;
use super::{assemble, files, in_parallel, tell, warn};
use crate::float::DenormalMode;
use crate::guard::FpOptions;
use crate::{Error, Options, Remark, RemarkKind};

const EXAMPLES: &str = "\
Options take one dash or two, as those of LLVM's opt do.

Examples:
  binade opt kernel.ll -o faster.ll
  binade opt -passes=amdgpu-simplifylib -amdgpu-prelink kernel.ll --remarks remarks.json";

/// Optimize LLVM IR, given as text or bitcode
#[derive(Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub struct Arguments {
    /// The module to read; `-` is standard input
    #[arg(default_value = "-", value_name = "IN")]
    input: PathBuf,
    /// Where to write; `-` is standard output
    #[arg(short, default_value = "-", value_name = "OUT")]
    output: PathBuf,
    /// Write text, even if OUT ends in .bc
    #[arg(short = 'S')]
    text: bool,
    #[command(flatten)]
    tuning: Tuning,
    /// The llvm-as that writes a .bc file [default: beside clang, or on PATH]
    #[arg(long, value_name = "PROGRAM")]
    llvm_as: Option<PathBuf>,
    /// Set flags and attributes as clang would for these options, such as '-ffast-math -fhonor-nans'
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    fp_options: Option<FpOptions>,
    /// Write what was rewritten and missed, as JSON
    #[arg(long, value_name = "FILE")]
    remarks: Option<PathBuf>,
    /// Threads to use; the output does not depend on it [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print every function from the IR, changed or not
    #[arg(long)]
    reprint: bool,
    /// Write no module
    #[arg(long)]
    disable_output: bool,

    /// Set the module's target triple
    #[arg(long, value_name = "TRIPLE", help_heading = "Target")]
    mtriple: Option<String>,
    /// The processor, for functions that name none
    #[arg(long, value_name = "CPU", help_heading = "Target")]
    mcpu: Option<String>,
    /// Features to add or remove, such as `+avx2,-fma`
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, help_heading = "Target")]
    mattr: Vec<String>,
    /// Set the module's data layout
    #[arg(long, value_name = "LAYOUT", help_heading = "Target")]
    data_layout: Option<String>,
    /// How float subnormals are treated, for functions that do not say
    #[arg(long, value_name = "MODE", value_parser = denormal_mode, help_heading = "Target")]
    denormal_fp_math_f32: Option<String>,

    /// Assume nothing about the C library's functions
    #[arg(long, help_heading = "Passes")]
    disable_simplify_libcalls: bool,
    /// The device library is linked later, so functions that the module lacks may be called
    #[arg(long, help_heading = "Passes")]
    amdgpu_prelink: bool,
    /// Use the GPU's native_ form of these functions, or of `all`
    #[arg(long, value_name = "LIST", value_delimiter = ',', num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "all", help_heading = "Passes")]
    amdgpu_use_native: Vec<String>,
    /// Vectorize only where that saves more than this cost
    #[arg(
        long,
        value_name = "COST",
        default_value_t = 0,
        allow_negative_numbers = true,
        help_heading = "Passes"
    )]
    slp_threshold: i32,
    /// Inline partially wherever that is possible
    #[arg(long, help_heading = "Passes", action = clap::ArgAction::Set, default_value_t = false)]
    #[arg(value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    skip_partial_inlining_cost_analysis: bool,
}

fn denormal_mode(text: &str) -> Result<String, &'static str> {
    DenormalMode::parse(text)
        .map(|_| text.to_owned())
        .ok_or("expected ieee, preserve-sign, positive-zero or dynamic")
}

/// Respells `-passes=x` as `--passes=x`.
pub fn accept_single_dashes(arguments: &mut [OsString]) {
    let command = Arguments::augment_args(clap::Command::new("opt"));
    let is_long = |name: &str| {
        name == "help" || command.get_arguments().any(|known| known.get_long() == Some(name))
    };
    for argument in arguments.iter_mut().take_while(|argument| *argument != "--") {
        if argument
            .to_string_lossy()
            .strip_prefix('-')
            .and_then(|rest| rest.split('=').next())
            .is_some_and(is_long)
        {
            *argument = [OsString::from("-"), argument.clone()].into_iter().collect();
        }
    }
}

impl Arguments {
    fn options(&self, general: Options, collect_remarks: bool) -> Options {
        // As in LLVM, a feature without a sign is turned on.
        let listed = self.mattr.iter().flat_map(|list| list.split(',')).filter(|it| !it.is_empty());
        let signed =
            |it: &str| if it.starts_with(['+', '-']) { it.into() } else { format!("+{it}") };
        let features: Vec<_> = listed.map(signed).collect();
        Options {
            collect_remarks,
            fp_options: self.fp_options.clone(),
            reprint: self.reprint,
            triple: self.mtriple.clone(),
            data_layout: self.data_layout.clone(),
            cpu: self.mcpu.clone(),
            features: Some(features.join(",")).filter(|features| !features.is_empty()),
            denormal_f32: self.denormal_fp_math_f32.clone(),
            no_c_library: self.disable_simplify_libcalls,
            prelink: self.amdgpu_prelink,
            use_native: self.amdgpu_use_native.clone(),
            slp_threshold: self.slp_threshold,
            skip_partial_inlining_cost_analysis: self.skip_partial_inlining_cost_analysis,
            ..general
        }
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let is_watched = io::stderr().is_terminal();
    let mut project = arguments.tuning.project(Some(&arguments.input), Path::new(""))?;
    project.options = arguments.options(project.options, is_watched || arguments.remarks.is_some());
    let (module, (findings, warnings)) = in_parallel(arguments.jobs, || {
        let mut module = files::read_module(&arguments.input)?;
        project.optimize(&mut module, &project.sources_of_ir()).map(|result| (module, result))
    })?;
    if let Some(path) = &arguments.remarks {
        files::replace(path, |out| write_remarks(out, &findings.remarks))?;
    }
    if !arguments.disable_output {
        if assemble::names_bitcode(&arguments.output) && !arguments.text {
            assemble::write_bitcode(&module, &arguments.output, arguments.llvm_as.as_deref())?;
        } else {
            files::replace(&arguments.output, |out| module.write(out))?;
        }
    }
    findings.printed.lines().for_each(tell);
    for skipped in findings.remarks.iter().filter(|remark| remark.kind == RemarkKind::Skipped) {
        warn(&format!("in @{}, {}", skipped.function, skipped.message));
    }
    warnings.iter().for_each(|warning| warn(warning));
    if is_watched {
        tell(&summarize(&findings.remarks));
    }
    // The process is about to end, which frees a large module faster.
    std::mem::forget(module);
    Ok(ExitCode::SUCCESS)
}

fn write_remarks(out: &mut dyn io::Write, remarks: &[Remark]) -> io::Result<()> {
    #[derive(serde::Serialize)]
    struct Saved<'a> {
        version: u32,
        remarks: &'a [Remark],
    }
    let mut out = io::BufWriter::new(out);
    serde_json::to_writer_pretty(&mut out, &Saved { version: 1, remarks })?;
    io::Write::write_all(&mut out, b"\n").and_then(|()| io::Write::flush(&mut out))
}
