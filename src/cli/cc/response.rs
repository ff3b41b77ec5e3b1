//! Response files, read as clang's driver reads them.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use super::Job;

/// clang reports a file that names itself.
const DEEPEST: usize = 16;

/// `driver` with the words of every response file in its place.
pub fn expanded(driver: &Job) -> Job {
    driver.with_words(expand(&driver.words, driver.directory(), &|path| path.is_file(), DEEPEST))
}

/// As [`expanded`], but only for pipes, which can be read just once.
pub fn without_pipes(driver: &Job) -> Job {
    driver.with_words(expand(&driver.words, driver.directory(), &|path| !path.is_file(), DEEPEST))
}

fn expand(
    words: &[OsString],
    directory: &Path,
    is_wanted: &dyn Fn(&Path) -> bool,
    depth: usize,
) -> Vec<OsString> {
    let inner = |word: &OsString| {
        let path = directory.join(OsStr::from_bytes(word.as_bytes().strip_prefix(b"@")?));
        let bytes = (depth > 0 && is_wanted(&path)).then(|| fs::read(&path).ok())??;
        let found = match encoding_rs::Encoding::for_bom(&bytes) {
            Some((encoding, _)) => split(encoding.decode(&bytes).0.as_bytes()),
            None => split(&bytes),
        };
        Some(expand(&found, directory, is_wanted, if found.contains(word) { 0 } else { depth - 1 }))
    };
    words.iter().flat_map(|word| inner(word).unwrap_or_else(|| vec![word.clone()])).collect()
}

/// Unlike in a shell, a backslash escapes inside either kind of quotes, and `#` starts no comment.
fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(closing)) if byte == closing => quote = None,
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words
        .into_iter()
        .chain([word])
        .filter(|word| !word.is_empty())
        .map(OsString::from_vec)
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn splits_as_clang_does() {
        let words = super::split(b" -c\r\n'a b'.c \"-DA=\\\"it's\\\"\"\t#x \\  '\\''");
        assert_eq!(words, ["-c", "a b.c", "-DA=\"it's\"", "#x", " ", "'"]);
    }
}
