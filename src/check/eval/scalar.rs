//! What the evaluator knows about one lane of a value.

use std::fmt;

use smallvec::SmallVec;

use crate::float::{Class, Float, Format, Number, sample};
use crate::ir::{Element, Integer, Type};

/// The scalars of a value in order: a vector's lanes, or the leaves of an aggregate.
pub type Lanes = SmallVec<[Scalar; 1]>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar {
    pub datum: Datum,
    pub slack: Slack,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Datum {
    Poison,
    /// Any value of this type but poison.
    Undef(Type),
    /// Something that the evaluator cannot follow, such as arithmetic on `undef`.
    Unknown,
    Int(Integer),
    Float(Float),
    /// Whichever NaN arithmetic may give.
    AnyNan {
        format: Format,
        negative: Option<bool>,
        may_signal: bool,
    },
    Pointer(Address),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address {
    pub object: Object,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Object {
    Null,
    /// A buffer that the caller passes, directly or through memory.
    Passed(u32),
    /// By the hash of its name, which both modules share.
    Global(u64),
    Local(u32),
}

/// How far a value may be from the one computed, given what the flags permit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slack {
    Ulps(u64),
    AnyNumber,
    /// NaN and poison too.
    Anything,
}

impl Slack {
    pub const NONE: Slack = Slack::Ulps(0);

    /// What is left after an operation that does not follow distances.
    pub fn blurred(self) -> Slack {
        if self == Slack::NONE { self } else { Slack::Anything }
    }

    pub fn widest(scalars: &[Scalar]) -> Slack {
        scalars.iter().map(|scalar| scalar.slack).max().unwrap_or(Slack::NONE)
    }
}

impl Address {
    pub fn of(object: Object) -> Address {
        Address { object, offset: 0 }
    }

    pub fn plus(self, bytes: u64) -> Address {
        Address { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

impl From<Datum> for Scalar {
    fn from(datum: Datum) -> Scalar {
        Scalar { datum, slack: Slack::NONE }
    }
}

impl Datum {
    pub fn boolean(value: bool) -> Datum {
        Datum::Int(Integer::new(1, value.into()))
    }

    /// The value of a scalar type that has these bits.
    pub fn from_bits(ty: Type, bits: u128) -> Datum {
        match ty.element() {
            Element::Float(format) => Datum::Float(Float::from_bits(format, bits)),
            Element::Int(width @ ..=128) => Datum::Int(Integer::new(width, bits)),
            Element::Ptr(_) if bits == 0 => Datum::Pointer(Address::of(Object::Null)),
            _ => Datum::Unknown,
        }
    }

    pub fn sample(ty: Type, random: &mut fastrand::Rng) -> Datum {
        match ty.element() {
            Element::Float(format) => Datum::Float(sample::float(format, random)),
            Element::Int(width @ ..=128) => Datum::from_bits(ty, sample::integer(width, random)),
            _ => Datum::Unknown,
        }
    }

    /// The result of an operation on `operands`, if one of them is no definite value.
    pub fn spoiled_by(operands: &[Scalar]) -> Option<Datum> {
        let any = |test: fn(Datum) -> bool| operands.iter().any(|operand| test(operand.datum));
        if any(|datum| datum == Datum::Poison) {
            return Some(Datum::Poison);
        }
        any(|datum| matches!(datum, Datum::Undef(_) | Datum::Unknown)).then_some(Datum::Unknown)
    }

    pub fn float(self) -> Option<Float> {
        if let Datum::Float(value) = self { Some(value) } else { None }
    }

    pub fn int(self) -> Option<Integer> {
        if let Datum::Int(value) = self { Some(value) } else { None }
    }

    pub fn number(self) -> Option<Number> {
        let clamped = |value: Integer| value.signed().clamp(i64::MIN.into(), i64::MAX.into());
        self.float().map(Number::Float).or(self.int().map(|n| Number::Int(clamped(n) as i64)))
    }

    /// The classes that a float may be in; none for anything else.
    pub fn classes(self) -> Class {
        match self {
            Datum::Float(value) => value.class(),
            Datum::AnyNan { may_signal: true, .. } => Class::NAN,
            Datum::AnyNan { .. } => Class::QNAN,
            _ => Class::empty(),
        }
    }

    pub fn may_be(self, classes: Class) -> bool {
        self.classes().intersects(classes)
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Datum::Poison => out.write_str("poison"),
            Datum::Undef(_) | Datum::Unknown => out.write_str("undef"),
            Datum::Int(value) if value.width() == 1 => write!(out, "{}", value.unsigned() == 1),
            Datum::Int(value) => write!(out, "{}", value.signed()),
            Datum::Float(value) => {
                let digits = value.format().bits() as usize / 4;
                write!(out, "{value} (0x{:0digits$x})", value.bits())
            }
            Datum::AnyNan { negative, .. } => out.write_str(match negative {
                None => "NaN",
                Some(false) => "+NaN",
                Some(true) => "-NaN",
            }),
            Datum::Pointer(Address { object: Object::Null, offset: 0 }) => out.write_str("null"),
            Datum::Pointer(_) => out.write_str("a pointer"),
        }
    }
}
