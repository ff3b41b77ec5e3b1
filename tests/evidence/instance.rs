//! A claim's pattern as IR for the real optimizer, and that optimizer's answer as a claim.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;

use super::claim::{Claim, Id, Kind, Need, head_name};
use super::point::{Point, plain_values};
use crate::check::eval::Datum;
use crate::float::{Class, FastMath, Float, MathFn, Shape};
use crate::ir::{Detail, Function, Intrinsic, Op, Operation, Type, Types, Value};
use crate::library::{Identity, Spelling, identify};
use crate::rewrite::rule_named;
use crate::target::Triple;
use crate::text::read_function;
use crate::{Effect, Module, Options, RemarkKind};

/// Ways to make `%NAME` of `%NAME.in` or the byte `%NAME.n`, such that the analysis knows it.
const FLOAT_SOURCES: [&str; 5] = [
    "%NAME = sitofp i8 %NAME.n to TYPE",
    "%NAME = uitofp i8 %NAME.n to TYPE",
    "%NAME.1 = uitofp i8 %NAME.n to TYPE\n%NAME = fadd TYPE %NAME.1, 512.0",
    "%NAME.1 = uitofp i8 %NAME.n to TYPE\n%NAME = fsub TYPE -512.0, %NAME.1",
    "%NAME.1 = uitofp i8 %NAME.n to TYPE\n%NAME.2 = fadd TYPE %NAME.1, 1.0\n%NAME = fdiv TYPE 1.0, %NAME.2",
];
const INTEGER_SOURCE: &str = "%NAME = and TYPE %NAME.in, 1";
const DENORMAL_MODES: [&str; 4] =
    ["preserve-sign", "positive-zero", "preserve-sign,ieee", "dynamic"];

pub const GPU: &str = "amdgcn-amd-amdhsa";

/// Whether `amdgpu-codegenprepare` applies the rule of this name.
pub fn is_lowering(rule: &str) -> bool {
    rule_named(rule).is_some_and(|rule| rule.topic == "amdgpu")
}

/// One function that has a claim's pattern.
#[derive(Clone)]
pub struct Instance {
    /// With a value for each constant.
    pub claim: Claim,
    pub on_device: bool,
    /// For each node of the pattern.
    pub flags: Vec<FastMath>,
    pub sets_errno: bool,
    pub denormals: &'static str,
    /// The `!fpmath` of every instruction.
    pub accuracy: Option<f32>,
    /// For each variable: its attributes, and the instructions that make it.
    sources: Vec<(Id, String, &'static str)>,
    pub prefers_library: bool,
}

impl Instance {
    /// Tries to meet one alternative of each need, and nothing more.
    pub fn minimal(claim: &Claim, random: &mut Rng) -> Instance {
        let needs: Vec<Need> =
            claim.needs.iter().map(|needs| *random.choice(needs).unwrap()).collect();
        let mut instance = Instance {
            claim: with_constants(claim, &needs, random),
            on_device: needs.contains(&Need::Device),
            flags: vec![FastMath::empty(); claim.source + 1],
            sets_errno: false,
            denormals: if needs.contains(&Need::Flushes) { "preserve-sign" } else { "ieee" },
            accuracy: needs.iter().find_map(|need| {
                if let Need::Accuracy(bound) = *need { Some(bound) } else { None }
            }),
            sources: Vec::new(),
            prefers_library: random.bool(),
        };
        for need in &needs {
            if let Need::Flag(flag) = *need {
                let first = if FastMath::FACTS.contains(flag) { claim.source } else { 0 };
                instance.flags[first..].iter_mut().for_each(|flags| *flags |= flag);
            }
        }
        for (id, _) in instance.claim.inputs() {
            let mut attributes = String::new();
            let mut source = "";
            let is_float = claim.nodes[id].ty.is_floating();
            let mut excluded = Class::empty();
            for &need in &needs {
                match need {
                    Need::Never(subject, classes) if subject == id => excluded |= classes,
                    Need::Defined(subject) if subject == id => attributes = "noundef".into(),
                    Need::Holds(subject)
                    | Need::Exact(subject)
                    | Need::Integral(subject)
                    | Need::Sign(subject, _)
                    | Need::Within(subject, ..)
                        if uses(claim, subject, id) =>
                    {
                        source = if is_float {
                            random.choice(FLOAT_SOURCES).unwrap()
                        } else {
                            INTEGER_SOURCE
                        };
                    }
                    _ => {}
                }
            }
            if !excluded.is_empty() {
                write!(attributes, " nofpclass({})", excluded.bits()).unwrap();
            }
            instance.sources.push((id, attributes, source));
        }
        let library_of = |spelling| {
            instance.claim.nodes[..=claim.source].iter().zip(0..).all(|(_, id)| {
                instance.symbol(id, spelling).is_some()
                    || instance.symbol(id, Spelling::Intrinsic).is_some()
                    || instance.math(id).is_none()
            })
        };
        instance.on_device |= !library_of(Spelling::C);
        instance
    }

    /// Whether its variables are arguments of which only attributes say anything.
    pub fn has_plain_variables(&self) -> bool {
        self.sources.iter().all(|source| source.2.is_empty())
    }

    /// The same code under other flags, modes and spellings.
    pub fn varied(&self, random: &mut Rng) -> Instance {
        let mut varied = self.clone();
        for flags in &mut varied.flags {
            *flags |= FastMath::from_bits_truncate(
                random.u8(..) & if random.u8(..4) == 0 { 0x7f } else { FastMath::FACTS.bits() },
            );
            flags.remove(FastMath::from_bits_truncate(1u8.unbounded_shl(random.u32(..16))));
        }
        if random.u8(..4) == 0 {
            varied.sources.iter_mut().for_each(|source| source.1.clear());
        }
        if random.u8(..3) == 0 {
            varied.denormals = random.choice(DENORMAL_MODES).unwrap();
        }
        Instance { sets_errno: random.bool(), prefers_library: random.bool(), ..varied }
    }

    fn math(&self, id: Id) -> Option<MathFn> {
        if let Kind::Apply(Operation::Math(function), _) = self.claim.nodes[id].kind {
            Some(function)
        } else {
            None
        }
    }

    fn symbol(&self, id: Id, spelling: Spelling) -> Option<String> {
        let identity = Identity { function: self.math(id)?, spelling, native: false };
        let types: Vec<Type> =
            self.claim.operands(id).iter().map(|&operand| self.claim.nodes[operand].ty).collect();
        let symbol = match (spelling, identity.function.shape()) {
            (Spelling::Intrinsic, shape) => {
                let exponent = if shape == Shape::Scaled { ".i32" } else { "" };
                format!(
                    "llvm.{}.{}{exponent}",
                    Intrinsic::Math(identity.function).base_name(),
                    types[0].intrinsic_suffix()
                )
            }
            _ => identity.symbol(&types)?,
        };
        (identify(&symbol) == Some(identity)).then_some(symbol)
    }

    /// The definition of `@name`; `None` if some call has no spelling.
    fn text(&self, name: &str, declarations: &mut BTreeSet<String>) -> Option<String> {
        let claim = &self.claim;
        let types = Types::default();
        let ty = |id: Id| types.name(claim.nodes[id].ty);
        let value = |id: Id| match claim.nodes[id].kind {
            Kind::Value(Datum::Float(x)) if x.format().bits() == 16 => {
                format!("0xH{:04X}", x.bits())
            }
            Kind::Value(Datum::Float(x)) => format!("0x{:016X}", x.to_f64().to_bits()),
            Kind::Value(datum) => datum.to_string(),
            _ => format!("%v{id}"),
        };
        let mut parameters = Vec::new();
        let mut body = String::new();
        for (id, attributes, source) in &self.sources {
            parameters.push(match *source {
                "" => format!("{} {attributes} %v{id}", ty(*id)),
                _ => format!("{} %v{id}.in, i8 %v{id}.n", ty(*id)),
            });
            writeln!(
                body,
                "{}",
                source.replace("NAME", &format!("v{id}")).replace("TYPE", &ty(*id))
            )
            .unwrap();
        }
        for (id, node) in claim.nodes[..=claim.source].iter().enumerate() {
            let Kind::Apply(head, operands) = &node.kind else { continue };
            let typed: Vec<_> = operands
                .iter()
                .map(|&operand| format!("{} {}", ty(operand), value(operand)))
                .collect();
            let takes_flags = match head {
                Operation::Op(op) if op.is_cast() => matches!(op, Op::FPExt | Op::FPTrunc),
                _ => node.ty.is_floating() || matches!(head, Operation::FCmp(_)),
            };
            let flags = if takes_flags { self.flags[id] } else { FastMath::empty() };
            let opcode = (head_name(*head) + " ").replacen(' ', &format!(" {flags} "), 1);
            let instruction = match head {
                Operation::Math(_) => {
                    let library = if self.on_device { Spelling::OpenCl } else { Spelling::C };
                    let order = if self.prefers_library || self.on_device {
                        [library, Spelling::Intrinsic]
                    } else {
                        [Spelling::Intrinsic, library]
                    };
                    let symbol = order.iter().find_map(|&spelling| self.symbol(id, spelling))?;
                    let parameters: Vec<_> = operands.iter().map(|&operand| ty(operand)).collect();
                    declarations.insert(format!(
                        "declare {} @{symbol}({}) nounwind willreturn\n",
                        ty(id),
                        parameters.join(", ")
                    ));
                    let memory =
                        if self.sets_errno && !self.on_device { "" } else { "memory(none)" };
                    format!("call {flags} {} @{symbol}({}) {memory}", ty(id), typed.join(", "))
                }
                Operation::Op(Op::Select | Op::FNeg) => format!("{opcode}{}", typed.join(", ")),
                Operation::Op(op) if op.is_cast() => format!("{opcode}{} to {}", typed[0], ty(id)),
                _ => format!("{opcode}{}, {}", typed[0], value(operands[1])),
            };
            let accuracy = self.accuracy.map(|bound| format!(", !fpmath !{{float {bound:?}}}"));
            writeln!(body, "%v{id} = {instruction}{}", accuracy.unwrap_or_default()).unwrap();
        }
        let result = ty(claim.source);
        let mode = self.denormals;
        let header = format!(
            "define {result} @{name}({}) \"denormal-fp-math\"=\"{mode}\"",
            parameters.join(", ")
        );
        Some(format!("{header} {{\n{}ret {result} %v{}\n}}\n", body.trim_start(), claim.source))
    }
}

fn uses(claim: &Claim, user: Id, used: Id) -> bool {
    user == used || claim.operands(user).iter().any(|&operand| uses(claim, operand, used))
}

/// Gives the constants values that meet those of `needs` which are about constants alone.
fn with_constants(claim: &Claim, needs: &[Need], random: &mut Rng) -> Claim {
    let is_variable = |id: Id| matches!(claim.nodes[id].kind, Kind::Variable(_));
    let is_decidable = |need: &&Need| match **need {
        Need::Never(subject, _)
        | Need::Holds(subject)
        | Need::Exact(subject)
        | Need::Integral(subject)
        | Need::Sign(subject, _)
        | Need::Within(subject, ..) => {
            !claim.inputs().any(|(id, _)| is_variable(id) && uses(claim, subject, id))
        }
        _ => false,
    };
    let mut sample = |(id, _): (Id, &str)| match (claim.nodes[id].ty, random.u8(..4)) {
        (ty, 0) => random.choice(plain_values(ty)).unwrap(),
        (ty, _) => {
            let whole = random.i8(2..9) * if random.bool() { 1 } else { -1 };
            ty.format().map_or(Datum::from_bits(ty, i128::from(whole) as u128), |format| {
                Datum::Float(Float::from_f64(format, whole.into()))
            })
        }
    };
    let tries =
        std::iter::repeat_with(|| claim.inputs().map(&mut sample).collect::<Vec<_>>()).take(2000);
    let fits = |inputs: &Vec<Datum>| {
        let point = Point::new(claim, inputs);
        needs.iter().filter(is_decidable).all(|&need| point.meets(need))
    };
    let inputs =
        tries.enumerate().find(|(index, inputs)| *index == 1999 || fits(inputs)).unwrap().1;
    let mut concrete = claim.clone();
    for ((id, _), value) in claim.inputs().zip(inputs).filter(|((id, _), _)| !is_variable(*id)) {
        concrete.nodes[id].kind = Kind::Value(value);
    }
    concrete
}

/// Instances for one target, as the functions `@f0`, `@f1` and so on, before and after.
pub struct Batch {
    pub instances: Vec<Instance>,
    pub before: Module,
    pub after: Module,
    /// The functions to which the rule was applied.
    pub fired: BTreeSet<usize>,
    /// The functions of which some remark admits that values may change.
    pub inexact: BTreeSet<usize>,
}

pub fn optimized(rule: &str, instances: &[Instance]) -> [Batch; 2] {
    let host = if is_lowering(rule) { GPU } else { "x86_64-unknown-linux-gnu" };
    [(host, false), (GPU, true)].map(|(triple, on_device)| {
        Batch::new(
            rule,
            triple,
            instances.iter().filter(|instance| instance.on_device == on_device),
        )
    })
}

impl Batch {
    pub fn new<'a>(
        rule: &str,
        triple: &str,
        instances: impl Iterator<Item = &'a Instance>,
    ) -> Batch {
        let mut declarations = BTreeSet::new();
        let mut kept = Vec::new();
        let mut text = String::new();
        for instance in instances {
            if let Some(definition) = instance.text(&format!("f{}", kept.len()), &mut declarations)
            {
                text += &definition;
                kept.push(instance.clone());
            }
        }
        let mut text =
            format!("target triple = \"{triple}\"\n{}{text}", String::from_iter(declarations));
        // x86-64 passes a complex number as its two parts.
        if rule == "expand-cabs" {
            text = text.replace("@hypot", "@cabs");
        }
        let read =
            || Module::read(rule, text.clone().into()).unwrap_or_else(|error| panic!("{error}"));
        let on_device = Triple::parse(triple).is_gpu();
        let passes = match on_device {
            true if is_lowering(rule) => "amdgpu-codegenprepare",
            true => "amdgpu-simplifylib,instcombine",
            false => "instcombine",
        };
        let mut options = Options::default().with_remarks().with_passes(passes).unwrap();
        options.prelink = on_device;
        options.cpu = is_lowering(rule).then(|| "gfx90a".into());
        let mut after = read();
        let remarks = after.optimize(&options).unwrap_or_else(|error| panic!("{error}"));
        let mut fired = BTreeSet::new();
        let mut inexact = BTreeSet::new();
        for remark in remarks.iter().filter(|remark| remark.kind == RemarkKind::Applied) {
            let index: usize = remark.function[1..].parse().unwrap();
            fired.extend((remark.rule == rule).then_some(index));
            inexact.extend((remark.effect != Effect::Exact).then_some(index));
        }
        Batch { instances: kept, before: read(), after, fired, inexact }
    }

    /// An instance's claim, with what the optimizer made of it for a target.
    pub fn lifted(&self, index: usize) -> Option<Claim> {
        let module = self.after.ir();
        let function = read_function(module, module.find(&format!("f{index}"))?).unwrap();
        let mut claim = self.instances[index].claim.clone();
        let returned = function.operand(function.terminator(function.entry())?, 0);
        claim.target = Some(lift(&function, returned, &mut claim)?);
        Some(claim)
    }
}

fn lift(function: &Function, value: Value, claim: &mut Claim) -> Option<Id> {
    let mut all = |values: &[Value]| {
        values.iter().map(|&value| lift(function, value, claim)).collect::<Option<Vec<_>>>()
    };
    let math = |call| Some(identify(function.callee_name(call)?)?.function);
    let half_of_sincos = |call: Value, second: bool| {
        (math(call)? == MathFn::Sincos).then(|| {
            (
                Operation::Math(if second { MathFn::Cos } else { MathFn::Sin }),
                function.call_arguments(call)[0],
            )
        })
    };
    let kind = match function.op(value) {
        Op::Argument => return function.name_of(value).strip_prefix('v')?.parse().ok(),
        Op::Constant if function.is_poison(value) => Kind::Value(Datum::Poison),
        Op::Constant => Kind::Value(
            function
                .as_float(value)
                .map(Datum::Float)
                .or(function.as_int(value).map(Datum::Int))?,
        ),
        Op::Call if function.calls(value, Intrinsic::IsFpClass) => {
            let arguments = function.call_arguments(value);
            Kind::IsClass(
                all(&arguments[..1])?[0],
                Class::from_bits_truncate(function.as_int(arguments[1])?.unsigned() as u16),
            )
        }
        Op::Call if math(value)? != MathFn::Sincos => {
            Kind::Apply(Operation::Math(math(value)?), all(function.call_arguments(value))?)
        }
        op @ (Op::Call | Op::ExtractValue | Op::Load) => {
            let operand = function.operand(value, 0);
            let (head, angle) = match function.detail(value) {
                Detail::Indices(indices) => half_of_sincos(operand, indices[0] == 1)?,
                _ if op == Op::Call => half_of_sincos(value, false)?,
                _ => function.users(operand).find_map(|call| {
                    half_of_sincos(call, function.call_arguments(call).last() == Some(&operand))
                })?,
            };
            Kind::Apply(head, all(&[angle])?)
        }
        _ => Kind::Apply(Operation::of(function, value)?, all(function.operands(value))?),
    };
    Some(claim.add(function.ty(value), kind))
}
