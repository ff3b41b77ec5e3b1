use serde::Serialize;

use crate::ir::syntax::unescape_lossy;
use crate::ir::{Function, Value};

/// A place in the user's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// The file's name as the compiler saw it; a relative one is relative to `directory`.
    pub file: String,
    /// The compiler's working directory.
    pub directory: String,
    /// Counted from 1; 0 if the compiler gave none.
    pub line: u32,
    /// Counted in bytes from 1; 0 if the compiler gave none.
    pub column: u32,
}

impl Location {
    /// Of an instruction; failing that, of its function.
    pub(crate) fn of(function: &Function, at: Value) -> Option<Location> {
        Location::from_node(
            function,
            function.location(at).or(function.header().attachments.get("dbg"))?,
        )
    }

    /// Of a `DILocation` or a `DISubprogram`.
    pub(crate) fn from_node<'m>(function: &Function<'m>, reference: &'m str) -> Option<Location> {
        let node = function.metadata(reference)?;
        let file = node
            .field("file")
            .or_else(|| function.metadata(node.field("scope")?)?.field("file"))?;
        let file = function.metadata(file)?;
        let number = |name| node.field(name).and_then(|digits| digits.parse().ok()).unwrap_or(0);
        Some(Location {
            file: unescape_lossy(file.field("filename")?),
            directory: unescape_lossy(file.field("directory").unwrap_or_default()),
            line: number("line"),
            column: number("column"),
        })
    }
}
