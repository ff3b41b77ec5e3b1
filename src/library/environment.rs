//! The one place that decides whether a call may be treated as the library function it names.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::names::{Identity, Spelling, identify};
use super::table::{Traits, row};
use crate::float::{Denormal, DenormalMode, FastMath, Format, MathFn};
use crate::ir::{Function, Global, GlobalId, GlobalKind, Memory, Module, Op, Tail, Type, Value};
use crate::target::{Arch, Triple};

/// What holds for every function of a module.
pub struct Library<'m> {
    pub triple: Triple<'m>,
    /// The device library is linked later, so functions that the module lacks may be called.
    pub prelink: bool,
    /// `-disable-simplify-libcalls`: no C function has a known meaning.
    pub no_c_library: bool,
    /// No program can look at the `errno` of a math call.
    pub ignores_errno: bool,
    /// Without a liberty, a call of an inexact function must give the library's own bits.
    pub keeps_bits: bool,
    module: &'m Module<'m>,
    has_device_library: bool,
    /// In HIP, CUDA and OpenMP, `_Z3powff` is some C++ function of the user's.
    has_opencl_names: bool,
    identities: Vec<OnceLock<Option<Identity>>>,
    math_callers: OnceLock<usize>,
}

impl<'m> Library<'m> {
    pub fn new(module: &'m Module<'m>) -> Library<'m> {
        let triple = Triple::parse(module.triple);
        let has_device_library =
            triple.is_gpu() || module.named_metadata.contains_key("opencl.ocl.version");
        let is_offloaded_cpp =
            [".hip\"", ".cu\""].iter().any(|end| module.source_name.ends_with(end))
                || ["amdgpu_printf_kind", "nvvm-reflect-ftz", "openmp-device"]
                    .iter()
                    .any(|name| module.flag(name).is_some());
        Library {
            triple,
            prelink: false,
            no_c_library: false,
            ignores_errno: false,
            keeps_bits: false,
            module,
            has_device_library,
            has_opencl_names: has_device_library && !is_offloaded_cpp,
            identities: vec![OnceLock::new(); module.globals.len()],
            math_callers: OnceLock::new(),
        }
    }

    /// How many of the module's functions call an inexact math function.
    pub fn math_callers(&self) -> usize {
        *self.math_callers.get_or_init(|| {
            let globals = || self.module.ids().map(|id| self.module.global(id));
            let is_inexact = |name: &&str| identify(name).is_some_and(|it| !it.function.is_exact());
            let names: FxHashSet<_> = globals().map(|it| it.name).filter(is_inexact).collect();
            let calls_one = |body: &&str| {
                body.split('@').any(|it| it.split_once('(').is_some_and(|it| names.contains(it.0)))
            };
            globals().filter_map(Global::body).filter(calls_one).count()
        })
    }

    /// Whether `global` only shares its name with a library's function.
    pub(super) fn is_own(&self, global: &Global, identity: Identity) -> bool {
        let is_defined = global.body().is_some() && !global.has_linkage(&["available_externally"]);
        let has = |name| self.module.named_metadata.contains_key(name);
        match identity.spelling {
            // C reserves only its own names. glibc's header says that the others throw nothing.
            Spelling::C
                if !row(identity.function).has(Traits::C) && !global.name.starts_with("__") =>
            {
                let is_from_header = global
                    .header()
                    .is_some_and(|header| header.attributes.has(self.module, "nounwind"));
                is_defined || has("llvm.ident") && !is_from_header
            }
            Spelling::OpenCl => {
                !self.has_opencl_names
                    || is_defined && has("llvm.ident") && !has("opencl.ocl.version")
            }
            _ => false,
        }
    }

    /// What a global is, if it has that function's prototype and the target has the function.
    fn examine(&self, global: &Global) -> Option<Identity> {
        let identity = identify(global.name)?;
        if identity.spelling == Spelling::Intrinsic {
            return Some(identity);
        }
        let header = global.header().filter(|header| !header.variadic)?;
        let parameters: SmallVec<[Type; 4]> =
            header.parameters.iter().map(|parameter| parameter.ty).collect();
        let is_available = match identity.spelling {
            Spelling::C => {
                global.name.starts_with("__")
                    || self.triple.arch == Arch::Unspecified
                    || row(identity.function).is_in_c_library(self.triple, Format::Double)
            }
            Spelling::Lanes => true,
            _ => self.has_device_library,
        };
        let fits = identity.fits(global.name, header.result, &parameters, self.triple.int_bits());
        (is_available && fits && !self.is_own(global, identity)).then_some(identity)
    }

    pub fn identity(&self, function: &Function, id: GlobalId) -> Option<Identity> {
        let examine = || self.examine(function.global(id));
        self.identities.get(id.0 as usize).map_or_else(examine, |cell| *cell.get_or_init(examine))
    }
}

/// A call whose meaning is known. Its arguments are [`Function::call_arguments`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MathCall {
    pub function: MathFn,
    pub spelling: Spelling,
    /// Whether the program may look at the `errno` that this call sets.
    pub sets_errno: bool,
}

/// What holds inside one function.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub library: &'a Library<'a>,
    /// `strictfp`: the rounding mode may be any, and exception flags may be read.
    pub strict: bool,
    /// The library function that this function is.
    pub(super) own: Option<Identity>,
    /// Whether it has `"no-builtins"` or any `"no-builtin-NAME"`.
    limits_builtins: bool,
    single: Option<DenormalMode>,
    other: Option<DenormalMode>,
}

impl<'a> Environment<'a> {
    pub fn new(library: &'a Library<'a>, function: &Function) -> Environment<'a> {
        let mut attributes = function.header().attributes.iter(function.module);
        let [single, other] = function.denormal_modes();
        Environment {
            library,
            strict: function.has_attribute("strictfp"),
            own: identify(function.name),
            limits_builtins: attributes.any(|attribute| attribute.name.starts_with("\"no-builtin")),
            single,
            other,
        }
    }

    /// Whether the function describes its floating-point environment in words that binade knows.
    pub fn is_understood(&self) -> bool {
        self.single.is_some() && self.other.is_some()
    }

    pub fn denormals(&self, format: Format) -> DenormalMode {
        if format == Format::Single { self.single } else { self.other }
            .unwrap_or(DenormalMode::IEEE)
    }

    /// Whether all `float` arithmetic treats subnormals as a GPU's estimate instructions do.
    pub fn flushes_floats(&self) -> bool {
        let flush = Denormal::PreserveSign;
        self.denormals(Format::Single) == DenormalMode { output: flush, input: flush }
    }

    /// Whether this function is a library's own `math`.
    pub fn is_inside(&self, math: MathFn) -> bool {
        self.own.is_some_and(|own| own.function == math)
    }

    /// OpenCL's `fmin`, `fmax` or `ldexp` of a vector and one scalar for all its lanes.
    pub fn broadcasting_call(&self, function: &Function, call: Value) -> Option<MathCall> {
        let &[vector, scalar] = function.call_arguments(call) else { return None };
        let name = function.callee_name(call)?;
        let types = [function.ty(vector), function.ty(scalar)];
        let identity = identify(name).filter(|identity| {
            identity.spelling == Spelling::OpenCl && self.library.has_opencl_names
        })?;
        let second = match identity.function {
            MathFn::Fmin | MathFn::Fmax => types[0].scalar(),
            MathFn::Ldexp => Type::I32,
            _ => return None,
        };
        let fits = [function.ty(call), second] == types && identity.symbol(&types)? == name;
        let is_allowed = !self.is_strict_call(function, call)
            && self.allows_builtin(function, identity.function.name());
        self.replaceable_callee(function, call).filter(|_| fits && is_allowed)?;
        Some(MathCall {
            function: identity.function,
            spelling: Spelling::OpenCl,
            sets_errno: false,
        })
    }

    pub fn is_strict_call(&self, function: &Function, call: Value) -> bool {
        self.strict
            || function
                .call(call)
                .is_some_and(|data| data.attributes.has(function.module, "strictfp"))
    }

    /// Whether this function may assume what the library function `name` does, or call it anew.
    pub fn allows_builtin(&self, function: &Function, name: &str) -> bool {
        !self.limits_builtins
            || !function.has_attribute("\"no-builtins\"")
                && !function.has_attribute(&format!("\"no-builtin-{name}\""))
    }

    /// Whether C's function `name` has its standard meaning here. The caller checks that the target
    /// has it, and its prototype.
    pub fn allows_c_function(&self, function: &Function, name: &str) -> bool {
        let is_shadowed = |id| {
            let global = function.global(id);
            global.is_local() || !matches!(global.kind, GlobalKind::Function { .. })
        };
        !self.library.no_c_library
            && !self.library.triple.is_gpu()
            && self.allows_builtin(function, name)
            && !function.find_global(name).is_some_and(is_shadowed)
    }

    /// The function that `call` calls, if nothing about the call itself forbids replacing it.
    pub fn replaceable_callee<'f, 'm>(
        &self,
        function: &'f Function<'m>,
        call: Value,
    ) -> Option<&'f Global<'m>> {
        let data = function.call(call).filter(|_| function.op(call) == Op::Call)?;
        let callee = function.global(function.callee(call)?);
        if data.tail == Tail::MustTail
            || !data.bundles.iter().all(|bundle| bundle.tag == "\"convergencectrl\"")
        {
            return None;
        }
        let mut forbidden = false;
        let mut overridden = false;
        let is_intrinsic = callee.intrinsic.is_some();
        for attributes in &function.call_attributes(call)[..if is_intrinsic { 1 } else { 2 }] {
            for attribute in attributes.iter(function.module) {
                forbidden |= attribute.name == "nobuiltin" && !is_intrinsic;
                overridden |= attribute.name == "builtin";
                if !attribute.is_known() {
                    return None;
                }
            }
        }
        let is_called_as_declared = is_intrinsic
            || callee.header().is_some_and(|header| {
                let given =
                    function.call_arguments(call).iter().map(|&argument| function.ty(argument));
                let compared = if header.variadic { header.parameters.len() } else { usize::MAX };
                header.convention == data.convention
                    && header.has_prototype(function.ty(call), given.take(compared))
            });
        (is_called_as_declared && (overridden || !forbidden)).then_some(callee)
    }

    /// The name of the C function that `call` calls, if that may be assumed to be the standard one.
    pub fn c_callee<'m>(&self, function: &Function<'m>, call: Value) -> Option<&'m str> {
        let callee = self.replaceable_callee(function, call)?;
        let is_c = matches!(
            callee.header()?.convention,
            "" | "arm_aapcscc" | "arm_aapcs_vfpcc" | "arm_apcscc"
        );
        (is_c && self.allows_c_function(function, callee.name)).then_some(callee.name)
    }

    /// What `call` computes, if it is a math call in the default floating-point environment.
    #[inline]
    pub fn math_call(&self, function: &Function, call: Value) -> Option<MathCall> {
        if function.op(call) != Op::Call {
            return None;
        }
        let found = self.math_call_in_any_mode(function, call)?;
        // These two only move bits.
        (matches!(found.function, MathFn::Fabs | MathFn::Copysign)
            || !self.is_strict_call(function, call))
        .then_some(found)
    }

    fn math_call_in_any_mode(&self, function: &Function, call: Value) -> Option<MathCall> {
        let identity = self
            .library
            .identity(function, function.callee(call)?)
            .filter(|identity| !identity.native)?;
        let Identity { function: math, spelling, .. } = identity;
        let is_allowed = match spelling {
            Spelling::C => self.c_callee(function, call).is_some(),
            Spelling::Lanes => true,
            Spelling::Intrinsic => {
                let types: SmallVec<[Type; 4]> = function
                    .call_arguments(call)
                    .iter()
                    .map(|&argument| function.ty(argument))
                    .collect();
                identity.fits("", function.ty(call), &types, 0)
                    && self.replaceable_callee(function, call).is_some()
            }
            _ => {
                self.replaceable_callee(function, call).is_some()
                    && self.allows_builtin(function, spelling.base_name(math))
            }
        };
        // These flags promise no domain, pole or overflow error, and allow a stand-in for the rest.
        let rules_out_errors = FastMath::NNAN | FastMath::NINF | FastMath::AFN;
        let sets_errno = spelling == Spelling::C
            && !self.library.ignores_errno
            && !function.fast_math(call).contains(rules_out_errors)
            && row(math).has(Traits::ERRNO)
            && function
                .call_memory(call)
                .intersects((Memory::ERRNO | Memory::OTHER) & Memory::WRITE);
        is_allowed.then_some(MathCall { function: math, spelling, sets_errno })
    }
}
