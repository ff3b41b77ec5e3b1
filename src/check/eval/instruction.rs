//! The instructions that are neither calls nor terminators.

use smallvec::{SmallVec, smallvec};

use super::memory::leaves;
use super::operation::Site;
use super::program::Routine;
use super::scalar::{Address, Datum, Lanes, Scalar, Slack};
use super::{Frame, Machine, Side, Stop, integer};
use crate::float::{Class, FastMath};
use crate::ir::{Compound, Detail, Flags, Function, Integer, Module, Op, Operation, Type, Value};

/// Applies `compute` to each of `count` lanes. A scalar operand counts for every lane.
pub fn lanewise<T>(
    count: usize,
    operands: &[Lanes],
    mut compute: impl FnMut(&[Scalar]) -> T,
) -> impl Iterator<Item = T> {
    (0..count).map(move |lane| {
        let scalars: SmallVec<[Scalar; 3]> =
            operands.iter().map(|operand| operand[lane % operand.len()]).collect();
        compute(&scalars)
    })
}

impl<'m> Machine<'_, 'm> {
    /// An instruction's fast-math flags, with those that the source's attributes imply.
    pub(super) fn flags(&self, routine: &Routine, value: Value) -> FastMath {
        let implied =
            if self.side == Side::Source { routine.implied_flags } else { FastMath::empty() };
        routine.function.fast_math(value) | implied
    }

    pub(super) fn execute(&mut self, frame: &Frame<'_, 'm>, value: Value) -> Result<Lanes, Stop> {
        let routine = frame.routine;
        let module = self.program.module;
        let function = &routine.function;
        let op = function.op(value);
        let ty = function.ty(value);
        let flags = function.flags(value);
        if op == Op::Call {
            return self.call(frame, value);
        }
        let mut operands: SmallVec<[Lanes; 3]> = SmallVec::new();
        for &operand in function.operands(value) {
            operands.push(self.read(frame, operand)?);
        }
        let operand_type = |index| function.ty(function.operand(value, index));
        let count = routine.lane_count(value)?;
        self.spend(count as u64 / 2)?;
        if let Some(operation) = float_operation(function, value) {
            let mut site = Site::new(operation, ty, self.flags(routine, value));
            site.accuracy = routine.accuracy(value);
            return Ok(lanewise(count, &operands, |lane| {
                if flags.contains(Flags::NNEG)
                    && lane[0].datum.int().is_some_and(|x| x.signed() < 0)
                {
                    return Scalar { datum: Datum::Poison, ..lane[0] };
                }
                self.floating(routine, &site, lane)[0]
            })
            .collect());
        }
        Ok(match op {
            _ if op.is_int_binary() => {
                if op.is_int_division() {
                    lanewise(count, &operands, |x| integer::check_division(op, x[0], x[1]))
                        .collect::<Result<(), _>>()?;
                }
                let binary = |x: &[Integer]| integer::binary(op, flags, x[0], x[1]);
                lanewise(count, &operands, |lane| integer::lifted(lane, binary)).collect()
            }
            Op::ICmp => {
                let predicate = function.int_predicate(value).expect("icmp has one");
                let compare = |x: &[Integer]| integer::compare(predicate, flags, x[0], x[1]);
                lanewise(count, &operands, |x| integer::lifted(&comparable(x[0], x[1]), compare))
                    .collect()
            }
            Op::Trunc | Op::ZExt | Op::SExt => {
                let width = ty.int_width().expect("a verified cast");
                let resize = |x: &[Integer]| integer::resize(op, flags, x[0], width);
                lanewise(count, &operands, |lane| integer::lifted(lane, resize)).collect()
            }
            Op::BitCast if ty.address_space().is_none() => {
                self.reinterpreted(&operands[0], operand_type(0), ty)
            }
            Op::BitCast | Op::AddrSpaceCast => operands.swap_remove(0),
            Op::Select => {
                let flags = self.flags(routine, value);
                // LangRef's words cover the arm that is not chosen; most of LLVM takes them not to.
                let forbidden = if self.side == Side::Source {
                    Class::ruled_out_by(flags)
                } else {
                    Class::empty()
                };
                let lane =
                    |x: &[Scalar]| match x[1..].iter().find(|arm| arm.datum.may_be(forbidden)) {
                        Some(arm) => Scalar { datum: Datum::Poison, ..*arm },
                        None => self.flagged(flags, selected(x[0], x[1], x[2])),
                    };
                lanewise(count, &operands, lane).collect()
            }
            Op::Freeze => self.frozen(ty, operands.swap_remove(0))?,
            Op::ExtractElement => smallvec![picked(&operands[0], operands[1][0])],
            Op::InsertElement => inserted(&operands[0], operands[1][0], operands[2][0]),
            Op::ShuffleVector => {
                let both = [&operands[0][..], &operands[1][..]].concat();
                let mask = function.shuffle_mask(value).unwrap_or_else(|| vec![Some(0); count]);
                let lane = |index: Option<u32>| both.get(index? as usize).copied();
                mask.into_iter().map(|index| lane(index).unwrap_or(Datum::Poison.into())).collect()
            }
            Op::ExtractValue => operands[0][member_start(function, value)?..][..count].into(),
            Op::InsertValue => {
                let start = member_start(function, value)?;
                let mut whole = operands[0].clone();
                whole[start..][..operands[1].len()].copy_from_slice(&operands[1]);
                whole
            }
            Op::GetElementPtr => {
                let Detail::Source(source) = *function.detail(value) else {
                    unreachable!("it has one")
                };
                lanewise(count, &operands, |lane| element_address(module, source, lane)).collect()
            }
            Op::Alloca => {
                let Detail::Alloca { allocated, .. } = *function.detail(value) else {
                    unreachable!("it has one")
                };
                let elements =
                    operands.first().map_or(Some(1), |n| Some(n[0].datum.int()?.unsigned() as u64));
                let size = module.size_of(allocated).zip(elements).ok_or(Stop::Undecided)?;
                smallvec![Datum::Pointer(self.allocate(size.0.saturating_mul(size.1))).into()]
            }
            Op::Load => {
                let attachments = function.attachments(value);
                if attachments.get("range").or(attachments.get("nofpclass")).is_some() {
                    return Ok(smallvec![Datum::Unknown.into(); count]);
                }
                self.load(ty, operands[0][0])?
            }
            Op::Store => {
                self.store(operand_type(0), operands[1][0], &operands[0])?;
                Lanes::new()
            }
            Op::Fence => Lanes::new(),
            _ => return Err(Stop::Unsupported(format!("`{}`", op.name()))),
        })
    }

    fn frozen(&mut self, ty: Type, mut lanes: Lanes) -> Result<Lanes, Stop> {
        for (lane, leaf) in lanes.iter_mut().zip(leaves(self.program.module, ty)?) {
            if lane.datum == Datum::Poison {
                lane.datum = match self.side {
                    Side::Source => Datum::Undef(leaf.ty),
                    Side::Target => Datum::sample(leaf.ty, &mut self.world.random),
                };
            }
        }
        Ok(lanes)
    }

    fn reinterpreted(&mut self, lanes: &[Scalar], from: Type, to: Type) -> Lanes {
        if from.scalar() == to.scalar() {
            return lanes.into();
        }
        let width = |ty: Type| ty.scalar_bits().expect("a verified cast") as usize;
        let from_width = width(from);
        let to_width = width(to);
        let big_endian = self.program.module.layout.big_endian;
        let mut lanes: Lanes = lanes.into();
        if big_endian {
            lanes.reverse();
        }
        let bits: Vec<u128> = lanes.iter().map(|lane| self.bits(lane.datum).unwrap_or(0)).collect();
        let gather = |lane: usize| {
            let start = lane * to_width;
            let sources = start / from_width..=(start + to_width - 1) / from_width;
            let part = |source: usize| match (source * from_width).checked_sub(start) {
                Some(up) => bits[source] << up,
                None => bits[source] >> (start - source * from_width),
            };
            let all = sources.clone().map(part).fold(0, |all, part| all | part);
            let whole = Datum::from_bits(to.scalar(), all & u128::MAX >> (128 - to_width));
            let sources = &lanes[sources];
            Scalar {
                datum: Datum::spoiled_by(sources).unwrap_or(whole),
                slack: Slack::widest(sources).blurred(),
            }
        };
        let results = (0..to.lanes() as usize).map(gather);
        if big_endian { results.rev().collect() } else { results.collect() }
    }
}

fn float_operation(function: &Function, value: Value) -> Option<Operation> {
    use Op::*;
    match function.op(value) {
        FCmp => function.float_predicate(value).map(Operation::FCmp),
        op @ (FNeg | FAdd | FSub | FMul | FDiv | FRem | FPTrunc | FPExt | FPToUI | FPToSI
        | UIToFP | SIToFP) => Some(Operation::Op(op)),
        _ => None,
    }
}

/// Two pointers as integers in the same order, where their order is known.
fn comparable(left: Scalar, right: Scalar) -> [Scalar; 2] {
    let (Datum::Pointer(first), Datum::Pointer(second)) = (left.datum, right.datum) else {
        return [left, right];
    };
    let base = |address: Address| u64::from(address.object > first.object.min(second.object)) << 40;
    let number = |address: Address| {
        Integer::new(64, address.offset.wrapping_add(base(address) + (1 << 40)).into())
    };
    [(left, first), (right, second)]
        .map(|(scalar, address)| Scalar { datum: Datum::Int(number(address)), ..scalar })
}

fn selected(condition: Scalar, if_true: Scalar, if_false: Scalar) -> Scalar {
    let chosen = match condition.datum {
        Datum::Int(bit) if bit.unsigned() == 1 => if_true,
        Datum::Int(_) => if_false,
        Datum::Poison => condition,
        _ => Datum::Unknown.into(),
    };
    Scalar { slack: chosen.slack.max(condition.slack.blurred()), ..chosen }
}

fn picked(vector: &[Scalar], index: Scalar) -> Scalar {
    let lane = |index: Integer| vector.get(usize::try_from(index.unsigned()).ok()?).copied();
    let otherwise = Datum::spoiled_by(&[index]).unwrap_or(Datum::Poison);
    let chosen = index.datum.int().and_then(lane).unwrap_or(otherwise.into());
    Scalar { slack: chosen.slack.max(index.slack.blurred()), ..chosen }
}

fn inserted(vector: &[Scalar], element: Scalar, index: Scalar) -> Lanes {
    let position = index.datum.int().map(Integer::unsigned);
    let lane = |(lane, &old): (usize, &Scalar)| {
        let new = match position {
            Some(position) if position == lane as u128 => element,
            Some(position) if position < vector.len() as u128 => old,
            _ => return picked(&[], index),
        };
        Scalar { slack: new.slack.max(index.slack.blurred()), ..new }
    };
    vector.iter().enumerate().map(lane).collect()
}

/// The first scalar of the member that `extractvalue` or `insertvalue` names.
fn member_start(function: &Function, value: Value) -> Result<usize, Stop> {
    let Detail::Indices(indices) = function.detail(value) else { unreachable!("it has them") };
    let module = function.module;
    let member = |ty, index: u32| module.member(ty, index.into()).expect("a verified index");
    let mut ty = function.ty(function.operand(value, 0));
    let mut start = 0;
    for &index in indices {
        for earlier in 0..index {
            start += leaves(module, member(ty, earlier))?.len();
        }
        ty = member(ty, index);
    }
    Ok(start)
}

/// `getelementptr` of a pointer and its indices.
pub fn element_address(module: &Module, source: Type, operands: &[Scalar]) -> Scalar {
    let follow = || {
        let Datum::Pointer(mut address) = operands[0].datum else { return None };
        let mut ty = source;
        for (position, operand) in operands[1..].iter().enumerate() {
            let index = operand.datum.int()?.signed() as u64;
            let offset = match module.resolve(ty) {
                _ if position == 0 => module.size_of(ty)?.wrapping_mul(index),
                Some(Compound::Struct { .. }) => {
                    let offset = module.field_offset(ty, index as usize)?;
                    ty = module.member(ty, index)?;
                    offset
                }
                compound => {
                    ty = if let Some(Compound::Array { element, .. }) = compound {
                        *element
                    } else {
                        ty.scalar()
                    };
                    module.size_of(ty)?.wrapping_mul(index)
                }
            };
            address = address.plus(offset);
        }
        Some(Datum::Pointer(address))
    };
    let datum = Datum::spoiled_by(operands).or_else(follow).unwrap_or(Datum::Unknown);
    Scalar { datum, slack: Slack::widest(operands).blurred() }
}
