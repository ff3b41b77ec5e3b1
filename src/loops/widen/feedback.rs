//! Sums over the results so far, as in a triangular solve.
//!
//! A vector load waits until a scalar store within it has reached the cache, and merging the lanes
//! takes as long again. So the original adds the newest elements, and the rest need not wait for them.

use super::carried::Roles;
use super::graph::{Graph, Home};
use crate::analysis::loops::Survey;
use crate::analysis::origins;
use crate::ir::{Function, Op, Value};

/// Computing so many results takes about as long as that.
pub const NEWEST: i64 = 6;
/// How many uses of a sum are searched for its store.
const REACH: usize = 24;

/// Whether the loop around this one changes its length, and stores its sum in an array that it reads.
pub fn feeds_itself(function: &Function, survey: &Survey, graph: &Graph, roles: &Roles) -> bool {
    let body = &survey.body;
    let changes = |&value: &Value| {
        function.block_of(value).is_some_and(|it| !body.contains(it) && body.is_in_loop_around(it))
    };
    let mut tests = survey.exits.counted.iter().map(|&(branch, _)| function.operand(branch, 0));
    if !graph.stores.is_empty() || !tests.any(|test| function.operands(test).iter().any(changes)) {
        return false;
    }
    let sums = roles.accumulators.iter().filter(|it| it.is_sum());
    let phis = sums.filter_map(|it| match graph.carried[it.members[0]].home {
        Home::Phi(phi, _) => Some(phi),
        _ => None,
    });
    let written: Vec<_> = stores(function, phis.collect())
        .flat_map(|store| origins(function, function.operand(store, 1)))
        .collect();
    let references = graph.loads.iter().map(|it| &it.reference);
    let rising = references.filter(|it| it.step() == Some(it.size as i64));
    let mut read = rising.filter_map(|it| it.pointer).flat_map(|it| origins(function, it));
    read.any(|it| written.contains(&it))
}

/// Of what is computed from `values`.
fn stores(function: &Function, mut values: Vec<Value>) -> impl Iterator<Item = Value> {
    for index in 0..REACH {
        let Some(&value) = values.get(index) else { break };
        for user in function.users(value).take(REACH) {
            if !values.contains(&user) {
                values.push(user);
            }
        }
    }
    values.into_iter().filter(|&it| function.op(it) == Op::Store)
}
