//! Looks for an input on which one function does what another could not.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::agreement::{Agreement, agreement};
use super::eval::{
    Address, Choices, Datum, Effects, Lanes, Leaf, Machine, Object, Program, Routine, Scalar, Side,
    Slack, Stop, World,
};
use super::inputs::Inputs;
use super::{Counterexample, Settings, Verdict, describe};
use crate::float::Status;
use crate::ir::{Integer, Type};

/// The runs of the source that are tried for one input: in order, and then at random.
const ORDERED_RUNS: usize = 96;
const RANDOM_RUNS: usize = 32;
/// A function that loops gets fewer inputs: they may take this many steps each, on average.
const STEPS_PER_INPUT: u64 = 2_000;

/// A function of one module.
#[derive(Clone, Copy)]
pub struct Subject<'a, 'm> {
    pub program: &'a Program<'m>,
    pub routine: &'a Routine<'m>,
}

/// Something that a caller can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Output {
    /// Whether the run is defined at all.
    Behaviour,
    Result {
        lane: usize,
    },
    Memory(Address),
    CallSequence,
    CallArgument {
        call: usize,
        lane: usize,
    },
    Errno,
    Exceptions,
}

/// What one run of the source has at an output, and what the target has.
#[derive(Clone, Debug)]
pub enum Difference {
    Values(Scalar, Scalar),
    Described(String, String),
}

struct Run {
    result: Lanes,
    effects: Effects,
}

/// How one run of the target compares with one of the source.
#[derive(Default)]
struct Comparison {
    differences: BTreeMap<Output, Difference>,
    undecided: bool,
    decided: bool,
    ulps: u128,
}

enum Trial {
    Agrees {
        ulps: u128,
    },
    /// The source has undefined behaviour.
    Vacuous,
    Undecided,
    Differs(Output, Difference),
}

struct Pair<'a, 'm, 'n> {
    before: Subject<'a, 'm>,
    after: Subject<'a, 'n>,
    max_ulp: Option<u64>,
    steps: u64,
}

pub fn refines(before: Subject, after: Subject, settings: &Settings) -> Result<Verdict, Stop> {
    let inputs = Inputs::new(before.routine, after.routine)?;
    let mut pair = Pair { before, after, max_ulp: settings.max_ulp, steps: 0 };
    let mut seeds = Rng::with_seed(settings.seed);
    let mut compared = 0;
    let mut undecided = 0;
    let mut largest = 0;
    let needs_inputs =
        !before.routine.function.arguments().is_empty() || before.routine.touches_memory();
    for index in 0..settings.inputs.min(if needs_inputs { u64::MAX } else { 32 }) {
        let mut world = World::new(seeds.u64(..));
        let arguments = inputs.generate(index, &mut world);
        match pair.trial(&arguments, &mut world)? {
            Trial::Agrees { ulps } => {
                compared += 1;
                largest = largest.max(ulps);
            }
            Trial::Vacuous => {}
            Trial::Undecided => undecided += 1,
            Trial::Differs(output, difference) => {
                let found: Counterexample =
                    describe::counterexample(before, &arguments, &world, output, difference);
                return Ok(Verdict::Refuted(found));
            }
        }
        if pair.steps / STEPS_PER_INPUT > settings.inputs {
            break;
        }
    }
    Ok(match (compared, undecided) {
        (0, 0) => Verdict::Skipped("its behaviour is undefined on every input tried".into()),
        (0, _) => Verdict::Skipped("every run passed the step limit or depends on undef".into()),
        _ => Verdict::Passed { inputs: compared, undecided, largest_ulp: largest },
    })
}

impl Pair<'_, '_, '_> {
    /// Runs the target once, and searches the runs of the source for each of its outputs.
    fn trial(&mut self, arguments: &[Lanes], world: &mut World) -> Result<Trial, Stop> {
        let mut choices = Choices::first_path();
        let mut source = self.run(Side::Source, arguments, world, &mut choices);
        let target = match source {
            Ok(_) => {
                let mut random = Choices::Random(world.random.fork());
                self.run(Side::Target, arguments, world, &mut random)
            }
            Err(stop) => return settled_by(stop),
        };
        let target = match target {
            Err(Stop::UndefinedBehaviour(what)) => Err(what),
            Err(stop) => return settled_by(stop),
            Ok(run) => Ok(run),
        };
        let mut unexplained: Option<Comparison> = None;
        for runs in 1..ORDERED_RUNS + RANDOM_RUNS {
            let latest = match source {
                Ok(run) => self.compare(&run, &target, world)?,
                Err(stop) => return settled_by(stop),
            };
            let mut all = unexplained.unwrap_or_else(|| Comparison {
                differences: latest.differences.clone(),
                ..Comparison::default()
            });
            all.differences.retain(|output, _| {
                // Runs that make different calls have no arguments in common.
                latest.differences.contains_key(output)
                    || matches!(output, Output::CallArgument { .. })
                        && latest.differences.contains_key(&Output::CallSequence)
            });
            all.undecided |= latest.undecided;
            all.decided |= latest.decided;
            all.ulps = all.ulps.max(latest.ulps);
            if all.differences.is_empty() {
                return Ok(if all.undecided && !all.decided {
                    Trial::Undecided
                } else {
                    Trial::Agrees { ulps: all.ulps }
                });
            }
            if !choices.advance() {
                let (output, difference) = all.differences.pop_first().expect("there is one");
                return Ok(Trial::Differs(output, difference));
            }
            if runs == ORDERED_RUNS {
                choices = Choices::Random(world.random.fork());
            }
            unexplained = Some(all);
            source = self.run(Side::Source, arguments, world, &mut choices);
        }
        Ok(Trial::Undecided)
    }

    fn run(
        &mut self,
        side: Side,
        arguments: &[Lanes],
        world: &mut World,
        choices: &mut Choices,
    ) -> Result<Run, Stop> {
        let (run, steps) = match side {
            Side::Source => run(self.before, side, arguments, world, choices),
            Side::Target => run(self.after, side, arguments, world, choices),
        };
        self.steps += steps;
        run
    }

    fn compare(
        &self,
        source: &Run,
        target: &Result<Run, &str>,
        world: &mut World,
    ) -> Result<Comparison, Stop> {
        let mut comparison = Comparison::default();
        let target = match target {
            Ok(target) => target,
            Err(_) if source.effects.may_diverge => {
                return Ok(Comparison { undecided: true, ..comparison });
            }
            Err(what) => {
                let difference =
                    Difference::Described("defined".into(), format!("undefined: {what}"));
                comparison.differences.insert(Output::Behaviour, difference);
                return Ok(comparison);
            }
        };
        let expected = &source.effects;
        let actual = &target.effects;
        let may_diverge = expected.may_diverge || actual.may_diverge;
        let mut pairs: Vec<(Output, Scalar, Scalar)> = Vec::new();
        for (lane, (&expected, &actual)) in source.result.iter().zip(&target.result).enumerate() {
            pairs.push((Output::Result { lane }, expected, actual));
        }
        for (address, leaf) in written(expected).chain(written(actual)).collect::<BTreeMap<_, _>>()
        {
            let before =
                self.before.program.final_value(expected, Side::Source, world, address, leaf)?;
            let after =
                self.after.program.final_value(actual, Side::Target, world, address, leaf)?;
            pairs.push((Output::Memory(address), before, after));
        }
        let names = |effects: &Effects| {
            effects.calls.iter().map(|call| format!("@{}", call.0)).collect::<Vec<_>>()
        };
        if names(expected) == names(actual) {
            for (call, (expected, actual)) in expected.calls.iter().zip(&actual.calls).enumerate() {
                let lanes = expected.1.iter().zip(&actual.1).enumerate();
                pairs.extend(
                    lanes.map(|(lane, (&x, &y))| (Output::CallArgument { call, lane }, x, y)),
                );
            }
        } else if !may_diverge {
            let list = |effects| format!("[{}]", names(effects).join(", "));
            comparison
                .differences
                .insert(Output::CallSequence, Difference::Described(list(expected), list(actual)));
        }
        let untouched = Datum::Int(Integer::new(32, 0));
        if [expected.errno, actual.errno] != [untouched; 2]
            && ![expected.errno, actual.errno].contains(&Datum::Unknown)
        {
            pairs.push((Output::Errno, expected.errno.into(), actual.errno.into()));
        }
        if !may_diverge && !actual.raised.contains(expected.raised) {
            let list = |raised: Status| describe::exceptions(raised);
            comparison.differences.insert(
                Output::Exceptions,
                Difference::Described(list(expected.raised), list(actual.raised)),
            );
        }
        for (output, mut expected, actual) in pairs {
            if may_diverge {
                expected.slack = Slack::Anything;
            }
            match agreement(expected, actual, self.max_ulp) {
                Agreement::Differs => drop(
                    comparison.differences.insert(output, Difference::Values(expected, actual)),
                ),
                Agreement::Undecided => comparison.undecided = true,
                Agreement::Within(ulps) => {
                    comparison.decided = true;
                    comparison.ulps = comparison.ulps.max(ulps);
                }
            }
        }
        Ok(comparison)
    }
}

fn run<'m>(
    subject: Subject<'_, 'm>,
    side: Side,
    arguments: &[Lanes],
    world: &mut World,
    choices: &mut Choices,
) -> (Result<Run, Stop>, u64) {
    let mut machine = Machine::new(subject.program, side, world, choices);
    let result = machine.run(subject.routine, arguments);
    let run = match result {
        Err(Stop::UndefinedBehaviour(_)) if machine.effects.may_diverge => Err(Stop::Undecided),
        result => result.map(|result| Run { result, effects: machine.effects }),
    };
    (run, machine.steps)
}

fn settled_by(stop: Stop) -> Result<Trial, Stop> {
    match stop {
        Stop::UndefinedBehaviour(_) => Ok(Trial::Vacuous),
        Stop::Undecided => Ok(Trial::Undecided),
        Stop::Unsupported(_) => Err(stop),
    }
}

/// Where each value that outlives the run starts.
fn written(effects: &Effects) -> impl Iterator<Item = (Address, Leaf)> {
    let outlives = |address: &Address| !matches!(address.object, Object::Local(_));
    let stored = effects.stored.iter().filter(move |(address, _)| outlives(address));
    stored.filter_map(|(&address, byte)| {
        let start = address.plus(byte.part.offset.wrapping_neg());
        let leaf = Leaf { offset: 0, ..byte.part };
        match effects.stored.get(&start) {
            _ if start == address => Some((address, leaf)),
            Some(first) if first.part == leaf => None,
            _ => Some((address, Leaf { ty: Type::I8, offset: 0, size: 1 })),
        }
    })
}
