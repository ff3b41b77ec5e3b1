//! The GPU's special instructions are scalar, so vectors are lowered lane by lane.

use smallvec::SmallVec;

use crate::ir::{Builder, Type, Value};

/// Longer vectors are left to the back end.
const MAX_LANES: u32 = 64;

pub fn can_split(ty: Type) -> bool {
    !ty.is_vector() || (ty.is_fixed_vector() && ty.lanes() <= MAX_LANES)
}

pub fn count(ty: Type) -> u32 {
    if ty.is_vector() { ty.lanes() } else { 1 }
}

/// One lane of a vector, or a scalar itself.
pub fn get(b: &mut Builder, value: Value, lane: u32) -> Value {
    if !b.ty(value).is_vector() {
        return value;
    }
    b.lane(value, lane as usize).unwrap_or_else(|| b.extract_element(value, lane))
}

/// The value of type `ty` whose lanes `build` makes.
pub fn map<'f, 'm>(
    b: &mut Builder<'f, 'm>,
    ty: Type,
    mut build: impl FnMut(&mut Builder<'f, 'm>, u32) -> Value,
) -> Value {
    let lanes: SmallVec<[Value; 4]> = (0..count(ty)).map(|lane| build(b, lane)).collect();
    if !ty.is_vector() {
        return lanes[0];
    }
    let empty = b.poison(ty);
    lanes
        .iter()
        .zip(0..)
        .fold(empty, |vector, (&value, lane)| b.insert_element(vector, value, lane))
}
