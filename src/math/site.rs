//! An instruction that computes a math function, and whether it may be expanded.

use super::formula::Setting;
use super::functions::{Task, c_name, has_expansion, is_worth_a_formula};
use super::instructions::Instructions;
use super::recipe::Recipe;
use super::remarks::Obstacle;
use crate::float::{FastMath, Float, Format, MathFn, Shape};
use crate::guard::permission;
use crate::ir::{Function, Op, Type, Value};
use crate::library::{Spelling, identify};
use crate::pipeline::Context;
use crate::target::{Arch, Processor};

/// Some constants are written out lane by lane.
const MAX_LANES: u32 = 1024;

/// The C functions that only this pass gives a meaning. Other passes would lose `signgam`, or take
/// an older program's `sinpi` for C23's.
const KNOWN_HERE_ALONE: [MathFn; 3] = [MathFn::Lgamma, MathFn::Sinpi, MathFn::Cospi];

/// A call or an `frem` that may be expanded.
#[derive(Clone, Copy)]
pub struct Site {
    pub at: Value,
    pub function: MathFn,
    /// Of its first argument.
    pub ty: Type,
    pub setting: Setting,
    /// Whether `loops` made it, so that nothing else can compile it.
    pub is_on_lanes: bool,
}

/// What `at` computes, by its opcode or its callee's name alone.
pub fn named_function(function: &Function, at: Value) -> Option<MathFn> {
    if function.op(at) == Op::FRem {
        return Some(MathFn::Fmod);
    }
    let name = function.callee_name(at)?;
    identify(name).map(|identity| identity.function).or_else(|| known_here_alone(name))
}

fn known_here_alone(name: &str) -> Option<MathFn> {
    let base = name.strip_suffix('f').unwrap_or(name);
    KNOWN_HERE_ALONE.into_iter().find(|function| function.name() == base)
}

pub fn arguments<'f>(function: &'f Function, at: Value) -> &'f [Value] {
    if function.op(at) == Op::FRem { function.operands(at) } else { function.call_arguments(at) }
}

/// How `at` spells its function and whether it may set `errno`, if it has the standard meaning.
fn meaning(function: &Function, context: &Context, at: Value) -> Option<(Spelling, bool)> {
    let environment = context.environment;
    if function.op(at) == Op::FRem {
        return (!environment.strict).then_some((Spelling::Intrinsic, false));
    }
    let callee = function.global(function.callee(at)?);
    if callee.body().is_some() && !callee.has_linkage(&["available_externally"]) {
        return None;
    }
    if let Some(call) = environment.math_call(function, at) {
        return Some((call.spelling, call.sets_errno));
    }
    let name = environment.c_callee(function, at)?;
    let math = known_here_alone(name)?;
    let ty = function.ty(at);
    let fits = !ty.is_vector()
        && name == c_name(math, ty.format()?)
        && callee.header()?.has_prototype(ty, [ty]);
    (fits && !environment.is_strict_call(function, at)).then_some((Spelling::C, false))
}

impl Site {
    pub fn of(function: &Function, context: &Context, at: Value) -> Result<Site, Obstacle> {
        let (spelling, sets_errno) = meaning(function, context, at).ok_or(Obstacle::NotBuiltin)?;
        let math = named_function(function, at).ok_or(Obstacle::NotBuiltin)?;
        let ty = function.ty(arguments(function, at)[0]);
        let format = ty.format().filter(|format| matches!(format, Format::Single | Format::Double));
        let has_shape = if ty.is_scalable() {
            !Task::Call(math).is_rare_by_lane()
        } else {
            ty.lanes() <= MAX_LANES
        };
        let format =
            format.filter(|_| has_expansion(math) && has_shape).ok_or(Obstacle::NoExpansion)?;
        let is_on_lanes = spelling == Spelling::Lanes;
        let allowed = match permission::max_ulp(function, context.options, at) {
            _ if math.is_exact() => Some(0.0),
            allowed => allowed.map(|it| function.accuracy(at).map_or(it, |own| it.min(own))),
        };
        let instructions = Instructions::of(context.processor(function), format);
        let mut setting = Setting::new(instructions, format, allowed.unwrap_or(0.0).into());
        setting.uses_tables = !ty.is_scalable();
        let site = Site { at, function: math, ty, setting, is_on_lanes };
        if is_on_lanes {
            return Ok(site);
        }

        permitted(function, context, at, allowed, sets_errno)?;
        let names = |symbol| function.find_global(symbol).is_some();
        if math == MathFn::Lgamma && ["signgam", "__signgam"].into_iter().any(names) {
            return Err(Obstacle::Signgam);
        }
        // Its pairs of doubles then take four times as long as the library, which only a user who
        // wants more accuracy than the library's gains by.
        let is_slow =
            (math, format, instructions.has_fma) == (MathFn::Lgamma, Format::Double, false);
        if is_slow && allowed >= Some(permission::DEFAULT_MAX_ULP) {
            return Err(Obstacle::ScalarLoop("the processor has no FMA"));
        }
        Ok(site)
    }

    /// Argument `index`, if it is the same constant in every lane.
    pub fn constant(self, function: &Function, index: usize) -> Option<f64> {
        function.as_float_splat(arguments(function, self.at)[index]).map(Float::to_f64)
    }

    /// The formula that is made for a `pow`'s constant, if it has one.
    pub fn special_task(self, function: &Function) -> Option<Task> {
        let is_base = |&base: &f64| base > 0.0 && base.is_finite() && base != 1.0;
        (self.function == MathFn::Pow).then_some(())?;
        let exponent = self.constant(function, 1).filter(|&y| is_worth_a_formula(y));
        exponent
            .map(Task::PowerTo)
            .or(self.constant(function, 0).filter(is_base).map(Task::PowerOf))
    }

    pub fn general_task(self, function: &Function) -> Task {
        match function.ty(self.at).int_width() {
            Some(width) if self.function.shape() == Shape::ToInteger => {
                Task::ToInteger(self.function, width)
            }
            _ => Task::Call(self.function),
        }
    }

    /// The recipe for `task`, or for the general function if only that keeps the limit.
    pub fn recipe(self, function: &Function, task: Task) -> Result<Recipe, Obstacle> {
        let allowed = self.setting.max_ulp;
        let mut recipe = Recipe::choose(function.module, task, self.setting);
        if recipe.bound > allowed && matches!(task, Task::PowerTo(_) | Task::PowerOf(_)) {
            recipe = Recipe::choose(function.module, Task::Call(MathFn::Pow), self.setting);
        }
        if recipe.bound > allowed && !self.is_on_lanes {
            return Err(Obstacle::Bound { best: recipe.bound, allowed: allowed as f32 });
        }
        Ok(recipe)
    }
}

/// The error that code in place of `at` may have, given what its permission `allowed`.
pub fn permitted(
    function: &Function,
    context: &Context,
    at: Value,
    allowed: Option<f32>,
    sets_errno: bool,
) -> Result<f32, Obstacle> {
    if !has_ieee_instructions(function, context.processor(function)) {
        return Err(Obstacle::Target);
    }
    let is_strict = context.options.strictness.refused_at(function, at).contains(FastMath::AFN);
    if is_strict && allowed != Some(0.0) {
        return Err(Obstacle::Strict);
    }
    let forbidden = Obstacle::Forbidden { permission: allowed.is_none(), errno: sets_errno };
    let allowed = allowed.filter(|_| !sets_errno).ok_or(forbidden)?;
    if function.has_attribute("optsize") || function.has_attribute("minsize") {
        return Err(Obstacle::Size);
    }
    Ok(allowed)
}

/// An x87 unit's extra precision breaks the expansions, and emulated floats make them slow.
fn has_ieee_instructions(function: &Function, processor: Processor) -> bool {
    let is_soft = function.attribute("\"use-soft-float\"") == Some("true")
        || processor.feature("soft-float") == Some(true);
    !is_soft
        && (processor.vector_bits() > 0
            || processor.has_fma(Format::Double)
            || processor.triple.arch == Arch::Unspecified
            || processor.triple.arch_name().starts_with("wasm"))
}
