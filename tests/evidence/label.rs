//! Earns one rule's evidence.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::io::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;

use super::claim::{Claim, Need};
use super::instance::{Instance, is_lowering, optimized};
use super::point::Point;
use super::{lowering, measure, smt};
use crate::check::evidence::{Evidence, Label, Proof};
use crate::float::{FastMath, Format};
use crate::rewrite::Rule;

/// The seconds of processor time that Bitwuzla gets for a rule at one type: new, and proved before.
const FIRST_LIMIT: u32 = 2;
const REPEAT_LIMIT: u32 = 600;

/// A proof that `recorded` has must succeed again. One that it lacks is only tried if the queries
/// have changed, so that the outcome does not depend on how busy the machine is.
pub fn earn(rule: &Rule, recorded: Option<&Evidence>) -> Result<Evidence, String> {
    if let Some(limit) = rule.ulp.filter(|_| is_lowering(rule.name)) {
        let largest_ulp = within(lowering::largest_error(rule)?, limit)?;
        let label = Label::Bounded { largest_ulp, exhaustive: false, worst_device: true };
        return Ok(Evidence { label, from_examples: true, witnesses: Vec::new() });
    }
    let claims = claims(rule)?;
    let label = match (rule.ulp, queries(&claims)) {
        (Some(limit), _) => bounded(&claims, limit)?,
        (None, Some(queries)) => proved(rule, &queries, recorded)?,
        (None, None) => Label::Identity { inputs: identity(claims.iter())?, unproved: None },
    };
    let required = claims.iter().map(Claim::flags).collect::<FastMath>() & FastMath::FACTS;
    let from_examples = rule.is_made_by_rust();
    let mut witnesses = Vec::new();
    for flag in required {
        let mut needing = claims
            .iter()
            .filter(|claim| claim.flags().contains(flag) && claim.format() != Some(Format::Half));
        match needing.find_map(|claim| measure::witness(claim, flag)) {
            // Rust may need the flag for more than its examples show.
            None if !from_examples => return Err(format!("no input shows that it needs {flag}")),
            witness => witnesses.extend(witness),
        }
    }
    Ok(Evidence { label, from_examples, witnesses })
}

fn identity<'a>(claims: impl Iterator<Item = &'a Claim>) -> Result<u64, String> {
    let claims: Vec<&Claim> = claims.collect();
    let widest = claims.iter().filter(|claim| is_widest(claim, &claims));
    widest.map(|claim| measure::identity(claim).map_err(|error| fault(claim, &error))).sum()
}

fn fault(claim: &Claim, error: &str) -> String {
    format!("{} => {}: {error}", claim.text(claim.source), claim.text(claim.target.unwrap()))
}

/// Without rounding, the types make no difference.
fn is_widest(claim: &Claim, all: &[&Claim]) -> bool {
    let pattern = claim.text(claim.source);
    !all.iter().any(|other| other.format() > claim.format() && other.text(other.source) == pattern)
}

/// The rule at each type. Where Rust makes the result, that is what the optimizer gives.
fn claims(rule: &Rule) -> Result<Vec<Claim>, String> {
    let mut claims = Vec::new();
    for (index, form) in rule.forms.iter().enumerate() {
        let typed = Claim::all(form);
        if form.result.is_some() {
            claims.extend(typed);
            continue;
        }
        let mut random = Rng::with_seed(index as u64);
        for claim in &typed {
            let mut instances: Vec<_> =
                (0..16).map(|_| Instance::minimal(claim, &mut random)).collect();
            instances.retain(Instance::has_plain_variables);
            let batches = optimized(rule.name, &instances);
            claims.extend(
                batches
                    .iter()
                    .find_map(|batch| batch.fired.iter().find_map(|&index| batch.lifted(index))),
            );
        }
    }
    if claims.is_empty() {
        Err("it has no types, or the optimizer applies it to no example".into())
    } else {
        Ok(claims)
    }
}

fn bounded(claims: &[Claim], limit: f32) -> Result<Label, String> {
    let on_device = claims.iter().all(|claim| claim.insists_on(Need::Device));
    let mut largest = 0.0;
    let mut exhaustive = false;
    for claim in claims {
        let results = |point: &Point| {
            // No result has more than two calls that round.
            let directions = 0..if on_device { 4 } else { 0 };
            directions
                .map(|it| point.result_with_worst_library(it))
                .chain([point.result()])
                .collect()
        };
        let error = measure::largest_error(claim, results).map_err(|error| fault(claim, &error))?;
        let in_format = |error| fault(claim, &format!("{error} in {:?}", claim.format()));
        largest = within(error.ulp, limit).map_err(in_format)?.max(largest);
        exhaustive |= error.is_exhaustive;
    }
    Ok(Label::Bounded { largest_ulp: largest, exhaustive, worst_device: on_device })
}

/// `error`, rounded up for the record.
fn within(error: f64, limit: f32) -> Result<f64, String> {
    let rounded = (error * 100.0).ceil() / 100.0;
    if error <= f64::from(limit) { Ok(rounded) } else { Err(format!("{error} ULP off")) }
}

type Queries<'a> = BTreeMap<Option<Format>, Vec<(&'a Claim, String)>>;

/// By narrowest format. `None` unless the rule claims equal bits, of operations that SMT has.
fn queries(claims: &[Claim]) -> Option<Queries<'_>> {
    let mut queries = Queries::new();
    for claim in claims {
        let may_flush = claim.format().is_some() && !claim.insists_on(Need::Ieee);
        for flushing in [false, true].into_iter().filter(|&flushing| may_flush || !flushing) {
            queries.entry(claim.format()).or_default().push((claim, smt::query(claim, flushing)?));
        }
    }
    Some(queries)
}

fn proved(rule: &Rule, queries: &Queries, recorded: Option<&Evidence>) -> Result<Label, String> {
    let texts: Vec<_> = queries.values().flatten().map(|query| &query.1).collect();
    let digest = format!("{:016x}", rustc_hash::FxBuildHasher.hash_one(&texts));
    let nothing = Vec::new();
    let known = match recorded.map(|evidence| &evidence.label) {
        Some(Label::Proved(proof) | Label::Half(proof) | Label::Examples(proof))
            if proof.queries == digest =>
        {
            Some(&proof.types)
        }
        Some(Label::Identity { unproved: Some(queries), .. }) if *queries == digest => {
            Some(&nothing)
        }
        _ => None,
    };
    let mut types = Vec::new();
    let mut timed_out = Vec::new();
    for (format, group) in queries {
        let name = format.map_or("integers", Format::name).to_owned();
        let limit = match known {
            Some(known) => known.contains(&name).then_some(REPEAT_LIMIT),
            None if types.is_empty() && timed_out.is_empty() => Some(3 * FIRST_LIMIT),
            None => timed_out.is_empty().then_some(FIRST_LIMIT),
        };
        let succeeded = limit.map_or(Ok(false), |limit| solve(group, limit))?;
        if succeeded { &mut types } else { &mut timed_out }.push(name);
    }
    if !types.is_empty() {
        let lacks_float = timed_out.iter().any(|name| name == "float");
        let proof = Proof { types, timed_out, queries: digest };
        return Ok(match (rule.is_made_by_rust(), lacks_float) {
            (true, _) => Label::Examples(proof),
            (false, true) => Label::Half(proof),
            (false, false) => Label::Proved(proof),
        });
    }
    let claims = || queries.values().flatten().map(|query| query.0);
    for claim in claims() {
        measure::same_bits(claim).map_err(|error| fault(claim, &error))?;
    }
    Ok(Label::Identity { inputs: identity(claims())?, unproved: Some(digest) })
}

/// Whether all were proved in time; an error if one is refuted.
fn solve(group: &[(&Claim, String)], limit: u32) -> Result<bool, String> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/evidence/prove.py");
    let mut python = Command::new("python3");
    let mut solver = python
        .arg(script)
        .arg(limit.to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let texts: Vec<_> = group.iter().map(|query| &query.1).collect();
    solver.stdin.take().unwrap().write_all(&serde_json::to_vec(&texts).unwrap()).unwrap();
    let output = solver.wait_with_output().unwrap();
    let answers = String::from_utf8(output.stdout).unwrap();
    let proved = answers.lines().take_while(|&answer| answer == "unsat").count();
    let Some((claim, _)) = group.get(proved) else { return Ok(true) };
    match answers.lines().nth(proved) {
        None if output.status.code().is_none() => Ok(false),
        Some(model) => {
            let named = |text: String, (id, name)| {
                text.replace(&format!(" b{id}="), &format!(" {name}=0x"))
            };
            let types: Vec<_> =
                claim.inputs().map(|(id, _)| claim.nodes[id].ty.intrinsic_suffix()).collect();
            Err(fault(
                claim,
                &format!(
                    "refuted at {types:?}:{}",
                    claim.inputs().fold(model.replace("sat", ""), named)
                ),
            ))
        }
        None => Err(fault(claim, "the solver failed")),
    }
}
