//! From the front end's IR to the back end's: the early stage, LLVM's simplification, the late stage.

use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;
use std::process::Output;

use memchr::memmem;

use super::waiting::Waiting;
use super::{Job, Split, remarks, strict};
use crate::cli::sources::Sources;
use crate::cli::tuning::Project;
use crate::guard::advice;
use crate::pipeline::{Findings, MOST_UNROLLED, Stage, wake};
use crate::remark::Vectorizer;
use crate::{Error, Module};

/// ThinLTO's first pipeline inlines, hoists and rotates, and stops before the vectorizer. A long loop
/// must stay one, since a sum that is written out can no longer be split.
pub fn simplifier_options() -> [OsString; 6] {
    let unrolling = format!("-unroll-full-max-count={MOST_UNROLLED}");
    ["-mllvm", &unrolling, "-flto=thin", "-emit-llvm", "-o", "-"].map(OsString::from)
}

pub struct Staged {
    pub module: Module,
    pub findings: Findings,
    pub warnings: Vec<String>,
    /// What LLVM said, if it was asked to simplify. If it failed, the late stage has not run.
    pub simplifier: Option<Output>,
}

/// `ir` is what the front end of `split` wrote.
pub fn run(split: &Split, project: &Project, ir: &Path, scratch: &Path) -> Result<Staged, Error> {
    run_on(split.read(ir)?, &split.sources(project), project, split.simplifier(), scratch)
}

/// `simplifier` reads IR on its standard input, and writes it to its standard output.
pub fn run_on(
    mut module: Module,
    sources: &Sources,
    project: &Project,
    simplifier: Job,
    scratch: &Path,
) -> Result<Staged, Error> {
    if project.options.pipeline.is_some() {
        let (findings, warnings) = project.optimize(&mut module, sources)?;
        return Ok(Staged { module, findings, warnings, simplifier: None });
    }
    let (findings, warnings) = project.run_stage(Stage::Early, &mut module, sources)?;
    let mut staged = Staged { module, findings, warnings, simplifier: None };
    if staged.module.prepare_simplification(&project.options)? {
        let simplifier = Waiting::for_ir(simplifier, scratch)?;
        let mut output = simplifier.feed(staged.text().as_bytes())?;
        let mut simplified = without_thin_lto(std::mem::take(&mut output.stdout));
        wake(&mut simplified);
        if !staged.simplifier.insert(output).status.success() {
            return Ok(staged);
        }
        staged.module = staged.module.successor(simplified)?;
    }
    staged.findings.append(project.run_stage(Stage::Late, &mut staged.module, sources)?.0);
    advice::name_denials(&mut staged.findings.remarks, &project.options);
    Ok(staged)
}

impl Staged {
    pub fn text(&self) -> String {
        self.module.ir().runs().collect()
    }

    /// Takes back advice that a pragma would defeat. Only the front end can tell, if it is asked for
    /// the liberties.
    pub fn heed_pragmas(
        &mut self,
        split: &Split,
        project: &Project,
        scratch: &Path,
    ) -> Result<(), Error> {
        let remarks = &mut self.findings.remarks;
        if remarks.iter().all(|remark| advice::wanted_by(remark).is_empty()) {
            return Ok(());
        }
        let ir = scratch.join("marked.ll");
        if strict::fully_marked(split.front_end(&ir, project))
            .capture(scratch, None)?
            .status
            .success()
        {
            let marked = split.read(&ir)?;
            advice::name_pragmas(remarks, marked.ir()).map_err(|error| marked.error(&error))?;
        }
        Ok(())
    }

    /// What LLVM's loop vectorizer says of the module, which must have source lines.
    pub fn vectorizer_remarks(&self, split: &Split, scratch: &Path) -> Result<Vectorizer, Error> {
        let job = split.vectorizer();
        let has_library = job.last_of(&["-fveclib="]).is_some_and(|it| it != "-fveclib=none");
        let output = Waiting::for_ir(job, scratch)?.feed(self.text().as_bytes())?;
        Ok(Vectorizer { remarks: remarks::parse(&output.stderr), has_library })
    }
}

/// Takes out what ThinLTO has added. Its summary, which ends the text, would be stale, and its flag
/// would conflict with that of other modules under full LTO.
fn without_thin_lto(mut text: Vec<u8>) -> Vec<u8> {
    text.truncate(memmem::rfind(&text, b"\n^0 = ").unwrap_or(text.len()));
    if let Some(entry) = last_module_flag(&text, "EnableSplitLTOUnit") {
        text.drain(entry);
    }
    text
}

/// Where the list of module flags ends in the one of this `name`, with its comma.
fn last_module_flag(text: &[u8], name: &str) -> Option<Range<usize>> {
    let start = memmem::rfind(text, b"\n!llvm.module.flags = !{")?;
    let end = start + memchr::memchr(b'}', &text[start..])?;
    let separator = start + memchr::memrchr2(b',', b'{', &text[start..end])?;
    let node = str::from_utf8(&text[separator + 1..end]).ok()?.trim();
    memmem::find(&text[end..], format!("\n{node} = !{{i32 1, !\"{name}\"").as_bytes())?;
    Some(separator + usize::from(text[separator] == b'{')..end)
}
