//! Finds the first rule that fits an instruction: shape first, then requirements, then profit.

use smallvec::SmallVec;

use super::plan::Plan;
use super::rounds;
use super::rule::{Expr, Form, Literal, Rule};
use crate::analysis::Analysis;
use crate::float::{Class, FastMath, Float, Format, Round};
use crate::ir::{Constant, Function, Integer, Op, Operation, Value};
use crate::library::{Constrained, Exceptions, MathCall};
use crate::pipeline::Options;

pub const MAX_VARIABLES: usize = 8;

/// A function that is being rewritten, and what is known about it.
pub struct Rewriter<'r, 'm> {
    pub function: &'r mut Function<'m>,
    pub analysis: &'r Analysis<'r>,
    /// `instsimplify` only finds values that exist already, or constants.
    pub may_create: bool,
    pub options: &'r Options,
}

/// What an instruction is to be replaced with, and why.
#[derive(Clone, Copy, Debug)]
pub struct Rewrite {
    pub rule: &'static str,
    pub value: Value,
    /// The flags that allowed it.
    pub flags: FastMath,
}

impl Rewrite {
    pub fn new(rule: &'static str, value: Value) -> Option<Rewrite> {
        Some(Rewrite { rule, value, flags: FastMath::empty() })
    }
}

/// How a form's requirements stand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attempt {
    pub used: FastMath,
    pub lacking: FastMath,
    /// A call may set `errno`, which the result would not.
    pub loses_errno: bool,
}

impl Attempt {
    pub fn is_allowed(&self) -> bool {
        self.lacking.is_empty() && !self.loses_errno
    }
}

/// One instruction that a pattern covers.
#[derive(Clone, Copy)]
pub(super) struct Matched {
    pub value: Value,
    pub head: Operation,
    pub call: Option<MathCall>,
    /// It is in an arm of a `select`, so that its poison may go unseen.
    pub is_conditional: bool,
}

#[derive(Default)]
pub(super) struct Match {
    pub bound: [Option<Value>; MAX_VARIABLES],
    /// The outermost first, each before its operands.
    pub nodes: SmallVec<[Matched; 6]>,
    /// Bit `n` exchanges the operands of the nth instruction met that could be read both ways.
    swaps: u32,
    choices: u32,
}

impl Match {
    /// The one instruction that a rule without a result of its own replaces.
    pub fn of_root(value: Value, head: Operation, call: Option<MathCall>) -> Match {
        let root = Matched { value, head, call, is_conditional: false };
        Match { nodes: smallvec::smallvec![root], ..Match::default() }
    }

    pub fn root(&self) -> Value {
        self.nodes[0].value
    }

    /// The permissions that every instruction which rounds gives; failing any, the outermost's.
    pub fn permissions(&self, function: &Function) -> FastMath {
        let given = self
            .nodes
            .iter()
            .filter(|node| rounds(node.head))
            .map(|node| function.fast_math(node.value));
        given.reduce(FastMath::intersection).unwrap_or(function.fast_math(self.root()))
            & FastMath::PERMISSIONS
    }

    /// Those of `nnan` and `ninf` that hold of `value` unless the whole pattern is poison.
    pub fn promised(&self, function: &Function, value: Value) -> FastMath {
        let covers = |node: &&Matched| {
            let is_operand = node.head != Operation::Op(Op::Select)
                && function.operands(node.value).contains(&value);
            !node.is_conditional && (is_operand || node.value == value)
        };
        self.nodes
            .iter()
            .filter(covers)
            .map(|node| function.fast_math(node.value))
            .collect::<FastMath>()
            & (FastMath::NNAN | FastMath::NINF)
    }

    /// Moves on to the next order of operands that could fare differently.
    fn advance(&mut self) -> bool {
        let Some(last_unswapped) = (!self.swaps & ((1 << self.choices) - 1)).checked_ilog2() else {
            return false;
        };
        self.swaps = self.swaps & ((1 << last_unswapped) - 1) | 1 << last_unswapped;
        true
    }
}

impl Rewriter<'_, '_> {
    /// The head and operands of an instruction that rules can speak of.
    #[inline]
    pub fn view(&self, value: Value) -> Option<(Operation, &[Value], Option<MathCall>)> {
        let function = &*self.function;
        if function.op(value) == Op::Call
            && self.analysis.environment.strict
            && let Some(constrained) = Constrained::of(function, value)
        {
            let is_default = constrained.rounding == Some(Round::NearestTiesToEven)
                && constrained.exceptions != Exceptions::Strict;
            return is_default.then(|| {
                (constrained.operation, &function.call_arguments(value)[..constrained.arity], None)
            });
        }
        if function.op(value) == Op::Call {
            let call = self
                .analysis
                .math_call(function, value)
                .filter(|call| !call.function.shape().has_second_result())?;
            return Some((
                Operation::Math(call.function),
                function.call_arguments(value),
                Some(call),
            ));
        }
        Some((Operation::of(function, value)?, function.operands(value), None))
    }

    /// Builds the result of the first rule that applies to `root`.
    pub fn apply_rules(&mut self, root: Value) -> Option<Rewrite> {
        self.search(root, false, |rewriter, rule, found, plan, attempt| {
            Some(Rewrite {
                rule: rule.name,
                value: rewriter.build(found, plan)?,
                flags: attempt.used,
            })
        })
    }

    /// Among the rules that only flags or `errno` hold back, the one that lacks least.
    pub fn nearest_miss(&mut self, root: Value) -> Option<(&'static Rule, Attempt)> {
        let mut misses = Vec::new();
        self.search(root, true, |_, rule, _, plan, attempt| {
            misses.extend((!attempt.is_allowed() && plan.saves).then_some((rule, attempt)));
            None::<()>
        });
        misses.into_iter().min_by_key(|(_, attempt)| {
            attempt.lacking.bits().count_ones() + u32::from(attempt.loses_errno)
        })
    }

    fn search<T>(
        &mut self,
        root: Value,
        wants_misses: bool,
        mut visit: impl FnMut(&mut Self, &'static Rule, &Match, &Plan, Attempt) -> Option<T>,
    ) -> Option<T> {
        let mut candidates = self.candidates(root, wants_misses)?.peekable();
        candidates.peek()?;
        let mut found = Match::default();
        for (rule, form) in candidates {
            found.swaps = 0;
            loop {
                if self.matches_form(form, root, &mut found)
                    && self.options.allows(rule.name)
                    && let Some(attempt) = self.weigh(rule, form, &found, wants_misses)
                    && self.keeps_promise(rule, &found, attempt.used | attempt.lacking)
                    && let Some(plan) = self.plan(rule, form, &found)
                    && let Some(result) = visit(self, rule, &found, &plan, attempt)
                {
                    return Some(result);
                }
                if !found.advance() {
                    break;
                }
            }
        }
        None
    }

    fn matches_form(&self, form: &Form, root: Value, found: &mut Match) -> bool {
        found.bound = [None; MAX_VARIABLES];
        found.choices = 0;
        found.nodes.clear();
        self.matches(&form.pattern, root, false, found)
    }

    fn matches(
        &self,
        pattern: &Expr,
        value: Value,
        is_conditional: bool,
        found: &mut Match,
    ) -> bool {
        let function = &*self.function;
        let mut bind = |index: usize| *found.bound[index].get_or_insert(value) == value;
        match pattern {
            // Each use of `undef` may differ, which no rule allows for.
            Expr::Variable(index) => !holds_undef(function, value) && bind(*index),
            Expr::Constant(index) => is_numeric(function, value) && bind(*index),
            Expr::Literal(literal) => {
                function.uniform(value).is_some_and(|scalar| is_literal(function, scalar, *literal))
            }
            Expr::Apply { head: wanted, operands: patterns, name, .. } => {
                let Some((head, operands, call)) = self.view(value) else { return false };
                let is_direct = head == *wanted;
                let is_mirrored = head.mirrored() == Some(*wanted);
                if !(is_direct || is_mirrored) || name.is_some_and(|index| !bind(index)) {
                    return false;
                }
                // Rules are about one lane. Only a chain of bitcasts may regroup the lanes.
                let is_bitcast = |head| head == Operation::Op(Op::BitCast);
                if is_bitcast(head)
                    && !function.ty(value).has_shape_of(function.ty(operands[0]))
                    && !found.nodes.iter().all(|node| is_bitcast(node.head))
                {
                    return false;
                }
                let is_swapped = !is_direct || is_mirrored && found.swaps >> found.choices & 1 == 1;
                found.choices += u32::from(is_direct && is_mirrored);
                found.nodes.push(Matched { value, head, call, is_conditional });
                patterns.iter().enumerate().all(|(index, pattern)| {
                    let operand = operands[if is_swapped && index < 2 { 1 - index } else { index }];
                    self.matches(
                        pattern,
                        operand,
                        is_conditional || index > 0 && head == Operation::Op(Op::Select),
                        found,
                    )
                })
            }
        }
    }
}

fn holds_undef(function: &Function, value: Value) -> bool {
    match function.constant(value) {
        Some(Constant::Vector) => {
            function.operands(value).iter().any(|&lane| holds_undef(function, lane))
        }
        constant => constant == Some(Constant::Undef),
    }
}

/// A number, or a vector of numbers and poison.
fn is_numeric(function: &Function, value: Value) -> bool {
    match function.constant(value) {
        Some(Constant::Int(_) | Constant::Float(_)) => true,
        Some(Constant::Splat(scalar)) => is_numeric(function, scalar),
        Some(Constant::Vector) => function
            .operands(value)
            .iter()
            .all(|&lane| function.is_poison(lane) || is_numeric(function, lane)),
        _ => false,
    }
}

fn is_literal(function: &Function, scalar: Value, literal: Literal) -> bool {
    match (literal, function.as_float(scalar)) {
        (Literal::Zero, Some(value)) => value.is(Class::ZERO),
        (Literal::Float(wanted), Some(value)) if wanted.is_nan() => value.is(Class::QNAN),
        (Literal::Float(wanted), Some(value))
            if matches!(value.format(), Format::Single | Format::Double)
                && f64::from(wanted as f32) == wanted =>
        {
            value.to_f64().to_bits() == wanted.to_bits()
        }
        (Literal::Float(wanted), Some(value)) => value == Float::from_f64(value.format(), wanted),
        _ => function
            .as_int(scalar)
            .is_some_and(|value| literal.integer(value.width()) == Some(value)),
    }
}

impl Literal {
    /// `None` for a float, or for a number that does not fit as a signed one.
    pub fn integer(self, width: u32) -> Option<Integer> {
        match self {
            Literal::Int(number) => Some(Integer::new(width, i128::from(number).cast_unsigned()))
                .filter(|integer| integer.signed() == i128::from(number)),
            Literal::SignBit => Some(Integer::new(width, 1 << (width - 1))),
            Literal::Magnitude => Some(Integer::new(width, (1 << (width - 1)) - 1)),
            Literal::Float(_) | Literal::Zero => None,
        }
    }
}
