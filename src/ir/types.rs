use std::fmt::Write;
use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

use crate::float::Format;

/// A type. Scalars and vectors are encoded in place, so most questions need no table.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Type {
    /// Seven bits of tag, the scalable bit, and 24 bits of width, address space or table index.
    head: u32,
    /// 0 for a type that is no vector.
    lanes: u32,
}

const _: () = assert!(size_of::<Type>() == 8);

/// A type that is no vector, or what a vector holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Element {
    Void,
    Label,
    Metadata,
    Token,
    /// The result of an instruction that binade does not know, until a use tells.
    Unknown,
    PpcFp128,
    X86Amx,
    X86Mmx,
    Float(Format),
    Int(u32),
    Byte(u32),
    /// A pointer into this address space.
    Ptr(u32),
    /// An index into [`Types`].
    Compound(u32),
}

const SCALABLE: u32 = 0x80;
const FORMATS: [Format; 6] =
    [Format::Half, Format::BFloat, Format::Single, Format::Double, Format::X87, Format::Quad];

impl Type {
    /// The largest width, address space or number of compound types.
    pub const MAX_PARAMETER: u32 = (1 << 24) - 1;

    pub const VOID: Type = Type::of(Element::Void);
    pub const LABEL: Type = Type::of(Element::Label);
    pub const METADATA: Type = Type::of(Element::Metadata);
    pub const TOKEN: Type = Type::of(Element::Token);
    pub const UNKNOWN: Type = Type::of(Element::Unknown);
    pub const BOOL: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const PTR: Type = Type::ptr(0);
    pub const HALF: Type = Type::float(Format::Half);
    pub const FLOAT: Type = Type::float(Format::Single);
    pub const DOUBLE: Type = Type::float(Format::Double);

    pub const fn of(element: Element) -> Type {
        let head = match element {
            Element::Float(format) => format as u32,
            Element::PpcFp128 => 6,
            Element::Void => 7,
            Element::Label => 8,
            Element::Metadata => 9,
            Element::Token => 10,
            Element::Unknown => 11,
            Element::X86Amx => 12,
            Element::X86Mmx => 13,
            Element::Int(bits) => 14 | bits << 8,
            Element::Byte(bits) => 15 | bits << 8,
            Element::Ptr(space) => 16 | space << 8,
            Element::Compound(index) => 17 | index << 8,
        };
        Type { head, lanes: 0 }
    }

    pub const fn int(bits: u32) -> Type {
        Type::of(Element::Int(bits))
    }

    pub const fn float(format: Format) -> Type {
        Type::of(Element::Float(format))
    }

    pub const fn ptr(address_space: u32) -> Type {
        Type::of(Element::Ptr(address_space))
    }

    #[inline]
    pub const fn element(self) -> Element {
        let parameter = self.head >> 8;
        match self.head & (SCALABLE - 1) {
            tag @ 0..6 => Element::Float(FORMATS[tag as usize]),
            6 => Element::PpcFp128,
            7 => Element::Void,
            8 => Element::Label,
            9 => Element::Metadata,
            10 => Element::Token,
            11 => Element::Unknown,
            12 => Element::X86Amx,
            13 => Element::X86Mmx,
            14 => Element::Int(parameter),
            15 => Element::Byte(parameter),
            16 => Element::Ptr(parameter),
            _ => Element::Compound(parameter),
        }
    }

    /// A fixed vector of `self`'s element.
    pub const fn vector(self, lanes: u32) -> Type {
        Type { head: self.head & !SCALABLE, lanes }
    }

    pub const fn scalable_vector(self, lanes: u32) -> Type {
        Type { head: self.head | SCALABLE, lanes }
    }

    pub const fn scalar(self) -> Type {
        self.vector(0)
    }

    /// `self`'s shape, scalar or vector, holding `scalar`.
    pub const fn with_scalar(self, scalar: Type) -> Type {
        Type { head: scalar.scalar().head | self.head & SCALABLE, lanes: self.lanes }
    }

    pub const fn is_vector(self) -> bool {
        self.lanes != 0
    }

    pub const fn is_scalable(self) -> bool {
        self.head & SCALABLE != 0
    }

    /// The lane count, before `vscale`; 1 for a scalar.
    pub fn lanes(self) -> u32 {
        self.lanes.max(1)
    }

    pub fn is_fixed_vector(self) -> bool {
        self.is_vector() && !self.is_scalable()
    }

    pub fn has_shape_of(self, other: Type) -> bool {
        self.with_scalar(other) == other
    }

    /// The format of a float or of a vector of floats. `ppc_fp128` has none.
    #[inline]
    pub fn format(self) -> Option<Format> {
        if let Element::Float(format) = self.element() { Some(format) } else { None }
    }

    /// Whether this is any floating-point type, or a vector of one.
    pub fn is_floating(self) -> bool {
        matches!(self.element(), Element::Float(_) | Element::PpcFp128)
    }

    /// The width of an integer or of a vector's integers.
    #[inline]
    pub fn int_width(self) -> Option<u32> {
        if let Element::Int(bits) = self.element() { Some(bits) } else { None }
    }

    /// The address space of a pointer or of a vector's pointers.
    pub fn address_space(self) -> Option<u32> {
        if let Element::Ptr(space) = self.element() { Some(space) } else { None }
    }

    pub fn is_pointer(self) -> bool {
        !self.is_vector() && self.address_space().is_some()
    }

    /// The bits in one lane, where they do not depend on the data layout.
    pub fn scalar_bits(self) -> Option<u32> {
        match self.element() {
            Element::Float(format) => Some(format.bits()),
            Element::Int(bits) | Element::Byte(bits) => Some(bits),
            Element::PpcFp128 => Some(128),
            Element::X86Mmx => Some(64),
            Element::X86Amx => Some(8192),
            _ => None,
        }
    }

    /// Integers of the same shape and width as `self`.
    pub fn as_integer(self) -> Option<Type> {
        Some(self.with_scalar(Type::int(self.scalar_bits()?)))
    }

    /// How an overloaded intrinsic's name spells a scalar or vector type: `f32`, `v4i32`, `p0`.
    pub fn intrinsic_suffix(self) -> String {
        let scalar = match self.element() {
            Element::Float(Format::BFloat) => "bf16".to_owned(),
            Element::Float(format) => format!("f{}", format.bits()),
            Element::PpcFp128 => "ppcf128".to_owned(),
            Element::Int(bits) => format!("i{bits}"),
            Element::Ptr(space) => format!("p{space}"),
            other => unreachable!("binade makes no intrinsic over {other:?}"),
        };
        match (self.is_vector(), self.is_scalable()) {
            (false, _) => scalar,
            (true, false) => format!("v{}{scalar}", self.lanes),
            (true, true) => format!("nxv{}{scalar}", self.lanes),
        }
    }
}

/// A type that does not fit in a [`Type`].
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Compound {
    Array {
        length: u64,
        element: Type,
    },
    Struct {
        packed: bool,
        fields: Box<[Type]>,
    },
    /// `%name`; its body is in [`Module::resolve`](super::Module::resolve).
    Named(Box<str>),
    Function {
        result: Type,
        parameters: Box<[Type]>,
        variadic: bool,
    },
    /// `target(...)`, with the text between its parentheses.
    Target(Box<str>),
}

/// The compound types of a module. Any thread may add one; their order never reaches the output.
#[derive(Default)]
pub struct Types {
    compounds: boxcar::Vec<Compound>,
    indices: RwLock<FxHashMap<Compound, u32>>,
}

impl Types {
    /// `None` once the table is full.
    pub fn intern(&self, compound: Compound) -> Option<Type> {
        let known =
            self.indices.read().unwrap_or_else(PoisonError::into_inner).get(&compound).copied();
        let index = known.unwrap_or_else(|| {
            let mut indices = self.indices.write().unwrap_or_else(PoisonError::into_inner);
            *indices
                .entry(compound)
                .or_insert_with_key(|new| self.compounds.push(new.clone()) as u32)
        });
        (index <= Type::MAX_PARAMETER).then(|| Type::of(Element::Compound(index)))
    }

    /// The literal struct of these fields.
    pub fn structure(&self, fields: &[Type]) -> Option<Type> {
        self.intern(Compound::Struct { packed: false, fields: fields.into() })
    }

    pub fn get(&self, ty: Type) -> Option<&Compound> {
        match ty.element() {
            Element::Compound(index) if !ty.is_vector() => self.compounds.get(index as usize),
            _ => None,
        }
    }

    pub fn name(&self, ty: Type) -> String {
        let mut out = String::new();
        self.print(ty, &mut out);
        out
    }

    pub fn print(&self, ty: Type, out: &mut String) {
        let number = |before: &str, number: u32, after: &str, out: &mut String| {
            out.extend([before, itoa::Buffer::new().format(number), after]);
        };
        if ty.is_vector() {
            number(if ty.is_scalable() { "<vscale x " } else { "<" }, ty.lanes, " x ", out);
        }
        match ty.element() {
            Element::Void => out.push_str("void"),
            Element::Label => out.push_str("label"),
            Element::Metadata => out.push_str("metadata"),
            Element::Token => out.push_str("token"),
            Element::Unknown => out.push('?'),
            Element::PpcFp128 => out.push_str("ppc_fp128"),
            Element::X86Amx => out.push_str("x86_amx"),
            Element::X86Mmx => out.push_str("x86_mmx"),
            Element::Float(format) => out.push_str(format.name()),
            Element::Int(bits) => number("i", bits, "", out),
            Element::Byte(bits) => number("b", bits, "", out),
            Element::Ptr(0) => out.push_str("ptr"),
            Element::Ptr(space) => number("ptr addrspace(", space, ")", out),
            Element::Compound(index) => self.print_compound(&self.compounds[index as usize], out),
        }
        if ty.is_vector() {
            out.push('>');
        }
    }

    fn print_compound(&self, compound: &Compound, out: &mut String) {
        let list = |types: &[Type], out: &mut String| {
            for (index, &ty) in types.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                self.print(ty, out);
            }
        };
        match compound {
            Compound::Array { length, element } => {
                write!(out, "[{length} x ").expect("a string takes any text");
                self.print(*element, out);
                out.push(']');
            }
            Compound::Struct { packed, fields } => {
                out.push_str(if *packed { "<{ " } else { "{ " });
                list(fields, out);
                out.push_str(if *packed { " }>" } else { " }" });
            }
            Compound::Named(name) => out.extend(["%", name]),
            Compound::Function { result, parameters, variadic } => {
                self.print(*result, out);
                out.push_str(" (");
                list(parameters, out);
                out.push_str(match (variadic, parameters.is_empty()) {
                    (false, _) => ")",
                    (true, true) => "...)",
                    (true, false) => ", ...)",
                });
            }
            Compound::Target(text) => out.extend(["target(", text, ")"]),
        }
    }
}
