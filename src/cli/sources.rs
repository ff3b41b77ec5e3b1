//! Where on the disk the files are that a module's debug information names.

use std::cell::RefCell;
use std::env;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::Location;
use crate::report::Files;

/// What marks the path of a system header when no compiler says.
const SYSTEM_PATHS: [&str; 6] = [
    "/usr/include/",
    "/usr/local/include/",
    "/include/c++/",
    "/lib/clang/",
    "/opt/rocm",
    "/rustc/",
];

#[derive(Default)]
pub struct Sources {
    /// Where the compiler may have run, if not here.
    pub directories: Vec<PathBuf>,
    /// What `-fdebug-prefix-map` replaced, and with what.
    pub prefix_maps: Vec<(PathBuf, PathBuf)>,
    /// `None` if no compiler said which they are.
    pub system_folders: Option<Vec<PathBuf>>,
    /// The only files that matter, by their spelling, for source that was preprocessed elsewhere.
    pub spelled: Option<Vec<PathBuf>>,
    pub resolved: RefCell<FxHashMap<PathBuf, PathBuf>>,
}

impl Sources {
    /// The real path, if the file exists.
    pub fn path(&self, directory: &str, file: &str) -> PathBuf {
        let resolve = |given: &PathBuf| {
            // IR from elsewhere may be read next to a copy of its sources.
            let spellings = [given.as_path(), Path::new(file)];
            let unmapped = self.prefix_maps.iter().flat_map(|(old, new)| {
                spellings
                    .into_iter()
                    .filter_map(move |path| Some(old.join(path.strip_prefix(new).ok()?)))
            });
            let mut candidates = unmapped.chain(spellings.map(Path::to_owned));
            let found = candidates.find_map(|path| {
                if let Some(spelled) = &self.spelled {
                    return spelled.iter().find(|known| is_same_spelling(known, &path)).cloned();
                }
                let elsewhere = self.directories.iter().map(|directory| directory.join(&path));
                elsewhere.chain([path.clone()]).find_map(|path| path.canonicalize().ok())
            });
            found.unwrap_or_else(|| given.clone())
        };
        let mut resolved = self.resolved.borrow_mut();
        resolved.entry(Path::new(directory).join(file)).or_insert_with_key(resolve).clone()
    }

    pub fn is_system(&self, path: &Path) -> bool {
        match &self.system_folders {
            Some(folders) => folders.iter().any(|folder| path.starts_with(folder)),
            None => SYSTEM_PATHS.iter().any(|part| path.to_string_lossy().contains(part)),
        }
    }
}

/// clang drops a leading `./` in some places.
fn is_same_spelling(first: &Path, second: &Path) -> bool {
    first.strip_prefix(".").unwrap_or(first) == second.strip_prefix(".").unwrap_or(second)
}

impl Files for Sources {
    fn name(&self, location: &Location) -> String {
        short_name(&self.path(&location.directory, &location.file))
    }

    fn is_hidden(&self, location: &Location) -> bool {
        self.is_system(&self.path(&location.directory, &location.file))
    }
}

/// Relative, for a file under the current folder.
pub fn short_name(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    let is_root = here.parent().is_none();
    path.strip_prefix(here).ok().filter(|_| !is_root).unwrap_or(path).display().to_string()
}

/// The lines of a source file, if it can be read.
pub fn lines(path: &Path) -> Option<Vec<String>> {
    let bytes = read(path)?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.lines().map(str::to_owned).collect())
}

/// IR can name anything as its source, such as a device that never ends.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| std::fs::read(path).ok())?
}
