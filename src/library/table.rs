//! One row for each math function: where it exists, and whether it may set `errno`.
//! Prototypes are in [`MathFn::shape`], and special values in [`MathFn::evaluate`].

use crate::float::{Format, MathFn};
use crate::target::{Arch, Os, Triple};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Traits: u8 {
        /// In C99.
        const C = 1;
        /// In the C libraries of Linux, but not everywhere.
        const LINUX = 1 << 1;
        /// In OpenCL C, and in AMD's device library.
        const GPU = 1 << 2;
        /// Has a `native_` form.
        const NATIVE = 1 << 3;
        /// The C function may set `errno`.
        const ERRNO = 1 << 4;
        /// AMD's back end compiles the intrinsic for every format, as accurately as OpenCL asks.
        const AMD = 1 << 5;
        /// Likewise, but for half and float only.
        const AMD_NARROW = 1 << 6;
        /// The intrinsic is not lowered to a call of the function with the same name.
        const INLINE = 1 << 7;
    }
}

#[derive(Clone, Copy)]
pub struct Row {
    function: MathFn,
    pub traits: Traits,
}

pub fn row(function: MathFn) -> Row {
    use MathFn::*;
    let c = Traits::C;
    let linux = Traits::LINUX;
    let gpu = Traits::GPU;
    let native = Traits::NATIVE;
    let errno = Traits::ERRNO;
    let amd = Traits::AMD;
    let narrow = Traits::AMD_NARROW;
    let inline = Traits::INLINE;
    let traits = match function {
        Fabs | Copysign => c | gpu | amd | inline,
        Floor | Ceil | Trunc | Round | Rint | Fmin | Fmax => c | gpu | amd,
        Nearbyint => c | amd,
        Roundeven => linux | amd,
        Canonicalize | Minimum | Maximum => inline,
        // Its intrinsic calls the compiler's own library, which GPUs lack.
        Powi => Traits::empty(),
        Minimumnum | Maximumnum => linux | inline,
        Fmuladd => gpu | amd | inline,
        Lround | Llround | Lrint | Llrint => c | errno,
        Fma => c | gpu | errno | amd,
        Ldexp => c | gpu | errno | amd,
        Sqrt => c | gpu | native | errno | amd,
        Exp | Exp2 | Log | Log2 | Log10 => c | gpu | native | errno | narrow,
        Exp10 => linux | gpu | native | errno,
        Sin | Cos => c | gpu | native | errno,
        Pow => c | gpu | errno,
        Tan => c | gpu | native | errno,
        Asin | Acos | Atan | Sinh | Cosh | Tanh => c | gpu | errno,
        Atan2 => c | gpu | errno,
        Sincos => linux | gpu | errno,
        Frexp => c | gpu,
        Modf => c | gpu,
        Cbrt => c | gpu,
        Fdim | Fmod | Remainder | Remquo | Nextafter | Logb | Ilogb | Hypot | Expm1 | Log1p
        | Asinh | Acosh | Atanh | Erf | Erfc | Tgamma => c | gpu | errno,
        Rsqrt | Powr => gpu | native,
        // C's `lgamma` also sets `signgam`. C23 has the rest, but older programs use their names freely.
        Lgamma | Minmag | Maxmag | Pown | Rootn | Sinpi | Cospi | Tanpi | Asinpi | Acospi
        | Atanpi | Atan2pi | Fract => gpu,
    };
    Row { function, traits }
}

impl Row {
    pub fn has(self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    /// Whether the target's C library has the function for this format.
    pub fn is_in_c_library(self, triple: Triple, format: Format) -> bool {
        let has_format = match format {
            Format::Double => true,
            // 32-bit MSVC has most float functions only as macros.
            Format::Single if triple.is_msvc() && triple.arch == Arch::X86 => false,
            // These it has only as inline functions in its header.
            Format::Single if triple.is_msvc() => !matches!(
                self.function,
                MathFn::Ldexp | MathFn::Frexp | MathFn::Hypot | MathFn::Fabs
            ),
            Format::Single => true,
            _ => triple.may_have_long_double(format),
        };
        let is_linux = triple.os == Os::Linux && !triple.has_part(&["android"]);
        has_format
            && !triple.is_gpu()
            && (self.has(Traits::C) || self.has(Traits::LINUX) && is_linux)
    }

    /// Whether a call may be added where the program has none. The libraries of 16-bit
    /// processors stop short of C99.
    pub fn is_safe_to_add(self, triple: Triple) -> bool {
        use MathFn::*;
        let is_c89 = matches!(
            self.function,
            Fabs | Floor
                | Ceil
                | Fmod
                | Ldexp
                | Frexp
                | Modf
                | Sqrt
                | Exp
                | Log
                | Log10
                | Pow
                | Sin
                | Cos
                | Tan
                | Asin
                | Acos
                | Atan
                | Atan2
                | Sinh
                | Cosh
                | Tanh
        );
        is_c89 || triple.int_bits() >= 32
    }

    /// Whether a GPU's back end compiles the intrinsic, as accurately as OpenCL asks.
    pub fn is_compiled_on_gpu(self, triple: Triple, format: Format, version: u32) -> bool {
        let is_narrow = matches!(format, Format::Half | Format::Single);
        match (triple.arch, self.function) {
            // Until then it was the hardware's approximation.
            (Arch::AmdGpu, MathFn::Sqrt) => version >= 18,
            (Arch::AmdGpu, _) => {
                self.traits.intersects(Traits::AMD | Traits::INLINE)
                    || self.has(Traits::AMD_NARROW) && is_narrow && version >= 17
            }
            (Arch::Spir, MathFn::Ldexp) => false,
            _ => self.traits.intersects(Traits::AMD | Traits::INLINE),
        }
    }
}
