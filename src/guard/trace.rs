//! What a function computes, as a graph of operations with their values in exact arithmetic.

use smallvec::SmallVec;

use super::exact::Exact;
use super::program::Site;
use crate::float::{Class, Float, MathFn};

/// An index into a trace. Operands come before their users.
pub type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// An input, an integer or an address.
    Leaf,
    Constant(Float),
    Neg,
    Add,
    Sub,
    Mul,
    Div,
    /// The same real number, perhaps rounded.
    Convert,
    /// One arm of a `select` or a phi, which stands for all.
    Choice,
    /// `x - x`.
    SelfDifference,
    Math(MathFn),
    /// Its value is the difference of its operands.
    Compare,
    /// A struct or a vector, with an operand for every word. It computes as its first.
    Words,
}

impl Kind {
    pub fn rounds(self) -> bool {
        matches!(self, Kind::Add | Kind::Sub | Kind::Mul | Kind::Div | Kind::Convert)
    }

    /// `None` if the value does not follow from those of the operands.
    pub fn evaluate(self, operand: impl Fn(usize) -> Exact) -> Option<Exact> {
        Some(match self {
            Kind::Neg => -operand(0),
            Kind::Add => operand(0) + operand(1),
            Kind::Sub | Kind::Compare => operand(0) - operand(1),
            Kind::Mul => operand(0) * operand(1),
            Kind::Div => operand(0) / operand(1),
            Kind::Convert | Kind::Choice | Kind::Words => operand(0),
            Kind::Leaf | Kind::Constant(_) | Kind::SelfDifference | Kind::Math(_) => return None,
        })
    }
}

pub struct Node {
    pub kind: Kind,
    pub exact: Exact,
    pub operands: SmallVec<[Id; 2]>,
    pub site: Option<Site>,
}

#[derive(Default)]
pub struct Trace {
    pub nodes: Vec<Node>,
    /// A variable as a loop or a call finds it, and as it leaves it for the next round.
    pub carried: Vec<(Id, Id)>,
}

impl Trace {
    pub fn push(&mut self, kind: Kind, exact: Exact, operands: &[Id], site: Option<Site>) -> Id {
        self.nodes.push(Node { kind, exact, operands: operands.into(), site });
        self.nodes.len() - 1
    }

    pub fn leaf(&mut self, exact: Exact) -> Id {
        self.push(Kind::Leaf, exact, &[], None)
    }

    /// A value unlike any other.
    pub fn unknown(&mut self) -> Id {
        self.leaf(Exact::unknown(("input", self.nodes.len())))
    }

    /// Constants are unknowns too: that `x - 0.5 * x` is `0.5 * x` recovers no error.
    pub fn number(&mut self, value: Float) -> Id {
        let magnitude = if value.is(Class::ZERO) {
            Exact::unknown(("zero", self.nodes.len()))
        } else {
            Exact::unknown(("constant", value.abs().to_f64().to_bits()))
        };
        let exact = if value.is_negative() { -magnitude } else { magnitude };
        self.push(Kind::Constant(value), exact, &[], None)
    }

    pub fn operation(&mut self, kind: Kind, operands: &[Id], site: Option<Site>) -> Id {
        let exact = kind.evaluate(|index| self.nodes[operands[index]].exact).unwrap_or_else(|| {
            let values: SmallVec<[_; 3]> =
                operands.iter().map(|&id| self.nodes[id].exact).collect();
            Exact::unknown((if let Kind::Math(math) = kind { Some(math) } else { None }, values))
        });
        match (kind, operands) {
            (Kind::Add | Kind::Sub, &[left, right])
                if exact == Exact::ZERO && self.is_same_input(left, right) =>
            {
                self.operation(Kind::SelfDifference, &[left], site)
            }
            (Kind::Mul, &[left, right])
                if let Some(radicand) = self.square_of_root(left, right) =>
            {
                let square = self.operation(Kind::Convert, &[radicand], site);
                if self.nodes[left].exact == self.nodes[right].exact {
                    square
                } else {
                    self.operation(Kind::Neg, &[square], None)
                }
            }
            _ => self.push(kind, exact, operands, site),
        }
    }

    /// What `id` is, apart from its sign and how it got here.
    pub fn core(&self, id: Id) -> Id {
        const LONGEST: usize = 8;
        let inner = |&id: &Id| {
            let node = &self.nodes[id];
            matches!(node.kind, Kind::Neg | Kind::Choice | Kind::Words).then(|| node.operands[0])
        };
        std::iter::successors(Some(id), inner).take(LONGEST).last().unwrap_or(id)
    }

    fn is_same_input(&self, left: Id, right: Id) -> bool {
        let [left, right] = [left, right].map(|id| self.core(id));
        left == right || !self.nodes[left].kind.rounds() && !self.nodes[right].kind.rounds()
    }

    fn square_of_root(&self, left: Id, right: Id) -> Option<Id> {
        let root = &self.nodes[self.core(left)];
        (root.kind == Kind::Math(MathFn::Sqrt) && self.core(left) == self.core(right))
            .then(|| root.operands[0])
    }

    /// The number that `id` always is, also after a change of sign or format.
    pub fn constant(&self, mut id: Id) -> Option<Float> {
        const LONGEST: usize = 4;
        let mut is_negated = false;
        for _ in 0..LONGEST {
            match self.nodes[id].kind {
                Kind::Constant(value) => {
                    return Some(if is_negated { value.negated() } else { value });
                }
                Kind::Neg => is_negated = !is_negated,
                Kind::Convert | Kind::Words => {}
                _ => break,
            }
            id = self.nodes[id].operands[0];
        }
        None
    }
}
