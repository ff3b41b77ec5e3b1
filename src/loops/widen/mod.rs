//! Vectorizes an innermost loop.
//!
//! [`read`] turns the body into a [`graph`], [`carried`] finds its sums and extremes, [`schedule`]
//! orders it, and [`cost`] chooses the width. A main loop then runs wide [`chunk`]s, and a second
//! one the rest. A chunk has no effect until it knows that the original would run all of it.

mod access;
mod alignment;
mod carried;
mod chunk;
mod compensated;
mod cost;
mod division;
mod extremum;
mod graph;
mod memory;
mod read;
mod rival;
mod schedule;
mod totals;

use alignment::Alignment;
use carried::{Merge, Roles};
use chunk::Chunk;
use cost::{Costs, Shape};
use graph::{Form, Graph, Home, Kind};
use memory::Group;
use schedule::Schedule;
use totals::Totals;

use super::Site;
use super::code::Code;
use super::gate::{Gate, Repairs, Terms, room_in_page};
use super::hints::{self, Wish};
use super::machine::Machine;
use super::obstacle::{Cause, Obstacle};
use super::order::reordering;
use super::verdict::{Deed, VECTOR_LOOP};
use crate::analysis::loops::Survey;
use crate::guard::permission::may_split;
use crate::ir::{Combiner, Function, IntPredicate, Op, Type, Value};
use crate::pipeline::Context;
use crate::target::allow_vector_width;

pub struct Plan {
    graph: Graph,
    roles: Roles,
    schedule: Schedule,
    load_groups: Vec<Group>,
    store_groups: Vec<Group>,
    machine: Machine,
    shape: Shape,
    alignment: Option<Alignment>,
    /// Whether it goes through arrays element by element.
    pub streams: bool,
    terms: Terms,
}

impl Plan {
    pub fn new(
        function: &mut Function,
        context: &Context,
        site: &Site,
        survey: &Survey,
    ) -> Result<Plan, Obstacle> {
        let at = site.back_edge;
        let machine = site.machine;
        if survey.body.has_inner_loop() {
            return Err(Cause::InnerLoop.at(at));
        } else if !context.options.allows(VECTOR_LOOP) {
            return Err(Cause::NothingToGain.at(at));
        }
        let mut graph = read::read(function, context, site, survey)?;
        let roles = carried::classify(function, context, &mut graph)?;
        check_cells(&graph, &roles)?;
        let overlaps = reordering(function, site, survey, &graph.references)?;
        let schedule = Schedule::new(function, &graph, &roles)?;
        if let Some(&load) =
            schedule.early_loads.first().filter(|_| !machine.protects_whole_pages())
        {
            return Err(Cause::Exit.at(graph.loads[load].reference.at));
        }
        let load_groups = memory::groups(&graph.loads, |load| schedule.is_used(load.value));
        let store_groups = store_groups(&mut graph, &machine);

        let groups = [&load_groups[..], &store_groups];
        let costs = Costs {
            function,
            machine: &machine,
            graph: &graph,
            roles: &roles,
            schedule: &schedule,
            groups,
        };
        let has_exits = graph.leaves.iter().any(|leave| leave.is_exit);
        let speculates = graph.speculates || has_exits;
        let trips = survey.most_iterations(function);
        let most =
            overlaps.most_iterations().min(trips.map_or(u32::MAX, |it| it.max(costs.lanes())));
        let shape =
            costs.shape(most, has_exits, site.is_one_of_many).ok_or(Cause::Dependence.at(at))?;
        let checks = Terms::cost(&overlaps, survey, speculates);
        let fewest = costs.fewest_iterations(shape, checks).ok_or(Cause::Cost.at(at))?;
        if trips.is_some_and(|trips| i64::from(trips) < fewest) {
            return Err(Cause::Short.at(at));
        }
        // Wide vectors may slow the clock, which is a risk only for those who ask for speed to take.
        let asks_for_speed = graph.nodes.iter().any(|it| {
            it.ty.is_floating()
                && function.block_of(it.origin).is_some()
                && may_split(function, context.options, it.origin)
        });
        let is_wider =
            machine.is_underused && (costs.is_heavy() || asks_for_speed && costs.streams());
        let alignment = Alignment::new(&costs, shape, survey);
        let streams = costs.streams();
        let divisions = costs.paying_divisions(shape.lanes);
        for (id, how) in divisions.into_iter().filter(|_| context.options.allows("fused-division"))
        {
            graph.nodes[id.0].kind = Kind::Quotient(how);
        }

        let compared = roles.accumulators.iter().filter(|it| it.compares());
        let has_narrow_index =
            graph.nodes.iter().any(|it| it.kind == Kind::Index && it.ty == Type::I32);
        let terms = Terms {
            overlaps,
            window: shape.lanes * shape.registers,
            fewest,
            most: has_narrow_index.then_some(i64::from(i32::MAX) - 256),
            pauses: !graph.leaves.is_empty() || compared.count() > 0,
            warms_up: has_exits,
            speculates,
            shares_with_llvm: false,
        };
        let mut plan = Plan {
            graph,
            roles,
            schedule,
            load_groups,
            store_groups,
            machine,
            shape,
            alignment,
            streams,
            terms,
        };
        if !(is_wider || plan.outdoes_llvm(function, site, survey)) {
            let is_free = asks_for_speed && hints::wish(function, at) == Wish::None;
            let alignment = plan.alignment.as_ref().filter(|it| is_free && it.pays_alone);
            plan.terms.fewest = alignment.ok_or(Cause::NothingToGain.at(at))?.fewest_iterations();
            plan.terms.shares_with_llvm = true;
        }
        Ok(plan)
    }

    /// What it does beyond vectorizing, each with its instruction.
    pub fn deeds(&self) -> Vec<(Deed, Value)> {
        let accumulators = self.roles.accumulators.iter().filter_map(|it| {
            let deed = match it.merge {
                Merge::Combine(Combiner::FAdd) => Deed::Sum,
                Merge::Compensated { .. } => Deed::CompensatedSum,
                _ if it.compares() => Deed::Extreme,
                _ => return None,
            };
            Some((deed, it.origin))
        });
        let nodes = self.schedule.nodes_from(0).filter_map(|id| match self.graph[id].kind {
            Kind::Math(..) => Some((Deed::Call, self.graph[id].origin)),
            Kind::Quotient(_) => Some((Deed::Division, self.graph[id].origin)),
            _ => None,
        });
        accumulators.chain(nodes).collect()
    }

    pub fn lanes(&self) -> u32 {
        self.shape.lanes
    }

    fn has_exits(&self) -> bool {
        self.terms.warms_up
    }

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
        let totals = Totals::start(code, self, &gate);
        let none = code.number(0);
        let done = code.variable_from(none);
        let stop = code.block();

        if let Some(alignment) = &self.alignment {
            alignment.when_needed(code, &gate, |code, count| {
                let lanes = self.shape.lanes;
                totals.lend(code, lanes, Some(count), |code, carried| {
                    let mut chunk = Chunk::new(self, &gate, lanes, none, carried);
                    chunk.limit_to(code, count);
                    chunk.write(code, stop);
                });
                code.set(done, count);
            });
        }

        let mut main = None;
        for (lanes, is_partial) in self.shape.loops() {
            let head = code.fall_into_block();
            let main = *main.get_or_insert(head);
            let after = code.block();
            let index = code.get(done);
            let mut count = code.binary(Op::Sub, gate.count, index);
            count = self.limit_to_pages(code, &gate, index, count);
            let fits =
                code.compare(IntPredicate::Uge, count, if is_partial { 1 } else { lanes.into() });
            code.require(fits, after);

            let full = code.number(lanes.into());
            count = if is_partial { code.least(count, full) } else { full };
            totals.lend(code, lanes, None, |code, carried| {
                let mut chunk = Chunk::new(self, &gate, lanes, index, carried);
                if is_partial {
                    chunk.limit_to(code, count);
                }
                chunk.write(code, stop);
            });
            let index = code.binary(Op::Add, index, count);
            code.set(done, index);
            // Past the end of a page there is room for wide chunks again.
            let back_edge =
                code.jump(if self.schedule.early_loads.is_empty() { head } else { main });
            gate.describe(
                code,
                back_edge,
                &[hints::FINISHED[0], r#"!{!"llvm.loop.unroll.disable"}"#],
            );
            code.enter(after);
        }
        code.jump(stop);

        code.enter(stop);
        let done = code.get(done);
        if !self.graph.leaves.is_empty() || !self.shape.masks_tail {
            let has_run = code.compare(IntPredicate::Ne, done, 0);
            code.require(has_run, gate.pause);
        }
        totals.finish(code);
        gate.close(code, done, repairs);
    }

    /// Keeps what is loaded ahead of an exit within the page that the first lane loads from.
    fn limit_to_pages(
        &self,
        code: &mut Code,
        gate: &Gate,
        index: Value,
        mut count: Value,
    ) -> Value {
        for group in &self.load_groups {
            if group.members.iter().any(|member| self.schedule.early_loads.contains(&member.0)) {
                let leader = &self.graph.loads[group.members[0].0].reference;
                let address = gate.address_in(code, leader, index);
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
        count
    }
}

/// A cell that lanes start from must be one that can be read before the loop.
fn check_cells(graph: &Graph, roles: &Roles) -> Result<(), Obstacle> {
    for (index, carried) in graph.carried.iter().enumerate() {
        let Home::Cell(cell) = &carried.home else { continue };
        let mut own = roles.accumulators.iter().filter(|it| it.members[..] == [index]);
        if cell.is_loaded
            && !cell.is_readable
            && !own.any(|it| totals::identity(it.merge).is_some())
        {
            return Err(Cause::Dependence.at(cell.reference.at));
        }
    }
    Ok(())
}

/// Stores that would need a mask which the processor lacks are made one by one.
fn store_groups(graph: &mut Graph, machine: &Machine) -> Vec<Group> {
    let mut groups = memory::groups(&graph.stores, |_| true);
    groups.retain(|group| {
        let leader = &graph.stores[group.members[0].0];
        let needs_mask = leader.mask != Graph::YES || group.has_gaps();
        let is_sparse = group.has_gaps() && !machine.has_avx512;
        let is_one_vector = !needs_mask || machine.has_masks_for(leader.ty) && !is_sparse;
        for &(member, _) in group.members.iter().filter(|_| !is_one_vector) {
            graph.stores[member].form = Form::OneByOne;
        }
        is_one_vector
    });
    groups
}
