//! The lines that define comdats, variables and aliases, and the headers of functions.

use super::error::{BitcodeError, Result, keyword, look_up, sparse_keyword};
use super::metadata::Metadata;
use super::module::{Global, Module, code};
use super::operator::write_calling_convention;
use super::record::Record;
use super::text::{AddressSpace, Name, Quoted, Text, alignment, put, word_if};
use super::values::Values;

const EXTERNAL: u64 = 0;
const INTERNAL: u64 = 3;
const EXTERN_WEAK: u64 = 7;
const PRIVATE: u64 = 9;
#[rustfmt::skip]
const LINKAGES: &[(u64, &str)] = &[
    (EXTERNAL, ""), (2, " appending"), (INTERNAL, " internal"), (EXTERN_WEAK, " extern_weak"),
    (8, " common"), (PRIVATE, " private"), (12, " available_externally"), (16, " weak"),
    (17, " weak_odr"), (18, " linkonce"), (19, " linkonce_odr"),
];
const VISIBILITIES: &[&str] = &["", " hidden", " protected"];
const DLL_STORAGE: &[&str] = &["", " dllimport", " dllexport"];
const UNNAMED_ADDRESS: &[&str] = &["", " unnamed_addr", " local_unnamed_addr"];
const THREAD_LOCAL: &[&str] = &[
    "",
    " thread_local",
    " thread_local(localdynamic)",
    " thread_local(initialexec)",
    " thread_local(localexec)",
];
const CODE_MODELS: &[&str] = &["tiny", "small", "kernel", "medium", "large"];
const SANITIZER_MARKS: &[&str] = &[
    ", no_sanitize_address",
    ", no_sanitize_hwaddress",
    ", sanitize_memtag",
    ", sanitize_address_dyninit",
];

/// How a global is linked, in the codes of its record.
#[derive(Default)]
struct Linking {
    linkage: u64,
    dso_local: u64,
    visibility: u64,
    dll_storage: u64,
    thread_local: u64,
}

impl Linking {
    fn write(&self, out: &mut Text) -> Result<()> {
        let linkage = sparse_keyword(LINKAGES, self.linkage);
        let implies_dso_local = matches!(self.linkage, INTERNAL | PRIVATE)
            || (self.visibility != 0 && self.linkage != EXTERN_WEAK);
        put!(
            out,
            linkage.ok_or_else(|| BitcodeError::unknown("linkage", self.linkage))?,
            word_if(self.dso_local, " dso_local").filter(|_| !implies_dso_local),
            keyword(VISIBILITIES, self.visibility, "visibility")?,
            keyword(DLL_STORAGE, self.dll_storage, "DLL storage class")?,
            keyword(THREAD_LOCAL, self.thread_local, "thread-local model")?,
        );
        Ok(())
    }
}

fn unnamed_address(record: &mut Record) -> Result<&'static str> {
    keyword(UNNAMED_ADDRESS, record.next_or_zero(), "kind of unnamed_addr")
}

pub fn write_comdats(out: &mut Text, module: &Module) -> Result<()> {
    const KINDS: &[&str] = &["any", "exactmatch", "largest", "nodeduplicate", "samesize"];
    for &(name, kind) in &module.comdats {
        let kind = keyword(KINDS, kind.wrapping_sub(1), "kind of comdat")?;
        out.append(("$", (Name(name), (" = comdat ", (kind, "\n")))))?;
    }
    Ok(())
}

/// Writes one global.
pub struct Writer<'w> {
    pub module: &'w Module<'w>,
    pub values: &'w Values<'w>,
    pub metadata: &'w Metadata<'w>,
    pub id: usize,
    /// Pairs of a metadata kind and a node.
    pub attachments: &'w [u64],
}

impl<'w> Writer<'w> {
    /// Writes the global up to the end of its line, or to the brace of its body.
    pub fn write(&self, out: &mut Text) -> Result<()> {
        self.global().record.decode(|record| {
            match record.code {
                code::VARIABLE => self.variable(out, record),
                code::FUNCTION => self.function(out, record),
                _ => self.alias(out, record),
            }?;
            self.module.budget.check()
        })
    }

    fn global(&self) -> &'w Global<'w> {
        &self.module.globals[self.id]
    }

    fn name(&self) -> Result<&'w str> {
        self.values.text(self.id as u64)
    }

    fn variable(&self, out: &mut Text, record: &mut Record) -> Result<()> {
        let module = self.module;
        let global = self.global();
        let flags = record.next()?;
        let initializer = record.optional_id();
        let mut linking = Linking { linkage: record.next()?, ..Linking::default() };
        let align = record.next()?;
        let section = record.optional_id();
        linking.visibility = record.next_or_zero();
        linking.thread_local = record.next_or_zero();
        let unnamed_address = unnamed_address(record)?;
        let external_initializer = record.next_or_zero();
        linking.dll_storage = record.next_or_zero();
        let comdat = record.optional_id();
        let attributes = module.attributes.next(record)?;
        linking.dso_local = record.next_or_zero();
        let partition = module.symbol(record)?;
        let sanitizer = record.next_or_zero();

        let is_external = initializer.is_none() && linking.linkage == EXTERNAL;
        put!(out, self.name()?, " =", is_external.then_some(" external"));
        linking.write(out)?;
        put!(out, unnamed_address, AddressSpace::unless_implied(global.address_space, 0));
        put!(out, word_if(external_initializer, " externally_initialized"));
        put!(
            out,
            if flags & 1 == 0 { " global " } else { " constant " },
            module.types.text(global.ty)
        );
        if let Some(id) = initializer {
            put!(out, " ", self.values.text(id)?);
        }
        self.placement(out, ", ", section, partition)?;
        if let Some(model) = record.optional_id() {
            put!(out, ", code_model \"", keyword(CODE_MODELS, model, "code model")?, "\"");
        }
        for bit in (0..u64::BITS).filter(|bit| sanitizer >> bit & 1 == 1) {
            out.push(keyword(SANITIZER_MARKS, bit.into(), "sanitizer mark")?);
        }
        self.comdat(out, ", ", comdat)?;
        put!(out, alignment(", align ", align)?);
        module.write_attachments(out, self.attachments, ", ", self.metadata)?;
        out.push(attributes.function());
        Ok(())
    }

    fn alias(&self, out: &mut Text, record: &mut Record) -> Result<()> {
        let is_alias = record.code == code::ALIAS;
        let _address_space = record.next()?;
        let target = self.values.get(record.next()?)?;
        let linkage = record.next()?;
        let visibility = record.next_or_zero();
        let mut linking = Linking { linkage, visibility, ..Linking::default() };
        let mut unnamed = "";
        if is_alias {
            linking.dll_storage = record.next_or_zero();
            linking.thread_local = record.next_or_zero();
            unnamed = unnamed_address(record)?;
        }
        linking.dso_local = record.next_or_zero();

        put!(out, self.name()?, " =");
        linking.write(out)?;
        put!(out, unnamed, if is_alias { " alias " } else { " ifunc " });
        put!(out, self.module.types.text(self.global().ty), ", ");
        // LLVM reads these four expressions without a type, and anything else with one.
        let untyped = ["bitcast", "getelementptr", "addrspacecast", "inttoptr"];
        match untyped.iter().any(|opcode| target.text.starts_with(opcode)) {
            true => out.push(target.text),
            false => put!(out, target),
        }
        self.placement(out, ", ", None, self.module.symbol(record)?)?;
        self.module.write_attachments(out, self.attachments, ", ", self.metadata)
    }

    fn function(&self, out: &mut Text, record: &mut Record) -> Result<()> {
        let module = self.module;
        let global = self.global();
        let convention = record.next()?;
        let _is_declaration = record.next()?;
        let mut linking = Linking { linkage: record.next()?, ..Linking::default() };
        let attributes = module.attributes.next(record)?;
        let align = record.next()?;
        let section = record.optional_id();
        linking.visibility = record.next()?;
        let collector = record.optional_id();
        let unnamed_address = unnamed_address(record)?;
        let prologue = record.optional_id();
        linking.dll_storage = record.next_or_zero();
        let comdat = record.optional_id();
        let prefix = record.optional_id();
        let personality = record.optional_id();
        linking.dso_local = record.next_or_zero();
        let _address_space = record.next_or_zero();
        let partition = module.symbol(record)?;

        let is_definition = global.body.is_some();
        out.push(if is_definition { "define" } else { "declare" });
        if !is_definition {
            module.write_attachments(out, self.attachments, " ", self.metadata)?;
        }
        linking.write(out)?;
        write_calling_convention(out, convention);
        let signature = module.signature(global)?;
        put!(out, attributes.result(), " ", module.types.text(signature.result));
        put!(out, " ", self.name()?, "(");
        out.list(signature.parameters.iter().enumerate(), |out, (index, &ty)| {
            put!(out, module.types.text(ty), attributes.parameter(index));
            if is_definition {
                put!(out, " ", self.values.text((module.value_count + index) as u64)?);
            }
            Ok(())
        })?;
        put!(out, signature.ellipsis(), ")", unnamed_address);
        put!(out, AddressSpace::unless_implied(global.address_space, module.program_address_space));
        out.push(attributes.function());
        self.placement(out, " ", section, partition)?;
        self.comdat(out, " ", comdat)?;
        put!(out, alignment(" align ", align)?);
        put!(out, alignment(" prefalign(", record.next_or_zero())?.map(|start| (start, ")")));
        if let Some(id) = collector {
            put!(out, " gc ", Quoted(look_up(&module.collectors, id, "garbage collector")?));
        }
        for (word, id) in
            [(" prefix ", prefix), (" prologue ", prologue), (" personality ", personality)]
        {
            if let Some(id) = id {
                put!(out, word, self.values.get(id)?);
            }
        }
        if is_definition {
            module.write_attachments(out, self.attachments, " ", self.metadata)?;
        }
        Ok(())
    }

    fn placement(
        &self,
        out: &mut Text,
        separator: &str,
        section: Option<u64>,
        partition: &[u8],
    ) -> Result<()> {
        if let Some(id) = section {
            put!(
                out,
                separator,
                "section ",
                Quoted(look_up(&self.module.sections, id, "section")?)
            );
        }
        if !partition.is_empty() {
            put!(out, separator, "partition ", Quoted(partition));
        }
        Ok(())
    }

    fn comdat(&self, out: &mut Text, separator: &str, comdat: Option<u64>) -> Result<()> {
        if let Some(id) = comdat {
            let name = look_up(&self.module.comdats, id, "comdat")?.0;
            put!(out, separator, "comdat");
            if name != self.global().name {
                put!(out, "($", Name(name), ")");
            }
        }
        Ok(())
    }
}
