//! Which scalars a tree makes needless, which it must hand back, and what that costs in all.

use rustc_hash::{FxHashMap, FxHashSet};

use super::operation::{Callee, Lanewise, common_flags};
use super::tree::{Kind, Mask, Node, Tree};
use super::{Seed, Setting};
use crate::float::FastMath;
use crate::ir::{Function, Op, Type, Value};
use crate::target::{Cost, CostModel};

/// A scalar with more users stays, so that they need not be looked at.
const MAX_USERS: usize = 64;

pub struct Plan {
    /// The scalars to erase.
    pub dead: Vec<Value>,
    /// Those of them that are still wanted, with the node and lane to extract them from.
    pub extracted: Vec<(Value, usize, u32)>,
    /// Negative if the tree pays.
    pub cost: Cost,
}

/// A scalar that the tree can stand in for.
#[derive(Clone, Copy)]
struct Member {
    /// `None` for an `extractelement`, which there is no point in making again.
    source: Option<(usize, u32)>,
    cost: Cost,
}

impl Plan {
    pub fn new(
        function: &Function,
        setting: Setting,
        tree: &Tree,
        seed: &Seed,
        user: Value,
    ) -> Plan {
        let model = &setting.model;
        let members = members(function, model, tree);
        let mut kept = FxHashSet::default();
        let mut wanted = FxHashSet::default();

        // A scalar, the instruction that needs it, and whether a vector made just before is in time.
        let mut needs: Vec<_> =
            seed.needed.iter().map(|&value| (value, Some(user), true)).collect();
        for node in tree.nodes.iter().filter(|node| matches!(node.kind, Kind::Gather)) {
            needs.extend(node.lanes.iter().map(|&lane| (lane, Some(node.anchor), false)));
        }
        for &scalar in members.keys() {
            if function.use_count(scalar) > MAX_USERS {
                needs.push((scalar, None, false));
                continue;
            }
            let stays = |user: &Value| !members.contains_key(user) && !seed.replaced.contains(user);
            needs.extend(
                function.users(scalar).filter(stays).map(|user| (scalar, Some(user), true)),
            );
        }
        while let Some((scalar, user, allows_tie)) = needs.pop() {
            let Some(member) = members.get(&scalar) else { continue };
            let is_in_time = member.source.zip(user).is_some_and(|((node, _), user)| {
                let anchor = tree.nodes[node].anchor;
                function.block_of(anchor) != function.block_of(user)
                    || function.op(user) == Op::Phi
                    || if anchor == user { allows_tie } else { function.comes_before(anchor, user) }
            });
            if is_in_time {
                wanted.insert(scalar);
            } else if kept.insert(scalar) {
                needs.extend(function.operands(scalar).iter().map(|&it| (it, Some(scalar), true)));
            }
        }

        let mut dead: Vec<_> = members.keys().copied().filter(|it| !kept.contains(it)).collect();
        dead.sort_unstable();
        let source =
            |&scalar: &Value| members[&scalar].source.map(|(node, lane)| (scalar, node, lane));
        let extracted: Vec<_> =
            dead.iter().filter(|it| wanted.contains(it)).filter_map(source).collect();
        let extract = |&(_, node, lane): &(Value, usize, u32)| {
            model.lane(tree.nodes[node].ty(function), lane)
        };
        let cost =
            tree.nodes.iter().map(|node| node_cost(function, model, tree, node)).sum::<Cost>()
                + extracted.iter().map(extract).sum::<Cost>()
                - dead.iter().map(|scalar| members[scalar].cost).sum::<Cost>();
        Plan { dead, extracted, cost }
    }
}

impl Node {
    pub fn ty(&self, function: &Function) -> Type {
        function.ty(self.lanes[0]).vector(self.lanes.len() as u32)
    }

    /// Takes the lanes in `second` from the second of two vectors.
    pub fn blend(&self, second: &[Value]) -> Mask {
        let width = self.lanes.len() as u32;
        let pick = |(lane, index)| Some(index + if second.contains(lane) { width } else { 0 });
        self.lanes.iter().zip(0..).map(pick).collect()
    }

    /// The one value in every lane, if there is one.
    pub fn splatted(&self) -> Option<Value> {
        self.lanes.iter().all(|&lane| lane == self.lanes[0]).then_some(self.lanes[0])
    }
}

fn members(function: &Function, model: &CostModel, tree: &Tree) -> FxHashMap<Value, Member> {
    let mut members = FxHashMap::default();
    for (id, node) in tree.nodes.iter().enumerate() {
        for (&lane, index) in node.lanes.iter().zip(0..) {
            let source = Some((id, index));
            let member = match &node.kind {
                Kind::Extracted(..) if !function.is_constant(lane) => {
                    Member { source: None, cost: model.instruction(function, lane) }
                }
                Kind::Load(_) | Kind::Phi(_) => {
                    Member { source, cost: model.instruction(function, lane) }
                }
                Kind::Compute(groups)
                    if let Some((operation, _)) = groups.iter().find(|it| it.1.contains(&lane)) =>
                {
                    let own = Lanewise { model: lane, ..*operation };
                    Member {
                        source,
                        cost: price(function, model, own, |ty| ty, function.fast_math(lane)),
                    }
                }
                _ => continue,
            };
            members.entry(lane).or_insert(member);
        }
    }
    members
}

fn price(
    function: &Function,
    model: &CostModel,
    operation: Lanewise,
    shape: impl Fn(Type) -> Type,
    flags: FastMath,
) -> Cost {
    match operation.callee {
        Some(Callee::Math(math)) => {
            model.intrinsic(math.function.into(), shape(function.ty(operation.model)), flags)
        }
        _ => model.operation(function, operation.model, shape, flags),
    }
}

fn node_cost(function: &Function, model: &CostModel, tree: &Tree, node: &Node) -> Cost {
    let ty = node.ty(function);
    match &node.kind {
        Kind::Gather if node.splatted().is_some_and(|scalar| !function.is_constant(scalar)) => {
            model.lane(ty, 0) + model.shuffle(ty, &vec![Some(0); node.lanes.len()])
        }
        Kind::Gather => {
            let variable = node.lanes.iter().zip(0..).filter(|it| !function.is_constant(*it.0));
            variable.map(|(_, lane)| model.lane(ty, lane)).sum()
        }
        Kind::Extracted([source, _], mask) => model.shuffle(function.ty(*source), mask),
        Kind::Shuffle(mask) => model.shuffle(tree.nodes[node.operands[0]].ty(function), mask),
        Kind::Load(_) => model.memory(ty),
        Kind::Phi(_) => 0,
        Kind::Compute(groups) => {
            let each = groups.iter().map(|(operation, lanes)| {
                // A constant operand is cheap only if every lane has one.
                let is_variable = |&&lane: &&Value| {
                    !function.operands(lane).iter().any(|&it| function.is_constant(it))
                };
                let dearest = Lanewise {
                    model: *lanes.iter().find(is_variable).unwrap_or(&lanes[0]),
                    ..*operation
                };
                price(
                    function,
                    model,
                    dearest,
                    |it| it.vector(ty.lanes()),
                    common_flags(function, lanes),
                )
            });
            let blend =
                groups.get(1).map_or(0, |(_, second)| model.shuffle(ty, &node.blend(second)));
            each.sum::<Cost>() + blend
        }
    }
}
