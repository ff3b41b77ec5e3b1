//! Constants, from scalars to expressions.

use super::error::{BitcodeError, Result};
use super::module::Module;
use super::number::{Float, Integer, Wide, write_range};
use super::operator::{
    write_binary, write_cast, write_comparison, write_element_pointer, write_unary,
};
use super::record::{Record, signed};
use super::stream::Contents;
use super::text::{Piece, Quoted, Text, put, word_if};
use super::types::{Shape, TypeId, Types};
use super::values::{Operand, Values};

mod code {
    pub const SET_TYPE: u64 = 1;
    pub const NULL: u64 = 2;
    pub const UNDEF: u64 = 3;
    pub const INTEGER: u64 = 4;
    pub const WIDE_INTEGER: u64 = 5;
    pub const FLOAT: u64 = 6;
    pub const AGGREGATE: u64 = 7;
    pub const STRING: u64 = 8;
    pub const C_STRING: u64 = 9;
    pub const BINARY: u64 = 10;
    pub const CAST: u64 = 11;
    pub const PLAIN_ELEMENT_POINTER: u64 = 12;
    pub const SELECT: u64 = 13;
    pub const EXTRACT_ELEMENT: u64 = 14;
    pub const INSERT_ELEMENT: u64 = 15;
    pub const SHUFFLE: u64 = 16;
    pub const COMPARE: u64 = 17;
    pub const RESIZING_SHUFFLE: u64 = 19;
    pub const INBOUNDS_ELEMENT_POINTER: u64 = 20;
    pub const BLOCK_ADDRESS: u64 = 21;
    pub const DATA: u64 = 22;
    pub const ELEMENT_POINTER_WITH_MARKED_INDEX: u64 = 24;
    pub const UNARY: u64 = 25;
    pub const POISON: u64 = 26;
    pub const DSO_LOCAL_EQUIVALENT: u64 = 27;
    pub const NO_CFI: u64 = 29;
    pub const INLINE_ASM: u64 = 30;
    pub const ELEMENT_POINTER_WITH_RANGE: u64 = 31;
    pub const ELEMENT_POINTER: u64 = 32;
    pub const SIGNED_POINTER: u64 = 33;
    pub const DEACTIVATABLE_SIGNED_POINTER: u64 = 34;
    pub const BYTE: u64 = 35;
    pub const WIDE_BYTE: u64 = 36;
}

/// The first LLVM that prints `splat`.
const SPLAT_VERSION: u32 = 20;

/// How many values a block of constants defines.
pub fn count(contents: &Contents) -> usize {
    contents.records().filter(|record| record.code != code::SET_TYPE).count()
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Untouched,
    Waiting,
    Written,
}

/// Adds a block's constants to `values`. One may use another that comes later, so each is
/// written once those that it needs have been.
pub fn read(module: &Module, contents: &Contents, values: &mut Values) -> Result<()> {
    let first = values.count();
    let mut constants = Vec::new();
    let mut current_type = None;
    contents.decode(|record| {
        if record.code == code::SET_TYPE {
            current_type = Some(module.types.next(record)?);
            return Ok(());
        }
        // A block starts with i32 as its type.
        let ty = current_type.map_or_else(|| module.types.find(&Shape::Integer(32)), Ok)?;
        constants.push((*record, ty));
        record.rest();
        values.push(Some(ty), "").map(drop)
    })?;

    let mut progress = vec![Progress::Untouched; constants.len()];
    let mut out = Text::new(module.budget);
    let mut stack: Vec<usize> = (0..constants.len()).rev().collect();
    while let Some(&index) = stack.last() {
        if progress[index] == Progress::Written {
            stack.pop();
            continue;
        }
        let (record, ty) = constants[index];
        let mut missing = Vec::new();
        out.clear();
        let mut writer = Writer { module, types: &module.types, values, missing: &mut missing };
        record.decode(|record| writer.constant(&mut out, record, ty))?;
        if missing.is_empty() {
            values.set_text(first + index, out.as_str())?;
            progress[index] = Progress::Written;
        } else if progress[index] == Progress::Waiting {
            return Err(BitcodeError::new("a constant contains itself").at(record.offset));
        } else {
            progress[index] = Progress::Waiting;
            stack.extend(missing.iter().map(|&id| id as usize - first));
        }
    }
    Ok(())
}

struct Writer<'w> {
    module: &'w Module<'w>,
    types: &'w Types,
    values: &'w Values<'w>,
    /// The operands that had no text yet.
    missing: &'w mut Vec<u64>,
}

impl<'w> Writer<'w> {
    fn operand(&mut self, id: u64) -> Result<Operand<'w>> {
        let operand = self.values.get(id)?;
        if operand.text.is_empty() {
            self.missing.push(id);
        }
        Ok(operand)
    }

    fn next(&mut self, record: &mut Record) -> Result<Operand<'w>> {
        self.operand(record.next()?)
    }

    /// An operand that follows its type.
    fn next_typed(&mut self, record: &mut Record) -> Result<Operand<'w>> {
        record.next()?;
        self.next(record)
    }

    fn constant(&mut self, out: &mut Text, record: &mut Record, ty: TypeId) -> Result<()> {
        match record.code {
            code::NULL => match *self.types.shape(ty) {
                Shape::Integer(_) | Shape::Byte(_) | Shape::Float(_) => self.scalar(out, ty, 0)?,
                Shape::Pointer(_) => out.push("null"),
                Shape::Token => out.push("none"),
                _ => out.push("zeroinitializer"),
            },
            code::UNDEF => out.push("undef"),
            code::POISON => out.push("poison"),
            code::INTEGER | code::WIDE_INTEGER | code::BYTE | code::WIDE_BYTE | code::FLOAT => {
                self.number(out, record, ty)?
            }
            code::STRING | code::C_STRING => {
                let mut bytes = record.string();
                bytes.extend((record.code == code::C_STRING).then_some(0));
                put!(out, "c", Quoted(&bytes));
            }
            code::AGGREGATE => self.aggregate(out, record.rest(), ty)?,
            code::DATA => self.data(out, record.rest(), ty)?,
            code::BLOCK_ADDRESS => {
                record.next()?;
                let function = record.next()?;
                let label = self.module.block_label(function, record.next()?)?;
                put!(out, "blockaddress(", self.values.text(function)?, ", ", label, ")");
            }
            code::DSO_LOCAL_EQUIVALENT => {
                put!(out, "dso_local_equivalent ", self.next_typed(record)?.text);
            }
            code::NO_CFI => put!(out, "no_cfi ", self.next_typed(record)?.text),
            code::INLINE_ASM => write_inline_asm(out, record)?,
            _ => self.expression(out, record, ty)?,
        }
        Ok(())
    }

    fn scalar(&self, out: &mut Text, ty: TypeId, bits: u64) -> Result<()> {
        match *self.types.shape(ty) {
            Shape::Integer(width) | Shape::Byte(width) => put!(out, Integer { width, bits }),
            Shape::Float(kind) => put!(out, Float(kind, [bits, 0])),
            _ => return Err(self.types.mismatch("a number", ty)),
        }
        Ok(())
    }

    /// A scalar, or a vector with it in every lane.
    fn number(&self, out: &mut Text, record: &mut Record, ty: TypeId) -> Result<()> {
        let lane = self.types.scalar(ty);
        if lane != ty {
            put!(out, "splat (", self.types.text(lane), " ");
        }
        match (record.code, self.types.shape(lane)) {
            (code::INTEGER, &Shape::Integer(width)) | (code::BYTE, &Shape::Byte(width)) => {
                put!(out, Integer { width, bits: signed(record.next()?) as u64 });
            }
            (code::WIDE_INTEGER, &Shape::Integer(width))
            | (code::WIDE_BYTE, &Shape::Byte(width)) => {
                put!(out, Wide { width, words: record.rest(), signed: true });
            }
            (code::FLOAT, &Shape::Float(kind)) => {
                put!(out, Float(kind, [record.next()?, record.next_or_zero()]));
            }
            _ => return Err(self.types.mismatch("the type of a number", ty)),
        }
        put!(out, (lane != ty).then_some(")"));
        Ok(())
    }

    fn is_splat(&self, elements: &[u64], ty: TypeId) -> bool {
        matches!(self.types.shape(ty), Shape::Vector { .. })
            && self.module.version.is_some_and(|major| major >= SPLAT_VERSION)
            && elements.first().is_some_and(|first| elements.iter().all(|other| other == first))
    }

    fn brackets(&self, ty: TypeId) -> Result<(&'static str, &'static str)> {
        match self.types.shape(ty) {
            Shape::Array(..) => Ok(("[", "]")),
            Shape::Vector { .. } => Ok(("<", ">")),
            Shape::Struct { packed: false, .. } => Ok(("{ ", " }")),
            Shape::Struct { packed: true, .. } => Ok(("<{ ", " }>")),
            _ => Err(self.types.mismatch("an aggregate", ty)),
        }
    }

    fn aggregate(&mut self, out: &mut Text, members: &[u64], ty: TypeId) -> Result<()> {
        let (open, close) = self.brackets(ty)?;
        out.push(open);
        out.list(members, |out, &id| self.operand(id).map(|member| member.put(out)))?;
        out.push(close);
        Ok(())
    }

    /// An array or vector of numbers, stored by their bits.
    fn data(&self, out: &mut Text, elements: &[u64], ty: TypeId) -> Result<()> {
        let element = self.types.member(ty, 0)?;
        let ((open, close), elements) = match self.is_splat(elements, ty) {
            true => (("splat (", ")"), &elements[..1]),
            false => (self.brackets(ty)?, elements),
        };
        out.push(open);
        out.list(elements, |out, &bits| {
            put!(out, self.types.text(element), " ");
            self.scalar(out, element, bits)
        })?;
        out.push(close);
        Ok(())
    }

    fn expression(&mut self, out: &mut Text, record: &mut Record, ty: TypeId) -> Result<()> {
        let mut operands = Vec::new();
        match record.code {
            code::PLAIN_ELEMENT_POINTER
            | code::INBOUNDS_ELEMENT_POINTER
            | code::ELEMENT_POINTER_WITH_MARKED_INDEX
            | code::ELEMENT_POINTER_WITH_RANGE
            | code::ELEMENT_POINTER => return self.element_pointer(out, record),
            code::CAST => {
                write_cast(out, record.next()?, 0)?;
                put!(out, " (", self.next_typed(record)?, " to ", self.types.text(ty), ")");
                return Ok(());
            }
            code::UNARY => write_unary(out, record.next()?, 0)?,
            code::BINARY => {
                let opcode = record.next()?;
                operands = vec![self.next(record)?, self.next(record)?];
                write_binary(out, opcode, record.next_or_zero(), self.types.is_float(ty))?;
            }
            code::COMPARE => {
                operands = vec![self.next_typed(record)?, self.next(record)?];
                write_comparison(out, record.next()?, 0)?;
            }
            code::EXTRACT_ELEMENT => {
                operands = vec![self.next_typed(record)?, self.next_typed(record)?];
                out.push("extractelement");
            }
            code::INSERT_ELEMENT => {
                operands = vec![self.next(record)?, self.next(record)?, self.next_typed(record)?];
                out.push("insertelement");
            }
            code::RESIZING_SHUFFLE => {
                operands = vec![self.next_typed(record)?];
                out.push("shufflevector");
            }
            code::SHUFFLE => out.push("shufflevector"),
            code::SELECT => out.push("select"),
            code::SIGNED_POINTER | code::DEACTIVATABLE_SIGNED_POINTER => out.push("ptrauth"),
            _ => return Err(record.unknown("constant")),
        }
        for &id in record.rest() {
            operands.push(self.operand(id)?);
        }
        out.push(" (");
        out.join(operands);
        out.push(")");
        Ok(())
    }

    fn element_pointer(&mut self, out: &mut Text, record: &mut Record) -> Result<()> {
        let pointee = self.types.next(record)?;
        let (flags, marked_index) = match record.code {
            code::PLAIN_ELEMENT_POINTER => (0, None),
            code::INBOUNDS_ELEMENT_POINTER => (1, None),
            code::ELEMENT_POINTER_WITH_MARKED_INDEX => {
                let field = record.next()?;
                (field & 1, Some(field >> 1))
            }
            _ => (record.next()?, None),
        };
        write_element_pointer(out, flags)?;
        if record.code == code::ELEMENT_POINTER_WITH_RANGE {
            let width = record.next()?;
            out.push(" inrange(");
            write_range(out, record, width)?;
            out.push(")");
        }
        put!(out, " (", self.types.text(pointee), ", ", self.next_typed(record)?);
        let mut index = 0;
        while !record.is_done() {
            let mark = (marked_index == Some(index)).then_some("inrange ");
            put!(out, ", ", mark, self.next_typed(record)?);
            index += 1;
        }
        out.push(")");
        Ok(())
    }
}

fn write_inline_asm(out: &mut Text, record: &mut Record) -> Result<()> {
    let _function_type = record.next()?;
    let flags = record.next()?;
    if flags >> 4 != 0 {
        return Err(BitcodeError::unknown("flags of inline assembly", flags));
    }
    put!(out, "asm ", word_if(flags & 1, "sideeffect "), word_if(flags & 2, "alignstack "));
    put!(out, word_if(flags & 4, "inteldialect "), word_if(flags & 8, "unwind "));
    put!(out, Quoted(&record.counted_string()?), ", ", Quoted(&record.counted_string()?));
    Ok(())
}
