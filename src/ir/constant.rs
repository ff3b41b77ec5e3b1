//! Constants, interned in their function: equal constants are one `Value`.

use smallvec::SmallVec;

use super::{Detail, Flags, Function, GlobalId, Instruction, Op, Type, Value};
use crate::float::Float;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant<'m> {
    /// Of at most 128 bits, zero-extended, as two halves so that nodes need no 16-byte alignment.
    Int([u64; 2]),
    /// The bits of a value whose type has a `Format`.
    Float([u64; 2]),
    Null,
    /// `zeroinitializer`, for types that have no other spelling of it.
    Zero,
    Undef,
    Poison,
    Global(GlobalId),
    /// A vector with this scalar in every lane. Such a vector is never a `Vector`.
    Splat(Value),
    /// Its lanes are its operands.
    Vector,
    /// A struct or an array, whose members are its operands.
    Aggregate,
    /// A `c"..."` array, as the quoted string.
    Bytes(&'m str),
    /// `getelementptr` of its operands.
    Gep {
        source: Type,
        flags: Flags,
    },
    /// Anything else, as written: other expressions, inline assembly, wider numbers.
    Text(&'m str),
}

/// A short line can name billions of lanes.
const LONGEST_MASK: u32 = 1 << 12;

fn split(bits: u128) -> [u64; 2] {
    [bits as u64, (bits >> 64) as u64]
}

fn join([low, high]: [u64; 2]) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

/// An integer of 1 to 128 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    bits: u128,
    width: u32,
}

impl Integer {
    /// The low `width` bits of `bits`.
    pub fn new(width: u32, bits: u128) -> Integer {
        Integer { bits: bits & u128::MAX >> (128 - width), width }
    }

    pub fn width(self) -> u32 {
        self.width
    }

    pub fn unsigned(self) -> u128 {
        self.bits
    }

    pub fn signed(self) -> i128 {
        (self.bits << (128 - self.width)).cast_signed() >> (128 - self.width)
    }
}

impl<'m> Function<'m> {
    /// The constant of this type and kind with these operands, as given.
    pub fn intern(&mut self, ty: Type, constant: Constant<'m>, operands: &[Value]) -> Value {
        match constant {
            Constant::Int(bits) => return self.number(ty, join(bits), Constant::Int),
            Constant::Float(bits) => return self.number(ty, join(bits), Constant::Float),
            _ => {}
        }
        let value = Value(self.nodes.len() as u32);
        // Most have no operands, and copying none is not free.
        let members =
            if operands.is_empty() { SmallVec::new() } else { SmallVec::from_slice(operands) };
        let known = *self.constants.entry((ty, constant, members)).or_insert(value);
        if known == value {
            self.create(
                Instruction::with_detail(Op::Constant, ty, Detail::Constant(constant)),
                operands,
            );
        }
        known
    }

    /// Numbers are most of all constants, and have a table of their own with a short key.
    #[inline(always)]
    fn number(&mut self, ty: Type, bits: u128, kind: fn([u64; 2]) -> Constant<'m>) -> Value {
        let value = Value(self.nodes.len() as u32);
        let [low, high] = split(bits);
        let known = *self.numbers.entry((ty, low, high)).or_insert(value);
        if known == value {
            let detail = Detail::Constant(kind([low, high]));
            self.create(Instruction::with_detail(Op::Constant, ty, detail), &[]);
        }
        known
    }

    /// `scalar` in the shape of `ty`.
    #[inline]
    pub fn splat_constant(&mut self, ty: Type, scalar: Value) -> Value {
        if !ty.is_vector() {
            return scalar;
        }
        match self.constant(scalar) {
            Some(whole @ (Constant::Undef | Constant::Poison)) => self.intern(ty, whole, &[]),
            _ => self.intern(ty, Constant::Splat(scalar), &[]),
        }
    }

    /// The fixed vector of these constants.
    pub fn vector_constant(&mut self, lanes: &[Value]) -> Value {
        let ty = self.ty(lanes[0]).vector(lanes.len() as u32);
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return self.splat_constant(ty, lanes[0]);
        }
        self.intern(ty, Constant::Vector, lanes)
    }

    /// `value`, wrapped to an integer type of at most 128 bits, in each lane of `ty`.
    pub fn int_constant(&mut self, ty: Type, value: i128) -> Value {
        let width = ty.int_width().expect("an integer type");
        let bits = Integer::new(width, value.cast_unsigned()).unsigned();
        let scalar = self.number(ty.scalar(), bits, Constant::Int);
        self.splat_constant(ty, scalar)
    }

    /// `value` in each lane of `ty`, which has its format.
    pub fn float_constant(&mut self, ty: Type, value: Float) -> Value {
        debug_assert_eq!(ty.format(), Some(value.format()));
        let scalar = self.number(ty.scalar(), value.bits(), Constant::Float);
        self.splat_constant(ty, scalar)
    }

    /// `value`, rounded to nearest, in each lane of `ty`.
    pub fn f64_constant(&mut self, ty: Type, value: f64) -> Value {
        self.float_constant(ty, Float::from_f64(ty.format().expect("a float type"), value))
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        match (ty.format(), ty.int_width(), ty.address_space()) {
            (Some(format), ..) => self.float_constant(ty, Float::zero(format)),
            (_, Some(..=128), _) => self.int_constant(ty, 0),
            (.., Some(_)) if !ty.is_vector() => self.intern(ty, Constant::Null, &[]),
            _ => self.intern(ty, Constant::Zero, &[]),
        }
    }

    pub fn poison(&mut self, ty: Type) -> Value {
        self.intern(ty, Constant::Poison, &[])
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(ty, Constant::Undef, &[])
    }

    pub fn address_of(&mut self, global: GlobalId) -> Value {
        self.intern(Type::ptr(self.global(global).address_space), Constant::Global(global), &[])
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<Constant<'m>> {
        if let Detail::Constant(constant) = self.detail(value) { Some(*constant) } else { None }
    }

    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        self.op(value) == Op::Constant
    }

    /// The number that `value` is, or has in every lane.
    #[inline]
    pub fn as_float(&self, value: Value) -> Option<Float> {
        match self.constant(value)? {
            Constant::Float(bits) => Some(Float::from_bits(self.ty(value).format()?, join(bits))),
            Constant::Splat(scalar) => self.as_float(scalar),
            _ => None,
        }
    }

    /// The integer that `value` is, or has in every lane.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<Integer> {
        match self.constant(value)? {
            Constant::Int(bits) => Some(Integer::new(self.ty(value).int_width()?, join(bits))),
            Constant::Splat(scalar) => self.as_int(scalar),
            _ => None,
        }
    }

    /// The scalar constant that `value` is, or has in every lane that is not poison.
    #[inline]
    pub fn uniform(&self, value: Value) -> Option<Value> {
        match self.constant(value)? {
            Constant::Splat(scalar) => Some(scalar),
            Constant::Vector => {
                let mut lanes =
                    self.operands(value).iter().copied().filter(|&lane| !self.is_poison(lane));
                lanes.next().filter(|&first| lanes.all(|lane| lane == first))
            }
            _ => Some(value),
        }
    }

    /// As [`Function::as_float`], overlooking lanes that are poison.
    pub fn as_float_splat(&self, value: Value) -> Option<Float> {
        self.as_float(self.uniform(value)?)
    }

    pub fn as_global(&self, value: Value) -> Option<GlobalId> {
        if let Constant::Global(id) = self.constant(value)? { Some(id) } else { None }
    }

    pub fn is_poison(&self, value: Value) -> bool {
        self.constant(value) == Some(Constant::Poison)
    }

    /// Whether `value` is `undef` or `poison`.
    pub fn is_undefined(&self, value: Value) -> bool {
        matches!(self.constant(value), Some(Constant::Undef | Constant::Poison))
    }

    /// One lane of a constant vector. A scalar is its own every lane.
    pub fn lane(&mut self, value: Value, index: usize) -> Option<Value> {
        let ty = self.ty(value);
        match self.constant(value)? {
            _ if !ty.is_vector() => Some(value),
            Constant::Splat(scalar) => Some(scalar),
            Constant::Vector => self.operands(value).get(index).copied(),
            whole @ (Constant::Undef | Constant::Poison) => {
                Some(self.intern(ty.scalar(), whole, &[]))
            }
            _ => None,
        }
    }

    /// The lanes that a fixed `shufflevector` of ordinary size picks; `None` in a lane is poison.
    pub fn shuffle_mask(&self, shuffle: Value) -> Option<Vec<Option<u32>>> {
        let mask = self.operand(shuffle, 2);
        let index = |lane| self.as_int(lane).map(|index| index.unsigned() as u32);
        match self.constant(mask)? {
            _ if self.ty(mask).is_scalable() || self.ty(mask).lanes() > LONGEST_MASK => None,
            Constant::Vector => Some(self.operands(mask).iter().map(|&lane| index(lane)).collect()),
            Constant::Text(_) => None,
            _ => Some(vec![index(mask); self.ty(mask).lanes() as usize]),
        }
    }
}
