//! `instsimplify` and `instcombine`: apply the rules, and the rewrites that are no peepholes, until
//! none applies.

mod calls;
mod class_tests;
mod comparisons;
mod constants;
mod known;
mod members;
mod powers;
mod selects;
mod sincos;
mod sums;
mod thresholds;
mod unwanted;
mod worklist;

pub use sincos::merge_sincos;
pub use worklist::{Step, rewrite_until_done};

use crate::ir::{Function, Op, Value};
use crate::pipeline::Context;
use crate::rewrite::{Rewrite, Rewriter};
use crate::standins::string_calls;

pub fn instsimplify(function: &mut Function, context: &mut Context) {
    rewrite_until_done(
        function,
        context,
        false,
        |_, _| true,
        |rewriter, _, at| simplify(rewriter, at).into(),
    );
}

pub fn instcombine(function: &mut Function, context: &mut Context) {
    rewrite_until_done(
        function,
        context,
        true,
        |_, _| true,
        |rewriter, context, at| match combine(rewriter, at) {
            None if string_calls::simplify(rewriter.function, context, at) => Step::Done,
            rewrite => rewrite.into(),
        },
    );
    merge_sincos(function, context, false);
}

/// Finds a constant or an existing value that `at` equals.
fn simplify(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    match rewriter.function.op(at) {
        Op::Phi
        | Op::Freeze
        | Op::ExtractElement
        | Op::InsertElement
        | Op::ShuffleVector
        | Op::ExtractValue => members::simplify(rewriter, at),
        Op::GetElementPtr | Op::InsertValue => None,
        op if op.is_arithmetic() || op == Op::Call => {
            // Most instructions are left as they are, so each step is ruled out cheaply first.
            let function = &*rewriter.function;
            let inputs = &function.operands(at)[usize::from(op == Op::Call)..];
            let has_constant = inputs.iter().any(|&input| function.is_constant(input));
            let is_condition = function.ty(at).int_width() == Some(1);
            let mut step = |applies: bool, step: fn(&mut Rewriter, Value) -> Option<Rewrite>| {
                if applies { step(rewriter, at) } else { None }
            };
            step(has_constant, constants::fold)
                .or_else(|| step(has_constant, known::absorbing_operand))
                .or_else(|| step(is_condition, known::decided_comparison))
                .or_else(|| step(op == Op::Select, members::simplify))
                .or_else(|| step(is_condition, comparisons::merge))
                .or_else(|| step(op == Op::Call, powers::expand))
                .or_else(|| rewriter.apply_rules(at))
        }
        _ => None,
    }
}

/// As [`simplify`], and makes cheaper instructions.
pub fn combine(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    simplify(rewriter, at).or_else(|| {
        rewriter.may_create.then_some(())?;
        class_tests::merge(rewriter, at)
            .or_else(|| thresholds::move_to_operand(rewriter, at))
            .or_else(|| selects::fold_into_arms(rewriter, at))
            .or_else(|| sums::simplify(rewriter, at))
            .or_else(|| known::only_value(rewriter, at))
            .or_else(|| unwanted::simplify_operands(rewriter, at))
            .or_else(|| calls::simplify(rewriter, at))
    })
}
