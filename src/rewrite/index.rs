//! Finds the few forms that can match an instruction, without walking their patterns.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::rule::Literal;
use super::{Expr, Form, RULES, Rule};
use crate::analysis::fold::Head;
use crate::float::Format;
use crate::ir::{Function, Op, Value};

/// What is among an instruction's operands, in any order: a bit for each opcode, constants
/// included, one for the same value twice, and some for the numbers that most rules ask for.
#[derive(Clone, Copy)]
pub struct Operands(u128);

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
    let Some(scalar) = function.uniform(constant) else { return 0 };
    match (function.as_int(scalar), function.as_float(scalar)) {
        (Some(number), _) => {
            let sign = 1 << (number.width() - 1);
            let is_extreme = number.unsigned() == sign || number.unsigned() == sign - 1;
            let size = number.signed().unsigned_abs();
            [ZERO, ONE, 0][size.min(2) as usize] | if is_extreme { EXTREME } else { 0 }
        }
        (_, Some(number)) if matches!(number.format(), Format::Single | Format::Double) => {
            kind_of_float(number.to_f64())
        }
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
    pub fn of(function: &Function, operands: &[Value]) -> Operands {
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
            Expr::Apply { head: Head::Op(op), .. } => 1 << *op as u8,
            Expr::Apply { head: Head::FCmp(_), .. } => 1 << Op::FCmp as u8,
            Expr::Apply { head: Head::ICmp(_), .. } => 1 << Op::ICmp as u8,
            Expr::Apply { head: Head::Math(_), .. } => 1 << Op::Call as u8,
        };
        Operands(patterns.iter().enumerate().map(bit).fold(0, |bits, bit| bits | bit))
    }

    /// In a strict function a call may stand for any operation.
    pub const ANY: Operands = Operands(u128::MAX);
}

type Index = FxHashMap<Head, Vec<(Operands, &'static Rule, &'static Form)>>;

/// The forms that create nothing, then all of them.
static BY_HEAD: LazyLock<[Index; 2]> = LazyLock::new(|| {
    let mut indices: [Index; 2] = Default::default();
    for (rule, form) in
        RULES.iter().flat_map(|rule| rule.forms.iter().map(move |form| (rule, form)))
    {
        let (Expr::Apply { head, operands, .. }, Some(_)) = (&form.pattern, &form.result) else {
            continue;
        };
        for head in head.mirrored().filter(|mirrored| mirrored != head).into_iter().chain([*head]) {
            for index in &mut indices[usize::from(form.creates_instructions())..] {
                index.entry(head).or_default().push((Operands::wanted_by(operands), rule, form));
            }
        }
    }
    indices
});

/// In order of priority.
#[inline]
pub fn candidates(
    head: Head,
    operands: Operands,
    may_create: bool,
) -> impl Iterator<Item = (&'static Rule, &'static Form)> {
    let forms = BY_HEAD[usize::from(may_create)].get(&head).map_or(&[][..], Vec::as_slice);
    forms
        .iter()
        .filter(move |(wanted, ..)| wanted.0 & !operands.0 == 0)
        .map(|&(_, rule, form)| (rule, form))
}
