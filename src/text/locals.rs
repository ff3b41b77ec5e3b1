//! Resolves `%names` and `%numbers`, which may be used before they are defined.

use rustc_hash::FxHashMap;

use super::body::Reader;
use super::error::{ReadError, Result};
use crate::ir::syntax::{short_number, tokens, word_end};
use crate::ir::{Block, Instruction, Op, Place, Type, Value};

pub struct Locals<'m> {
    numbered: Vec<Option<Value>>,
    /// Numbers from here on are kept as names, so that a huge one costs no memory.
    dense_limit: usize,
    named: FxHashMap<&'m str, Value>,
    next_number: u32,
    /// Values that were used before their definition, with the text of that use.
    forward: Vec<(Value, &'m str)>,
    /// For each block, whether its label has been seen.
    placed: Vec<bool>,
}

#[derive(Clone, Copy)]
enum Key<'m> {
    Dense(usize),
    Named(&'m str),
}

/// How a definition is written.
#[derive(Clone, Copy)]
pub enum Spelled<'m> {
    Unnamed,
    /// A number below the dense limit.
    Dense(usize),
    Other(&'m str),
}

#[inline]
fn number_of(name: &str) -> Option<u32> {
    name.bytes().try_fold(0u32, |number, byte| {
        let digit = byte.is_ascii_digit().then(|| u32::from(byte - b'0'))?;
        number.checked_mul(10)?.checked_add(digit)
    })
}

impl<'m> Locals<'m> {
    pub fn new(text_length: usize) -> Self {
        Locals {
            numbered: Default::default(),
            dense_limit: text_length,
            named: Default::default(),
            next_number: 0,
            forward: Default::default(),
            placed: Default::default(),
        }
    }

    #[inline]
    fn key(&self, name: &'m str) -> Key<'m> {
        match number_of(name) {
            Some(number) if (number as usize) < self.dense_limit => Key::Dense(number as usize),
            _ => Key::Named(name),
        }
    }

    #[inline(always)]
    fn get(&self, key: Key<'m>) -> Option<Value> {
        match key {
            Key::Dense(number) => self.numbered.get(number).copied().flatten(),
            Key::Named(name) => self.named.get(name).copied(),
        }
    }

    #[inline(always)]
    fn set(&mut self, key: Key<'m>, value: Value) {
        match key {
            Key::Dense(number) if let Some(slot) = self.numbered.get_mut(number) => {
                *slot = Some(value)
            }
            _ => self.insert(key, value),
        }
    }

    fn insert(&mut self, key: Key<'m>, value: Value) {
        match key {
            Key::Dense(number) => {
                self.numbered.resize((2 * number).max(self.dense_limit / 64) + 32, None);
                self.numbered[number] = Some(value);
            }
            Key::Named(name) => drop(self.named.insert(name, value)),
        }
    }
}

impl<'m> Reader<'_, 'm> {
    /// The `%name` that is next, which must have type `ty`.
    #[inline(always)]
    pub fn local(&mut self, ty: Type) -> Result<Value> {
        if let Some((number, length)) = self.dense_number()
            && let Some(value) = self.locals.get(Key::Dense(number))
            && self.function.ty(value) == ty
        {
            self.skip(length);
            return Ok(value);
        }
        self.any_local(ty)
    }

    fn any_local(&mut self, ty: Type) -> Result<Value> {
        let start = self.at;
        let key = match self.dense_number() {
            Some((number, length)) => {
                self.skip(length);
                Key::Dense(number)
            }
            None => self.name().map(|name| self.locals.key(name))?,
        };
        match self.locals.get(key) {
            Some(value) if self.function.ty(value) == ty => Ok(value),
            Some(value) => self.settle_type(value, ty, start),
            None => {
                let value = match ty {
                    Type::LABEL => self.new_label(),
                    _ => self.function.create(Instruction::new(Op::Pending, ty), &[]),
                };
                self.locals.set(key, value);
                self.locals.forward.push((value, self.since(start)));
                Ok(value)
            }
        }
    }

    /// The number and the length of a `%123` that is next, which is what most operands look like.
    #[inline(always)]
    fn dense_number(&self) -> Option<(usize, usize)> {
        let (number, digits) = short_number(self.text.as_bytes().get(self.at + 1..)?)?;
        (number < self.locals.dense_limit).then_some((number, digits + 1))
    }

    /// Consumes the `%name =` of an instruction, if it has one.
    #[inline(always)]
    pub fn result_name(&mut self) -> Result<Spelled<'m>> {
        if self.peek() != b'%' {
            return Ok(Spelled::Unnamed);
        }
        let name = match self.dense_number() {
            Some((number, length)) => {
                self.skip(length);
                Spelled::Dense(number)
            }
            None => Spelled::Other(self.name()?),
        };
        self.expect(b'=').map(|()| name)
    }

    /// An unknown instruction says nothing of types, so the first known use decides.
    #[cold]
    fn settle_type(&mut self, value: Value, used_as: Type, start: usize) -> Result<Value> {
        let known = self.function.ty(value);
        if known == Type::UNKNOWN && used_as != Type::LABEL {
            self.function.data_mut(value).ty = used_as;
        } else if used_as != Type::UNKNOWN {
            let [known, used_as] = [known, used_as].map(|ty| self.module.types.name(ty));
            let message =
                format!("`{}` has type {known}, but is used as {used_as}", self.since(start));
            return self.error_at(start, message);
        }
        Ok(value)
    }

    fn new_label(&mut self) -> Value {
        let block = self.function.create_block();
        self.locals.placed.push(false);
        self.function.label(block)
    }

    /// The key for the definition at `start`, and the name that the value keeps.
    #[inline(always)]
    fn claim_result(&mut self, name: Spelled<'m>, start: usize) -> Result<(Key<'m>, &'m str)> {
        let name = match name {
            Spelled::Dense(number) if number >= self.locals.next_number as usize => {
                self.locals.next_number = number as u32 + 1;
                return Ok((Key::Dense(number), ""));
            }
            Spelled::Dense(_) => &self.text[start + 1..word_end(self.text, start + 1)],
            Spelled::Unnamed => "",
            Spelled::Other(name) => name,
        };
        self.claim(name, &self.text[start..])
    }

    /// An empty `name` takes the next number.
    fn claim(&mut self, name: &'m str, place: &str) -> Result<(Key<'m>, &'m str)> {
        let is_unnamed = name.is_empty() || name == "\"\"";
        let expected = self.locals.next_number;
        let Some(number) = (if is_unnamed { Some(expected) } else { number_of(name) }) else {
            return Ok((Key::Named(name), name));
        };
        if number < expected || number == u32::MAX {
            return Err(ReadError::new(
                place,
                format!("unnamed values count upwards; expected `%{expected}` here"),
            ));
        }
        self.locals.next_number = number + 1;
        let is_dense = (number as usize) < self.locals.dense_limit;
        Ok((
            if is_dense {
                Key::Dense(number as usize)
            } else {
                Key::Named(self.module.keep(number.to_string()))
            },
            "",
        ))
    }

    pub fn name_argument(&mut self, name: &'m str, argument: Value) -> Result<()> {
        let (key, kept) = self.claim(name, name)?;
        if self.locals.get(key).is_some() {
            return Err(ReadError::new(name, format!("`%{name}` is defined twice")));
        }
        self.locals.set(key, argument);
        self.function.set_name(argument, kept);
        Ok(())
    }

    pub fn define_block(&mut self, name: &'m str, start: usize) -> Result<Block> {
        let (key, kept) = self.claim(name, &self.text[start..])?;
        let label = self.locals.get(key).unwrap_or_else(|| self.new_label());
        let Some(block) =
            self.function.as_block(label).filter(|block| !self.locals.placed[block.index()])
        else {
            return self.error_at(start, format!("`%{name}` is defined twice, or used as a value"));
        };
        self.locals.set(key, label);
        self.locals.placed[block.index()] = true;
        self.function.insert_block(block, None);
        self.function.set_name(label, kept);
        self.function.set_position(label, start);
        if kept.is_empty() && !self.module.block_address_targets.is_empty() {
            self.function.block_numbers.push((self.locals.next_number - 1, block));
        }
        Ok(block)
    }

    /// Adds to `block` an instruction whose operands have just been read.
    #[inline(always)]
    pub fn define_instruction(
        &mut self,
        name: Spelled<'m>,
        (block, start): (Block, usize),
        data: Instruction<'m>,
    ) -> Result<()> {
        let (key, kept) = match name {
            _ if data.ty != Type::VOID => {
                self.claim_result(name, start).map(|it| (Some(it.0), it.1))?
            }
            Spelled::Unnamed => (None, ""),
            _ => return self.error_at(start, "this instruction has no result to name"),
        };
        if let Some(used) = key.and_then(|key| self.locals.get(key)) {
            self.define_used(used, start, data)?;
            self.function.insert(used, Place::End(block));
            self.function.set_position(used, start);
            self.function.set_name(used, kept);
            return Ok(());
        }
        let value = self.function.append(block, (kept, start), data, &self.operands);
        key.into_iter().for_each(|key| self.locals.set(key, value));
        Ok(())
    }

    /// For a name that has been met before.
    fn define_used(&mut self, used: Value, start: usize, mut data: Instruction<'m>) -> Result<()> {
        let name = tokens(&self.text[start..]).next().map_or("", |(_, name)| name);
        let used_as = self.function.ty(used);
        if self.function.op(used) != Op::Pending {
            return self.error_at(start, format!("`{name}` is defined twice, or used as a label"));
        } else if data.ty == Type::UNKNOWN {
            data.ty = used_as;
        } else if used_as != data.ty && used_as != Type::UNKNOWN {
            let [defined, used_as] = [data.ty, used_as].map(|ty| self.module.types.name(ty));
            let message = format!("`{name}` has type {defined}, but was used as {used_as}");
            return self.error_at(start, message);
        }
        self.function.redefine(used, data, &self.operands);
        Ok(())
    }

    pub fn check_all_defined(&self) -> Result<()> {
        let is_missing = |value: Value| match self.function.as_block(value) {
            Some(block) => !self.locals.placed[block.index()],
            None => self.function.op(value) == Op::Pending,
        };
        match self.locals.forward.iter().find(|(value, _)| is_missing(*value)) {
            Some((_, name)) => Err(ReadError::new(name, format!("`{name}` is never defined"))),
            None => Ok(()),
        }
    }
}
