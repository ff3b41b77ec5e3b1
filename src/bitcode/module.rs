//! The module block: everything that functions share, read before any of them.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::attributes::Attributes;
use super::body::Body;
use super::error::{BitcodeError, Result, look_up};
use super::metadata::Metadata;
use super::record::Record;
use super::stream::{Block, BlockInfo, Contents};
use super::text::{Budget, MetadataName, Name, Quoted, Text, put};
use super::types::{Shape, Signature, TypeId, Types};
use super::{constants, layout};

pub mod block {
    pub const INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const IDENTIFICATION: u64 = 13;
    pub const VALUE_NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const USE_LIST_ORDERS: u64 = 18;
    pub const SUMMARY_PATHS: u64 = 19;
    pub const THIN_LTO_SUMMARY: u64 = 20;
    pub const BUNDLE_TAGS: u64 = 21;
    pub const METADATA_KINDS: u64 = 22;
    pub const STRING_TABLE: u64 = 23;
    pub const FULL_LTO_SUMMARY: u64 = 24;
    pub const SYMBOL_TABLE: u64 = 25;
    pub const SYNC_SCOPES: u64 = 26;
}

pub mod code {
    pub const VERSION: u64 = 1;
    pub const TRIPLE: u64 = 2;
    pub const DATA_LAYOUT: u64 = 3;
    pub const ASSEMBLY: u64 = 4;
    pub const SECTION: u64 = 5;
    pub const VARIABLE: u64 = 7;
    pub const FUNCTION: u64 = 8;
    pub const COLLECTOR: u64 = 11;
    pub const COMDAT: u64 = 12;
    pub const NAMES_OFFSET: u64 = 13;
    pub const ALIAS: u64 = 14;
    pub const SOURCE_FILENAME: u64 = 16;
    pub const HASH: u64 = 17;
    pub const IFUNC: u64 = 18;
    pub const ASSEMBLY_PROPERTY: u64 = 19;
    pub const NAME_HASHES: u64 = 20;
}

/// Relative value ids, and names in a string table.
const MODULE_VERSION: u64 = 2;

/// A variable, function, alias or ifunc. Its index is its value id.
pub struct Global<'a> {
    pub name: &'a [u8],
    /// The type of its contents.
    pub ty: TypeId,
    pub address_space: u64,
    /// Its record, from after the type.
    pub record: Record<'a>,
    pub body: Option<Block<'a>>,
    /// Filled when a `blockaddress` asks.
    labels: OnceLock<Vec<String>>,
}

pub struct Module<'a> {
    pub budget: &'a Budget,
    /// The major version of LLVM that wrote the file, if it says.
    pub version: Option<u32>,
    pub block_info: BlockInfo,
    pub types: Types,
    pub attributes: Attributes,
    pub globals: Vec<Global<'a>>,
    pub constants: Contents<'a>,
    /// How many values there are outside functions.
    pub value_count: usize,
    pub metadata_blocks: Vec<Block<'a>>,
    /// The lines above the first type.
    pub preamble: Text<'a>,
    pub sections: Vec<Vec<u8>>,
    pub collectors: Vec<Vec<u8>>,
    /// Names, with the codes of their selection kinds.
    pub comdats: Vec<(&'a [u8], u64)>,
    pub bundle_tags: Vec<Vec<u8>>,
    pub sync_scopes: Vec<Vec<u8>>,
    pub program_address_space: u64,
    pub stack_address_space: u64,
    metadata_kinds: FxHashMap<u64, String>,
    string_table: &'a [u8],
}

impl<'a> Module<'a> {
    pub fn read(
        contents: &'a Contents<'a>,
        string_table: &'a [u8],
        version: Option<u32>,
        budget: &'a Budget,
    ) -> Result<Self> {
        let blocks = |id| contents.blocks.iter().filter(move |block| block.id == id);
        check_blocks(&contents.blocks)?;
        let block_info = blocks(block::INFO).next().map(BlockInfo::read).transpose()?;
        let block_info = block_info.unwrap_or_default();
        let table = |id| {
            blocks(id).next().map_or(Ok(Contents::default()), |block| block.read_flat(&block_info))
        };
        let types = Types::read(&table(block::TYPES)?, budget)?;
        let groups = table(block::ATTRIBUTE_GROUPS)?;
        let lists = table(block::ATTRIBUTE_LISTS)?;
        let mut module = Self {
            budget,
            version,
            attributes: Attributes::read(&groups, &lists, &types, version, budget)?,
            types,
            globals: Vec::new(),
            constants: table(block::CONSTANTS)?,
            value_count: 0,
            metadata_blocks: blocks(block::METADATA).copied().collect(),
            preamble: Text::new(budget),
            sections: Vec::new(),
            collectors: Vec::new(),
            comdats: Vec::new(),
            bundle_tags: read_names(&table(block::BUNDLE_TAGS)?)?,
            sync_scopes: read_names(&table(block::SYNC_SCOPES)?)?,
            program_address_space: 0,
            stack_address_space: 0,
            metadata_kinds: read_metadata_kinds(&table(block::METADATA_KINDS)?, budget)?,
            string_table,
            block_info,
        };
        let mut bodies = blocks(block::FUNCTION).copied();
        let mut directives = Directives::default();
        contents.decode(|record| module.record(record, &mut directives, &mut bodies))?;
        if let Some(extra) = bodies.next() {
            return Err(BitcodeError::new("a function body has no function").at(extra.offset));
        }
        module.write_preamble(&directives);
        module.value_count = module.globals.len() + constants::count(&module.constants);
        Ok(module)
    }

    fn record(
        &mut self,
        record: &mut Record<'a>,
        directives: &mut Directives,
        bodies: &mut impl Iterator<Item = Block<'a>>,
    ) -> Result<()> {
        match record.code {
            code::VERSION => match record.next()? {
                MODULE_VERSION => {}
                other => return Err(BitcodeError::unknown("module version", other)),
            },
            code::SOURCE_FILENAME => directives.source_filename = Some(record.string()),
            code::TRIPLE => directives.triple = Some(record.string()),
            code::DATA_LAYOUT => {
                let layout = String::from_utf8_lossy(&record.string()).into_owned();
                self.program_address_space = layout::address_space(&layout, 'P');
                self.stack_address_space = layout::address_space(&layout, 'A');
                directives.data_layout = Some(layout);
            }
            code::ASSEMBLY_PROPERTY => {
                directives.pending.push((record.zero_terminated_string()?, record.string()));
            }
            code::ASSEMBLY => {
                directives
                    .assembly
                    .push((std::mem::take(&mut directives.pending), record.string()));
            }
            code::SECTION => self.sections.push(record.string()),
            code::COLLECTOR => self.collectors.push(record.string()),
            code::COMDAT => self.comdats.push((self.symbol(record)?, record.next()?)),
            code::VARIABLE | code::FUNCTION | code::ALIAS | code::IFUNC => {
                let global = self.global(record, bodies)?;
                self.globals.push(global);
            }
            // These follow from the rest of the file.
            code::NAMES_OFFSET | code::HASH | code::NAME_HASHES => _ = record.rest(),
            _ => return Err(record.unknown("module")),
        }
        Ok(())
    }

    fn global(
        &self,
        record: &mut Record<'a>,
        bodies: &mut impl Iterator<Item = Block<'a>>,
    ) -> Result<Global<'a>> {
        const IS_DECLARATION: usize = 1;
        const FUNCTION_ADDRESS_SPACE: usize = 15;
        let name = self.symbol(record)?;
        let ty = self.types.next(record)?;
        let field = |index| record.fields.get(index).copied();
        let address_space = match record.code {
            code::VARIABLE => field(0).map(|flags| flags >> 2),
            code::FUNCTION => field(FUNCTION_ADDRESS_SPACE),
            _ => field(0),
        };
        let address_space = address_space.unwrap_or(self.program_address_space);
        let mut body = None;
        if record.code == code::FUNCTION && field(IS_DECLARATION) == Some(0) {
            body = Some(bodies.next().ok_or_else(|| BitcodeError::new("a function has no body"))?);
        }
        let global =
            Global { name, ty, address_space, record: *record, body, labels: OnceLock::new() };
        record.rest();
        Ok(global)
    }

    fn write_preamble(&mut self, directives: &Directives) {
        let triple = directives.triple.as_deref().unwrap_or_default();
        let data_layout = directives.data_layout.as_ref();
        let data_layout =
            data_layout.map(|it| layout::upgrade(it, triple, self.version).into_bytes());
        let out = &mut self.preamble;
        for (key, value) in [
            ("source_filename", &directives.source_filename),
            ("target datalayout", &data_layout),
            ("target triple", &directives.triple),
        ] {
            if let Some(value) = value {
                put!(out, key, " = ", Quoted(value), "\n");
            }
        }
        for (properties, assembly) in &directives.assembly {
            write_assembly(out, properties, assembly);
        }
    }

    /// The part of the string table that a record names next, by offset and size.
    pub fn symbol(&self, record: &mut Record) -> Result<&'a [u8]> {
        let offset = record.next_or_zero() as usize;
        let size = record.next_or_zero() as usize;
        let symbol = self.string_table.get(offset..).and_then(|rest| rest.get(..size));
        symbol.ok_or_else(|| BitcodeError::new("a name lies outside the string table"))
    }

    pub fn pointer_to(&self, global: &Global) -> Result<TypeId> {
        self.types.find(&Shape::Pointer(global.address_space))
    }

    pub fn signature(&self, function: &Global) -> Result<&Signature> {
        self.types.signature(function.ty).map_err(|error| error.at(function.record.offset))
    }

    /// The name of a block of any function, with its `%`.
    pub fn block_label(&self, function: u64, block: u64) -> Result<&str> {
        let function = look_up(&self.globals, function, "function")?;
        let labels = match function.labels.get() {
            Some(labels) => labels,
            None => {
                let labels = Body::read(self, function)?.labels(self)?;
                function.labels.get_or_init(|| labels)
            }
        };
        look_up(labels, block, "block").map(String::as_str)
    }

    /// Writes pairs of a kind and a node, each after `separator`.
    pub fn write_attachments(
        &self,
        out: &mut Text,
        pairs: &[u64],
        separator: &str,
        metadata: &Metadata,
    ) -> Result<()> {
        for [kind, node] in pairs.as_chunks().0 {
            let name = self.metadata_kinds.get(kind);
            let name = name.ok_or_else(|| BitcodeError::undefined("metadata kind", kind))?;
            put!(out, separator, name.as_str(), " ", metadata.get(*node)?);
        }
        Ok(())
    }
}

#[derive(Default)]
struct Directives {
    source_filename: Option<Vec<u8>>,
    data_layout: Option<String>,
    triple: Option<Vec<u8>>,
    assembly: Vec<(Properties, Vec<u8>)>,
    /// The properties of the next piece of assembly.
    pending: Properties,
}

type Properties = Vec<(Vec<u8>, Vec<u8>)>;

fn write_assembly(out: &mut Text, properties: &Properties, assembly: &[u8]) {
    if !properties.is_empty() {
        out.push("module asm(");
        out.join(properties.iter().map(|(key, value)| (Name(key), (": ", Quoted(value)))));
        out.push(")\n");
    }
    let start = if properties.is_empty() { "module asm " } else { "    " };
    for line in assembly.split_inclusive(|&byte| byte == b'\n') {
        put!(out, start, Quoted(line.strip_suffix(b"\n").unwrap_or(line)), "\n");
    }
}

/// Refuses blocks that would otherwise go unread.
fn check_blocks(blocks: &[Block]) -> Result<()> {
    use block::*;
    let mut seen = Vec::new();
    for block in blocks {
        match block.id {
            FUNCTION | METADATA => {}
            // Indexes and summaries of the module, which a rewrite would leave stale.
            VALUE_NAMES | USE_LIST_ORDERS | SUMMARY_PATHS | THIN_LTO_SUMMARY | FULL_LTO_SUMMARY => {
            }
            id if seen.contains(&id) => return Err(block.repeated()),
            INFO | TYPES | ATTRIBUTE_GROUPS | ATTRIBUTE_LISTS | CONSTANTS | METADATA_KINDS
            | BUNDLE_TAGS | SYNC_SCOPES => seen.push(block.id),
            _ => return Err(block.unknown()),
        }
    }
    Ok(())
}

fn read_names(contents: &Contents) -> Result<Vec<Vec<u8>>> {
    const NAME: u64 = 1;
    let name = |mut record: Record| match record.code {
        NAME => Ok(record.string()),
        _ => Err(record.unknown("name").at(record.offset)),
    };
    contents.records().map(name).collect()
}

fn read_metadata_kinds(contents: &Contents, budget: &Budget) -> Result<FxHashMap<u64, String>> {
    const KIND: u64 = 6;
    let mut kinds = FxHashMap::default();
    contents.decode(|record| {
        if record.code != KIND {
            return Err(record.unknown("metadata kind"));
        }
        let id = record.next()?;
        let mut name = Text::new(budget);
        put!(&mut name, MetadataName(&record.string()));
        kinds.insert(id, name.finish()?);
        Ok(())
    })?;
    Ok(kinds)
}
