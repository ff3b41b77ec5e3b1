//! Integer and floating-point literals.

use dashu_int::{IBig, UBig};

use super::error::Result;
use super::record::{Record, signed};
use super::text::{Piece, Text, put};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FloatKind {
    Half,
    Brain,
    Single,
    Double,
    Extended,
    Quad,
    DoubleDouble,
}

/// A float from the one or two words of its record, in the spelling that every LLVM reads.
pub struct Float(pub FloatKind, pub [u64; 2]);

impl Piece for Float {
    fn put(self, out: &mut Text) {
        let [first, second] = self.1;
        out.push(&match self.0 {
            FloatKind::Half => format!("0xH{:04X}", first as u16),
            FloatKind::Brain => format!("0xR{:04X}", first as u16),
            FloatKind::Single => double(widen(first as u32)),
            FloatKind::Double => double(first),
            FloatKind::Extended => format!("0xK{first:016X}{:04X}", second as u16),
            FloatKind::Quad => format!("0xL{first:016X}{second:016X}"),
            FloatKind::DoubleDouble => format!("0xM{first:016X}{second:016X}"),
        });
    }
}

/// The double that spells a float. A cast would quiet a signalling NaN.
fn widen(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return f64::from(value).to_bits();
    }
    u64::from(bits >> 31) << 63 | 0x7FF << 52 | u64::from(bits & 0x7F_FFFF) << 29
}

/// Decimal where six digits give the value back, as LLVM does it.
fn double(bits: u64) -> String {
    let shortest = format!("{:e}", f64::from_bits(bits));
    let decimal = shortest.split_once('e').and_then(|(mantissa, exponent)| {
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent: i32 = exponent.parse().ok()?;
        (fraction.len() < 6).then(|| format!("{whole}.{fraction:0<6}e{exponent:+03}"))
    });
    decimal.unwrap_or_else(|| format!("0x{bits:016X}"))
}

/// The low `width` bits of `bits`, as a constant of that width.
pub struct Integer {
    pub width: u64,
    pub bits: u64,
}

impl Piece for Integer {
    #[inline]
    fn put(self, out: &mut Text) {
        match self.width {
            1 => out.push(if self.bits & 1 == 0 { "false" } else { "true" }),
            2..64 => put!(out, (self.bits as i64) << (64 - self.width) >> (64 - self.width)),
            _ => put!(out, self.bits as i64),
        }
    }
}

/// An integer of any width, from its words, the lowest first. Words of zero at the top are left out.
pub struct Wide<'r> {
    pub width: u64,
    pub words: &'r [u64],
    pub signed: bool,
}

impl Piece for Wide<'_> {
    fn put(self, out: &mut Text) {
        let bytes: Vec<u8> = self.words.iter().flat_map(|&w| signed(w).to_le_bytes()).collect();
        let mut value = IBig::from(UBig::from_le_bytes(&bytes));
        if self.signed && (1..=bytes.len() as u64 * 8).contains(&self.width) {
            let sign = IBig::ONE << (self.width as usize - 1);
            if value >= sign {
                value -= sign << 1;
            }
        }
        out.push(&value.to_string());
    }
}

/// `lower, upper` of a range of integers.
pub fn write_range(out: &mut Text, record: &mut Record, width: u64) -> Result<()> {
    if width <= 64 {
        put!(out, signed(record.next()?), ", ", signed(record.next()?));
        return Ok(());
    }
    let lengths = record.next()?;
    let mut bound = |length| record.take(length).map(|words| Wide { width, words, signed: true });
    put!(out, bound(lengths & 0xFFFF_FFFF)?, ", ", bound(lengths >> 32)?);
    Ok(())
}
