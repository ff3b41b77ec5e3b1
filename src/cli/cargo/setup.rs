//! What all crates of one build share. It reaches them through cargo's environment.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::PROGRAM;
use super::llvm::Llvm;
use crate::Error;
use crate::cli::cc::Job;
use crate::cli::trial::FOLDER_VARIABLE;
use crate::cli::tuning::{Project, Tuning};
use crate::cli::{files, settings};
use crate::guard::permission::DEFAULT_MAX_ULP;

/// Holds the setup. Each crate depends on it, so cargo rebuilds when it changes.
pub const VARIABLE: &str = "BINADE_CARGO";
const WRAPPER_VARIABLE: &str = "RUSTC_WRAPPER";

/// cargo does not tell rustc that a crate is for a build script or a macro. So those get this many
/// codegen units, one more than they have by default.
pub const UNITS_OF_BUILD_TOOLS: &str = "257";

#[derive(Serialize, Deserialize)]
pub struct Setup {
    tuning: Tuning,
    /// The workspace's `binade.toml`.
    settings: Option<PathBuf>,
    /// By folder, those of the members that have a nearer one.
    member_settings: BTreeMap<PathBuf, PathBuf>,
    pub llvm: Llvm,
    /// The user's own wrapper of rustc, such as sccache.
    pub inner_wrapper: Option<PathBuf>,
    /// Of all else that decides the code.
    digest: u64,
}

#[derive(Default, Deserialize)]
struct Workspace {
    workspace_root: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
}

pub fn is_inherited() -> bool {
    env::var_os(VARIABLE).is_some()
}

impl Setup {
    /// For cargo with these `arguments`.
    pub fn new(tuning: Tuning, arguments: &[OsString]) -> Result<Setup, Error> {
        let workspace = Workspace::of(arguments).unwrap_or_default();
        let settings = tuning.settings_for(Some(&workspace.workspace_root), Path::new(""));
        let settings = settings.map(|path| std::path::absolute(&path).unwrap_or(path));
        let own_settings = |package: &Package| {
            let folder = package.manifest_path.parent()?;
            let path = settings::find(None, folder).filter(|_| tuning.searches_settings())?;
            (Some(&path) != settings.as_ref()).then(|| (folder.to_owned(), path))
        };
        let member_settings: BTreeMap<_, _> =
            workspace.packages.iter().filter_map(own_settings).collect();

        let mut hasher = DefaultHasher::new();
        for path in settings.iter().chain(member_settings.values()) {
            // A mistake in it is told once, and not for each crate.
            settings::Settings::read(path)?;
            files::read(path)?.hash(&mut hasher);
        }
        let llvm = Llvm::find()?;
        for program in env::current_exe().into_iter().chain([llvm.tool("opt")]) {
            program.metadata().and_then(|file| file.modified()).ok().hash(&mut hasher);
        }
        env::var_os(FOLDER_VARIABLE).hash(&mut hasher);

        let inner_wrapper = env::var_os(WRAPPER_VARIABLE)
            .or_else(|| env::var_os("CARGO_BUILD_RUSTC_WRAPPER"))
            .map(PathBuf::from)
            .filter(|wrapper| wrapper.file_name().is_some_and(|name| name != PROGRAM));
        let digest = hasher.finish();
        Ok(Setup { tuning, settings, member_settings, llvm, inner_wrapper, digest })
    }

    pub fn inherited() -> Result<Setup, Error> {
        let text = env::var(VARIABLE).map_err(|error| Error::new(VARIABLE, error))?;
        serde_json::from_str(&text).map_err(|error| Error::new(VARIABLE, error))
    }

    /// cargo with these `arguments`, and the command that runs it with `wrapper` in place of rustc.
    pub fn cargo(&self, wrapper: &Path, arguments: &[OsString]) -> Result<(Job, Command), Error> {
        let text = serde_json::to_string(self).map_err(|error| Error::new(VARIABLE, error))?;
        let cargo = cargo(arguments);
        let mut command = cargo.command();
        command.env(VARIABLE, text).env(WRAPPER_VARIABLE, wrapper);
        // All other profiles inherit from these.
        for profile in ["DEV", "RELEASE"] {
            let name = format!("CARGO_PROFILE_{profile}_BUILD_OVERRIDE_CODEGEN_UNITS");
            command.env(name, UNITS_OF_BUILD_TOOLS);
        }
        Ok((cargo, command))
    }

    /// For the crates of the package in this folder.
    pub fn project(&self, package: &Path) -> Result<Project, Error> {
        let settings = self.member_settings.get(package).or(self.settings.as_ref());
        let mut project = self.tuning.project_of(settings.map(PathBuf::as_path))?;
        // Rust leaves the precision of these functions open, and has no `errno` for them.
        project.options.max_ulp.get_or_insert(DEFAULT_MAX_ULP);
        project.options.ignores_errno = true;
        // Nobody asked for fast math, and closed formulas add up the errors of their calls.
        project.options.disabled_rules.push("neighbouring-calls");
        project.follows_system_calls = true;
        Ok(project)
    }
}

fn cargo(arguments: &[OsString]) -> Job {
    let program = env::var_os("CARGO").unwrap_or("cargo".into());
    Job::new([&[program], arguments].concat())
}

impl Workspace {
    /// `None` outside any, as for `cargo install`, or if it has a fault that cargo will report.
    fn of(arguments: &[OsString]) -> Option<Workspace> {
        let installed =
            || value_of("--path", arguments).map(|path| Path::new(path).join("Cargo.toml"));
        let manifest = value_of("--manifest-path", arguments).map(PathBuf::from).or_else(installed);
        let mut command = cargo(&[]).command();
        command.args(["metadata", "--no-deps", "--format-version=1"]).stdin(Stdio::null());
        if let Some(manifest) = manifest {
            command.arg("--manifest-path").arg(manifest);
        }
        serde_json::from_slice(&command.output().ok()?.stdout).ok()
    }
}

/// Of one of cargo's options.
fn value_of<'a>(option: &str, arguments: &'a [OsString]) -> Option<&'a OsStr> {
    let mut words = arguments.iter().take_while(|&word| word != "--");
    while let Some(word) = words.next() {
        if word == option {
            return words.next().map(OsString::as_os_str);
        }
        if let Some(value) = word.to_str().and_then(|it| it.strip_prefix(option)?.strip_prefix('='))
        {
            return Some(value.as_ref());
        }
    }
    None
}
