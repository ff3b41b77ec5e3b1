//! Which expansions are worth their size. The others call the shared copy, so code and compile time
//! grow by only a call for each.

use std::cmp::Reverse;

use super::policy::Plan;
use crate::library::Library;

/// The operations that one function may gain inline, each counted once for every register.
const FUNCTION_BUDGET: usize = 2000;
/// The same for a module, whose functions with math calls each get an equal part.
const MODULE_BUDGET: usize = 20_000;

/// The widest vectors come first, since a loop spends its time in those.
pub fn share_the_excess(plans: &mut [Plan], library: &Library) {
    if plans.is_empty() {
        return;
    }
    let mut room = FUNCTION_BUDGET.min(MODULE_BUDGET / library.math_callers().max(1));
    let mut widest_first: Vec<&mut Plan> = plans.iter_mut().collect();
    widest_first.sort_by_key(|plan| Reverse(registers(plan)));
    for plan in widest_first {
        let size = plan.recipe.operations * registers(plan);
        if !plan.recipe.has_rare_path || plan.site.ty.is_scalable() {
            plan.is_shared = false;
        } else if plan.is_shared || size > room {
            plan.is_shared = true;
        } else {
            room -= size;
        }
    }
}

fn registers(plan: &Plan) -> usize {
    let setting = plan.recipe.setting;
    let bits = plan.site.ty.lanes() * setting.format.bits();
    bits.div_ceil(setting.instructions.register_bits) as usize
}
