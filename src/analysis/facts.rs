use crate::float::{Class, Denormal, FastMath, Float, Format};

/// What holds of every lane of a floating-point value, unless that lane is poison.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    /// Those that it may be in.
    pub classes: Class,
    /// The sign bit that it has if it is a NaN, where that is known.
    pub nan_sign: Option<bool>,
    /// Bounds on it if it is no NaN. An infinite bound says nothing.
    pub low: f64,
    pub high: f64,
    /// It is a whole number if it is finite.
    pub integral: bool,
}

impl Facts {
    pub const UNKNOWN: Facts = Facts::of_classes(Class::all());
    /// Of poison, which is the start for a union.
    pub const NONE: Facts = Facts {
        classes: Class::empty(),
        nan_sign: None,
        low: f64::MAX,
        high: f64::MIN,
        integral: true,
    };

    pub const fn of_classes(classes: Class) -> Facts {
        Facts {
            classes,
            nan_sign: None,
            low: f64::NEG_INFINITY,
            high: f64::INFINITY,
            integral: false,
        }
    }

    pub fn of_constant(value: Float) -> Facts {
        let class = value.class();
        if Class::NAN.contains(class) {
            return Facts { classes: class, nan_sign: Some(value.is_negative()), ..Facts::NONE };
        }
        let near = value.to_f64();
        let (low, high) = if Format::Double.holds(value.format()) {
            (near, near)
        } else {
            (near.next_down(), near.next_up())
        };
        let integral = if low == high { near.trunc() == near } else { value.is_integer() };
        Facts {
            classes: class,
            nan_sign: None,
            low: low.min(f64::MAX),
            high: high.max(f64::MIN),
            integral,
        }
    }

    pub fn never(&self, classes: Class) -> bool {
        !self.classes.intersects(classes)
    }

    pub fn may_be(&self, classes: Class) -> bool {
        self.classes.intersects(classes)
    }

    /// The sign bit, if it is the same for every value, NaNs included.
    pub fn sign(&self) -> Option<bool> {
        let excludes = |negative: bool| {
            self.never(if negative { Class::NEGATIVE } else { Class::POSITIVE })
                && (self.never(Class::NAN) || self.nan_sign == Some(!negative))
        };
        [false, true].into_iter().find(|&negative| excludes(!negative))
    }

    /// A bound on the magnitude of its finite and infinite values.
    pub fn magnitude(&self) -> f64 {
        self.high.max(-self.low)
    }

    /// The one value that it can be, if there is such a number.
    pub fn only_value(&self, format: Format) -> Option<Float> {
        match self.classes {
            Class::POS_ZERO | Class::NEG_ZERO => Some(Float::zero(format)),
            Class::POS_INF | Class::NEG_INF => Some(Float::infinity(format)),
            _ => None,
        }
        .map(|magnitude| magnitude.with_sign(self.may_be(Class::NEGATIVE)))
    }

    pub fn without(mut self, classes: Class) -> Facts {
        self.classes -= classes;
        self
    }

    pub fn within(self, low: f64, high: f64) -> Facts {
        Facts { low: self.low.max(low), high: self.high.min(high), ..self }
    }

    pub fn union(self, other: Facts) -> Facts {
        let nan_sign = match (self.may_be(Class::NAN), other.may_be(Class::NAN)) {
            (true, true) => self.nan_sign.filter(|_| self.nan_sign == other.nan_sign),
            (true, false) => self.nan_sign,
            (false, _) => other.nan_sign,
        };
        Facts {
            classes: self.classes | other.classes,
            nan_sign,
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            integral: self.integral && other.integral,
        }
    }

    pub fn negated(self) -> Facts {
        let nan_sign = self.nan_sign.map(|negative| !negative);
        Facts {
            classes: self.classes.negated(),
            nan_sign,
            low: -self.high,
            high: -self.low,
            ..self
        }
    }

    pub fn abs(self) -> Facts {
        let low = self.low.max(-self.high).max(0.0);
        Facts {
            classes: self.classes.magnitude(),
            nan_sign: Some(false),
            low,
            high: self.magnitude(),
            ..self
        }
    }

    /// As an instruction with these flags may take it, or give it.
    pub fn under(mut self, flags: FastMath) -> Facts {
        self.classes -= Class::ruled_out_by(flags);
        if flags.contains(FastMath::NSZ) && self.may_be(Class::ZERO) {
            self.classes |= Class::ZERO;
        }
        self
    }

    /// Allowing for subnormals that become zero.
    pub fn flushed(mut self, mode: Denormal) -> Facts {
        if mode != Denormal::Ieee && self.may_be(Class::SUBNORMAL) {
            let keeps_sign = self.may_be(Class::NEG_SUBNORMAL) && mode != Denormal::PositiveZero;
            let is_positive = self.may_be(Class::POS_SUBNORMAL) || mode != Denormal::PreserveSign;
            self.classes.set(Class::NEG_ZERO, keeps_sign || self.may_be(Class::NEG_ZERO));
            self.classes.set(Class::POS_ZERO, is_positive || self.may_be(Class::POS_ZERO));
            self.low = self.low.min(0.0);
            self.high = self.high.max(0.0);
        }
        self
    }

    /// With all that the classes say about the bounds, and the bounds about the classes.
    pub fn tightened(mut self, format: Format) -> Facts {
        let (tiny, largest) = limits(format);
        for (is_excluded, classes) in [
            (self.low >= 0.0, Class::BELOW_ZERO),
            (self.high <= 0.0, Class::ABOVE_ZERO),
            (self.low > 0.0 || self.high < 0.0, Class::ZERO),
            (self.low >= tiny || self.high <= -tiny || self.integral, Class::SUBNORMAL),
            (self.low.is_finite(), Class::NEG_INF),
            (self.high.is_finite(), Class::POS_INF),
        ] {
            if is_excluded {
                self.classes -= classes;
            }
        }
        let bound = |beyond: Class, infinity: Class| match () {
            () if self.never(beyond) => 0.0,
            () if self.never(infinity) => largest,
            () => f64::INFINITY,
        };
        let low = -bound(Class::BELOW_ZERO, Class::NEG_INF);
        let high = bound(Class::ABOVE_ZERO, Class::POS_INF);
        self.integral |= self.never(Class::NORMAL | Class::SUBNORMAL);
        self.within(low, high)
    }
}

/// A number no smaller than the format's least normal one, and its largest one or infinity.
pub fn limits(format: Format) -> (f64, f64) {
    match format {
        Format::Half => (1.0 / 16384.0, 65504.0),
        Format::BFloat => (f32::MIN_POSITIVE.into(), f32::from_bits(0x7F7F_0000).into()),
        Format::Single => (f32::MIN_POSITIVE.into(), f32::MAX.into()),
        Format::Double => (f64::MIN_POSITIVE, f64::MAX),
        Format::X87 | Format::Quad => (f64::MIN_POSITIVE, f64::INFINITY),
    }
}

impl Class {
    /// The classes that `nnan` and `ninf` make poison.
    pub fn ruled_out_by(flags: FastMath) -> Class {
        let mut classes = Class::empty();
        classes.set(Class::NAN, flags.contains(FastMath::NNAN));
        classes.set(Class::INF, flags.contains(FastMath::NINF));
        classes
    }
}
