//! Converts a 64-bit counter to floating point, for which x86 before AVX-512 has no vector
//! instruction. The gate checks that the counter stays small enough for a quicker way.

use super::graph::{Id, Kind};
use super::read::Reader;
use crate::ir::{Op, Type, Value};
use crate::loops::gate::Bounded;

/// Near it, the low bits of a `double` are a whole number with its sign.
const SHIFTER: f64 = (3u64 << 51) as f64;

impl Reader<'_, '_> {
    /// `None` unless the conversion `at` is of that kind.
    pub fn convert_counter(&mut self, at: Value) -> Option<Id> {
        let machine = self.site.machine;
        let value = self.function.operand(at, 0);
        let ty = self.function.ty(at);
        let path = self.survey.evolution.affine(value)?;
        let fits = machine.is_x86
            && !machine.has_avx512
            && self.function.ty(value) == Type::I64
            && matches!(ty, Type::FLOAT | Type::DOUBLE)
            && path.widenings.is_empty()
            && path.step?.unsigned_abs() <= Bounded::LARGEST_STEP;
        let counter = fits.then(|| self.scalar(value))?;

        let end = if ty == Type::FLOAT { 1 << 31 } else { 1 << 51 };
        let start = if self.function.op(at) == Op::SIToFP { -end } else { 0 };
        self.graph.bounded.push(Bounded { value, range: start..end });
        if ty == Type::FLOAT {
            let narrow = self.graph.add(Kind::Op(Op::Trunc), Type::I32, &[counter], at);
            return Some(self.graph.add(Kind::Op(Op::SIToFP), ty, &[narrow], at));
        }
        let bits = self.constant(Type::I64, SHIFTER.to_bits().into());
        let graph = &mut self.graph;
        let shifter = graph.uniform(self.function.f64_constant(ty, SHIFTER), ty);
        let shifted = graph.add(Kind::Op(Op::Add), Type::I64, &[counter, bits], at);
        let shifted = graph.add(Kind::Op(Op::BitCast), ty, &[shifted], at);
        Some(graph.add(Kind::Op(Op::FSub), ty, &[shifted, shifter], at))
    }
}
