//! A form of a rule with a type for everything in it.

use std::collections::BTreeMap;

use crate::check::eval::Datum;
use crate::float::{Class, FastMath, Float, Format, Shape};
use crate::ir::{Op, Operation, Type};
use crate::rewrite::{Expr, Form, Guard, Literal};

pub type Id = usize;

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub ty: Type,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Variable(&'static str),
    /// A variable that is never poison. The number tells apart two that have one name.
    Constant(&'static str, usize),
    Value(Datum),
    Apply(Operation, Vec<Id>),
    IsClass(Id, Class),
}

/// A [`Guard`] about nodes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Flag(FastMath),
    Never(Id, Class),
    Holds(Id),
    Exact(Id),
    Integral(Id),
    Within(Id, f64, f64),
    Sign(Id, bool),
    Defined(Id),
    Ieee,
    Flushes,
    Accuracy(f32),
    Device,
    /// What the types decide.
    Settled(bool),
}

/// That `target` may replace `source` where one alternative of each need holds.
#[derive(Clone, Debug, Default)]
pub struct Claim {
    /// Each after its operands, and no two alike. Those up to `source` are the pattern.
    pub nodes: Vec<Node>,
    pub source: Id,
    pub target: Option<Id>,
    pub needs: Vec<Vec<Need>>,
}

const TYPES: [Type; 8] = [
    Type::HALF,
    Type::FLOAT,
    Type::DOUBLE,
    Type::BOOL,
    Type::I8,
    Type::int(16),
    Type::I32,
    Type::I64,
];

impl Claim {
    /// The form at each choice of half, float and double, with narrow integers and with `i32`.
    pub fn all(form: &Form) -> Vec<Claim> {
        let parents = (0..Slots::FIXED + form.variables.len()).collect();
        let mut slots = Slots { parents, by_address: BTreeMap::new() };
        let source = slots.of(&form.pattern);
        if let Some(result) = &form.result {
            let target = slots.of(result);
            slots.unify(source, target);
        }
        for subject in form.needs.iter().flatten().flat_map(Guard::subjects) {
            slots.of(subject);
        }
        let free: Vec<usize> =
            (Slots::FIXED..slots.parents.len()).filter(|&slot| slots.root(slot) == slot).collect();
        let mut by_formats: BTreeMap<Vec<Format>, Vec<Claim>> = BTreeMap::new();
        for choice in 0..TYPES.len().pow(free.len() as u32) {
            let chosen = free
                .iter()
                .zip(0..)
                .map(|(&slot, place)| (slot, TYPES[choice / TYPES.len().pow(place) % TYPES.len()]));
            let types: BTreeMap<_, _> =
                chosen.chain([(Slots::BOOL, Type::BOOL), (Slots::I32, Type::I32)]).collect();
            let formats = types.values().filter_map(|ty| ty.format()).collect();
            let typing = Typing {
                form,
                slots: &slots,
                types,
                bound: BTreeMap::new(),
                claim: Claim::default(),
            };
            if let Some(claim) = typing.claim() {
                by_formats.entry(formats).or_default().push(claim);
            }
        }
        let mut claims = Vec::new();
        for typed in by_formats.values() {
            let nearest = |width: u32| {
                let distance =
                    |node: &Node| node.ty.int_width().map_or(0, |own| own.abs_diff(width));
                (0..typed.len())
                    .min_by_key(|&index| typed[index].nodes.iter().map(distance).sum::<u32>())
            };
            let mut chosen = [32, 8].map(nearest).to_vec();
            chosen.dedup();
            claims.extend(chosen.into_iter().flatten().map(|index| typed[index].clone()));
        }
        claims
    }

    pub fn add(&mut self, ty: Type, kind: Kind) -> Id {
        let node = Node { ty, kind };
        self.nodes.iter().position(|known| *known == node).unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// The narrowest format in it.
    pub fn format(&self) -> Option<Format> {
        self.nodes.iter().filter_map(|node| node.ty.format()).min()
    }

    /// Its variables and constants.
    pub fn inputs(&self) -> impl Iterator<Item = (Id, &'static str)> {
        self.nodes.iter().enumerate().filter_map(|(id, node)| match node.kind {
            Kind::Variable(name) | Kind::Constant(name, _) => Some((id, name)),
            _ => None,
        })
    }

    pub fn operands(&self, id: Id) -> &[Id] {
        match &self.nodes[id].kind {
            Kind::Apply(_, operands) => operands,
            Kind::IsClass(operand, _) => std::slice::from_ref(operand),
            _ => &[],
        }
    }

    /// A node as the rule language writes it.
    pub fn text(&self, id: Id) -> String {
        let operands: Vec<_> =
            self.operands(id).iter().map(|&operand| self.text(operand)).collect();
        match self.nodes[id].kind {
            Kind::Variable(name) | Kind::Constant(name, _) => name.into(),
            Kind::Value(datum) => datum.float().map_or(datum.to_string(), |x| x.to_string()),
            Kind::Apply(head, _) => format!("({} {})", head_name(head), operands.join(" ")),
            Kind::IsClass(_, classes) => format!("(is.fpclass {} {})", operands[0], classes.bits()),
        }
    }

    /// Whether it has `need`, with no alternative.
    pub fn insists_on(&self, need: Need) -> bool {
        self.needs.iter().any(|needs| needs[..] == [need])
    }

    /// Whether `id` is computed while optimizing.
    pub fn is_constant(&self, id: Id) -> bool {
        !matches!(self.nodes[id].kind, Kind::Variable(_))
            && self.operands(id).iter().all(|&operand| self.is_constant(operand))
    }

    /// Every flag that a need names.
    pub fn flags(&self) -> FastMath {
        let flag = |need: &Need| if let Need::Flag(flag) = need { Some(*flag) } else { None };
        self.needs.iter().flatten().filter_map(flag).collect()
    }
}

pub fn head_name(head: Operation) -> String {
    match head {
        Operation::Op(op) => op.name().into(),
        Operation::Math(function) => function.name().into(),
        Operation::Intrinsic(intrinsic) => intrinsic.base_name().into(),
        Operation::FCmp(predicate) => format!("fcmp {}", <&str>::from(predicate)),
        Operation::ICmp(predicate) => format!("icmp {}", <&str>::from(predicate)),
    }
}

/// Which expressions must have one type, as a union-find forest.
struct Slots {
    parents: Vec<usize>,
    by_address: BTreeMap<*const Expr, usize>,
}

impl Slots {
    const BOOL: usize = 0;
    const I32: usize = 1;
    /// The variables' slots come after these two.
    const FIXED: usize = 2;

    fn root(&self, slot: usize) -> usize {
        if self.parents[slot] == slot { slot } else { self.root(self.parents[slot]) }
    }

    fn unify(&mut self, left: usize, right: usize) {
        let left = self.root(left);
        let right = self.root(right);
        self.parents[left.max(right)] = left.min(right);
    }

    fn of(&mut self, expr: &Expr) -> usize {
        let own = self.parents.len();
        self.parents.push(own);
        self.by_address.insert(expr, own);
        match expr {
            Expr::Variable(index) | Expr::Constant(index) => self.unify(own, Self::FIXED + index),
            Expr::Literal(_) => {}
            Expr::Apply { head, operands, name, like } => {
                let slots: Vec<usize> = operands.iter().map(|operand| self.of(operand)).collect();
                let pairs = match head {
                    Operation::FCmp(_) | Operation::ICmp(_) => {
                        vec![(own, Self::BOOL), (slots[0], slots[1])]
                    }
                    Operation::Op(Op::Select) => {
                        vec![(slots[0], Self::BOOL), (own, slots[1]), (own, slots[2])]
                    }
                    Operation::Op(op) if op.is_cast() => Vec::new(),
                    Operation::Math(math) if math.shape() == Shape::Scaled => {
                        vec![(own, slots[0]), (slots[1], Self::I32)]
                    }
                    Operation::Math(math) if math.shape() == Shape::ToInteger => {
                        vec![(own, Self::I32)]
                    }
                    _ => slots.iter().map(|&slot| (own, slot)).collect(),
                };
                let named = name.iter().chain(like).map(|index| (own, Self::FIXED + index));
                pairs.into_iter().chain(named).for_each(|(left, right)| self.unify(left, right));
            }
        }
        own
    }
}

/// One choice of types. Its methods give `None` if the form has no meaning with them.
struct Typing<'a> {
    form: &'a Form,
    slots: &'a Slots,
    types: BTreeMap<usize, Type>,
    bound: BTreeMap<usize, Id>,
    claim: Claim,
}

impl Typing<'_> {
    fn claim(mut self) -> Option<Claim> {
        self.claim.source = self.node(&self.form.pattern, true)?;
        if let Some(result) = &self.form.result {
            self.claim.target = Some(self.node(result, false)?);
        }
        for alternatives in &self.form.needs {
            let needs: Vec<Need> = alternatives
                .iter()
                .map(|guard| self.need(guard).unwrap_or(Need::Settled(false)))
                .collect();
            needs
                .iter()
                .any(|&need| need != Need::Settled(false))
                .then(|| self.claim.needs.push(needs))?;
        }
        Some(self.claim)
    }

    fn ty(&self, expr: &Expr) -> Type {
        self.types[&self.slots.root(self.slots.by_address[&std::ptr::from_ref(expr)])]
    }

    fn node(&mut self, expr: &Expr, in_pattern: bool) -> Option<Id> {
        let ty = self.ty(expr);
        let kind = match expr {
            Expr::Variable(index) | Expr::Constant(index) if self.bound.contains_key(index) => {
                return Some(self.bound[index]);
            }
            Expr::Variable(index) => Kind::Variable(self.form.variables[*index]),
            Expr::Constant(index) => Kind::Constant(self.form.variables[*index], 0),
            Expr::Literal(Literal::Zero) if in_pattern => {
                return self.any_of("zero", Class::ZERO, ty);
            }
            Expr::Literal(Literal::Float(nan)) if in_pattern && nan.is_nan() => {
                return self.any_of("nan", Class::QNAN, ty);
            }
            Expr::Literal(Literal::Zero) => Kind::Value(Datum::from_bits(ty, 0)),
            Expr::Literal(Literal::Float(value)) => {
                Kind::Value(Datum::Float(Float::from_f64(ty.format()?, *value)))
            }
            Expr::Literal(literal) => Kind::Value(Datum::Int(literal.integer(ty.int_width()?)?)),
            Expr::Apply { head, operands, .. } => {
                let from = self.ty(&operands[0]);
                let is_resize = matches!(
                    head,
                    Operation::Op(
                        Op::Trunc | Op::ZExt | Op::SExt | Op::FPExt | Op::FPTrunc | Op::BitCast
                    )
                );
                if is_resize && from == ty && !in_pattern {
                    return self.node(&operands[0], false);
                }
                is_typed(*head, from, ty).then_some(())?;
                Kind::Apply(
                    *head,
                    operands
                        .iter()
                        .map(|operand| self.node(operand, in_pattern))
                        .collect::<Option<_>>()?,
                )
            }
        };
        let id = self.claim.add(ty, kind);
        if let Expr::Apply { name: Some(index), .. } = expr {
            self.bound.insert(*index, id);
        }
        Some(id)
    }

    /// A constant in one of `classes`.
    fn any_of(&mut self, name: &'static str, classes: Class, ty: Type) -> Option<Id> {
        ty.format()?;
        let id = self.claim.add(ty, Kind::Constant(name, self.claim.nodes.len()));
        self.claim.needs.push(vec![Need::Never(id, !classes)]);
        Some(id)
    }

    fn need(&mut self, guard: &Guard) -> Option<Need> {
        let format = |expr| self.ty(expr).format();
        Some(match guard {
            Guard::Flag(flag) => Need::Flag(*flag),
            Guard::Ieee => Need::Ieee,
            Guard::Flushes => Need::Flushes,
            Guard::Accuracy(bound) => Need::Accuracy(*bound),
            Guard::Device => Need::Device,
            Guard::Type(x, formats) => Need::Settled(formats.contains(&format(x)?)),
            Guard::Wider(x, y) => Need::Settled(format(x)?.holds(format(y)?)),
            Guard::TwiceAsWide(x, y) => {
                Need::Settled(format(x)?.precision() >= 2 * format(y)?.precision() + 2)
            }
            Guard::Never(x, classes) => Need::Never(format(x).and(self.node(x, false))?, *classes),
            Guard::Sign(x, negative) => Need::Sign(format(x).and(self.node(x, false))?, *negative),
            Guard::Integral(x) => Need::Integral(format(x).and(self.node(x, false))?),
            Guard::Holds(x) => Need::Holds(self.node(x, false)?),
            Guard::Exact(x) => Need::Exact(self.node(x, false)?),
            Guard::Small(x) => {
                let limit = 2f64.powi(self.ty(x).int_width()? as i32 - 2);
                Need::Within(self.node(x, false)?, -limit, limit - 1.0)
            }
            Guard::Defined(x) => Need::Defined(self.node(x, false)?),
            Guard::Within(x, low, high) => Need::Within(self.node(x, false)?, *low, *high),
        })
    }
}

/// Whether `head` can make a `to` of a first operand of type `from`.
fn is_typed(head: Operation, from: Type, to: Type) -> bool {
    let floats = (from.is_floating(), to.is_floating());
    let widths = from.scalar_bits().cmp(&to.scalar_bits());
    match head {
        Operation::Op(Op::Select) => true,
        Operation::Op(Op::Trunc) => floats == (false, false) && widths.is_gt(),
        Operation::Op(Op::ZExt | Op::SExt) => floats == (false, false) && widths.is_lt(),
        Operation::Op(Op::FPTrunc) => floats == (true, true) && widths.is_gt(),
        Operation::Op(Op::FPExt) => floats == (true, true) && widths.is_lt(),
        Operation::Op(Op::FPToSI | Op::FPToUI) => floats == (true, false),
        Operation::Op(Op::SIToFP | Op::UIToFP) => floats == (false, true),
        Operation::Op(Op::BitCast) => from != to && widths.is_eq(),
        Operation::Op(op) if op.is_int_binary() => !floats.0,
        Operation::ICmp(_) => !floats.0,
        _ => floats.0,
    }
}
