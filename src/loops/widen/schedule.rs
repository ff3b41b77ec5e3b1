//! The order in which a chunk computes its nodes, and what that order reads ahead of an exit.

use super::carried::Roles;
use super::graph::{Form, Graph, Id, Kind};
use crate::ir::Function;
use crate::loops::obstacle::{Cause, Obstacle};

#[derive(Clone, Copy)]
pub enum Task {
    Compute(Id),
    Leave(Id),
}

impl Task {
    pub fn node(self) -> Option<Id> {
        match self {
            Task::Compute(id) => Some(id),
            Task::Leave(_) => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Unseen,
    Open,
    Done,
}

pub struct Schedule {
    pub tasks: Vec<Task>,
    marks: Vec<Mark>,
    /// The loads that a lane makes before it knows that no earlier lane exits.
    pub early_loads: Vec<usize>,
}

impl Schedule {
    /// Only what an exit needs is computed ahead of it.
    pub fn new(function: &Function, graph: &Graph, roles: &Roles) -> Result<Schedule, Obstacle> {
        let marks = vec![Mark::Unseen; graph.nodes.len()];
        let mut schedule = Schedule { tasks: Vec::new(), marks, early_loads: Vec::new() };
        let mut ahead_of_exits = 0;
        for leave in &graph.leaves {
            let start = schedule.tasks.len();
            schedule.compute_all(graph, roles, [leave.mask])?;
            // A delayed value can pull in what comes later in the iteration.
            let is_later = |id: Id| id >= leave.before && may_fault(function, graph, id);
            if schedule.nodes_from(start).any(is_later) {
                return Err(Cause::Exit.at(leave.origin));
            }
            schedule.tasks.push(Task::Leave(leave.mask));
            if leave.is_exit {
                ahead_of_exits = schedule.tasks.len();
            }
        }
        for task in &schedule.tasks[..ahead_of_exits] {
            match *task {
                Task::Compute(id) if may_fault(function, graph, id) => {
                    schedule.early_loads.extend(early_load(graph, id)?);
                }
                _ => {}
            }
        }
        let copies = |index: &usize| roles.copies.iter().any(|copy| copy.0 == *index);
        let nexts =
            (0..graph.carried.len()).filter(|it| !copies(it)).map(|it| graph.carried[it].next);
        schedule.compute_all(graph, roles, graph.effects().chain(nexts))?;
        Ok(schedule)
    }

    pub fn is_used(&self, id: Id) -> bool {
        self.marks[id.0] == Mark::Done
    }

    pub fn nodes_from(&self, start: usize) -> impl Iterator<Item = Id> {
        self.tasks[start..].iter().filter_map(|task| task.node())
    }

    /// In the order of the program, which keeps together what runs under one condition.
    fn compute_all(
        &mut self,
        graph: &Graph,
        roles: &Roles,
        results: impl IntoIterator<Item = Id>,
    ) -> Result<(), Obstacle> {
        let start = self.tasks.len();
        results.into_iter().try_for_each(|result| self.compute(graph, roles, result))?;
        let mut needed: Vec<_> = self.nodes_from(start).collect();
        needed.sort_unstable_by_key(|&id| (!graph.is_uniform(id), id));
        self.tasks.truncate(start);
        needed.iter().for_each(|id| self.marks[id.0] = Mark::Unseen);
        needed.into_iter().try_for_each(|id| self.compute(graph, roles, id))
    }

    fn compute(&mut self, graph: &Graph, roles: &Roles, root: Id) -> Result<(), Obstacle> {
        let mut stack = vec![(root, false)];
        while let Some((id, is_ready)) = stack.pop() {
            match self.marks[id.0] {
                _ if is_ready => {
                    self.marks[id.0] = Mark::Done;
                    self.tasks.push(Task::Compute(id));
                }
                Mark::Done => {}
                Mark::Open => return Err(Cause::Carried.at(graph[id].origin)),
                Mark::Unseen => {
                    self.marks[id.0] = Mark::Open;
                    stack.push((id, true));
                    stack.extend(
                        (graph[id].guard != Graph::YES).then_some((graph[id].guard, false)),
                    );
                    stack.extend(graph[id].inputs.iter().rev().map(|&input| (input, false)));
                    if let Kind::Carried(index) = graph[id].kind
                        && roles.delayed.contains(&index)
                    {
                        stack.push((graph.carried[index].next, false));
                    }
                }
            }
        }
        Ok(())
    }
}

fn may_fault(function: &Function, graph: &Graph, id: Id) -> bool {
    match graph[id].kind {
        Kind::Op(op) if op.is_int_division() => function.may_fail_to_divide(graph[id].origin),
        kind => matches!(kind, Kind::Load(_)),
    }
}

/// The first lane's load is one that the loop makes, so the others are safe within its page.
fn early_load(graph: &Graph, id: Id) -> Result<Option<usize>, Obstacle> {
    if let Kind::Load(index) = graph[id].kind
        && let load = &graph.loads[index]
        && load.mask == Graph::YES
    {
        match load.form {
            Form::Uniform => return Ok(None),
            Form::Strided(_) if load.reference.step() > Some(0) => return Ok(Some(index)),
            _ => {}
        }
    }
    Err(Cause::Exit.at(graph[id].origin))
}
