//! Writes the vector code for a chunk of an outer loop's iterations.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Plan;
use crate::analysis::Access;
use crate::analysis::loops::{Chain, Reference};
use crate::ir::{Block, Detail, Instruction, IntPredicate, Op, Type, Value};
use crate::loops::clone::Editor;
use crate::loops::code::{Code, Variable};
use crate::loops::gate::Gate;
use crate::loops::hints;
use crate::loops::operations::lanewise_op;
use crate::math;

/// A store that waits for the end of the chunk.
struct Pending<'a> {
    reference: &'a Reference,
    value: Variable,
    is_due: Variable,
}

struct Chunk<'a> {
    plan: &'a Plan,
    gate: &'a Gate<'a>,
    lanes: u32,
    /// The number of its first iteration.
    index: Value,
    leave: Block,
    /// Of evenly spaced values the first lane's, and of the others a vector.
    values: FxHashMap<Value, Value>,
    pending: Vec<Pending<'a>>,
    /// In an uneven chain: the lanes that have passed its exits so far in this round.
    staying: Option<Value>,
    /// For each phi after such a chain: what the lanes bring that have taken those exits.
    brought: FxHashMap<Value, Value>,
}

/// Goes to `leave`, with nothing changed, if the original loop must run these iterations.
pub fn write(code: &mut Code, plan: &Plan, gate: &Gate, lanes: u32, index: Value, leave: Block) {
    let inductions = gate.survey.evolution.inductions.iter();
    let values = inductions.map(|&(phi, _)| (phi, gate.value_in(code, phi, index))).collect();
    let pending = plan.stores.iter().map(|reference| {
        let nothing = code.ty(code.operand(reference.at, 0)).vector(lanes);
        let nothing = code.zero(nothing);
        let no = code.truth(false);
        Pending { reference, value: code.variable_from(nothing), is_due: code.variable_from(no) }
    });
    let pending = pending.collect();
    let mut chunk = Chunk {
        plan,
        gate,
        lanes,
        index,
        leave,
        values,
        pending,
        staying: None,
        brought: FxHashMap::default(),
    };
    let location = code.defaults.location;
    plan.slice.write(code, &gate.survey.body, &mut chunk);
    chunk.pending.iter().for_each(|store| chunk.store(code, store));
    chunk.run_serial_part(code);
    code.defaults.location = location;
}

impl<'a> Chunk<'a> {
    fn vector(&self, code: &mut Code, original: Value) -> Value {
        let value = self.value(original);
        let Some(even) = self.plan.spacing.of(original) else { return value };
        let first = code.splat(Type::BOOL.vector(self.lanes), value);
        if even.step == 0 {
            return first;
        }
        let ty = code.ty(value);
        let distance = |lane| code.int_constant(ty, (even.step * i64::from(lane)).into());
        let distances: Vec<_> = (0..self.lanes).map(distance).collect();
        let distances = code.vector_constant(&distances);
        code.binary(Op::Add, first, distances)
    }

    fn lane(&self, code: &mut Code, original: Value, lane: u32) -> Value {
        let value = self.value(original);
        match self.plan.spacing.of(original) {
            None => code.extract_element(value, lane),
            Some(_) => self.spaced(code, original, value, lane),
        }
    }

    /// A lane of what is evenly spaced, from the `first`.
    fn spaced(&self, code: &mut Code, original: Value, first: Value, lane: u32) -> Value {
        let step = self.plan.spacing.of(original).expect("an even spacing").step;
        let distance = step * i64::from(lane);
        match code.ty(first) {
            Type::PTR => code.offset(first, distance),
            _ => code.with(Op::Add, first, distance),
        }
    }

    fn check_guess(&self, code: &mut Code, original: Value, operands: &[Value], first: Value) {
        let Some(is_signed) = self.plan.spacing.guess(code, original) else { return };
        let order = if is_signed { IntPredicate::Sle } else { IntPredicate::Ule };
        let mut holds = code.truth(true);
        let mut lasts: SmallVec<[Value; 4]> = operands.into();
        for (index, &operand) in operands.iter().enumerate() {
            let source = code.operand(original, index);
            let Some(even) = self.plan.spacing.of(source).filter(|it| it.step != 0) else {
                continue;
            };
            lasts[index] = self.spaced(code, source, operand, self.lanes - 1);
            let predicate = if even.step > 0 { order } else { order.swapped() };
            let has_no_wrap = code.icmp(predicate, operand, lasts[index]);
            holds = code.binary(Op::And, holds, has_no_wrap);
        }
        let last = code.speculate(original, &lasts);
        let expected = self.spaced(code, original, first, self.lanes - 1);
        let is_even = code.icmp(IntPredicate::Eq, last, expected);
        let holds = code.binary(Op::And, holds, is_even);
        let holds = code.freeze(holds);
        code.expect(holds, self.leave);
    }

    fn pending_at(&self, reference: &Reference) -> Option<&Pending<'_>> {
        self.pending.iter().find(|it| it.reference.coincides_with(reference))
    }

    fn load(&self, code: &mut Code, reference: &Reference, pointer: Value) -> Value {
        let Access { ty, size, align, pointer: original, .. } =
            Access::of(code, reference.at).expect("a plain load");
        let step = self.plan.spacing.of(original).expect("evenly spaced addresses").step;
        if reference.course().is_none() {
            self.leave_if_pending(code, reference, pointer, step);
        }
        if step == 0 {
            return code.load(ty, pointer, align);
        }
        let loaded = if step == size as i64 {
            code.load(ty.vector(self.lanes), pointer, align)
        } else {
            let addresses =
                (0..self.lanes).map(|lane| code.offset(pointer, step * i64::from(lane)));
            let addresses: Vec<_> = addresses.collect();
            code.load_each(ty, &addresses, align)
        };
        let Some(store) = self.pending_at(reference) else { return loaded };
        let [is_due, stored] = [store.is_due, store.value].map(|variable| code.get(variable));
        code.select(is_due, stored, loaded)
    }

    /// The gate has checked the loads whose course it knows.
    fn leave_if_pending(&self, code: &mut Code, load: &Reference, pointer: Value, step: i64) {
        let survey = self.gate.survey;
        let further = i64::from(self.lanes) - 1;
        for store in self.pending.iter().map(|it| it.reference) {
            let mut same = survey.writers().filter(|it| it.coincides_with(store));
            if same.any(|it| survey.may_conflict(load, it)) {
                let lowest = code.offset(pointer, step.min(0) * further);
                let size = load.size + (step.abs() * further) as u64;
                let further = code.number(further);
                let meets = self.gate.meets(code, store, self.index, further, lowest, size);
                let is_apart = code.not(meets);
                code.expect(is_apart, self.leave);
            }
        }
    }

    fn store(&self, code: &mut Code, store: &Pending) {
        let reference = store.reference;
        let survey = self.gate.survey;
        let same = survey.writers().filter(|it| it.coincides_with(reference));
        let align =
            same.filter_map(|it| Access::of(code, it.at)).map(|it| it.align).min().unwrap_or(1);
        let step = reference.step().expect("a known step");
        code.defaults.location = code.location(reference.at);
        let is_due = code.get(store.is_due);
        code.when(is_due, |code| {
            let first = self.gate.address_in(code, reference, self.index);
            let values = code.get(store.value);
            if step == reference.size as i64 {
                code.store(values, first, align);
                return;
            }
            for lane in 0..self.lanes {
                let value = code.extract_element(values, lane);
                let address = code.offset(first, step * i64::from(lane));
                code.store(value, address, align);
            }
        });
    }

    fn run_serial_part(&self, code: &mut Code) {
        let Plan { carried, serial, .. } = self.plan;
        for lane in 0..self.lanes {
            let mut own: FxHashMap<_, _> =
                carried.iter().map(|&phi| (phi, code.get(self.gate.state_of(phi)))).collect();
            let get = |code: &mut Code, own: &FxHashMap<Value, Value>, value| {
                own.get(&value).copied().unwrap_or_else(|| self.lane(code, value, lane))
            };
            for &at in serial {
                let operands = SmallVec::<[Value; 4]>::from(code.operands(at));
                let operands: SmallVec<[Value; 4]> =
                    operands.into_iter().map(|operand| get(code, &own, operand)).collect();
                own.insert(at, code.speculate(at, &operands));
            }
            for &phi in carried {
                let next = self.gate.survey.body.next_of(code, phi);
                let next = get(code, &own, next);
                code.set(self.gate.state_of(phi), next);
            }
        }
    }

    fn uneven_chain(&self, code: &Code, block: Block) -> Option<&'a Chain> {
        self.plan.spacing.uneven(code).find(|chain| chain.blocks.contains(&block))
    }

    /// The lanes that go on after `block`, which is the next of `chain`.
    fn staying_after(&self, code: &mut Code, chain: &Chain, block: Block) -> Value {
        let branch = code.terminator(block).expect("a block with successors");
        let condition = code.operand(branch, 0);
        let mut stays = self.vector(code, condition);
        if code.as_block(code.operand(branch, 1)) == Some(chain.exit) {
            stays = code.not(stays);
        }
        let none = code.zero(Type::BOOL.vector(self.lanes));
        self.staying.map_or(stays, |before| code.select(before, stays, none))
    }

    /// No lane leaves before the end of the round in which the last one does.
    fn wait_for_all(
        &mut self,
        code: &mut Code,
        chain: &Chain,
        branch: Value,
        operands: &[Value],
    ) -> Value {
        let block = code.block_of(branch).expect("a branch in a block");
        let staying = self.staying_after(code, chain, block);
        let [first, second] = [1, 2].map(|at| code.as_block(operands[at]).expect("a label"));
        let leaves_if_true = code.as_block(code.operand(branch, 1)) == Some(chain.exit);
        let (onward, exit) = if leaves_if_true { (second, first) } else { (first, second) };
        if chain.blocks.last() != Some(&block) {
            self.staying = Some(staying);
            return code.jump(onward);
        }
        self.staying = None;
        self.brought.clear();
        let goes_on = code.any(staying);
        code.branch(goes_on, onward, exit)
    }

    fn lanewise(&self, code: &mut Code, at: Value) -> Value {
        let op = lanewise_op(code, at);
        if let Detail::Indices(path) = code.detail(at) {
            let member = path[0];
            let pair = self.value(code.operand(at, 0));
            return code.extract_value(pair, member);
        }
        let originals =
            SmallVec::<[Value; 3]>::from(&code.operands(at)[usize::from(op == Op::Call)..]);
        let mut inputs: SmallVec<[Value; 3]> =
            originals.iter().map(|&it| self.vector(code, it)).collect();
        if self.plan.calls.contains(&at) {
            return math::call_on_lanes(code, at, &inputs);
        }
        let ty = code.ty(at).vector(self.lanes);
        let flags = code.fast_math(at);
        if op == Op::Call {
            let named = || math::named_function(code, at).map(Into::into);
            let intrinsic = code.intrinsic(at).or_else(named).expect("a vector form");
            let lanewise = intrinsic.lanewise_arguments();
            inputs[lanewise..].copy_from_slice(&originals[lanewise..]);
            return code.with_flags(flags, |it| it.call_intrinsic_as(intrinsic, ty, &inputs));
        }
        let mut data = Instruction::with_detail(op, ty, code.detail(at).clone());
        data.fast_math = flags;
        code.build(data, &inputs)
    }
}

impl Editor for Chunk<'_> {
    fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or_else(|| self.gate.first.get(original))
    }

    fn type_of(&self, code: &Code, phi: Value) -> Type {
        let ty = code.ty(phi);
        if self.plan.spacing.of(phi).is_some() { ty } else { ty.vector(self.lanes) }
    }

    fn incoming(&mut self, code: &mut Code, phi: Value, value: Value, from: Block) -> Value {
        if self.plan.spacing.of(phi).is_some() {
            return self.value(value);
        }
        let new = self.vector(code, value);
        let Some(chain) = self.uneven_chain(code, from) else { return new };
        if code.block_of(phi) == Some(chain.blocks[0]) {
            let staying = self.staying_after(code, chain, from);
            return code.select(staying, new, self.value(phi));
        }
        let earlier = self.staying.zip(self.brought.get(&phi));
        let all = earlier.map_or(new, |(staying, &earlier)| code.select(staying, new, earlier));
        self.brought.insert(phi, all);
        all
    }

    fn copy(&mut self, code: &mut Code, original: Value, operands: &[Value]) -> Value {
        let reference = self.gate.survey.references.iter().find(|it| it.at == original);
        match reference {
            Some(store) if store.writes => {
                let pending = self.pending_at(store).expect("a place for each store");
                let value = code.operand(original, 0);
                let value = self.vector(code, value);
                let yes = code.truth(true);
                code.set(pending.value, value);
                code.set(pending.is_due, yes);
                value
            }
            Some(load) => self.load(code, load, operands[0]),
            None if !code.op(original).is_terminator() => match self.plan.spacing.of(original) {
                Some(_) => {
                    let first = code.speculate(original, operands);
                    self.check_guess(code, original, operands, first);
                    first
                }
                None => self.lanewise(code, original),
            },
            None => {
                let copy = match code.block_of(original).and_then(|it| self.uneven_chain(code, it))
                {
                    Some(chain) => self.wait_for_all(code, chain, original, operands),
                    None => code.speculate(original, operands),
                };
                if self.plan.back_edges.contains(&original) {
                    hints::set_properties(code, copy, &hints::FINISHED);
                }
                copy
            }
        }
    }

    fn define(&mut self, _: &mut Code, original: Value, copy: Value) {
        self.values.insert(original, copy);
    }

    fn depart(&mut self, _: &mut Code, _: Block, _: Block) -> Block {
        unreachable!("the gate has counted all departures")
    }
}
