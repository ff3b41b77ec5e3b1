//! Writes the vector code for a chunk of iterations.

use smallvec::SmallVec;

use super::Plan;
use super::division::Division;
use super::graph::{Graph, Id, Kind, Node, Part, Quotient};
use super::schedule::Task;
use crate::float::MathFn;
use crate::ir::{Block, Detail, Instruction, IntPredicate, Op, Type, Value};
use crate::loops::code::{Code, Variable};
use crate::loops::gate::Gate;
use crate::math;

/// Dearer work is skipped when no lane wants it.
const CHEAP_WORK: usize = 12;

pub struct Chunk<'a> {
    pub plan: &'a Plan,
    pub gate: &'a Gate<'a>,
    pub lanes: u32,
    /// The number of its first iteration.
    pub index: Value,
    /// Of a partial chunk: how many lanes are real, and their mask. The others repeat the first
    /// lane, so that they meet no value that the loop does not.
    pub partial: Option<(Value, Value)>,
    /// For each carried value, a vector if it accumulates and a scalar if it is delayed.
    carried: &'a [Option<Variable>],
    values: Vec<Option<Value>>,
    /// For each group of loads.
    pub loaded: Vec<Option<Value>>,
}

pub fn part_of(code: &mut Code, whole: Value, part: Part) -> Value {
    match part {
        None => whole,
        Some(lane) if code.ty(whole).is_vector() => code.extract_element(whole, lane),
        Some(member) => code.extract_value(whole, member),
    }
}

impl<'a> Chunk<'a> {
    pub fn new(
        plan: &'a Plan,
        gate: &'a Gate<'a>,
        lanes: u32,
        index: Value,
        carried: &'a [Option<Variable>],
    ) -> Chunk<'a> {
        let values = vec![None; plan.graph.nodes.len()];
        let loaded = vec![None; plan.load_groups.len()];
        Chunk { plan, gate, lanes, index, partial: None, carried, values, loaded }
    }

    pub fn limit_to(&mut self, code: &mut Code, count: Value) {
        let numbers = code.lane_numbers(Type::I32, self.lanes);
        let narrow = code.cast(Op::Trunc, count, Type::I32);
        let limit = self.splat(code, narrow);
        self.partial = Some((count, code.icmp(IntPredicate::Slt, numbers, limit)));
    }

    /// Goes to `leave`, with nothing changed, if the original loop must run these iterations.
    pub fn write(mut self, code: &mut Code, leave: Block) {
        let Plan { graph, schedule, roles, .. } = self.plan;
        let location = code.defaults.location;
        let guard_of = |task: &Task| match *task {
            Task::Compute(id) => graph[id].guard,
            Task::Leave(_) => Graph::YES,
        };
        for tasks in schedule.tasks.chunk_by(|first, second| guard_of(first) == guard_of(second)) {
            match guard_of(&tasks[0]) {
                Graph::YES => tasks.iter().for_each(|&task| self.run(code, task, leave)),
                guard => self.run_if_wanted(code, tasks, guard, leave),
            }
        }
        self.store_all(code);
        code.defaults.location = location;
        for (index, carried) in graph.carried.iter().enumerate() {
            let Some(variable) = self.carried[index] else { continue };
            let mut next = self.get(carried.next);
            if roles.delayed.contains(&index) {
                let count = self.partial.map_or_else(|| code.number(self.lanes.into()), |it| it.0);
                let last = code.with(Op::Sub, count, 1);
                next = code.build(
                    Instruction::new(Op::ExtractElement, graph[carried.next].ty),
                    &[next, last],
                );
            } else if let Some((_, is_real)) = self.partial {
                let old = code.get(variable);
                next = code.select(is_real, next, old);
            }
            code.set(variable, next);
        }
    }

    fn run(&mut self, code: &mut Code, task: Task, leave: Block) {
        match task {
            Task::Compute(id) => {
                let node = &self.plan.graph[id];
                code.defaults.location = code.location(node.origin).or(code.defaults.location);
                let mask = self.wide_mask(code, node);
                self.values[id.0] = Some(mask.unwrap_or_else(|| self.compute(code, node)));
            }
            Task::Leave(mask) => {
                let mask = self.real_lanes(code, mask);
                let leaves = code.any(mask);
                let stays = code.not(leaves);
                code.expect(stays, leave);
            }
        }
    }

    fn run_if_wanted(&mut self, code: &mut Code, tasks: &[Task], guard: Id, leave: Block) {
        let ids = || tasks.iter().filter_map(|task| task.node());
        let costs = ids().map(|id| match self.plan.graph[id].kind {
            Kind::Math(_, cost) => cost,
            _ => 1,
        });
        if costs.sum::<usize>() <= CHEAP_WORK {
            return tasks.iter().for_each(|&task| self.run(code, task, leave));
        }
        let is_wanted = code.any(self.get(guard));
        let skipping = code.current_block();
        let after = code.block();
        code.require(is_wanted, after);
        tasks.iter().for_each(|&task| self.run(code, task, leave));
        let working = code.current_block();
        code.jump(after);
        code.enter(after);
        for id in ids() {
            let ty = code.ty(self.get(id));
            let unused = code.zero(ty);
            self.values[id.0] = Some(code.phi(ty, &[(self.get(id), working), (unused, skipping)]));
        }
    }

    pub fn get(&self, id: Id) -> Value {
        self.values[id.0].expect("a node that is scheduled earlier")
    }

    pub fn splat(&self, code: &mut Code, scalar: Value) -> Value {
        code.splat(Type::BOOL.vector(self.lanes), scalar)
    }

    /// `mask` without the spare lanes of a partial chunk.
    pub fn real_lanes(&self, code: &mut Code, mask: Id) -> Value {
        match self.partial {
            None => self.get(mask),
            Some((_, is_real)) if mask == Graph::YES => is_real,
            Some((_, is_real)) => {
                let none = code.zero(Type::BOOL.vector(self.lanes));
                code.select(is_real, self.get(mask), none)
            }
        }
    }

    /// Fills the spare lanes of a partial chunk from the first.
    pub fn padded(&self, code: &mut Code, vector: Value) -> Value {
        let Some((_, is_real)) = self.partial else { return vector };
        let first = code.shuffle(vector, vector, &vec![Some(0); self.lanes as usize]);
        code.select(is_real, vector, first)
    }

    /// Which iteration of the chunk each lane has, and also which lane each iteration has.
    pub fn lane_order(&self) -> impl Fn(u32) -> u32 + use<> {
        let quarter = self.plan.shape.lanes / 4;
        let swaps = self.plan.swaps_quarters && self.partial.is_none();
        move |lane| match swaps.then(|| lane / quarter % 4) {
            Some(1) => lane + quarter,
            Some(2) => lane - quarter,
            _ => lane,
        }
    }

    /// `start`, plus `step` for each lane.
    fn series(&self, code: &mut Code, start: Value, step: Value) -> Value {
        let ty = code.ty(step);
        let numbers = code.lane_numbers(ty, self.lanes);
        let order: Vec<_> = (0..self.lanes).map(self.lane_order()).map(Some).collect();
        let numbers = code.shuffle(numbers, numbers, &order);
        let numbers = self.padded(code, numbers);
        let step = self.splat(code, step);
        let distances = code.binary(Op::Mul, numbers, step);
        let start = if code.ty(start) == Type::PTR { start } else { self.splat(code, start) };
        code.advance(start, distances)
    }

    fn uniform(&self, code: &mut Code, id: Id) -> Option<Value> {
        let Kind::Uniform(value, part) = self.plan.graph[id].kind else { return None };
        Some(part_of(code, self.gate.first.get(value), part))
    }

    fn compute(&mut self, code: &mut Code, node: &Node) -> Value {
        let ty = node.ty.vector(self.lanes);
        let mut inputs: SmallVec<[Value; 3]> = node.inputs.iter().map(|&it| self.get(it)).collect();
        let mut data = match node.kind {
            Kind::Uniform(value, part) => {
                let scalar = part_of(code, self.gate.first.get(value), part);
                return self.splat(code, scalar);
            }
            Kind::Affine(value) => {
                let start = self.gate.value_in(code, value, self.index);
                let step = self.gate.step(code, value);
                return self.series(code, start, step);
            }
            Kind::Index => {
                let position = code.with(Op::Add, self.index, 1);
                let start = code.resize(Op::ZExt, position, node.ty);
                let step = code.int_constant(node.ty, 1);
                return self.series(code, start, step);
            }
            Kind::Carried(index) => return self.carried(code, index),
            Kind::Load(index) => return self.load(code, index, node),
            Kind::Meets(store, size) => {
                let store = &self.gate.survey.references[store];
                let further = code.number(i64::from(self.lanes) - 1);
                return self.gate.meets(code, store, self.index, further, inputs[0], size);
            }
            Kind::Math(math, _) => return self.call(code, node, math),
            Kind::Member(index) => return code.extract_value(inputs[0], index),
            Kind::Quotient(how) if self.partial.is_none() => {
                let lanes = self.plan.shape.lanes;
                let division = Division { dividend: inputs[0], divisor: inputs[1], lanes };
                return match self.uniform(code, node.inputs[1]) {
                    Some(divisor) => division.by_invariant(code, divisor),
                    None => division.by_estimate(code, how == Quotient::Reciprocal),
                };
            }
            Kind::Intrinsic(intrinsic) => {
                for (position, input) in
                    inputs.iter_mut().enumerate().skip(intrinsic.lanewise_arguments())
                {
                    *input = self.uniform(code, node.inputs[position]).expect("a constant");
                }
                let flags = code.fast_math(node.origin);
                return code.with_flags(flags, |it| it.call_intrinsic_as(intrinsic, ty, &inputs));
            }
            Kind::Address => {
                for (input, &id) in inputs.iter_mut().zip(&node.inputs) {
                    *input = self.uniform(code, id).unwrap_or(*input);
                }
                if inputs.iter().all(|&input| !code.ty(input).is_vector()) {
                    inputs[0] = self.get(node.inputs[0]);
                }
                Instruction::with_detail(Op::GetElementPtr, ty, code.detail(node.origin).clone())
            }
            Kind::Op(op) if op.is_cast() => return code.cast(op, inputs[0], ty),
            Kind::Op(op) => Instruction::new(op, ty),
            Kind::Quotient(_) => Instruction::new(Op::FDiv, ty),
            Kind::FCmp(predicate) => {
                Instruction::with_detail(Op::FCmp, ty, Detail::FloatPredicate(predicate))
            }
            Kind::ICmp(predicate) => {
                Instruction::with_detail(Op::ICmp, ty, Detail::IntPredicate(predicate))
            }
        };
        if code.op(node.origin) == data.op && code.takes_fast_math(data.op, ty) {
            data.fast_math = code.fast_math(node.origin);
        }
        code.build(data, &inputs)
    }

    fn carried(&self, code: &mut Code, index: usize) -> Value {
        let kept = code.get(self.carried[index].expect("a value that is read"));
        if !self.plan.roles.delayed.contains(&index) {
            return kept;
        }
        let before = self.splat(code, kept);
        let next = self.get(self.plan.graph.carried[index].next);
        let order: Vec<_> = (self.lanes - 1..2 * self.lanes - 1).map(Some).collect();
        let delayed = code.shuffle(before, next, &order);
        self.padded(code, delayed)
    }

    fn call(&self, code: &mut Code, node: &Node, math: MathFn) -> Value {
        let (&mask, arguments) = node.inputs.split_last().expect("a mask");
        let mut arguments: SmallVec<[Value; 2]> =
            arguments.iter().map(|&it| self.get(it)).collect();
        // An expansion branches on its arguments, which poison must not decide.
        for argument in &mut arguments {
            if code.is_constant(*argument) {
                continue;
            }
            if mask != Graph::YES {
                let ty = code.ty(*argument);
                let harmless = match ty.is_floating() {
                    true => code.f64_constant(ty, math::harmless_argument(math)),
                    false => code.zero(ty),
                };
                *argument = code.select(self.get(mask), *argument, harmless);
            }
            if self.plan.has_exits() {
                *argument = code.freeze(*argument);
            }
        }
        math::call_on_lanes(code, node.origin, &arguments)
    }
}
