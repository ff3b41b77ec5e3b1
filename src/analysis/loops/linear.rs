//! Sums of values with constant factors.

use smallvec::{SmallVec, smallvec};

use crate::ir::{Integer, Value};

/// A constant plus multiples of values, each read as a signed number, in arithmetic that wraps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    /// Sorted, and with no factor of 0.
    pub terms: SmallVec<[(Value, i64); 2]>,
    pub constant: i64,
}

pub(super) fn wrapped(number: i64, bits: u32) -> i64 {
    Integer::new(bits, number as u128).signed() as i64
}

impl Linear {
    pub fn of_value(value: Value) -> Linear {
        Linear { terms: smallvec![(value, 1)], constant: 0 }
    }

    pub fn of_constant(constant: i64) -> Linear {
        Linear { terms: SmallVec::new(), constant }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// Adds `other` times `factor`, in `bits` bits.
    pub(super) fn add(&mut self, other: &Linear, factor: i64, bits: u32) {
        let sum =
            |own: i64, added: i64| wrapped(own.wrapping_add(added.wrapping_mul(factor)), bits);
        for &(value, added) in &other.terms {
            match self.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(index) => self.terms[index].1 = sum(self.terms[index].1, added),
                Err(index) => self.terms.insert(index, (value, sum(0, added))),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self.constant = sum(self.constant, other.constant);
    }
}
