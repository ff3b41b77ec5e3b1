//! Where pragmas deny a liberty. clang shows that only by leaving out a flag that it was asked for.

use rayon::prelude::*;

use super::permission::LIBERTIES;
use super::wrappers;
use crate::float::FastMath;
use crate::ir::{Function, GlobalId, Module, Value};
use crate::library::identify;
use crate::pipeline::Session;
use crate::remark::Location;
use crate::simplify::inline::mentions_floats;
use crate::text::{self, ReadError};

/// clang sets this to `false` in a function of which some part is precise, if it was asked for `nsz`.
const WITNESS: &str = "\"no-signed-zeros-fp-math\"";
/// The first clang whose pragmas reach all calls of the math library.
const MARKS_LIBRARY_CALLS: u32 = 19;

pub fn has_precise_part(function: &Function) -> bool {
    function.attribute(WITNESS) == Some("false")
}

/// Whether `at` is a call that may be under a pragma, though its flags do not show that.
pub fn hides_pragma(function: &Function, at: Value) -> bool {
    let is_builtin = |name: &str| {
        name.starts_with("llvm.")
            || function.module.version >= MARKS_LIBRARY_CALLS
                && !name.starts_with("_Z")
                && identify(name).is_some()
    };
    function.op(at).is_call() && !function.callee_name(at).is_some_and(is_builtin)
}

/// clang does not say which calls a pragma covers, so all of its function's count.
pub fn deny_wrappers(session: &mut Session) -> Result<(), ReadError> {
    let module = &*session.module;
    let mut precise = module.definitions();
    precise.retain(|&id| {
        module.global(id).header().and_then(|it| it.attributes.get(module, WITNESS))
            == Some("false")
    });
    let callees =
        session.map(&precise, |function, _| wrappers::with_callees(function, LIBERTIES))?;
    wrappers::deny(session, callees.concat())
}

/// Takes the liberties from the instructions made since the function had `count` values.
pub fn deny_since(function: &mut Function, count: usize) {
    for at in function.values_since(count) {
        if function.block_of(at).is_some() {
            function.set_fast_math(at, function.fast_math(at) - LIBERTIES);
        }
    }
}

/// All places under a pragma, in a module whose front end was asked to mark both liberties.
pub fn denials(marked: &Module) -> Result<Vec<(Location, FastMath)>, ReadError> {
    let in_function = |id: GlobalId| {
        let function = text::read_function(marked, id)?;
        let is_precise = has_precise_part(&function);
        let denied_at = |at: Value| match function.op(at) {
            _ if is_precise && hides_pragma(&function, at) => LIBERTIES,
            op if function.takes_fast_math(op, function.ty(at))
                && (op.is_float_binary() || op.is_call()) =>
            {
                LIBERTIES - function.fast_math(at)
            }
            _ => FastMath::empty(),
        };
        let denied = function.all_instructions().map(|at| (at, denied_at(at)));
        let denied = denied.filter(|(_, flags)| !flags.is_empty());
        Ok(denied.filter_map(|(at, flags)| Some((Location::of(&function, at)?, flags))).collect())
    };
    let ids =
        marked.definitions().into_par_iter().filter(|&id| mentions_floats(marked.text_of(id)));
    Ok(ids.map(in_function).collect::<Result<Vec<Vec<_>>, ReadError>>()?.concat())
}
