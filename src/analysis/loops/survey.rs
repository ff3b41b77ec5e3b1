//! All that is known about one loop.

use rustc_hash::FxHashSet;

use super::references::{Reaches, may_stall};
use super::{Body, Evolution, Exits, Overlaps, Reference, Test, sweep};
use crate::analysis::objects::{Objects, is_readable};
use crate::ir::{Function, Integer, Op, Type, Value};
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
    /// Loads and phis that are invariant only for as long as each iteration, before it has any
    /// effect, finds them unchanged.
    pub doubts: Vec<Value>,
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

        let evolution = Evolution::default();
        let exits = Exits::default();
        let mut survey =
            Survey { body, evolution, exits, references, stalls, doubts: Vec::new(), conflicts };
        survey.settle(function, false);
        Some(survey)
    }

    /// Takes for invariant what only an unknown write could change, such as the start of a vector
    /// beside an opaque call. `None` if there is no such thing.
    pub fn with_doubts(mut self, function: &Function) -> Option<Survey> {
        self.writers().next()?;
        let phis =
            function.phis(self.body.header).filter(|&phi| self.is_only_reloaded(function, phi));
        self.doubts = phis.collect();
        self.settle(function, true);
        let is_doubted =
            |load: &&Reference| self.writers_of(load).any(|writer| writer.path.is_none());
        let loads: Vec<_> = self.invariant_loads().filter(is_doubted).map(|load| load.at).collect();
        self.doubts.extend(loads);
        (!self.doubts.is_empty()).then_some(self)
    }

    fn is_only_reloaded(&self, function: &Function, phi: Value) -> bool {
        let mut sources = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![phi];
        while let Some(value) = pending.pop() {
            match function.op(value) {
                _ if !seen.insert(value) => {}
                _ if self.body.is_carried(function, value) => {
                    pending.push(self.body.next_of(function, value))
                }
                Op::Phi if self.body.order_of(value).is_some() => {
                    pending.extend(self.body.incoming(function, value).map(|(source, _)| source));
                }
                _ => sources.push(value),
            }
        }
        let is_reloaded = |source| {
            let load = self.references.iter().find(|it| it.at == source && it.step() == Some(0));
            load.is_some_and(|load| !self.writers().any(|writer| writer.coincides_with(load)))
        };
        function.ty(phi) == Type::PTR
            && !self.evolution.is_predictable(phi)
            && sources.into_iter().all(is_reloaded)
    }

    /// Every load is taken to be invariant that could be, until that proves untenable.
    fn settle(&mut self, function: &Function, may_doubt: bool) {
        let plain = self.references.iter().filter(|reference| reference.pointer.is_some());
        let mut unchanged: FxHashSet<_> =
            plain.map(|it| it.at).chain(self.doubts.iter().copied()).collect();
        for round in 0.. {
            self.evolution = Evolution::new(function, &self.body, &|it| unchanged.contains(&it));
            self.exits = Exits::new(function, &self.body, &self.evolution);
            for reference in &mut self.references {
                reference.sweep = None;
                reference.path = reference.pointer.and_then(|it| self.evolution.affine(it));
            }
            let untenable = self.untenable_loads(function, may_doubt);
            if untenable.is_empty() {
                break;
            }
            unchanged.retain(|it| self.doubts.contains(it) || round < 4 && !untenable.contains(it));
        }
        if !self.conflicts.is_empty() {
            sweep::find(function, &self.body, &self.evolution, &mut self.references);
        }
    }

    /// Whether the two may touch the same byte, in any two iterations, and one of them writes.
    pub fn may_conflict(&self, first: &Reference, second: &Reference) -> bool {
        self.conflicts.contains(&(first.at, second.at))
    }

    pub fn writers(&self) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(|reference| reference.writes)
    }

    fn writers_of(&self, load: &Reference) -> impl Iterator<Item = &Reference> {
        self.writers().filter(|writer| self.may_conflict(load, writer))
    }

    /// The loads that are made once, before the loop.
    pub fn invariant_loads(&self) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(|reference| self.evolution.is_invariant(reference.at))
    }

    /// What must be checked at run time for the invariant loads to be so.
    pub fn overlaps(&self) -> Overlaps {
        let mut overlaps = Overlaps::default();
        for load in self.invariant_loads().filter(|load| !self.doubts.contains(&load.at)) {
            for writer in self.writers_of(load) {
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
        let start =
            self.body.is_carried(function, phi).then(|| self.body.start_of(function, phi))??;
        Some(function.as_int(start)?.signed())
    }

    /// The invariant loads that a write may change unseen, or that might fault before the loop.
    fn untenable_loads(&self, function: &Function, may_doubt: bool) -> FxHashSet<Value> {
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
            let can_be_doubted = may_doubt
                && matches!(function.ty(load.at), Type::PTR | Type::I32 | Type::I64)
                && !stale.contains(&load.at);
            let is_harmless = |writer: &Reference| match writer.path {
                Some(_) => Overlaps::default().keep_apart(load, writer),
                None => can_be_doubted,
            };
            (is_reached || self.is_readable(function, load))
                && self.writers_of(load).all(is_harmless)
        };
        self.invariant_loads().filter(|load| !is_tenable(load)).map(|load| load.at).collect()
    }

    /// What may be wrong if it is computed before the first iteration's own writes.
    fn stale_values(&self, function: &Function) -> FxHashSet<Value> {
        let is_overwritten = |load: &&Reference| {
            self.writers_of(load).any(|writer| self.body.may_precede(function, writer.at, load.at))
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
