//! Reads what is only ever copied: atomics, exception handling, debug records and unknown
//! instructions. Each is kept as its text, with holes for its operands.

use strum::VariantNames;

use super::body::Reader;
use super::error::Result;
use super::types::starts_type;
use crate::ir::syntax::token_end;
use crate::ir::{Compound, Instruction, Op, Type, Value};

const ORDERINGS: [&str; 6] = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

impl<'m> Reader<'_, 'm> {
    /// Reads what follows the opcode, and gives the result's type.
    pub fn rare_instruction(&mut self, op: Op) -> Result<Type> {
        match op {
            Op::Fence => self.ordering()?,
            Op::CmpXchg | Op::AtomicRmw => return self.atomic_update(op),
            Op::VaArg => {
                self.typed_hole()?;
                self.expect(b',')?;
                return self.ty();
            }
            Op::LandingPad => {
                let ty = self.ty()?;
                self.eat_word("cleanup");
                while self.eat_word("catch") || self.eat_word("filter") {
                    self.typed_hole()?;
                }
                return Ok(ty);
            }
            Op::CatchPad | Op::CleanupPad | Op::CatchSwitch => {
                self.token_after("within")?;
                self.bracketed_holes()?;
                if op == Op::CatchSwitch {
                    self.unwind_destination()?;
                }
                return Ok(Type::TOKEN);
            }
            Op::CatchRet => {
                self.token_after("from")?;
                self.expect_word("to")?;
                self.typed_hole()?;
            }
            Op::CleanupRet => {
                self.token_after("from")?;
                self.unwind_destination()?;
            }
            Op::IndirectBr => {
                self.typed_hole()?;
                self.expect(b',')?;
                self.bracketed_holes()?;
            }
            _ => drop(self.typed_hole()?),
        }
        Ok(Type::VOID)
    }

    /// An optional `syncscope`, and a memory ordering.
    pub fn ordering(&mut self) -> Result<()> {
        if self.eat_word("syncscope") {
            self.group(b'(')?;
        }
        if ORDERINGS.iter().any(|word| self.eat_word(word)) {
            Ok(())
        } else {
            self.expected("a memory ordering")
        }
    }

    fn atomic_update(&mut self, op: Op) -> Result<Type> {
        while !starts_type(self.word())
            && let length @ 1.. = self.word().len()
        {
            self.skip(length);
        }
        let mut value = self.typed_hole()?;
        for _ in 0..if op == Op::CmpXchg { 2 } else { 1 } {
            self.expect(b',')?;
            value = self.typed_hole()?;
        }
        self.ordering()?;
        let mut ty = self.function.ty(value);
        if op == Op::CmpXchg {
            self.ordering()?;
            ty =
                self.intern(Compound::Struct { packed: false, fields: [ty, Type::BOOL].into() })?;
        }
        self.alignment().map(|_| ty)
    }

    fn token_after(&mut self, keyword: &str) -> Result<Value> {
        self.expect_word(keyword)?;
        self.hole(|reader| reader.value(Type::TOKEN))
    }

    fn bracketed_holes(&mut self) -> Result<()> {
        self.expect(b'[')?;
        while !self.eat(b']') {
            self.typed_hole()?;
            self.eat(b',');
        }
        Ok(())
    }

    fn unwind_destination(&mut self) -> Result<()> {
        self.expect_word("unwind")?;
        if self.eat_word("to") { self.expect_word("caller") } else { self.typed_hole().map(drop) }
    }

    pub fn debug_record(&mut self) -> Result<Instruction<'m>> {
        let start = self.at;
        if !self.text[start..].starts_with("#dbg_") {
            return self.expected("an instruction");
        }
        self.name()?;
        self.expect(b'(')?;
        loop {
            self.metadata_with_holes()?;
            if !self.eat(b',') {
                self.expect(b')')?;
                return Ok(Instruction::with_detail(Op::Debug, Type::VOID, self.template(start)));
            }
        }
    }

    /// The rest of the line, for an opcode of some later LLVM. A slip of the keyboard is an error.
    pub fn unknown_instruction(&mut self, has_result: bool) -> Result<Instruction<'m>> {
        let start = self.at;
        let word = self.word();
        if self.peek() == b'}' || self.label_end().is_some() {
            return self.error_at(start, "the block before this does not end in a terminator");
        }
        if matches!(word, "define" | "declare") {
            return self.error_at(start, "the function before this lacks its `}`");
        }
        if !self.peek().is_ascii_lowercase() || starts_type(word) || word.len() > 40 {
            return self.expected("an instruction");
        }
        let is_near =
            |known: &&&str| known.parse::<Op>().is_ok() && strsim::osa_distance(word, known) == 1;
        if let Some(known) = Op::VARIANTS.iter().find(is_near) {
            return self.error_at(
                start,
                format!("there is no instruction `{word}`; did you mean `{known}`?"),
            );
        }
        let mut previous = self.take(start + word.len());
        let mut open_braces = 0usize;
        while !self.is_on_new_line() && self.at + 1 < self.text.len() {
            if self.peek() == b',' && !self.eat_operand_comma() {
                break;
            }
            let Some(end) = token_end(self.text, self.at) else {
                return self.expected("a closing quote");
            };
            let token = &self.text[self.at..end];
            match (token, open_braces) {
                ("{", _) => open_braces += 1,
                ("}", 0) => break,
                ("}", _) => open_braces -= 1,
                _ => {}
            }
            if token
                .strip_prefix('%')
                .is_some_and(|name| !self.module.type_names.contains_key(name))
            {
                self.hole(|reader| {
                    reader.local(if previous == "label" { Type::LABEL } else { Type::UNKNOWN })
                })?;
            } else {
                self.take(end);
            }
            previous = token;
        }
        if open_braces > 0 {
            return self.error_at(start, "this line never closes its `{`");
        }
        let ty = if has_result { Type::UNKNOWN } else { Type::VOID };
        Ok(Instruction::with_detail(Op::Unknown, ty, self.template(start)))
    }
}
