//! What the two functions both start from, besides their arguments.

use fastrand::Rng;

use super::memory::{Byte, Bytes, Leaf, put};
use super::scalar::{Address, Datum, Object};
use crate::float::{Denormal, Round};
use crate::ir::Type;

pub struct World {
    /// The mode that `round.dynamic` finds.
    pub rounding: Round,
    /// The mode that `dynamic` finds.
    pub denormal: Denormal,
    /// Whether a run has asked for them.
    pub rounding_seen: bool,
    pub denormal_seen: bool,
    /// Made up when first read, so that it holds values that suit the reader.
    pub memory: Bytes,
    pub random: Rng,
    buffers: u32,
}

impl World {
    pub fn new(seed: u64) -> World {
        let mut random = Rng::with_seed(seed);
        let roundings = [
            Round::NearestTiesToEven,
            Round::TowardNegative,
            Round::TowardPositive,
            Round::TowardZero,
        ];
        let denormals = [Denormal::Ieee, Denormal::PreserveSign, Denormal::PositiveZero];
        let rounding = roundings[random.usize(..4)];
        let denormal = denormals[random.usize(..3)];
        World {
            rounding,
            denormal,
            rounding_seen: false,
            denormal_seen: false,
            memory: Bytes::default(),
            random,
            buffers: 0,
        }
    }

    /// A value of a scalar type. A pointer gets a buffer of its own.
    pub fn sample(&mut self, ty: Type) -> Datum {
        if !ty.is_pointer() {
            return Datum::sample(ty, &mut self.random);
        }
        self.buffers += 1;
        Datum::Pointer(Address::of(Object::Passed(self.buffers - 1)))
    }

    /// The byte at `address`, which is `part` of a value about to be read.
    pub fn initial_byte(&mut self, address: Address, part: Leaf) -> Byte {
        if !self.memory.contains_key(&address) {
            let is_free = |offset| !self.memory.contains_key(&address.plus(offset));
            let fits = part.offset == 0 && (0..part.size.into()).all(is_free);
            let leaf = if fits { part } else { Leaf { ty: Type::I8, offset: 0, size: 1 } };
            let value = self.sample(leaf.ty).into();
            put(&mut self.memory, address, leaf, value);
        }
        self.memory[&address]
    }
}
