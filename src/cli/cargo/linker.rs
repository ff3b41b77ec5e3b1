//! The role that rustc starts in place of the linker.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use super::compilation::Compilation;
use crate::Error;
use crate::cli::cc::{Job, Scratch};
use crate::cli::files;

/// Names the folder of the compilation that a link to binade is the linker of.
const VARIABLE: &str = "BINADE_CARGO_LINK";
const FOLDER: &str = "linker";
const STATE: &str = "compilation.json";

fn real_linker(compilation: &Compilation) -> &Path {
    Path::new(compilation.rustc.setting("linker").unwrap_or("cc"))
}

/// Makes binade the linker of `rustc`, under the real one's name. rustc tells by that how to call it.
pub fn put_in_place(compilation: &Compilation, rustc: &mut Command) -> Result<(), Error> {
    let folder = compilation.scratch.join(FOLDER);
    let link = folder.join(real_linker(compilation).file_name().unwrap_or_default());
    fs::create_dir(&folder)
        .and_then(|()| std::os::unix::fs::symlink(env::current_exe()?, &link))
        .map_err(|error| Scratch::error(&error))?;
    compilation.save(&compilation.scratch.join(STATE))?;
    rustc.arg(OsString::from_iter([OsStr::new("-Clinker="), link.as_os_str()]));
    rustc.env(VARIABLE, &compilation.scratch);
    Ok(())
}

/// The folder of the compilation that `program` is the linker of.
pub fn folder_of(program: &Path) -> Option<PathBuf> {
    let scratch = PathBuf::from(env::var_os(VARIABLE)?);
    (program.parent()? == scratch.join(FOLDER)).then_some(scratch)
}

pub fn run(scratch: &Path, arguments: &[OsString]) -> Result<ExitCode, Error> {
    let compilation = Compilation::load(&scratch.join(STATE))?;
    // rustc moves a long command line into a file, one word to a line.
    let response_file = match arguments.last().map(|word| word.as_bytes()) {
        Some([b'@', name @ ..]) => Some(Path::new(OsStr::from_bytes(name))),
        _ => None,
    };
    let listed = response_file.map(files::read).transpose()?.unwrap_or_default();
    let lines = || listed.split_inclusive(|&byte| byte == b'\n');
    let words: Vec<_> = arguments.iter().cloned().chain(lines().map(unescaped)).collect();

    let output = words.windows(2).find(|pair| pair[0] == "-o").map(|pair| Path::new(&pair[1]));
    for word in words.iter().filter(|word| word.as_bytes().ends_with(b".rcgu.o")) {
        compilation.replace_bitcode(Path::new(word), output)?;
    }

    let is_kept = |word: &[u8]| compilation.is_for_linker_plugin() || !is_for_plugin(word);
    if let Some(path) = response_file {
        let kept = lines().filter(|line| is_kept(line));
        files::replace(path, |out| out.write_all(&Vec::from_iter(kept).concat()))?;
    }
    let kept = arguments.iter().filter(|word| is_kept(word.as_bytes())).cloned();
    let linker = Job::new([real_linker(&compilation).into()].into_iter().chain(kept).collect());
    Err(linker.cannot_run(&linker.command().env_remove(VARIABLE).exec()))
}

/// Whether rustc has added `word` because its objects were bitcode.
fn is_for_plugin(word: &[u8]) -> bool {
    let option = word.strip_prefix(b"-Wl,").unwrap_or(word);
    option.starts_with(b"-plugin-opt=O") || option.starts_with(b"-plugin-opt=mcpu=")
}

fn unescaped(line: &[u8]) -> OsString {
    let mut bytes = line.strip_suffix(b"\n").unwrap_or(line).iter().copied();
    let next =
        || bytes.next().and_then(|byte| if byte == b'\\' { bytes.next() } else { Some(byte) });
    OsString::from_vec(std::iter::from_fn(next).collect())
}
