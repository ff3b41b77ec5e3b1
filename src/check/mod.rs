//! Whether one module computes what another allows, and the evidence for the rules.

mod agreement;
mod describe;
pub mod eval;
pub mod evidence;
mod inputs;
mod refine;

use rayon::prelude::*;

use crate::ir::{Function, GlobalId, Module};
use eval::{Program, Stop};
use refine::Subject;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How many inputs each function gets.
    pub inputs: u64,
    pub seed: u64,
    /// The distance allowed between two numbers, in place of what the flags explain.
    pub max_ulp: Option<u64>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { inputs: 2000, seed: 0, max_ulp: None }
    }
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// `inputs` were compared; `undecided` more could not be.
    Passed {
        inputs: u64,
        undecided: u64,
        largest_ulp: u128,
    },
    Refuted(Counterexample),
    Skipped(String),
}

#[derive(Clone, Debug)]
pub struct Counterexample {
    /// Names and values: the arguments, then the memory and the modes that were read.
    pub input: Vec<(String, String)>,
    /// What differs.
    pub output: String,
    pub before: String,
    pub after: String,
    pub ulps: Option<u128>,
}

/// The verdict on each function that either module defines, in source order.
pub fn compare<'m>(
    before: &'m Module<'m>,
    after: &'m Module<'m>,
    settings: &Settings,
) -> Vec<(&'m str, Verdict)> {
    let definition =
        |module: &Module, name| module.find(name).filter(|&id| module.global(id).body().is_some());
    let source = Program::new(before);
    let target = Program::new(after);
    let judge = |id: GlobalId| {
        let name = before.global(id).name;
        let verdict = match definition(after, name) {
            Some(other) => compare_functions((&source, id), (&target, other), settings),
            None => Verdict::Skipped("only the first module defines it".into()),
        };
        (name, verdict)
    };
    let mut verdicts: Vec<_> = before.definitions().into_par_iter().map(judge).collect();
    let names = after.definitions().into_iter().map(|id| after.global(id).name);
    let added = names.filter(|name| definition(before, name).is_none());
    verdicts.extend(
        added.map(|name| (name, Verdict::Skipped("only the second module defines it".into()))),
    );
    verdicts
}

fn compare_functions(
    before: (&Program, GlobalId),
    after: (&Program, GlobalId),
    settings: &Settings,
) -> Verdict {
    let verdict = || {
        let source = before.0.prepare(before.1)?;
        let target = after.0.prepare(after.1)?;
        if prototype(&source.function) != prototype(&target.function) {
            return Ok(Verdict::Skipped("its two prototypes differ".into()));
        }
        let before = Subject { program: before.0, routine: &source };
        let after = Subject { program: after.0, routine: &target };
        refine::refines(before, after, settings)
    };
    verdict().unwrap_or_else(|stop| match stop {
        Stop::Unsupported(what) => Verdict::Skipped(format!("cannot run {what}")),
        _ => Verdict::Skipped("cannot read its results".into()),
    })
}

/// The scalars of the result and of each parameter, which mean the same in any module.
fn prototype(function: &Function) -> Vec<Result<Vec<eval::Leaf>, Stop>> {
    let header = function.header();
    let types = header.parameters.iter().map(|parameter| parameter.ty).chain([header.result]);
    types.map(|ty| eval::leaves(function.module, ty)).collect()
}
