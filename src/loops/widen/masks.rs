//! Keeps the lanes of masks as wide as those of the data, where LLVM [would pack
//! them](crate::loops::machine::Machine::packs_masks). It leaves a comparison as it is, so each mask
//! becomes one, of a value that it cannot see through.

use super::chunk::Chunk;
use super::graph::{Id, Kind, Node};
use crate::ir::{IntPredicate, Intrinsic, Op, Type, Value};
use crate::loops::code::Code;

impl Chunk<'_> {
    /// `None` unless `node` is a flag or joins masks, and that needs care.
    pub fn wide_mask(&self, code: &mut Code, node: &Node) -> Option<Value> {
        (node.ty == Type::BOOL && self.plan.machine.packs_masks()).then_some(())?;
        let bits = match (node.kind, &node.inputs[..]) {
            (Kind::Uniform(flag, None), _) if !code.is_constant(flag) => {
                let mask = self.splat(code, self.gate.first.get(flag));
                self.extended(code, mask)
            }
            (Kind::Op(Op::Select), &[choice, if_set, if_clear]) => {
                let [if_set, if_clear] = [if_set, if_clear].map(|it| self.bits_of(code, it));
                code.select(self.get(choice), if_set, if_clear)
            }
            (Kind::Op(op @ (Op::And | Op::Or)), &[first, second]) => {
                let [first, second] = [first, second].map(|it| self.bits_of(code, it));
                code.binary(op, first, second)
            }
            _ => return None,
        };
        let bits = self.fenced(code, bits);
        Some(code.compare(IntPredicate::Slt, bits, 0))
    }

    fn carrier(&self) -> Type {
        let bits = self.plan.machine.vector_bits / self.plan.shape.lanes;
        if bits > 32 { Type::DOUBLE } else { Type::FLOAT }.vector(self.lanes)
    }

    fn extended(&self, code: &mut Code, mask: Value) -> Value {
        code.cast(Op::SExt, mask, self.carrier().as_integer().expect("a floating-point type"))
    }

    fn bits_of(&self, code: &mut Code, mask: Id) -> Value {
        let bits = self.extended(code, self.get(mask));
        if self.plan.graph.is_uniform(mask) { bits } else { self.fenced(code, bits) }
    }

    fn fenced(&self, code: &mut Code, bits: Value) -> Value {
        let value = code.cast(Op::BitCast, bits, self.carrier());
        let value = code.call_intrinsic(Intrinsic::ArithmeticFence, &[value]);
        code.as_bits(value)
    }
}
