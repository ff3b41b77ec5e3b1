//! Whether loads or stores can be joined into one, at the place of the last.

use crate::analysis::Access;
use crate::ir::{Function, Intrinsic, Op, Value};
use crate::library::{Environment, is_removable};

/// How many instructions an access may be moved past.
const MAX_DISTANCE: usize = 512;

/// The last of some instructions of one block.
pub fn last_of(
    function: &Function,
    instructions: impl IntoIterator<Item = Value>,
) -> Option<Value> {
    let later = |first, second| if function.comes_before(first, second) { second } else { first };
    instructions.into_iter().reduce(later)
}

/// The access of a load or store whose type lies in a vector as it does in an array.
pub fn lane_access(function: &Function, instruction: Value) -> Option<Access> {
    Access::of(function, instruction).filter(|access| {
        super::is_lane_type(access.ty) && access.ty.scalar_bits() == Some(8 * access.size as u32)
    })
}

/// Whether all `accesses`, which are loads or else stores of one block, can wait for the last.
/// `delayed` are stores that are being moved down to the last of them.
pub fn can_sink(
    function: &Function,
    environment: &Environment,
    accesses: &[Value],
    delayed: &[Value],
) -> Option<()> {
    let last = last_of(function, accesses.iter().copied())?;
    let are_stores = function.op(last) == Op::Store;
    let stays_behind = |store| {
        delayed.contains(&store)
            && delayed
                .iter()
                .any(|&other| function.op(other) == Op::Store && function.comes_before(last, other))
    };
    let others = accesses.iter().filter(|&&access| access != last);
    let mut moving: Vec<_> =
        others.map(|&it| Some((it, Access::of(function, it)?))).collect::<Option<_>>()?;
    for passed in function.preceding(last).take(MAX_DISTANCE) {
        if let Some(index) = moving.iter().position(|(access, _)| *access == passed) {
            moving.swap_remove(index);
            if moving.is_empty() {
                return Some(());
            }
            continue;
        }
        let is_obstacle = match function.op(passed) {
            Op::Load if !are_stores => !function.flags(passed).is_empty(),
            Op::Store if stays_behind(passed) => false,
            Op::Load | Op::Store => {
                let other = Access::of(function, passed)?;
                moving.iter().any(|(_, access)| access.may_overlap(function, &other))
            }
            Op::Call if function.calls(passed, Intrinsic::Assume) => false,
            Op::Call => {
                !is_removable(function, environment, passed)
                    || are_stores && may_read(function, environment, passed)
            }
            op => !op.is_arithmetic(),
        };
        if is_obstacle {
            return None;
        }
    }
    None
}

/// For a call that writes nothing.
fn may_read(function: &Function, environment: &Environment, call: Value) -> bool {
    let takes_pointer = || {
        function.call_arguments(call).iter().any(|&it| function.ty(it).address_space().is_some())
    };
    let is_intrinsic = function.intrinsic(call).is_some();
    !function.call_memory(call).is_empty()
        && environment.math_call(function, call).is_none()
        && (!is_intrinsic || takes_pointer())
}
