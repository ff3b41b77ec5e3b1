//! Tells the user what became of a loop.

use super::hints;
use super::obstacle::{Cause, Obstacle};
use crate::analysis::loops::Loop;
use crate::float::FastMath;
use crate::ir::{Function, Value};
use crate::pipeline::Context;
use crate::remark::{Location, Remark, RemarkKind};

/// What a widened loop does besides running on vectors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deed {
    Sum,
    CompensatedSum,
    Extreme,
    Call,
    Division,
}

/// Where the loop's statement starts.
fn place(function: &Function, back_edge: Value) -> Option<Location> {
    let start = hints::locations(function, back_edge).first().copied();
    start
        .and_then(|node| Location::from_node(function, node))
        .or_else(|| Location::of(function, back_edge))
}

fn about_loop<'c>(
    function: &Function,
    context: &'c mut Context,
    back_edge: Value,
    kind: RemarkKind,
    rule: &'static str,
) -> Option<&'c mut Remark> {
    let remark = context.remark(function, back_edge, kind, rule)?;
    remark.location = place(function, back_edge);
    Some(remark)
}

pub fn widened(
    function: &Function,
    context: &mut Context,
    back_edge: Value,
    lanes: u32,
    deeds: &[(Deed, Value)],
) {
    if let Some(remark) =
        about_loop(function, context, back_edge, RemarkKind::Applied, "vector-loop")
    {
        remark.message = format!("this loop runs on vectors of {lanes} lanes");
    }
    for &(deed, at) in deeds {
        let (rule, flags) = match deed {
            Deed::Sum | Deed::CompensatedSum => ("split-sum", FastMath::REASSOC),
            Deed::Extreme => ("vector-extremum", FastMath::empty()),
            Deed::Division => ("invariant-division", FastMath::empty()),
            Deed::Call => continue,
        };
        let Some(remark) = context.rewrote(function, at, rule, flags) else { return };
        remark.related.extend(place(function, back_edge));
        if deed == Deed::CompensatedSum {
            remark.message = "this compensated sum is split into compensated sums".into();
        }
    }
}

pub fn batched(function: &Function, context: &mut Context, back_edge: Value, calls: &[Value]) {
    if let Some(remark) =
        about_loop(function, context, back_edge, RemarkKind::Applied, super::batch::RULE)
    {
        remark.related = calls.iter().filter_map(|&call| Location::of(function, call)).collect();
    }
}

pub fn stopped(
    function: &Function,
    context: &mut Context,
    found: &Loop,
    back_edge: Value,
    obstacle: Obstacle,
) {
    if !found.is_innermost && obstacle.cause == Cause::InnerLoop
        || hints::is_stage(function, back_edge)
    {
        return;
    }
    if let Some(remark) =
        about_loop(function, context, back_edge, RemarkKind::Missed, "scalar-loop")
    {
        remark.message = format!("{:?}", obstacle.cause);
        remark.related.extend(Location::of(function, obstacle.at));
    }
}
