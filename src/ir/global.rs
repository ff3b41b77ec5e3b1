use super::{Attachments, Attributes, Intrinsic, Type};

/// An index into a module's globals. Past them come those that a function has asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(pub u32);

#[derive(Clone, Debug)]
pub struct Global<'m> {
    /// Spelled so that it is valid after `@`.
    pub name: &'m str,
    /// The words for linkage, preemption, visibility and DLL storage.
    pub linkage: &'m str,
    pub address_space: u32,
    pub kind: GlobalKind<'m>,
    /// What its name says, looked up once.
    pub intrinsic: Option<Intrinsic>,
}

#[derive(Clone, Debug)]
pub enum GlobalKind<'m> {
    /// A declaration has no body; a definition's runs from `{` to `}`.
    Function {
        header: Header<'m>,
        body: Option<&'m str>,
    },
    Variable(Variable<'m>),
    /// An alias or an ifunc.
    Indirect,
    /// An intrinsic that is called without a declaration.
    Undeclared,
    /// Deleted by a pass. It keeps its place so that ids stay valid.
    Removed,
}

#[derive(Clone, Debug)]
pub struct Variable<'m> {
    pub ty: Type,
    /// Declared `constant`, and not `externally_initialized`.
    pub is_constant: bool,
    pub initializer: Option<&'m str>,
}

/// What a function's first line says, apart from its name and linkage.
#[derive(Clone, Debug)]
pub struct Header<'m> {
    /// Empty for C's.
    pub convention: &'m str,
    pub result: Type,
    pub result_attributes: Attributes<'m>,
    pub parameters: Vec<Parameter<'m>>,
    pub variadic: bool,
    /// `unnamed_addr` and `addrspace`.
    pub qualifiers: &'m str,
    pub attributes: Attributes<'m>,
    /// Section, comdat, alignment, personality and the like.
    pub suffix: &'m str,
    pub attachments: Attachments<'m>,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter<'m> {
    pub ty: Type,
    pub attributes: Attributes<'m>,
    /// Without `%`; may be a number, or empty.
    pub name: &'m str,
}

impl<'m> Header<'m> {
    pub fn new(result: Type, parameters: &[Type], attributes: Attributes<'m>) -> Header<'m> {
        let parameter = |&ty| Parameter { ty, attributes: Attributes::NONE, name: "" };
        Header {
            convention: "",
            result,
            result_attributes: Attributes::NONE,
            parameters: parameters.iter().map(parameter).collect(),
            variadic: false,
            qualifiers: "",
            attributes,
            suffix: "",
            attachments: Attachments::default(),
        }
    }

    /// Whether the result and the fixed parameters have exactly these types.
    pub fn has_prototype(&self, result: Type, parameters: impl IntoIterator<Item = Type>) -> bool {
        self.result == result && self.parameters.iter().map(|parameter| parameter.ty).eq(parameters)
    }
}

impl<'m> Global<'m> {
    pub fn new(name: &'m str, linkage: &'m str, address_space: u32, kind: GlobalKind<'m>) -> Self {
        Global { name, linkage, address_space, kind, intrinsic: Intrinsic::named(name) }
    }

    pub fn header(&self) -> Option<&Header<'m>> {
        if let GlobalKind::Function { header, .. } = &self.kind { Some(header) } else { None }
    }

    /// The text of a defined function's body.
    pub fn body(&self) -> Option<&'m str> {
        if let GlobalKind::Function { body, .. } = self.kind { body } else { None }
    }

    pub fn has_linkage(&self, any_of: &[&str]) -> bool {
        self.linkage.split_whitespace().any(|word| any_of.contains(&word))
    }

    /// Whether no other module can name it.
    pub fn is_local(&self) -> bool {
        self.has_linkage(&["private", "internal"])
    }

    /// Whether the linker may choose a definition that behaves differently.
    pub fn is_interposable(&self) -> bool {
        self.has_linkage(&["weak", "linkonce", "common", "extern_weak"])
    }
}
