//! The techniques that the functions share: polynomials, exact products and exponent fields.

use super::formula::{Bits, Formula, Operand, Real};
use super::interval::Interval;
use crate::float::{Float, Format, Round};

/// The approximation `P / Q`, and the largest error in ULP that it causes before any rounding.
pub struct Fit {
    pub ulp: f64,
    /// Lowest power first.
    pub p: &'static [f64],
    /// Just 1, for a polynomial.
    pub q: &'static [f64],
}

/// Ever longer approximations of one function.
pub struct Fits {
    pub single: &'static [Fit],
    pub double: &'static [Fit],
}

/// A constant of twice a double's precision.
#[derive(Clone, Copy, Debug)]
pub struct Wide {
    pub high: f64,
    pub low: f64,
}

impl Wide {
    pub const ONE: Wide = Wide { high: 1.0, low: 0.0 };

    pub fn times(self, factor: f64) -> Wide {
        let high = self.high * factor;
        Wide { high, low: self.high.mul_add(factor, -high) + self.low * factor }
    }

    pub fn over(self, divisor: f64) -> Wide {
        let high = self.high / divisor;
        Wide { high, low: (high.mul_add(-divisor, self.high) + self.low) / divisor }
    }

    /// Its first `bits` bits, and the rest.
    pub fn split(self, bits: i64) -> (f64, f64) {
        let dropped = i64::from(f64::MANTISSA_DIGITS) - bits;
        let half = (1 << dropped) >> 1;
        let head = f64::from_bits((self.high.to_bits() + half) >> dropped << dropped);
        (head, (self.high - head) + self.low)
    }
}

pub fn two_to(exponent: i64) -> f64 {
    Float::one(Format::Double).scale(exponent as i32, Round::TowardZero).to_f64()
}

impl Formula {
    /// One thing for `float`, another for `double`.
    pub fn by_format<T>(&self, single: T, double: T) -> T {
        if self.setting.format == Format::Single { single } else { double }
    }

    pub fn by_fma<T>(&self, with: T, without: T) -> T {
        if self.setting.has_fma { with } else { without }
    }

    pub fn precision(&self) -> i64 {
        self.setting.format.precision().into()
    }

    /// Where the exponent field starts.
    pub fn fraction_bits(&self) -> i64 {
        self.precision() - 1
    }

    pub fn sign_bit(&self) -> i64 {
        i64::from(self.setting.format.bits()) - 1
    }

    /// The largest exponent, which is also the exponent field's bias.
    pub fn max_exponent(&self) -> i64 {
        self.setting.format.max_exponent().into()
    }

    pub fn min_exponent(&self) -> i64 {
        self.setting.format.min_exponent().into()
    }

    /// Adding this rounds a small number to an integer, which then is the sum's low bits.
    pub fn shifter(&self) -> f64 {
        1.5 * two_to(self.fraction_bits())
    }

    /// Accounts for an algorithm's own roundings, by their measured worst case.
    pub fn rounds_by(&self, with_fma: f64, without: f64) {
        self.spend(self.by_fma(with_fma, without));
    }

    /// The error that the bound still allows.
    pub fn slack(&self) -> f64 {
        self.setting.max_ulp - self.bound()
    }

    /// Pays for the shortest fit that `share` of the slack allows, or else for the best. `gain` is
    /// the factor by which its error grows on the way to the result.
    pub fn fit_sharing(&self, fits: &Fits, gain: f64, share: f64) -> &'static Fit {
        let fits = self.by_format(fits.single, fits.double);
        let affordable = fits.iter().find(|fit| gain * fit.ulp <= share * self.slack());
        let fit = affordable.unwrap_or(&fits[fits.len() - 1]);
        self.spend(gain * fit.ulp);
        fit
    }

    /// For an algorithm's last polynomial, which may use all the slack.
    pub fn fit(&self, fits: &Fits, gain: f64) -> &'static Fit {
        self.fit_sharing(fits, gain, 1.0)
    }
}

/// A polynomial with more terms is cut into even and odd halves, which run side by side.
const LONGEST_CHAIN: usize = 10;
/// The lowest terms cause most of the rounding error, and stay in Horner's order.
const CAREFUL_TERMS: usize = 2;

impl<'f> Real<'f> {
    pub fn evaluate(self, fit: &Fit) -> Self {
        let numerator = self.polynomial(fit.p);
        if fit.q.len() == 1 { numerator } else { numerator / self.polynomial(fit.q) }
    }

    pub fn polynomial(self, coefficients: &[f64]) -> Self {
        let step = |sum: Self, &coefficient: &f64| sum.mul_add(self, coefficient);
        if coefficients.len() <= LONGEST_CHAIN {
            let (&last, rest) = coefficients.split_last().expect("a coefficient");
            return rest.iter().rev().fold(self.formula.constant(last), step);
        }
        let (lowest, rest) = coefficients.split_at(CAREFUL_TERMS);
        let square = self * self;
        let [even, odd] = [0, 1].map(|first| {
            let half: Vec<f64> = rest[first..].iter().copied().step_by(2).collect();
            square.polynomial(&half)
        });
        lowest.iter().rev().fold(odd.mul_add(self, even), step)
    }

    /// `self + self^3 fit(square)`.
    pub fn odd_series(self, square: Self, fit: &Fit) -> Self {
        square.evaluate(fit).mul_add(self * square, self)
    }

    /// `self * factor + addend` where the two nearly cancel, so that the product's every bit
    /// counts. Without FMA, it sums the exact products of halves.
    pub fn residual(self, factor: impl Operand<'f, Self>, addend: Self) -> Self {
        if self.formula.setting.has_fma {
            return self.mul_add(factor, addend);
        }
        let (left, right) = (self.halves(), factor.within(self.formula).halves());
        let products = left.iter().flat_map(|&x| right.iter().map(move |&y| x * y));
        products.fold(addend, |sum, product| sum + product)
    }

    /// One or two numbers of half the precision, whose sum is `self`.
    fn halves(self) -> Vec<Self> {
        let f = self.formula;
        if let Some(value) = self.range.constant() {
            let (head, tail) = Wide { high: value, low: 0.0 }.split(f.precision() / 2);
            let parts = [head].into_iter().chain((tail != 0.0).then_some(tail));
            return parts.map(|part| f.constant(part)).collect();
        }
        let head = self.upper_half();
        vec![head, self - head]
    }

    /// Cut to so few bits that the product of two such numbers is exact.
    pub fn upper_half(self) -> Self {
        let precision = self.formula.precision();
        (self.bits() & (-1 << (precision - precision / 2))).real()
    }

    /// `self * factor - whole`, for the integer `whole` that is nearest to that product.
    pub fn fraction_of_product(self, factor: Wide, whole: Self) -> Self {
        let f = self.formula;
        let (head, tail) = factor.split(f.by_fma(f.precision(), f.precision() / 2));
        let exact = head.abs() == 1.0;
        let rough = if exact { self * head - whole } else { self.residual(head, -whole) };
        if tail == 0.0 { rough } else { self.mul_add(tail, rough) }
    }

    /// `2^(self + offset)`, for an integer that gives a normal result.
    pub fn power_of_two(self, offset: i64) -> Self {
        let f = self.formula;
        let biased = self + (f.shifter() + (f.max_exponent() + offset) as f64);
        (biased.bits() << f.fraction_bits()).real()
    }

    /// The encoding of a magnitude in a format without subnormals, and that format's bias.
    pub fn normalized_bits(self) -> (Bits<'f>, i64) {
        let f = self.formula;
        let smallest = two_to(f.min_exponent());
        if self.range.low >= smallest || !f.setting.meets_subnormals {
            return (self.bits(), f.max_exponent());
        }
        // One of the two terms is always constant.
        let raised = self.at_most(smallest) * two_to(f.precision());
        (raised.bits() + self.at_least(smallest).bits(), f.max_exponent() + f.precision() + 1)
    }

    /// `self`, but `x` where that is a zero whose sign counts.
    pub fn keeping_zero(self, x: Self) -> Self {
        let counts = self.formula.setting.signed_zeros && x.range.low.is_sign_negative();
        if counts { x.equals(0.0).select(x, self) } else { self }
    }
}

/// An integer `n`, held so that multiplying by `2^n` is cheap and underflows gradually.
#[derive(Clone, Copy)]
pub struct Exponent<'f> {
    pub n: Real<'f>,
    /// Its low bits are `n` plus the offset that `scaling` needs.
    biased: Bits<'f>,
    scaling: Scaling,
}

#[derive(Clone, Copy)]
enum Scaling {
    /// Adds `n + lift` to the exponent field, and then multiplies by `2^-lift`.
    Add { lift: i64 },
    /// Multiplies by `2^(n + lift)`, which keeps a NaN, and then by `2^-lift`.
    Multiply { lift: i64 },
    /// Multiplies by two halves, when `n` has more values than the field.
    Halves,
}

impl<'f> Exponent<'f> {
    /// The integer nearest to `x * factor`, a product within `span`. It will scale by `2^(n + shift)`.
    pub fn nearest(x: Real<'f>, factor: f64, span: Interval, shift: i64) -> Self {
        let f = x.formula;
        let span = span.map(|end| end + shift as f64);
        let least_lift = f.min_exponent() + 1 - span.low.floor() as i64;
        let most_lift = f.max_exponent() - span.high.ceil() as i64;
        let lift = least_lift.max(0).min(most_lift);
        let (scaling, offset) = match span.nan {
            _ if least_lift > most_lift => (Scaling::Halves, 2 * f.max_exponent()),
            true => (Scaling::Multiply { lift }, lift + f.max_exponent()),
            false => (Scaling::Add { lift }, lift),
        };
        let shifter = f.shifter() + (offset + shift) as f64;
        let sum = x.mul_add(factor, shifter);
        Exponent { n: sum - shifter, biased: sum.bits(), scaling }
    }

    /// `value * 2^n`, for a value between 1/2 and 2.
    pub fn scale(self, value: Real<'f>) -> Real<'f> {
        let position = value.formula.fraction_bits();
        let field = self.biased << position;
        let (lifted, lift) = match self.scaling {
            Scaling::Add { lift } => ((value.bits() + field).real(), lift),
            Scaling::Multiply { lift } => (value * field.real(), lift),
            Scaling::Halves => {
                let half = (self.biased >> 1) << position;
                return value * half.real() * (field - half).real();
            }
        };
        if lift == 0 { lifted } else { lifted * two_to(-lift) }
    }
}
