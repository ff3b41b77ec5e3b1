//! One iteration as data flow without branches: each node is one scalar, and becomes one vector.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::loops::Reference;
use crate::float::{FloatPredicate, MathFn};
use crate::ir::{IntPredicate, Intrinsic, Op, Type, Value};
use crate::loops::gate::Bounded;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub usize);

/// A lane of a short vector or a member of a struct; `None` for a scalar.
pub type Part = Option<u32>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Uniform(Value, Part),
    Affine(Value),
    /// The number of the iteration.
    Index,
    Carried(usize),
    Op(Op),
    FCmp(FloatPredicate),
    ICmp(IntPredicate),
    Intrinsic(Intrinsic),
    /// A call that will be expanded, at this cost. The last input is its mask.
    Math(MathFn, usize),
    /// One of a call's two results.
    Member(u32),
    /// The `getelementptr` that is its origin.
    Address,
    /// A division that keeps off the divider.
    Quotient(Quotient),
    /// Its inputs are its mask and, if it is gathered, its address.
    Load(usize),
    /// Whether so many bytes at its input meet what the chunk writes through this reference.
    Meets(usize, u64),
}

impl Kind {
    /// Equal masks and choices get one node, so that they can be told to be equal.
    fn is_shared(self) -> bool {
        matches!(self, Kind::Uniform(..) | Kind::Op(Op::Select | Op::Xor))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quotient {
    ByInvariant,
    Reciprocal,
    General,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub ty: Type,
    pub inputs: SmallVec<[Id; 3]>,
    /// The instruction whose place in the source, flags and permissions it has.
    pub origin: Value,
    /// Its value matters only in the lanes of this mask.
    pub guard: Id,
}

/// How the lanes of a load or store reach memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// All at one address.
    Uniform,
    /// As one vector, of which each lane has every so-many-th element.
    Strided(u32),
    OneByOne,
}

pub struct Access {
    pub reference: Reference,
    pub ty: Type,
    pub align: u64,
    pub form: Form,
    pub mask: Id,
    /// What is loaded or stored.
    pub value: Id,
    /// How many exits come before it.
    pub epoch: usize,
}

/// Where a carried value is kept outside the vector loop.
pub enum Home {
    Phi(Value, Part),
    Cell(Cell),
    /// Nowhere; it starts from this constant.
    Own(Value),
}

/// Memory at one address that the loop writes.
pub struct Cell {
    pub reference: Reference,
    pub align: u64,
    pub is_loaded: bool,
    /// Whether it can be loaded before the loop.
    pub is_readable: bool,
    /// The carried flag that says whether it was written, unless it always is.
    pub written: Option<usize>,
}

pub struct Carried {
    pub node: Id,
    pub next: Id,
    pub home: Home,
}

/// If some lane of `mask` is set, the original loop must run the chunk.
pub struct Leave {
    pub mask: Id,
    /// Whether later iterations may then never run.
    pub is_exit: bool,
    /// The nodes from this one on come after it in the iteration.
    pub before: Id,
    pub origin: Value,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    pub loads: Vec<Access>,
    pub stores: Vec<Access>,
    pub carried: Vec<Carried>,
    pub leaves: Vec<Leave>,
    /// All that the nodes read and write, each part by itself.
    pub references: Vec<Reference>,
    /// The nodes that stand for a whole instruction.
    pub sources: FxHashMap<Id, Value>,
    pub speculates: bool,
    /// The counters that the nodes take to be small.
    pub bounded: Vec<Bounded>,
    shared: FxHashMap<(Kind, SmallVec<[Id; 3]>), Id>,
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0]
    }
}

impl Graph {
    pub const YES: Id = Id(0);
    pub const NO: Id = Id(1);

    pub fn new(yes: Value, no: Value) -> Graph {
        let mut graph = Graph {
            nodes: Vec::new(),
            loads: Vec::new(),
            stores: Vec::new(),
            carried: Vec::new(),
            leaves: Vec::new(),
            references: Vec::new(),
            sources: FxHashMap::default(),
            speculates: false,
            bounded: Vec::new(),
            shared: FxHashMap::default(),
        };
        graph.uniform(yes, Type::BOOL);
        graph.uniform(no, Type::BOOL);
        graph
    }

    pub fn add(&mut self, kind: Kind, ty: Type, inputs: &[Id], origin: Value) -> Id {
        let new = Id(self.nodes.len());
        let id = if kind.is_shared() {
            *self.shared.entry((kind, inputs.into())).or_insert(new)
        } else {
            new
        };
        if id == new {
            self.nodes.push(Node { kind, ty, inputs: inputs.into(), origin, guard: Graph::YES });
        }
        id
    }

    /// Puts the floating-point work from node `start` on under `mask`.
    pub fn guard_from(&mut self, start: usize, mask: Id) {
        for node in &mut self.nodes[start..] {
            let is_work = node.ty.is_floating() || matches!(node.kind, Kind::FCmp(_));
            if is_work && !node.kind.is_shared() {
                node.guard = mask;
            }
        }
    }

    pub fn uniform(&mut self, value: Value, ty: Type) -> Id {
        self.add(Kind::Uniform(value, None), ty, &[], value)
    }

    pub fn is_uniform(&self, id: Id) -> bool {
        matches!(self[id].kind, Kind::Uniform(..))
    }

    pub fn select(&mut self, mask: Id, if_set: Id, if_clear: Id, origin: Value) -> Id {
        match (mask, if_set, if_clear) {
            (Graph::YES, ..) => if_set,
            (_, Graph::YES, Graph::NO) => mask,
            _ if mask == Graph::NO || if_set == if_clear => if_clear,
            _ => match (self[mask].kind, &self[mask].inputs[..]) {
                (Kind::Op(Op::Xor), &[inverse, Graph::YES]) => {
                    self.select(inverse, if_clear, if_set, origin)
                }
                _ => self.add(
                    Kind::Op(Op::Select),
                    self[if_set].ty,
                    &[mask, if_set, if_clear],
                    origin,
                ),
            },
        }
    }

    /// Where `first` is clear, `second` may be poison.
    pub fn and(&mut self, first: Id, second: Id, origin: Value) -> Id {
        if second == Graph::YES { first } else { self.select(first, second, Graph::NO, origin) }
    }

    pub fn or(&mut self, first: Id, second: Id, origin: Value) -> Id {
        if self.are_opposite(first, second) {
            return Graph::YES;
        }
        if second == Graph::NO { first } else { self.select(first, Graph::YES, second, origin) }
    }

    fn are_opposite(&self, first: Id, second: Id) -> bool {
        let inverts =
            |a: Id, b| self[a].kind == Kind::Op(Op::Xor) && self[a].inputs[..] == [b, Graph::YES];
        inverts(first, second) || inverts(second, first)
    }

    /// Whether `mask` has the value `wanted`.
    pub fn is(&mut self, mask: Id, wanted: bool, origin: Value) -> Id {
        if wanted {
            mask
        } else {
            self.add(Kind::Op(Op::Xor), Type::BOOL, &[mask, Graph::YES], origin)
        }
    }

    /// A value that stays as it is until `next` is set.
    pub fn carry(&mut self, ty: Type, home: Home, origin: Value) -> usize {
        let index = self.carried.len();
        let node = self.add(Kind::Carried(index), ty, &[], origin);
        self.carried.push(Carried { node, next: node, home });
        index
    }

    pub fn leave(&mut self, mask: Id, is_exit: bool, origin: Value) {
        self.leaves.push(Leave { mask, is_exit, before: Id(self.nodes.len()), origin });
    }

    /// What the loop does besides carrying values.
    pub fn effects(&self) -> impl Iterator<Item = Id> {
        let stored = self.stores.iter().flat_map(|store| [store.mask, store.value]);
        self.leaves.iter().map(|leave| leave.mask).chain(stored)
    }
}
