//! One lane of a floating-point instruction, with everything that LangRef leaves open.

use smallvec::SmallVec;

use super::amdgpu;
use super::operation::{Computed, Site};
use super::program::Routine;
use super::scalar::{Datum, Scalar, Slack};
use super::{Machine, Side};
use crate::float::{Class, Denormal, DenormalMode, FastMath, Float, Format, MathFn, Round, Status};
use crate::ir::{Integer, Intrinsic, Op, Operation, Type};
use crate::library::Exceptions;

pub const EDOM: u128 = 33;
pub const ERANGE: u128 = 34;

type Operands = SmallVec<[Scalar; 3]>;

impl Machine<'_, '_> {
    /// The result and the second result.
    pub fn floating(&mut self, routine: &Routine, site: &Site, given: &[Scalar]) -> [Scalar; 2] {
        if let Some(datum) = Datum::spoiled_by(given) {
            if site.sets_errno {
                self.effects.errno = Datum::Unknown;
            }
            return [Scalar { datum, slack: Slack::widest(given).blurred() }; 2];
        }
        if matches!(site.operation, Operation::Math(MathFn::Fmuladd)) && self.choices.flip() {
            let step = |op| Site { operation: Operation::Op(op), ..*site };
            let [product, _] = self.floating(routine, &step(Op::FMul), &given[..2]);
            return self.floating(routine, &step(Op::FAdd), &[product, given[2]]);
        }
        self.world.rounding_seen |= site.rounding.is_none();
        let round = site.rounding.unwrap_or(self.world.rounding);
        let mut operands: Operands = given.into();
        let mut flushed = false;
        for (index, operand) in operands.iter_mut().enumerate() {
            let seen = self.definite(site, index, operand.datum);
            operand.datum = self.flushed_input(routine, site, seen);
            flushed |= operand.datum != seen;
        }
        let mut computed = self.with_signalling_nans(site, &operands, round);
        if flushed && self.side == Side::Source {
            computed = self.or_passed_through(site, given, round).unwrap_or(computed);
        }
        // Neither a library nor algebra has to lose a subnormal that one instruction would flush.
        let may_survive =
            site.in_library || site.flags.intersects(FastMath::REASSOC | FastMath::AFN);
        let slack = match self.side {
            Side::Source if flushed && may_survive && computed.results[0].may_be(Class::ZERO) => {
                Slack::Anything
            }
            Side::Source => site.source_slack(&operands, &computed, round),
            Side::Target => site.target_slack(&operands, &computed),
        };
        self.record_exceptions(site, &operands, &computed);
        let first = self.finished(routine, site, given, computed.results[0], slack);
        if site.types[1] == Type::VOID {
            return [first; 2];
        }
        [first, self.finished(routine, site, given, computed.results[1], slack)]
    }

    /// A value that `select`, `phi` or a call hands on under these flags.
    pub fn flagged(&mut self, flags: FastMath, scalar: Scalar) -> Scalar {
        let datum = match scalar.datum {
            datum if datum.may_be(Class::ruled_out_by(flags)) => Datum::Poison,
            Datum::Undef(_) if !Class::ruled_out_by(flags).is_empty() => Datum::Poison,
            datum => self.either_zero(flags.contains(FastMath::NSZ), datum),
        };
        Scalar { datum, ..scalar }
    }

    /// On `minnum` and `maxnum`, LangRef has `nsz` free only the choice between the two zeros.
    fn ignores_zero_signs(&self, site: &Site) -> bool {
        let selects = matches!(site.operation, Operation::Math(MathFn::Fmin | MathFn::Fmax));
        site.flags.contains(FastMath::NSZ) && !(selects && self.side == Side::Target)
    }

    fn either_zero(&mut self, allowed: bool, datum: Datum) -> Datum {
        match datum {
            Datum::Float(x) if allowed && x.is(Class::ZERO) && self.choices.flip() => {
                Datum::Float(x.negated())
            }
            _ => datum,
        }
    }

    /// Decides as much of an operand as the operation can tell apart.
    fn definite(&mut self, site: &Site, index: usize, datum: Datum) -> Datum {
        let Datum::AnyNan { format, negative, may_signal } = datum else {
            let sign_matters = match site.operation {
                Operation::Intrinsic(intrinsic) => amdgpu::kernel(intrinsic).is_some(),
                other => matches!(other, Operation::Op(Op::FDiv) | Operation::Math(_)),
            };
            return self.either_zero(sign_matters && self.ignores_zero_signs(site), datum);
        };
        let (reads_sign, reads_kind) = match site.operation {
            Operation::Math(MathFn::Copysign) => (index == 1, false),
            Operation::Intrinsic(Intrinsic::IsFpClass) => (false, true),
            Operation::Intrinsic(intrinsic) if amdgpu::kernel(intrinsic).is_some() => (true, true),
            _ => (false, false),
        };
        let negative = negative.unwrap_or_else(|| reads_sign && self.choices.flip());
        let signals = may_signal && (!reads_kind || self.choices.flip());
        let nan = if signals { signalling_nan(format) } else { Float::nan(format) };
        Datum::Float(nan.with_sign(negative))
    }

    fn denormal_mode(&mut self, routine: &Routine, format: Format) -> DenormalMode {
        let DenormalMode { output, input } = routine.denormal_mode(format);
        self.world.denormal_seen |= [output, input].contains(&Denormal::Dynamic);
        let settled = |mode| if mode == Denormal::Dynamic { self.world.denormal } else { mode };
        DenormalMode { output: settled(output), input: settled(input) }
    }

    fn flushed_input(&mut self, routine: &Routine, site: &Site, datum: Datum) -> Datum {
        let Datum::Float(x) = datum else { return datum };
        let mode = self.denormal_mode(routine, x.format()).input;
        if !mode.flushes() || site.operation.is_bitwise() || !x.is(Class::SUBNORMAL) {
            return datum;
        }
        let kept = site.in_library && self.side == Side::Source && self.choices.flip();
        if kept { datum } else { Datum::Float(x.flushed(mode).unwrap_or(x)) }
    }

    /// An operation that only hands on a subnormal may be deleted, and its flush with it.
    fn or_passed_through(
        &mut self,
        site: &Site,
        given: &[Scalar],
        round: Round,
    ) -> Option<Computed> {
        let data: SmallVec<[Datum; 3]> = given
            .iter()
            .map(|operand| match operand.datum {
                Datum::AnyNan { format, .. } => Datum::Float(Float::nan(format)),
                datum => datum,
            })
            .collect();
        let computed = site.compute(&data, round);
        let result = computed.results[0].float()?;
        let is_result = |datum: &Datum| {
            let subnormal = datum.float().filter(|x| x.is(Class::SUBNORMAL));
            subnormal.and_then(|x| x.abs().convert_exactly(result.format())) == Some(result.abs())
        };
        let must_flush = matches!(site.operation, Operation::Math(MathFn::Canonicalize));
        (!must_flush && data.iter().any(is_result) && self.choices.flip()).then_some(computed)
    }

    /// The functions that can ignore a quiet NaN may ignore a signalling one, or not.
    fn with_signalling_nans(&mut self, site: &Site, operands: &[Scalar], round: Round) -> Computed {
        use MathFn::*;
        let mut data: SmallVec<[Datum; 3]> = operands.iter().map(|operand| operand.datum).collect();
        let ignores_nans = matches!(
            site.operation,
            Operation::Math(Fmin | Fmax | Minmag | Maxmag | Pow | Pown | Powi | Hypot)
        );
        let signals = |datum: &&Datum| ignores_nans && datum.may_be(Class::SNAN);
        let Some(&nan) = data.iter().find(signals) else { return site.compute(&data, round) };
        for datum in &mut data {
            *datum = datum.float().map_or(*datum, |x| Datum::Float(x.quieted()));
        }
        let computed = site.compute(&data, round);
        let stays_nan = computed.results[0] != Datum::Poison && self.choices.flip();
        let results = if stays_nan { [nan; 2] } else { computed.results };
        Computed { results, status: computed.status | Status::INVALID_OP }
    }

    fn record_exceptions(&mut self, site: &Site, operands: &[Scalar], computed: &Computed) {
        let status = computed.status;
        let certain = !matches!(site.operation, Operation::Math(function) if !function.is_exact())
            && Slack::widest(operands) == Slack::NONE
            && site.flags.is_empty()
            && !operands.iter().any(|operand| operand.datum.may_be(Class::SNAN));
        let counts = match self.side {
            Side::Source => site.exceptions == Exceptions::Strict && certain,
            Side::Target => site.exceptions != Exceptions::Ignore,
        };
        if counts {
            self.effects.raised |= status;
        }
        if !site.sets_errno {
            return;
        }
        let code = |code| Datum::Int(Integer::new(32, code));
        let approximate = site.flags.intersects(FastMath::AFN | FastMath::REASSOC);
        let unsettled = Slack::widest(operands) != Slack::NONE
            || computed.results[0].float().is_none() && computed.results[0].int().is_none();
        if unsettled || approximate && self.side == Side::Source {
            self.effects.errno = Datum::Unknown;
        } else if status.intersects(Status::OVERFLOW | Status::DIV_BY_ZERO) {
            self.effects.errno = code(ERANGE);
        } else if status.contains(Status::INVALID_OP) {
            if !operands.iter().any(|operand| operand.datum.may_be(Class::NAN)) {
                self.effects.errno = code(EDOM);
            }
        } else if status.contains(Status::UNDERFLOW)
            && self.side == Side::Source
            && self.choices.flip()
        {
            // C leaves it to the library whether underflow sets errno.
            self.effects.errno = code(ERANGE);
        }
    }

    fn finished(
        &mut self,
        routine: &Routine,
        site: &Site,
        operands: &[Scalar],
        datum: Datum,
        mut slack: Slack,
    ) -> Scalar {
        let Datum::Float(mut x) = datum else { return Scalar { datum, slack } };
        if x.is_nan() {
            return Scalar { datum: self.resulting_nan(site, operands, x), slack };
        }
        let mode = self.denormal_mode(routine, x.format());
        if mode != DenormalMode::IEEE && !site.operation.is_bitwise() {
            let lowest_normal = Float::smallest_normal(x.format());
            if matches!(slack, Slack::Ulps(ulps @ 1..) if x.abs().ordinal() - i128::from(ulps) < lowest_normal.ordinal())
            {
                slack = Slack::Anything;
            }
            let must = matches!(site.operation, Operation::Math(MathFn::Canonicalize));
            if mode.output.flushes() && x.is(Class::SUBNORMAL) && (must || self.choices.flip()) {
                x = x.flushed(mode.output).unwrap_or(x);
            }
        }
        let signless = match self.side {
            Side::Source => {
                self.ignores_zero_signs(site)
                    || site.is_approximate_function()
                    || site.in_library && picks_a_zero(site, operands)
            }
            Side::Target => {
                self.ignores_zero_signs(site)
                    || site.flags.contains(FastMath::NSZ) && picks_a_zero(site, operands)
            }
        };
        Scalar { datum: self.either_zero(signless, Datum::Float(x)), slack }
    }

    fn resulting_nan(&mut self, site: &Site, operands: &[Scalar], computed: Float) -> Datum {
        let format = computed.format();
        if site.operation.is_bitwise() {
            let Datum::AnyNan { negative, may_signal, .. } = operands[0].datum else {
                return Datum::Float(computed);
            };
            let open = negative.is_none() && matches!(site.operation, Operation::Op(Op::FNeg));
            let negative = (!open).then_some(computed.is_negative());
            return Datum::AnyNan { format, negative, may_signal };
        }
        if self.side == Side::Target {
            let nan = if self.choices.flip() { computed.quieted() } else { Float::nan(format) };
            return Datum::Float(nan.with_sign(self.choices.flip()));
        }
        for nan in operands.iter().filter_map(|operand| operand.datum.float()) {
            if nan.is_nan() && !self.payloads.contains(&nan.abs()) {
                self.payloads.push(nan.abs());
            }
        }
        let quiets = site.exceptions == Exceptions::Strict
            || matches!(site.operation, Operation::Math(MathFn::Canonicalize));
        let may_signal =
            !quiets && operands.iter().any(|operand| operand.datum.may_be(Class::SNAN));
        Datum::AnyNan { format, negative: None, may_signal }
    }

    /// The bits of a number. For a NaN from arithmetic, this decides them.
    pub fn bits(&mut self, datum: Datum) -> Option<u128> {
        let (format, negative, may_signal) = match datum {
            Datum::Int(value) => return Some(value.unsigned()),
            Datum::Float(value) => return Some(value.bits()),
            Datum::AnyNan { format, negative, may_signal } => (format, negative, may_signal),
            _ => return None,
        };
        let mut candidates = vec![Float::nan(format)];
        for nan in &self.payloads {
            let quiet = nan.convert(format, Round::NearestTiesToEven).value.quieted();
            let unchanged = (may_signal && nan.format() == format).then_some(*nan);
            for candidate in [quiet].into_iter().chain(unchanged) {
                if !candidates.contains(&candidate) {
                    candidates.push(candidate);
                }
            }
        }
        let nan = candidates[self.choices.pick(candidates.len())];
        Some(nan.with_sign(negative.unwrap_or_else(|| self.choices.flip())).bits())
    }
}

fn signalling_nan(format: Format) -> Float {
    Float::from_bits(format, Float::infinity(format).bits() | 1)
}

/// Whether it chooses between the two zeros, which C and OpenCL do not order.
fn picks_a_zero(site: &Site, operands: &[Scalar]) -> bool {
    use MathFn::*;
    matches!(site.operation, Operation::Math(Fmin | Fmax | Minmag | Maxmag))
        && operands.iter().all(|operand| operand.datum.may_be(Class::ZERO | Class::SUBNORMAL))
        && operands[0].datum != operands[1].datum
}
