//! The table of LLVM's intrinsics: their names, types and properties.

use std::ops::RangeInclusive;

use super::{Combiner, Function, Value};
use crate::float::{MathFn, Shape};

/// Where a type comes from, for the result and for the suffixes of an overloaded name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Typed {
    Void,
    /// The type of this argument.
    Like(usize),
    /// The type of the last argument.
    Last,
    /// One lane of the last argument.
    Lane,
    /// An `i1` for each lane of the first argument.
    Mask,
    /// An `i32` for each lane of the first argument.
    Exponent,
    /// A struct of the first argument's type and another.
    Pair(&'static Typed),
    /// The result, whose type the caller chooses.
    Chosen,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    struct Traits: u8 {
        const PURE = 1;
        const MARKER = 1 << 1;
        const COMMUTES = 1 << 2;
    }
}

pub(super) struct Row {
    pub arity: RangeInclusive<usize>,
    pub result: Typed,
    pub overloads: &'static [Typed],
    traits: Traits,
    lanewise: usize,
}

macro_rules! intrinsics {
    ($($variant:ident $name:literal $arity:expr, $result:expr, $overloads:expr, $lanewise:literal $($traits:ident)*;)*) => {
        /// A function that LLVM itself defines.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic {
            /// Of a math function for which [`Intrinsic::since`] has an answer.
            Math(MathFn),
            /// `llvm.vector.reduce.*`.
            Reduce(Combiner),
            $(#[doc = concat!("`llvm.", $name, "`")] $variant,)*
            /// `llvm.experimental.constrained.*`.
            Constrained,
            /// One whose meaning is tied to the function that holds it.
            OfFrame,
            /// One that the table lacks, or that is called with the wrong number of arguments.
            Other,
        }

        impl Intrinsic {
            #[cfg(test)]
            const LISTED: &[Intrinsic] = &[$(Intrinsic::$variant),*];

            fn listed(name: &str) -> Option<Intrinsic> {
                match name {
                    $($name => Some(Intrinsic::$variant),)*
                    _ => name.parse().ok().map(Intrinsic::Reduce),
                }
            }

            pub(super) fn row(self) -> Row {
                use Typed::*;
                match self {
                    Intrinsic::Math(function) => math_row(function),
                    Intrinsic::Reduce(combiner) => reduction_row(combiner),
                    $(Intrinsic::$variant => Row {
                        arity: $arity,
                        result: $result,
                        overloads: &$overloads,
                        traits: Traits::empty() $(| Traits::$traits)*,
                        lanewise: $lanewise,
                    },)*
                    Intrinsic::Constrained | Intrinsic::OfFrame | Intrinsic::Other => Row {
                        arity: 0..=usize::MAX,
                        result: Chosen,
                        overloads: &[],
                        traits: Traits::empty(),
                        lanewise: 0,
                    },
                }
            }

            /// The name, without `llvm.` and without suffixes.
            pub fn base_name(self) -> &'static str {
                match self {
                    Intrinsic::Math(function) => math_name(function),
                    Intrinsic::Reduce(combiner) => combiner.into(),
                    $(Intrinsic::$variant => $name,)*
                    Intrinsic::Constrained => "experimental.constrained",
                    Intrinsic::OfFrame | Intrinsic::Other => "?",
                }
            }
        }
    };
}

// Name; arguments, in all dialects; result; overloads; arguments that work lane by lane; traits.
intrinsics! {
    Abs "abs" 2..=2, Like(0), [Like(0)], 1 PURE;
    SMin "smin" 2..=2, Like(0), [Like(0)], 2 PURE COMMUTES;
    SMax "smax" 2..=2, Like(0), [Like(0)], 2 PURE COMMUTES;
    UMin "umin" 2..=2, Like(0), [Like(0)], 2 PURE COMMUTES;
    UMax "umax" 2..=2, Like(0), [Like(0)], 2 PURE COMMUTES;
    SCmp "scmp" 2..=2, Chosen, [Chosen, Like(0)], 2 PURE;
    UCmp "ucmp" 2..=2, Chosen, [Chosen, Like(0)], 2 PURE;
    Ctpop "ctpop" 1..=1, Like(0), [Like(0)], 1 PURE;
    Ctlz "ctlz" 2..=2, Like(0), [Like(0)], 1 PURE;
    Cttz "cttz" 2..=2, Like(0), [Like(0)], 1 PURE;
    Bswap "bswap" 1..=1, Like(0), [Like(0)], 1 PURE;
    BitReverse "bitreverse" 1..=1, Like(0), [Like(0)], 1 PURE;
    Fshl "fshl" 3..=3, Like(0), [Like(0)], 3 PURE;
    Fshr "fshr" 3..=3, Like(0), [Like(0)], 3 PURE;
    SAddSat "sadd.sat" 2..=2, Like(0), [Like(0)], 2 PURE COMMUTES;
    UAddSat "uadd.sat" 2..=2, Like(0), [Like(0)], 2 PURE COMMUTES;
    SSubSat "ssub.sat" 2..=2, Like(0), [Like(0)], 2 PURE;
    USubSat "usub.sat" 2..=2, Like(0), [Like(0)], 2 PURE;
    SAddOverflow "sadd.with.overflow" 2..=2, Pair(&Mask), [Like(0)], 0 PURE COMMUTES;
    UAddOverflow "uadd.with.overflow" 2..=2, Pair(&Mask), [Like(0)], 0 PURE COMMUTES;
    SSubOverflow "ssub.with.overflow" 2..=2, Pair(&Mask), [Like(0)], 0 PURE;
    USubOverflow "usub.with.overflow" 2..=2, Pair(&Mask), [Like(0)], 0 PURE;
    SMulOverflow "smul.with.overflow" 2..=2, Pair(&Mask), [Like(0)], 0 PURE COMMUTES;
    UMulOverflow "umul.with.overflow" 2..=2, Pair(&Mask), [Like(0)], 0 PURE COMMUTES;

    IsFpClass "is.fpclass" 2..=2, Mask, [Like(0)], 1 PURE;
    FpToSiSat "fptosi.sat" 1..=1, Chosen, [Chosen, Like(0)], 1 PURE;
    FpToUiSat "fptoui.sat" 1..=1, Chosen, [Chosen, Like(0)], 1 PURE;
    FpTruncRound "fptrunc.round" 2..=2, Chosen, [Chosen, Like(0)], 0 PURE;
    ArithmeticFence "arithmetic.fence" 1..=1, Like(0), [Like(0)], 1 PURE;

    VectorReverse "vector.reverse" 1..=1, Like(0), [Like(0)], 0 PURE;
    VScale "vscale" 0..=0, Chosen, [Chosen], 0 PURE;
    // Until LLVM 22, an argument after the address gave its alignment.
    MaskedLoad "masked.load" 3..=4, Last, [Last, Like(0)], 0;
    MaskedGather "masked.gather" 3..=4, Last, [Last, Like(0)], 0;
    MaskedStore "masked.store" 3..=4, Void, [Like(0), Like(1)], 0;
    MaskedScatter "masked.scatter" 3..=4, Void, [Like(0), Like(1)], 0;

    Memcpy "memcpy" 4..=4, Void, [Like(0), Like(1), Like(2)], 0;
    MemcpyInline "memcpy.inline" 4..=4, Void, [Like(0), Like(1), Like(2)], 0;
    Memmove "memmove" 4..=4, Void, [Like(0), Like(1), Like(2)], 0;
    Memset "memset" 4..=4, Void, [Like(0), Like(2)], 0;
    MemsetInline "memset.inline" 4..=4, Void, [Like(0), Like(2)], 0;
    VaStart "va_start" 1..=1, Void, [Like(0)], 0;
    VaEnd "va_end" 1..=1, Void, [Like(0)], 0;

    Expect "expect" 2..=2, Like(0), [Like(0)], 0 PURE;
    ExpectWithProbability "expect.with.probability" 3..=3, Like(0), [Like(0)], 0 PURE;
    SsaCopy "ssa.copy" 1..=1, Like(0), [Like(0)], 0 PURE;
    ObjectSize "objectsize" 4..=4, Chosen, [Chosen, Like(0)], 0 PURE;
    Assume "assume" 1..=1, Void, [], 0 MARKER;
    // Until LLVM 22, a size came first.
    LifetimeStart "lifetime.start" 1..=2, Void, [Last], 0 MARKER;
    LifetimeEnd "lifetime.end" 1..=2, Void, [Last], 0 MARKER;
    InvariantStart "invariant.start" 2..=2, Chosen, [Last], 0 MARKER;
    InvariantEnd "invariant.end" 3..=3, Void, [Last], 0 MARKER;
    NoAliasScope "experimental.noalias.scope.decl" 1..=1, Void, [], 0 MARKER;
    SideEffect "sideeffect" 0..=0, Void, [], 0 MARKER;
    DoNothing "donothing" 0..=0, Void, [], 0 MARKER;
    DbgDeclare "dbg.declare" 3..=3, Void, [], 0 MARKER;
    DbgValue "dbg.value" 3..=3, Void, [], 0 MARKER;
    DbgLabel "dbg.label" 1..=1, Void, [], 0 MARKER;
    DbgAddr "dbg.addr" 3..=3, Void, [], 0 MARKER;
    DbgAssign "dbg.assign" 6..=6, Void, [], 0 MARKER;

    X86DoubleReciprocals "x86.avx512.rcp14.pd.512" 3..=3, Like(0), [], 0 PURE;
    StoreMxcsr "x86.sse.stmxcsr" 1..=1, Void, [], 0;
    GetFpcr "aarch64.get.fpcr" 0..=0, Chosen, [], 0;
    X86Permute8 "x86.avx2.permps" 2..=2, Like(0), [], 0 PURE;
    X86Permute16 "x86.avx512.vpermi2var.pd.512" 3..=3, Like(0), [], 0 PURE;
    X86Permute32 "x86.avx512.vpermi2var.ps.512" 3..=3, Like(0), [], 0 PURE;
    X86ScaleFloats "x86.avx512.mask.scalef.ps.512" 5..=5, Like(0), [], 0 PURE;
    X86ScaleDoubles "x86.avx512.mask.scalef.pd.512" 5..=5, Like(0), [], 0 PURE;
    X86FloatExponents "x86.avx512.mask.getexp.ps.512" 4..=4, Like(0), [], 0 PURE;
    X86DoubleExponents "x86.avx512.mask.getexp.pd.512" 4..=4, Like(0), [], 0 PURE;
    X86FloatRoots "x86.avx512.rsqrt14.ps.512" 3..=3, Like(0), [], 0 PURE;
    X86DoubleRoots "x86.avx512.rsqrt14.pd.512" 3..=3, Like(0), [], 0 PURE;
    X86FloatRoot "x86.avx512.rsqrt14.ss" 4..=4, Like(0), [], 0 PURE;
    X86DoubleRoot "x86.avx512.rsqrt14.sd" 4..=4, Like(0), [], 0 PURE;

    AmdRcp "amdgcn.rcp" 1..=1, Like(0), [Like(0)], 0 PURE;
    AmdRsq "amdgcn.rsq" 1..=1, Like(0), [Like(0)], 0 PURE;
    AmdSqrt "amdgcn.sqrt" 1..=1, Like(0), [Like(0)], 0 PURE;
    AmdFract "amdgcn.fract" 1..=1, Like(0), [Like(0)], 0 PURE;
    AmdClass "amdgcn.class" 2..=2, Mask, [Like(0)], 0 PURE;
    AmdFrexpMant "amdgcn.frexp.mant" 1..=1, Like(0), [Like(0)], 0 PURE;
    AmdFrexpExp "amdgcn.frexp.exp" 1..=1, Chosen, [Chosen, Like(0)], 0 PURE;
    AmdFdivFast "amdgcn.fdiv.fast" 2..=2, Like(0), [], 0 PURE;
    AmdFmadFtz "amdgcn.fmad.ftz" 3..=3, Like(0), [Like(0)], 0 PURE;
    AmdMulI24 "amdgcn.mul.i24" 2..=2, Chosen, [Chosen], 0 PURE COMMUTES;
    AmdMulU24 "amdgcn.mul.u24" 2..=2, Chosen, [Chosen], 0 PURE COMMUTES;
    AmdWorkItemX "amdgcn.workitem.id.x" 0..=0, Chosen, [], 0 PURE;
    AmdWorkItemY "amdgcn.workitem.id.y" 0..=0, Chosen, [], 0 PURE;
    AmdWorkItemZ "amdgcn.workitem.id.z" 0..=0, Chosen, [], 0 PURE;
    AmdMbcntLo "amdgcn.mbcnt.lo" 2..=2, Like(0), [], 0;
    AmdMbcntHi "amdgcn.mbcnt.hi" 2..=2, Like(0), [], 0;
    AmdReadFirstLane "amdgcn.readfirstlane" 1..=1, Like(0), [Like(0)], 0;
    AmdReadLane "amdgcn.readlane" 2..=2, Like(0), [Like(0)], 0;
    AmdBallot "amdgcn.ballot" 1..=1, Chosen, [Chosen], 0;
}

/// How the names of [`Intrinsic::OfFrame`] start.
#[rustfmt::skip]
const OF_FRAME: [&str; 13] = [
    "addressofreturnaddress", "coro.", "eh.", "experimental.convergence.", "experimental.deoptimize",
    "frameaddress", "icall.branch.funnel", "instrprof.", "localescape", "pseudoprobe",
    "returnaddress", "sponentry", "stacksave",
];

fn math_name(function: MathFn) -> &'static str {
    match function {
        MathFn::Fmin => "minnum",
        MathFn::Fmax => "maxnum",
        _ => function.name(),
    }
}

fn math_row(function: MathFn) -> Row {
    use Typed::*;
    let arity = function.shape().arity();
    let (result, overloads, lanewise): (_, &[_], _) = match function.shape() {
        Shape::Unary | Shape::Binary | Shape::Ternary => (Like(0), &[Like(0)], arity),
        Shape::Scaled if function == MathFn::Powi => (Like(0), &[Like(0), Like(1)], 1),
        Shape::Scaled => (Like(0), &[Like(0), Like(1)], 2),
        Shape::ToInteger => (Chosen, &[Chosen, Like(0)], 1),
        Shape::WithFloat => (Pair(&Like(0)), &[Like(0)], 0),
        Shape::WithInteger | Shape::BinaryWithInteger => (Pair(&Exponent), &[Like(0), Exponent], 0),
    };
    let mut traits = Traits::PURE;
    traits.set(Traits::COMMUTES, function.commutes());
    Row { arity: arity..=arity, result, overloads, traits, lanewise }
}

fn reduction_row(combiner: Combiner) -> Row {
    let arity = 1 + usize::from(combiner.rounds());
    Row {
        arity: arity..=arity,
        result: Typed::Lane,
        overloads: &[Typed::Last],
        traits: Traits::PURE,
        lanewise: 0,
    }
}

impl From<MathFn> for Intrinsic {
    fn from(function: MathFn) -> Intrinsic {
        Intrinsic::Math(function)
    }
}

impl Intrinsic {
    /// What a symbol names, whatever its suffixes. `None` unless it starts with `llvm.`.
    pub fn named(symbol: &str) -> Option<Intrinsic> {
        let mut name = symbol.strip_prefix("llvm.")?;
        if let Some(function) = Intrinsic::math_named(name.split('.').next()?) {
            return Some(Intrinsic::Math(function));
        }
        if name.starts_with("experimental.constrained.") {
            return Some(Intrinsic::Constrained);
        }
        if OF_FRAME.iter().any(|start| name.starts_with(start)) {
            return Some(Intrinsic::OfFrame);
        }
        // Every type that is spelled as a suffix has a digit, and so `memcpy.inline` is no `memcpy`.
        loop {
            match (Intrinsic::listed(name), name.rsplit_once('.')) {
                (Some(intrinsic), _) => return Some(intrinsic),
                (_, Some((rest, suffix))) if suffix.contains(|c: char| c.is_ascii_digit()) => {
                    name = rest;
                }
                _ => return Some(Intrinsic::Other),
            }
        }
    }

    /// The math function that LLVM calls `word`, such as `minnum`.
    pub fn math_named(word: &str) -> Option<MathFn> {
        let mut functions = word.parse().into_iter().chain([MathFn::Fmin, MathFn::Fmax]);
        functions.find(|&it| math_name(it) == word && Intrinsic::Math(it).since().is_some())
    }

    /// The first LLVM that has it, counted from 15, the oldest that binade writes for.
    pub fn since(self) -> Option<u32> {
        use MathFn::*;
        Some(match self {
            Intrinsic::Math(function) => match function {
                Fabs | Copysign | Canonicalize | Floor | Ceil | Trunc | Round | Roundeven
                | Rint | Nearbyint | Lround | Llround | Lrint | Llrint | Fmin | Fmax | Minimum
                | Maximum | Fma | Fmuladd | Sqrt | Exp | Exp2 | Log | Log2 | Log10 | Pow | Powi
                | Sin | Cos => 15,
                Ldexp | Frexp => 17,
                Exp10 => 18,
                Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh => 19,
                Minimumnum | Maximumnum | Atan2 | Sincos => 20,
                Modf => 21,
                _ => return None,
            },
            Intrinsic::Reduce(Combiner::FMinimum | Combiner::FMaximum) => 17,
            Intrinsic::SCmp | Intrinsic::UCmp | Intrinsic::VectorReverse => 19,
            Intrinsic::OfFrame | Intrinsic::Other => return None,
            _ => 15,
        })
    }

    /// Whether it only computes its result. LLVM knows this, so people leave the attributes out.
    pub fn is_pure(self) -> bool {
        self.row().traits.contains(Traits::PURE)
    }

    /// Whether it only informs the optimizer, and becomes no code.
    pub fn is_marker(self) -> bool {
        self.row().traits.contains(Traits::MARKER)
    }

    pub fn is_debug(self) -> bool {
        use Intrinsic::*;
        matches!(self, DbgDeclare | DbgValue | DbgAssign | DbgLabel | DbgAddr)
    }

    pub fn is_lifetime_marker(self) -> bool {
        matches!(self, Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)
    }

    /// Whether exchanging the first two arguments keeps the result.
    pub fn commutes(self) -> bool {
        self.row().traits.contains(Traits::COMMUTES)
    }

    /// How many of its first arguments become vectors in its vector form. The others stay scalars,
    /// the same for all lanes. It has no such form if this is 0.
    pub fn lanewise_arguments(self) -> usize {
        self.row().lanewise
    }
}

impl Function<'_> {
    /// The intrinsic that `call` calls. Its number of arguments is checked, but not their types.
    pub fn intrinsic(&self, call: Value) -> Option<Intrinsic> {
        let intrinsic = self.global(self.callee(call)?).intrinsic?;
        let fits = intrinsic.row().arity.contains(&self.call_arguments(call).len());
        Some(if fits { intrinsic } else { Intrinsic::Other })
    }

    pub fn calls(&self, call: Value, intrinsic: impl Into<Intrinsic>) -> bool {
        self.intrinsic(call) == Some(intrinsic.into())
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn every_name_reads_back_with_and_without_suffixes() {
        let math = MathFn::iter().map(Intrinsic::Math).filter(|it| it.since().is_some());
        let reductions = Combiner::iter().map(Intrinsic::Reduce);
        for intrinsic in Intrinsic::LISTED.iter().copied().chain(math).chain(reductions) {
            for suffixes in ["", ".v4f32.p0"] {
                let symbol = format!("llvm.{}{suffixes}", intrinsic.base_name());
                assert_eq!(Intrinsic::named(&symbol), Some(intrinsic));
            }
        }
    }

    #[test]
    fn a_longer_name_is_another_intrinsic() {
        for symbol in ["llvm.memcpy.element.unordered.atomic.p0.p0.i32", "llvm.fmin.f32", "llvm."] {
            assert_eq!(Intrinsic::named(symbol), Some(Intrinsic::Other));
        }
        assert_eq!(Intrinsic::named("sqrt"), None);
    }
}
