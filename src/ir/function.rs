//! One function in a private arena, and its values. `blocks` and `properties` have more ways to
//! look at it, and `edit` the ways to change it.

use std::iter::successors;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    Attachments, Constant, Detail, Dominators, Flags, Global, GlobalId, Header, Instruction,
    IntPredicate, Module, Op, Type,
};
use crate::float::{FastMath, FloatPredicate};

/// An argument, a constant, a block's label or an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(pub(super) u32);

/// Where an instruction goes.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Before(Value),
    End(Block),
}

/// No node, block or use.
pub(super) const NONE: u32 = u32::MAX;

impl Value {
    /// Below [`Function::value_count`], and never reused.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(super) fn at(index: u32) -> Option<Value> {
        (index != NONE).then_some(Value(index))
    }
}

impl Block {
    /// Below [`Function::block_count`], and never reused.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(super) fn at(index: u32) -> Option<Block> {
        (index != NONE).then_some(Block(index))
    }
}

#[derive(Clone)]
pub(super) struct Node<'m> {
    pub data: Instruction<'m>,
    /// Without `%`. Empty for a numbered value.
    pub name: &'m str,
    pub first_operand: u32,
    pub operand_count: u32,
    pub first_use: u32,
    pub use_count: u32,
    pub block: u32,
    pub previous: u32,
    pub next: u32,
    /// The offset in the body's text. It never decreases along a block, so it also orders.
    pub position: u32,
    /// What took over its uses, for debug records to follow.
    pub replacement: u32,
}

impl<'m> Node<'m> {
    #[inline(always)]
    pub fn new(data: Instruction<'m>) -> Node<'m> {
        Node {
            data,
            name: "",
            first_operand: 0,
            operand_count: 0,
            first_use: NONE,
            use_count: 0,
            block: NONE,
            previous: NONE,
            next: NONE,
            position: 0,
            replacement: NONE,
        }
    }
}

const _: () = assert!(size_of::<Node>() <= 128);

/// One operand slot's place in the list of its value's uses.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub user: Value,
    pub previous: u32,
    pub next: u32,
}

#[derive(Clone)]
pub(super) struct BlockData {
    pub label: Value,
    pub first: u32,
    pub last: u32,
    pub previous: u32,
    pub next: u32,
}

type ConstantKey<'m> = (Type, Constant<'m>, SmallVec<[Value; 4]>);

#[derive(Clone)]
pub struct Function<'m> {
    pub module: &'m Module<'m>,
    /// Storing a function under a name that the module lacks adds it.
    pub name: &'m str,
    pub linkage: &'m str,
    pub(super) header: Header<'m>,
    /// Whether it must be printed again. Every edit sets this.
    pub changed: bool,
    /// Globals that the module lacks, in the order they were asked for.
    pub new_globals: Vec<Global<'m>>,
    pub(super) new_global_ids: FxHashMap<&'m str, GlobalId>,
    /// Nodes that the module lacks, numbered on from [`Module::next_metadata`].
    pub new_metadata: Vec<&'m str>,
    /// The number that each unnamed block had in the text, if a `blockaddress` may use it.
    pub block_numbers: Vec<(u32, Block)>,
    /// The verifier's, which hold until the function changes.
    pub(super) dominators_as_read: Option<Arc<Dominators>>,
    pub(super) arguments: Vec<Value>,
    pub(super) nodes: Vec<Node<'m>>,
    pub(super) operands: Vec<Value>,
    pub(super) uses: Vec<Use>,
    pub(super) blocks: Vec<BlockData>,
    pub(super) first_block: u32,
    pub(super) last_block: u32,
    pub(super) numbers: FxHashMap<(Type, u64, u64), Value>,
    pub(super) constants: FxHashMap<ConstantKey<'m>, Value>,
}

impl<'m> Function<'m> {
    pub fn header(&self) -> &Header<'m> {
        &self.header
    }

    pub fn arguments(&self) -> &[Value] {
        &self.arguments
    }

    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// The values made since [`Function::value_count`] was `mark`.
    pub fn values_since(&self, mark: usize) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (mark as u32..self.nodes.len() as u32).map(Value)
    }

    #[inline]
    pub(super) fn node(&self, value: Value) -> &Node<'m> {
        &self.nodes[value.index()]
    }

    #[inline]
    pub fn data(&self, value: Value) -> &Instruction<'m> {
        &self.node(value).data
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.data(value).op
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.data(value).ty
    }

    #[inline]
    pub fn fast_math(&self, value: Value) -> FastMath {
        self.data(value).fast_math
    }

    pub fn flags(&self, value: Value) -> Flags {
        self.data(value).flags
    }

    #[inline]
    pub fn detail(&self, value: Value) -> &Detail<'m> {
        &self.data(value).detail
    }

    pub fn attachments(&self, value: Value) -> Attachments<'m> {
        self.data(value).attachments
    }

    /// Without `%`. Empty for a numbered value.
    pub fn name_of(&self, value: Value) -> &'m str {
        self.node(value).name
    }

    /// The offset in the body's text at or near which `value` was read.
    pub fn position(&self, value: Value) -> usize {
        self.node(value).position as usize
    }

    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        let node = self.node(value);
        &self.operands[node.first_operand as usize..][..node.operand_count as usize]
    }

    #[inline]
    pub fn operand(&self, value: Value, index: usize) -> Value {
        self.operands(value)[index]
    }

    /// The instructions that use `value`, once for each use. Constants keep no such list.
    pub fn users(&self, value: Value) -> impl Iterator<Item = Value> {
        let slot = |index: u32| self.uses.get(index as usize);
        successors(slot(self.node(value).first_use), move |used| slot(used.next))
            .map(|used| used.user)
    }

    #[inline]
    pub fn use_count(&self, value: Value) -> usize {
        self.node(value).use_count as usize
    }

    /// What a debug record that names `value` should name now; `None` if that is gone.
    pub fn surviving(&self, value: Value) -> Option<Value> {
        let exists = |&value: &Value| {
            self.block_of(value).is_some()
                || matches!(self.op(value), Op::Argument | Op::Constant | Op::Label | Op::Metadata)
        };
        successors(Some(value), |&value| Value::at(self.node(value).replacement)).find(exists)
    }

    pub fn float_predicate(&self, compare: Value) -> Option<FloatPredicate> {
        if let Detail::FloatPredicate(predicate) = self.detail(compare) {
            Some(*predicate)
        } else {
            None
        }
    }

    pub fn int_predicate(&self, compare: Value) -> Option<IntPredicate> {
        if let Detail::IntPredicate(predicate) = self.detail(compare) {
            Some(*predicate)
        } else {
            None
        }
    }

    /// Each incoming value of a phi, with its block.
    pub fn incoming(&self, phi: Value) -> impl Iterator<Item = (Value, Block)> {
        self.operands(phi)
            .chunks_exact(2)
            .filter_map(|pair| Some((pair[0], self.as_block(pair[1])?)))
    }

    /// Whether an instruction's result or one of its operands is floating-point.
    pub fn involves_floats(&self, instruction: Value) -> bool {
        let operands = self.operands(instruction).iter();
        operands.chain([&instruction]).any(|&value| self.ty(value).is_floating())
    }

    /// Whether this instruction may carry fast-math flags, in the module's dialect.
    pub fn takes_fast_math(&self, op: Op, mut ty: Type) -> bool {
        match op {
            Op::FPTrunc | Op::FPExt => self.module.version >= 20,
            Op::Phi | Op::Select | Op::Call => {
                while let Some(member) =
                    self.module.types.get(ty).and_then(|_| self.module.member(ty, 0))
                {
                    if matches!(self.module.types.get(ty), Some(super::Compound::Named(_))) {
                        return false;
                    }
                    ty = member;
                }
                ty.is_floating()
            }
            _ => op.is_float_binary() || matches!(op, Op::FNeg | Op::FCmp),
        }
    }
}
