//! An operation on a constant and a select of constants.

use super::{Lowering, Site};
use crate::analysis::fold::Folder;
use crate::ir::{Op, Operation, Value};

pub fn fold(site: &mut Site) -> Option<Lowering> {
    let op = site.op(site.value);
    let ty = site.ty(site.value);
    let operands: [Value; 2] =
        site.operands(site.value).try_into().ok().filter(|_| op.is_binary())?;
    let side = usize::from(site.is_constant(operands[0]));
    let operand = operands[side];
    let cast = Some(site.op(operand)).filter(|op| op.is_cast());
    let select = if cast.is_some() { site.operand(operand, 0) } else { operand };
    let (Op::Select, &[condition, if_true, if_false]) = (site.op(select), site.operands(select))
    else {
        return None;
    };
    // A bit cast may regroup the lanes that the condition chooses between.
    let keeps_lanes = !site.ty(condition).is_vector() || site.ty(condition).has_shape_of(ty);
    if site.use_count(operand) != 1 || site.use_count(select) != 1 || !keeps_lanes {
        return None;
    }

    let mut folder = Folder::new(&site.analysis.environment);
    let mut fold_arm = |arm: Value| {
        let mut operands = operands;
        operands[side] = match cast {
            Some(cast) => folder.fold(site.function, Operation::Op(cast), &[arm], ty)?,
            None => arm,
        };
        folder.fold(site.function, Operation::Op(op), &operands, ty)
    };
    let if_true = fold_arm(if_true)?;
    let if_false = fold_arm(if_false)?;
    let value = site.builder().select(condition, if_true, if_false);
    Some(Lowering { value, rule: "amdgpu-fold-select" })
}
