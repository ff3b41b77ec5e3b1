//! What `llvm.assume` and dominating branches say about a value.

use smallvec::SmallVec;

use super::{Analysis, Facts};
use crate::float::{Class, Denormal, FloatPredicate, MathFn};
use crate::ir::{Function, Intrinsic, Op, Value};
use crate::library::may_trap_or_stall;

/// How many users of a value, and how many instructions before an assumption, are looked at.
const MAX_SCAN: usize = 16;

impl Analysis<'_> {
    /// The conditions on `value` whose outcome is known when `at` runs, each with that outcome.
    pub(super) fn known_conditions(
        &self,
        function: &Function,
        value: Value,
        at: Value,
    ) -> SmallVec<[(Value, bool); 2]> {
        let mut found = SmallVec::new();
        let mut pending: SmallVec<[(Value, u8); 8]> = SmallVec::from_slice(&[(value, 0)]);
        while let Some((tested, depth)) = pending.pop() {
            for user in function.users(tested).take(MAX_SCAN) {
                match function.op(user) {
                    Op::FCmp | Op::ICmp => found
                        .extend(self.outcome(function, user, at, 2).map(|outcome| (user, outcome))),
                    Op::Call if function.calls(user, Intrinsic::IsFpClass) => {
                        found.extend(
                            self.outcome(function, user, at, 2).map(|outcome| (user, outcome)),
                        );
                    }
                    op if depth == 0
                        && (op == Op::FNeg
                            || op == Op::Call && self.calls(function, user, MathFn::Fabs)) =>
                    {
                        pending.push((user, 1))
                    }
                    _ => {}
                }
            }
        }
        found
    }

    /// What `condition` is known to be when `at` runs.
    fn outcome(&self, function: &Function, condition: Value, at: Value, depth: u8) -> Option<bool> {
        // An assumption must not be used to prove itself, which would lose it.
        if condition == at || function.ty(condition).is_vector() {
            return None;
        }
        function.users(condition).take(MAX_SCAN).find_map(|user| match function.op(user) {
            Op::Br => {
                let from = function.block_of(user)?;
                let here = function.block_of(at)?;
                let [then, otherwise] =
                    [1, 2].map(|index| function.as_block(function.operand(user, index)));
                let is_taken = |to| {
                    from != here
                        && self.dominators(function).edge_dominates(function, from, to, here)
                };
                [(then?, true), (otherwise?, false)]
                    .into_iter()
                    .find(|&(to, _)| then != otherwise && is_taken(to))
                    .map(|edge| edge.1)
            }
            Op::Call => (function.calls(user, Intrinsic::Assume)
                && self.assumption_holds(function, user, at))
            .then_some(true),
            _ => {
                let (logic, [_, right]) = function.logic(user)?;
                let outer = self.outcome(function, user, at, depth.checked_sub(1)?)?;
                match logic {
                    Op::Xor => function.as_int(right).map(|bit| outer != (bit.unsigned() == 1)),
                    _ => (outer == (logic == Op::And)).then_some(outer),
                }
            }
        })
    }

    /// Whether the assumption has run before `at`, or surely runs soon after and is not built on it.
    fn assumption_holds(&self, function: &Function, assumption: Value, at: Value) -> bool {
        if function.block_of(at).is_none() {
            return false;
        }
        let mut is_built_on: SmallVec<[Value; 4]> = SmallVec::from_slice(&[at]);
        for next in function.following(at).take(MAX_SCAN) {
            let uses_it =
                function.operands(next).iter().any(|operand| is_built_on.contains(operand));
            if next == assumption {
                return !uses_it && !may_trap_or_stall(function, &self.environment, at);
            }
            if may_trap_or_stall(function, &self.environment, next) {
                break;
            }
            is_built_on.extend(uses_it.then_some(next));
        }
        self.dominators(function).is_available(function, assumption, at)
    }

    pub(super) fn tested_facts(&self, function: &Function, value: Value, at: Value) -> Facts {
        let known = self.known_conditions(function, value, at).into_iter();
        known.fold(Facts::UNKNOWN, |facts, (condition, outcome)| {
            self.facts_given(function, value, condition, outcome, facts)
        })
    }

    /// `facts` of `value`, narrowed by `condition` having this outcome.
    pub fn facts_given(
        &self,
        function: &Function,
        value: Value,
        condition: Value,
        outcome: bool,
        mut facts: Facts,
    ) -> Facts {
        if let Some(test) = self.class_test(function, condition).filter(|test| test.value == value)
        {
            facts = facts.without(!test.given(outcome));
        }
        let (Some(predicate), Some(format)) =
            (function.float_predicate(condition), function.ty(value).format())
        else {
            return facts;
        };
        let mut predicate = if outcome { predicate } else { predicate.inverse() };
        let mut tested = function.operand(condition, 0);
        let mut other = function.operand(condition, 1);
        if other == value {
            (tested, other, predicate) = (other, tested, predicate.swapped());
        }
        let is_magnitude = self.calls(function, tested, MathFn::Fabs)
            && function.call_arguments(tested)[0] == value;
        if tested != value && !is_magnitude {
            return facts;
        }
        let allows = |outcome: u8| predicate.outcomes() & outcome != 0;
        if !allows(FloatPredicate::UNORDERED) {
            facts = facts.without(Class::NAN);
        }
        let is_comparable = |bound: &Facts| {
            bound.never(Class::NAN)
                && (self.environment.denormals(format).input == Denormal::Ieee
                    || bound.never(Class::ZERO | Class::SUBNORMAL))
        };
        let Some(bound) = function.as_float(other).map(Facts::of_constant).filter(is_comparable)
        else {
            return facts;
        };
        let high = if allows(FloatPredicate::GREATER) { f64::INFINITY } else { bound.high };
        let low = if is_magnitude {
            -high
        } else if allows(FloatPredicate::LESS) {
            f64::NEG_INFINITY
        } else {
            bound.low
        };
        facts.within(low, high)
    }
}
