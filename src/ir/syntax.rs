//! The lexical rules of `.ll` text.
//!
//! Attributes and metadata stay text in the IR, so these serve both the IR and the reader.
//! Each `*_end` function takes a byte offset and returns the offset just past what starts there.

use std::borrow::Cow;
use std::fmt::Write;

use memchr::{memchr, memchr2, memchr3, memmem, memrchr};

const IS_NAME_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut index = 0;
    while index < 256 {
        table[index] = matches!(index as u8, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'$' | b'.' | b'_' | b'\\');
        index += 1;
    }
    table
};

#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    IS_NAME_BYTE[usize::from(byte)]
}

/// The byte at `at`, or NUL past the end.
#[inline]
pub fn byte_at(text: &str, at: usize) -> u8 {
    text.as_bytes().get(at).copied().unwrap_or(0)
}

#[inline]
pub fn word_end(text: &str, mut at: usize) -> usize {
    while is_name_byte(byte_at(text, at)) {
        at += 1;
    }
    at
}

/// The word of one to seven digits that `bytes` start with, and its length. Most words are such
/// numbers, so all their digits are read at once.
#[inline(always)]
pub fn short_number(bytes: &[u8]) -> Option<(usize, usize)> {
    const EACH: u64 = u64::MAX / 0xFF;
    let digits = u64::from_le_bytes(*bytes.first_chunk()?) ^ (EACH * 0x30);
    // A carry can only spoil bytes after the first that is no digit.
    let others = (digits.wrapping_add(EACH * 0x76) | digits) & (EACH * 0x80);
    let length = others.trailing_zeros() as usize / 8;
    if !(1..8).contains(&length) || is_name_byte(bytes[length]) {
        return None;
    }
    let aligned = digits << (64 - 8 * length);
    let pairs = (aligned.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as usize, length))
}

/// As in LLVM, a lone carriage return ends a line too.
fn line_end(text: &str, at: usize) -> usize {
    memchr2(b'\n', b'\r', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length)
}

/// Skips white space and comments.
#[inline(always)]
pub fn trivia_end(text: &str, mut at: usize) -> usize {
    // Nearly every token is followed by one space or none.
    at += usize::from(byte_at(text, at) == b' ');
    if matches!(byte_at(text, at), 0..=b' ' | b';' | b'/') { long_trivia_end(text, at) } else { at }
}

fn long_trivia_end(text: &str, mut at: usize) -> usize {
    loop {
        match byte_at(text, at) {
            b' ' | b'\n' | b'\t' | b'\r' => at += 1,
            b';' => at = line_end(text, at),
            b'/' if byte_at(text, at + 1) == b'*' => at = block_comment_end(text, at),
            _ => return at,
        }
    }
}

#[cold]
fn block_comment_end(text: &str, at: usize) -> usize {
    memmem::find(&text.as_bytes()[at + 2..], b"*/").map_or(text.len(), |length| at + length + 4)
}

/// `None` if the string that opens at `at` is never closed.
#[inline]
pub fn string_end(text: &str, at: usize) -> Option<usize> {
    memchr(b'"', &text.as_bytes()[at + 1..]).map(|length| at + length + 2)
}

/// A name after its sigil, quoted or not.
#[inline]
pub fn name_end(text: &str, at: usize) -> Option<usize> {
    if byte_at(text, at) == b'"' { string_end(text, at) } else { Some(word_end(text, at)) }
}

/// Everything up to the bracket that closes the one at `at`; `None` if there is none.
pub fn group_end(text: &str, mut at: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let open = bytes[at];
    let close = if open == b'(' { b')' } else { open + 2 };
    let mut depth = 0usize;
    loop {
        let found = at + memchr3(open, close, b'"', &bytes[at..])?;
        if let Some(end) = comment_end_past(text, at, found) {
            at = end;
        } else if bytes[found] == b'"' {
            at = string_end(text, found)?;
        } else {
            at = found + 1;
            depth = if bytes[found] == open { depth + 1 } else { depth - 1 };
            if depth == 0 {
                return Some(at);
            }
        }
    }
}

/// The end of the comment that holds `place`, if one does. No string lies between `from` and there.
fn comment_end_past(text: &str, mut from: usize, place: usize) -> Option<usize> {
    let before = &text.as_bytes()[..place];
    // Without a block comment, only the last line matters.
    if place - from > 64 && memchr(b'/', &before[from..]).is_none() {
        from += memrchr(b'\n', &before[from..]).unwrap_or(0);
    }
    while from <= place {
        from += memchr2(b';', b'/', &before[from..])?;
        from = trivia_end(text, from).max(from + 1);
    }
    Some(from)
}

/// One word, string, name with its sigil, or other character.
pub fn token_end(text: &str, at: usize) -> Option<usize> {
    match byte_at(text, at) {
        b'"' => string_end(text, at),
        b'%' | b'@' | b'$' | b'!' | b'#' | b'^' => name_end(text, at + 1),
        byte if is_name_byte(byte) => Some(word_end(text, at)),
        _ => text[at..].chars().next().map(|character| at + character.len_utf8()),
    }
}

/// One token, or one whole bracketed group.
pub fn tree_end(text: &str, at: usize) -> Option<usize> {
    match byte_at(text, at) {
        b'(' | b'[' | b'{' | b'<' => group_end(text, at),
        _ => token_end(text, at),
    }
}

/// Each token of `text` with its offset, without comments.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = trivia_end(text, at);
        at = token_end(text, start)?;
        Some((start, &text[start..at]))
    })
}

/// Whether one of `words` is anywhere in `text`, be it in a comment or in a longer word.
pub fn holds_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| memmem::find(text.as_bytes(), word.as_bytes()).is_some())
}

/// The parts of `text` between the commas that no bracket or string encloses.
pub fn comma_separated(text: &str) -> impl Iterator<Item = &str> {
    let mut at = trivia_end(text, 0);
    std::iter::from_fn(move || {
        let start = at;
        let mut end = at;
        while at < text.len() && byte_at(text, at) != b',' {
            end = tree_end(text, at).unwrap_or(text.len());
            at = trivia_end(text, end);
        }
        at = trivia_end(text, (at + 1).min(text.len()));
        (start < text.len()).then(|| &text[start..end])
    })
}

/// `text` with each token for which `replace` has a substitute replaced.
pub fn replace_tokens(text: &str, mut replace: impl FnMut(&str) -> Option<String>) -> String {
    let mut out = String::with_capacity(text.len());
    let mut copied = 0;
    for (start, token) in tokens(text) {
        if let Some(substitute) = replace(token) {
            out.push_str(&text[copied..start]);
            out.push_str(&substitute);
            copied = start + token.len();
        }
    }
    out + &text[copied..]
}

/// The bytes that a string or name stands for, with or without its quotes.
pub fn unescape(text: &str) -> Vec<u8> {
    let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text);
    let mut rest = inner.as_bytes();
    let mut bytes = Vec::with_capacity(inner.len());
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    loop {
        let (byte, length) = match rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                ((high * 16 + low) as u8, 3)
            }
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// A string or name as people should read it.
pub fn unescape_lossy(text: &str) -> String {
    String::from_utf8_lossy(&unescape(text)).into_owned()
}

/// `bytes` as a string with its quotes.
pub fn quote(bytes: &[u8]) -> String {
    let mut out = String::from('"');
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => out.push(char::from(byte)),
            _ => write!(out, "\\{byte:02X}").expect("a string takes any text"),
        }
    }
    out + "\""
}

/// One spelling for each name, valid after a sigil: `"f"`, `"\66"` and `f` are all `f`.
#[inline(always)]
pub fn canonical_name(name: &str) -> Cow<'_, str> {
    if name.starts_with('"') { canonical_quoted_name(name) } else { Cow::Borrowed(name) }
}

fn canonical_quoted_name(name: &str) -> Cow<'_, str> {
    let is_plain = |bytes: &[u8]| {
        bytes.first().is_some_and(|first| !first.is_ascii_digit())
            && bytes.iter().all(|&byte| is_name_byte(byte) && byte != b'\\')
    };
    let inner = &name[1..name.len() - 1];
    if is_plain(inner.as_bytes()) {
        return Cow::Borrowed(inner);
    }
    let bytes = unescape(name);
    match quote(&bytes) {
        quoted if is_plain(&bytes) => Cow::Owned(quoted.trim_matches('"').to_owned()),
        quoted if quoted == name => Cow::Borrowed(name),
        quoted => Cow::Owned(quoted),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_numbers_are_read_as_one_by_one() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let mut pick = |_| {
                char::from(if random.u8(..5) == 0 { random.u8(..) } else { random.u8(b'0'..=b'9') })
            };
            let text: String = (0..10).map(&mut pick).collect();
            let word = &text[..word_end(&text, 0)];
            let is_short = word.len() < 8 && word.bytes().all(|byte| byte.is_ascii_digit());
            let expected =
                word.parse().ok().filter(|_| is_short).map(|number| (number, word.len()));
            assert_eq!(short_number(text.as_bytes()), expected, "{text:?}");
        }
    }

    #[test]
    fn brackets_in_strings_and_comments_do_not_count() {
        let long = " ".repeat(80);
        for inside in ["", "{ }", "\"};\"", "; } \"\n", "/* } */ / ", "; /*\n", "/* ;\n } */"] {
            let group = format!("{{{long}; a\n{inside}{long}{inside}}}");
            assert_eq!(group_end(&format!("{group} }}"), 0), Some(group.len()), "{inside}");
        }
    }
}
