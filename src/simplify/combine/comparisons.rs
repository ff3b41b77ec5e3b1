//! Logic between comparisons of the same values.

use crate::analysis::compare_outcomes;
use crate::float::{Class, FastMath, FloatPredicate};
use crate::ir::{Builder, Op, Value};
use crate::rewrite::{Rewrite, Rewriter};

/// An `fcmp`.
#[derive(Clone, Copy)]
struct Comparison {
    value: Value,
    outcomes: u8,
    operands: [Value; 2],
}

impl Comparison {
    fn of(rewriter: &Rewriter, value: Value) -> Option<Comparison> {
        let outcomes = rewriter.function.float_predicate(value)?.outcomes();
        Some(Comparison {
            value,
            outcomes,
            operands: [0, 1].map(|index| rewriter.function.operand(value, index)),
        })
    }

    /// The one value that an `ord` or `uno` tests for being a NaN.
    fn nan_test_of(self, rewriter: &Rewriter, predicate: FloatPredicate) -> Option<Value> {
        let [x, y] = self.operands;
        let is_number = |value| rewriter.facts(value, self.value).never(Class::NAN);
        (self.outcomes == predicate.outcomes()).then_some(())?;
        if x == y || is_number(y) { Some(x) } else { is_number(x).then_some(y) }
    }
}

#[inline]
pub fn merge(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let (logic, [left, right]) = rewriter.function.logic(at)?;
    let first = Comparison::of(rewriter, left)?;
    let function = &*rewriter.function;
    if logic == Op::Xor
        && function
            .uniform(right)
            .and_then(|bit| function.as_int(bit))
            .is_some_and(|bit| bit.unsigned() == 1)
    {
        (function.use_count(left) == 1).then_some(())?;
        return compare(
            rewriter,
            at,
            "invert-comparison",
            !first.outcomes,
            first.operands,
            function.fast_math(left),
        );
    }
    let second = Comparison::of(rewriter, right)?;
    let flags = function.fast_math(left) & function.fast_math(right);
    let aligned = match second.operands {
        [x, y] if [x, y] == first.operands => second.outcomes,
        [x, y] if [y, x] == first.operands => {
            FloatPredicate::from_outcomes(second.outcomes).swapped().outcomes()
        }
        _ => {
            let pair = [first, second];
            return merge_nan_tests(rewriter, at, logic, pair)
                .or_else(|| drop_implied(rewriter, at, logic, pair));
        }
    };
    let outcomes = match logic {
        Op::And => first.outcomes & aligned,
        Op::Or => first.outcomes | aligned,
        _ => first.outcomes ^ aligned,
    };
    match outcomes {
        _ if outcomes == first.outcomes => Rewrite::new("merge-comparisons", left),
        _ if outcomes == aligned && flags == function.fast_math(right) => {
            Rewrite::new("merge-comparisons", right)
        }
        _ => compare(rewriter, at, "merge-comparisons", outcomes, first.operands, flags),
    }
}

/// `ord` under `and`, or `uno` under `or`, next to a comparison of other values.
fn merge_nan_tests(
    rewriter: &mut Rewriter,
    at: Value,
    logic: Op,
    [first, second]: [Comparison; 2],
) -> Option<Rewrite> {
    let predicate = match logic {
        Op::And => FloatPredicate::Ord,
        Op::Or => FloatPredicate::Uno,
        _ => return None,
    };
    let function = &*rewriter.function;
    let on_nan = predicate.outcomes() & FloatPredicate::UNORDERED;
    // A select hides the poison of its second condition.
    let is_safe =
        |value| function.op(at) != Op::Select || rewriter.analysis.is_never_poison(function, value);
    for (test, other) in [(first, second), (second, first)] {
        let Some(tested) = test.nan_test_of(rewriter, predicate) else { continue };
        let is_number = |value| {
            value == tested
                || function.is_constant(value) && rewriter.facts(value, at).never(Class::NAN)
        };
        if other.operands.contains(&tested)
            && other.outcomes & FloatPredicate::UNORDERED == on_nan
            && (other.value == first.value || is_safe(other.value))
        {
            return Rewrite::new("merge-comparisons", other.value);
        }
        if other.operands.contains(&tested)
            && other.operands.iter().all(|&operand| is_number(operand))
        {
            let outcomes = other.outcomes & !FloatPredicate::UNORDERED | on_nan;
            return compare(
                rewriter,
                at,
                "merge-comparisons",
                outcomes,
                other.operands,
                FastMath::empty(),
            );
        }
    }
    let x = first.nan_test_of(rewriter, predicate)?;
    let y = second.nan_test_of(rewriter, predicate)?;
    (function.ty(x) == function.ty(y) && is_safe(y)).then_some(())?;
    compare(rewriter, at, "merge-comparisons", predicate.outcomes(), [x, y], FastMath::empty())
}

/// One comparison decides the other, as `x < 1` does `x < 2`.
fn drop_implied(
    rewriter: &mut Rewriter,
    at: Value,
    logic: Op,
    [first, second]: [Comparison; 2],
) -> Option<Rewrite> {
    // The other condition matters only when one has this outcome.
    let passes = logic == Op::And;
    let function = &*rewriter.function;
    let analysis = rewriter.analysis;
    for (known, other) in
        [(first, second), (second, first)].into_iter().filter(|_| logic != Op::Xor)
    {
        let [x, y] = other.operands.map(|operand| {
            let mode = function
                .ty(operand)
                .format()
                .map(|format| analysis.environment.denormals(format).input);
            analysis
                .facts_given(function, operand, known.value, passes, rewriter.facts(operand, at))
                .flushed(mode.unwrap_or_default())
        });
        let passing = if passes { other.outcomes } else { !other.outcomes };
        let possible = compare_outcomes(&x, &y);
        if possible & passing == 0 {
            let ty = function.ty(at);
            return Rewrite::new(
                "merge-comparisons",
                rewriter.function.int_constant(ty, (!passes).into()),
            );
        }
        let is_safe = known.value == first.value
            || function.op(at) != Op::Select
            || analysis.is_never_poison(function, known.value);
        if possible & !passing == 0 && is_safe {
            return Rewrite::new("merge-comparisons", known.value);
        }
    }
    None
}

/// The comparison with these outcomes, or the constant that it is.
fn compare(
    rewriter: &mut Rewriter,
    at: Value,
    rule: &'static str,
    outcomes: u8,
    [x, y]: [Value; 2],
    flags: FastMath,
) -> Option<Rewrite> {
    let predicate = FloatPredicate::from_outcomes(outcomes);
    let ty = rewriter.function.ty(at);
    let value = match predicate {
        FloatPredicate::False | FloatPredicate::True => {
            rewriter.function.int_constant(ty, (predicate == FloatPredicate::True).into())
        }
        _ if rewriter.may_create => Builder::before(rewriter.function, at)
            .with_flags(flags, |builder| builder.fcmp(predicate, x, y)),
        _ => return None,
    };
    Rewrite::new(rule, value)
}
