//! The analysis's transfer functions against what half really computes.
//!
//! The values are cut into cells. An operation is evaluated on every member of its operands'
//! cells, and the transfer function must allow all those results: for each cell alone, and for
//! seeded unions of cells.

use std::collections::BTreeMap;

use strum::IntoEnumIterator;

use crate::analysis::{Facts, transfer};
use crate::float::{Class, Float, Format, MathFn, Number, Round, Shape};
use crate::ir::Op;

const HALF: Format = Format::Half;
const NEAREST: Round = Round::NearestTiesToEven;

struct Cell {
    members: Vec<Float>,
    facts: Facts,
}

fn facts_of(values: impl Iterator<Item = Float>) -> Facts {
    values.map(Facts::of_constant).fold(Facts::NONE, Facts::union)
}

/// The halves whose low `coarseness` bits are all zeros or all ones, and the least subnormals.
fn cells(coarseness: u32) -> Vec<Cell> {
    let low = (1 << coarseness) - 1;
    let kept =
        (0..1u128 << 16).filter(|bits| bits & low == 0 || bits & low == low || bits & 0x7fff == 1);
    let mut groups: BTreeMap<_, Vec<Float>> = BTreeMap::new();
    for x in kept.map(|bits| Float::from_bits(HALF, bits)) {
        let size = x.to_f64().abs();
        let band = [0.01, 0.9999, 1.0, 2.0, 200.0].iter().filter(|&&limit| size > limit).count();
        groups
            .entry((x.class().bits(), x.is_negative(), band, x.is_integer()))
            .or_default()
            .push(x);
    }
    let cell = |members: Vec<Float>| Cell { facts: facts_of(members.iter().copied()), members };
    groups.into_values().map(cell).collect()
}

fn allows(facts: &Facts, results: &Facts) -> bool {
    facts.classes.contains(results.classes)
        && (results.never(Class::NAN)
            || facts.nan_sign.is_none_or(|sign| results.nan_sign == Some(sign)))
        && (results.never(!Class::NAN) || facts.low <= results.low && results.high <= facts.high)
        && (results.integral || !facts.integral)
}

/// Every way to pick one item from each list.
fn product<T: Copy>(lists: &[&[T]]) -> Vec<Vec<T>> {
    lists.iter().fold(vec![Vec::new()], |rows, list| {
        rows.iter()
            .flat_map(|row| list.iter().map(move |&item| [row, &[item][..]].concat()))
            .collect()
    })
}

/// What is wrong with `transfer`, whose result has `format`, as a description of `compute`.
fn fault(
    (cells, arity): (&[Cell], usize),
    format: Format,
    compute: impl Fn(&[Float]) -> Option<Float>,
    transfer: impl Fn(&[Facts]) -> Facts,
) -> Option<String> {
    let indices: Vec<usize> = (0..cells.len()).collect();
    let singles = product(&vec![&indices[..]; arity]);
    let observe = |row: &Vec<usize>| {
        let members: Vec<_> = row.iter().map(|&index| &cells[index].members[..]).collect();
        facts_of(product(&members).iter().filter_map(|operands| compute(operands)))
    };
    let observed: BTreeMap<_, _> = singles.iter().map(|row| (row.clone(), observe(row))).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut union = || (0..random.usize(1..4)).map(|_| random.usize(..cells.len())).collect();
    let unions: Vec<Vec<Vec<usize>>> =
        (0..2000).map(|_| (0..arity).map(|_| union()).collect()).collect();
    let alone = singles.iter().map(|row| row.iter().map(|&index| vec![index]).collect());
    alone.chain(unions).find_map(|operands: Vec<Vec<usize>>| {
        let lists: Vec<_> = operands.iter().map(Vec::as_slice).collect();
        let results =
            product(&lists).iter().map(|row| observed[row]).fold(Facts::NONE, Facts::union);
        let known = |list: &Vec<usize>| {
            list.iter()
                .map(|&index| cells[index].facts)
                .fold(Facts::NONE, Facts::union)
                .tightened(HALF)
        };
        let given: Vec<Facts> = operands.iter().map(known).collect();
        let claimed = transfer(&given).tightened(format);
        (!allows(&claimed, &results))
            .then(|| format!("of {given:?}\n  is {results:?}\n  not {claimed:?}"))
    })
}

#[test]
fn math_functions_give_only_what_the_analysis_expects() {
    let by_arity = [cells(0), cells(10), cells(13)];
    let mut faults = Vec::new();
    for function in MathFn::iter().filter(|function| function.shape() != Shape::ToInteger) {
        let scaled = function.shape() == Shape::Scaled;
        let arity = function.shape().arity() - usize::from(scaled);
        let transfer = |operands: &[Facts]| transfer::math(function, operands, HALF);
        if transfer(&vec![Facts::of_constant(Float::one(HALF)); arity]) == Facts::UNKNOWN {
            continue;
        }
        let is_slow = scaled || matches!(function, MathFn::Erf | MathFn::Erfc);
        let cells = &by_arity[(arity - 1).max(is_slow.into())];
        for n in if scaled { &[-40, -3, -2, -1, 0, 1, 2, 3, 40][..] } else { &[0] } {
            let compute = |operands: &[Float]| {
                let numbers = operands.iter().map(|&x| Number::Float(x));
                let arguments: Vec<_> = numbers.chain(scaled.then_some(Number::Int(*n))).collect();
                function.evaluate(&arguments)?.value.float()
            };
            faults.extend(
                fault((cells, arity), HALF, compute, transfer)
                    .map(|text| format!("{function:?} {text}")),
            );
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn instructions_give_only_what_the_analysis_expects() {
    let all = cells(0);
    let coarse = cells(9);
    let mut faults = Vec::new();
    type Binary = fn(Float, Float) -> Float;
    let operations: [(Op, Binary); 5] = [
        (Op::FAdd, |x, y| x.add(y, NEAREST).value),
        (Op::FSub, |x, y| x.sub(y, NEAREST).value),
        (Op::FMul, |x, y| x.mul(y, NEAREST).value),
        (Op::FDiv, |x, y| x.div(y, NEAREST).value),
        (Op::FRem, |x, y| x.fmod(y).value),
    ];
    for (op, compute) in operations {
        let transfer = |x: &[Facts]| transfer::arithmetic(op, x[0], x[1], HALF);
        faults
            .push((op.name(), fault((&coarse, 2), HALF, |x| Some(compute(x[0], x[1])), transfer)));
    }
    let square = |x: &[Float]| Some(x[0].mul(x[0], NEAREST).value);
    faults.push(("square", fault((&all, 1), HALF, square, |x| transfer::square(x[0], HALF))));
    for to in [Format::BFloat, Format::Single] {
        let convert = |x: &[Float]| Some(x[0].convert(to, NEAREST).value);
        faults.push((
            "convert",
            fault((&all, 1), to, convert, |x| transfer::convert(x[0], HALF, to)),
        ));
    }
    let faults: Vec<_> =
        faults.into_iter().filter_map(|(name, fault)| Some(format!("{name} {}", fault?))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_wrong_transfer_function_is_caught() {
    let square_root = |x: &[Float]| Some(x[0].sqrt(NEAREST).value);
    let never_negative = |_: &[Facts]| Facts::of_classes(!Class::NEGATIVE);
    assert!(fault((&cells(10), 1), HALF, square_root, never_negative).is_some());
}
