//! The algorithms. Each has an ordinary path, which [requires](Formula::require) its arguments to
//! be unremarkable, and a rare one for the rest. A quick algorithm states what its own roundings
//! cost, as measured by bench/math, and spends the rest of the bound on the shortest polynomials.

mod bell;
mod circular;
mod error;
mod exact;
mod exponential;
mod far_angle;
mod gamma;
mod hyperbolic;
mod inverse;
mod knot;
mod logarithm;
mod power;

pub use exponential::ordinary_exponents;
pub use power::{is_product, is_worth_a_formula, ordinary_sides, sum_of_squares};

use smallvec::{SmallVec, smallvec};

use super::coefficients::{LN_2, LN_10, LOG2_E, LOG10_E};
use super::formula::{Formula, Real, Setting};
use super::numerics::Wide;
use crate::float::{Format, MathFn};
use crate::ir::{Attributes, Header, Op, Value};

/// What a call computes, with the constants that its formula is made for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    Call(MathFn),
    /// `pow` of a constant base, whose only argument is the exponent.
    PowerOf(f64),
    /// `pow` to a constant exponent.
    PowerTo(f64),
    /// A rounding to an integer of this width.
    ToInteger(MathFn, u32),
}

pub type Results = SmallVec<[Value; 2]>;

/// Whether it rounds a float to a whole float.
pub fn is_rounding(function: MathFn) -> bool {
    use MathFn::*;
    matches!(function, Floor | Ceil | Trunc | Round | Rint | Nearbyint)
}

pub fn has_expansion(function: MathFn) -> bool {
    use MathFn::*;
    is_rounding(function)
        || matches!(function, Exp | Exp2 | Exp10 | Expm1 | Log | Log2 | Log10 | Log1p)
        || matches!(function, Pow | Cbrt | Hypot | Erf | Erfc | Lgamma | Tgamma)
        || matches!(function, Sin | Cos | Sincos | Tan | Sinpi | Cospi | Asin | Acos | Atan | Atan2)
        || matches!(function, Sinh | Cosh | Tanh | Asinh | Acosh | Atanh)
        || matches!(function, Fmod | Remainder | Ldexp | Frexp | Lround | Llround | Lrint | Llrint)
}

impl Task {
    pub fn function(self) -> MathFn {
        match self {
            Task::Call(function) | Task::ToInteger(function, _) => function,
            Task::PowerOf(_) | Task::PowerTo(_) => MathFn::Pow,
        }
    }

    /// The positions of the call's arguments that the formula takes.
    pub fn inputs(self) -> std::ops::Range<usize> {
        match self {
            Task::PowerOf(_) => 1..2,
            Task::PowerTo(_) => 0..1,
            _ => 0..self.function().shape().arity(),
        }
    }

    /// Whether its `float` formula can be faithful without the help of `double`.
    pub fn is_faithful_in_float(self, setting: Setting) -> bool {
        use MathFn::*;
        matches!(self, Task::PowerOf(_))
            || self == Task::Call(Pow) && setting.has_tables_in_registers()
            || matches!(self.function(), Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Cbrt | Hypot)
    }

    /// Whether `double` code is the quickest way to a `float` result, or the only one.
    pub fn prefers_double(self, setting: Setting) -> bool {
        match self {
            Task::Call(MathFn::Lgamma | MathFn::Tgamma) => true,
            Task::Call(MathFn::Pow) => !setting.has_tables_in_registers(),
            Task::Call(MathFn::Hypot) => !setting.instructions.has_fma,
            _ => false,
        }
    }

    /// Smaller tables than those of AVX-512 shorten most polynomials too little.
    pub fn gains_by_tables(self, setting: Setting) -> bool {
        setting.instructions.has_avx512()
            || matches!(self, Task::Call(MathFn::Pow | MathFn::Erf | MathFn::Erfc))
    }

    /// Whether its rare path is `double` code in either format.
    pub fn is_rare_in_double(self) -> bool {
        use MathFn::*;
        matches!(self, Task::PowerTo(_) | Task::Call(Sin | Cos | Sincos | Tan))
    }

    /// Whether its rare path is the C library's function.
    pub fn is_rare_in_library(self) -> bool {
        matches!(self.function(), MathFn::Fmod | MathFn::Remainder | MathFn::Lgamma)
    }

    /// Whether its rare path takes one lane at a time.
    pub fn is_rare_by_lane(self) -> bool {
        use MathFn::*;
        self.is_rare_in_library() || matches!(self.function(), Sin | Cos | Sincos | Tan)
    }

    /// `y` is an integer for `ldexp`, and is `x` again for a function of one argument.
    pub fn ordinary<'f>(self, x: Real<'f>, y: Real<'f>) -> Results {
        use MathFn::*;
        let function = match self {
            Task::Call(function) => function,
            Task::PowerOf(base) => {
                return smallvec![exponential::of_multiple(x, power::wide_ln(base)).value];
            }
            Task::PowerTo(exponent) => return smallvec![power::to_constant(x, exponent).value],
            Task::ToInteger(function, width) => {
                let rounding = if matches!(function, Lround | Llround) { Round } else { Rint };
                return smallvec![exact::to_whole(x, rounding).to_integer(width).value];
            }
        };
        let result = match function {
            Exp => exponential::exp(x),
            Exp2 => exponential::exp2(x),
            Exp10 => exponential::of_multiple(x, LN_10),
            Expm1 => exponential::expm1(x),
            Log => logarithm::log(x),
            Log2 => logarithm::log2(x),
            Log10 => logarithm::log10(x),
            Log1p => logarithm::log1p(x),
            Pow => power::pow(x, y),
            Cbrt => power::cbrt(x),
            Hypot => power::hypot(x, y),
            Sin => circular::sin(x),
            Cos => circular::cos(x),
            Sincos => return circular::sincos(x).map(|result| result.value).into(),
            Tan => circular::tan(x),
            Sinpi => circular::sinpi(x),
            Cospi => circular::cospi(x),
            Asin => inverse::asin(x),
            Acos => inverse::acos(x),
            Atan => inverse::atan(x),
            Atan2 => inverse::atan2(x, y),
            Sinh => hyperbolic::sinh(x),
            Cosh => hyperbolic::cosh(x),
            Tanh => hyperbolic::tanh(x),
            Asinh => hyperbolic::asinh(x),
            Acosh => hyperbolic::acosh(x),
            Atanh => hyperbolic::atanh(x),
            Erf => error::erf(x),
            Erfc => error::erfc(x),
            Lgamma => gamma::lgamma(x),
            Tgamma => gamma::tgamma(x),
            Fmod => exact::fmod(x, y),
            Remainder => exact::remainder(x, y),
            Ldexp => exact::ldexp(x, x.formula.bits(y.value)),
            Frexp => {
                let (fraction, exponent) = exact::frexp(x);
                return smallvec![fraction.value, exponent.value];
            }
            _ => exact::to_whole(x, function),
        };
        smallvec![result.value]
    }

    /// The results where the ordinary path's requirements fail. It raises no exception in the
    /// other lanes, whatever it gives there.
    pub fn rare<'f>(self, x: Real<'f>, y: Real<'f>) -> Results {
        let f = x.formula;
        if self.is_rare_in_library() {
            return smallvec![from_library(f, self.function(), &[x.value, y.value][self.inputs()])];
        }
        let is_nan = x.is_nan() | y.is_nan();
        let quiet_bit = 1 << (f.fraction_bits() - 1);
        let mut nan = (x.is_nan().select(x, y).bits() | quiet_bit).real();
        match self {
            Task::Call(MathFn::Pow) => nan = nan.except(x.equals(1.0) | y.equals(0.0), 1.0),
            Task::Call(MathFn::Hypot) => {
                nan = nan.except(x.is_infinite() | y.is_infinite(), f64::INFINITY);
            }
            _ => {}
        }
        let numbers = self.rare_of_numbers(x.replaced(is_nan, 1.0), y.replaced(is_nan, 1.0));
        numbers.into_iter().map(|result| result.except(is_nan, nan).value).collect()
    }

    fn rare_of_numbers<'f>(self, x: Real<'f>, y: Real<'f>) -> SmallVec<[Real<'f>; 2]> {
        use MathFn::*;
        let f = x.formula;
        let if_finite = |result: Real<'f>| result.except(x.is_infinite(), f64::NAN);
        let result = match self {
            Task::PowerOf(base) => exponential::of_far_multiple(x, power::wide_ln(base), 0),
            Task::PowerTo(exponent) => power::rare_pow(x, f.constant(exponent)),
            _ => match self.function() {
                Exp => exponential::of_far_multiple(x, Wide::ONE, 0),
                Exp2 => exponential::of_far_multiple(x, LN_2, 0),
                Exp10 => exponential::of_far_multiple(x, LN_10, 0),
                Expm1 => exponential::rare_expm1(x),
                Log => logarithm::rare_logarithm(x, Wide::ONE),
                Log2 => logarithm::rare_logarithm(x, LOG2_E),
                Log10 => logarithm::rare_logarithm(x, LOG10_E),
                Log1p => logarithm::rare_logarithm(x + 1.0, Wide::ONE),
                Pow => power::rare_pow(x, y),
                Cbrt => power::rare_cbrt(x),
                Hypot => power::rare_hypot(x, y),
                Sin => if_finite(far_angle::reduce(x).faithful_sincos()[0]),
                Cos => if_finite(far_angle::reduce(x).faithful_sincos()[1]),
                Sincos => return far_angle::reduce(x).faithful_sincos().map(if_finite).into(),
                Tan => if_finite(far_angle::reduce(x).faithful_tan()),
                Sinpi => if_finite(circular::sinpi(circular::without_whole_turns(x))),
                Cospi => if_finite(circular::cospi(circular::without_whole_turns(x))),
                Asin => inverse::rare_asin(x),
                Acos => inverse::rare_acos(x),
                Atan => f.constant(std::f64::consts::FRAC_PI_2).times_sign_of(x),
                Atan2 => inverse::rare_atan2(x, y),
                Sinh => hyperbolic::rare_cosh(x).times_sign_of(x),
                Cosh => hyperbolic::rare_cosh(x),
                Tanh | Erf => f.constant(1.0).times_sign_of(x),
                Asinh => hyperbolic::rare_acosh(x.abs()).times_sign_of(x),
                Acosh => hyperbolic::rare_acosh(x),
                Atanh => hyperbolic::rare_atanh(x),
                Erfc => error::rare_erfc(x),
                Tgamma => gamma::rare_tgamma(x),
                other => unreachable!("{other:?} requires nothing"),
            },
        };
        smallvec![result]
    }
}

/// The name of the C function.
pub fn c_name(function: MathFn, format: Format) -> String {
    format!("{}{}", function.name(), if format == Format::Single { "f" } else { "" })
}

fn from_library(f: &Formula, function: MathFn, arguments: &[Value]) -> Value {
    f.build(|builder| {
        if function == MathFn::Fmod {
            return builder.binary(Op::FRem, arguments[0], arguments[1]);
        }
        let header = Header::new(f.ty, &vec![f.ty; arguments.len()], Attributes("nounwind"));
        let callee = builder.declare(&c_name(function, f.setting.format), &header);
        builder.call_global(callee.expect("the prototype that the call had"), arguments)
    })
}
