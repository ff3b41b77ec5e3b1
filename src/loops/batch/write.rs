//! Writes the stages of a batch.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{BLOCK, Plan, Stage};
use crate::analysis::loops::Survey;
use crate::ir::{Block, Compound, Detail, Function, IntPredicate, Op, Type, Value};
use crate::loops::clone::Editor;
use crate::loops::code::{Code, Variable};
use crate::loops::gate::{Gate, Repairs, Snapshot, room_in_page};
use crate::loops::{Site, hints};

/// Blocks start this small where an exit may waste them, and grow with the loop.
const FIRST_BLOCK: i64 = 8;
const CACHE_LINE: u64 = 64;

/// The buffers of a function, each with the size of an element. Its batches use them in turn.
#[derive(Default)]
pub struct Buffers(Vec<(u64, Value)>);

impl Buffers {
    fn assign(
        &mut self,
        code: &mut Code,
        values: impl Iterator<Item = Value>,
    ) -> FxHashMap<Value, Value> {
        let mut free = self.0.clone();
        let assigned = values.map(|value| {
            let size = size_of(code, value);
            let known = free.iter().position(|it| it.0 == size).map(|it| free.swap_remove(it).1);
            (value, known.unwrap_or_else(|| self.add(code, size)))
        });
        assigned.collect()
    }

    fn add(&mut self, code: &mut Code, size: u64) -> Value {
        let allocated = code
            .module
            .types
            .intern(Compound::Array { element: Type::I8, length: size * u64::from(BLOCK) })
            .expect("room for one more type");
        let buffer = code.alloca(allocated, 0);
        code.data_mut(buffer).detail = Detail::Alloca { allocated, align: CACHE_LINE };
        self.0.push((size, buffer));
        buffer
    }
}

fn size_of(function: &Function, value: Value) -> u64 {
    function.module.size_of(function.ty(value)).expect("a sized type")
}

/// What the stages of one block share.
struct Shared<'a> {
    plan: &'a Plan,
    gate: &'a Gate<'a>,
    buffers: FxHashMap<Value, Value>,
    /// The number of the block's first iteration, and how many it has.
    start: Value,
    size: Variable,
    is_cut: Variable,
    /// Where `size` is final, and nothing more is to be done for the block.
    end: Block,
}

impl Plan {
    pub fn carry_out(
        &self,
        function: &mut Function,
        site: &Site,
        survey: &Survey,
        repairs: &mut Repairs,
        buffers: &mut Buffers,
    ) {
        let code = &mut Code::before(function, site.back_edge);
        let buffers = buffers.assign(code, self.buffered());
        let gate = Gate::open(code, survey, &site.blocks, &site.machine, &self.terms);
        repairs.begin(&site.blocks);
        let none = code.number(0);
        let done = code.variable_from(none);
        let no = code.truth(false);
        let is_cut = code.variable_from(no);
        let end = code.block();

        let head = code.fall_into_block();
        let start = code.get(done);
        let stop = code.block();
        gate.check_doubts(code, stop);
        let size = self.size_of_block(code, &gate, start);
        let size = code.variable_from(size);
        let shared = Shared { plan: self, gate: &gate, buffers, start, size, is_cut, end };
        let location = code.defaults.location;
        for (position, stage) in self.stages.iter().enumerate() {
            shared.write_stage(code, stage, position + 1 == self.stages.len(), repairs);
            code.defaults.location = location;
        }
        code.jump(end);

        code.enter(end);
        let size = code.get(size);
        let next = code.binary(Op::Add, start, size);
        code.set(done, next);
        let has_run_all = code.icmp(IntPredicate::Eq, next, gate.count);
        let is_cut = code.get(is_cut);
        let stops = code.binary(Op::Or, has_run_all, is_cut);
        let back_edge = code.branch(stops, stop, head);
        gate.describe(code, back_edge, &hints::FINISHED);
        code.enter(stop);
        let done = code.get(done);
        gate.close(code, done, repairs);
    }

    fn size_of_block(&self, code: &mut Code, gate: &Gate, start: Value) -> Value {
        let left = code.binary(Op::Sub, gate.count, start);
        let full = code.number(BLOCK.into());
        let mut size = code.least(left, full);
        if !self.late_exits.is_empty() {
            let grown = code.with(Op::Add, start, FIRST_BLOCK);
            size = code.least(size, grown);
        }
        for load in &self.read_ahead {
            let address = gate.address_in(code, load, start);
            let room =
                room_in_page(code, address, load.step().expect("a known step"), load.size as i64);
            size = code.least(size, room);
        }
        size
    }
}

impl Shared<'_> {
    fn write_stage(&self, code: &mut Code, stage: &Stage, is_last: bool, repairs: &mut Repairs) {
        let Shared { plan, gate, .. } = *self;
        let survey = gate.survey;
        let size = code.get(self.size);
        let none = code.number(0);
        let counter = code.variable_from(none);
        let after = code.block();
        let top = code.fall_into_block();
        let position = code.get(counter);
        let iteration = code.binary(Op::Add, self.start, position);
        let mut values = gate.first.later(code, survey, iteration);
        // The gate has checked that these need no widening.
        for pointer in
            survey.references.iter().filter(|it| it.path.is_some()).filter_map(|it| it.pointer)
        {
            if !survey.evolution.is_invariant(pointer) {
                values.define(pointer, gate.value_in(code, pointer, iteration));
            }
        }
        for &value in &stage.imports {
            values.define(value, self.import(code, value, position));
        }
        let mut exports = FxHashMap::default();
        for &value in &stage.exports {
            let ty = code.ty(value);
            let unused = code.zero(ty);
            exports.insert(value, code.variable_from(unused));
        }
        let repairs = Some(repairs).filter(|_| is_last);
        let mut copier = Copier {
            shared: self,
            stage,
            values,
            exports,
            position,
            size,
            after,
            cut: None,
            repairs,
        };
        for &result in &plan.results {
            if survey.evolution.is_predictable(result) || stage.imports.contains(&result) {
                copier.define(code, result, copier.value(result));
            }
        }
        for &phi in &stage.carried {
            let value = code.get(gate.state_of(phi));
            copier.define(code, phi, value);
        }

        let doubts = if is_last { &survey.doubts[..] } else { &[] };
        if !doubts.is_empty() {
            let cut = copier.cut(code);
            gate.check_doubts(code, cut);
        }

        stage.slice.write(code, &survey.body, &mut copier);
        for &value in &stage.exports {
            let result = code.get(copier.exports[&value]);
            self.export(code, value, result, position);
        }
        let doubted_phis: Vec<_> =
            doubts.iter().filter(|&&it| survey.body.is_carried(code, it)).collect();
        for &phi in stage.carried.iter().chain(doubted_phis) {
            let next = copier.value(survey.body.next_of(code, phi));
            code.set(gate.state_of(phi), next);
        }
        let next = code.with(Op::Add, position, 1);
        code.set(counter, next);
        let is_over = code.icmp(IntPredicate::Eq, next, size);
        let back_edge = code.branch(is_over, after, top);
        gate.describe(code, back_edge, &[stage.purpose().property()]);
        code.enter(after);
    }

    fn place(&self, code: &mut Code, value: Value, position: Value) -> Value {
        let size = size_of(code, value);
        let offset = code.with(Op::Mul, position, size as i64);
        code.advance(self.buffers[&value], offset)
    }

    fn import(&self, code: &mut Code, value: Value, position: Value) -> Value {
        let address = self.place(code, value, position);
        match code.ty(value) {
            Type::BOOL => {
                let byte = code.load(Type::I8, address, 0);
                code.compare(IntPredicate::Ne, byte, 0)
            }
            ty => code.load(ty, address, 0),
        }
    }

    fn export(&self, code: &mut Code, value: Value, mut result: Value, position: Value) {
        let address = self.place(code, value, position);
        if code.ty(value) == Type::BOOL {
            result = code.cast(Op::ZExt, result, Type::I8);
        }
        code.store(result, address, 0);
    }
}

/// Writes the instructions of one stage.
struct Copier<'a> {
    shared: &'a Shared<'a>,
    stage: &'a Stage,
    values: Snapshot,
    exports: FxHashMap<Value, Variable>,
    /// Within the block, and the block's size when the stage began.
    position: Value,
    size: Value,
    after: Block,
    cut: Option<Block>,
    /// In the last stage.
    repairs: Option<&'a mut Repairs>,
}

impl Copier<'_> {
    /// Ends the block before this iteration, which has had no effect yet.
    fn cut(&mut self, code: &mut Code) -> Block {
        let Shared { gate, size, is_cut, end, .. } = *self.shared;
        *self.cut.get_or_insert_with(|| {
            let place = code.place;
            let cut = code.block();
            code.enter(cut);
            code.set(size, self.position);
            let yes = code.truth(true);
            code.set(is_cut, yes);
            for &phi in &self.stage.imports {
                if gate.survey.body.is_carried(code, phi) {
                    code.set(gate.state_of(phi), self.values.get(phi));
                }
            }
            let is_empty = code.compare(IntPredicate::Eq, self.position, 0);
            code.branch(is_empty, end, self.after);
            code.place = place;
            cut
        })
    }

    fn watch(&mut self, code: &mut Code, load: Value, address: Value) {
        let Shared { plan, gate, start, .. } = *self.shared;
        for (load, store) in plan.watched.iter().filter(|pair| pair.0.at == load) {
            let last = code.with(Op::Sub, self.size, 1);
            let meets = gate.meets(code, store, start, last, address, load.size);
            let is_apart = code.not(meets);
            let cut = self.cut(code);
            code.expect(is_apart, cut);
        }
    }

    fn validate(&mut self, code: &mut Code, load: Value, fresh: Value) {
        let [old, new] = [self.values.get(load), fresh].map(|value| {
            let value = code.freeze(value);
            code.as_bits(value)
        });
        let is_same = code.icmp(IntPredicate::Eq, old, new);
        let cut = self.cut(code);
        code.expect(is_same, cut);
    }
}

impl Editor for Copier<'_> {
    fn value(&self, original: Value) -> Value {
        self.values.get(original)
    }

    fn copy(&mut self, code: &mut Code, original: Value, operands: &[Value]) -> Value {
        let plan = self.shared.plan;
        let op = code.op(original);
        if op == Op::Load {
            self.watch(code, original, operands[0]);
        }
        if self.stage.speculates {
            // Poison must decide no branch, and an expanded call has some.
            let decides = op.is_terminator() || plan.seeds.contains(&original);
            let mut operands: SmallVec<[Value; 4]> = operands.into();
            for operand in operands.iter_mut().filter(|_| decides) {
                if code.block_of(*operand).is_some() {
                    *operand = code.freeze(*operand);
                }
            }
            let copy = code.speculate(original, &operands);
            let odds = code.attachments(original).get("prof");
            code.set_attachment(copy, "prof", odds);
            return if op == Op::Load { code.freeze(copy) } else { copy };
        }
        let data = code.data(original).clone();
        let copy = code.build(data, operands);
        for kind in ["alias.scope", "noalias"].into_iter().filter(|_| plan.renews_scopes) {
            code.set_attachment(copy, kind, None);
        }
        if code.block_of(original) == Some(self.shared.gate.survey.body.latch) {
            code.set_attachment(copy, "llvm.loop", None);
        }
        if plan.validated.contains(&original) {
            self.validate(code, original, copy);
        }
        copy
    }

    fn define(&mut self, code: &mut Code, original: Value, copy: Value) {
        self.values.define(original, copy);
        if let Some(&variable) = self.exports.get(&original) {
            code.set(variable, copy);
        }
        if let Some(repairs) =
            self.repairs.as_mut().filter(|_| self.shared.plan.results.contains(&original))
        {
            repairs.set(code, original, copy);
        }
    }

    fn depart(&mut self, code: &mut Code, from: Block, to: Block) -> Block {
        if !code
            .terminator(from)
            .is_some_and(|branch| self.shared.plan.late_exits.contains(&branch))
        {
            return self.cut(code);
        }
        let current = code.current_block();
        Repairs::add_edge(code, to, from, current);
        to
    }
}
