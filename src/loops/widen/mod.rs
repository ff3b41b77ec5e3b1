//! Vectorizes an innermost loop.
//!
//! [`read`] turns the body into a [`graph`], [`carried`] finds its sums and extremes, [`schedule`]
//! orders it, and [`cost`] chooses the width. [`run`] then writes loops of [`chunk`]s. A
//! chunk has no effect until it knows that the original would run all of it.

mod access;
mod alignment;
mod carried;
mod chunk;
mod compensated;
mod cost;
mod counters;
mod division;
mod extremum;
mod feedback;
mod graph;
mod masks;
mod memory;
mod read;
mod rival;
mod run;
mod schedule;
mod totals;

use alignment::Alignment;
use carried::{Merge, Roles};
use cost::{Costs, Shape};
use feedback::feeds_itself;
use graph::{Form, Graph, Home, Kind};
use memory::Group;
use schedule::Schedule;

use super::Site;
use super::gate::Terms;
use super::hints::{self, Wish};
use super::machine::Machine;
use super::obstacle::{Cause, Obstacle};
use super::order::reordering;
use super::verdict::{Deed, VECTOR_LOOP};
use crate::analysis::loops::Survey;
use crate::guard::permission::may_split;
use crate::ir::{Combiner, Function, Type, Value};
use crate::pipeline::Context;

pub struct Plan {
    graph: Graph,
    roles: Roles,
    schedule: Schedule,
    load_groups: Vec<Group>,
    store_groups: Vec<Group>,
    machine: Machine,
    shape: Shape,
    alignment: Option<Alignment>,
    swaps_quarters: bool,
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
        // A few sums in a row take less time than merging them.
        let in_row = if roles.accumulators.is_empty() || costs.has_calls() { 1 } else { 4 };
        let most = trips.map_or(u32::MAX, |it| (it / in_row).max(costs.lanes()));
        let most = most.min(overlaps.most_iterations());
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
        let swaps_quarters = costs.swapping_quarters_pays(shape.lanes);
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
            bounded: std::mem::take(&mut graph.bounded),
            window: shape.lanes * shape.registers,
            shortest_pause: shape.lanes * shape.registers,
            fewest,
            most: has_narrow_index.then_some(i64::from(i32::MAX) - 256),
            spared: feeds_itself(function, survey, &graph, &roles).then_some(feedback::NEWEST),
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
            swaps_quarters,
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
