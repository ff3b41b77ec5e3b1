//! Reading inputs, and replacing outputs atomically. `-` is standard input or output.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use memmap2::{Mmap, MmapOptions};
use signal_hook::consts::SIGXFSZ;

use crate::module::decode;
use crate::text::MAX_BYTES;
use crate::{Error, Module};

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call `path`; `stream` if it is `-`.
fn display_name(path: &Path, stream: &str) -> String {
    if is_standard_stream(path) { stream.to_owned() } else { path.display().to_string() }
}

pub fn read_module(path: &Path) -> Result<Module, Error> {
    read_module_as(&display_name(path, "<stdin>"), path)
}

/// `name` is what errors in it call the module.
pub fn read_module_as(name: &str, path: &Path) -> Result<Module, Error> {
    match map(path) {
        Some(mapping) => Module::read_from(name, Box::new(mapping)),
        None => Module::read(name, read(path)?),
    }
}

/// Copying a large file would take a tenth of the time that optimizing it does.
fn map(path: &Path) -> Option<Mmap> {
    let is_large =
        |file: fs::Metadata| file.is_file() && (1 << 20..=MAX_BYTES as u64).contains(&file.len());
    (!is_standard_stream(path) && fs::metadata(path).is_ok_and(is_large)).then_some(())?;
    // SAFETY: binade replaces files by renaming, which leaves a mapping as it was. Like any
    // compiler, it counts on nobody else changing its input meanwhile.
    unsafe { MmapOptions::new().populate().map(&File::open(path).ok()?).ok() }
}

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    read_at_most(path, MAX_BYTES)
}

/// UTF-8, or UTF-16 after a byte-order mark.
pub fn read_text(path: &Path, limit: usize) -> Result<String, Error> {
    let bytes = read_at_most(path, limit)?;
    Ok(decode(&display_name(path, "<stdin>"), &bytes, "this is not UTF-8 text")?.into_owned())
}

fn read_at_most(path: &Path, limit: usize) -> Result<Vec<u8>, Error> {
    read_bytes(path, limit as u64).map_err(|error| {
        Error::new(&display_name(path, "<stdin>"), format!("cannot read it: {error}"))
    })
}

fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let too_large = || io::Error::other(format!("it is larger than the limit of {limit} bytes"));
    if is_standard_stream(path) {
        io::stdin().lock().take(limit + 1).read_to_end(&mut bytes)?;
    } else {
        let file = File::open(path)?;
        let length =
            Some(file.metadata()?.len()).filter(|&length| length <= limit).ok_or_else(too_large)?;
        bytes.try_reserve_exact(length as usize + 1)?;
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Writes to standard output.
pub fn print(text: impl AsRef<[u8]>) -> Result<(), Error> {
    replace(Path::new("-"), |out| out.write_all(text.as_ref()))
}

/// Gives `write` somewhere to write, and only if it succeeds makes that the file at `path`.
pub fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let written = if is_standard_stream(path) {
        write(&mut io::stdout().lock()).and_then(|()| io::stdout().flush())
    } else {
        replace_file(path, write)
    };
    written.map_err(|error| {
        Error::new(&display_name(path, "<stdout>"), format!("cannot write it: {error}"))
    })
}

fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A device, a pipe or an open stream is written to, not replaced.
    let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|it| path.starts_with(it));
    if is_stream || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return write(&mut File::options().append(true).open(path)?);
    }
    // Past `ulimit -f`, this turns the end of the process into an error.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    // A symbolic link keeps pointing where it did.
    let path =
        if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let create = |temporary: &Path| File::create_new(temporary);
    let mut temporary = tempfile::Builder::new()
        .prefix(".binade")
        .make_in(path.parent().unwrap_or(&path), create)?;
    if let Some(metadata) = existing {
        temporary.as_file().set_permissions(metadata.permissions())?;
    }
    write(temporary.as_file_mut())?;
    temporary.persist(&path).map(drop).map_err(|failure| failure.error)
}
