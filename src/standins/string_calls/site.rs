//! One call being folded: what is known of its operands, and the pieces that can replace it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Deref, DerefMut};

use super::contents::Contents;
use crate::ir::syntax::quote;
use crate::ir::{
    Builder, Compound, Flags, Function, Global, GlobalKind, IntPredicate, Intrinsic, Op, Type,
    Value, Variable,
};
use crate::library::Environment;

/// Dereferences to a builder that stands before the call.
pub struct Site<'f, 'm> {
    builder: Builder<'f, 'm>,
    environment: Environment<'f>,
    pub call: Value,
    pub arguments: Vec<Value>,
    pub result: Type,
}

impl<'f, 'm> Deref for Site<'f, 'm> {
    type Target = Builder<'f, 'm>;

    fn deref(&self) -> &Self::Target {
        &self.builder
    }
}

impl DerefMut for Site<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

/// What is known.
impl<'f, 'm> Site<'f, 'm> {
    pub fn new(function: &'f mut Function<'m>, environment: Environment<'f>, call: Value) -> Self {
        let arguments = function.call_arguments(call).to_vec();
        let result = function.ty(call);
        Site { builder: Builder::before(function, call), environment, call, arguments, result }
    }

    pub fn number(&self, value: Value) -> Option<u64> {
        self.as_int(value)?.unsigned().try_into().ok()
    }

    pub fn is_nonzero(&self, value: Value) -> bool {
        let is_nonzero_constant = |&value: &Value| self.number(value).is_some_and(|n| n != 0);
        is_nonzero_constant(&value)
            || self.op(value) == Op::Or && self.operands(value).iter().any(is_nonzero_constant)
    }

    pub fn contents(&mut self, pointer: Value) -> Option<Contents> {
        Contents::at(self, pointer)
    }

    /// A constant string, without its terminator.
    pub fn string(&mut self, pointer: Value) -> Option<Vec<u8>> {
        let contents = self.contents(pointer)?;
        Some(contents.bytes[..contents.length()?].to_vec())
    }

    pub fn is_unused(&self) -> bool {
        self.use_count(self.call) == 0
    }

    pub fn wants_small_code(&self) -> bool {
        self.has_attribute("optsize") || self.has_attribute("minsize")
    }

    /// Whether the result is only ever tested for being equal to `other`.
    pub fn is_only_tested_against(&self, other: Value) -> bool {
        !self.is_unused()
            && self.users(self.call).all(|user| {
                matches!(self.int_predicate(user), Some(IntPredicate::Eq | IntPredicate::Ne))
                    && self.operands(user).contains(&other)
            })
    }

    pub fn int_type(&self) -> Type {
        Type::int(self.environment.library.triple.int_bits())
    }
}

/// What can be made.
impl Site<'_, '_> {
    /// What a fold gives when nothing uses the call's result any more.
    pub fn done(&mut self) -> Value {
        self.poison(Type::BOOL)
    }

    /// Replaces the tests that [`Site::is_only_tested_against`] found. `answer` is given `Eq` or
    /// `Ne`. This cannot be undone, so it comes last.
    pub fn answer_tests(&mut self, answer: impl Fn(&mut Self, IntPredicate) -> Value) -> Value {
        for test in self.users(self.call).collect::<Vec<_>>() {
            if let Some(predicate) = self.int_predicate(test) {
                let value = answer(self, predicate);
                self.replace(test, value);
            }
        }
        self.done()
    }

    pub fn returning(&mut self, value: i128) -> Value {
        let ty = self.result;
        self.int_constant(ty, value)
    }

    /// 0 or null, as the result.
    pub fn nothing(&mut self) -> Value {
        let ty = self.result;
        self.zero(ty)
    }

    pub fn size(&mut self, bytes: u64) -> Value {
        let ty = Type::int(self.module.layout.index_bits(0));
        self.int_constant(ty, bytes.into())
    }

    pub fn compare_with(&mut self, predicate: IntPredicate, value: Value, number: u64) -> Value {
        let ty = self.ty(value);
        let number = self.int_constant(ty, number.into());
        self.icmp(predicate, value, number)
    }

    pub fn binary_with(&mut self, op: Op, value: Value, number: i128) -> Value {
        let ty = self.ty(value);
        let number = self.int_constant(ty, number);
        self.binary(op, value, number)
    }

    /// An `int` as the `unsigned char` that C's functions convert it to.
    pub fn low_byte(&mut self, value: Value) -> Value {
        match self.number(value) {
            Some(number) => self.int_constant(Type::I8, number.into()),
            None => self.resize(Op::ZExt, value, Type::I8),
        }
    }

    pub fn widen(&mut self, value: Value, ty: Type) -> Value {
        match self.number(value) {
            Some(number) => self.int_constant(ty, number.into()),
            None => self.resize(Op::ZExt, value, ty),
        }
    }

    /// The integer of 1 to 8 bytes at `pointer`, if it is constant.
    pub fn constant_at(&mut self, pointer: Value, size: u64) -> Option<Value> {
        let mut bytes = self.contents(pointer)?.bytes.get(..size as usize)?.to_vec();
        if !self.module.layout.big_endian {
            bytes.reverse();
        }
        let number = bytes.into_iter().fold(0, |high, byte| high << 8 | i128::from(byte));
        Some(self.int_constant(Type::int(8 * size as u32), number))
    }

    pub fn read(&mut self, pointer: Value, size: u64) -> Value {
        self.constant_at(pointer, size)
            .unwrap_or_else(|| self.load(Type::int(8 * size as u32), pointer, 1))
    }

    /// `pointer` moved within its object.
    pub fn advance(&mut self, pointer: Value, bytes: Value) -> Value {
        match self.number(bytes) {
            Some(0) => pointer,
            _ => self.address(Flags::INBOUNDS, Type::I8, pointer, &[bytes]),
        }
    }

    pub fn advance_by(&mut self, pointer: Value, bytes: u64) -> Value {
        let bytes = self.size(bytes);
        self.advance(pointer, bytes)
    }

    pub fn terminate(&mut self, string: Value, length: u64) {
        let end = self.advance_by(string, length);
        let zero = self.zero(Type::I8);
        self.store(zero, end, 1);
    }

    pub fn call_c(&mut self, name: &str, arguments: &[Value]) -> Option<Value> {
        self.environment.call_c(&mut self.builder, name, arguments, self.call)
    }

    /// `llvm.memcpy`, `llvm.memmove` or `llvm.memset`, which may become a call of its namesake.
    pub fn move_bytes(
        &mut self,
        how: Intrinsic,
        to: Value,
        from: Value,
        size: Value,
    ) -> Option<()> {
        if !self.environment.may_introduce_c_call(self, how.base_name()) {
            return None;
        }
        let is_volatile = self.zero(Type::BOOL);
        self.call_intrinsic(how, &[to, from, size, is_volatile]);
        Some(())
    }

    /// A new constant that holds `text` and a terminator. Functions are rewritten side by side, so
    /// its name follows from its contents.
    pub fn literal(&mut self, text: &[u8]) -> Option<Value> {
        let module = self.module;
        let bytes = [text, &[0]].concat();
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        let array = Compound::Array { length: bytes.len() as u64, element: Type::I8 };
        let variable = Variable {
            ty: module.types.intern(array)?,
            is_constant: true,
            initializer: Some(module.keep(format!("c{}", quote(&bytes)))),
        };
        let id = self.require_global(&format!(".str.{:016x}", hasher.finish()), |name| {
            Global::new(name, "private", module.layout.global_space, GlobalKind::Variable(variable))
        });
        let pointer = self.address_of(id);
        (self.contents(pointer)?.bytes == bytes).then_some(pointer)
    }
}
