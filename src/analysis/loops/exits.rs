//! The ways out of an iteration: those that can be counted beforehand, and those that data decide.

use super::{Affine, Body, Evolution};
use crate::ir::{Block, Function, IntPredicate, Op, Value};

/// A condition for staying in the loop that depends on the number of the iteration alone.
pub enum Test {
    Invariant {
        condition: Value,
        stays_if: bool,
    },
    /// It stays while `moving` and `limit`, which is invariant, satisfy `predicate`.
    Bound {
        moving: Value,
        path: Affine,
        predicate: IntPredicate,
        limit: Value,
    },
}

/// A branch that data can send out of the loop, or off its usual path.
pub struct Departure {
    pub branch: Value,
    /// Conditions, each with the value for which the iteration goes on. Empty unless it is a `br`.
    pub conditions: Vec<(Value, bool)>,
}

#[derive(Default)]
pub struct Exits {
    /// Each with its branch, in the order of the body.
    pub counted: Vec<(Value, Test)>,
    pub open: Vec<Departure>,
}

impl Exits {
    pub fn new(function: &Function, body: &Body, evolution: &Evolution) -> Exits {
        let mut exits = Exits::default();
        let mut blocks: Vec<Block> = body.departures.iter().map(|&(from, _)| from).collect();
        blocks.dedup();
        for from in blocks {
            let branch = function.terminator(from).expect("a block with successors");
            let (Op::Br, &[condition, taken, _]) = (function.op(branch), function.operands(branch))
            else {
                exits.open.push(Departure { branch, conditions: Vec::new() });
                continue;
            };
            let taken = function.as_block(taken).expect("a label");
            let mut conditions = Vec::new();
            let stays_if = taken == body.header || body.has_edge(from, taken);
            conjuncts(function, condition, stays_if, 4, &mut conditions);
            conditions.retain(|&(condition, stays_if)| {
                let test = Test::of(function, evolution, condition, stays_if);
                test.map(|test| exits.counted.push((branch, test))).is_none()
            });
            if !conditions.is_empty() {
                exits.open.push(Departure { branch, conditions });
            }
        }
        exits
    }
}

/// Splits "`condition` is `wanted`" into demands that must all be met.
fn conjuncts(
    function: &Function,
    condition: Value,
    wanted: bool,
    depth: u32,
    found: &mut Vec<(Value, bool)>,
) {
    let is = |value, truth| function.as_int(value).is_some_and(|it| (it.unsigned() == 1) == truth);
    let parts = match (function.op(condition), function.operands(condition), wanted) {
        _ if depth == 0 => return found.push((condition, wanted)),
        (Op::And, &[first, second], true) | (Op::Or, &[first, second], false) => [first, second],
        (Op::Select, &[first, second, no], true) if is(no, false) => [first, second],
        (Op::Select, &[first, yes, second], false) if is(yes, true) => [first, second],
        (Op::Xor, &[inverse, yes], _) if is(yes, true) => {
            return conjuncts(function, inverse, !wanted, depth - 1, found);
        }
        _ => return found.push((condition, wanted)),
    };
    for part in parts {
        conjuncts(function, part, wanted, depth - 1, found);
    }
}

impl Test {
    fn of(
        function: &Function,
        evolution: &Evolution,
        condition: Value,
        stays_if: bool,
    ) -> Option<Test> {
        if evolution.is_invariant(condition) {
            return Some(Test::Invariant { condition, stays_if });
        }
        let written = function.int_predicate(condition)?;
        let predicate = if stays_if { written } else { written.inverse() };
        let (moving, predicate, limit) = match *function.operands(condition) {
            [left, right] if evolution.is_invariant(right) => (left, predicate, right),
            [left, right] if evolution.is_invariant(left) => (right, predicate.swapped(), left),
            _ => return None,
        };
        let path = evolution.affine(moving)?;
        (predicate != IntPredicate::Eq && path.step != Some(0)).then_some(Test::Bound {
            moving,
            path,
            predicate,
            limit,
        })
    }
}
