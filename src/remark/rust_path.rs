//! The paths that lead to a Rust function.

use super::symbol::without_template_arguments;

/// For `<a::T<f32> as b::Trait>::f::{{closure}}`, that is `a`, `a::T`, `a::T::f` and so on.
pub fn paths(demangled: &str) -> Vec<String> {
    let plain = without_template_arguments(&by_type(demangled));
    let parts: Vec<_> = plain.split("::").filter(|part| !part.is_empty()).collect();
    (1..=parts.len()).map(|length| parts[..length].join("::")).collect()
}

/// With the type that an `impl` is for in place of all before the method's name.
fn by_type(name: &str) -> String {
    let name = name.replace("->", "");
    let start = if name.starts_with('<') { Some(0) } else { name.find("<impl ") };
    let Some(inside) = start.map(|start| &name[start + 1..]) else { return name };
    let mut depth = 1;
    let closes = |character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        depth == 0
    };
    let Some((header, method)) = inside.split_once(closes) else { return name };
    let header = without_template_arguments(header);
    let ty = header.split(" as ").next().and_then(|ty| ty.rsplit([' ', '&']).next());
    format!("{}{method}", ty.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_method_goes_by_its_type() {
        for name in [
            "geo::Ray<T>::hit",
            "<geo::Ray<f32>>::hit::<fn(u8) -> u8>",
            "<&mut geo::Ray<T> as shapes::Hit<T>>::hit",
            "geo::inner::<impl geo::Ray<T>>::hit",
            "other::<impl other::Hit<a::B> for geo::Ray>::hit",
        ] {
            assert_eq!(super::paths(name), ["geo", "geo::Ray", "geo::Ray::hit"], "{name}");
        }
        assert_eq!(super::paths("a::f::{{closure}}"), ["a", "a::f", "a::f::{{closure}}"]);
    }
}
