//! The `.bc` reader: bitcode in, text out, in the dialect of the LLVM that wrote it.
//!
//! Nothing is verified here beyond what printing needs. The text reader does that.

mod attributes;
mod body;
mod constants;
mod control;
mod debug_info;
mod dwarf;
mod error;
mod function;
mod globals;
mod instruction;
mod layout;
mod metadata;
mod module;
mod number;
mod operator;
mod print;
mod record;
mod stream;
#[cfg(test)]
mod tests;
mod text;
mod types;
mod values;

pub use error::BitcodeError;
use error::Result;
use module::{Module, block};
use stream::{Block, BlockInfo};
use text::Budget;

const MAGIC: &[u8] = b"BC\xC0\xDE";
/// Darwin's header: this, a version, the offset and size of the bitcode, and a processor.
const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// The module as the text of a `.ll` file.
pub fn disassemble(bytes: &[u8]) -> Result<String> {
    let mut file = File::default();
    file.disassemble(bytes).map_err(|error| match &file.producer {
        Some(producer) => error.produced_by(producer),
        None => error,
    })
}

#[derive(Default)]
struct File {
    /// Such as `LLVM22.1.5`.
    producer: Option<String>,
}

impl File {
    fn disassemble(&mut self, bytes: &[u8]) -> Result<String> {
        let no_info = BlockInfo::default();
        let (stream, origin) = unwrap_stream(bytes)?;
        let mut module = None;
        let mut string_table = &[][..];
        for block in Block::top_level(stream, origin) {
            let block = block?;
            match block.id {
                block::IDENTIFICATION => self.identify(&block)?,
                block::MODULE if module.is_some() => {
                    let error = BitcodeError::new("the file holds more than one module");
                    return Err(error.at(block.offset));
                }
                block::MODULE => module = Some(block),
                block::STRING_TABLE => string_table = block.read_flat(&no_info)?.first_blob(),
                // The linker's index of the module.
                block::SYMBOL_TABLE => {}
                _ => return Err(block.unknown()),
            }
        }
        let module = module.ok_or_else(|| BitcodeError::new("the file holds no module"))?;
        let contents = module.read(&no_info)?;
        let budget = Budget::for_input(bytes.len());
        let text = Module::read(&contents, string_table, self.major_version(), &budget)
            .and_then(|module| print::print(&module));
        // Which function meets the limit first depends on the threads, so none is named.
        budget.check().and(text)
    }

    fn identify(&mut self, block: &Block) -> Result<()> {
        const PRODUCER: u64 = 1;
        const EPOCH: u64 = 2;
        block.read_flat(&BlockInfo::default())?.decode(|record| match record.code {
            PRODUCER => {
                self.producer =
                    Some(record.string().escape_ascii().take(80).map(char::from).collect());
                Ok(())
            }
            EPOCH => match record.next()? {
                0 => Ok(()),
                epoch => Err(BitcodeError::unknown("epoch of the format", epoch)),
            },
            _ => Err(record.unknown("identification")),
        })
    }

    fn major_version(&self) -> Option<u32> {
        self.producer.as_ref()?.strip_prefix("LLVM")?.split('.').next()?.parse().ok()
    }
}

/// The bitstream after its magic number, and where that is in the file.
fn unwrap_stream(bytes: &[u8]) -> Result<(&[u8], usize)> {
    let mut inner = bytes;
    let mut offset = 0;
    if bytes.starts_with(WRAPPER_MAGIC) {
        let words = bytes.as_chunks().0;
        let word = |index: usize| words.get(index).map(|&word| u32::from_le_bytes(word) as usize);
        let wrapped = word(2)
            .zip(word(3))
            .and_then(|(offset, size)| Some((bytes.get(offset..)?.get(..size)?, offset)));
        let outside = || BitcodeError::new("the wrapper header points outside the file").at(0);
        (inner, offset) = wrapped.ok_or_else(outside)?;
    }
    let stream = inner.strip_prefix(MAGIC);
    let stream =
        stream.ok_or_else(|| BitcodeError::new("the magic number is missing").at(offset))?;
    Ok((stream, offset + MAGIC.len()))
}
