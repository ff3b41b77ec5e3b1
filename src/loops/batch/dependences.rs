//! Which instructions may not run in an earlier stage than which.

use std::collections::BTreeSet;

use petgraph::graph::{DiGraph, NodeIndex};

use super::BLOCK;
use crate::analysis::loops::{Overlaps, Reference, Survey};
use crate::ir::{Function, Intrinsic, Op, Value};
use crate::loops::clone::{condition_of, deciders_of};
use crate::loops::machine::Machine;
use crate::loops::operations::{expansion, is_packed};
use crate::pipeline::Context;

/// A node has the index of its instruction in the body.
pub type Graph = DiGraph<(), ()>;

/// How a reference can come before another one of earlier iterations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    /// They are known to be apart, or the gate checks it.
    Checked,
    /// The first stage compares the load's address with those that the store has in this block.
    Watched,
    /// The last stage loads again, and compares.
    Validated,
    Never,
}

/// What earlier attempts at stages have shown.
#[derive(Default)]
pub struct Lessons {
    /// The departures that the last stage takes. The first stage cuts the block at the others.
    pub late_exits: BTreeSet<Value>,
    pub validated: BTreeSet<Value>,
    /// The loads that cannot be watched.
    pub tied: BTreeSet<Value>,
}

pub struct Dependences<'a, 'm, 'c> {
    pub function: &'a Function<'m>,
    pub context: &'a Context<'c>,
    pub machine: &'a Machine,
    pub survey: &'a Survey,
}

impl Dependences<'_, '_, '_> {
    pub fn node(&self, at: Value) -> NodeIndex {
        NodeIndex::new(self.survey.body.order_of(at).expect("an instruction of the body"))
    }

    pub fn is_in_inner_loop(&self, at: Value) -> bool {
        self.function.block_of(at).is_some_and(|block| self.survey.body.reaches(block, block))
    }

    /// Whether one stage computes it. Any stage can compute what is predictable, and take a branch.
    pub fn needs_stage(&self, at: Value) -> bool {
        let Survey { body, evolution, exits, .. } = self.survey;
        if body.order_of(at).is_none() || evolution.is_predictable(at) {
            return false;
        }
        match self.function.op(at) {
            Op::Br | Op::Switch => {
                self.is_in_inner_loop(at) || exits.open.iter().any(|it| it.branch == at)
            }
            _ => !matches!(
                self.function.intrinsic(at),
                Some(Intrinsic::Assume | Intrinsic::NoAliasScope)
            ),
        }
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.survey.body.instructions.iter().copied().filter(|&at| self.needs_stage(at))
    }

    /// Each pair both ways round.
    pub fn conflicts(&self) -> impl Iterator<Item = (&Reference, &Reference)> {
        let references = || self.survey.references.iter().filter(|it| self.needs_stage(it.at));
        let pairs =
            references().flat_map(move |first| references().map(move |second| (first, second)));
        pairs.filter(|(first, second)| {
            first.at != second.at && self.survey.may_conflict(first, second)
        })
    }

    pub fn let_pass(&self, overlaps: &mut Overlaps, moved: &Reference, passed: &Reference) -> bool {
        let follows = self.survey.body.may_precede(self.function, passed.at, moved.at);
        overlaps.let_pass(moved, passed, follows) && overlaps.most_iterations() >= BLOCK
    }

    pub fn passing(&self, moved: &Reference, passed: &Reference, lessons: &Lessons) -> Passing {
        let is_load = moved.pointer.is_some() && !moved.writes;
        if moved.course().is_some() && passed.path.is_some() {
            let is_possible = self.let_pass(&mut Overlaps::default(), moved, passed);
            if is_possible { Passing::Checked } else { Passing::Never }
        } else if is_load && passed.step().is_some() && !lessons.tied.contains(&moved.at) {
            Passing::Watched
        } else if is_load && moved.path.is_some() && self.can_be_validated(moved) {
            Passing::Validated
        } else {
            Passing::Never
        }
    }

    /// The iteration must be able to start again when the load turns out stale.
    fn can_be_validated(&self, load: &Reference) -> bool {
        let ty = self.function.ty(load.at);
        !ty.is_vector()
            && is_packed(ty)
            && self.always_runs_once(load.at)
            && !self
                .effects()
                .any(|effect| self.survey.body.may_precede(self.function, effect, load.at))
    }

    fn always_runs_once(&self, at: Value) -> bool {
        self.function.block_of(at).is_some_and(|block| self.survey.body.always_runs(block))
            && !self.is_in_inner_loop(at)
    }

    pub fn effects(&self) -> impl Iterator<Item = Value> {
        self.survey.writers().map(|writer| writer.at).chain(self.survey.stalls.iter().copied())
    }

    /// The instructions after which no further iteration may run.
    pub fn halts(&self, lessons: &Lessons) -> Vec<Value> {
        let Survey { stalls, doubts, .. } = self.survey;
        let writer = self.survey.writers().last().filter(|_| !doubts.is_empty());
        stalls.iter().chain(&lessons.late_exits).copied().chain(writer.map(|it| it.at)).collect()
    }

    /// Whether the block's first iteration surely makes the load, so that its page can be read.
    fn can_read_ahead(&self, load: Value, halts: &[Value]) -> bool {
        let mut references = self.survey.references.iter();
        let Some(reference) = references.find(|it| it.at == load && it.pointer.is_some()) else {
            return false;
        };
        let is_reached = self.always_runs_once(load)
            && !halts.iter().any(|&halt| self.survey.body.may_precede(self.function, halt, load));
        is_reached
            && reference
                .step()
                .is_some_and(|step| step == 0 || step > 0 && self.machine.protects_whole_pages())
    }

    /// Whether it could fault, or never end, on values that the loop does not meet.
    fn may_fault(&self, at: Value) -> bool {
        let function = self.function;
        match function.op(at) {
            Op::Phi => false,
            Op::Br | Op::Switch => self.is_in_inner_loop(at),
            Op::Call if function.intrinsic(at).is_some_and(Intrinsic::is_pure) => false,
            Op::Call => {
                self.context.environment.math_call(function, at).is_none()
                    && expansion(function, self.context, self.machine, at).is_none()
            }
            op if op.is_int_division() => function.may_fail_to_divide(at),
            op => !op.is_arithmetic(),
        }
    }

    /// The edges of values and of control, which no lesson changes.
    pub fn flow(&self) -> Graph {
        let function = self.function;
        let body = &self.survey.body;
        let mut graph = Graph::with_capacity(body.instructions.len(), 0);
        body.instructions.iter().for_each(|_| _ = graph.add_node(()));
        for at in self.instructions() {
            let mut depend = |earlier, later| {
                if self.needs_stage(earlier) {
                    graph.add_edge(self.node(earlier), self.node(later), ());
                }
            };
            match body.is_carried(function, at) {
                true => depend(body.next_of(function, at), at),
                false => function.operands(at).iter().for_each(|&operand| depend(operand, at)),
            }
            for decider in deciders_of(function, body, at) {
                depend(condition_of(function, decider), at);
                // A buffer holds one value for each iteration, so an inner loop stays in one stage.
                if body.reaches(decider, decider) {
                    let branch = function.terminator(decider).expect("a block with successors");
                    depend(branch, at);
                    depend(at, branch);
                }
            }
        }
        graph
    }

    /// `flow`, and the values that one iteration stores for the next to load.
    pub fn through_memory(&self, mut flow: Graph) -> Graph {
        for (store, load) in self.conflicts().filter(|(store, load)| store.writes && !load.writes) {
            if load.step().is_some_and(|step| load.distance_to(store) == Some(step)) {
                flow.add_edge(self.node(store.at), self.node(load.at), ());
            }
        }
        flow
    }

    /// Adds the edges of memory and of what may end the loop. Gives the references that
    /// must wait for a write.
    pub fn order(&self, graph: &mut Graph, lessons: &Lessons) -> Vec<Value> {
        let stale = reachable(graph, lessons.validated.iter().map(|&load| self.node(load)));
        let mut depend =
            |earlier, later| _ = graph.add_edge(self.node(earlier), self.node(later), ());
        let mut after_writes = Vec::new();
        for (moved, passed) in self.conflicts() {
            if self.passing(moved, passed, lessons) == Passing::Never {
                depend(passed.at, moved.at);
                after_writes.extend(passed.writes.then_some(moved.at));
            }
        }
        let halts = self.halts(lessons);
        let writers = self.survey.writers().map(|writer| writer.at);
        let Some(anchor) = self.anchor(lessons) else { return after_writes };
        for effect in writers.chain(halts.iter().copied()) {
            depend(anchor, effect);
            depend(effect, anchor);
        }
        for at in self.instructions() {
            let is_safe = match halts.is_empty() {
                false => !self.may_fault(at) || self.can_read_ahead(at, &halts),
                true if !stale[self.node(at).index()] => true,
                // An exit that goes by a stale value may be missed.
                true if self.function.op(at).is_terminator() => false,
                true => !self.may_fault(at) || lessons.validated.contains(&at),
            };
            if !is_safe {
                depend(anchor, at);
            }
        }
        after_writes
    }

    /// If earlier stages can run in vain, one of the effects, which then all share its stage.
    pub fn anchor(&self, lessons: &Lessons) -> Option<Value> {
        let writer = self.survey.writers().next().filter(|_| !lessons.validated.is_empty());
        self.halts(lessons).first().copied().or(writer.map(|writer| writer.at))
    }
}

/// For each node, whether a path leads to it from one of `starts`, or it is one of them.
pub fn reachable(graph: &Graph, starts: impl IntoIterator<Item = NodeIndex>) -> Vec<bool> {
    let mut is_reached = vec![false; graph.node_count()];
    let mut pending = Vec::from_iter(starts);
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_reached[node.index()], true) {
            pending.extend(graph.neighbors(node));
        }
    }
    is_reached
}
