//! `mem2reg`: turns local variables that are only loaded and stored into SSA values.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{
    Attributes, Block, Call, Detail, Dominators, Flags, Function, Header, Instruction, Intrinsic,
    Op, Place, Type, Value,
};
use crate::pipeline::Context;

/// Steps that planning phis may take, for each value and in any case. Some shapes of code need
/// the square of their size, and the variables that are over this stay in memory.
const BUDGET: (usize, usize) = (16, 1 << 18);

struct Variable {
    ty: Type,
    /// The `alloca`, and its casts to other address spaces.
    addresses: SmallVec<[Value; 2]>,
    stored_in: Vec<Block>,
    /// Whether some block reads what another left behind.
    crosses_blocks: bool,
    /// The debug records that say where it lives.
    declarations: SmallVec<[Value; 1]>,
}

/// A phi that gets a place only if something turns out to use it.
struct Join {
    variable: usize,
    block: Block,
    operands: Vec<Value>,
}

pub fn run(function: &mut Function, _: &mut Context) {
    // A promoted pointer may have been all that kept another variable in memory.
    const ROUNDS: usize = 4;
    for _ in 0..ROUNDS {
        if !promote(function) {
            break;
        }
    }
}

/// Says whether another round could find more.
fn promote(function: &mut Function) -> bool {
    let allocas: Vec<_> = function
        .instructions(function.entry())
        .filter(|&at| function.op(at) == Op::Alloca)
        .collect();
    let variables: Vec<_> = allocas.iter().filter_map(|&at| promotable(function, at)).collect();
    if variables.is_empty() {
        return false;
    }
    let may_free_others =
        variables.len() < allocas.len() && variables.iter().any(|found| found.ty.is_pointer());
    let owners = variables
        .iter()
        .enumerate()
        .flat_map(|(index, variable)| variable.addresses.iter().map(move |&at| (at, index)))
        .collect();
    let mut promotion = Promotion {
        dominators: function.dominators(),
        phis: vec![Vec::new(); function.block_count()],
        function,
        variables,
        owners,
        joins: FxHashMap::default(),
    };
    promotion.survey();
    promotion.plan_phis();
    promotion.rename();
    promotion.place_phis();
    promotion.erase_addresses();
    may_free_others
}

fn promotable(function: &Function, alloca: Value) -> Option<Variable> {
    let is_single = |&count: &Value| function.as_int(count).is_some_and(|n| n.unsigned() == 1);
    let &Detail::Alloca { allocated: ty, .. } = function.detail(alloca) else { return None };
    if !function.operands(alloca).iter().all(is_single) || !function.flags(alloca).is_empty() {
        return None;
    }
    let mut addresses = SmallVec::from_slice(&[alloca]);
    let mut next = 0;
    while let Some(&address) = addresses.get(next) {
        next += 1;
        for user in function.users(address) {
            let accessed = match (function.op(user), function.operands(user)) {
                (Op::Load, _) => function.ty(user),
                (Op::Store, &[stored, _]) if stored != address => function.ty(stored),
                (Op::AddrSpaceCast, _) => {
                    addresses.push(user);
                    continue;
                }
                _ if is_lifetime_marker(function, user) => continue,
                _ => return None,
            };
            if accessed != ty || function.flags(user).intersects(Flags::VOLATILE | Flags::ATOMIC) {
                return None;
            }
        }
    }
    Some(Variable {
        ty,
        addresses,
        stored_in: Default::default(),
        crosses_blocks: false,
        declarations: Default::default(),
    })
}

fn is_lifetime_marker(function: &Function, call: Value) -> bool {
    function.op(call) == Op::Call
        && function.intrinsic(call).is_some_and(Intrinsic::is_lifetime_marker)
}

struct Promotion<'f, 'm> {
    function: &'f mut Function<'m>,
    dominators: Arc<Dominators>,
    variables: Vec<Variable>,
    /// The variable at each address.
    owners: FxHashMap<Value, usize>,
    joins: FxHashMap<Value, Join>,
    /// The keys of `joins`, by block.
    phis: Vec<Vec<Value>>,
}

impl Promotion<'_, '_> {
    /// The variable that a load or a store touches.
    fn accessed(&self, instruction: Value) -> Option<usize> {
        match (self.function.op(instruction), self.function.operands(instruction)) {
            (Op::Load, [address]) | (Op::Store, [_, address]) => self.owners.get(address).copied(),
            _ => None,
        }
    }

    fn survey(&mut self) {
        for block in self.function.blocks() {
            for entry in self.function.entries(block) {
                if let Some(index) = self.accessed(entry) {
                    let variable = &mut self.variables[index];
                    match self.function.op(entry) {
                        _ if variable.stored_in.last() == Some(&block) => {}
                        Op::Store => variable.stored_in.push(block),
                        _ => variable.crosses_blocks = true,
                    }
                } else if let Some(address) = declared_address(self.function, entry)
                    && let Some(&index) = self.owners.get(&address)
                {
                    self.variables[index].declarations.push(entry);
                }
            }
        }
    }

    fn dominance_frontiers(&self, budget: &mut usize) -> Option<Vec<Vec<Block>>> {
        let mut frontiers = vec![Vec::new(); self.function.block_count()];
        for &join in self.dominators.reverse_postorder() {
            let top = self.dominators.parent(join);
            for from in self.function.predecessors(join) {
                let mut runner = Some(from).filter(|&from| self.dominators.is_reachable(from));
                while let Some(block) = runner
                    && runner != top
                    && frontiers[block.index()].last() != Some(&join)
                {
                    *budget = budget.checked_sub(1)?;
                    frontiers[block.index()].push(join);
                    runner = self.dominators.parent(block);
                }
            }
        }
        Some(frontiers)
    }

    fn plan_phis(&mut self) {
        let mut budget = BUDGET.0 * self.function.value_count() + BUDGET.1;
        let frontiers = self.dominance_frontiers(&mut budget);
        let mut last_planned = vec![usize::MAX; self.function.block_count()];
        for (index, variable) in
            self.variables.iter_mut().enumerate().filter(|it| it.1.crosses_blocks)
        {
            let mut pending = std::mem::take(&mut variable.stored_in);
            let mut blocks = Vec::new();
            while let Some((defining, frontiers)) =
                pending.pop().zip(frontiers.as_ref()).filter(|_| budget > 0)
            {
                for &block in &frontiers[defining.index()] {
                    budget = budget.saturating_sub(1);
                    if std::mem::replace(&mut last_planned[block.index()], index) != index {
                        let edges = self.function.use_count(self.function.label(block));
                        budget = budget.saturating_sub(edges);
                        blocks.push(block);
                        pending.push(block);
                    }
                }
            }
            if budget == 0 {
                variable.addresses.drain(..).for_each(|address| _ = self.owners.remove(&address));
                variable.declarations.clear();
                continue;
            }
            for block in blocks {
                let phi = self.function.create(Instruction::new(Op::Phi, variable.ty), &[]);
                self.joins.insert(phi, Join { variable: index, block, operands: Vec::new() });
                self.phis[block.index()].push(phi);
            }
        }
    }

    /// Walks the dominator tree with each variable's current value. Unreachable blocks are roots.
    fn rename(&mut self) {
        enum Step {
            Enter(Block),
            Restore(usize, Value),
        }
        let mut children = vec![Vec::new(); self.function.block_count()];
        let mut steps = Vec::new();
        for block in self.function.blocks() {
            match self.dominators.parent(block) {
                Some(parent) => children[parent.index()].push(block),
                None => steps.push(Step::Enter(block)),
            }
        }
        let mut current: Vec<_> =
            self.variables.iter().map(|variable| self.function.undef(variable.ty)).collect();
        while let Some(step) = steps.pop() {
            match step {
                Step::Restore(variable, value) => current[variable] = value,
                Step::Enter(block) => {
                    self.rename_block(block, &mut current, |variable, old| {
                        steps.push(Step::Restore(variable, old));
                    });
                    steps.extend(children[block.index()].iter().rev().copied().map(Step::Enter));
                }
            }
        }
    }

    fn rename_block(
        &mut self,
        block: Block,
        current: &mut [Value],
        mut overwritten: impl FnMut(usize, Value),
    ) {
        for phi in &self.phis[block.index()] {
            let variable = self.joins[phi].variable;
            overwritten(variable, std::mem::replace(&mut current[variable], *phi));
        }
        let accesses: Vec<_> = self
            .function
            .instructions(block)
            .filter_map(|at| Some((at, self.accessed(at)?)))
            .collect();
        let is_reachable = self.dominators.is_reachable(block);
        for (access, variable) in accesses {
            if self.function.op(access) == Op::Load {
                self.function.replace_uses(access, current[variable]);
            } else if is_reachable {
                let stored = self.function.operand(access, 0);
                overwritten(variable, std::mem::replace(&mut current[variable], stored));
                self.describe(variable, stored, Place::Before(access));
            }
            self.function.erase(access);
        }
        for successor in self.function.successors(block) {
            for phi in &self.phis[successor.index()] {
                let join = self.joins.get_mut(phi).expect("a planned phi");
                join.operands.extend([current[join.variable], self.function.label(block)]);
            }
        }
    }

    fn place_phis(&mut self) {
        let planned = || self.phis.iter().flatten().copied();
        let mut pending: Vec<_> =
            planned().filter(|&phi| self.function.use_count(phi) > 0).collect();
        let mut placed = Vec::new();
        while let Some(phi) = pending.pop() {
            if let Some(Join { variable, block, operands }) = self.joins.remove(&phi) {
                self.function.set_operands(phi, &operands);
                self.function.insert(phi, self.function.start_of(block));
                pending.extend(operands);
                placed.push((phi, variable, block));
            }
        }
        // Where an unused phi would be, the debugger must stop showing the value of one branch.
        let mut unused: Vec<_> = self.joins.drain().collect();
        unused.sort_unstable_by_key(|&(phi, _)| phi);
        let unused = unused.iter().map(|(phi, join)| (*phi, join.variable, join.block));
        let mut places = FxHashMap::default();
        for (phi, variable, block) in placed.into_iter().chain(unused) {
            if let Some(place) = *places.entry(block).or_insert_with(|| self.top_of(block)) {
                self.describe(variable, phi, place);
            }
        }
    }

    /// After the phis and the pad, and before any debug record.
    fn top_of(&self, block: Block) -> Option<Place> {
        let is_free = |op: Op| op != Op::Phi && !op.is_pad();
        self.function.entries(block).find(|&at| is_free(self.function.op(at))).map(Place::Before)
    }

    fn erase_addresses(&mut self) {
        for variable in &self.variables {
            for &address in variable.addresses.iter().rev() {
                let markers: SmallVec<[Value; 4]> = self.function.users(address).collect();
                markers.into_iter().chain([address]).for_each(|dead| self.function.erase(dead));
            }
            variable.declarations.iter().for_each(|&record| self.function.erase(record));
        }
    }

    /// Tells the debugger that `variable` has `value` from `place` on.
    fn describe(&mut self, variable: usize, value: Value, place: Place) {
        for &declaration in &self.variables[variable].declarations {
            if let Some(record) = value_record(self.function, declaration, value) {
                self.function.insert(record, place);
            }
        }
    }
}

fn template<'m>(function: &Function<'m>, value: Value) -> Option<SmallVec<[&'m str; 2]>> {
    let Detail::Template(pieces) = function.detail(value) else { return None };
    Some(SmallVec::from_slice(pieces))
}

/// The address in a `#dbg_declare`, or in a call to `llvm.dbg.declare`.
fn declared_address(function: &Function, entry: Value) -> Option<Value> {
    let holder = match function.op(entry) {
        Op::Debug if function.calls(entry, Intrinsic::DbgDeclare) => {
            *function.call_arguments(entry).first()?
        }
        Op::Debug if template(function, entry)?[0].starts_with("#dbg_declare(") => entry,
        _ => return None,
    };
    function.operands(holder).first().copied()
}

/// A record in the dialect of `declaration`; `None` if that computes with the address.
fn value_record(function: &mut Function, declaration: Value, value: Value) -> Option<Value> {
    let module = function.module;
    let is_plain = |text: &str| text.contains("!DIExpression()");
    let ty = module.types.name(function.ty(value));
    let Some(call) = function.call(declaration) else {
        let rest = *template(function, declaration)?.get(1).filter(|rest| is_plain(rest))?;
        let pieces = Detail::Template([module.keep(format!("#dbg_value({ty} ")), rest].into());
        return Some(
            function.create(Instruction::with_detail(Op::Debug, Type::VOID, pieces), &[value]),
        );
    };
    let detail = Detail::Call(Box::new(Call::clone(call)));
    let &[_, variable, expression] = function.call_arguments(declaration) else { return None };
    template(function, expression).filter(|pieces| is_plain(pieces[0]))?;
    let header = Header::new(Type::VOID, &[Type::METADATA; 3], Attributes::NONE);
    let callee = function.declare(&format!("llvm.{}", Intrinsic::DbgValue.base_name()), &header)?;
    let pieces = Detail::Template([module.keep(ty + " "), ""].into());
    let wrapped =
        function.create(Instruction::with_detail(Op::Metadata, Type::METADATA, pieces), &[value]);
    let operands = [function.address_of(callee), wrapped, variable, expression];
    let data = Instruction { detail, ..function.data(declaration).clone() };
    Some(function.create(data, &operands))
}
