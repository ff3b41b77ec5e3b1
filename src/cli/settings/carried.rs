//! Settings that travel at the end of preprocessed source: to ccache, which hashes it, and to a
//! distcc server, which has nothing else of the project.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Restrictions, Settings};
use crate::Error;
use crate::cli::sources::Sources;
use crate::float::FastMath;
use crate::guard::strict::Scope;

const OPENING: &str = "\n/* binade-settings-1 ";
const CLOSING: &str = " */";

/// What a `binade.toml` means for one translation unit.
#[derive(Serialize, Deserialize)]
pub struct Carried {
    pub split_sums: bool,
    pub max_ulp: Option<f32>,
    pub disabled_rules: Vec<String>,
    /// A path here is spelled as in the line markers.
    pub scopes: Vec<(Scope, FastMath)>,
    pub warnings: Vec<String>,
}

impl Carried {
    pub fn new(settings: &Settings, preprocessed: &[u8], disk: &Sources) -> Carried {
        let spellings: BTreeSet<_> =
            preprocessed.split(|&byte| byte == b'\n').filter_map(marked_file).collect();
        let files: Vec<_> = spellings.iter().map(|file| (file, disk.path("", file))).collect();
        let mut restrictions = Restrictions::of_files(files.iter().map(|(_, real)| real.clone()));
        restrictions.add(settings);

        let mut scopes = Vec::new();
        for (scope, flags) in restrictions.scopes() {
            let Some(path) = &scope.path else {
                scopes.push((scope.clone(), *flags));
                continue;
            };
            let covered = files.iter().filter(|(_, real)| real.starts_with(path));
            let spelled = |file: &String| Scope { path: Some(file.clone()), ..scope.clone() };
            scopes.extend(covered.map(|(file, _)| (spelled(file), *flags)));
        }
        Carried {
            split_sums: settings.split_sums,
            max_ulp: settings.max_ulp,
            disabled_rules: settings.disabled_rules.iter().map(|&rule| rule.to_owned()).collect(),
            scopes,
            warnings: restrictions.warnings(None),
        }
    }

    /// A comment, which every compiler skips. `*` is escaped so that nothing ends it early.
    pub fn comment(&self) -> String {
        let json = serde_json::to_string(self).expect("only strings for keys");
        format!("{OPENING}{}{CLOSING}\n", json.replace('*', "\\u002a"))
    }

    /// Those in `preprocessed`, if it has any. `name` is what errors call it.
    pub fn find(name: &str, preprocessed: &[u8]) -> Result<Option<Carried>, Error> {
        let Some(start) = memchr::memmem::rfind(preprocessed, OPENING.as_bytes()) else {
            return Ok(None);
        };
        let rest = &preprocessed[start + OPENING.len()..];
        let json = &rest[..memchr::memmem::find(rest, CLOSING.as_bytes()).unwrap_or(rest.len())];
        serde_json::from_slice(json).map_err(|error| {
            Error::new(name, format!("the settings at its end are damaged: {error}"))
        })
    }

    /// The files that its scopes name.
    pub fn files(&self) -> Vec<PathBuf> {
        self.scopes.iter().flat_map(|(scope, _)| &scope.path).map(PathBuf::from).collect()
    }
}

/// A line marker, which makes ccache take `file` for a header.
pub fn marker(file: &Path) -> Vec<u8> {
    let mut line = b"\n# 1 \"".to_vec();
    for &byte in file.as_os_str().as_bytes() {
        line.extend(b"\"\\".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
    }
    line.extend(b"\"\n");
    line
}

/// The file of `# 12 "file" 1` or `#line 12 "file"`.
fn marked_file(line: &[u8]) -> Option<String> {
    let rest = line.strip_prefix(b"# ").or(line.strip_prefix(b"#line "))?;
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (mut rest, mut name) = (rest[digits..].strip_prefix(b" \"")?, Vec::new());
    loop {
        let (byte, length) = match *rest {
            [b'"', ..] => return Some(OsString::from_vec(name).to_string_lossy().into_owned()),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ([high, middle, low].iter().fold(0, |byte, digit| byte * 8 + (digit - b'0')), 4)
            }
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
            [] => return None,
        };
        name.push(byte);
        rest = &rest[length..];
    }
}
