//! Decides which blocks of a function are worth inlining, and what the rest needs from them.

use rustc_hash::FxHashSet;

use crate::analysis::Address;
use crate::ir::{Block, Function, Intrinsic, Op, Tail, Type, Value};
use crate::pipeline::Context;
use crate::target::{Cost, CostModel};

pub const MAX_REGIONS: usize = 4;
const MAX_INPUTS: usize = 16;
const MAX_GUARD_BLOCKS: usize = 8;
const MAX_GUARD_COST: Cost = 40;
const MAX_HOT_COST: Cost = 120;
/// A block that costs less than this holds no call.
const CHEAP: Cost = 10;
/// A smaller region is better inlined with the rest.
const MIN_REGION_COST: Cost = 20;
/// An edge is cold if it is taken less than once in so many times.
const COLD_ODDS: u64 = 20;

pub struct Split {
    /// The blocks that are inlined.
    pub kept: FxHashSet<Block>,
    pub regions: Vec<Region>,
}

/// All that can follow an edge out of the kept blocks. It may share its end with them.
pub struct Region {
    pub start: Block,
    pub blocks: FxHashSet<Block>,
    /// The values from before it that it uses, and the phis of `start`.
    pub inputs: Vec<Value>,
    /// The stack slots that nothing before it uses.
    pub slots: Vec<Value>,
    /// Whether it reads the function's variable arguments, and so must be given them.
    pub is_variadic: bool,
}

impl Split {
    pub fn of(function: &Function, context: &Context) -> Option<Split> {
        let id = function.module.find(function.name)?;
        if context.is_frozen(function)
            || ["noinline", "alwaysinline", "cold", "convergent"]
                .iter()
                .any(|it| function.has_attribute(it))
            || context.environment.library.identity(function, id).is_some()
            || function.has_block_addresses()
            || function.all_instructions().any(|instruction| is_pinned(function, instruction))
        {
            return None;
        }
        let model = CostModel::new(function, context.processor(function));
        let mut costs = vec![0; function.block_count()];
        for block in function.blocks() {
            costs[block.index()] =
                function.instructions(block).map(|it| model.instruction(function, it)).sum();
        }
        let cost =
            |blocks: &FxHashSet<Block>| blocks.iter().map(|it| costs[it.index()]).sum::<Cost>();
        let pays =
            |split: &Split| split.regions.iter().all(|it| cost(&it.blocks) >= MIN_REGION_COST);

        let hot = reachable(function.entry(), |block| hot_successors(function, block));
        let has_hot_return = hot.iter().any(|&block| returns(function, block));
        let is_forced = context.options.skip_partial_inlining_cost_analysis;
        let by_profile = (has_hot_return && cost(&hot) <= MAX_HOT_COST).then(|| hot.clone());
        by_profile.and_then(|kept| Split::keeping(function, kept)).filter(pays).or_else(|| {
            let split = Split::keeping(function, early_exits(function, &costs)?)?;
            let is_taken = split.kept.iter().any(|&block| {
                let leaves = |next| next != split.regions[0].start && returns(function, next);
                hot.contains(&block) && hot_successors(function, block).into_iter().any(leaves)
            });
            (is_forced || is_taken && pays(&split)).then_some(split)
        })
    }

    fn keeping(function: &Function, kept: FxHashSet<Block>) -> Option<Split> {
        let starts = frontier(function, &kept);
        if !(1..=MAX_REGIONS).contains(&starts.len()) {
            return None;
        }
        let regions = starts.into_iter().map(|start| Region::at(function, start, &kept));
        Some(Split { regions: regions.collect::<Option<_>>()?, kept })
    }
}

impl Region {
    fn at(function: &Function, start: Block, kept: &FxHashSet<Block>) -> Option<Region> {
        let blocks = reachable(start, |block| function.successors(block).collect());
        // In a loop with the kept blocks, it would have to hand values back.
        if function.predecessors(start).any(|from| kept.contains(&from) && blocks.contains(&from))
            || function.instructions(start).any(|instruction| function.op(instruction).is_pad())
        {
            return None;
        }
        let is_inside = |value| function.block_of(value).is_some_and(|it| blocks.contains(&it));
        let mut inputs: Vec<_> = function.phis(start).collect();
        for user in blocks.iter().flat_map(|&block| function.instructions(block)) {
            let is_earlier = |&value: &Value| {
                function.op(value) == Op::Argument
                    || function.block_of(value).is_some() && !is_inside(value)
            };
            if function.op(user) == Op::Phi {
                let from_inside = function.incoming(user).filter(|(_, from)| blocks.contains(from));
                inputs.extend(from_inside.map(|(value, _)| value).filter(is_earlier));
            } else {
                inputs.extend(function.operands(user).iter().copied().filter(is_earlier));
            }
        }
        inputs.sort_unstable();
        inputs.dedup();
        let is_own_slot = |&value: &Value| {
            let is_later = |user| is_inside(user) && function.op(user) != Op::Phi;
            function.op(value) == Op::Alloca
                && function.operands(value).iter().all(|&count| function.is_constant(count))
                && function
                    .users(value)
                    .all(|user| is_later(user) || marked_slot(function, user).is_some())
        };
        let (slots, mut inputs): (Vec<_>, Vec<_>) = inputs.into_iter().partition(is_own_slot);
        let mut instructions = blocks.iter().flat_map(|&block| function.instructions(block));
        let is_variadic = instructions.any(|it| function.calls(it, Intrinsic::VaStart));
        // With the same prototype, the variable arguments go where the front end meant them to.
        if is_variadic && inputs.iter().all(|&input| function.op(input) == Op::Argument) {
            inputs = function.arguments().to_vec();
        }
        let can_pass = |&value: &Value| {
            function.ty(value) != Type::TOKEN
                && (function.op(value) != Op::Alloca || function.flags(value).is_empty())
        };
        (inputs.len() <= MAX_INPUTS && inputs.iter().all(can_pass)).then_some(Region {
            start,
            blocks,
            inputs,
            slots,
            is_variadic,
        })
    }
}

/// The object whose lifetime this instruction starts or ends, if it is such a marker.
pub fn marked_slot(function: &Function, instruction: Value) -> Option<Value> {
    let is_marker = function.intrinsic(instruction)?.is_lifetime_marker();
    let &pointer = function.call_arguments(instruction).last().filter(|_| is_marker)?;
    Some(Address::of(function, pointer).origin.base)
}

/// Whether it can neither be copied nor move to another function.
fn is_pinned(function: &Function, instruction: Value) -> bool {
    let Some(call) = function.call(instruction) else {
        return function.op(instruction) == Op::Unknown;
    };
    call.tail == Tail::MustTail
        || function.op(instruction) == Op::CallBr
        || function.calls(instruction, Intrinsic::OfFrame)
        || ["returns_twice", "noduplicate", "convergent"]
            .iter()
            .any(|it| function.call_has(instruction, it))
}

fn returns(function: &Function, block: Block) -> bool {
    function.terminator(block).is_some_and(|last| function.op(last) == Op::Ret)
}

fn reachable(start: Block, successors: impl Fn(Block) -> Vec<Block>) -> FxHashSet<Block> {
    let mut found = FxHashSet::from_iter([start]);
    let mut pending = vec![start];
    while let Some(block) = pending.pop() {
        pending.extend(successors(block).into_iter().filter(|&next| found.insert(next)));
    }
    found
}

fn frontier(function: &Function, kept: &FxHashSet<Block>) -> Vec<Block> {
    let successors = kept.iter().flat_map(|&block| function.successors(block));
    let mut outside: Vec<_> = successors.filter(|next| !kept.contains(next)).collect();
    outside.sort_unstable();
    outside.dedup();
    outside
}

/// All successors but those that `branch_weights` call cold.
fn hot_successors(function: &Function, block: Block) -> Vec<Block> {
    let weights = function.terminator(block).map(|last| function.branch_weights(last));
    let weights = weights.unwrap_or_default();
    let total: u64 = weights.iter().sum();
    let is_hot = |index: usize| weights.get(index).is_none_or(|weight| weight * COLD_ODDS >= total);
    function
        .successors(block)
        .enumerate()
        .filter(|(index, _)| is_hot(*index))
        .map(|it| it.1)
        .collect()
}

/// The tests at the start of a function and the returns that they lead to, if one block is all
/// that they lead to besides.
fn early_exits(function: &Function, costs: &[Cost]) -> Option<FxHashSet<Block>> {
    let mut kept = FxHashSet::from_iter([function.entry()]);
    let mut best = None;
    let mut spent = costs[function.entry().index()];
    let mut has_exit = false;
    while spent <= MAX_GUARD_COST && kept.len() <= MAX_GUARD_BLOCKS {
        let open = frontier(function, &kept);
        if has_exit && open.len() == 1 {
            best = Some(kept.clone());
        }
        let may_join = |&block: &Block| {
            let is_plain = function.terminator(block).is_some_and(|it| function.op(it) == Op::Br);
            let follows = is_plain && function.predecessors(block).all(|from| kept.contains(&from));
            (follows || returns(function, block))
                && (best.is_none() || costs[block.index()] < CHEAP)
        };
        let rank = |&block: &Block| {
            let cost = costs[block.index()];
            let is_test = function.successors(block).count() > 1;
            (!(returns(function, block) && cost < CHEAP), !is_test && cost >= CHEAP, cost)
        };
        let Some(next) = open.into_iter().filter(may_join).min_by_key(rank) else { break };
        kept.insert(next);
        spent += costs[next.index()];
        has_exit = has_exit || returns(function, next);
    }
    best
}
