//! What the loop transformations write again and again: variables, branches and index arithmetic.

use std::ops::{Deref, DerefMut};

use crate::ir::{
    Attachments, Attributes, Block, Builder, Combiner, Detail, Flags, Function, IntPredicate,
    Intrinsic, Op, Place, Type, Value,
};

/// A stack slot that becomes phis when all loops are done.
#[derive(Clone, Copy)]
pub struct Variable {
    slot: Value,
    ty: Type,
}

/// A builder that stands at the end of a block.
pub struct Code<'f, 'm>(Builder<'f, 'm>);

impl<'f, 'm> Deref for Code<'f, 'm> {
    type Target = Builder<'f, 'm>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Code<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<'f, 'm> Code<'f, 'm> {
    pub fn before(function: &'f mut Function<'m>, instruction: Value) -> Self {
        Code(Builder::before(function, instruction))
    }

    pub fn variable(&mut self, ty: Type) -> Variable {
        Variable { slot: self.alloca(ty, 0), ty }
    }

    pub fn variable_from(&mut self, start: Value) -> Variable {
        let variable = self.variable(self.ty(start));
        self.set(variable, start);
        variable
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.load(variable.ty, variable.slot, 0)
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.store(value, variable.slot, 0);
    }

    pub fn current_block(&self) -> Block {
        match self.place {
            Place::End(block) => block,
            Place::Before(next) => self.block_of(next).expect("an instruction in a block"),
        }
    }

    /// An empty block, placed after the current one.
    pub fn block(&mut self) -> Block {
        let block = self.create_block();
        let current = self.current_block();
        self.insert_block(block, Some(current));
        block
    }

    pub fn enter(&mut self, block: Block) {
        self.place = Place::End(block);
    }

    /// Goes on in a new block, which others may jump to.
    pub fn fall_into_block(&mut self) -> Block {
        let block = self.block();
        self.jump(block);
        self.enter(block);
        block
    }

    /// Goes on in a new block if `condition` holds.
    pub fn require(&mut self, condition: Value, otherwise: Block) -> Value {
        let onward = self.block();
        let branch = self.branch(condition, onward, otherwise);
        self.enter(onward);
        branch
    }

    /// As [`Code::require`], for a condition that nearly always holds.
    pub fn expect(&mut self, condition: Value, otherwise: Block) {
        let branch = self.require(condition, otherwise);
        self.mark_usual(branch);
    }

    /// Tells LLVM that the condition of `branch` nearly always holds.
    pub fn mark_usual(&mut self, branch: Value) {
        self.set_branch_weights(branch, 127, 1);
    }

    /// Runs what `write` writes only if `condition` holds.
    pub fn when(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        let after = self.block();
        self.require(condition, after);
        write(self);
        self.jump(after);
        self.enter(after);
    }

    /// Runs what `then` writes if `condition` holds, and what `otherwise` writes if not. Gives the branch.
    pub fn either(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) -> Value {
        let [other, after] = [(); 2].map(|()| self.block());
        let branch = self.require(condition, other);
        then(self);
        self.jump(after);
        self.enter(other);
        otherwise(self);
        self.jump(after);
        self.enter(after);
        branch
    }

    pub fn number(&mut self, number: i64) -> Value {
        self.int_constant(Type::I64, number.into())
    }

    /// 0, 1, 2 and so on.
    pub fn lane_numbers(&mut self, element: Type, lanes: u32) -> Value {
        let numbers: Vec<_> = (0..lanes).map(|it| self.int_constant(element, it.into())).collect();
        self.vector_constant(&numbers)
    }

    pub fn truth(&mut self, truth: bool) -> Value {
        self.int_constant(Type::BOOL, truth.into())
    }

    /// An integer operation with a constant.
    pub fn with(&mut self, op: Op, left: Value, right: i64) -> Value {
        if matches!((op, right), (Op::Add | Op::Sub, 0) | (Op::Mul | Op::UDiv, 1)) {
            return left;
        }
        let ty = self.ty(left);
        let right = self.int_constant(ty, right.into());
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: i64) -> Value {
        let ty = self.ty(left);
        let right = self.int_constant(ty, right.into());
        self.icmp(predicate, left, right)
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.with(Op::Xor, condition, -1)
    }

    pub fn least(&mut self, left: Value, right: Value) -> Value {
        self.call_intrinsic(Intrinsic::UMin, &[left, right])
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.unary(Op::Freeze, value)
    }

    /// Whether some lane of `mask` is set. A lane that is poison counts either way.
    pub fn any(&mut self, mask: Value) -> Value {
        let mask = self.freeze(mask);
        self.call_intrinsic(Intrinsic::Reduce(Combiner::Or), &[mask])
    }

    /// Combines the halves of `vector` until so many `lanes` are left.
    pub fn fold(&mut self, op: Op, mut vector: Value, lanes: u32) -> Value {
        while self.ty(vector).lanes() > lanes {
            let [low, high] = self.halves(vector);
            vector = self.binary(op, low, high);
        }
        vector
    }

    pub fn halves(&mut self, vector: Value) -> [Value; 2] {
        let half = self.ty(vector).lanes() / 2;
        [0..half, half..2 * half]
            .map(|range| self.shuffle(vector, vector, &range.map(Some).collect::<Vec<_>>()))
    }

    /// An address as a number; an integer as it is.
    pub fn as_number(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        if ty.scalar() == Type::PTR {
            self.cast(Op::PtrToInt, value, ty.with_scalar(Type::I64))
        } else {
            value
        }
    }

    /// A floating-point value as an integer; anything else as it is.
    pub fn as_bits(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        self.cast(Op::BitCast, value, ty.as_integer().unwrap_or(ty))
    }

    /// Adds a number to an integer, or bytes to an address. Either may be a vector.
    pub fn advance(&mut self, start: Value, by: Value) -> Value {
        if self.ty(start).scalar() != Type::PTR {
            return self.binary(Op::Add, start, by);
        }
        let address = self.address(Flags::empty(), Type::I8, start, &[by]);
        if self.ty(by).is_vector() {
            self.data_mut(address).ty = self.ty(by).with_scalar(Type::PTR);
        }
        address
    }

    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        let by = self.number(bytes);
        if bytes == 0 { pointer } else { self.advance(pointer, by) }
    }

    /// A vector of what is at each address.
    pub fn load_each(&mut self, ty: Type, addresses: &[Value], align: u64) -> Value {
        let empty = self.poison(ty.vector(addresses.len() as u32));
        (0..).zip(addresses).fold(empty, |vector, (lane, &address)| {
            let element = self.load(ty, address, align);
            self.insert_element(vector, element, lane)
        })
    }

    /// `start + step * iterations`, where `step` has the width of `start`.
    pub fn stepped(&mut self, start: Value, step: Value, iterations: Value) -> Value {
        let ty = self.ty(step);
        let iterations = self.resize(Op::ZExt, iterations, ty);
        let distance = self.binary(Op::Mul, iterations, step);
        self.advance(start, distance)
    }

    /// `original` with other operands, and without the promises that held only where it stood.
    pub fn speculate(&mut self, original: Value, operands: &[Value]) -> Value {
        let mut data = self.data(original).clone();
        data.flags = Flags::empty();
        data.attachments = Attachments::default();
        if let Detail::Call(call) = &mut data.detail {
            call.result_attributes = Attributes::NONE;
            call.argument_attributes.fill(Attributes::NONE);
        }
        self.build(data, operands)
    }
}
