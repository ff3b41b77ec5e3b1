//! Minima and maxima, with the serial loop's result for NaNs and zeros.
//!
//! Each lane keeps its own extreme. Lanes that tie hold the same bits, unless one has -0 and
//! another +0. That case, and a NaN that the code would take, go to the original loop.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::carried::{Accumulator, CarriedSet, Classifier, Merge};
use super::graph::{Graph, Id, Kind};
use crate::analysis::Analysis;
use crate::float::{Class, FloatPredicate, MathFn};
use crate::ir::{IntPredicate, Intrinsic, Op, Type, Value};

/// One comparison of a candidate with the extreme so far.
struct Contest {
    node: Id,
    candidate: Id,
    so_far: Id,
    /// The outcomes, of the candidate against the extreme so far, for which it is taken.
    wins: u8,
}

impl Contest {
    fn is_greatest(&self) -> Option<bool> {
        let order = self.wins & (FloatPredicate::GREATER | FloatPredicate::LESS);
        (order.count_ones() == 1).then_some(order == FloatPredicate::GREATER)
    }
}

pub fn find(classifier: &mut Classifier, members: &[usize], origin: Value) -> Option<Accumulator> {
    if !classifier.context.options.allows("vector-extremum") {
        return None;
    }
    match *members {
        [index] => alone(classifier, index, origin),
        _ => members.iter().find_map(|&key| with_companions(classifier, key, members, origin)),
    }
}

fn alone(classifier: &mut Classifier, index: usize, origin: Value) -> Option<Accumulator> {
    let own = 1 << index;
    let carried = &classifier.graph.carried[index];
    let mut seen = FxHashSet::from_iter([carried.node]);
    let mut pending = vec![carried.next];
    let mut contests = Vec::new();
    while let Some(link) = pending.pop() {
        if !seen.insert(link) {
            continue;
        }
        let node = &classifier.graph[link];
        let chained: SmallVec<[bool; 3]> =
            node.inputs.iter().map(|&it| classifier.needs(it, own)).collect();
        if node.kind == Kind::Op(Op::Select) && chained[..] == [false, true, true] {
            pending.extend(&node.inputs[1..]);
        } else {
            let contest = contest(classifier, link, own)?;
            pending.push(contest.so_far);
            contests.push(contest);
        }
    }
    let is_greatest = contests.first()?.is_greatest()?;
    if contests.iter().any(|contest| contest.is_greatest() != Some(is_greatest)) {
        return None;
    }
    let mut is_checked_last = false;
    for contest in &contests {
        leave_on_nan(classifier, contest);
        if may_be(classifier, contest, Class::NEG_ZERO) {
            is_checked_last = classifier.can_restart;
            if !is_checked_last {
                leave_on_negative_zero(classifier, contest);
            }
        }
        as_comparison(classifier.graph, contest);
    }
    let merge = Merge::Extreme { is_greatest };
    Some(Accumulator { members: [index][..].into(), merge, is_checked_last, origin })
}

/// An extreme with what else is noted when it changes, such as its index.
fn with_companions(
    classifier: &mut Classifier,
    key: usize,
    members: &[usize],
    origin: Value,
) -> Option<Accumulator> {
    let group = members.iter().fold(0, |set, member| set | 1 << member);
    let update = classifier.update_of(key);
    let follows = |&member: &usize| {
        let own = classifier.update_of(member);
        own.conditions == update.conditions && !classifier.needs(own.value, group)
    };
    let mut decisive = update.conditions.iter().filter(|it| classifier.needs(it.0, group));
    let (&(condition, wanted), None) = (decisive.next()?, decisive.next()) else { return None };
    let so_far = classifier.graph.carried[key].node;
    let wins = winning_outcomes(classifier, condition, wanted, [update.value, so_far], group)?;
    let contest = Contest { node: condition, candidate: update.value, so_far, wins };
    let is_greatest = Some(contest.is_greatest()?);
    if !members.iter().all(follows) {
        return None;
    }
    leave_on_nan(classifier, &contest);
    let ordered =
        [key].into_iter().chain(members.iter().copied().filter(|&it| it != key)).collect();
    let merge = Merge::Pick { is_greatest, prefers_later: wins & FloatPredicate::EQUAL != 0 };
    Some(classifier.with_position(ordered, &update, merge, origin))
}

fn contest(classifier: &Classifier, id: Id, own: CarriedSet) -> Option<Contest> {
    let node = &classifier.graph[id];
    let &[.., first, second] = &node.inputs[..] else { return None };
    let keeps_second = classifier.needs(second, own);
    let [candidate, so_far] = if keeps_second { [first, second] } else { [second, first] };
    let wins = match node.kind {
        _ if classifier.needs(candidate, own) || !classifier.needs(so_far, own) => return None,
        Kind::Intrinsic(Intrinsic::Math(MathFn::Fmax | MathFn::Maximumnum)) => {
            FloatPredicate::GREATER
        }
        Kind::Intrinsic(Intrinsic::Math(MathFn::Fmin | MathFn::Minimumnum)) => FloatPredicate::LESS,
        Kind::Op(Op::Select) => {
            winning_outcomes(classifier, node.inputs[0], keeps_second, [candidate, so_far], own)?
        }
        _ => return None,
    };
    Some(Contest { node: id, candidate, so_far, wins })
}

/// If `condition` is `wanted` only where `pair` compares in certain ways, and needs `own` for
/// nothing else, those ways.
fn winning_outcomes(
    classifier: &Classifier,
    condition: Id,
    wanted: bool,
    pair: [Id; 2],
    own: CarriedSet,
) -> Option<u8> {
    let node = &classifier.graph[condition];
    let (first, second) = match (node.kind, &node.inputs[..], wanted) {
        (Kind::FCmp(written), &[left, right], _) => {
            let predicate = if wanted { written } else { written.inverse() };
            let is_swapped = [right, left] == pair;
            let predicate = if is_swapped { predicate.swapped() } else { predicate };
            return (is_swapped || [left, right] == pair).then_some(predicate.outcomes());
        }
        (Kind::Op(Op::Xor), &[inverse, Graph::YES], _) => {
            return winning_outcomes(classifier, inverse, !wanted, pair, own);
        }
        (Kind::Op(Op::And), &[first, second], true)
        | (Kind::Op(Op::Or), &[first, second], false)
        | (Kind::Op(Op::Select), &[first, second, Graph::NO], true)
        | (Kind::Op(Op::Select), &[first, Graph::YES, second], false) => (first, second),
        _ => return None,
    };
    match [first, second].map(|it| classifier.needs(it, own)) {
        [true, false] => winning_outcomes(classifier, first, wanted, pair, own),
        [false, true] => winning_outcomes(classifier, second, wanted, pair, own),
        _ => None,
    }
}

fn may_be(classifier: &Classifier, contest: &Contest, classes: Class) -> bool {
    let analysis = Analysis::new(classifier.context.environment);
    let source = classifier.graph.sources.get(&contest.candidate);
    source.is_none_or(|&it| analysis.facts(classifier.function, it, it).may_be(classes))
}

fn leave_on_nan(classifier: &mut Classifier, contest: &Contest) {
    if contest.wins & FloatPredicate::UNORDERED != 0 && may_be(classifier, contest, Class::NAN) {
        let graph = &mut *classifier.graph;
        let origin = graph[contest.node].origin;
        let is_nan =
            graph.add(Kind::FCmp(FloatPredicate::Uno), Type::BOOL, &[contest.candidate; 2], origin);
        graph.leave(is_nan, false, origin);
    }
}

fn leave_on_negative_zero(classifier: &mut Classifier, contest: &Contest) {
    let graph = &mut *classifier.graph;
    let origin = graph[contest.node].origin;
    let ty = graph[contest.candidate].ty.as_integer().expect("a floating-point type");
    let sign = classifier.function.int_constant(ty, 1 << (ty.int_width().expect("an integer") - 1));
    let inputs = [
        graph.add(Kind::Op(Op::BitCast), ty, &[contest.candidate], origin),
        graph.uniform(sign, ty),
    ];
    let is_negative_zero = graph.add(Kind::ICmp(IntPredicate::Eq), Type::BOOL, &inputs, origin);
    graph.leave(is_negative_zero, false, origin);
}

/// `fmax` takes three instructions on x86, and one where the extreme so far is no NaN.
fn as_comparison(graph: &mut Graph, contest: &Contest) {
    if let Kind::Intrinsic(_) = graph[contest.node].kind {
        let pair = [contest.candidate, contest.so_far];
        let test = Kind::FCmp(FloatPredicate::from_outcomes(contest.wins));
        let wins = graph.add(test, Type::BOOL, &pair, graph[contest.node].origin);
        graph.nodes[contest.node.0].kind = Kind::Op(Op::Select);
        graph.nodes[contest.node.0].inputs = [wins, pair[0], pair[1]].into();
    }
}
