//! The rules that belong to one pass, and that no pattern describes.

use crate::rewrite::RULES;

/// Each pass with its rules, and what they do.
#[rustfmt::skip]
pub const PASS_RULES: &[(&str, &[(&str, &str)])] = &[
    ("guard", &[
        ("nan-test", "A test for NaN is kept, with the values that reach it."),
        ("infinity-test", "A test for infinity is kept, with the values that reach it."),
        ("bit-test", "A look at a number's exponent may meet NaN or infinity."),
        ("sentinel", "NaN or infinity that is used as a value is let through."),
        ("cancellation", "A cancellation that depends on rounding is kept as written."),
        ("split-constant", "The parts of a split constant are applied one by one."),
    ]),
    ("strict", &[("strict-entry", "The code that an entry of binade.toml names loses its flags.")]),
    ("inline-math", &[("expand-call", "A math call becomes vectorizable code with a stated error bound.")]),
    ("reductions", &[("ordered-reduction", "A loop's reduction needs a flag to vectorize. This is only reported.")]),
    ("instcombine", &[
        ("string-length", "The length of a string follows from its known contents."),
        ("string-search", "A search in a string or in memory is decided by known contents."),
        ("string-compare", "A comparison of strings or of memory is decided, or narrowed."),
        ("string-copy", "A copy of a string of known length becomes a copy of memory."),
        ("memory-copy", "A call that copies or fills memory becomes an intrinsic, or a store."),
        ("print", "Output with a known format uses a simpler function."),
        ("integer-function", "`abs`, `ffs`, `isdigit` and their kin become arithmetic."),
        ("parse-integer", "`atoi` and its kin are computed for a known string."),
    ]),
    ("amdgpu-usenative", &[("use-native", "A function that the user names takes the GPU's native form.")]),
    ("amdgpu-simplifylib", &[("sized-pipe", "A pipe's packet is moved by the function for its size.")]),
    ("amdgpu-propagate-attributes", &[("amdgpu-kernel-attributes", "A function gets the attributes of the kernels that call it.")]),
    ("slp-vectorizer", &[
        ("slp-stores", "Neighbouring stores, and what they store, become one vector."),
        ("slp-built-vector", "The lanes of a vector are computed together."),
        ("slp-operands", "Like operations side by side become one vector operation."),
        ("slp-reduction", "A chain of sums or products becomes a vector reduction."),
    ]),
    ("expand-reductions", &[
        ("reduce-in-order", "A vector reduction is done lane by lane."),
        ("reduce-tree", "A vector reduction is done as a tree of shuffles."),
    ]),
    ("partial-inliner", &[("partial-inline", "The quick path of a function is inlined, and the rest stays a call.")]),
    ("verify", &[
        ("unknown-instruction", "An instruction of some later LLVM is kept. This is only reported."),
        ("unknown-environment", "A function with an unknown floating-point environment is left alone. This is only reported."),
    ]),
];

/// Every name that a remark can have.
pub fn rule_names() -> impl Iterator<Item = &'static str> {
    let of_passes = PASS_RULES.iter().flat_map(|(_, rules)| rules.iter().map(|rule| rule.0));
    RULES.iter().map(|rule| rule.name).chain(of_passes)
}
