//! The text being written, and the limit on its size.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::error::{BitcodeError, Result};

/// Bitcode shares types and constants that text spells out at every use, so a few hundred bytes
/// can stand for terabytes. All text of one file draws on one budget.
pub struct Budget {
    limit: usize,
    spent: AtomicUsize,
}

impl Budget {
    const FLOOR: usize = 64 << 20;
    const BYTES_PER_INPUT_BYTE: usize = 256;

    pub fn for_input(size: usize) -> Self {
        let limit = size.saturating_mul(Self::BYTES_PER_INPUT_BYTE).saturating_add(Self::FLOOR);
        Self { limit, spent: AtomicUsize::new(0) }
    }

    pub fn check(&self) -> Result<()> {
        if self.spent.load(Ordering::Relaxed) <= self.limit {
            return Ok(());
        }
        Err(BitcodeError::new(format!("its text would be over {} MiB", self.limit >> 20)))
    }

    fn spend(&self, size: usize) -> bool {
        self.check().is_ok() && self.spent.fetch_add(size, Ordering::Relaxed) + size <= self.limit
    }
}

/// A string that stops growing once the budget is spent.
pub struct Text<'b> {
    string: String,
    paid: usize,
    budget: &'b Budget,
}

impl<'b> Text<'b> {
    /// The least that is drawn at once, so that threads seldom meet at the budget.
    const INSTALMENT: usize = 512;

    pub fn new(budget: &'b Budget) -> Self {
        Self { string: String::new(), paid: 0, budget }
    }

    /// Another text on the same budget.
    pub fn sibling(&self) -> Self {
        Self::new(self.budget)
    }

    #[inline]
    pub fn push(&mut self, piece: &str) {
        if self.string.len() + piece.len() <= self.paid || self.pay(piece.len()) {
            self.string.push_str(piece);
        }
    }

    #[cold]
    fn pay(&mut self, size: usize) -> bool {
        let size = size.max(Self::INSTALMENT);
        let granted = self.budget.spend(size);
        if granted {
            self.paid += size;
        }
        granted
    }

    /// Appends what `write` writes and says where it is, if the budget lasted.
    pub fn span(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Range<usize>> {
        let start = self.string.len();
        write(self)?;
        self.budget.check()?;
        Ok(start..self.string.len())
    }

    pub fn append(&mut self, piece: impl Piece) -> Result<Range<usize>> {
        self.span(|out| {
            piece.put(out);
            Ok(())
        })
    }

    /// Writes every item, with commas between them.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        let mut comma = Separator::new(", ");
        items.into_iter().try_for_each(|item| {
            self.push(comma.next());
            write(self, item)
        })
    }

    pub fn join(&mut self, pieces: impl IntoIterator<Item = impl Piece>) {
        let mut comma = Separator::new(", ");
        for piece in pieces {
            (comma.next(), piece).put(self);
        }
    }

    /// Writes the names whose masks make up `bits`, and returns the bits that have no name.
    pub fn set(&mut self, bits: u64, names: &[(u64, &str)], separator: &mut Separator) -> u64 {
        let mut left = bits;
        for &(mask, name) in names {
            if left & mask == mask {
                self.push(separator.next());
                self.push(name);
                left &= !mask;
            }
        }
        left
    }

    pub fn clear(&mut self) {
        self.string.clear();
    }

    pub fn as_str(&self) -> &str {
        &self.string
    }

    pub fn finish(self) -> Result<String> {
        self.budget.check().map(|()| self.string)
    }
}

/// Nothing the first time, and the separator from then on.
pub struct Separator {
    next: &'static str,
    later: &'static str,
}

impl Separator {
    pub fn new(later: &'static str) -> Self {
        Self { next: "", later }
    }

    pub fn next(&mut self) -> &'static str {
        std::mem::replace(&mut self.next, self.later)
    }
}

/// Appends pieces to a [`Text`]. The formatting machinery would double the reader's time.
macro_rules! put {
    ($out:expr, $($piece:expr),+ $(,)?) => {{
        $($crate::bitcode::text::Piece::put($piece, $out);)+
    }};
}
pub(super) use put;

pub trait Piece {
    fn put(self, out: &mut Text);
}

impl Piece for &str {
    #[inline]
    fn put(self, out: &mut Text) {
        out.push(self);
    }
}

impl Piece for u64 {
    #[inline]
    fn put(self, out: &mut Text) {
        out.push(itoa::Buffer::new().format(self));
    }
}

impl Piece for i64 {
    #[inline]
    fn put(self, out: &mut Text) {
        out.push(itoa::Buffer::new().format(self));
    }
}

impl<P: Piece> Piece for Option<P> {
    #[inline]
    fn put(self, out: &mut Text) {
        if let Some(piece) = self {
            piece.put(out);
        }
    }
}

impl<A: Piece, B: Piece> Piece for (A, B) {
    #[inline]
    fn put(self, out: &mut Text) {
        put!(out, self.0, self.1);
    }
}

/// A word that is there if a field is not zero.
pub fn word_if(field: u64, word: &str) -> Option<&str> {
    (field != 0).then_some(word)
}

/// A string in quotes.
pub struct Quoted<'s>(pub &'s [u8]);

impl Piece for Quoted<'_> {
    fn put(self, out: &mut Text) {
        out.push("\"");
        escape(out, self.0, |byte| matches!(byte, b' '..=b'~') && !b"\"\\".contains(&byte));
        out.push("\"");
    }
}

/// The name of a value, block, type or comdat, without its sigil.
pub struct Name<'s>(pub &'s [u8]);

impl<'s> Name<'s> {
    /// The name, or for an empty one the next number.
    pub fn or_number(name: &'s [u8], next: &mut u64) -> (Option<Self>, Option<u64>) {
        if !name.is_empty() {
            return (Some(Self(name)), None);
        }
        *next += 1;
        (None, Some(*next - 1))
    }
}

impl Piece for Name<'_> {
    fn put(self, out: &mut Text) {
        let bare = self.0.first().is_some_and(|first| !first.is_ascii_digit())
            && self.0.iter().all(|&byte| is_name_byte(byte));
        match std::str::from_utf8(self.0) {
            Ok(name) if bare => out.push(name),
            _ => Quoted(self.0).put(out),
        }
    }
}

/// The name of a metadata kind or list, which is escaped and never quoted.
pub struct MetadataName<'s>(pub &'s [u8]);

impl Piece for MetadataName<'_> {
    fn put(self, out: &mut Text) {
        let (first, rest) = self.0.split_at(self.0.len().min(1));
        let plain = |byte| is_name_byte(byte) || byte == b'$';
        out.push("!");
        escape(out, first, |byte| plain(byte) && !byte.is_ascii_digit());
        escape(out, rest, plain);
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_')
}

fn escape(out: &mut Text, bytes: &[u8], plain: impl Fn(u8) -> bool) {
    const DIGITS: &str = "0123456789ABCDEF";
    for run in bytes.split_inclusive(|&byte| !plain(byte)) {
        let (kept, escaped) = match run {
            [kept @ .., last] if !plain(*last) => (kept, Some(usize::from(*last))),
            _ => (run, None),
        };
        out.push(&String::from_utf8_lossy(kept));
        if let Some(byte) = escaped {
            put!(out, "\\", &DIGITS[byte / 16..][..1], &DIGITS[byte % 16..][..1]);
        }
    }
}

/// `, align N` and the like, from a logarithm stored plus one.
pub fn alignment(prefix: &str, field: u64) -> Result<Option<(&str, u64)>> {
    match field {
        0 => Ok(None),
        1..=33 => Ok(Some((prefix, 1 << (field - 1)))),
        _ => Err(BitcodeError::unknown("alignment", field)),
    }
}

/// ` addrspace(N)`.
pub struct AddressSpace(pub u64);

impl AddressSpace {
    /// Text leaves out space zero, unless the data layout makes another the default.
    pub fn unless_implied(space: u64, default: u64) -> Option<Self> {
        (space != 0 || default != 0).then_some(Self(space))
    }
}

impl Piece for AddressSpace {
    fn put(self, out: &mut Text) {
        put!(out, " addrspace(", self.0, ")");
    }
}
