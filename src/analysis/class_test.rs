//! Conditions as tests of one value's class: comparisons with constants, `llvm.is.fpclass`, tests
//! of its bits, and the logic between them.

use super::{Analysis, Facts};
use crate::float::{Class, Denormal, Float, FloatPredicate, Format, MathFn};
use crate::ir::{Function, IntPredicate, Integer, Intrinsic, Op, Value};

/// The classes that `value` may be in when a condition is true, and when it is false.
#[derive(Clone, Copy, Debug)]
pub struct ClassTest {
    pub value: Value,
    pub if_true: Class,
    pub if_false: Class,
}

impl ClassTest {
    pub fn given(&self, outcome: bool) -> Class {
        if outcome { self.if_true } else { self.if_false }
    }

    fn inverse(self) -> ClassTest {
        ClassTest { if_true: self.if_false, if_false: self.if_true, ..self }
    }
}

/// The order of a class of number, with both zeros as one.
fn rank(class: Class) -> u32 {
    (if class == Class::NEG_ZERO { Class::POS_ZERO } else { class }).bits().trailing_zeros()
}

/// The outcomes that comparing values with these facts can have, as [`FloatPredicate`] bits.
/// Subnormals must have been flushed already.
pub fn compare_outcomes(x: &Facts, y: &Facts) -> u8 {
    let unordered =
        if x.may_be(Class::NAN) || y.may_be(Class::NAN) { FloatPredicate::UNORDERED } else { 0 };
    let ranks = |facts: &Facts| {
        (facts.classes - Class::NAN).iter().fold(0u16, |ranks, class| ranks | 1 << rank(class))
    };
    let left = ranks(x);
    let right = ranks(y);
    if left == 0 || right == 0 {
        return unordered;
    }
    let has_range = left & right & (Class::NORMAL | Class::SUBNORMAL).bits() != 0;
    let may_be_less = |a: u16, b: u16, x: &Facts, y: &Facts| {
        (a.trailing_zeros() < b.ilog2() || has_range) && x.low < y.high
    };
    let outcomes = [
        (left & right != 0 && x.low <= y.high && y.low <= x.high, FloatPredicate::EQUAL),
        (may_be_less(left, right, x, y), FloatPredicate::LESS),
        (may_be_less(right, left, y, x), FloatPredicate::GREATER),
    ];
    outcomes.iter().filter(|outcome| outcome.0).fold(unordered, |all, outcome| all | outcome.1)
}

/// The classes for which `x predicate constant` can be true, and those for which it can be false.
pub fn compare_classes(
    predicate: FloatPredicate,
    constant: Float,
    input: Denormal,
) -> (Class, Class) {
    let own = constant.class();
    let format = constant.format();
    let magnitude = constant.abs();
    let (inward, outward) = match constant.is_negative() {
        true => (FloatPredicate::GREATER, FloatPredicate::LESS),
        false => (FloatPredicate::LESS, FloatPredicate::GREATER),
    };
    let against = |class: Class| match rank(class).cmp(&rank(own)) {
        _ if (class | own).intersects(Class::NAN) => FloatPredicate::UNORDERED,
        std::cmp::Ordering::Less => FloatPredicate::LESS,
        std::cmp::Ordering::Greater => FloatPredicate::GREATER,
        _ if (Class::ZERO | Class::INF).contains(class) => FloatPredicate::EQUAL,
        _ if magnitude == Float::smallest_normal(format) => FloatPredicate::EQUAL | outward,
        _ if magnitude == Float::largest(format) => FloatPredicate::EQUAL | inward,
        _ => FloatPredicate::EQUAL | inward | outward,
    };
    let outcomes = |class: Class| match input {
        Denormal::Ieee => against(class),
        _ if Class::SUBNORMAL.contains(own) => u8::MAX,
        _ if !Class::SUBNORMAL.contains(class) => against(class),
        Denormal::Dynamic => against(class) | against(Class::POS_ZERO),
        _ => against(Class::POS_ZERO),
    };
    let those = |wanted: u8| {
        Class::all().iter().filter(|&class| outcomes(class) & wanted & 15 != 0).collect()
    };
    (those(predicate.outcomes()), those(!predicate.outcomes()))
}

impl Analysis<'_> {
    /// `condition` as a test of a value that is no negation and no magnitude of another.
    pub fn class_test(&self, function: &Function, condition: Value) -> Option<ClassTest> {
        self.class_test_within(function, condition, 3)
    }

    fn class_test_within(
        &self,
        function: &Function,
        condition: Value,
        depth: u8,
    ) -> Option<ClassTest> {
        if let Some(mut test) = self.direct_class_test(function, condition) {
            for _ in 0..2 {
                let (inner, widen): (Value, fn(Class) -> Class) = match function.op(test.value) {
                    Op::FNeg => (function.operand(test.value, 0), Class::negated),
                    _ if self.calls(function, test.value, MathFn::Fabs) => {
                        (function.call_arguments(test.value)[0], |classes| {
                            (classes - Class::NEGATIVE).either_sign()
                        })
                    }
                    _ => break,
                };
                test = ClassTest {
                    value: inner,
                    if_true: widen(test.if_true),
                    if_false: widen(test.if_false),
                };
            }
            return Some(test);
        }
        let (logic, [left, right]) = function.logic(condition)?;
        let part = |condition| self.class_test_within(function, condition, depth.checked_sub(1)?);
        if logic == Op::Xor && function.as_int(right).is_some_and(|bit| bit.unsigned() == 1) {
            return part(left).map(ClassTest::inverse);
        }
        let a = part(left)?;
        let b = part(right)?;
        let (if_true, if_false) = match logic {
            Op::And => (a.if_true & b.if_true, a.if_false | b.if_false),
            Op::Or => (a.if_true | b.if_true, a.if_false & b.if_false),
            _ => (
                a.if_true & b.if_false | a.if_false & b.if_true,
                a.if_true & b.if_true | a.if_false & b.if_false,
            ),
        };
        (a.value == b.value).then_some(ClassTest { value: a.value, if_true, if_false })
    }

    /// As [`Analysis::class_test`], but of the very value that one instruction tests.
    pub fn direct_class_test(&self, function: &Function, condition: Value) -> Option<ClassTest> {
        let operands = function.operands(condition);
        let (value, (if_true, if_false)) = match function.op(condition) {
            Op::FCmp => {
                let predicate = function.float_predicate(condition)?;
                let format = function.ty(operands[0]).format()?;
                let input = self.environment.denormals(format).input;
                match [0, 1].map(|index| function.as_float_splat(operands[index])) {
                    [_, Some(constant)] => {
                        (operands[0], compare_classes(predicate, constant, input))
                    }
                    [Some(constant), _] => {
                        (operands[1], compare_classes(predicate.swapped(), constant, input))
                    }
                    _ if operands[0] == operands[1] => {
                        let holds = |ordering, classes| {
                            if predicate.holds(ordering) { classes } else { Class::empty() }
                        };
                        let if_true = holds(None, Class::NAN)
                            | holds(Some(std::cmp::Ordering::Equal), !Class::NAN);
                        (operands[0], (if_true, !if_true))
                    }
                    _ => return None,
                }
            }
            Op::Call if function.calls(condition, Intrinsic::IsFpClass) => {
                let &[value, mask] = function.call_arguments(condition) else { return None };
                let classes = Class::from_bits_truncate(function.as_int(mask)?.unsigned() as u16);
                function.ty(value).format().map(|_| (value, (classes, !classes)))?
            }
            Op::ICmp => bit_test(
                function,
                function.int_predicate(condition)?,
                operands[0],
                function.as_int(operands[1])?,
            )?,
            _ => return None,
        };
        Some(ClassTest { value, if_true, if_false })
    }
}

/// A comparison of a float's bits, whole or masked to its magnitude or its exponent.
fn bit_test(
    function: &Function,
    predicate: IntPredicate,
    mut bits: Value,
    other: Integer,
) -> Option<(Value, (Class, Class))> {
    let mut mask = u128::MAX;
    if function.op(bits) == Op::And {
        mask = function.as_int(function.operand(bits, 1))?.unsigned();
        bits = function.operand(bits, 0);
    }
    let value = *function.operands(bits).first().filter(|_| function.op(bits) == Op::BitCast)?;
    let format = function.ty(value).format().filter(|&format| {
        format != Format::X87 && function.ty(value).has_shape_of(function.ty(bits))
    })?;
    let sign = 1 << (format.bits() - 1);
    let infinity = Float::infinity(format).bits();
    let normal = Float::smallest_normal(format).bits();
    if ![u128::MAX, sign - 1, infinity].contains(&mask) {
        return None;
    }
    let quiet = Float::nan(format).bits();
    let mut if_true = Class::empty();
    let mut if_false = Class::empty();
    for (class, first, last) in [
        (Class::POS_ZERO, 0, 0),
        (Class::POS_SUBNORMAL, 1, normal - 1),
        (Class::POS_NORMAL, normal, infinity - 1),
        (Class::POS_INF, infinity, infinity),
        (Class::SNAN, infinity + 1, quiet - 1),
        (Class::QNAN, quiet, sign - 1),
    ] {
        for (class, sign) in [(class, 0), (class.negated(), sign)] {
            let [first, last] = [first, last].map(|bits| (bits | sign) & mask);
            // Within one sign the masked bits are ordered, so these three give every outcome.
            for sample in [first, other.unsigned().clamp(first, last), last] {
                *(if predicate.holds(Integer::new(format.bits(), sample), other) {
                    &mut if_true
                } else {
                    &mut if_false
                }) |= class;
            }
        }
    }
    Some((value, (if_true, if_false)))
}

impl Function<'_> {
    /// `and`, `or` or `xor` of two conditions, the first two also when spelled as a `select`.
    pub fn logic(&self, value: Value) -> Option<(Op, [Value; 2])> {
        let is =
            |operand, bit| self.as_int(operand).is_some_and(|constant| constant.unsigned() == bit);
        match (self.op(value), self.operands(value)) {
            _ if self.ty(value).int_width() != Some(1) => None,
            (op @ (Op::And | Op::Or | Op::Xor), &[left, right]) => Some((op, [left, right])),
            (Op::Select, &[condition, ..]) if self.ty(condition) != self.ty(value) => None,
            (Op::Select, &[left, right, otherwise]) if is(otherwise, 0) => {
                Some((Op::And, [left, right]))
            }
            (Op::Select, &[left, then, right]) if is(then, 1) => Some((Op::Or, [left, right])),
            _ => None,
        }
    }
}
