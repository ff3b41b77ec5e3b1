//! A record, read operand by operand.

use super::error::{BitcodeError, Result};

#[derive(Clone, Copy)]
pub struct Record<'r> {
    pub code: u64,
    /// The operands that have not been read yet.
    pub fields: &'r [u64],
    pub blob: &'r [u8],
    /// Where the record starts in the file.
    pub offset: usize,
}

impl<'r> Record<'r> {
    /// Runs `read` and places its error. What it leaves unread must be zero, which is how LLVM
    /// writes the default of a field that it adds, so nothing is dropped in silence.
    #[inline]
    pub fn decode<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = read(&mut self).map_err(|error| error.at(self.offset))?;
        if self.fields.iter().any(|&field| field != 0) {
            let error = BitcodeError::unknown("operands at the end of a record of kind", self.code);
            return Err(error.at(self.offset));
        }
        Ok(result)
    }

    pub fn is_done(&self) -> bool {
        self.fields.is_empty()
    }

    #[inline]
    pub fn next(&mut self) -> Result<u64> {
        self.fields.split_off_first().copied().ok_or_else(|| self.too_short())
    }

    /// An operand that older versions of LLVM leave out.
    #[inline]
    pub fn next_or(&mut self, default: u64) -> u64 {
        self.fields.split_off_first().copied().unwrap_or(default)
    }

    #[inline]
    pub fn next_or_zero(&mut self) -> u64 {
        self.next_or(0)
    }

    /// An id stored plus one, with zero for none.
    pub fn optional_id(&mut self) -> Option<u64> {
        self.next_or_zero().checked_sub(1)
    }

    pub fn take(&mut self, count: u64) -> Result<&'r [u64]> {
        let taken = usize::try_from(count).ok().and_then(|count| self.fields.split_off(..count));
        taken.ok_or_else(|| self.too_short())
    }

    pub fn rest(&mut self) -> &'r [u64] {
        std::mem::take(&mut self.fields)
    }

    /// The remaining operands, as the bytes of a string.
    pub fn string(&mut self) -> Vec<u8> {
        bytes(self.rest())
    }

    /// A string that follows its length.
    pub fn counted_string(&mut self) -> Result<Vec<u8>> {
        let length = self.next()?;
        self.take(length).map(bytes)
    }

    pub fn zero_terminated_string(&mut self) -> Result<Vec<u8>> {
        let length = self.fields.iter().take_while(|&&field| field != 0).count();
        let string = bytes(self.take(length as u64)?);
        self.next()?;
        Ok(string)
    }

    pub fn unknown(&self, block: &str) -> BitcodeError {
        BitcodeError::unknown(&format!("{block} record"), self.code)
    }

    #[cold]
    fn too_short(&self) -> BitcodeError {
        BitcodeError::new(format!("a record of kind {} has too few operands", self.code))
    }
}

fn bytes(fields: &[u64]) -> Vec<u8> {
    fields.iter().map(|&field| field as u8).collect()
}

/// Undoes the encoding that keeps a number's sign in its lowest bit.
pub fn signed(field: u64) -> i64 {
    match (field >> 1, field & 1) {
        (magnitude, 0) => magnitude as i64,
        (0, _) => i64::MIN,
        (magnitude, _) => -(magnitude as i64),
    }
}
