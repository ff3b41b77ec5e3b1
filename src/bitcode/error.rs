//! Why bitcode could not be read.

use std::fmt;

pub type Result<T> = std::result::Result<T, BitcodeError>;

/// Bitcode that is damaged, too large or from an LLVM newer than this reader.
#[derive(Debug)]
pub struct BitcodeError(Box<Details>);

#[derive(Debug)]
struct Details {
    cause: String,
    byte: Option<usize>,
    function: Option<String>,
    producer: Option<String>,
}

impl BitcodeError {
    #[cold]
    pub(super) fn new(cause: impl Into<String>) -> Self {
        Self(Box::new(Details { cause: cause.into(), byte: None, function: None, producer: None }))
    }

    /// Something well formed that no table of this reader lists.
    #[cold]
    pub(super) fn unknown(what: &str, code: impl fmt::Display) -> Self {
        Self::new(format!("unknown {what} {code}"))
    }

    /// A reference past the end of a table.
    #[cold]
    pub(super) fn undefined(what: &str, id: impl fmt::Display) -> Self {
        Self::new(format!("{what} {id} is used but not defined"))
    }

    /// Places the error, unless an inner reader already did.
    pub(super) fn at(mut self, byte: usize) -> Self {
        self.0.byte.get_or_insert(byte);
        self
    }

    pub(super) fn in_function(mut self, name: &str) -> Self {
        self.0.function.get_or_insert_with(|| name.to_owned());
        self
    }

    pub(super) fn produced_by(mut self, producer: &str) -> Self {
        self.0.producer = Some(producer.to_owned());
        self
    }
}

impl fmt::Display for BitcodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot read bitcode")?;
        if let Some(byte) = self.0.byte {
            write!(f, " at byte {byte}")?;
        }
        if let Some(function) = &self.0.function {
            write!(f, " in {function}")?;
        }
        write!(f, ": {}", self.0.cause)?;
        if let Some(producer) = &self.0.producer {
            write!(f, " (written by {producer}; binade reads LLVM 15 to 23)")?;
        }
        Ok(())
    }
}

impl std::error::Error for BitcodeError {}

/// Entry `id` of a table of `what`.
#[inline]
pub fn look_up<'t, T>(table: &'t [T], id: u64, what: &str) -> Result<&'t T> {
    let entry = usize::try_from(id).ok().and_then(|index| table.get(index));
    entry.ok_or_else(|| BitcodeError::undefined(what, id))
}

/// The keyword that a table of `what` gives to `code`.
#[inline]
pub fn keyword(table: &[&'static str], code: u64, what: &str) -> Result<&'static str> {
    let word = usize::try_from(code).ok().and_then(|index| table.get(index));
    word.copied().ok_or_else(|| BitcodeError::unknown(what, code))
}

/// The word for `code` in a table whose codes have gaps.
pub fn sparse_keyword(table: &[(u64, &'static str)], code: u64) -> Option<&'static str> {
    table.iter().find(|(listed, _)| *listed == code).map(|(_, word)| *word)
}
