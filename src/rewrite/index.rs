//! Finds the few forms that can match an instruction, without walking their patterns.

use std::sync::LazyLock;

use super::rule::Literal;
use super::{Expr, Form, RULES, Rule};
use crate::float::Format;
use crate::ir::{Constant, Element, Function, Op, Operation, Value};

/// What is among an instruction's operands, in any order: a bit for each opcode, constants
/// included, one for the same value twice, and some for the numbers that most rules ask for.
#[derive(Clone, Copy)]
struct Operands(u128);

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

impl Operands {
    #[inline]
    fn of(function: &Function, operands: &[Value]) -> Operands {
        let is_repeated = matches!(operands, [x, y] | [x, y, _] | [x, _, y] | [_, x, y] if x == y);
        Operands(operands.iter().fold(if is_repeated { REPEATED } else { 0 }, |bits, &operand| {
            let op = function.op(operand);
            bits | 1 << op as u8
                | if op == Op::Constant { kind_of_constant(function, operand) } else { 0 }
        }))
    }

    fn wanted_by(patterns: &[Expr]) -> Operands {
        let bit = |(index, pattern): (usize, &Expr)| match pattern {
            Expr::Variable(_) if patterns[..index].contains(pattern) => REPEATED,
            Expr::Variable(_) => 0,
            Expr::Constant(_) => 1 << Op::Constant as u8,
            Expr::Literal(literal) => 1 << Op::Constant as u8 | kind_of_literal(*literal),
            Expr::Apply { head: Operation::Op(op), .. } => 1 << *op as u8,
            Expr::Apply { head: Operation::FCmp(_), .. } => 1 << Op::FCmp as u8,
            Expr::Apply { head: Operation::ICmp(_), .. } => 1 << Op::ICmp as u8,
            Expr::Apply { head: Operation::Math(_) | Operation::Intrinsic(_), .. } => {
                1 << Op::Call as u8
            }
        };
        Operands(patterns.iter().enumerate().map(bit).fold(0, |bits, bit| bits | bit))
    }
}

/// By [`slot`].
type Index = Vec<Vec<(Operands, &'static Rule, &'static Form)>>;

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
    let mut indices: [Index; 2] = [vec![Vec::new(); SLOTS], vec![Vec::new(); SLOTS]];
    for (rule, form) in
        RULES.iter().flat_map(|rule| rule.forms.iter().map(move |form| (rule, form)))
    {
        let (Expr::Apply { head, operands, .. }, Some(_)) = (&form.pattern, &form.result) else {
            continue;
        };
        for head in head.mirrored().filter(|mirrored| mirrored != head).into_iter().chain([*head]) {
            for index in &mut indices[usize::from(form.creates_instructions())..] {
                index[slot(head)].push((Operands::wanted_by(operands), rule, form));
            }
        }
    }
    indices
});

/// In order of priority. `operands` is `None` in a strict function, where a call may stand for
/// any operation.
#[inline]
pub fn candidates(
    function: &Function,
    (head, operands): (Operation, Option<&[Value]>),
    may_create: bool,
) -> impl Iterator<Item = (&'static Rule, &'static Form)> + use<> {
    let forms = &BY_HEAD[usize::from(may_create)][slot(head)];
    let operands = operands.filter(|_| !forms.is_empty());
    let lacking = operands.map_or(0, |operands| !Operands::of(function, operands).0);
    forms
        .iter()
        .filter(move |(wanted, ..)| wanted.0 & lacking == 0)
        .map(|&(_, rule, form)| (rule, form))
}
