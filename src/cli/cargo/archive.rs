//! The libraries that rustc makes without a linker: `rlib` and `staticlib`.

use std::path::Path;
use std::{fs, path};

use super::compilation::Compilation;
use crate::Error;
use crate::cli::cc::{Job, Scratch};

/// Replaces the crate's own members, which are bitcode, with objects.
pub fn compile(compilation: &Compilation, archive: &Path) -> Result<(), Error> {
    let folder = compilation.scratch.join("members");
    fs::create_dir_all(&folder).map_err(|error| Scratch::error(&error))?;
    let archive = path::absolute(archive).unwrap_or_else(|_| archive.to_owned());
    let archiver = |operation: &str, members: &[&str]| {
        let tool = compilation.setup.llvm.tool("llvm-ar");
        let words = [tool.into(), operation.into(), archive.clone().into()].into_iter();
        let words = words.chain(members.iter().map(Into::into)).collect();
        compilation.run(&Job { words, directory: Some(folder.clone()) }, None)
    };

    let listed = archiver("t", &[])?;
    let listed = String::from_utf8_lossy(&listed);
    let start = compilation.rustc.stem() + ".";
    let is_own = |name: &&str| name.starts_with(&start) && name.ends_with(".rcgu.o");
    let members: Vec<_> = listed.lines().filter(is_own).collect();
    if !members.is_empty() {
        archiver("x", &members)?;
        for member in &members {
            compilation.replace_bitcode(&folder.join(member), Some(&archive))?;
        }
        archiver("r", &members)?;
    }
    Ok(())
}
