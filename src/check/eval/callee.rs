//! What a call means to the evaluator.

use super::operation::Site;
use super::{Stop, integer};
use crate::float::{FastMath, MathFn, Round, Shape};
use crate::ir::{Detail, Function, GlobalId, Intrinsic, Memory, Op, Operation, Type, Value};
use crate::library::{Constrained, Identity, Spelling, identify};
use crate::target::Triple;

/// The loosest bound that OpenCL sets for a function. C sets none.
const LIBRARY_ULPS: u64 = 16;

pub enum Callee {
    Lanewise(Site),
    /// An instruction of a GPU whose result is only close.
    Estimate(Site),
    /// The last results, of these types, are stored through the last arguments.
    TwoResults {
        site: Site,
        stored: Vec<Type>,
    },
    Integer(integer::Kernel),
    Reduce(Combine),
    Identity,
    Nothing,
    Assume,
    /// `memcpy`, `memmove` or `memset`.
    Fill,
    Defined(GlobalId),
    /// A declared function that takes only numbers and returns nothing, so that calling it with
    /// the same numbers is all that matters.
    Observer(String),
}

#[derive(Clone, Copy)]
pub enum Combine {
    Float(Site),
    Binary(Op),
    Integer(integer::Kernel),
}

impl Callee {
    /// `accuracy` is what the call's `!fpmath` allows.
    pub fn of(function: &Function, call: Value, accuracy: u64) -> Result<Callee, Stop> {
        let id = function.callee(call).ok_or(Stop::Unsupported("an indirect call".into()))?;
        let global = function.global(id);
        let result = function.ty(call);
        let types: Vec<Type> =
            function.call_arguments(call).iter().map(|&argument| function.ty(argument)).collect();
        let as_declared = global
            .header()
            .is_some_and(|header| header.has_prototype(result, types.iter().copied()));
        let is_number = |ty: &Type| ty.scalar_bits().is_some();
        let triple = Triple::parse(function.module.triple);
        // A GPU module may hold its library; elsewhere a body is the user's own function.
        let known = (global.body().is_none() || triple.is_gpu()).then(|| {
            constrained(function, call)
                .or_else(|| math(function, call, &types, triple, accuracy))
                .or_else(|| super::amdgpu::intrinsic(function, call))
                .or_else(|| intrinsic(function, call))
        });
        match known.flatten() {
            Some(callee) => Ok(callee),
            None if as_declared && global.body().is_some() => Ok(Callee::Defined(id)),
            None if result == Type::VOID
                && types.iter().all(is_number)
                && global.intrinsic.is_none()
                && function.call_memory(call).may_write() =>
            {
                Ok(Callee::Observer(global.name.into()))
            }
            None => Err(Stop::Unsupported(format!("a call to @{}", global.name))),
        }
    }
}

fn math_site(function: MathFn, result: Type) -> Site {
    let accuracy = if function.is_exact() { 0 } else { LIBRARY_ULPS };
    Site { accuracy, ..Site::new(Operation::Math(function), result, FastMath::empty()) }
}

fn constrained(function: &Function, call: Value) -> Option<Callee> {
    let constrained = Constrained::of(function, call)?;
    let result = function.ty(call);
    let site = match constrained.operation {
        Operation::Math(math) => math_site(math, result),
        operation => Site::new(operation, result, FastMath::empty()),
    };
    let Constrained { rounding, exceptions, .. } = constrained;
    Some(Callee::Lanewise(Site { rounding, exceptions, ..site }))
}

fn math(
    function: &Function,
    call: Value,
    types: &[Type],
    triple: Triple,
    accuracy: u64,
) -> Option<Callee> {
    let name = function.callee_name(call)?;
    let result = function.ty(call);
    let identity = identify(name)?;
    let in_library = identity.spelling != Spelling::Intrinsic;
    let is_users =
        in_library && function.call_has(call, "nobuiltin") && !function.call_has(call, "builtin");
    if is_users || !fits(identity, name, result, types, triple) {
        return None;
    }
    let mut site = math_site(identity.function, result);
    site.accuracy = site.accuracy.max(accuracy);
    site.in_library = in_library;
    site.flags.set(FastMath::AFN, identity.native);
    site.sets_errno = identity.spelling == Spelling::C
        && function.call_memory(call).intersects((Memory::ERRNO | Memory::OTHER) & Memory::WRITE);
    if function.has_attribute("strictfp") {
        site.rounding = None;
    }
    let shape = identity.function.shape();
    let first = types[0];
    if !shape.has_second_result() {
        return Some(Callee::Lanewise(site));
    }
    let second = match shape {
        Shape::WithFloat => first,
        _ => function
            .module
            .member(result, 1)
            .unwrap_or(first.with_scalar(Type::int(triple.int_bits()))),
    };
    site.types = [first.scalar(), second.scalar()];
    let pointers = types.len() - shape.arity();
    Some(Callee::TwoResults { site, stored: [first, second][2 - pointers..].into() })
}

/// OpenCL also lets a scalar stand for a vector, as in `fmin(float4, float)`.
fn fits(identity: Identity, name: &str, result: Type, types: &[Type], triple: Triple) -> bool {
    let widen =
        |&ty: &Type| if ty.is_pointer() || ty.is_vector() { ty } else { types[0].with_scalar(ty) };
    let widened: Vec<Type> = types.iter().map(widen).collect();
    let symbol =
        (identity.spelling == Spelling::OpenCl).then(|| identity.symbol(&widened)).flatten();
    match symbol.filter(|_| widened != types) {
        Some(symbol) => identity.fits(&symbol, result, &widened, triple.int_bits()),
        None => identity.fits(name, result, types, triple.int_bits()),
    }
}

fn intrinsic(function: &Function, call: Value) -> Option<Callee> {
    use Intrinsic::*;
    let site = |operation| Site::new(operation, function.ty(call), FastMath::empty());
    Some(match function.intrinsic(call)? {
        IsFpClass => Callee::Lanewise(site(Operation::Intrinsic(Intrinsic::IsFpClass))),
        FpToSiSat => Callee::Lanewise(site(Operation::Intrinsic(FpToSiSat))),
        FpToUiSat => Callee::Lanewise(site(Operation::Intrinsic(FpToUiSat))),
        FpTruncRound => {
            let rounding = Some(rounding(function, function.call_arguments(call)[1])?);
            Callee::Lanewise(Site { rounding, ..site(Operation::Op(Op::FPTrunc)) })
        }
        ArithmeticFence | SsaCopy | Expect | ExpectWithProbability => Callee::Identity,
        Assume => Callee::Assume,
        Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => Callee::Fill,
        LifetimeStart | LifetimeEnd | DoNothing | SideEffect | NoAliasScope => Callee::Nothing,
        Reduce(combiner) => Callee::Reduce(match combiner.operation() {
            Ok(op) if op.is_float_binary() => Combine::Float(site(Operation::Op(op))),
            Ok(op) => Combine::Binary(op),
            Err(Math(math)) => Combine::Float(site(Operation::Math(math))),
            Err(intrinsic) => Combine::Integer(integer::intrinsic(intrinsic)?),
        }),
        intrinsic => Callee::Integer(integer::intrinsic(intrinsic)?),
    })
}

fn rounding(function: &Function, metadata: Value) -> Option<Round> {
    let Detail::Template(pieces) = function.detail(metadata) else { return None };
    Some(match pieces[0].trim_matches(['!', '"']) {
        "round.tonearest" => Round::NearestTiesToEven,
        "round.tonearestaway" => Round::NearestTiesToAway,
        "round.downward" => Round::TowardNegative,
        "round.upward" => Round::TowardPositive,
        "round.towardzero" => Round::TowardZero,
        _ => return None,
    })
}
