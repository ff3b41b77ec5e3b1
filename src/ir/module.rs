use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{
    Attribute, Compound, DataLayout, Global, GlobalId, GlobalKind, MetadataNode, Type, Types,
};

/// Owns all the text of a module: the input, and whatever any thread adds.
#[derive(Default)]
pub struct Arena(boxcar::Vec<String>);

impl Arena {
    pub fn keep(&self, text: impl Into<String>) -> &str {
        &self.0[self.0.push(text.into())]
    }
}

/// The text of a module, and an index of what it defines. `crate::text` fills and changes it.
pub struct Module<'m> {
    pub arena: &'m Arena,
    /// The input as it was read, which error positions refer to.
    pub source: &'m str,
    /// Joined, these are the module as it now stands.
    pub pieces: Vec<&'m str>,
    pub globals: Vec<Global<'m>>,
    /// For each global, the piece that is its text.
    pub global_pieces: Vec<usize>,
    pub global_ids: FxHashMap<&'m str, GlobalId>,
    /// Pieces that are `uselistorder` directives, which any change may falsify.
    pub use_order_pieces: Vec<usize>,
    /// Pieces that are `target` lines.
    pub target_pieces: Vec<usize>,
    pub types: Types,
    pub type_names: FxHashMap<&'m str, Type>,
    /// The body of each named struct that has one.
    pub type_bodies: FxHashMap<Type, Type>,
    pub attribute_groups: FxHashMap<&'m str, Vec<Attribute<'m>>>,
    /// Numbered nodes, in order of number.
    pub metadata: Vec<(u32, &'m str)>,
    pub named_metadata: FxHashMap<&'m str, &'m str>,
    /// What `source_filename` says, with its quotes.
    pub source_name: &'m str,
    pub triple: &'m str,
    pub layout: DataLayout,
    /// The major version of the LLVM whose dialect new text is written in.
    pub version: u32,
    /// The functions that a `blockaddress` names.
    pub block_address_targets: Vec<GlobalId>,
    has_opaque_pointers: OnceLock<bool>,
}

impl<'m> Module<'m> {
    /// With nothing indexed yet.
    pub fn new(arena: &'m Arena, source: &'m str) -> Module<'m> {
        Module {
            arena,
            source,
            pieces: Vec::new(),
            globals: Vec::new(),
            global_pieces: Vec::new(),
            global_ids: FxHashMap::default(),
            use_order_pieces: Vec::new(),
            target_pieces: Vec::new(),
            types: Types::default(),
            type_names: FxHashMap::default(),
            type_bodies: FxHashMap::default(),
            attribute_groups: FxHashMap::default(),
            metadata: Vec::new(),
            named_metadata: FxHashMap::default(),
            source_name: "",
            triple: "",
            layout: DataLayout::parse(""),
            version: 0,
            block_address_targets: Vec::new(),
            has_opaque_pointers: OnceLock::new(),
        }
    }

    /// Gives `text` the lifetime of the module.
    pub fn keep(&self, text: impl Into<String>) -> &'m str {
        self.arena.keep(text)
    }

    pub fn has_opaque_pointers(&self) -> bool {
        *self
            .has_opaque_pointers
            .get_or_init(|| super::syntax::tokens(self.source).any(|(_, token)| token == "ptr"))
    }

    /// The pieces, with neighbours in the source joined again, so that they are written at once.
    pub fn runs(&self) -> impl Iterator<Item = &'m str> {
        let place = |piece: &str| piece.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr());
        let follows = move |first: &&str, second: &&str| {
            place(first) < self.source.len()
                && place(first) + first.len() == place(second)
                && place(second) < self.source.len()
        };
        self.pieces.chunk_by(follows).map(move |run| match run {
            [first, .., last] => &self.source[place(first)..place(last) + last.len()],
            _ => run[0],
        })
    }

    pub fn global(&self, id: GlobalId) -> &Global<'m> {
        &self.globals[id.0 as usize]
    }

    pub fn find(&self, name: &str) -> Option<GlobalId> {
        self.global_ids.get(name).copied()
    }

    pub fn ids(&self) -> impl Iterator<Item = GlobalId> + use<> {
        (0..self.globals.len() as u32).map(GlobalId)
    }

    /// The functions that have a body, in source order.
    pub fn definitions(&self) -> Vec<GlobalId> {
        self.ids().filter(|&id| self.global(id).body().is_some()).collect()
    }

    /// A global's whole declaration or definition.
    pub fn text_of(&self, id: GlobalId) -> &'m str {
        self.pieces[self.global_pieces[id.0 as usize]]
    }

    /// Deletes a global that nothing refers to any more.
    pub fn remove(&mut self, id: GlobalId) {
        self.pieces[self.global_pieces[id.0 as usize]] = "";
        let global = &mut self.globals[id.0 as usize];
        global.kind = GlobalKind::Removed;
        self.global_ids.remove(global.name);
    }

    pub fn attribute_group(&self, id: &str) -> Option<&[Attribute<'m>]> {
        self.attribute_groups.get(id).map(Vec::as_slice)
    }

    /// What a compound type is made of, looking through a struct's name.
    pub fn resolve(&self, ty: Type) -> Option<&Compound> {
        match self.types.get(ty)? {
            Compound::Named(_) => self.types.get(*self.type_bodies.get(&ty)?),
            compound => Some(compound),
        }
    }

    /// The type of a struct's field or an array's element, if `index` is in range.
    pub fn member(&self, aggregate: Type, index: u64) -> Option<Type> {
        match self.resolve(aggregate)? {
            Compound::Array { length, element } => (index < *length).then_some(*element),
            Compound::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    /// The text that defines `!number`.
    pub fn metadata_text(&self, number: u32) -> Option<&'m str> {
        let dense = self.metadata.get(number as usize).filter(|entry| entry.0 == number);
        let search = || self.metadata.binary_search_by_key(&number, |entry| entry.0).ok();
        dense.or_else(|| search().map(|index| &self.metadata[index])).map(|entry| entry.1)
    }

    /// The node that `reference` stands for: `!5`, or a node written in place.
    pub fn node(&self, reference: &'m str) -> Option<MetadataNode<'m>> {
        match reference.strip_prefix('!').and_then(|number| number.parse().ok()) {
            Some(number) => MetadataNode::parse(self.metadata_text(number)?),
            None => MetadataNode::parse(reference),
        }
    }

    /// The value of a module flag, with its type, as in `i32 1`.
    pub fn flag(&self, name: &str) -> Option<&'m str> {
        let flags = self.node(self.named_metadata.get("llvm.module.flags")?)?;
        flags.operands().find_map(|flag| {
            let mut operands = self.node(flag)?.operands();
            let key = operands.nth(1)?.strip_prefix("!\"")?.strip_suffix('"')?;
            operands.next().filter(|_| key == name)
        })
    }

    /// The first number that no node has.
    pub fn next_metadata(&self) -> u32 {
        self.metadata.last().map_or(0, |entry| entry.0 + 1)
    }
}
