//! Straight-line arithmetic, written with Rust's operators and kept apart from any function, so
//! that an expansion can be priced, or given up, before the IR changes.

use std::cell::{Cell, RefCell};
use std::ops;

use smallvec::SmallVec;

use super::interval::Interval;
use crate::float::{Class, Float, FloatPredicate, Format, MathFn};
use crate::ir::{Builder, IntPredicate, Op, Type, Value};

/// What an expansion may assume, and what it must achieve.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub format: Format,
    pub has_fma: bool,
    /// Whether the first argument may be a subnormal that does not count as zero.
    pub meets_subnormals: bool,
    /// The classes of result that must come out right.
    pub results: Class,
    pub signed_zeros: bool,
    pub max_ulp: f64,
}

/// Computes on values of one format, and on integers of the same width.
pub struct Formula {
    pub setting: Setting,
    nodes: RefCell<Vec<Node>>,
    bound: Cell<f64>,
}

struct Node {
    step: Step,
    operands: SmallVec<[usize; 3]>,
}

#[derive(Clone, Copy)]
enum Step {
    Input(usize),
    Real(f64),
    Bits(i64),
    Negate,
    Binary(Op),
    Intrinsic(MathFn),
    Compare(FloatPredicate),
    SignBit,
    Select,
    ToBits,
    ToReal(Op),
}

/// A floating-point value. Each operator rounds once, and carries no fast-math flag.
#[derive(Clone, Copy)]
pub struct Real<'f> {
    pub formula: &'f Formula,
    pub range: Interval,
    node: usize,
}

/// An integer as wide as the format, which wraps.
#[derive(Clone, Copy)]
pub struct Bits<'f> {
    formula: &'f Formula,
    node: usize,
}

/// A condition. Where intervals decide it, it costs nothing.
#[derive(Clone, Copy)]
pub enum Test<'f> {
    Known(bool),
    Computed(Bits<'f>),
}

impl Formula {
    pub fn new(setting: Setting) -> Formula {
        Formula { setting, nodes: RefCell::default(), bound: Cell::new(0.0) }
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

    pub fn input(&self, index: usize, range: Interval) -> Real<'_> {
        self.real(Step::Input(index), &[], range)
    }

    pub fn constant(&self, value: f64) -> Real<'_> {
        let value = self.rounded(value);
        self.real(Step::Real(value), &[], Interval::point(value))
    }

    /// The encoding of `value`, rounded to the format.
    pub fn bits_of(&self, value: f64) -> i64 {
        Float::from_f64(self.setting.format, value).bits() as i64
    }

    fn bits(&self, step: Step, operands: &[usize]) -> Bits<'_> {
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(Node { step, operands: operands.into() });
        Bits { formula: self, node: nodes.len() - 1 }
    }

    fn real(&self, step: Step, operands: &[usize], range: Interval) -> Real<'_> {
        let range = range.map(|end| self.rounded(end));
        Real { formula: self, range, node: self.bits(step, operands).node }
    }

    /// For each node, whether `results` depend on it.
    fn needed(&self, results: &[usize]) -> Vec<bool> {
        let nodes = self.nodes.borrow();
        let mut needed = vec![false; nodes.len()];
        results.iter().for_each(|&result| needed[result] = true);
        for (index, node) in nodes.iter().enumerate().rev() {
            if needed[index] {
                node.operands.iter().for_each(|&operand| needed[operand] = true);
            }
        }
        needed
    }

    /// How many instructions `results` take, apart from casts of bits, which are free.
    pub fn operations(&self, results: &[usize]) -> usize {
        let is_free = |step| {
            matches!(
                step,
                Step::Input(_)
                    | Step::Real(_)
                    | Step::Bits(_)
                    | Step::ToBits
                    | Step::ToReal(Op::BitCast)
            )
        };
        let nodes = self.nodes.borrow();
        nodes
            .iter()
            .zip(self.needed(results))
            .filter(|(node, needed)| *needed && !is_free(node.step))
            .count()
    }

    /// Builds the steps that `results` need, on values of type `ty`, which may be a vector.
    pub fn emit(
        &self,
        builder: &mut Builder,
        ty: Type,
        inputs: [Value; 2],
        results: &[usize],
    ) -> Vec<Value> {
        let (nodes, needed) = (self.nodes.borrow(), self.needed(results));
        let mut values: Vec<Option<Value>> = Vec::with_capacity(nodes.len());
        for (node, needed) in nodes.iter().zip(needed) {
            let operands: SmallVec<[Value; 3]> =
                node.operands.iter().filter_map(|&operand| values[operand]).collect();
            values.push(needed.then(|| node.step.emit(builder, ty, inputs, &operands)));
        }
        results.iter().filter_map(|&result| values[result]).collect()
    }
}

impl Step {
    fn emit(
        self,
        builder: &mut Builder,
        ty: Type,
        inputs: [Value; 2],
        operands: &[Value],
    ) -> Value {
        let integer = ty.as_integer().expect("a float type");
        match self {
            Step::Input(index) => inputs[index],
            Step::Real(value) => builder.f64_constant(ty, value),
            Step::Bits(value) => builder.int_constant(integer, value.into()),
            Step::Negate => builder.unary(Op::FNeg, operands[0]),
            Step::Binary(op) => builder.binary(op, operands[0], operands[1]),
            Step::Intrinsic(name) => builder.call_intrinsic(name, operands),
            Step::Compare(predicate) => builder.fcmp(predicate, operands[0], operands[1]),
            Step::SignBit => {
                let zero = builder.zero(integer);
                builder.icmp(IntPredicate::Slt, operands[0], zero)
            }
            Step::Select => builder.select(operands[0], operands[1], operands[2]),
            Step::ToBits => builder.cast(Op::BitCast, operands[0], integer),
            Step::ToReal(op) => builder.cast(op, operands[0], ty),
        }
    }
}

/// A value of a formula, or a number that becomes one.
pub trait Operand<'f, T>: Copy {
    fn within(self, formula: &'f Formula) -> T;
}

impl<'f> Operand<'f, Real<'f>> for Real<'f> {
    fn within(self, _: &'f Formula) -> Real<'f> {
        self
    }
}

impl<'f> Operand<'f, Real<'f>> for f64 {
    fn within(self, formula: &'f Formula) -> Real<'f> {
        formula.constant(self)
    }
}

impl<'f> Operand<'f, Bits<'f>> for Bits<'f> {
    fn within(self, _: &'f Formula) -> Bits<'f> {
        self
    }
}

impl<'f> Operand<'f, Bits<'f>> for i64 {
    fn within(self, formula: &'f Formula) -> Bits<'f> {
        formula.bits(Step::Bits(self), &[])
    }
}

impl<'f> Real<'f> {
    /// What [`Formula::emit`] knows this value by.
    pub fn id(self) -> usize {
        self.node
    }

    /// The same value, with bounds that follow from the mathematics.
    pub fn between(self, low: f64, high: f64) -> Self {
        Real { range: self.range.clamped(low, high), ..self }
    }

    fn apply(self, step: Step, others: &[Real], range: Interval) -> Self {
        let nodes = [&self].into_iter().map(|own| own.node).chain(others.iter().map(|x| x.node));
        self.formula.real(step, &nodes.collect::<SmallVec<[usize; 3]>>(), range)
    }

    fn binary(self, op: Op, other: Self) -> Self {
        let range = match op {
            Op::FAdd => self.range + other.range,
            Op::FSub => self.range + -other.range,
            Op::FMul => self.range * other.range,
            _ => Interval::ANY,
        };
        self.apply(Step::Binary(op), &[other], range)
    }

    /// `self * factor + addend`, in one rounding if the target has FMA and in two if not.
    pub fn mul_add(self, factor: impl Operand<'f, Self>, addend: impl Operand<'f, Self>) -> Self {
        let (factor, addend) = (factor.within(self.formula), addend.within(self.formula));
        if !self.formula.setting.has_fma {
            return self * factor + addend;
        }
        self.apply(Step::Intrinsic(MathFn::Fma), &[factor, addend], Interval::ANY)
    }

    pub fn abs(self) -> Self {
        if self.range.low.is_sign_positive() {
            return self;
        }
        self.apply(Step::Intrinsic(MathFn::Fabs), &[], self.range.magnitude())
    }

    pub fn sqrt(self) -> Self {
        self.apply(Step::Intrinsic(MathFn::Sqrt), &[], Interval::ANY)
    }

    /// `self`, which is not negative, with the sign of `source`.
    pub fn with_sign_of(self, source: Self) -> Self {
        match source.is_negative() {
            Test::Known(false) => self,
            _ => self.apply(Step::Intrinsic(MathFn::Copysign), &[source], Interval::ANY),
        }
    }

    pub fn bits(self) -> Bits<'f> {
        self.formula.bits(Step::ToBits, &[self.node])
    }

    pub fn compare(self, predicate: FloatPredicate, other: impl Operand<'f, Self>) -> Test<'f> {
        let other = other.within(self.formula);
        match self.range.decides(predicate, other.range) {
            Some(known) => Test::Known(known),
            None => Test::Computed(
                self.formula.bits(Step::Compare(predicate), &[self.node, other.node]),
            ),
        }
    }

    pub fn below(self, other: impl Operand<'f, Self>) -> Test<'f> {
        self.compare(FloatPredicate::Olt, other)
    }

    pub fn above(self, other: impl Operand<'f, Self>) -> Test<'f> {
        self.compare(FloatPredicate::Ogt, other)
    }

    pub fn equals(self, other: impl Operand<'f, Self>) -> Test<'f> {
        self.compare(FloatPredicate::Oeq, other)
    }

    pub fn is_nan(self) -> Test<'f> {
        self.compare(FloatPredicate::Uno, 0.0)
    }

    /// Whether the sign bit is set. For a NaN, either answer may come.
    pub fn is_negative(self) -> Test<'f> {
        if self.range.low.is_sign_positive() { Test::Known(false) } else { self.bits().top_bit() }
    }

    /// The smaller; `self` if either is a NaN.
    pub fn at_most(self, limit: impl Operand<'f, Self>) -> Self {
        let limit = limit.within(self.formula);
        let range = self.range.clamped(f64::NEG_INFINITY, limit.range.high);
        Real {
            range: range.reaching(range.low.min(limit.range.low)),
            ..self.above(limit).select(limit, self)
        }
    }

    /// The larger; `self` if either is a NaN.
    pub fn at_least(self, limit: impl Operand<'f, Self>) -> Self {
        let limit = limit.within(self.formula);
        let range = self.range.clamped(limit.range.low, f64::INFINITY);
        Real {
            range: range.reaching(range.high.max(limit.range.high)),
            ..self.below(limit).select(limit, self)
        }
    }

    /// `special` where `case` holds, unless the call's flags rule that result out.
    pub fn except(self, case: Test<'f>, special: f64) -> Self {
        let Setting { format, results, .. } = self.formula.setting;
        let matters = Float::from_f64(format, special).is(results);
        if matters { case.select(self.formula.constant(special), self) } else { self }
    }
}

impl<'f> Bits<'f> {
    pub fn id(self) -> usize {
        self.node
    }

    /// The value that these bits encode.
    pub fn real(self) -> Real<'f> {
        self.formula.real(Step::ToReal(Op::BitCast), &[self.node], Interval::ANY)
    }

    /// The value of this signed integer.
    pub fn converted(self) -> Real<'f> {
        self.formula.real(Step::ToReal(Op::SIToFP), &[self.node], Interval::ANY)
    }

    pub fn shift_keeping_sign(self, count: i64) -> Self {
        self.binary(Op::AShr, count.within(self.formula))
    }

    pub fn top_bit(self) -> Test<'f> {
        Test::Computed(self.formula.bits(Step::SignBit, &[self.node]))
    }

    fn binary(self, op: Op, other: Self) -> Self {
        self.formula.bits(Step::Binary(op), &[self.node, other.node])
    }
}

impl<'f> Test<'f> {
    pub fn select(self, if_true: Real<'f>, if_false: Real<'f>) -> Real<'f> {
        match self {
            Test::Known(true) => if_true,
            Test::Known(false) => if_false,
            Test::Computed(Bits { formula, node }) => {
                let range = if_true.range.union(if_false.range);
                formula.real(Step::Select, &[node, if_true.node, if_false.node], range)
            }
        }
    }

    /// `op` is `and` or `or`, and `decisive` the operand that settles it.
    fn combine(self, op: Op, decisive: bool, other: Self) -> Self {
        match (self, other) {
            (Test::Known(known), rest) | (rest, Test::Known(known)) => {
                if known == decisive {
                    Test::Known(known)
                } else {
                    rest
                }
            }
            (Test::Computed(left), Test::Computed(right)) => Test::Computed(left.binary(op, right)),
        }
    }
}

impl ops::BitAnd for Test<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.combine(Op::And, false, other)
    }
}

impl ops::BitOr for Test<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.combine(Op::Or, true, other)
    }
}

impl ops::Neg for Real<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(Step::Negate, &[], -self.range)
    }
}

macro_rules! operators {
    ($value:ident with $number:ty: $($name:ident $method:ident $op:ident),*) => {$(
        impl<'f, T: Operand<'f, $value<'f>>> ops::$name<T> for $value<'f> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Op::$op, other.within(self.formula))
            }
        }

        impl<'f> ops::$name<$value<'f>> for $number {
            type Output = $value<'f>;

            fn $method(self, other: $value<'f>) -> $value<'f> {
                $value::binary(self.within(other.formula), Op::$op, other)
            }
        }
    )*};
}

operators!(Real with f64: Add add FAdd, Sub sub FSub, Mul mul FMul, Div div FDiv);
operators!(Bits with i64: Add add Add, Sub sub Sub, Mul mul Mul, Shl shl Shl, Shr shr LShr);
operators!(Bits with i64: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
