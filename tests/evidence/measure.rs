//! Evidence by trying inputs: identities, error bounds, and what goes wrong without a flag.

use super::claim::{Claim, Need};
use super::oracle::{self, Real};
use super::point::{Ideal, PRECISION, Point, inputs};
use crate::check::eval::Datum;
use crate::check::evidence::Witness;
use crate::float::{Class, FastMath, Float, Format};

/// Of the 256 bits, how many may be lost to cancellation.
const LOST_BITS: i32 = 128;

fn describe(claim: &Claim, inputs: &[Datum]) -> String {
    let assignments: Vec<_> = claim
        .inputs()
        .zip(inputs)
        .map(|((_, name), &value)| format!("{name} = {}", short(value)))
        .collect();
    assignments.join(", ")
}

fn short(datum: Datum) -> String {
    datum.float().map_or(datum.to_string(), |x| x.to_string())
}

fn same(source: &Ideal, target: &Ideal, ignores_zero_signs: bool) -> bool {
    match (source, target) {
        (Ideal::Other(Datum::Poison), _) => true,
        (Ideal::Other(source), Ideal::Other(target)) => source == target,
        (Ideal::Real(source), Ideal::Real(target)) => {
            if source.is_nan() || target.is_nan() {
                return source.is_nan() && target.is_nan();
            }
            if source == target {
                return ignores_zero_signs
                    || source.is_sign_negative() == target.is_sign_negative();
            }
            let scale = source.clone().abs().max(&Real::with_val(PRECISION, 1));
            source.is_finite() && (source.clone() - target).abs() <= scale >> LOST_BITS
        }
        _ => false,
    }
}

/// Whether flags leave this input's result open: `reassoc` and `afn` speak of finite values.
fn is_beyond_the_reals(claim: &Claim, values: &[Ideal]) -> bool {
    claim.flags().intersects(FastMath::REASSOC | FastMath::AFN)
        && values[claim.source].real().is_some_and(|result| !result.is_finite())
}

/// Whether `nsz` lets the two differ, as it does in the sign of a zero or of a quotient by one.
fn differs_by_nsz(point: &Point, claim: &Claim, source: &Ideal, target: &Ideal) -> bool {
    let has_zero =
        claim.operands(claim.source).iter().any(|&id| point.values[id].0.may_be(Class::ZERO));
    let opposite = source.real().zip(target.real()).is_some_and(|(source, target)| {
        (source.is_zero() || has_zero && source.is_infinite()) && -source.clone() == *target
    });
    opposite && !point.applies_without(FastMath::NSZ)
}

/// How many inputs show that the two sides are equal over the reals, or one that does not.
pub fn identity(claim: &Claim) -> Result<u64, String> {
    let target = claim.target.unwrap();
    let mut count = 0;
    for inputs in inputs(claim, 200, false) {
        let point = Point::new(claim, &inputs);
        if !point.applies_without(FastMath::empty()) {
            continue;
        }
        let values = point.ideal(claim.nodes.len());
        let before = &values[claim.source];
        let after = &values[target];
        if is_beyond_the_reals(claim, &values) {
            continue;
        }
        if !same(before, after, false) && !differs_by_nsz(&point, claim, before, after) {
            return Err(refutation(claim, &inputs, before, after));
        }
        count += 1;
    }
    if count == 0 { Err("no input meets its needs".into()) } else { Ok(count) }
}

/// For a rule that claims to keep the bits, and that the solver cannot decide.
pub fn same_bits(claim: &Claim) -> Result<(), String> {
    for inputs in inputs(claim, 300, true) {
        let point = Point::new(claim, &inputs);
        let [before, after] = [claim.source, claim.target.unwrap()].map(|id| point.values[id].0);
        let is_allowed = before == after
            || before == Datum::Poison
            || before.may_be(Class::NAN) && after.may_be(Class::NAN);
        if !is_allowed && point.applies_without(FastMath::NSZ) {
            return Err(refutation(claim, &inputs, &before.into(), &after.into()));
        }
    }
    Ok(())
}

fn refutation(claim: &Claim, inputs: &[Datum], before: &Ideal, after: &Ideal) -> String {
    let [before, after] =
        [before, after].map(|value| short(value.rounded(claim.nodes[claim.source].ty)));
    let format = claim.format().map_or("", Format::name);
    format!("{format} {} gives {after}, not {before}", describe(claim, inputs))
}

pub struct Largest {
    pub ulp: f64,
    /// Whether that is over every half.
    pub is_exhaustive: bool,
}

/// The largest distance from the pattern's true value of what `results` gives for an input.
pub fn largest_error(
    claim: &Claim,
    mut results: impl FnMut(&Point) -> Vec<Datum>,
) -> Result<Largest, String> {
    let types: Vec<_> = claim.inputs().map(|(id, _)| claim.nodes[id].ty.format()).collect();
    let is_exhaustive = types == [Some(Format::Half)];
    let every_half =
        (0..1 << 16).map(|bits| Float::from_bits(Format::Half, bits)).filter(|x| *x == x.quieted());
    let all = if is_exhaustive {
        every_half.map(|x| vec![Datum::Float(x)]).collect()
    } else {
        inputs(claim, 1000, true)
    };
    let mut errors = Vec::new();
    for inputs in all {
        let point = Point::new(claim, &inputs);
        if !point.applies_without(FastMath::empty()) {
            continue;
        }
        let values = point.ideal(claim.source + 1);
        let is_excused =
            claim.insists_on(Need::Flag(FastMath::AFN)) && is_beyond_the_reals(claim, &values);
        let exact = &values[claim.source];
        for computed in results(&point) {
            match error(&point, claim, exact, computed) {
                None if !is_excused => {
                    return Err(refutation(claim, &inputs, exact, &computed.into()));
                }
                error => errors.extend(error),
            }
        }
    }
    let ulp = errors.into_iter().reduce(f64::max).ok_or("no input meets its needs")?;
    Ok(Largest { ulp, is_exhaustive })
}

/// In ULP; `None` if a special value is wrong.
fn error(point: &Point, claim: &Claim, exact: &Ideal, computed: Datum) -> Option<f64> {
    let ty = claim.nodes[claim.source].ty;
    let format = ty.format()?;
    let result = Ideal::from(computed);
    match (exact.real(), computed.float()) {
        (Some(exact), Some(x)) if exact.is_normal() && !x.is_nan() => {
            let limit = Real::with_val(PRECISION, 1) << (format.max_exponent() + 1);
            let [exact, x] = [exact.clone(), oracle::widened(x, PRECISION)]
                .map(|real| real.clamp(&-limit.clone(), &limit));
            Some(((x - &exact).abs() >> oracle::unit(&exact, format)).to_f64())
        }
        _ if same(exact, &result, false) || differs_by_nsz(point, claim, exact, &result) => {
            Some(0.0)
        }
        // MPFR's own range ends somewhere too.
        (Some(real), _) if !real.is_nan() && exact.rounded(ty) == computed => Some(0.0),
        _ => None,
    }
}

/// An input on which the rule is wrong, and which only `flag` excuses.
pub fn witness(claim: &Claim, flag: FastMath) -> Option<Witness> {
    let mut without = claim.clone();
    without.needs.retain(|alternatives| !alternatives.contains(&Need::Flag(flag)));
    let target = claim.target?;
    let ty = claim.nodes[claim.source].ty;
    inputs(claim, 300, true).into_iter().find_map(|inputs| {
        let point = Point::new(&without, &inputs);
        let is_excused = flag == FastMath::NSZ || !point.meets(Need::Flag(flag));
        if !is_excused || !point.applies_without(FastMath::empty()) {
            return None;
        }
        let [before, after] = [claim.source, target].map(|id| point.values[id].0);
        let [left, right] = [before, after].map(Ideal::from);
        let is_special = |value: &Ideal| value.real().is_none_or(|real| !real.is_normal());
        let differs = match flag {
            FastMath::NSZ => same(&left, &right, true) && !same(&left, &right, false),
            _ => !same(&left, &right, true) && (is_special(&left) || is_special(&right)),
        };
        // Some rules need `nnan` only to keep the sign of a NaN.
        let nan_signs = flag == FastMath::NNAN
            && claim.flags() & FastMath::PERMISSIONS == FastMath::empty()
            && before
                .float()
                .zip(after.float())
                .is_some_and(|(x, y)| x.is_nan() && x == y.negated());
        let name = |datum: Datum| {
            if nan_signs && datum.float().unwrap().is_negative() {
                "-NaN".into()
            } else {
                short(datum)
            }
        };
        (differs || nan_signs).then(|| Witness {
            flag: flag.to_string(),
            pattern: claim.text(claim.source),
            input: describe(claim, &inputs)
                + &format!(" in {}", ty.format().or(claim.format()).map_or("", Format::name)),
            before: name(before),
            after: name(after),
        })
    })
}
