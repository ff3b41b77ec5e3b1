//! Logarithms by a table, which needs no division: `ln x = e ln 2 + ln c + ln(1 + r)` for a knot
//! `c`, with a small `r`.

use super::super::formula::{Bits, Real};
use super::super::lookup::Knots;
use super::super::pair::Pair;
use super::exponential::{saturating_exponent, split_ln_2};

/// The number that lies so many encodings above `start` as the fraction field of `above` counts.
pub fn mantissa(above: Bits, start: f64) -> Real {
    let f = above.formula;
    ((above & ((1 << f.fraction_bits()) - 1)) + f.bits_of(start)).real()
}

#[derive(Clone, Copy)]
pub struct Knot<'f> {
    pub knots: &'static Knots,
    index: Bits<'f>,
    mantissa: Real<'f>,
}

impl<'f> Knot<'f> {
    /// The fraction field of `above` counts the encodings from the least mantissa.
    pub fn at(knots: &'static Knots, above: Bits<'f>) -> Self {
        let ignored = above.formula.fraction_bits() - knots.logarithms.index_bits();
        Knot { knots, index: above >> ignored, mantissa: mantissa(above, knots.start) }
    }

    pub fn reciprocal(self) -> Real<'f> {
        self.knots.logarithms.entry(self.index, 0)
    }

    /// `r`, rounded.
    pub fn excess(self) -> Real<'f> {
        self.mantissa.mul_add(self.reciprocal(), -1.0)
    }

    pub fn ln(self) -> Real<'f> {
        self.knots.logarithms.entry(self.index, 1)
    }

    /// The largest `r`.
    pub fn reach(self) -> f64 {
        0.7 / self.knots.logarithms.rows() as f64
    }

    /// `e ln 2 + ln c + r`, and `r`, which is exact. So is the sum of the heads.
    fn straight(self, exponent: Real<'f>) -> (Pair<'f>, Real<'f>) {
        let (head, tail) = split_ln_2(exponent.formula);
        let row = self.knots.logarithms.row(self.index, 2..5);
        let r = self.mantissa.mul_add(row[0], -1.0);
        let low = Some(exponent.mul_add(tail, row[2]));
        (Pair { high: exponent.mul_add(head, row[1]), low }.plus_smaller(r), r)
    }

    /// To a tenth of an ULP. It is not normalized.
    pub fn faithful_ln(self, exponent: Real<'f>) -> Pair<'f> {
        let (straight, r) = self.straight(exponent);
        straight.plus_product(Some(r * r), r.evaluate(r.formula.best_among(self.knots.series)))
    }

    /// So precise that any multiple of it can be exponentiated.
    pub fn wide_ln(self, exponent: Real<'f>) -> Pair<'f> {
        let f = exponent.formula;
        let (straight, r) = self.straight(exponent);
        let gain = saturating_exponent(f);
        let cubic_roundings = gain * self.reach().powi(2) * 0.7;
        if f.is_faithful() && cubic_roundings > 0.1 {
            let terms = [&[-0.5], f.best_among(self.knots.tail).p].concat();
            let curve = Pair::from(r).polynomial(&terms, 2) * (Pair::from(r) * r);
            return straight.plus_smaller(curve).normalized();
        }
        f.spend(cubic_roundings);
        let fit = f.fit_among(self.knots.tail, gain, if f.is_faithful() { 0.0 } else { 0.2 });
        let half = r * -0.5;
        let high = half.mul_add(r, straight.high);
        Pair { high, ..straight }
            .plus_tail(half.mul_add(r, straight.high - high))
            .plus_product(Some(r * r * r), r.evaluate(fit))
            .normalized()
    }
}
