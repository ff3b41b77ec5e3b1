//! An operation on a select of constants, and on other constants, is done now on both arms.

use smallvec::SmallVec;

use crate::analysis::fold::Folder;
use crate::ir::{Builder, Op, Operation, Type, Value};
use crate::rewrite::{Rewrite, Rewriter};

pub fn fold_into_arms(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let function = &*rewriter.function;
    let (head, operands, call) =
        rewriter.view(at).filter(|view| view.0 != Operation::Op(Op::Select))?;
    let condition =
        function.operand(*operands.iter().find(|&&operand| function.op(operand) == Op::Select)?, 0);
    let ty = function.ty(at);
    let involves_floats = ty.is_floating() || function.ty(operands[0]).is_floating();
    if !involves_floats
        || call.is_some_and(|call| call.sets_errno)
        || function.ty(condition) != Type::BOOL && !function.ty(condition).has_shape_of(ty)
    {
        return None;
    }
    let in_arm = |arm: usize| {
        let pick = |&operand: &Value| {
            let is_same_select =
                function.op(operand) == Op::Select && function.operand(operand, 0) == condition;
            Some(if is_same_select { function.operand(operand, arm) } else { operand })
                .filter(|&value| function.is_constant(value))
        };
        operands.iter().map(pick).collect::<Option<SmallVec<[Value; 3]>>>()
    };
    let then = in_arm(1)?;
    let otherwise = in_arm(2)?;
    let mut folder = Folder::new(&rewriter.analysis.environment);
    let then = folder.fold(rewriter.function, head, &then, ty)?;
    let otherwise = folder.fold(rewriter.function, head, &otherwise, ty)?;
    Rewrite::new(
        "fold-into-select",
        Builder::before(rewriter.function, at).select(condition, then, otherwise),
    )
}
