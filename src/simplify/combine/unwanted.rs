//! Where `nofpclass`, `nnan` or `ninf` makes some classes poison, the code that only produces
//! those can go.

use super::known::constant_within;
use crate::analysis::{Facts, transfer};
use crate::float::{Class, FastMath, MathFn, Shape};
use crate::ir::{Op, Operation, Value};
use crate::rewrite::{Rewrite, Rewriter};

const RULE: &str = "unwanted-class";
const MAX_DEPTH: u32 = 4;

pub fn simplify_operands(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    // It changes operands in place, which could not be taken back.
    rewriter.options.allows(RULE).then_some(())?;
    let flags = rewriter.function.fast_math(at) & (FastMath::NNAN | FastMath::NINF);
    for index in 0..rewriter.function.operands(at).len() {
        let function = &*rewriter.function;
        let operand = rewriter.function.operand(at, index);
        let unwanted = match (function.op(at), function.call(at)) {
            _ if function.ty(operand).format().is_none() => continue,
            (Op::Ret, _) => function.header().result_attributes.excluded_classes(),
            (_, Some(call)) => call
                .argument_attributes
                .get(index - 1)
                .map(|attributes| attributes.excluded_classes())
                .unwrap_or_default(),
            (op, _) if op != Op::Phi && function.op(operand) == Op::Select => {
                Class::ruled_out_by(flags)
            }
            _ => continue,
        };
        if !unwanted.is_empty() && simplify_use(rewriter, at, index, !unwanted, 0) {
            return Some(Rewrite { rule: RULE, value: at, flags });
        }
    }
    None
}

/// Changes one operand of `user`, or something that only it uses, given that only `wanted` values
/// of it matter.
fn simplify_use(
    rewriter: &mut Rewriter,
    user: Value,
    index: usize,
    wanted: Class,
    depth: u32,
) -> bool {
    let value = rewriter.function.operand(user, index);
    if rewriter.function.is_constant(value) || wanted.is_all() {
        return false;
    }
    if let Some(simpler) =
        constant_within(rewriter, value, user, wanted).or_else(|| bypass(rewriter, value, wanted))
    {
        rewriter.function.set_operand(user, index, simpler);
        return true;
    }
    // What an instruction with `noundef` or a side effect does with other values still matters.
    let is_private = |call: Option<crate::library::MathCall>| {
        let has_no_promise = rewriter.function.call(value).is_none_or(|data| {
            data.result_attributes.0.is_empty()
                && data.argument_attributes.iter().all(|attributes| attributes.0.is_empty())
        });
        depth < MAX_DEPTH
            && rewriter.function.use_count(value) == 1
            && has_no_promise
            && call.is_none_or(|call| !call.sets_errno)
    };
    match rewriter.view(value).filter(|view| is_private(view.2)).map(|view| view.0) {
        Some(Operation::Op(Op::Select)) => {
            [1, 2].into_iter().any(|arm| simplify_use(rewriter, value, arm, wanted, depth + 1))
        }
        Some(head) => sources(rewriter, value, head, wanted).is_some_and(|sources| {
            simplify_use(
                rewriter,
                value,
                usize::from(matches!(head, Operation::Math(_))),
                sources,
                depth + 1,
            )
        }),
        None => false,
    }
}

/// The operand that `value` equals whenever it is `wanted`.
fn bypass(rewriter: &Rewriter, value: Value, wanted: Class) -> Option<Value> {
    let (head, operands, _) = rewriter.view(value)?;
    match head {
        Operation::Op(Op::Select) => {
            let is_unwanted = |arm: usize| {
                let facts = rewriter.facts(operands[arm], value);
                rewriter
                    .analysis
                    .facts_given(rewriter.function, operands[arm], operands[0], arm == 1, facts)
                    .never(wanted)
            };
            [1, 2].into_iter().find(|&arm| is_unwanted(arm)).map(|arm| operands[3 - arm])
        }
        Operation::Math(MathFn::Fabs) => {
            let relevant = rewriter
                .facts(operands[0], value)
                .without(!(wanted - Class::NEGATIVE).either_sign());
            (relevant.sign() == Some(false)).then_some(operands[0])
        }
        _ => None,
    }
}

/// The classes of the first operand from which a `wanted` result can come.
fn sources(rewriter: &Rewriter, value: Value, head: Operation, wanted: Class) -> Option<Class> {
    let function = &*rewriter.function;
    let operands = rewriter.view(value)?.1;
    let from = function.ty(operands[0]).format()?;
    let to = function.ty(value).format()?;
    let flags = function.fast_math(value);
    let modes = [from, to].map(|format| rewriter.analysis.environment.denormals(format));
    let result = |class: Class| {
        let x = Facts::of_classes(class).under(flags & FastMath::NSZ);
        let x = x.flushed(modes[0].input);
        let facts = match head {
            Operation::Op(Op::FNeg) => x.negated(),
            Operation::Op(Op::FPExt | Op::FPTrunc) => transfer::convert(x, from, to),
            Operation::Math(math) if math.shape() == Shape::Unary => transfer::math(math, &[x], to),
            Operation::Math(MathFn::Copysign) => {
                transfer::math(MathFn::Copysign, &[x, Facts::UNKNOWN], to)
            }
            _ => Facts::UNKNOWN,
        };
        facts.flushed(modes[1].output).under(flags & FastMath::NSZ)
    };
    Some(Class::all().iter().filter(|&class| result(class).may_be(wanted)).collect())
}
