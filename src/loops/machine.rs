//! What the loop optimizer knows of a processor.

use super::gathers::NO_GATHER;
use crate::float::Format;
use crate::ir::{Function, Type};
use crate::target::{Arch, PREFERRED_WIDTH, Processor};

const SLOWED_BY_512_BITS: [&str; 4] = ["skylake-avx512", "skx", "cascadelake", "cooperlake"];

#[derive(Clone, Copy)]
pub struct Machine {
    pub vector_bits: u32,
    /// Whether LLVM uses only half of that, since Intel's processors may slow their clock for it.
    pub is_underused: bool,
    /// Whether this one does, by about a sixth, and for all code.
    pub slows_clock: bool,
    pub registers: u32,
    pub is_x86: bool,
    pub has_fma: bool,
    pub has_rounding: bool,
    pub has_avx2: bool,
    pub has_avx512: bool,
    pub has_masked_gather: bool,
    /// Whether a store under a mask is microcode, of some 12 cycles, as on AMD's before Zen 4.
    pub has_slow_masked_stores: bool,
    /// The narrowest element that one instruction loads or stores under a mask.
    narrowest_masked: Option<u32>,
}

impl Machine {
    /// `None` where binade vectorizes nothing.
    pub fn of(function: &Function, processor: &Processor) -> Option<Machine> {
        let layout = &function.module.layout;
        let is_known = matches!(processor.triple.arch, Arch::X86_64 | Arch::AArch64)
            && layout.pointer_bits(0) == 64
            && !layout.big_endian;
        let preferred = processor.preferred_bits;
        let vector_bits = processor.vector_bits().min(preferred.unwrap_or(u32::MAX));
        let is_x86 = processor.triple.arch == Arch::X86_64;
        let has = |feature| processor.has_x86_feature(feature);
        let keeps_clock = preferred.is_some() || processor.cpu.starts_with("znver");
        (is_known && vector_bits >= 128).then(|| Machine {
            vector_bits,
            is_underused: vector_bits > 256 && !keeps_clock,
            slows_clock: vector_bits > 256
                && !keeps_clock
                && SLOWED_BY_512_BITS.contains(&processor.cpu),
            registers: if is_x86 && !has("avx512f") { 16 } else { 32 },
            is_x86,
            has_fma: processor.has_fma(Format::Double),
            has_rounding: !is_x86 || has("sse4.1"),
            has_avx2: has("avx2"),
            has_avx512: has("avx512f"),
            has_masked_gather: has("avx512f") && !has(NO_GATHER),
            has_slow_masked_stores: processor.cpu.starts_with("znver") && !has("avx512f"),
            narrowest_masked: [("avx512bw", 8), ("avx", 32)]
                .into_iter()
                .find_map(|(feature, bits)| has(feature).then_some(bits)),
        })
    }

    /// Keeps `function`, with its inline math, to 256 of 512 bits.
    pub fn halve(&mut self, function: &mut Function) {
        *self = Machine { vector_bits: 256, is_underused: false, slows_clock: false, ..*self };
        let attributes = function.header().attributes;
        function.header_mut().attributes =
            attributes.edited(function.module, |_| true, &format!("{PREFERRED_WIDTH}=\"256\""));
    }

    pub fn has_masks_for(&self, element: Type) -> bool {
        self.narrowest_masked.is_some_and(|narrowest| bits_of(element) >= narrowest)
    }

    /// Whether LLVM narrows the lanes of a mask that comes from another block or fills several
    /// registers. That and widening it again take five instructions.
    pub fn packs_masks(&self) -> bool {
        self.is_x86 && !self.has_avx512
    }

    /// Whether a load within a page that the program reads cannot fault. Arm's memory tags guard
    /// every 16 bytes.
    pub fn protects_whole_pages(&self) -> bool {
        self.is_x86
    }
}

/// Of a number or an address.
pub fn bits_of(element: Type) -> u32 {
    element.scalar_bits().unwrap_or(64)
}

/// For how long so many lanes keep the divider busy, in simple instructions.
pub fn divider_time(element: Type, lanes: u32) -> usize {
    let per_128_bits = if bits_of(element) > 32 { 8 } else { 5 };
    per_128_bits * (lanes * bits_of(element)).div_ceil(128) as usize
}
