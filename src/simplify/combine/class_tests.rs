//! A condition that only tests one value's class becomes one comparison or one `llvm.is.fpclass`.

use smallvec::SmallVec;
use strum::IntoEnumIterator;

use crate::analysis::compare_classes;
use crate::float::{Float, FloatPredicate};
use crate::ir::{Builder, Function, Intrinsic, Op, Type, Value};
use crate::rewrite::{Rewrite, Rewriter};

pub fn merge(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let function = &*rewriter.function;
    (function.ty(at).int_width() == Some(1)).then_some(())?;
    let test = rewriter.analysis.class_test(function, at)?;
    let ty = function.ty(at);
    let possible = rewriter.facts(test.value, at).classes;
    let if_true = test.if_true & possible;
    let if_false = test.if_false & possible;
    if if_true.is_empty() || if_false.is_empty() {
        return Rewrite::new(
            "merge-class-tests",
            rewriter.function.int_constant(ty, if_false.is_empty().into()),
        );
    }
    let saved = dying_count(function, at, test.value);
    let is_intrinsic = function.op(at) == Op::Call;
    if if_true.intersects(if_false) || saved < 2 && !is_intrinsic {
        return None;
    }

    let format = function.ty(test.value).format()?;
    let input = rewriter.analysis.environment.denormals(format).input;
    let constants =
        [Float::zero(format), Float::infinity(format), Float::infinity(format).negated()];
    let mut candidates = constants
        .into_iter()
        .flat_map(|constant| FloatPredicate::iter().map(move |predicate| (predicate, constant)));
    let comparison = candidates.find(|&(predicate, constant)| {
        let (may_hold, may_fail) = compare_classes(predicate, constant, input);
        !may_hold.intersects(if_false) && !may_fail.intersects(if_true)
    });
    // A magnitude and a comparison are as cheap as the intrinsic, and LLVM knows them better.
    let is_worthwhile =
        comparison.is_some() || saved > if function.op(at) == Op::FCmp { 2 } else { 1 };
    if !is_worthwhile || comparison.is_none() && function.module.version < 16 {
        return None;
    }
    let mut builder = Builder::before(rewriter.function, at);
    let tested = test.value;
    let tested_type = builder.ty(tested);
    let value = match comparison {
        Some((predicate, constant)) => {
            let constant = builder.float_constant(tested_type, constant);
            builder.fcmp(predicate, tested, constant)
        }
        None => {
            let mask = builder.int_constant(Type::I32, (test.if_true - if_false).bits().into());
            builder.call_intrinsic(Intrinsic::IsFpClass, &[tested, mask])
        }
    };
    Rewrite::new("merge-class-tests", value)
}

/// How many instructions between `tested` and `root` go if `root` does.
fn dying_count(function: &Function, root: Value, tested: Value) -> usize {
    let mut dying = SmallVec::<[Value; 8]>::from_slice(&[root]);
    let mut next = 0;
    while let Some(&value) = dying.get(next) {
        for &operand in function.operands(value) {
            let is_inner = operand != tested
                && function.block_of(operand).is_some()
                && !dying.contains(&operand);
            if is_inner && function.users(operand).all(|user| dying.contains(&user)) {
                dying.push(operand);
            }
        }
        next += 1;
    }
    dying.len()
}
