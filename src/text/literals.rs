//! Numeric literals, in the spellings of LLVM 15 to 23.

use crate::float::{Float, Format, Round};

const DOUBLE_FRACTION_BITS: u32 = 52;

/// A decimal integer of at most 128 bits, signed or not.
#[inline]
pub fn read_integer(text: &str) -> Option<i128> {
    text.parse::<i64>()
        .map(i128::from)
        .or_else(|_| text.parse())
        .or_else(|_| text.parse().map(u128::cast_signed))
        .ok()
}

/// The `0x` and 16 digits that `bytes` start with, as LLVM prints most floats, and their length.
#[inline]
pub fn read_full_hex(format: Format, bytes: &[u8]) -> Option<(Float, usize)> {
    let [b'0', b'x', digits @ .., b',' | b')' | b' ' | b'\n' | b'>'] = bytes.first_chunk::<19>()?
    else {
        return None;
    };
    let digits = digits.map(|digit| char::from(digit).to_digit(16).unwrap_or(16) as u8);
    let bits = digits.iter().fold(0, |bits, &digit| bits << 4 | u64::from(digit));
    let is_hex = digits.iter().fold(0, |all, digit| all | digit) < 16;
    Some((from_double(format, is_hex.then_some(bits)?)?, 18))
}

/// `None` if `text` is no literal, or one that `format` cannot hold.
pub fn read_float(format: Format, text: &str) -> Option<Float> {
    if let Some(digits) = text.strip_prefix("0x")
        && let Ok(bits) = u64::from_str_radix(digits, 16)
    {
        return from_double(format, bits);
    }
    let bits = |digits: &str| {
        let bits = u128::from_str_radix(digits, 16).ok()?;
        (bits.checked_shr(format.bits()).unwrap_or(0) == 0).then(|| Float::from_bits(format, bits))
    };
    if let Some(digits) = text.strip_prefix("f0x") {
        return bits(digits);
    }
    match text.strip_prefix("0x").filter(|digits| !digits.contains(['.', 'p', 'P'])) {
        None => read_number(format, text),
        Some(digits) => match (digits.split_at_checked(1)?, format) {
            (("H", digits), Format::Half) | (("R", digits), Format::BFloat) => bits(digits),
            (("K", digits), Format::X87) => {
                let (high, low) = halves(digits, 4)?;
                Some(Float::from_bits(format, high << 64 | low))
            }
            (("L", digits), Format::Quad) => {
                let (low, high) = halves(digits, if digits.len() < 16 { 0 } else { 16 })?;
                Some(Float::from_bits(format, high << 64 | low))
            }
            _ => None,
        },
    }
}

/// The first `count` hexadecimal digits and the rest, as two numbers of at most 64 bits.
fn halves(digits: &str, count: usize) -> Option<(u128, u128)> {
    let number = |digits: &str| {
        if digits.is_empty() { Some(0) } else { u64::from_str_radix(digits, 16).ok() }
    };
    let (first, rest) = digits.split_at_checked(count.min(digits.len()))?;
    Some((number(first)?.into(), number(rest)?.into()))
}

fn read_number(format: Format, text: &str) -> Option<Float> {
    let magnitude = text.strip_prefix(['+', '-']).unwrap_or(text);
    let payload = |kind: &str| {
        let digits = magnitude.strip_prefix(kind)?.strip_prefix("(0x")?.strip_suffix(')')?;
        let payload = u128::from_str_radix(digits, 16)
            .ok()
            .filter(|bits| bits >> (format.precision() - 2) == 0)?;
        Some(Float::from_bits(format, Float::infinity(format).bits() | payload))
    };
    let value = match magnitude {
        "inf" => Float::infinity(format),
        "qnan" => Float::nan(format),
        _ if magnitude.starts_with("nan") => {
            Float::from_bits(format, payload("nan")?.bits() | Float::nan(format).bits())
        }
        _ if magnitude.starts_with("snan") => payload("snan").filter(|value| value.is_nan())?,
        _ if !magnitude.starts_with(|first: char| first.is_ascii_digit())
            || !magnitude.contains('.') =>
        {
            return None;
        }
        _ => match (format, magnitude.starts_with("0x")) {
            (Format::Single, false) => {
                Float::from_bits(format, magnitude.parse::<f32>().ok()?.to_bits().into())
            }
            (Format::Double, false) => {
                Float::from_bits(format, magnitude.parse::<f64>().ok()?.to_bits().into())
            }
            _ => Float::parse(format, magnitude)?.value,
        },
    };
    Some(value.with_sign(text.starts_with('-')))
}

/// The value with these bits as a double. Converting would quieten a signalling NaN.
fn from_double(format: Format, bits: u64) -> Option<Float> {
    let host = f64::from_bits(bits);
    let double = Float::from_bits(Format::Double, bits.into());
    match format {
        Format::Double => Some(double),
        Format::X87 | Format::Quad => None,
        _ if host.is_nan() => {
            let dropped = DOUBLE_FRACTION_BITS + 1 - format.precision();
            let fraction = bits & ((1 << DOUBLE_FRACTION_BITS) - 1);
            let nan = Float::from_bits(
                format,
                Float::infinity(format).bits() | u128::from(fraction >> dropped),
            );
            (fraction.trailing_zeros() >= dropped).then(|| nan.with_sign(double.is_negative()))
        }
        Format::Single if (host as f32).is_normal() => (f64::from(host as f32) == host)
            .then(|| Float::from_bits(format, (host as f32).to_bits().into())),
        _ => double.convert(format, Round::NearestTiesToEven).exact(),
    }
}

/// A spelling that every LLVM from 15 on reads as exactly `value`.
pub fn write_float(value: Float) -> String {
    let bits = value.bits();
    match value.format() {
        Format::Half => format!("0xH{bits:04X}"),
        Format::BFloat => format!("0xR{bits:04X}"),
        Format::X87 => format!("0xK{bits:020X}"),
        Format::Quad => format!("0xL{:016X}{:016X}", bits as u64, bits >> 64),
        Format::Single if value.is_nan() => {
            format!("0x{:016X}", bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7F_FFFF) << 29)
        }
        Format::Double if value.is_nan() => format!("0x{bits:016X}"),
        Format::Single | Format::Double => {
            let double = value.to_f64();
            let decimal = format!("{double:.6e}");
            match decimal.split_once('e').filter(|_| decimal.parse() == Ok(double)) {
                Some((digits, exponent)) => {
                    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
                }
                None => format!("0x{:016X}", double.to_bits()),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bits_read_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for format in [
            Format::Half,
            Format::BFloat,
            Format::Single,
            Format::Double,
            Format::X87,
            Format::Quad,
        ] {
            for round in 0..4000 {
                let exponent = if round % 8 == 0 { Float::infinity(format).bits() } else { 0 };
                let kept = u128::MAX << random.u32(..format.bits());
                let bits = random.u128(..) >> (128 - format.bits()) & kept | exponent;
                let value = Float::from_bits(format, bits);
                assert_eq!(read_float(format, &write_float(value)), Some(value));
            }
        }
    }

    #[test]
    fn reads_the_literals_of_llvm_23() {
        for (text, bits) in [
            ("f0x3F800000", 0x3F80_0000),
            ("1.000000e-01", 0x3DCC_CCCD),
            ("-0x1.8p1", 0xC040_0000),
            ("-inf", 0xFF80_0000),
            ("+qnan", 0x7FC0_0000),
            ("+nan(0x1)", 0x7FC0_0001),
            ("-snan(0x2)", 0xFF80_0002),
        ] {
            assert_eq!(read_float(Format::Single, text).map(Float::bits), Some(bits), "{text}");
        }
        for text in ["1", "0x3FB999999999999A", "0xH3C00", "+snan(0x0)", "f0x100000000"] {
            assert_eq!(read_float(Format::Single, text), None, "{text}");
        }
    }
}
