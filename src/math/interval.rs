//! Bounds on the values inside a formula, by which it drops the cases that cannot occur.

use std::ops;

use crate::analysis::Facts;
use crate::float::{Class, FloatPredicate};

/// The numbers from `low` to `high`, and perhaps NaN. -0 comes before +0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    pub nan: bool,
}

impl Interval {
    pub const ANY: Interval = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY, nan: true };

    pub fn point(value: f64) -> Interval {
        Interval::spanning([value], false)
    }

    fn spanning<const N: usize>(ends: [f64; N], nan: bool) -> Interval {
        if ends.iter().any(|end| end.is_nan()) {
            return Interval::ANY;
        }
        let mut sorted = ends;
        sorted.sort_by(f64::total_cmp);
        Interval { low: sorted[0], high: sorted[N - 1], nan }
    }

    /// The one number that it holds.
    pub fn constant(self) -> Option<f64> {
        (self.low.to_bits() == self.high.to_bits() && !self.nan).then_some(self.low)
    }

    /// The largest magnitude.
    pub fn reach(self) -> f64 {
        self.high.max(-self.low)
    }

    /// The image under a monotonic function.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Interval {
        Interval::spanning([function(self.low), function(self.high)], self.nan)
    }

    pub fn clamped(self, low: f64, high: f64) -> Interval {
        self.map(|end| end.clamp(low, high))
    }

    pub fn union(self, other: Interval) -> Interval {
        Interval::spanning([self.low, self.high, other.low, other.high], self.nan || other.nan)
    }

    pub fn reaching(self, value: f64) -> Interval {
        self.union(Interval::point(value))
    }

    pub fn magnitude(self) -> Interval {
        let ends = self.map(f64::abs);
        if self.holds_zero() { ends.reaching(0.0) } else { ends }
    }

    fn holds_zero(self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }

    /// The result of comparing any member with any of `other`, if it is always the same.
    pub fn decides(self, predicate: FloatPredicate, other: Interval) -> Option<bool> {
        let cases = [
            (self.low < other.high, FloatPredicate::LESS),
            (self.high > other.low, FloatPredicate::GREATER),
            (self.low <= other.high && other.low <= self.high, FloatPredicate::EQUAL),
            (self.nan || other.nan, FloatPredicate::UNORDERED),
        ];
        let possible: u8 = cases.iter().filter(|case| case.0).map(|case| case.1).sum();
        let accepted = possible & predicate.outcomes();
        (accepted == 0 || accepted == possible).then_some(accepted != 0)
    }
}

impl From<Facts> for Interval {
    fn from(facts: Facts) -> Interval {
        if facts.low > facts.high {
            return Interval::ANY;
        }
        let low_zero = if facts.may_be(Class::NEG_ZERO) { -0.0 } else { 0.0 };
        let low = if facts.low == 0.0 { low_zero } else { facts.low };
        Interval { low, high: facts.high + 0.0, nan: facts.may_be(Class::NAN) }
    }
}

impl ops::Neg for Interval {
    type Output = Interval;

    fn neg(self) -> Interval {
        self.map(|end| -end)
    }
}

impl ops::Add for Interval {
    type Output = Interval;

    fn add(self, other: Interval) -> Interval {
        let (Interval { low: a, high: b, .. }, Interval { low: c, high: d, .. }) = (self, other);
        Interval::spanning([a + c, a + d, b + c, b + d], self.nan || other.nan)
    }
}

impl ops::Mul for Interval {
    type Output = Interval;

    fn mul(self, other: Interval) -> Interval {
        let (Interval { low: a, high: b, .. }, Interval { low: c, high: d, .. }) = (self, other);
        let invalid = |x: Interval, y: Interval| x.nan || x.holds_zero() && y.reach().is_infinite();
        let nan = invalid(self, other) || invalid(other, self);
        Interval::spanning([a * c, a * d, b * c, b * d], nan)
    }
}
