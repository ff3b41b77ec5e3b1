//! Inputs that tend to show a difference between two computations.

use std::sync::OnceLock;

use fastrand::Rng;

use super::{Float, Format, Round};

/// Values of every class and their boundaries, the plainest first.
pub fn specials(format: Format) -> &'static [Float] {
    static LISTS: [OnceLock<Vec<Float>>; 6] = [const { OnceLock::new() }; 6];
    LISTS[format as usize].get_or_init(|| list_specials(format))
}

fn list_specials(format: Format) -> Vec<Float> {
    let number = |value| Float::from_f64(format, value);
    let one = Float::one(format);
    let infinity = Float::infinity(format);
    let magnitudes = [
        Float::zero(format),
        one,
        infinity,
        Float::nan(format),
        number(2.0),
        number(0.5),
        number(3.0),
        Float::largest(format),
        Float::zero(format).next_up(),
        Float::smallest_normal(format),
        Float::smallest_normal(format).next_down(),
        one.next_up(),
        one.next_down(),
        Float::from_bits(format, infinity.bits() | 1),
    ];
    magnitudes.into_iter().flat_map(|value| [value, value.negated()]).collect()
}

/// A special value, a small fraction, a power of two or its neighbour, or any number at all.
pub fn float(format: Format, random: &mut Rng) -> Float {
    let nearest = Round::NearestTiesToEven;
    let precision = format.precision() as i32;
    let whole_range = format.min_exponent() - precision..=format.max_exponent();
    let with_exponent = |random: &mut Rng, exponent: i32| {
        let significand = random.u128(1 << (precision - 1)..1 << precision);
        Float::from_u128(format, significand, nearest)
            .value
            .scale(exponent + 1 - precision, nearest)
    };
    let magnitude = match random.u8(..10) {
        0 => *random.choice(specials(format)).expect("there are some"),
        1 => Float::from_f64(format, random.u8(..12).into()),
        2 => Float::from_f64(format, f64::from(random.u16(..400)) / 4.0),
        3 => {
            let exponent = if random.bool() { random.i32(whole_range) } else { random.i32(-2..66) };
            let power = Float::one(format).scale(exponent, nearest);
            [power, power.next_down(), power.next_up()][random.usize(..3)]
        }
        4 | 5 => {
            let exponent = random.i32(whole_range);
            with_exponent(random, exponent)
        }
        6 => {
            let exponent = random.i32(-precision..=precision.min(format.max_exponent()));
            with_exponent(random, exponent)
        }
        _ => {
            let exponent = random.i32(-4..7);
            with_exponent(random, exponent)
        }
    };
    magnitude.with_sign(random.bool())
}

/// The bits of an integer: small, beside a power of two, or any.
pub fn integer(width: u32, random: &mut Rng) -> u128 {
    let value = match random.u8(..8) {
        0..=3 => random.i128(-4..=8),
        4 => random.i128(-200..=200),
        5 | 6 => {
            let bit = if random.bool() { width - 1 } else { random.u32(..width) };
            let near = (1i128 << bit).wrapping_add(random.i128(-1..=1));
            if random.bool() { near } else { near.wrapping_neg() }
        }
        _ => random.i128(..),
    };
    value as u128 & u128::MAX >> (128 - width)
}
