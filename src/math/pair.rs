//! Numbers of twice the format's precision, for the steps whose roundings would cost too much.

use std::ops;

use super::formula::{Formula, Real, Test, Tier};
use super::numerics::{Wide, two_to};
use crate::float::Format;

/// `high + low`. In the [widened](Tier::Widened) tier, `high` alone is precise enough.
#[derive(Clone, Copy)]
pub struct Pair<'f> {
    pub high: Real<'f>,
    pub low: Option<Real<'f>>,
}

impl<'f> From<Real<'f>> for Pair<'f> {
    fn from(high: Real<'f>) -> Self {
        Pair { high, low: None }
    }
}

impl Formula<'_> {
    pub fn wide_constant(&self, value: Wide) -> Pair<'_> {
        let (high, low) = value.split(self.precision());
        let pair = Pair::from(self.constant(high));
        if low == 0.0 { pair } else { pair.with_error(|| self.constant(low)) }
    }
}

impl<'f> Pair<'f> {
    fn keeps_errors(self) -> bool {
        self.high.formula.setting.tier != Tier::Widened
    }

    fn with_error(self, error: impl FnOnce() -> Real<'f>) -> Self {
        if self.keeps_errors() { self.plus_tail(error()) } else { self }
    }

    /// Adds a term so small that its rounding hardly counts.
    pub fn plus_tail(self, term: Real<'f>) -> Self {
        if !self.keeps_errors() {
            return (self.high + term).into();
        }
        Pair { low: Some(self.low.map_or(term, |low| low + term)), ..self }
    }

    /// The same for the term `x * factor`, if there is an `x`.
    pub fn plus_product(self, x: Option<Real<'f>>, factor: Real<'f>) -> Self {
        match (x, self.low) {
            (None, _) => self,
            (Some(x), Some(low)) => Pair { low: Some(x.mul_add(factor, low)), ..self },
            (Some(x), None) => self.plus_tail(x * factor),
        }
    }

    pub fn rounded(self) -> Real<'f> {
        self.low.map_or(self.high, |low| self.high + low)
    }

    /// With a `low` below the last place of `high`, as products and quotients need it.
    pub fn normalized(self) -> Self {
        self.low.map_or(self, |low| Pair::from(self.high).plus_smaller(low))
    }

    /// The sum, if `other` is no larger than `self`, or `self` is a multiple of its last place.
    pub fn plus_smaller(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let high = self.high + other.high;
        self.lows_with(other, high).with_error(|| (self.high - high) + other.high)
    }

    fn lows_with(self, other: Self, high: Real<'f>) -> Self {
        let lows = self.low.into_iter().chain(other.low);
        Pair { high, low: lows.reduce(|first, second| first + second) }
    }

    /// Both parts, changed by an exact operation.
    pub fn map(self, exact: impl Fn(Real<'f>) -> Real<'f>) -> Self {
        Pair { high: exact(self.high), low: self.low.map(exact) }
    }

    /// `other` where `case` holds.
    pub fn except(self, case: Test<'f>, other: impl Into<Self>) -> Self {
        let other = other.into();
        let low = |pair: Self| pair.low.unwrap_or(self.high.formula.constant(0.0));
        let has_low = self.low.is_some() || other.low.is_some();
        Pair {
            high: case.select(other.high, self.high),
            low: has_low.then(|| case.select(low(other), low(self))),
        }
    }

    pub fn sqrt(self) -> Self {
        let root = self.high.sqrt();
        Pair::from(root).with_error(|| {
            let excess = Pair { high: (-root).residual(root, self.high), ..self }.rounded();
            excess / (root + root).at_least(two_to(root.formula.min_exponent()))
        })
    }

    /// The root of a positive normal number, to 0.9 ULP. From an estimate, it spares the divider.
    pub fn faithful_sqrt(self) -> Real<'f> {
        let square = self.high;
        let Some(mut reciprocal) = square.rough_reciprocal_root() else {
            return self.rounded().sqrt();
        };
        if square.formula.setting.format == Format::Double {
            let shortfall = (square * reciprocal).mul_add(-reciprocal, 1.0);
            let series = shortfall.mul_add(0.375, 0.5);
            reciprocal = (reciprocal * shortfall).mul_add(series, reciprocal);
        }
        let root = square * reciprocal;
        let excess = Pair { high: root.mul_add(-root, square), ..self }.rounded();
        excess.mul_add(reciprocal * 0.5, root)
    }

    /// A polynomial whose `careful` lowest terms keep their rounding errors.
    pub fn polynomial(self, coefficients: &[f64], careful: usize) -> Self {
        let careful = if self.keeps_errors() { careful.min(coefficients.len() - 1) } else { 0 };
        let (lowest, rest) = coefficients.split_at(careful);
        let step = |sum: Self, &coefficient: &f64| sum * self + coefficient;
        lowest.iter().rev().fold(self.high.polynomial(rest).into(), step)
    }
}

impl ops::Neg for Pair<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(|part| -part)
    }
}

impl ops::Add for Pair<'_> {
    type Output = Self;

    #[expect(clippy::suspicious_arithmetic_impl, reason = "differences find the rounding error")]
    fn add(self, other: Self) -> Self {
        let high = self.high + other.high;
        self.lows_with(other, high).with_error(|| {
            let share = high - self.high;
            (self.high - (high - share)) + (other.high - share)
        })
    }
}

impl ops::Mul for Pair<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let high = self.high * other.high;
        Pair::from(high)
            .with_error(|| self.high.residual(other.high, -high))
            .plus_product(self.low, other.high)
            .plus_product(other.low, self.high)
    }
}

impl ops::Div for Pair<'_> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let high = self.high / other.high;
        Pair::from(high).with_error(|| {
            let excess = Pair { high: (-high).residual(other.high, self.high), ..self };
            excess.plus_product(other.low, -high).rounded() / other.high
        })
    }
}

macro_rules! mixed_operators {
    ($($name:ident $method:ident),*) => {$(
        impl<'f> ops::$name<Real<'f>> for Pair<'f> {
            type Output = Self;

            fn $method(self, other: Real<'f>) -> Self {
                ops::$name::$method(self, Pair::from(other))
            }
        }

        impl ops::$name<f64> for Pair<'_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                ops::$name::$method(self, self.high.formula.constant(other))
            }
        }

        impl ops::$name<Wide> for Pair<'_> {
            type Output = Self;

            fn $method(self, other: Wide) -> Self {
                ops::$name::$method(self, self.high.formula.wide_constant(other))
            }
        }
    )*};
}

mixed_operators!(Add add, Mul mul, Div div);
