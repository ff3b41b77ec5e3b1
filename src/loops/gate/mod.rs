//! The way into a faster version of a loop, and back out.
//!
//! The original loop stays. The gate before it counts the iterations and checks what the analysis
//! assumed. The faster version then runs as many whole iterations as it can, and the original goes
//! on from there: it takes every exit that data decide, and every rare path. After a few
//! iterations it may return to the gate.

mod checks;
mod count;
mod repairs;
mod snapshot;

pub use checks::{Bounded, room_in_page};
pub use repairs::{Repairs, used_outside};
pub use snapshot::Snapshot;

use super::code::{Code, Variable};
use super::hints;
use super::machine::Machine;
use crate::analysis::loops::{Overlaps, Reference, Survey};
use crate::ir::{Block, Function, IntPredicate, Intrinsic, Op, Value};

/// A search often ends at once, so the original runs these first.
const WARM_UP: i64 = 4;

/// What a faster version asks of its gate.
pub struct Terms {
    pub overlaps: Overlaps,
    pub bounded: Vec<Bounded>,
    /// The most iterations that it runs out of order.
    pub window: u32,
    /// The iterations among which the original finds what has stopped it.
    pub shortest_pause: u32,
    /// With fewer iterations the original is faster.
    pub fewest: i64,
    pub most: Option<i64>,
    /// How many iterations before the last are left to the original too. `None` if it may run all.
    pub spared: Option<i64>,
    /// Whether it can stop early, and is then worth returning to.
    pub pauses: bool,
    pub warms_up: bool,
    /// Whether it computes floating-point values that the original would not.
    pub speculates: bool,
    /// Whether LLVM is still to vectorize the original.
    pub shares_with_llvm: bool,
}

impl Terms {
    /// Roughly, the instructions that the checks take.
    pub fn cost(overlaps: &Overlaps, survey: &Survey, speculates: bool) -> usize {
        5 * overlaps.checks().len()
            + 5 * checks::widenings(survey).len()
            + 5 * survey.exits.counted.len().saturating_sub(1)
            + 20 * usize::from(speculates)
    }
}

pub struct Gate<'a> {
    pub survey: &'a Survey,
    blocks: &'a [Block],
    pub first: Snapshot,
    second: Snapshot,
    last: Snapshot,
    /// The iterations that the faster version may run; at least 1.
    pub count: Value,
    /// What the phis of the header are when the original goes on.
    state: Vec<(Value, Variable)>,
    /// Where the original takes over for good, and where it does so for a while.
    pub give_up: Block,
    pub pause: Block,
    pause_length: Variable,
    shortest_pause: i64,
    /// The iterations until the original returns to the gate, and where that starts.
    way_back: Option<(Variable, Block)>,
    finish: Option<Finish>,
    locations: Vec<String>,
}

/// How the faster version can run the last iteration too.
struct Finish {
    /// Whether the loop ends after `count` iterations.
    ends: Value,
    exit: Block,
    results: Vec<Outcome>,
}

/// A value of the last iteration: a predictable one, or what `carrier` would take next.
struct Outcome {
    value: Value,
    carrier: Option<Value>,
}

impl<'a> Gate<'a> {
    /// `blocks` are all of the loop's. Leaves `code` where the faster version goes.
    pub fn open(
        code: &mut Code,
        survey: &'a Survey,
        blocks: &'a [Block],
        machine: &Machine,
        terms: &Terms,
    ) -> Gate<'a> {
        let body = &survey.body;
        let back_edge = code.terminator(body.latch).expect("a latch");
        let results = results(code, survey, blocks).filter(|_| terms.spared.is_none());
        let exit = code.successors(body.latch).find(|&to| to != body.header);
        let state = divert_entries(code, body.header, body.latch);
        let shortest_pause = i64::from(terms.shortest_pause);
        let pause_length = code.number(shortest_pause);
        let pause_length = code.variable_from(pause_length);
        let [resume, give_up, pause, start] = [(); 4].map(|()| code.block());
        let warm_up = code.number(WARM_UP);
        let countdown = code.variable_from(warm_up);
        code.jump(if terms.warms_up && terms.pauses { resume } else { start });

        code.enter(give_up);
        let never = code.number(0);
        code.set(countdown, never);
        code.jump(resume);

        // Each pause in a row is twice as long, so that fruitless returns cost next to nothing.
        code.enter(pause);
        let length = code.get(pause_length);
        code.set(countdown, length);
        let doubled = code.with(Op::Shl, length, 1);
        code.set(pause_length, doubled);
        code.jump(resume);

        code.enter(resume);
        for &(phi, variable) in &state {
            let next = body.next_of(code, phi);
            let operands = [code.get(variable), code.label(resume), next, code.label(body.latch)];
            code.set_operands(phi, &operands);
        }
        code.jump(body.header);

        let locations = hints::locations(code, back_edge);
        let properties = match terms.shares_with_llvm {
            true => [&hints::properties(code, back_edge)[..], &[hints::SHORT]].concat(),
            false => [&locations[..], &hints::FINISHED].concat(),
        };
        hints::set_properties(code, back_edge, &properties);

        code.enter(start);
        let mut gate = Gate {
            survey,
            blocks,
            first: Snapshot::default(),
            second: Snapshot::default(),
            last: Snapshot::default(),
            count: never,
            state,
            give_up,
            pause,
            pause_length,
            shortest_pause,
            way_back: terms.pauses.then_some((countdown, start)),
            finish: results.zip(exit).map(|(results, exit)| Finish { ends: never, exit, results }),
            locations: locations.into_iter().map(str::to_owned).collect(),
        };
        gate.compute_first(code);
        gate.count_and_check(code, machine, terms);
        gate
    }

    fn compute_first(&mut self, code: &mut Code) {
        let survey = self.survey;
        for &(phi, variable) in &self.state {
            self.first.define(phi, code.get(variable));
        }
        let mut tests = survey.exits.counted.iter().peekable();
        for &at in &survey.body.instructions {
            if survey.evolution.is_predictable(at) && !survey.body.is_carried(code, at) {
                self.first.compute(code, survey, at);
            }
            // An invariant load may be safe only behind these.
            while let Some((_, test)) = tests.next_if(|(branch, _)| *branch == at) {
                if code.block_of(at) != Some(survey.body.latch) {
                    let passes = count::passes(code, test, &self.first);
                    code.require(passes, self.give_up);
                }
            }
        }
    }

    fn count_and_check(&mut self, code: &mut Code, machine: &Machine, terms: &Terms) {
        let survey = self.survey;
        let counted = &survey.exits.counted;
        let is_at_latch = |code: &Code, branch| code.block_of(branch) == Some(survey.body.latch);
        let one = code.number(1);
        self.second = self.first.later(code, survey, one);
        let most = checks::most_iterations(survey, &terms.overlaps);
        let most = most.into_iter().chain(terms.most).min();
        let mut counts = Vec::from_iter(most.map(|most| code.number(most)));
        for (branch, test) in counted {
            let passing = count::passing(code, test, &self.first, &self.second);
            let is_run_whole = self.finish.is_some() && is_at_latch(code, *branch);
            counts.push(code.with(Op::Add, passing, is_run_whole.into()));
        }
        let least = counts.into_iter().reduce(|left, right| code.least(left, right));
        self.count = least.unwrap_or_else(|| code.number(i64::MAX));
        if let Some(spared) = terms.spared {
            let spared = code.number(spared);
            self.count = code.call_intrinsic(Intrinsic::USubSat, &[self.count, spared]);
        }
        let is_long = code.compare(IntPredicate::Uge, self.count, terms.fewest.max(1));
        code.require(is_long, self.give_up);

        let last_index = code.with(Op::Sub, self.count, 1);
        self.last = self.first.later(code, survey, last_index);
        let span =
            checks::Span { first: &self.first, second: &self.second, last: &self.last, last_index };
        let mut conditions = checks::conditions(code, survey, &terms.overlaps, terms.window, &span);
        conditions.extend(terms.bounded.iter().flat_map(|it| it.conditions(code, &span)));
        conditions.extend(terms.speculates.then(|| checks::traps_are_off(code, machine)));
        let frozen: Vec<_> = conditions.into_iter().map(|it| code.freeze(it)).collect();
        if let Some(all) = frozen.into_iter().reduce(|a, b| code.binary(Op::And, a, b)) {
            code.expect(all, self.give_up);
        }

        if let Some(finish) = &mut self.finish {
            let is_exact =
                most.is_none() && matches!(&counted[..], [(_, it)] if count::is_exact(it));
            let mut goes_on = code.truth(!is_exact);
            for (branch, test) in counted {
                if is_at_latch(code, *branch) {
                    let passes = count::passes(code, test, &self.last);
                    goes_on = code.binary(Op::And, goes_on, passes);
                }
            }
            finish.ends = code.not(goes_on);
        }
    }

    /// By how much an affine value advances, in its own width.
    pub fn step(&self, code: &mut Code, value: Value) -> Value {
        let start = self.first.number(code, value);
        match self.survey.evolution.affine(value).and_then(|path| path.step) {
            Some(step) => {
                let ty = code.ty(start);
                code.int_constant(ty, step.into())
            }
            None => {
                let next = self.second.number(code, value);
                code.binary(Op::Sub, next, start)
            }
        }
    }

    /// An affine value in the iteration of this number.
    pub fn value_in(&self, code: &mut Code, value: Value, iteration: Value) -> Value {
        let step = self.step(code, value);
        code.stepped(self.first.get(value), step, iteration)
    }

    /// Where `reference` starts in the iteration of this number.
    pub fn address_in(&self, code: &mut Code, reference: &Reference, iteration: Value) -> Value {
        let pointer = self.value_in(code, reference.pointer.expect("a plain access"), iteration);
        code.offset(pointer, reference.offset)
    }

    /// Whether `size` bytes at `pointers` are among those that `store` spans in the iteration
    /// `start` and so many `further` ones. `pointers` may be a vector.
    pub fn meets(
        &self,
        code: &mut Code,
        store: &Reference,
        start: Value,
        further: Value,
        pointers: Value,
        size: u64,
    ) -> Value {
        let step = store.step().expect("a known step");
        let lowest = if step < 0 { code.binary(Op::Add, start, further) } else { start };
        let lowest = self.address_in(code, store, lowest);
        let low = code.offset(lowest, 1 - size as i64);
        let low = code.as_number(low);
        // The address of a store that is never made may be poison. A frozen result would keep an
        // inner loop from counting this test.
        let low = code.freeze(low);
        let width = code.with(Op::Mul, further, step.wrapping_abs());
        let width = code.with(Op::Add, width, (store.size + size) as i64 - 1);
        let addresses = code.as_number(pointers);
        let shape = code.ty(addresses);
        let [low, width] = [low, width].map(|scalar| code.splat(shape, scalar));
        let distances = code.binary(Op::Sub, addresses, low);
        code.icmp(IntPredicate::Ult, distances, width)
    }

    /// Goes to `otherwise` unless what the survey doubts is still as it was at first.
    pub fn check_doubts(&self, code: &mut Code, otherwise: Block) {
        for &doubt in &self.survey.doubts {
            let now = match code.op(doubt) {
                Op::Phi => code.get(self.state_of(doubt)),
                _ => {
                    let address = self.first.get(code.operand(doubt, 0));
                    code.speculate(doubt, &[address])
                }
            };
            let is_same = code.icmp(IntPredicate::Eq, now, self.first.get(doubt));
            let is_same = code.freeze(is_same);
            code.expect(is_same, otherwise);
        }
    }

    /// The faster version keeps this up to date, for each phi that is not predictable.
    pub fn state_of(&self, phi: Value) -> Variable {
        self.state.iter().find(|it| it.0 == phi).expect("a phi of the header").1
    }

    /// Gives the back edge of a new loop the original's place in the source, and `properties`.
    pub fn describe(&self, code: &mut Code, back_edge: Value, properties: &[&str]) {
        let locations = self.locations.iter().map(String::as_str);
        let all: Vec<_> = locations.chain(properties.iter().copied()).collect();
        hints::set_properties(code, back_edge, &all);
    }

    /// Ends the faster version, which has run `done` iterations.
    pub fn close(self, code: &mut Code, done: Value, repairs: &mut Repairs) {
        let body = &self.survey.body;
        if let Some(finish) = &self.finish {
            let onward = code.block();
            let has_run_all = code.icmp(IntPredicate::Eq, done, self.count);
            let has_ended = code.binary(Op::And, has_run_all, finish.ends);
            code.require(has_ended, onward);
            repairs.begin(self.blocks);
            for result in &finish.results {
                let value = match result.carrier {
                    Some(phi) => code.get(self.state_of(phi)),
                    None => self.last.get(result.value),
                };
                repairs.set(code, result.value, value);
            }
            let from = code.current_block();
            Repairs::add_edge(code, finish.exit, body.latch, from);
            code.jump(finish.exit);
            code.enter(onward);
        }
        for (phi, step) in &self.survey.evolution.inductions {
            let value = self.first.induction(code, *phi, step, done);
            code.set(self.state_of(*phi), value);
        }
        let was_worthwhile = code.compare(IntPredicate::Uge, done, 2 * self.shortest_pause);
        let shortest = code.number(self.shortest_pause);
        let length = code.get(self.pause_length);
        let length = code.select(was_worthwhile, shortest, length);
        code.set(self.pause_length, length);
        code.jump(self.pause);
        if let Some((countdown, start)) = self.way_back {
            add_return(code, self.survey, &self.state, countdown, start);
        }
    }
}

/// What the code after the latch's exit uses, if a faster version can supply it all.
fn results(function: &Function, survey: &Survey, blocks: &[Block]) -> Option<Vec<Outcome>> {
    let body = &survey.body;
    let is_at_latch = |branch| function.block_of(branch) == Some(body.latch);
    survey.exits.counted.iter().find(|(branch, _)| is_at_latch(*branch))?;
    let outcomes = used_outside(function, blocks, &[body.latch]).into_iter().map(|value| {
        if body.order_of(value).is_some() && survey.evolution.is_predictable(value) {
            return Some(Outcome { value, carrier: None });
        }
        let phi = function.phis(body.header).find(|&phi| body.next_of(function, phi) == value)?;
        (!survey.evolution.is_predictable(phi)).then_some(Outcome { value, carrier: Some(phi) })
    });
    outcomes.collect()
}

/// Leads the edges into the loop to a new block, where the values of the header's phis go into
/// variables. Leaves `code` there.
fn divert_entries(code: &mut Code, header: Block, latch: Block) -> Vec<(Value, Variable)> {
    let entries: Vec<_> = code.predecessors(header).filter(|&from| from != latch).collect();
    code.enter(entries[0]);
    let entrance = code.block();
    for &from in &entries {
        retarget(code, from, header, entrance);
    }
    code.enter(entrance);
    let phis: Vec<_> = code.phis(header).collect();
    let mut starts = Vec::new();
    for &phi in &phis {
        let incoming: Vec<_> = code.incoming(phi).filter(|&(_, from)| from != latch).collect();
        let ty = code.ty(phi);
        starts.push(code.phi(ty, &incoming));
    }
    phis.into_iter().zip(starts).map(|(phi, start)| (phi, code.variable_from(start))).collect()
}

fn retarget(function: &mut Function, from: Block, old: Block, new: Block) {
    let branch = function.terminator(from).expect("a block with successors");
    for index in 0..function.operands(branch).len() {
        if function.operand(branch, index) == function.label(old) {
            function.set_operand(branch, index, function.label(new));
        }
    }
}

/// Makes the original go back to `start` when `countdown` runs out.
fn add_return(
    code: &mut Code,
    survey: &Survey,
    state: &[(Value, Variable)],
    countdown: Variable,
    start: Block,
) {
    let body = &survey.body;
    code.enter(body.latch);
    let again = code.block();
    retarget(code, body.latch, body.header, again);
    code.enter(again);
    let left = code.get(countdown);
    let left = code.with(Op::Sub, left, 1);
    code.set(countdown, left);
    let is_over = code.compare(IntPredicate::Eq, left, 0);
    let back_edge = code.require(is_over, body.header);
    for &(phi, variable) in state {
        let next = body.next_of(code, phi);
        code.set(variable, next);
    }
    code.jump(start);
    code.redirect_phis(body.header, body.latch, again);
    let old = code.terminator(body.latch).expect("a latch");
    let properties = code.attachments(old).get("llvm.loop");
    code.set_attachment(old, "llvm.loop", None);
    code.set_attachment(back_edge, "llvm.loop", properties);
}
