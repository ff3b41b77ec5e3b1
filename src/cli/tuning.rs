//! The options that every command which optimizes has, and the project's settings behind them.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::{Deserialize, Serialize};

use super::rules;
use super::settings::{self, Carried, Restrictions, Settings};
use super::sources::Sources;
use crate::float::FastMath;
use crate::guard::advice;
use crate::guard::strict::{Scope, system_callees};
use crate::pipeline::{Findings, Pipeline, Stage, find_pass};
use crate::{Error, Module, Options, PipelineError};

pub const CONFIG_VARIABLE: &str = "BINADE_CONFIG";

#[derive(Args, Serialize, Deserialize)]
pub struct Tuning {
    /// The passes to run, such as `inferattrs,function(instcombine,dce)` [default: by target]
    #[arg(long, value_name = "LIST")]
    passes: Option<Pipeline>,
    /// Show the module on standard error each time that one of these passes has run
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_name)]
    print_after: Vec<String>,
    /// Let sums over loops be split into partial sums, also without -ffast-math
    #[arg(long)]
    split_sums: bool,
    /// Let math calls be this many ULP off, also without -ffast-math [default with it: 4]
    #[arg(long, value_name = "N", value_parser = ulp_bound)]
    max_ulp: Option<f32>,
    /// Give fast-math flags their whole meaning, and pass them on to LLVM
    #[arg(long)]
    no_guard: bool,
    /// The project's settings [default: the nearest binade.toml above the input, or above here]
    #[arg(long, value_name = "FILE", env = CONFIG_VARIABLE)]
    config: Option<PathBuf>,
    /// Read no binade.toml
    #[arg(long)]
    no_config: bool,
}

/// How one input is to be optimized.
#[derive(Default)]
pub struct Project {
    pub options: Options,
    pub settings: Option<Settings>,
    /// In place of `settings`, for preprocessed source.
    pub carried: Option<Carried>,
    /// What a bisection wants strict besides.
    pub scopes: Vec<(Scope, FastMath)>,
    /// Whether the input is compiled several times, each with a part of its code.
    pub is_offloading: bool,
    /// Fortran's lines on which parentheses fix the order of a sum.
    pub parenthesized: Vec<Scope>,
    /// Whether the system's functions that strict code calls are strict too.
    pub follows_system_calls: bool,
}

impl Tuning {
    /// For `input`, which is named relative to `directory`.
    pub fn project(&self, input: Option<&Path>, directory: &Path) -> Result<Project, Error> {
        self.project_of(self.settings_for(input, directory).as_deref())
    }

    pub fn settings_for(&self, input: Option<&Path>, directory: &Path) -> Option<PathBuf> {
        let path = || self.config.clone().or_else(|| settings::find(input, directory));
        if self.no_config { None } else { path() }
    }

    pub fn searches_settings(&self) -> bool {
        !self.no_config && self.config.is_none()
    }

    pub fn project_of(&self, settings: Option<&Path>) -> Result<Project, Error> {
        let settings = settings.map(Settings::read).transpose()?;
        let options = Options {
            max_ulp: self.max_ulp.or(settings.as_ref().and_then(|settings| settings.max_ulp)),
            split_sums: self.split_sums || settings.as_ref().is_some_and(|it| it.split_sums),
            disabled_rules: settings.iter().flat_map(|it| it.disabled_rules.clone()).collect(),
            ..self.options()
        };
        Ok(Project { options, settings, ..Project::default() })
    }

    pub fn is_guarded(&self) -> bool {
        self.options().is_guarded()
    }

    pub fn reads_settings(&self) -> bool {
        !self.no_config
    }

    /// For source that has brought its settings along.
    pub fn project_with(&self, carried: Carried) -> Project {
        let known = |name: &String| rules::known_name(name).ok().flatten();
        let options = Options {
            max_ulp: self.max_ulp.or(carried.max_ulp),
            split_sums: self.split_sums || carried.split_sums,
            disabled_rules: carried.disabled_rules.iter().filter_map(known).collect(),
            ..self.options()
        };
        let scopes = carried.scopes.clone();
        Project { options, carried: Some(carried), scopes, ..Project::default() }
    }

    fn options(&self) -> Options {
        Options {
            pipeline: self.passes.clone(),
            print_after: self.print_after.clone(),
            no_guard: self.no_guard,
            ..Options::default()
        }
    }
}

impl Project {
    pub fn needs_lines(&self) -> bool {
        self.options.list_sites
            || !self.parenthesized.is_empty()
            || self.scopes.iter().any(|(scope, _)| scope.path.is_some())
            || self.settings.as_ref().is_some_and(Settings::needs_lines)
    }

    /// For IR whose compiler is unknown. That most likely ran where the settings are.
    pub fn sources_of_ir(&self) -> Sources {
        let folder = self.settings.as_ref().and_then(|settings| settings.path().parent());
        Sources {
            directories: folder.map(Path::to_owned).into_iter().collect(),
            ..Sources::default()
        }
    }

    /// Also gives the warnings about stale entries.
    pub fn optimize(
        &self,
        module: &mut Module,
        sources: &Sources,
    ) -> Result<(Findings, Vec<String>), Error> {
        let (mut findings, warnings) = self.run_stage(Stage::Whole, module, sources)?;
        advice::name_denials(&mut findings.remarks, &self.options);
        Ok((findings, warnings))
    }

    /// Runs the late stage on simplified IR that has been through no early one. The options, the
    /// settings and any flags in the IR grant the permissions.
    pub fn optimize_simplified(
        &self,
        module: &mut Module,
        sources: &Sources,
    ) -> Result<(Findings, Vec<String>), Error> {
        self.run_stage(Stage::LateAlone, module, sources)
    }

    pub fn run_stage(
        &self,
        stage: Stage,
        module: &mut Module,
        sources: &Sources,
    ) -> Result<(Findings, Vec<String>), Error> {
        let mut options = Options { stage, ..self.options.clone() };
        if stage == Stage::Late {
            options.fp_options = None;
            options.list_sites = false;
        }
        let is_settled = stage == Stage::Late && options.is_guarded();
        if is_settled || self.settings.is_none() && self.scopes.is_empty() && !self.needs_lines() {
            return Ok((module.run(&options)?, Vec::new()));
        }
        let mut restrictions = Restrictions::new(module.ir(), sources, self.scopes.clone());
        self.settings.iter().for_each(|settings| restrictions.add(settings));
        self.parenthesized.iter().for_each(|line| restrictions.add_parentheses(line.clone()));
        let mut strictness = restrictions.strictness();
        if self.follows_system_calls {
            let callees = system_callees(module.ir(), &strictness);
            strictness.inherited = callees.map_err(|error| module.error(&error))?;
        }
        let findings = module.run(&Options { strictness, ..options })?;
        let warnings =
            restrictions.warnings((!self.is_offloading).then_some(&findings.used_scopes));
        Ok((findings, warnings))
    }
}

fn pass_name(text: &str) -> Result<String, PipelineError> {
    find_pass(text).map(|pass| pass.name.to_owned())
}

fn ulp_bound(text: &str) -> Result<f32, &'static str> {
    check_ulp(text.parse().unwrap_or(f32::NAN))
}

pub fn check_ulp(bound: f32) -> Result<f32, &'static str> {
    if bound.is_finite() && bound > 0.0 { Ok(bound) } else { Err("expected a number above 0") }
}
