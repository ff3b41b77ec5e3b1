//! Opcodes, and what an instruction holds besides its operands.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::{Attachments, Attributes, Constant, Integer, Type};
use crate::float::{FastMath, FloatPredicate};

/// What a value is. Operands are in the order of the text unless noted; blocks are labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum Op {
    #[strum(disabled)] Argument,
    #[strum(disabled)] Constant,
    #[strum(disabled)] Label,
    /// A `metadata` argument. Its operands are not uses.
    #[strum(disabled)] Metadata,
    /// Used, but not yet defined.
    #[strum(disabled)] Pending,
    /// A `#dbg_` record or a call to `llvm.dbg.*`. Its operands are not uses.
    #[strum(disabled)] Debug,
    /// An instruction of some later LLVM, which may do anything.
    #[strum(disabled)] Unknown,

    FNeg, FAdd, FSub, FMul, FDiv, FRem, FCmp,
    Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor, ICmp,
    Trunc, ZExt, SExt, FPTrunc, FPExt, FPToUI, FPToSI, UIToFP, SIToFP,
    PtrToInt, PtrToAddr, IntToPtr, BitCast, AddrSpaceCast,
    ExtractElement, InsertElement, ShuffleVector, ExtractValue, InsertValue,
    Select, Freeze, GetElementPtr,
    /// Pairs of a value and a label.
    Phi,
    /// The count, if one was written.
    Alloca,
    Load, Store, Fence, CmpXchg, AtomicRmw,
    #[strum(serialize = "va_arg")] VaArg,
    /// The callee, the arguments, the operands of bundles; then labels for the next two.
    Call, Invoke, CallBr,
    LandingPad, CatchPad, CleanupPad,
    /// `Switch` has its value, the default label, and pairs of a constant and a label.
    Ret, Br, Switch, IndirectBr, Resume, CatchSwitch, CatchRet, CleanupRet, Unreachable,
}

impl Op {
    /// The keyword of an instruction that binade knows.
    pub fn name(self) -> &'static str {
        match self {
            Op::Argument
            | Op::Constant
            | Op::Label
            | Op::Metadata
            | Op::Pending
            | Op::Debug
            | Op::Unknown => "?",
            _ => self.into(),
        }
    }

    pub fn is_float_binary(self) -> bool {
        matches!(self, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem)
    }

    pub fn is_int_binary(self) -> bool {
        (Op::Add as u8..=Op::Xor as u8).contains(&(self as u8))
    }

    pub fn is_binary(self) -> bool {
        self.is_float_binary() || self.is_int_binary()
    }

    pub fn is_int_division(self) -> bool {
        matches!(self, Op::UDiv | Op::SDiv | Op::URem | Op::SRem)
    }

    pub fn is_cast(self) -> bool {
        (Op::Trunc as u8..=Op::AddrSpaceCast as u8).contains(&(self as u8))
    }

    pub fn is_call(self) -> bool {
        matches!(self, Op::Call | Op::Invoke | Op::CallBr)
    }

    pub fn is_terminator(self) -> bool {
        self as u8 >= Op::Ret as u8 || matches!(self, Op::Invoke | Op::CallBr)
    }

    /// Whether it must be the first instruction of its block, after the phis.
    pub fn is_pad(self) -> bool {
        matches!(self, Op::LandingPad | Op::CatchPad | Op::CleanupPad | Op::CatchSwitch)
    }

    /// Whether its operands count as used.
    #[inline]
    pub fn has_uses(self) -> bool {
        !matches!(self, Op::Debug | Op::Metadata | Op::Constant)
    }

    pub fn commutes(self) -> bool {
        matches!(self, Op::FAdd | Op::FMul | Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor)
    }

    /// Whether its result depends on its operands alone, and it has no other effect.
    pub fn is_arithmetic(self) -> bool {
        (Op::FNeg as u8..=Op::GetElementPtr as u8).contains(&(self as u8))
    }
}

bitflags::bitflags! {
    /// The keywords after an opcode that are no fast-math flags.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const INBOUNDS = 1;
        const NUSW = 1 << 1;
        const NUW = 1 << 2;
        const NSW = 1 << 3;
        const EXACT = 1 << 4;
        const DISJOINT = 1 << 5;
        const NNEG = 1 << 6;
        const SAMESIGN = 1 << 7;
        const ATOMIC = 1 << 8;
        const VOLATILE = 1 << 9;
        const INALLOCA = 1 << 10;
        const SWIFTERROR = 1 << 11;
    }
}

impl Flags {
    const KEYWORDS: [&str; 12] = [
        "inbounds",
        "nusw",
        "nuw",
        "nsw",
        "exact",
        "disjoint",
        "nneg",
        "samesign",
        "atomic",
        "volatile",
        "inalloca",
        "swifterror",
    ];

    /// Those that `op` can carry.
    pub fn allowed_on(op: Op) -> Flags {
        match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => Flags::NUW | Flags::NSW,
            Op::UDiv | Op::SDiv | Op::LShr | Op::AShr => Flags::EXACT,
            Op::Or => Flags::DISJOINT,
            Op::ZExt | Op::UIToFP => Flags::NNEG,
            Op::ICmp => Flags::SAMESIGN,
            Op::GetElementPtr => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            Op::Load | Op::Store => Flags::ATOMIC | Flags::VOLATILE,
            Op::Alloca => Flags::INALLOCA | Flags::SWIFTERROR,
            _ => Flags::empty(),
        }
    }

    pub fn from_keyword(word: &str) -> Option<Flags> {
        Flags::from_bits(1 << Self::KEYWORDS.iter().position(|keyword| *keyword == word)?)
    }

    pub fn keywords(self) -> impl Iterator<Item = &'static str> {
        self.iter().map(|flag| Self::KEYWORDS[flag.bits().trailing_zeros() as usize])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum IntPredicate { Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle }

impl IntPredicate {
    pub fn is_signed(self) -> bool {
        self as u8 >= IntPredicate::Sgt as u8
    }

    pub fn holds(self, left: Integer, right: Integer) -> bool {
        use IntPredicate::*;
        let ordering = if self.is_signed() {
            left.signed().cmp(&right.signed())
        } else {
            left.unsigned().cmp(&right.unsigned())
        };
        match ordering {
            Ordering::Equal => matches!(self, Eq | Uge | Ule | Sge | Sle),
            Ordering::Less => matches!(self, Ne | Ult | Ule | Slt | Sle),
            Ordering::Greater => matches!(self, Ne | Ugt | Uge | Sgt | Sge),
        }
    }

    /// True exactly when `self` is false.
    pub fn inverse(self) -> IntPredicate {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }
}

/// An instruction without its operands and its place.
#[derive(Clone, Debug)]
pub struct Instruction<'m> {
    pub op: Op,
    pub ty: Type,
    pub fast_math: FastMath,
    pub flags: Flags,
    pub detail: Detail<'m>,
    pub attachments: Attachments<'m>,
}

impl<'m> Instruction<'m> {
    pub fn new(op: Op, ty: Type) -> Instruction<'m> {
        Instruction::with_detail(op, ty, Detail::None)
    }

    pub fn with_detail(op: Op, ty: Type, detail: Detail<'m>) -> Instruction<'m> {
        Instruction {
            op,
            ty,
            fast_math: Default::default(),
            flags: Default::default(),
            detail,
            attachments: Default::default(),
        }
    }
}

/// What only some kinds of value have.
#[derive(Clone, Debug, PartialEq)]
pub enum Detail<'m> {
    None,
    /// An argument's position, or a label's block.
    Index(u32),
    Constant(Constant<'m>),
    FloatPredicate(FloatPredicate),
    IntPredicate(IntPredicate),
    /// The type that `getelementptr` steps through.
    Source(Type),
    /// Of `extractvalue` and `insertvalue`.
    Indices(SmallVec<[u32; 4]>),
    /// An alignment of 0 was not written.
    Alloca {
        allocated: Type,
        align: u64,
    },
    /// Of `load` and `store`. `ordering` is the scope and ordering of an atomic one.
    Access {
        align: u64,
        ordering: &'m str,
    },
    Call(Box<Call<'m>>),
    /// The text before, between and after the operands, for what no pass takes apart.
    Template(Box<[&'m str]>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call<'m> {
    pub tail: Tail,
    /// Empty for C's.
    pub convention: &'m str,
    pub result_attributes: Attributes<'m>,
    /// The function type, where it was written out, as it must be for a variadic callee.
    pub signature: Option<Type>,
    /// One for each argument.
    pub argument_attributes: SmallVec<[Attributes<'m>; 3]>,
    /// The arguments of a `musttail` call end in `...`.
    pub forwards_varargs: bool,
    pub attributes: Attributes<'m>,
    pub bundles: Vec<Bundle<'m>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(clippy::enum_variant_names, reason = "these are the keywords")]
pub enum Tail {
    #[default]
    None,
    Tail,
    MustTail,
    NoTail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bundle<'m> {
    /// With its quotes.
    pub tag: &'m str,
    pub operand_count: usize,
}
