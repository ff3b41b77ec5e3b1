//! The bytes that a pointer into a constant sees.

use crate::analysis::Address;
use crate::ir::syntax::unescape;
use crate::ir::{Compound, Constant, Function, GlobalKind, Value};
use crate::text::read_initializer;

/// Each call reads its constants anew, so larger ones are not looked into.
const MAX_BYTES: u64 = 1 << 14;

pub struct Contents {
    /// As far as they are known.
    pub bytes: Vec<u8>,
    /// Whether the object ends with them, so that no correct program reads further.
    pub is_complete: bool,
}

impl Contents {
    pub fn at(function: &mut Function, pointer: Value) -> Option<Contents> {
        let Address { origin, offset, .. } = Address::of(function, pointer);
        origin.terms.is_empty().then(|| Contents::of_global(function, origin.base, offset))?
    }

    pub fn of_global(function: &mut Function, base: Value, offset: i64) -> Option<Contents> {
        let id = function.as_global(base)?;
        let global = function.global(id);
        let GlobalKind::Variable(variable) = &global.kind else { return None };
        let size = function.module.size_of(variable.ty).filter(|&size| size <= MAX_BYTES)?;
        if !variable.is_constant || global.is_interposable() || global.has_linkage(&["appending"]) {
            return None;
        }
        let mut image = vec![None; size as usize];
        let initializer = read_initializer(function, id)?;
        lay_out(function, initializer, &mut image);
        let rest = image.get(usize::try_from(offset).ok()?..)?;
        let bytes: Vec<u8> = rest.iter().map_while(|&byte| byte).collect();
        Some(Contents { is_complete: bytes.len() == rest.len(), bytes })
    }

    /// The length of the string here, if its end is known.
    pub fn length(&self) -> Option<usize> {
        self.wide_length(1)
    }

    /// In characters of `width` bytes.
    pub fn wide_length(&self, width: usize) -> Option<usize> {
        self.bytes.chunks_exact(width).position(|character| character.iter().all(|&byte| byte == 0))
    }

    /// Whether these bytes are all that a function can see if it reads at most `limit`.
    pub fn covers(&self, limit: Option<u64>) -> bool {
        self.is_complete || limit.is_some_and(|limit| limit <= self.bytes.len() as u64)
    }
}

/// Writes a constant at the start of `image`. Addresses, padding and `undef` stay unknown.
fn lay_out(function: &Function, value: Value, image: &mut [Option<u8>]) -> Option<()> {
    let module = function.module;
    let ty = function.ty(value);
    let size = module.store_size(ty)? as usize;
    let mut bytes = match function.constant(value)? {
        Constant::Zero => vec![0; size],
        Constant::Bytes(text) => unescape(text.trim_start_matches('c')),
        Constant::Int([low, high]) | Constant::Float([low, high])
            if ty.scalar_bits() == Some(8 * size as u32) =>
        {
            [low, high].into_iter().flat_map(u64::to_le_bytes).take(size).collect()
        }
        Constant::Aggregate => {
            for (index, &member) in function.operands(value).iter().enumerate() {
                let offset = match module.resolve(ty)? {
                    Compound::Array { element, .. } => module.size_of(*element)? * index as u64,
                    _ => module.field_offset(ty, index)?,
                };
                lay_out(function, member, image.get_mut(offset as usize..)?);
            }
            return Some(());
        }
        _ => return None,
    };
    if module.layout.big_endian && ty.scalar_bits().is_some() {
        bytes.reverse();
    }
    image.iter_mut().zip(bytes).for_each(|(place, byte)| *place = Some(byte));
    Some(())
}
