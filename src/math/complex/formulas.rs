//! Complex functions of ordinary arguments, in real arithmetic. Each bound holds for both parts.

use smallvec::smallvec;

use crate::float::{Format, MathFn};
use crate::ir::Intrinsic;
use crate::library::ComplexFn;
use crate::math::formula::{Real, Setting, Tier};
use crate::math::functions::{Results, ordinary_exponents, ordinary_sides, sum_of_squares};
use crate::math::numerics::two_to;
use crate::math::pair::Pair;
use crate::math::screen::Span;

const QUICK_QUOTIENT_ULP: f64 = 4.0;

/// Calls a real function, which may be so many ULP off.
pub type RealCall<'a, 'f> = &'a dyn Fn(MathFn, &[Real<'f>], f64) -> Real<'f>;

impl ComplexFn {
    /// The real functions that its formula calls.
    pub fn real_functions(self) -> &'static [MathFn] {
        match self {
            ComplexFn::Abs => &[MathFn::Hypot],
            ComplexFn::Arg => &[MathFn::Atan2],
            ComplexFn::Exp => &[MathFn::Exp, MathFn::Sin, MathFn::Cos],
            ComplexFn::Log => &[MathFn::Log, MathFn::Atan2],
            ComplexFn::Multiply | ComplexFn::Divide | ComplexFn::Sqrt => &[],
        }
    }

    /// The least limit in ULP that its formula keeps.
    pub fn least_bound(self, format: Format) -> f64 {
        match self {
            ComplexFn::Multiply => 0.0,
            ComplexFn::Divide if format == Format::Single => 0.51,
            ComplexFn::Abs | ComplexFn::Arg => 1.0,
            ComplexFn::Divide => 1.5,
            ComplexFn::Log | ComplexFn::Sqrt => 3.0,
            ComplexFn::Exp => 3.5,
        }
    }

    pub fn tier(self, setting: Setting) -> Tier {
        let allows_quick = setting.instructions.has_fma && setting.max_ulp >= QUICK_QUOTIENT_ULP;
        match setting.format {
            _ if self != ComplexFn::Divide || allows_quick => Tier::Quick,
            Format::Single => Tier::Widened,
            _ => Tier::Faithful,
        }
    }

    /// Its largest error. Real calls spend whatever the limit leaves them.
    pub fn bound(self, setting: Setting) -> f64 {
        match self.real_functions() {
            [] if self == ComplexFn::Divide && setting.tier == Tier::Quick => QUICK_QUOTIENT_ULP,
            [] => self.least_bound(setting.format),
            _ => setting.max_ulp,
        }
    }

    pub fn ordinary<'f>(self, parts: &[Real<'f>], call: RealCall<'_, 'f>) -> Results {
        let limit = parts[0].formula.setting.max_ulp;
        let results = match (self, parts) {
            (ComplexFn::Abs, &[x, y]) => {
                return smallvec![call(MathFn::Hypot, &[x, y], limit).value];
            }
            (ComplexFn::Arg, &[x, y]) => {
                return smallvec![call(MathFn::Atan2, &[y, x], limit).value];
            }
            (ComplexFn::Divide, &[a, b, c, d]) if a.formula.setting.tier == Tier::Quick => {
                quick_quotient([a, b], [c, d])
            }
            (ComplexFn::Divide, &[a, b, c, d]) => precise_quotient([a, b], [c, d]),
            (ComplexFn::Exp, &[x, y]) => exp(x, y, call),
            (ComplexFn::Log, &[x, y]) => log(x, y, call),
            (ComplexFn::Sqrt, &[x, y]) => sqrt(x, y),
            _ => unreachable!("the front end multiplies ordinary numbers itself"),
        };
        // LLVM would compute two `float`s in one register, whose other lanes might trap.
        results.map(|part| part.fenced().value).into()
    }
}

/// Requires a divisor, and parts that are zero or so moderate that no product of two, nor its
/// error, leaves the normal numbers.
fn require_moderate(parts: [Real; 4]) {
    let f = parts[0].formula;
    let reach = two_to(f.by_format(40, 200));
    let [a, b, c, d] = parts.map(|part| part.abs().bits());
    let divisor = c.extreme(Intrinsic::UMax, d);
    let most = a.extreme(Intrinsic::UMax, b).extreme(Intrinsic::UMax, divisor);
    // A zero wraps around, to the largest number.
    let least =
        [a, b, c, d].iter().fold(divisor, |least, &it| least.extreme(Intrinsic::UMin, it - 1));
    let moderate = Span::positive(1.0 / reach, reach);
    f.require(&[(most.real(), moderate), (least.real(), moderate)]);
}

/// `a c + b d` by Kahan's method, whose relative error is that of two roundings.
fn dot<'f>([a, b]: [Real<'f>; 2], [c, d]: [Real<'f>; 2]) -> Real<'f> {
    let product = b * d;
    a.mul_add(c, product) - b.mul_add(-d, product)
}

/// `(a + bi) (c - di) / (c^2 + d^2)`. With the smaller square rounded first, the divisor's error is
/// that of one and a half roundings, and `z / z` is 1.
fn quick_quotient<'f>([a, b]: [Real<'f>; 2], [c, d]: [Real<'f>; 2]) -> [Real<'f>; 2] {
    require_moderate([a, b, c, d]);
    let is_steep = c.abs().bits().below(d.abs().bits());
    let ordered = |x, y| [is_steep.select(y, x), is_steep.select(x, y)];
    let [larger, smaller] = ordered(c, d);
    let norm = larger.mul_add(larger, smaller * smaller);
    [dot(ordered(a, b), [larger, smaller]) / norm, dot([b, -a], [c, d]) / norm]
}

/// The same in pairs, or in `double` for `float`s.
fn precise_quotient<'f>([a, b]: [Real<'f>; 2], [c, d]: [Real<'f>; 2]) -> [Real<'f>; 2] {
    let f = a.formula;
    let is_widened = f.setting.tier == Tier::Widened;
    if is_widened {
        let ([_, larger], _) = c.ordered_magnitudes(d);
        f.require(&[(a, Span::FINITE), (b, Span::FINITE), (larger, f.normal_numbers())]);
    } else {
        require_moderate([a, b, c, d]);
    }
    let norm = (Pair::from(c) * c + Pair::from(d) * d).normalized();
    let reciprocal = 1.0 / norm.high;
    [Pair::from(a) * c + Pair::from(b) * d, Pair::from(b) * c + Pair::from(-a) * d].map(|sum| {
        let exact = sum.normalized();
        let rough = exact.high * reciprocal;
        if is_widened {
            return rough;
        }
        let excess = Pair { high: (-rough).residual(norm.high, exact.high), ..exact };
        let refined = excess.plus_product(norm.low, -rough).rounded().mul_add(reciprocal, rough);
        // Only the plain sum has the sign of a zero.
        refined.except(exact.high.equals(0.0), sum.high)
    })
}

fn exp<'f>(x: Real<'f>, y: Real<'f>, call: RealCall<'_, 'f>) -> [Real<'f>; 2] {
    let f = x.formula;
    let point = |limit| [MathFn::Cos, MathFn::Sin].map(|function| call(function, &[y], limit));
    if x.as_constant() == Some(0.0) {
        return point(f.setting.max_ulp);
    }
    f.require(&[(x, ordinary_exponents(f, 1.0)), (y, Span::FINITE)]);
    // In a product, one factor's error in ULP can double.
    let share = (f.setting.max_ulp - 0.5) / 3.0;
    let radius = call(MathFn::Exp, &[x], share);
    point(share).map(|part| radius * part)
}

/// `x^2 + y^2`, where nothing in it leaves the normal numbers that counts.
fn norm<'f>(x: Real<'f>, y: Real<'f>) -> Pair<'f> {
    let f = x.formula;
    let ([shorter, longer], _) = x.ordered_magnitudes(y);
    let [low, high] = ordinary_sides(f);
    f.require(&[(longer, Span::positive(low, high))]);
    sum_of_squares(shorter, longer).normalized()
}

/// `ln |z| = (ln high + low / high) / 2`, from the norm as a pair. Within a few ULP of the unit
/// circle, a pair is too short.
fn log<'f>(x: Real<'f>, y: Real<'f>, call: RealCall<'_, 'f>) -> [Real<'f>; 2] {
    let f = x.formula;
    let limit = f.setting.max_ulp;
    let Pair { high, low } = norm(x, y);
    f.require(&[(high - 1.0, Span::magnitudes(two_to(8 - f.precision()), f64::INFINITY))]);
    // The sum may fall into the binade below, where the logarithm's error counts twice.
    let ln = call(MathFn::Log, &[high], (limit - 0.6) / 2.0);
    let correction = low.expect("the error of a product") / high;
    [(ln + correction) * 0.5, call(MathFn::Atan2, &[y, x], limit)]
}

/// The larger part is `sqrt((|z| + |x|) / 2)`, in which nothing cancels, and gives the smaller.
fn sqrt<'f>(x: Real<'f>, y: Real<'f>) -> [Real<'f>; 2] {
    let larger = ((norm(x, y).high.sqrt() + x.abs()) * 0.5).sqrt();
    let smaller = y.abs() / (larger + larger);
    let is_behind = x.is_negative();
    [is_behind.select(smaller, larger), is_behind.select(larger, smaller).with_sign_of(y)]
}
