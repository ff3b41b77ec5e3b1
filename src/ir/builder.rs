//! Makes instructions at one place, with default flags, accuracy and source location.

use std::ops::{Deref, DerefMut};

use smallvec::smallvec;

use super::{
    Attachments, Block, Detail, Flags, Function, Instruction, IntPredicate, Op, Place, Type, Value,
};
use crate::float::{FastMath, FloatPredicate};

/// What each new instruction gets, as far as it can carry it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Defaults<'m> {
    pub fast_math: FastMath,
    /// The error in ULP that `!fpmath` allows.
    pub accuracy: Option<f32>,
    /// A `!dbg` node.
    pub location: Option<&'m str>,
}

/// Dereferences to its function, for types, operands and constants.
pub struct Builder<'f, 'm> {
    function: &'f mut Function<'m>,
    pub place: Place,
    pub defaults: Defaults<'m>,
    /// The last attachments made, so that a sequence shares one string.
    attached: (Option<f32>, Option<&'m str>, Attachments<'m>),
}

impl<'m> Deref for Builder<'_, 'm> {
    type Target = Function<'m>;

    fn deref(&self) -> &Function<'m> {
        self.function
    }
}

impl DerefMut for Builder<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.function
    }
}

impl<'f, 'm> Builder<'f, 'm> {
    /// With no flags and no location.
    pub fn new(function: &'f mut Function<'m>, place: Place) -> Self {
        Builder { function, place, defaults: Defaults::default(), attached: Default::default() }
    }

    /// Just before `instruction`, with its source location and no flags.
    pub fn before(function: &'f mut Function<'m>, instruction: Value) -> Self {
        let mut builder = Builder::new(function, Place::Before(instruction));
        builder.defaults.location = builder.location(instruction);
        builder
    }

    /// Runs `build`, and then restores the defaults, whatever it set them to.
    pub fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let saved = self.defaults;
        let result = build(self);
        self.defaults = saved;
        result
    }

    pub fn with_flags<T>(&mut self, fast_math: FastMath, build: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|builder| {
            builder.defaults.fast_math = fast_math;
            build(builder)
        })
    }

    /// Inserts any instruction, adding the defaults.
    pub fn build(&mut self, mut data: Instruction<'m>, operands: &[Value]) -> Value {
        let mut accuracy = None;
        if self.takes_fast_math(data.op, data.ty) {
            data.fast_math |= self.defaults.fast_math;
            let rounds =
                data.ty.is_floating() && (data.op.is_float_binary() || data.op == Op::Call);
            accuracy = self.defaults.accuracy.filter(|_| rounds);
        }
        if data.attachments.0.is_empty() {
            data.attachments = self.default_attachments(accuracy);
        }
        let value = self.create(data, operands);
        let place = self.place;
        self.insert(value, place);
        value
    }

    fn default_attachments(&mut self, accuracy: Option<f32>) -> Attachments<'m> {
        let location = self.defaults.location;
        if (self.attached.0, self.attached.1) != (accuracy, location) {
            let ulp = accuracy
                .map(|ulp| format!("!fpmath !{{float 0x{:016X}}}", f64::from(ulp).to_bits()));
            let parts: Vec<_> =
                location.map(|node| format!("!dbg {node}")).into_iter().chain(ulp).collect();
            self.attached = (accuracy, location, Attachments(self.module.keep(parts.join(", "))));
        }
        self.attached.2
    }

    /// `fneg` or `freeze`.
    pub fn unary(&mut self, op: Op, operand: Value) -> Value {
        self.build(Instruction::new(op, self.ty(operand)), &[operand])
    }

    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.flagged_binary(op, Flags::empty(), left, right)
    }

    pub fn flagged_binary(&mut self, op: Op, flags: Flags, left: Value, right: Value) -> Value {
        self.build(Instruction { flags, ..Instruction::new(op, self.ty(left)) }, &[left, right])
    }

    /// `operand` itself, if it has the type already.
    pub fn cast(&mut self, op: Op, operand: Value, to: Type) -> Value {
        if self.ty(operand) == to {
            operand
        } else {
            self.build(Instruction::new(op, to), &[operand])
        }
    }

    /// Truncates an integer, or extends it with `extension`.
    pub fn resize(&mut self, extension: Op, operand: Value, to: Type) -> Value {
        let narrows = to.int_width() < self.ty(operand).int_width();
        self.cast(if narrows { Op::Trunc } else { extension }, operand, to)
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        let ty = self.ty(left).with_scalar(Type::BOOL);
        self.build(
            Instruction::with_detail(Op::FCmp, ty, Detail::FloatPredicate(predicate)),
            &[left, right],
        )
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        let ty = self.ty(left).with_scalar(Type::BOOL);
        self.build(
            Instruction::with_detail(Op::ICmp, ty, Detail::IntPredicate(predicate)),
            &[left, right],
        )
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.build(Instruction::new(Op::Select, self.ty(if_true)), &[condition, if_true, if_false])
    }

    pub fn phi(&mut self, ty: Type, incoming: &[(Value, Block)]) -> Value {
        let operands: Vec<_> =
            incoming.iter().flat_map(|&(value, from)| [value, self.label(from)]).collect();
        self.build(Instruction::new(Op::Phi, ty), &operands)
    }

    pub fn extract_element(&mut self, vector: Value, lane: u32) -> Value {
        let index = self.int_constant(Type::I64, lane.into());
        self.build(Instruction::new(Op::ExtractElement, self.ty(vector).scalar()), &[vector, index])
    }

    pub fn insert_element(&mut self, vector: Value, element: Value, lane: u32) -> Value {
        let index = self.int_constant(Type::I64, lane.into());
        self.build(Instruction::new(Op::InsertElement, self.ty(vector)), &[vector, element, index])
    }

    /// `None` in `mask` makes a lane poison.
    pub fn shuffle(&mut self, left: Value, right: Value, mask: &[Option<u32>]) -> Value {
        let mut lane = |index: &Option<u32>| match index {
            Some(index) => self.int_constant(Type::I32, (*index).into()),
            None => self.poison(Type::I32),
        };
        let lanes: Vec<_> = mask.iter().map(&mut lane).collect();
        let ty = self.ty(left).vector(mask.len() as u32);
        let mask = self.vector_constant(&lanes);
        self.build(Instruction::new(Op::ShuffleVector, ty), &[left, right, mask])
    }

    /// `scalar` in each lane of `shape`; itself if that is no vector.
    pub fn splat(&mut self, shape: Type, scalar: Value) -> Value {
        let ty = shape.with_scalar(self.ty(scalar));
        if !ty.is_vector() || self.is_constant(scalar) {
            return self.splat_constant(ty, scalar);
        }
        let poison = self.poison(ty);
        let mask = self.zero(ty.with_scalar(Type::I32));
        let first = self.insert_element(poison, scalar, 0);
        self.build(Instruction::new(Op::ShuffleVector, ty), &[first, poison, mask])
    }

    pub fn extract_value(&mut self, aggregate: Value, index: u32) -> Value {
        let ty = self
            .module
            .member(self.ty(aggregate), index.into())
            .expect("a member of the aggregate");
        self.build(
            Instruction::with_detail(Op::ExtractValue, ty, Detail::Indices(smallvec![index])),
            &[aggregate],
        )
    }

    pub fn insert_value(&mut self, aggregate: Value, member: Value, index: u32) -> Value {
        let detail = Detail::Indices(smallvec![index]);
        self.build(
            Instruction::with_detail(Op::InsertValue, self.ty(aggregate), detail),
            &[aggregate, member],
        )
    }

    /// A stack slot in the entry block, wherever the builder stands.
    pub fn alloca(&mut self, allocated: Type, address_space: u32) -> Value {
        let detail =
            Detail::Alloca { allocated, align: self.module.align_of(allocated).unwrap_or(0) };
        let slot = self
            .create(Instruction::with_detail(Op::Alloca, Type::ptr(address_space), detail), &[]);
        let place = self.start_of(self.entry());
        self.insert(slot, place);
        slot
    }

    /// An alignment of 0 is the type's own.
    pub fn load(&mut self, ty: Type, pointer: Value, align: u64) -> Value {
        self.build(
            Instruction::with_detail(Op::Load, ty, Detail::Access { align, ordering: "" }),
            &[pointer],
        )
    }

    pub fn store(&mut self, value: Value, pointer: Value, align: u64) -> Value {
        let detail = Detail::Access { align, ordering: "" };
        self.build(Instruction::with_detail(Op::Store, Type::VOID, detail), &[value, pointer])
    }

    /// `getelementptr` with a scalar base and indices.
    pub fn address(&mut self, flags: Flags, source: Type, base: Value, indices: &[Value]) -> Value {
        let data =
            Instruction::with_detail(Op::GetElementPtr, self.ty(base), Detail::Source(source));
        self.build(Instruction { flags, ..data }, &[&[base], indices].concat())
    }

    pub fn jump(&mut self, to: Block) -> Value {
        self.build(Instruction::new(Op::Br, Type::VOID), &[self.label(to)])
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) -> Value {
        self.build(
            Instruction::new(Op::Br, Type::VOID),
            &[condition, self.label(if_true), self.label(if_false)],
        )
    }
}
