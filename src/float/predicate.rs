use std::cmp::Ordering;

/// An `fcmp` predicate. Its four bits are the outcomes that make it true, as in LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[derive(strum::EnumString, strum::IntoStaticStr, strum::FromRepr, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum FloatPredicate {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    True,
}

impl FloatPredicate {
    pub const EQUAL: u8 = 1;
    pub const GREATER: u8 = 2;
    pub const LESS: u8 = 4;
    pub const UNORDERED: u8 = 8;

    pub fn from_outcomes(outcomes: u8) -> FloatPredicate {
        FloatPredicate::from_repr(outcomes & 15).expect("all sixteen are predicates")
    }

    pub fn outcomes(self) -> u8 {
        self as u8
    }

    /// The result for two values that compare as `ordering`; `None` is unordered.
    pub fn holds(self, ordering: Option<Ordering>) -> bool {
        let outcome = match ordering {
            Some(Ordering::Equal) => Self::EQUAL,
            Some(Ordering::Greater) => Self::GREATER,
            Some(Ordering::Less) => Self::LESS,
            None => Self::UNORDERED,
        };
        self.outcomes() & outcome != 0
    }

    /// True exactly when `self` is false.
    pub fn inverse(self) -> FloatPredicate {
        Self::from_outcomes(!self.outcomes())
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> FloatPredicate {
        let bits = self.outcomes();
        let kept = bits & (Self::EQUAL | Self::UNORDERED);
        Self::from_outcomes(kept | (bits & Self::GREATER) << 1 | (bits & Self::LESS) >> 1)
    }
}
