//! Reads types.

use smallvec::SmallVec;

use super::cursor::Cursor;
use super::error::Result;
use crate::float::Format;
use crate::ir::syntax::{comma_separated, short_number};
use crate::ir::{Compound, Element, Type};

const TYPED_POINTER: &str = "typed pointers are not supported; upgrade the file with \
    `opt -S old.ll -o new.ll` of LLVM 17 or later, or give clang 15 `-Xclang -opaque-pointers`";

/// The type that one word names.
#[inline]
fn simple_type(word: &str) -> Option<Type> {
    let width = |digits: &str| digits.parse().ok().filter(|bits| (1..=1 << 23).contains(bits));
    Some(Type::of(match word {
        "float" => Element::Float(Format::Single),
        "ptr" => Element::Ptr(0),
        "i32" => Element::Int(32),
        "i64" => Element::Int(64),
        "double" => Element::Float(Format::Double),
        "void" => Element::Void,
        "label" => Element::Label,
        "half" => Element::Float(Format::Half),
        "bfloat" => Element::Float(Format::BFloat),
        "x86_fp80" => Element::Float(Format::X87),
        "fp128" => Element::Float(Format::Quad),
        "ppc_fp128" => Element::PpcFp128,
        "metadata" => Element::Metadata,
        "token" => Element::Token,
        "x86_amx" => Element::X86Amx,
        "x86_mmx" => Element::X86Mmx,
        _ => match word.split_at_checked(1)? {
            ("i", digits) => Element::Int(width(digits)?),
            ("b", digits) => Element::Byte(width(digits)?),
            _ => return None,
        },
    }))
}

pub fn starts_type(word: &str) -> bool {
    simple_type(word).is_some() || word == "target"
}

/// The type that `bytes` may start with, its length and what follows.
#[inline(always)]
fn common_scalar(bytes: &[u8]) -> Option<(Type, usize, &[u8])> {
    Some(match bytes {
        [b'i', b'3', b'2', rest @ ..] => (Type::I32, 3, rest),
        [b'i', b'6', b'4', rest @ ..] => (Type::I64, 3, rest),
        [b'i', b'1', b'6', rest @ ..] => (Type::int(16), 3, rest),
        [b'i', b'1', rest @ ..] => (Type::BOOL, 2, rest),
        [b'i', b'8', rest @ ..] => (Type::I8, 2, rest),
        [b'p', b't', b'r', rest @ ..] => (Type::PTR, 3, rest),
        [b'f', b'l', b'o', b'a', b't', rest @ ..] => (Type::FLOAT, 5, rest),
        [b'd', b'o', b'u', b'b', b'l', b'e', rest @ ..] => (Type::DOUBLE, 6, rest),
        [b'h', b'a', b'l', b'f', rest @ ..] => (Type::HALF, 4, rest),
        _ => return None,
    })
}

/// Whether no `*`, `addrspace` or parameter list can be next, perhaps after a comment.
#[inline(always)]
fn ends_type(rest: &[u8]) -> bool {
    let is_other = |next: &u8| !matches!(next, 0..=b' ' | b'*' | b'a' | b'(' | b';' | b'/');
    match rest {
        [b' ', next, ..] | [b'\n', b' ', b' ', next, ..] => is_other(next),
        [b',' | b'>' | b')' | b']', ..] => true,
        _ => false,
    }
}

impl Cursor<'_, '_> {
    /// The type that is next and its length, if it is one of the few that most code consists of.
    #[inline(always)]
    pub fn common_type(&self) -> Option<(Type, usize)> {
        let (ty, length, rest) = common_scalar(&self.text.as_bytes()[self.at..])?;
        ends_type(rest).then_some((ty, length))
    }

    /// As [`Cursor::common_type`], for a vector of one of those.
    fn common_vector(&self) -> Option<(Type, usize)> {
        let inside = self.text.as_bytes()[self.at..].strip_prefix(b"<")?;
        let (lanes @ 1.., digits) = short_number(inside)? else { return None };
        let (element, length, rest) = common_scalar(inside[digits..].strip_prefix(b" x ")?)?;
        let length = digits + length + "< x >".len();
        ends_type(rest.strip_prefix(b">")?).then(|| (element.vector(lanes as u32), length))
    }

    /// A type that is no function's.
    #[inline(always)]
    pub fn ty(&mut self) -> Result<Type> {
        let Some((ty, length)) = self.common_type() else { return self.any_type() };
        self.skip(length);
        Ok(ty)
    }

    fn any_type(&mut self) -> Result<Type> {
        if let Some((ty, length)) = self.common_vector() {
            self.skip(length);
            return Ok(ty);
        }
        let word = self.word();
        let ty = match simple_type(word) {
            Some(ty) => {
                self.skip(word.len());
                if ty == Type::PTR { Type::ptr(self.address_space()?.unwrap_or(0)) } else { ty }
            }
            None => {
                self.enter()?;
                let ty = self.composite_type()?;
                self.leave();
                ty
            }
        };
        if matches!(self.peek(), b'*' | b'a' | b'(') { self.pointers_to(ty) } else { Ok(ty) }
    }

    /// `ty`, or a pointer if a `*` follows. In a module that has opaque pointers, LLVM reads a
    /// stray `T*` as one more.
    fn pointers_to(&mut self, mut ty: Type) -> Result<Type> {
        loop {
            let mut ahead = self.clone();
            if ahead.peek() == b'(' {
                ahead.group(b'(')?;
            }
            let space = ahead.address_space()?;
            if ahead.peek() != b'*' {
                return Ok(ty);
            }
            if !self.module.has_opaque_pointers() {
                return self.error_at(ahead.at, TYPED_POINTER);
            }
            ahead.skip(1);
            *self = ahead;
            ty = Type::ptr(space.unwrap_or(0));
        }
    }

    /// The number and the `x` that start an array or a vector.
    fn count<T: std::str::FromStr>(&mut self) -> Result<T> {
        let digits = self.word().trim_end_matches('x');
        let Ok(count) = digits.parse() else { return self.expected("a length") };
        self.skip(digits.len());
        self.expect_word("x").map(|()| count)
    }

    /// Any type, a function's included.
    pub fn type_or_signature(&mut self) -> Result<Type> {
        let result = self.ty()?;
        if !self.eat(b'(') {
            return Ok(result);
        }
        let mut parameters = Vec::new();
        let variadic = self.parameter_list(|cursor| cursor.ty().map(|ty| parameters.push(ty)))?;
        self.intern(Compound::Function { result, parameters: parameters.into(), variadic })
    }

    /// Reads each `parameter` up to the closing parenthesis, and says whether `...` came last.
    pub fn parameter_list(
        &mut self,
        mut parameter: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<bool> {
        if self.eat(b')') {
            return Ok(false);
        }
        loop {
            let variadic = self.eat_word("...");
            if !variadic {
                parameter(self)?;
            }
            if variadic || !self.eat(b',') {
                return self.expect(b')').map(|()| variadic);
            }
        }
    }

    /// `addrspace(N)`, if that is next.
    #[inline]
    pub fn address_space(&mut self) -> Result<Option<u32>> {
        if self.peek() == b'a' && self.eat_word("addrspace") {
            self.address_space_number().map(Some)
        } else {
            Ok(None)
        }
    }

    pub fn address_space_number(&mut self) -> Result<u32> {
        let start = self.at;
        let layout = &self.module.layout;
        match self.group(b'(')?.trim() {
            "\"A\"" => Ok(layout.alloca_space),
            "\"G\"" => Ok(layout.global_space),
            "\"P\"" => Ok(layout.program_space),
            number => match number.parse() {
                Ok(space @ ..=Type::MAX_PARAMETER) => Ok(space),
                _ => self.error_at(start, "an address space is a number of at most 24 bits"),
            },
        }
    }

    pub fn intern(&self, compound: Compound) -> Result<Type> {
        self.module
            .types
            .intern(compound)
            .map_or_else(|| self.error_at(self.at, "too many different types"), Ok)
    }

    fn composite_type(&mut self) -> Result<Type> {
        let start = self.at;
        if self.peek() == b'%' {
            let name = self.name()?;
            let known = self.module.type_names.get(name).copied();
            known.map_or_else(
                || self.error_at(start, format!("`%{name}` is not a type of this module")),
                Ok,
            )
        } else if self.eat(b'<') {
            let ty = if self.eat(b'{') { self.struct_type(true)? } else { self.vector_type()? };
            self.expect(b'>').map(|()| ty)
        } else if self.eat(b'{') {
            self.struct_type(false)
        } else if self.eat(b'[') {
            let length = self.count()?;
            let element = self.member_type()?;
            self.expect(b']')?;
            self.intern(Compound::Array { length, element })
        } else if self.eat_word("target") {
            let parts: Vec<_> = comma_separated(self.group(b'(')?).collect();
            self.intern(Compound::Target(parts.join(", ").into()))
        } else {
            self.expected("a type")
        }
    }

    fn member_type(&mut self) -> Result<Type> {
        let start = self.at;
        match self.ty()? {
            Type::VOID | Type::LABEL | Type::METADATA => {
                self.error_at(start, "this type cannot be part of another")
            }
            ty => Ok(ty),
        }
    }

    fn vector_type(&mut self) -> Result<Type> {
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let lanes = self.count::<std::num::NonZeroU32>()?.get();
        let start = self.at;
        let element = self.member_type()?;
        if element.is_vector()
            || self.module.types.get(element).is_some_and(|ty| !matches!(ty, Compound::Target(_)))
        {
            return self.error_at(start, "a vector holds integers, floats or pointers");
        }
        Ok(if scalable { element.scalable_vector(lanes) } else { element.vector(lanes) })
    }

    fn struct_type(&mut self, packed: bool) -> Result<Type> {
        let mut fields = SmallVec::<[Type; 8]>::new();
        while !self.eat(b'}') {
            if !fields.is_empty() {
                self.expect(b',')?;
            }
            fields.push(self.member_type()?);
        }
        self.intern(Compound::Struct { packed, fields: fields.as_slice().into() })
    }
}
