//! The numbered values of a module or a function, each with its type and its text.

use std::ops::Range;

use super::error::{BitcodeError, Result};
use super::text::{Budget, Piece, Text, put};
use super::types::{TypeId, Types};

#[derive(Clone, Default)]
struct Slot {
    /// An instruction has none until it has been read.
    ty: Option<TypeId>,
    text: Range<usize>,
}

/// A function's values continue the numbering of the module's.
pub struct Values<'m> {
    types: &'m Types,
    outer: Option<&'m Values<'m>>,
    first: usize,
    slots: Vec<Slot>,
    texts: Text<'m>,
}

/// A value at a use. As a piece of text it is its type and then its name.
#[derive(Clone, Copy)]
pub struct Operand<'v> {
    pub ty: TypeId,
    pub type_text: &'v str,
    pub text: &'v str,
}

impl Piece for Operand<'_> {
    #[inline]
    fn put(self, out: &mut Text) {
        put!(out, self.type_text, " ", self.text);
    }
}

impl<'m> Values<'m> {
    pub fn new(types: &'m Types, outer: Option<&'m Self>, budget: &'m Budget) -> Self {
        let first = outer.map_or(0, Self::count);
        Self { types, outer, first, slots: Vec::new(), texts: Text::new(budget) }
    }

    pub fn count(&self) -> usize {
        self.first + self.slots.len()
    }

    /// Adds a value and returns its id.
    pub fn push(&mut self, ty: Option<TypeId>, text: impl Piece) -> Result<usize> {
        self.slots.push(Slot { ty, text: self.texts.append(text)? });
        Ok(self.count() - 1)
    }

    pub fn set_type(&mut self, id: usize, ty: TypeId) {
        self.slots[id - self.first].ty = Some(ty);
    }

    pub fn set_text(&mut self, id: usize, text: impl Piece) -> Result<()> {
        self.slots[id - self.first].text = self.texts.append(text)?;
        Ok(())
    }

    #[inline]
    fn slot(&self, id: u64) -> Result<(Option<TypeId>, &str)> {
        let owner = match self.outer {
            Some(outer) if id < self.first as u64 => outer,
            _ => self,
        };
        let slot = usize::try_from(id).ok().and_then(|id| owner.slots.get(id - owner.first));
        let slot = slot.ok_or_else(|| BitcodeError::undefined("value", id))?;
        Ok((slot.ty, &owner.texts.as_str()[slot.text.clone()]))
    }

    #[inline]
    pub fn text(&self, id: u64) -> Result<&str> {
        self.slot(id).map(|(_, text)| text)
    }

    /// A value that has been read.
    #[inline]
    pub fn get(&self, id: u64) -> Result<Operand<'_>> {
        let (ty, text) = self.slot(id)?;
        let ty = ty.ok_or_else(|| BitcodeError::undefined("value", id))?;
        Ok(Operand { ty, type_text: self.types.text(ty), text })
    }

    /// A value that may come later, so that the use has to know its type.
    #[inline]
    pub fn of_type(&self, id: u64, ty: TypeId) -> Result<Operand<'_>> {
        Ok(Operand { ty, type_text: self.types.text(ty), text: self.text(id)? })
    }
}
