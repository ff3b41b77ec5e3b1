//! Results that one operand, or the analysis, decides.

use crate::analysis::compare_outcomes;
use crate::analysis::fold::{Lane, map_lanes};
use crate::float::{Class, FastMath, Float, FloatPredicate, MathFn};
use crate::ir::{Constant, Op, Operation, Value};
use crate::rewrite::{Rewrite, Rewriter, inherited_facts};

pub fn decided_comparison(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let outcome = comparison(rewriter, at)?;
    let flags = rewriter.function.fast_math(at) & (FastMath::NNAN | FastMath::NINF);
    let value = rewriter.function.int_constant(rewriter.function.ty(at), outcome.into());
    Some(Rewrite { rule: "known-comparison", value, flags })
}

#[inline]
pub fn absorbing_operand(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let function = &*rewriter.function;
    let is_special = |&operand: &Value| {
        let is_special_number = |number: Float| {
            number.bits() & Float::infinity(number.format()).bits()
                == Float::infinity(number.format()).bits()
        };
        function.is_constant(operand)
            && (function.is_undefined(operand)
                || function.ty(operand).is_floating()
                    && function.as_float_splat(operand).is_some_and(is_special_number))
    };
    function.operands(at).iter().any(is_special).then_some(())?;
    let (head, operands, call) = rewriter.view(at)?;
    if head == Operation::Op(Op::Select) || call.is_some_and(|call| call.sets_errno) {
        return None;
    }
    let ty = function.ty(at);
    let ruled_out = Class::ruled_out_by(function.fast_math(at));
    let is_undef = |operand| {
        function.constant(operand) == Some(Constant::Undef) && function.ty(operand).is_floating()
    };
    let is = |operand, classes| {
        is_undef(operand) && classes != Class::empty()
            || function.as_float_splat(operand).is_some_and(|number| number.is(classes))
    };
    if operands.iter().any(|&operand| function.is_poison(operand) || is(operand, ruled_out)) {
        return Rewrite::new("absorbing-operand", rewriter.function.poison(ty));
    }
    let position = operands.iter().position(|&operand| is(operand, Class::NAN))?;
    let nan = operands[position];
    let other = operands[operands.len() - 1 - position];
    let value =
        match head {
            Operation::FCmp(predicate) => {
                rewriter.function.int_constant(ty, predicate.holds(None).into())
            }
            Operation::Math(
                MathFn::Fmin | MathFn::Fmax | MathFn::Minimumnum | MathFn::Maximumnum,
            ) if is_undef(nan) => other,
            _ if head == Operation::Op(Op::FRem)
                || inherited_facts(head, FastMath::NNAN) == FastMath::NNAN
                    && function.ty(nan) == ty =>
            {
                map_lanes(rewriter.function, &[nan], ty, |lanes| {
                    Some(if let Lane::Float(nan) = lanes[0] {
                        Lane::Float(nan.quieted())
                    } else {
                        lanes[0]
                    })
                })?
            }
            _ => return None,
        };
    Rewrite::new("absorbing-operand", value)
}

#[inline]
fn comparison(rewriter: &Rewriter, at: Value) -> Option<bool> {
    let function = &*rewriter.function;
    let analysis = rewriter.analysis;
    let operands = function.operands(at);
    match function.op(at) {
        Op::FCmp => {
            let predicate = function.float_predicate(at)?;
            let flags = function.fast_math(at) - FastMath::NSZ;
            let [x, y] = [0, 1].map(|index| rewriter.input_facts(operands[index], at).under(flags));
            let possible = if operands[0] == operands[1] {
                FloatPredicate::EQUAL | FloatPredicate::UNORDERED
            } else {
                u8::MAX
            };
            let outcomes = compare_outcomes(&x, &y) & possible;
            (outcomes & predicate.outcomes() == 0 || outcomes & !predicate.outcomes() == 0)
                .then_some(outcomes & predicate.outcomes() != 0)
        }
        // LLVM does the rest of the integers' work.
        Op::ICmp
            if matches!(
                function.op(operands[0]),
                Op::BitCast | Op::FPToSI | Op::FPToUI | Op::ZExt | Op::SExt | Op::Select
            ) =>
        {
            analysis
                .integer(function, operands[0], at)?
                .compare(function.int_predicate(at)?, analysis.integer(function, operands[1], at)?)
        }
        Op::Call if function.ty(at).int_width() == Some(1) => {
            let test = analysis.direct_class_test(function, at)?;
            let facts = rewriter.facts(test.value, at);
            (facts.never(test.if_true) || facts.never(test.if_false))
                .then_some(facts.may_be(test.if_true))
        }
        _ => None,
    }
}

/// A value that can only be one zero, one infinity, a NaN or poison.
pub fn only_value(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let (_, _, call) = rewriter.view(at).filter(|_| rewriter.function.ty(at).format().is_some())?;
    call.is_none_or(|call| !call.sets_errno).then_some(())?;
    let value = constant_within(rewriter, at, at, Class::all())?;
    Some(Rewrite {
        rule: "known-value",
        value,
        flags: rewriter.function.fast_math(at) & FastMath::FACTS,
    })
}

/// The constant that `value` is at `at` whenever it is in a `wanted` class.
pub fn constant_within(
    rewriter: &mut Rewriter,
    value: Value,
    at: Value,
    wanted: Class,
) -> Option<Value> {
    let ty = rewriter.function.ty(value);
    let facts = rewriter.facts(value, at).without(!wanted);
    // Arithmetic may give any quiet NaN; a copy of bits may not.
    let is_computed =
        || rewriter.view(value).is_some_and(|(head, ..)| crate::rewrite::rounds(head));
    let number = match facts.classes {
        classes if classes.is_empty() => return Some(rewriter.function.poison(ty)),
        classes
            if Class::NAN.contains(classes) && wanted.contains(Class::QNAN) && is_computed() =>
        {
            Float::nan(ty.format()?)
        }
        _ => facts.only_value(ty.format()?)?,
    };
    Some(rewriter.function.float_constant(ty, number))
}
