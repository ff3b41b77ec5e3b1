//! The type table.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::error::{BitcodeError, Result, look_up};
use super::number::FloatKind;
use super::record::Record;
use super::stream::Contents;
use super::text::{AddressSpace, Budget, Name, Quoted, Text, put, word_if};

mod code {
    pub const COUNT: u64 = 1;
    pub const VOID: u64 = 2;
    pub const FLOAT: u64 = 3;
    pub const DOUBLE: u64 = 4;
    pub const LABEL: u64 = 5;
    pub const OPAQUE: u64 = 6;
    pub const INTEGER: u64 = 7;
    pub const TYPED_POINTER: u64 = 8;
    pub const HALF: u64 = 10;
    pub const ARRAY: u64 = 11;
    pub const VECTOR: u64 = 12;
    pub const X86_FP80: u64 = 13;
    pub const FP128: u64 = 14;
    pub const PPC_FP128: u64 = 15;
    pub const METADATA: u64 = 16;
    pub const X86_MMX: u64 = 17;
    pub const LITERAL_STRUCT: u64 = 18;
    pub const NAME: u64 = 19;
    pub const NAMED_STRUCT: u64 = 20;
    pub const FUNCTION: u64 = 21;
    pub const TOKEN: u64 = 22;
    pub const BFLOAT: u64 = 23;
    pub const X86_AMX: u64 = 24;
    pub const POINTER: u64 = 25;
    pub const TARGET: u64 = 26;
    pub const BYTE: u64 = 27;
}

const MAX_INTEGER_BITS: u64 = 1 << 23;

/// Equal types have equal ids, which typed pointers in the file do not.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(u32);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Shape {
    Void,
    Label,
    Metadata,
    Token,
    Integer(u64),
    Byte(u64),
    Float(FloatKind),
    Pointer(u64),
    Array(u64, TypeId),
    Vector {
        length: u64,
        scalable: bool,
        element: TypeId,
    },
    /// `identity` tells named structs of the same fields apart.
    Struct {
        packed: bool,
        fields: Box<[TypeId]>,
        identity: Option<usize>,
    },
    Function(Signature),
    /// A type that nothing looks into, by its place in the file.
    Opaque(usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: TypeId,
    pub parameters: Box<[TypeId]>,
    pub variadic: bool,
}

#[derive(Default)]
pub struct Types {
    in_file_order: Vec<TypeId>,
    entries: Vec<(Shape, Range<usize>)>,
    by_shape: FxHashMap<Shape, TypeId>,
    spellings: String,
    /// The lines that define named structs.
    pub definitions: String,
}

impl Types {
    pub fn read(contents: &Contents, budget: &Budget) -> Result<Self> {
        let mut reader = Reader {
            types: Self::default(),
            spelling: Text::new(budget),
            spellings: Text::new(budget),
            definitions: Text::new(budget),
            name: Vec::new(),
            unnamed: 0,
        };
        contents.decode(|record| reader.record(record))?;
        let spellings = reader.spellings.finish()?;
        let definitions = reader.definitions.finish()?;
        Ok(Self { spellings, definitions, ..reader.types })
    }

    /// The type that the file calls `id`.
    #[inline]
    pub fn get(&self, id: u64) -> Result<TypeId> {
        look_up(&self.in_file_order, id, "type").copied()
    }

    #[inline]
    pub fn next(&self, record: &mut Record) -> Result<TypeId> {
        self.get(record.next()?)
    }

    #[inline]
    pub fn shape(&self, ty: TypeId) -> &Shape {
        &self.entries[ty.0 as usize].0
    }

    #[inline]
    pub fn text(&self, ty: TypeId) -> &str {
        &self.spellings[self.entries[ty.0 as usize].1.clone()]
    }

    /// A type that a record implies. LLVM lists those too.
    pub fn find(&self, shape: &Shape) -> Result<TypeId> {
        let missing = || BitcodeError::new("the type of a result is not in the type table");
        self.by_shape.get(shape).copied().ok_or_else(missing)
    }

    pub fn signature(&self, ty: TypeId) -> Result<&Signature> {
        match self.shape(ty) {
            Shape::Function(signature) => Ok(signature),
            _ => Err(self.mismatch("a function type", ty)),
        }
    }

    /// The type of a vector's lanes, or a scalar type itself.
    pub fn scalar(&self, ty: TypeId) -> TypeId {
        match *self.shape(ty) {
            Shape::Vector { element, .. } => element,
            _ => ty,
        }
    }

    pub fn is_float(&self, ty: TypeId) -> bool {
        matches!(self.shape(self.scalar(ty)), Shape::Float(_))
    }

    /// `element` in as many lanes as `model` has, if that is a vector.
    pub fn in_lanes_of(&self, model: TypeId, element: TypeId) -> Result<TypeId> {
        match *self.shape(model) {
            Shape::Vector { length, scalable, .. } => {
                self.find(&Shape::Vector { length, scalable, element })
            }
            _ => Ok(element),
        }
    }

    pub fn member(&self, aggregate: TypeId, index: u64) -> Result<TypeId> {
        match self.shape(aggregate) {
            Shape::Array(_, element) | Shape::Vector { element, .. } => Ok(*element),
            Shape::Struct { fields, .. } => look_up(fields, index, "field").copied(),
            _ => Err(self.mismatch("an aggregate", aggregate)),
        }
    }

    #[cold]
    pub fn mismatch(&self, expected: &str, found: TypeId) -> BitcodeError {
        BitcodeError::new(format!("expected {expected}, found {:.60}", self.text(found)))
    }
}

struct Reader<'b> {
    types: Types,
    /// The type being read.
    spelling: Text<'b>,
    spellings: Text<'b>,
    definitions: Text<'b>,
    /// The name that the next struct or target type takes.
    name: Vec<u8>,
    unnamed: u64,
}

impl Reader<'_> {
    fn record(&mut self, record: &mut Record) -> Result<()> {
        match record.code {
            code::COUNT => _ = record.next()?,
            code::NAME => self.name = record.string(),
            _ => {
                self.spelling.clear();
                let shape = self.shape(record)?;
                let fresh = TypeId(self.types.entries.len() as u32);
                let id = *self.types.by_shape.entry(shape.clone()).or_insert(fresh);
                if id == fresh {
                    let span = self.spellings.append(self.spelling.as_str())?;
                    self.types.entries.push((shape, span));
                }
                self.types.in_file_order.push(id);
            }
        }
        Ok(())
    }

    /// Reads a type and spells it.
    fn shape(&mut self, record: &mut Record) -> Result<Shape> {
        let place = self.types.in_file_order.len();
        if let Some((shape, word)) = primitive(record.code, place) {
            self.spelling.push(word);
            return Ok(shape);
        }
        match record.code {
            code::INTEGER | code::BYTE => match record.next()? {
                bits @ 1..=MAX_INTEGER_BITS if record.code == code::BYTE => {
                    put!(&mut self.spelling, "b", bits);
                    Ok(Shape::Byte(bits))
                }
                bits @ 1..=MAX_INTEGER_BITS => {
                    put!(&mut self.spelling, "i", bits);
                    Ok(Shape::Integer(bits))
                }
                bits => Err(BitcodeError::unknown("integer width", bits)),
            },
            code::POINTER | code::TYPED_POINTER => {
                if record.code == code::TYPED_POINTER {
                    record.next()?;
                }
                let space = record.next_or_zero();
                put!(&mut self.spelling, "ptr", AddressSpace::unless_implied(space, 0));
                Ok(Shape::Pointer(space))
            }
            code::ARRAY => {
                let length = record.next()?;
                put!(&mut self.spelling, "[", length, " x ");
                let element = self.spell(record.next()?)?;
                self.spelling.push("]");
                Ok(Shape::Array(length, element))
            }
            code::VECTOR => {
                let length = record.next()?;
                let element = record.next()?;
                let scalable = record.next_or_zero();
                put!(&mut self.spelling, "<", word_if(scalable, "vscale x "), length, " x ");
                let element = self.spell(element)?;
                self.spelling.push(">");
                Ok(Shape::Vector { length, scalable: scalable != 0, element })
            }
            code::FUNCTION => self.function(record),
            code::LITERAL_STRUCT => self.fields(record, None),
            code::NAMED_STRUCT => {
                let shape = self.fields(record, Some(place))?;
                self.define();
                Ok(shape)
            }
            code::OPAQUE => {
                self.spelling.push("opaque");
                self.define();
                Ok(Shape::Opaque(place))
            }
            code::TARGET => self.target(record).map(|()| Shape::Opaque(place)),
            _ => Err(record.unknown("type")),
        }
    }

    fn spell(&mut self, id: u64) -> Result<TypeId> {
        let ty = self.types.get(id)?;
        self.spelling.push(&self.spellings.as_str()[self.types.entries[ty.0 as usize].1.clone()]);
        Ok(ty)
    }

    fn spell_all(&mut self, ids: &[u64]) -> Result<Box<[TypeId]>> {
        let spell = |(index, &id)| {
            put!(&mut self.spelling, word_if(index as u64, ", "));
            self.spell(id)
        };
        ids.iter().enumerate().map(spell).collect()
    }

    fn function(&mut self, record: &mut Record) -> Result<Shape> {
        let variadic = record.next()? != 0;
        let result = self.spell(record.next()?)?;
        self.spelling.push(" (");
        let parameters = self.spell_all(record.rest())?;
        let signature = Signature { result, parameters, variadic };
        put!(&mut self.spelling, signature.ellipsis(), ")");
        Ok(Shape::Function(signature))
    }

    fn fields(&mut self, record: &mut Record, identity: Option<usize>) -> Result<Shape> {
        let packed = record.next()?;
        let padding = word_if(record.fields.len() as u64, " ");
        put!(&mut self.spelling, word_if(packed, "<"), "{", padding);
        let fields = self.spell_all(record.rest())?;
        put!(&mut self.spelling, padding, "}", word_if(packed, ">"));
        Ok(Shape::Struct { packed: packed != 0, fields, identity })
    }

    fn target(&mut self, record: &mut Record) -> Result<()> {
        put!(&mut self.spelling, "target(", Quoted(&std::mem::take(&mut self.name)));
        let type_count = record.next()?;
        for &parameter in record.take(type_count)? {
            self.spelling.push(", ");
            self.spell(parameter)?;
        }
        for &parameter in record.rest() {
            put!(&mut self.spelling, ", ", parameter);
        }
        self.spelling.push(")");
        Ok(())
    }

    /// Moves the spelling into a definition, and leaves the type's name in its place.
    fn define(&mut self) {
        let body = self.spelling.as_str().to_owned();
        self.spelling.clear();
        let name = std::mem::take(&mut self.name);
        put!(&mut self.spelling, "%", Name::or_number(&name, &mut self.unnamed));
        put!(&mut self.definitions, self.spelling.as_str(), " = type ", body.as_str(), "\n");
    }
}

impl Signature {
    /// What follows the last parameter.
    pub fn ellipsis(&self) -> &'static str {
        match (self.variadic, self.parameters.is_empty()) {
            (false, _) => "",
            (true, true) => "...",
            (true, false) => ", ...",
        }
    }
}

fn primitive(code: u64, place: usize) -> Option<(Shape, &'static str)> {
    Some(match code {
        code::VOID => (Shape::Void, "void"),
        code::LABEL => (Shape::Label, "label"),
        code::METADATA => (Shape::Metadata, "metadata"),
        code::TOKEN => (Shape::Token, "token"),
        code::HALF => (Shape::Float(FloatKind::Half), "half"),
        code::BFLOAT => (Shape::Float(FloatKind::Brain), "bfloat"),
        code::FLOAT => (Shape::Float(FloatKind::Single), "float"),
        code::DOUBLE => (Shape::Float(FloatKind::Double), "double"),
        code::X86_FP80 => (Shape::Float(FloatKind::Extended), "x86_fp80"),
        code::FP128 => (Shape::Float(FloatKind::Quad), "fp128"),
        code::PPC_FP128 => (Shape::Float(FloatKind::DoubleDouble), "ppc_fp128"),
        code::X86_MMX => (Shape::Opaque(place), "x86_mmx"),
        code::X86_AMX => (Shape::Opaque(place), "x86_amx"),
        _ => return None,
    })
}
