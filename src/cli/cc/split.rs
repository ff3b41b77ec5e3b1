//! Cuts a `-cc1` job in three: source to IR that no LLVM pass has seen, LLVM's simplification of IR,
//! and IR to the job's output.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Job;
use crate::cli::files;
use crate::cli::settings::Carried;
use crate::cli::sources::Sources;
use crate::cli::tuning::Project;
use crate::{Error, Module};

/// Options, as [`Job::without`] takes them.
type Table = &'static [&'static str];

pub(super) const ACTIONS: Table = &["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];

/// What must happen once, and needs the source or is already in the IR.
const FRONT_END_ONLY: Table = &[
    "-dependency-file",
    "-dependency-dot",
    "-header-include-file",
    "-serialize-diagnostic-file",
    "-fcuda-include-gpubinary",
    "-MT",
    "-MP",
    "-MG",
    "-H",
    "-v",
    "-sys-header-deps",
    "-module-file-deps",
    "-discard-value-names",
    "-verify",
    "-fembed-offload-object=*",
    "-fmodule-output=*",
    "-ftime-trace=*",
    "-add-plugin",
];

/// What must happen once, to the optimized code.
const BACK_END_ONLY: Table = &[
    "-o",
    "-emit-llvm-uselists",
    "-fembed-bitcode=*",
    "-fthin-link-bitcode=*",
    "-ffat-lto-objects",
    "-opt-record-file",
];

/// What instruments or finishes the code at the end of LLVM's pipeline, and so must wait for that.
const AFTER_SIMPLIFICATION: Table = &[
    "-fsanitize*",
    "-fexperimental-sanitize-metadata=*",
    "-fmemory-profile",
    "-fmemory-profile=*",
    "-fpass-plugin=*",
    "-fprofile-instrument=csllvm",
    "-flto",
    "-flto=*",
    "-funified-lto",
    "-opt-record-format",
    "-opt-record-passes",
    "-split-dwarf-output",
    "-stack-usage-file",
];

/// What counts or weighs the front end's control flow, at the start of LLVM's pipeline.
const PROFILES: Table = &[
    "-fprofile-instrument=llvm*",
    "-fprofile-instrument-use*",
    "-fprofile-sample-use=*",
    "-fmemory-profile-use=*",
    "-fpseudo-probe-for-profiling",
    "-coverage-notes-file*",
    "-coverage-data-file*",
    "-ftest-coverage",
    "-fprofile-arcs",
];

/// The files that a job writes about its source, besides its output.
const FILES_ON_SOURCE: Table = &[
    "-dependency-file",
    "-dependency-dot",
    "-header-include-file",
    "-serialize-diagnostic-file",
    "-fmodule-output=*",
    "-ftime-trace=*",
];

/// Those that it writes about its code.
const FILES_ON_CODE: Table = &[
    "-coverage-notes-file*",
    "-ftest-coverage",
    "-fthin-link-bitcode=*",
    "-opt-record-file",
    "-split-dwarf-output",
    "-stack-usage-file",
];

const LIBRARIES: Table = &["-mlink-builtin-bitcode", "-mlink-bitcode-file"];

/// clang's back end reads these from the language's options, which it does not parse for IR. So it
/// does the thread model, the exception model, and the files and modes of two sanitizers.
const LANGUAGE_OPTIONS: Table = &[
    "-fobjc-arc",
    "-mabi=vec-extabi",
    "-mignore-xcoff-visibility",
    "--hipstdpar",
    "-falloc-token",
];
const KEEPS_EXCEPTION_MODEL: u32 = 22;

/// The first clang that links libraries into an input that is IR.
const LINKS_INTO_IR: u32 = 17;

/// Folders that clang searches for system headers.
const SYSTEM_INCLUDES: [&str; 4] =
    ["-isystem", "-internal-isystem", "-internal-externc-isystem", "-idirafter"];

/// Whether a `-cc1` job has a level of optimization, and would run LLVM's passes.
pub fn is_optimizing(job: &Job) -> bool {
    let disabling = ["-cl-opt-disable", "-disable-llvm-passes", "-disable-llvm-optzns"];
    job.last_of(&["-O"]).is_some_and(|level| level != "-O0") && job.last_of(&disabling).is_none()
}

/// A `-cc1` job that optimizes, has source lines in its IR, and writes nothing but its output.
pub fn for_reading(job: &Job) -> Job {
    let hiding = ["-fdebug-prefix-map=*", "-fdebug-compilation-dir=*", "-gno-column-info"];
    let level = (!is_optimizing(job)).then_some("-O2");
    let added = ["-debug-info-kind=line-tables-only", "-w"].into_iter().chain(level);
    let unwanted = [
        FILES_ON_SOURCE,
        FILES_ON_CODE,
        &["-coverage-data-file*"],
        &hiding,
        &["-disable-llvm-passes"],
    ];
    job.without(&unwanted).with_options(added)
}

pub struct Split<'j> {
    job: &'j Job,
    /// clang's major version.
    version: u32,
    source: &'j OsStr,
    /// Whether the back end links the device library, and so also what binade newly calls.
    links_late: bool,
}

impl<'j> Split<'j> {
    /// `None` for a job that optimizes nothing, or must stay whole.
    pub fn of(job: &'j Job, version: u32) -> Option<Split<'j>> {
        Split::at_any_level(job, version)
            .filter(|split| is_optimizing(job) && split.obstacle().is_none())
    }

    /// `None` for a job that makes no code.
    pub fn at_any_level(job: &'j Job, version: u32) -> Option<Split<'j>> {
        let source = job.source()?;
        let makes_code = ACTIONS.iter().any(|action| job.has(action));
        // `-Xclang -ast-dump` and its kin take the place of the driver's action.
        let is_replaced =
            job.last_of(&["-ast-", "-emit-pch", "-fsyntax-only", "-fthinlto-index="]).is_some();
        let mut split = Split { job, version, source, links_late: false };
        split.links_late =
            split.is_amdgpu() && version >= LINKS_INTO_IR && job.has("-mlink-builtin-bitcode");
        (makes_code && !is_replaced).then_some(split)
    }

    /// The option that keeps the job from being cut, if it has one.
    pub fn obstacle(&self) -> Option<&'j str> {
        let job = self.job;
        let is_i686 = job.values("-triple").any(|triple| triple.as_bytes().starts_with(b"i686"));
        let is_own_default =
            |model: &str| model.ends_with("=seh") || model.ends_with("=dwarf") && is_i686;
        let model = job.last_of(&["-exception-model="]);
        let model = model.filter(|it| self.version < KEEPS_EXCEPTION_MODEL && !is_own_default(it));
        let is_single = job.values("-mthread-model").any(|model| model == "single");
        let sanitizers = job.last_of(&["-fsanitize="]);
        model
            .or(is_single.then_some("-mthread-model single"))
            .or(sanitizers.filter(|list| list.contains("dataflow") || list.contains("alloc-token")))
            .or(job.last_of(LANGUAGE_OPTIONS))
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
        let libraries = if self.links_late { LIBRARIES } else { &[] };
        let mut job = self.job.without(&[ACTIONS, BACK_END_ONLY, libraries]);
        job.words.extend(["-emit-llvm", "-disable-llvm-passes", "-o"].map(OsString::from));
        job.words.push(ir.into());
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

    /// The uncut job, which leaves alone the files that describe the code of the cut one.
    pub fn for_messages(&self) -> Job {
        self.job.without(&[FILES_ON_CODE])
    }

    /// Whether LLVM is to see the control flow as the front end wrote it.
    fn has_profile(&self) -> bool {
        self.job.without(&[PROFILES]) != *self.job
    }

    /// The options for a job that reads IR.
    fn after_front_end(&self, dropped: &[Table]) -> Vec<OsString> {
        let libraries = if self.links_late { &[] } else { LIBRARIES };
        let options = self.job.with_words(self.job.words[..self.job.words.len() - 3].to_vec());
        // Whether a warning is an error is for the source's pragmas to say.
        let errors = ["-Werror*", "-Wfatal-errors", "-pedantic-errors"];
        let enabled = options.options().filter_map(|it| it[0].to_str()?.strip_prefix("-Werror="));
        let mut words =
            options.without(&[FRONT_END_ONLY, libraries, &errors]).without(dropped).words;
        words.splice(2..2, enabled.map(|warning| format!("-W{warning}").into()));
        words
    }

    pub fn simplifier(&self) -> Job {
        let mut words =
            self.after_front_end(&[ACTIONS, BACK_END_ONLY, AFTER_SIMPLIFICATION, LIBRARIES]);
        words.extend(super::stages::simplifier_options());
        words.extend(["-x", "ir", "-"].map(OsString::from));
        self.job.with_words(words)
    }

    /// Lets the back end know its standard input by the source's name, which becomes the module's.
    /// Gives the file that says so, unless its temporary name would be recorded in the output.
    pub fn write_overlay(&self, scratch: &Path) -> io::Result<Option<PathBuf>> {
        let is_recorded = self.job.last_of(&["-gcodeview", "-fembed-bitcode"]).is_some();
        let source = std::path::absolute(self.job.directory().join(self.source))?;
        let Some(name) = source.to_str().filter(|_| !is_recorded && self.source != "-") else {
            return Ok(None);
        };
        let file =
            serde_json::json!({"type": "file", "name": name, "external-contents": "/dev/stdin"});
        let overlay =
            serde_json::json!({"version": 0, "use-external-names": false, "roots": [file]});
        let path = scratch.join("overlay.json");
        std::fs::write(&path, overlay.to_string()).map(|()| Some(path))
    }

    /// Reads IR from standard input, so that no temporary name can reach the output.
    pub fn back_end(&self, is_simplified: bool, overlay: Option<&Path>) -> Job {
        let mut words = self.after_front_end(if is_simplified { &[PROFILES] } else { &[] });
        // LLVM's own folds of the device library are not all right.
        if self.is_amdgpu() && !self.has_llvm_option("amdgpu-simplify-libcall") {
            words.extend(["-mllvm", "-amdgpu-simplify-libcall=false"].map(OsString::from));
        }
        words.extend(overlay.into_iter().flat_map(|file| ["-ivfsoverlay".into(), file.into()]));
        let input = overlay.map_or(OsStr::new("-"), |_| self.source);
        words.extend(["-x".into(), "ir".into(), input.into()]);
        self.job.with_words(words)
    }

    /// The back end as far as the loop vectorizer, which says what it does with each loop.
    pub fn vectorizer(&self) -> Job {
        let job = self.back_end(true, None).without(&[ACTIONS, BACK_END_ONLY]);
        let remarks =
            ["", "-missed", "-analysis"].map(|kind| format!("-Rpass{kind}=loop-vectorize"));
        job.without(&[&["-flto*", "-R*", "-fcolor-diagnostics", "-fmessage-length=*"]])
            .with_options(["-emit-llvm-only"])
            .with_options(remarks)
    }

    /// `project`, with what the job adds to it.
    pub fn complete(&self, mut project: Project) -> Project {
        project.options.has_profile = self.has_profile();
        project.is_offloading =
            self.job.has("-aux-triple") || self.job.has("-fopenmp-is-target-device");
        // IR that has not met its device library cannot run until it has.
        let is_unlinked_ir = (self.job.has("-emit-llvm") || self.job.has("-emit-llvm-bc"))
            && !LIBRARIES.iter().any(|option| self.job.has(option));
        let prelink = self.links_late || is_unlinked_ir || self.has_llvm_option("amdgpu-prelink");
        project.options.prelink = self.is_amdgpu() && prelink;
        project
    }

    /// The module that the front end wrote to `ir`.
    pub fn read(&self, ir: &Path) -> Result<Module, Error> {
        if self.source.to_str().is_none() {
            // Only the first line, a comment, has the name unescaped.
            let mut text = files::read(ir)?;
            text.drain(..memchr::memmem::find(&text, b"\nsource_filename").unwrap_or(0));
            return self.parse(text);
        }
        Ok(files::read_module_as(&self.name_of_ir(), ir)?.with_version(self.version))
    }

    pub fn parse(&self, ir: Vec<u8>) -> Result<Module, Error> {
        Ok(Module::read(&self.name_of_ir(), ir)?.with_version(self.version))
    }

    fn name_of_ir(&self) -> String {
        format!("IR of {}", self.source.display())
    }

    pub fn sources(&self, project: &Project) -> Sources {
        Sources { spelled: project.carried.as_ref().map(Carried::files), ..sources_of(self.job) }
    }
}

/// Where the files are that a `-cc1` job reads.
pub fn sources_of(job: &Job) -> Sources {
    let directory = job.directory();
    let folders = SYSTEM_INCLUDES.iter().flat_map(|option| job.values(option));
    let real = folders.filter_map(|folder| directory.join(folder).canonicalize().ok());
    let prefix_map = |word: &OsString| {
        let (old, new) = word.to_str()?.strip_prefix("-fdebug-prefix-map=")?.split_once('=')?;
        Some((old.into(), new.into()))
    };
    Sources {
        directories: vec![directory.to_owned()],
        prefix_maps: job.arguments().iter().rev().filter_map(prefix_map).collect(),
        system_folders: (!job.reads_preprocessed()).then(|| real.collect()),
        ..Sources::default()
    }
}
