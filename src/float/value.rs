//! One value of any format, with the basic operations of IEEE 754.

use std::cmp::Ordering;
use std::fmt;

use rustc_apfloat::{Float as _, FloatConvert as _, StatusAnd, ieee};

use super::{Class, Denormal, Format, Round, Status};

/// Equality is on the bits: a NaN equals itself, and the two zeros differ.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Float {
    format: Format,
    bits: u128,
}

/// A result and the exceptions that computing it raises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rounded {
    pub value: Float,
    pub status: Status,
}

impl Rounded {
    /// The value, if computing it raised nothing.
    pub fn exact(self) -> Option<Float> {
        self.status.is_empty().then_some(self.value)
    }
}

/// Evaluates `$body` with `$T` naming the soft-float type of `$format`.
macro_rules! with_format {
    ($format:expr, $T:ident => $body:expr) => {
        match $format {
            Format::Half => {
                type $T = ieee::Half;
                $body
            }
            Format::BFloat => {
                type $T = ieee::BFloat;
                $body
            }
            Format::Single => {
                type $T = ieee::Single;
                $body
            }
            Format::Double => {
                type $T = ieee::Double;
                $body
            }
            Format::X87 => {
                type $T = ieee::X87DoubleExtended;
                $body
            }
            Format::Quad => {
                type $T = ieee::Quad;
                $body
            }
        }
    };
}

fn rounded<T: rustc_apfloat::Float>(format: Format, result: StatusAnd<T>) -> Rounded {
    Rounded { value: Float::from_bits(format, result.value.to_bits()), status: result.status }
}

const NEAREST: Round = Round::NearestTiesToEven;

impl Float {
    pub const fn from_bits(format: Format, bits: u128) -> Float {
        Float { format, bits }
    }

    pub fn zero(format: Format) -> Float {
        Float::from_bits(format, 0)
    }

    pub fn one(format: Format) -> Float {
        Float::from_i128(format, 1, NEAREST).value
    }

    pub fn infinity(format: Format) -> Float {
        Float::from_bits(format, with_format!(format, T => T::INFINITY.to_bits()))
    }

    /// The positive quiet NaN with no payload.
    pub fn nan(format: Format) -> Float {
        Float::from_bits(format, with_format!(format, T => T::NAN.to_bits()))
    }

    pub fn largest(format: Format) -> Float {
        Float::from_bits(format, with_format!(format, T => T::largest().to_bits()))
    }

    pub fn smallest_normal(format: Format) -> Float {
        Float::from_bits(format, with_format!(format, T => T::smallest_normalized().to_bits()))
    }

    /// `value`, rounded to nearest.
    pub fn from_f64(format: Format, value: f64) -> Float {
        Float::from_bits(Format::Double, value.to_bits().into()).convert(format, NEAREST).value
    }

    pub fn from_i128(format: Format, value: i128, round: Round) -> Rounded {
        with_format!(format, T => rounded(format, T::from_i128_r(value, round)))
    }

    pub fn from_u128(format: Format, value: u128, round: Round) -> Rounded {
        with_format!(format, T => rounded(format, T::from_u128_r(value, round)))
    }

    /// Reads a decimal or C hexadecimal literal, `inf` or `nan`, rounding to nearest.
    pub fn parse(format: Format, text: &str) -> Option<Rounded> {
        with_format!(format, T => Some(rounded(format, T::from_str_r(text, NEAREST).ok()?)))
    }

    pub const fn format(self) -> Format {
        self.format
    }

    pub const fn bits(self) -> u128 {
        self.bits
    }

    /// Rounded to nearest; exact for formats no wider than double.
    pub fn to_f64(self) -> f64 {
        let double = match self.format {
            Format::Single => return f32::from_bits(self.bits as u32).into(),
            Format::Double => self,
            _ => self.convert(Format::Double, NEAREST).value,
        };
        f64::from_bits(double.bits as u64)
    }

    /// The integer of `width` bits that `self` rounds to, or `None` if there is none.
    pub fn to_signed(self, width: u32, round: Round) -> Option<i128> {
        let result = with_format!(self.format, T =>
            T::from_bits(self.bits).to_i128_r(width as usize, round, &mut true));
        (!result.status.contains(Status::INVALID_OP)).then_some(result.value)
    }

    pub fn to_unsigned(self, width: u32, round: Round) -> Option<u128> {
        let result = with_format!(self.format, T =>
            T::from_bits(self.bits).to_u128_r(width as usize, round, &mut true));
        (!result.status.contains(Status::INVALID_OP)).then_some(result.value)
    }

    pub fn convert(self, to: Format, round: Round) -> Rounded {
        with_format!(self.format, From => with_format!(to, To =>
            rounded::<To>(to, From::from_bits(self.bits).convert_r(round, &mut false))))
    }

    /// The same number in another format, if that holds it.
    pub fn convert_exactly(self, to: Format) -> Option<Float> {
        self.convert(to, NEAREST).exact()
    }

    /// The one class that `self` is in.
    pub fn class(self) -> Class {
        let positive =
            if self.format == Format::X87 { self.x87_class() } else { self.ieee_class() };
        if self.is_negative() { positive.negated() } else { positive }
    }

    fn ieee_class(self) -> Class {
        let magnitude = self.abs().bits;
        let normal = 1 << (self.format.precision() - 1);
        let infinity = self.sign_mask() - normal;
        match magnitude {
            0 => Class::POS_ZERO,
            _ if magnitude < normal => Class::POS_SUBNORMAL,
            _ if magnitude < infinity => Class::POS_NORMAL,
            _ if magnitude == infinity => Class::POS_INF,
            _ if magnitude < infinity + normal / 2 => Class::SNAN,
            _ => Class::QNAN,
        }
    }

    /// Some of its encodings are no numbers, whatever their exponent.
    fn x87_class(self) -> Class {
        match ieee::X87DoubleExtended::from_bits(self.bits) {
            x if x.is_signaling() => Class::SNAN,
            x if x.is_nan() => Class::QNAN,
            x if x.is_infinite() => Class::POS_INF,
            x if x.is_zero() => Class::POS_ZERO,
            x if x.is_denormal() => Class::POS_SUBNORMAL,
            _ => Class::POS_NORMAL,
        }
    }

    pub fn is(self, classes: Class) -> bool {
        classes.contains(self.class())
    }

    pub fn is_nan(self) -> bool {
        self.is(Class::NAN)
    }

    /// Whether the sign bit is set, for zeros and NaNs too.
    pub const fn is_negative(self) -> bool {
        self.bits & self.sign_mask() != 0
    }

    /// Whether `self` is a finite whole number.
    pub fn is_integer(self) -> bool {
        self.is(Class::FINITE) && self.round_to_integer(Round::TowardZero).value == self
    }

    pub fn is_odd_integer(self) -> bool {
        self.is_integer() && !self.is(Class::ZERO) && !self.scale(-1, NEAREST).is_integer()
    }

    const fn sign_mask(self) -> u128 {
        1 << (self.format.bits() - 1)
    }

    pub const fn negated(self) -> Float {
        Float::from_bits(self.format, self.bits ^ self.sign_mask())
    }

    pub const fn abs(self) -> Float {
        Float::from_bits(self.format, self.bits & !self.sign_mask())
    }

    pub const fn with_sign(self, negative: bool) -> Float {
        if negative { self.abs().negated() } else { self.abs() }
    }

    /// A NaN with its quiet bit set; any other value unchanged.
    pub fn quieted(self) -> Float {
        let quiet_bit = u128::from(self.is_nan()) << (self.format.precision() - 2);
        Float::from_bits(self.format, self.bits | quiet_bit)
    }

    /// What `self` counts as under `mode`; `None` if only the run time knows.
    pub fn flushed(self, mode: Denormal) -> Option<Float> {
        match mode {
            _ if !self.is(Class::SUBNORMAL) => Some(self),
            Denormal::Ieee => Some(self),
            Denormal::PreserveSign => Some(Float::zero(self.format).with_sign(self.is_negative())),
            Denormal::PositiveZero => Some(Float::zero(self.format)),
            Denormal::Dynamic => None,
        }
    }

    pub fn compare(self, other: Float) -> Option<Ordering> {
        with_format!(self.format, T => T::from_bits(self.bits).partial_cmp(&T::from_bits(other.bits)))
    }

    pub fn add(self, other: Float, round: Round) -> Rounded {
        with_format!(self.format, T =>
            rounded(self.format, T::from_bits(self.bits).add_r(T::from_bits(other.bits), round)))
    }

    pub fn sub(self, other: Float, round: Round) -> Rounded {
        with_format!(self.format, T =>
            rounded(self.format, T::from_bits(self.bits).sub_r(T::from_bits(other.bits), round)))
    }

    pub fn mul(self, other: Float, round: Round) -> Rounded {
        with_format!(self.format, T =>
            rounded(self.format, T::from_bits(self.bits).mul_r(T::from_bits(other.bits), round)))
    }

    pub fn div(self, other: Float, round: Round) -> Rounded {
        with_format!(self.format, T =>
            rounded(self.format, T::from_bits(self.bits).div_r(T::from_bits(other.bits), round)))
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: Float, addend: Float, round: Round) -> Rounded {
        with_format!(self.format, T => {
            let [x, y, z] = [self, factor, addend].map(|value| T::from_bits(value.bits));
            rounded(self.format, x.mul_add_r(y, z, round))
        })
    }

    /// C's `fmod`, which is also `frem`.
    pub fn fmod(self, other: Float) -> Rounded {
        with_format!(self.format, T =>
            rounded(self.format, T::from_bits(self.bits).c_fmod(T::from_bits(other.bits))))
    }

    /// IEEE 754's `remainder`.
    pub fn remainder(self, other: Float) -> Rounded {
        with_format!(self.format, T =>
            rounded(self.format, T::from_bits(self.bits).ieee_rem(T::from_bits(other.bits))))
    }

    pub fn round_to_integer(self, round: Round) -> Rounded {
        with_format!(self.format, T =>
            rounded(self.format, T::from_bits(self.bits).round_to_integral(round)))
    }

    /// `self * 2^exponent`.
    pub fn scale(self, exponent: i32, round: Round) -> Float {
        let bits = with_format!(self.format, T =>
            T::from_bits(self.bits).scalbn_r(exponent, round).to_bits());
        Float::from_bits(self.format, bits)
    }

    /// `floor(log2(|self|))`, for a finite value other than zero.
    pub fn exponent(self) -> Option<i32> {
        self.is(Class::NORMAL | Class::SUBNORMAL)
            .then(|| with_format!(self.format, T => T::from_bits(self.bits).ilogb()))
    }

    /// `n`, if `|self|` is exactly 2^n.
    pub fn exact_log2(self) -> Option<i32> {
        let exponent = self.exponent()?;
        (Float::one(self.format).scale(exponent, NEAREST) == self.abs()).then_some(exponent)
    }

    pub fn next_up(self) -> Float {
        with_format!(self.format, T => rounded(self.format, T::from_bits(self.bits).next_up()))
            .value
    }

    pub fn next_down(self) -> Float {
        self.negated().next_up().negated()
    }
}

/// Decimal digits that read back as the same number.
impl fmt::Display for Float {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.format {
            Format::Double => write!(out, "{:?}", self.to_f64()),
            Format::X87 | Format::Quad => {
                with_format!(self.format, T => write!(out, "{}", T::from_bits(self.bits)))
            }
            _ => write!(out, "{:?}", self.to_f64() as f32),
        }
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {self} ({:#x})", self.format.name(), self.bits)
    }
}
