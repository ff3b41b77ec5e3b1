//! What the strict entries mean for one module, and which of them have gone stale.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_spanned::Spanned;

use super::{Entry, Settings};
use crate::cli::sources::{self, Sources};
use crate::float::FastMath;
use crate::guard::strict::{Scope, Source, Strictness};
use crate::ir::syntax::unescape_lossy;
use crate::ir::{MetadataNode, Module};

/// The code of one module that must be strict.
#[derive(Default)]
pub struct Restrictions {
    scopes: Vec<(Scope, FastMath)>,
    sources: FxHashMap<(String, String), Source>,
    origins: FxHashMap<usize, String>,
    lacks_lines: bool,
    is_fortran: bool,
    paths: FxHashSet<PathBuf>,
    main_source: PathBuf,
    warnings: Vec<String>,
    /// What to say if the scope of this index turns out to hold nothing.
    if_unused: Vec<(usize, String)>,
}

impl Restrictions {
    pub fn new(module: &Module, disk: &Sources, scopes: Vec<(Scope, FastMath)>) -> Restrictions {
        let source = |&(_, text): &(u32, &str)| {
            let node = text.starts_with("!DIFile").then(|| MetadataNode::parse(text))??;
            let [directory, file] = ["directory", "filename"]
                .map(|field| unescape_lossy(node.field(field).unwrap_or_default()));
            let path = disk.path(&directory, &file);
            let source =
                Source { is_system: disk.is_system(&path), path: path.display().to_string() };
            Some(((directory, file), source))
        };
        let sources: FxHashMap<_, _> = module.metadata.iter().filter_map(source).collect();
        let main_source = disk.path("", &unescape_lossy(module.source_name));
        let paths = sources.values().map(|source| PathBuf::from(&source.path));
        let paths = paths.chain([main_source.clone()]).collect();
        let lacks_lines = sources.is_empty();
        let is_fortran = unescape_lossy(module.source_name) == "FIRModule";
        Restrictions {
            scopes,
            sources,
            lacks_lines,
            is_fortran,
            paths,
            main_source,
            ..Restrictions::default()
        }
    }

    /// For source that is made of these files, and is yet to be compiled.
    pub fn of_files(paths: impl Iterator<Item = PathBuf>) -> Restrictions {
        Restrictions { paths: paths.collect(), ..Restrictions::default() }
    }

    pub fn scopes(&self) -> &[(Scope, FastMath)] {
        &self.scopes
    }

    pub fn add(&mut self, settings: &Settings) {
        let (name, mut texts) = (sources::short_name(&settings.path), FxHashMap::default());
        let (mut line, mut counted) = (1, 0);
        for entry in &settings.entries {
            let start = entry.span().start.max(counted);
            line += memchr::memchr_iter(b'\n', &settings.text.as_bytes()[counted..start]).count();
            counted = start;
            let (place, first) = (format!("{name}:{line}"), self.scopes.len());
            self.add_entry(settings, entry, &place, &mut texts);
            self.origins.extend((first..self.scopes.len()).map(|scope| (scope, place.clone())));
        }
    }

    pub fn add_parentheses(&mut self, line: Scope) {
        self.origins.insert(self.scopes.len(), "a pair of parentheses".to_owned());
        self.scopes.push((line, FastMath::REASSOC));
    }

    fn add_entry(
        &mut self,
        settings: &Settings,
        entry: &Spanned<Entry>,
        place: &str,
        texts: &mut FxHashMap<PathBuf, Vec<String>>,
    ) {
        let (entry, flags) = (entry.get_ref(), entry.get_ref().flags());
        let in_case =
            |name: &String| if self.is_fortran { name.to_lowercase() } else { name.clone() };
        let of_crate = entry.crate_name.as_ref().map(|name| name.replace('-', "_"));
        let function = entry.function.as_ref().map(in_case).or(of_crate);
        let mut scope = Scope { function, ..Scope::default() };
        let Some(file) = &entry.file else { return self.scopes.push((scope, flags)) };
        let mut warn = |text: String| self.warnings.push(format!("{place}: {text}"));
        let given = settings.path.with_file_name("").join(file);
        let path = given.canonicalize().unwrap_or_else(|error| {
            warn(format!("this entry is stale: {file}: {error}"));
            given
        });
        scope.path = Some(path.display().to_string());

        let mut lines = vec![entry.line.map(u32::from)];
        if let Some(line) = lines[0].filter(|_| self.paths.contains(&path)) {
            let all = entry.function.as_ref().map_or(file.clone(), |name| format!("`{name}`"));
            let text = texts
                .entry(path.clone())
                .or_insert_with(|| sources::lines(&path).unwrap_or_default());
            if self.lacks_lines {
                warn(format!(
                    "the IR has no source lines, so all of {all} is kept strict; compile it with -g"
                ));
            } else if let Some(moved) = stale_line(entry, line, text) {
                let now: Vec<_> = moved.iter().map(u32::to_string).collect();
                warn(match moved.len() {
                    0 => format!(
                        "this entry is stale: {file} no longer has its line {line}, so all of {all} is kept strict"
                    ),
                    _ => format!(
                        "this entry is stale: line {line} of {file} is now line {}, which is kept strict",
                        now.join(" or ")
                    ),
                });
                lines = if moved.is_empty() {
                    vec![None]
                } else {
                    moved.into_iter().map(Some).collect()
                };
            }
        }
        // Only a file's own module is sure to hold all of its code.
        let is_narrow = entry.function.is_some() || entry.line.is_some();
        if is_narrow && entry.source.is_none() && path == self.main_source {
            let warning =
                format!("{place}: this entry is stale: it names no floating-point code in {file}");
            self.if_unused.push((self.scopes.len(), warning));
        }
        self.scopes.extend(lines.into_iter().map(|line| (Scope { line, ..scope.clone() }, flags)));
    }

    pub fn strictness(&self) -> Strictness {
        let main_source = self.main_source.display().to_string();
        let mut strictness =
            Strictness::new(self.scopes.clone(), self.sources.clone(), main_source);
        strictness.origins.clone_from(&self.origins);
        strictness
    }

    /// Given the scopes that held code; `None` if the module has only a part of its file's.
    pub fn warnings(mut self, used: Option<&[usize]>) -> Vec<String> {
        if let Some(used) = used.map(FxHashSet::<_>::from_iter) {
            let unused = self.if_unused.into_iter().filter(|(scope, _)| !used.contains(scope));
            self.warnings.extend(unused.map(|(_, warning)| warning));
        }
        self.warnings
    }
}

/// `None` if `line` is as the entry has it; otherwise the lines that are, however they are spaced.
fn stale_line(entry: &Entry, line: u32, text: &[String]) -> Option<Vec<u32>> {
    let visible = |text: &str| text.split_whitespace().collect::<String>();
    let wanted = entry.source.as_deref().map(visible);
    let is_it = |text: &String| wanted.as_ref().is_none_or(|wanted| *wanted == visible(text));
    if text.is_empty() || text.get(line as usize - 1).is_some_and(is_it) {
        return None;
    }
    let moved = (1..).zip(text).filter(|(_, text)| wanted.is_some() && is_it(text));
    Some(moved.map(|(number, _)| number).collect())
}
