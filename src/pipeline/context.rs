//! What a pass has at hand while it works on one function.

use rustc_hash::FxHashSet;

use super::{Findings, Options};
use crate::float::FastMath;
use crate::ir::syntax::unescape_lossy;
use crate::ir::{Function, Value};
use crate::library::Environment;
use crate::remark::{Location, Remark, RemarkKind};
use crate::rewrite::{Rule, rule_named};
use crate::target::{Processor, Triple};

pub struct Context<'a> {
    pub options: &'a Options,
    pub environment: Environment<'a>,
    pub(super) pass: &'static str,
    pub findings: Findings,
    /// The misses already reported, which a later pass may meet again.
    pub(super) missed: FxHashSet<(Value, &'static str)>,
}

impl<'a> Context<'a> {
    pub fn triple(&self) -> Triple<'a> {
        self.environment.library.triple
    }

    pub fn processor<'m>(&self, function: &Function<'m>) -> Processor<'m> {
        Processor::of(function, Triple::parse(function.module.triple))
    }

    /// Records a remark about `at`, with the rule's summary and effect, for the caller to refine;
    /// `None` if nobody wants remarks. Call it before erasing `at`.
    pub fn remark(
        &mut self,
        function: &Function,
        at: Value,
        kind: RemarkKind,
        rule: &'static str,
    ) -> Option<&mut Remark> {
        debug_assert!(rule_named(rule).is_some(), "`{rule}` is not declared in rules/");
        if !self.options.collect_remarks && kind != RemarkKind::Skipped
            || !self.options.allows(rule)
        {
            return None;
        }
        if kind == RemarkKind::Missed && !self.missed.insert((at, rule)) {
            return None;
        }
        let declared = rule_named(rule)?;
        Some(self.findings.remarks.push_mut(Remark {
            kind,
            pass: self.pass,
            rule,
            function: unescape_lossy(function.name),
            location: Location::of(function, at),
            related: Vec::new(),
            message: declared.summary.clone(),
            flags: Vec::new(),
            lacks: Vec::new(),
            effect: declared.effect(),
        }))
    }

    /// Records a remark that says what `rule` says.
    pub fn rule_remark(
        &mut self,
        function: &Function,
        at: Value,
        kind: RemarkKind,
        rule: &'static Rule,
        flags: FastMath,
    ) -> Option<&mut Remark> {
        let remark = self.remark(function, at, kind, rule.name)?;
        remark.flags = flags.keywords().collect();
        Some(remark)
    }

    /// Records that the rule of this name was applied, thanks to `flags`.
    pub fn rewrote(
        &mut self,
        function: &Function,
        at: Value,
        rule: &str,
        flags: FastMath,
    ) -> Option<&mut Remark> {
        let rule = (self.options.collect_remarks || cfg!(debug_assertions))
            .then(|| rule_named(rule).expect("a declared rule"))?;
        self.rule_remark(function, at, RemarkKind::Applied, rule, flags)
    }

    /// Records a rewrite that needed no flag and keeps every value.
    pub fn applied(&mut self, function: &Function, at: Value, rule: &'static str, message: &str) {
        if let Some(remark) = self.remark(function, at, RemarkKind::Applied, rule) {
            message.clone_into(&mut remark.message);
        }
    }
}
