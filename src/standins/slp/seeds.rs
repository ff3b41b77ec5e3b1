//! Finds bundles to start from: adjacent stores, vectors built lane by lane, phis and operand pairs.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::emit::{keep_alias_tag, shuffle};
use super::memory::{can_sink, lane_access, last_of};
use super::{Seed, Vectorizer, report};
use crate::analysis::Access;
use crate::ir::{Block, Op, Type, Value};
use crate::target::Cost;

/// The most lanes in a built vector.
const MAX_LANES: u32 = 64;

impl Vectorizer<'_, '_, '_> {
    /// Offers `attempt` every run of `items`, the longest first, that no accepted run overlaps.
    fn each_window<T>(&mut self, items: &[T], ty: Type, attempt: impl Fn(&mut Self, &[T]) -> bool) {
        let mut is_taken = vec![false; items.len()];
        for width in self.widths(ty, items.len(), 1) {
            for start in 0..=items.len() - width {
                let window = start..start + width;
                if !is_taken[window.clone()].contains(&true)
                    && attempt(self, &items[window.clone()])
                {
                    is_taken[window].fill(true);
                }
            }
        }
    }

    pub(super) fn store_chains(&mut self, block: Block) {
        let mut open = FxHashMap::default();
        let mut groups = Vec::<BTreeMap<_, _>>::new();
        for store in
            self.function.instructions(block).filter(|&it| self.function.op(it) == Op::Store)
        {
            let Some(access) = lane_access(self.function, store) else { continue };
            let offset = access.address.offset;
            let group =
                open.entry((access.address.origin.clone(), access.ty)).or_insert(usize::MAX);
            // A second store to one place starts a new round.
            if groups.get(*group).is_none_or(|stores| stores.contains_key(&offset)) {
                *group = groups.len();
                groups.push(BTreeMap::new());
            }
            groups[*group].insert(offset, (store, access));
        }
        for group in groups {
            let stores: Vec<_> = group.into_values().collect();
            let follows = |(_, low): &(Value, Access), (_, high): &(Value, Access)| {
                low.address.distance_to(&high.address) == Some(low.size as i64)
            };
            for chain in stores.chunk_by(follows) {
                self.each_window(chain, chain[0].1.ty, |this, run| this.stores(run) == Some(true));
            }
        }
    }

    fn stores(&mut self, run: &[(Value, Access)]) -> Option<bool> {
        let stores: Vec<_> = run.iter().map(|(store, _)| *store).collect();
        can_sink(self.function, &self.setting.environment, &stores, &[])?;
        let lanes: Vec<_> = stores.iter().map(|&store| self.function.operand(store, 0)).collect();
        let first = &run[0].1;
        let model = self.setting.model;
        let cost = model.memory(first.ty.vector(run.len() as u32))
            - run.len() as Cost * model.memory(first.ty);
        let last = last_of(self.function, stores.iter().copied())?;
        let seed =
            Seed { rule: "slp-stores", lanes: &lanes, replaced: &stores, cost, ..Seed::default() };
        Some(self.attempt(&seed, last, |builder, context, vector| {
            report(context, builder, last, seed.rule, stores.len());
            let pointer = builder.operand(stores[0], 1);
            let store = builder.store(vector, pointer, first.align);
            keep_alias_tag(builder, store, &stores);
            None
        }))
    }

    pub(super) fn built_vectors(&mut self, block: Block) {
        let function = &*self.function;
        let ends_chain = |&insert: &Value| {
            function.op(insert) == Op::InsertElement
                && (function.use_count(insert) != 1
                    || !function.users(insert).all(|user| {
                        function.op(user) == Op::InsertElement
                            && function.block_of(user) == Some(block)
                    }))
        };
        let ends: Vec<_> = function.instructions(block).filter(ends_chain).collect();
        for &last in ends.iter().rev() {
            self.built_vector(last, block);
        }
    }

    fn built_vector(&mut self, last: Value, block: Block) {
        let function = &*self.function;
        let ty = function.ty(last);
        if ty.is_scalable() || ty.lanes() > MAX_LANES {
            return;
        }
        // By lane, the `insertelement` that fills it.
        let mut inserts = BTreeMap::new();
        let mut base = last;
        while function.op(base) == Op::InsertElement
            && function.block_of(base) == Some(block)
            && (base == last || function.use_count(base) == 1)
            && let Some(lane) = function.as_int(function.operand(base, 2)).map(|it| it.unsigned())
            && lane < u128::from(ty.lanes())
            && !inserts.contains_key(&(lane as u32))
        {
            inserts.insert(lane as u32, base);
            base = function.operand(base, 0);
        }
        let all: Vec<_> = inserts.into_iter().collect();
        let mut parts = vec![&all[..]];
        if all.len() >= 4 {
            parts.extend(all.chunks(all.len().next_power_of_two() / 2));
        }
        for part in parts.into_iter().filter(|part| part.len() > 1) {
            if self.built_lanes(part, &all, last, base) {
                return;
            }
        }
    }

    /// Makes `part` of the lanes that are inserted into `base` as a vector, and inserts the rest.
    fn built_lanes(
        &mut self,
        part: &[(u32, Value)],
        all: &[(u32, Value)],
        last: Value,
        base: Value,
    ) -> bool {
        let ty = self.function.ty(last);
        let model = self.setting.model;
        let scalar = |&(_, insert): &(u32, Value)| self.function.operand(insert, 1);
        let lanes: Vec<_> = part.iter().map(scalar).collect();
        let rest: Vec<_> = all.iter().filter(|it| !part.contains(it)).collect();
        let needed: Vec<_> = rest.iter().copied().map(scalar).collect();
        let replaced: Vec<_> = all.iter().map(|(_, insert)| *insert).collect();

        let position = |lane| part.iter().position(|it| it.0 == lane).map(|index| index as u32);
        let spread: Vec<_> = (0..ty.lanes()).map(position).collect();
        let keeps_base = all.len() < ty.lanes() as usize && !self.function.is_poison(base);
        let pick = |lane| Some(lane + position(lane).map_or(ty.lanes(), |_| 0));
        let blend: Vec<_> = (0..ty.lanes()).map(pick).collect();
        let cost = model.shuffle(ty.vector(part.len() as u32), &spread)
            + if keeps_base { model.shuffle(ty, &blend) } else { 0 }
            - part.iter().map(|(lane, _)| model.lane(ty, *lane)).sum::<Cost>();

        let seed = Seed {
            rule: "slp-built-vector",
            lanes: &lanes,
            replaced: &replaced,
            needed: &needed,
            cost,
        };
        self.attempt(&seed, last, |builder, context, vector| {
            report(context, builder, last, seed.rule, part.len());
            let mut whole = shuffle(builder, vector, vector, &spread);
            if keeps_base {
                whole = builder.shuffle(whole, base, &blend);
            }
            let insert =
                |whole, (&&(lane, _), &scalar)| builder.insert_element(whole, scalar, lane);
            Some(rest.iter().zip(&needed).fold(whole, insert))
        })
    }

    /// Bundles whose lanes are all extracted again: phis of one type, and two operands of one user.
    pub(super) fn loose_bundles(&mut self, block: Block) {
        let mut phis: Vec<_> = self.function.phis(block).collect();
        phis.sort_by_key(|&phi| {
            (self.function.ty(phi).is_floating(), self.function.ty(phi).scalar_bits())
        });
        let runs: Vec<_> =
            phis.chunk_by(|&a, &b| self.function.ty(a) == self.function.ty(b)).collect();
        for run in runs {
            self.each_window(run, self.function.ty(run[0]), |this, lanes| this.loose(lanes, block));
        }
        let users: Vec<_> = self.function.instructions(block).collect();
        for &user in users.iter().rev() {
            let function = &*self.function;
            let pair = match (function.op(user), function.operands(user)) {
                (Op::InsertValue, &[inner, second]) if function.op(inner) == Op::InsertValue => {
                    function.operands(inner).get(1).map(|&first| [first, second])
                }
                (op, &[first, second]) if op.is_binary() || matches!(op, Op::ICmp | Op::FCmp) => {
                    Some([first, second])
                }
                _ => None,
            };
            if let Some([first, second]) = pair
                && first != second
                && function.ty(first) == function.ty(second)
                && self.widths(function.ty(first), 2, 1).next().is_some()
            {
                self.loose(&[first, second], block);
            }
        }
    }

    fn loose(&mut self, lanes: &[Value], block: Block) -> bool {
        let function = &*self.function;
        let is_computed = |&lane: &Value| {
            function.block_of(lane) == Some(block) && function.op(lane) != Op::ExtractElement
        };
        let Some(end) = function.terminator(block).filter(|_| lanes.iter().all(is_computed)) else {
            return false;
        };
        let seed = Seed { rule: "slp-operands", lanes, ..Seed::default() };
        self.attempt(&seed, end, |builder, context, _| {
            report(context, builder, lanes[0], seed.rule, lanes.len());
            None
        })
    }
}
