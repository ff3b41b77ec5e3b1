//! A function block, sorted into instructions and what belongs to each.

use std::ops::Range;

use super::constants;
use super::error::{BitcodeError, Result, look_up};
use super::module::{Global, Module, block};
use super::record::Record;
use super::stream::Contents;
use super::text::{Name, Piece, Text, put};
use super::types::{Shape, Signature};

pub mod code {
    pub const BLOCK_COUNT: u64 = 1;
    pub const BINARY: u64 = 2;
    pub const CAST: u64 = 3;
    pub const EXTRACT_ELEMENT: u64 = 6;
    pub const INSERT_ELEMENT: u64 = 7;
    pub const SHUFFLE: u64 = 8;
    pub const RETURN: u64 = 10;
    pub const BRANCH: u64 = 11;
    pub const SWITCH: u64 = 12;
    pub const INVOKE: u64 = 13;
    pub const UNREACHABLE: u64 = 15;
    pub const PHI: u64 = 16;
    pub const ALLOCA: u64 = 19;
    pub const LOAD: u64 = 20;
    pub const VA_ARG: u64 = 23;
    pub const EXTRACT_VALUE: u64 = 26;
    pub const INSERT_VALUE: u64 = 27;
    pub const COMPARE: u64 = 28;
    pub const SELECT: u64 = 29;
    pub const INDIRECT_BRANCH: u64 = 31;
    pub const SAME_LOCATION: u64 = 33;
    pub const CALL: u64 = 34;
    pub const LOCATION: u64 = 35;
    pub const FENCE: u64 = 36;
    pub const RESUME: u64 = 39;
    pub const ATOMIC_LOAD: u64 = 41;
    pub const ELEMENT_POINTER: u64 = 43;
    pub const STORE: u64 = 44;
    pub const ATOMIC_STORE: u64 = 45;
    pub const COMPARE_EXCHANGE: u64 = 46;
    pub const LANDING_PAD: u64 = 47;
    pub const CLEANUP_RETURN: u64 = 48;
    pub const CATCH_RETURN: u64 = 49;
    pub const CATCH_PAD: u64 = 50;
    pub const CLEANUP_PAD: u64 = 51;
    pub const CATCH_SWITCH: u64 = 52;
    pub const BUNDLE: u64 = 55;
    pub const UNARY: u64 = 56;
    pub const CALL_BRANCH: u64 = 57;
    pub const FREEZE: u64 = 58;
    pub const ATOMIC_UPDATE: u64 = 59;
    pub const BLOCK_ADDRESS_USERS: u64 = 60;
    pub const DEBUG_VALUE: u64 = 61;
    pub const DEBUG_DECLARE: u64 = 62;
    pub const DEBUG_ASSIGN: u64 = 63;
    pub const DEBUG_SIMPLE_VALUE: u64 = 64;
    pub const DEBUG_LABEL: u64 = 65;
    pub const DEBUG_DECLARE_VALUE: u64 = 66;
}

/// The bit of a call's convention field which says that fast-math flags follow.
pub const CALL_HAS_FLAGS: u64 = 1 << 17;

/// Indices are into the records of the function block.
pub struct Instruction {
    /// Its operand bundles, its own record, and then its location and debug records.
    pub records: Range<usize>,
    pub own: usize,
    pub location: Option<usize>,
    pub has_result: bool,
    pub ends_block: bool,
}

pub struct Body<'a> {
    pub signature: &'a Signature,
    pub contents: Contents<'a>,
    pub instructions: Vec<Instruction>,
    pub constants: Contents<'a>,
    pub metadata: Contents<'a>,
    pub attachments: Contents<'a>,
    names: Contents<'a>,
}

/// What every parameter, block and result is called, with its `%`.
pub struct Names<'b> {
    text: Text<'b>,
    pub parameters: Vec<Range<usize>>,
    pub results: Vec<Range<usize>>,
    blocks: Vec<Range<usize>>,
}

impl Names<'_> {
    pub fn text(&self, span: &Range<usize>) -> &str {
        &self.text.as_str()[span.clone()]
    }

    pub fn block(&self, id: u64) -> Result<&str> {
        look_up(&self.blocks, id, "block").map(|span| self.text(span))
    }

    /// The line that starts a block. An entry block without a name has none.
    pub fn write_label(&self, out: &mut Text, id: u64) -> Result<()> {
        let label = &self.block(id)?[1..];
        if id > 0 || !label.starts_with(|first: char| first.is_ascii_digit()) {
            put!(out, (id > 0).then_some("\n"), label, ":\n");
        }
        Ok(())
    }
}

impl<'a> Body<'a> {
    pub fn read(module: &'a Module<'a>, function: &Global<'a>) -> Result<Self> {
        let block = function.body.ok_or_else(|| BitcodeError::new("a function has no body"))?;
        let contents = block.read(&module.block_info)?;
        let mut inner: [Option<Contents>; 4] = Default::default();
        for block in &contents.blocks {
            let slot = match block.id {
                block::CONSTANTS => &mut inner[0],
                block::METADATA => &mut inner[1],
                block::ATTACHMENTS => &mut inner[2],
                block::VALUE_NAMES => &mut inner[3],
                block::USE_LIST_ORDERS => continue,
                _ => return Err(block.unknown()),
            };
            if slot.replace(block.read_flat(&module.block_info)?).is_some() {
                return Err(block.repeated());
            }
        }
        let [constants, metadata, attachments, names] = inner.map(Option::unwrap_or_default);
        let instructions = find_instructions(module, &contents)?;
        if !instructions.last().is_some_and(|last| last.ends_block) {
            return Err(BitcodeError::new("the last block has no terminator").at(block.offset));
        }
        let signature = module.signature(function)?;
        Ok(Self { signature, contents, instructions, constants, metadata, attachments, names })
    }

    /// Numbers what has no name consecutively, as every version of LLVM accepts.
    pub fn names<'b>(&self, module: &Module<'b>) -> Result<Names<'b>> {
        const VALUE_NAME: u64 = 1;
        const BLOCK_NAME: u64 = 2;
        let parameter_count = self.signature.parameters.len();
        let first_result = parameter_count + constants::count(&self.constants);
        let mut value_names = vec![&[][..]; first_result + self.instructions.len()];
        let mut block_names =
            vec![&[][..]; self.instructions.iter().filter(|i| i.ends_block).count()];
        self.names.decode(|record| {
            let id = record.next()?;
            let slot = match record.code {
                VALUE_NAME => value_names.get_mut((id as usize).wrapping_sub(module.value_count)),
                BLOCK_NAME => block_names.get_mut(id as usize),
                _ => return Err(record.unknown("name")),
            };
            *slot.ok_or_else(|| BitcodeError::undefined("named value", id))? = record.rest();
            Ok(())
        })?;

        let mut text = Text::new(module.budget);
        let mut next_number = 0;
        let mut bytes = Vec::new();
        let mut spell = |name: &[u64]| {
            bytes.clear();
            bytes.extend(name.iter().map(|&field| field as u8));
            text.append(("%", Name::or_number(&bytes, &mut next_number)))
        };
        let parameters = value_names[..parameter_count].iter().map(|name| spell(name));
        let parameters = parameters.collect::<Result<_>>()?;
        let mut results = Vec::with_capacity(self.instructions.len());
        let mut blocks = Vec::new();
        let mut starts_block = true;
        for instruction in &self.instructions {
            if starts_block {
                blocks.push(spell(block_names[blocks.len()])?);
            }
            if instruction.has_result {
                results.push(spell(value_names[first_result + results.len()])?);
            }
            starts_block = instruction.ends_block;
        }
        Ok(Names { text, parameters, results, blocks })
    }

    pub fn labels(&self, module: &Module) -> Result<Vec<String>> {
        let names = self.names(module)?;
        Ok(names.blocks.iter().map(|span| names.text(span).to_owned()).collect())
    }
}

fn find_instructions(module: &Module, contents: &Contents) -> Result<Vec<Instruction>> {
    use code::*;
    let mut instructions: Vec<Instruction> = Vec::with_capacity(contents.len());
    let mut first_bundle = None;
    let mut location = None;
    for (index, record) in contents.records().enumerate() {
        match record.code {
            // Both follow from the other records.
            BLOCK_COUNT | BLOCK_ADDRESS_USERS => {}
            BUNDLE => _ = first_bundle.get_or_insert(index),
            LOCATION | SAME_LOCATION | DEBUG_VALUE..=DEBUG_DECLARE_VALUE => {
                let orphan = || BitcodeError::new("debug information has no instruction");
                let last = instructions.last_mut().ok_or_else(|| orphan().at(record.offset))?;
                last.records.end = index + 1;
                if record.code == LOCATION {
                    location = Some(index);
                }
                if matches!(record.code, LOCATION | SAME_LOCATION) {
                    last.location = location;
                }
            }
            code => instructions.push(Instruction {
                records: first_bundle.take().unwrap_or(index)..index + 1,
                own: index,
                location: None,
                has_result: has_result(module, record).map_err(|error| error.at(record.offset))?,
                ends_block: ends_block(code),
            }),
        }
    }
    Ok(instructions)
}

fn ends_block(code: u64) -> bool {
    use code::*;
    matches!(code, RETURN | BRANCH | SWITCH | INDIRECT_BRANCH | UNREACHABLE | INVOKE | CALL_BRANCH)
        || matches!(code, RESUME | CLEANUP_RETURN | CATCH_RETURN | CATCH_SWITCH)
}

fn has_result(module: &Module, mut record: Record) -> Result<bool> {
    use code::*;
    let fields_before_type = match record.code {
        CALL => u64::from(record.take(2)?[1] & CALL_HAS_FLAGS != 0),
        INVOKE => 4,
        CALL_BRANCH => record.take(4)?[3],
        CATCH_SWITCH => return Ok(true),
        STORE | ATOMIC_STORE | FENCE => return Ok(false),
        code if ends_block(code) => return Ok(false),
        BINARY | CAST | EXTRACT_ELEMENT | INSERT_ELEMENT | SHUFFLE | PHI | ALLOCA | LOAD
        | VA_ARG | EXTRACT_VALUE | INSERT_VALUE | COMPARE | SELECT | ATOMIC_LOAD
        | ELEMENT_POINTER | COMPARE_EXCHANGE | LANDING_PAD | CATCH_PAD | CLEANUP_PAD | UNARY
        | FREEZE | ATOMIC_UPDATE => return Ok(true),
        _ => return Err(record.unknown("instruction")),
    };
    record.take(fields_before_type)?;
    let signature = module.types.signature(module.types.next(&mut record)?)?;
    Ok(*module.types.shape(signature.result) != Shape::Void)
}

/// `label %name`.
pub struct Label<'n>(pub &'n str);

impl Piece for Label<'_> {
    fn put(self, out: &mut Text) {
        put!(out, "label ", self.0);
    }
}
