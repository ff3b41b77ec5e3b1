//! The values of a format in a row, so that a distance is a count of units in the last place.

use super::{Float, Format};

impl Float {
    /// How many values lie from zero up to `self`, which is no NaN. Both zeros are at 0.
    pub fn ordinal(self) -> i128 {
        let bits = self.abs().bits() as i128;
        let magnitude = match self.format() {
            // It stores the leading bit, which the other formats imply.
            Format::X87 => bits >> 64 << 63 | bits & i128::from(i64::MAX),
            _ => bits,
        };
        if self.is_negative() { -magnitude } else { magnitude }
    }

    /// The value `steps` places above `self`, or the infinity that comes first.
    pub fn stepped(self, steps: i128) -> Float {
        let format = self.format();
        let ordinal = self.ordinal().saturating_add(steps);
        let magnitude = ordinal.unsigned_abs().min(Float::infinity(format).ordinal() as u128);
        let bits = match (format, magnitude >> 63) {
            (Format::X87, exponent @ 1..) => {
                exponent << 64 | 1 << 63 | magnitude & i64::MAX as u128
            }
            _ => magnitude,
        };
        Float::from_bits(format, bits).with_sign(ordinal < 0 || ordinal == 0 && self.is_negative())
    }

    pub fn ulps_from(self, other: Float) -> u128 {
        self.ordinal().abs_diff(other.ordinal())
    }
}

#[cfg(test)]
mod tests {
    use crate::evidence::oracle::FORMATS;
    use crate::float::{Class, sample};

    #[test]
    fn one_step_is_the_next_value() {
        for x in
            FORMATS.into_iter().flat_map(sample::specials).copied().filter(|x| x.is(Class::FINITE))
        {
            assert_eq!(x.stepped(1), x.next_up());
            assert_eq!(x.stepped(-1), x.next_down());
            assert_eq!(x.ulps_from(x.next_up()), 1);
        }
    }
}
