//! Makes math calls, in the spelling that suits the target and the call that they replace.

use smallvec::SmallVec;

use super::environment::{Environment, MathCall};
use super::names::{Identity, Spelling};
use super::table::{Traits, row};
use crate::float::{Format, MathFn};
use crate::ir::{Attributes, Builder, Function, Header, Intrinsic, Memory, Type, Value};

/// What a new call must be like.
#[derive(Clone, Copy, Debug)]
pub struct Style<'m> {
    /// The call that it takes the place of, if any.
    pub original: Option<MathCall>,
    /// Whether it must set `errno` as the C function does.
    pub sets_errno: bool,
    convention: &'m str,
}

impl<'m> Style<'m> {
    /// For a call in place of plain arithmetic.
    pub const PURE: Style<'static> = Style { original: None, sets_errno: false, convention: "" };

    pub fn like(function: &Function<'m>, call: Value, original: MathCall) -> Style<'m> {
        let convention = function.call(call).map_or("", |data| data.convention);
        // An optimized device library has `fastcc` functions, and a declaration never is one.
        let convention = if convention == "fastcc" { "" } else { convention };
        Style { original: Some(original), sets_errno: original.sets_errno, convention }
    }
}

impl Environment<'_> {
    /// The spelling in which `math` can be called here with these parameter types, if any can.
    pub fn spelling_for(
        &self,
        function: &Function,
        math: MathFn,
        parameters: &[Type],
        style: Style,
    ) -> Option<Spelling> {
        let original = style.original.map(|call| call.spelling);
        let device = original.filter(|spelling| spelling.is_device_library());
        let needs_errno = style.sets_errno && row(math).has(Traits::ERRNO);
        let candidates =
            [(!needs_errno).then_some(Spelling::Intrinsic), Some(device.unwrap_or(Spelling::C))];
        candidates.into_iter().flatten().find(|&spelling| {
            self.can_call(
                function,
                Identity { function: math, spelling, native: false },
                parameters,
                style,
            )
        })
    }

    /// Whether exactly this spelling can be called here.
    pub fn can_call(
        &self,
        function: &Function,
        wanted: Identity,
        parameters: &[Type],
        style: Style,
    ) -> bool {
        let row = row(wanted.function);
        let triple = self.library.triple;
        let version = function.module.version;
        let Some(format) = parameters[0].format().filter(|_| wanted.exists()) else { return false };
        let is_same_function = style.original.is_some_and(|call| call.function == wanted.function);
        if wanted.spelling == Spelling::Intrinsic {
            let was_this_intrinsic = is_same_function
                && style.original.is_some_and(|call| call.spelling == Spelling::Intrinsic);
            let is_compiled = match wanted.function {
                // A narrower format is compiled no worse, but its root may be less exact.
                math if triple.is_gpu() => {
                    was_this_intrinsic && math != MathFn::Sqrt
                        || row.is_compiled_on_gpu(triple, format, version)
                }
                _ if row.has(Traits::INLINE) || wanted.function == MathFn::Powi => true,
                // The back end may call the C function, in float for narrower formats.
                _ => {
                    let is_present = if triple.int_bits() < 32 {
                        // AVR's back end calls no function of 64-bit floats.
                        was_this_intrinsic || row.is_safe_to_add(triple) && format <= Format::Single
                    } else {
                        is_same_function || row.is_in_c_library(triple, Format::Double)
                    };
                    is_present
                        && !self.is_inside(wanted.function)
                        && self.allows_lowering(function, wanted.function, format)
                }
            };
            return is_compiled
                && Intrinsic::Math(wanted.function).since().is_some_and(|since| since <= version);
        }
        // One library function may be built on another, so a new call could close a cycle.
        if self.own.is_some_and(|own| own.function == wanted.function || !is_same_function) {
            return false;
        }
        let Some(symbol) = wanted.symbol(parameters) else { return false };
        let existing = function.find_global(&symbol);
        let is_usable = existing.is_none_or(|id| {
            let header = function.global(id).header();
            self.library.identity(function, id) == Some(wanted)
                && header.is_some_and(|header| !header.attributes.has(function.module, "nobuiltin"))
        });
        is_usable
            && match wanted.spelling {
                Spelling::C => {
                    let is_long_double =
                        style.original.is_some_and(|call| call.spelling == Spelling::C)
                            && format > Format::Double;
                    // The small libraries of 16-bit targets lack much that their headers declare.
                    let is_known_to_link = existing.is_some() && triple.int_bits() >= 32;
                    row.is_in_c_library(
                        triple,
                        if is_long_double { Format::Double } else { format },
                    ) && (is_known_to_link || row.is_safe_to_add(triple))
                        && self.allows_c_function(function, &symbol)
                }
                spelling => {
                    (self.library.prelink || function.module.find(&symbol).is_some())
                        && self.allows_builtin(function, spelling.base_name(wanted.function))
                }
            }
    }

    /// Whether the C function that an intrinsic may be lowered to is the standard one.
    pub fn allows_lowering(&self, function: &Function, math: MathFn, format: Format) -> bool {
        let lowered = Identity { function: math, spelling: Spelling::C, native: false };
        let symbol = lowered.symbol(&[Type::float(format.max(Format::Single))]).unwrap_or_default();
        let is_own = |id| {
            function.global(id).is_local() || self.library.is_own(function.global(id), lowered)
        };
        self.allows_builtin(function, &symbol) && !function.module.find(&symbol).is_some_and(is_own)
    }

    /// Calls `math`, which has one floating-point result, in the best spelling; `None` if none can
    /// be called.
    pub fn emit<'m>(
        &self,
        builder: &mut Builder<'_, 'm>,
        math: MathFn,
        arguments: &[Value],
        style: Style<'m>,
    ) -> Option<Value> {
        let parameters: SmallVec<[Type; 4]> =
            arguments.iter().map(|&argument| builder.ty(argument)).collect();
        let spelling = self.spelling_for(builder, math, &parameters, style)?;
        let identity = Identity { function: math, spelling, native: false };
        identity.emit(builder, parameters[0], arguments, style)
    }
}

impl Identity {
    /// Calls exactly this spelling, which [`Environment::can_call`] has allowed.
    pub fn emit<'m>(
        self,
        builder: &mut Builder<'_, 'm>,
        result: Type,
        arguments: &[Value],
        style: Style<'m>,
    ) -> Option<Value> {
        let parameters: SmallVec<[Type; 4]> =
            arguments.iter().map(|&argument| builder.ty(argument)).collect();
        if self.spelling == Spelling::Intrinsic {
            return Some(builder.call_intrinsic_as(self.function, result, arguments));
        }
        let module = builder.module;
        let stores = parameters.iter().any(|ty| ty.is_pointer());
        let pure = if stores { Memory::ARGUMENT & Memory::WRITE } else { Memory::empty() }
            .attribute(module.version);
        // Other calls of a C function may set errno, so only this call is marked as not doing so.
        let declared = format!(
            "nounwind willreturn {}",
            if self.spelling == Spelling::C { "" } else { &pure }
        );
        let mut header =
            Header::new(result, &parameters, Attributes(module.keep(declared.trim_end())));
        header.convention = style.convention;
        for parameter in header
            .parameters
            .iter_mut()
            .filter(|parameter| parameter.ty.int_width().is_some() && self.spelling == Spelling::C)
        {
            // RISC-V, PowerPC and others want this of an `int`, and the rest ignore it.
            parameter.attributes = Attributes("signext");
        }
        let callee = builder.declare(&self.symbol(&parameters)?, &header)?;
        let call = builder.call_global(callee, arguments);
        if self.spelling == Spelling::C && !style.sets_errno {
            let data = builder.call_mut(call)?;
            data.attributes =
                data.attributes.edited(module, |_| true, &format!("nounwind willreturn {pure}"));
        }
        Some(call)
    }
}
