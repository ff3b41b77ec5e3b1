//! Cuts a module into top-level entities without knowing their grammar: one ends where the next
//! begins, and brackets are skipped whole.

use rayon::prelude::*;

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
    pub name_at: u32,
    /// The offset in `text` of its last token or bracketed group, such as a function's body.
    pub last_at: u32,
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

/// Smaller texts are not worth a second thread.
const SMALLEST_PART: usize = 1 << 20;

/// Every entity, in order.
///
/// Threads start at lines that look like the start of one. A guess counts only if the part before
/// ends exactly there, which it does unless the line is inside a string or a body.
pub fn skim(text: &str) -> Result<impl Iterator<Item = Entity<'_>>> {
    skim_in_parts(text, rayon::current_num_threads().min(text.len() / SMALLEST_PART))
}

fn skim_in_parts(text: &str, count: usize) -> Result<impl Iterator<Item = Entity<'_>>> {
    let guess = |part: usize| {
        let from = text.len() / count * part;
        let mut lines =
            memchr::memchr_iter(b'\n', &text.as_bytes()[from..]).map(|at| from + at + 1);
        let is_likely = |&at: &usize| matches!(byte_at(text, at), b'd' | b'@' | b'!');
        lines.find(|at| is_likely(at) && kind_at(text, *at).is_some()).unwrap_or(text.len())
    };
    let mut at = trivia_end(text, 0);
    let bounds: Vec<_> =
        [at].into_iter().chain((1..count).map(guess)).chain([text.len()]).collect();
    let guessed: Vec<_> =
        bounds.par_windows(2).map(|ends| skim_part(text, ends[0], ends[1])).collect();
    let mut parts = Vec::new();
    for (ends, guessed) in bounds.windows(2).zip(guessed) {
        let (entities, end) = if at == ends[0] { guessed } else { skim_part(text, at, ends[1]) }?;
        parts.push(entities);
        at = end;
    }
    Ok(parts.into_iter().flatten())
}

/// The entities that start from `at` to before `limit`, and where the next one does.
fn skim_part(text: &str, mut at: usize, limit: usize) -> Result<(Vec<Entity<'_>>, usize)> {
    let mut entities = Vec::new();
    let mut next_kind = kind_at(text, at);
    while at < limit {
        let Some(kind) = next_kind else {
            return Err(ReadError::new(
                &text[at..],
                "expected a function, a global or another top-level entity",
            ));
        };
        let start = at;
        let mut name_at = None;
        loop {
            if byte_at(text, at) == b'@' {
                name_at.get_or_insert(at - start);
            }
            let last_at = (at - start) as u32;
            let Some(end) = tree_end(text, at) else {
                let message = format!("this `{}` is never closed", char::from(byte_at(text, at)));
                return Err(ReadError::new(&text[at..], message));
            };
            at = trivia_end(text, end);
            next_kind = kind_at(text, at);
            if next_kind.is_some() || at == text.len() {
                let name_at = name_at.unwrap_or(0) as u32;
                entities.push(Entity { kind, text: &text[start..end], name_at, last_at });
                break;
            }
        }
    }
    Ok((entities, at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_parts_gives_the_same_entities() {
        let misleading =
            "@s = constant [9 x i8] c\"\n@t = \n!1 = (\"\n; a comment\n/*\ndefine */\n";
        let text = format!("{misleading}define void @f() {{\nret void\n}}\n!0 = !{{}}\n").repeat(5);
        let cut = |count| Vec::from_iter(skim_in_parts(&text, count).unwrap().map(|it| it.text));
        assert_eq!(cut(1).len(), 15);
        (2..text.len()).for_each(|count| assert_eq!(cut(count), cut(1), "{count}"));
    }
}
