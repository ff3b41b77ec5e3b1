//! A tree of sums and differences in which a value, or a constant, occurs more than once.

use smallvec::SmallVec;

use crate::float::{Class, FastMath, Float, Round};
use crate::ir::{Builder, Function, Op, Value};
use crate::rewrite::{Rewrite, Rewriter};

const RULE: &str = "simplify-sum";
/// How many instructions of one tree are taken apart.
const LARGEST: usize = 16;

/// `factor` times `value`; without a value, the constant `factor`.
#[derive(Clone, Copy)]
struct Term {
    value: Option<Value>,
    factor: Float,
}

impl Term {
    fn needs_product(&self) -> bool {
        self.value.is_some() && self.factor.abs() != Float::one(self.factor.format())
    }

    /// Whether only a subtraction, or a negation, can give it its sign.
    fn is_subtracted(&self) -> bool {
        self.value.is_some() && !self.needs_product() && self.factor.is_negative()
    }
}

struct Sum {
    terms: SmallVec<[Term; 8]>,
    /// The instructions that were taken apart, and have no other use.
    size: usize,
    /// What all of them permit.
    flags: FastMath,
}

impl Sum {
    /// Takes apart `value`, which counts `sign` times.
    fn expand(&mut self, function: &Function, value: Value, sign: Float) -> Option<()> {
        let op = function.op(value);
        let operands = function.operands(value);
        let is_free = self.size == 0 || self.size < LARGEST && function.use_count(value) == 1;
        let may_regroup = function.fast_math(value).contains(FastMath::REASSOC);
        let signed = |constant: Value| {
            let number = function.as_float_splat(constant)?;
            number
                .is(Class::NORMAL)
                .then(|| if sign.is_negative() { number.negated() } else { number })
        };
        let scaled = |side: usize| {
            let factor =
                signed(operands[side]).filter(|_| !function.is_constant(operands[1 - side]))?;
            Some(Term { value: Some(operands[1 - side]), factor })
        };
        match op {
            Op::Constant => self.add(Term { value: None, factor: signed(value)? }),
            Op::FNeg if is_free => {
                self.size += 1;
                self.expand(function, operands[0], sign.negated())
            }
            Op::FAdd | Op::FSub if is_free && may_regroup => {
                self.absorb(function, value);
                self.expand(function, operands[0], sign)?;
                self.expand(
                    function,
                    operands[1],
                    if op == Op::FSub { sign.negated() } else { sign },
                )
            }
            Op::FMul
                if is_free
                    && may_regroup
                    && let Some(term) = scaled(1).or(scaled(0)) =>
            {
                self.absorb(function, value);
                self.add(term)
            }
            _ => self.add(Term { value: Some(value), factor: sign }),
        }
    }

    fn absorb(&mut self, function: &Function, instruction: Value) {
        self.size += 1;
        self.flags &= function.fast_math(instruction);
    }

    /// `None` if the factor would leave the normal numbers.
    fn add(&mut self, term: Term) -> Option<()> {
        let Some(known) = self.terms.iter_mut().find(|known| known.value == term.value) else {
            self.terms.push(term);
            return Some(());
        };
        known.factor = known.factor.add(term.factor, Round::NearestTiesToEven).value;
        known.factor.is(Class::NORMAL | Class::ZERO).then_some(())
    }
}

pub fn simplify(rewriter: &mut Rewriter, at: Value) -> Option<Rewrite> {
    let function = &*rewriter.function;
    let is_sum = matches!(function.op(at), Op::FAdd | Op::FSub);
    (is_sum && function.fast_math(at).contains(FastMath::REASSOC)).then_some(())?;
    let ty = function.ty(at);
    let mut sum = Sum { terms: SmallVec::new(), size: 0, flags: FastMath::PERMISSIONS };
    sum.expand(function, at, Float::one(ty.format()?))?;

    let Sum { mut terms, size, flags } = sum;
    terms.retain(|term| !term.factor.is(Class::ZERO));
    terms.sort_by_key(|term| (term.is_subtracted(), term.value.is_none()));
    let products = terms.iter().filter(|term| term.needs_product()).count();
    let negations = usize::from(terms.first().is_some_and(Term::is_subtracted));
    if terms.len().saturating_sub(1) + products + negations >= size {
        return None;
    }
    rewriter.permit(RULE, at)?;

    let mut builder = Builder::before(rewriter.function, at);
    builder.defaults.fast_math = flags | FastMath::NSZ;
    let mut total = None;
    for term in terms {
        let factor = builder.float_constant(ty, term.factor);
        let part = match term.value {
            Some(value) if term.needs_product() => builder.binary(Op::FMul, value, factor),
            value => value.unwrap_or(factor),
        };
        total = Some(match (total, term.is_subtracted()) {
            (None, false) => part,
            (None, true) => builder.unary(Op::FNeg, part),
            (Some(total), false) => builder.binary(Op::FAdd, total, part),
            (Some(total), true) => builder.binary(Op::FSub, total, part),
        });
    }
    Rewrite::new(RULE, total.unwrap_or_else(|| builder.zero(ty)))
}
