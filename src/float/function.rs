/// A mathematical function, whichever way a module spells it.
///
/// Each means what C23's Annex F says, or the OpenCL C specification for those that C lacks.
/// `Fmin` and `Fmax` are `llvm.minnum` and `llvm.maxnum`; `Fmuladd` is also OpenCL's `mad`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[derive(strum::EnumString, strum::IntoStaticStr, strum::EnumIter, strum::EnumCount)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum MathFn {
    Fabs, Copysign, Canonicalize,
    Floor, Ceil, Trunc, Round, Roundeven, Rint, Nearbyint,
    Lround, Llround, Lrint, Llrint,
    Fmin, Fmax, Minimum, Maximum, Minimumnum, Maximumnum, Minmag, Maxmag, Fdim,
    Fma, Fmuladd, Fmod, Remainder, Nextafter,
    Ldexp, Logb, Ilogb,
    Sqrt, Rsqrt, Cbrt, Hypot,
    Exp, Exp2, Exp10, Expm1, Log, Log2, Log10, Log1p,
    Pow, Powr, Pown, Powi, Rootn,
    Sin, Cos, Tan, Asin, Acos, Atan, Atan2,
    Sinpi, Cospi, Tanpi, Asinpi, Acospi, Atanpi, Atan2pi,
    Sinh, Cosh, Tanh, Asinh, Acosh, Atanh,
    Erf, Erfc, Tgamma, Lgamma,
    Sincos, Frexp, Modf, Remquo, Fract,
}

/// A function's prototype, over one floating-point type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Unary,
    Binary,
    Ternary,
    /// A float and an integer give a float.
    Scaled,
    /// A float gives an integer.
    ToInteger,
    /// A float gives two floats; libraries store the second through a pointer.
    WithFloat,
    /// A float gives a float and an integer.
    WithInteger,
    /// Two floats give a float and an integer.
    BinaryWithInteger,
}

impl MathFn {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn shape(self) -> Shape {
        use MathFn::*;
        match self {
            Copysign | Fmin | Fmax | Minimum | Maximum | Minimumnum | Maximumnum | Minmag
            | Maxmag | Fdim | Fmod | Remainder | Nextafter | Hypot | Pow | Powr | Atan2
            | Atan2pi => Shape::Binary,
            Fma | Fmuladd => Shape::Ternary,
            Ldexp | Pown | Powi | Rootn => Shape::Scaled,
            Lround | Llround | Lrint | Llrint | Ilogb => Shape::ToInteger,
            Sincos | Modf | Fract => Shape::WithFloat,
            Frexp => Shape::WithInteger,
            Remquo => Shape::BinaryWithInteger,
            _ => Shape::Unary,
        }
    }

    /// Whether exchanging the first two arguments keeps the result.
    pub fn commutes(self) -> bool {
        use MathFn::*;
        matches!(
            self,
            Fmin | Fmax | Minimum | Maximum | Minimumnum | Maximumnum | Hypot | Fma | Fmuladd
        )
    }
}

impl Shape {
    /// The number of arguments, without the pointer for a second result.
    pub fn arity(self) -> usize {
        match self {
            Shape::Unary | Shape::ToInteger | Shape::WithFloat | Shape::WithInteger => 1,
            Shape::Binary | Shape::Scaled | Shape::BinaryWithInteger => 2,
            Shape::Ternary => 3,
        }
    }

    pub fn has_second_result(self) -> bool {
        matches!(self, Shape::WithFloat | Shape::WithInteger | Shape::BinaryWithInteger)
    }
}
