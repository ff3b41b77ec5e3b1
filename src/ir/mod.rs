//! The in-memory form of a module and of its functions.

mod attributes;
mod blocks;
mod builder;
mod calls;
mod combiner;
mod constant;
mod dominators;
mod edit;
mod function;
mod global;
mod instruction;
mod intrinsic;
mod layout;
mod metadata;
mod module;
mod operation;
mod properties;
pub mod syntax;
mod types;
mod verify;

pub use attributes::{Attribute, Attributes, Memory};
pub use builder::Builder;
pub use combiner::Combiner;
pub use constant::{Constant, Integer};
pub use dominators::Dominators;
pub use function::{Block, Function, Place, Value};
pub use global::{Global, GlobalId, GlobalKind, Header, Parameter, Variable};
pub use instruction::{Bundle, Call, Detail, Flags, Instruction, IntPredicate, Op, Tail};
pub use intrinsic::Intrinsic;
pub use layout::DataLayout;
pub use metadata::{Attachments, MetadataNode};
pub use module::{Arena, Module};
pub use operation::Operation;
pub use types::{Compound, Element, Type, Types};
pub use verify::verify;
