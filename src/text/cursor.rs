//! A position in text, with the steps that every part of the reader takes.

use super::MAX_NESTING;
use super::error::{ReadError, Result};
use crate::ir::syntax::{
    byte_at, canonical_name, group_end, name_end, string_end, token_end, trivia_end, word_end,
};
use crate::ir::{Attachments, Attribute, Attributes, MetadataNode, Module};

/// Always stands at the start of a token, or at the end.
#[derive(Clone)]
pub struct Cursor<'a, 'm> {
    pub module: &'a Module<'m>,
    pub text: &'m str,
    pub at: usize,
    /// Where the last token ended.
    pub end: usize,
    depth: u32,
}

impl<'a, 'm> Cursor<'a, 'm> {
    pub fn new(module: &'a Module<'m>, text: &'m str) -> Self {
        Cursor { module, text, at: trivia_end(text, 0), end: 0, depth: 0 }
    }

    #[cold]
    pub fn error_at<T>(&self, at: usize, message: impl Into<String>) -> Result<T> {
        Err(ReadError::new(&self.text[at..], message))
    }

    #[cold]
    pub fn expected<T>(&self, what: &str) -> Result<T> {
        if self.is_done() {
            return self.error_at(self.end, format!("expected {what} after this"));
        }
        let token = &self.text[self.at..token_end(self.text, self.at).unwrap_or(self.at + 1)];
        let token: String = token.chars().take(40).collect();
        self.error_at(self.at, format!("expected {what}, found `{token}`"))
    }

    pub fn is_done(&self) -> bool {
        self.at == self.text.len()
    }

    #[inline(always)]
    pub fn peek(&self) -> u8 {
        byte_at(self.text, self.at)
    }

    /// The byte after the next, with nothing skipped between.
    #[inline]
    pub fn peek_second(&self) -> u8 {
        byte_at(self.text, self.at + 1)
    }

    /// Consumes the text up to `end`.
    #[inline(always)]
    pub fn take(&mut self, end: usize) -> &'m str {
        let taken = &self.text[self.at..end];
        self.skip(taken.len());
        taken
    }

    #[inline(always)]
    pub fn skip(&mut self, length: usize) {
        self.end = self.at + length;
        self.at = trivia_end(self.text, self.end);
    }

    /// What has been consumed since the cursor stood at `start`.
    #[inline]
    pub fn since(&self, start: usize) -> &'m str {
        &self.text[start..self.end.max(start)]
    }

    /// Whether a line ends between the last token and the next.
    pub fn is_on_new_line(&self) -> bool {
        self.text[self.end..self.at].contains(['\n', '\r'])
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.skip(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { self.expected_byte(byte) }
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Result<()> {
        self.expected(&format!("`{}`", char::from(byte)))
    }

    /// The next word, not consumed; empty if something else is next.
    #[inline(always)]
    pub fn word(&self) -> &'m str {
        &self.text[self.at..word_end(self.text, self.at)]
    }

    /// Whether `word` is next, and is no label.
    #[inline(always)]
    pub fn sees(&self, word: &str) -> bool {
        let end = self.at + word.len();
        self.text.as_bytes()[self.at..].starts_with(word.as_bytes())
            && word_end(self.text, end) == end
            && byte_at(self.text, end) != b':'
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.sees(word);
        if found {
            self.skip(word.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected_word(word) }
    }

    #[cold]
    fn expected_word(&self, word: &str) -> Result<()> {
        self.expected(&format!("`{word}`"))
    }

    /// Consumes `, word` if that is next.
    #[inline]
    pub fn eat_clause(&mut self, word: &str) -> bool {
        let mut ahead = self.clone();
        let found = ahead.eat(b',') && ahead.eat_word(word);
        if found {
            *self = ahead;
        }
        found
    }

    /// Consumes a comma, unless it leads to an instruction's metadata.
    #[inline]
    pub fn eat_operand_comma(&mut self) -> bool {
        self.peek() == b','
            && byte_at(self.text, trivia_end(self.text, self.at + 1)) != b'!'
            && self.eat(b',')
    }

    #[inline]
    pub fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        let word = self.word();
        let Ok(number) = word.parse() else { return self.expected("a number in range") };
        self.skip(word.len());
        Ok(number)
    }

    /// With its quotes.
    pub fn string(&mut self) -> Result<&'m str> {
        match (self.peek() == b'"').then(|| string_end(self.text, self.at)).flatten() {
            Some(end) => Ok(self.take(end)),
            None => self.expected("a string"),
        }
    }

    /// The name after the sigil that is next, in its canonical spelling.
    #[inline]
    pub fn name(&mut self) -> Result<&'m str> {
        match name_end(self.text, self.at + 1).filter(|&end| end > self.at + 1) {
            Some(end) => Ok(self.canonical(self.at + 1, end)),
            None => self.expected("a name"),
        }
    }

    /// Consumes up to `end`, and gives the name that starts at `start`.
    #[inline(always)]
    pub fn canonical(&mut self, start: usize, end: usize) -> &'m str {
        self.skip(end - self.at);
        match canonical_name(&self.text[start..end]) {
            std::borrow::Cow::Borrowed(name) => name,
            respelled => self.module.keep(respelled),
        }
    }

    /// The text inside the brackets that start with `open`.
    pub fn group(&mut self, open: u8) -> Result<&'m str> {
        match (self.peek() == open).then(|| group_end(self.text, self.at)).flatten() {
            Some(end) => {
                let group = self.take(end);
                Ok(&group[1..group.len() - 1])
            }
            None => self.expected(&format!("`{}` and its closing bracket", char::from(open))),
        }
    }

    /// Steps into a nested type or constant; [`Cursor::leave`] steps out.
    pub fn enter(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return self.error_at(self.at, format!("nested more than {MAX_NESTING} levels deep"));
        }
        Ok(())
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Consumes attributes for as long as `is_attribute` accepts the next word.
    #[inline]
    pub fn attributes(
        &mut self,
        is_attribute: impl Fn(&Self, &str) -> bool,
    ) -> Result<Attributes<'m>> {
        let start = self.at;
        loop {
            let continues = match self.peek() {
                b'"' => string_end(self.text, self.at)
                    .is_some_and(|end| byte_at(self.text, end) != b':'),
                b'#' => self.peek_second().is_ascii_digit(),
                b'a'..=b'z' => is_attribute(self, self.word()),
                _ => false,
            };
            if !continues {
                return Ok(Attributes(self.since(start)));
            }
            let Some(attribute) = Attribute::read(self.text, self.at) else {
                return self.error_at(self.at, "this attribute is never finished");
            };
            self.skip(attribute.text.len());
        }
    }

    /// A reference such as `!5`, a string, or a node written in place.
    #[inline]
    pub fn metadata(&mut self) -> Result<&'m str> {
        let start = self.at;
        let Some(end) = MetadataNode::end(self.text, start) else {
            return self.expected("metadata");
        };
        let node = self.take(end);
        let is_reference = byte_at(node, 1).is_ascii_digit();
        if is_reference
            && node[1..].parse().ok().and_then(|number| self.module.metadata_text(number)).is_none()
        {
            return self.error_at(start, format!("metadata `{node}` is never defined"));
        }
        Ok(node)
    }

    /// Pairs such as `!dbg !5`; an instruction's have a comma before each.
    #[inline]
    pub fn attachments(&mut self, with_commas: bool) -> Result<Attachments<'m>> {
        let mut start = None;
        while if with_commas { self.eat(b',') } else { self.peek() == b'!' } {
            if self.peek() != b'!' {
                return self.expected("metadata after this comma");
            }
            start.get_or_insert(self.at);
            self.name()?;
            self.metadata()?;
        }
        Ok(Attachments(start.map_or("", |start| self.since(start))))
    }

    /// A calling convention; empty for C's.
    pub fn convention(&mut self) -> Result<&'m str> {
        if self.common_type().is_some() {
            return Ok("");
        }
        let start = self.at;
        let word = self.word();
        let is_convention = word.ends_with("cc")
            || word.strip_prefix("cc").is_some_and(|number| number.parse::<u32>().is_ok())
            || ["amdgpu_", "spir_", "ptx_", "aarch64_"]
                .iter()
                .any(|family| word.starts_with(family));
        if !is_convention {
            return Ok("");
        }
        self.skip(word.len());
        if word == "cc" {
            self.number::<u32>()?;
        } else if self.peek() == b'(' {
            self.group(b'(')?;
        }
        Ok(if word == "ccc" { "" } else { self.since(start) })
    }
}
