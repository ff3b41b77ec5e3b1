//! The names that people know a function by.

use cpp_demangle::{DemangleOptions, Symbol};

/// As the source declares it; `symbol` itself if that is not mangled.
pub fn demangle(symbol: &str) -> String {
    demangled(symbol, &DemangleOptions::new()).unwrap_or_else(|| symbol.to_owned())
}

/// `_ZN2ns3sumIfEET_S1_`, `float ns::sum<float>(float)`, `ns::sum<float>` and `ns::sum`.
pub fn spellings(symbol: &str) -> Vec<String> {
    let short = demangled(symbol, &DemangleOptions::new().no_params().no_return_type());
    let generic = short.as_deref().map(without_template_arguments);
    let mut names = vec![symbol.to_owned(), demangle(symbol)];
    names.extend(short.into_iter().chain(generic));
    if rustc_demangle::try_demangle(symbol).is_ok() {
        names.extend(super::rust_path::paths(&names[1]));
    } else if let Some(parts) = fortran_parts(symbol) {
        names.extend((1..parts.len()).map(|length| parts[..length].join("::")));
        names.extend(parts.into_iter().map(str::to_owned));
    }
    // A Fortran procedure outside any module, or a parallel region of one.
    let procedure = symbol.split("..").next().filter(|it| !it.starts_with('_'));
    names.extend(procedure.and_then(|it| it.strip_suffix('_')).map(str::to_owned));
    names
}

/// The module, the host and the name of a procedure. flang puts a capital before each.
fn fortran_parts(symbol: &str) -> Option<Vec<&str>> {
    let mangled = symbol.strip_prefix("_Q")?.split("..").next()?;
    let parts = mangled.split(|letter: char| letter.is_ascii_uppercase());
    Some(parts.filter(|part| !part.is_empty()).collect())
}

fn demangled(symbol: &str, options: &DemangleOptions) -> Option<String> {
    symbol.starts_with('_').then_some(())?;
    // Rust's older symbols are also valid C++ ones, but end in a hash.
    let rust = rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"));
    let fortran = || Some(fortran_parts(symbol)?.join("::"));
    rust.or_else(fortran).or_else(|| Symbol::new(symbol).ok()?.demangle_with_options(options).ok())
}

pub(super) fn without_template_arguments(name: &str) -> String {
    // The bracket of `operator<` encloses nothing.
    let (name, operator) = name.split_at(name.rfind("operator").unwrap_or(name.len()));
    let mut depth = 0usize;
    let is_outside = |character: &char| {
        depth += usize::from(*character == '<');
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(*character == '>'));
        is_outside
    };
    name.chars().filter(is_outside).chain(operator.chars()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_goes_by_its_plain_name_too() {
        let names = spellings("_ZN2ns3sumIfEET_S1_");
        assert_eq!(names[1..], ["float ns::sum<float>(float)", "ns::sum<float>", "ns::sum"]);
        assert_eq!(spellings("_ZN3AccIdEltEd")[3], "Acc::operator<");
        assert_eq!(spellings("f"), ["f", "f"]);
    }

    #[test]
    fn a_fortran_procedure_goes_by_its_module_and_host_too() {
        let names = spellings("_QMgeoFareaPhalf..omp_par");
        for name in ["geo::area::half", "geo::area", "geo", "area", "half"] {
            assert!(names.iter().any(|found| found == name), "{name}");
        }
        assert_eq!(spellings("ddot_")[2], "ddot");
    }
}
