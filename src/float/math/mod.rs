//! Every math function in every format, correctly rounded to nearest on any host.

mod exact;
mod narrow;
mod series;
mod special;
mod wide;

use super::{Class, Float, MathFn, Rounded, Shape, Status};

/// An argument or a result of a math function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Float(Float),
    Int(i64),
}

impl Number {
    pub fn float(self) -> Option<Float> {
        match self {
            Number::Float(value) => Some(value),
            Number::Int(_) => None,
        }
    }

    pub fn int(self) -> Option<i64> {
        match self {
            Number::Float(_) => None,
            Number::Int(value) => Some(value),
        }
    }
}

/// What a call computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub value: Number,
    /// What a library stores through its pointer argument; the cosine for `sincos`.
    pub second: Option<Number>,
    /// The exceptions raised. `INEXACT` and `UNDERFLOW` may be reported for an exact result.
    pub status: Status,
}

impl From<Rounded> for Outcome {
    fn from(rounded: Rounded) -> Outcome {
        Outcome { value: Number::Float(rounded.value), second: None, status: rounded.status }
    }
}

/// Arguments that fit a function's shape. Those that it does not take repeat `x`, or are 0.
#[derive(Clone, Copy)]
struct Operands {
    x: Float,
    y: Float,
    z: Float,
    n: i64,
}

impl Operands {
    fn new(shape: Shape, arguments: &[Number]) -> Option<Operands> {
        if arguments.len() != shape.arity() {
            return None;
        }
        let x = arguments[0].float()?;
        if shape == Shape::Scaled {
            return Some(Operands { x, y: x, z: x, n: arguments[1].int()? });
        }
        let float = |index: usize| match arguments.get(index) {
            Some(argument) => argument.float().filter(|value| value.format() == x.format()),
            None => Some(x),
        };
        Some(Operands { x, y: float(1)?, z: float(2)?, n: 0 })
    }

    fn any(self, classes: Class) -> Option<Float> {
        [self.x, self.y, self.z].into_iter().find(|value| value.is(classes))
    }

    /// `value`, with the exception that a signalling operand raises.
    fn quietly(self, value: Float) -> Rounded {
        let signals = self.any(Class::SNAN).is_some();
        Rounded { value, status: if signals { Status::INVALID_OP } else { Status::OK } }
    }

    /// The result of a function that passes on a NaN operand, if there is one.
    fn propagated_nan(self) -> Option<Rounded> {
        self.any(Class::NAN).map(|nan| self.quietly(nan.quieted()))
    }
}

fn exactly(value: Float) -> Rounded {
    Rounded { value, status: Status::OK }
}

/// `value` as the rounding of a finite real number that is not zero.
fn inexactly(value: Float) -> Rounded {
    let range = if value.is(Class::INF) {
        Status::OVERFLOW
    } else if value.is(Class::NORMAL) {
        Status::OK
    } else {
        Status::UNDERFLOW
    };
    Rounded { value, status: range | Status::INEXACT }
}

impl MathFn {
    /// The result in the default environment, with subnormals kept.
    ///
    /// `None` if the arguments do not fit the function or there is no single right answer.
    /// The caller checks that an integer result fits its type.
    pub fn evaluate(self, arguments: &[Number]) -> Option<Outcome> {
        let operands = Operands::new(self.shape(), arguments)?;
        if self == MathFn::Sincos {
            let sine = MathFn::Sin.evaluate(arguments)?;
            let cosine = MathFn::Cos.evaluate(arguments)?;
            let status = sine.status | cosine.status;
            return Some(Outcome { value: sine.value, second: Some(cosine.value), status });
        }
        if self.is_exact() {
            return exact::evaluate(self, operands);
        }
        let rounded = special::value(self, operands).or_else(|| {
            narrow::value(self, operands).or_else(|| wide::value(self, operands)).map(inexactly)
        });
        rounded.map(Outcome::from)
    }

    /// Whether every library must give the correctly rounded result.
    pub fn is_exact(self) -> bool {
        use MathFn::*;
        #[rustfmt::skip]
        let exact = matches!(self,
            Fabs | Copysign | Canonicalize | Floor | Ceil | Trunc | Round | Roundeven | Rint
            | Nearbyint | Lround | Llround | Lrint | Llrint | Fmin | Fmax | Minimum | Maximum
            | Minimumnum | Maximumnum | Minmag | Maxmag | Fdim | Fma | Fmuladd | Fmod | Remainder
            | Nextafter | Ldexp | Logb | Ilogb | Sqrt | Frexp | Modf | Remquo | Fract);
        exact
    }
}
