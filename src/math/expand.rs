//! Puts a plan's code in place of its calls.

use super::functions::{Results, Task};
use super::policy::Plan;
use super::registers::lanes_from;
use super::shared::{self, Buffers};
use super::site::{Site, arguments};
use crate::float::MathFn;
use crate::ir::{Builder, Function, Intrinsic, Op, Place, Type, Value};
use crate::target::allow_vector_width;

pub fn carry_out(function: &mut Function, plans: &[Plan]) {
    if plans
        .iter()
        .any(|plan| plan.site.ty.is_vector() && plan.site.setting.instructions.has_avx512())
    {
        allow_vector_width(function, 512);
    }
    let mut buffers = Buffers::default();
    // From the last, so that each split of a block moves only what lies between two calls.
    for plan in plans.iter().rev() {
        let results = build(function, plan, &mut buffers);
        for &site in plan.followers.iter().chain([&plan.site]) {
            let is_paired = plan.recipe.task == Task::Call(MathFn::Sincos);
            let own = match site.function {
                MathFn::Sin if is_paired => &results[..1],
                MathFn::Cos if is_paired => &results[1..],
                _ => &results[..],
            };
            deliver(function, site, own);
        }
    }
}

/// A vector is first filled up to whole registers. The back end would leave any numbers in the
/// other lanes, and those might trap.
fn build(function: &mut Function, plan: &Plan, buffers: &mut Buffers) -> Results {
    let Plan { site, recipe, .. } = *plan;
    let inputs: Results = arguments(function, site.at)[recipe.task.inputs()].into();
    let lanes = site.ty.lanes();
    let filled = lanes.next_multiple_of(128 / recipe.setting.format.bits());
    let filled = if lanes < 16 { filled.next_power_of_two() } else { filled.next_multiple_of(16) };
    if !site.ty.is_fixed_vector() || filled == lanes {
        return build_on(function, plan, inputs, buffers);
    }
    let mut builder = Builder::before(function, site.at);
    let inputs = inputs.iter().map(|&x| lanes_from(&mut builder, x, 0, filled)).collect();
    let results = build_on(function, plan, inputs, buffers);
    let mut builder = Builder::before(function, site.at);
    let trimmed = |mut result: Value| {
        // Or LLVM would see that the added lanes are unused.
        if builder.ty(result).is_floating() {
            result = builder.call_intrinsic(Intrinsic::ArithmeticFence, &[result]);
        }
        lanes_from(&mut builder, result, 0, lanes)
    };
    results.into_iter().map(trimmed).collect()
}

fn build_on(
    function: &mut Function,
    plan: &Plan,
    mut inputs: Results,
    buffers: &mut Buffers,
) -> Results {
    let Plan { site, recipe, .. } = *plan;
    let mut builder = Builder::before(function, site.at);
    if !recipe.has_rare_path || site.ty.is_scalable() {
        return recipe.blended(&mut builder, &inputs);
    }
    // A branch on poison is undefined, even if nothing uses that lane.
    inputs.iter_mut().for_each(|input| *input = builder.unary(Op::Freeze, *input));
    if plan.is_shared {
        return shared::call(&mut builder, recipe, &inputs, buffers);
    }
    let block = builder.block_of(site.at).expect("a call in a block");
    let join = builder.split_block(site.at);
    builder.place = Place::End(block);
    let paths = recipe.branching(&mut builder, &inputs, &plan.facts);
    shared::with_rare_branch(&mut builder, paths, join, |builder| {
        shared::call(builder, recipe, &inputs, buffers)
    })
}

/// Gives the results to the call's users, or to its pointers, and erases it.
fn deliver(function: &mut Function, site: Site, results: &[Value]) {
    let pointers = arguments(function, site.at)[site.function.shape().arity()..].to_vec();
    let (returned, stored) = results.split_at(results.len() - pointers.len());
    let mut builder = Builder::before(function, site.at);
    for (&value, pointer) in stored.iter().zip(pointers) {
        builder.store(value, pointer, 0);
    }
    match builder.ty(site.at) {
        Type::VOID => function.erase(site.at),
        ty => {
            let value = shared::gathered(&mut builder, ty, returned);
            function.replace(site.at, value);
        }
    }
}
