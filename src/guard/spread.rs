//! Follows NaN and infinity from the places that count on them to all that must let them through.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::edits::Edits;
use super::flow::{Edge, Flow, Node};
use super::program::{Body, Program};
use super::special::Use;
use super::{FINITE, Idiom, Rule};
use crate::guard::assumptions::Position;
use crate::ir::{GlobalId, Op, Value};

/// Nodes, each with the first use that reached it.
#[derive(Default)]
struct Reached(FxHashMap<Node, usize>);

impl Reached {
    /// Adds what `step` leads to from `seeds`, and gives the nodes that are new.
    fn extend<Next: Iterator<Item = Node>>(
        &mut self,
        owner: usize,
        seeds: impl IntoIterator<Item = Node>,
        step: impl Fn(Node) -> Next,
    ) -> Vec<Node> {
        let (mut pending, mut added) = (VecDeque::from_iter(seeds), Vec::new());
        while let Some(node) = pending.pop_front() {
            if let Entry::Vacant(entry) = self.0.entry(node) {
                entry.insert(owner);
                added.push(node);
                pending.extend(step(node));
            }
        }
        added
    }

    fn owner(&self, node: Option<Node>) -> Option<usize> {
        self.0.get(&node?).copied()
    }
}

struct Spread<'p, 'm> {
    flow: Flow<'p, 'm>,
    /// What goes into a tested value.
    feeding: Reached,
    /// What is computed from a tested value or from a marker.
    following: Reached,
}

/// An idiom for each use. The attributes that would rule its values out go to `edits`.
pub fn protect(program: &Program, uses: &[Use], edits: &mut Edits) -> Vec<Idiom> {
    let flow = Flow::new(program);
    let [mut feeding, mut following, mut copies] = <[Reached; 3]>::default();
    for (index, found) in uses.iter().enumerate() {
        let values = found.values.iter().filter_map(|&value| flow.node((found.at.0, value)));
        let mut sources: Vec<_> = values.collect();
        if found.rule != Rule::Sentinel {
            let from = |edge: Edge| edge.from;
            feeding.extend(index, sources.clone(), |node| flow.edges_into(node).map(from));
            let copied = |node| flow.edges_into(node).filter(|edge| edge.is_copy).map(from);
            sources = copies.extend(index, sources, copied);
        }
        following.extend(index, sources, |node| flow.edges_from(node).map(|edge| edge.to));
    }

    let spread = Spread { flow, feeding, following };
    let idiom = |found: &Use| Idiom { rule: found.rule, at: found.at, sites: vec![found.at] };
    let mut idioms: Vec<_> = uses.iter().map(idiom).collect();
    for body in program.bodies() {
        spread.edit_attributes(body, edits);
        for at in body.function.all_instructions() {
            if body.function.fast_math(at).intersects(FINITE)
                && let Some(owner) = spread.needed_by(body, at)
            {
                idioms[owner].sites.push((body.id, at));
            }
        }
    }
    idioms
}

impl Spread<'_, '_> {
    fn owner(&self, node: Option<Node>) -> Option<usize> {
        self.feeding.owner(node).or(self.following.owner(node))
    }

    /// The use for whose sake `at` must accept NaN and infinity.
    fn needed_by(&self, body: &Body, at: Value) -> Option<usize> {
        let function = &body.function;
        let floats =
            function.operands(at).iter().filter(|&&value| function.ty(value).is_floating());
        let mut operands = floats.map(|&value| self.flow.node((body.id, value)));
        self.owner(self.flow.node((body.id, at))).or_else(|| match function.op(at) {
            // It may decide whether the test is reached.
            Op::FCmp => operands.find_map(|node| self.owner(node)),
            _ => operands.find_map(|node| self.following.owner(node)),
        })
    }

    fn edit_attributes(&self, body: &Body, edits: &mut Edits) {
        let function = &body.function;
        let is_reached = |value: Value| {
            !function.ty(value).is_pointer()
                && self.owner(self.flow.node((body.id, value))).is_some()
        };
        let reached_among = |values: &[Value]| {
            let reached = values.iter().enumerate().filter(|&(_, &value)| is_reached(value));
            reached.map(|(index, _)| Position::Parameter(index)).collect::<Vec<_>>()
        };
        let mut own = reached_among(function.arguments());
        if self.owner(Some(self.flow.result(body.id))).is_some() {
            own.push(Position::Result);
        }
        for at in function.all_instructions() {
            if function.ty(at).is_floating() && is_reached(at) {
                edits.of(body.id).meets_specials = true;
            }
            if function.op(at) == Op::Ret && function.operands(at).iter().any(|&v| is_reached(v)) {
                own.push(Position::Result);
            }
            if function.op(at).is_call() {
                let result = is_reached(at).then_some(Position::Result);
                for position in reached_among(function.call_arguments(at)).into_iter().chain(result)
                {
                    edits.of(body.id).calls.push((at, position));
                    let known = |id: &GlobalId| (id.0 as usize) < function.module.globals.len();
                    if let Some(callee) = function.callee(at).filter(known) {
                        edits.of(callee).header.insert(position);
                    }
                }
            }
        }
        for position in own {
            let edit = edits.of(body.id);
            edit.meets_specials = true;
            edit.header.insert(position);
        }
    }
}
