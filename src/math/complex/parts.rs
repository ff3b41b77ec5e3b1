//! Takes complex numbers apart and joins them, in the types that ABIs give them.

use crate::ir::{Builder, Detail, Function, Op, Type, Value};
use crate::math::shared::gathered;

/// The real and the imaginary part of each argument in turn.
pub fn of_arguments(builder: &mut Builder, call: Value) -> Vec<Value> {
    match *builder.call_arguments(call) {
        [pair] => (0..2).map(|index| part(builder, pair, index)).collect(),
        ref parts => parts.to_vec(),
    }
}

/// Part `index` of `pair`: the very value that was put there, if that shows.
pub fn part(builder: &mut Builder, pair: Value, index: u32) -> Value {
    let mut source = pair;
    while let Some(position) = inserted_at(builder, source) {
        if position == index {
            return builder.operand(source, 1);
        }
        source = builder.operand(source, 0);
    }
    if !builder.ty(pair).is_vector() {
        return builder.extract_value(pair, index);
    }
    let constant = builder.lane(source, index as usize);
    constant.unwrap_or_else(|| builder.extract_element(pair, index))
}

fn inserted_at(function: &Function, insert: Value) -> Option<u32> {
    match (function.op(insert), function.detail(insert)) {
        (Op::InsertElement, _) => {
            function.as_int(function.operand(insert, 2))?.unsigned().try_into().ok()
        }
        (Op::InsertValue, Detail::Indices(indices)) => indices.first().copied(),
        _ => None,
    }
}

/// `parts` as a value of type `ty`.
pub fn joined(builder: &mut Builder, ty: Type, parts: &[Value]) -> Value {
    if !ty.is_vector() {
        return gathered(builder, ty, parts);
    }
    let empty = builder.poison(ty);
    (0..).zip(parts).fold(empty, |pair, (lane, &part)| builder.insert_element(pair, part, lane))
}
