//! Why a loop stays as it is.

use crate::ir::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The function has this attribute.
    Function(&'static str),
    Pragma,
    /// Too large, or with several back edges.
    Shape,
    InnerLoop,
    /// A call, or another instruction, that has no form for vectors.
    Operation,
    /// A value is computed from the one of the iteration before.
    Carried,
    /// A sum that lacks the permission to be split.
    OrderedSum,
    /// A sum whose running value the loop reads.
    WatchedSum,
    /// A store to an address that data decide.
    Scatter,
    /// An iteration touches what one just before it wrote.
    Dependence,
    /// What comes before an exit could fault in the iterations after it.
    Exit,
    Short,
    Cost,
    /// LLVM does as well with it.
    NothingToGain,
}

#[derive(Clone, Copy, Debug)]
pub struct Obstacle {
    pub cause: Cause,
    pub at: Value,
}

impl Cause {
    pub fn is_serial_part(self) -> bool {
        use Cause::*;
        matches!(self, Carried | OrderedSum | WatchedSum | Scatter | Dependence | Exit)
    }

    pub fn at(self, at: Value) -> Obstacle {
        Obstacle { cause: self, at }
    }
}
