//! Every change to a function. These keep use lists and the order of instructions right.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::function::{BlockData, NONE, Node, Use};
use super::{
    Attachments, Block, Call, Detail, Function, Global, GlobalId, GlobalKind, Header, Instruction,
    Module, Op, Place, Type, Value,
};
use crate::float::FastMath;

impl<'m> Function<'m> {
    /// A function with arguments and no blocks, which prints as a declaration.
    pub fn new(
        module: &'m Module<'m>,
        name: &'m str,
        linkage: &'m str,
        header: Header<'m>,
    ) -> Self {
        let mut function = Function {
            module,
            name,
            linkage,
            header,
            changed: true,
            new_globals: Vec::new(),
            new_global_ids: FxHashMap::default(),
            dominators_as_read: None,
            new_metadata: Vec::new(),
            block_numbers: Vec::new(),
            arguments: Vec::new(),
            nodes: Vec::new(),
            operands: Vec::new(),
            uses: Vec::new(),
            blocks: Vec::new(),
            first_block: NONE,
            last_block: NONE,
            numbers: FxHashMap::default(),
            constants: FxHashMap::default(),
        };
        for index in 0..function.header.parameters.len() {
            let ty = function.header.parameters[index].ty;
            let data = Instruction::with_detail(Op::Argument, ty, Detail::Index(index as u32));
            let argument = function.create(data, &[]);
            function.arguments.push(argument);
        }
        function
    }

    /// Makes room for about this many more values.
    pub fn reserve(&mut self, values: usize) {
        self.nodes.reserve(values);
        self.operands.reserve(2 * values);
        self.uses.reserve(2 * values);
        self.numbers.reserve(values.min(2048) / 6);
        self.constants.reserve(values.min(256) / 16);
    }

    /// For attributes and the like; the parameters' number and types must stay.
    pub fn header_mut(&mut self) -> &mut Header<'m> {
        self.changed = true;
        &mut self.header
    }

    /// Gives the function new arguments of these types. The old ones must then lose their uses.
    pub fn replace_parameters(&mut self, types: &[Type]) {
        self.header_mut().parameters =
            Header::new(Type::VOID, types, Default::default()).parameters;
        for old in std::mem::take(&mut self.arguments) {
            self.data_mut(old).op = Op::Pending;
        }
        for (&ty, index) in types.iter().zip(0..) {
            let data = Instruction::with_detail(Op::Argument, ty, Detail::Index(index));
            let argument = self.create(data, &[]);
            self.arguments.push(argument);
        }
    }

    /// A value that is in no block yet.
    #[inline]
    pub fn create(&mut self, data: Instruction<'m>, operands: &[Value]) -> Value {
        let value = Value(self.nodes.len() as u32);
        self.nodes.push(Node::new(data));
        self.push_operands(value, operands);
        value
    }

    /// Creates an instruction at the end of `block`, with its name and position, in one step.
    #[inline(always)]
    pub fn append(
        &mut self,
        block: Block,
        (name, position): (&'m str, usize),
        data: Instruction<'m>,
        operands: &[Value],
    ) -> Value {
        let value = Value(self.nodes.len() as u32);
        let previous = std::mem::replace(&mut self.blocks[block.index()].last, value.0);
        match self.nodes.get_mut(previous as usize) {
            Some(node) => node.next = value.0,
            None => self.blocks[block.index()].first = value.0,
        }
        let position = position as u32;
        self.nodes.push(Node { name, block: block.0, previous, position, ..Node::new(data) });
        self.push_operands(value, operands);
        value
    }

    /// Turns `value` into another instruction, keeping its uses, name and place.
    pub fn redefine(&mut self, value: Value, data: Instruction<'m>, operands: &[Value]) {
        self.drop_operands(value);
        *self.data_mut(value) = data;
        self.push_operands(value, operands);
    }

    /// For flags, detail and attachments; the opcode must stay.
    pub fn data_mut(&mut self, value: Value) -> &mut Instruction<'m> {
        self.changed = true;
        &mut self.nodes[value.index()].data
    }

    pub fn call_mut(&mut self, value: Value) -> Option<&mut Call<'m>> {
        if let Detail::Call(call) = &mut self.data_mut(value).detail { Some(call) } else { None }
    }

    pub fn set_fast_math(&mut self, instruction: Value, flags: FastMath) {
        if self.fast_math(instruction) != flags {
            self.data_mut(instruction).fast_math = flags;
        }
    }

    /// Sets or removes an instruction's metadata of one kind, given without its `!`.
    pub fn set_attachment(&mut self, instruction: Value, kind: &str, node: Option<&str>) {
        let attachments = self.attachments(instruction);
        if attachments.get(kind) != node {
            let text = self.module.keep(attachments.with(kind, node, ", "));
            self.data_mut(instruction).attachments = Attachments(text);
        }
    }

    /// The odds of a conditional branch's two ways.
    pub fn set_branch_weights(&mut self, branch: Value, if_true: u32, if_false: u32) {
        let weights = format!(r#"!{{!"branch_weights", i32 {if_true}, i32 {if_false}}}"#);
        self.set_attachment(branch, "prof", Some(&weights));
    }

    /// `name` must be unique in the function, and no number.
    pub fn set_name(&mut self, value: Value, name: &'m str) {
        self.nodes[value.index()].name = name;
    }

    /// For the reader; see [`Function::position`].
    pub fn set_position(&mut self, value: Value, position: usize) {
        self.nodes[value.index()].position = position as u32;
    }

    /// Adds a numbered node, and returns the reference to it. `text` gets that reference, so that
    /// a node can name itself. A node that is not `distinct` can simply be written in place.
    pub fn add_metadata(&mut self, text: impl FnOnce(&str) -> String) -> &'m str {
        let number = self.module.next_metadata() + self.new_metadata.len() as u32;
        let reference = self.module.keep(format!("!{number}"));
        self.new_metadata.push(self.module.keep(text(reference)));
        reference
    }

    /// The global of this name, which `make` describes if there is none yet. Functions that ask for
    /// one name must describe the same thing. It reaches the module only if it is still in use.
    pub fn require_global(
        &mut self,
        name: &str,
        make: impl FnOnce(&'m str) -> Global<'m>,
    ) -> GlobalId {
        self.find_global(name).unwrap_or_else(|| {
            let id = GlobalId((self.module.globals.len() + self.new_globals.len()) as u32);
            let name = self.module.keep(name);
            self.new_globals.push(make(name));
            self.new_global_ids.insert(name, id);
            id
        })
    }

    /// The function of this name, declared if need be; `None` if the name has another type.
    pub fn declare(&mut self, name: &str, header: &Header<'m>) -> Option<GlobalId> {
        let address_space = self.module.layout.program_space;
        let kind = || GlobalKind::Function { header: header.clone(), body: None };
        let id = self.require_global(name, |name| Global::new(name, "", address_space, kind()));
        if matches!(self.global(id).kind, GlobalKind::Undeclared) {
            self.new_globals[id.0 as usize - self.module.globals.len()].kind = kind();
        }
        let found = self.global(id).header()?;
        let parameters = header.parameters.iter().map(|parameter| parameter.ty);
        (found.variadic == header.variadic && found.has_prototype(header.result, parameters))
            .then_some(id)
    }
}

/// Operands and uses.
impl Function<'_> {
    /// Puts `slot` first among the uses of `operand`, and gives the one that was.
    #[inline(always)]
    fn link(&mut self, slot: u32, operand: Value) -> u32 {
        let node = &mut self.nodes[operand.index()];
        if node.data.op == Op::Constant {
            return NONE;
        }
        let next = std::mem::replace(&mut node.first_use, slot);
        node.use_count += 1;
        if let Some(next) = self.uses.get_mut(next as usize) {
            next.previous = slot;
        }
        next
    }

    fn unlink(&mut self, slot: u32) {
        let operand = self.operands[slot as usize];
        let Use { user, previous, next } = self.uses[slot as usize];
        if self.op(user).has_uses() && !self.is_constant(operand) {
            let node = &mut self.nodes[operand.index()];
            node.use_count -= 1;
            match self.uses.get_mut(previous as usize) {
                Some(previous) => previous.next = next,
                None => node.first_use = next,
            }
            if let Some(next) = self.uses.get_mut(next as usize) {
                next.previous = previous;
            }
        }
    }

    #[inline(always)]
    fn push_operands(&mut self, user: Value, operands: &[Value]) {
        let node = &mut self.nodes[user.index()];
        let first = self.operands.len() as u32;
        node.first_operand = first;
        node.operand_count = operands.len() as u32;
        let has_uses = node.data.op.has_uses();
        for (slot, &operand) in (first..).zip(operands) {
            let next = if has_uses { self.link(slot, operand) } else { NONE };
            self.operands.push(operand);
            self.uses.push(Use { user, previous: NONE, next });
        }
    }

    fn drop_operands(&mut self, user: Value) {
        let node = &mut self.nodes[user.index()];
        let first = node.first_operand;
        let count = std::mem::take(&mut node.operand_count);
        (first..first + count).for_each(|slot| self.unlink(slot));
    }

    fn set_slot(&mut self, slot: u32, operand: Value) {
        self.changed = true;
        self.unlink(slot);
        self.operands[slot as usize] = operand;
        let user = self.uses[slot as usize].user;
        let next = if self.op(user).has_uses() { self.link(slot, operand) } else { NONE };
        self.uses[slot as usize] = Use { user, previous: NONE, next };
    }

    pub fn set_operand(&mut self, user: Value, index: usize, operand: Value) {
        if self.operand(user, index) != operand {
            self.set_slot(self.node(user).first_operand + index as u32, operand);
        }
    }

    /// Takes time in their number, so gather a phi's operands first and set them once.
    pub fn set_operands(&mut self, user: Value, operands: &[Value]) {
        self.changed = true;
        self.drop_operands(user);
        self.push_operands(user, operands);
    }

    /// Makes every user of `old` use `new`. Debug records follow once `old` is erased.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        if old != new {
            while self.node(old).first_use != NONE {
                self.set_slot(self.node(old).first_use, new);
            }
            self.nodes[old.index()].replacement = new.0;
            self.nodes[new.index()].replacement = NONE;
        }
    }

    /// Replaces an instruction's uses, and erases it.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replace_uses(old, new);
        self.erase(old);
    }

    /// Takes back the instructions made since [`Function::value_count`] was `mark`.
    pub fn erase_since(&mut self, mark: usize) {
        for made in self.values_since(mark).rev() {
            if self.block_of(made).is_some() {
                self.erase(made);
            }
        }
    }

    /// Removes an instruction for good. Its users, if it has any, must go too.
    pub fn erase(&mut self, instruction: Value) {
        self.detach(instruction);
        self.drop_operands(instruction);
    }
}

/// The order of instructions and blocks.
impl Function<'_> {
    /// Puts a new instruction at `place`, or moves an old one there.
    #[inline]
    pub fn insert(&mut self, instruction: Value, place: Place) {
        self.detach(instruction);
        self.changed = true;
        let (block, previous, next, position) = match place {
            Place::Before(next) => {
                let node = self.node(next);
                (node.block, node.previous, next.0, node.position)
            }
            Place::End(block) => {
                let last = self.blocks[block.index()].last;
                (
                    block.0,
                    last,
                    NONE,
                    self.nodes.get(last as usize).map_or(0, |last| last.position.saturating_add(1)),
                )
            }
        };
        let node = &mut self.nodes[instruction.index()];
        node.block = block;
        node.previous = previous;
        node.next = next;
        node.position = position;
        self.join(block, previous, instruction.0);
        self.join(block, instruction.0, next);
    }

    #[inline]
    fn join(&mut self, block: u32, first: u32, second: u32) {
        match self.nodes.get_mut(first as usize) {
            Some(node) => node.next = second,
            None => self.blocks[block as usize].first = second,
        }
        match self.nodes.get_mut(second as usize) {
            Some(node) => node.previous = first,
            None => self.blocks[block as usize].last = first,
        }
    }

    #[inline]
    fn detach(&mut self, instruction: Value) {
        let node = &mut self.nodes[instruction.index()];
        let block = std::mem::replace(&mut node.block, NONE);
        let previous = node.previous;
        let next = node.next;
        if block != NONE {
            node.previous = NONE;
            node.next = NONE;
            self.changed = true;
            self.join(block, previous, next);
        }
    }

    /// An empty block that has no place yet.
    pub fn create_block(&mut self) -> Block {
        let block = Block(self.blocks.len() as u32);
        let label = self
            .create(Instruction::with_detail(Op::Label, Type::LABEL, Detail::Index(block.0)), &[]);
        self.blocks.push(BlockData { label, first: NONE, last: NONE, previous: NONE, next: NONE });
        block
    }

    /// Puts a new block after `after`, or last.
    pub fn insert_block(&mut self, block: Block, after: Option<Block>) {
        let previous = after.map_or(self.last_block, |after| after.0);
        let next = self.blocks.get(previous as usize).map_or(NONE, |data| data.next);
        self.join_blocks(previous, block.0);
        self.join_blocks(block.0, next);
    }

    fn join_blocks(&mut self, first: u32, second: u32) {
        self.changed = true;
        *self.blocks.get_mut(first as usize).map_or(&mut self.first_block, |data| &mut data.next) =
            second;
        *self
            .blocks
            .get_mut(second as usize)
            .map_or(&mut self.last_block, |data| &mut data.previous) = first;
    }

    /// Removes a block and all that is in it. Branches and phis that name it are the caller's job.
    pub fn erase_block(&mut self, block: Block) {
        while let Place::Before(first) = self.start_of(block) {
            self.erase(first);
        }
        let BlockData { previous, next, .. } = self.blocks[block.index()];
        self.join_blocks(previous, next);
    }

    /// Moves `first` and all after it to a new block, leaving its old block without a terminator.
    pub fn split_block(&mut self, first: Value) -> Block {
        let old = self.block_of(first).expect("an instruction in a block");
        let new = self.create_block();
        self.insert_block(new, Some(old));
        let mut entry = first.0;
        while let Some(next) = self.nodes.get(entry as usize).map(|node| node.next) {
            self.insert(Value(entry), Place::End(new));
            entry = next;
        }
        let successors: SmallVec<[Block; 2]> = self.successors(new).collect();
        for successor in successors {
            self.redirect_phis(successor, old, new);
        }
        new
    }

    /// Makes the phis of `block` take from `new` what they took from `old`.
    pub fn redirect_phis(&mut self, block: Block, old: Block, new: Block) {
        let mut slot = self.node(self.label(old)).first_use;
        while let Some(&Use { user, next, .. }) = self.uses.get(slot as usize) {
            if self.op(user) == Op::Phi && self.block_of(user) == Some(block) {
                self.set_slot(slot, self.label(new));
            }
            slot = next;
        }
    }
}
