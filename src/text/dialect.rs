//! Which LLVM wrote a module, so that new text is spelled in a way that it reads.
//!
//! Later releases read the spellings of earlier ones, so a guess errs toward the earlier.

use crate::ir::{Attribute, Module};

const OLDEST: u32 = 15;
/// For text that people wrote, or that shows no age.
const ASSUMED: u32 = 22;
/// The first `rustc` 1.x that shipped each LLVM after 15.
const RUSTC_RELEASES: [u32; 7] = [70, 73, 78, 82, 87, 91, 95];

pub fn version(module: &Module) -> u32 {
    let producers = module.named_metadata.get("llvm.ident").and_then(|list| module.node(list));
    let named = producers.into_iter().flat_map(|list| list.operands());
    match named.filter_map(|producer| producer_version(module.node(producer)?.body)).max() {
        Some(version) => version.max(OLDEST),
        None if module.source.starts_with("; ModuleID") => version_by_attributes(module),
        None => ASSUMED,
    }
}

fn producer_version(producer: &str) -> Option<u32> {
    let (tool, number) = producer.split_once(" version ")?;
    let mut parts =
        number.split(|character: char| !character.is_ascii_digit()).map(str::parse::<u32>);
    let major = parts.next()?.ok()?;
    if tool.ends_with("rustc") {
        let minor = parts.next()?.ok()?;
        return Some(
            OLDEST + RUSTC_RELEASES.iter().filter(|&&first| first <= minor).count() as u32,
        );
    }
    // Apple's numbers have run behind LLVM's since 15, so they err the right way.
    (tool.contains("clang") || tool.contains("flang")).then_some(major)
}

/// LLVM prints only its own spellings, so one that was later replaced dates a file.
fn version_by_attributes(module: &Module) -> u32 {
    let is_before_memory = |attribute: &Attribute| {
        matches!(
            attribute.name,
            "readnone" | "readonly" | "writeonly" | "argmemonly" | "inaccessiblememonly"
        )
    };
    let mut parameters = module
        .globals
        .iter()
        .filter_map(|global| global.header())
        .flat_map(|header| &header.parameters);
    if module.attribute_groups.values().flatten().any(is_before_memory) {
        OLDEST
    } else if parameters.any(|parameter| parameter.attributes.0.contains("nocapture")) {
        OLDEST + 1
    } else {
        ASSUMED
    }
}
