//! Finds the few forms that can match an instruction, without walking their patterns.

use std::array::from_fn;
use std::sync::LazyLock;

use super::rule::{Guard, Literal};
use super::{Expr, Form, RULES, Rewriter, Rule};
use crate::float::{FastMath, Format};
use crate::ir::{Constant, Element, Function, Op, Operation, Value};
use crate::library::{Environment, Library};

/// What is among an instruction's operands, in any order.
#[derive(Clone, Copy, Default)]
struct Operands {
    /// A bit for each opcode, constants included, one for the same value twice, and some for the
    /// numbers that most rules ask for.
    kinds: u128,
    /// The opcodes that more than one operand has.
    twice: u128,
    /// See [`detail`].
    details: u64,
}

const REPEATED: u128 = 1 << 127;
const ZERO: u128 = 1 << 126;
/// Of either sign.
const ONE: u128 = 1 << 125;
/// Infinity or NaN; for integers, only the sign bit or all but it.
const EXTREME: u128 = 1 << 124;

fn kind_of_float(value: f64) -> u128 {
    match value.abs() {
        0.0 => ZERO,
        1.0 => ONE,
        other => {
            if other.is_finite() {
                0
            } else {
                EXTREME
            }
        }
    }
}

fn kind_of_constant(function: &Function, constant: Value) -> u128 {
    let ty = function.ty(constant);
    match (function.constant(constant), ty.element()) {
        (Some(Constant::Int([bits, 0])), Element::Int(width @ ..=64)) => {
            let all = u64::MAX >> (64 - width);
            let magnitude = u64::MAX >> 1 >> (64 - width);
            let bit_if = |holds: bool, bit: u128| if holds { bit } else { 0 };
            bit_if(bits == 0, ZERO)
                | bit_if(bits == 1 || bits == all, ONE)
                | bit_if(bits == magnitude || bits == magnitude + 1, EXTREME)
        }
        (Some(Constant::Float([bits, _])), Element::Float(Format::Single)) => {
            kind_of_float(f32::from_bits(bits as u32).into())
        }
        (Some(Constant::Float([bits, _])), Element::Float(Format::Double)) => {
            kind_of_float(f64::from_bits(bits))
        }
        (Some(Constant::Splat(scalar)), _) => kind_of_constant(function, scalar),
        _ => ZERO | ONE | EXTREME,
    }
}

fn kind_of_literal(literal: Literal) -> u128 {
    match literal {
        Literal::Zero => ZERO,
        Literal::Float(value) => kind_of_float(value),
        Literal::Int(number) => kind_of_float(number as f64),
        Literal::SignBit | Literal::Magnitude => EXTREME,
    }
}

/// One bit for a predicate, whichever way round it is read, or for a math function. Some share one.
fn detail(head: Operation) -> u64 {
    match head {
        Operation::FCmp(predicate) => 1 << (predicate as u8).min(predicate.swapped() as u8),
        Operation::ICmp(predicate) => 1 << (16 + (predicate as u8).min(predicate.swapped() as u8)),
        Operation::Math(math) => 1 << (27 + math as u8 % 37),
        Operation::Op(_) | Operation::Intrinsic(_) => 0,
    }
}

impl Operands {
    const ANY: Operands = Operands { kinds: u128::MAX, twice: u128::MAX, details: u64::MAX };

    #[inline]
    fn add(&mut self, op: Op) {
        self.twice |= self.kinds & 1 << op as u8;
        self.kinds |= 1 << op as u8;
    }

    #[inline]
    fn of(function: &Function, library: &Library, operands: &[Value]) -> Operands {
        let mut found = Operands::default();
        if matches!(operands, [x, y] | [x, y, _] | [x, _, y] | [_, x, y] if x == y) {
            found.kinds = REPEATED;
        }
        for &operand in operands {
            let op = function.op(operand);
            found.add(op);
            match op {
                Op::Constant => found.kinds |= kind_of_constant(function, operand),
                Op::FCmp | Op::ICmp | Op::Call => {
                    found.details |= head_of(function, library, operand).map_or(0, detail);
                }
                _ => {}
            }
        }
        found
    }

    fn wanted_by(patterns: &[Expr]) -> Operands {
        let mut wanted = Operands::default();
        for (index, pattern) in patterns.iter().enumerate() {
            match *pattern {
                Expr::Variable(_) if patterns[..index].contains(pattern) => {
                    wanted.kinds |= REPEATED
                }
                Expr::Variable(_) => {}
                Expr::Constant(_) => wanted.add(Op::Constant),
                Expr::Literal(literal) => {
                    wanted.add(Op::Constant);
                    wanted.kinds |= kind_of_literal(literal);
                }
                Expr::Apply { head, .. } => {
                    wanted.details |= detail(head);
                    wanted.add(match head {
                        Operation::Op(op) => op,
                        Operation::FCmp(_) => Op::FCmp,
                        Operation::ICmp(_) => Op::ICmp,
                        Operation::Math(_) | Operation::Intrinsic(_) => Op::Call,
                    });
                }
            }
        }
        wanted
    }

    #[inline]
    fn has(&self, wanted: &Operands) -> bool {
        wanted.kinds & !self.kinds == 0
            && wanted.details & !self.details == 0
            && wanted.twice & !self.twice == 0
    }
}

/// A callee's name is enough to choose by. Matching checks the rest of the call.
#[inline]
fn head_of(function: &Function, library: &Library, value: Value) -> Option<Operation> {
    match function.op(value) {
        Op::Call => {
            Some(Operation::Math(library.identity(function, function.callee(value)?)?.function))
        }
        _ => Operation::of(function, value),
    }
}

struct Entry {
    operands: Operands,
    /// What the outermost instruction must permit.
    permissions: FastMath,
    rule: &'static Rule,
    form: &'static Form,
}

/// By [`slot`].
type Index = Vec<Vec<Entry>>;

const SLOTS: usize = 512;

#[inline]
fn slot(head: Operation) -> usize {
    match head {
        Operation::Op(op) => op as usize,
        Operation::FCmp(predicate) => 128 + predicate as usize,
        Operation::ICmp(predicate) => 192 + predicate as usize,
        Operation::Math(math) => 256 + math as usize,
        // No rule has one.
        Operation::Intrinsic(_) => SLOTS - 1,
    }
}

/// The forms that create nothing, then all of them.
static BY_HEAD: LazyLock<[Index; 2]> = LazyLock::new(|| {
    let mut indices: [Index; 2] = from_fn(|_| (0..SLOTS).map(|_| Vec::new()).collect());
    for (rule, form) in
        RULES.iter().flat_map(|rule| rule.forms.iter().map(move |form| (rule, form)))
    {
        let (Expr::Apply { head, operands, .. }, Some(_)) = (&form.pattern, &form.result) else {
            continue;
        };
        let operands = Operands::wanted_by(operands);
        let is_cast = matches!(head, Operation::Op(op) if op.is_cast());
        let is_insisted_on = |&flag: &FastMath| !is_cast && form.insists_on(&Guard::Flag(flag));
        let permissions = FastMath::PERMISSIONS.iter().filter(is_insisted_on).collect();
        for head in head.mirrored().filter(|mirrored| mirrored != head).into_iter().chain([*head]) {
            for index in &mut indices[usize::from(form.creates_instructions())..] {
                index[slot(head)].push(Entry { operands, permissions, rule, form });
            }
        }
    }
    indices
});

impl Rewriter<'_, '_> {
    /// The forms that may match `root`, in order of priority. Unless `wants_misses`, none for which
    /// it lacks a permission.
    #[inline]
    pub(super) fn candidates(
        &self,
        root: Value,
        wants_misses: bool,
    ) -> Option<impl Iterator<Item = (&'static Rule, &'static Form)> + use<>> {
        let function = &*self.function;
        let Environment { library, strict, .. } = self.analysis.environment;
        // In a strict function, a call may stand for any operation.
        let head = if strict { self.view(root)?.0 } else { head_of(function, library, root)? };
        let entries = &BY_HEAD[usize::from(self.may_create)][slot(head)];
        entries.first()?;
        let operands = match head {
            _ if strict => Operands::ANY,
            Operation::Math(_) => Operands::of(function, library, function.call_arguments(root)),
            _ => Operands::of(function, library, function.operands(root)),
        };
        let flags = if wants_misses { FastMath::all() } else { function.fast_math(root) };
        let may_match = move |entry: &&Entry| {
            operands.has(&entry.operands) && flags.contains(entry.permissions)
        };
        Some(entries.iter().filter(may_match).map(|entry| (entry.rule, entry.form)))
    }
}
