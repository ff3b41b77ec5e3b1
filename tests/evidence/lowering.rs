//! The error of what `amdgpu-codegenprepare` makes, with the GPU's estimates at their worst.

use fastrand::Rng;

use super::claim::Claim;
use super::instance::{Batch, GPU, Instance};
use super::measure::{self, Largest};
use crate::check::eval::{Choices, Datum, Lanes, Machine, Program, Side, World};
use crate::float::{Class, Float};
use crate::rewrite::Rule;

/// Each pushes an estimate one of three ways.
const RUNS: usize = 3;

/// Over all examples of `rule`, with and without subnormals.
pub fn largest_error(rule: &Rule) -> Result<f64, String> {
    let mut errors = Vec::new();
    for claim in rule.forms.iter().flat_map(Claim::all) {
        for denormals in ["ieee", "preserve-sign"] {
            let mut instance = Instance::minimal(&claim, &mut Rng::with_seed(0));
            instance.denormals = denormals;
            instance.prefers_library = false;
            let batch = Batch::new(rule.name, GPU, [&instance].into_iter());
            if !batch.fired.is_empty() {
                errors.push(error_of(&claim, &batch, denormals != "ieee")?.ulp);
            }
        }
    }
    errors.into_iter().reduce(f64::max).ok_or("the pass lowers no example".into())
}

fn error_of(claim: &Claim, batch: &Batch, flushes: bool) -> Result<Largest, String> {
    let module = batch.after.ir();
    let program = Program::new(module);
    let routine = program.routine(module.find("f0").unwrap()).unwrap();
    let mut world = World::new(0);
    let mut choices = Choices::Random(Rng::with_seed(0));
    measure::largest_error(claim, |point| {
        // An estimate of one of the smallest normal numbers may be flushed too.
        let is_tiny = |x: Float| {
            x.is(Class::SUBNORMAL)
                || x.is(Class::NORMAL) && x.abs().stepped(-4).is(Class::SUBNORMAL)
        };
        let pattern = &point.values[..=claim.source];
        if flushes && pattern.iter().any(|value| value.0.float().is_some_and(is_tiny)) {
            return Vec::new();
        }
        let arguments: Vec<Lanes> =
            claim.inputs().map(|(id, _)| Lanes::from_iter([point.values[id].0.into()])).collect();
        let run = |_| -> Datum {
            let mut machine = Machine::new(&program, Side::Target, &mut world, &mut choices);
            machine.run(routine, &arguments).unwrap()[0].datum
        };
        (0..RUNS).map(run).collect()
    })
}
