//! Reads values: constants of every kind, and metadata that stands as an argument.

use smallvec::SmallVec;

use super::body::Reader;
use super::error::Result;
use super::literals::{read_float, read_full_hex, read_integer};
use crate::ir::syntax::{byte_at, short_number, unescape, word_end};
use crate::ir::{Compound, Constant, Element, Flags, Instruction, Op, Type, Value};

type Operands = SmallVec<[Value; 8]>;

/// Whether `word` begins a value, and so ends the attributes before it.
pub fn starts_value(word: &str) -> bool {
    matches!(
        word,
        "true"
            | "false"
            | "null"
            | "none"
            | "undef"
            | "poison"
            | "zeroinitializer"
            | "splat"
            | "c"
            | "asm"
            | "blockaddress"
            | "dso_local_equivalent"
            | "no_cfi"
            | "ptrauth"
    ) || word.get(1..3) == Some("0x")
        || !word.starts_with("no") && word.parse::<Op>().is_ok()
}

impl<'m> Reader<'_, 'm> {
    #[inline(always)]
    pub fn value(&mut self, ty: Type) -> Result<Value> {
        match self.peek() {
            _ if ty == Type::METADATA => self.metadata_value(),
            b'%' => self.local(ty),
            _ => self.constant(ty),
        }
    }

    #[inline]
    pub fn typed_value(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.value(ty)
    }

    pub fn typed_constant(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub fn constant(&mut self, ty: Type) -> Result<Value> {
        if matches!(ty.element(), Element::Int(..=64)) && !ty.is_vector() {
            let sign = usize::from(self.peek() == b'-');
            if let Some((size, digits)) = short_number(&self.text.as_bytes()[self.at + sign..]) {
                self.skip(sign + digits);
                let size = size as i128;
                return Ok(self.function.int_constant(ty, if sign == 0 { size } else { -size }));
            }
        }
        self.any_constant(ty)
    }

    fn any_constant(&mut self, ty: Type) -> Result<Value> {
        let start = self.at;
        let value = match self.peek() {
            _ if matches!(ty, Type::VOID | Type::LABEL) => return self.expected("a `%` name"),
            b'0'..=b'9' | b'-' | b'+' => self.literal(ty)?,
            b'@' => Some(self.global_address(ty)?),
            _ => {
                self.enter()?;
                let value = self.composite_constant(ty)?;
                self.leave();
                value
            }
        };
        match value.filter(|&value| self.function.ty(value) == ty) {
            Some(value) => Ok(value),
            None => self.error_at(
                start,
                format!("this is not a constant of type {}", self.module.types.name(ty)),
            ),
        }
    }

    /// What was read since `start`, as a constant that no pass looks into.
    fn as_written(&mut self, ty: Type, start: usize) -> Option<Value> {
        let text = self.since(start);
        Some(self.function.intern(ty, Constant::Text(text), &[]))
    }

    fn global_address(&mut self, ty: Type) -> Result<Value> {
        let start = self.at;
        let name = self.name()?;
        match self.function.find_global(name) {
            // While the module is being indexed, its globals have names but no types yet.
            Some(id) if self.module.globals.is_empty() => {
                Ok(self.function.intern(ty, Constant::Global(id), &[]))
            }
            Some(id) => Ok(self.function.address_of(id)),
            None => self.error_at(start, format!("`@{name}` is never defined")),
        }
    }

    fn literal(&mut self, ty: Type) -> Result<Option<Value>> {
        let start = self.at;
        if let Some(format) = ty.format().filter(|_| !ty.is_vector())
            && let Some((value, length)) = read_full_hex(format, &self.text.as_bytes()[start..])
        {
            self.skip(length);
            return Ok(Some(self.function.float_constant(ty, value)));
        }
        let mut end = word_end(self.text, start + 1);
        if ty.is_floating() && byte_at(self.text, end) == b'+' {
            end = word_end(self.text, end + 1);
        }
        let word = self.take(end);
        if self.peek() == b'(' && word.ends_with("nan") {
            self.group(b'(')?;
        }
        let text = self.since(start);
        Ok(match ty.element() {
            _ if ty.is_vector() => None,
            Element::Float(format) => {
                read_float(format, text).map(|value| self.function.float_constant(ty, value))
            }
            Element::Int(..=128) if let Some(value) = read_integer(text) => {
                Some(self.function.int_constant(ty, value))
            }
            Element::Int(_) | Element::Byte(_) => {
                let hexadecimal = text.strip_prefix("u0x").or(text.strip_prefix("s0x"));
                let (digits, radix) = hexadecimal
                    .map_or((text.strip_prefix('-').unwrap_or(text), 10), |digits| (digits, 16));
                let is_number =
                    !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix));
                self.as_written(ty, start).filter(|_| is_number)
            }
            Element::PpcFp128 => self.as_written(ty, start),
            _ => None,
        })
    }

    /// `None` if the text is a constant, but not of this type.
    fn composite_constant(&mut self, ty: Type) -> Result<Option<Value>> {
        let start = self.at;
        let word = self.word();
        if word.is_empty() {
            return self.aggregate(ty);
        }
        if !starts_value(word) {
            return self.expected("a value");
        }
        if word.get(1..3) == Some("0x") {
            return self.literal(ty);
        }
        self.skip(word.len());
        match word {
            "true" | "false" => {
                return Ok(Some(self.function.int_constant(Type::BOOL, (word == "true").into())));
            }
            "undef" => return Ok(Some(self.function.undef(ty))),
            "poison" => return Ok(Some(self.function.poison(ty))),
            "zeroinitializer" => return Ok(Some(self.function.zero(ty))),
            "null" => return Ok(ty.is_pointer().then(|| self.function.zero(ty))),
            "none" => return Ok(self.as_written(Type::TOKEN, start)),
            "c" => return self.bytes(ty),
            "splat" => return self.splat(ty),
            "getelementptr" => return self.constant_address(ty, start),
            "asm" => self.inline_assembly()?,
            "blockaddress" => drop(self.group(b'(')?),
            "dso_local_equivalent" | "no_cfi" => drop(self.global_address(ty)?),
            _ => self.expression_operands()?,
        }
        Ok(self.as_written(ty, start))
    }

    fn bytes(&mut self, ty: Type) -> Result<Option<Value>> {
        let string = self.string()?;
        let fits = matches!(self.module.types.get(ty), Some(&Compound::Array { length, element })
            if element.scalar_bits() == Some(8) && length == unescape(string).len() as u64);
        Ok(fits.then(|| self.function.intern(ty, Constant::Bytes(string), &[])))
    }

    fn splat(&mut self, ty: Type) -> Result<Option<Value>> {
        self.expect(b'(')?;
        let scalar = self.typed_constant()?;
        self.expect(b')')?;
        let fits = ty.is_vector() && self.function.ty(scalar) == ty.scalar();
        Ok(fits.then(|| self.function.splat_constant(ty, scalar)))
    }

    fn inline_assembly(&mut self) -> Result<()> {
        self.skip_words();
        self.string()?;
        self.expect(b',')?;
        self.string().map(drop)
    }

    fn skip_words(&mut self) {
        while let length @ 1.. = self.word().len() {
            self.skip(length);
        }
    }

    /// The flags and the parenthesized operands of a constant expression.
    fn expression_operands(&mut self) -> Result<()> {
        self.skip_words();
        self.expect(b'(')?;
        loop {
            self.typed_constant()?;
            if self.eat_word("to") {
                self.ty()?;
            }
            if !self.eat(b',') {
                return self.expect(b')');
            }
        }
    }

    fn constant_address(&mut self, ty: Type, start: usize) -> Result<Option<Value>> {
        let (_, flags) = self.modifiers(Flags::allowed_on(Op::GetElementPtr), false);
        let mut has_range = self.eat_word("inrange");
        if has_range {
            self.group(b'(')?;
        }
        self.expect(b'(')?;
        let source = self.ty()?;
        let mut operands = Operands::new();
        while self.eat(b',') {
            has_range |= self.eat_word("inrange");
            operands.push(self.typed_constant()?);
        }
        self.expect(b')')?;
        Ok(match operands.first() {
            Some(_) if has_range => self.as_written(ty, start),
            Some(&base) if self.function.ty(base).scalar() == ty.scalar() => {
                Some(self.function.intern(ty, Constant::Gep { source, flags }, &operands))
            }
            _ => None,
        })
    }

    fn aggregate(&mut self, ty: Type) -> Result<Option<Value>> {
        let angled = self.eat(b'<');
        let close = match self.peek() {
            b'{' if !(angled && ty.is_vector()) && self.eat(b'{') => b'}',
            _ if angled => b'>',
            b'[' if self.eat(b'[') => b']',
            _ => return self.expected("a value"),
        };
        let mut members = Operands::new();
        while !self.eat(close) {
            if !members.is_empty() {
                self.expect(b',')?;
            }
            members.push(self.typed_constant()?);
        }
        if angled && close == b'}' {
            self.expect(b'>')?;
        }
        let mut types = members.iter().map(|&member| self.function.ty(member));
        let fits = match (close, self.module.resolve(ty)) {
            (b'>', _) => {
                members.len() == ty.lanes() as usize && types.all(|lane| lane == ty.scalar())
            }
            (b']', Some(Compound::Array { length, element })) => {
                members.len() as u64 == *length && types.all(|member| member == *element)
            }
            (b'}', Some(Compound::Struct { packed, fields })) => {
                *packed == angled && types.eq(fields.iter().copied())
            }
            _ => false,
        };
        Ok(fits.then(|| match close {
            b'>' => self.function.vector_constant(&members),
            _ => self.function.intern(ty, Constant::Aggregate, &members),
        }))
    }

    /// A `metadata` argument, as a value of its own.
    fn metadata_value(&mut self) -> Result<Value> {
        self.enter()?;
        let outer = (std::mem::take(&mut self.operands), std::mem::take(&mut self.holes));
        let start = self.at;
        self.metadata_with_holes()?;
        let data = Instruction::with_detail(Op::Metadata, Type::METADATA, self.template(start));
        let value = self.function.create(data, &self.operands);
        (self.operands, self.holes) = outer;
        self.leave();
        Ok(value)
    }

    /// Metadata that may hold local values, with a hole for each value.
    pub fn metadata_with_holes(&mut self) -> Result<()> {
        if self.eat_word("!DIArgList") {
            self.expect(b'(')?;
            while !self.eat(b')') {
                self.typed_hole()?;
                self.eat(b',');
            }
            Ok(())
        } else if self.peek() == b'!' || self.sees("distinct") {
            self.metadata().map(drop)
        } else {
            self.typed_hole().map(drop)
        }
    }
}
