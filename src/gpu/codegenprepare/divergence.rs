//! Which values differ between the lanes of a wavefront. Only profit depends on the answer, so it
//! follows data and ignores divergent branches.

use crate::ir::Intrinsic::*;
use crate::ir::{Function, Op, Value};

/// The address spaces of flat and private memory, where one address can mean a place in each lane.
const PER_LANE_SPACES: [u32; 2] = [0, 5];

pub struct Divergence(Vec<bool>);

impl Divergence {
    pub fn new(function: &Function) -> Divergence {
        let header = function.header();
        let is_kernel = crate::target::amdgpu::is_kernel(header.convention);
        let parameters = function.arguments().iter().zip(&header.parameters);
        let in_vector_registers =
            parameters.filter(|(_, it)| !is_kernel && !it.attributes.has(function.module, "inreg"));
        let mut pending: Vec<Value> = in_vector_registers.map(|(&argument, _)| argument).collect();
        pending.extend(function.all_instructions().filter(|&value| is_source(function, value)));

        let mut divergent = vec![false; function.value_count()];
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut divergent[value.index()], true) {
                let varies = |&user: &Value| {
                    !matches!(
                        function.intrinsic(user),
                        Some(AmdReadFirstLane | AmdReadLane | AmdBallot)
                    )
                };
                pending.extend(function.users(value).filter(varies));
            }
        }
        Divergence(divergent)
    }

    pub fn contains(&self, value: Value) -> bool {
        self.0.get(value.index()) == Some(&true)
    }
}

fn is_source(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::AtomicRmw | Op::CmpXchg => true,
        Op::Load => {
            let space = function.ty(function.operand(value, 0)).address_space();
            space.is_some_and(|space| PER_LANE_SPACES.contains(&space))
        }
        Op::Call | Op::Invoke => {
            function.intrinsic(value).is_none()
                || matches!(
                    function.intrinsic(value),
                    Some(AmdWorkItemX | AmdWorkItemY | AmdWorkItemZ | AmdMbcntLo | AmdMbcntHi)
                )
        }
        _ => false,
    }
}
