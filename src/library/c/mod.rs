//! The functions of C and POSIX: prototypes, where they exist, and the attributes that they earn.

mod table;

use self::table::{Annotated, Behaviour, CType, Row};
use super::table::{Traits, row};
use super::{Environment, Library, Spelling, identify};
use crate::float::MathFn;
use crate::ir::{Attribute, Attributes, Builder, Function, Header, Memory, Module, Value};
use crate::target::Arch;

/// Attributes of which one place may have only one.
const RIVALS: [&[&str]; 3] = [
    &["readnone", "readonly", "writeonly", "writable", "inalloca", "initializes"],
    &["captures", "nocapture"],
    &["cold", "hot"],
];

const OLD_MEMORY_ATTRIBUTES: [&str; 6] = [
    "readnone",
    "readonly",
    "writeonly",
    "argmemonly",
    "inaccessiblememonly",
    "inaccessiblemem_or_argmemonly",
];

impl Library<'_> {
    /// Whether the target's C library may have a function of this name.
    pub fn knows_c_name(&self, name: &str) -> bool {
        Row::find(name, self.triple).is_some()
            || identify(name).is_some_and(|identity| identity.spelling == Spelling::C)
    }
}

impl Environment<'_> {
    /// The header of a declaration with all that the standards promise; `None` if it is not a
    /// standard function's.
    pub fn annotated_c_header<'m>(&self, declaration: &Function<'m>) -> Option<Header<'m>> {
        let module = declaration.module;
        let mut header = declaration.header().clone();
        let is_special = |attributes: Attributes<'m>| {
            attributes.iter(module).any(|attribute| {
                !attribute.is_known()
                    || matches!(attribute.name, "nobuiltin" | "optnone" | "writable" | "byval")
            })
        };
        if !self.allows_c_function(declaration, declaration.name)
            || is_special(header.attributes)
            || header.parameters.iter().any(|parameter| is_special(parameter.attributes))
        {
            return None;
        }
        let triple = self.library.triple;
        match Row::find(declaration.name, triple) {
            Some(row) if row.fits(module, triple, &header) => annotate(module, &mut header, row),
            Some(_) => return None,
            None => {
                let identity = self.library.identity(declaration, module.find(declaration.name)?);
                annotate_math(module, &mut header, identity?.function);
            }
        }
        Some(header)
    }

    /// Whether `call` calls a function of the table, with its prototype and standard meaning.
    pub fn is_standard_c_call(&self, function: &Function, call: Value) -> bool {
        let triple = self.library.triple;
        let row = self.c_callee(function, call).and_then(|name| Row::find(name, triple));
        row.zip(function.callee_header(call))
            .is_some_and(|(row, header)| row.fits(function.module, triple, header))
    }

    /// One library function may be built on another, so a new call in one could close a cycle.
    pub fn may_introduce_c_call(&self, function: &Function, name: &str) -> bool {
        self.allows_c_function(function, name)
            && Row::find(function.name, self.library.triple).is_none()
    }

    /// Calls a function of the table in place of the call `original`, if that is allowed.
    pub fn call_c(
        &self,
        builder: &mut Builder,
        name: &str,
        arguments: &[Value],
        original: Value,
    ) -> Option<Value> {
        let module = builder.module;
        let triple = self.library.triple;
        let row = Row::find(name, triple).filter(|_| self.may_introduce_c_call(builder, name))?;
        let model = builder.callee_header(original)?;
        let types: Vec<_> = arguments.iter().map(|&argument| builder.ty(argument)).collect();
        let mut header = Header::new(row.result.0.lower(module, triple)?, &types, Attributes::NONE);
        header.convention = model.convention;
        // With `-mregparm` a new declaration would need `inreg` in the right places.
        let uses_registers = model.parameters.iter().any(|old| old.attributes.has(module, "inreg"));
        if uses_registers
            || triple.arch == Arch::X86
                && module.flag("NumRegisterParameters").is_some_and(|count| count != "i32 0")
            || !row.fits(module, triple, &header)
            || types.iter().any(|ty| ty.address_space().is_some_and(|space| space != 0))
        {
            return None;
        }
        for (parameter, (ty, _)) in header.parameters.iter_mut().zip(&row.parameters) {
            // RISC-V, PowerPC and others want this of an `int`, and the rest ignore it.
            parameter.attributes = Attributes(if *ty == CType::Int { "signext" } else { "" });
        }
        annotate(module, &mut header, row);
        let callee = builder.declare(name, &header)?;
        let is_builtin = !builder.global(callee).header()?.attributes.has(module, "nobuiltin");
        is_builtin.then(|| builder.call_global(callee, arguments))
    }
}

fn annotate<'m>(module: &'m Module<'m>, header: &mut Header<'m>, row: &Row) {
    let (behaviour, further) = row.behaviour;
    let defined = if behaviour.has_defined_values() { "noundef" } else { "" };
    let may_mark_returned = header
        .parameters
        .first()
        .is_some_and(|first| first.ty == header.result)
        && !header.parameters.iter().any(|parameter| parameter.attributes.has(module, "returned"));
    for (parameter, &(ty, further)) in header.parameters.iter_mut().zip(&row.parameters) {
        let further =
            if may_mark_returned { further } else { further.trim_end_matches("returned") };
        add_to_value(module, &mut parameter.attributes, (ty, further), defined);
    }
    if row.result.0 != CType::Void {
        add_to_value(module, &mut header.result_attributes, row.result, defined);
    }
    limit_memory(module, &mut header.attributes, behaviour.memory());
    add(module, &mut header.attributes, &[behaviour.attributes(), further]);
}

fn annotate_math<'m>(module: &'m Module<'m>, header: &mut Header<'m>, math: MathFn) {
    let sets_errno = row(math).has(Traits::ERRNO);
    let mut memory = if sets_errno { Behaviour::SetsErrno.memory() } else { Memory::empty() };
    for parameter in header.parameters.iter_mut().filter(|parameter| parameter.ty.is_pointer()) {
        add_to_value(module, &mut parameter.attributes, (CType::Out, ""), "");
        memory |= Memory::ARGUMENT & Memory::WRITE;
    }
    limit_memory(module, &mut header.attributes, memory);
    let behaviour = if memory.is_empty() { Behaviour::Pure } else { Behaviour::Leaf };
    add(module, &mut header.attributes, &[behaviour.attributes()]);
}

fn add_to_value<'m>(
    module: &'m Module<'m>,
    attributes: &mut Attributes<'m>,
    (ty, further): Annotated<CType>,
    defined: &str,
) {
    let capture = match module.version {
        _ if ty.is_kept() => "",
        ..21 => "nocapture",
        _ => "captures(none)",
    };
    add(module, attributes, &[further, defined, ty.access(), capture]);
}

/// Adds those attributes in `lists` that neither repeat nor contradict one that is there.
fn add<'m>(module: &'m Module<'m>, attributes: &mut Attributes<'m>, lists: &[&str]) {
    let is_new = |wanted: &Attribute| {
        let own = [wanted.name];
        let rivals = RIVALS.into_iter().find(|group| group.contains(&wanted.name)).unwrap_or(&own);
        !attributes.iter(module).any(|present| rivals.contains(&present.name))
    };
    let wanted = lists.iter().flat_map(|list| Attributes(list).written());
    let added: Vec<_> = wanted.filter(is_new).map(|attribute| attribute.text).collect();
    if !added.is_empty() {
        *attributes = attributes.edited(module, |_| true, &added.join(" "));
    }
}

fn limit_memory<'m>(module: &'m Module<'m>, attributes: &mut Attributes<'m>, limit: Memory) {
    let before = attributes.memory(module);
    let written = (before & limit).attribute(module.version);
    if written != before.attribute(module.version) {
        let is_other =
            |old: &Attribute| old.name != "memory" && !OLD_MEMORY_ATTRIBUTES.contains(&old.name);
        *attributes = attributes.edited(module, is_other, &written);
    }
}
