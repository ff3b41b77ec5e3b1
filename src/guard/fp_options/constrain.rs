//! Respells a function for a program that changes the rounding mode or reads exception flags.

use super::settings::FpOptions;
use crate::float::{FloatPredicate, MathFn};
use crate::ir::{
    Attributes, Builder, Detail, Function, Header, Instruction, Intrinsic, Op, Type, Value,
};
use crate::library::{Environment, Spelling};

/// The constrained intrinsic that stands for an instruction.
struct Form {
    name: &'static str,
    /// The types in its name.
    overloads: Vec<Type>,
    rounds: bool,
    predicate: Option<FloatPredicate>,
}

pub fn constrain(function: &mut Function, environment: &Environment, options: &FpOptions) {
    let module = function.module;
    for at in function.all_instructions().collect::<Vec<_>>() {
        let call =
            form(function, environment, at).and_then(|form| respell(function, at, &form, options));
        if function.call(call.unwrap_or(at)).is_some()
            && let Some(data) = function.call_mut(call.unwrap_or(at))
        {
            data.attributes =
                data.attributes.edited(module, |old| old.name != "strictfp", "strictfp");
        }
    }
}

fn form(function: &Function, environment: &Environment, at: Value) -> Option<Form> {
    use MathFn::*;
    let (op, ty) = (function.op(at), function.ty(at));
    let inputs = if op == Op::Call { function.call_arguments(at) } else { function.operands(at) };
    let from = function.ty(*inputs.first()?);
    let form = |name, overloads, rounds| Some(Form { name, overloads, rounds, predicate: None });
    match op {
        _ if op.is_float_binary() => form(op.name(), vec![ty], true),
        Op::FPTrunc | Op::SIToFP | Op::UIToFP => form(op.name(), vec![ty, from], true),
        Op::FPExt | Op::FPToSI | Op::FPToUI => form(op.name(), vec![ty, from], false),
        Op::FCmp => {
            use FloatPredicate::*;
            let predicate = function.float_predicate(at).filter(|it| !matches!(it, True | False));
            // C's `<` signals on a quiet NaN, and its `==` does not.
            let is_quiet = matches!(predicate?, Oeq | Une | One | Ueq | Ord | Uno);
            Some(Form {
                predicate,
                ..form(if is_quiet { "fcmp" } else { "fcmps" }, vec![from], false)?
            })
        }
        Op::Call => {
            let call = environment.math_call(function, at)?;
            let name = Intrinsic::Math(call.function).base_name();
            match call.function {
                _ if call.spelling != Spelling::Intrinsic => None,
                Fma | Fmuladd | Sqrt | Pow | Powi | Sin | Cos | Tan | Asin | Acos | Atan
                | Atan2 | Sinh | Cosh | Tanh | Exp | Exp2 | Log | Log2 | Log10 | Rint
                | Nearbyint => form(name, vec![ty], true),
                Floor | Ceil | Trunc | Round | Roundeven | Fmin | Fmax | Minimum | Maximum => {
                    form(name, vec![ty], false)
                }
                Lrint | Llrint => form(name, vec![ty, from], true),
                Lround | Llround => form(name, vec![ty, from], false),
                Ldexp => form(name, vec![ty, function.ty(inputs[1])], true),
                _ => None,
            }
        }
        _ => None,
    }
}

fn respell(function: &mut Function, at: Value, form: &Form, options: &FpOptions) -> Option<Value> {
    let skipped = usize::from(function.op(at) == Op::Call);
    let mut arguments = function.operands(at)[skipped..].to_vec();
    let rounding = if options.dynamic_rounding { "round.dynamic" } else { "round.tonearest" };
    let exceptions = format!("fpexcept.{}", <&str>::from(options.exceptions));
    let words =
        [form.predicate.map(<&str>::from), form.rounds.then_some(rounding), Some(&exceptions)];
    for word in words.into_iter().flatten() {
        let text = Detail::Template([function.module.keep(format!("!\"{word}\""))].into());
        arguments.push(
            function.create(Instruction::with_detail(Op::Metadata, Type::METADATA, text), &[]),
        );
    }
    let suffixes: String =
        form.overloads.iter().map(|ty| format!(".{}", ty.intrinsic_suffix())).collect();
    let types: Vec<_> = arguments.iter().map(|&argument| function.ty(argument)).collect();
    let header = Header::new(function.ty(at), &types, Attributes::NONE);
    let callee = function
        .declare(&format!("llvm.experimental.constrained.{}{suffixes}", form.name), &header)?;
    let mut builder = Builder::before(function, at);
    builder.defaults.fast_math = options.flags();
    let call = builder.call_global(callee, &arguments);
    function.replace(at, call);
    Some(call)
}
