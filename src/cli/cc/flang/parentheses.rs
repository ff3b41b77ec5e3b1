//! Sums whose order is fixed by parentheses, as in `s = (s + a(i)) - b(i)`.
//!
//! LLVM IR has no trace of those, so they are read from HLFIR, flang's first form of the program.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cli::sources::Sources;
use crate::guard::strict::Scope;

pub const WITH_PLACES: [&str; 4] =
    ["-mmlir", "--mlir-print-debuginfo", "-mmlir", "--mlir-print-local-scope"];

const ADDITIONS: [&str; 4] = ["arith.addf", "arith.subf", "fir.addc", "fir.subc"];
const PARENTHESES: &str = "hlfir.no_reassoc";
/// These give what their first operand names, or a part of it.
const ACCESSES: [&str; 3] = ["fir.load", "fir.convert", "hlfir.designate"];

/// The variables among the terms of a value.
#[derive(Clone, Default)]
struct Terms<'t> {
    all: FxHashSet<&'t str>,
    /// Those that are inside a sum in parentheses.
    enclosed: FxHashSet<&'t str>,
    /// Those of them to which more is added outside.
    ordered: FxHashSet<&'t str>,
    is_sum: bool,
}

/// The lines that assign such a sum to one of the variables inside its parentheses.
pub fn ordered_sums(hlfir: &str, sources: &Sources) -> Vec<Scope> {
    // A name is defined again in each region, always ahead of its uses there.
    let mut variables = FxHashMap::<&str, &str>::default();
    let mut sums = FxHashMap::<&str, Terms>::default();
    let mut found = Vec::new();
    for line in hlfir.lines().map(str::trim_start) {
        let defined = line.split_once(" = ").filter(|_| line.starts_with('%'));
        let (name, text) = defined.unwrap_or(("", line));
        let (name, operation) = (value_name(name), text.split(' ').next().unwrap_or_default());
        let mut operands = text.match_indices('%').map(|(at, _)| value_name(&text[at..]));
        let [first, second] = [(); 2].map(|()| operands.next().unwrap_or_default());
        let variable = |value| variables.get(value).copied().unwrap_or(value);
        // An expression is a tree, so each sum has one use.
        let mut terms = |value| {
            let leaf =
                || Terms { all: [variable(value)].into_iter().collect(), ..Terms::default() };
            sums.remove(value).unwrap_or_else(leaf)
        };

        let mut made = None;
        if operation == "hlfir.assign" && terms(first).ordered.contains(variable(second)) {
            found.extend(place(text, sources));
        } else if ADDITIONS.contains(&operation) {
            made = Some(terms(first).plus(terms(second)));
        } else if operation == PARENTHESES {
            made = Some(terms(first).in_parentheses());
        } else if operation == "fir.convert" {
            made = Some(terms(first));
        }
        let accessed = if ACCESSES.contains(&operation) { variable(first) } else { name };
        variables.insert(name, accessed);
        sums.remove(name);
        sums.extend(made.map(|made| (name, made)));
    }
    found
}

impl Terms<'_> {
    fn plus(mut self, other: Self) -> Self {
        self.all.extend(other.all);
        self.ordered.extend(self.enclosed.drain().chain(other.enclosed).chain(other.ordered));
        Terms { is_sum: true, ..self }
    }

    fn in_parentheses(self) -> Self {
        if self.is_sum { Terms { enclosed: self.all.clone(), ..self } } else { self }
    }
}

/// `%4` of `%4#0, %5` or of `%4:2`.
fn value_name(text: &str) -> &str {
    text.split([' ', ',', '#', ':', '(', ')', '{', '[']).next().unwrap_or_default()
}

/// From `loc("FILE":LINE:COLUMN)`.
fn place(text: &str, sources: &Sources) -> Option<Scope> {
    let (_, location) = text.split_once(" loc(")?;
    let (file, numbers) = location[location.find('"')?..].split_once("\":")?;
    let path = sources.path("", &crate::ir::syntax::unescape_lossy(&format!("{file}\"")));
    let line = numbers.split(':').next()?.parse().ok()?;
    Some(Scope { path: Some(path.display().to_string()), function: None, line: Some(line) })
}
