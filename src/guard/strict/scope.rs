//! Which code the user wants strict, and how an instruction is found to be part of it.

use std::collections::BTreeSet;
use std::iter::successors;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::helpers::names_in_source;
use crate::float::FastMath;
use crate::ir::syntax::unescape_lossy;
use crate::ir::{Function, Value};
use crate::remark::{Location, spellings};

/// Some of a program's code. What is `None` does not narrow it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Scope {
    /// The real path of a file, or of a folder.
    pub path: Option<String>,
    pub function: Option<String>,
    pub line: Option<u32>,
}

/// A file that debug information names.
#[derive(Clone, Debug)]
pub struct Source {
    pub path: String,
    pub is_system: bool,
}

/// What must be strict in one module.
#[derive(Clone, Debug, Default)]
pub struct Strictness {
    /// Each with the flags that its code must do without.
    scopes: Vec<(Scope, FastMath)>,
    /// The place of the entry that each comes from, where that is known.
    pub origins: FxHashMap<usize, String>,
    /// By symbol, the scopes that a function is part of because their code calls it.
    pub inherited: FxHashMap<String, BTreeSet<usize>>,
    has_names: bool,
    /// Indices of `scopes`. There may be one for each line of a project.
    by_line: FxHashMap<Option<u32>, Vec<usize>>,
    /// By directory and name, as debug information spells them.
    sources: FxHashMap<(String, String), Source>,
    /// Where code without debug information is taken to be.
    main_source: String,
}

/// A line that an instruction belongs to.
pub struct Place<'s> {
    pub path: &'s str,
    pub line: Option<u32>,
    pub is_system: bool,
    /// Whether the line is in some other function, which was inlined.
    pub is_inlined: bool,
    /// Of the functions that it was inlined from or through, if some scope goes by a name.
    names: Vec<String>,
}

impl Strictness {
    pub fn new(
        scopes: Vec<(Scope, FastMath)>,
        sources: FxHashMap<(String, String), Source>,
        main_source: String,
    ) -> Strictness {
        let mut by_line = FxHashMap::<_, Vec<_>>::default();
        for (index, (scope, _)) in scopes.iter().enumerate() {
            // Where lines cannot be told apart, one stands for all of its file.
            by_line.entry(scope.line.filter(|_| !sources.is_empty())).or_default().push(index);
        }
        let has_names = scopes.iter().any(|(scope, _)| scope.function.is_some());
        Strictness { scopes, has_names, by_line, sources, main_source, ..Strictness::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.scopes.is_empty()
    }

    pub fn flags(&self, scope: usize) -> FastMath {
        self.scopes[scope].1
    }

    pub fn origin(&self, scope: usize) -> &str {
        self.origins.get(&scope).map_or("binade.toml", String::as_str)
    }

    /// Whether a scope goes by this function's name, which inlining would lose.
    pub fn names(&self, function: &Function) -> bool {
        let names = self.names_of(function);
        self.scopes.iter().flat_map(|(scope, _)| &scope.function).any(|name| names.contains(name))
    }

    pub fn names_of(&self, function: &Function) -> Vec<String> {
        if self.is_empty() { Vec::new() } else { spellings(&unescape_lossy(function.name)) }
    }

    /// The flags that `at` must do without.
    pub fn refused_at(&self, function: &Function, at: Value) -> FastMath {
        if self.is_empty() {
            return FastMath::empty();
        }
        let covering = self.covering(&self.names_of(function), &self.places(function, at));
        covering.into_iter().map(|scope| self.flags(scope)).collect()
    }

    /// The line of `at` and, while that is in a system header, of the call that it was inlined by.
    /// So a line of the user's includes the `std::pow` that it calls.
    pub fn places(&self, function: &Function, at: Value) -> Vec<Place<'_>> {
        let own = Location::of(function, at).filter(|location| location.line != 0);
        let location = own.or_else(|| Location::of(function, function.label(function.entry())));
        let names = if self.has_names { names_in_source(function, at) } else { Vec::new() };
        let mut places = Vec::<Place>::new();
        for frame in successors(location.as_ref(), |frame| frame.inlined_at.as_deref()) {
            if places.last().is_none_or(|inner| inner.is_system)
                && let Some(source) =
                    self.sources.get(&(frame.directory.clone(), frame.file.clone()))
            {
                places.push(Place {
                    path: &source.path,
                    line: Some(frame.line),
                    is_system: source.is_system,
                    is_inlined: frame.inlined_at.is_some(),
                    names: names.clone(),
                });
            }
        }
        if places.is_empty() {
            let path = &self.main_source;
            places.push(Place { path, line: None, is_system: false, is_inlined: false, names });
        }
        places
    }

    /// The indices of the scopes that hold one of `places`, in a function of these `names`.
    pub fn covering(&self, names: &[String], places: &[Place]) -> Vec<usize> {
        let inherited = names.first().and_then(|symbol| self.inherited.get(symbol));
        let mut found = Vec::from_iter(inherited.into_iter().flatten().copied());
        for place in places {
            let lines = [None].into_iter().chain(place.line.map(Some));
            let candidates = lines.filter_map(|line| self.by_line.get(&line)).flatten();
            found.extend(candidates.filter(|&&index| {
                let Scope { path, function, .. } = &self.scopes[index].0;
                path.as_ref().is_none_or(|path| Path::new(place.path).starts_with(path))
                    && function
                        .as_ref()
                        .is_none_or(|it| names.contains(it) || place.names.contains(it))
            }));
        }
        found
    }
}
