//! Arithmetic without rounding: residues modulo a large prime.
//!
//! With arbitrary residues for their inputs, two expressions give the same residue if they are equal
//! over the real numbers, and almost never otherwise.

use std::hash::{BuildHasher, Hash};
use std::ops::{Add, Div, Mul, Neg, Sub};

use rustc_hash::FxBuildHasher;

const PRIME: u64 = u64::MAX - 58;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Exact(u64);

impl Exact {
    pub const ZERO: Exact = Exact(0);
    pub const ONE: Exact = Exact(1);

    /// An unknown, which is the same for equal keys.
    pub fn unknown(key: impl Hash) -> Exact {
        // The hash is nearly linear in its key, and unknowns must not be related.
        Exact(fastrand::Rng::with_seed(FxBuildHasher.hash_one(key)).u64(1..PRIME))
    }

    pub fn integer(value: i128) -> Exact {
        Exact(value.rem_euclid(PRIME.into()) as u64)
    }

    /// The same for a value and its negation.
    pub fn magnitude(self) -> Exact {
        self.min(-self)
    }

    fn reduced(wide: u128) -> Exact {
        // 2^64 leaves a small remainder, so the high half folds into the low without a division.
        let fold =
            |wide: u128| (wide >> 64) * u128::from(PRIME.wrapping_neg()) + u128::from(wide as u64);
        let folded = fold(fold(wide));
        Exact(folded.checked_sub(PRIME.into()).unwrap_or(folded) as u64)
    }
}

impl Neg for Exact {
    type Output = Exact;

    fn neg(self) -> Exact {
        Exact((PRIME - self.0) % PRIME)
    }
}

impl Add for Exact {
    type Output = Exact;

    fn add(self, other: Exact) -> Exact {
        Exact::reduced(u128::from(self.0) + u128::from(other.0))
    }
}

impl Sub for Exact {
    type Output = Exact;

    fn sub(self, other: Exact) -> Exact {
        self.add(-other)
    }
}

impl Mul for Exact {
    type Output = Exact;

    fn mul(self, other: Exact) -> Exact {
        Exact::reduced(u128::from(self.0) * u128::from(other.0))
    }
}

impl Div for Exact {
    type Output = Exact;

    /// By Fermat's little theorem.
    fn div(self, other: Exact) -> Exact {
        let inverse = (0..u64::BITS).rev().fold(Exact::ONE, |power, bit| {
            if (PRIME - 2) >> bit & 1 == 1 { power * power * other } else { power * power }
        });
        self.mul(inverse)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_gives_the_remainder() {
        let (prime, mut random) = (u128::from(PRIME), fastrand::Rng::with_seed(1));
        let edges = [0, prime - 1, prime, 1 << 64, 2 * prime, prime * prime, u128::MAX];
        for wide in edges.into_iter().chain((0..1000).map(|_| random.u128(..))) {
            assert_eq!(u128::from(Exact::reduced(wide).0), wide % prime);
        }
    }

    #[test]
    fn keeps_the_identities_of_a_field_and_no_others() {
        for seed in 0..200 {
            let [a, b, c] = [0, 1, 2].map(|index| Exact::unknown(seed + index));
            assert_eq!((a + b) * c - a * c, b * c);
            assert_eq!(a / b * b, a);
            assert_eq!((a - b).magnitude(), (b - a).magnitude());
            assert_ne!(a + c, b + b);
        }
    }
}
