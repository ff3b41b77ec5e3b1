//! Running a call.

use smallvec::{SmallVec, smallvec};

use super::callee::{Callee, Combine};
use super::instruction::lanewise;
use super::operation::Site;
use super::program::Routine;
use super::scalar::{Datum, Lanes, Scalar};
use super::{Frame, Machine, Stop, integer};
use crate::float::FastMath;
use crate::ir::{Flags, Type, Value};

impl<'m> Machine<'_, 'm> {
    pub(super) fn call(&mut self, frame: &Frame<'_, 'm>, value: Value) -> Result<Lanes, Stop> {
        let routine = frame.routine;
        let function = &routine.function;
        let call = routine.call(value);
        let callee = call.callee.as_ref().map_err(Stop::clone)?;
        let mut arguments: SmallVec<[Lanes; 3]> = SmallVec::new();
        for (&argument, promise) in function.call_arguments(value).iter().zip(&call.arguments) {
            if function.ty(argument) != Type::METADATA {
                arguments.push(promise.applied(self.read(frame, argument)?)?);
            }
        }
        let count = routine.lane_count(value)?;
        let flags = self.flags(routine, value);
        self.spend(count as u64 / 2)?;
        let result = match callee {
            Callee::Lanewise(site) => {
                let site = Site { flags: flags | site.flags, ..*site };
                lanewise(count, &arguments, |lane| self.floating(routine, &site, lane)[0]).collect()
            }
            Callee::Estimate(site) => {
                let site = Site { flags, ..*site };
                lanewise(count, &arguments, |lane| self.estimate(routine, &site, lane)).collect()
            }
            Callee::TwoResults { site, stored } => {
                let (numbers, pointers) = arguments.split_at(arguments.len() - stored.len());
                let site = Site { flags: flags | site.flags, ..*site };
                let pairs: Vec<_> =
                    lanewise(numbers[0].len(), numbers, |lane| self.floating(routine, &site, lane))
                        .collect();
                let part = |index: usize| pairs.iter().map(move |pair| pair[index]);
                let returned = 2 - stored.len();
                for (index, (&ty, pointer)) in stored.iter().zip(pointers).enumerate() {
                    self.store(ty, pointer[0], &part(returned + index).collect::<Lanes>())?;
                }
                (0..returned).flat_map(part).collect()
            }
            Callee::Integer(compute) => {
                lanewise(count, &arguments, |lane| integer::lifted(lane, compute)).collect()
            }
            Callee::Reduce(combine) => {
                smallvec![self.reduced(routine, *combine, flags, &arguments)]
            }
            Callee::Identity => {
                arguments[0].iter().map(|&lane| self.flagged(flags, lane)).collect()
            }
            Callee::Nothing => Lanes::new(),
            Callee::Assume => match arguments[0][0] {
                Scalar { datum: Datum::Unknown | Datum::Undef(_), .. } => {
                    return Err(Stop::Undecided);
                }
                condition if condition.datum == Datum::boolean(true) => Lanes::new(),
                condition => return Err(Stop::undefined(condition, "a false `llvm.assume`")),
            },
            Callee::Fill => {
                self.fill(arguments[0][0], arguments[1][0], arguments[2][0])?;
                Lanes::new()
            }
            Callee::Defined(id) => {
                let result = self.run(self.program.routine(*id)?, &arguments)?;
                result.into_iter().map(|lane| self.flagged(flags, lane)).collect()
            }
            Callee::Observer(name) => {
                self.effects.calls.push((name.clone(), arguments.into_iter().flatten().collect()));
                Lanes::new()
            }
        };
        call.result.applied(result)
    }

    /// Folds the start value, if there is one, and the lanes from the left.
    fn reduced(
        &mut self,
        routine: &Routine,
        combine: Combine,
        flags: FastMath,
        arguments: &[Lanes],
    ) -> Scalar {
        let step = |left, right| match combine {
            Combine::Float(site) => {
                self.floating(routine, &Site { flags, ..site }, &[left, right])[0]
            }
            Combine::Binary(op) => {
                integer::lifted(&[left, right], |x| integer::binary(op, Flags::empty(), x[0], x[1]))
            }
            Combine::Integer(compute) => integer::lifted(&[left, right], compute),
        };
        let all = arguments.iter().flatten().copied().reduce(step).expect("a vector has a lane");
        self.flagged(flags, all)
    }
}
