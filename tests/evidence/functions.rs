//! binade's own math functions, which fold constants, against MPFR.

use strum::IntoEnumIterator;

use super::oracle::{self, FORMATS};
use crate::float::{Class, Float, Format, MathFn, Number, Outcome, Round, Shape, Status, sample};

fn check(function: MathFn, arguments: &[Number]) {
    let Some(expected) = oracle::rounded(function, arguments) else { return };
    let outcome = function.evaluate(arguments).expect("a result");
    let actual = outcome.value.float().expect("a float");
    let right = actual == expected.value || (actual.is_nan() && expected.value.is_nan());
    assert!(
        right && outcome.status.contains(expected.status),
        "{function:?} {arguments:?} gives {outcome:?}, not {expected:?}"
    );
}

#[test]
fn results_and_exceptions_agree_with_mpfr() {
    let scale = std::env::var("BINADE_TEST_SCALE").map_or(1, |text| text.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    for format in FORMATS {
        let specials = sample::specials(format);
        let count = scale * if Format::Double.holds(format) { 60 } else { 8 };
        for function in MathFn::iter() {
            let shape = function.shape();
            for index in 0..specials.len() + count {
                let mut arguments: Vec<_> = (0..shape.arity())
                    .map(|_| Number::Float(sample::float(format, &mut random)))
                    .collect();
                if let Some(&special) = specials.get(index) {
                    arguments[0] = Number::Float(special);
                }
                if shape == Shape::Scaled {
                    arguments[1] = Number::Int(sample::integer(32, &mut random) as i32 as i64);
                }
                check(function, &arguments);
            }
        }
    }
}

#[test]
fn every_pair_of_special_values_agrees_with_mpfr() {
    let specials = sample::specials(Format::Single);
    for function in MathFn::iter().filter(|function| function.shape() == Shape::Binary) {
        for &x in specials {
            for &y in specials {
                check(function, &[Number::Float(x), Number::Float(y)]);
            }
        }
    }
}

#[test]
fn square_roots_round_in_every_direction() {
    for bits in 1..0x7c00 {
        let x = Float::from_bits(Format::Half, bits);
        let [down, up] = [Round::TowardZero, Round::TowardPositive].map(|round| x.sqrt(round));
        let low = down.value.to_f64().powi(2);
        let high = up.value.to_f64().powi(2);
        assert!(low <= x.to_f64() && x.to_f64() <= high, "{x:?}");
        assert_eq!(up.value, if low == x.to_f64() { down.value } else { down.value.next_up() });
        assert_eq!(down.status.is_empty(), low == high);
    }
}

/// `name format arguments = results`; integers end in `i`, and `none` is no single answer.
const TABLE: &str = "
    pow double 81 8.5 = 16677181699666569
    pow half 9 3.5 = 2188
    pow fp128 81 40.5 = 196627050475552913618075908526912116283103450944214766927315415537966391196809
    exp2 double -1075 = 0
    exp10 double 23 = 1e23
    atan2 double 0x3p-1074 2 = 0x1p-1074
    atan2 fp128 0x3p-16494 2 = 0x1p-16494
    powr float -0.0 -1 = inf
    powr float 0 0 = nan
    powr float inf 0 = nan
    powr float 1 inf = nan
    powr float nan 0 = nan
    powr float -2 2 = nan
    rootn float -8 3i = -2
    rootn float -0.0 -3i = -inf
    rootn float -0.0 2i = 0
    rootn float -inf 2i = nan
    rootn float 2 0i = nan
    sinpi float -3 = -0.0
    cospi float -2.5 = 0
    tanpi float 1 = -0.0
    tanpi float -1 = 0
    tanpi float 1.5 = -inf
    tanpi float -0.5 = -inf
    fract float -1e-30 = 0x1.fffffep-1 -1
    fract float -inf = -0.0 -inf
    fract float -2 = 0 -2
    modf float -2 = -0.0 -2
    modf float inf = 0 inf
    frexp half 0x1p-24 = 0.5 -23i
    remquo double 7 -2 = -1 -4i
    remquo double 5 2 = 1 2i
    remquo double 259 2 = -1 2i
    sincos float -0.0 = -0.0 1
    lround double -2.5 = -3i
    lrint double -2.5 = -2i
    lrint double 1e19 = none
    ilogb double 0 = none
    ilogb double 0x1p-1074 = -1074i
    logb double -0.0 = -inf
    fmin float 0 -0.0 = -0.0
    fmax float nan 1 = 1
    fmin float snan 1 = none
    minimumnum float snan 1 = 1
    minimum float nan 1 = nan
    maximum float -0.0 0 = 0
    minmag float -3 2 = 2
    maxmag float -2 2 = 2
    nextafter float 0 -1 = -0x1p-149
    nextafter float 0 -0.0 = -0.0
    fdim float inf inf = 0";

#[test]
fn ties_and_the_values_that_the_specifications_list() {
    for line in TABLE.trim().lines() {
        let (call, results) = line.split_once('=').unwrap();
        let mut words = call.split_whitespace();
        let function: MathFn = words.next().unwrap().parse().unwrap();
        let name = words.next().unwrap();
        let format = FORMATS.into_iter().find(|format| format.name() == name).unwrap();
        let number = |word: &str| match word.strip_suffix('i') {
            Some(digits) => Number::Int(digits.parse().unwrap()),
            None => Number::Float(Float::parse(format, word).unwrap().value),
        };
        let arguments: Vec<_> = words.map(number).collect();
        let expected: Vec<_> =
            results.split_whitespace().filter(|word| *word != "none").map(number).collect();
        let values = |outcome: Outcome| [Some(outcome.value), outcome.second];
        let actual: Vec<_> =
            function.evaluate(&arguments).into_iter().flat_map(values).flatten().collect();
        assert_eq!(actual, expected, "{line}");
    }
}

#[test]
fn ordinary_results_do_not_set_errno() {
    let mut random = fastrand::Rng::with_seed(2);
    for function in MathFn::iter().filter(|function| function.shape() == Shape::Unary) {
        for _ in 0..200 {
            let x = sample::float(Format::Single, &mut random);
            let outcome = function.evaluate(&[Number::Float(x)]).unwrap();
            if outcome.value.float().unwrap().is(Class::NORMAL) {
                assert!(Status::INEXACT.contains(outcome.status), "{function:?} {x:?}");
            }
        }
    }
}
