//! Attributes stay the text they were read from, so that unknown ones survive.

use super::Module;
use super::syntax::{byte_at, comma_separated, group_end, holds_any, token_end, trivia_end};
use crate::float::Class;

/// The attributes at one place, such as `noundef align 4` or `nounwind #3`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes<'m>(pub &'m str);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute<'m> {
    /// With its quotes, for a string attribute.
    pub name: &'m str,
    /// What follows in parentheses, after `=` or after `align`, without quotes.
    pub value: &'m str,
    pub text: &'m str,
}

impl<'m> Attribute<'m> {
    /// Reads the attribute or `#` group reference that starts at `start`.
    pub fn read(text: &'m str, start: usize) -> Option<Attribute<'m>> {
        let name_end = token_end(text, start)?;
        let name = &text[start..name_end];
        let next = trivia_end(text, name_end);
        let (value, end) = match byte_at(text, next) {
            b'(' => {
                let end = group_end(text, next)?;
                (&text[next + 1..end - 1], end)
            }
            byte if byte == b'=' || byte.is_ascii_digit() && name == "align" => {
                let value = if byte == b'=' { trivia_end(text, next + 1) } else { next };
                let end = token_end(text, value)?;
                (text[value..end].trim_matches('"'), end)
            }
            _ => ("", name_end),
        };
        Some(Attribute { name, value, text: &text[start..end] })
    }

    /// Whether LLVM 15 to 23 define it. String attributes mean nothing to the IR, so all count.
    pub fn is_known(&self) -> bool {
        self.name.starts_with(['"', '#']) || KNOWN.binary_search(&self.name).is_ok()
    }
}

#[rustfmt::skip]
const KNOWN: &[&str] = &[
    "align", "alignstack", "allocalign", "allockind", "allocptr", "allocsize", "alwaysinline",
    "argmemonly", "builtin", "byref", "byval", "captures", "cold", "convergent", "coro_elide_safe",
    "coro_only_destroy_when_complete", "dead_on_return", "dead_on_unwind", "denormal_fpenv",
    "dereferenceable", "dereferenceable_or_null", "disable_sanitizer_instrumentation",
    "elementtype", "flatten", "fn_ret_thunk_extern", "hot", "hybrid_patchable", "immarg",
    "inaccessiblemem_or_argmemonly", "inaccessiblememonly", "inalloca", "initializes",
    "inlinehint", "inreg", "jumptable", "memory", "minsize", "mustprogress", "naked", "nest",
    "noalias", "nobuiltin", "nocallback", "nocapture", "nocf_check", "nocreateundeforpoison",
    "nodivergencesource", "noduplicate", "noext", "nofpclass", "nofree", "noimplicitfloat",
    "noinline", "noipa", "nomerge", "nonlazybind", "nonnull", "nooutline", "noprofile", "norecurse",
    "noredzone", "noreturn", "nosanitize_bounds", "nosanitize_coverage", "nosync", "noundef",
    "nounwind", "null_pointer_is_valid", "optdebug", "optforfuzzing", "optnone", "optsize",
    "preallocated", "presplitcoroutine", "range", "readnone", "readonly", "returned",
    "returns_twice", "safestack", "sanitize_address", "sanitize_alloc_token", "sanitize_hwaddress",
    "sanitize_memory", "sanitize_memtag", "sanitize_numerical_stability", "sanitize_realtime",
    "sanitize_realtime_blocking", "sanitize_thread", "sanitize_type", "shadowcallstack", "signext",
    "skipprofile", "speculatable", "speculative_load_hardening", "sret", "ssp", "sspreq",
    "sspstrong", "strictfp", "swiftasync", "swifterror", "swiftself", "uwtable", "vscale_range",
    "willreturn", "writable", "writeonly", "zeroext",
];

impl<'m> Attributes<'m> {
    pub const NONE: Attributes<'static> = Attributes("");

    /// The attributes as written, `#` references unexpanded.
    pub fn written(self) -> impl Iterator<Item = Attribute<'m>> {
        let mut at = 0;
        std::iter::from_fn(move || {
            let start = trivia_end(self.0, at);
            let attribute = Attribute::read(self.0, start)?;
            at = start + attribute.text.len();
            Some(attribute)
        })
    }

    /// Every attribute, those of referenced groups included.
    pub fn iter(self, module: &'m Module<'m>) -> impl Iterator<Item = Attribute<'m>> {
        self.written().flat_map(move |attribute| {
            let group = attribute.name.strip_prefix('#').map(|id| module.attribute_group(id));
            let own = group.is_none().then_some(attribute);
            own.into_iter().chain(group.flatten().unwrap_or_default().iter().copied())
        })
    }

    /// The value of the attribute `name`; empty if it has none.
    pub fn get(self, module: &'m Module<'m>, name: &str) -> Option<&'m str> {
        // A group that an edit has written out is long, and searching is faster than reading.
        if self.0.len() > 64 && !holds_any(self.0, &["#", name]) {
            return None;
        }
        self.iter(module).find(|attribute| attribute.name == name).map(|attribute| attribute.value)
    }

    pub fn has(self, module: &'m Module<'m>, name: &str) -> bool {
        self.get(module, name).is_some()
    }

    /// The attributes that `keep` accepts, followed by `added`. Groups are written out in place.
    pub fn edited(
        self,
        module: &'m Module<'m>,
        mut keep: impl FnMut(&Attribute) -> bool,
        added: &str,
    ) -> Attributes<'m> {
        let mut text = String::new();
        for attribute in self.iter(module).filter(|attribute| keep(attribute)) {
            match attribute.name {
                // These two are spelled with `=` in a group only.
                "alignstack" => text.extend(["alignstack(", attribute.value, ")"]),
                "align" => text.extend(["align ", attribute.value]),
                _ => text.push_str(attribute.text),
            }
            text.push(' ');
        }
        Attributes(module.keep((text + added).trim()))
    }

    /// The classes that `nofpclass` rules out.
    pub fn excluded_classes(self) -> Class {
        let class =
            |word: &str| Class::from_keyword(word).or_else(|| Class::from_bits(word.parse().ok()?));
        let masks = self.written().filter(|attribute| attribute.name == "nofpclass");
        masks.flat_map(|mask| mask.value.split_whitespace()).filter_map(class).collect()
    }

    /// What these function attributes allow to be read and written.
    pub fn memory(self, module: &'m Module<'m>) -> Memory {
        let limit = |attribute: Attribute| match attribute.name {
            "memory" => Memory::parse(attribute.value),
            "readnone" => Memory::empty(),
            "readonly" => Memory::READ,
            "writeonly" => Memory::WRITE,
            "argmemonly" => Memory::ARGUMENT,
            "inaccessiblememonly" => Memory::INACCESSIBLE,
            "inaccessiblemem_or_argmemonly" => Memory::ARGUMENT | Memory::INACCESSIBLE,
            _ => Memory::all(),
        };
        self.iter(module).map(limit).fold(Memory::all(), Memory::intersection)
    }
}

bitflags::bitflags! {
    /// The memory that a call may read and write. `ARGUMENT & READ` is reading through arguments.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Memory: u8 {
        const ARGUMENT = 0b11;
        const INACCESSIBLE = 0b11 << 2;
        const ERRNO = 0b11 << 4;
        const OTHER = 0b11 << 6;
        const READ = 0b0101_0101;
        const WRITE = 0b1010_1010;
    }
}

impl Memory {
    const LOCATIONS: [(&str, Memory); 3] = [
        ("argmem", Memory::ARGUMENT),
        ("inaccessiblemem", Memory::INACCESSIBLE),
        ("errnomem", Memory::ERRNO),
    ];
    const ACCESSES: [(&str, Memory); 4] = [
        ("none", Memory::empty()),
        ("read", Memory::READ),
        ("write", Memory::WRITE),
        ("readwrite", Memory::all()),
    ];

    /// Reads what stands between the parentheses of `memory(...)`.
    pub fn parse(text: &str) -> Memory {
        let find = |table: &[(&str, Memory)], word: &str| {
            table.iter().find(|(name, _)| *name == word.trim()).map(|(_, memory)| *memory)
        };
        let access = |word| find(&Self::ACCESSES, word).unwrap_or(Memory::all());
        comma_separated(text).fold(Memory::empty(), |memory, part| match part.split_once(':') {
            None => access(part),
            Some((place, how)) => match find(&Self::LOCATIONS, place) {
                Some(location) => memory.difference(location) | location & access(how),
                None => memory | Memory::INACCESSIBLE & access(how),
            },
        })
    }

    pub fn may_write(self) -> bool {
        self.intersects(Memory::WRITE)
    }

    /// The attributes that say this, or as much of it as LLVM `version` can.
    pub fn attribute(mut self, version: u32) -> String {
        if version < 21 {
            self |= Memory::from_bits_retain((self & Memory::ERRNO).bits() << 2);
            self |= Memory::from_bits_retain((self & Memory::OTHER).bits() >> 2);
        }
        if version < 16 {
            return self.legacy_attributes();
        }
        let access = |location: Memory| {
            let named = Self::ACCESSES.iter().find(|(_, how)| *how & location == self & location);
            named.map_or("readwrite", |(name, _)| name)
        };
        let default = access(Memory::OTHER);
        let others = Self::LOCATIONS.iter().filter(|(_, location)| access(*location) != default);
        let mut parts: Vec<_> =
            others.map(|(name, location)| format!("{name}: {}", access(*location))).collect();
        if default != "none" || parts.is_empty() {
            parts.insert(0, default.to_owned());
        }
        format!("memory({})", parts.join(", "))
    }

    fn legacy_attributes(self) -> String {
        let limits = [
            (Memory::ARGUMENT, "argmemonly "),
            (Memory::INACCESSIBLE, "inaccessiblememonly "),
            (Memory::ARGUMENT | Memory::INACCESSIBLE, "inaccessiblemem_or_argmemonly "),
        ];
        let place =
            limits.iter().find(|(limit, _)| limit.contains(self)).map_or("", |limit| limit.1);
        match (self.intersects(Memory::READ), self.may_write()) {
            (false, false) => "readnone".to_owned(),
            (true, false) => format!("{place}readonly"),
            (false, true) => format!("{place}writeonly"),
            (true, true) => place.trim_end().to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_attributes_are_sorted() {
        assert!(KNOWN.is_sorted());
    }

    #[test]
    fn memory_reads_back_in_each_dialect() {
        for bits in 0..=u8::MAX {
            let memory = Memory::from_bits_retain(bits);
            let text = memory.attribute(22);
            assert_eq!(Memory::parse(&text["memory(".len()..text.len() - 1]), memory, "{text}");
        }
        let sets_errno = Memory::ERRNO & Memory::WRITE;
        assert_eq!(sets_errno.attribute(22), "memory(errnomem: write)");
        assert_eq!(sets_errno.attribute(19), "memory(write, argmem: none, inaccessiblemem: none)");
        assert_eq!(sets_errno.attribute(15), "writeonly");
    }
}
