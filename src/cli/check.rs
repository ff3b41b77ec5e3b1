//! `binade check`

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::{files, in_parallel, printable};
use crate::check::{self, Settings, Verdict};
use crate::{Error, Module, Options};

const EXAMPLES: &str = "\
Examples:
  binade check kernel.ll faster.ll
  opt -S -passes=instcombine kernel.ll | binade check kernel.ll - --max-ulp 4";

/// Check that AFTER computes what BEFORE allows, by running their functions of the same name
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The original module
    before: PathBuf,
    /// The module that some optimizer made of it
    after: PathBuf,
    /// Allow numbers to be this far apart, in place of what the flags explain
    #[arg(long, value_name = "ULP")]
    max_ulp: Option<u64>,
    /// How many inputs to try on each function
    #[arg(long, value_name = "N", default_value_t = Settings::default().inputs, value_parser = clap::value_parser!(u64).range(1..))]
    inputs: u64,
    /// The seed of the random inputs
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let Arguments { before, after, max_ulp, inputs, seed, jobs } = arguments;
    let (report, refuted) = in_parallel(jobs, || {
        let (before, after) = (verified(&before)?, verified(&after)?);
        let verdicts = check::compare(before.ir(), after.ir(), &Settings { inputs, seed, max_ulp });
        let refuted = verdicts.iter().any(|(_, verdict)| matches!(verdict, Verdict::Refuted(_)));
        Ok((report(&verdicts).expect("a string takes any text"), refuted))
    })?;
    files::print(report)?;
    Ok(if refuted { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn verified(path: &Path) -> Result<Module, Error> {
    let mut module = files::read_module(path)?;
    module.optimize(&Options::default().with_passes("verify").expect("a pass"))?;
    Ok(module)
}

fn report(verdicts: &[(&str, Verdict)]) -> Result<String, std::fmt::Error> {
    let mut out = String::new();
    let (mut passed, mut refuted, mut skipped) = (0, 0, 0);
    for (name, verdict) in verdicts {
        let name = printable(name);
        match verdict {
            Verdict::Passed { inputs, undecided, largest_ulp } => {
                passed += 1;
                write!(
                    out,
                    "@{name}: passed on {inputs} inputs, largest distance {largest_ulp} ULP"
                )?;
                if *undecided != 0 {
                    write!(out, "; {undecided} more undecided")?;
                }
                out.push('\n');
            }
            Verdict::Refuted(counterexample) => {
                refuted += 1;
                writeln!(out, "@{name}: counterexample")?;
                counterexample
                    .to_string()
                    .lines()
                    .try_for_each(|line| writeln!(out, "{}", printable(line)))?;
            }
            Verdict::Skipped(reason) => {
                skipped += 1;
                writeln!(out, "@{name}: skipped: {}", printable(&reason.to_string()))?;
            }
        }
    }
    writeln!(out, "{passed} passed, {refuted} refuted, {skipped} skipped")?;
    Ok(out)
}
