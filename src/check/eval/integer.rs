//! One lane of integer arithmetic.

use super::Stop;
use super::scalar::{Datum, Scalar, Slack};
use crate::ir::{Flags, IntPredicate, Integer, Intrinsic, Op};

/// `compute`'s result on definite integers, where `None` is poison.
pub fn lifted(operands: &[Scalar], compute: impl FnOnce(&[Integer]) -> Option<Integer>) -> Scalar {
    let datum = Datum::spoiled_by(operands).unwrap_or_else(|| {
        let integers: Option<smallvec::SmallVec<[Integer; 3]>> =
            operands.iter().map(|operand| operand.datum.int()).collect();
        integers.map_or(Datum::Unknown, |all| compute(&all).map_or(Datum::Poison, Datum::Int))
    });
    Scalar { datum, slack: Slack::widest(operands).blurred() }
}

/// Division is the one operation whose bad operands are undefined behaviour, not poison.
pub fn check_division(op: Op, dividend: Scalar, divisor: Scalar) -> Result<(), Stop> {
    let overflows = |divisor: Integer| {
        let lowest = |x: Integer| x.unsigned() == 1 << (x.width() - 1);
        matches!(op, Op::SDiv | Op::SRem)
            && divisor.signed() == -1
            && dividend.datum.int().is_some_and(lowest)
    };
    match divisor.datum {
        Datum::Int(divisor) if divisor.unsigned() != 0 && !overflows(divisor) => Ok(()),
        Datum::Int(_) | Datum::Poison => {
            Err(Stop::undefined(divisor, "a division by zero or overflow"))
        }
        _ => Err(Stop::Undecided),
    }
}

pub fn binary(op: Op, flags: Flags, left: Integer, right: Integer) -> Option<Integer> {
    let width = left.width();
    let a = left.unsigned();
    let b = right.unsigned();
    let signed_a = left.signed();
    let signed_b = right.signed();
    let wrap = |bits| Integer::new(width, bits);
    let unless = |flag, broken: bool| (!(flags.contains(flag) && broken)).then_some(());
    let checked = |bits, unsigned: Option<u128>, signed: Option<i128>| {
        let result = wrap(bits);
        unless(Flags::NUW, unsigned != Some(result.unsigned()))?;
        unless(Flags::NSW, signed != Some(result.signed()))?;
        Some(result)
    };
    Some(match op {
        Op::Add => checked(a.wrapping_add(b), a.checked_add(b), signed_a.checked_add(signed_b))?,
        Op::Sub => checked(a.wrapping_sub(b), a.checked_sub(b), signed_a.checked_sub(signed_b))?,
        Op::Mul => checked(a.wrapping_mul(b), a.checked_mul(b), signed_a.checked_mul(signed_b))?,
        Op::UDiv => unless(Flags::EXACT, !a.is_multiple_of(b)).map(|()| wrap(a / b))?,
        Op::SDiv => {
            unless(Flags::EXACT, signed_a % signed_b != 0)?;
            wrap((signed_a / signed_b) as u128)
        }
        Op::URem => wrap(a % b),
        Op::SRem => wrap((signed_a % signed_b) as u128),
        Op::Shl | Op::LShr | Op::AShr if b >= u128::from(width) => return None,
        Op::Shl => {
            let result = wrap(a << b);
            unless(Flags::NUW, result.unsigned() >> b != a)?;
            unless(Flags::NSW, result.signed() >> b != signed_a)?;
            result
        }
        Op::LShr | Op::AShr => {
            unless(Flags::EXACT, a >> b << b != a)?;
            wrap(if op == Op::LShr { a >> b } else { (signed_a >> b) as u128 })
        }
        Op::And => wrap(a & b),
        Op::Or => unless(Flags::DISJOINT, a & b != 0).map(|()| wrap(a | b))?,
        _ => wrap(a ^ b),
    })
}

pub fn compare(
    predicate: IntPredicate,
    flags: Flags,
    left: Integer,
    right: Integer,
) -> Option<Integer> {
    let broken = flags.contains(Flags::SAMESIGN) && (left.signed() < 0) != (right.signed() < 0);
    (!broken).then(|| Integer::new(1, predicate.holds(left, right).into()))
}

pub fn resize(op: Op, flags: Flags, x: Integer, width: u32) -> Option<Integer> {
    let result =
        Integer::new(width, if op == Op::SExt { x.signed() as u128 } else { x.unsigned() });
    let broken = flags.contains(Flags::NUW) && result.unsigned() != x.unsigned()
        || flags.intersects(Flags::NSW | Flags::NNEG) && result.signed() != x.signed();
    (!broken).then_some(result)
}

pub type Kernel = fn(&[Integer]) -> Option<Integer>;

fn like(model: Integer, bits: u128) -> Option<Integer> {
    Some(Integer::new(model.width(), bits))
}

fn saturated(model: Integer, value: i128) -> Option<Integer> {
    let highest = i128::MAX >> (128 - model.width());
    like(model, value.clamp(!highest, highest) as u128)
}

/// The top half of `high:low` shifted left by `amount`, which is at most the width.
fn funnel(high: Integer, low: Integer, amount: u32) -> Option<Integer> {
    let rest = low.unsigned().unbounded_shr(high.width() - amount);
    like(high, high.unsigned().unbounded_shl(amount) | rest)
}

/// What an intrinsic computes in one lane.
pub fn intrinsic(intrinsic: Intrinsic) -> Option<Kernel> {
    fn zero_is_poison(x: &[Integer]) -> bool {
        x[0].unsigned() == 0 && x[1].unsigned() == 1
    }
    fn amount(x: &[Integer]) -> u32 {
        (x[2].unsigned() % u128::from(x[0].width())) as u32
    }
    fn spare(x: &[Integer]) -> u32 {
        128 - x[0].width()
    }
    Some(match intrinsic {
        Intrinsic::SMin => |x| x.iter().copied().min_by_key(|x| x.signed()),
        Intrinsic::SMax => |x| x.iter().copied().max_by_key(|x| x.signed()),
        Intrinsic::UMin => |x| x.iter().copied().min_by_key(|x| x.unsigned()),
        Intrinsic::UMax => |x| x.iter().copied().max_by_key(|x| x.unsigned()),
        Intrinsic::Abs => |x| {
            like(x[0], x[0].signed().unsigned_abs())
                .filter(|y| y.signed() >= 0 || x[1].unsigned() == 0)
        },
        Intrinsic::Ctpop => |x| like(x[0], x[0].unsigned().count_ones().into()),
        Intrinsic::Ctlz => |x| {
            like(x[0], (x[0].unsigned().leading_zeros() - spare(x)).into())
                .filter(|_| !zero_is_poison(x))
        },
        Intrinsic::Cttz => |x| {
            let zeros = x[0].unsigned().trailing_zeros().min(x[0].width());
            like(x[0], zeros.into()).filter(|_| !zero_is_poison(x))
        },
        Intrinsic::Bswap => |x| like(x[0], x[0].unsigned().swap_bytes() >> spare(x)),
        Intrinsic::BitReverse => |x| like(x[0], x[0].unsigned().reverse_bits() >> spare(x)),
        Intrinsic::Fshl => |x| funnel(x[0], x[1], amount(x)),
        Intrinsic::Fshr => |x| funnel(x[0], x[1], x[0].width() - amount(x)),
        Intrinsic::SAddSat => |x| saturated(x[0], x[0].signed().saturating_add(x[1].signed())),
        Intrinsic::SSubSat => |x| saturated(x[0], x[0].signed().saturating_sub(x[1].signed())),
        Intrinsic::UAddSat => |x| {
            like(x[0], x[0].unsigned().saturating_add(x[1].unsigned()).min(u128::MAX >> spare(x)))
        },
        Intrinsic::USubSat => |x| like(x[0], x[0].unsigned().saturating_sub(x[1].unsigned())),
        _ => return None,
    })
}
