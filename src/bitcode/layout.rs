//! The data layout string.

const X86_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";
const I128: &str = "i128:128";
/// The first LLVM that aligns `i128` to 16 bytes on x86.
const I128_VERSION: u32 = 18;

/// The address space that a letter such as `A` or `P` gives.
pub fn address_space(layout: &str, letter: char) -> u64 {
    layout.rsplit('-').find_map(|part| part.strip_prefix(letter)?.parse().ok()).unwrap_or(0)
}

/// LLVM completes an outdated x86 layout when it reads bitcode, but not when it reads text. So the
/// text gets the layout that the producer itself would read back.
pub fn upgrade(layout: &str, triple: &[u8], version: Option<u32>) -> String {
    let mut parts: Vec<&str> = layout.split('-').collect();
    let is_x86 =
        matches!(triple, [b'i', b'3'..=b'6', b'8', b'6', ..]) || triple.starts_with(b"x86_64");
    if !is_x86 || parts[0] != "e" {
        return layout.to_owned();
    }
    let after_pointers = 2 + usize::from(parts.get(2) == Some(&"p:32:32"));
    let starts = |index: usize, prefix| parts.get(index).is_some_and(|it| it.starts_with(prefix));
    if starts(1, "m:") && (starts(after_pointers, "i64:") || starts(after_pointers, "f64:")) {
        parts.insert(after_pointers, X86_POINTERS);
    }
    let aligns_i128 =
        version.is_some_and(|major| major >= I128_VERSION) && !triple.ends_with(b"iamcu");
    let comes_before = |part: &&str| part.starts_with(['m', 'p', 'i']);
    let place = 1 + parts[1..].iter().copied().take_while(comes_before).count();
    if aligns_i128 && !parts.contains(&I128) && !parts[place..].iter().any(comes_before) {
        parts.insert(place, I128);
    }
    parts.join("-")
}
