//! A claim at one input: as a machine computes it, and over the real numbers.

use std::cmp::Ordering;

use fastrand::Rng;

use super::claim::{Claim, Id, Kind, Need};
use super::oracle::{self, Real};
use crate::check::eval::{Datum, Site, integer};
use crate::float::{Class, FastMath, Float, MathFn, Round, Status};
use crate::ir::{Flags, Op, Operation, Type};

pub const PRECISION: u32 = 256;

/// A value that has not been rounded.
#[derive(Clone, Debug)]
pub enum Ideal {
    Real(Real),
    Other(Datum),
}

impl From<Datum> for Ideal {
    fn from(datum: Datum) -> Ideal {
        datum.float().map_or(Ideal::Other(datum), |x| Ideal::Real(oracle::widened(x, PRECISION)))
    }
}

impl Ideal {
    pub fn real(&self) -> Option<&Real> {
        if let Ideal::Real(real) = self { Some(real) } else { None }
    }

    pub fn rounded(&self, ty: Type) -> Datum {
        match self {
            Ideal::Real(real) => {
                Datum::Float(oracle::narrowed(real, Ordering::Equal, ty.format().unwrap()))
            }
            Ideal::Other(datum) => *datum,
        }
    }
}

pub struct Point<'a> {
    claim: &'a Claim,
    /// What a machine has for each node, and whether it got that without an exception.
    pub values: Vec<(Datum, bool)>,
}

impl<'a> Point<'a> {
    /// `inputs` are in the order of [`Claim::inputs`].
    pub fn new(claim: &'a Claim, inputs: &[Datum]) -> Point<'a> {
        let mut inputs = inputs.iter();
        let mut point = Point { claim, values: Vec::new() };
        for (id, node) in claim.nodes.iter().enumerate() {
            let operands = point.operands(id);
            point.values.push(match node.kind {
                Kind::Variable(_) | Kind::Constant(..) => (*inputs.next().unwrap(), true),
                Kind::Value(datum) => (datum, true),
                Kind::IsClass(_, classes) => (Datum::boolean(operands[0].may_be(classes)), true),
                Kind::Apply(head, _) => compute(head, &operands, node.ty),
            });
        }
        point
    }

    fn operands(&self, id: Id) -> Vec<Datum> {
        self.claim.operands(id).iter().map(|&operand| self.values[operand].0).collect()
    }

    pub fn result(&self) -> Datum {
        self.values[self.claim.target.unwrap()].0
    }

    /// The result if each of its calls is as far off as OpenCL allows: upward if the call's bit of
    /// `directions` is set.
    pub fn result_with_worst_library(&self, mut directions: u32) -> Datum {
        let claim = self.claim;
        let mut point = Point { claim, values: self.values.clone() };
        for id in (claim.source + 1..=claim.target.unwrap()).filter(|&id| !claim.is_constant(id)) {
            let operands = point.operands(id);
            point.values[id].0 = match claim.nodes[id].kind {
                Kind::Apply(Operation::Math(function), _) if !function.is_exact() => {
                    let sign = if directions & 1 == 1 { 1 } else { -1 };
                    directions >>= 1;
                    pushed(function, &operands, sign * opencl_ulps(function))
                        .map_or(Datum::Poison, Datum::Float)
                }
                Kind::Apply(head, _) => compute(head, &operands, claim.nodes[id].ty).0,
                _ => continue,
            };
        }
        point.result()
    }

    /// The first `count` nodes without rounding.
    pub fn ideal(&self, count: usize) -> Vec<Ideal> {
        let mut values: Vec<Ideal> = Vec::new();
        for (id, node) in self.claim.nodes.iter().enumerate().take(count) {
            let Kind::Apply(head, ids) = &node.kind else {
                values.push(self.values[id].0.into());
                continue;
            };
            let reals: Option<Vec<Real>> = ids
                .iter()
                .map(|&id| match &values[id] {
                    Ideal::Real(real) => Some(real.clone()),
                    Ideal::Other(datum) => datum
                        .int()
                        .filter(|_| matches!(head, Operation::Math(_)))
                        .map(|n| Real::with_val(PRECISION, n.signed())),
                })
                .collect();
            let value = match (head, values[ids[0]].clone()) {
                (Operation::Op(Op::Select), Ideal::Other(Datum::Int(bit))) => {
                    Some(values[ids[2 - bit.unsigned() as usize]].clone())
                }
                _ => reals.and_then(|reals| without_rounding(*head, &reals)),
            };
            let rounded = || {
                ids.iter()
                    .map(|&id| values[id].rounded(self.claim.nodes[id].ty))
                    .collect::<Vec<_>>()
            };
            values.push(value.unwrap_or_else(|| compute(*head, &rounded(), node.ty).0.into()));
        }
        values
    }

    /// `nnan` and `ninf` hold where they would make no poison; other flags are always there.
    pub fn meets(&self, need: Need) -> bool {
        let datum = |id: Id| self.values[id].0;
        match need {
            Need::Flag(flag) => {
                let source = self.claim.source;
                let is_select = matches!(
                    self.claim.nodes[source].kind,
                    Kind::Apply(Operation::Op(Op::Select), _)
                );
                let seen =
                    self.claim.operands(source).iter().filter(|_| !is_select).chain([&source]);
                !seen.into_iter().any(|&id| datum(id).may_be(Class::ruled_out_by(flag)))
            }
            Need::Ieee | Need::Flushes | Need::Accuracy(_) | Need::Device | Need::Defined(_) => {
                true
            }
            Need::Settled(holds) => holds,
            Need::Never(id, classes) => !datum(id).may_be(classes),
            Need::Holds(id) => datum(id) == Datum::boolean(true),
            Need::Exact(id) => self.values[id].1,
            Need::Sign(id, negative) => {
                datum(id).float().is_some_and(|x| x.is_negative() == negative)
            }
            Need::Integral(id) => {
                !datum(id).may_be(Class::FINITE) || datum(id).float().is_some_and(Float::is_integer)
            }
            Need::Within(id, low, high) => {
                let value = datum(id)
                    .float()
                    .map(Float::to_f64)
                    .or(datum(id).int().map(|n| n.signed() as f64));
                value.is_some_and(|value| !(value < low || value > high))
            }
        }
    }

    /// Whether the rule could apply here if the instruction lacked the flags in `absent`.
    pub fn applies_without(&self, absent: FastMath) -> bool {
        let meets = |&need: &Need| {
            !matches!(need, Need::Flag(flag) if absent.contains(flag)) && self.meets(need)
        };
        self.claim.needs.iter().all(|alternatives| alternatives.iter().any(meets))
    }
}

/// The bounds of OpenCL's full profile, for the functions that rules call on a device.
fn opencl_ulps(function: MathFn) -> i32 {
    match function {
        MathFn::Exp2 | MathFn::Log2 => 3,
        MathFn::Pown | MathFn::Powr => 16,
        _ => panic!("state OpenCL's bound for {}", function.name()),
    }
}

/// The furthest float that is at most `ulps` from the true result. The library gives special values
/// exactly.
fn pushed(function: MathFn, operands: &[Datum], ulps: i32) -> Option<Float> {
    let format = operands[0].float()?.format();
    let real = |datum: &Datum| match datum {
        Datum::Int(n) => Some(Real::with_val(PRECISION, n.signed())),
        _ => Some(oracle::widened(datum.float()?, PRECISION)),
    };
    let exact = oracle::real(function, &operands.iter().map(real).collect::<Option<Vec<_>>>()?)?.0;
    let rounded = oracle::narrowed(&exact, Ordering::Equal, format);
    if !rounded.is(Class::NORMAL | Class::SUBNORMAL) {
        return Some(rounded);
    }
    let limit = (Real::with_val(PRECISION, ulps) << oracle::unit(&exact, format)) + &exact;
    let nearest = oracle::narrowed(&limit, Ordering::Equal, format);
    let is_past = oracle::widened(nearest, PRECISION).partial_cmp(&limit) == Some(ulps.cmp(&0));
    Some(if is_past { nearest.stepped((-ulps.signum()).into()) } else { nearest })
}

fn compute(head: Operation, operands: &[Datum], ty: Type) -> (Datum, bool) {
    let int = |index: usize| operands[index].int();
    let none = Flags::empty();
    let operation = match head {
        Operation::Op(Op::Select) => {
            return (
                int(0).map_or(Datum::Poison, |bit| operands[2 - bit.unsigned() as usize]),
                true,
            );
        }
        _ if operands.contains(&Datum::Poison) => return (Datum::Poison, true),
        Operation::Op(Op::BitCast) => {
            let bits = operands[0].float().map(Float::bits).or(int(0).map(|n| n.unsigned()));
            return (Datum::from_bits(ty, bits.unwrap()), true);
        }
        Operation::Op(op) if op.is_int_division() && int(1).is_some_and(|n| n.unsigned() == 0) => {
            Err(None)
        }
        Operation::Op(op) if op.is_int_binary() => {
            Err(integer::binary(op, none, int(0).unwrap(), int(1).unwrap()))
        }
        Operation::Op(op @ (Op::Trunc | Op::ZExt | Op::SExt)) => {
            Err(integer::resize(op, none, int(0).unwrap(), ty.int_width().unwrap()))
        }
        Operation::ICmp(predicate) => {
            Err(integer::compare(predicate, none, int(0).unwrap(), int(1).unwrap()))
        }
        _ => Ok(head),
    };
    match operation {
        Err(integer) => (integer.map_or(Datum::Poison, Datum::Int), true),
        Ok(operation) => {
            let computed = Site::new(operation, ty, FastMath::empty())
                .compute(operands, Round::NearestTiesToEven);
            (computed.results[0], computed.status == Status::OK)
        }
    }
}

fn without_rounding(head: Operation, reals: &[Real]) -> Option<Ideal> {
    let x = reals[0].clone();
    let y = &reals[reals.len().min(2) - 1];
    Some(Ideal::Real(match head {
        Operation::FCmp(predicate) => {
            return Some(Ideal::Other(Datum::boolean(predicate.holds(x.partial_cmp(y)))));
        }
        Operation::Op(Op::FNeg) => -x,
        Operation::Op(Op::FAdd) => x + y,
        Operation::Op(Op::FSub) => x - y,
        Operation::Op(Op::FMul) => x * y,
        Operation::Op(Op::FDiv) => x / y,
        Operation::Op(Op::FPExt | Op::FPTrunc) => x,
        Operation::Op(Op::FRem) => oracle::real(MathFn::Fmod, reals)?.0,
        Operation::Math(function) => oracle::real(function, reals)?.0,
        _ => return None,
    }))
}

/// Zeros, ones, infinities and a NaN first; then small numbers.
const PLAIN_FLOATS: [f64; 13] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
    2.0,
    -2.0,
    0.5,
    -0.5,
    3.0,
    -3.0,
];
const PLAIN_INTEGERS: [i128; 7] = [0, 1, -1, 2, -2, 3, -3];

pub fn plain_values(ty: Type) -> Vec<Datum> {
    match ty.format() {
        Some(format) => {
            PLAIN_FLOATS.map(|value| Datum::Float(Float::from_f64(format, value))).into()
        }
        None => PLAIN_INTEGERS.map(|value| Datum::from_bits(ty, value as u128)).into(),
    }
}

/// Every combination of special values, or a sample where there are over three inputs; then
/// `count` random ones, of any size if `wild` and else of a few units.
pub fn inputs(claim: &Claim, count: usize, wild: bool) -> Vec<Vec<Datum>> {
    let types: Vec<Type> = claim.inputs().map(|(id, _)| claim.nodes[id].ty).collect();
    let mut random = Rng::with_seed(1);
    let mut all = vec![Vec::new()];
    for (index, values) in types.iter().map(|&ty| plain_values(ty)).enumerate() {
        let mut choices = |_: &Vec<Datum>| {
            if index < 3 { values.clone() } else { vec![*random.choice(&values).unwrap()] }
        };
        all = all
            .iter()
            .flat_map(|row| choices(row).into_iter().map(|value| [row, &[value][..]].concat()))
            .collect();
    }
    let mut one = |&ty: &Type| match ty.format() {
        _ if random.u8(..8) == 0 => random.choice(plain_values(ty)).unwrap(),
        Some(_) if wild => Datum::Float(Datum::sample(ty, &mut random).float().unwrap().quieted()),
        Some(format) => Datum::Float(Float::from_f64(format, (random.f64() - 0.4) * 6.0)),
        None if wild => Datum::sample(ty, &mut random),
        None => Datum::from_bits(ty, random.i128(-9..10) as u128),
    };
    all.extend((0..count).map(|_| types.iter().map(&mut one).collect()));
    all
}
