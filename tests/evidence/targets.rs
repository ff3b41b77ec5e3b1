//! Whatever the rules make on a target, `llc` compiles, and the target's library has.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

use fastrand::Rng;
use rayon::prelude::*;
use strum::IntoEnumIterator;

use super::assert_no_faults;
use super::claim::Claim;
use super::instance::{Batch, Instance};
use crate::float::{FastMath, MathFn, Shape};
use crate::ir::{Function, Intrinsic, Op, Operation, Value};
use crate::library::{Spelling, identify};
use crate::rewrite::{Expr, Form, RULES, Rule, parse_rules};
use crate::target::Triple;
use crate::text::read_function;

const BEYOND_C99: &str = "exp10 exp10f sincos sincosf roundeven roundevenf";
const BEYOND_UCRT: &str = "ldexpf frexpf hypotf fabsf";
const BEYOND_C89: &str = "exp2 exp2f log2 log2f";
const FLOAT_FORMS: &str = "sqrtf expf logf powf sinf cosf tanf floorf fmodf";

/// Each triple, with `llc`'s options and some of what its library lacks.
const TARGETS: [(&str, &str, &[&str]); 15] = [
    ("x86_64-unknown-linux-gnu", "", &[]),
    ("armv7-unknown-linux-gnueabihf", "", &[]),
    ("riscv64-unknown-linux-gnu", "-mattr=+d", &[]),
    ("powerpc64le-unknown-linux-gnu", "", &[]),
    ("aarch64-unknown-linux-android", "", &["exp10 exp10f"]),
    ("arm64-apple-macosx14", "", &[BEYOND_C99]),
    ("wasm32-unknown-wasip1", "", &[BEYOND_C99]),
    ("x86_64-pc-windows-msvc", "", &[BEYOND_C99, BEYOND_UCRT]),
    ("aarch64-pc-windows-msvc", "", &[BEYOND_C99, BEYOND_UCRT]),
    ("i686-pc-windows-msvc", "", &[BEYOND_C99, BEYOND_UCRT, FLOAT_FORMS]),
    ("avr", "-mcpu=atmega328p", &[BEYOND_C99, BEYOND_C89]),
    ("msp430", "", &[BEYOND_C99, BEYOND_C89]),
    ("amdgcn-amd-amdhsa", "-mcpu=gfx90a", &[]),
    ("nvptx64-nvidia-nvcl", "-mcpu=sm_80", &[]),
    ("spirv64-unknown-unknown", "", &[]),
];

/// A plain call of each function, of which the rules' own examples have only a few.
fn plain_calls() -> Vec<Rule> {
    let mut text = "/// Calls.\nrule calls:".to_owned();
    for math in MathFn::iter().filter(|math| !math.shape().has_second_result()) {
        let name = if math == MathFn::Trunc { "ftrunc" } else { math.name() };
        let operands = ["x", "y", "z"][..math.shape().arity()].join(" ");
        writeln!(text, " ({name} {operands}) => rust").unwrap();
    }
    parse_rules("calls", text.leak()).unwrap()
}

/// Each pattern at each type, in both spellings, with and without `errno` and every flag.
fn instances(rule: &Rule) -> Vec<Instance> {
    let mut random = Rng::with_seed(1);
    let mut instances = Vec::new();
    for claim in rule.forms.iter().filter(|form| may_make_a_call(form)).flat_map(Claim::all) {
        for variant in 0..4 {
            let mut instance = Instance::minimal(&claim, &mut random);
            instance.prefers_library = variant > 0;
            instance.sets_errno = variant == 1;
            if variant == 3 {
                instance.flags.fill(FastMath::all());
            }
            instances.push(instance);
        }
    }
    instances
}

/// An instruction that a back end may lack or turn into a call.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Demand {
    /// `None` is `frem`.
    callee: Option<String>,
    result: String,
    operands: Vec<String>,
}

impl Demand {
    fn of(function: &Function, at: Value) -> Option<Demand> {
        let name = |&value: &Value| function.module.types.name(function.ty(value));
        let operands = match function.op(at) {
            Op::Call => function.call_arguments(at),
            Op::FRem => function.operands(at),
            _ => return None,
        };
        Some(Demand {
            callee: function.callee_name(at).map(str::to_owned),
            result: name(&at),
            operands: operands.iter().map(name).collect(),
        })
    }

    fn intrinsic(&self) -> Option<Intrinsic> {
        Intrinsic::named(self.callee.as_ref()?)
    }

    /// A target that compiles one intrinsic of a family compiles the others.
    fn family(&self) -> Option<Intrinsic> {
        Some(match self.intrinsic()? {
            Intrinsic::Math(MathFn::Maximum) => MathFn::Minimum.into(),
            Intrinsic::Math(MathFn::Maximumnum) => MathFn::Minimumnum.into(),
            other => other,
        })
    }

    /// A function that does only this.
    fn definition(&self, name: &str) -> String {
        let Demand { callee, result, operands } = self;
        let mut parameters: Vec<_> =
            operands.iter().zip(0..).map(|(ty, n)| format!("{ty} %a{n}")).collect();
        let header = format!("define {result} @{name}({})", parameters.join(", "));
        let Some(callee) = callee else {
            return format!("{header} {{\n%r = frem {result} %a0, %a1\nret {result} %r\n}}\n");
        };
        if self.intrinsic() == Some(Intrinsic::IsFpClass) {
            parameters[1] = "i32 519".into();
        }
        format!(
            "declare {result} @{callee}({})\n{header} {{\n%r = call {result} @{callee}({})\nret {result} %r\n}}\n",
            operands.join(", "),
            parameters.join(", ")
        )
    }
}

/// What the optimizer asks of the target that its input did not.
fn new_demands(batch: &Batch) -> BTreeSet<Demand> {
    let mut new = BTreeSet::new();
    for id in batch.before.ir().definitions() {
        if batch.before.ir().text_of(id) == batch.after.ir().text_of(id) {
            continue;
        }
        let [before, after] = [&batch.before, &batch.after].map(|module| {
            let function = read_function(module.ir(), id).unwrap();
            Vec::from_iter(function.all_instructions().filter_map(|at| Demand::of(&function, at)))
        });
        let had_intrinsic = |demand: &Demand| {
            demand.family().is_some() && before.iter().any(|old| old.family() == demand.family())
        };
        new.extend(
            after.into_iter().filter(|demand| !before.contains(demand) && !had_intrinsic(demand)),
        );
    }
    new
}

fn compile(triple: &str, options: &str, demands: &[&Demand]) -> Result<String, String> {
    let definitions =
        demands.iter().zip(0..).map(|(demand, n)| demand.definition(&format!("f{n}")));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, definitions.collect::<String>()).unwrap();
    let mut llc = Command::new("llc-22");
    llc.args(["-mtriple", triple, "-o", "-"]).args(options.split_whitespace()).arg(file.path());
    let output = llc.output().unwrap();
    let [assembly, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() {
        Ok(assembly)
    } else {
        Err(errors.lines().next().unwrap_or_default().into())
    }
}

fn faults(triple: &str, options: &str, lacking: &[&str], demands: &[&Demand]) -> Vec<String> {
    let fault = match compile(triple, options, demands) {
        Ok(assembly) => {
            let words = assembly.split(|c: char| !c.is_alphanumeric() && c != '_');
            let symbols: BTreeSet<_> =
                words.map(|word| word.strip_prefix('_').unwrap_or(word)).collect();
            let mut absent = lacking.iter().flat_map(|list| list.split(' '));
            absent.find(|name| symbols.contains(name)).map(|name| format!("there is no {name}"))
        }
        Err(error) => Some(error),
    };
    match (fault, demands) {
        (None, _) => Vec::new(),
        (Some(fault), [demand]) => vec![format!("{triple}: {fault}\n{}", demand.definition("f"))],
        _ => demands
            .chunks(demands.len().div_ceil(2))
            .flat_map(|half| faults(triple, options, lacking, half))
            .collect(),
    }
}

#[test]
fn every_target_compiles_what_the_rules_make() {
    let plain = plain_calls();
    let makes_calls =
        |rule: &&Rule| rule.topic != "amdgpu" && rule.forms.iter().any(may_make_a_call);
    let rules: Vec<_> = RULES.iter().filter(makes_calls).chain(&plain).collect();
    let all: Vec<_> = rules.par_iter().map(|rule| (rule.name, instances(rule))).collect();
    let on_target = |&(name, options, lacking): &(&str, &str, &[&str])| {
        let triple = Triple::parse(name);
        let mut demands = BTreeSet::new();
        for (rule, instances) in &all {
            let mut instances = instances.clone();
            for instance in &mut instances {
                instance.on_device = triple.is_gpu() && instance.prefers_library;
            }
            demands.extend(new_demands(&Batch::new(rule, name, instances.iter())));
        }
        assert!(demands.len() > 20, "{name} has only {} demands", demands.len());
        let int = format!("i{}", triple.int_bits());
        let mut found = Vec::new();
        for demand in &demands {
            let identity = demand.callee.as_deref().and_then(identify);
            if identity
                .is_some_and(|it| it.function.shape() == Shape::Scaled && demand.operands[1] != int)
            {
                found.push(format!("{name}: the exponent is no int\n{}", demand.definition("f")));
            }
        }
        // A device library is linked later.
        demands.retain(|demand| {
            demand
                .callee
                .as_deref()
                .and_then(identify)
                .is_none_or(|it| it.spelling != Spelling::OpenCl)
        });
        found.extend(faults(name, options, lacking, &Vec::from_iter(&demands)));
        found
    };
    assert_no_faults(TARGETS.par_iter().flat_map(on_target).collect());
}

/// Every target has `fabs`, and the rules make it often.
fn may_make_a_call(form: &Form) -> bool {
    fn has_call(expr: &Expr) -> bool {
        let Expr::Apply { head, operands, .. } = expr else { return false };
        matches!(head, Operation::Math(_) | Operation::Op(Op::FRem))
            && *head != Operation::Math(MathFn::Fabs)
            || operands.iter().any(has_call)
    }
    form.result.as_ref().is_none_or(has_call)
}
