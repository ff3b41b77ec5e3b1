//! Tells the user what became of a loop.

use super::hints::{self, Stage};
use super::obstacle::{Cause, Obstacle};
use crate::analysis::loops::Loop;
use crate::float::FastMath;
use crate::ir::{Flags, Function, Value};
use crate::math::named_function;
use crate::pipeline::Context;
use crate::remark::{Location, Remark, RemarkKind, demangle};

pub const VECTOR_LOOP: &str = "vector-loop";
pub const OUTER_LOOP: &str = "outer-loop";
pub const BATCH_LOOP: &str = "batch-loop";
/// Its first related place is the obstacle, and the others are its math calls.
pub const SCALAR_LOOP: &str = "scalar-loop";
/// The message of a [`SCALAR_LOOP`] that binade has nothing against.
pub const LEFT_TO_LLVM: &str = "binade leaves it to LLVM's vectorizer";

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
    let start = start.and_then(|node| Location::from_node(function, node));
    start.or_else(|| Location::of(function, back_edge))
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
    let (rule, message) = match hints::stage(function, back_edge) {
        None => (VECTOR_LOOP, format!("it runs {lanes} iterations at a time")),
        Some(Stage::Vector) => {
            (BATCH_LOOP, format!("its math runs {lanes} iterations at a time, apart from the rest"))
        }
        Some(Stage::Serial) => (BATCH_LOOP, String::new()),
    };
    let calls = deeds.iter().filter(|it| it.0 == Deed::Call);
    if !message.is_empty()
        && let Some(remark) = about_loop(function, context, back_edge, RemarkKind::Applied, rule)
    {
        remark.message = message;
        remark.related = calls.filter_map(|it| Location::of(function, it.1)).collect();
    }
    for &(deed, at) in deeds {
        let (rule, flags) = match deed {
            Deed::Sum | Deed::CompensatedSum => ("split-sum", FastMath::REASSOC),
            Deed::Extreme => ("vector-extremum", FastMath::empty()),
            Deed::Division => ("fused-division", FastMath::empty()),
            Deed::Call => continue,
        };
        let Some(remark) = context.rewrote(function, at, rule, flags) else { continue };
        remark.related.extend(place(function, back_edge));
        if deed == Deed::CompensatedSum {
            remark.message =
                "A compensated sum is computed as partial sums, each compensated.".into();
        }
    }
}

pub fn nested(
    function: &Function,
    context: &mut Context,
    back_edge: Value,
    lanes: u32,
    calls: &[Value],
) {
    if let Some(remark) = about_loop(function, context, back_edge, RemarkKind::Applied, OUTER_LOOP)
    {
        remark.message = format!("it runs {lanes} iterations at a time, with their inner loops");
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
    let math_calls = || {
        found
            .instructions(function)
            .filter(|&at| named_function(function, at).is_some_and(|it| !it.is_exact()))
    };
    let is_container = !found.is_innermost && math_calls().next().is_none();
    if is_container || hints::stage(function, back_edge) == Some(Stage::Serial) {
        return;
    }
    if obstacle.cause == Cause::OrderedSum
        && let Some(remark) =
            context.remark(function, obstacle.at, RemarkKind::Missed, "ordered-reduction")
    {
        remark.message = "this sum cannot be vectorized: it needs the liberty to be split".into();
        remark.flags = FastMath::REASSOC.keywords().collect();
    }
    if let Some(remark) = about_loop(function, context, back_edge, RemarkKind::Missed, SCALAR_LOOP)
    {
        remark.message = reason(function, obstacle);
        let own = Location::of(function, obstacle.at).filter(|_| obstacle.at != back_edge);
        let calls = math_calls().filter_map(|at| Location::of(function, at));
        remark.related = own.or(remark.location.clone()).into_iter().chain(calls).collect();
    }
}

/// With what the user can do about it, after a semicolon.
fn reason(function: &Function, obstacle: Obstacle) -> String {
    let fixed = match obstacle.cause {
        Cause::Operation => return operation(function, obstacle.at),
        Cause::NothingToGain => LEFT_TO_LLVM,
        Cause::Function(attribute) => return format!("its function is marked `{attribute}`"),
        Cause::Pragma => "a pragma or an option turns vectorizing off",
        Cause::Shape => "it is too large, or starts its next iteration in several places",
        Cause::InnerLoop => "its math calls are tied to its inner loop or to the iteration before",
        Cause::Carried => "each iteration needs this value from the one before",
        Cause::OrderedSum => "this sum must be added in its order",
        Cause::WatchedSum => "it reads this sum while it grows; use the sum only after the loop",
        Cause::Scatter => "data decide where this store goes",
        Cause::Dependence => "an iteration may touch what one just before it wrote",
        Cause::Exit => {
            "this could fault in the iterations after an exit; find the exit in a loop of its own"
        }
        Cause::Short => "it runs too few iterations to gain",
        Cause::Cost => "vectors would be no faster, as too much of it is done lane by lane",
    };
    fixed.to_owned()
}

fn operation(function: &Function, at: Value) -> String {
    if function.flags(at).intersects(Flags::VOLATILE | Flags::ATOMIC) {
        return "this access is volatile or atomic".into();
    }
    if !function.op(at).is_call() {
        return format!("this `{}` has no form for vectors of its type", function.op(at).name());
    }
    let Some(callee) = function.callee(at).map(|id| function.global(id)) else {
        return "it calls through a pointer; call the function itself, or pass it to a template"
            .into();
    };
    let name = demangle(callee.name);
    if callee.name.starts_with("llvm.") || named_function(function, at).is_some() {
        format!("`{name}` has no form for vectors here")
    } else if callee.body().is_some() {
        format!("`{name}` is not inlined; mark it `always_inline`")
    } else {
        format!(
            "it calls `{name}`, which is in another file; if it is yours, define it where it can be inlined, such as in a header"
        )
    }
}
