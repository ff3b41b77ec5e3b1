//! Turns fast-math flags into the marks of [`permission`], and takes those away again.

use rayon::prelude::*;

use super::permission::{self, SPLIT_MARK, ULP_ATTRIBUTE, ULP_MARK};
use super::{assumptions, pragmas};
use crate::float::FastMath;
use crate::ir::syntax::holds_any;
use crate::ir::{Function, GlobalId, Module, Value};
use crate::library::{ComplexCall, identify};
use crate::pipeline::{Context, Options, Session};
use crate::simplify::inline::mentions_floats;
use crate::text::ReadError;

/// On a GPU, approximate division and native functions are what fast math is for.
pub(super) const KEPT_ON_GPUS: FastMath =
    FastMath::AFN.union(FastMath::ARCP).union(FastMath::CONTRACT).union(FastMath::NSZ);

pub fn grant(session: &mut Session) -> Result<(), ReadError> {
    let module = &*session.module;
    let grants_everywhere = !session.options.granted_everywhere().is_empty();
    let flags: Vec<_> = FastMath::all().keywords().chain(["fast"]).collect();
    let is_concerned = |&id: &GlobalId| {
        module.global(id).header().is_some_and(|header| {
            let text = module.text_of(id);
            let is_marked =
                |body| (grants_everywhere || holds_any(body, &flags)) && mentions_floats(text);
            module.global(id).body().is_some_and(is_marked)
                || holds_any(text, &["nofpclass"])
                || !assumptions::of_attributes(module, header.attributes).is_empty()
        })
    };
    let ids: Vec<_> = Vec::from_iter(module.ids()).into_par_iter().filter(is_concerned).collect();
    session.map(&ids, mark).map(drop)
}

fn mark(function: &mut Function, context: &mut Context) {
    let (options, is_gpu) = (context.options, context.triple().is_gpu());
    let withdrawn = if is_gpu { KEPT_ON_GPUS.complement() } else { FastMath::all() };
    let is_precise = pragmas::has_precise_part(function);
    assumptions::withdraw_from_header(function, withdrawn);
    assumptions::withdraw_from_function(function, withdrawn - FastMath::CONTRACT);

    let code: Vec<_> =
        function.all_instructions().filter(|&at| function.involves_floats(at)).collect();
    let is_all_approximate = !is_precise && is_all_approximate(function, &code);
    for at in code {
        assumptions::withdraw_from_call(function, at, withdrawn);
        let flags = function.fast_math(at);
        if is_gpu {
            function.set_fast_math(at, flags & KEPT_ON_GPUS);
            continue;
        }
        let mut kept = chosen_contraction(flags, options);
        let granted = || permission::granted(function, options, at);
        if permission::adds(function, at) {
            kept.set(SPLIT_MARK, granted().contains(FastMath::REASSOC));
        } else if may_be_inexact_math(function, at) {
            let is_hidden = is_precise && pragmas::hides_pragma(function, at);
            let is_granted = granted().contains(FastMath::AFN) && !is_hidden;
            if function.takes_fast_math(function.op(at), function.ty(at)) {
                kept.set(ULP_MARK, is_granted);
                keep_errno_ignored(function, context, at);
            } else if (context.environment.math_call(function, at).is_some()
                || ComplexCall::of(function, &context.environment, at).is_some())
                && (is_granted || is_all_approximate && !is_refused(function, options, at))
            {
                set_ulp_attribute(function, at, true);
            }
        }
        function.set_fast_math(at, kept);
    }
}

/// `contract`, unless it only came with the rest of fast math.
fn chosen_contraction(flags: FastMath, options: &Options) -> FastMath {
    let is_chosen = !flags.contains(FastMath::REASSOC | FastMath::ARCP)
        || options.fp_options.as_ref().is_some_and(|given| given.chooses_contraction());
    if is_chosen { flags & FastMath::CONTRACT } else { FastMath::empty() }
}

/// A call through a pointer may become one, once LLVM has inlined.
pub(super) fn may_be_inexact_math(function: &Function, at: Value) -> bool {
    let Some(callee) = function.callee(at).map(|id| function.global(id)) else {
        return function.op(at).is_call();
    };
    let is_foreign = callee.body().is_none() && !callee.name.starts_with("llvm.");
    identify(callee.name).map_or(is_foreign, |found| !found.function.is_exact())
}

/// No pragma shows on a call that has no flags, so the rest of its function speaks for it.
fn is_all_approximate(function: &Function, code: &[Value]) -> bool {
    let is_arithmetic = |&&at: &&Value| {
        let op = function.op(at);
        (op.is_float_binary() || op.is_call()) && function.takes_fast_math(op, function.ty(at))
    };
    let mut arithmetic = code.iter().filter(is_arithmetic).peekable();
    arithmetic.peek().is_some()
        && arithmetic.all(|&at| function.fast_math(at).contains(FastMath::AFN))
}

fn is_refused(function: &Function, options: &Options, at: Value) -> bool {
    options.strictness.refused_at(function, at).contains(FastMath::AFN)
}

/// Where only its flags say that a call need not set `errno`, its attributes must from now on.
fn keep_errno_ignored(function: &mut Function, context: &Context, call: Value) {
    let sets_errno = |function: &Function| {
        context.environment.math_call(function, call).is_some_and(|math| math.sets_errno)
    };
    if function.fast_math(call).contains(FastMath::NNAN) && !sets_errno(function) {
        function.set_fast_math(call, FastMath::empty());
        if sets_errno(function) {
            assumptions::ignore_errno(function, call);
        }
    }
}

fn set_ulp_attribute(function: &mut Function, call: Value, is_set: bool) {
    let module = function.module;
    if let Some(call) = function.call_mut(call) {
        let added = if is_set { ULP_ATTRIBUTE } else { "" };
        call.attributes = call.attributes.edited(module, |old| old.name != ULP_ATTRIBUTE, added);
    }
}

/// The last pass. It also finds the marks that a rewrite has copied to other instructions.
pub fn revoke(session: &mut Session) -> Result<(), ReadError> {
    let unmark = |function: &mut Function, context: &mut Context| {
        if !permission::uses_marks(function, context.options) {
            return;
        }
        for at in function.all_instructions().collect::<Vec<_>>() {
            function.set_fast_math(at, function.fast_math(at) - SPLIT_MARK - ULP_MARK);
            if function.call(at).is_some() && function.call_has(at, ULP_ATTRIBUTE) {
                set_ulp_attribute(function, at, false);
            }
        }
    };
    session.map(&marked_functions(session.module), unmark).map(drop)
}

/// Those that may have a mark. Saves reading the others.
fn marked_functions(module: &Module) -> Vec<GlobalId> {
    let mut groups = module.attribute_groups.values().flatten();
    let is_in_groups = groups.any(|attribute| attribute.name == ULP_ATTRIBUTE);
    let marks = [" afn ", " arcp ", ULP_ATTRIBUTE];
    let may_have_mark = |&id: &GlobalId| is_in_groups || holds_any(module.text_of(id), &marks);
    module.definitions().into_par_iter().filter(may_have_mark).collect()
}

/// `print<permissions>`.
pub fn print(function: &mut Function, context: &mut Context) {
    for at in function.all_instructions() {
        let liberty = if permission::adds(function, at) {
            permission::may_split(function, context.options, at).then(|| "be split".to_owned())
        } else {
            let call = function.call(at).filter(|_| may_be_inexact_math(function, at));
            let bound = call.and_then(|_| permission::max_ulp(function, context.options, at));
            bound.map(|bound| format!("be {bound} ULP off"))
        };
        if let Some(liberty) = liberty {
            let name = function.name_of(at);
            context.findings.printed += &format!("in @{}, %{name} may {liberty}\n", function.name);
        }
    }
}
