//! `--fp-options`: gives IR the flags and attributes that clang would for some options.

mod constrain;
mod settings;

pub use self::settings::FpOptions;
use self::settings::{Contraction, Exceptions};
use crate::float::{FastMath, MathFn};
use crate::guard::assumptions;
use crate::ir::{Attribute, Attributes, Function, Module, Op, Type, Value};
use crate::library::Spelling;
use crate::pipeline::{Context, Session};
use crate::text::ReadError;

const FIRST_WITH_NOFPCLASS: u32 = 17;
/// From this release on, only the instructions say that they are unsafe or approximate.
const FIRST_WITHOUT_UNSAFE_ATTRIBUTE: u32 = 22;

pub fn run(session: &mut Session) -> Result<(), ReadError> {
    let (Some(options), module) = (&session.options.fp_options, &*session.module) else {
        return Ok(());
    };
    let is_function = |&id: &_| {
        let global = module.global(id);
        global.header().is_some() && !global.name.starts_with("llvm.")
    };
    let ids: Vec<_> = module.ids().filter(is_function).collect();
    session.map(&ids, |function, context| apply(function, context, options)).map(drop)
}

fn apply(function: &mut Function, context: &mut Context, options: &FpOptions) {
    let (module, flags) = (function.module, options.flags());
    let mut header = function.header().clone();
    let mut is_changed =
        exclude_classes(module, &mut header.result_attributes, header.result, flags);
    for parameter in &mut header.parameters {
        is_changed |= exclude_classes(module, &mut parameter.attributes, parameter.ty, flags);
    }
    if function.blocks().next().is_some() {
        header.attributes = function_attributes(function, context, options);
        is_changed = true;
    }
    if is_changed {
        *function.header_mut() = header;
    }

    for at in function.all_instructions().collect::<Vec<_>>() {
        if function.takes_fast_math(function.op(at), function.ty(at)) {
            function.set_fast_math(at, flags);
        }
        let math = context.environment.math_call(function, at);
        let is_sqrt = math.is_some_and(|math| math.function == MathFn::Sqrt);
        if options.exact_division && (function.op(at) == Op::FDiv || is_sqrt) {
            function.set_attachment(at, "fpmath", None);
        }
        if function.callee_name(at).is_none_or(|name| !name.starts_with("llvm.")) {
            let ignores_errno = options.ignores_errno
                && !options.is_constrained()
                && math.is_some_and(|math| {
                    math.spelling == Spelling::C && !math.function.shape().has_second_result()
                });
            edit_call(function, at, flags);
            if ignores_errno {
                assumptions::ignore_errno(function, at);
            }
        } else if options.contraction == Contraction::Off
            && math.is_some_and(|math| math.function == MathFn::Fmuladd)
        {
            assumptions::unfuse(function, at);
        }
    }
    if options.is_constrained() {
        constrain::constrain(function, &context.environment, options);
    }
}

/// Says whether that changed anything.
fn exclude_classes<'m>(
    module: &'m Module<'m>,
    attributes: &mut Attributes<'m>,
    ty: Type,
    flags: FastMath,
) -> bool {
    if !ty.is_floating() || module.version < FIRST_WITH_NOFPCLASS {
        return false;
    }
    let edited = assumptions::with_exclusions(module, *attributes, flags);
    std::mem::replace(attributes, edited) != edited
}

fn edit_call(function: &mut Function, at: Value, flags: FastMath) {
    let (Some(mut call), module) = (function.call(at).cloned(), function.module) else { return };
    exclude_classes(module, &mut call.result_attributes, function.ty(at), flags);
    for (attributes, &argument) in
        call.argument_attributes.iter_mut().zip(function.call_arguments(at))
    {
        exclude_classes(module, attributes, function.ty(argument), flags);
    }
    if let Some(old) = function.call_mut(at) {
        *old = call;
    }
}

fn function_attributes<'m>(
    function: &Function<'m>,
    context: &Context,
    options: &FpOptions,
) -> Attributes<'m> {
    let (module, flags) = (function.module, options.flags());
    let is_old = module.version < FIRST_WITHOUT_UNSAFE_ATTRIBUTE;
    let is_set = |holds: bool| holds.then_some("true");
    let is_unsafe = (flags | FastMath::NNAN | FastMath::NINF).is_all();
    let mut settings = vec![
        ("approx-func-fp-math", is_set(is_old && flags.contains(FastMath::AFN))),
        ("less-precise-fpmad", is_set(options.imprecise_mad)),
        ("no-infs-fp-math", is_set(flags.contains(FastMath::NINF))),
        ("no-nans-fp-math", is_set(flags.contains(FastMath::NNAN))),
        ("no-signed-zeros-fp-math", is_set(flags.contains(FastMath::NSZ))),
        ("no-trapping-math", is_set(options.exceptions == Exceptions::Ignore)),
        ("unsafe-fp-math", is_set(is_old && is_unsafe)),
    ];
    // How the hardware treats subnormals is a fact, which stays unless an option speaks of it.
    if let Some(mode) = options.denormals.as_deref() {
        settings.push(("denormal-fp-math", Some(mode).filter(|&mode| mode != "ieee,ieee")));
    }
    if options.flushes_on_gpu && context.triple().is_gpu() {
        settings.push(("denormal-fp-math-f32", Some("preserve-sign,preserve-sign")));
    }
    let sets_denormals = settings.iter().any(|(name, _)| name.starts_with("denormal"));
    let is_kept = |old: &Attribute| {
        !(settings.iter().any(|(name, _)| *name == old.name.trim_matches('"'))
            || sets_denormals && old.name == "denormal_fpenv")
    };
    let strict = options.is_constrained() && !function.has_attribute("strictfp");
    let strings =
        settings.iter().filter_map(|(name, value)| Some(format!("\"{name}\"=\"{}\"", (*value)?)));
    let added: Vec<_> = strict.then(|| "strictfp".to_owned()).into_iter().chain(strings).collect();
    function.header().attributes.edited(module, is_kept, &added.join(" "))
}
