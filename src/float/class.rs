bitflags::bitflags! {
    /// A set of floating-point classes, numbered as `llvm.is.fpclass` numbers them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Class: u16 {
        const SNAN = 1;
        const QNAN = 1 << 1;
        const NEG_INF = 1 << 2;
        const NEG_NORMAL = 1 << 3;
        const NEG_SUBNORMAL = 1 << 4;
        const NEG_ZERO = 1 << 5;
        const POS_ZERO = 1 << 6;
        const POS_SUBNORMAL = 1 << 7;
        const POS_NORMAL = 1 << 8;
        const POS_INF = 1 << 9;
    }
}

impl Class {
    pub const NAN: Class = Self::SNAN.union(Self::QNAN);
    pub const INF: Class = Self::NEG_INF.union(Self::POS_INF);
    pub const NORMAL: Class = Self::NEG_NORMAL.union(Self::POS_NORMAL);
    pub const SUBNORMAL: Class = Self::NEG_SUBNORMAL.union(Self::POS_SUBNORMAL);
    pub const ZERO: Class = Self::NEG_ZERO.union(Self::POS_ZERO);
    pub const FINITE: Class = Self::NORMAL.union(Self::SUBNORMAL).union(Self::ZERO);
    /// Ordered and less than zero.
    pub const BELOW_ZERO: Class = Self::NEG_INF.union(Self::NEG_NORMAL).union(Self::NEG_SUBNORMAL);
    /// Ordered and greater than zero.
    pub const ABOVE_ZERO: Class = Self::POS_INF.union(Self::POS_NORMAL).union(Self::POS_SUBNORMAL);
    /// The numbers whose sign bit is set.
    pub const NEGATIVE: Class = Self::BELOW_ZERO.union(Self::NEG_ZERO);
    /// The numbers whose sign bit is clear.
    pub const POSITIVE: Class = Self::ABOVE_ZERO.union(Self::POS_ZERO);

    /// The classes that a keyword of `nofpclass` names.
    pub fn from_keyword(word: &str) -> Option<Class> {
        Some(match word {
            "all" => Class::all(),
            "nan" => Class::NAN,
            "snan" => Class::SNAN,
            "qnan" => Class::QNAN,
            "inf" => Class::INF,
            "ninf" => Class::NEG_INF,
            "pinf" => Class::POS_INF,
            "norm" => Class::NORMAL,
            "nnorm" => Class::NEG_NORMAL,
            "pnorm" => Class::POS_NORMAL,
            "sub" => Class::SUBNORMAL,
            "nsub" => Class::NEG_SUBNORMAL,
            "psub" => Class::POS_SUBNORMAL,
            "zero" => Class::ZERO,
            "nzero" => Class::NEG_ZERO,
            "pzero" => Class::POS_ZERO,
            _ => return None,
        })
    }

    /// The classes of `-x`, for `x` in `self`.
    pub const fn negated(self) -> Class {
        let numbers = ((self.bits() >> 2) as u8).reverse_bits() as u16;
        Class::from_bits_truncate(numbers << 2).union(self.intersection(Class::NAN))
    }

    /// The classes of `|x|`, for `x` in `self`.
    pub const fn magnitude(self) -> Class {
        self.either_sign().difference(Class::NEGATIVE)
    }

    pub const fn either_sign(self) -> Class {
        self.union(self.negated())
    }
}
