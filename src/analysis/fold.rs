//! Computes instructions and math calls on constants, lane by lane, correctly rounded.

use smallvec::SmallVec;

use crate::float::{Class, Float, Format, MathFn, Number, Round, Rounded, Status};
use crate::ir::{Constant, Function, Integer, Op, Operation, Type, Value};
use crate::library::Environment;

/// The exceptions with which a C function may set `errno`.
const ERRORS: Status =
    Status::INVALID_OP.union(Status::DIV_BY_ZERO).union(Status::OVERFLOW).union(Status::UNDERFLOW);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lane {
    Poison,
    Int(Integer),
    Float(Float),
}

/// Folds constants, and gathers the exceptions that doing so at run time would raise.
pub struct Folder<'e, 'a> {
    environment: &'e Environment<'a>,
    pub round: Round,
    pub status: Status,
    /// Gives the second result of `sincos` and its kin in place of the first.
    pub second_result: bool,
    /// Whether a result may be rounded here that a library might round otherwise.
    pub may_round_calls: bool,
}

impl<'e, 'a> Folder<'e, 'a> {
    pub fn new(environment: &'e Environment<'a>) -> Self {
        Folder {
            environment,
            round: Round::NearestTiesToEven,
            status: Status::OK,
            second_result: false,
            may_round_calls: !environment.library.keeps_bits,
        }
    }

    /// Whether a C function would have set `errno` for what has been folded.
    pub fn has_failed(&self) -> bool {
        self.status.intersects(ERRORS)
    }

    /// `None` unless all operands are numbers, `undef` or `poison`, and there is one right result.
    pub fn fold(
        &mut self,
        function: &mut Function,
        head: Operation,
        operands: &[Value],
        ty: Type,
    ) -> Option<Value> {
        if head == Operation::Op(Op::BitCast) && !function.ty(operands[0]).has_shape_of(ty) {
            return regroup_bits(function, operands[0], ty);
        }
        map_lanes(function, operands, ty, |lanes| self.lane(head, lanes, ty))
    }

    fn input(&self, lane: Lane) -> Option<Float> {
        let Lane::Float(value) = lane else { return None };
        value.flushed(self.environment.denormals(value.format()).input)
    }

    fn output(&mut self, result: Rounded) -> Option<Lane> {
        self.status |= result.status;
        let mode = self.environment.denormals(result.value.format()).output;
        result.value.flushed(mode).map(Lane::Float)
    }

    fn lane(&mut self, head: Operation, lanes: &[Lane], ty: Type) -> Option<Lane> {
        let bit = |holds: bool| Some(Lane::Int(Integer::new(1, holds.into())));
        match (head, lanes) {
            (Operation::Op(Op::Select), &[Lane::Int(condition), then, otherwise]) => {
                Some(if condition.unsigned() == 1 { then } else { otherwise })
            }
            _ if lanes.contains(&Lane::Poison) => Some(Lane::Poison),
            (Operation::Op(Op::FNeg), &[Lane::Float(x)]) => Some(Lane::Float(x.negated())),
            (Operation::Math(MathFn::Fabs), &[Lane::Float(x)]) => Some(Lane::Float(x.abs())),
            (Operation::Math(MathFn::Copysign), &[Lane::Float(x), Lane::Float(y)]) => {
                Some(Lane::Float(x.with_sign(y.is_negative())))
            }
            (Operation::Math(MathFn::Canonicalize), &[x]) if ty.format() != Some(Format::X87) => {
                self.output(Rounded { value: self.input(x)?.quieted(), status: Status::OK })
            }
            (Operation::Math(math), _) => self.math(math, lanes, ty),
            (Operation::FCmp(predicate), &[x, y]) => {
                let x = self.input(x)?;
                let y = self.input(y)?;
                if x.is(Class::SNAN) || y.is(Class::SNAN) {
                    self.status |= Status::INVALID_OP;
                }
                bit(predicate.holds(x.compare(y)))
            }
            (Operation::ICmp(predicate), &[Lane::Int(x), Lane::Int(y)]) => {
                bit(predicate.holds(x, y))
            }
            (Operation::Op(op), &[Lane::Int(x), Lane::Int(y)]) => integer_binary(op, x, y),
            (Operation::Op(op), &[x, y]) => {
                let x = self.input(x)?;
                let y = self.input(y)?;
                self.output(match op {
                    Op::FAdd => x.add(y, self.round),
                    Op::FSub => x.sub(y, self.round),
                    Op::FMul => x.mul(y, self.round),
                    Op::FDiv => x.div(y, self.round),
                    _ => x.fmod(y),
                })
            }
            (Operation::Op(op), &[x]) => self.cast(op, x, ty),
            _ => None,
        }
    }

    fn cast(&mut self, op: Op, x: Lane, to: Type) -> Option<Lane> {
        let integer = |bits: u128| {
            Some(Lane::Int(Integer::new(to.int_width().filter(|&width| width <= 128)?, bits)))
        };
        match (op, x) {
            (Op::Trunc | Op::ZExt, Lane::Int(x)) => integer(x.unsigned()),
            (Op::SExt, Lane::Int(x)) => integer(x.signed().cast_unsigned()),
            (Op::SIToFP, Lane::Int(x)) => {
                self.output(Float::from_i128(to.format()?, x.signed(), self.round))
            }
            (Op::UIToFP, Lane::Int(x)) => {
                self.output(Float::from_u128(to.format()?, x.unsigned(), self.round))
            }
            (Op::FPExt | Op::FPTrunc, _) => {
                self.output(self.input(x)?.convert(to.format()?, self.round))
            }
            (Op::FPToSI | Op::FPToUI, Lane::Float(x)) => {
                let width = to.int_width().filter(|&width| width <= 128)?;
                let whole = x.round_to_integer(Round::TowardZero);
                let bits = match op {
                    Op::FPToSI => {
                        whole.value.to_signed(width, Round::TowardZero).map(i128::cast_unsigned)
                    }
                    _ if whole.value.is(Class::ZERO) => Some(0),
                    _ => whole.value.to_unsigned(width, Round::TowardZero),
                };
                self.status |= if bits.is_some() { whole.status } else { Status::INVALID_OP };
                bits.map_or(Some(Lane::Poison), integer)
            }
            (Op::BitCast, _) => from_bits(to, bits_of(x)?),
            _ => None,
        }
    }

    fn math(&mut self, math: MathFn, lanes: &[Lane], ty: Type) -> Option<Lane> {
        let number = |&lane: &Lane| match lane {
            Lane::Int(integer) => integer.signed().try_into().ok().map(Number::Int),
            _ => self.input(lane).map(Number::Float),
        };
        let numbers = lanes.iter().map(number).collect::<Option<SmallVec<[Number; 3]>>>()?;
        let outcome = match (math, &numbers[..]) {
            _ if self.round == Round::NearestTiesToEven => math.evaluate(&numbers)?,
            (MathFn::Rint | MathFn::Nearbyint, &[Number::Float(x)]) => {
                x.round_to_integer(self.round).into()
            }
            (MathFn::Fma, &[Number::Float(x), Number::Float(y), Number::Float(z)]) => {
                x.fma(y, z, self.round).into()
            }
            (MathFn::Sqrt, &[Number::Float(x)]) => x.sqrt(self.round).into(),
            (
                MathFn::Floor | MathFn::Ceil | MathFn::Trunc | MathFn::Round | MathFn::Roundeven,
                _,
            ) => math.evaluate(&numbers)?,
            _ => return None,
        };
        if !self.may_round_calls && !math.is_exact() && outcome.status.contains(Status::INEXACT) {
            return None;
        }
        match if self.second_result { outcome.second? } else { outcome.value } {
            Number::Float(value) => self.output(Rounded { value, status: outcome.status }),
            Number::Int(value) => {
                self.status |= outcome.status;
                let integer = Integer::new(
                    ty.int_width().filter(|&width| width <= 128)?,
                    i128::from(value).cast_unsigned(),
                );
                (integer.signed() == i128::from(value)).then_some(Lane::Int(integer))
            }
        }
    }
}

/// The constant of type `ty` whose every lane `compute` makes from that lane of the operands.
///
/// `undef` may be any value, and is taken to be a NaN or zero.
pub fn map_lanes(
    function: &mut Function,
    operands: &[Value],
    ty: Type,
    mut compute: impl FnMut(&[Lane]) -> Option<Lane>,
) -> Option<Value> {
    let is_uniform =
        operands.iter().all(|&operand| function.constant(operand) != Some(Constant::Vector));
    let mut results = SmallVec::<[Value; 4]>::new();
    for index in 0..if is_uniform { 1 } else { ty.lanes() as usize } {
        let lanes = operands
            .iter()
            .map(|&operand| read_lane(function, operand, index))
            .collect::<Option<SmallVec<[Lane; 3]>>>()?;
        results.push(write_lane(function, ty.scalar(), compute(&lanes)?));
    }
    Some(if is_uniform {
        function.splat_constant(ty, results[0])
    } else {
        function.vector_constant(&results)
    })
}

fn read_lane(function: &mut Function, value: Value, index: usize) -> Option<Lane> {
    let lane = function.lane(value, index)?;
    let ty = function.ty(lane);
    match function.constant(lane)? {
        Constant::Poison => Some(Lane::Poison),
        Constant::Undef => {
            ty.format().map(|format| Lane::Float(Float::nan(format))).or_else(|| from_bits(ty, 0))
        }
        _ => function
            .as_float(lane)
            .map(Lane::Float)
            .or_else(|| function.as_int(lane).map(Lane::Int)),
    }
}

fn write_lane(function: &mut Function, ty: Type, lane: Lane) -> Value {
    match lane {
        Lane::Poison => function.poison(ty),
        Lane::Int(integer) => function.int_constant(ty, integer.signed()),
        Lane::Float(value) => function.float_constant(ty, value),
    }
}

fn bits_of(lane: Lane) -> Option<u128> {
    match lane {
        Lane::Poison => None,
        Lane::Int(integer) => Some(integer.unsigned()),
        Lane::Float(value) => Some(value.bits()),
    }
}

fn from_bits(ty: Type, bits: u128) -> Option<Lane> {
    let integer = Integer::new(ty.scalar_bits().filter(|&width| width <= 128)?, bits);
    match ty.format() {
        Some(format) => Some(Lane::Float(Float::from_bits(format, integer.unsigned()))),
        None => ty.int_width().map(|_| Lane::Int(integer)),
    }
}

/// A `bitcast` that changes the number of lanes.
fn regroup_bits(function: &mut Function, value: Value, to: Type) -> Option<Value> {
    const MAX_BITS: u64 = 4096;
    let from = function.ty(value);
    let old_width = from.scalar_bits()?;
    let new_width = to.scalar_bits()?;
    function
        .module
        .layout
        .bits(from)
        .filter(|&bits| bits <= MAX_BITS && function.is_constant(value) && new_width <= 128)?;
    let big_endian = function.module.layout.big_endian;
    let place = |index: u32, width: u32| if big_endian { width - 1 - index } else { index };
    let mut bits = Vec::new();
    for lane in 0..from.lanes() {
        let lane = bits_of(read_lane(function, value, lane as usize)?);
        bits.extend(
            (0..old_width).map(|index| lane.map(|lane| lane >> place(index, old_width) & 1)),
        );
    }
    let mut lanes = Vec::new();
    for chunk in bits.chunks(new_width as usize) {
        let joined: Option<u128> =
            (0..).zip(chunk).map(|(index, bit)| Some((*bit)? << place(index, new_width))).sum();
        lanes.push(write_lane(
            function,
            to.scalar(),
            joined.map_or(Some(Lane::Poison), |bits| from_bits(to, bits))?,
        ));
    }
    Some(if to.is_vector() { function.vector_constant(&lanes) } else { lanes[0] })
}

/// Wrapping, which refines whatever `nsw` and its kin would make poison.
fn integer_binary(op: Op, x: Integer, y: Integer) -> Option<Lane> {
    let a = x.unsigned();
    let b = y.unsigned();
    let width = x.width();
    let overflows = y.signed() == -1 && a == 1 << (width - 1);
    let bits = match op {
        Op::Shl | Op::LShr | Op::AShr if b >= u128::from(width) => return Some(Lane::Poison),
        _ if op.is_int_division() && b == 0 => return None,
        Op::SDiv | Op::SRem if overflows => return None,
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UDiv => a / b,
        Op::URem => a % b,
        Op::SDiv => (x.signed() / y.signed()).cast_unsigned(),
        Op::SRem => (x.signed() % y.signed()).cast_unsigned(),
        Op::Shl => a << b,
        Op::LShr => a >> b,
        Op::AShr => (x.signed() >> b).cast_unsigned(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        _ => return None,
    };
    Some(Lane::Int(Integer::new(width, bits)))
}
