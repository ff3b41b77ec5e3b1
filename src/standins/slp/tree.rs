//! Grows the graph of bundles under a seed.

use rustc_hash::FxHashMap;

use super::memory::{can_sink, lane_access, last_of};
use super::operation::{Lanewise, likeness};
use super::{Seed, Setting, is_lane_type};
use crate::analysis::Access;
use crate::ir::{Block, Function, Op, Value};

const MAX_DEPTH: u32 = 16;
const MAX_NODES: usize = 96;
const MAX_INCOMING: usize = 8;

pub type Mask = Vec<Option<u32>>;

pub enum Kind {
    /// Put together from scalars.
    Gather,
    /// A shuffle of the vectors that the lanes were extracted from.
    Extracted([Value; 2], Mask),
    /// A shuffle of its one or two operands.
    Shuffle(Mask),
    /// From the address of the first lane.
    Load(Access),
    /// With one operand for each of these predecessors.
    Phi(Vec<Block>),
    /// One operation, or two to be blended, each with the lanes that perform it. Any other lane
    /// passes through unchanged.
    Compute(Vec<(Lanewise, Vec<Value>)>),
}

pub struct Node {
    pub lanes: Vec<Value>,
    pub kind: Kind,
    pub operands: Vec<usize>,
    /// The instruction before which the vector is made.
    pub anchor: Value,
}

/// The first node is the root.
pub struct Tree {
    pub nodes: Vec<Node>,
}

impl Tree {
    /// `None` if the seed's own lanes have nothing in common.
    pub fn grow(
        function: &mut Function,
        setting: Setting,
        seed: &Seed,
        user: Value,
    ) -> Option<Tree> {
        let mut grower = Grower {
            function,
            setting,
            replaced: seed.replaced,
            nodes: Default::default(),
            known: Default::default(),
        };
        is_lane_type(grower.function.ty(seed.lanes[0]))
            .then(|| grower.bundle(seed.lanes, user, 0))?;
        let Grower { function, nodes, .. } = grower;
        let is_constant = seed.lanes.iter().all(|&lane| function.is_constant(lane));
        (is_constant || !matches!(nodes[0].kind, Kind::Gather)).then_some(Tree { nodes })
    }
}

struct Grower<'g, 'm> {
    function: &'g mut Function<'m>,
    setting: Setting<'g>,
    replaced: &'g [Value],
    nodes: Vec<Node>,
    /// The nodes that compute their lanes, by those lanes sorted.
    known: FxHashMap<Vec<Value>, usize>,
}

fn sorted(lanes: &[Value]) -> Vec<Value> {
    let mut set = lanes.to_vec();
    set.sort_unstable();
    set.dedup();
    set
}

fn mask_into(source: &[Value], lanes: &[Value]) -> Mask {
    let position = |lane| source.iter().position(|found| found == lane).map(|index| index as u32);
    lanes.iter().map(position).collect()
}

impl Grower<'_, '_> {
    /// The node that gives `lanes` as a vector before `user`.
    fn bundle(&mut self, lanes: &[Value], user: Value, depth: u32) -> usize {
        let id = self.nodes.len();
        let set = sorted(lanes);
        let known = self.known.get(&set).copied();
        if let Some(same) = known.filter(|&known| self.nodes[known].lanes == lanes) {
            return same;
        }
        let gather =
            Node { lanes: lanes.to_vec(), kind: Kind::Gather, operands: Vec::new(), anchor: user };
        self.nodes.push(gather);
        if let Some(known) = known {
            self.nodes[id].kind = Kind::Shuffle(mask_into(&self.nodes[known].lanes, lanes));
            self.nodes[id].operands = vec![known];
        } else if let Some(extracted) = self.extracted(lanes) {
            self.nodes[id].kind = extracted;
        } else if depth < MAX_DEPTH && id < MAX_NODES && set.len() > 1 {
            let natural = self.natural_order(lanes);
            match self.classify(&natural) {
                Some(_) if natural != lanes => self.shuffle(id, &[&natural], depth),
                Some((kind, anchor)) => {
                    self.known.insert(set, id);
                    let inputs = self.inputs(&kind, lanes, anchor);
                    self.nodes[id].kind = kind;
                    self.nodes[id].anchor = anchor;
                    let operands =
                        inputs.iter().map(|(lanes, at)| self.bundle(lanes, *at, depth + 1));
                    self.nodes[id].operands = operands.collect();
                }
                None => {
                    let (low, high) = natural.split_at(natural.len() / 2);
                    let is_vector = |half| self.classify(&self.natural_order(half)).is_some();
                    if low.len() == high.len() && low.len() > 1 && is_vector(low) && is_vector(high)
                    {
                        self.shuffle(id, &[low, high], depth);
                    }
                }
            }
        }
        id
    }

    fn shuffle(&mut self, id: usize, sources: &[&[Value]], depth: u32) {
        let Node { ref lanes, anchor, .. } = self.nodes[id];
        self.nodes[id].kind = Kind::Shuffle(mask_into(&sources.concat(), lanes));
        let operands = sources.iter().map(|source| self.bundle(source, anchor, depth + 1));
        self.nodes[id].operands = operands.collect();
    }

    /// Each value once; loads by address.
    fn natural_order(&self, lanes: &[Value]) -> Vec<Value> {
        let is_first = |&(index, lane): &(usize, &Value)| !lanes[..index].contains(lane);
        let mut unique: Vec<_> =
            lanes.iter().enumerate().filter(is_first).map(|it| *it.1).collect();
        if unique.iter().all(|&lane| self.function.op(lane) == Op::Load) {
            unique.sort_by_cached_key(|&load| Access::of(self.function, load).map(|it| it.address));
        }
        unique
    }

    fn extracted(&self, lanes: &[Value]) -> Option<Kind> {
        let function = &*self.function;
        let mut sources = Vec::new();
        let mut pick = |&lane: &Value| {
            let (Op::ExtractElement, &[vector, index]) =
                (function.op(lane), function.operands(lane))
            else {
                return function.is_poison(lane).then_some(None);
            };
            if !sources.contains(&vector) {
                sources.push(vector);
            }
            let ty = function.ty(vector);
            let index = function.as_int(index)?.unsigned();
            let first = if vector == sources[0] { 0 } else { ty.lanes() };
            let fits = ty == function.ty(sources[0])
                && !ty.is_scalable()
                && index < u128::from(ty.lanes());
            (fits && sources.len() <= 2).then(|| Some(first + index as u32))
        };
        let mask = lanes.iter().map(&mut pick).collect::<Option<_>>()?;
        Some(Kind::Extracted([*sources.first()?, *sources.last()?], mask))
    }

    /// How distinct `lanes` can be computed as a vector, and where.
    fn classify(&self, lanes: &[Value]) -> Option<(Kind, Value)> {
        let function = &*self.function;
        let placed = || lanes.iter().copied().filter(|&lane| function.block_of(lane).is_some());
        let block = function.block_of(placed().next()?);
        if placed().any(|lane| function.block_of(lane) != block || self.replaced.contains(&lane)) {
            return None;
        }
        let all_are = |op| lanes.iter().all(|&lane| function.op(lane) == op);
        if all_are(Op::Phi) {
            return self.phi(lanes);
        }
        let kind = if all_are(Op::Load) { self.load(lanes) } else { self.compute(lanes) }?;
        Some((kind, function.following(last_of(function, placed())?).next()?))
    }

    fn load(&self, lanes: &[Value]) -> Option<Kind> {
        let first = lane_access(self.function, lanes[0])?;
        for (&lane, index) in lanes.iter().zip(0..).skip(1) {
            let distance = first.address.distance_to(&lane_access(self.function, lane)?.address)?;
            (distance == index * first.size as i64).then_some(())?;
        }
        can_sink(self.function, &self.setting.environment, lanes, self.replaced)?;
        Some(Kind::Load(first))
    }

    fn phi(&self, lanes: &[Value]) -> Option<(Kind, Value)> {
        let function = &*self.function;
        let incoming = function.incoming(lanes[0]).take(MAX_INCOMING + 1);
        let mut sources: Vec<_> = incoming.map(|(_, source)| source).collect();
        sources.sort_unstable();
        let can_host = |&source: &Block| {
            self.setting.dominators.is_reachable(source)
                && function
                    .terminator(source)
                    .is_some_and(|it| matches!(function.op(it), Op::Br | Op::Switch))
        };
        let is_simple = sources.len() <= MAX_INCOMING
            && sources.iter().all(can_host)
            && sources.windows(2).all(|pair| pair[0] != pair[1]);
        // The phis of one block may be many, so they are not all walked.
        let last = last_of(function, lanes.iter().copied())?;
        let anchor =
            function.following(last).take(MAX_NODES).find(|&it| function.op(it) != Op::Phi)?;
        is_simple.then_some((Kind::Phi(sources), anchor))
    }

    fn compute(&self, lanes: &[Value]) -> Option<Kind> {
        let function = &*self.function;
        let environment = &self.setting.environment;
        let mut groups: Vec<(Lanewise, Vec<Value>)> = Vec::new();
        for &lane in lanes {
            match groups.iter_mut().find(|it| it.0.matches(function, environment, lane).is_some()) {
                Some((_, members)) => members.push(lane),
                None => {
                    let operation = Lanewise::of(function, environment, lane, lanes.len() as u32);
                    groups.extend(operation.map(|operation| (operation, vec![lane])));
                }
            }
        }
        let is_complete = groups.iter().map(|group| group.1.len()).sum::<usize>() == lanes.len();
        match &groups[..] {
            [_] if is_complete => {}
            [first, second] if is_complete && first.0.alternates_with(function, &second.0) => {}
            _ => {
                groups.retain(|(operation, members)| {
                    2 * members.len() >= lanes.len() && operation.identity(function).is_some()
                });
                groups.truncate(1);
            }
        }
        (!groups.is_empty()).then_some(Kind::Compute(groups))
    }

    /// The bundles that a node is made from, each with the instruction before which it is needed.
    fn inputs(&mut self, kind: &Kind, lanes: &[Value], anchor: Value) -> Vec<(Vec<Value>, Value)> {
        match kind {
            Kind::Phi(sources) => {
                let function = &*self.function;
                let from = |&source: &Block| {
                    let value =
                        |&phi: &Value| Some(function.incoming(phi).find(|it| it.1 == source)?.0);
                    Some((lanes.iter().filter_map(value).collect(), function.terminator(source)?))
                };
                sources.iter().filter_map(from).collect()
            }
            Kind::Compute(groups) => {
                let rows = self.rows(groups, lanes);
                let column = |index| (rows.iter().map(|row| row[index]).collect(), anchor);
                (0..rows[0].len()).map(column).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Each lane's inputs, exchanged where that is allowed and makes neighbours more alike.
    fn rows(&mut self, groups: &[(Lanewise, Vec<Value>)], lanes: &[Value]) -> Vec<Vec<Value>> {
        let mut rows = Vec::new();
        let mut commutes = Vec::new();
        for &lane in lanes {
            let own = groups.iter().find(|(_, members)| members.contains(&lane));
            let operation = own.unwrap_or(&groups[0]).0;
            let mut row = match operation.identity(self.function).filter(|_| own.is_none()) {
                Some(identity) => {
                    vec![lane, self.function.int_constant(self.function.ty(lane), identity)]
                }
                None => operation.inputs(self.function, lane).to_vec(),
            };
            if own.is_some()
                && operation.matches(self.function, &self.setting.environment, lane) == Some(true)
            {
                row.swap(0, 1);
            }
            rows.push(row);
            commutes.push(operation.commutes(self.function));
        }
        for lane in 1..rows.len() {
            let (&[a, b, ..], &[c, d, ..]) = (&rows[lane - 1][..], &rows[lane][..]) else { break };
            let score = |first, second| likeness(self.function, first, second);
            let is_better_crossed = score(a, d) + score(b, c) > score(a, c) + score(b, d);
            if is_better_crossed && commutes[lane] {
                rows[lane].swap(0, 1);
            } else if is_better_crossed && commutes[..lane].iter().all(|&commutes| commutes) {
                rows[..lane].iter_mut().for_each(|row| row.swap(0, 1));
            }
        }
        rows
    }
}
