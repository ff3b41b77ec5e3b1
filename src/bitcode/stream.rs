//! The bitstream container: nested blocks of records, compressed by abbreviations.
//!
//! A block is read one level at a time. Its inner blocks come back as byte ranges, which any
//! thread can read later.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::error::{BitcodeError, Result};
use super::record::Record;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
const SET_BLOCK_ID: u64 = 1;
const TOP_LEVEL_WIDTH: u32 = 2;
/// A literal takes no bits in a record, so this bounds how far a stream can expand.
const MAX_ABBREVIATION_OPERANDS: u64 = 64;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

pub struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    fn remaining(&self) -> usize {
        (self.bytes.len() * 8).saturating_sub(self.position)
    }

    /// Reads at most 32 bits.
    #[inline]
    fn fixed(&mut self, width: u32) -> Result<u64> {
        let byte = self.position / 8;
        let word = match self.bytes.get(byte..).and_then(<[u8]>::first_chunk) {
            Some(chunk) => u64::from_le_bytes(*chunk),
            None => self.last_word(width)?,
        };
        let value = (word >> (self.position % 8)) & ((1 << width) - 1);
        self.position += width as usize;
        Ok(value)
    }

    #[cold]
    fn last_word(&self, width: u32) -> Result<u64> {
        if self.remaining() < width as usize {
            return Err(truncated());
        }
        let tail = self.bytes.get(self.position / 8..).unwrap_or_default();
        Ok(tail.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
    }

    /// Reads chunks of 2 to 32 bits, whose top bit says that another follows.
    #[inline]
    pub fn variable(&mut self, width: u32) -> Result<u64> {
        let more = 1 << (width - 1);
        let mut value = 0;
        let mut shift = 0;
        while shift < 64 {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Ok(value);
            }
            shift += width - 1;
        }
        Err(BitcodeError::new("a number is wider than 64 bits"))
    }

    /// The next `length` bytes from a 32-bit boundary.
    fn aligned_bytes(&mut self, length: u64) -> Result<&'a [u8]> {
        let rest = self.bytes.get(self.position.next_multiple_of(32) / 8..);
        let bytes = rest.and_then(|rest| rest.get(..usize::try_from(length).ok()?));
        let bytes = bytes.ok_or_else(truncated)?;
        self.position = self.position.next_multiple_of(32) + bytes.len().next_multiple_of(4) * 8;
        Ok(bytes)
    }

    /// The block whose header comes next. `origin` is where these bits start in the file.
    fn block(&mut self, origin: usize) -> Result<Block<'a>> {
        let id = self.variable(8)?;
        let width = self.variable(4)?;
        if !(2..=32).contains(&width) {
            return Err(BitcodeError::new(format!("a block has codes of {width} bits")));
        }
        self.position = self.position.next_multiple_of(32);
        let words = self.fixed(32)?;
        let offset = origin + self.position / 8;
        Ok(Block { id, width: width as u32, bytes: self.aligned_bytes(words * 4)?, offset })
    }

    fn abbreviation(&mut self) -> Result<Abbreviation> {
        let invalid = || BitcodeError::new("an abbreviation is malformed");
        let mut left = self.variable(5)?;
        if !(1..=MAX_ABBREVIATION_OPERANDS).contains(&left) {
            return Err(invalid());
        }
        let mut abbreviation = Abbreviation { scalars: Vec::new(), tail: None };
        while left > 0 {
            left -= 1;
            match (self.encoding()?, left) {
                (Encoding::Scalar(scalar), _) => abbreviation.scalars.push(scalar),
                (Encoding::Blob, 0) => abbreviation.tail = Some(Tail::Blob),
                (Encoding::Array, 1) => match self.encoding()? {
                    Encoding::Scalar(element) if !matches!(element, Scalar::Literal(_)) => {
                        abbreviation.tail = Some(Tail::Array(element));
                        break;
                    }
                    _ => return Err(invalid()),
                },
                _ => return Err(invalid()),
            }
        }
        if abbreviation.scalars.is_empty() { Err(invalid()) } else { Ok(abbreviation) }
    }

    fn encoding(&mut self) -> Result<Encoding> {
        if self.fixed(1)? == 1 {
            return Ok(Encoding::Scalar(Scalar::Literal(self.variable(8)?)));
        }
        Ok(match self.fixed(3)? {
            kind @ (1 | 2) => Encoding::Scalar(match (kind, self.variable(5)?) {
                (_, 0) => Scalar::Literal(0),
                (1, width @ 1..=32) => Scalar::Fixed(width as u32),
                (2, width @ 2..=32) => Scalar::Variable(width as u32),
                (_, width) => return Err(BitcodeError::unknown("operand width", width)),
            }),
            3 => Encoding::Array,
            4 => Encoding::Scalar(Scalar::Char6),
            5 => Encoding::Blob,
            kind => return Err(BitcodeError::unknown("operand encoding", kind)),
        })
    }

    #[inline]
    fn scalar(&mut self, scalar: Scalar) -> Result<u64> {
        match scalar {
            Scalar::Literal(value) => Ok(value),
            Scalar::Fixed(width) => self.fixed(width),
            Scalar::Variable(width) => self.variable(width),
            Scalar::Char6 => Ok(CHAR6[self.fixed(6)? as usize].into()),
        }
    }

    /// Appends a record's code and operands to `fields`, and returns its blob.
    fn record(&mut self, layout: &Abbreviation, fields: &mut Vec<u64>) -> Result<&'a [u8]> {
        for &scalar in &layout.scalars {
            fields.push(self.scalar(scalar)?);
        }
        match layout.tail {
            Some(Tail::Array(element)) => {
                for _ in 0..self.variable(6)? {
                    fields.push(self.scalar(element)?);
                }
            }
            Some(Tail::Blob) => {
                let length = self.variable(6)?;
                return self.aligned_bytes(length);
            }
            None => {}
        }
        Ok(&[])
    }
}

fn truncated() -> BitcodeError {
    BitcodeError::new("the data ends too early")
}

#[derive(Clone, Copy)]
enum Scalar {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
}

enum Encoding {
    Scalar(Scalar),
    Array,
    Blob,
}

#[derive(Clone, Copy)]
enum Tail {
    Array(Scalar),
    Blob,
}

/// The layout of a record. The first scalar is its code.
struct Abbreviation {
    scalars: Vec<Scalar>,
    tail: Option<Tail>,
}

static PLAIN_LAYOUT: std::sync::LazyLock<Abbreviation> =
    std::sync::LazyLock::new(|| Abbreviation {
        scalars: vec![Scalar::Variable(6)],
        tail: Some(Tail::Array(Scalar::Variable(6))),
    });

/// The abbreviations that every block of a kind starts with.
#[derive(Default)]
pub struct BlockInfo(FxHashMap<u64, Vec<Abbreviation>>);

impl BlockInfo {
    pub fn read(block: &Block) -> Result<Self> {
        let mut info = Self::default();
        let mut bits = Bits::new(block.bytes);
        let mut described = None;
        let mut read = || loop {
            match (bits.fixed(block.width)?, described) {
                (END_BLOCK, _) => return Ok(()),
                (DEFINE_ABBREVIATION, Some(id)) => {
                    info.0.entry(id).or_default().push(bits.abbreviation()?);
                }
                (UNABBREVIATED, _) => {
                    let mut fields = Vec::new();
                    bits.record(&PLAIN_LAYOUT, &mut fields)?;
                    if let [SET_BLOCK_ID, id] = fields[..] {
                        described = Some(id);
                    }
                }
                _ => return Err(BitcodeError::new("the shared abbreviations are malformed")),
            }
        };
        read().map_err(|error| error.at(block.offset))?;
        Ok(info)
    }
}

/// A block that has been found but not read.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub id: u64,
    /// Where its contents start in the file.
    pub offset: usize,
    width: u32,
    bytes: &'a [u8],
}

impl<'a> Block<'a> {
    /// The blocks of a stream that starts at byte `origin` of the file, up to any padding.
    pub fn top_level(stream: &'a [u8], origin: usize) -> impl Iterator<Item = Result<Self>> {
        let mut bits = Bits::new(stream);
        std::iter::from_fn(move || {
            let start = origin + bits.position / 8;
            let entered = bits.fixed(TOP_LEVEL_WIDTH).ok()? == ENTER_BLOCK;
            entered.then(|| bits.block(origin).map_err(|error| error.at(start)))
        })
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn unknown(&self) -> BitcodeError {
        BitcodeError::unknown("block", self.id).at(self.offset)
    }

    pub fn repeated(&self) -> BitcodeError {
        BitcodeError::new(format!("block {} is repeated", self.id)).at(self.offset)
    }

    pub fn read(&self, info: &BlockInfo) -> Result<Contents<'a>> {
        let mut bits = Bits::new(self.bytes);
        self.read_entries(&mut bits, info)
            .map_err(|error| error.at(self.offset + bits.position / 8))
    }

    /// Reads a kind of block that holds nothing but records.
    pub fn read_flat(&self, info: &BlockInfo) -> Result<Contents<'a>> {
        let contents = self.read(info)?;
        match contents.blocks.first() {
            Some(inner) => Err(inner.unknown()),
            None => Ok(contents),
        }
    }

    fn read_entries(&self, bits: &mut Bits<'a>, info: &BlockInfo) -> Result<Contents<'a>> {
        let shared = info.0.get(&self.id).map_or(&[][..], Vec::as_slice);
        let mut own = Vec::new();
        let mut contents = Contents::default();
        loop {
            let offset = self.offset + bits.position / 8;
            let layout = match bits.fixed(self.width)? {
                END_BLOCK => return Ok(contents),
                ENTER_BLOCK => {
                    contents.blocks.push(bits.block(self.offset)?);
                    continue;
                }
                DEFINE_ABBREVIATION => {
                    own.push(bits.abbreviation()?);
                    continue;
                }
                UNABBREVIATED => &*PLAIN_LAYOUT,
                id => {
                    let index = (id - FIRST_ABBREVIATION) as usize;
                    let found = shared.get(index).or_else(|| own.get(index - shared.len()));
                    found.ok_or_else(|| BitcodeError::undefined("abbreviation", id))?
                }
            };
            let start = contents.fields.len();
            let blob = bits.record(layout, &mut contents.fields)?;
            contents.entries.push(Entry { fields: start..contents.fields.len(), blob, offset });
        }
    }
}

struct Entry<'a> {
    fields: Range<usize>,
    blob: &'a [u8],
    offset: usize,
}

/// One level of a block.
#[derive(Default)]
pub struct Contents<'a> {
    pub blocks: Vec<Block<'a>>,
    entries: Vec<Entry<'a>>,
    fields: Vec<u64>,
}

impl<'a> Contents<'a> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn record(&self, index: usize) -> Record<'_> {
        let entry = &self.entries[index];
        let fields = &self.fields[entry.fields.clone()];
        Record { code: fields[0], fields: &fields[1..], blob: entry.blob, offset: entry.offset }
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        (0..self.len()).map(|index| self.record(index))
    }

    pub fn first_blob(&self) -> &'a [u8] {
        self.entries.first().map_or(&[], |entry| entry.blob)
    }

    /// Hands every record to `read`, as [`Record::decode`] does.
    pub fn decode<'c>(&'c self, mut read: impl FnMut(&mut Record<'c>) -> Result<()>) -> Result<()> {
        self.records().try_for_each(|record| record.decode(&mut read))
    }
}
