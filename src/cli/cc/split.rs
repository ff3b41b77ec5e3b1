//! Cuts a `-cc1` job in two: source to IR that no LLVM pass has seen, and IR to the job's output.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Job;
use crate::cli::files;
use crate::cli::sources::Sources;
use crate::cli::tuning::{Project, Tuning};
use crate::pipeline::Findings;
use crate::{Error, Module};

/// Options, each with the number of words that follow it. One that ends in `=` is a prefix.
type Table = &'static [(&'static str, usize)];

const ACTIONS: Table = &[("-emit-obj", 0), ("-S", 0), ("-emit-llvm", 0), ("-emit-llvm-bc", 0)];

/// What must happen once, and needs the source or is already in the IR.
const FRONT_END_ONLY: Table = &[
    ("-dependency-file", 1),
    ("-dependency-dot", 1),
    ("-header-include-file", 1),
    ("-serialize-diagnostic-file", 1),
    ("-fcuda-include-gpubinary", 1),
    ("-MT", 1),
    ("-MP", 0),
    ("-MG", 0),
    ("-H", 0),
    ("-v", 0),
    ("-sys-header-deps", 0),
    ("-module-file-deps", 0),
    ("-discard-value-names", 0),
    ("-verify", 0),
    ("-fembed-offload-object=", 0),
    ("-fmodule-output=", 0),
    ("-ftime-trace=", 0),
    ("-add-plugin", 1),
];

/// What must happen once, to the optimized code.
const BACK_END_ONLY: Table = &[
    ("-o", 1),
    ("-emit-llvm-uselists", 0),
    ("-fembed-bitcode=", 0),
    ("-fthin-link-bitcode=", 0),
    ("-ffat-lto-objects", 0),
    ("-opt-record-file", 1),
];

/// What reads the compilation's other files, or writes any besides its output.
const SIDE_OUTPUTS: Table = &[
    ("-dependency-file", 1),
    ("-dependency-dot", 1),
    ("-header-include-file", 1),
    ("-serialize-diagnostic-file", 1),
    ("-fmodule-output=", 0),
    ("-ftime-trace=", 0),
];

const LIBRARIES: Table = &[("-mlink-builtin-bitcode", 1), ("-mlink-bitcode-file", 1)];

/// The first clang that links libraries into an input that is IR.
const LINKS_INTO_IR: u32 = 17;

/// Folders that clang searches for system headers.
const SYSTEM_INCLUDES: [&str; 4] =
    ["-isystem", "-internal-isystem", "-internal-externc-isystem", "-idirafter"];

pub struct Split<'j> {
    job: &'j Job,
    source: &'j OsStr,
    /// Whether the back end links the device library, and so also what binade newly calls.
    links_late: bool,
}

impl<'j> Split<'j> {
    /// `None` for a job that optimizes nothing.
    pub fn of(job: &'j Job, version: u32) -> Option<Split<'j>> {
        Split::at_any_level(job, version).filter(Split::is_optimizing)
    }

    /// `None` for a job that makes no code.
    pub fn at_any_level(job: &'j Job, version: u32) -> Option<Split<'j>> {
        let source = job.source()?;
        let makes_code = ACTIONS.iter().any(|(action, _)| job.has(action));
        // `-Xclang -ast-dump` and its kin take the place of the driver's action.
        let is_replaced = job.arguments().iter().any(|word| {
            ["-ast-", "-emit-pch", "-fsyntax-only", "-fthinlto-index="]
                .iter()
                .any(|prefix| word.as_bytes().starts_with(prefix.as_bytes()))
        });
        let mut split = Split { job, source, links_late: false };
        split.links_late =
            split.is_amdgpu() && version >= LINKS_INTO_IR && job.has("-mlink-builtin-bitcode");
        (makes_code && !is_replaced).then_some(split)
    }

    pub fn is_optimizing(&self) -> bool {
        let job = self.job;
        let is_level = |word: &&OsString| matches!(word.as_bytes(), [b'-', b'O', ..]);
        let is_opencl = job.values("-x").any(|language| language == "cl" || language == "clcpp");
        let level = job.arguments().iter().rfind(is_level);
        level.map_or(is_opencl, |level| level != "-O0")
            && !["-cl-opt-disable", "-disable-llvm-passes", "-disable-llvm-optzns"]
                .iter()
                .any(|option| job.has(option))
    }

    fn is_amdgpu(&self) -> bool {
        self.job.values("-triple").any(|triple| triple.as_bytes().starts_with(b"amdgcn"))
    }

    fn has_llvm_option(&self, name: &str) -> bool {
        let is_named = |option: &OsStr| {
            option.to_string_lossy().trim_start_matches('-').split('=').next() == Some(name)
        };
        self.job.values("-mllvm").any(is_named)
    }

    /// Writes text IR to `ir`.
    pub fn front_end(&self, ir: &Path, project: &Project) -> Job {
        let mut job = self.front_end_without(&[], ir);
        if project.needs_lines() {
            // Asking for remarks, though of no pass, gives lines to the IR and none to the object.
            job.words.push("-Rpass=^$".into());
        }
        if let Some(settings) =
            project.settings.as_ref().filter(|_| self.job.has("-dependency-file"))
        {
            job.words.push(
                [OsStr::new("-fdepfile-entry="), settings.path().as_os_str()].into_iter().collect(),
            );
        }
        job
    }

    /// As [`Split::front_end`], but with source lines in the IR, and leaving the build alone.
    pub fn front_end_for_reading(&self, ir: &Path) -> Job {
        let mut job = self.front_end_without(SIDE_OUTPUTS, ir);
        let remapping = [("-fdebug-prefix-map=", 0), ("-fdebug-compilation-dir=", 0)];
        job.words = without(&job.words, &[&remapping, &[("-gno-column-info", 0)]]);
        job.words.extend(["-debug-info-kind=line-tables-only", "-w"].map(OsString::from));
        if !self.is_optimizing() {
            job.words.push("-O2".into());
        }
        job
    }

    fn front_end_without(&self, dropped: Table, ir: &Path) -> Job {
        let libraries = if self.links_late { LIBRARIES } else { &[] };
        let mut words = without(&self.job.words, &[ACTIONS, BACK_END_ONLY, libraries, dropped]);
        words.extend(["-emit-llvm", "-disable-llvm-passes", "-o"].map(OsString::from));
        words.push(ir.into());
        self.job.with_words(words)
    }

    /// Reads IR from standard input, so that no temporary name can reach the output.
    pub fn back_end(&self, findings: &Findings) -> Job {
        let libraries = if self.links_late { &[] } else { LIBRARIES };
        let options = &self.job.words[..self.job.words.len() - 3];
        let mut words = without(options, &[FRONT_END_ONLY, libraries]);
        // LLVM's own folds of the device library are not all right.
        if self.is_amdgpu() && !self.has_llvm_option("amdgpu-simplify-libcall") {
            words.extend(["-mllvm", "-amdgpu-simplify-libcall=false"].map(OsString::from));
        }
        // With x86's few registers, the scheduler would run the interleaved copies one by one.
        let is_x86 = self.job.values("-triple").any(|triple| triple.as_bytes().starts_with(b"x86"));
        if is_x86 && findings.has_interleaved_loops && !self.has_llvm_option("misched-regpressure")
        {
            words.extend(["-mllvm", "-misched-regpressure=0"].map(OsString::from));
        }
        words.extend(["-x", "ir", "-"].map(OsString::from));
        self.job.with_words(words)
    }

    /// The settings for this job's source, and what the job adds to them.
    pub fn project(&self, tuning: &Tuning) -> Result<Project, Error> {
        let mut project = tuning.project(Some(Path::new(self.source)), self.job.directory())?;
        project.is_offloading =
            self.job.has("-aux-triple") || self.job.has("-fopenmp-is-target-device");
        // IR that has not met its device library cannot run until it has.
        let is_unlinked_ir = (self.job.has("-emit-llvm") || self.job.has("-emit-llvm-bc"))
            && !LIBRARIES.iter().any(|(option, _)| self.job.has(option));
        let prelink = self.links_late || is_unlinked_ir || self.has_llvm_option("amdgpu-prelink");
        project.options.prelink = self.is_amdgpu() && prelink;
        Ok(project)
    }

    /// The module that the front end wrote to `ir`.
    pub fn read(&self, ir: &Path) -> Result<Module, Error> {
        files::read_module_as(&format!("IR of {}", self.source.display()), ir)
    }

    pub fn sources(&self) -> Sources {
        let (job, directory) = (self.job, self.job.directory());
        let folders = SYSTEM_INCLUDES.iter().flat_map(|option| job.values(option));
        let real = folders.filter_map(|folder| directory.join(folder).canonicalize().ok());
        let prefix_map = |word: &OsString| {
            let (old, new) = word.to_str()?.strip_prefix("-fdebug-prefix-map=")?.split_once('=')?;
            Some((old.into(), new.into()))
        };
        Sources {
            directories: vec![directory.to_owned()],
            prefix_maps: job.arguments().iter().rev().filter_map(prefix_map).collect(),
            system_folders: Some(real.collect()),
            ..Sources::default()
        }
    }
}

fn without(words: &[OsString], tables: &[&[(&str, usize)]]) -> Vec<OsString> {
    let (mut kept, mut rest) = (Vec::new(), words);
    while let [word, after @ ..] = rest {
        let is_it = |&&(option, _): &&(&str, usize)| {
            word == option
                || option.ends_with('=') && word.as_bytes().starts_with(option.as_bytes())
        };
        let dropped = tables.iter().copied().flatten().find(is_it);
        rest = after.get(dropped.map_or(0, |&(_, values)| values)..).unwrap_or_default();
        kept.extend(dropped.is_none().then(|| word.clone()));
    }
    kept
}
