//! Instructions that only move values: selects, phis, and the lanes and members of aggregates.

use crate::ir::{Constant, Detail, Function, Op, Value};
use crate::rewrite::{Rewrite, Rewriter};

/// How many insertions are looked through for one lane or member.
const MAX_CHAIN: usize = 16;

#[inline]
pub fn simplify(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let function = &mut *rewriter.function;
    let value = match function.op(at) {
        Op::Select => select(rewriter, at),
        Op::Phi => {
            let mut others =
                function.incoming(at).map(|(value, _)| value).filter(|&value| value != at);
            let only = others.next().filter(|&first| others.all(|value| value == first));
            only.filter(|&only| {
                rewriter.analysis.dominators(function).is_available(function, only, at)
                    && function.block_of(only) != function.block_of(at)
            })
        }
        Op::Freeze => Some(function.operand(at, 0))
            .filter(|&operand| rewriter.analysis.is_never_poison(function, operand)),
        Op::ExtractElement => {
            let lane = index_of(function, function.operand(at, 1))?;
            element(function, function.operand(at, 0), lane)
        }
        Op::InsertElement => inserted(function, at),
        Op::ShuffleVector => shuffled(function, at),
        Op::ExtractValue => member(function, at),
        _ => None,
    };
    Rewrite::new("known-member", value?)
}

fn select(rewriter: &Rewriter, at: Value) -> Option<Value> {
    let function = &*rewriter.function;
    let [condition, then, otherwise] = [0, 1, 2].map(|index| function.operand(at, index));
    let is_free = |arm, other| {
        function.is_poison(arm)
            || function.is_undefined(arm) && rewriter.analysis.is_never_poison(function, other)
    };
    match function.uniform(condition).and_then(|bit| function.as_int(bit)) {
        Some(bit) => Some(if bit.unsigned() == 1 { then } else { otherwise }),
        None if then == otherwise
            || is_free(otherwise, then)
            || function.is_undefined(condition) =>
        {
            Some(then)
        }
        None => is_free(then, otherwise).then_some(otherwise),
    }
}

fn index_of(function: &Function, index: Value) -> Option<usize> {
    function.as_int(index)?.unsigned().try_into().ok()
}

fn element(function: &mut Function, mut vector: Value, lane: usize) -> Option<Value> {
    for _ in 0..MAX_CHAIN {
        match function.op(vector) {
            _ if lane >= function.ty(vector).lanes() as usize => return None,
            Op::InsertElement if index_of(function, function.operand(vector, 2))? == lane => {
                return Some(function.operand(vector, 1));
            }
            Op::InsertElement => vector = function.operand(vector, 0),
            _ => return function.lane(vector, lane),
        }
    }
    None
}

/// Longer constant vectors are not written out lane by lane.
const MAX_LANES: u32 = 64;

fn inserted(function: &mut Function, at: Value) -> Option<Value> {
    let [vector, scalar, index] = [0, 1, 2].map(|index| function.operand(at, index));
    let ty = function.ty(at);
    if !(function.is_constant(vector)
        && function.is_constant(scalar)
        && ty.is_fixed_vector()
        && ty.lanes() <= MAX_LANES)
    {
        return None;
    }
    let mut lanes = (0..ty.lanes() as usize)
        .map(|lane| function.lane(vector, lane))
        .collect::<Option<Vec<_>>>()?;
    *lanes.get_mut(index_of(function, index)?)? = scalar;
    Some(function.vector_constant(&lanes))
}

fn shuffled(function: &mut Function, at: Value) -> Option<Value> {
    let sources = [0, 1].map(|index| function.operand(at, index));
    let ty = function.ty(at);
    if !sources.iter().all(|&source| function.is_constant(source)) || ty.lanes() > MAX_LANES {
        return None;
    }
    let width = function.ty(sources[0]).lanes() as usize;
    let mask = function.shuffle_mask(at)?;
    // In LLVM 15 and 16 an undefined index gives undef, which poison does not refine.
    let pick = |index: Option<u32>| {
        index.and_then(|index| {
            function.lane(sources[index as usize / width], index as usize % width)
        })
    };
    let lanes = mask.into_iter().map(pick).collect::<Option<Vec<_>>>()?;
    Some(function.vector_constant(&lanes))
}

fn member(function: &mut Function, at: Value) -> Option<Value> {
    let Detail::Indices(wanted) = function.detail(at).clone() else { return None };
    let mut aggregate = function.operand(at, 0);
    let ty = function.ty(at);
    for _ in 0..MAX_CHAIN {
        match (function.op(aggregate), function.detail(aggregate)) {
            (Op::InsertValue, Detail::Indices(written)) if *written == wanted => {
                return Some(function.operand(aggregate, 1));
            }
            (Op::InsertValue, Detail::Indices(written)) if written[0] != wanted[0] => {
                aggregate = function.operand(aggregate, 0)
            }
            (_, Detail::Constant(Constant::Aggregate)) if wanted.len() == 1 => {
                return Some(function.operand(aggregate, wanted[0] as usize));
            }
            (_, Detail::Constant(Constant::Zero)) => return Some(function.zero(ty)),
            (_, &Detail::Constant(whole @ (Constant::Undef | Constant::Poison))) => {
                return Some(function.intern(ty, whole, &[]));
            }
            _ => return None,
        }
    }
    None
}
