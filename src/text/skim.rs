//! Cuts a module into top-level entities without knowing their grammar: one ends where the next
//! begins, and brackets are skipped whole.

use super::error::{ReadError, Result};
use crate::ir::syntax::{byte_at, token_end, tree_end, trivia_end};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Function,
    /// A variable, an alias or an ifunc.
    Global,
    Type,
    Metadata,
    AttributeGroup,
    Target,
    UseOrder,
    /// Comdats, summaries, module assembly and the file name, which are only ever copied.
    Other,
}

#[derive(Clone, Copy)]
pub struct Entity<'m> {
    pub kind: Kind,
    pub text: &'m str,
    /// The offset in `text` of its `@name`, or of its first token if it has none.
    pub name_at: usize,
    /// The offset in `text` of its last token or bracketed group, such as a function's body.
    pub last_at: usize,
}

/// The kind of entity that starts at `at`, if one does.
#[inline]
fn kind_at(text: &str, at: usize) -> Option<Kind> {
    let first = byte_at(text, at);
    if !matches!(first, b'@' | b'%' | b'!' | b'$' | b'^' | b'd' | b'a' | b't' | b'u' | b's' | b'm')
    {
        return None;
    }
    let end = token_end(text, at)?;
    let next = byte_at(text, trivia_end(text, end));
    match (first, &text[at..end]) {
        (b'!', _) => (next == b'=').then_some(Kind::Metadata),
        (b'@', _) => (next == b'=').then_some(Kind::Global),
        (b'%', _) => (next == b'=').then_some(Kind::Type),
        (b'$' | b'^', _) => (next == b'=').then_some(Kind::Other),
        (_, "define" | "declare") => Some(Kind::Function),
        (_, "attributes") => Some(Kind::AttributeGroup),
        (_, "target") if next != b'(' => Some(Kind::Target),
        (_, "uselistorder" | "uselistorder_bb") => Some(Kind::UseOrder),
        (_, "source_filename" | "module") => Some(Kind::Other),
        _ => None,
    }
}

/// Calls `visit` with each entity and its offset, in order.
pub fn skim<'m>(
    text: &'m str,
    mut visit: impl FnMut(usize, Entity<'m>) -> Result<()>,
) -> Result<()> {
    let mut at = trivia_end(text, 0);
    let mut next_kind = kind_at(text, at);
    while at < text.len() {
        let Some(kind) = next_kind else {
            return Err(ReadError::new(
                &text[at..],
                "expected a function, a global or another top-level entity",
            ));
        };
        let (start, mut name_at) = (at, None);
        loop {
            if byte_at(text, at) == b'@' {
                name_at.get_or_insert(at - start);
            }
            let last_at = at - start;
            let Some(end) = tree_end(text, at) else {
                let message = format!("this `{}` is never closed", char::from(byte_at(text, at)));
                return Err(ReadError::new(&text[at..], message));
            };
            at = trivia_end(text, end);
            next_kind = kind_at(text, at);
            if next_kind.is_some() || at == text.len() {
                visit(
                    start,
                    Entity {
                        kind,
                        text: &text[start..end],
                        name_at: name_at.unwrap_or(0),
                        last_at,
                    },
                )?;
                break;
            }
        }
    }
    Ok(())
}
