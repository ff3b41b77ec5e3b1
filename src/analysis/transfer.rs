//! From facts about operands to facts about a result, with subnormals kept and no flags.
//!
//! An operation that is monotonic within each class needs no table written by hand: its results
//! lie between those at the classes' ends, which soft float computes.

use std::sync::OnceLock;

use strum::EnumCount;

use super::IntFacts;
use super::facts::{Facts, limits};
use crate::float::{Class, Float, Format, MathFn, Number, Round};
use crate::ir::Op;

const NEAREST: Round = Round::NearestTiesToEven;
const FORMATS: usize = Format::Quad as usize + 1;
/// What a library's function may be off by.
const LIBRARY_ULPS: f64 = 32.0;

/// For each class of number, from -inf to +inf.
type PerClass<T> = [T; 8];

/// The least and the greatest value of each class.
fn ends(format: Format) -> PerClass<[Float; 2]> {
    let zero = Float::zero(format);
    let normal = Float::smallest_normal(format);
    let infinity = Float::infinity(format);
    let positive = [
        [zero; 2],
        [zero.next_up(), normal.next_down()],
        [normal, Float::largest(format)],
        [infinity; 2],
    ];
    std::array::from_fn(|index| {
        if index < 4 { positive[3 - index].map(Float::negated) } else { positive[index - 4] }
    })
}

/// Every class from the least of `results` to the greatest.
fn span(results: &[Option<Float>]) -> Class {
    let classes: Class =
        results.iter().map(|result| result.map_or(Class::all(), Float::class)).collect();
    match classes.bits() {
        _ if Class::NAN.contains(classes) => Class::NAN,
        _ if classes.intersects(Class::NAN) => Class::all(),
        bits => Class::from_bits_truncate((2 << bits.ilog2()) - (1 << bits.trailing_zeros())),
    }
}

/// What `table` gives for any class of number in `classes`.
#[inline]
fn look_up<T>(table: &PerClass<T>, classes: Class, cell: impl Fn(&T) -> Class) -> Class {
    let is_wanted = |index: &usize| classes.bits() & 4 << index != 0;
    (0..table.len()).filter(is_wanted).fold(Class::empty(), |all, index| all | cell(&table[index]))
}

fn nan_if(condition: bool) -> Class {
    if condition { Class::NAN } else { Class::empty() }
}

/// Facts with these real bounds, moved apart by `ulps` of rounding error.
fn bounded(classes: Class, corners: &[f64], format: Format, ulps: f64) -> Facts {
    if corners.iter().any(|corner| corner.is_nan()) {
        return Facts::of_classes(classes);
    }
    let (tiny, largest) = limits(format);
    let unit = ulps / (1u64 << (format.precision().min(53) - 2)) as f64;
    let above = |corners: &mut dyn Iterator<Item = f64>| {
        let bound = corners.fold(f64::MIN, f64::max);
        let moved = bound + (bound.abs() + tiny) * unit;
        if moved > largest { f64::INFINITY } else { moved.max(-largest) }
    };
    let low = -above(&mut corners.iter().map(|corner| -corner));
    let high = above(&mut corners.iter().copied());
    Facts::of_classes(classes).within(low, high)
}

/// `fadd`, `fsub`, `fmul`, `fdiv` or `frem`.
pub fn arithmetic(op: Op, x: Facts, y: Facts, format: Format) -> Facts {
    static TABLES: [[OnceLock<PerClass<PerClass<Class>>>; FORMATS]; 3] =
        [const { [const { OnceLock::new() }; FORMATS] }; 3];
    type Exact = fn(Float, Float, Round) -> crate::float::Rounded;
    let (index, exact, real): (usize, Exact, fn(f64, f64) -> f64) = match op {
        Op::FAdd => (0, Float::add, |x, y| x + y),
        Op::FMul => (1, Float::mul, |x, y| x * y),
        Op::FDiv => (2, Float::div, |x, y| x / y),
        Op::FSub => return arithmetic(Op::FAdd, x, y.negated(), format),
        _ => return remainder(x, y),
    };
    let table = TABLES[index][format as usize].get_or_init(|| {
        let cell = |[a, b]: [Float; 2], [c, d]: [Float; 2]| {
            let classes = span(
                &[(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| Some(exact(x, y, NEAREST).value)),
            );
            // Cancellation gives +0.
            if op == Op::FAdd && classes != Class::NEG_ZERO {
                classes - Class::NEG_ZERO
            } else {
                classes
            }
        };
        ends(format).map(|left| ends(format).map(|right| cell(left, right)))
    });
    let numbers = look_up(table, x.classes, |row| look_up(row, y.classes, |&cell| cell));
    let classes = numbers | nan_if(x.may_be(Class::NAN) || y.may_be(Class::NAN));
    if op == Op::FDiv && y.low <= 0.0 && y.high >= 0.0 {
        return Facts::of_classes(classes);
    }
    let corners =
        [real(x.low, y.low), real(x.low, y.high), real(x.high, y.low), real(x.high, y.high)];
    let used = if op == Op::FAdd { &[corners[0], corners[3]][..] } else { &corners };
    // `!fpmath` and `arcp` let a division be a few ULP off.
    let facts = bounded(classes, used, format, if op == Op::FDiv { 4.0 } else { 1.0 });
    Facts { integral: op != Op::FDiv && x.integral && y.integral, ..facts }
}

/// `x * x`.
pub fn square(x: Facts, format: Format) -> Facts {
    let mut product = arithmetic(Op::FMul, x.abs(), x.abs(), format);
    product.classes.set(Class::NAN, x.may_be(Class::NAN));
    product
}

fn remainder(x: Facts, y: Facts) -> Facts {
    let nan = nan_if(x.may_be(Class::NAN | Class::INF) || y.may_be(Class::NAN | Class::ZERO));
    let bound = x.magnitude().min(y.magnitude());
    Facts::of_classes(signs_of(x) & Class::FINITE | nan).within(-bound, bound)
}

/// All the numbers that have a sign which `x` may have.
fn signs_of(x: Facts) -> Class {
    [Class::NEGATIVE, Class::POSITIVE].into_iter().filter(|&side| x.may_be(side)).collect()
}

/// `fpext` or `fptrunc`.
pub fn convert(x: Facts, from: Format, to: Format) -> Facts {
    static TABLES: [[OnceLock<PerClass<Class>>; FORMATS]; FORMATS] =
        [const { [const { OnceLock::new() }; FORMATS] }; FORMATS];
    let table = TABLES[from as usize][to as usize].get_or_init(|| {
        ends(from).map(|ends| span(&ends.map(|end| Some(end.convert(to, NEAREST).value))))
    });
    let classes = look_up(table, x.classes, |&cell| cell) | nan_if(x.may_be(Class::NAN));
    let facts = if to.holds(from) {
        Facts::of_classes(classes).within(x.low, x.high)
    } else {
        bounded(classes, &[x.low, x.high], to, 1.0)
    };
    Facts { integral: x.integral, ..facts }
}

/// `sitofp` or `uitofp`.
pub fn from_integer(n: IntFacts, signed: bool, format: Format) -> Facts {
    let (low, high) = if signed {
        let (low, high) = n.signed_range();
        (Float::from_i128(format, low, NEAREST), Float::from_i128(format, high, NEAREST))
    } else {
        let (low, high) = n.unsigned_range();
        (Float::from_u128(format, low, NEAREST), Float::from_u128(format, high, NEAREST))
    };
    let classes = span(&[Some(low.value), Some(high.value)]) - Class::NEG_ZERO - Class::SUBNORMAL;
    let classes = if n.is_nonzero() { classes - Class::ZERO } else { classes };
    Facts {
        classes,
        integral: true,
        ..Facts::of_constant(low.value).union(Facts::of_constant(high.value))
    }
}

/// The classes of a function that is monotonic within each class.
fn monotonic(function: MathFn, x: Facts, format: Format) -> Class {
    static TABLES: [[OnceLock<PerClass<Class>>; FORMATS]; MathFn::COUNT] =
        [const { [const { OnceLock::new() }; FORMATS] }; MathFn::COUNT];
    let table = TABLES[function as usize][format as usize].get_or_init(|| {
        ends(format).map(|ends| {
            let mut classes =
                span(&ends.map(|end| function.evaluate(&[Number::Float(end)])?.value.float()));
            // A library that is an ULP off may cross from one class into the next.
            if ends[0] != ends[1] && !function.is_exact() && classes != Class::NAN {
                let tiny = Class::from_bits_retain(0b111 << 6);
                let near_zero = |side: Class| {
                    classes.intersects(side - Class::ZERO)
                        && (classes.intersects(side & Class::SUBNORMAL)
                            || !is_far_from_zero(function))
                };
                classes |=
                    [tiny, tiny.negated()].into_iter().filter(|&side| near_zero(side)).collect();
            }
            classes
        })
    });
    look_up(table, x.classes, |&cell| cell) | nan_if(x.may_be(Class::NAN))
}

/// Whether a normal result at the end of a class is nowhere near the subnormals.
fn is_far_from_zero(function: MathFn) -> bool {
    use MathFn::*;
    matches!(function, Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Cbrt | Rsqrt | Cosh)
}

/// A function of floats. Integer arguments are unknown, and left out of `arguments`.
pub fn math(function: MathFn, arguments: &[Facts], format: Format) -> Facts {
    use MathFn::*;
    let x = arguments[0];
    let y = arguments[arguments.len().min(2) - 1];
    let any_nan = nan_if(arguments.iter().any(|argument| argument.may_be(Class::NAN)));
    let nan_unless = |is_in_domain: bool| any_nan | nan_if(!is_in_domain);
    let increasing = |bound: fn(f64, bool) -> f64| {
        bounded(
            monotonic(function, x, format),
            &[bound(x.low, false), bound(x.high, true)],
            format,
            LIBRARY_ULPS,
        )
    };
    let between =
        |classes: Class, low: f64, high: f64| Facts::of_classes(classes).within(low, high);
    // A vector library's sine goes past 1.
    let roughly = |classes: Class, low: f64, high: f64| {
        let slack = 1.0 + LIBRARY_ULPS / (1u64 << (format.precision().min(53) - 1)) as f64;
        between(classes, low * slack, high * slack)
    };
    match function {
        Fabs => x.abs(),
        Copysign => match y.sign() {
            Some(false) => x.abs(),
            Some(true) => x.abs().negated(),
            None => x.abs().union(x.abs().negated()),
        },
        Canonicalize => Facts {
            classes: (x.classes - Class::NAN) | (any_nan & Class::QNAN),
            nan_sign: None,
            ..x
        },
        Floor | Ceil | Trunc | Round | Roundeven | Rint | Nearbyint => {
            let classes = monotonic(function, x, format) - Class::SUBNORMAL;
            Facts { integral: true, ..between(classes, x.low.floor(), x.high.ceil()) }
        }
        Fmin | Fmax | Minimum | Maximum | Minimumnum | Maximumnum => extremum(function, x, y),
        Fma | Fmuladd => fused(arithmetic(Op::FMul, x, y, format), arguments[2], format),
        Fmod => remainder(x, y),
        Ldexp => {
            let scaled = signs_of(x.without(Class::ZERO | Class::INF));
            Facts::of_classes(x.classes | scaled | any_nan)
        }
        Sqrt => increasing(|x, _| x.max(0.0).sqrt()),
        Exp => increasing(|x, upper| power_of_two(x * std::f64::consts::LOG2_E, upper)),
        Exp2 => increasing(power_of_two),
        Exp10 => increasing(|x, upper| power_of_two(x * std::f64::consts::LOG2_10, upper)),
        Log | Log2 | Log10 => {
            // Next to 1 a logarithm is about an ULP of 1, which only half has as a subnormal.
            let classes = monotonic(function, x, format)
                - if format == Format::Half {
                    Class::empty()
                } else {
                    Class::SUBNORMAL | Class::NEG_ZERO
                };
            let bound = f64::from(format.max_exponent()) + f64::from(format.precision());
            let low = if x.low >= 1.0 {
                0.0
            } else if x.may_be(Class::ZERO) {
                f64::NEG_INFINITY
            } else {
                -bound
            };
            between(
                classes,
                low,
                if x.high <= 1.0 {
                    0.0
                } else if x.may_be(Class::POS_INF) {
                    f64::INFINITY
                } else {
                    bound
                },
            )
        }
        Cbrt | Rsqrt | Sinh | Cosh | Asinh | Expm1 => {
            Facts::of_classes(monotonic(function, x, format))
        }
        Tanh | Erf => roughly(monotonic(function, x, format), -1.0, 1.0),
        Atan => between(monotonic(function, x, format), -1.6, 1.6),
        Erfc => roughly(Class::POSITIVE | any_nan, 0.0, 2.0),
        Sin | Cos | Sinpi | Cospi => {
            roughly(Class::FINITE | nan_unless(x.never(Class::INF)), -1.0, 1.0)
        }
        Tan => Facts::of_classes(!Class::NAN | nan_unless(x.never(Class::INF))),
        Asin => between(signs_of(x) | nan_unless(x.magnitude() <= 1.0), -1.6, 1.6),
        Acos => between(Class::POSITIVE | nan_unless(x.magnitude() <= 1.0), 0.0, 3.2),
        Atan2 => between(signs_of(x) | any_nan, -3.2, 3.2),
        Hypot | Fdim => Facts::of_classes(Class::POSITIVE | any_nan),
        Pow => {
            let signs = if x.never(Class::NEGATIVE) { Class::POSITIVE } else { !Class::NAN };
            Facts::of_classes(signs | nan_unless(x.never(Class::BELOW_ZERO) || y.integral))
        }
        Powi | Pown => Facts::of_classes(Class::POSITIVE | signs_of(x) | any_nan),
        Powr => Facts::of_classes(Class::POSITIVE | Class::NAN),
        _ => Facts::UNKNOWN,
    }
}

/// A power of two below or above 2^x. The host's `exp2` would make the output depend on the host.
fn power_of_two(x: f64, upper: bool) -> f64 {
    let exponent = if upper { (x + 0.001).ceil() } else { (x - 0.001).floor() };
    match exponent {
        ..-1022.0 => f64::from(u8::from(upper)) * f64::MIN_POSITIVE,
        1024.0.. => {
            if upper {
                f64::INFINITY
            } else {
                f64::MAX
            }
        }
        _ => f64::from_bits(((exponent + 1023.0) as u64) << 52),
    }
}

/// `product + addend`, where the product may or may not have been rounded.
pub fn fused(mut product: Facts, addend: Facts, format: Format) -> Facts {
    // A product that would overflow or underflow is still finite and not zero inside an `fma`.
    let extremes = product.classes & (Class::INF | Class::ZERO);
    product.classes |= signs_of(Facts::of_classes(extremes)) & (Class::NORMAL | Class::SUBNORMAL);
    let mut sum = arithmetic(Op::FAdd, product, addend, format);
    if product.may_be(Class::NEGATIVE)
        || addend.may_be(Class::BELOW_ZERO) && product.may_be(Class::POSITIVE)
    {
        sum.classes |= Class::ZERO;
    }
    sum.classes |= signs_of(sum) & (Class::SUBNORMAL | Class::ZERO);
    // The rounded product may have overflowed where the sum does not.
    if product.magnitude() >= limits(format).1 {
        Facts { integral: sum.integral, ..Facts::of_classes(sum.classes) }
    } else {
        sum
    }
}

fn extremum(function: MathFn, x: Facts, y: Facts) -> Facts {
    if matches!(function, MathFn::Fmin | MathFn::Minimum | MathFn::Minimumnum) {
        let opposite = match function {
            MathFn::Fmin => MathFn::Fmax,
            MathFn::Minimum => MathFn::Maximum,
            _ => MathFn::Maximumnum,
        };
        return extremum(opposite, x.negated(), y.negated()).negated();
    }
    // What one operand can win with: any class from the other's least upwards.
    let winning = |own: Facts, other: Facts| {
        let is_unopposed = function != MathFn::Maximum && other.may_be(Class::NAN);
        let least = (other.classes - Class::NAN).bits().trailing_zeros().min(15);
        let mut classes = Class::from_bits_truncate(u16::MAX << least);
        if function == MathFn::Fmax && classes.contains(Class::POS_ZERO) {
            classes |= Class::NEG_ZERO;
        }
        if is_unopposed { own } else { own.without(!classes).within(other.low, f64::INFINITY) }
            .without(Class::NAN)
    };
    let is_nan = match function {
        MathFn::Maximum => x.may_be(Class::NAN) || y.may_be(Class::NAN),
        MathFn::Fmax if x.may_be(Class::SNAN) || y.may_be(Class::SNAN) => true,
        _ => x.may_be(Class::NAN) && y.may_be(Class::NAN),
    };
    let either = winning(x, y).union(winning(y, x));
    Facts { classes: either.classes | nan_if(is_nan), nan_sign: None, ..either }
}
