//! The smallest change to a build that would allow a missed rewrite.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::remark::{Remark, RemarkKind};

/// A requirement, the options that meet it, and the clause of `#pragma clang fp` that does.
const REMEDIES: [(&str, &[&str], Option<&str>); 8] = [
    // clang ignores `-fassociative-math` while zeros have signs.
    ("reassoc", &["-fassociative-math", "-fno-signed-zeros"], Some("reassociate(on)")),
    ("nnan", &["-fno-honor-nans"], None),
    ("ninf", &["-fno-honor-infinities"], None),
    ("nsz", &["-fno-signed-zeros"], None),
    ("arcp", &["-freciprocal-math"], Some("reciprocal(on)")),
    ("contract", &["-ffp-contract=fast"], Some("contract(fast)")),
    ("afn", &["-fapprox-func"], None),
    ("no-errno", &["-fno-math-errno"], None),
];

#[derive(Clone, Serialize)]
pub struct Advice {
    options: Vec<&'static str>,
    /// An alternative that is limited to one block.
    pragma: Option<String>,
}

/// The one thing that Rust code can be given.
const SPLIT_SUMS: &str = "--split-sums";

impl Advice {
    /// `None` unless options alone would do.
    pub fn for_remark(remark: &Remark) -> Option<Advice> {
        let file = remark.location.as_ref().map_or("", |location| &location.file);
        let extension = Path::new(file).extension().unwrap_or_default().to_string_lossy();
        if extension == "rs" {
            let helps = remark.kind == RemarkKind::Missed && remark.flags == ["reassoc"];
            return helps.then(|| Advice { options: vec![SPLIT_SUMS], pragma: None });
        }
        let is_fortran = extension.starts_with(['f', 'F']);
        let remedy = |need: &&str| REMEDIES.iter().find(|remedy| remedy.0 == *need);
        let remedies =
            remark.flags.iter().chain(&remark.lacks).map(remedy).collect::<Option<Vec<_>>>()?;
        let mut options = Vec::new();
        for &option in remedies.iter().flat_map(|remedy| remedy.1) {
            if !options.contains(&option) {
                options.push(option);
            }
        }
        let clauses: Option<Vec<_>> = remedies.iter().map(|remedy| remedy.2).collect();
        let clauses = clauses.filter(|_| !is_fortran);
        let pragma = clauses.map(|clauses| format!("#pragma clang fp {}", clauses.join(" ")));
        (remark.kind == RemarkKind::Missed && !options.is_empty())
            .then_some(Advice { options, pragma })
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.options == [SPLIT_SUMS] {
            return write!(out, "build with `cargo binade {SPLIT_SUMS}`");
        }
        write!(out, "compile with `{}`", self.options.join(" "))?;
        self.pragma
            .iter()
            .try_for_each(|pragma| write!(out, ", or start the block with `{pragma}`"))
    }
}
