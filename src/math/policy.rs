//! Which calls are expanded, and how.
//!
//! Equal arguments must give equal bits throughout a function. So all its calls of one math
//! function are a family, which is expanded whole or not at all, and by one recipe.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::functions::{Task, is_rounding};
use super::recipe::Recipe;
use super::remarks::{Obstacle, report};
use super::site::{Site, arguments, named_function};
use super::{budget, heat};
use crate::analysis::{Analysis, Facts, LoopId, Loops};
use crate::float::MathFn;
use crate::ir::{Block, Function, Value};
use crate::pipeline::Context;

/// Each constant of `pow` that has its own formula has its own shared copy too.
const MOST_SPECIAL_POWERS: usize = 16;

pub struct Plan {
    pub site: Site,
    pub recipe: Recipe,
    pub is_shared: bool,
    /// Of the recipe's inputs.
    pub facts: Vec<Facts>,
    /// Later calls in its block that take their results from this one's `sincos`.
    pub followers: Vec<Site>,
}

/// A site, and how it runs.
#[derive(Clone, Copy)]
struct Member {
    site: Site,
    /// Its place in the function.
    order: usize,
    /// Why it is not worth expanding by itself; `None` outside loops, where no remark is made.
    gain: Result<(), Option<Obstacle>>,
    is_recurrent: bool,
}

struct Chooser<'a, 'm> {
    function: &'a Function<'m>,
    analysis: Analysis<'a>,
    loops: Loops,
}

/// Plans for those of `calls` that are to be expanded, in their order. It makes the remarks too.
pub fn choose(function: &Function, context: &mut Context, calls: &[Value]) -> Vec<Plan> {
    let analysis = Analysis::new(context.environment);
    let loops = Loops::new(function, analysis.dominators(function));
    let chooser = Chooser { function, analysis, loops };
    let mut families: BTreeMap<_, Vec<Member>> = BTreeMap::new();
    let mut verdicts: BTreeMap<usize, Result<Plan, Obstacle>> = BTreeMap::new();
    for (order, &call) in calls.iter().enumerate() {
        match Site::of(function, context, call) {
            Ok(site) => families.entry(family(site)).or_default().push(chooser.member(site, order)),
            Err(obstacle) if chooser.is_worth_a_remark(call) => {
                verdicts.insert(order, Err(obstacle));
            }
            Err(_) => {}
        }
    }
    for members in families.values() {
        verdicts.extend(chooser.settle(members));
    }

    let mut plans: Vec<Plan> = Vec::new();
    let mut leaders: FxHashMap<_, usize> = FxHashMap::default();
    let mut reports = Vec::new();
    for (order, verdict) in verdicts {
        let plan = match verdict {
            Ok(plan) => plan,
            Err(obstacle) => {
                reports.push((calls[order], Err(obstacle)));
                continue;
            }
        };
        if plan.recipe.task == Task::Call(MathFn::Sincos) {
            let key = (angle(function, plan.site), family(plan.site));
            if let Some(&leader) = leaders.get(&key) {
                plans[leader].followers.push(plan.site);
                reports.push((plan.site.at, Ok(leader)));
                continue;
            }
            leaders.insert(key, plans.len());
        }
        reports.push((plan.site.at, Ok(plans.len())));
        plans.push(plan);
    }
    budget::share_the_excess(&mut plans, context.environment.library);
    for (call, verdict) in reports {
        report(function, context, call, verdict.map(|index| &plans[index]));
    }
    plans
}

fn family(site: Site) -> (MathFn, u32, u64) {
    let is_circular = matches!(site.function, MathFn::Sin | MathFn::Cos);
    let function = if is_circular { MathFn::Sincos } else { site.function };
    (function, site.setting.format.bits(), site.setting.max_ulp.to_bits())
}

fn angle(function: &Function, site: Site) -> (Option<Block>, Value) {
    (function.block_of(site.at), arguments(function, site.at)[0])
}

impl Chooser<'_, '_> {
    fn innermost(&self, call: Value) -> Option<LoopId> {
        self.loops.of(self.function.block_of(call)?)
    }

    fn is_worth_a_remark(&self, call: Value) -> bool {
        let function = self.function;
        let is_vector =
            arguments(function, call).first().is_some_and(|&x| function.ty(x).is_vector());
        (is_vector || self.innermost(call).is_some())
            && named_function(function, call).is_some_and(|math| !math.is_exact())
    }

    fn member(&self, site: Site, order: usize) -> Member {
        let function = self.function;
        let innermost = self.innermost(site.at);
        let is_recurrent = heat::is_recurrent(function, &self.loops, site.at);
        let is_instruction = is_rounding(site.function) && site.setting.instructions.rounds;
        let is_cheap = site.function.is_exact() && !Task::Call(site.function).is_rare_in_library();
        let dominators = self.analysis.dominators(function);
        let gain = match () {
            () if site.is_on_lanes => Ok(()),
            () if is_instruction => Err(None),
            // The back end would call the library once for each lane of a vector.
            () if !site.ty.is_vector() && (is_cheap || innermost.is_none()) => Err(None),
            () if heat::is_cold(function, dominators, &self.loops, site.at) => {
                Err(Some(Obstacle::Cold))
            }
            () => Ok(()),
        };
        Member { site, order, gain, is_recurrent }
    }

    /// The verdicts on one family, by each member's order.
    fn settle(&self, members: &[Member]) -> Vec<(usize, Result<Plan, Obstacle>)> {
        let function = self.function;
        let is_scalar = members.iter().all(|member| !member.site.ty.is_vector());
        let favours_latency = is_scalar && members.iter().any(|member| member.is_recurrent);
        let mut known: Vec<(Task, Result<Recipe, Obstacle>)> = Vec::new();
        let mut judged = Vec::new();
        for (member, task) in members.iter().zip(self.tasks(members)) {
            let recipe = known.iter().find(|entry| entry.0 == task).map(|entry| entry.1);
            let recipe = recipe.unwrap_or_else(|| {
                let mut site = member.site;
                site.setting.favours_latency = favours_latency;
                site.setting.uses_tables = members.iter().all(|it| it.site.setting.uses_tables);
                site.is_on_lanes = members.iter().any(|member| member.site.is_on_lanes);
                known.push_mut((task, site.recipe(function, task))).1
            });
            let gain = member.gain.and_then(|()| Ok(pays(member, recipe?)?));
            judged.push((member, recipe, gain));
        }

        let is_expanded = judged.iter().any(|(.., gain)| gain.is_ok());
        let is_vectorized = members.iter().any(|member| member.site.is_on_lanes);
        let verdict = |(member, recipe, gain): (&Member, Result<Recipe, _>, Result<(), _>)| {
            // Exact functions agree with the library, so each call goes its own way.
            let follows = is_expanded && !member.site.function.is_exact();
            let verdict = match gain {
                Err(obstacle) if !follows => Err(obstacle?),
                _ => recipe.map(|recipe| self.plan(member, recipe, is_vectorized)),
            };
            Some((member.order, verdict))
        };
        judged.into_iter().filter_map(verdict).collect()
    }

    /// A special formula serves only where no call with another could meet the same arguments.
    fn tasks(&self, members: &[Member]) -> Vec<Task> {
        let function = self.function;
        let sites = || members.iter().map(|member| member.site);
        let general = sites().map(|site| site.general_task(function));
        match family(members[0].site).0 {
            MathFn::Sincos => {
                let of = |math| sites().filter(move |site| site.function == math);
                let sines: FxHashSet<_> =
                    of(MathFn::Sin).map(|site| angle(function, site)).collect();
                let has_pair = of(MathFn::Sincos).next().is_some()
                    || of(MathFn::Cos).any(|site| sines.contains(&angle(function, site)));
                general
                    .map(|task| if has_pair { Task::Call(MathFn::Sincos) } else { task })
                    .collect()
            }
            MathFn::Pow => {
                let has_few_constants = |index| {
                    let constant = |site: Site| site.constant(function, index).map(f64::to_bits);
                    let constants: Option<FxHashSet<u64>> = sites().map(constant).collect();
                    constants.is_some_and(|constants| constants.len() <= MOST_SPECIAL_POWERS)
                };
                let [by_base, by_exponent] = [0, 1].map(has_few_constants);
                let is_apart = |task: &Task| match task {
                    Task::PowerTo(_) => by_exponent,
                    _ => by_base && !by_exponent,
                };
                let special = sites().map(|site| site.special_task(function).filter(is_apart));
                special.zip(general).map(|(special, general)| special.unwrap_or(general)).collect()
            }
            _ => general.collect(),
        }
    }

    /// In a family that `is_vectorized`, a scalar call mostly serves a loop's last few iterations.
    fn plan(&self, member: &Member, recipe: Recipe, is_vectorized: bool) -> Plan {
        let Member { site, gain, is_recurrent, .. } = *member;
        let is_shared = gain.is_err() || is_vectorized && !site.ty.is_vector() && !is_recurrent;
        let inputs = &arguments(self.function, site.at)[recipe.task.inputs()];
        let facts =
            inputs.iter().map(|&x| self.analysis.facts(self.function, x, site.at)).collect();
        Plan { site, recipe, is_shared, facts, followers: Vec::new() }
    }
}

/// Libraries compute the commonest functions from tables. As scalar code, an expansion of one of
/// those has a longer latency, and that of a `double` `pow` also does more work.
fn pays(member: &Member, recipe: Recipe) -> Result<(), Obstacle> {
    use MathFn::*;
    const MOST_SCALAR_OPERATIONS: usize = 50;
    /// Fewer than this are a product.
    const FEWEST_SLOW_OPERATIONS: usize = 8;
    let has_tables = matches!(member.site.function, Exp | Exp2 | Log | Log2 | Pow | Sin | Cos);
    if member.site.ty.is_vector() || !has_tables || recipe.operations < FEWEST_SLOW_OPERATIONS {
        Ok(())
    } else if member.is_recurrent {
        Err(Obstacle::ScalarLoop("each iteration waits for the last one's result"))
    } else if recipe.operations > MOST_SCALAR_OPERATIONS {
        Err(Obstacle::ScalarLoop("the loop is not vectorized"))
    } else {
        Ok(())
    }
}
