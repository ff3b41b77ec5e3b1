//! What the pass says about each call.

use super::complex;
use super::policy::Plan;
use super::site::named_function;
use crate::guard::permission::DEFAULT_MAX_ULP;
use crate::ir::{Function, Value};
use crate::pipeline::Context;
use crate::remark::{Effect, Remark, RemarkKind};

pub const RULE: &str = "expand-call";

/// Why a call stays.
#[derive(Clone, Copy)]
pub enum Obstacle {
    NotBuiltin,
    NoExpansion,
    Target,
    /// Whether it lacks `afn` or a bound from the user, and whether it may set `errno`.
    Forbidden {
        permission: bool,
        errno: bool,
    },
    Strict,
    Size,
    Cold,
    Bound {
        best: f64,
        allowed: f32,
    },
    ScalarLoop(&'static str),
    Signgam,
    Crowded,
}

impl Obstacle {
    fn reason(&self) -> String {
        let fixed = match self {
            Obstacle::NotBuiltin => "`strictfp`, `nobuiltin` or its prototype forbids replacing it",
            Obstacle::NoExpansion => "binade has no expansion of this function for this type",
            Obstacle::Target => "the target is not known to have IEEE instructions for it",
            Obstacle::Forbidden { permission: false, .. } => {
                "it may set errno; use -fno-math-errno"
            }
            Obstacle::Forbidden { errno: false, .. } => "an expansion needs `afn` or --max-ulp",
            Obstacle::Forbidden { .. } => {
                "an expansion needs -fno-math-errno, and `afn` or --max-ulp"
            }
            Obstacle::Strict => "binade.toml keeps it strict",
            Obstacle::Size => "the function is optimized for size",
            Obstacle::Cold => "it is marked as rarely run",
            Obstacle::Signgam => "the module uses `signgam`, which an expansion does not set",
            Obstacle::Crowded => "its function has so many that their code would outgrow the gain",
            Obstacle::Bound { best, allowed } => {
                let best = stated(*best);
                return format!(
                    "the best expansion is within {best} ULP, and the limit is {allowed}"
                );
            }
            Obstacle::ScalarLoop(cause) => {
                return format!("{cause}, and scalar library code is as fast");
            }
        };
        fixed.to_owned()
    }
}

/// A bound, rounded up to two decimals.
fn stated(bound: f64) -> f32 {
    ((bound * 100.0 - 1e-6).ceil() / 100.0).abs() as f32
}

pub fn report(
    function: &Function,
    context: &mut Context,
    call: Value,
    verdict: Result<&Plan, Obstacle>,
) {
    let kind = if verdict.is_ok() { RemarkKind::Applied } else { RemarkKind::Missed };
    let Some(remark) = context.remark(function, call, kind, RULE) else { return };
    // All copies of a call, on scalars and on vectors, then say the same.
    let name = named_function(function, call).map_or("", |math| math.name());
    match verdict {
        Ok(plan) => {
            let bound = stated(plan.recipe.bound);
            remark.message = format!("`{name}` became binade's own code, within {bound} ULP");
            remark.flags.extend((!plan.site.function.is_exact()).then_some("afn"));
            remark.effect = Effect::Bounded(bound);
        }
        Err(obstacle) => explain_miss(remark, name, obstacle),
    }
}

/// The verdict on a complex function holds its bound.
pub fn report_complex(
    function: &Function,
    context: &mut Context,
    call: Value,
    verdict: Result<f64, Obstacle>,
) {
    let kind = if verdict.is_ok() { RemarkKind::Applied } else { RemarkKind::Missed };
    let Some(remark) = context.remark(function, call, kind, complex::RULE) else { return };
    let name = function.callee_name(call).unwrap_or_default();
    match verdict.map(stated) {
        Ok(bound) => {
            remark.message =
                format!("`{name}` became real arithmetic, within {bound} ULP in each part");
            remark.effect = Effect::Bounded(bound);
        }
        Err(obstacle) => explain_miss(remark, name, obstacle),
    }
}

fn explain_miss(remark: &mut Remark, name: &str, obstacle: Obstacle) {
    remark.message = format!("`{name}` stays a call: {}", obstacle.reason());
    remark.effect = Effect::Bounded(DEFAULT_MAX_ULP);
    match obstacle {
        Obstacle::Forbidden { permission, errno } => {
            remark.flags.extend(permission.then_some("afn"));
            remark.lacks.extend(errno.then_some("no-errno"));
        }
        Obstacle::Bound { best, .. } => remark.effect = Effect::Bounded(stated(best)),
        _ => {}
    }
}
