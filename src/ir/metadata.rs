//! Metadata stays text, and is taken apart only when asked for.

use super::syntax::{byte_at, comma_separated, group_end, token_end, trivia_end};

/// The metadata attached to an instruction or a function, such as `!dbg !5, !fpmath !2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attachments<'m>(pub &'m str);

impl<'m> Attachments<'m> {
    /// Each kind, without its `!`, and its node: a reference such as `!5`, or one written in place.
    pub fn iter(self) -> impl Iterator<Item = (&'m str, &'m str)> {
        let text = self.0;
        let mut at = 0;
        std::iter::from_fn(move || {
            let mut kind = trivia_end(text, at);
            if byte_at(text, kind) == b',' {
                kind = trivia_end(text, kind + 1);
            }
            let kind_end = token_end(text, kind)?;
            let node = trivia_end(text, kind_end);
            at = MetadataNode::end(text, node)?;
            Some((&text[kind + 1..kind_end], &text[node..at]))
        })
    }

    pub fn get(self, kind: &str) -> Option<&'m str> {
        self.iter().find(|(name, _)| *name == kind).map(|(_, node)| node)
    }

    /// The text with `kind` set to `node`, or removed. Instructions separate attachments by
    /// `", "`, and functions by `" "`.
    pub fn with(self, kind: &str, node: Option<&str>, separator: &str) -> String {
        let others = self.iter().filter(|(name, _)| *name != kind);
        let all = others.chain(node.map(|node| (kind, node)));
        all.map(|(kind, node)| format!("!{kind} {node}")).collect::<Vec<_>>().join(separator)
    }
}

/// A tuple `!{...}` or a specialized node such as `!DILocation(...)`.
#[derive(Clone, Copy, Debug)]
pub struct MetadataNode<'m> {
    pub distinct: bool,
    /// `DILocation`, say; empty for a tuple.
    pub kind: &'m str,
    /// The text between its brackets.
    pub body: &'m str,
}

impl<'m> MetadataNode<'m> {
    /// The end of the reference, string or node that starts at `at`.
    pub fn end(text: &str, mut at: usize) -> Option<usize> {
        if text[at..].starts_with("distinct") {
            at = trivia_end(text, at + "distinct".len());
        }
        if byte_at(text, at) != b'!' {
            return None;
        }
        let head_end = token_end(text, at)?;
        let first = byte_at(text, at + 1);
        if first.is_ascii_digit() || first == b'"' {
            return Some(head_end);
        }
        let open = trivia_end(text, head_end);
        matches!(byte_at(text, open), b'(' | b'{').then(|| group_end(text, open))?
    }

    pub fn parse(text: &'m str) -> Option<MetadataNode<'m>> {
        let plain = text.strip_prefix("distinct").map(str::trim_start);
        let node = plain.unwrap_or(text).strip_prefix('!').filter(|node| !node.starts_with('"'))?;
        let (kind, rest) = node.split_once(['(', '{'])?;
        let body = rest.strip_suffix([')', '}'])?;
        Some(MetadataNode { distinct: plain.is_some(), kind: kind.trim(), body })
    }

    /// A tuple's elements, or a specialized node's `name: value` pairs.
    pub fn operands(self) -> impl Iterator<Item = &'m str> {
        comma_separated(self.body)
    }

    pub fn field(self, name: &str) -> Option<&'m str> {
        self.operands()
            .find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix(':')?.trim_start()))
    }
}
