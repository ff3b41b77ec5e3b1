//! An interpreter for IR that follows poison, open choices and the error that flags permit.
//!
//! It treats the two functions of a comparison differently. For the source it errs towards
//! allowing too much, and for the target towards doing too little, so that a difference is real.

mod amdgpu;
mod call;
mod callee;
mod choices;
mod floating;
mod instruction;
pub mod integer;
mod memory;
mod operation;
mod program;
mod scalar;
mod slack;
mod world;

pub use choices::Choices;
pub use floating::{EDOM, ERANGE};
pub use memory::{Leaf, leaves};
#[cfg(test)]
pub use operation::Site;
pub use program::{Program, Routine};
pub use scalar::{Address, Datum, Lanes, Object, Scalar, Slack};
pub use world::World;

use crate::float::{Float, Status};
use crate::ir::{Block, Integer, Op, Value};

/// The instructions that one run may execute.
pub const STEP_LIMIT: u64 = 100_000;
const MAX_CALL_DEPTH: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Source,
    Target,
}

/// Why a run has no result.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    UndefinedBehaviour(&'static str),
    /// It went past a limit, or depends on a value that is not known.
    Undecided,
    /// It reached something that the evaluator cannot run.
    Unsupported(String),
}

impl Stop {
    /// Undefined behaviour, unless the flags leave the value that causes it open.
    fn undefined(cause: Scalar, what: &'static str) -> Stop {
        if cause.slack == Slack::Anything {
            Stop::Undecided
        } else {
            Stop::UndefinedBehaviour(what)
        }
    }
}

/// What a run does besides returning a value.
pub struct Effects {
    pub stored: memory::Bytes,
    /// The calls to functions that are only declared, with the scalars of their arguments.
    pub calls: Vec<(String, Lanes)>,
    pub errno: Datum,
    /// The exceptions that the source must raise, or that the target may.
    pub raised: Status,
    /// Whether a branch or an address depended on a value with slack.
    pub may_diverge: bool,
}

/// One run.
pub struct Machine<'a, 'm> {
    program: &'a Program<'m>,
    side: Side,
    world: &'a mut World,
    choices: &'a mut Choices,
    pub effects: Effects,
    pub steps: u64,
    depth: u32,
    /// The size of each `alloca`.
    locals: Vec<u64>,
    /// The NaNs that arithmetic has consumed, whose payloads its results may have.
    payloads: Vec<Float>,
}

/// The values of one activation of a function.
struct Frame<'a, 'm> {
    routine: &'a Routine<'m>,
    values: Vec<Lanes>,
}

impl<'a, 'm> Machine<'a, 'm> {
    pub fn new(
        program: &'a Program<'m>,
        side: Side,
        world: &'a mut World,
        choices: &'a mut Choices,
    ) -> Self {
        let effects = Effects {
            stored: memory::Bytes::default(),
            calls: Vec::new(),
            errno: Datum::Int(Integer::new(32, 0)),
            raised: Status::OK,
            may_diverge: false,
        };
        Machine {
            program,
            side,
            world,
            choices,
            effects,
            steps: 0,
            depth: 0,
            locals: Default::default(),
            payloads: Default::default(),
        }
    }

    pub fn run(&mut self, routine: &Routine<'m>, arguments: &[Lanes]) -> Result<Lanes, Stop> {
        if self.depth == MAX_CALL_DEPTH {
            return Err(Stop::Undecided);
        }
        self.depth += 1;
        let function = &routine.function;
        self.spend(function.value_count() as u64 / 16)?;
        let mut frame = Frame { routine, values: vec![Lanes::new(); function.value_count()] };
        for ((argument, given), promise) in
            function.arguments().iter().zip(arguments).zip(&routine.parameters)
        {
            frame.values[argument.index()] = promise.applied(given.clone())?;
        }
        let mut block = function.entry();
        loop {
            let last = function.terminator(block).expect("a verified block ends in one");
            for value in function.instructions(block).filter(|&value| value != last) {
                self.spend(1)?;
                if function.op(value) != Op::Phi {
                    frame.values[value.index()] = self.execute(&frame, value)?;
                }
            }
            self.spend(1)?;
            if function.op(last) == Op::Ret {
                self.depth -= 1;
                let result =
                    function.operands(last).first().map(|&result| self.read(&frame, result));
                return routine.result.applied(result.transpose()?.unwrap_or_default());
            }
            let next = self.successor(&mut frame, last)?;
            self.enter(&mut frame, block, next)?;
            block = next;
        }
    }

    fn spend(&mut self, steps: u64) -> Result<(), Stop> {
        self.steps += steps;
        if self.steps > STEP_LIMIT { Err(Stop::Undecided) } else { Ok(()) }
    }

    /// Notes that what happens next depends on `scalar`.
    fn depend_on(&mut self, scalar: Scalar) {
        self.effects.may_diverge |= scalar.slack != Slack::NONE;
    }

    /// The target sees some definite value at each use of `undef`.
    fn read(&mut self, frame: &Frame, value: Value) -> Result<Lanes, Stop> {
        let mut lanes = match frame.routine.constant(value) {
            Some(constant) => constant.clone()?,
            None => frame.values[value.index()].clone(),
        };
        if self.side == Side::Target {
            for lane in &mut lanes {
                if let Datum::Undef(ty) = lane.datum {
                    lane.datum = Datum::sample(ty, &mut self.world.random);
                }
            }
        }
        Ok(lanes)
    }

    fn successor(&mut self, frame: &mut Frame<'_, 'm>, last: Value) -> Result<Block, Stop> {
        let function = &frame.routine.function;
        let operands = function.operands(last);
        let label = match function.op(last) {
            Op::Br if operands.len() == 1 => operands[0],
            op @ (Op::Br | Op::Switch) => {
                let condition = self.read(frame, operands[0])?[0];
                self.depend_on(condition);
                let chosen = match condition.datum {
                    Datum::Int(chosen) => chosen,
                    Datum::Poison => return Err(Stop::undefined(condition, "a branch on poison")),
                    _ => return Err(Stop::Undecided),
                };
                let mut cases = operands[2..].chunks_exact(2);
                match op {
                    Op::Br => operands[2 - chosen.unsigned() as usize],
                    _ => cases
                        .find(|case| function.as_int(case[0]) == Some(chosen))
                        .map_or(operands[1], |case| case[1]),
                }
            }
            Op::Invoke => {
                frame.values[last.index()] = self.call(frame, last)?;
                operands[operands.len() - 2]
            }
            Op::Unreachable => return Err(Stop::UndefinedBehaviour("`unreachable`")),
            op => return Err(Stop::Unsupported(format!("`{}`", op.name()))),
        };
        Ok(function.as_block(label).expect("a verified branch names blocks"))
    }

    /// Gives the phis of `block` their values, all at once.
    fn enter(&mut self, frame: &mut Frame, from: Block, block: Block) -> Result<(), Stop> {
        let function = &frame.routine.function;
        let mut arrived = Vec::new();
        for phi in function.phis(block) {
            let incoming = function.incoming(phi).find(|&(_, source)| source == from);
            let mut lanes =
                self.read(frame, incoming.expect("a verified phi covers each edge").0)?;
            let flags = self.flags(frame.routine, phi);
            for lane in &mut lanes {
                *lane = self.flagged(flags, *lane);
            }
            arrived.push((phi, lanes));
        }
        for (phi, lanes) in arrived {
            frame.values[phi.index()] = lanes;
        }
        Ok(())
    }
}
