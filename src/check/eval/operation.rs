//! Floating-point operations on definite values, with nothing left to choose.

use super::amdgpu;
use super::scalar::Datum;
use crate::float::{Class, FastMath, Float, MathFn, Number, Round, Rounded, Status};
use crate::ir::{Element, Integer, Intrinsic, Op, Operation, Type};
use crate::library::Exceptions;

/// An operation as one instruction performs it.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub operation: Operation,
    /// The scalar types of the result and of the second result, which is void if there is none.
    pub types: [Type; 2],
    pub flags: FastMath,
    /// The error in ULP that `!fpmath` or the function's specification allows.
    pub accuracy: u64,
    /// `None` is the mode that the environment has.
    pub rounding: Option<Round>,
    pub exceptions: Exceptions,
    /// A library need not honour the caller's denormal mode.
    pub in_library: bool,
    pub sets_errno: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Computed {
    pub results: [Datum; 2],
    pub status: Status,
}

impl Computed {
    fn quiet(datum: Datum) -> Computed {
        Computed { results: [datum; 2], status: Status::OK }
    }
}

impl From<Rounded> for Computed {
    fn from(rounded: Rounded) -> Computed {
        Computed { results: [Datum::Float(rounded.value); 2], status: rounded.status }
    }
}

impl Site {
    pub fn new(operation: Operation, result: Type, flags: FastMath) -> Site {
        Site {
            operation,
            types: [result.scalar(), Type::VOID],
            flags,
            accuracy: 0,
            rounding: Some(Round::NearestTiesToEven),
            exceptions: Exceptions::Ignore,
            in_library: false,
            sets_errno: false,
        }
    }

    pub fn compute(&self, operands: &[Datum], round: Round) -> Computed {
        let unknown = Computed::quiet(Datum::Unknown);
        let computed = self.unflagged(operands, round).unwrap_or(unknown);
        let forbidden = Class::ruled_out_by(self.flags);
        let breaks_a_promise = !forbidden.is_empty()
            && operands.iter().chain(&computed.results).any(|datum| datum.may_be(forbidden));
        if breaks_a_promise {
            Computed { results: [Datum::Poison; 2], ..computed }
        } else {
            computed
        }
    }

    fn unflagged(&self, operands: &[Datum], round: Round) -> Option<Computed> {
        let float = |index: usize| operands.get(index)?.float();
        let format = self.types[0].format();
        Some(match self.operation {
            Operation::Op(op) => match op {
                Op::FNeg => Computed::quiet(Datum::Float(float(0)?.negated())),
                Op::FAdd => float(0)?.add(float(1)?, round).into(),
                Op::FSub => float(0)?.sub(float(1)?, round).into(),
                Op::FMul => float(0)?.mul(float(1)?, round).into(),
                Op::FDiv => float(0)?.div(float(1)?, round).into(),
                Op::FRem => float(0)?.fmod(float(1)?).into(),
                Op::SIToFP => Float::from_i128(format?, operands[0].int()?.signed(), round).into(),
                Op::UIToFP => {
                    Float::from_u128(format?, operands[0].int()?.unsigned(), round).into()
                }
                Op::FPToSI | Op::FPToUI => {
                    let whole = self.whole(float(0)?, op == Op::FPToSI, Round::TowardZero);
                    Computed::quiet(whole.unwrap_or(Datum::Poison))
                }
                _ => float(0)?.convert(format?, round).into(),
            },
            Operation::FCmp(predicate) => {
                Computed::quiet(Datum::boolean(predicate.holds(float(0)?.compare(float(1)?))))
            }
            Operation::Intrinsic(Intrinsic::IsFpClass) => {
                let mask = Class::from_bits_truncate(operands.get(1)?.int()?.unsigned() as u16);
                Computed::quiet(Datum::boolean(float(0)?.is(mask)))
            }
            Operation::Intrinsic(it @ (Intrinsic::FpToSiSat | Intrinsic::FpToUiSat)) => {
                Computed::quiet(self.saturated(float(0)?, it == Intrinsic::FpToSiSat)?)
            }
            Operation::ICmp(_) => return None,
            Operation::Math(MathFn::Sqrt) => float(0)?.sqrt(round).into(),
            Operation::Math(MathFn::Fma | MathFn::Fmuladd) => {
                float(0)?.fma(float(1)?, float(2)?, round).into()
            }
            Operation::Math(MathFn::Rint | MathFn::Nearbyint) => {
                Computed { status: Status::OK, ..float(0)?.round_to_integer(round).into() }
            }
            Operation::Math(MathFn::Lrint | MathFn::Llrint) => {
                let whole = self.whole(float(0)?, true, round);
                Computed::quiet(whole.unwrap_or(Datum::Undef(self.types[0])))
            }
            Operation::Math(function) => self.math(function, &numbers(operands)?, round),
            Operation::Intrinsic(intrinsic) => {
                let number = amdgpu::kernel(intrinsic)?(&numbers(operands)?)?;
                Computed::quiet(match number {
                    Number::Float(value) => Datum::Float(value),
                    Number::Int(value) => {
                        Datum::from_bits(self.types[0], i128::from(value) as u128)
                    }
                })
            }
        })
    }

    fn math(&self, function: MathFn, arguments: &[Number], round: Round) -> Computed {
        let Some(outcome) = function.evaluate(arguments) else {
            return Computed::quiet(Datum::Undef(self.types[0]));
        };
        let rounds = outcome.status.contains(Status::INEXACT);
        if rounds && function.is_exact() && round != Round::NearestTiesToEven {
            return Computed::quiet(Datum::Unknown);
        }
        let datum = |number: Number, ty: Type| match (number, ty.element()) {
            (Number::Float(value), _) => Datum::Float(value),
            (Number::Int(value), Element::Int(width @ ..=128)) => {
                let integer = Integer::new(width, i128::from(value) as u128);
                if integer.signed() == i128::from(value) {
                    Datum::Int(integer)
                } else {
                    Datum::Undef(ty)
                }
            }
            _ => Datum::Unknown,
        };
        let first = datum(outcome.value, self.types[0]);
        let second = match function {
            // How many bits of the quotient there are is up to the library.
            MathFn::Remquo => Datum::Undef(self.types[1]),
            MathFn::Frexp if first.may_be(Class::NAN | Class::INF) => Datum::Undef(self.types[1]),
            _ => outcome.second.map_or(first, |second| datum(second, self.types[1])),
        };
        Computed { results: [first, second], status: outcome.status }
    }

    fn whole(&self, x: Float, signed: bool, round: Round) -> Option<Datum> {
        let width = self.types[0].int_width()?.min(128);
        let bits =
            if signed { x.to_signed(width, round)? as u128 } else { x.to_unsigned(width, round)? };
        Some(Datum::from_bits(self.types[0], bits))
    }

    fn saturated(&self, x: Float, signed: bool) -> Option<Datum> {
        let top = 1 << (self.types[0].int_width()?.min(128) - 1);
        let limit = match (signed, x.is_negative()) {
            _ if x.is_nan() => 0,
            (true, true) => top,
            (true, false) => top - 1,
            (false, true) => 0,
            (false, false) => u128::MAX,
        };
        self.whole(x, signed, Round::TowardZero).or(Some(Datum::from_bits(self.types[0], limit)))
    }
}

fn numbers(operands: &[Datum]) -> Option<smallvec::SmallVec<[Number; 3]>> {
    operands.iter().map(|operand| operand.number()).collect()
}
