//! One function in a private arena, and the ways to look at it. `edit` has the ways to change it.

use std::iter::successors;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    Attachments, Attributes, Call, Constant, Detail, Dominators, Flags, Global, GlobalId, Header,
    Instruction, IntPredicate, Memory, MetadataNode, Module, Op, Type,
};
use crate::float::{DenormalMode, FastMath, FloatPredicate, Format};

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
    fn at(index: u32) -> Option<Value> {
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
    fn at(index: u32) -> Option<Block> {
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

/// Blocks and the order of instructions.
impl Function<'_> {
    /// They hold until a block or an edge is added or removed.
    pub fn dominators(&self) -> Arc<Dominators> {
        let known = self.dominators_as_read.clone().filter(|_| !self.changed);
        known.unwrap_or_else(|| Arc::new(Dominators::new(self)))
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The blocks in the order of the text. A declaration has none.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        successors(Block::at(self.first_block), |block| Block::at(self.blocks[block.index()].next))
    }

    pub fn entry(&self) -> Block {
        Block::at(self.first_block).expect("a definition has a block")
    }

    pub fn label(&self, block: Block) -> Value {
        self.blocks[block.index()].label
    }

    #[inline]
    pub fn as_block(&self, label: Value) -> Option<Block> {
        match self.data(label) {
            Instruction { op: Op::Label, detail: Detail::Index(block), .. } => Some(Block(*block)),
            _ => None,
        }
    }

    /// `None` for what is no instruction, or has been erased.
    #[inline]
    pub fn block_of(&self, value: Value) -> Option<Block> {
        Block::at(self.node(value).block)
    }

    /// A block's instructions and debug records. Only printing and copying want the records.
    pub fn entries(&self, block: Block) -> impl Iterator<Item = Value> {
        successors(Value::at(self.blocks[block.index()].first), |&entry| {
            Value::at(self.node(entry).next)
        })
    }

    pub fn instructions(&self, block: Block) -> impl Iterator<Item = Value> {
        self.entries(block).filter(|&entry| self.op(entry) != Op::Debug)
    }

    pub fn all_instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(|block| self.instructions(block))
    }

    /// The instructions after this one in its block.
    pub fn following(&self, instruction: Value) -> impl Iterator<Item = Value> {
        let next = |&entry: &Value| Value::at(self.node(entry).next);
        successors(next(&instruction), next).filter(|&entry| self.op(entry) != Op::Debug)
    }

    /// The instructions before this one in its block, nearest first.
    pub fn preceding(&self, instruction: Value) -> impl Iterator<Item = Value> {
        let previous = |&entry: &Value| Value::at(self.node(entry).previous);
        successors(previous(&instruction), previous).filter(|&entry| self.op(entry) != Op::Debug)
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        self.entries(block).take_while(|&entry| self.op(entry) == Op::Phi)
    }

    /// Before everything in `block`, which is where a phi goes.
    pub fn start_of(&self, block: Block) -> Place {
        self.entries(block).next().map_or(Place::End(block), Place::Before)
    }

    /// After `block`'s phis and landing pad; `None` if nothing can go there.
    pub fn first_free_place(&self, block: Block) -> Option<Place> {
        let is_free = |&entry: &Value| self.op(entry) != Op::Phi && !self.op(entry).is_pad();
        self.instructions(block).find(is_free).map(Place::Before)
    }

    /// The earliest place at which `value` can be used; `None` after a terminator.
    pub fn place_after(&self, value: Value) -> Option<Place> {
        match self.block_of(value) {
            None => self.first_free_place(self.entry()),
            Some(block) if self.op(value) == Op::Phi => self.first_free_place(block),
            Some(_) => self.following(value).next().map(Place::Before),
        }
    }

    /// Whether `first` is before `second`, which is in the same block.
    pub fn comes_before(&self, first: Value, second: Value) -> bool {
        let position = self.position(first);
        if position != self.position(second) {
            return position < self.position(second);
        }
        let mut tied = self.following(first).take_while(|&later| self.position(later) == position);
        tied.any(|later| later == second)
    }

    /// The last instruction; `None` only while the block is being built.
    pub fn terminator(&self, block: Block) -> Option<Value> {
        let last = Value::at(self.blocks[block.index()].last)?;
        (self.op(last).is_terminator() || self.op(last) == Op::Unknown).then_some(last)
    }

    /// Once for each edge.
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let operands = self.terminator(block).map_or(&[][..], |last| {
            let passed =
                if self.op(last).is_call() { 1 + self.call_arguments(last).len() } else { 0 };
            &self.operands(last)[passed..]
        });
        operands.iter().filter_map(|&operand| self.as_block(operand))
    }

    /// Once for each edge.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        let branches =
            |&user: &Value| self.op(user).is_terminator() || self.op(user) == Op::Unknown;
        self.users(self.label(block)).filter(branches).filter_map(|user| self.block_of(user))
    }

    /// Whether some `blockaddress` names a block of this function, so that none may go or move.
    pub fn has_block_addresses(&self) -> bool {
        self.module
            .find(self.name)
            .is_some_and(|id| self.module.block_address_targets.contains(&id))
    }
}

/// Calls, attributes and metadata.
impl<'m> Function<'m> {
    pub fn global(&self, id: GlobalId) -> &Global<'m> {
        let index = id.0 as usize;
        self.module
            .globals
            .get(index)
            .unwrap_or_else(|| &self.new_globals[index - self.module.globals.len()])
    }

    /// Looks in the module, and among the globals that this function has asked for.
    pub fn find_global(&self, name: &str) -> Option<GlobalId> {
        self.module.find(name).or_else(|| self.new_global_ids.get(name).copied())
    }

    #[inline]
    pub fn call(&self, value: Value) -> Option<&Call<'m>> {
        if let Detail::Call(call) = self.detail(value) { Some(call) } else { None }
    }

    /// Empty for what is no call.
    pub fn call_arguments(&self, call: Value) -> &[Value] {
        self.call(call).map_or(&[], |data| &self.operands(call)[1..=data.argument_attributes.len()])
    }

    /// The global that a call names directly.
    pub fn callee(&self, call: Value) -> Option<GlobalId> {
        self.call(call).and_then(|_| self.as_global(self.operand(call, 0)))
    }

    pub fn callee_name(&self, call: Value) -> Option<&'m str> {
        Some(self.global(self.callee(call)?).name)
    }

    pub fn callee_header(&self, call: Value) -> Option<&Header<'m>> {
        self.global(self.callee(call)?).header()
    }

    /// Whether `call` calls `llvm.<base>`, with whatever overload suffixes.
    pub fn calls_intrinsic(&self, call: Value, base: &str) -> bool {
        let rest =
            self.callee_name(call).and_then(|name| name.strip_prefix("llvm.")?.strip_prefix(base));
        rest.is_some_and(|rest| {
            let mut suffixes = rest.split('.');
            suffixes.next() == Some("")
                && suffixes.all(|suffix| suffix.contains(|c: char| c.is_ascii_digit()))
        })
    }

    /// The function attributes of a call, then those of its callee.
    pub fn call_attributes(&self, call: Value) -> [Attributes<'m>; 2] {
        let own = self.call(call).map(|data| data.attributes);
        [own, self.callee_header(call).map(|header| header.attributes)]
            .map(Option::unwrap_or_default)
    }

    /// Whether the call or its callee has this function attribute.
    pub fn call_has(&self, call: Value, attribute: &str) -> bool {
        self.call_attributes(call).iter().any(|attributes| attributes.has(self.module, attribute))
    }

    /// What the attributes of a call and of its callee allow it to touch.
    pub fn call_memory(&self, call: Value) -> Memory {
        let [own, callee] = self.call_attributes(call);
        own.memory(self.module) & callee.memory(self.module)
    }

    /// The value of one of this function's own attributes. String attributes keep their quotes.
    pub fn attribute(&self, name: &str) -> Option<&'m str> {
        self.header.attributes.get(self.module, name)
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    /// How this function treats subnormals of `format`; `None` if it says so in unknown words.
    pub fn denormal_mode(&self, format: Format) -> Option<DenormalMode> {
        self.denormal_modes()[usize::from(format != Format::Single)]
    }

    /// Of `float`, and of all other formats.
    pub fn denormal_modes(&self) -> [Option<DenormalMode>; 2] {
        let (mut general, mut single) = ("", None);
        for attribute in self.header.attributes.iter(self.module) {
            match attribute.name {
                "\"denormal-fp-math\"" => general = attribute.value,
                "\"denormal-fp-math-f32\"" => single = Some(attribute.value),
                "denormal_fpenv" => {
                    for part in attribute.value.split(',') {
                        match part.trim().strip_prefix("float:") {
                            Some(mode) => single = Some(mode),
                            None => general = part,
                        }
                    }
                }
                _ => {}
            }
        }
        [single.unwrap_or(general), general].map(DenormalMode::parse)
    }

    /// The node that `reference` stands for, in the module or among this function's new ones.
    pub fn metadata(&self, reference: &'m str) -> Option<MetadataNode<'m>> {
        self.module.node(reference).or_else(|| {
            let number: u32 = reference.strip_prefix('!')?.parse().ok()?;
            let index = number.checked_sub(self.module.next_metadata())?;
            MetadataNode::parse(self.new_metadata.get(index as usize)?)
        })
    }

    /// An instruction's `!dbg` node.
    pub fn location(&self, instruction: Value) -> Option<&'m str> {
        self.attachments(instruction).get("dbg")
    }

    /// The error that each of these instructions allows.
    pub fn common_accuracy(&self, instructions: impl Iterator<Item = Value>) -> Option<f32> {
        instructions.map(|at| self.accuracy(at)).reduce(|a, b| Some(a?.min(b?))).flatten()
    }

    /// The error in ULP that an instruction's `!fpmath` allows.
    pub fn accuracy(&self, instruction: Value) -> Option<f32> {
        let node = self.metadata(self.attachments(instruction).get("fpmath")?)?;
        let number = node.operands().next()?.strip_prefix("float")?.trim();
        let from_hex = |digits| u64::from_str_radix(digits, 16).ok();
        match number.split_once("0x") {
            Some(("f", digits)) => Some(f32::from_bits(from_hex(digits)? as u32)),
            Some((_, digits)) => Some(f64::from_bits(from_hex(digits)?) as f32),
            None => number.parse().ok(),
        }
    }
}
