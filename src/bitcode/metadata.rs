//! The metadata of a module or a function: what each id stands for, and the nodes' definitions.

use std::ops::Range;

use super::debug_info;
use super::dwarf::write_expression;
use super::error::{BitcodeError, Result};
use super::record::Record;
use super::stream::{Bits, Contents};
use super::text::{Budget, MetadataName, Piece, Quoted, Text, put};
use super::types::Types;
use super::values::Values;

pub mod code {
    pub const VALUE: u64 = 2;
    pub const TUPLE: u64 = 3;
    pub const NAME: u64 = 4;
    pub const DISTINCT_TUPLE: u64 = 5;
    pub const NAMED_LIST: u64 = 10;
    pub const EXPRESSION: u64 = 29;
    pub const STRINGS: u64 = 35;
    pub const GLOBAL_ATTACHMENTS: u64 = 36;
    pub const INDEX_OFFSET: u64 = 38;
    pub const INDEX: u64 = 39;
    pub const ARGUMENT_LIST: u64 = 46;
}

/// A function does not know how many nodes those before it have. It numbers its own from zero,
/// behind a byte that escaped text never holds, and [`relocate`] corrects them.
const LOCAL_MARK: &str = "\0";

/// Appends `text` to `out`, with the numbers of function-local nodes raised by `base`.
pub fn relocate(out: &mut String, text: &str, base: u64) {
    let mut copied = 0;
    for mark in memchr::memchr_iter(LOCAL_MARK.as_bytes()[0], text.as_bytes()) {
        out.push_str(&text[copied..mark]);
        let digits = text[mark + 1..].bytes().take_while(u8::is_ascii_digit);
        let (length, local) = digits.fold((0, 0), |(length, number), digit| {
            (length + 1, number * 10 + u64::from(digit - b'0'))
        });
        out.push_str(itoa::Buffer::new().format(base + local));
        copied = mark + 1 + length;
    }
    out.push_str(&text[copied..]);
}

enum Item {
    String(Range<usize>),
    Inline(Range<usize>),
    Node(u64),
}

/// Metadata at a use.
#[derive(Clone, Copy)]
pub enum Reference<'t> {
    Null,
    /// In quotes.
    String(&'t str),
    /// A value, an expression or an argument list.
    Inline(&'t str),
    Node {
        number: u64,
        local: bool,
    },
}

impl Piece for Reference<'_> {
    #[inline]
    fn put(self, out: &mut Text) {
        match self {
            Self::Null => out.push("null"),
            Self::String(quoted) => put!(out, "!", quoted),
            Self::Inline(text) => out.push(text),
            Self::Node { number, local } => put!(out, "!", local.then_some(LOCAL_MARK), number),
        }
    }
}

/// A function's ids continue those of the module.
pub struct Metadata<'m> {
    outer: Option<&'m Metadata<'m>>,
    first: usize,
    items: Vec<Item>,
    texts: Text<'m>,
    pub node_count: u64,
}

impl<'m> Metadata<'m> {
    pub fn new(outer: Option<&'m Self>, budget: &'m Budget) -> Self {
        let first = outer.map_or(0, |outer| outer.items.len());
        Self { outer, first, items: Vec::new(), texts: Text::new(budget), node_count: 0 }
    }

    #[inline]
    pub fn get(&self, id: u64) -> Result<Reference<'_>> {
        let owner = match self.outer {
            Some(outer) if id < self.first as u64 => outer,
            _ => self,
        };
        let item = usize::try_from(id).ok().and_then(|id| owner.items.get(id - owner.first));
        Ok(match item.ok_or_else(|| BitcodeError::undefined("metadata", id))? {
            Item::String(span) => Reference::String(&owner.texts.as_str()[span.clone()]),
            Item::Inline(span) => Reference::Inline(&owner.texts.as_str()[span.clone()]),
            &Item::Node(number) => Reference::Node { number, local: owner.outer.is_some() },
        })
    }

    /// The metadata of an id stored plus one.
    #[inline]
    pub fn get_or_null(&self, field: u64) -> Result<Reference<'_>> {
        field.checked_sub(1).map_or(Ok(Reference::Null), |id| self.get(id))
    }

    /// Gives ids to what a block defines, and writes its nodes to `definitions`.
    pub fn read(
        &mut self,
        contents: &Contents,
        types: &Types,
        values: &Values,
        definitions: &mut Text,
    ) -> Result<()> {
        let first_number = self.node_count;
        let mut nodes = Vec::new();
        contents.decode(|record| {
            if is_node(record.code) {
                nodes.push(*record);
            }
            self.enter(record, types, values)
        })?;
        for (number, record) in (first_number..).zip(nodes) {
            put!(definitions, Reference::Node { number, local: self.outer.is_some() }, " = ");
            record.decode(|record| self.write_node(definitions, record))?;
            definitions.push("\n");
        }
        Ok(())
    }

    fn enter(&mut self, record: &mut Record, types: &Types, values: &Values) -> Result<()> {
        let item = match record.code {
            code::STRINGS => return self.enter_strings(record),
            code::VALUE => {
                let ty = types.next(record)?;
                Item::Inline(self.texts.append(values.of_type(record.next()?, ty)?)?)
            }
            code::EXPRESSION => Item::Inline(self.texts.span(|out| write_expression(out, record))?),
            code::ARGUMENT_LIST => {
                let mut list = self.texts.sibling();
                list.list(record.rest(), |out, &id| self.get(id).map(|value| value.put(out)))?;
                Item::Inline(self.texts.append(("!DIArgList(", (list.as_str(), ")")))?)
            }
            code => {
                record.rest();
                if !is_node(code) {
                    return Ok(());
                }
                self.node_count += 1;
                Item::Node(self.node_count - 1)
            }
        };
        self.items.push(item);
        Ok(())
    }

    /// The blob holds the strings' lengths and then their bytes.
    fn enter_strings(&mut self, record: &mut Record) -> Result<()> {
        let overrun = || BitcodeError::new("a metadata string runs past its table");
        let count = record.next()?;
        let start = record.next()?;
        let (lengths, mut bytes) =
            record.blob.split_at_checked(start as usize).ok_or_else(overrun)?;
        let mut lengths = Bits::new(lengths);
        for _ in 0..count {
            let string = bytes.split_off(..lengths.variable(6)? as usize).ok_or_else(overrun)?;
            self.items.push(Item::String(self.texts.append(Quoted(string))?));
        }
        Ok(())
    }

    fn write_node(&self, out: &mut Text, record: &mut Record) -> Result<()> {
        if !matches!(record.code, code::TUPLE | code::DISTINCT_TUPLE) {
            return debug_info::write_node(out, record, self);
        }
        put!(out, (record.code == code::DISTINCT_TUPLE).then_some("distinct "), "!");
        self.write_operands(out, record.rest())
    }

    /// `{a, b}`, from ids stored plus one.
    pub fn write_operands(&self, out: &mut Text, fields: &[u64]) -> Result<()> {
        out.push("{");
        out.list(fields, |out, &field| self.get_or_null(field).map(|operand| operand.put(out)))?;
        out.push("}");
        Ok(())
    }

    /// Writes a block's lines such as `!llvm.ident = !{!0}`.
    pub fn write_named_lists(&self, out: &mut Text, contents: &Contents) -> Result<()> {
        let mut name = Vec::new();
        contents.decode(|record| {
            match record.code {
                code::NAME => name = record.string(),
                code::NAMED_LIST => {
                    put!(out, MetadataName(&std::mem::take(&mut name)), " = !{");
                    out.list(record.rest(), |out, &id| self.get(id).map(|node| node.put(out)))?;
                    out.push("}\n");
                }
                _ => _ = record.rest(),
            }
            Ok(())
        })
    }
}

/// Whether a record defines a node that text gives a number.
fn is_node(code: u64) -> bool {
    use code::*;
    let inline = [STRINGS, VALUE, EXPRESSION, ARGUMENT_LIST];
    let without_id = [NAME, NAMED_LIST, GLOBAL_ATTACHMENTS, INDEX_OFFSET, INDEX];
    !inline.contains(&code) && !without_id.contains(&code)
}
