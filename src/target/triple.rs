use crate::float::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    X86,
    X86_64,
    Arm,
    AArch64,
    AmdGpu,
    Nvptx,
    Spir,
    /// The module names no triple.
    Unspecified,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Linux,
    Darwin,
    Windows,
    Other,
}

/// A target triple such as `x86_64-pc-linux-gnu`.
#[derive(Clone, Copy, Debug)]
pub struct Triple<'m> {
    pub text: &'m str,
    pub arch: Arch,
    pub os: Os,
}

impl<'m> Triple<'m> {
    pub fn parse(text: &'m str) -> Triple<'m> {
        let mut triple = Triple { text, arch: Arch::Other, os: Os::Other };
        triple.arch = match triple.arch_name() {
            "" | "unknown" => Arch::Unspecified,
            "x86_64" | "x86_64h" | "amd64" => Arch::X86_64,
            "i386" | "i486" | "i586" | "i686" => Arch::X86,
            "amdgcn" | "r600" => Arch::AmdGpu,
            name if name.starts_with("amdgpu") => Arch::AmdGpu,
            name if name.starts_with("aarch64") || name.starts_with("arm64") => Arch::AArch64,
            name if name.starts_with("arm") || name.starts_with("thumb") => Arch::Arm,
            name if name.starts_with("nvptx") => Arch::Nvptx,
            name if name.starts_with("spir") => Arch::Spir,
            _ => Arch::Other,
        };
        if triple.has_part(&["linux"]) {
            triple.os = Os::Linux;
        } else if triple.has_part(&["darwin", "macos", "ios", "tvos", "watchos", "xros"]) {
            triple.os = Os::Darwin;
        } else if triple.has_part(&["windows", "win32", "mingw", "cygwin"]) {
            triple.os = Os::Windows;
        }
        triple
    }

    pub fn arch_name(self) -> &'m str {
        self.text.split('-').next().unwrap_or_default()
    }

    /// Whether the vendor, system or environment starts with one of `prefixes`.
    pub fn has_part(self, prefixes: &[&str]) -> bool {
        self.text
            .split('-')
            .skip(1)
            .any(|part| prefixes.iter().any(|prefix| part.starts_with(prefix)))
    }

    /// GPUs have no C library, and their back ends cannot call one for an intrinsic.
    pub fn is_gpu(self) -> bool {
        matches!(self.arch, Arch::AmdGpu | Arch::Nvptx | Arch::Spir)
    }

    pub fn is_msvc(self) -> bool {
        self.os == Os::Windows && !self.has_part(&["gnu", "mingw", "cygwin", "cygnus"])
    }

    /// The width of C's `int`.
    pub fn int_bits(self) -> u32 {
        if matches!(self.arch_name(), "avr" | "msp430") { 16 } else { 32 }
    }

    /// Whether C's `long double` may have this format.
    pub fn may_have_long_double(self, format: Format) -> bool {
        let is_x86 = matches!(self.arch, Arch::X86 | Arch::X86_64) && !self.has_part(&["android"]);
        match format {
            Format::X87 => !self.is_msvc() && (is_x86 || self.arch == Arch::Unspecified),
            Format::Quad => {
                !is_x86
                    && !self.arch_name().starts_with("p")
                    && !matches!(self.os, Os::Darwin | Os::Windows)
            }
            _ => false,
        }
    }

    /// The parts of the data layout that matter when a module gives none.
    pub fn default_layout(self) -> &'static str {
        match (self.arch, self.arch_name()) {
            (Arch::AmdGpu, _) => "p2:32:32-p3:32:32-p5:32:32-p6:32:32-i64:64-n32:64-A5-G1",
            (Arch::X86_64, _) => "i64:64-i128:128-f80:128-n8:16:32:64",
            (Arch::X86, _) => "p:32:32-f64:32-f80:32-n8:16:32",
            (Arch::AArch64, "aarch64_be") => "E-i64:64-i128:128-n32:64",
            (Arch::AArch64, _) => "i64:64-i128:128-n32:64",
            (_, "armeb" | "thumbeb" | "mips" | "powerpc" | "sparc") => "E-p:32:32-i64:64-n32",
            (_, "mips64" | "powerpc64" | "sparcv9" | "s390x") => "E-i64:64-n32:64",
            (Arch::Arm, _) | (_, "riscv32" | "wasm32" | "mipsel" | "nvptx" | "spir") => {
                "p:32:32-i64:64-n32"
            }
            (_, "avr" | "msp430") => "p:16:8-n8",
            (Arch::Unspecified, _) => "",
            _ => "i64:64",
        }
    }
}
