//! The known bits and the range of integers of up to 128 bits.

use super::loops::counter_range;
use super::{Analysis, DEPTH};
use crate::float::Class;
use crate::ir::{
    Attributes, Constant, Detail, Flags, Function, IntPredicate, Integer, Intrinsic, Op, Value,
};

/// What holds of every lane of an integer, unless that lane is poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntFacts {
    pub width: u32,
    pub zeros: u128,
    pub ones: u128,
    /// Bounds on it as a signed number.
    low: i128,
    high: i128,
}

impl IntFacts {
    pub fn unknown(width: u32) -> IntFacts {
        IntFacts {
            width,
            zeros: 0,
            ones: 0,
            low: i128::MIN >> (128 - width),
            high: i128::MAX >> (128 - width),
        }
    }

    pub fn of_constant(value: Integer) -> IntFacts {
        IntFacts::unknown(value.width()).within(value.signed(), value.signed())
    }

    fn mask(self) -> u128 {
        u128::MAX >> (128 - self.width)
    }

    fn with_bits(self, zeros: u128, ones: u128) -> IntFacts {
        let zeros = (self.zeros | zeros) & self.mask();
        let ones = (self.ones | ones) & self.mask();
        let sign = 1 << (self.width - 1);
        let signed = |bits| Integer::new(self.width, bits).signed();
        let low = signed(ones | sign & !zeros);
        let high = signed(!zeros & !(sign & !ones));
        IntFacts { zeros, ones, low: self.low.max(low), high: self.high.min(high), ..self }
    }

    /// With signed bounds, and the leading bits that they share.
    fn within(self, low: i128, high: i128) -> IntFacts {
        let low = self.low.max(low);
        let high = self.high.min(high);
        let shared = !u128::MAX.checked_shr((low ^ high).leading_zeros()).unwrap_or(0);
        if low > high {
            self
        } else {
            IntFacts { low, high, ..self }
                .with_bits(!low.cast_unsigned() & shared, low.cast_unsigned() & shared)
        }
    }

    /// With bounds on a result that wraps if they do not fit.
    fn unless_wrapping(self, bounds: Option<(i128, i128)>, cannot_wrap: bool) -> IntFacts {
        let whole = IntFacts::unknown(self.width);
        match bounds {
            Some((low, high)) if cannot_wrap || whole.low <= low && high <= whole.high => {
                self.within(low, high)
            }
            _ => self,
        }
    }

    fn at_most(self, high: u128) -> IntFacts {
        self.unless_wrapping(i128::try_from(high).ok().map(|high| (0, high)), false)
    }

    fn union(self, other: IntFacts) -> IntFacts {
        let low = self.low.min(other.low);
        let high = self.high.max(other.high);
        IntFacts {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            low,
            high,
            ..self
        }
    }

    pub fn signed_range(self) -> (i128, i128) {
        (self.low, self.high)
    }

    pub fn unsigned_range(self) -> (u128, u128) {
        match self.sign() {
            Some(_) => {
                (self.low.cast_unsigned() & self.mask(), self.high.cast_unsigned() & self.mask())
            }
            None => (self.ones, !self.zeros & self.mask()),
        }
    }

    /// Whether it is negative, if that is known.
    pub fn sign(self) -> Option<bool> {
        (self.low >= 0 || self.high < 0).then_some(self.high < 0)
    }

    pub fn is_nonzero(self) -> bool {
        self.ones != 0 || self.low > 0 || self.high < 0
    }

    pub fn leading_zeros(self) -> u32 {
        self.unsigned_range().1.leading_zeros() - (128 - self.width)
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones().min(self.width)
    }

    /// How many of its leading bits are copies of the sign, the sign included.
    pub fn sign_bits(self) -> u32 {
        let of = |bound: i128| (bound ^ bound >> 127).leading_zeros() - (128 - self.width);
        of(self.low).min(of(self.high))
    }

    /// The result of `self predicate other`, if it is always the same.
    pub fn compare(self, predicate: IntPredicate, other: IntFacts) -> Option<bool> {
        use IntPredicate::*;
        let (low, high) = self.unsigned_range();
        let (other_low, other_high) = other.unsigned_range();
        let always = |predicate| match predicate {
            Eq => low == high && (low, high) == (other_low, other_high),
            Ne => {
                self.ones & other.zeros != 0
                    || self.zeros & other.ones != 0
                    || self.high < other.low
                    || self.low > other.high
            }
            Ult => high < other_low,
            Ule => high <= other_low,
            Ugt => low > other_high,
            Uge => low >= other_high,
            Slt => self.high < other.low,
            Sle => self.high <= other.low,
            Sgt => self.low > other.high,
            Sge => self.low >= other.high,
        };
        (always(predicate) || always(predicate.inverse())).then(|| always(predicate))
    }

    /// Narrowed by `self predicate bound` being true.
    fn given(self, predicate: IntPredicate, bound: Integer) -> IntFacts {
        let signed = bound.signed();
        let unsigned = bound.unsigned();
        match predicate {
            IntPredicate::Eq => self.within(signed, signed),
            IntPredicate::Slt => self.within(i128::MIN, signed.saturating_sub(1)),
            IntPredicate::Sle => self.within(i128::MIN, signed),
            IntPredicate::Sgt => self.within(signed.saturating_add(1), i128::MAX),
            IntPredicate::Sge => self.within(signed, i128::MAX),
            IntPredicate::Ult => self.at_most(unsigned.saturating_sub(1)),
            IntPredicate::Ule => self.at_most(unsigned),
            _ => self,
        }
    }

    /// A binary instruction.
    pub fn binary(op: Op, flags: Flags, x: IntFacts, y: IntFacts) -> IntFacts {
        let any = IntFacts::unknown(x.width);
        let no_wrap = flags.contains(Flags::NSW);
        let low_zeros = |count: u32| {
            any.with_bits(1u128.checked_shl(count).map_or(u128::MAX, |bit| bit - 1), 0)
        };
        let product = |y_low: i128, y_high: i128| {
            let corners = [
                x.low.checked_mul(y_low)?,
                x.low.checked_mul(y_high)?,
                x.high.checked_mul(y_low)?,
                x.high.checked_mul(y_high)?,
            ];
            corners.into_iter().min().zip(corners.into_iter().max())
        };
        let shift = u32::try_from(y.low).ok().filter(|&shift| y.low == y.high && shift < x.width);
        let aligned = || low_zeros(x.trailing_zeros().min(y.trailing_zeros()));
        let x_most = x.unsigned_range().1;
        let y_most = y.unsigned_range().1;
        match (op, shift) {
            (Op::And, _) => any
                .with_bits(x.zeros | y.zeros, x.ones & y.ones)
                .at_most(x_most.min(y_most))
                .with_sign_bits(x, y),
            (Op::Or, _) => any.with_bits(x.zeros & y.zeros, x.ones | y.ones).with_sign_bits(x, y),
            (Op::Xor, _) => any
                .with_bits(x.zeros & y.zeros | x.ones & y.ones, x.zeros & y.ones | x.ones & y.zeros)
                .with_sign_bits(x, y),
            (Op::Add, _) => aligned()
                .unless_wrapping(x.low.checked_add(y.low).zip(x.high.checked_add(y.high)), no_wrap),
            (Op::Sub, _) => aligned()
                .unless_wrapping(x.low.checked_sub(y.high).zip(x.high.checked_sub(y.low)), no_wrap),
            (Op::Mul, _) => low_zeros(x.trailing_zeros() + y.trailing_zeros())
                .unless_wrapping(product(y.low, y.high), no_wrap),
            (Op::Shl, Some(shift @ ..127)) => low_zeros(shift)
                .with_bits(x.zeros << shift, x.ones << shift)
                .unless_wrapping(product(1 << shift, 1 << shift), no_wrap),
            (Op::Shl, _) => low_zeros(x.trailing_zeros()),
            (Op::LShr, Some(shift)) => {
                any.with_bits(x.zeros >> shift, x.ones >> shift).at_most(x_most >> shift)
            }
            (Op::AShr, Some(shift)) => any.within(x.low >> shift, x.high >> shift),
            (Op::AShr, None) => any.within(x.low.min(0), x.high.max(-1)),
            (Op::LShr, None) => any.at_most(x_most),
            (Op::UDiv, _) => any.at_most(x_most / y.unsigned_range().0.max(1)),
            (Op::URem, _) => any.at_most(x_most.min(y_most.saturating_sub(1))),
            (Op::SRem, _) => {
                let most = y.high.max(y.low.saturating_neg());
                any.within(x.low.min(0).max(most.saturating_neg()), x.high.max(0).min(most))
            }
            _ => any,
        }
    }

    /// Logic keeps the copies of the sign that both operands have.
    fn with_sign_bits(self, x: IntFacts, y: IntFacts) -> IntFacts {
        let narrow = IntFacts::unknown(self.width + 1 - x.sign_bits().min(y.sign_bits()));
        self.within(narrow.low, narrow.high)
    }

    /// `trunc`, `zext` or `sext`.
    pub fn resized(self, op: Op, width: u32) -> IntFacts {
        let resized = IntFacts::unknown(width).with_bits(self.zeros, self.ones);
        match op {
            Op::ZExt => resized.within(
                self.unsigned_range().0.cast_signed(),
                self.unsigned_range().1.cast_signed(),
            ),
            _ => resized.unless_wrapping(Some(self.signed_range()), false),
        }
    }
}

impl Analysis<'_> {
    /// What holds of `value` when `at` runs; `None` if it is no integer of at most 128 bits.
    pub fn integer(&self, function: &Function, value: Value, at: Value) -> Option<IntFacts> {
        let mut facts = self.integer_anywhere(function, value, DEPTH)?;
        for (condition, outcome) in self.known_conditions(function, value, at) {
            if let (Some(predicate), Some(bound)) =
                (function.int_predicate(condition), function.as_int(function.operand(condition, 1)))
            {
                facts = facts.given(if outcome { predicate } else { predicate.inverse() }, bound);
            }
        }
        Some(facts)
    }

    pub(super) fn integer_anywhere(
        &self,
        function: &Function,
        value: Value,
        depth: u8,
    ) -> Option<IntFacts> {
        let any = IntFacts::unknown(function.ty(value).int_width().filter(|&width| width <= 128)?);
        let found = match function.detail(value) {
            Detail::Constant(Constant::Vector) => {
                let lanes =
                    function.operands(value).iter().filter(|&&lane| !function.is_poison(lane));
                lanes
                    .map(|&lane| function.as_int(lane).map_or(any, IntFacts::of_constant))
                    .reduce(IntFacts::union)
            }
            Detail::Constant(_) => function.as_int(value).map(IntFacts::of_constant),
            Detail::Index(index) => {
                declared_range(any, function.header().parameters[*index as usize].attributes)
            }
            _ if depth == 0 => None,
            _ => Some(self.integers.get(value, depth, || {
                self.integer_instruction(function, value, any, depth - 1).unwrap_or(any)
            })),
        };
        Some(found.unwrap_or(any))
    }

    fn integer_instruction(
        &self,
        function: &Function,
        value: Value,
        any: IntFacts,
        depth: u8,
    ) -> Option<IntFacts> {
        let operands = function.operands(value);
        let of = |index: usize| self.integer_anywhere(function, *operands.get(index)?, depth);
        let float = || self.facts_anywhere(function, operands[0], depth);
        match function.op(value) {
            op if op.is_int_binary() => {
                Some(IntFacts::binary(op, function.flags(value), of(0)?, of(1)?))
            }
            op @ (Op::Trunc | Op::ZExt | Op::SExt) => Some(of(0)?.resized(op, any.width)),
            Op::Select => Some(of(1)?.union(of(2)?)),
            Op::Phi if operands.len() <= 8 => {
                let incoming = function.incoming(value).map(|(incoming, _)| {
                    self.integer_anywhere(function, incoming, depth.min(2)).unwrap_or(any)
                });
                let facts = incoming.reduce(IntFacts::union)?;
                let range_of =
                    |it| Some(self.integer_anywhere(function, it, depth.min(2))?.signed_range());
                Some(
                    counter_range(function, value, range_of)
                        .map_or(facts, |(low, high)| facts.within(low, high)),
                )
            }
            Op::ExtractElement => of(0),
            Op::InsertElement | Op::ShuffleVector if function.is_poison(operands[0]) => of(1),
            Op::ShuffleVector if function.is_poison(operands[1]) => of(0),
            Op::InsertElement | Op::ShuffleVector => Some(of(0)?.union(of(1)?)),
            Op::Freeze if self.is_never_poison(function, operands[0]) => of(0),
            // What does not fit is poison, and `as` saturates.
            Op::FPToSI => Some(any.within(float().low as i128, float().high as i128)),
            Op::FPToUI => Some(any.at_most(float().high as u128)),
            Op::BitCast
                if function.ty(operands[0]).has_shape_of(function.ty(value))
                    && function.ty(operands[0]).format().is_some() =>
            {
                let facts = float();
                let is_zero = Class::ZERO.contains(facts.classes);
                let signed = facts.sign().map_or(any, |negative| {
                    if negative { any.within(i128::MIN, -1) } else { any.within(0, i128::MAX) }
                });
                Some(if is_zero { signed.with_bits(any.mask() >> 1, 0) } else { signed })
            }
            Op::Load => annotated_range(function, value, any),
            Op::Call => {
                let declared = || declared_range(any, function.call(value)?.result_attributes);
                intrinsic_range(function, value, any, of)
                    .or_else(declared)
                    .or_else(|| annotated_range(function, value, any))
            }
            _ => None,
        }
    }
}

fn intrinsic_range(
    function: &Function,
    call: Value,
    any: IntFacts,
    of: impl Fn(usize) -> Option<IntFacts>,
) -> Option<IntFacts> {
    use Intrinsic::*;
    let pair = || of(1).zip(of(2)).filter(|(x, y)| x.width == any.width && y.width == any.width);
    match function.intrinsic(call)? {
        SMin => pair().map(|(x, y)| any.within(x.low.min(y.low), x.high.min(y.high))),
        SMax => pair().map(|(x, y)| any.within(x.low.max(y.low), x.high.max(y.high))),
        UMin => pair().map(|(x, y)| any.at_most(x.unsigned_range().1.min(y.unsigned_range().1))),
        UMax => pair().map(|(x, y)| x.union(y)),
        Ctpop | Ctlz | Cttz => Some(any.at_most(any.width.into())),
        // A work-group has at most 1024 items.
        AmdWorkItemX | AmdWorkItemY | AmdWorkItemZ => Some(any.at_most(1023)),
        _ => None,
    }
}

/// From `low` up to but without `end`, where that does not wrap as signed numbers.
fn half_open(any: IntFacts, low: &str, end: &str) -> Option<IntFacts> {
    let number = |text: &str| {
        Some(Integer::new(
            any.width,
            text.split_whitespace().last()?.parse::<i128>().ok()?.cast_unsigned(),
        ))
    };
    let low = number(low)?.signed();
    let high = Integer::new(any.width, number(end)?.unsigned().wrapping_sub(1)).signed();
    (low <= high).then(|| any.within(low, high))
}

fn declared_range(any: IntFacts, attributes: Attributes) -> Option<IntFacts> {
    let (low, end) =
        attributes.written().find(|attribute| attribute.name == "range")?.value.split_once(',')?;
    half_open(any, low, end)
}

fn annotated_range(function: &Function, value: Value, any: IntFacts) -> Option<IntFacts> {
    let bounds: Vec<_> =
        function.metadata(function.attachments(value).get("range")?)?.operands().collect();
    bounds
        .chunks_exact(2)
        .map(|pair| half_open(any, pair[0], pair[1]).unwrap_or(any))
        .reduce(IntFacts::union)
}
