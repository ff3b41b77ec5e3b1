//! Sizes, alignments and offsets, from the `target datalayout` string.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Compound, Element, Module, Type};

/// Aggregates nested deeper than this have no known size, which only blocks rewrites.
const MAX_DEPTH: u32 = 64;

#[derive(Debug, Default)]
pub struct DataLayout {
    /// Whether the module says anything, or these are LLVM's defaults.
    pub is_given: bool,
    pub big_endian: bool,
    pub alloca_space: u32,
    pub program_space: u32,
    pub global_space: u32,
    /// The widths of the processor's integer registers.
    pub native_widths: Vec<u32>,
    /// The letter, the address space or width, and the numbers after it. Later entries win.
    entries: Vec<(u8, u32, Vec<u32>)>,
    structs: Mutex<FxHashMap<Type, Footprint>>,
}

/// In bytes.
#[derive(Clone, Copy, Debug)]
struct Footprint {
    size: u64,
    align: u64,
    /// Kept so that the depth limit gives the same answer whatever is cached.
    height: u32,
}

impl DataLayout {
    pub fn parse(text: &str) -> DataLayout {
        let mut layout = DataLayout { is_given: !text.is_empty(), ..DataLayout::default() };
        for part in "p:64:64-i8:8-i16:16-i32:32-i64:32".split('-').chain(text.split('-')) {
            let Some((letter, rest)) = part.split_at_checked(1) else { continue };
            let mut numbers = rest.split(':').map(|number| number.parse().unwrap_or(0));
            let first = numbers.next().unwrap_or(0);
            match letter {
                "E" => layout.big_endian = true,
                "A" => layout.alloca_space = first,
                "P" => layout.program_space = first,
                "G" => layout.global_space = first,
                "n" if first != 0 => {
                    layout.native_widths = [first].into_iter().chain(numbers).collect()
                }
                _ => layout.entries.push((letter.as_bytes()[0], first, numbers.collect())),
            }
        }
        layout
    }

    fn entry(&self, letter: u8, key: u32) -> Option<&[u32]> {
        let found = self.entries.iter().rfind(|entry| (entry.0, entry.1) == (letter, key));
        found.map(|entry| entry.2.as_slice()).filter(|numbers| !numbers.is_empty())
    }

    fn pointer(&self, address_space: u32) -> &[u32] {
        self.entry(b'p', address_space).or(self.entry(b'p', 0)).unwrap_or(&[64])
    }

    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space)[0].clamp(1, Type::MAX_PARAMETER)
    }

    /// The width of the offsets that `getelementptr` computes, which is also `size_t`'s.
    pub fn index_bits(&self, address_space: u32) -> u32 {
        let index = self.pointer(address_space).get(3).filter(|bits| **bits != 0);
        index.map_or(self.pointer_bits(address_space), |bits| Type::MAX_PARAMETER.min(*bits))
    }

    /// The bits of a scalar or a fixed vector.
    pub fn bits(&self, ty: Type) -> Option<u64> {
        let lane = ty.scalar_bits().or_else(|| Some(self.pointer_bits(ty.address_space()?)))?;
        (!ty.is_scalable()).then(|| u64::from(lane) * u64::from(ty.lanes()))
    }

    fn scalar_footprint(&self, ty: Type) -> Option<Footprint> {
        let bits = self.bits(ty)?;
        let listed = |letter| Some(self.entry(letter, u32::try_from(bits).ok()?)?[0]);
        let align_bits = match ty.element() {
            _ if ty.is_vector() => listed(b'v'),
            Element::Ptr(space) => self.pointer(space).get(1).copied(),
            Element::Int(width) | Element::Byte(width) => {
                let widths =
                    || self.entries.iter().filter(|entry| entry.0 == b'i').map(|entry| entry.1);
                let nearest = widths().filter(|&listed| listed >= width).min().or(widths().max())?;
                self.entry(b'i', nearest).map(|numbers| numbers[0])
            }
            _ => listed(b'f'),
        };
        let bytes = bits.div_ceil(8);
        let align = align_bits.map_or(bytes.next_power_of_two(), |bits| u64::from(bits / 8).max(1));
        Some(Footprint { size: bytes.next_multiple_of(align), align, height: 0 })
    }
}

impl Module<'_> {
    /// The distance in bytes between two values of this type in an array.
    pub fn size_of(&self, ty: Type) -> Option<u64> {
        Some(self.footprint(ty, 0)?.size)
    }

    pub fn align_of(&self, ty: Type) -> Option<u64> {
        Some(self.footprint(ty, 0)?.align)
    }

    /// The bytes that a load or store of this type touches.
    pub fn store_size(&self, ty: Type) -> Option<u64> {
        self.layout.bits(ty).map(|bits| bits.div_ceil(8)).or_else(|| self.size_of(ty))
    }

    /// Where a struct's field starts.
    pub fn field_offset(&self, structure: Type, field: usize) -> Option<u64> {
        let Compound::Struct { packed, fields } = self.resolve(structure)? else { return None };
        let before = self.fields_footprint(fields.get(..field)?, *packed, 0)?;
        let align = if *packed { 1 } else { self.align_of(*fields.get(field)?)? };
        before.size.checked_next_multiple_of(align)
    }

    /// The fields end to end, without padding after the last.
    fn fields_footprint(&self, fields: &[Type], packed: bool, depth: u32) -> Option<Footprint> {
        fields.iter().try_fold(Footprint { size: 0, align: 1, height: 1 }, |all, &field| {
            let field = self.footprint(field, depth + 1)?;
            let align = if packed { 1 } else { field.align };
            Some(Footprint {
                size: all.size.checked_next_multiple_of(align)?.checked_add(field.size)?,
                align: all.align.max(align),
                height: all.height.max(field.height + 1),
            })
        })
    }

    fn footprint(&self, ty: Type, depth: u32) -> Option<Footprint> {
        let cache = || self.layout.structs.lock().unwrap_or_else(PoisonError::into_inner);
        let footprint = match self.resolve(ty) {
            _ if depth > MAX_DEPTH => None,
            None => self.layout.scalar_footprint(ty),
            Some(Compound::Array { length, element }) => {
                let Footprint { size, align, height } = self.footprint(*element, depth + 1)?;
                Some(Footprint { size: size.checked_mul(*length)?, align, height: height + 1 })
            }
            Some(Compound::Struct { packed, fields }) => {
                let cached = cache().get(&ty).copied();
                cached.or_else(|| {
                    let mut all = self.fields_footprint(fields, *packed, depth)?;
                    let least = self
                        .layout
                        .entry(b'a', 0)
                        .filter(|_| !packed)
                        .map_or(0, |bits| bits[0] / 8);
                    all.size = all.size.checked_next_multiple_of(all.align)?;
                    all.align = all.align.max(least.into());
                    cache().insert(ty, all);
                    Some(all)
                })
            }
            Some(_) => None,
        };
        footprint.filter(|footprint| depth + footprint.height <= MAX_DEPTH)
    }
}
