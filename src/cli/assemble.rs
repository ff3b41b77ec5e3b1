//! Writes bitcode through the user's `llvm-as`, so that it has the version of their toolchain.

use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::files;
use crate::{Error, Module};

/// Whether an output of this name should be bitcode.
pub fn names_bitcode(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "bc")
}

/// Replaces the file at `path` with the module's bitcode.
pub fn write_bitcode(module: &Module, path: &Path, llvm_as: Option<&Path>) -> Result<(), Error> {
    let fail = |cause: String| Error::new(&path.display().to_string(), cause);
    let found = llvm_as.map(Path::to_owned).or_else(|| find_assembler(module.ir().version));
    let program = found.ok_or_else(|| {
        fail(
            "writing bitcode needs LLVM's llvm-as, and there is none beside clang or on PATH; \
             name one with --llvm-as, or write text with -S"
                .to_owned(),
        )
    })?;
    let name = program.display();
    let output =
        run(&program, module).map_err(|error| fail(format!("cannot run {name}: {error}")))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(fail(format!(
            "{name} refused the module ({}); if it is older than the LLVM that wrote the input, \
             name another with --llvm-as\n{}",
            output.status,
            complaint.trim_end()
        )));
    }
    files::replace(path, |out| out.write_all(&output.stdout))
}

/// Prefers the release whose dialect the module is in, where several are installed.
fn find_assembler(version: u32) -> Option<PathBuf> {
    [format!("-{version}"), String::new()].iter().find_map(|suffix| {
        let beside_clang = || {
            let clang = which::which(format!("clang{suffix}")).ok()?.canonicalize().ok()?;
            which::which(clang.with_file_name("llvm-as")).ok()
        };
        beside_clang().or_else(|| which::which(format!("llvm-as{suffix}")).ok())
    })
}

fn run(program: &Path, module: &Module) -> io::Result<Output> {
    let mut text = tempfile::tempfile()?;
    module.write(&mut text)?;
    text.rewind()?;
    Command::new(program).args(["-", "-o", "-"]).stdin(text).output()
}
