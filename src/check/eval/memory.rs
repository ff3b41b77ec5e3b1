//! Memory, byte by byte. A value that is loaded as it was stored keeps all that is known of it.

use rustc_hash::FxHashMap;

use super::scalar::{Address, Datum, Lanes, Object, Scalar, Slack};
use super::{Machine, Stop};
use crate::ir::{Compound, Module, Type};

/// The most scalars in one value, and the most bytes in one `memcpy` or `memset`.
pub const MAX_LANES: usize = 1 << 12;
const MAX_NESTING: u32 = 32;

/// One scalar of a value in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leaf {
    pub ty: Type,
    pub offset: u64,
    pub size: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Byte {
    pub whole: Scalar,
    /// The type and size of `whole`, and this byte's offset in it.
    pub part: Leaf,
}

pub type Bytes = FxHashMap<Address, Byte>;

pub fn put(bytes: &mut Bytes, address: Address, leaf: Leaf, whole: Scalar) {
    for offset in 0..leaf.size.into() {
        bytes.insert(address.plus(offset), Byte { whole, part: Leaf { offset, ..leaf } });
    }
}

/// The scalars of a type. Scalable vectors have `vscale` 1.
pub fn leaves(module: &Module, ty: Type) -> Result<Vec<Leaf>, Stop> {
    let mut all = Vec::new();
    collect_leaves(module, ty, 0, 0, &mut all)
        .ok_or_else(|| Stop::Unsupported(format!("the type {}", module.types.name(ty))))?;
    Ok(all)
}

fn collect_leaves(
    module: &Module,
    ty: Type,
    start: u64,
    depth: u32,
    all: &mut Vec<Leaf>,
) -> Option<()> {
    let count = match module.resolve(ty) {
        Some(Compound::Array { length, .. }) => *length,
        Some(Compound::Struct { fields, .. }) => fields.len() as u64,
        _ if ty == Type::VOID => 0,
        _ => ty.lanes().into(),
    };
    if depth > MAX_NESTING || count > (MAX_LANES - all.len().min(MAX_LANES)) as u64 {
        return None;
    }
    for index in 0..count {
        if let Some(member) = module.member(ty, index) {
            let offset = module
                .field_offset(ty, index as usize)
                .or(module.size_of(member).map(|size| size * index));
            collect_leaves(module, member, start + offset.unwrap_or(0), depth + 1, all)?;
        } else {
            let scalar = ty.scalar();
            let known = Datum::from_bits(scalar, 0) != Datum::Unknown;
            let size = u8::try_from(module.store_size(scalar).filter(|_| known)?).ok()?;
            all.push(Leaf { ty: scalar, offset: start + index * u64::from(size), size });
        }
    }
    Some(())
}

impl Machine<'_, '_> {
    pub fn allocate(&mut self, size: u64) -> Address {
        self.locals.push(size);
        Address::of(Object::Local(self.locals.len() as u32 - 1))
    }

    /// Where an access of `size` bytes through `pointer` goes.
    pub fn accessed(&mut self, pointer: Scalar, size: u64) -> Result<Address, Stop> {
        self.depend_on(pointer);
        let fits = |address: Address| match address.object {
            Object::Null => false,
            Object::Local(index) => address
                .offset
                .checked_add(size)
                .is_some_and(|end| end <= self.locals[index as usize]),
            _ => true,
        };
        match pointer.datum {
            Datum::Pointer(address) if fits(address) => Ok(address),
            Datum::Pointer(_) | Datum::Poison => {
                Err(Stop::undefined(pointer, "a bad memory access"))
            }
            _ => Err(Stop::Undecided),
        }
    }

    fn leaves_in_memory(&self, ty: Type) -> Result<(Vec<Leaf>, u64), Stop> {
        let module = self.program.module;
        let packs_bits = ty.is_vector() && ty.scalar_bits().is_some_and(|bits| bits % 8 != 0);
        let size = module.store_size(ty).filter(|_| !packs_bits);
        let unsupported = || Stop::Unsupported(format!("{} in memory", module.types.name(ty)));
        Ok((leaves(module, ty)?, size.ok_or_else(unsupported)?))
    }

    pub fn load(&mut self, ty: Type, pointer: Scalar) -> Result<Lanes, Stop> {
        let (leaves, size) = self.leaves_in_memory(ty)?;
        let address = self.accessed(pointer, size)?;
        leaves.iter().map(|&leaf| self.load_leaf(address.plus(leaf.offset), leaf)).collect()
    }

    pub fn store(&mut self, ty: Type, pointer: Scalar, value: &[Scalar]) -> Result<(), Stop> {
        let (leaves, size) = self.leaves_in_memory(ty)?;
        let address = self.accessed(pointer, size)?;
        for (&leaf, &scalar) in leaves.iter().zip(value) {
            put(&mut self.effects.stored, address.plus(leaf.offset), leaf, scalar);
        }
        Ok(())
    }

    /// The byte at `address`, which is `part` of a value about to be read.
    fn byte(&mut self, address: Address, part: Leaf) -> Result<Byte, Stop> {
        if let Some(&byte) = self.effects.stored.get(&address) {
            return Ok(byte);
        }
        let undefined = Byte { whole: Datum::Undef(part.ty).into(), part };
        Ok(match address.object {
            Object::Local(_) => undefined,
            object => match self.program.constant_bytes(object)? {
                Some(bytes) => bytes.get(&address).copied().unwrap_or(undefined),
                None => self.world.initial_byte(address, part),
            },
        })
    }

    pub fn load_leaf(&mut self, address: Address, leaf: Leaf) -> Result<Scalar, Stop> {
        let offsets = 0..u64::from(leaf.size);
        let bytes: smallvec::SmallVec<[Byte; 8]> = offsets
            .map(|offset| self.byte(address.plus(offset), Leaf { offset, ..leaf }))
            .collect::<Result<_, _>>()?;
        let intact = bytes.iter().zip(0..).all(|(byte, offset)| {
            byte.whole == bytes[0].whole && byte.part == Leaf { offset, ..leaf }
        });
        if intact {
            return Ok(bytes[0].whole);
        }
        let wholes: Vec<Scalar> = bytes.iter().map(|byte| byte.whole).collect();
        let slack = Slack::widest(&wholes).blurred();
        if let Some(datum) = Datum::spoiled_by(&wholes) {
            return Ok(Scalar { datum, slack });
        }
        let big_endian = self.program.module.layout.big_endian;
        let shift = |offset: u64, size: u8| {
            8 * if big_endian { u64::from(size) - 1 - offset } else { offset }
        };
        let mut bits = 0;
        let mut source = None;
        for (byte, offset) in bytes.iter().zip(0..) {
            if offset == 0 || byte.part.offset == 0 {
                source = self.bits(byte.whole.datum);
            }
            let Some(source) = source else { return Ok(Datum::Unknown.into()) };
            bits |= (source >> shift(byte.part.offset, byte.part.size) & 0xff)
                << shift(offset, leaf.size);
        }
        Ok(Scalar { datum: Datum::from_bits(leaf.ty, bits), slack })
    }

    /// `memmove`, or `memset` if `source` is a byte.
    pub fn fill(
        &mut self,
        destination: Scalar,
        source: Scalar,
        length: Scalar,
    ) -> Result<(), Stop> {
        self.depend_on(length);
        let length = length.datum.int().map(|length| length.unsigned());
        let length =
            length.filter(|&length| length <= MAX_LANES as u128).ok_or(Stop::Undecided)? as u64;
        if length == 0 {
            return Ok(());
        }
        self.spend(length)?;
        let to = self.accessed(destination, length)?;
        let part = Leaf { ty: Type::I8, offset: 0, size: 1 };
        let bytes: Vec<Byte> = if source.datum.int().is_some() {
            vec![Byte { whole: source, part }; length as usize]
        } else {
            let from = self.accessed(source, length)?;
            (0..length)
                .map(|offset| self.byte(from.plus(offset), part))
                .collect::<Result<_, _>>()?
        };
        self.effects.stored.extend((0..).map(|offset| to.plus(offset)).zip(bytes));
        Ok(())
    }
}
