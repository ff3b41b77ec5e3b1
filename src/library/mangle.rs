//! OpenCL's built-ins are overloaded, and so are mangled by the Itanium C++ ABI.

use crate::float::Format;
use crate::ir::{Element, Type};

/// A parameter's type, and for a pointer what it points to.
pub type Parameter = (Type, Option<Type>);

/// The function's name, and the format of its first parameter.
pub fn demangle(symbol: &str) -> Option<(&str, Format)> {
    let rest = symbol.strip_prefix("_Z")?;
    let (length, rest) = rest.split_at(rest.find(|character: char| !character.is_ascii_digit())?);
    let (name, parameters) = rest.split_at_checked(length.parse().ok()?)?;
    let scalar = match parameters.strip_prefix("Dv") {
        Some(vector) => vector.split_once('_')?.1,
        None => parameters,
    };
    let formats = [Format::Half, Format::Single, Format::Double];
    let starts =
        |format: &Format| code(Type::float(*format)).is_some_and(|code| scalar.starts_with(code));
    Some((name, formats.into_iter().find(starts)?))
}

fn code(scalar: Type) -> Option<&'static str> {
    match scalar.element() {
        Element::Float(Format::Half) => Some("Dh"),
        Element::Float(Format::Single) => Some("f"),
        Element::Float(Format::Double) => Some("d"),
        Element::Int(32) => Some("i"),
        _ => None,
    }
}

/// `None` for a type that no math built-in takes.
pub fn mangle(name: &str, parameters: &[Parameter]) -> Option<String> {
    let mut symbol = format!("_Z{}{name}", name.len());
    // A pointer comes last, so only vectors can be repeated, and so be substituted.
    let mut vectors = Vec::new();
    for &(ty, pointee) in parameters {
        match ty.address_space() {
            Some(0) => symbol.push('P'),
            Some(space) => symbol.push_str(&format!("PU{}AS{space}", 2 + space.to_string().len())),
            None => {}
        }
        let ty = pointee.unwrap_or(ty);
        match vectors.iter().position(|&earlier| earlier == ty) {
            Some(0) => symbol.push_str("S_"),
            Some(index) => symbol.push_str(&format!("S{}_", index - 1)),
            None if !ty.is_vector() => symbol.push_str(code(ty)?),
            None if ty.is_fixed_vector() && matches!(ty.lanes(), 2 | 3 | 4 | 8 | 16) => {
                symbol.push_str(&format!("Dv{}_{}", ty.lanes(), code(ty)?));
                vectors.push(ty);
            }
            None => return None,
        }
    }
    Some(symbol)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The symbols are what clang 22 gives these built-ins for amdgcn.
    #[test]
    fn mangles_as_clang_does() {
        let float4 = Type::FLOAT.vector(4);
        let half2 = Type::HALF.vector(2);
        let int4 = Type::I32.vector(4);
        for (symbol, parameters) in [
            ("_Z3powff", &[(Type::FLOAT, None), (Type::FLOAT, None)][..]),
            ("_Z3fmaDv2_DhS_S_", &[(half2, None); 3]),
            ("_Z4pownDv4_fDv4_i", &[(float4, None), (int4, None)]),
            ("_Z6sincosdPd", &[(Type::DOUBLE, None), (Type::PTR, Some(Type::DOUBLE))]),
            ("_Z6sincosDv4_fPU3AS5S_", &[(float4, None), (Type::ptr(5), Some(float4))]),
            (
                "_Z6remquoDv4_fS_PU3AS1Dv4_i",
                &[(float4, None), (float4, None), (Type::ptr(1), Some(int4))],
            ),
        ] {
            let (name, format) = demangle(symbol).unwrap();
            assert_eq!(Some(format), parameters[0].0.format());
            assert_eq!(mangle(name, parameters).as_deref(), Some(symbol));
        }
    }
}
