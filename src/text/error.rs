/// Why text is not valid IR.
#[derive(Debug)]
pub struct ReadError(Box<(usize, String)>);

/// A place in the input.
#[derive(Clone, Debug)]
pub struct Position {
    /// Counted from 1.
    pub line: usize,
    /// Counted in characters from 1.
    pub column: usize,
    /// `None` if it is too long to show.
    pub source_line: Option<String>,
}

const LONGEST_LINE: usize = 1 << 16;

pub type Result<T> = std::result::Result<T, ReadError>;

impl ReadError {
    /// An error at the start of `place`, which is a slice of the module's text.
    #[cold]
    pub fn new(place: &str, message: impl Into<String>) -> ReadError {
        ReadError(Box::new((place.as_ptr().addr(), message.into())))
    }

    pub fn message(&self) -> &str {
        &self.0.1
    }

    /// `None` if the error is not in `source`, but in text that a pass made.
    pub fn position(&self, source: &str) -> Option<Position> {
        let (before, after) =
            source.split_at_checked(self.0.0.checked_sub(source.as_ptr().addr())?)?;
        let line_start = before.rsplit('\n').next().unwrap_or_default();
        let line_end = after.lines().next().unwrap_or_default();
        Some(Position {
            line: 1 + memchr::memchr_iter(b'\n', before.as_bytes()).count(),
            column: 1 + line_start.chars().count(),
            source_line: (line_start.len() + line_end.len() <= LONGEST_LINE)
                .then(|| [line_start, line_end].concat()),
        })
    }
}
