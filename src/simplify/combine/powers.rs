//! Powers as chains of multiplications, and on a GPU as an exponential with a sign.

use crate::float::{Class, FastMath, FloatPredicate, MathFn};
use crate::ir::{Builder, IntPredicate, Op, Operation, Type, Value};
use crate::library::{MathCall, Style};
use crate::rewrite::{Attempt, Rewrite, Rewriter, Rule, rule_named};

const CHAIN: &str = "power-chain";
const BY_LOGARITHM: &str = "whole-power-by-logarithm";

/// Each factor adds an ULP or two, which an 11-bit format cannot afford as often.
fn longest_chain(ty: Type) -> f64 {
    if ty.scalar_bits() == Some(16) { 16.0 } else { 32.0 }
}

/// A call of `pow`, `powr` or `pown`.
struct Power {
    call: MathCall,
    base: Value,
    exponent: Value,
}

impl Power {
    #[inline]
    fn of(rewriter: &Rewriter, at: Value) -> Option<Power> {
        (rewriter.may_create && rewriter.function.op(at) == Op::Call).then_some(())?;
        match rewriter.view(at)? {
            (
                Operation::Math(MathFn::Pow | MathFn::Powr | MathFn::Pown),
                &[base, exponent],
                Some(call),
            ) => Some(Power { call, base, exponent }),
            _ => None,
        }
    }

    /// The exponent, if it suits a chain and no rule has an exact form for it.
    fn chain_exponent(&self, rewriter: &Rewriter) -> Option<f64> {
        let function = &*rewriter.function;
        let scalar = function.uniform(self.exponent)?;
        let as_float = || {
            function
                .as_float(scalar)?
                .convert_exactly(crate::float::Format::Double)
                .map(|number| number.to_f64())
        };
        let exponent = as_float().or_else(|| Some(function.as_int(scalar)?.signed() as f64))?;
        let factors =
            if exponent.fract() == 0.0 { exponent.abs() } else { 2.0 * exponent.abs() - 1.0 };
        let is_suitable = factors.fract() == 0.0
            && factors > 1.0
            && factors <= longest_chain(function.ty(self.base));
        (is_suitable && exponent != 2.0).then_some(exponent)
    }
}

#[inline]
pub fn expand(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let power = Power::of(rewriter, at)?;
    let Some(exponent) = power.chain_exponent(rewriter) else {
        return by_logarithm(rewriter, at, &power);
    };
    rewriter.permit(CHAIN, at)?;
    Rewrite::new(CHAIN, chain(rewriter, at, &power, exponent)?)
}

/// The bound of a chain that only multiplies, which is far below the rule's for the longest one.
pub fn product_error(rewriter: &Rewriter, at: Value, rule: &str) -> Option<f32> {
    let exponent = Power::of(rewriter, at).filter(|_| rule == CHAIN)?.chain_exponent(rewriter)?;
    (exponent > 0.0 && exponent.fract() == 0.0).then_some(exponent as f32 - 1.0)
}

/// What keeps a power from becoming a chain.
pub fn missed_chain(rewriter: &mut Rewriter, at: Value) -> Option<(&'static Rule, Attempt)> {
    Power::of(rewriter, at)?.chain_exponent(rewriter)?;
    let rule = rule_named(CHAIN)?;
    let attempt = rewriter.weigh_rust(rule, at)?;
    (!attempt.is_allowed()).then_some((rule, attempt))
}

/// Every factor is on the same side of 1, so none overflows or vanishes unless the result does.
fn chain(rewriter: &mut Rewriter, at: Value, power: &Power, exponent: f64) -> Option<Value> {
    let environment = &rewriter.analysis.environment;
    let flags = rewriter.function.fast_math(at);
    let ty = rewriter.function.ty(at);
    let base = rewriter.facts(power.base, at).under(flags - FastMath::NSZ);
    let style = Style::like(rewriter.function, at, power.call);
    let is_whole = exponent.fract() == 0.0;
    let is_powr = power.call.function == MathFn::Powr;
    if is_whole && is_powr && base.may_be(Class::BELOW_ZERO) && !flags.contains(FastMath::NNAN)
        || !is_whole
            && environment.spelling_for(rewriter.function, MathFn::Sqrt, &[ty], style).is_none()
    {
        return None;
    }
    let mut builder = Builder::before(rewriter.function, at);
    builder.defaults.fast_math = flags;
    let mut x = power.base;
    if !is_whole && !is_powr && base.may_be(Class::NEG_INF) {
        let [lowest, highest] =
            [f64::NEG_INFINITY, f64::INFINITY].map(|number| builder.f64_constant(ty, number));
        let is_lowest = builder.fcmp(FloatPredicate::Oeq, x, lowest);
        x = builder.select(is_lowest, highest, x);
    }
    let root = if is_whole {
        None
    } else {
        Some(environment.emit(&mut builder, MathFn::Sqrt, &[x], style)?)
    };
    let one = builder.f64_constant(ty, 1.0);
    let whole = exponent.abs() as u32;
    let mut result = match (root, exponent < 0.0) {
        (None, false) => multiply(&mut builder, x, whole),
        (Some(root), false) => {
            let product = multiply(&mut builder, x, whole);
            builder.binary(Op::FMul, product, root)
        }
        (_, true) => {
            let reciprocal = builder.binary(Op::FDiv, one, root.unwrap_or(x));
            multiply(&mut builder, reciprocal, if is_whole { whole } else { 2 * whole + 1 })
        }
    };
    // Only a whole power of `pow` keeps the sign of -0.
    if (is_powr || !is_whole)
        && base.flushed(environment.denormals(ty.format()?).input).may_be(Class::NEG_ZERO)
        && !flags.contains(FastMath::NSZ)
    {
        result = builder.call_intrinsic(MathFn::Fabs, &[result]);
    }
    Some(result)
}

/// `x` to the power `count`, which is at least 1, by squaring.
fn multiply(builder: &mut Builder, x: Value, count: u32) -> Value {
    (0..count.ilog2()).rev().fold(x, |product, bit| {
        let square = builder.binary(Op::FMul, product, product);
        if count >> bit & 1 == 1 { builder.binary(Op::FMul, square, x) } else { square }
    })
}

fn by_logarithm(rewriter: &mut Rewriter, at: Value, power: &Power) -> Option<Rewrite> {
    (power.call.function == MathFn::Pown).then_some(())?;
    rewriter.permit(BY_LOGARITHM, at)?;
    let function = &*rewriter.function;
    let environment = &rewriter.analysis.environment;
    let flags = function.fast_math(at);
    let ty = function.ty(at);
    let style = Style::like(function, at, power.call);
    let n = power.exponent;
    let has_rule =
        function.uniform(n).and_then(|n| function.as_int(n)).is_some_and(|n| n.signed().abs() <= 2);
    let can_call = |math| environment.spelling_for(function, math, &[ty], style).is_some();
    if has_rule || !can_call(MathFn::Log2) || !can_call(MathFn::Exp2) {
        return None;
    }
    let base = rewriter.input_facts(power.base, at);
    let exponent = rewriter.analysis.integer(function, n, at)?;
    // The exponent must not round to infinity, which times log2(1) is a NaN.
    if ty.scalar_bits() == Some(16) && exponent.sign_bits() <= 16 {
        return None;
    }
    let mut builder = Builder::before(rewriter.function, at);
    builder.defaults.fast_math = flags & FastMath::PERMISSIONS;
    let magnitude = builder.call_intrinsic(MathFn::Fabs, &[power.base]);
    let logarithm = environment.emit(&mut builder, MathFn::Log2, &[magnitude], style)?;
    let y = builder.cast(Op::SIToFP, n, ty);
    let product = builder.binary(Op::FMul, logarithm, y);
    let mut value = environment.emit(&mut builder, MathFn::Exp2, &[product], style)?;
    let one = builder.f64_constant(ty, 1.0);
    if base.may_be(Class::ZERO) && !exponent.is_nonzero() {
        let zero = builder.zero(ty.with_scalar(Type::I32));
        let is_zero = builder.icmp(IntPredicate::Eq, n, zero);
        value = builder.select(is_zero, one, value);
    }
    if base.may_be(Class::NEGATIVE) && exponent.trailing_zeros() == 0 {
        let is_odd = builder.cast(Op::Trunc, n, ty.with_scalar(Type::BOOL));
        let sign = builder.select(is_odd, power.base, one);
        value = builder.call_intrinsic(MathFn::Copysign, &[value, sign]);
    }
    Rewrite::new(BY_LOGARITHM, value)
}
