//! Where poison can come from.

use super::Analysis;
use crate::float::FastMath;
use crate::ir::{Constant, Detail, Function, Op, Value};

/// Whether `instruction` can be poison although none of its operands is.
pub fn can_create_poison(function: &Function, instruction: Value) -> bool {
    let is_below = |index: usize, limit: u32| {
        function
            .as_int(function.operand(instruction, index))
            .is_some_and(|number| number.unsigned() < u128::from(limit))
    };
    let ty = function.ty(instruction);
    function.fast_math(instruction).intersects(FastMath::NNAN | FastMath::NINF)
        || !function.flags(instruction).is_empty()
        || match function.op(instruction) {
            Op::Shl | Op::LShr | Op::AShr => !is_below(1, ty.int_width().unwrap_or(0)),
            Op::ExtractElement => {
                !is_below(1, function.ty(function.operand(instruction, 0)).lanes())
            }
            Op::InsertElement => !is_below(2, ty.lanes()),
            Op::ShuffleVector => {
                function.shuffle_mask(instruction).is_none_or(|mask| mask.contains(&None))
            }
            Op::FPToSI | Op::FPToUI | Op::AddrSpaceCast => true,
            op => !op.is_arithmetic(),
        }
}

impl Analysis<'_> {
    /// Whether `value` is surely neither poison nor undef.
    pub fn is_never_poison(&self, function: &Function, value: Value) -> bool {
        self.is_defined_within(function, value, 3)
    }

    fn is_defined_within(&self, function: &Function, value: Value, depth: u8) -> bool {
        let all_defined = |operands: &[Value]| {
            depth > 0
                && operands
                    .iter()
                    .all(|&operand| self.is_defined_within(function, operand, depth - 1))
        };
        match function.detail(value) {
            Detail::Constant(
                Constant::Undef | Constant::Poison | Constant::Text(_) | Constant::Gep { .. },
            ) => false,
            Detail::Constant(Constant::Vector | Constant::Aggregate) => {
                all_defined(function.operands(value))
            }
            Detail::Constant(_) => true,
            Detail::Index(index) => function.header().parameters[*index as usize]
                .attributes
                .has(function.module, "noundef"),
            Detail::Call(call) => {
                let is_total = function.fast_math(value).is_empty()
                    && call.result_attributes.0.is_empty()
                    && function.ty(value).is_floating();
                call.result_attributes.has(function.module, "noundef")
                    || is_total
                        && self.math_call(function, value).is_some()
                        && all_defined(function.call_arguments(value))
            }
            _ if function.op(value) == Op::Load => {
                function.attachments(value).get("noundef").is_some()
            }
            _ => {
                function.op(value) == Op::Freeze
                    || !can_create_poison(function, value) && all_defined(function.operands(value))
            }
        }
    }
}
