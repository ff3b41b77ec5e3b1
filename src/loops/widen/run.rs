//! Writes the loops that run a plan: a main one of wide chunks, and a tail of narrow ones.

use super::Plan;
use super::chunk::Chunk;
use super::cost::Stretch;
use super::totals::Totals;
use crate::analysis::loops::Survey;
use crate::ir::{Block, Function, IntPredicate, Op, Value};
use crate::loops::code::{Code, Variable};
use crate::loops::gate::{Gate, Repairs, room_in_page};
use crate::loops::{Site, hints};
use crate::target::allow_vector_width;

struct Run<'a> {
    plan: &'a Plan,
    gate: &'a Gate<'a>,
    /// The number of iterations that have run.
    done: Variable,
    stop: Block,
}

impl Plan {
    pub fn carry_out(
        &self,
        function: &mut Function,
        site: &Site,
        survey: &Survey,
        repairs: &mut Repairs,
    ) {
        allow_vector_width(function, self.machine.vector_bits);
        let code = &mut Code::before(function, site.back_edge);
        let gate = Gate::open(code, survey, &site.blocks, &self.machine, &self.terms);
        let mut totals = Totals::start(code, self, &gate);
        let none = code.number(0);
        let run =
            Run { plan: self, gate: &gate, done: code.variable_from(none), stop: code.block() };

        let stretches = self.shape.stretches();
        let mut rest = &stretches[..];
        // A short run then pays neither for starting the wide totals nor for merging them.
        if totals.are_wide() && self.graph.leaves.is_empty() {
            let is_long = code.compare(IntPredicate::Uge, gate.count, rest[0].lanes.into());
            code.when(is_long, |code| {
                run.align(code, &totals);
                run.stretches(code, &totals, if totals.rotate() { rest } else { &rest[..1] });
                totals.narrow(code);
            });
            rest = &rest[1..];
        } else {
            run.align(code, &totals);
        }
        run.stretches(code, &totals, rest);
        code.jump(run.stop);

        code.enter(run.stop);
        let done = code.get(run.done);
        if !self.graph.leaves.is_empty() || !self.shape.masks_tail {
            let has_run = code.compare(IntPredicate::Ne, done, 0);
            code.require(has_run, gate.pause);
        }
        totals.finish(code);
        gate.close(code, done, repairs);
    }
}

impl Run<'_> {
    fn align(&self, code: &mut Code, totals: &Totals) {
        let Some(alignment) = &self.plan.alignment else { return };
        alignment.when_needed(code, self.gate, |code, count| {
            let lanes = self.plan.shape.lanes;
            let first = code.number(0);
            totals.lend(code, lanes, Some(count), |code, carried| {
                let mut chunk = Chunk::new(self.plan, self.gate, lanes, first, carried);
                chunk.limit_to(code, count);
                chunk.write(code, self.stop);
            });
            code.set(self.done, count);
        });
    }

    fn stretches(&self, code: &mut Code, totals: &Totals, stretches: &[Stretch]) {
        let stops_at_pages = !self.plan.schedule.early_loads.is_empty();
        let mut main = None;
        for &Stretch { lanes, is_partial, most_chunks } in stretches {
            let start = code.fall_into_block();
            let main = *main.get_or_insert(start);
            let end = self.end_of_pages(code);
            let head = code.fall_into_block();
            let after = code.block();
            let index = code.get(self.done);
            let mut count = code.binary(Op::Sub, end, index);
            let fits =
                code.compare(IntPredicate::Uge, count, if is_partial { 1 } else { lanes.into() });
            let test = code.require(fits, after);
            // LLVM would otherwise spill in the main loop to make room for the tail.
            if let Some(most) = most_chunks {
                code.set_branch_weights(test, most, 2);
            }

            let is_last = most_chunks == Some(1) && !stops_at_pages;
            let full = code.number(lanes.into());
            if !(is_last && is_partial) {
                count = if is_partial { code.least(count, full) } else { full };
            }
            totals.lend(code, lanes, None, |code, carried| {
                let mut chunk = Chunk::new(self.plan, self.gate, lanes, index, carried);
                if is_partial {
                    chunk.limit_to(code, count);
                }
                chunk.write(code, self.stop);
            });
            let index = code.binary(Op::Add, index, count);
            code.set(self.done, index);
            if is_last {
                code.jump(after);
            } else {
                // Past the end of a page there is room for wide chunks again.
                let back_edge = code.jump(if stops_at_pages && is_partial { main } else { head });
                let may_unroll = most_chunks.is_none()
                    && self.gate.survey.most_iterations(code).is_some_and(|it| it <= 4 * lanes);
                let rolled = [hints::FINISHED[0], r#"!{!"llvm.loop.unroll.disable"}"#];
                let properties = if may_unroll { hints::FINISHED } else { rolled };
                self.gate.describe(code, back_edge, &properties);
            }
            code.enter(after);
        }
    }

    /// The iteration at which what is loaded ahead of an exit would reach another page, or the last.
    fn end_of_pages(&self, code: &mut Code) -> Value {
        let index = code.get(self.done);
        let mut count = code.binary(Op::Sub, self.gate.count, index);
        for group in &self.plan.load_groups {
            if group.members.iter().any(|member| self.plan.schedule.early_loads.contains(&member.0))
            {
                let leader = &self.plan.graph.loads[group.members[0].0].reference;
                let address = self.gate.address_in(code, leader, index);
                let step = leader.step().expect("a strided load");
                let room = room_in_page(
                    code,
                    address,
                    step,
                    i64::from(group.extent()) * leader.size as i64,
                );
                count = code.least(count, room);
            }
        }
        code.binary(Op::Add, index, count)
    }
}
