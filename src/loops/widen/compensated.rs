//! Compensated sums, such as Kahan's and Neumaier's, known by what they compute.
//!
//! Take the addition to the sum to be off by some error, and all else to be exact. The second
//! value is a correction if that error drops out of the sum plus, or minus, the correction. Each
//! lane then runs the user's own algorithm on its share of the terms.

use std::collections::BTreeMap;

use super::carried::{Accumulator, CarriedSet, Classifier, Merge};
use super::graph::{Id, Kind};
use crate::float::{FloatPredicate, MathFn};
use crate::ir::{Intrinsic, Op, Type, Value};
use crate::loops::obstacle::{Cause, Obstacle};

const DEEPEST: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Term {
    Node(Id),
    Product(Id, Id),
    Error,
}

type Form = BTreeMap<Term, i32>;

struct Reading<'a, 'b, 'm> {
    classifier: &'a Classifier<'b, 'm>,
    group: CarriedSet,
    addition: Id,
    /// The one choice that the algorithm may make, and the way taken.
    choice: Option<Id>,
    way: usize,
}

impl Reading<'_, '_, '_> {
    fn add(&mut self, id: Id, sign: i32, depth: u32, form: &mut Form) -> Option<()> {
        let depth = depth.checked_sub(1)?;
        let node = &self.classifier.graph[id];
        let is_given = |id| !self.classifier.needs(id, self.group);
        let mut count = |term| *form.entry(term).or_default() += sign;
        if id == self.addition {
            count(Term::Error);
        }
        match (node.kind, &node.inputs[..]) {
            (Kind::Op(Op::FNeg), &[negated]) => self.add(negated, -sign, depth, form)?,
            (Kind::Carried(_), _) => count(Term::Node(id)),
            _ if is_given(id) => count(Term::Node(id)),
            (Kind::Op(op @ (Op::FAdd | Op::FSub)), &[left, right]) => {
                self.add(left, sign, depth, form)?;
                self.add(right, if op == Op::FAdd { sign } else { -sign }, depth, form)?;
            }
            (
                Kind::Intrinsic(Intrinsic::Math(MathFn::Fmuladd | MathFn::Fma)),
                &[left, right, added],
            ) if is_given(left) && is_given(right) => {
                count(Term::Product(left, right));
                self.add(added, sign, depth, form)?;
            }
            (Kind::Op(Op::Select), inputs)
                if *self.choice.get_or_insert(inputs[0]) == inputs[0] =>
            {
                self.add(inputs[self.way], sign, depth, form)?;
            }
            _ => return None,
        }
        Some(())
    }
}

/// How `correction` belongs to `sum`, if it does.
fn relation(classifier: &Classifier, sum: usize, correction: usize) -> Option<Merge> {
    let group = 1 << sum | 1 << correction;
    let [of_sum, of_correction] = [sum, correction].map(|it| classifier.update_of(it));
    if of_sum.conditions != of_correction.conditions
        || of_sum.conditions.iter().any(|it| classifier.needs(it.0, group))
    {
        return None;
    }
    let [sum_term, correction_term] =
        [sum, correction].map(|it| Term::Node(classifier.graph.carried[it].node));
    let conserves = |sign: i32| {
        let mut reading =
            Reading { classifier, group, addition: of_sum.value, choice: None, way: 1 };
        let forms = [1, 2].map(|way| {
            let mut form = Form::new();
            reading.way = way;
            reading.add(of_sum.value, 1, DEEPEST, &mut form)?;
            reading.add(of_correction.value, sign, DEEPEST, &mut form)?;
            form.retain(|_, factor| *factor != 0);
            Some(form)
        });
        forms[0] == forms[1]
            && forms[0].as_ref().is_some_and(|form| {
                [sum_term, correction_term, Term::Error].map(|it| form.get(&it).copied())
                    == [Some(1), Some(sign), None]
            })
    };
    let sign = [1, -1].into_iter().find(|&sign| conserves(sign))?;
    let feeds_back = classifier.needs(of_sum.value, 1 << correction);
    Some(Merge::Compensated { adds: sign == 1, feeds_back })
}

pub fn find(
    classifier: &mut Classifier,
    members: &[usize],
    origin: Value,
) -> Result<Accumulator, Obstacle> {
    let &[first, second] = members else { return Err(Cause::Carried.at(origin)) };
    let mut orders = [[first, second], [second, first]].into_iter();
    let found = orders.find_map(|it| Some((it, relation(classifier, it[0], it[1])?)));
    let (members, merge) = found.ok_or(Cause::Carried.at(origin))?;
    let addition = classifier.update_of(members[0]).value;
    classifier.demand_permission(addition)?;
    let origin = classifier.graph[addition].origin;

    // What becomes of an infinite term depends on whether it is the last.
    if !classifier.can_restart {
        let graph = &mut *classifier.graph;
        let sum = graph.carried[members[0]].next;
        let ty = graph[sum].ty;
        let infinity = graph.uniform(classifier.function.f64_constant(ty, f64::INFINITY), ty);
        let size = graph.add(Kind::Intrinsic(MathFn::Fabs.into()), ty, &[sum], origin);
        let is_lost =
            graph.add(Kind::FCmp(FloatPredicate::Ueq), Type::BOOL, &[size, infinity], origin);
        graph.leave(is_lost, false, origin);
    }
    Ok(Accumulator {
        members: members.into(),
        merge,
        is_checked_last: classifier.can_restart,
        origin,
    })
}
