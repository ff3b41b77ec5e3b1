//! `complex`: turns calls of the complex library into real arithmetic and real math calls, which
//! `loops` can vectorize. Rare arguments still go to the library, behind an unlikely branch.

mod formulas;
mod parts;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use super::formula::{Formula, Real, Setting, Tier};
use super::functions::Results;
use super::instructions::Instructions;
use super::remarks::{Obstacle, report_complex};
use super::screen::Screen;
use super::shared::with_rare_branch;
use super::{heat, site};
use crate::analysis::Loops;
use crate::float::{Format, MathFn};
use crate::guard::{assumptions, permission};
use crate::ir::{Block, Builder, Function, Place, Type, Value};
use crate::library::{ComplexCall, ComplexFn, Style};
use crate::pipeline::Context;

use parts::{joined, part};

pub const RULE: &str = "split-complex";

/// With more calls of one function than this, the code would grow by more than the loop gains.
const MOST_CALLS: usize = 64;

/// A function that names none of these has nothing for the pass.
pub const CLUES: &[&str] = &["@__div", "@cabs", "@carg", "@cexp", "@clog", "@csqrt"];

pub fn run(function: &mut Function, context: &mut Context) {
    if context.triple().is_gpu() || !context.options.allows(RULE) {
        return;
    }
    let found = |at| ComplexCall::of(function, &context.environment, at);
    let mut calls: Vec<_> = function.all_instructions().filter_map(found).collect();
    calls.retain(|call| call.function != ComplexFn::Multiply);
    if calls.is_empty() {
        return;
    }
    // From the last, so that each split of a block moves only what lies between two calls.
    for (call, setting) in choose(function, context, &calls).into_iter().rev() {
        split(function, context, call, setting);
    }
}

/// Equal arguments must give equal bits, so one call in a loop takes all of its family along.
fn choose(
    function: &Function,
    context: &mut Context,
    calls: &[ComplexCall],
) -> Vec<(ComplexCall, Setting)> {
    let dominators = function.dominators();
    let loops = Loops::new(function, &dominators);
    let is_hot = |call: ComplexCall| {
        function.block_of(call.at).is_some_and(|block| loops.of(block).is_some())
            && !heat::is_cold(function, &dominators, &loops, call.at)
    };
    let verdicts: Vec<_> = calls.iter().map(|&call| setting(function, context, call)).collect();
    let mut families: BTreeMap<_, Vec<ComplexCall>> = BTreeMap::new();
    for (&call, _) in calls.iter().zip(&verdicts).filter(|(_, verdict)| verdict.is_ok()) {
        families.entry((call.function, call.format)).or_default().push(call);
    }

    let mut chosen = Vec::new();
    for (&call, verdict) in calls.iter().zip(verdicts) {
        let family = families.get(&(call.function, call.format)).map_or(&[][..], |it| it);
        let verdict = verdict.and_then(|setting| match family.len() {
            ..=MOST_CALLS => Ok(setting),
            _ => Err(Obstacle::Crowded),
        });
        match verdict {
            Ok(setting) if family.iter().any(|&member| is_hot(member)) => {
                report_complex(function, context, call.at, Ok(call.function.bound(setting)));
                chosen.push((call, setting));
            }
            Err(obstacle) if is_hot(call) => {
                report_complex(function, context, call.at, Err(obstacle));
            }
            _ => {}
        }
    }
    chosen
}

fn setting(function: &Function, context: &Context, call: ComplexCall) -> Result<Setting, Obstacle> {
    let ComplexCall { at, function: complex, format } = call;
    let allowed = permission::max_ulp(function, context.options, at);
    let sets_errno = !complex.is_arithmetic() && function.call_memory(at).may_write();
    let allowed = site::permitted(function, context, at, allowed, sets_errno)?;
    let best = complex.least_bound(format);
    if best > f64::from(allowed) {
        return Err(Obstacle::Bound { best, allowed });
    }
    let is_callable = |&math: &MathFn| {
        let parameters = vec![Type::float(format); math.shape().arity()];
        context.environment.spelling_for(function, math, &parameters, Style::PURE).is_some()
    };
    if !complex.real_functions().iter().all(is_callable) {
        return Err(Obstacle::NotBuiltin);
    }
    let instructions = Instructions::of(context.processor(function), format);
    // Exact products by splitting take three times as long as the library's quotient.
    let is_slow =
        (complex, format, instructions.has_fma) == (ComplexFn::Divide, Format::Double, false);
    if is_slow && allowed >= permission::DEFAULT_MAX_ULP {
        return Err(Obstacle::ScalarLoop("the processor has no FMA"));
    }
    let setting = Setting::new(instructions, format, allowed.into());
    Ok(Setting { tier: complex.tier(setting), ..setting })
}

/// Puts the ordinary path in place of the call, and a copy of the call on the rare one.
fn split(function: &mut Function, context: &Context, call: ComplexCall, setting: Setting) {
    let ty = function.ty(call.at);
    let mut builder = Builder::before(function, call.at);
    let parts = parts::of_arguments(&mut builder, call.at);
    let results = if matches!(call.function, ComplexFn::Abs | ComplexFn::Arg) {
        ordinary(&mut builder, context, call.function, setting, &parts).0
    } else {
        let block = builder.block_of(call.at).expect("a call in a block");
        let join = builder.split_block(call.at);
        builder.place = Place::End(block);
        let paths = ordinary(&mut builder, context, call.function, setting, &parts);
        with_rare_branch(&mut builder, paths, join, |builder| {
            let data = builder.data(call.at).clone();
            let operands = builder.operands(call.at).to_vec();
            let whole = builder.build(data, &operands);
            assumptions::ignore_errno(builder, whole);
            (0..2).map(|index| part(builder, whole, index)).collect()
        })
    };
    builder.place = Place::Before(call.at);
    let whole = joined(&mut builder, ty, &results);
    function.replace(call.at, whole);
}

/// The results, and the block to which rare arguments go, if any do.
fn ordinary(
    builder: &mut Builder,
    context: &Context,
    complex: ComplexFn,
    setting: Setting,
    parts: &[Value],
) -> (Results, Option<Block>) {
    let permission = permission::approximating_flag(builder, context.options);
    let environment = context.environment;
    let screen = Screen::Branch(Cell::new(None));
    let code = RefCell::new(builder);
    let outer = Formula::new(&code, &screen, setting, Type::DOUBLE);
    let format = if setting.tier == Tier::Widened { Format::Double } else { setting.format };
    let inner = outer.with_setting(Setting { format, ..setting });
    let real_call = |math: MathFn, arguments: &[Real], limit: f64| {
        let arguments: Vec<Value> = arguments.iter().map(|x| x.value).collect();
        inner.real(inner.build(|builder| {
            builder.scoped(|builder| {
                builder.defaults.fast_math = permission;
                builder.defaults.accuracy = (limit < setting.max_ulp).then_some(limit as f32);
                environment.emit(builder, math, &arguments, Style::PURE).expect("it is callable")
            })
        }))
    };
    let parts: Vec<Real> = parts.iter().map(|&x| inner.converted(outer.real(x))).collect();
    let results = complex.ordinary(&parts, &real_call);
    let narrowed = results.into_iter().map(|x| outer.converted(inner.real(x)).value).collect();
    (narrowed, screen.cold_block())
}
