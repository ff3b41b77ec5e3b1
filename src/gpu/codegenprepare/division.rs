//! Floating-point division. The hardware's `float` reciprocal is good to 1 ULP, but it flushes
//! subnormal operands and results.

use super::quotient::reciprocal;
use super::root::InverseRoot;
use super::{Lowering, Site, lanes};
use crate::float::{FastMath, MathFn};
use crate::ir::{Builder, Intrinsic, Op, Type, Value};

/// The first LLVM with `llvm.frexp` and `llvm.ldexp`.
const FREXP_VERSION: u32 = 17;

#[derive(Clone, Copy)]
enum Method {
    InverseRoot(InverseRoot),
    Reciprocal,
    TimesReciprocal,
    Fast,
    Scaled,
}

impl Method {
    fn rule(self) -> &'static str {
        match self {
            Method::InverseRoot(_) => "amdgpu-rsq",
            Method::Reciprocal => "amdgpu-rcp",
            Method::TimesReciprocal => "amdgpu-fdiv-rcp",
            Method::Fast => "amdgpu-fdiv-fast",
            Method::Scaled => "amdgpu-fdiv-scaled",
        }
    }
}

pub fn lower(site: &mut Site) -> Option<Lowering> {
    let division = site.value;
    let ty = site.ty(site.value);
    let [x, y] = [0, 1].map(|index| site.operand(division, index));
    let units: Vec<_> = (0..lanes::count(ty)).map(|lane| unit(site, x, lane)).collect();
    let flushes = site.flushes_floats();
    let (for_unit, for_others) = methods(site, flushes, &units);
    let method = |lane: u32| if units[lane as usize].is_some() { for_unit } else { for_others };
    // The remark names the less accurate method.
    let used = |method: Option<Method>, for_unit: bool| {
        method.filter(|_| units.iter().any(|unit| unit.is_some() == for_unit))
    };
    let rule = used(for_others, false).or(used(for_unit, true))?.rule();

    let flags = site.fast_math(division);
    let accuracy = site.accuracy(division);
    let value = lanes::map(&mut site.builder(), ty, |b, lane| {
        let negate_if = |b: &mut Builder, value| match units[lane as usize] {
            Some(Unit::Negative) => b.unary(Op::FNeg, value),
            _ => value,
        };
        if let Some(Method::InverseRoot(inverse_root)) = method(lane) {
            let value = inverse_root.build(b, lane);
            return negate_if(b, value);
        }
        let x = lanes::get(b, x, lane);
        let y = lanes::get(b, y, lane);
        match method(lane) {
            _ if b.is_poison(x) => x,
            Some(Method::Reciprocal) => {
                let value = full_reciprocal(b, y, flushes);
                negate_if(b, value)
            }
            Some(Method::TimesReciprocal) => {
                let inverse = full_reciprocal(b, y, flushes);
                b.with_flags(flags & FastMath::PERMISSIONS, |b| b.binary(Op::FMul, x, inverse))
            }
            Some(Method::Fast) => b.call_intrinsic(Intrinsic::AmdFdivFast, &[x, y]),
            Some(Method::Scaled) => scaled_quotient(b, x, y),
            Some(Method::InverseRoot(_)) | None => b.scoped(|b| {
                b.defaults.fast_math = flags;
                b.defaults.accuracy = accuracy;
                b.binary(Op::FDiv, x, y)
            }),
        }
    });
    Some(Lowering { value, rule })
}

#[derive(Clone, Copy)]
enum Unit {
    Positive,
    Negative,
}

/// Whether a lane of the numerator is 1 or -1.
fn unit(site: &mut Site, numerator: Value, lane: u32) -> Option<Unit> {
    let lane = site.lane(numerator, lane as usize)?;
    let number = site.as_float(lane).filter(|number| number.exact_log2() == Some(0))?;
    Some(if number.is_negative() { Unit::Negative } else { Unit::Positive })
}

/// The methods for lanes whose numerator is 1 or -1, and for the others.
fn methods(
    site: &mut Site,
    flushes: bool,
    units: &[Option<Unit>],
) -> (Option<Method>, Option<Method>) {
    let flags = site.fast_math(site.value);
    let has_unit = units.iter().any(Option::is_some);
    let inverse_root = has_unit.then(|| InverseRoot::of(site)).flatten().map(Method::InverseRoot);
    let inverse_root = inverse_root.filter(|method| site.permits(method.rule()));
    // With `afn`, the back end already multiplies by the bare reciprocal.
    if site.ty(site.value).scalar() != Type::FLOAT
        || flags.contains(FastMath::AFN)
        || (!flushes && site.module.version < FREXP_VERSION)
    {
        return (inverse_root, None);
    }
    let has_cheap_frexp = site.gpu.has_cheap_frexp();
    let mut permitted = |method: &Method| site.permits(method.rule());
    let for_unit = inverse_root.or(Some(Method::Reciprocal).filter(&mut permitted));
    let by_preference = [Method::TimesReciprocal, Method::Fast, Method::Scaled];
    let for_others =
        by_preference[..2 + usize::from(has_cheap_frexp)].iter().copied().find(permitted);
    if for_others.is_none() && !has_unit && site.allowed_error(site.value) >= 1.0 {
        site.miss("amdgpu-fdiv-rcp");
    }
    (for_unit, for_others)
}

/// A mantissa in [1/2, 1) and an exponent.
fn split(b: &mut Builder, value: Value) -> (Value, Value) {
    let parts = b.call_intrinsic(MathFn::Frexp, &[value]);
    (b.extract_value(parts, 0), b.extract_value(parts, 1))
}

/// `mantissa * 2^(above - below)`.
fn join(b: &mut Builder, mantissa: Value, above: Value, below: Value) -> Value {
    let exponent = b.binary(Op::Sub, above, below);
    b.call_intrinsic(MathFn::Ldexp, &[mantissa, exponent])
}

/// A reciprocal that is right for subnormals too, unless the function flushes them.
fn full_reciprocal(b: &mut Builder, y: Value, flushes: bool) -> Value {
    if flushes {
        return reciprocal(b, y);
    }
    let (mantissa, exponent) = split(b, y);
    let inverse = reciprocal(b, mantissa);
    let zero = b.zero(Type::I32);
    join(b, inverse, zero, exponent)
}

fn scaled_quotient(b: &mut Builder, x: Value, y: Value) -> Value {
    let (x, above) = split(b, x);
    let (y, below) = split(b, y);
    let inverse = reciprocal(b, y);
    let quotient = b.binary(Op::FMul, x, inverse);
    join(b, quotient, above, below)
}
