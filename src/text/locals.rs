//! Resolves `%names` and `%numbers`, which may be used before they are defined.

use rustc_hash::FxHashMap;

use super::body::Reader;
use super::error::{ReadError, Result};
use crate::ir::syntax::{byte_at, is_name_byte};
use crate::ir::{Block, Instruction, Op, Type, Value};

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

#[inline]
fn number_of(name: &str) -> Option<u32> {
    name.bytes().try_fold(0u32, |number, byte| {
        let digit = byte.is_ascii_digit().then(|| u32::from(byte - b'0'))?;
        number.checked_mul(10)?.checked_add(digit)
    })
}

impl<'m> Locals<'m> {
    pub fn new(text_length: usize) -> Self {
        let (numbered, named, forward, placed) = Default::default();
        Locals { numbered, dense_limit: text_length, named, next_number: 0, forward, placed }
    }

    #[inline]
    fn key(&self, name: &'m str) -> Key<'m> {
        match number_of(name) {
            Some(number) if (number as usize) < self.dense_limit => Key::Dense(number as usize),
            _ => Key::Named(name),
        }
    }

    #[inline]
    fn get(&self, key: Key<'m>) -> Option<Value> {
        match key {
            Key::Dense(number) => self.numbered.get(number).copied().flatten(),
            Key::Named(name) => self.named.get(name).copied(),
        }
    }

    #[inline]
    fn set(&mut self, key: Key<'m>, value: Value) {
        match key {
            Key::Dense(number) => {
                if number >= self.numbered.len() {
                    self.numbered.resize(2 * number + 32, None);
                }
                self.numbered[number] = Some(value);
            }
            Key::Named(name) => drop(self.named.insert(name, value)),
        }
    }
}

impl<'m> Reader<'_, 'm> {
    /// The `%name` that is next, which must have type `ty`.
    #[inline]
    pub fn local(&mut self, ty: Type) -> Result<Value> {
        let start = self.at;
        let key = match self.dense_number() {
            Some(number) => Key::Dense(number),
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

    /// Consumes `%123` in one go, which is what most operands look like.
    #[inline(always)]
    fn dense_number(&mut self) -> Option<usize> {
        let (mut end, mut number) = (self.at + 1, 0);
        while let digit @ b'0'..=b'9' = byte_at(self.text, end)
            && number < self.locals.dense_limit
        {
            (end, number) = (end + 1, 10 * number + usize::from(digit - b'0'));
        }
        let length = end - self.at;
        (length > 1 && number < self.locals.dense_limit && !is_name_byte(byte_at(self.text, end)))
            .then(|| self.skip(length))?;
        Some(number)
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

    /// The key for a definition, and the name that the value keeps. An empty `name` takes the
    /// next number.
    #[inline]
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

    /// Makes the value for an instruction whose operands have just been read.
    #[inline]
    pub fn define_instruction(
        &mut self,
        name: &'m str,
        start: usize,
        mut data: Instruction<'m>,
    ) -> Result<Value> {
        if data.ty == Type::VOID {
            if !name.is_empty() {
                return self.error_at(start, "this instruction has no result to name");
            }
            return Ok(self.function.create(data, &self.operands));
        }
        let (key, kept) = self.claim(name, &self.text[start..])?;
        let value = match self.locals.get(key) {
            None => {
                let value = self.function.create(data, &self.operands);
                self.locals.set(key, value);
                value
            }
            Some(used) if self.function.op(used) == Op::Pending => {
                let used_as = self.function.ty(used);
                if data.ty == Type::UNKNOWN {
                    data.ty = used_as;
                } else if used_as != data.ty && used_as != Type::UNKNOWN {
                    let [defined, used_as] =
                        [data.ty, used_as].map(|ty| self.module.types.name(ty));
                    return self.error_at(
                        start,
                        format!("`%{name}` has type {defined}, but was used as {used_as}"),
                    );
                }
                self.function.redefine(used, data, &self.operands);
                used
            }
            Some(_) => {
                return self
                    .error_at(start, format!("`%{name}` is defined twice, or used as a label"));
            }
        };
        self.function.set_name(value, kept);
        Ok(value)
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
