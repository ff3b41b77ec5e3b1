//! All that is known about one loop.

use rustc_hash::FxHashSet;

use super::references::{Reaches, may_stall};
use super::{Body, Evolution, Exits, Overlaps, Reference, Test};
use crate::analysis::objects::{Objects, is_readable};
use crate::ir::{Function, Integer, Op, Value};
use crate::library::Environment;

/// References are compared in pairs.
const MOST_REFERENCES: usize = 512;
/// Beyond this, the number of iterations changes no decision.
const FEW_ITERATIONS: u32 = 256;

pub struct Survey {
    pub body: Body,
    pub evolution: Evolution,
    pub exits: Exits,
    /// In the order of the body. An invariant load is among them.
    pub references: Vec<Reference>,
    /// The instructions that may never hand over to the next one.
    pub stalls: Vec<Value>,
    /// The pairs of instructions that may touch the same byte, with one writing; both ways round.
    conflicts: FxHashSet<(Value, Value)>,
}

impl Survey {
    /// `is_pure` holds for the calls that will become plain code, whatever LLVM thinks of them.
    pub fn new(
        function: &Function,
        environment: &Environment,
        objects: &Objects,
        body: Body,
        is_pure: &dyn Fn(Value) -> bool,
    ) -> Option<Survey> {
        let (reaches, mut references) = Reaches::find(function, environment, &body);
        references.retain(|reference| !is_pure(reference.at));
        if references.len() > MOST_REFERENCES {
            return None;
        }
        let mut conflicts = FxHashSet::default();
        for writer in references.iter().filter(|reference| reference.writes) {
            for other in &references {
                if reaches.may_meet(function, objects, [writer.at, other.at]) {
                    conflicts.extend([(writer.at, other.at), (other.at, writer.at)]);
                }
            }
        }
        let stalls = body.instructions.iter().copied();
        let stalls =
            stalls.filter(|&at| may_stall(function, environment, at) && !is_pure(at)).collect();

        // Every load is taken to be invariant that could be, until that proves untenable.
        let plain = references.iter().filter(|reference| reference.pointer.is_some());
        let mut unchanged: FxHashSet<_> = plain.map(|reference| reference.at).collect();
        let evolution = Evolution::new(function, &body, &|load| unchanged.contains(&load));
        let exits = Exits::default();
        let mut survey = Survey { body, evolution, exits, references, stalls, conflicts };
        for round in 0.. {
            survey.exits = Exits::new(function, &survey.body, &survey.evolution);
            for reference in &mut survey.references {
                reference.path = reference.pointer.and_then(|it| survey.evolution.affine(it));
            }
            let untenable = survey.untenable_loads(function);
            if untenable.is_empty() {
                break;
            }
            unchanged.retain(|load| round < 4 && !untenable.contains(load));
            survey.evolution =
                Evolution::new(function, &survey.body, &|it| unchanged.contains(&it));
        }
        Some(survey)
    }

    /// Whether the two may touch the same byte, in any two iterations, and one of them writes.
    pub fn may_conflict(&self, first: &Reference, second: &Reference) -> bool {
        self.conflicts.contains(&(first.at, second.at))
    }

    pub fn writers(&self) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(|reference| reference.writes)
    }

    /// The loads that are made once, before the loop.
    pub fn invariant_loads(&self) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(|reference| self.evolution.is_invariant(reference.at))
    }

    /// What must be checked at run time for the invariant loads to be so.
    pub fn overlaps(&self) -> Overlaps {
        let mut overlaps = Overlaps::default();
        for load in self.invariant_loads() {
            for writer in self.writers().filter(|writer| self.may_conflict(load, writer)) {
                let is_checkable = overlaps.keep_apart(load, writer);
                debug_assert!(is_checkable, "an untenable load was kept");
            }
        }
        overlaps
    }

    /// Whether an iteration that has begun, and passes its counted tests, surely runs `at`.
    pub fn is_certain(&self, function: &Function, at: Value) -> bool {
        let departures = self.exits.open.iter().map(|departure| departure.branch);
        let mut stops = departures.chain(self.stalls.iter().copied());
        function.block_of(at).is_some_and(|block| self.body.always_runs(block))
            && !stops.any(|stop| self.body.may_precede(function, stop, at))
    }

    pub fn is_readable(&self, function: &Function, reference: &Reference) -> bool {
        let size = reference.size + reference.offset as u64;
        reference.pointer.is_some_and(|pointer| is_readable(function, pointer, size))
    }

    /// How often the loop can run, if constants say that it is seldom.
    pub fn most_iterations(&self, function: &Function) -> Option<u32> {
        let bounds = self.exits.counted.iter().filter_map(|(branch, test)| {
            let Test::Bound { path, predicate, limit, .. } = test else { return None };
            function.block_of(*branch).filter(|&block| self.body.always_runs(block))?;
            let limit = function.as_int(*limit)?;
            let mut value = i128::from(path.start.constant);
            for &(term, factor) in &path.start.terms {
                value = value
                    .wrapping_add(self.constant_start(function, term)?.wrapping_mul(factor.into()));
            }
            let step = i128::from(path.step?);
            let stays = |it: u32| {
                let moving = value.wrapping_add(step * i128::from(it));
                predicate.holds(Integer::new(limit.width(), moving as u128), limit)
            };
            (0..FEW_ITERATIONS).find(|&it| !stays(it)).map(|last| last + 1)
        });
        bounds.min()
    }

    fn constant_start(&self, function: &Function, phi: Value) -> Option<i128> {
        let is_carried = self.body.is_carried(function, phi);
        let entries =
            is_carried.then(|| function.incoming(phi))?.filter(|it| it.1 != self.body.latch);
        let mut starts = entries.map(|(start, _)| start);
        let start = starts.next().filter(|&first| starts.all(|other| other == first))?;
        Some(function.as_int(start)?.signed())
    }

    /// The invariant loads that a write may change unseen, or that might fault before the loop.
    fn untenable_loads(&self, function: &Function) -> FxHashSet<Value> {
        let stale = self.stale_values(function);
        let stale_tests = self.exits.counted.iter().filter(|(_, test)| match test {
            Test::Invariant { condition, .. } => stale.contains(condition),
            Test::Bound { moving, limit, .. } => stale.contains(moving) || stale.contains(limit),
        });
        let stale_tests: Vec<_> = stale_tests.map(|&(branch, _)| branch).collect();
        let is_tenable = |load: &Reference| {
            let is_reached = self.is_certain(function, load.at)
                && !stale.contains(&function.operand(load.at, 0))
                && !stale_tests.iter().any(|&test| self.body.may_precede(function, test, load.at));
            let mut writers = self.writers().filter(|writer| self.may_conflict(load, writer));
            (is_reached || self.is_readable(function, load))
                && writers.all(|writer| Overlaps::default().keep_apart(load, writer))
        };
        self.invariant_loads().filter(|load| !is_tenable(load)).map(|load| load.at).collect()
    }

    /// What may be wrong if it is computed before the first iteration's own writes.
    fn stale_values(&self, function: &Function) -> FxHashSet<Value> {
        let is_overwritten = |load: &&Reference| {
            let mut writers = self.writers().filter(|writer| self.may_conflict(load, writer));
            writers.any(|writer| self.body.may_precede(function, writer.at, load.at))
        };
        let mut stale: FxHashSet<_> =
            self.invariant_loads().filter(is_overwritten).map(|load| load.at).collect();
        for &at in &self.body.instructions {
            let is_start = function.op(at) == Op::Phi && self.body.is_carried(function, at);
            if !is_start && function.operands(at).iter().any(|operand| stale.contains(operand)) {
                stale.insert(at);
            }
        }
        stale
    }
}
