//! Arithmetic written with Rust's operators, which builds IR as it runs. One formula serves scalars
//! and vectors of any width, and so gives both the same bits.

use std::cell::{Cell, RefCell};
use std::ops;

use super::instructions::Instructions;
use super::screen::Screen;
use crate::analysis::Facts;
use crate::float::{Float, FloatPredicate, Format, MathFn};
use crate::ir::{Builder, IntPredicate, Intrinsic, Op, Type, Value};

/// All that decides an expansion's bits, apart from the function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting {
    pub format: Format,
    pub instructions: Instructions,
    pub tier: Tier,
    pub max_ulp: f64,
    /// Whether polynomials are evaluated as trees, which wait less and work more than chains.
    pub favours_latency: bool,
    pub uses_tables: bool,
}

impl Setting {
    pub fn new(instructions: Instructions, format: Format, max_ulp: f64) -> Setting {
        let tier = Tier::Quick;
        Setting { format, instructions, tier, max_ulp, favours_latency: false, uses_tables: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// The shortest polynomials that `max_ulp` allows.
    Quick,
    /// Below 1 ULP.
    Faithful,
    /// Quick `double` code for a `float` result, with so many spare bits that pairs need no tail.
    Widened,
}

/// A builder, with its lifetimes hidden so that a formula's values need only one.
pub trait Code {
    fn lend(&self, work: &mut dyn FnMut(&mut Builder));
}

impl Code for RefCell<&mut Builder<'_, '_>> {
    fn lend(&self, work: &mut dyn FnMut(&mut Builder)) {
        work(&mut self.borrow_mut());
    }
}

/// Computes on values of one type.
pub struct Formula<'f> {
    pub setting: Setting,
    pub ty: Type,
    pub screen: &'f Screen,
    code: &'f dyn Code,
    bound: Cell<f64>,
}

/// A floating-point value. Each operator rounds once, and carries no fast-math flag.
#[derive(Clone, Copy)]
pub struct Real<'f> {
    pub formula: &'f Formula<'f>,
    pub value: Value,
    /// What the analysis knows, if this is an argument. It may spare a test, and never changes bits.
    pub facts: &'f Facts,
}

/// An integer, which wraps.
#[derive(Clone, Copy)]
pub struct Bits<'f> {
    pub formula: &'f Formula<'f>,
    pub value: Value,
}

#[derive(Clone, Copy)]
pub struct Test<'f> {
    pub formula: &'f Formula<'f>,
    pub value: Value,
}

impl<'f> Formula<'f> {
    /// `shape` is any type with the wanted number of lanes.
    pub fn new(code: &'f dyn Code, screen: &'f Screen, setting: Setting, shape: Type) -> Self {
        let ty = shape.with_scalar(Type::float(setting.format));
        Formula { setting, ty, screen, code, bound: Cell::new(0.0) }
    }

    /// One that builds in the same place.
    pub fn with_setting(&self, setting: Setting) -> Formula<'f> {
        Formula::new(self.code, self.screen, setting, self.ty)
    }

    pub fn build<T>(&self, work: impl FnOnce(&mut Builder) -> T) -> T {
        let mut work = Some(work);
        let mut result = None;
        self.code.lend(&mut |builder| result = work.take().map(|work| work(builder)));
        result.expect("the builder was lent")
    }

    /// The error in ULP that the steps so far can cause.
    pub fn bound(&self) -> f64 {
        self.bound.get()
    }

    pub fn spend(&self, ulp: f64) {
        self.bound.set(self.bound() + ulp);
    }

    /// `value`, rounded to the format.
    pub fn rounded(&self, value: f64) -> f64 {
        if self.setting.format == Format::Single { f64::from(value as f32) } else { value }
    }

    /// The encoding of `value`, rounded to the format.
    pub fn bits_of(&self, value: f64) -> i64 {
        Float::from_f64(self.setting.format, value).bits() as i64
    }

    pub fn real(&self, value: Value) -> Real<'_> {
        Real { formula: self, value, facts: &Facts::UNKNOWN }
    }

    pub fn bits(&self, value: Value) -> Bits<'_> {
        Bits { formula: self, value }
    }

    pub fn test(&self, value: Value) -> Test<'_> {
        Test { formula: self, value }
    }

    pub fn constant(&self, value: f64) -> Real<'_> {
        self.real(self.build(|builder| builder.f64_constant(self.ty, self.rounded(value))))
    }

    /// `x` of either format, in this one.
    pub fn converted<'a>(&'a self, x: Real<'a>) -> Real<'a> {
        let op = if self.setting.format == Format::Single { Op::FPTrunc } else { Op::FPExt };
        Real {
            facts: x.facts,
            ..self.real(self.build(|builder| builder.cast(op, x.value, self.ty)))
        }
    }
}

/// A value of a formula, or a number that becomes one like `other`.
pub trait Operand<T>: Copy {
    fn like(self, other: T) -> T;
}

impl<'f> Operand<Real<'f>> for Real<'f> {
    fn like(self, _: Real<'f>) -> Real<'f> {
        self
    }
}

impl<'f> Operand<Real<'f>> for f64 {
    fn like(self, other: Real<'f>) -> Real<'f> {
        other.formula.constant(self)
    }
}

impl<'f> Operand<Bits<'f>> for Bits<'f> {
    fn like(self, _: Bits<'f>) -> Bits<'f> {
        self
    }
}

impl<'f> Operand<Bits<'f>> for i64 {
    fn like(self, other: Bits<'f>) -> Bits<'f> {
        other.then(|builder| {
            let ty = builder.ty(other.value);
            builder.int_constant(ty, self.into())
        })
    }
}

impl<'f> Real<'f> {
    fn then(self, work: impl FnOnce(&mut Builder) -> Value) -> Self {
        self.formula.real(self.formula.build(work))
    }

    fn binary(self, op: Op, other: Self) -> Self {
        self.then(|builder| builder.binary(op, self.value, other.value))
    }

    /// Calls an intrinsic with `self` and `others`.
    pub fn call(self, intrinsic: impl Into<Intrinsic>, others: &[Self]) -> Self {
        let arguments: Vec<Value> = [self].iter().chain(others).map(|x| x.value).collect();
        self.then(|builder| builder.call_intrinsic(intrinsic, &arguments))
    }

    /// The number that it is in every lane, if it is a constant.
    pub fn as_constant(self) -> Option<f64> {
        self.formula.build(|builder| builder.as_float_splat(self.value)).map(Float::to_f64)
    }

    /// `self * factor + addend`, in one rounding if the target has FMA and in two if not.
    pub fn mul_add(self, factor: impl Operand<Self>, addend: impl Operand<Self>) -> Self {
        if self.formula.setting.instructions.has_fma {
            self.call(MathFn::Fma, &[factor.like(self), addend.like(self)])
        } else {
            self * factor + addend
        }
    }

    pub fn abs(self) -> Self {
        self.call(MathFn::Fabs, &[])
    }

    pub fn sqrt(self) -> Self {
        self.call(MathFn::Sqrt, &[])
    }

    pub fn with_sign_of(self, source: Self) -> Self {
        self.call(MathFn::Copysign, &[source])
    }

    /// Only the sign bit.
    pub fn sign(self) -> Bits<'f> {
        self.bits() & (-1 << self.formula.sign_bit())
    }

    /// Negated where `source` has its sign bit set.
    pub fn times_sign_of(self, source: Self) -> Self {
        (self.bits() ^ source.sign()).real()
    }

    pub fn bits(self) -> Bits<'f> {
        let integer = self.formula.ty.as_integer().expect("a float type");
        self.formula
            .bits(self.formula.build(|builder| builder.cast(Op::BitCast, self.value, integer)))
    }

    /// An ordered comparison with a NaN may raise the invalid exception.
    pub fn compare(self, predicate: FloatPredicate, other: impl Operand<Self>) -> Test<'f> {
        let other = other.like(self).value;
        self.formula.test(self.formula.build(|builder| builder.fcmp(predicate, self.value, other)))
    }

    pub fn below(self, other: impl Operand<Self>) -> Test<'f> {
        self.compare(FloatPredicate::Olt, other)
    }

    pub fn above(self, other: impl Operand<Self>) -> Test<'f> {
        self.compare(FloatPredicate::Ogt, other)
    }

    pub fn equals(self, other: impl Operand<Self>) -> Test<'f> {
        self.compare(FloatPredicate::Oeq, other)
    }

    pub fn is_nan(self) -> Test<'f> {
        self.compare(FloatPredicate::Uno, 0.0)
    }

    pub fn is_infinite(self) -> Test<'f> {
        self.abs().equals(f64::INFINITY)
    }

    /// Whether the sign bit is set.
    pub fn is_negative(self) -> Test<'f> {
        self.bits().below(0)
    }

    /// `special` where `case` holds.
    pub fn except(self, case: Test<'f>, special: impl Operand<Self>) -> Self {
        case.select(special.like(self), self)
    }

    /// The same, for a value that is computed with.
    pub fn replaced(self, case: Test<'f>, harmless: impl Operand<Self>) -> Self {
        self.except(case, harmless).fenced()
    }

    /// LLVM ignores exceptions. Without a fence it would move arithmetic into the select before
    /// it, onto the very lanes that the arithmetic must not see.
    pub fn fenced(self) -> Self {
        self.call(Intrinsic::ArithmeticFence, &[])
    }

    /// Zero where `case` does not hold.
    pub fn only_if(self, case: Test<'f>) -> Self {
        case.select(self, self.formula.constant(0.0))
    }
}

impl<'f> Bits<'f> {
    fn then(self, work: impl FnOnce(&mut Builder) -> Value) -> Self {
        self.formula.bits(self.formula.build(work))
    }

    fn binary(self, op: Op, other: Self) -> Self {
        self.then(|builder| builder.binary(op, self.value, other.value))
    }

    fn cast_to_real(self, op: Op) -> Real<'f> {
        let f = self.formula;
        f.real(f.build(|builder| builder.cast(op, self.value, f.ty)))
    }

    /// The value that these bits encode.
    pub fn real(self) -> Real<'f> {
        self.cast_to_real(Op::BitCast)
    }

    /// The value of this signed integer.
    pub fn converted(self) -> Real<'f> {
        self.cast_to_real(Op::SIToFP)
    }

    /// Truncated, or extended with `extension`.
    pub fn resized(self, extension: Op, width: u32) -> Self {
        let ty = self.formula.ty.with_scalar(Type::int(width));
        self.then(|builder| builder.resize(extension, self.value, ty))
    }

    pub fn shift_keeping_sign(self, count: i64) -> Self {
        self.binary(Op::AShr, count.like(self))
    }

    /// One of `llvm.smin` and its kin.
    pub fn extreme(self, intrinsic: Intrinsic, other: impl Operand<Self>) -> Self {
        let other = other.like(self).value;
        self.then(|builder| builder.call_intrinsic(intrinsic, &[self.value, other]))
    }

    pub fn compare(self, predicate: IntPredicate, other: impl Operand<Self>) -> Test<'f> {
        let other = other.like(self).value;
        self.formula.test(self.formula.build(|builder| builder.icmp(predicate, self.value, other)))
    }

    /// As signed integers.
    pub fn below(self, other: impl Operand<Self>) -> Test<'f> {
        self.compare(IntPredicate::Slt, other)
    }

    pub fn is_odd(self) -> Test<'f> {
        (self << self.formula.sign_bit()).below(0)
    }
}

impl<'f> Test<'f> {
    fn choose(self, if_true: Value, if_false: Value) -> Value {
        self.formula.build(|builder| builder.select(self.value, if_true, if_false))
    }

    pub fn select(self, if_true: Real<'f>, if_false: Real<'f>) -> Real<'f> {
        if_true.formula.real(self.choose(if_true.value, if_false.value))
    }

    pub fn select_bits(self, if_true: Bits<'f>, if_false: Bits<'f>) -> Bits<'f> {
        self.formula.bits(self.choose(if_true.value, if_false.value))
    }

    pub fn select_constant(self, if_true: f64, if_false: f64) -> Real<'f> {
        self.select(self.formula.constant(if_true), self.formula.constant(if_false))
    }

    fn as_bits(self) -> Bits<'f> {
        self.formula.bits(self.value)
    }
}

impl ops::BitAnd for Test<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.formula.test((self.as_bits() & other.as_bits()).value)
    }
}

impl ops::BitOr for Test<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.formula.test((self.as_bits() | other.as_bits()).value)
    }
}

impl ops::Not for Test<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.formula.test((self.as_bits() ^ -1).value)
    }
}

impl ops::Neg for Real<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.then(|builder| builder.unary(Op::FNeg, self.value))
    }
}

macro_rules! operators {
    ($value:ident with $number:ty: $($name:ident $method:ident $op:ident),*) => {$(
        impl<'f, T: Operand<$value<'f>>> ops::$name<T> for $value<'f> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Op::$op, other.like(self))
            }
        }

        impl<'f> ops::$name<$value<'f>> for $number {
            type Output = $value<'f>;

            fn $method(self, other: $value<'f>) -> $value<'f> {
                $value::binary(self.like(other), Op::$op, other)
            }
        }
    )*};
}

operators!(Real with f64: Add add FAdd, Sub sub FSub, Mul mul FMul, Div div FDiv);
operators!(Bits with i64: Add add Add, Sub sub Sub, Mul mul Mul, Shl shl Shl, Shr shr LShr);
operators!(Bits with i64: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
