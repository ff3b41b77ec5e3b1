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
    [symbol.to_owned(), demangle(symbol)].into_iter().chain(short).chain(generic).collect()
}

fn demangled(symbol: &str, options: &DemangleOptions) -> Option<String> {
    symbol.starts_with('_').then_some(())?;
    // Rust's older symbols are also valid C++ ones, but end in a hash.
    let rust = rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"));
    rust.or_else(|| Symbol::new(symbol).ok()?.demangle_with_options(options).ok())
}

fn without_template_arguments(name: &str) -> String {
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
}
