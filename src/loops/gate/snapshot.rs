//! The invariant and affine values of one iteration, computed outside the loop.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::loops::{Linear, Survey};
use crate::ir::{Op, Type, Value};
use crate::loops::code::Code;

#[derive(Clone, Default)]
pub struct Snapshot(FxHashMap<Value, Value>);

impl Snapshot {
    /// What is defined outside the loop stands for itself.
    pub fn get(&self, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or(value)
    }

    pub fn define(&mut self, original: Value, value: Value) {
        self.0.insert(original, value);
    }

    /// Computes an instruction whose operands it has.
    pub fn compute(&mut self, code: &mut Code, survey: &Survey, at: Value) {
        let operands: SmallVec<[Value; 4]> =
            code.operands(at).iter().map(|&it| self.get(it)).collect();
        let value = match survey.body.only_incoming(code, at) {
            Some(only) => self.get(only),
            // It is affine because its operands share no bit, which holds only where it is used.
            None if code.op(at) == Op::Or && !survey.evolution.is_invariant(at) => {
                code.binary(Op::Add, operands[0], operands[1])
            }
            None => code.speculate(at, &operands),
        };
        self.define(at, value);
    }

    /// From the snapshot of the first iteration, that of the one so many `iterations` later.
    pub fn later(&self, code: &mut Code, survey: &Survey, iterations: Value) -> Snapshot {
        let mut later = self.clone();
        for (phi, step) in &survey.evolution.inductions {
            later.define(*phi, self.induction(code, *phi, step, iterations));
        }
        for &at in &survey.body.instructions {
            let is_affine =
                survey.evolution.is_predictable(at) && !survey.evolution.is_invariant(at);
            if is_affine && !survey.body.is_carried(code, at) {
                later.compute(code, survey, at);
            }
        }
        later
    }

    pub fn induction(
        &self,
        code: &mut Code,
        phi: Value,
        step: &Linear,
        iterations: Value,
    ) -> Value {
        let ty = if code.ty(phi) == Type::PTR { Type::I64 } else { code.ty(phi) };
        let step = self.sum(code, step);
        let step = code.resize(Op::SExt, step, ty);
        code.stepped(self.get(phi), step, iterations)
    }

    /// In 64 bits.
    pub fn sum(&self, code: &mut Code, linear: &Linear) -> Value {
        let terms = linear.terms.iter().map(|&(value, factor)| {
            let number = code.as_number(self.get(value));
            let wide = code.resize(Op::SExt, number, Type::I64);
            code.with(Op::Mul, wide, factor)
        });
        let terms: SmallVec<[Value; 4]> = terms.collect();
        match terms.into_iter().reduce(|sum, term| code.binary(Op::Add, sum, term)) {
            Some(sum) => code.with(Op::Add, sum, linear.constant),
            None => code.number(linear.constant),
        }
    }

    /// An affine integer, or an address as a number.
    pub fn number(&self, code: &mut Code, value: Value) -> Value {
        code.as_number(self.get(value))
    }
}
