//! Every pass by name, the default pipeline, and the syntax of `-passes`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Context, Options, Session, order};
use crate::gpu::{codegenprepare, device_library, propagate_attributes};
use crate::guard::{self, marks, strict};
use crate::ir::Function;
use crate::loops;
use crate::math;
use crate::simplify::{combine, dce, inline, mem2reg};
use crate::standins::{
    expand_reductions, inferattrs, partial_inliner, print_cost, reductions, slp,
};
use crate::target::{Arch, Triple};
use crate::text::ReadError;

#[derive(Debug)]
pub struct Pass {
    pub name: &'static str,
    pub run: Run,
    /// Of a function pass: it has no work in a body whose text lacks all of these. None means any.
    pub clues: &'static [&'static str],
}

impl Pass {
    const fn with_clues(self, clues: &'static [&'static str]) -> Pass {
        Pass { clues, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Run {
    /// Neighbours of this kind share one reading and printing of each function.
    Function(fn(&mut Function, &mut Context)),
    Module(fn(&mut Session) -> Result<(), ReadError>),
    /// Reading a function verifies it, so there is nothing more to do.
    Verify,
}

const fn function(name: &'static str, run: fn(&mut Function, &mut Context)) -> Pass {
    Pass { name, run: Run::Function(run), clues: &[] }
}

const fn module(name: &'static str, run: fn(&mut Session) -> Result<(), ReadError>) -> Pass {
    Pass { name, run: Run::Module(run), clues: &[] }
}

static PASSES: &[Pass] = &[
    function("amdgpu-codegenprepare", codegenprepare::run),
    module("amdgpu-propagate-attributes-early", propagate_attributes::early),
    module("amdgpu-propagate-attributes-late", propagate_attributes::late),
    function("amdgpu-simplifylib", device_library::simplify).with_clues(device_library::CLUES),
    function("amdgpu-usenative", device_library::use_native).with_clues(device_library::CLUES),
    function("complex", math::complex::run).with_clues(math::complex::CLUES),
    function("dce", dce::run),
    function("expand-reductions", expand_reductions::run),
    module("guard", guard::run),
    module("inferattrs", inferattrs::run),
    module("inline", inline::run),
    function("inline-math", math::run),
    function("instcombine", combine::instcombine),
    function("instsimplify", combine::instsimplify),
    function("loops", loops::run),
    function("mem2reg", mem2reg::run).with_clues(&["alloca"]),
    module("partial-inliner", partial_inliner::run),
    function("print<cost-model>", print_cost::run),
    function("print<permissions>", marks::print),
    function("print<reductions>", reductions::print),
    function("pure-calls", math::pure::run).with_clues(math::pure::CLUES),
    function("reductions", reductions::run),
    function("slp-vectorizer", slp::run),
    Pass { name: "verify", run: Run::Verify, clues: &[] },
];

/// Not in the table, since it runs whatever the passes.
static STRICT: Pass = module("strict", strict::run);

/// Not in the table, since it ends every pipeline that has the guard.
static REVOKE: Pass = module("revoke", marks::revoke);

/// A part of the default pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Stage {
    /// The early stage and the late one, with nothing between.
    #[default]
    Whole,
    /// On the front end's IR. It leaves permissions in place of flags.
    Early,
    /// On what LLVM's simplification has made of that.
    Late,
    /// The late stage, on simplified IR that has been through no early one.
    LateAlone,
}

type Targets = fn(Triple) -> bool;
const ALL: Targets = |_| true;
const AMDGPU: Targets = |triple| triple.arch == Arch::AmdGpu;

/// What runs without `-passes`, and on which targets. [`super::order`] says why in this order.
const EARLY: &[(&str, Targets)] = &[
    ("mem2reg", ALL),
    ("inline", ALL),
    ("amdgpu-usenative", AMDGPU),
    ("amdgpu-simplifylib", AMDGPU),
    ("guard", ALL),
    ("pure-calls", ALL),
    ("instcombine", ALL),
    ("amdgpu-simplifylib", AMDGPU),
];
const LATE: &[(&str, Targets)] =
    &[("complex", ALL), ("loops", ALL), ("inline-math", ALL), ("dce", ALL)];
const GUARD: &[(&str, Targets)] = &[("guard", ALL)];

#[derive(Clone, Debug)]
pub struct Pipeline(pub Vec<&'static Pass>);

/// A list of passes that is malformed, or names one that binade lacks.
#[derive(Clone, Debug)]
pub struct PipelineError(String);

impl fmt::Display for PipelineError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for PipelineError {}

pub fn find_pass(name: &str) -> Result<&'static Pass, PipelineError> {
    // LLVM's parameters, as in `instcombine<no-verify-fixpoint>`, only tune its own algorithms.
    let named = |name: &str| PASSES.iter().find(|pass| pass.name == name);
    named(name).or_else(|| named(name.strip_suffix('>')?.split_once('<')?.0)).ok_or_else(|| {
        let names: Vec<_> = PASSES.iter().map(|pass| pass.name).collect();
        PipelineError(format!("there is no pass `{name}`; the passes are {}", names.join(", ")))
    })
}

impl Pipeline {
    /// The passes that `options` call for.
    pub fn of(options: &Options, triple: Triple) -> Pipeline {
        let parts = match options.stage {
            Stage::Whole => [EARLY, LATE],
            Stage::Early if options.has_profile => [GUARD, &[]],
            Stage::Early => [EARLY, &[]],
            Stage::Late | Stage::LateAlone => [GUARD, LATE],
        };
        let names = parts.into_iter().flatten().filter(|(_, applies)| applies(triple));
        let default = names.map(|(name, _)| find_pass(name).expect("the stages name real passes"));
        let mut pipeline = options.pipeline.clone().unwrap_or_else(|| Pipeline(default.collect()));
        pipeline.0.retain(|pass| !matches!(pass.run, Run::Verify));
        if !options.strictness.is_empty() || options.list_sites {
            let is_preparing = |pass: &&&Pass| matches!(pass.name, "mem2reg" | "inline");
            pipeline.0.insert(pipeline.0.iter().take_while(is_preparing).count(), &STRICT);
        }
        pipeline
            .0
            .extend((options.is_guarded() && options.stage != Stage::Early).then_some(&REVOKE));
        if options.has_default_passes() {
            debug_assert_eq!(order::broken_by(&pipeline), None);
        }
        pipeline
    }

    pub fn has_guard(&self) -> bool {
        self.0.iter().any(|pass| pass.name == "guard")
    }
}

impl Serialize for Pipeline {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&self.0.iter().map(|pass| pass.name).collect::<Vec<_>>().join(","))
    }
}

impl<'de> Deserialize<'de> for Pipeline {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Pipeline, D::Error> {
        String::deserialize(input)?.parse().map_err(de::Error::custom)
    }
}

impl FromStr for Pipeline {
    type Err = PipelineError;

    /// `function(...)` and its kin say nothing that the table does not, so they are only checked.
    fn from_str(text: &str) -> Result<Pipeline, PipelineError> {
        let mut passes = Vec::new();
        let mut depth = 0usize;
        let unbalanced = || PipelineError("the parentheses do not match".to_owned());
        for mut item in text.split(',').map(str::trim) {
            while let Some(inner) = ["function(", "module(", "cgscc("]
                .iter()
                .find_map(|opening| item.strip_prefix(opening))
            {
                item = inner;
                depth += 1;
            }
            let name = item.trim_end_matches(')');
            depth = depth.checked_sub(item.len() - name.len()).ok_or_else(unbalanced)?;
            passes.push(find_pass(name.trim())?);
        }
        if depth == 0 { Ok(Pipeline(passes)) } else { Err(unbalanced()) }
    }
}
