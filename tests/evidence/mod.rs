//! The tests that earn each rule's evidence. docs/evidence.md describes them.
//!
//! `BINADE_BLESS=1` rewrites the record, and `BINADE_RULE=NAME` looks at one rule.

mod claim;
mod functions;
mod instance;
mod label;
mod lowering;
mod measure;
pub mod oracle;
mod point;
mod smt;
mod targets;
mod transfer;

use std::collections::BTreeMap;

use fastrand::Rng;
use rayon::prelude::*;

use crate::Module;
use crate::check::evidence::Evidence;
use crate::check::{self, Settings, Verdict};
use crate::float::FastMath;
use crate::ir::syntax::replace_tokens;
use crate::rewrite::{Guard, RULES, Rule, parse_rules};
use claim::Claim;
use instance::{Batch, Instance, is_lowering, optimized};

/// The exact lowerings need vectors and wide integers, so `tests/amdgpu.rs` has those.
fn is_selected(rule: &Rule) -> bool {
    (!is_lowering(rule.name) || rule.ulp.is_some())
        && std::env::var("BINADE_RULE")
            .map_or(true, |names| names.split(',').any(|name| name == rule.name))
}

fn assert_no_faults(faults: Vec<String>) {
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn every_rule_earns_its_recorded_evidence() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/rules/evidence.json");
    let known: BTreeMap<String, Evidence> =
        serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let earn = |rule: &'static Rule| {
        let recorded = known.get(rule.name);
        let start = std::time::Instant::now();
        let earned = if is_selected(rule) {
            label::earn(rule, recorded).map(Some)
        } else {
            Ok(recorded.cloned())
        };
        if is_selected(rule) {
            println!("{} ({:.1?}): {earned:?}", rule.name, start.elapsed());
        }
        (rule.name.to_owned(), earned)
    };
    let mut record = BTreeMap::new();
    let mut faults = Vec::new();
    for (name, earned) in with_patterns().map(earn).collect::<Vec<_>>() {
        match earned {
            Ok(evidence) => record.extend(evidence.map(|evidence| (name, evidence))),
            Err(error) => faults.push(format!("{name}: {error}")),
        }
    }
    if std::env::var_os("BINADE_BLESS").is_some() {
        std::fs::write(path, serde_json::to_string_pretty(&record).unwrap() + "\n").unwrap();
    } else {
        let stale =
            record.keys().chain(known.keys()).filter(|&name| record.get(name) != known.get(name));
        faults.extend(
            stale.map(|name| format!("{name}: the record is out of date; set BINADE_BLESS=1")),
        );
    }
    assert_no_faults(faults);
}

#[test]
fn wrong_rules_earn_nothing() {
    for rule in parse_rules("wrong", include_str!("wrong.rules")).unwrap() {
        let error = label::earn(&rule, None).expect_err(rule.name);
        assert!(
            ["refuted", " gives ", "ULP off"].iter().any(|words| error.contains(words)),
            "{}: {error}",
            rule.name
        );
    }
}

#[test]
fn every_rule_fires_is_held_back_and_passes_the_check() {
    let rules = with_patterns().filter(|rule| is_selected(rule));
    assert_no_faults(
        rules
            .filter_map(|rule| Some(format!("{}: {}", rule.name, exercise(rule).err()?)))
            .collect(),
    );
}

fn with_patterns() -> impl ParallelIterator<Item = &'static Rule> {
    RULES.par_iter().with_max_len(1).filter(|rule| !rule.forms.is_empty())
}

fn fired(batches: &[Batch]) -> impl Iterator<Item = &Instance> {
    batches.iter().flat_map(|batch| batch.fired.iter().map(|&index| &batch.instances[index]))
}

/// Puts a rule's patterns through the real optimizer.
fn exercise(rule: &Rule) -> Result<(), String> {
    let scale: usize = std::env::var("BINADE_TEST_SCALE").map_or(1, |text| text.parse().unwrap());
    let mut random = Rng::with_seed(1);
    let claims: Vec<Claim> = rule.forms.iter().flat_map(Claim::all).collect();
    let count = claims.len().max(48);
    let minimal: Vec<_> = claims
        .iter()
        .cycle()
        .take(count)
        .map(|claim| Instance::minimal(claim, &mut random))
        .collect();
    let batches = optimized(rule.name, &minimal);
    let examples: Vec<_> = fired(&batches).collect();
    if examples.is_empty() {
        return Err("the optimizer never applies it".into());
    }
    is_held_back(rule, &examples)?;
    let varied = |_| examples[random.usize(..examples.len())].varied(&mut random);
    let varied: Vec<_> = (0..scale * (12 + rule.forms.len())).map(varied).collect();
    for batch in optimized(rule.name, &varied) {
        refines(&batch.before, &batch.after, None)?;
        let [before, after] =
            [&batch.before, &batch.after].map(|module| said_to_be_exact(&batch, module));
        refines(&before, &after, Some(0))
            .map_err(|error| format!("its effect is not exact:{error}"))?;
    }
    Ok(())
}

fn refines(before: &Module, after: &Module, max_ulp: Option<u64>) -> Result<(), String> {
    let settings = Settings { inputs: 100, max_ulp, ..Settings::default() };
    for (name, verdict) in check::compare(before.ir(), after.ir(), &settings) {
        if let Verdict::Refuted(counterexample) = verdict {
            let [before, after] =
                [before.ir(), after.ir()].map(|module| module.text_of(module.find(name).unwrap()));
            return Err(format!("\n{before}\n{after}\n{counterexample}"));
        }
    }
    Ok(())
}

/// The functions whose remarks all say that no value changes, without the flags that would excuse it.
fn said_to_be_exact(batch: &Batch, module: &Module) -> Module {
    let module = module.ir();
    let mut text = format!("target triple = \"{}\"\n", module.triple);
    for id in module.ids() {
        let index = module.global(id).name.strip_prefix('f').and_then(|index| index.parse().ok());
        if index.is_none_or(|index| batch.fired.contains(&index) && !batch.inexact.contains(&index))
        {
            text += &replace_tokens(module.text_of(id), |token| {
                (token == "fast" || FastMath::from_keyword(token).is_some()).then(String::new)
            });
            text.push('\n');
        }
    }
    Module::read("exact", text.into()).unwrap_or_else(|error| panic!("{error}"))
}

/// Takes away, one at a time, each thing that all of a rule's forms insist on.
fn is_held_back(rule: &Rule, examples: &[&Instance]) -> Result<(), String> {
    let insists_on = |guard: Guard| rule.forms.iter().all(|form| form.insists_on(&guard));
    let stays_without = |what: &str, remove: &dyn Fn(&mut Instance)| {
        let mut lacking: Vec<Instance> = examples.iter().map(|&example| example.clone()).collect();
        lacking.iter_mut().for_each(remove);
        match fired(&optimized(rule.name, &lacking)).next() {
            Some(instance) => Err(format!(
                "applied to {} without {what}",
                instance.claim.text(instance.claim.source)
            )),
            None => Ok(()),
        }
    };
    // The analysis may stand in for `nnan` and `ninf`; the check covers those.
    for flag in
        (FastMath::PERMISSIONS | FastMath::NSZ).iter().filter(|&flag| insists_on(Guard::Flag(flag)))
    {
        stays_without(&flag.to_string(), &|instance| {
            instance.flags.iter_mut().for_each(|flags| flags.remove(flag))
        })?;
    }
    if insists_on(Guard::Ieee) {
        stays_without("IEEE subnormals", &|instance| instance.denormals = "dynamic")?;
    }
    if insists_on(Guard::Flushes) {
        stays_without("flushing", &|instance| instance.denormals = "dynamic")?;
    }
    if rule.needs.iter().any(|needs| matches!(needs[..], [Guard::Accuracy(_)])) {
        stays_without("enough !fpmath", &|instance| {
            instance.accuracy = instance.accuracy.map(|bound| bound - 0.25)
        })?;
    }
    if insists_on(Guard::Device) {
        stays_without("a device library", &|instance| instance.on_device = false)?;
    }
    Ok(())
}
