//! How much error the flags and the libraries' specifications explain.
//!
//! This is interval arithmetic in units of the last place: an operation is tried at the ends of
//! its operands' intervals, and then adds the error that it is allowed itself.

use smallvec::SmallVec;

use super::amdgpu;
use super::operation::{Computed, Site};
use super::scalar::{Datum, Scalar, Slack};
use crate::float::{Class, FastMath, Float, Format, MathFn, Round, Status};
use crate::ir::{Intrinsic, Op, Operation};

/// What regrouping or fusing may add to a term, before the terms cancel.
const OPERAND_ULPS: u64 = 4;

impl Site {
    /// The flags that let this operation round differently.
    fn permissions(&self) -> FastMath {
        use MathFn::{Fma, Fmod, Fmuladd, Ldexp, Sqrt};
        let algebraic = FastMath::REASSOC | FastMath::AFN;
        self.flags
            & match self.operation {
                Operation::Op(Op::FAdd | Op::FSub) => FastMath::REASSOC | FastMath::CONTRACT,
                Operation::Op(Op::FMul | Op::FDiv | Op::FRem | Op::FPTrunc)
                | Operation::Math(Fma | Fmuladd | Sqrt) => FastMath::PERMISSIONS,
                Operation::Math(Ldexp | Fmod) => algebraic,
                Operation::Math(function) if !function.is_exact() => algebraic,
                _ => FastMath::empty(),
            }
    }

    /// Whether an approximation may lose the sign of a zero result.
    pub fn is_approximate_function(&self) -> bool {
        matches!(self.operation, Operation::Math(function) if !function.is_exact())
            && self.flags.contains(FastMath::AFN)
    }

    /// Whether a rewrite may cost this operation's operands a few ULP.
    fn disturbs_operands(&self) -> bool {
        use MathFn::*;
        let flags = match self.operation {
            Operation::Op(Op::FAdd | Op::FSub) | Operation::Math(Fma | Fmuladd) => {
                FastMath::REASSOC | FastMath::CONTRACT
            }
            Operation::Op(Op::FRem) | Operation::Math(Sin | Cos | Tan | Sincos | Fmod) => {
                FastMath::AFN
            }
            Operation::Math(Log | Log2 | Log10) => FastMath::REASSOC,
            _ => return false,
        };
        self.flags.intersects(flags)
    }

    /// The slack of the original program's results.
    pub fn source_slack(&self, operands: &[Scalar], computed: &Computed, round: Round) -> Slack {
        let inherited = Slack::widest(operands);
        let permissions = self.permissions();
        if inherited == Slack::NONE && permissions.is_empty() && self.accuracy == 0 {
            return Slack::NONE;
        }
        if self.reciprocal_leaves_range(operands, round) {
            return Slack::Anything;
        }
        let special = Class::NAN | Class::INF;
        let finite_result = computed.results[0].may_be(Class::FINITE);
        let out_of_range = computed.status.intersects(Status::OVERFLOW | Status::UNDERFLOW);
        let unprotected = permissions.intersects(FastMath::REASSOC | FastMath::AFN)
            && (!finite_result || operands.iter().any(|operand| operand.datum.may_be(special)));
        let bounded = !unprotected && (permissions.is_empty() || !out_of_range);
        let ulps = bounded.then(|| self.spread(operands, computed, round)).flatten();
        let own = self.own_error(operands, computed);
        let format = self.types[0].format();
        match ulps.map(|ulps| ulps.saturating_add(own)) {
            Some(0) => Slack::NONE,
            Some(ulps) if format.is_some_and(|format| ulps <= most_ulps(format)) => {
                Slack::Ulps(ulps)
            }
            _ if inherited == Slack::NONE && finite_result => Slack::AnyNumber,
            _ => Slack::Anything,
        }
    }

    /// Whether `arcp` lets a division multiply by a reciprocal that overflows or underflows.
    fn reciprocal_leaves_range(&self, operands: &[Scalar], round: Round) -> bool {
        let leaves_range = |y: Float| {
            y.is(Class::NORMAL | Class::SUBNORMAL)
                && !Float::one(y.format()).div(y, round).value.is(Class::NORMAL)
        };
        matches!(self.operation, Operation::Op(Op::FDiv))
            && self.flags.contains(FastMath::ARCP)
            && operands[1].datum.float().is_some_and(leaves_range)
    }

    /// The slack of the rewritten program's results, which may leave the range at a new place.
    pub fn target_slack(&self, operands: &[Scalar], computed: &Computed) -> Slack {
        let out_of_range = computed.status.intersects(Status::OVERFLOW | Status::UNDERFLOW)
            || computed.results[0].may_be(Class::SUBNORMAL);
        let own = match self.permissions() {
            permissions if permissions.is_empty() || !out_of_range => Slack::NONE,
            FastMath::AFN => Slack::AnyNumber,
            _ => Slack::Anything,
        };
        own.max(Slack::widest(operands))
    }

    fn own_error(&self, operands: &[Scalar], computed: &Computed) -> u64 {
        let Some(result) = computed.results[0].float() else { return 0 };
        let ordinary = result.is(Class::NORMAL | Class::SUBNORMAL);
        if !ordinary && !computed.status.contains(Status::INEXACT) {
            return 0;
        }
        let permissions = self.permissions();
        let permitted = match self.operation {
            _ if permissions.is_empty() => 0,
            Operation::Op(Op::FPTrunc) => 1,
            _ if !permissions.intersects(FastMath::REASSOC | FastMath::AFN) => OPERAND_ULPS,
            _ => 1 << (result.format().precision() / 2),
        };
        let specified = match self.operation {
            Operation::Math(function)
                if !function.is_exact() && !computed.status.contains(Status::INEXACT) =>
            {
                0
            }
            // Its multiplications may come in any order, and each one rounds.
            Operation::Math(MathFn::Powi) => {
                let exponent = operands[1].datum.int().map_or(0, |n| n.signed().unsigned_abs());
                self.accuracy.saturating_add(u64::try_from(exponent).unwrap_or(u64::MAX))
            }
            _ => self.accuracy,
        };
        permitted.max(specified)
    }

    /// How far the results move within the operands' intervals; `None` if they may jump.
    fn spread(&self, operands: &[Scalar], computed: &Computed, round: Round) -> Option<u64> {
        let disturbance = if self.disturbs_operands() { OPERAND_ULPS } else { 0 };
        let mut loose: SmallVec<[(usize, Float, u64); 3]> = SmallVec::new();
        for (index, operand) in operands.iter().enumerate() {
            let Slack::Ulps(mut ulps) = operand.slack else { return None };
            if operand.datum.may_be(Class::NORMAL | Class::SUBNORMAL) {
                ulps += disturbance;
            }
            if ulps != 0 {
                loose.push((index, operand.datum.float().filter(|x| !x.is_nan())?, ulps));
            }
        }
        if loose.is_empty() {
            return Some(0);
        }
        if self.may_jump(operands, &loose) {
            return None;
        }
        let mut corner: SmallVec<[Datum; 3]> =
            operands.iter().map(|operand| operand.datum).collect();
        let mut widest = 0;
        for signs in 0..1 << loose.len() {
            for (bit, &(index, x, ulps)) in loose.iter().enumerate() {
                let steps =
                    if signs >> bit & 1 == 0 { i128::from(ulps) } else { -i128::from(ulps) };
                corner[index] = Datum::Float(x.stepped(steps));
            }
            let moved = self.compute(&corner, round).results;
            for (moved, result) in moved.into_iter().zip(computed.results) {
                widest = widest.max(distance(moved, result)?);
            }
        }
        Some(widest)
    }

    /// Whether the ends of the intervals may miss what happens between them.
    fn may_jump(&self, operands: &[Scalar], loose: &[(usize, Float, u64)]) -> bool {
        use MathFn::*;
        let (index, x, ulps) = loose[loose.len() - 1];
        match self.operation {
            Operation::FCmp(_) => {
                let reach: u64 = loose.iter().map(|operand| operand.2).sum();
                let other = operands[1 - index].datum.float().filter(|other| !other.is_nan());
                other.is_some_and(|other| x.ulps_from(other) <= u128::from(reach))
            }
            Operation::Intrinsic(Intrinsic::IsFpClass) => {
                x.ordinal().unsigned_abs() <= u128::from(ulps)
            }
            Operation::Math(Sin | Cos | Tan | Sincos | Sinpi | Cospi | Tanpi | Tgamma | Lgamma) => {
                x.abs().stepped(ulps.into()).to_f64() - x.abs().to_f64() > 0.125
                    || x.exponent().is_none_or(|exponent| exponent > 100)
            }
            Operation::Math(Pow) => index == 1 && operands[0].datum.may_be(Class::NEGATIVE),
            Operation::Op(Op::FRem)
            | Operation::Math(Fmod | Remainder | Remquo | Modf | Fract | Frexp) => true,
            Operation::Intrinsic(intrinsic) => amdgpu::kernel(intrinsic).is_some(),
            _ => false,
        }
    }
}

/// Past an eighth of a value, an interval says too little to be followed.
fn most_ulps(format: Format) -> u64 {
    1 << (format.precision() - 3).min(62)
}

fn distance(left: Datum, right: Datum) -> Option<u64> {
    match (left.float(), right.float()) {
        (Some(left), Some(right)) if !left.is_nan() && !right.is_nan() => {
            // The two zeros are no distance apart, but only a value with slack may be either.
            left.ulps_from(right).max((left != right).into()).try_into().ok()
        }
        _ => (left == right || left.may_be(Class::NAN) && right.may_be(Class::NAN)).then_some(0),
    }
}
