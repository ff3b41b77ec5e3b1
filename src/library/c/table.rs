//! Reads `functions.txt`, and gives its words their meaning.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::ir::{Header, Memory, Module, Type};
use crate::target::{Os, Triple};

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum CType {
    Void,
    Int,
    Long,
    LongLong,
    Size,
    /// One whose width differs between systems, such as `off_t` or `mode_t`.
    Integer,
    Float,
    Double,
    LongDouble,
    /// A pointer of which nothing is promised.
    Ptr,
    /// A pointer that is not kept after the call.
    Used,
    /// Not kept, and only read through.
    In,
    /// Not kept, and only written through.
    Out,
    /// Only read through, but handed back, perhaps with an offset.
    Searched,
    /// Only written through, but handed back, perhaps with an offset.
    Filled,
}

#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Behaviour {
    Pure,
    SetsErrno,
    /// Writes through its arguments, and may set `errno`.
    Stores,
    /// Reads through its arguments only.
    Reads,
    ReadsLocale,
    /// Reads and writes through its arguments only.
    Copies,
    CopiesOrAborts,
    /// Returns, and calls nothing of the program's.
    Leaf,
    Allocates,
    Duplicates,
    Reallocates,
    Frees,
    Io,
    /// Reads the state of a stream or of the process.
    Inspects,
    /// Frees the stream that it is given.
    Closes,
    /// A point of cancellation, which unwinds the thread.
    Blocks,
    CallsBack,
    Stops,
}

#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Systems {
    C,
    Posix,
    Linux,
    Bsd,
    Darwin,
}

/// A word of the table, and the LLVM attributes written after it.
pub type Annotated<T> = (T, &'static str);

pub struct Row {
    pub result: Annotated<CType>,
    pub parameters: Vec<Annotated<CType>>,
    pub variadic: bool,
    pub behaviour: Annotated<Behaviour>,
    systems: Systems,
}

static ROWS: LazyLock<FxHashMap<&str, Row>> = LazyLock::new(|| {
    let mut rows = FxHashMap::default();
    let mut systems = Systems::C;
    for line in include_str!("functions.txt").lines().filter(|line| !line.starts_with('#')) {
        match line.split('|').map(str::trim).collect::<Vec<_>>()[..] {
            [""] => {}
            [names, result, parameters, behaviour] => {
                let fixed = parameters.trim_end_matches(", ...");
                let row = || Row {
                    result: annotated(result),
                    parameters: fixed.split_terminator(", ").map(annotated).collect(),
                    variadic: fixed != parameters,
                    behaviour: annotated(behaviour),
                    systems,
                };
                rows.extend(names.split(' ').map(|name| (name, row())));
            }
            _ => systems = annotated(line.trim_matches(['[', ']'])).0,
        }
    }
    rows
});

fn annotated<T: std::str::FromStr>(text: &'static str) -> Annotated<T> {
    let (word, attributes) = text.split_once(' ').unwrap_or((text, ""));
    (word.parse().unwrap_or_else(|_| panic!("`{word}` in the table of C functions")), attributes)
}

impl Row {
    /// The function of this name, if the target has it.
    pub fn find(name: &str, triple: Triple) -> Option<&'static Row> {
        ROWS.get(name).filter(|row| match row.systems {
            Systems::C => true,
            Systems::Posix => triple.os != Os::Windows,
            Systems::Linux => triple.os == Os::Linux,
            Systems::Bsd => triple.os == Os::Darwin || triple.has_part(&["freebsd"]),
            Systems::Darwin => triple.os == Os::Darwin,
        })
    }

    pub fn fits(&self, module: &Module, triple: Triple, header: &Header) -> bool {
        let mut parameters = self.parameters.iter().zip(&header.parameters);
        self.variadic == header.variadic
            && self.parameters.len() == header.parameters.len()
            && self.result.0.fits(module, triple, header.result)
            && parameters.all(|(wanted, given)| wanted.0.fits(module, triple, given.ty))
    }
}

impl CType {
    /// The type in a new declaration; `None` if only an existing one can tell.
    pub fn lower(self, module: &Module, triple: Triple) -> Option<Type> {
        Some(match self {
            CType::Void => Type::VOID,
            CType::Int => Type::int(triple.int_bits()),
            CType::LongLong => Type::I64,
            CType::Size => Type::int(module.layout.index_bits(0)),
            CType::Float => Type::FLOAT,
            CType::Double => Type::DOUBLE,
            CType::Long | CType::Integer | CType::LongDouble => return None,
            _ => Type::PTR,
        })
    }

    fn fits(self, module: &Module, triple: Triple, ty: Type) -> bool {
        !ty.is_vector()
            && match self.lower(module, triple) {
                Some(Type::PTR) => ty.is_pointer(),
                Some(lowered) => ty == lowered,
                None if self == CType::LongDouble => {
                    ty.is_floating() && ty.scalar_bits() >= Some(64)
                }
                None if self == CType::Long => matches!(ty.int_width(), Some(32 | 64)),
                None => matches!(ty.int_width(), Some(16 | 32 | 64)),
            }
    }

    pub fn is_kept(self) -> bool {
        !matches!(self, CType::Used | CType::In | CType::Out)
    }

    pub fn access(self) -> &'static str {
        match self {
            CType::In | CType::Searched => "readonly",
            CType::Out | CType::Filled => "writeonly",
            _ => "",
        }
    }
}

impl Behaviour {
    pub fn memory(self) -> Memory {
        use Behaviour::*;
        // POSIX has an allocation that fails set `ENOMEM`.
        let allocation = Memory::INACCESSIBLE | Memory::ERRNO & Memory::WRITE;
        match self {
            Pure => Memory::empty(),
            SetsErrno => Memory::ERRNO & Memory::WRITE,
            Stores => (Memory::ARGUMENT | Memory::ERRNO) & Memory::WRITE,
            Reads => Memory::ARGUMENT & Memory::READ,
            ReadsLocale | Inspects => Memory::READ,
            Copies | CopiesOrAborts => Memory::ARGUMENT,
            Allocates => allocation,
            Duplicates | Reallocates => allocation | Memory::ARGUMENT,
            Frees => Memory::INACCESSIBLE | Memory::ARGUMENT,
            Leaf | Io | Closes | Blocks | CallsBack | Stops => Memory::all(),
        }
    }

    pub fn attributes(self) -> &'static str {
        use Behaviour::*;
        match self {
            Pure => "mustprogress nocallback nofree nosync nounwind willreturn",
            SetsErrno | Stores | Reads | ReadsLocale | Copies | Leaf => {
                "mustprogress nocallback nofree nounwind willreturn"
            }
            CopiesOrAborts => "nocallback nofree nounwind",
            Allocates | Duplicates => {
                r#"mustprogress nofree nounwind willreturn "alloc-family"="malloc""#
            }
            Reallocates | Frees => r#"mustprogress nounwind willreturn "alloc-family"="malloc""#,
            Io | Inspects => "nofree nounwind",
            Closes => "nounwind",
            Blocks => "nofree",
            CallsBack => "",
            Stops => "cold noreturn",
        }
    }

    /// Whether arguments and result get `noundef`. It would keep LLVM from moving the calls that
    /// only compute, or from turning them into instructions.
    pub fn has_defined_values(self) -> bool {
        use Behaviour::*;
        !matches!(
            self,
            Pure | SetsErrno | Stores | Reads | ReadsLocale | Copies | CopiesOrAborts | Leaf
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_has_one_row() {
        let lines = include_str!("functions.txt").lines().filter(|line| !line.starts_with('#'));
        let names = lines.filter_map(|line| line.split_once(" |")).flat_map(|row| row.0.split(' '));
        assert_eq!(names.count(), ROWS.len());
    }
}
