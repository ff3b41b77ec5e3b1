//! Finds error-free transformations: code that recovers a rounding error by cancellation.
//!
//! Over the real numbers such code is pointless: it gives zero, or a value that it started from.

use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::exact::Exact;
use super::idioms::{Idiom, Rule};
use super::trace::{Id, Kind, Trace};
use crate::float::FastMath;

/// How many of the operations behind a sum are searched for what cancels in it.
const REACH: usize = 32;
/// How much smaller the second part of a split constant is, at least.
const SPLIT_RATIO: f64 = 1024.0;

pub fn find(trace: &Trace) -> Vec<Idiom> {
    let mut groups = Groups::default();
    let mut seen = FxHashSet::from_iter([Exact::ZERO]);
    for (id, node) in trace.nodes.iter().enumerate() {
        let is_repeated = !seen.insert(node.exact.magnitude());
        if !matches!(node.kind, Kind::Add | Kind::Sub | Kind::Compare) {
            continue;
        }
        if is_repeated && let Some(members) = cancelled_in(trace, id) {
            groups.add(Rule::Cancellation, id, members);
        } else if let Some(members) = split_constant(trace, id) {
            groups.add(Rule::SplitConstant, id, members);
        }
    }
    groups.add_users(trace);
    let carried = trace.carried.iter().map(|&(found, _)| found).collect();
    let idiom = |group: Group| {
        let mut denied = FastMath::CONTRACT;
        denied.set(FastMath::REASSOC, !group.compensates(trace, &carried));
        let members = group.members.iter().map(|&id| (id, denied));
        let mut all: Vec<_> =
            members.chain(group.users.iter().map(|&id| (id, FastMath::CONTRACT))).collect();
        all.sort_unstable();
        let sites = all.iter().filter_map(|&(id, it)| Some((trace.nodes[id].site?, it))).collect();
        Some(Idiom { rule: group.rule, at: trace.nodes[group.first].site?, sites })
    };
    groups.list.into_iter().filter(|group| !group.members.is_empty()).filter_map(idiom).collect()
}

/// `id` and the latest operations that it depends on, in order.
fn cone(trace: &Trace, id: Id) -> Vec<Id> {
    let (mut cone, mut frontier) = (Vec::new(), BinaryHeap::from([id]));
    while let Some(latest) = frontier.pop().filter(|_| cone.len() < REACH) {
        if cone.last() != Some(&latest) {
            cone.push(latest);
            match trace.nodes[latest].kind {
                Kind::Math(_) | Kind::SelfDifference => {}
                Kind::Words => frontier.push(trace.nodes[latest].operands[0]),
                _ => frontier.extend(&trace.nodes[latest].operands),
            }
        }
    }
    cone.reverse();
    cone
}

/// The roundings that `sum` undoes, if it equals zero or one of its own ingredients.
fn cancelled_in(trace: &Trace, sum: Id) -> Option<Vec<Id>> {
    let cone = cone(trace, sum);
    let (exact, behind) = (trace.nodes[sum].exact, &cone[..cone.len() - 1]);
    let ingredients = cone.iter().flat_map(|&id| &trace.nodes[id].operands).copied();
    let twin =
        ingredients.filter(|&id| trace.nodes[id].exact.magnitude() == exact.magnitude()).min();
    let is_comparison = trace.nodes[sum].kind == Kind::Compare;
    // `x != x` is a test for NaN, and `1 + e != 1` one for rounding.
    if twin.is_none() && (exact != Exact::ZERO || is_comparison && is_between_equals(trace, sum)) {
        return None;
    }

    // An operation takes part if an error in it would show in the sum.
    let shows_error = |&faulty: &Id| {
        let mut changed = SmallVec::<[(Id, Exact); REACH]>::new();
        changed.push((faulty, trace.nodes[faulty].exact + Exact::ONE));
        let find = |changed: &[(Id, Exact)], id| Some(changed.iter().rfind(|it| it.0 == id)?.1);
        let value =
            |changed: &[(Id, Exact)], id: Id| find(changed, id).unwrap_or(trace.nodes[id].exact);
        for &id in cone.iter().filter(|&&id| id > faulty) {
            let node = &trace.nodes[id];
            if node.operands.iter().any(|&operand| find(&changed, operand).is_some()) {
                let exact = node.kind.evaluate(|index| value(&changed, node.operands[index]));
                changed.extend(exact.map(|exact| (id, exact)));
            }
        }
        let expected = twin.filter(|_| exact != Exact::ZERO).map(|twin| value(&changed, twin));
        value(&changed, sum).magnitude() != expected.unwrap_or(Exact::ZERO).magnitude()
    };
    let rounded = behind.iter().copied().filter(|&id| trace.nodes[id].kind.rounds());
    let mut members: Vec<_> = rounded.filter(shows_error).collect();
    if members.is_empty() {
        return None;
    }
    let signs = behind.iter().copied().filter(|&id| trace.nodes[id].kind == Kind::Neg);
    members.extend(signs.filter(shows_error).chain([sum]));
    Some(members)
}

fn is_between_equals(trace: &Trace, compare: Id) -> bool {
    let [left, right] = [0, 1].map(|side| trace.core(trace.nodes[compare].operands[side]));
    trace.nodes[left].kind == trace.nodes[right].kind
}

/// `x - k * high - k * low`, where the first difference cancels and so lets `low` count.
fn split_constant(trace: &Trace, outer: Id) -> Option<Vec<Id>> {
    let scaled = |term: Id| {
        let product = trace.core(term);
        let node = Some(&trace.nodes[product]).filter(|node| node.kind == Kind::Mul)?;
        (0..2).find_map(|side| {
            let constant = trace.constant(node.operands[side])?.to_f64().abs();
            Some((product, trace.nodes[node.operands[1 - side]].exact.magnitude(), constant))
        })
    };
    let terms = |id: Id| {
        let node = &trace.nodes[id];
        let is_sum = matches!(node.kind, Kind::Add | Kind::Sub);
        is_sum.then(|| [0, 1].map(|side| (node.operands[side], node.operands[1 - side])))
    };
    terms(outer)?.into_iter().find_map(|(term, inner)| {
        let (small, factor, low) = scaled(term)?;
        let (large, ..) = terms(inner)?
            .into_iter()
            .filter_map(|(term, _)| scaled(term))
            .find(|&(_, other, high)| other == factor && low > 0.0 && high > low * SPLIT_RATIO)?;
        Some(vec![large, inner, small, outer])
    })
}

struct Group {
    rule: Rule,
    /// The first sum in which something cancels.
    first: Id,
    members: Vec<Id>,
    /// The operations that a member's result goes to.
    users: Vec<Id>,
}

impl Group {
    /// Whether it reads a running sum again, to find what an addition lost. The loop optimizer
    /// takes that for no plain sum, and splits it only into compensated ones.
    fn compensates(&self, trace: &Trace, carried: &FxHashSet<Id>) -> bool {
        let operands = self.members.iter().flat_map(|&id| &trace.nodes[id].operands);
        let mut read = FxHashSet::default();
        self.rule == Rule::Cancellation
            && operands
                .map(|&id| trace.core(id))
                .any(|id| carried.contains(&id) && !read.insert(id))
    }
}

/// Sums that share an operation are one idiom.
#[derive(Default)]
struct Groups {
    list: Vec<Group>,
    owners: FxHashMap<Id, usize>,
}

impl Groups {
    fn add(&mut self, rule: Rule, sum: Id, members: Vec<Id>) {
        let joined = members.iter().filter_map(|id| self.owners.get(id)).min().copied();
        let index = joined.unwrap_or_else(|| {
            self.list.push(Group { rule, first: sum, members: Vec::new(), users: Vec::new() });
            self.list.len() - 1
        });
        for id in members {
            if *self.owners.entry(id).or_insert(index) == index {
                self.list[index].members.push(id);
            }
        }
    }

    /// A direct user could fuse with a member. A running sum is safe.
    fn add_users(&mut self, trace: &Trace) {
        if self.list.is_empty() {
            return;
        }
        let next: FxHashMap<Id, Id> = trace.carried.iter().copied().collect();
        let later = |operand: Id| next.get(&trace.core(operand)).map(|&next| trace.core(next));
        for (id, node) in trace.nodes.iter().enumerate() {
            let operands = || node.operands.iter().copied();
            let sources =
                operands().map(|operand| trace.core(operand)).chain(operands().filter_map(later));
            if node.kind.rounds()
                && !self.owners.contains_key(&id)
                && !operands().any(|operand| later(operand) == Some(id))
                && let Some(&index) = sources.filter_map(|source| self.owners.get(&source)).next()
            {
                self.list[index].users.push(id);
            }
        }
    }
}
