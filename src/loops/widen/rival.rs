//! Which loops LLVM's own vectorizer would do worse, or not at all.

use super::Plan;
use super::graph::{Graph, Id, Kind};
use crate::analysis::loops::Survey;
use crate::ir::{Function, Op, Type};
use crate::loops::Site;
use crate::loops::hints::{self, Wish};
use crate::loops::verdict::Deed;

/// In floating-point operations.
const WORK_FOR_CHECKED_GATHERS: usize = 8;
/// The most iterations of a small loop.
const LLVM_UNROLLS: u32 = 48;

impl Plan {
    /// LLVM vectorizes the rest itself. Under a pragma it also reorders sums as it likes.
    pub(super) fn outdoes_llvm(&self, function: &Function, site: &Site, survey: &Survey) -> bool {
        // The batch has counted on it.
        let is_batched = hints::stage(function, site.back_edge) == Some(hints::Stage::Vector);
        if is_batched || self.machine.packs_masks() && self.joins_flag_to_mask(function) {
            return true;
        }
        let deeds = self.deeds();
        if hints::wish(function, site.back_edge) == Wish::Vector {
            return deeds
                .iter()
                .any(|(deed, _)| matches!(deed, Deed::Call | Deed::Sum | Deed::CompensatedSum));
        }
        let has_side_exits = survey.body.departures.len() > 1
            || survey.exits.counted.is_empty()
            || self.graph.leaves.iter().any(|it| !matches!(function.op(it.origin), Op::Load));
        let nodes = self.schedule.nodes_from(0).map(|id| &self.graph[id]);
        let arithmetic = nodes.filter(|it| {
            it.ty.is_floating() && matches!(it.kind, Kind::Op(_) | Kind::Intrinsic(_))
        });
        let may_overlap = !self.graph.leaves.is_empty() || self.terms.overlaps.checks().len() > 0;
        // LLVM gives up on a gather among arrays that may overlap. A lagging pointer is no gather.
        let has_gather = self.graph.loads.iter().any(|it| it.reference.path.is_none())
            && self.roles.delayed.is_empty();
        let work = arithmetic.count();
        // It would unroll the loop whole before it looks for vectors, and then not check the arrays.
        let is_unrolled = survey.most_iterations(function).is_some_and(|it| it <= LLVM_UNROLLS);
        !deeds.is_empty()
            || !self.terms.bounded.is_empty()
            || self.has_rival_stores(survey)
            || self.machine.has_slow_masked_stores && self.has_masked_stores()
            || hints::is_forked(function, site.back_edge)
            || (has_side_exits || is_unrolled && may_overlap) && work > 0
            || has_gather && may_overlap && work >= WORK_FOR_CHECKED_GATHERS
    }

    /// As in `x[i] < limit && is_enabled`.
    fn joins_flag_to_mask(&self, function: &Function) -> bool {
        let graph = &self.graph;
        let is_flag = |&id: &Id| {
            graph[id].ty == Type::BOOL
                && matches!(graph[id].kind, Kind::Uniform(value, _) if !function.is_constant(value))
        };
        let mut masks =
            self.schedule.nodes_from(0).map(|id| &graph[id]).filter(|it| it.ty == Type::BOOL);
        masks.any(|it| {
            it.inputs.iter().any(is_flag) && !it.inputs.iter().all(|&id| graph.is_uniform(id))
        })
    }

    fn has_masked_stores(&self) -> bool {
        self.store_groups
            .iter()
            .any(|group| self.graph.stores[group.members[0].0].mask != Graph::YES)
    }

    /// LLVM makes both stores of `p[i] = x; if (c) p[i] = y`, and merges those of
    /// `if (c) p[i] = x; else q[i] = y` into a scatter.
    fn has_rival_stores(&self, survey: &Survey) -> bool {
        let stores = &self.graph.stores;
        let overwrites = stores.iter().any(|store| {
            survey.writers().filter(|it| it.coincides_with(&store.reference)).count() > 1
        });
        let masks = stores.iter().map(|store| store.mask).filter(|&mask| mask != Graph::YES);
        overwrites || masks.clone().zip(masks.skip(1)).any(|(first, second)| first != second)
    }
}
