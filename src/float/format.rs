/// A binary floating-point format. `ppc_fp128` is none: binade never computes in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Format {
    Half,
    BFloat,
    Single,
    Double,
    X87,
    Quad,
}

impl Format {
    pub const fn bits(self) -> u32 {
        match self {
            Format::Half | Format::BFloat => 16,
            Format::Single => 32,
            Format::Double => 64,
            Format::X87 => 80,
            Format::Quad => 128,
        }
    }

    /// Significant bits, the leading one included.
    pub const fn precision(self) -> u32 {
        match self {
            Format::Half => 11,
            Format::BFloat => 8,
            Format::Single => 24,
            Format::Double => 53,
            Format::X87 => 64,
            Format::Quad => 113,
        }
    }

    /// Finite values are below 2^(max_exponent + 1).
    pub const fn max_exponent(self) -> i32 {
        match self {
            Format::Half => 15,
            Format::BFloat | Format::Single => 127,
            Format::Double => 1023,
            Format::X87 | Format::Quad => 16383,
        }
    }

    /// The smallest normal value is 2^min_exponent.
    pub const fn min_exponent(self) -> i32 {
        1 - self.max_exponent()
    }

    /// Whether every value of `other` is one of `self`.
    pub const fn holds(self, other: Format) -> bool {
        self.precision() >= other.precision() && self.max_exponent() >= other.max_exponent()
    }

    /// The type's name in IR.
    pub const fn name(self) -> &'static str {
        match self {
            Format::Half => "half",
            Format::BFloat => "bfloat",
            Format::Single => "float",
            Format::Double => "double",
            Format::X87 => "x86_fp80",
            Format::Quad => "fp128",
        }
    }
}
