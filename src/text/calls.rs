//! Reads `call`, `invoke` and `callbr`.

use super::body::Reader;
use super::constants::starts_value;
use super::cursor::Cursor;
use super::error::Result;
use super::types::starts_type;
use crate::float::FastMath;
use crate::ir::syntax::byte_at;
use crate::ir::{
    Attribute, Bundle, Call, Compound, Detail, Global, GlobalKind, Instruction, Op, Tail, Type,
    Value,
};

/// Whether `word`, after a call's arguments, is an attribute rather than what follows the call.
fn is_call_attribute(cursor: &Cursor, word: &str) -> bool {
    let is_known = Attribute { name: word, value: "", text: word }.is_known();
    byte_at(cursor.text, cursor.at + word.len()) != b':'
        && (is_known || !cursor.is_on_new_line() && !starts_other_syntax(word))
}

/// Whether `word` continues an `invoke`, or starts an instruction.
pub fn starts_other_syntax(word: &str) -> bool {
    matches!(word, "to" | "tail" | "musttail" | "notail") || word.parse::<Op>().is_ok()
}

impl<'m> Reader<'_, 'm> {
    pub fn call(&mut self, op: Op, tail: Tail, fast_math: FastMath) -> Result<Instruction<'m>> {
        let convention = self.convention()?;
        let result_attributes = self.attributes(|cursor, word| {
            cursor.common_type().is_none() && word != "addrspace" && !starts_type(word)
        })?;
        let mut call = Call { tail, convention, result_attributes, ..Call::default() };
        let space = self.address_space()?.unwrap_or(self.module.layout.program_space);
        let mut result = self.type_or_signature()?;
        if let Some(Compound::Function { result: returned, .. }) = self.module.types.get(result) {
            call.signature = Some(result);
            result = *returned;
        }

        let callee = if self.text[self.at..].starts_with("@llvm.") {
            self.intrinsic(space)?
        } else {
            self.value(Type::ptr(space))?
        };
        self.operands.push(callee);
        self.arguments(&mut call)?;
        call.attributes = self.attributes(is_call_attribute)?;
        self.bundles(&mut call)?;
        self.destinations(op)?;

        let is_debug = op == Op::Call
            && result == Type::VOID
            && self.function.as_global(self.operands[0]).is_some_and(|id| {
                self.function.global(id).intrinsic.is_some_and(crate::ir::Intrinsic::is_debug)
            });
        let op = if is_debug { Op::Debug } else { op };
        Ok(Instruction {
            fast_math,
            ..Instruction::with_detail(op, result, Detail::Call(Box::new(call)))
        })
    }

    /// LLVM 20 and later let a call stand for an intrinsic's declaration.
    fn intrinsic(&mut self, address_space: u32) -> Result<Value> {
        let describe = |name| Global::new(name, "", address_space, GlobalKind::Undeclared);
        let name = self.name()?;
        let id = self.function.require_global(name, describe);
        Ok(self.function.address_of(id))
    }

    fn arguments(&mut self, call: &mut Call<'m>) -> Result<()> {
        self.expect(b'(')?;
        while !self.eat(b')') {
            if !call.argument_attributes.is_empty() {
                self.expect(b',')?;
            }
            if call.tail == Tail::MustTail && self.eat_word("...") {
                call.forwards_varargs = true;
                return self.expect(b')');
            }
            let ty = self.ty()?;
            let attributes =
                self.attributes(|_, word| ty != Type::METADATA && !starts_value(word))?;
            call.argument_attributes.push(attributes);
            self.operand_of(ty)?;
        }
        Ok(())
    }

    fn bundles(&mut self, call: &mut Call<'m>) -> Result<()> {
        let mut continues = self.eat(b'[');
        while continues {
            let tag = self.string()?;
            let first = self.operands.len();
            self.expect(b'(')?;
            while !self.eat(b')') {
                if self.operands.len() > first {
                    self.expect(b',')?;
                }
                self.operand()?;
            }
            call.bundles.push(Bundle { tag, operand_count: self.operands.len() - first });
            continues = self.eat(b',');
            if !continues {
                self.expect(b']')?;
            }
        }
        Ok(())
    }

    fn destinations(&mut self, op: Op) -> Result<()> {
        if op == Op::Call {
            return Ok(());
        }
        self.expect_word("to")?;
        self.label_operand()?;
        if op == Op::Invoke {
            self.expect_word("unwind")?;
            return self.label_operand().map(drop);
        }
        self.expect(b'[')?;
        while !self.eat(b']') {
            self.label_operand()?;
            self.eat(b',');
        }
        Ok(())
    }
}
