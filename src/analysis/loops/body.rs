//! The control flow of one iteration.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{LoopId, Loops};
use crate::ir::{Block, Function, Op, Value};

/// One bit for each block, by its position.
type BlockSet = u128;

const MOST_BLOCKS: usize = BlockSet::BITS as usize;
const MOST_INSTRUCTIONS: usize = 4096;
/// `__builtin_expect` gives odds of 2000 to 1.
const RARE_ODDS: u64 = 1000;

/// The blocks of a loop that has one back edge, with those of its inner loops.
pub struct Body {
    pub header: Block,
    pub latch: Block,
    /// Each after its dominators.
    pub blocks: Vec<Block>,
    /// In the order of `blocks`.
    pub instructions: Vec<Value>,
    /// The edges that leave the loop, or the usual path through it.
    pub departures: Vec<(Block, Block)>,
    loops: Rc<Loops>,
    positions: FxHashMap<Block, usize>,
    order: FxHashMap<Value, usize>,
    /// These four leave out the back edge and the departures.
    successors: Vec<BlockSet>,
    reached: Vec<BlockSet>,
    post_dominators: Vec<BlockSet>,
    deciders: Vec<BlockSet>,
}

impl Body {
    /// `None` for a loop that is too large, or has several back edges.
    pub fn whole(function: &Function, loops: &Rc<Loops>, id: LoopId) -> Option<Body> {
        Body::new(function, loops, id, |_, to| loops.contains(id, to))
    }

    /// Without the paths that branch weights call rare.
    pub fn usual(function: &Function, loops: &Rc<Loops>, id: LoopId) -> Option<Body> {
        Body::new(function, loops, id, |from, to| {
            let is_rare = rare_successor(function, from) == Some(to)
                && function.successors(from).all(|other| loops.contains(id, other));
            loops.contains(id, to) && !is_rare
        })
    }

    fn new(
        function: &Function,
        loops: &Rc<Loops>,
        id: LoopId,
        follows: impl Fn(Block, Block) -> bool,
    ) -> Option<Body> {
        let header = loops.get(id).header;
        let blocks = reverse_postorder(function, header, &follows)?;
        let instructions = blocks.iter().flat_map(|&block| function.instructions(block));
        let instructions: Vec<_> = instructions.take(MOST_INSTRUCTIONS + 1).collect();
        let positions: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let mut successors = vec![0; blocks.len()];
        let mut departures = Vec::new();
        let mut latches = Vec::new();
        for (position, &from) in blocks.iter().enumerate() {
            for to in function.successors(from) {
                if to == header {
                    latches.push(from);
                } else if follows(from, to) {
                    successors[position] |= 1 << positions[&to];
                } else if departures.last() != Some(&(from, to)) {
                    departures.push((from, to));
                }
            }
        }
        let &[latch] = &latches[..] else { return None };
        let last = positions[&latch];
        let reached = closure(&successors);
        let all_go_on = (0..blocks.len()).all(|it| it == last || reached[it] >> last & 1 == 1);
        (all_go_on && successors[last] == 0 && instructions.len() <= MOST_INSTRUCTIONS).then(|| {
            let post_dominators = post_dominators(&successors);
            Body {
                header,
                latch,
                order: instructions.iter().copied().zip(0..).collect(),
                deciders: closure(&direct_deciders(&successors, &post_dominators)),
                post_dominators,
                blocks,
                instructions,
                departures,
                loops: Rc::clone(loops),
                positions,
                successors,
                reached,
            }
        })
    }

    pub fn contains(&self, block: Block) -> bool {
        self.positions.contains_key(&block)
    }

    /// Whether `block` is in a loop that neither is this one nor holds it.
    pub fn is_in_other_loop(&self, block: Block) -> bool {
        self.loops.of(block).is_some_and(|id| !self.loops.contains(id, self.header))
    }

    /// The index of an instruction in `instructions`.
    pub fn order_of(&self, value: Value) -> Option<usize> {
        self.order.get(&value).copied()
    }

    fn holds(&self, sets: &[BlockSet], of: Block, member: Block) -> bool {
        match (self.positions.get(&of), self.positions.get(&member)) {
            (Some(&of), Some(&member)) => sets[of] >> member & 1 == 1,
            _ => false,
        }
    }

    /// Whether `block` is in the loop around this one.
    pub fn is_in_loop_around(&self, block: Block) -> bool {
        let parent = self.loops.of(self.header).and_then(|id| self.loops.get(id).parent);
        parent.is_some_and(|parent| self.loops.contains(parent, block))
    }

    pub fn has_edge(&self, from: Block, to: Block) -> bool {
        self.holds(&self.successors, from, to)
    }

    /// Each once, and never the header.
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        members(self.successors[self.positions[&block]]).map(|position| self.blocks[position])
    }

    /// Whether an iteration that runs `before` and does not depart also runs `after`.
    pub fn post_dominates(&self, after: Block, before: Block) -> bool {
        self.holds(&self.post_dominators, before, after)
    }

    /// Whether every iteration that does not depart runs `block`.
    pub fn always_runs(&self, block: Block) -> bool {
        self.post_dominates(block, self.header)
    }

    /// Where the paths from `block` meet again; `None` for the latch.
    pub fn join_after(&self, block: Block) -> Option<Block> {
        let position = self.positions[&block];
        let later = self.post_dominators[position] & !(1 << position);
        members(later).find(|&it| self.post_dominators[it] == later).map(|it| self.blocks[it])
    }

    /// The blocks whose branches decide, directly or not, whether one of `blocks` runs.
    pub fn deciders(&self, blocks: &[Block]) -> Vec<Block> {
        let all = blocks.iter().fold(0, |all, block| all | self.deciders[self.positions[block]]);
        members(all).map(|position| self.blocks[position]).collect()
    }

    /// Whether one iteration can run `from` and later `to`.
    pub fn reaches(&self, from: Block, to: Block) -> bool {
        self.holds(&self.reached, from, to)
    }

    pub fn has_inner_loop(&self) -> bool {
        self.blocks.iter().any(|&block| self.reaches(block, block))
    }

    /// Whether branch weights call each way to `block` rare.
    pub fn is_rare(&self, function: &Function, block: Block) -> bool {
        function.predecessors(block).all(|from| rare_successor(function, from) == Some(block))
    }

    /// Whether a branch from `block` leaves the innermost loop that holds it.
    pub fn leaves_inner_loop(&self, block: Block) -> bool {
        let own = self.loops.of(block).expect("a block of a loop");
        self.successors(block).any(|to| !self.loops.contains(own, to))
    }

    /// The loops directly inside it, if it holds them whole.
    pub fn inner_loops(&self, function: &Function) -> impl Iterator<Item = Body> {
        let own = self.loops.of(self.header);
        let ids = self.blocks.iter().filter_map(move |&block| {
            let id = self.loops.of(block)?;
            (self.loops.get(id).header == block && self.loops.get(id).parent == own).then_some(id)
        });
        let bodies = ids.filter_map(|id| Body::whole(function, &self.loops, id));
        bodies.filter(|inner| inner.blocks.iter().all(|&block| self.contains(block)))
    }

    /// Whether one iteration can run `first` and later `second`.
    pub fn may_precede(&self, function: &Function, first: Value, second: Value) -> bool {
        let (Some(from), Some(to)) = (function.block_of(first), function.block_of(second)) else {
            return false;
        };
        self.reaches(from, to) || from == to && self.order[&first] < self.order[&second]
    }

    /// What a phi of the header takes from the iteration before.
    pub fn next_of(&self, function: &Function, phi: Value) -> Value {
        let mut incoming = function.incoming(phi);
        incoming.find(|&(_, from)| from == self.latch).expect("a phi of the header").0
    }

    /// What it has in the first iteration, if that is one value on every way in.
    pub fn start_of(&self, function: &Function, phi: Value) -> Option<Value> {
        let mut starts = function.incoming(phi).filter(|it| it.1 != self.latch).map(|it| it.0);
        starts.next().filter(|&first| starts.all(|other| other == first))
    }

    pub fn is_carried(&self, function: &Function, value: Value) -> bool {
        function.op(value) == Op::Phi && function.block_of(value) == Some(self.header)
    }

    /// What a phi outside the header takes on the edges of the body.
    pub fn incoming(
        &self,
        function: &Function,
        phi: Value,
    ) -> impl Iterator<Item = (Value, Block)> {
        let block = function.block_of(phi).expect("a phi in a block");
        function.incoming(phi).filter(move |&(_, from)| self.has_edge(from, block))
    }

    /// The value of a phi that the body gives no choice.
    pub fn only_incoming(&self, function: &Function, value: Value) -> Option<Value> {
        if function.op(value) != Op::Phi {
            return None;
        }
        let mut values = self.incoming(function, value).map(|(value, _)| value);
        values.next().filter(|&first| values.all(|other| other == first))
    }
}

fn members(mut set: BlockSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(first)
    })
}

fn reverse_postorder(
    function: &Function,
    header: Block,
    follows: &impl Fn(Block, Block) -> bool,
) -> Option<Vec<Block>> {
    let mut seen = FxHashSet::from_iter([header]);
    let mut stack = vec![(header, function.successors(header))];
    let mut blocks = Vec::new();
    while let Some((from, successors)) = stack.last_mut() {
        match successors.find(|&to| follows(*from, to) && seen.insert(to)) {
            Some(_) if seen.len() > MOST_BLOCKS => return None,
            Some(to) => stack.push((to, function.successors(to))),
            None => blocks.extend(stack.pop().map(|(block, _)| block)),
        }
    }
    blocks.reverse();
    Some(blocks)
}

fn closure(successors: &[BlockSet]) -> Vec<BlockSet> {
    let mut reached = successors.to_vec();
    for through in 0..reached.len() {
        let onward = reached[through];
        reached.iter_mut().filter(|set| **set >> through & 1 == 1).for_each(|set| *set |= onward);
    }
    reached
}

fn post_dominators(successors: &[BlockSet]) -> Vec<BlockSet> {
    let mut sets = vec![BlockSet::MAX; successors.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for position in (0..sets.len()).rev() {
            let common = members(successors[position]).map(|it| sets[it]).reduce(|a, b| a & b);
            let set = common.unwrap_or(0) | 1 << position;
            has_changed |= std::mem::replace(&mut sets[position], set) != set;
        }
    }
    sets
}

fn direct_deciders(successors: &[BlockSet], post_dominators: &[BlockSet]) -> Vec<BlockSet> {
    let mut deciders = vec![0; successors.len()];
    for (from, &targets) in successors.iter().enumerate() {
        let anyway = post_dominators[from] & !(1 << from);
        let on_one_way = members(targets).fold(0, |all, to| all | post_dominators[to]);
        members(on_one_way & !anyway).for_each(|decided| deciders[decided] |= 1 << from);
    }
    deciders
}

fn rare_successor(function: &Function, block: Block) -> Option<Block> {
    let branch = function.terminator(block).filter(|&last| function.op(last) == Op::Br)?;
    let [taken, other] = function.branch_weights(branch)[..] else { return None };
    let rarer = usize::from(other < taken);
    (taken.max(other) > RARE_ODDS * taken.min(other))
        .then(|| function.successors(block).nth(rarer))?
}
