//! `erf` and `erfc` of a `double` from a table in memory, with one load for each lane.
//!
//! Both are integrals of the bell curve. A row holds the value and the slope at a centre `c`. Then
//! `f(c + d) = f(c) + f'(c) d S`, where `S` is the mean of `e^(-2ct - t^2)` for `t` from 0 to `d`.
//! Its term in `(cd)^j (d^2)^k` has the factor `(-2)^j (-1)^k / (j! k! (j + 2k + 1))`.

use std::f64::consts::FRAC_2_SQRT_PI;
use std::sync::LazyLock;

use super::super::formula::{Formula, Real};
use super::super::lookup::Table;
use super::super::numerics::{Whole, two_to};

/// Centres are `2^-BITS` apart.
const BITS: i64 = 7;
/// How many values of `j` and of `k` there are. Further terms are below a thousandth of an ULP.
const TERMS: [usize; 2] = [12, 4];

pub struct Bell {
    /// The last centre.
    pub limit: f64,
    rows: Table,
    /// By `k` and `j`: the most that a term adds to any result, in ULP.
    weights: [[f64; TERMS[0]]; TERMS[1]],
}

/// As far as it differs from 1.
pub static ERF: LazyLock<Bell> = LazyLock::new(|| Bell::new("erf", pxfm::f_erf, 1.0, 5.9375));
/// The series grows with the limit, and beyond this one results are below 1e-63.
pub static ERFC: LazyLock<Bell> = LazyLock::new(|| Bell::new("erfc", pxfm::f_erfc, -1.0, 12.0));

fn factor(j: usize, k: usize) -> f64 {
    let power = |base: f64, exponent| (1..=exponent).map(|n| base / n as f64).product::<f64>();
    power(-2.0, j) * power(-1.0, k) / (j + 2 * k + 1) as f64
}

impl Bell {
    fn new(name: &'static str, function: fn(f64) -> f64, sign: f64, limit: f64) -> Bell {
        let reach = two_to(-BITS - 1);
        let mut values = Vec::new();
        let mut weights = [[0.0; TERMS[0]]; TERMS[1]];
        for row in 0..=(limit * two_to(BITS)) as i32 {
            let centre = f64::from(row) * two_to(-BITS);
            let value = function(centre);
            let slope = FRAC_2_SQRT_PI * pxfm::f_exp(-centre * centre);
            values.extend([value, sign * slope]);
            let least = (value - slope * reach).abs();
            let mut of_square = slope * reach / least * two_to(f64::MANTISSA_DIGITS.into());
            for of_k in &mut weights {
                let mut size = of_square;
                for weight in of_k {
                    *weight = size.max(*weight);
                    size *= centre * reach;
                }
                of_square *= reach * reach;
            }
        }
        for (k, of_k) in weights.iter_mut().enumerate() {
            of_k.iter_mut().enumerate().for_each(|(j, weight)| *weight *= factor(j, k).abs());
        }
        Bell { limit, rows: Table { name, width: 2, values: values.leak() }, weights }
    }

    /// How many terms each `k` keeps. The lightest go, as far as the slack pays for them.
    fn lengths(&self, f: &Formula) -> [usize; TERMS[1]] {
        let mut lengths = [TERMS[0]; TERMS[1]];
        loop {
            let has_spare = |&k: &usize| lengths[k] > [2, 1, 0, 0][k];
            let last =
                (0..TERMS[1]).filter(has_spare).map(|k| (k, self.weights[k][lengths[k] - 1]));
            let lightest = last.min_by(|first, second| first.1.total_cmp(&second.1));
            let Some((k, weight)) = lightest.filter(|it| it.1 <= f.slack()) else {
                return lengths;
            };
            f.spend(weight);
            lengths[k] -= 1;
        }
    }

    /// For an `x` from 0 to the limit.
    pub fn evaluate<'f>(&self, x: Real<'f>) -> Real<'f> {
        let lengths = self.lengths(x.formula);
        let (centre, index) = Whole::nearest_fraction(x, 1.0, BITS);
        let row = self.rows.row(index, 0..2);
        let rest = x - centre.value;
        let (product, square) = (centre.value * rest, rest * rest);
        let series = |k: usize, first: usize| {
            product.polynomial(&(first..lengths[k]).map(|j| factor(j, k)).collect::<Vec<_>>())
        };
        let curved = (1..TERMS[1]).take_while(|&k| lengths[k] > 0).map(|k| series(k, 0));
        let curved = square.polynomial_of(&curved.collect::<Vec<_>>());
        let excess = series(0, 1).mul_add(product, curved * square);
        excess.mul_add(rest, rest).mul_add(row[1], row[0])
    }
}
