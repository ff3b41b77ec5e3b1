//! Attribute groups, and the lists that give them to a function or a call.

use rustc_hash::FxHashMap;

use super::error::{BitcodeError, Result, keyword, look_up};
use super::number::write_range;
use super::record::Record;
use super::stream::Contents;
use super::text::{Budget, Quoted, Separator, Text, put};
use super::types::Types;

const LIST_RECORD: u64 = 2;
const GROUP_RECORD: u64 = 3;
const RESULT_POSITION: u32 = 0;
const FUNCTION_POSITION: u32 = u32::MAX;

/// By code, from 1.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias",
    "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind",
    "noredzone", "noreturn", "nounwind", "optsize", "readnone", "readonly", "returned",
    "returns_twice", "signext", "alignstack", "ssp", "sspreq", "sspstrong", "sret",
    "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
    "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable",
    "dereferenceable_or_null", "convergent", "safestack", "argmemonly", "swiftself", "swifterror",
    "norecurse", "inaccessiblememonly", "inaccessiblemem_or_argmemonly", "allocsize", "writeonly",
    "speculatable", "strictfp", "sanitize_hwaddress", "nocf_check", "optforfuzzing",
    "shadowcallstack", "speculative_load_hardening", "immarg", "willreturn", "nofree", "nosync",
    "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref",
    "mustprogress", "nocallback", "hot", "noprofile", "vscale_range", "swiftasync",
    "nosanitize_coverage", "elementtype", "disable_sanitizer_instrumentation", "nosanitize_bounds",
    "allocalign", "allocptr", "allockind", "presplitcoroutine", "fn_ret_thunk_extern",
    "skipprofile", "memory", "nofpclass", "optdebug", "writable", "coro_only_destroy_when_complete",
    "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes", "hybrid_patchable",
    "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
    "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
    "nocreateundeforpoison", "denormal_fpenv", "nooutline", "flatten", "noipa",
];

mod form {
    pub const WORD: u64 = 0;
    pub const INTEGER: u64 = 1;
    pub const STRING: u64 = 3;
    pub const STRING_PAIR: u64 = 4;
    pub const TYPE: u64 = 6;
    pub const RANGE: u64 = 7;
    pub const RANGES: u64 = 8;
}

#[derive(Default)]
pub struct Attributes {
    /// What each group adds to a result, parameter or function, with a space before it.
    groups: Vec<String>,
    /// Each list's groups with their positions, sorted by position.
    lists: Vec<Vec<(u32, usize)>>,
    /// The lines `attributes #N = { ... }`.
    pub definitions: String,
}

/// The attributes of one function or call.
#[derive(Clone, Copy)]
pub struct List<'m> {
    groups: &'m [String],
    members: &'m [(u32, usize)],
}

impl<'m> List<'m> {
    pub fn function(self) -> &'m str {
        self.at(FUNCTION_POSITION)
    }

    pub fn result(self) -> &'m str {
        self.at(RESULT_POSITION)
    }

    pub fn parameter(self, index: usize) -> &'m str {
        self.at(index as u32 + 1)
    }

    fn at(self, position: u32) -> &'m str {
        let found = self.members.binary_search_by_key(&position, |member| member.0);
        found.map_or("", |index| &self.groups[self.members[index].1])
    }
}

impl Attributes {
    /// `version` is the major version of the producer, if it says.
    pub fn read(
        groups: &Contents,
        lists: &Contents,
        types: &Types,
        version: Option<u32>,
        budget: &Budget,
    ) -> Result<Self> {
        let mut attributes = Self::default();
        let mut definitions = Text::new(budget);
        let mut numbered = 0_u64;
        let mut by_id = FxHashMap::default();
        groups.decode(|record| {
            if record.code != GROUP_RECORD {
                return Err(record.unknown("attribute group"));
            }
            let id = record.next()?;
            let position = record.next()? as u32;
            let on_function = position == FUNCTION_POSITION;
            let mut group = Group { out: Text::new(budget), types, version, on_function };
            while !record.is_done() {
                group.attribute(record)?;
            }
            let mut text = group.out.finish()?;
            if on_function {
                put!(&mut definitions, "attributes #", numbered, " = {", text.as_str(), " }\n");
                text = format!(" #{numbered}");
                numbered += 1;
            }
            by_id.insert(id, (position, attributes.groups.len()));
            attributes.groups.push(text);
            Ok(())
        })?;
        lists.decode(|record| {
            if record.code != LIST_RECORD {
                return Err(record.unknown("attribute list"));
            }
            let group =
                |id| by_id.get(id).ok_or_else(|| BitcodeError::undefined("attribute group", id));
            let members = record.rest().iter().map(|id| group(id).copied());
            let mut members = members.collect::<Result<Vec<_>>>()?;
            members.sort_unstable();
            attributes.lists.push(members);
            Ok(())
        })?;
        attributes.definitions = definitions.finish()?;
        Ok(attributes)
    }

    /// The list that the record names next.
    pub fn next(&self, record: &mut Record) -> Result<List<'_>> {
        let members = match record.optional_id() {
            Some(id) => look_up(&self.lists, id, "attribute list")?.as_slice(),
            None => &[],
        };
        Ok(List { groups: &self.groups, members })
    }
}

struct Group<'m> {
    out: Text<'m>,
    types: &'m Types,
    version: Option<u32>,
    on_function: bool,
}

impl Group<'_> {
    fn attribute(&mut self, record: &mut Record) -> Result<()> {
        let out = &mut self.out;
        let form = record.next()?;
        if matches!(form, form::STRING | form::STRING_PAIR) {
            put!(out, " ", Quoted(&record.zero_terminated_string()?));
            if form == form::STRING_PAIR {
                put!(out, "=", Quoted(&record.zero_terminated_string()?));
            }
            return Ok(());
        }
        let code = record.next()?;
        let name = keyword(NAMES, code.wrapping_sub(1), "attribute")
            .map_err(|_| BitcodeError::unknown("attribute", code))?;
        put!(out, " ", name);
        match form {
            form::WORD => {}
            form::INTEGER => self.integer(name, record.next()?)?,
            form::TYPE => put!(out, "(", self.types.text(self.types.next(record)?), ")"),
            form::RANGE => {
                let width = record.next()?;
                put!(out, "(i", width, " ");
                write_range(out, record, width)?;
                out.push(")");
            }
            form::RANGES => {
                let count = record.next()?;
                let width = record.next()?;
                out.push("(");
                out.list(0..count, |out, _| {
                    out.push("(");
                    write_range(out, record, width).map(|()| out.push(")"))
                })?;
                out.push(")");
            }
            _ => return Err(BitcodeError::unknown("form of attribute", form)),
        }
        Ok(())
    }

    fn integer(&mut self, name: &str, value: u64) -> Result<()> {
        let out = &mut self.out;
        let high = value >> 32;
        let low = value & 0xFFFF_FFFF;
        match name {
            "align" | "alignstack" if self.on_function => put!(out, "=", value),
            "align" => put!(out, " ", value),
            "dead_on_return" if value == u64::MAX => {}
            "alignstack" | "dereferenceable" | "dereferenceable_or_null" | "dead_on_return" => {
                put!(out, "(", value, ")");
            }
            "allocsize" => put!(out, "(", high, (low != 0xFFFF_FFFF).then_some((",", low)), ")"),
            "vscale_range" => put!(out, "(", high, ",", low, ")"),
            "uwtable" => out.push(keyword(&["(none)", "(sync)", ""], value, "unwind table")?),
            "allockind" => {
                out.push("(\"");
                write_set(out, name, value, ALLOCATION_KINDS, ",")?;
                out.push("\")");
            }
            "nofpclass" => {
                out.push("(");
                write_set(out, name, value, FLOAT_CLASSES, " ")?;
                out.push(")");
            }
            "denormal_fpenv" if value >> 8 == 0 => write_denormal_modes(out, value),
            "captures" => write_captures(out, value)?,
            "memory" => write_memory(out, value, self.version)?,
            _ => return Err(BitcodeError::unknown("value of the attribute", name)),
        }
        Ok(())
    }
}

const ALLOCATION_KINDS: &[(u64, &str)] = &[
    (1, "alloc"),
    (2, "realloc"),
    (4, "free"),
    (8, "uninitialized"),
    (16, "zeroed"),
    (32, "aligned"),
];
#[rustfmt::skip]
const FLOAT_CLASSES: &[(u64, &str)] = &[
    (0x3FF, "all"), (0x3, "nan"), (0x1, "snan"), (0x2, "qnan"), (0x204, "inf"), (0x4, "ninf"),
    (0x200, "pinf"), (0x60, "zero"), (0x20, "nzero"), (0x40, "pzero"), (0x90, "sub"),
    (0x10, "nsub"), (0x80, "psub"), (0x108, "norm"), (0x8, "nnorm"), (0x100, "pnorm"),
];
const CAPTURED: &[(u64, &str)] =
    &[(3, "address"), (1, "address_is_null"), (12, "provenance"), (4, "read_provenance")];

fn write_set(
    out: &mut Text,
    attribute: &str,
    bits: u64,
    names: &[(u64, &str)],
    separator: &'static str,
) -> Result<()> {
    match out.set(bits, names, &mut Separator::new(separator)) {
        0 => Ok(()),
        left => Err(BitcodeError::unknown(&format!("bits of {attribute}"), format!("{left:#x}"))),
    }
}

/// Two bits each for results and inputs, first of every type and then of `float`.
fn write_denormal_modes(out: &mut Text, value: u64) {
    const MODES: [&str; 4] = ["ieee", "preservesign", "positivezero", "dynamic"];
    let pair = |bits: u64| {
        let results = MODES[bits as usize & 3];
        let inputs = MODES[bits as usize >> 2];
        (results, (inputs != results).then_some(("|", inputs)))
    };
    match (value & 0xF, value >> 4) {
        (general, single) if general == single => put!(out, "(", pair(general), ")"),
        (0, single) => put!(out, "(float: ", pair(single), ")"),
        (general, single) => put!(out, "(", pair(general), ", float: ", pair(single), ")"),
    }
}

fn write_captures(out: &mut Text, value: u64) -> Result<()> {
    let components = |out: &mut Text, bits| match bits {
        0 => {
            out.push("none");
            Ok(())
        }
        _ => write_set(out, "captures", bits, CAPTURED, ", "),
    };
    let elsewhere = value >> 4;
    let by_return = value & 0xF;
    let mut comma = Separator::new(", ");
    out.push("(");
    if elsewhere != 0 || by_return == 0 {
        out.push(comma.next());
        components(out, elsewhere)?;
    }
    if by_return != elsewhere {
        put!(out, comma.next(), "ret: ");
        components(out, by_return)?;
    }
    out.push(")");
    Ok(())
}

/// Two bits for each kind of memory, under a byte that numbers the layout.
fn write_memory(out: &mut Text, value: u64, version: Option<u32>) -> Result<()> {
    const ACCESSES: [&str; 4] = ["none", "read", "write", "readwrite"];
    const OTHER: &str = "";
    const WITH_TARGET: &[&str] =
        &["argmem", "inaccessiblemem", "errnomem", OTHER, "target_mem0", "target_mem1"];
    let layout = value >> 56;
    let bits = value & (u64::MAX >> 8);
    let locations = match layout {
        0 => &["argmem", "inaccessiblemem", OTHER],
        // LLVM 22 added two locations without changing the number.
        1 if version.is_none_or(|major| major < 22) && bits >> 8 == 0 => &WITH_TARGET[..4],
        1 | 2 => WITH_TARGET,
        _ => return Err(BitcodeError::unknown("layout of the memory attribute", layout)),
    };
    if bits >> (2 * locations.len()) != 0 {
        return Err(BitcodeError::unknown("kind of memory in", format!("{bits:#x}")));
    }
    let accesses = || locations.iter().zip((0..).map(|index| (bits >> (2 * index)) as usize & 3));
    let default = accesses().find(|(name, _)| **name == OTHER).map_or(0, |(_, access)| access);
    let mut comma = Separator::new(", ");
    out.push("(");
    if default != 0 || bits == 0 {
        put!(out, comma.next(), ACCESSES[default]);
    }
    for (name, access) in accesses().filter(|(_, access)| *access != default) {
        put!(out, comma.next(), *name, ": ", ACCESSES[access]);
    }
    out.push(")");
    Ok(())
}
