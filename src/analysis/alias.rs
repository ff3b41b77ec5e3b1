//! Pointers as a base and a sum of offsets, and whether two accesses can touch the same byte.

use smallvec::SmallVec;

use super::objects::Object;
use crate::ir::{Compound, Constant, Detail, Flags, Function, Integer, Op, Type, Value};

/// How many `getelementptr`s, and how many operations in one index, are looked through.
const MAX_DEPTH: usize = 8;

/// A variable part of an address: `index`, widened to the offsets' width, times `scale` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term {
    pub index: Value,
    pub is_unsigned: bool,
    pub scale: i64,
}

/// What two addresses must share for their distance to be known.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin {
    pub base: Value,
    pub terms: SmallVec<[Term; 2]>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub origin: Origin,
    pub offset: i64,
    /// Offsets wrap at this width.
    bits: u32,
}

impl Address {
    pub fn of(function: &Function, pointer: Value) -> Address {
        let space = function.ty(pointer).address_space().unwrap_or(0);
        let origin = Origin { base: pointer, terms: SmallVec::new() };
        let mut address =
            Address { origin, offset: 0, bits: function.module.layout.index_bits(space) };
        for _ in 0..MAX_DEPTH {
            let Some(inner) = address.through_gep(function) else { break };
            address = inner;
        }
        address.offset = address.wrap(address.offset);
        address.origin.terms.sort_unstable();
        address
    }

    /// How many bytes after `self` `other` is.
    pub fn distance_to(&self, other: &Address) -> Option<i64> {
        (self.origin == other.origin).then(|| self.wrap(other.offset.wrapping_sub(self.offset)))
    }

    fn wrap(&self, offset: i64) -> i64 {
        Integer::new(self.bits.min(64), offset as u128).signed() as i64
    }

    fn through_gep(&self, function: &Function) -> Option<Address> {
        let offsets = Offsets::of(function, self.origin.base).filter(|_| self.bits <= 64)?;
        let mut address = self.clone();
        address.origin.base = offsets.base;
        address.add(offsets.constant, 1);
        for (index, scale) in offsets.indices {
            if function.ty(index).int_width()? > self.bits {
                return None;
            }
            address.add_index(function, Term { index, is_unsigned: false, scale });
        }
        Some(address)
    }

    fn add(&mut self, count: i64, scale: i64) {
        self.offset = self.offset.wrapping_add(count.wrapping_mul(scale));
    }

    /// Moves the constants out of `term`, as far as widening it first gives the same sum.
    fn add_index(&mut self, function: &Function, mut term: Term) {
        for _ in 0..MAX_DEPTH {
            let Term { index, is_unsigned, scale } = term;
            let number = |value| {
                let number: Integer = function.as_int(value)?;
                Some(if is_unsigned { number.unsigned() as i64 } else { number.signed() as i64 })
            };
            if let Some(count) = number(index) {
                return self.add(count, scale);
            }
            let width = function.ty(index).int_width().unwrap_or(0);
            let no_wrap = if is_unsigned { Flags::NUW } else { Flags::NSW };
            let is_linear = width == self.bits || function.flags(index).contains(no_wrap);
            let operands = function.operands(index);
            match (function.op(index), operands.get(1).copied().and_then(number)) {
                (Op::ZExt, _) => term.is_unsigned = true,
                (Op::SExt, _) if !is_unsigned => {}
                (Op::Add, Some(count)) if is_linear => self.add(count, scale),
                (Op::Sub, Some(count)) if is_linear => self.add(count.wrapping_neg(), scale),
                (Op::Or, Some(count)) if is_disjoint(function, index, count) => {
                    self.add(count, scale);
                }
                (Op::Mul, Some(factor)) if is_linear => term.scale = scale.wrapping_mul(factor),
                (Op::Shl, Some(shift @ 0..63)) if is_linear => term.scale = scale << shift,
                _ => break,
            }
            term.index = operands[0];
        }
        self.origin.terms.push(term);
    }
}

/// One `getelementptr`, as bytes added to its base.
pub(super) struct Offsets {
    pub base: Value,
    /// The indices that are no constants, each with the bytes that it counts in.
    pub indices: SmallVec<[(Value, i64); 2]>,
    pub constant: i64,
}

impl Offsets {
    pub(super) fn of(function: &Function, gep: Value) -> Option<Offsets> {
        let module = function.module;
        let (Detail::Source(mut ty) | Detail::Constant(Constant::Gep { source: mut ty, .. })) =
            *function.detail(gep)
        else {
            return None;
        };
        let (&base, indices) = function.operands(gep).split_first()?;
        let mut offsets = Offsets { base, indices: SmallVec::new(), constant: 0 };
        for (position, &index) in indices.iter().enumerate() {
            let bytes = match module.resolve(ty).filter(|_| position > 0) {
                Some(Compound::Struct { fields, .. }) => {
                    let field = function.as_int(index)?.unsigned() as usize;
                    let offset = module.field_offset(ty, field)? as i64;
                    ty = *fields.get(field)?;
                    offset
                }
                step => {
                    match step {
                        Some(Compound::Array { element, .. }) => ty = *element,
                        _ if position > 0 => return None,
                        _ => {}
                    }
                    let scale = module.size_of(ty)? as i64;
                    let count = function.as_int(index).map(|count| count.signed() as i64);
                    offsets.indices.extend(count.is_none().then_some((index, scale)));
                    count.unwrap_or(0).wrapping_mul(scale)
                }
            };
            offsets.constant = offsets.constant.wrapping_add(bytes);
        }
        (function.ty(gep).is_pointer() && !function.ty(gep).is_vector()).then_some(offsets)
    }
}

/// Whether an `or` with `constant` is an addition. LLVM has the flag only from 18 on.
pub(super) fn is_disjoint(function: &Function, or: Value, constant: i64) -> bool {
    let other = function.operand(or, 0);
    let shift = || function.as_int(function.operand(other, 1)).map(Integer::unsigned);
    function.flags(or).contains(Flags::DISJOINT)
        || function.op(other) == Op::Shl
            && shift().is_some_and(|shift| shift < 63 && (0..1 << shift).contains(&constant))
}

/// A load or store that is neither volatile nor atomic.
#[derive(Clone, Debug)]
pub struct Access {
    pub address: Address,
    pub pointer: Value,
    pub ty: Type,
    pub size: u64,
    pub align: u64,
}

impl Access {
    pub fn of(function: &Function, instruction: Value) -> Option<Access> {
        let Detail::Access { align, .. } = *function.detail(instruction) else { return None };
        let (pointer, ty) = match (function.op(instruction), function.operands(instruction)) {
            _ if !function.flags(instruction).is_empty() => return None,
            (Op::Load, &[pointer]) => (pointer, function.ty(instruction)),
            (Op::Store, &[value, pointer]) => (pointer, function.ty(value)),
            _ => return None,
        };
        let size = function.module.store_size(ty)?;
        let align = if align == 0 { function.module.align_of(ty)? } else { align };
        Some(Access { address: Address::of(function, pointer), pointer, ty, size, align })
    }

    /// For two accesses of which at least one writes, since `noalias` says nothing of the rest.
    pub fn may_overlap(&self, function: &Function, other: &Access) -> bool {
        if let Some(distance) = self.address.distance_to(&other.address) {
            return distance.unsigned_abs() < if distance < 0 { other.size } else { self.size };
        }
        let [first, second] = [self, other].map(|access| access.address.origin.base);
        first == second || !Object::of(function, first).is_apart_from(Object::of(function, second))
    }
}
