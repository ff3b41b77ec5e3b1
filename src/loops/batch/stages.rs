//! Gives each instruction its stage. Odd stages are for vectors, and even ones are serial.

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::NodeIndex;

use super::dependences::{Dependences, Graph, Lessons, Passing, reachable};
use crate::ir::{Op, Value};
use crate::library::is_removable;
use crate::loops::operations::{expansion, has_vector_form, is_packed};

const MOST_ATTEMPTS: usize = 8;

/// Where a group of instructions that depend on each other wants to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Taste {
    /// What vector stages are made for.
    Seed,
    /// The first vector stage that needs no new one.
    Arithmetic,
    /// With its operand, which no buffer can hold.
    Early,
    /// With its users: addresses, loads and integers are cheaper to compute there than to keep.
    Late,
    Serial,
    /// A departure that cuts the block.
    First,
    Last,
}

/// What is worth a vector stage of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seeds {
    Calls,
    Arithmetic,
}

pub struct Stages {
    /// For each instruction of the body.
    numbers: Vec<usize>,
    pub lessons: Lessons,
    pub seeds: Vec<Value>,
    /// The groups of instructions that wait for themselves.
    pub recurrences: Vec<Vec<Value>>,
}

impl Stages {
    pub fn find(dependences: &Dependences, seeds: Seeds) -> Option<Stages> {
        let flow = dependences.flow();
        let departures = dependences.survey.exits.open.iter().map(|it| it.branch);
        let late_exits =
            departures.filter(|&it| dependences.function.op(it) == Op::Invoke).collect();
        let mut lessons = Lessons { late_exits, ..Lessons::default() };
        for _ in 0..MOST_ATTEMPTS {
            let mut stages = Stages::attempt(dependences, flow.clone(), lessons, seeds);
            if stages.seeds.is_empty() {
                return None;
            } else if !stages.learn(dependences) {
                let instructions = &dependences.survey.body.instructions;
                let cycles = kosaraju_scc(&dependences.through_memory(flow));
                let cycles = cycles.into_iter().filter(|group| group.len() > 1);
                stages.recurrences = cycles
                    .map(|group| group.iter().map(|it| instructions[it.index()]).collect())
                    .collect();
                return Some(stages);
            }
            lessons = stages.lessons;
        }
        None
    }

    pub fn of(&self, dependences: &Dependences, at: Value) -> usize {
        self.numbers[dependences.node(at).index()]
    }

    fn attempt(
        dependences: &Dependences,
        mut graph: Graph,
        lessons: Lessons,
        seeds: Seeds,
    ) -> Stages {
        let after_writes = dependences.order(&mut graph, &lessons);
        let ends_early = !lessons.late_exits.is_empty()
            || !lessons.validated.is_empty()
            || !dependences.survey.doubts.is_empty();
        let anchor = dependences.anchor(&lessons).filter(|_| ends_early);
        let is_last = reachable(&graph, anchor.map(|it| dependences.node(it)));
        let instruction = |node: NodeIndex| dependences.survey.body.instructions[node.index()];
        let departures = &dependences.survey.exits.open;
        let taste_of = |group: &[NodeIndex]| match *group {
            [node, ..] if is_last[node.index()] => Taste::Last,
            _ if departures.iter().any(|it| group.contains(&dependences.node(it.branch))) => {
                Taste::First
            }
            [node]
                if !graph.contains_edge(node, node)
                    && !after_writes.contains(&instruction(node)) =>
            {
                taste(dependences, instruction(node), seeds)
            }
            _ => Taste::Serial,
        };
        let groups = kosaraju_scc(&graph).into_iter().rev();
        let groups = groups.filter(|group| dependences.needs_stage(instruction(group[0])));
        let groups: Vec<_> = groups.map(|group| (taste_of(&group), group)).collect();
        let seeds = groups.iter().filter(|it| it.0 == Taste::Seed).map(|it| instruction(it.1[0]));
        Stages {
            numbers: number(&graph, &groups),
            lessons,
            seeds: seeds.collect(),
            recurrences: Vec::new(),
        }
    }

    /// Says whether these stages rest on something that does not hold, or that is yet to be secured.
    fn learn(&mut self, dependences: &Dependences) -> bool {
        let stage = |at| self.of(dependences, at);
        let can_cut_at = |at| {
            let precedes =
                |effect| dependences.survey.body.may_precede(dependences.function, effect, at);
            stage(at) == 0
                && !dependences.effects().any(|effect| stage(effect) == 0 && precedes(effect))
        };
        let departures = dependences.survey.exits.open.iter().map(|it| it.branch);
        let late_exits: Vec<_> = departures.filter(|&branch| !can_cut_at(branch)).collect();
        let mut validated = Vec::new();
        let mut tied = Vec::new();
        for (moved, passed) in dependences.conflicts().filter(|it| stage(it.0.at) < stage(it.1.at))
        {
            match dependences.passing(moved, passed, &self.lessons) {
                Passing::Watched if !can_cut_at(moved.at) => tied.push(moved.at),
                Passing::Validated => validated.push(moved.at),
                _ => {}
            }
        }
        let lessons = &mut self.lessons;
        let count = |it: &Lessons| it.late_exits.len() + it.validated.len() + it.tied.len();
        let known = count(lessons);
        lessons.late_exits.extend(late_exits);
        lessons.validated.extend(validated);
        lessons.tied.extend(tied);
        count(lessons) > known
    }
}

/// Of an instruction that does not depend on itself.
fn taste(dependences: &Dependences, at: Value, seeds: Seeds) -> Taste {
    let Dependences { function, context, machine, survey } = *dependences;
    let is_aggregate = |value| {
        function.module.member(function.ty(value), 0).is_some() && !function.ty(value).is_vector()
    };
    if let Some(reference) = survey.references.iter().find(|reference| reference.at == at) {
        let value =
            if reference.writes { function.operands(at).first().copied() } else { Some(at) };
        let streams = reference.path.is_some()
            && reference.step() != Some(0)
            && value.is_some_and(|value| is_packed(function.ty(value)));
        return match (streams, reference.writes) {
            (true, true) => Taste::Arithmetic,
            (true, false) => Taste::Late,
            (false, _) => Taste::Serial,
        };
    }
    let is_rare = function.block_of(at).is_some_and(|block| survey.body.is_rare(function, block));
    match function.op(at) {
        _ if expansion(function, context, machine, at).is_some() => Taste::Seed,
        // The stage's own loop takes it, when its vectors leave off.
        _ if is_rare && is_removable(function, &context.environment, at) => Taste::Arithmetic,
        Op::ExtractValue => Taste::Early,
        _ if is_aggregate(at) || !has_vector_form(function, context, machine, at) => Taste::Serial,
        op if seeds == Seeds::Arithmetic
            && (op.is_float_binary() || op == Op::Call)
            && function.involves_floats(at) =>
        {
            Taste::Seed
        }
        _ if function.involves_floats(at) => Taste::Arithmetic,
        _ => Taste::Late,
    }
}

/// `groups` come after what they depend on.
fn number(graph: &Graph, groups: &[(Taste, Vec<NodeIndex>)]) -> Vec<usize> {
    let mut owners = vec![usize::MAX; graph.node_count()];
    for (index, (_, group)) in groups.iter().enumerate() {
        group.iter().for_each(|node| owners[node.index()] = index);
    }
    let neighbours = |index: usize, direction| {
        let nodes =
            groups[index].1.iter().flat_map(move |&it| graph.neighbors_directed(it, direction));
        nodes.map(|node| owners[node.index()]).filter(move |&other| other != index)
    };
    let earliest = |stages: &[usize], index| {
        neighbours(index, Incoming).map(|it| stages[it]).max().unwrap_or(0)
    };

    // The seeds and the serial parts come as early as they can, and so fix the number of stages.
    let mut stages = vec![0; groups.len()];
    for (index, (taste, _)) in groups.iter().enumerate() {
        let earliest = earliest(&stages, index);
        stages[index] = match taste {
            Taste::Seed => earliest | 1,
            Taste::Serial | Taste::First | Taste::Last => earliest.next_multiple_of(2),
            _ => earliest,
        };
    }
    let mut last = stages.iter().copied().max().unwrap_or(0);
    if groups.iter().any(|group| group.0 == Taste::Last) {
        last = last.next_multiple_of(2);
    }
    let latest = |stages: &[usize], index| {
        neighbours(index, Outgoing).map(|it| stages[it]).min().unwrap_or(last)
    };

    let mut limits = stages.clone();
    for (index, (taste, _)) in groups.iter().enumerate().rev() {
        limits[index] = match taste {
            Taste::Seed | Taste::First => stages[index],
            Taste::Serial => latest(&limits, index) & !1,
            Taste::Last => last,
            _ => latest(&limits, index),
        };
    }
    for (index, (taste, _)) in groups.iter().enumerate() {
        let earliest = earliest(&stages, index);
        stages[index] = match taste {
            Taste::Arithmetic => (earliest | 1).min(limits[index]),
            Taste::Serial => earliest.next_multiple_of(2),
            Taste::Late | Taste::Early => earliest,
            _ => limits[index],
        };
    }
    for (index, (taste, _)) in groups.iter().enumerate().rev() {
        match taste {
            Taste::Late => stages[index] = latest(&stages, index),
            Taste::Serial => stages[index] = latest(&stages, index) & !1,
            _ => {}
        }
    }
    owners.into_iter().map(|owner| stages.get(owner).copied().unwrap_or(0)).collect()
}
