//! What AMD's GPUs can do, by generation.

use crate::ir::Function;

/// Processors that LLVM also knows by the name of their chip.
const CHIP_NAMES: [(&[&str], u32); 3] = [
    (&["tahiti", "pitcairn", "verde", "oland", "hainan"], 6),
    (&["kaveri", "hawaii", "kabini", "mullins", "bonaire", "generic-hsa"], 7),
    (&["carrizo", "iceland", "tonga", "fiji", "polaris10", "polaris11", "tongapro", "stoney"], 8),
];

/// Whether a calling convention is that of a compute kernel.
pub fn is_kernel(convention: &str) -> bool {
    matches!(convention, "amdgpu_kernel" | "spir_kernel")
}

/// Whether it is that of a kernel or a shader, which the hardware starts and no function calls.
pub fn is_entry_point(convention: &str) -> bool {
    let stage = convention.strip_prefix("amdgpu_");
    is_kernel(convention) || matches!(stage, Some("vs" | "gs" | "ps" | "cs" | "hs" | "ls" | "es"))
}

/// One processor, or any of them if its name is missing or unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    generation: Option<u32>,
}

impl Gpu {
    pub fn of(function: &Function) -> Gpu {
        Gpu::named(function.attribute("\"target-cpu\"").unwrap_or_default())
    }

    /// From a name such as `gfx90a`, `gfx10-3-generic` or `fiji`.
    fn named(processor: &str) -> Gpu {
        let generation = match processor.strip_prefix("gfx") {
            Some(family) if let Some((major, _)) = family.split_once('-') => major.parse().ok(),
            // The last two characters are the minor version and the stepping.
            Some(number) => {
                number.get(..number.len().saturating_sub(2)).and_then(|it| it.parse().ok())
            }
            None => CHIP_NAMES.iter().find(|(names, _)| names.contains(&processor)).map(|it| it.1),
        };
        Gpu { generation }
    }

    fn is_at_least(self, generation: u32) -> bool {
        self.generation.is_some_and(|own| own >= generation)
    }

    /// On gfx6, `v_fract` can return 1.
    pub fn has_reliable_fract(self) -> bool {
        self.is_at_least(7)
    }

    /// On gfx6, `frexp` needs a fix-up for infinities and NaNs.
    pub fn has_cheap_frexp(self) -> bool {
        self.is_at_least(7)
    }

    /// Whether it computes with `half` and `i16` without widening them.
    pub fn has_16_bit_instructions(self) -> bool {
        self.is_at_least(8)
    }

    /// The lanes of a wavefront, as `features` or else the processor says.
    pub fn wavefront_size(self, features: &str) -> Option<u32> {
        let stated =
            features.rsplit(',').find_map(|it| it.strip_prefix("+wavefrontsize")?.parse().ok());
        stated.or(self.generation.map(|generation| if generation >= 10 { 32 } else { 64 }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_generations() {
        for (name, generation) in [
            ("gfx600", Some(6)),
            ("hawaii", Some(7)),
            ("gfx90a", Some(9)),
            ("gfx9-4-generic", Some(9)),
            ("gfx1030", Some(10)),
            ("gfx12-generic", Some(12)),
            ("gfx", None),
            ("gfxé", None),
            ("", None),
        ] {
            assert_eq!(Gpu::named(name), Gpu { generation }, "{name}");
        }
    }

    #[test]
    fn features_override_the_wavefront_size() {
        assert_eq!(Gpu::named("gfx90a").wavefront_size("+dpp"), Some(64));
        assert_eq!(Gpu::named("gfx1100").wavefront_size(""), Some(32));
        assert_eq!(
            Gpu::named("gfx1100").wavefront_size("-wavefrontsize32,+wavefrontsize64"),
            Some(64)
        );
        assert_eq!(Gpu::named("").wavefront_size(""), None);
    }
}
