//! clang's floating-point options, and the state that a list of them leaves.

use std::str::FromStr;

use crate::float::{DenormalMode, FastMath};
pub use crate::library::Exceptions;

const FINITE: FastMath = FastMath::NNAN.union(FastMath::NINF);
const UNSAFE: FastMath = FastMath::all().difference(FINITE).difference(FastMath::CONTRACT);

/// Each option that sets flags, and its opposite.
const SWITCHES: [(&str, &str, FastMath); 8] = [
    ("-fno-honor-nans", "-fhonor-nans", FastMath::NNAN),
    ("-fno-honor-infinities", "-fhonor-infinities", FastMath::NINF),
    ("-fno-honor-infinites", "-fhonor-infinites", FastMath::NINF),
    ("-ffinite-math-only", "-fno-finite-math-only", FINITE),
    ("-fassociative-math", "-fno-associative-math", FastMath::REASSOC),
    ("-freciprocal-math", "-fno-reciprocal-math", FastMath::ARCP),
    ("-fno-signed-zeros", "-fsigned-zeros", FastMath::NSZ),
    ("-fapprox-func", "-fno-approx-func", FastMath::AFN),
];

/// OpenCL's options, which nothing takes back, and whether each allows an imprecise `mad`.
const OPENCL: [(&str, FastMath, bool); 5] = [
    ("-cl-fast-relaxed-math", UNSAFE.union(FINITE), true),
    ("-cl-unsafe-math-optimizations", UNSAFE, true),
    ("-cl-finite-math-only", FINITE, false),
    ("-cl-no-signed-zeros", FastMath::NSZ, false),
    ("-cl-mad-enable", FastMath::empty(), true),
];

/// They change what the front end makes of the source, which IR no longer shows.
const FRONT_END_ONLY: [&str; 8] = [
    "-fcx-",
    "-fno-cx-",
    "-fcomplex-arithmetic=",
    "-fexcess-precision=",
    "-ffp-eval-method=",
    "-fprotect-parens",
    "-fno-protect-parens",
    "-cl-single-precision-constant",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Contraction {
    Off,
    #[default]
    On,
    #[strum(serialize = "fast", serialize = "fast-honor-pragmas")]
    Fast,
}

#[derive(Clone, Debug, Default)]
pub struct FpOptions {
    requested: FastMath,
    opencl: FastMath,
    pub contraction: Contraction,
    /// What `-ffp-contract` last said, and whether any option has since implied `fast`.
    chosen_contraction: Option<Contraction>,
    has_been_unsafe: bool,
    /// Whether the last `-O` is `-Ofast`.
    is_fastest: bool,
    pub ignores_errno: bool,
    pub exceptions: Exceptions,
    /// Whether an option asked for traps, which rules out reassociation.
    traps: bool,
    pub dynamic_rounding: bool,
    pub imprecise_mad: bool,
    pub denormals: Option<String>,
    pub flushes_on_gpu: bool,
    pub exact_division: bool,
}

impl FpOptions {
    /// The flags of every floating-point instruction.
    pub fn flags(&self) -> FastMath {
        let mut flags = self.requested;
        if !flags.contains(FastMath::NSZ) || self.traps {
            flags -= FastMath::REASSOC;
        }
        flags.set(FastMath::CONTRACT, self.contraction == Contraction::Fast);
        flags | self.opencl
    }

    /// Whether `-ffp-contract=fast` itself was given.
    pub fn chooses_contraction(&self) -> bool {
        self.chosen_contraction == Some(Contraction::Fast)
    }

    pub fn is_constrained(&self) -> bool {
        self.dynamic_rounding || self.exceptions != Exceptions::Ignore
    }

    fn set_exceptions(&mut self, exceptions: Exceptions) {
        self.exceptions = exceptions;
        if exceptions != Exceptions::MayTrap {
            self.traps = exceptions == Exceptions::Strict;
        }
    }

    fn allow_unsafe(&mut self) {
        self.requested |= UNSAFE;
        self.set_exceptions(Exceptions::Ignore);
        (self.contraction, self.has_been_unsafe) = (Contraction::Fast, true);
    }

    fn forbid(&mut self, flags: FastMath) {
        self.requested -= flags;
        let default = self.has_been_unsafe.then_some(Contraction::On);
        self.contraction = self.chosen_contraction.or(default).unwrap_or(self.contraction);
    }

    fn fast_math(&mut self, finite: FastMath) {
        self.requested = finite;
        self.allow_unsafe();
        (self.ignores_errno, self.dynamic_rounding) = (true, false);
    }

    fn model(&mut self, name: &str) -> Option<()> {
        (self.requested, self.ignores_errno) = (FastMath::empty(), false);
        match name {
            // `-Ofast` overrules the other models, but only after they have cleared its flags.
            "fast" | "precise" | "strict" if self.is_fastest => {}
            "aggressive" => self.fast_math(FINITE),
            "fast" => self.fast_math(FastMath::empty()),
            "precise" => self.contraction = Contraction::On,
            "strict" => {
                self.set_exceptions(Exceptions::Strict);
                (self.contraction, self.dynamic_rounding) = (Contraction::Off, true);
            }
            _ => return None,
        }
        Some(())
    }

    /// `None` if the option or its value is unknown.
    fn take(&mut self, option: &str) -> Option<()> {
        match option.split_once('=').unwrap_or((option, "")) {
            _ if let Some(row) = SWITCHES.iter().find(|row| option == row.0 || option == row.1) => {
                self.requested.set(row.2, option == row.0);
            }
            _ if let Some(row) = OPENCL.iter().find(|row| option == row.0) => {
                self.opencl |= row.1;
                self.imprecise_mad |= row.2;
            }
            ("-ffp-model", name) => self.model(name)?,
            ("-ffp-contract", mode) => {
                self.contraction = mode.parse().ok()?;
                self.chosen_contraction = Some(self.contraction);
            }
            ("-ffp-exception-behavior", mode) => self.set_exceptions(mode.parse().ok()?),
            ("-fdenormal-fp-math", mode) => {
                DenormalMode::parse(mode).filter(|_| !mode.is_empty())?;
                let (output, input) = mode.split_once(',').unwrap_or((mode, mode));
                self.denormals = Some(format!("{output},{input}"));
            }
            _ => self.take_switch(option)?,
        }
        Some(())
    }

    fn take_switch(&mut self, option: &str) -> Option<()> {
        let is_on = !option.starts_with("-fno-");
        match option.replacen("-fno-", "-f", 1).as_str() {
            "-ffast-math" | "-Ofast" if is_on => self.fast_math(FINITE),
            "-ffast-math" => {
                self.forbid(FastMath::all());
                self.ignores_errno = false;
            }
            "-funsafe-math-optimizations" if is_on => self.allow_unsafe(),
            "-funsafe-math-optimizations" => self.forbid(UNSAFE),
            "-fmath-errno" => self.ignores_errno = !is_on,
            "-frounding-math" => self.dynamic_rounding = is_on,
            "-ftrapping-math" if is_on => self.set_exceptions(Exceptions::Strict),
            "-ftrapping-math" => self.set_exceptions(Exceptions::Ignore),
            "-cl-denorms-are-zero" | "-fgpu-flush-denormals-to-zero" => self.flushes_on_gpu = is_on,
            "-cl-fp32-correctly-rounded-divide-sqrt" => self.exact_division = true,
            _ => return None,
        }
        Some(())
    }
}

impl FromStr for FpOptions {
    type Err = String;

    fn from_str(text: &str) -> Result<FpOptions, String> {
        let is_level = |option: &&str| option.starts_with("-O");
        let is_fastest = text.split_whitespace().rfind(is_level) == Some("-Ofast");
        let mut options = FpOptions { is_fastest, ..FpOptions::default() };
        for option in text.split_whitespace() {
            if FRONT_END_ONLY.iter().any(|prefix| option.starts_with(prefix)) {
                return Err(format!("`{option}` acts on source code, and cannot be applied to IR"));
            }
            if !is_level(&option) || is_fastest && option == "-Ofast" {
                let unknown = || format!("`{option}` is none of clang's floating-point options");
                options.take(option).ok_or_else(unknown)?;
            }
        }
        Ok(options)
    }
}
