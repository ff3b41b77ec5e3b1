//! From the front end's IR to the back end's: the early stage, LLVM's simplification, the late stage.

use std::path::Path;
use std::process::Output;

use super::Split;
use crate::cli::tuning::Project;
use crate::pipeline::{Findings, Stage};
use crate::{Error, Module};

pub struct Staged {
    pub module: Module,
    pub findings: Findings,
    pub warnings: Vec<String>,
    /// What LLVM said, if it was asked to simplify. If it failed, the late stage has not run.
    pub simplifier: Option<Output>,
}

/// `ir` is what the front end of `split` wrote.
pub fn run(split: &Split, project: &Project, ir: &Path, scratch: &Path) -> Result<Staged, Error> {
    let (mut module, sources) = (split.read(ir)?, split.sources());
    if project.options.pipeline.is_some() {
        let (findings, warnings) = project.optimize(&mut module, &sources)?;
        return Ok(Staged { module, findings, warnings, simplifier: None });
    }
    let (findings, warnings) = project.run_stage(Stage::Early, &mut module, &sources)?;
    let mut staged = Staged { module, findings, warnings, simplifier: None };
    if split.has_profile() || staged.module.has_late_work(&project.options)? {
        let text: String = staged.module.ir().runs().collect();
        let mut output = split.simplifier().start(scratch)?.feed(text.as_bytes())?;
        let simplified = without_summary(std::mem::take(&mut output.stdout));
        if !staged.simplifier.insert(output).status.success() {
            return Ok(staged);
        }
        staged.module = split.parse(simplified)?;
    }
    staged.findings.append(project.run_stage(Stage::Late, &mut staged.module, &sources)?.0);
    Ok(staged)
}

/// ThinLTO's summary ends the text, and would be stale.
fn without_summary(mut text: Vec<u8>) -> Vec<u8> {
    text.truncate(memchr::memmem::rfind(&text, b"\n^0 = ").unwrap_or(text.len()));
    text
}
