//! Which floating-point values flow into which, across the whole module.
//!
//! Each value is a node. Pointers that may be equal share one, which stands for all the floats that
//! they point to, as in Steensgaard's analysis; a struct value is treated as such memory too.

use rustc_hash::FxHashMap;

use super::program::{Body, Program, Site};
use super::special::{base_global, holds_special};
use super::tracer::is_copy;
use crate::ir::{Function, GlobalId, Op, Type, Value};

pub type Node = usize;

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: Node,
    pub to: Node,
    /// Whether the value arrives unchanged.
    pub is_copy: bool,
}

pub struct Flow<'p, 'm> {
    program: &'p Program<'m>,
    /// Each function's first node. A global's own node is its id: its memory, or its result.
    bases: Vec<Node>,
    parents: Vec<Node>,
    /// What the pointers stored in a node point to.
    pointees: FxHashMap<Node, Node>,
    /// For each prototype that is called through a pointer, its result and then its parameters.
    prototypes: FxHashMap<Vec<Type>, Node>,
    /// Sorted by `from`, and by `to`.
    forward: Vec<Edge>,
    backward: Vec<Edge>,
}

impl<'p, 'm> Flow<'p, 'm> {
    pub fn new(program: &'p Program<'m>) -> Self {
        let mut bases = vec![0; program.module.globals.len()];
        let mut count = bases.len();
        for body in program.bodies() {
            bases[body.id.0 as usize] = count;
            count += body.function.value_count();
        }
        let (pointees, prototypes, forward, backward) = Default::default();
        let parents = (0..count).collect();
        let mut flow = Flow { program, bases, parents, pointees, prototypes, forward, backward };
        for body in program.bodies() {
            body.function.all_instructions().for_each(|at| flow.add_instruction(body, at));
        }
        program.bodies().for_each(|body| flow.add_indirect_callers(body));

        for node in 0..flow.parents.len() {
            flow.parents[node] = flow.root(node);
        }
        for edge in &mut flow.forward {
            (edge.from, edge.to) = (flow.parents[edge.from], flow.parents[edge.to]);
        }
        flow.backward = flow.forward.clone();
        flow.forward.sort_by_key(|edge| edge.from);
        flow.backward.sort_by_key(|edge| edge.to);
        flow
    }

    /// `None` for an ordinary constant, which ties nothing together.
    pub fn node(&self, site: Site) -> Option<Node> {
        let (function, (id, value)) = (self.program.function(site), site);
        let node = match base_global(function, value) {
            Some(global)
                if self.program.module.globals.get(global.0 as usize)?.header().is_none() =>
            {
                global.0 as usize
            }
            _ if function.is_constant(value) && !holds_special(function, value) => return None,
            _ => self.bases[id.0 as usize] + value.index(),
        };
        Some(self.parents[node])
    }

    pub fn result(&self, function: GlobalId) -> Node {
        self.parents[function.0 as usize]
    }

    pub fn edges_from(&self, node: Node) -> impl Iterator<Item = Edge> {
        let first = self.forward.partition_point(|edge| edge.from < node);
        self.forward[first..].iter().copied().take_while(move |edge| edge.from == node)
    }

    pub fn edges_into(&self, node: Node) -> impl Iterator<Item = Edge> {
        let first = self.backward.partition_point(|edge| edge.to < node);
        self.backward[first..].iter().copied().take_while(move |edge| edge.to == node)
    }

    fn root(&mut self, mut node: Node) -> Node {
        while self.parents[node] != node {
            self.parents[node] = self.parents[self.parents[node]];
            node = self.parents[node];
        }
        node
    }

    fn unify(&mut self, first: Node, second: Node) {
        let mut pending = Some((first, second));
        while let Some((first, second)) = pending.take() {
            let (first, second) = (self.root(first), self.root(second));
            if first != second {
                self.parents[second] = first;
                if let Some(moved) = self.pointees.remove(&second) {
                    pending = Some((*self.pointees.entry(first).or_insert(moved), moved));
                }
            }
        }
    }

    fn new_nodes(&mut self, count: usize) -> Node {
        let first = self.parents.len();
        self.parents.extend(first..first + count);
        first
    }

    /// Where a value of type `ty` is, when it is stored in `memory`.
    fn content(&mut self, memory: Option<Node>, ty: Type) -> Option<Node> {
        let memory = self.root(memory?);
        if !ty.is_pointer() {
            return Some(memory);
        }
        let pointee = self.pointees.get(&memory).copied().unwrap_or_else(|| self.new_nodes(1));
        Some(*self.pointees.entry(memory).or_insert(pointee))
    }

    fn copy(&mut self, ty: Type, from: Option<Node>, to: Option<Node>) {
        let (Some(from), Some(to)) = (from, to) else { return };
        if ty.is_floating() {
            self.forward.push(Edge { from, to, is_copy: true });
        } else if ty.is_pointer() || self.program.module.resolve(ty).is_some() {
            self.unify(from, to);
        }
    }

    /// Makes `to` depend on the floats among `operands`.
    fn compute(&mut self, body: &Body, operands: &[Value], to: Option<Node>) {
        for &operand in operands.iter().filter(|&&value| body.function.ty(value).is_floating()) {
            let ends = self.node((body.id, operand)).zip(to);
            self.forward.extend(ends.map(|(from, to)| Edge { from, to, is_copy: false }));
        }
    }

    fn add_instruction(&mut self, body: &Body, at: Value) {
        let function = &body.function;
        let (ty, operands, own) =
            (function.ty(at), function.operands(at), self.node((body.id, at)));
        let node = |flow: &Self, value| flow.node((body.id, value));
        match (function.op(at), operands) {
            (Op::Load | Op::ExtractValue, &[memory]) => {
                let content = self.content(node(self, memory), ty);
                self.copy(ty, content, own);
            }
            (Op::Store, &[value, memory]) | (Op::InsertValue | Op::AtomicRmw, &[memory, value]) => {
                self.copy(ty, node(self, memory), own);
                let memory =
                    if function.op(at) == Op::InsertValue { own } else { node(self, memory) };
                let content = self.content(memory, function.ty(value));
                self.copy(function.ty(value), node(self, value), content);
            }
            (Op::Ret, &[value]) => {
                self.copy(function.ty(value), node(self, value), Some(self.result(body.id)));
            }
            (op, _) if op.is_call() => self.add_call(body, at),
            (op, _) if op.is_float_binary() => self.compute(body, operands, own),
            _ => {
                for &operand in operands {
                    let from = function.ty(operand);
                    let is_alike = from.is_floating() == ty.is_floating()
                        && from.is_pointer() == ty.is_pointer();
                    self.copy(if is_alike { from } else { Type::VOID }, node(self, operand), own);
                }
            }
        }
    }

    fn add_call(&mut self, body: &Body, call: Value) {
        let function = &body.function;
        let (ty, arguments) = (function.ty(call), function.call_arguments(call));
        let node = |flow: &Self, value| flow.node((body.id, value));
        match function.callee(call).map(|id| self.program.body(id)) {
            Some(Some(callee)) => {
                for (&argument, &parameter) in arguments.iter().zip(callee.function.arguments()) {
                    let parameter = self.node((callee.id, parameter));
                    self.copy(function.ty(argument), node(self, argument), parameter);
                }
                self.copy(ty, Some(self.result(callee.id)), node(self, call));
            }
            _ if is_copy(function, call) && arguments.len() >= 2 => {
                self.copy(Type::PTR, node(self, arguments[1]), node(self, arguments[0]));
            }
            callee => {
                let second_result = self
                    .program
                    .math(function, call)
                    .filter(|math| math.shape().has_second_result())
                    .map_or(&[][..], |math| &arguments[math.shape().arity()..]);
                let has_result = ty.is_floating() || self.program.module.resolve(ty).is_some();
                for &result in second_result.iter().chain(has_result.then_some(&call)) {
                    self.compute(body, arguments, node(self, result));
                }
                if callee.is_none() {
                    self.add_indirect_call(body, call);
                }
            }
        }
    }

    /// Only floats are followed, or every method of a kind would share its memory.
    fn add_indirect_call(&mut self, body: &Body, call: Value) {
        let function = &body.function;
        let types = prototype(function, function.ty(call), function.call_arguments(call));
        let first =
            self.prototypes.get(&types).copied().unwrap_or_else(|| self.new_nodes(types.len()));
        self.prototypes.insert(types, first);
        for (&argument, parameter) in function.call_arguments(call).iter().zip(first + 1..) {
            self.compute(body, &[argument], Some(parameter));
        }
        if function.ty(call).is_floating() {
            self.copy(function.ty(call), Some(first), self.node((body.id, call)));
        }
    }

    fn add_indirect_callers(&mut self, body: &Body) {
        let (function, result) = (&body.function, body.function.header().result);
        let types = prototype(function, result, function.arguments());
        let Some(&first) = self.prototypes.get(&types) else { return };
        for (&parameter, passed) in function.arguments().iter().zip(first + 1..) {
            if function.ty(parameter).is_floating() {
                self.copy(function.ty(parameter), Some(passed), self.node((body.id, parameter)));
            }
        }
        if result.is_floating() {
            self.copy(result, Some(self.result(body.id)), Some(first));
        }
    }
}

fn prototype(function: &Function, result: Type, parameters: &[Value]) -> Vec<Type> {
    [result].into_iter().chain(parameters.iter().map(|&value| function.ty(value))).collect()
}
