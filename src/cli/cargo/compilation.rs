//! One crate's way from rustc's bitcode to objects: LLVM simplifies, binade runs, LLVM finishes.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::explain;
use super::rustc::Rustc;
use super::setup::Setup;
use crate::cli::cc::{Job, Scratch};
use crate::cli::settings::Settings;
use crate::cli::sources::Sources;
use crate::cli::trial::{Exchange, Record};
use crate::cli::tuning::Project;
use crate::cli::{files, in_parallel};
use crate::guard::advice;
use crate::pipeline::{Findings, Stage};
use crate::{Error, Module, bitcode};

/// rustc hides what a linker says, so both roles leave their warnings in this file.
const WARNINGS: &str = "warnings";

/// Brings iterators and other helpers to the lines that call them, and merges no two operations.
const INLINING: &str = "-passes=cgscc(inline,function(sroa)),globaldce";

/// As rustc sets LLVM up.
#[rustfmt::skip]
const CODE_OPTIONS: [&str; 6] = [
    "-filetype=obj", "-function-sections", "-data-sections", "-trap-unreachable",
    "-generate-arange-section", "-enable-machine-outliner=never",
];

#[derive(Serialize, Deserialize)]
pub struct Compilation {
    pub setup: Setup,
    pub rustc: Rustc,
    pub scratch: PathBuf,
    /// Where rustc runs.
    directory: PathBuf,
    /// The folder of the crate's `Cargo.toml`.
    package: PathBuf,
    pub has_strict_code: bool,
    /// Whether the IR has source lines only for binade, so that the object is to lose them.
    pub borrows_lines: bool,
}

pub struct Optimized {
    module: Module,
    pub findings: Findings,
    pub warnings: Vec<String>,
}

impl Compilation {
    pub fn new(setup: Setup, rustc: Rustc, scratch: &Path) -> Result<Compilation, Error> {
        let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
        let settings = setup.project(&package)?.settings;
        let has_strict_code =
            settings.as_ref().is_some_and(Settings::has_entries) || Exchange::inherited().is_some();
        let mut compilation = Compilation {
            setup,
            rustc,
            scratch: scratch.to_owned(),
            directory: env::current_dir().unwrap_or_default(),
            package,
            has_strict_code,
            borrows_lines: false,
        };
        let needs_lines = has_strict_code || explain::folder_for(&compilation).is_some();
        compilation.borrows_lines = needs_lines && !compilation.rustc.has_debug_information();
        Ok(compilation)
    }

    pub fn save(&self, path: &Path) -> Result<(), Error> {
        files::replace(path, |out| Ok(serde_json::to_writer(out, self)?))
    }

    pub fn load(path: &Path) -> Result<Compilation, Error> {
        serde_json::from_slice(&files::read(path)?)
            .map_err(|error| Error::new(&path.display().to_string(), error))
    }

    pub fn project(&self) -> Result<Project, Error> {
        let mut project = self.setup.project(&self.package)?;
        project.options.has_profile = self.rustc.has_profile();
        Ok(project)
    }

    /// What cargo has downloaded counts as system code, like the standard library.
    pub fn sources(&self) -> Sources {
        let home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = home.or_else(|| Some(env::home_dir()?.join(".cargo"))).unwrap_or_default();
        let folders = [home.join("registry"), home.join("git"), self.setup.llvm.sysroot.clone()];
        let real = folders.into_iter().filter_map(|folder| folder.canonicalize().ok());
        Sources {
            directories: vec![self.directory.clone()],
            prefix_maps: self.rustc.prefix_maps(),
            system_folders: Some(real.chain(["/rustc", "/rust/deps"].map(Into::into)).collect()),
            ..Sources::default()
        }
    }

    pub fn is_downloaded(&self) -> bool {
        self.package.canonicalize().is_ok_and(|package| self.sources().is_system(&package))
    }

    /// Whether the user's own linker is to get bitcode.
    pub fn is_for_linker_plugin(&self) -> bool {
        self.rustc.is_on("linker-plugin-lto")
    }

    /// If the file at `path` is bitcode, puts its object there. That is to be part of `product`.
    pub fn replace_bitcode(&self, path: &Path, product: Option<&Path>) -> Result<(), Error> {
        let bytes = files::read(path)?;
        if !bitcode::is_bitcode(&bytes) {
            return Ok(());
        }
        // A crate of several types has the same modules in each.
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&bytes);
        let input = self.scratch.join(format!("{hash:016x}.bc"));
        let object = input.with_extension("o");
        if !object.exists() {
            fs::write(&input, bytes).map_err(|error| Scratch::error(&error))?;
            explain::keep(self, &input)?;
            self.compile(&input, &object, product)?;
        }
        let bytes = files::read(&object)?;
        files::replace(path, |out| out.write_all(&bytes))
    }

    fn compile(&self, input: &Path, object: &Path, product: Option<&Path>) -> Result<(), Error> {
        let mut project = self.project()?;
        let bisection = Exchange::inherited();
        if let Some(bisection) = &bisection {
            project.options.list_sites = true;
            project.scopes = bisection.trial()?.scopes;
        }
        let Optimized { module, findings, warnings } =
            in_parallel(None, || self.optimize(input, &project))?;
        warnings.iter().try_for_each(|warning| self.warn(warning))?;
        if let Some(bisection) = bisection {
            bisection.record(&Record {
                source: Some(self.directory.join(&self.rustc.source)),
                outputs: product.iter().map(|file| self.directory.join(file)).collect(),
                sites: findings.sites,
                settings: project.settings.map(|settings| settings.path().to_owned()),
            })?;
        }
        self.finish(&module, input, object)
    }

    /// Strict code must be found before LLVM merges it with other code. The rest needs no early stage.
    pub fn optimize(&self, input: &Path, project: &Project) -> Result<Optimized, Error> {
        let sources = self.sources();
        if !self.has_strict_code || project.options.pipeline.is_some() {
            let mut module = self.simplified(input)?;
            let (findings, warnings) = project.optimize_simplified(&mut module, &sources)?;
            return Ok(Optimized { module, findings, warnings });
        }
        let mut module = self.read_after(&[INLINING.to_owned()], input)?;
        let (mut findings, warnings) = project.run_stage(Stage::Early, &mut module, &sources)?;
        let marked = input.with_extension("marked.ll");
        files::replace(&marked, |out| module.write(out))?;
        module = self.simplified(&marked)?;
        findings.append(project.run_stage(Stage::Late, &mut module, &sources)?.0);
        advice::name_denials(&mut findings.remarks, &project.options);
        Ok(Optimized { module, findings, warnings })
    }

    /// ThinLTO's first pipeline inlines, hoists and rotates, and stops before the vectorizer.
    fn simplified(&self, input: &Path) -> Result<Module, Error> {
        let rustc = &self.rustc;
        let mut options = vec![format!("-passes=thinlto-pre-link<O{}>", rustc.level())];
        if let Some(folder) = rustc.setting("profile-generate").filter(|_| rustc.has_profile()) {
            let folder = if folder == "yes" { "." } else { folder };
            options.push("-pgo-kind=pgo-instr-gen-pipeline".to_owned());
            options.push(format!("-profile-file={folder}/default_%m.profraw"));
        } else if let Some(file) = rustc.setting("profile-use") {
            options.push("-pgo-kind=pgo-instr-use-pipeline".to_owned());
            options.push(format!("-profile-file={file}"));
        }
        // Under LTO, the standard library brings its own, which cargo would have the linker drop.
        let is_unwanted = !self.borrows_lines && !rustc.has_debug_information() && rustc.strips();
        options.extend(is_unwanted.then(|| "-strip-debug".to_owned()));
        self.read_after(&options, input)
    }

    fn read_after(&self, options: &[String], input: &Path) -> Result<Module, Error> {
        let text = self.run(&self.tool("opt", options).with_leading(&["-S"]), Some(input))?;
        let name = format!("IR of the crate `{}`", self.rustc.name());
        Ok(Module::read(&name, text)?.with_version(self.setup.llvm.version))
    }

    /// `input` is what `module` was made from.
    fn finish(&self, module: &Module, input: &Path, object: &Path) -> Result<(), Error> {
        let rustc = &self.rustc;
        let text = input.with_extension("ll");
        files::replace(&text, |out| {
            module.write(&mut *out)?;
            out.write_all(self.embedding(input).as_bytes())
        })?;
        let mut options = Vec::from_iter(self.borrows_lines.then(|| "-strip-debug".to_owned()));
        if self.is_for_linker_plugin() {
            options.extend(["-thinlto-bc".to_owned(), output_option(object)]);
            return self.run(&self.tool("opt", &options), Some(&text)).map(drop);
        }
        let bitcode = input.with_extension("final.bc");
        options.push(format!("-passes=thinlto<O{}>", rustc.level()));
        options.extend(["-enable-merge-functions".to_owned(), output_option(&bitcode)]);
        options.extend(rustc.is_on("no-vectorize-loops").then(|| "-vectorize-loops=0".to_owned()));
        options.extend(rustc.is_on("no-vectorize-slp").then(|| "-vectorize-slp=0".to_owned()));
        self.run(&self.tool("opt", &options), Some(&text))?;

        let level = if matches!(rustc.level(), "s" | "z") { "2" } else { rustc.level() };
        let model = match rustc.setting("relocation-model") {
            None | Some("pie" | "default") => "pic",
            Some(model) => model,
        };
        let mut options = Vec::from(CODE_OPTIONS.map(str::to_owned));
        options.extend([format!("-O{level}"), format!("-relocation-model={model}")]);
        options.push(output_option(object));
        options.extend(rustc.setting("target-cpu").map(|name| format!("-mcpu={name}")));
        self.run(&self.tool("llc", &options), Some(&bitcode)).map(drop)
    }

    /// IR that puts `input` where rustc looks for it, if the crate may yet take part in an LTO.
    fn embedding(&self, input: &Path) -> String {
        let rustc = &self.rustc;
        let is_refused = rustc.setting("embed-bitcode").is_some() && !rustc.is_on("embed-bitcode");
        if !rustc.makes_rlib() || is_refused || self.is_for_linker_plugin() {
            return String::new();
        }
        let is_apple = rustc.target().unwrap_or(&self.setup.llvm.host).contains("-apple-");
        let section = if is_apple { "__LLVM,__bitcode" } else { r".llvmbc,\22e\22" };
        let escaped = input.as_os_str().as_bytes().iter().map(|byte| format!(r"\5C{byte:03o}"));
        let name: String = escaped.collect();
        let lines =
            [&format!(".pushsection {section}"), &format!(r".incbin \22{name}\22"), ".popsection"];
        lines.map(|line| format!("module asm \"{line}\"\n")).concat()
    }

    /// With the user's options for LLVM last, so that they win.
    fn tool(&self, name: &str, options: &[String]) -> Job {
        let given = self.rustc.settings("llvm-args").flat_map(str::split_whitespace);
        let options = options.iter().map(String::as_str).chain(given).map(Into::into);
        let words = [self.setup.llvm.tool(name).into()].into_iter().chain(options).collect();
        Job { words, directory: Some(self.directory.clone()) }
    }

    /// Gives what one of LLVM's tools writes.
    pub fn run(&self, job: &Job, input: Option<&Path>) -> Result<Vec<u8>, Error> {
        let output = job.capture(&self.scratch, input)?;
        let said = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            let (tool, name) = (job.program().display(), self.rustc.name());
            let cause = format!("{tool} failed ({})\n{}", output.status, said.trim_end());
            return Err(Error::new(&format!("crate `{name}`"), cause));
        }
        said.lines().try_for_each(|line| self.warn(line.trim_start_matches("warning: ")))?;
        Ok(output.stdout)
    }

    fn warn(&self, warning: &str) -> Result<(), Error> {
        let file = fs::File::options().create(true).append(true).open(self.scratch.join(WARNINGS));
        file.and_then(|mut file| writeln!(file, "{warning}")).map_err(|it| Scratch::error(&it))
    }

    /// One to a line.
    pub fn warnings(&self) -> String {
        fs::read_to_string(self.scratch.join(WARNINGS)).unwrap_or_default()
    }
}

fn output_option(path: &Path) -> String {
    format!("-o={}", path.display())
}
