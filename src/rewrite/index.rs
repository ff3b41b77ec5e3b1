//! Finds the few forms that can match an instruction, without walking their patterns.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Expr, Form, RULES, Rule};
use crate::analysis::fold::Head;
use crate::ir::{Function, Op, Value};

/// What is among an instruction's operands, in any order: a bit for each opcode, constants
/// included, and one for the same value twice.
#[derive(Clone, Copy)]
pub struct Operands(u128);

const REPEATED: u128 = 1 << 127;

impl Operands {
    #[inline]
    pub fn of(function: &Function, operands: &[Value]) -> Operands {
        let is_repeated = matches!(operands, [x, y] | [x, y, _] | [x, _, y] | [_, x, y] if x == y);
        Operands(operands.iter().fold(if is_repeated { REPEATED } else { 0 }, |bits, &operand| {
            bits | 1 << function.op(operand) as u8
        }))
    }

    fn wanted_by(patterns: &[Expr]) -> Operands {
        let bit = |(index, pattern): (usize, &Expr)| match pattern {
            Expr::Variable(_) if patterns[..index].contains(pattern) => REPEATED,
            Expr::Variable(_) => 0,
            Expr::Constant(_) | Expr::Literal(_) => 1 << Op::Constant as u8,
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
