//! Reads a function's header, or a whole variable, alias or ifunc.

use super::body::Reader;
use super::cursor::Cursor;
use super::error::Result;
use super::skim::{Entity, Kind};
use super::types::starts_type;
use crate::ir::{
    Attributes, Function, Global, GlobalKind, Header, Module, Parameter, Type, Variable,
};

#[rustfmt::skip]
const LINKAGE: [&str; 18] = [
    "private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr",
    "common", "appending", "extern_weak", "external", "dso_local", "dso_preemptable", "default",
    "hidden", "protected", "dllimport", "dllexport",
];

/// The words that follow a function's attributes. Those after the fifth take a constant.
pub const SUFFIXES: [&str; 8] =
    ["section", "partition", "comdat", "prefalign", "gc", "prefix", "prologue", "personality"];

/// What is read may outlive the borrow of the module, which is still being built.
pub fn read_global<'m>(module: &Module<'m>, entity: Entity<'m>) -> Result<Global<'m>> {
    let mut cursor = Cursor::new(module, entity.text);
    let global = if entity.kind == Kind::Function {
        cursor.function(entity.last_at as usize)?
    } else {
        cursor.variable()?
    };
    if cursor.is_done() { Ok(global) } else { cursor.expected("the end of this definition") }
}

impl<'m> Cursor<'_, 'm> {
    fn linkage(&mut self) -> &'m str {
        let start = self.at;
        while LINKAGE.contains(&self.word()) {
            self.skip(self.word().len());
        }
        self.since(start)
    }

    fn eat_unnamed_address(&mut self) -> bool {
        self.eat_word("unnamed_addr") || self.eat_word("local_unnamed_addr")
    }

    /// Checks a constant of type `ty`, and gives its text.
    fn check_constant(&mut self, ty: Type) -> Result<&'m str> {
        let mut scratch =
            Function::new(self.module, "", "", Header::new(Type::VOID, &[], Attributes::NONE));
        let start = self.at;
        let mut reader = Reader::new(&mut scratch, self.clone());
        reader.constant(ty)?;
        let end = reader.into_cursor().end;
        Ok(self.take(end.max(start)))
    }

    fn function(&mut self, body_at: usize) -> Result<Global<'m>> {
        let is_definition = self.eat_word("define") || !self.eat_word("declare");
        let leading_attachments = self.attachments(false)?;
        let linkage = self.linkage();
        let convention = self.convention()?;
        let result_attributes = self.attributes(|_, word| !starts_type(word))?;
        let mut header = Header {
            convention,
            result_attributes,
            ..Header::new(self.ty()?, &[], Attributes::NONE)
        };
        let name = if self.peek() == b'@' {
            self.name()?
        } else {
            return self.expected("the function's name");
        };
        self.expect(b'(')?;
        header.variadic = self.parameter_list(|cursor| {
            cursor.parameter().map(|parameter| header.parameters.push(parameter))
        })?;

        let start = self.at;
        self.eat_unnamed_address();
        let address_space = self.address_space()?.unwrap_or(self.module.layout.program_space);
        header.qualifiers = self.since(start);
        header.attributes = self.attributes(|_, word| !SUFFIXES.contains(&word))?;
        header.suffix = self.function_suffix()?;
        header.attachments =
            if is_definition { self.attachments(false)? } else { leading_attachments };

        let body = match self.peek() {
            _ if !is_definition => None,
            b'{' if self.at == body_at => Some(self.take(self.text.len())),
            b'{' => return self.group(b'{').and_then(|_| self.expected("a top-level entity")),
            _ => return self.expected("`{`"),
        };
        Ok(Global::new(name, linkage, address_space, GlobalKind::Function { header, body }))
    }

    fn parameter(&mut self) -> Result<Parameter<'m>> {
        let start = self.at;
        let ty = self.ty()?;
        if ty == Type::VOID {
            return self.error_at(start, "a parameter cannot be void");
        }
        let attributes = self.attributes(|_, _| true)?;
        let name = if self.peek() == b'%' { self.name()? } else { self.since(self.at) };
        Ok(Parameter { ty, attributes, name })
    }

    fn function_suffix(&mut self) -> Result<&'m str> {
        let start = self.at;
        while SUFFIXES.contains(&self.word()) || self.sees("align") {
            let word = self.word();
            self.skip(word.len());
            match self.peek() {
                _ if SUFFIXES[5..].contains(&word) => {
                    let ty = self.ty()?;
                    self.check_constant(ty)?;
                }
                _ if word == "align" => drop(self.number::<u64>()?),
                b'"' => drop(self.string()?),
                b'(' => drop(self.group(b'(')?),
                _ => {}
            }
        }
        Ok(self.since(start))
    }

    fn variable(&mut self) -> Result<Global<'m>> {
        let name = self.name()?;
        self.expect(b'=')?;
        let linkage = self.linkage();
        if self.eat_word("thread_local") && self.peek() == b'(' {
            self.group(b'(')?;
        }
        self.eat_unnamed_address();
        let address_space = self.address_space()?.unwrap_or(0);
        let mut global = Global::new(name, linkage, address_space, GlobalKind::Indirect);
        let is_external = self.eat_word("externally_initialized");
        if self.eat_word("alias") || self.eat_word("ifunc") {
            self.type_or_signature()?;
            self.expect(b',')?;
            global.address_space = self.target_address_space()?;
        } else {
            let is_constant = self.eat_word("constant");
            if !is_constant && !self.eat_word("global") {
                return self.expected("`global`, `constant`, `alias` or `ifunc`");
            }
            let ty = self.type_or_signature()?;
            let is_declaration = global.has_linkage(&["external", "extern_weak"]);
            let initializer = if is_declaration { None } else { Some(self.check_constant(ty)?) };
            global.kind = GlobalKind::Variable(Variable {
                ty,
                is_constant: is_constant && !is_external,
                initializer,
            });
            if !matches!(self.peek(), 0 | b',' | b'#' | b'"') {
                return self.expected("`,` or the end of this definition");
            }
        }
        // Section, alignment and the rest matter to no pass.
        self.take(self.text.len());
        Ok(global)
    }

    /// Of an alias's target, which has no type before it if it is an expression.
    fn target_address_space(&mut self) -> Result<u32> {
        let word = self.word();
        if !starts_type(word) && !word.is_empty() {
            while self.peek() != b'('
                && let length @ 1.. = self.word().len()
            {
                self.skip(length);
            }
            let mut operands = self.group(b'(')?;
            if self.peek() == b'(' {
                // The first were those of `inrange`.
                operands = self.group(b'(')?;
            }
            let result = match operands.rsplit_once(" to ") {
                Some((_, ty)) if word != "getelementptr" => Some(ty),
                _ => crate::ir::syntax::comma_separated(operands).nth(1),
            };
            return Ok(Cursor::new(self.module, result.unwrap_or("ptr"))
                .ty()?
                .address_space()
                .unwrap_or(0));
        }
        let ty = self.ty()?;
        self.check_constant(ty)?;
        Ok(ty.address_space().unwrap_or(0))
    }
}
