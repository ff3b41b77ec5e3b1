//! The classes, sign, range and integrality of floating-point values.

use smallvec::SmallVec;

use super::{Analysis, DEPTH, Facts, transfer};
use crate::float::{Class, FastMath, Format, MathFn};
use crate::ir::{Constant, Detail, Function, Intrinsic, Op, Operation, Value};
use crate::library::Constrained;

/// A phi with more inputs than this is not looked through.
const MAX_INCOMING: usize = 8;

impl Analysis<'_> {
    /// What holds of `value` when the instruction `at` runs.
    pub fn facts(&self, function: &Function, value: Value, at: Value) -> Facts {
        let Some(format) = function.ty(value).format() else { return Facts::UNKNOWN };
        let mut facts = self.facts_anywhere(function, value, DEPTH);
        // A test of a value also tells about its magnitude and its negation.
        let sign_change: Option<fn(Facts) -> Facts> = match function.op(value) {
            Op::FNeg => Some(Facts::negated),
            _ if self.calls(function, value, MathFn::Fabs) => Some(Facts::abs),
            _ => None,
        };
        if let Some(change) = sign_change {
            let inner = function.operand(value, usize::from(function.op(value) == Op::Call));
            let tested =
                change(self.tested_facts(function, inner, at)).under(function.fast_math(value));
            facts = facts.without(!tested.classes).within(tested.low, tested.high);
        }
        let tested = self.tested_facts(function, value, at);
        facts.without(!tested.classes).within(tested.low, tested.high).tightened(format)
    }

    /// The flags on which an answer about `at` or its operands may rest.
    pub fn assumptions(&self, function: &Function, at: Value) -> FastMath {
        let mut assumed = FastMath::empty();
        let mut level = vec![at];
        for _ in 0..=DEPTH + 2 {
            for &value in &level {
                let excluded = match function.detail(value) {
                    Detail::Index(index) if function.op(value) == Op::Argument => {
                        function.header().parameters[*index as usize].attributes.excluded_classes()
                    }
                    Detail::Call(call) => call.result_attributes.excluded_classes(),
                    _ => Class::empty(),
                };
                assumed |= function.fast_math(value);
                for flag in [FastMath::NNAN, FastMath::NINF] {
                    if excluded.intersects(Class::ruled_out_by(flag)) {
                        assumed |= flag;
                    }
                }
            }
            level = level
                .iter()
                .flat_map(|&value| function.operands(value).iter().take(2 * MAX_INCOMING))
                .copied()
                .collect();
            level.sort_unstable();
            level.dedup();
        }
        assumed & FastMath::FACTS
    }

    pub fn calls(&self, function: &Function, value: Value, math: MathFn) -> bool {
        self.math_call(function, value).is_some_and(|call| call.function == math)
    }

    pub(super) fn facts_anywhere(&self, function: &Function, value: Value, depth: u8) -> Facts {
        let Some(format) = function.ty(value).format() else { return Facts::UNKNOWN };
        let facts = match function.detail(value) {
            Detail::Constant(constant) => return constant_facts(function, value, *constant),
            Detail::Index(index) => Facts::UNKNOWN.without(
                function.header().parameters[*index as usize].attributes.excluded_classes(),
            ),
            _ if depth == 0 => Facts::UNKNOWN.under(function.fast_math(value)),
            _ => {
                return self.floats.get(value, depth, || {
                    self.instruction_facts(function, value, format, depth - 1)
                });
            }
        };
        facts.tightened(format)
    }

    fn instruction_facts(
        &self,
        function: &Function,
        value: Value,
        format: Format,
        depth: u8,
    ) -> Facts {
        let operands = function.operands(value);
        let flags = function.fast_math(value);
        let of = |index: usize| self.facts_anywhere(function, operands[index], depth);
        let facts = match function.op(value) {
            Op::FNeg => of(0).negated(),
            Op::Select => {
                let arm = |index, taken| {
                    self.facts_given(function, operands[index], operands[0], taken, of(index))
                };
                arm(1, true).union(arm(2, false))
            }
            Op::Phi if operands.len() <= 2 * MAX_INCOMING => {
                let others = function.incoming(value).filter(|(incoming, _)| *incoming != value);
                others
                    .map(|(incoming, _)| self.facts_anywhere(function, incoming, depth.min(2)))
                    .fold(Facts::NONE, Facts::union)
            }
            Op::ExtractElement => of(0),
            Op::InsertElement | Op::ShuffleVector => of(0).union(of(1)),
            Op::Freeze if self.is_never_poison(function, operands[0]) => of(0),
            Op::BitCast if function.ty(operands[0]).has_shape_of(function.ty(value)) => {
                match self
                    .integer_anywhere(function, operands[0], depth)
                    .and_then(|bits| bits.sign())
                {
                    Some(false) => Facts::UNKNOWN.abs(),
                    Some(true) => Facts::UNKNOWN.abs().negated(),
                    None => Facts::UNKNOWN,
                }
            }
            Op::Call | Op::Invoke => self.call_facts(function, value, format, depth),
            op => self.operation_facts(function, Operation::Op(op), operands, flags, format, depth),
        };
        facts.under(flags).tightened(format)
    }

    fn call_facts(&self, function: &Function, call: Value, format: Format, depth: u8) -> Facts {
        let arguments = function.call_arguments(call);
        let flags = function.fast_math(call);
        let facts = if let Some(math) = self.math_call(function, call) {
            self.operation_facts(
                function,
                Operation::Math(math.function),
                arguments,
                flags,
                format,
                depth,
            )
        } else if function.calls(call, Intrinsic::ArithmeticFence) && arguments.len() == 1 {
            self.facts_anywhere(function, arguments[0], depth)
        } else if let Some(constrained) = Constrained::of(function, call) {
            let facts = self.operation_facts(
                function,
                constrained.operation,
                &arguments[..constrained.arity],
                flags,
                format,
                depth,
            );
            let is_default = constrained.rounding == Some(crate::float::Round::NearestTiesToEven);
            match constrained.operation {
                _ if is_default => facts,
                // Whatever the rounding, these keep their sign, and zero converts to +0.
                Operation::Op(Op::SIToFP | Op::UIToFP) => {
                    Facts::of_classes(facts.classes | Class::NORMAL & facts.classes.either_sign())
                }
                _ => Facts::UNKNOWN,
            }
        } else {
            Facts::UNKNOWN
        };
        let declared = [
            function.call(call).map(|data| data.result_attributes),
            function.callee_header(call).map(|header| header.result_attributes),
        ];
        facts.without(
            declared
                .into_iter()
                .flatten()
                .map(|attributes| attributes.excluded_classes())
                .collect(),
        )
    }

    fn operation_facts(
        &self,
        function: &Function,
        operation: Operation,
        operands: &[Value],
        flags: FastMath,
        format: Format,
        depth: u8,
    ) -> Facts {
        let only_moves_bits = matches!(operation, Operation::Math(MathFn::Fabs | MathFn::Copysign));
        let input = |index: usize| {
            let facts = self.facts_anywhere(function, operands[index], depth);
            let mode = function
                .ty(operands[index])
                .format()
                .filter(|_| !only_moves_bits)
                .map(|format| self.environment.denormals(format).input);
            facts.flushed(mode.unwrap_or_default()).under(flags)
        };
        let is_square = || operands[0] == operands[1];
        let facts = match operation {
            Operation::Op(Op::FMul) if is_square() => transfer::square(input(0), format),
            Operation::Op(op) if op.is_float_binary() => {
                transfer::arithmetic(op, input(0), input(1), format)
            }
            Operation::Op(Op::FPExt | Op::FPTrunc) => match function.ty(operands[0]).format() {
                Some(from) => transfer::convert(input(0), from, format),
                None => Facts::UNKNOWN,
            },
            Operation::Op(op @ (Op::SIToFP | Op::UIToFP)) => {
                match self.integer_anywhere(function, operands[0], depth) {
                    Some(integer) => transfer::from_integer(integer, op == Op::SIToFP, format),
                    None => Facts::UNKNOWN.without(Class::NAN | Class::NEG_ZERO),
                }
            }
            Operation::Math(MathFn::Fma | MathFn::Fmuladd) if is_square() => {
                transfer::fused(transfer::square(input(0), format), input(2), format)
            }
            Operation::Math(math) => {
                let floats =
                    (0..operands.len()).filter(|&index| function.ty(operands[index]).is_floating());
                let facts = transfer::math(
                    math,
                    &floats.map(input).collect::<SmallVec<[Facts; 3]>>(),
                    format,
                );
                let is_even = || {
                    self.integer_anywhere(function, operands[1], depth)
                        .is_some_and(|power| power.zeros & 1 == 1)
                };
                if matches!(math, MathFn::Powi | MathFn::Pown) && is_even() {
                    facts.without(Class::NEGATIVE)
                } else {
                    facts
                }
            }
            _ => return Facts::UNKNOWN,
        };
        if only_moves_bits {
            facts
        } else {
            facts.flushed(self.environment.denormals(format).output)
        }
    }
}

fn constant_facts(function: &Function, value: Value, constant: Constant) -> Facts {
    let of_lane = |&lane: &Value| {
        function
            .constant(lane)
            .map_or(Facts::UNKNOWN, |constant| constant_facts(function, lane, constant))
    };
    match constant {
        Constant::Poison => Facts::NONE,
        Constant::Vector => {
            function.operands(value).iter().map(of_lane).fold(Facts::NONE, Facts::union)
        }
        _ => function.as_float(value).map_or(Facts::UNKNOWN, Facts::of_constant),
    }
}
