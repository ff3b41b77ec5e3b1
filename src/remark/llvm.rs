//! What LLVM says of the code that binade hands it.

/// What the loop vectorizer made of a loop.
#[derive(Clone, Debug, PartialEq)]
pub struct LlvmRemark {
    pub kind: LlvmRemarkKind,
    /// As debug information spells it.
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LlvmRemarkKind {
    Passed,
    Missed,
    /// The reason for a miss.
    Analysis,
}

/// What the loop vectorizer made of a module.
pub struct Vectorizer {
    pub remarks: Vec<LlvmRemark>,
    /// Whether it has a library of vector functions to call.
    pub has_library: bool,
}
