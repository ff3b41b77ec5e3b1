use serde::Serialize;

use crate::ir::syntax::unescape_lossy;
use crate::ir::{Function, MetadataNode, Value};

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
    /// The call through which this code was inlined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inlined_at: Option<Box<Location>>,
}

impl Location {
    /// Of an instruction. LLVM gives line 0 to what it merges, so its neighbours may speak for it,
    /// and failing them its function.
    pub(crate) fn of<'m>(function: &Function<'m>, at: Value) -> Option<Location> {
        const NEIGHBOURS: usize = 8;
        let has_line = |node: &&'m str| {
            function.metadata(node).is_some_and(|it| it.field("line") != Some("0"))
        };
        let near = [at].into_iter().chain(function.preceding(at).take(NEIGHBOURS));
        let near = near.chain(function.following(at).take(NEIGHBOURS));
        let own = near.filter_map(|it| function.location(it)).find(has_line);
        Location::from_node(function, own.or(function.header().attachments.get("dbg"))?)
    }

    /// Of a `DILocation` or a `DISubprogram`.
    pub(crate) fn from_node<'m>(function: &Function<'m>, reference: &'m str) -> Option<Location> {
        const DEEPEST: usize = 16;
        let caller = |node: &MetadataNode<'m>| function.metadata(node.field("inlinedAt")?);
        let frames = std::iter::successors(function.metadata(reference), caller);
        let frames: Vec<_> = frames.take(DEEPEST).collect();
        frames.into_iter().rev().fold(None, |outer, node| Location::frame(function, node, outer))
    }

    fn frame<'m>(
        function: &Function<'m>,
        node: MetadataNode<'m>,
        inlined_at: Option<Location>,
    ) -> Option<Location> {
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
            inlined_at: inlined_at.map(Box::new),
        })
    }
}
