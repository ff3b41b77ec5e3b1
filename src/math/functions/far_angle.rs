//! Payne and Hanek's reduction, for one `double` angle that is too large for the pieces of pi.

use super::super::coefficients::{PI, TWO_OVER_PI};
use super::super::formula::{Bits, Real};
use super::super::lookup::constant_array;
use super::super::numerics::two_to;
use super::super::pair::Pair;
use super::circular::Quadrant;
use crate::ir::{Flags, Op, Type};

/// The word of [`TWO_OVER_PI`] at `index`.
fn word(index: Bits) -> Bits {
    let f = index.formula;
    f.bits(f.build(|builder| {
        let words = TWO_OVER_PI.iter().map(|word| word.cast_signed().to_string());
        let table = constant_array(builder, "two_over_pi", Type::I64, words);
        let address = builder.address(Flags::INBOUNDS, Type::I64, table, &[index.value]);
        builder.load(Type::I64, address, 0)
    }))
}

/// The angle is `m 2^e`, and finite. The bits of 2/pi above `2^(1 - e)` add only whole turns, so
/// the next 192 give the quadrant and 126 bits of the remainder.
pub fn reduce(angle: Real) -> Quadrant {
    // The exponent field of the least angle whose window starts at the table's first bit.
    const FIRST_FIELD: i64 = 1013;
    let bits = angle.abs().at_least(1.0).bits();
    let m = (bits & ((1 << 52) - 1) | (1 << 52)).resized(Op::ZExt, 128);
    let first_bit = (bits >> 52) - FIRST_FIELD;
    let skipped = first_bit & 63;
    let words = [0, 1, 2, 3].map(|offset| word((first_bit >> 6) + offset));
    let [coarse, middle, fine] = [0, 1, 2].map(|at| {
        let aligned = words[at] << skipped | words[at + 1] >> 1 >> (skipped ^ 63);
        aligned.resized(Op::ZExt, 128) * m
    });
    let forward = (coarse << 64) + middle + (fine >> 64);
    let turns = angle.is_negative().select_bits(0 - forward, forward);

    // A signed fraction of a right angle, in three pieces that each convert exactly.
    let fraction = turns << 2;
    let [top, next, last] = [86, 43, 0].map(|shift| {
        let digits = fraction.shift_keeping_sign(shift).resized(Op::SExt, 64);
        let digits = if shift == 86 { digits } else { digits & ((1 << 43) - 1) };
        digits.converted() * two_to(shift - 128)
    });
    Quadrant {
        count: ((turns >> 125).resized(Op::ZExt, 64) + 1) >> 1,
        remainder: (Pair::from(top) + next + last).normalized() * PI.times(0.5),
    }
}
