use super::{Arch, Triple};
use crate::float::Format;
use crate::ir::Function;

pub const PREFERRED_WIDTH: &str = "\"prefer-vector-width\"";

/// What one function is compiled for.
#[derive(Clone, Copy, Debug)]
pub struct Processor<'m> {
    pub triple: Triple<'m>,
    pub cpu: &'m str,
    /// Such as `+avx2,-fma`; a later entry wins.
    pub features: &'m str,
    /// The widest vectors that it is asked to use.
    pub preferred_bits: Option<u32>,
}

/// The x86 features that each level of the psABI adds. clang lists a processor's features itself;
/// rustc and `-mcpu` give only its name.
const X86_LEVELS: [&[&str]; 4] = [
    &["sse", "sse2"],
    &["sse3", "ssse3", "sse4.1", "sse4.2", "popcnt"],
    &["avx", "avx2", "fma", "f16c", "bmi", "bmi2"],
    &["avx512f", "avx512vl", "avx512dq", "avx512bw", "avx512cd"],
];

/// The level of the psABI that a processor reaches.
fn x86_level(cpu: &str) -> usize {
    match cpu {
        "x86-64-v4" | "skx" | "skylake-avx512" | "cascadelake" | "cooperlake" | "cannonlake"
        | "icelake-client" | "icelake-server" | "tigerlake" | "rocketlake" | "sapphirerapids"
        | "emeraldrapids" | "graniterapids" | "znver4" | "znver5" => 4,
        "x86-64-v3" | "haswell" | "core-avx2" | "broadwell" | "skylake" | "alderlake"
        | "raptorlake" | "meteorlake" | "arrowlake" | "lunarlake" | "sierraforest" | "knl"
        | "bdver4" | "znver1" | "znver2" | "znver3" => 3,
        "x86-64-v2" | "nehalem" | "corei7" | "westmere" | "silvermont" | "slm" | "goldmont"
        | "tremont" | "sandybridge" | "corei7-avx" | "ivybridge" | "core-avx-i" | "btver2"
        | "bdver1" | "bdver2" | "bdver3" => 2,
        _ => 0,
    }
}

impl<'m> Processor<'m> {
    pub fn of(function: &Function<'m>, triple: Triple<'m>) -> Processor<'m> {
        let attribute = |name| function.attribute(name).unwrap_or_default();
        Processor {
            triple,
            cpu: attribute("\"target-cpu\""),
            features: attribute("\"target-features\""),
            preferred_bits: attribute(PREFERRED_WIDTH).parse().ok(),
        }
    }

    /// Whether the features turn `name` on or off, if they mention it.
    pub fn feature(&self, name: &str) -> Option<bool> {
        self.features
            .rsplit(',')
            .find(|entry| entry.get(1..) == Some(name))
            .map(|entry| entry.starts_with('+'))
    }

    /// Whether an x86 processor has this feature, by name or as part of its level.
    pub fn has_x86_feature(&self, name: &str) -> bool {
        let level = match self.triple.arch {
            Arch::X86_64 => x86_level(self.cpu).max(1),
            Arch::X86 => x86_level(self.cpu),
            _ => return false,
        };
        self.feature(name)
            .unwrap_or_else(|| X86_LEVELS[..level].iter().any(|added| added.contains(&name)))
    }

    /// Whether `llvm.fma` is an instruction, and not a call.
    pub fn has_fma(&self, format: Format) -> bool {
        matches!(format, Format::Single | Format::Double)
            && match self.triple.arch {
                Arch::X86 | Arch::X86_64 => {
                    ["fma", "fma4", "avx512f"].iter().any(|name| self.has_x86_feature(name))
                }
                Arch::AArch64 => self.feature("fp-armv8") != Some(false),
                Arch::AmdGpu | Arch::Nvptx => true,
                _ if self.triple.arch_name().starts_with("riscv") => {
                    self.feature("d") == Some(true)
                }
                _ => matches!(
                    self.triple.arch_name(),
                    "powerpc64" | "powerpc64le" | "s390x" | "loongarch64"
                ),
            }
    }

    /// The width of its vector registers; 0 if it has none that binade knows of.
    pub fn vector_bits(&self) -> u32 {
        let x86 = [("avx512f", 512), ("avx2", 256), ("avx", 256), ("sse2", 128)];
        match self.triple.arch {
            Arch::AArch64 if self.feature("neon") != Some(false) => 128,
            _ => {
                x86.iter().find(|(name, _)| self.has_x86_feature(name)).map_or(0, |(_, bits)| *bits)
            }
        }
    }
}

/// Keeps LLVM from cutting vectors of `bits` in two.
pub fn allow_vector_width(function: &mut Function, bits: u32) {
    const NAME: &str = "\"min-legal-vector-width\"";
    if function.attribute(NAME).and_then(|it| it.parse().ok()).is_some_and(|it: u32| it < bits) {
        let attributes = function.header().attributes;
        let added = format!("{NAME}=\"{bits}\"");
        function.header_mut().attributes =
            attributes.edited(function.module, |old| old.name != NAME, &added);
    }
}
