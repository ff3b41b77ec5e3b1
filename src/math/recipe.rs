//! A function with all that decides its bits, and the three forms of its code.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;

use super::formula::{Formula, Real, Setting, Tier};
use super::functions::{Results, Task, is_product};
use super::screen::Screen;
use crate::analysis::Facts;
use crate::float::{Format, MathFn};
use crate::ir::{
    Attributes, Block, Builder, Function, Header, Intrinsic, Module, Op, Place, Type, Value,
};

/// One `float` ULP, in those of `double`.
const FLOAT_ULP: f64 = (1u64 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) as f64;
/// What widened code may lose before it rounds. Below a quarter, exact cases stay exact.
const WIDENED_ULP: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    pub task: Task,
    pub setting: Setting,
    /// Its largest error in ULP.
    pub bound: f64,
    /// On the ordinary path, for each register of arguments.
    pub operations: usize,
    pub has_rare_path: bool,
}

impl Recipe {
    /// The quickest within `setting.max_ulp`, or else the most accurate.
    pub fn choose(module: &Module, task: Task, setting: Setting) -> Recipe {
        let uses_tables = setting.uses_tables && task.gains_by_tables(setting);
        let setting = Setting { uses_tables, ..setting };
        let priced = |tier| Recipe::priced(module, task, Setting { tier, ..setting });
        let is_float = setting.format == Format::Single;
        if is_float && task.prefers_double(setting) {
            return priced(Tier::Widened);
        }
        let quick = priced(Tier::Quick);
        match task {
            _ if quick.bound <= setting.max_ulp => quick,
            // The caller turns to the general `pow`, which is quicker than any other way.
            Task::PowerTo(exponent) if !is_float && !is_product(exponent) => quick,
            Task::PowerTo(exponent)
                if exponent.fract() != 0.0 && setting.instructions.has_avx512() =>
            {
                quick
            }
            _ if is_float && !task.is_faithful_in_float(setting) => priced(Tier::Widened),
            _ => priced(Tier::Faithful),
        }
    }

    /// Builds the ordinary path in a function of its own, to learn its bound and its length.
    fn priced(module: &Module, task: Task, setting: Setting) -> Recipe {
        let ty = Type::float(setting.format);
        let second = if task.function() == MathFn::Ldexp { Type::I32 } else { ty };
        let header = Header::new(Type::VOID, &[ty, second], Attributes::NONE);
        let mut scratch = Function::new(module, "", "", header);
        let entry = scratch.create_block();
        scratch.insert_block(entry, None);
        let inputs = scratch.arguments()[..task.inputs().len()].to_vec();
        let recipe = Recipe { task, setting, bound: 0.0, operations: 0, has_rare_path: false };
        let mut builder = Builder::new(&mut scratch, Place::End(entry));
        let screen = Screen::Branch(Cell::new(None));
        let (results, bound) = recipe.run(&mut builder, &screen, &inputs, &[], Task::ordinary);
        let operations = operations(&scratch, results);
        let registers = if setting.tier == Tier::Widened { 2 } else { 1 };
        let has_rare_path = scratch.blocks().count() > 1;
        Recipe { bound, operations: operations * registers, has_rare_path, ..recipe }
    }

    /// The results of `path`, and their bound.
    fn run(
        self,
        builder: &mut Builder,
        screen: &Screen,
        inputs: &[Value],
        facts: &[Facts],
        path: impl for<'f> FnOnce(Task, Real<'f>, Real<'f>) -> Results,
    ) -> (Results, f64) {
        let shape = builder.ty(inputs[0]);
        let code = RefCell::new(builder);
        let outer = Formula::new(&code, screen, self.setting, shape);
        let is_widened = self.setting.tier == Tier::Widened;
        let wide =
            Setting { format: Format::Double, max_ulp: WIDENED_ULP * FLOAT_ULP, ..self.setting };
        let inner = outer.with_setting(if is_widened { wide } else { self.setting });
        let input = |index: usize| {
            let facts = facts.get(index).unwrap_or(&Facts::UNKNOWN);
            let x = Real { facts, ..inner.real(*inputs.get(index)?) };
            Some(if is_widened { inner.converted(x) } else { x })
        };
        let x = input(0).expect("an argument");
        let mut results = path(self.task, x, input(1).unwrap_or(x));
        if is_widened {
            results.iter_mut().for_each(|wide| *wide = outer.converted(inner.real(*wide)).value);
        }
        let bound = match self.setting.tier {
            Tier::Quick => inner.bound(),
            Tier::Faithful => 1.0,
            Tier::Widened => 0.5 + inner.bound() / FLOAT_ULP + 0.01,
        };
        (results, bound)
    }

    /// The ordinary path. If any lane is rare, control leaves it for the block that comes second,
    /// which is empty and has no place yet.
    pub fn branching(
        self,
        builder: &mut Builder,
        inputs: &[Value],
        facts: &[Facts],
    ) -> (Results, Option<Block>) {
        let screen = Screen::Branch(Cell::new(None));
        let (results, _) = self.run(builder, &screen, inputs, facts, Task::ordinary);
        (results, screen.cold_block())
    }

    /// The rare path, for arguments that are all rare.
    pub fn rare(self, builder: &mut Builder, inputs: &[Value]) -> Results {
        let tier = match self.setting.tier {
            _ if self.task.is_rare_in_library() => Tier::Quick,
            _ if self.task.is_rare_in_double() && self.setting.format == Format::Single => {
                Tier::Widened
            }
            tier => tier,
        };
        let setting = Setting { tier, max_ulp: self.bound, ..self.setting };
        Recipe { setting, ..self }.run(builder, &Screen::Trust, inputs, &[], Task::rare).0
    }

    /// Both paths without a branch, for a task whose rare path is not by lane.
    pub fn blended(self, builder: &mut Builder, inputs: &[Value]) -> Results {
        let screen = Screen::Mask(Cell::new(None));
        let (ordinary, _) = self.run(builder, &screen, inputs, &[], Task::ordinary);
        let Screen::Mask(mask) = screen else { unreachable!() };
        let Some(is_rare) = mask.get() else { return ordinary };
        let rare = self.rare(builder, inputs);
        let blend = |(rare, ordinary)| builder.select(is_rare, rare, ordinary);
        rare.into_iter().zip(ordinary).map(blend).collect()
    }
}

/// The work that `results` and the branches need. A look-up counts as one operation.
fn operations(function: &Function, results: Results) -> usize {
    let mut pending = results.to_vec();
    pending.extend(function.blocks().filter_map(|block| function.terminator(block)));
    let mut needed = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if function.block_of(value).is_some()
            && needed.insert(value)
            && function.op(value) != Op::Load
        {
            pending.extend(function.operands(value));
        }
    }
    let is_work = |&instruction: &Value| {
        !matches!(function.op(instruction), Op::BitCast | Op::Br)
            && !function.calls(instruction, Intrinsic::ArithmeticFence)
    };
    needed.into_iter().filter(is_work).count()
}
