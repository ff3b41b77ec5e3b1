//! The techniques that the functions share: polynomials, exact products and exponent fields.

use super::formula::{Bits, Formula, Operand, Real, Test, Tier};
use super::screen::Span;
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

impl Formula<'_> {
    /// One thing for `float`, another for `double`.
    pub fn by_format<T>(&self, single: T, double: T) -> T {
        if self.setting.format == Format::Single { single } else { double }
    }

    pub fn by_fma<T>(&self, with: T, without: T) -> T {
        if self.setting.instructions.has_fma { with } else { without }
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

    pub fn is_faithful(&self) -> bool {
        self.setting.tier == Tier::Faithful
    }

    /// The positive numbers that are neither subnormal nor in the last binade.
    pub fn normal_numbers(&self) -> Span {
        Span::positive(two_to(self.min_exponent()), two_to(self.max_exponent()))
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
        self.fit_among(self.by_format(fits.single, fits.double), gain, share)
    }

    pub fn fit_among(&self, fits: &'static [Fit], gain: f64, share: f64) -> &'static Fit {
        let affordable = fits.iter().find(|fit| gain * fit.ulp <= share * self.slack());
        let fit = affordable.unwrap_or(&fits[fits.len() - 1]);
        self.spend(gain * fit.ulp);
        fit
    }

    /// For an algorithm's last polynomial, which may use all the slack.
    pub fn fit(&self, fits: &Fits, gain: f64) -> &'static Fit {
        self.fit_sharing(fits, gain, 1.0)
    }

    /// For code that is faithful whatever the bound, and counts the fit among its roundings.
    pub fn best_fit(&self, fits: &Fits) -> &'static Fit {
        self.best_among(self.by_format(fits.single, fits.double))
    }

    pub fn best_among(&self, fits: &'static [Fit]) -> &'static Fit {
        if self.setting.tier == Tier::Widened {
            return self.fit_among(fits, 1.0, 0.4);
        }
        fits.last().expect("a fit for this format")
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
        let constants: Vec<Self> = coefficients.iter().map(|&c| self.formula.constant(c)).collect();
        self.polynomial_of(&constants)
    }

    pub fn polynomial_of(self, coefficients: &[Self]) -> Self {
        let step = |sum: Self, &coefficient: &Self| sum.mul_add(self, coefficient);
        let (&last, rest) = coefficients.split_last().expect("a coefficient");
        if self.formula.setting.favours_latency && coefficients.len() > 4 {
            return step(self.tree(&coefficients[1..]), &coefficients[0]);
        }
        if coefficients.len() <= LONGEST_CHAIN {
            return rest.iter().rev().fold(last, step);
        }
        let (lowest, rest) = coefficients.split_at(CAREFUL_TERMS);
        let square = self * self;
        let [even, odd] = [0, 1].map(|first| {
            let half: Vec<Self> = rest[first..].iter().copied().step_by(2).collect();
            square.polynomial_of(&half)
        });
        lowest.iter().rev().fold(odd.mul_add(self, even), step)
    }

    /// Estrin's scheme.
    pub fn tree(self, coefficients: &[Self]) -> Self {
        let mut terms = coefficients.to_vec();
        let mut power = self;
        loop {
            let join = |pair: &[Self]| pair.get(1).map_or(pair[0], |x| x.mul_add(power, pair[0]));
            terms = terms.chunks(2).map(join).collect();
            if let [sum] = terms[..] {
                return sum;
            }
            power = power * power;
        }
    }

    /// `self + self^3 fit(square)`.
    pub fn odd_series(self, square: Self, fit: &Fit) -> Self {
        square.evaluate(fit).mul_add(self * square, self)
    }

    /// `self^3`, but +0 for either zero. Its product with a negative number is then -0, and adding
    /// that keeps the sign of a zero.
    pub fn unsigned_zero_cube(self, square: Self) -> Self {
        self.mul_add(square, 0.0)
    }

    /// `self * factor + addend` where the two nearly cancel, so that the product's every bit
    /// counts. Without FMA, it sums the exact products of halves.
    pub fn residual(self, factor: impl Operand<Self>, addend: Self) -> Self {
        if self.formula.setting.instructions.has_fma {
            return self.mul_add(factor, addend);
        }
        let left = self.halves();
        let right = factor.like(self).halves();
        let products = left.iter().flat_map(|&x| right.iter().map(move |&y| x * y));
        products.fold(addend, |sum, product| sum + product)
    }

    /// One or two numbers of half the precision, whose sum is `self`.
    pub fn halves(self) -> Vec<Self> {
        let f = self.formula;
        if let Some(value) = self.as_constant() {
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

    /// `x` where that is so small that an odd function equals it. There, the tails of pairs would
    /// underflow.
    pub fn unless_tiny(self, x: Self) -> Self {
        self.except(x.abs().below(two_to(-self.formula.precision() - 2)), x)
    }

    /// For a result that has the sign of `x`, but may have lost that of a zero.
    pub fn keeping_zero(self, x: Self) -> Self {
        (self.bits() | x.sign()).real()
    }

    /// The two magnitudes in order, a NaN being the largest, and whether `self` has the larger.
    pub fn ordered_magnitudes(self, other: Self) -> ([Self; 2], Test<'f>) {
        let [first, second] = [self, other].map(|x| x.abs().bits());
        let is_larger = second.below(first);
        let ordered = [is_larger.select_bits(second, first), is_larger.select_bits(first, second)];
        (ordered.map(Bits::real), is_larger)
    }
}

/// A small whole number, both as a value and in the low bits of an integer.
#[derive(Clone, Copy)]
pub struct Whole<'f> {
    pub value: Real<'f>,
    pub bits: Bits<'f>,
}

impl<'f> Whole<'f> {
    /// The one nearest to `x * factor`.
    pub fn nearest(x: Real<'f>, factor: f64) -> Self {
        Whole::nearest_with_offset(x, factor, 0)
    }

    /// The same, with `offset` added to its bits alone.
    pub fn nearest_with_offset(x: Real<'f>, factor: f64, offset: i64) -> Self {
        let shifter = x.formula.shifter() + offset as f64;
        let sum = if factor == 1.0 { x + shifter } else { x.mul_add(factor, shifter) };
        Whole { value: sum - shifter, bits: sum.bits() }
    }

    /// The multiple of `2^-bits` that is nearest to `x * factor`, and an integer that ends with the
    /// bits of its fraction. It scales by the whole number below it.
    pub fn nearest_fraction(x: Real<'f>, factor: f64, bits: i64) -> (Self, Bits<'f>) {
        let shifter = x.formula.shifter() / two_to(bits);
        let sum = if factor == 1.0 { x + shifter } else { x.mul_add(factor, shifter) };
        (Whole { value: sum - shifter, bits: sum.bits() >> bits }, sum.bits())
    }

    /// Its bits, moved to the exponent field.
    pub fn field(self) -> Bits<'f> {
        self.bits << self.value.formula.fraction_bits()
    }

    /// `x * 2^(self + shift)` in two halves, so that it can overflow, or underflow gradually.
    pub fn scale_far(self, x: Real<'f>, shift: i64) -> Real<'f> {
        let f = x.formula;
        let biased = self.bits + (shift + 2 * f.max_exponent());
        let half = (biased >> 1) << f.fraction_bits();
        x * half.real() * ((biased << f.fraction_bits()) - half).real()
    }
}
