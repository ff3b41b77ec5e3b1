//! C library calls that need not be calls.

use smallvec::SmallVec;

use crate::float::{Class, DenormalMode, FastMath, MathFn, Shape};
use crate::ir::{Builder, Op, Operation, Type, Value};
use crate::library::{Identity, Spelling, Style};
use crate::rewrite::{Rewrite, Rewriter};

pub fn simplify(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    (rewriter.function.op(at) == Op::Call).then_some(())?;
    to_intrinsic(rewriter, at).or_else(|| complex_magnitude(rewriter, at))
}

/// Whether these arguments rule out every domain, pole and range error.
fn cannot_fail(rewriter: &Rewriter, at: Value, math: MathFn, arguments: &[Value]) -> bool {
    let x = rewriter.input_facts(arguments[0], at);
    match math {
        MathFn::Sqrt => x.never(Class::BELOW_ZERO),
        MathFn::Log | MathFn::Log2 | MathFn::Log10 => x.never(Class::BELOW_ZERO | Class::ZERO),
        MathFn::Cos => x.never(Class::INF),
        MathFn::Sin | MathFn::Tan => x.never(Class::INF | Class::SUBNORMAL),
        MathFn::Exp | MathFn::Exp2 => x.magnitude() <= 80.0,
        MathFn::Fmod => {
            x.never(Class::INF) && rewriter.input_facts(arguments[1], at).never(Class::ZERO)
        }
        _ => false,
    }
}

fn to_intrinsic(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let (Operation::Math(math), arguments, Some(call)) = rewriter.view(at)? else { return None };
    if call.spelling != Spelling::C
        || math.shape() == Shape::ToInteger
        || call.sets_errno && !cannot_fail(rewriter, at, math, arguments)
    {
        return None;
    }
    let function = &*rewriter.function;
    let environment = &rewriter.analysis.environment;
    let arguments = SmallVec::<[Value; 3]>::from_slice(arguments);
    let ty = function.ty(at);
    let flags = function.fast_math(at);
    let types: SmallVec<[Type; 3]> =
        arguments.iter().map(|&argument| function.ty(argument)).collect();
    let intrinsic = Identity { function: math, spelling: Spelling::Intrinsic, native: false };
    let style = Style::like(function, at, call);
    let is_remainder = math == MathFn::Fmod && !environment.is_inside(math);
    if !is_remainder && !environment.can_call(function, intrinsic, &types, style) {
        return None;
    }
    let mut builder = Builder::before(rewriter.function, at);
    builder.defaults.fast_math = flags;
    builder.defaults.accuracy = builder.accuracy(at);
    let value = if is_remainder {
        builder.binary(Op::FRem, arguments[0], arguments[1])
    } else {
        intrinsic.emit(&mut builder, ty, &arguments, style)?
    };
    Rewrite::new("call-to-intrinsic", value)
}

/// `cabs`, whose argument the ABI passes as two values, an array, a struct or a vector.
fn complex_magnitude(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let function = &*rewriter.function;
    let environment = &rewriter.analysis.environment;
    let ty = function.ty(at);
    let flags = function.fast_math(at);
    let expected = match function.callee_name(at)? {
        "cabsf" => ty == Type::FLOAT,
        "cabs" => ty == Type::DOUBLE,
        "cabsl" => !ty.is_vector() && ty.format() > Type::DOUBLE.format(),
        _ => false,
    };
    expected.then(|| environment.c_callee(function, at))??;
    let arguments = SmallVec::<[Value; 2]>::from_slice(function.call_arguments(at));
    let is_pair = |pair: Type| {
        pair == ty.vector(2)
            || [0, 1, 2].map(|index| function.module.member(pair, index))
                == [Some(ty), Some(ty), None]
    };
    let is_ieee = environment.denormals(ty.format()?) == DenormalMode::IEEE;
    let is_zero =
        |part| is_ieee && function.as_float(part).is_some_and(|number| number.is(Class::ZERO));
    let only_part = match arguments[..] {
        [x, y] if function.ty(x) == ty && function.ty(y) == ty => {
            [(x, y), (y, x)].into_iter().find(|pair| is_zero(pair.1)).map(|pair| pair.0)
        }
        [pair] if is_pair(function.ty(pair)) => None,
        _ => return None,
    };
    if only_part.is_none() {
        environment.spelling_for(function, MathFn::Sqrt, &[ty], Style::PURE)?;
        rewriter.permit("expand-cabs", at)?;
    }
    let mut builder = Builder::before(rewriter.function, at);
    builder.defaults.fast_math = flags;
    if let Some(part) = only_part {
        return Rewrite::new("hypot-zero", builder.call_intrinsic(MathFn::Fabs, &[part]));
    }
    builder.defaults.fast_math -= FastMath::NINF;
    let [x, y] = [0, 1].map(|index| {
        let part = match arguments[..] {
            [pair] if builder.ty(pair).is_vector() => builder.extract_element(pair, index),
            [pair] => builder.extract_value(pair, index),
            _ => arguments[index as usize],
        };
        builder.binary(Op::FMul, part, part)
    });
    let sum = builder.binary(Op::FAdd, x, y);
    Rewrite::new("expand-cabs", builder.call_intrinsic(MathFn::Sqrt, &[sum]))
}
