//! Reads a function's body: blocks, and the parts that all instructions share.

use std::ops::{Deref, DerefMut, Range};

use smallvec::SmallVec;

use super::cursor::Cursor;
use super::error::{ReadError, Result};
use super::locals::{Locals, Spelled};
use crate::ir::syntax::{byte_at, name_end};
use crate::ir::{Block, Detail, Function, GlobalId, GlobalKind, Module, Op, Value};

/// Values seldom take less text than this each, and a line seldom brings more than two.
const BYTES_PER_VALUE: usize = 32;
const VALUES_PER_LINE: usize = 2;

/// Reads values into a function.
pub struct Reader<'f, 'm> {
    cursor: Cursor<'m, 'm>,
    pub function: &'f mut Function<'m>,
    pub locals: Locals<'m>,
    /// The operands of the instruction or metadata being read.
    pub operands: Vec<Value>,
    /// Where those operands stand, if the rest of the text is to be kept as a template.
    pub holes: SmallVec<[Range<usize>; 4]>,
}

impl<'m> Deref for Reader<'_, 'm> {
    type Target = Cursor<'m, 'm>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.cursor
    }
}

impl DerefMut for Reader<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}

/// Parses and verifies a function of the module. A declaration comes back without blocks.
pub fn read_function<'m>(module: &'m Module<'m>, id: GlobalId) -> Result<Function<'m>> {
    let global = module.global(id);
    let header = global.header().expect("a function").clone();
    let mut function = Function::new(module, global.name, global.linkage, header);
    if let Some(body) = global.body() {
        let lines = memchr::memchr_iter(b'\n', body.as_bytes()).count();
        function.reserve((body.len() / BYTES_PER_VALUE).min(lines * VALUES_PER_LINE));
        Reader::new(&mut function, Cursor::new(module, body)).body()?;
        function
            .accept()
            .map_err(|fault| ReadError::new(&body[function.position(fault.at)..], fault.message))?;
    }
    function.changed = false;
    Ok(function)
}

/// The initializer of a global variable, as a constant of `function`.
pub fn read_initializer(function: &mut Function, id: GlobalId) -> Option<Value> {
    let GlobalKind::Variable(variable) = function.global(id).kind.clone() else { return None };
    let cursor = Cursor::new(function.module, variable.initializer?);
    Reader::new(function, cursor).constant(variable.ty).ok()
}

impl<'f, 'm> Reader<'f, 'm> {
    pub fn new(function: &'f mut Function<'m>, cursor: Cursor<'m, 'm>) -> Self {
        let locals = Locals::new(cursor.text.len());
        Reader { cursor, function, locals, operands: Vec::new(), holes: SmallVec::new() }
    }

    pub fn into_cursor(self) -> Cursor<'m, 'm> {
        self.cursor
    }

    fn body(&mut self) -> Result<()> {
        for index in 0..self.function.arguments().len() {
            let name = self.function.header().parameters[index].name;
            self.name_argument(name, self.function.arguments()[index])?;
        }
        self.expect(b'{')?;
        loop {
            self.block()?;
            self.skip_use_orders()?;
            if self.eat(b'}') {
                return if self.is_done() {
                    self.check_all_defined()
                } else {
                    self.expected("a top-level entity")
                };
            }
        }
    }

    /// They only order LLVM's use lists, and any change falsifies them.
    fn skip_use_orders(&mut self) -> Result<()> {
        while self.eat_word("uselistorder") {
            self.typed_value()?;
            self.expect(b',')?;
            self.group(b'{')?;
        }
        Ok(())
    }

    /// The end of the label that is next, without its colon.
    #[inline]
    pub fn label_end(&self) -> Option<usize> {
        name_end(self.text, self.at).filter(|&end| end > self.at && byte_at(self.text, end) == b':')
    }

    fn block(&mut self) -> Result<()> {
        let start = self.at;
        let name = self.label_end().map_or("", |end| self.canonical(start, end));
        if !name.is_empty() {
            self.expect(b':')?;
        }
        let block = self.define_block(name, start)?;
        loop {
            let op = self.entry(block)?;
            let block_ends = || self.peek() == b'}' || self.label_end().is_some();
            if op.is_terminator() || op == Op::Unknown && block_ends() {
                return Ok(());
            }
        }
    }

    /// One instruction or debug record.
    #[inline]
    fn entry(&mut self, block: Block) -> Result<Op> {
        let start = self.at;
        let name = self.result_name()?;
        self.operands.clear();
        self.holes.clear();
        let mut data = if self.peek() == b'#' {
            self.debug_record()?
        } else {
            self.instruction(!matches!(name, Spelled::Unnamed))?
        };
        if self.peek() == b',' {
            data.attachments = self.attachments(true)?;
        }
        let op = data.op;
        self.define_instruction(name, (block, start), data).map(|()| op)
    }

    /// Reads an operand with `read`, and leaves a hole for it in the template.
    pub fn hole(&mut self, read: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        let start = self.at;
        let value = read(self)?;
        self.holes.push(start..self.cursor.end);
        self.operands.push(value);
        Ok(value)
    }

    /// A type, which stays in the template, and a hole for its value.
    pub fn typed_hole(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.hole(|reader| reader.value(ty))
    }

    /// The text read since `start`, cut at the holes.
    pub fn template(&mut self, mut start: usize) -> Detail<'m> {
        let text = self.text;
        let end = self.end;
        let holes = self.holes.drain(..).chain(std::iter::once(end..end));
        Detail::Template(
            holes.map(|hole| &text[std::mem::replace(&mut start, hole.end)..hole.start]).collect(),
        )
    }
}
