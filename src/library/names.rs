//! The spellings of a math function, from symbol to meaning and back.

use smallvec::SmallVec;

use super::mangle::{Parameter, demangle, mangle};
use super::table::{Traits, row};
use crate::float::{Format, MathFn, Shape};
use crate::ir::{Element, Intrinsic, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// `powf`
    C,
    /// `llvm.pow.f32`
    Intrinsic,
    /// `_Z3powff`
    OpenCl,
    /// `__ocml_pow_f32`, which HIP's headers call.
    Ocml,
    /// `binade.lanes.pow.v8f32`, which `loops` makes and `inline-math` expands. It has an
    /// intrinsic's prototype.
    Lanes,
}

pub const LANES_PREFIX: &str = "binade.lanes.";

/// What a symbol's name says that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    pub function: MathFn,
    pub spelling: Spelling,
    /// The GPU's fast form, whose accuracy is not specified.
    pub native: bool,
}

/// The names that differ from [`MathFn::name`]. Only the first for a function is ever written.
const OTHER_NAMES: [(Spelling, MathFn, &str); 6] = [
    (Spelling::C, MathFn::Minimumnum, "fminimum_num"),
    (Spelling::C, MathFn::Maximumnum, "fmaximum_num"),
    (Spelling::C, MathFn::Ldexp, "ldexp"),
    (Spelling::C, MathFn::Ldexp, "scalbn"),
    (Spelling::OpenCl, MathFn::Fmuladd, "mad"),
    (Spelling::Ocml, MathFn::Fmuladd, "mad"),
];

impl Spelling {
    /// Not for intrinsics, which [`Intrinsic`] names.
    pub fn base_name(self, function: MathFn) -> &'static str {
        let other = OTHER_NAMES.iter().find(|entry| (entry.0, entry.1) == (self, function));
        other.map_or(function.name(), |entry| entry.2)
    }

    pub fn is_device_library(self) -> bool {
        matches!(self, Spelling::OpenCl | Spelling::Ocml)
    }

    fn identify(self, base: &str) -> Option<Identity> {
        let plain = base.strip_prefix("native_").filter(|_| self.is_device_library());
        let native = plain.is_some();
        let base = plain.unwrap_or(base);
        let other = OTHER_NAMES
            .iter()
            .find(|entry| (entry.0, entry.2) == (self, base))
            .map(|entry| entry.1);
        let function = other
            .or_else(|| base.parse().ok().filter(|&function| self.base_name(function) == base))?;
        let identity = Identity { function, spelling: self, native };
        identity.exists().then_some(identity)
    }
}

/// By name alone. [`Identity::fits`] checks the types.
pub fn identify(symbol: &str) -> Option<Identity> {
    if let Some(intrinsic) = Intrinsic::named(symbol) {
        let Intrinsic::Math(function) = intrinsic else { return None };
        Some(Identity { function, spelling: Spelling::Intrinsic, native: false })
    } else if let Some(rest) = symbol.strip_prefix(LANES_PREFIX) {
        Spelling::Lanes.identify(rest.split('.').next()?)
    } else if let Some(rest) = symbol.strip_prefix("__ocml_") {
        Spelling::Ocml.identify(rest.rsplit_once('_')?.0)
    } else if symbol.starts_with("_Z") {
        Spelling::OpenCl.identify(demangle(symbol)?.0)
    } else {
        Some(c_parts(symbol)?.0)
    }
}

/// A C function and its suffix. glibc's `__exp_finite` and Apple's `__exp10` count as the plain ones.
fn c_parts(symbol: &str) -> Option<(Identity, &str)> {
    let bare = symbol.strip_prefix("__").and_then(|rest| {
        rest.strip_suffix("_finite").or(rest.starts_with("exp10").then_some(rest))
    });
    let symbol = bare.unwrap_or(symbol);
    ["", "f", "l"]
        .into_iter()
        .find_map(|suffix| Some((Spelling::C.identify(symbol.strip_suffix(suffix)?)?, suffix)))
}

impl Identity {
    pub(super) fn exists(self) -> bool {
        let row = row(self.function);
        match self.spelling {
            Spelling::Intrinsic => Intrinsic::Math(self.function).since().is_some(),
            Spelling::Lanes => true,
            Spelling::C => row.traits.intersects(Traits::C | Traits::LINUX),
            Spelling::Ocml
                if self.native && matches!(self.function, MathFn::Tan | MathFn::Powr) =>
            {
                false
            }
            _ => row.has(if self.native { Traits::NATIVE } else { Traits::GPU }),
        }
    }

    /// The symbol for these parameter types, a result pointer included. Not for intrinsics.
    pub fn symbol(self, parameters: &[Type]) -> Option<String> {
        let ty = *parameters.first()?;
        let base = self.spelling.base_name(self.function);
        let native = if self.native { "native_" } else { "" };
        match (self.spelling, ty.format()?, ty.is_vector()) {
            (Spelling::C, Format::Single, false) => Some(format!("{base}f")),
            (Spelling::C, Format::Double, false) => Some(base.to_owned()),
            (Spelling::C, Format::X87 | Format::Quad, false) => Some(format!("{base}l")),
            (Spelling::Ocml, format @ (Format::Half | Format::Single | Format::Double), false) => {
                Some(format!("__ocml_{native}{base}_f{}", format.bits()))
            }
            (Spelling::Ocml, ..) if ty == Type::HALF.vector(2) => {
                Some(format!("__ocml_{native}{base}_2f16"))
            }
            (Spelling::OpenCl, ..) => {
                let pointee = if self.function.shape() == Shape::WithFloat {
                    ty
                } else {
                    ty.with_scalar(Type::I32)
                };
                let described = |&ty: &Type| (ty, ty.is_pointer().then_some(pointee));
                let parameters: SmallVec<[Parameter; 3]> =
                    parameters.iter().map(described).collect();
                mangle(&format!("{native}{base}"), &parameters)
            }
            _ => None,
        }
    }

    /// Whether `symbol`, which has this identity, is called with the types that its name promises.
    ///
    /// An intrinsic returns a second result in a struct. Libraries take a pointer for it, and C's
    /// `sincos` takes one for each.
    pub fn fits(self, symbol: &str, result: Type, parameters: &[Type], int_bits: u32) -> bool {
        let shape = self.function.shape();
        let Some((arguments @ &[ty, ..], pointers)) = parameters.split_at_checked(shape.arity())
        else {
            return false;
        };
        let is_intrinsic = matches!(self.spelling, Spelling::Intrinsic | Spelling::Lanes);
        let is_c_sincos = (self.spelling, self.function) == (Spelling::C, MathFn::Sincos);
        let is_int = |other: Type| other == ty.with_scalar(Type::int(int_bits));
        let arguments_fit = match shape {
            Shape::Scaled if is_intrinsic => {
                arguments[1].int_width().is_some_and(|bits| bits <= 64)
            }
            Shape::Scaled => is_int(arguments[1]),
            _ => arguments.iter().all(|&other| other == ty),
        };
        let result_fits = match shape {
            Shape::ToInteger if self.function == MathFn::Ilogb => is_int(result),
            Shape::ToInteger => {
                result.has_shape_of(ty) && matches!(result.int_width(), Some(32 | 64))
            }
            _ if is_intrinsic && shape.has_second_result() => {
                matches!(result.element(), Element::Compound(_))
            }
            _ => result == if is_c_sincos { Type::VOID } else { ty },
        };
        let pointer_count =
            usize::from(shape.has_second_result() && !is_intrinsic) + usize::from(is_c_sincos);
        let name_fits = match self.spelling {
            Spelling::Intrinsic | Spelling::Lanes => ty.format().is_some(),
            Spelling::C => match c_parts(symbol).map_or("", |parts| parts.1) {
                "f" => ty == Type::FLOAT,
                "l" => !ty.is_vector() && matches!(ty.format(), Some(Format::X87 | Format::Quad)),
                _ => ty == Type::DOUBLE,
            },
            _ => self.symbol(parameters).as_deref() == Some(symbol),
        };
        arguments_fit
            && result_fits
            && name_fits
            && pointers.len() == pointer_count
            && pointers.iter().all(|ty| ty.is_pointer())
    }
}
