//! Which values stay the same from one iteration to the next, and which advance by a fixed step.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::linear::wrapped;
use super::{Body, Linear};
use crate::analysis::alias::{Offsets, is_disjoint};
use crate::ir::{Function, Intrinsic, Op, Type, Value};

/// How many operations outside the loop, or between a phi and its next value, are looked through.
const DEPTH: u32 = 6;
const MOST_TERMS: usize = 8;
/// A narrow value with a larger step is meant to wrap, as in a hash.
const LARGEST_WIDENED_STEP: u64 = 1 << 16;

/// An integer or an address that is `start + step * k` in iteration `k`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Affine {
    /// Over the values of the first iteration.
    pub start: Linear,
    /// `None` if it is known only at run time.
    pub step: Option<i64>,
    /// This holds only if these widenings of narrower values, which are affine themselves, equal
    /// their own forms in the first iteration and in the last. That is left for run time.
    pub widenings: SmallVec<[Value; 1]>,
}

impl Affine {
    pub(super) fn new(start: Linear, step: Option<i64>) -> Affine {
        Affine { start, step, widenings: SmallVec::new() }
    }

    pub(super) fn of_constant(constant: i64) -> Affine {
        Affine::new(Linear::of_constant(constant), Some(0))
    }

    pub(super) fn add(&mut self, other: &Affine, factor: i64, bits: u32) {
        self.start.add(&other.start, factor, bits);
        let steps = self.step.zip(other.step);
        self.step = steps.map(|(a, b)| wrapped(a.wrapping_add(b.wrapping_mul(factor)), bits));
        for widening in &other.widenings {
            if !self.widenings.contains(widening) {
                self.widenings.push(*widening);
            }
        }
    }
}

#[derive(Default)]
pub struct Evolution {
    varying: FxHashSet<Value>,
    /// Of the varying values.
    affine: FxHashMap<Value, Affine>,
    /// The invariant integers and addresses that the body defines or uses.
    fixed: FxHashMap<Value, Linear>,
    /// The phis of the header that are affine, each with its step.
    pub inductions: Vec<(Value, Linear)>,
    /// The phis of the header that load again what the loop began with. They are invariant if they
    /// start with that value, which is left for run time.
    pub steady: Vec<Value>,
}

impl Evolution {
    /// Takes the loads for which `is_unchanged` holds to give the same value at the same address,
    /// and such phis of the header to keep theirs.
    pub fn new(function: &Function, body: &Body, is_unchanged: &dyn Fn(Value) -> bool) -> Self {
        let is_kept = |at| body.is_carried(function, at) && is_unchanged(at);
        let varying = body.instructions.iter().copied().filter(|&at| !is_kept(at)).collect();
        let mut evolution = Evolution { varying, ..Evolution::default() };
        // Another round can find more only through a phi of the header.
        for _ in 0..3 {
            for &at in &body.instructions {
                if evolution.repeats(function, body, at, is_unchanged) {
                    evolution.varying.remove(&at);
                }
            }
            let known = evolution.steady.len();
            for phi in function.phis(body.header).filter(|&phi| width(function, phi).is_some()) {
                let next = body.next_of(function, phi);
                let is_reloaded = function.op(next) == Op::Load && evolution.is_invariant(next);
                if is_reloaded && evolution.varying.remove(&phi) {
                    evolution.steady.push(phi);
                }
            }
            if evolution.steady.len() == known {
                break;
            }
        }
        // What another loop computes on the way to its result is gone once that loop is replaced.
        let opens = |value| !function.block_of(value).is_some_and(|it| body.is_in_other_loop(it));
        for &at in &body.instructions {
            for &value in function.operands(at).iter().chain([&at]) {
                if evolution.is_invariant(value) && width(function, value).is_some() {
                    let form = || linear(function, value, DEPTH, &opens);
                    evolution.fixed.entry(value).or_insert_with(form);
                }
            }
            if evolution.is_invariant(at) {
                continue;
            } else if !body.is_carried(function, at) {
                let derived = evolution.derived(function, body, at);
                evolution.affine.extend(derived.map(|affine| (at, affine)));
            } else if let Some(step) = evolution.step_of(function, body, at) {
                evolution.affine.insert(at, Affine::new(Linear::of_value(at), step.as_constant()));
                evolution.inductions.push((at, step));
            }
        }
        evolution
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.varying.contains(&value)
    }

    /// Whether the number of an iteration is enough to compute `value`.
    pub fn is_predictable(&self, value: Value) -> bool {
        self.is_invariant(value) || self.affine.contains_key(&value)
    }

    /// An invariant integer or address has the step 0.
    pub fn affine(&self, value: Value) -> Option<Affine> {
        let fixed = self.fixed.get(&value).map(|form| Affine::new(form.clone(), Some(0)));
        fixed.or_else(|| self.affine.get(&value).cloned())
    }

    fn repeats(
        &self,
        function: &Function,
        body: &Body,
        at: Value,
        is_unchanged: &dyn Fn(Value) -> bool,
    ) -> bool {
        if let Some(only) = body.only_incoming(function, at) {
            return self.is_invariant(only);
        }
        function.operands(at).iter().all(|&operand| self.is_invariant(operand))
            && (cannot_fail(function, at) || function.op(at) == Op::Load && is_unchanged(at))
    }

    fn step_of(&self, function: &Function, body: &Body, phi: Value) -> Option<Linear> {
        let bits = width(function, phi)?;
        let next = body.next_of(function, phi);
        let next = body.only_incoming(function, next).unwrap_or(next);
        let mut step = linear(function, next, DEPTH, &|value| !self.is_invariant(value));
        step.add(&Linear::of_value(phi), -1, bits);
        step.terms.iter().all(|&(value, _)| self.is_invariant(value)).then_some(step)
    }

    fn derived(&self, function: &Function, body: &Body, at: Value) -> Option<Affine> {
        let bits = width(function, at)?;
        let of = |index| self.affine(function.operand(at, index));
        if let Some(only) = body.only_incoming(function, at) {
            return self.affine(only);
        }
        if let Some(sum) = Sum::of(function, at) {
            let mut affine = Affine::of_constant(sum.constant);
            for (value, factor) in sum.terms {
                affine.add(&self.affine(value)?, factor, bits);
            }
            if affine.start.terms.len() > MOST_TERMS {
                affine.start = Linear::of_value(at);
            }
            return Some(affine);
        }
        match (function.op(at), function.operands(at)) {
            (Op::Mul, &[left, right]) if self.is_invariant(left) || self.is_invariant(right) => {
                let moving = of(usize::from(self.is_invariant(left)))?;
                Some(Affine { start: Linear::of_value(at), step: None, ..moving })
            }
            (Op::Trunc, _) => {
                let mut affine = Affine::of_constant(0);
                affine.add(&of(0)?, 1, bits);
                Some(affine)
            }
            (Op::SExt | Op::ZExt, &[narrow]) if function.ty(narrow) == Type::I32 && bits == 64 => {
                widened(&of(0)?, at)
            }
            // LLVM's way to widen what it has narrowed. It leaves out bits that it knows are clear.
            (Op::And, &[_, mask]) if bits == 64 => {
                let mask = function.as_int(mask)?.unsigned();
                let cleared = (1 << mask.trailing_zeros().min(16)) - 1;
                let narrow = of(0).filter(|it| it.step.unwrap_or(-1) & cleared == 0)?;
                matches!(mask | cleared as u128, 0x7fff_ffff | 0xffff_ffff)
                    .then(|| widened(&narrow, at))?
            }
            _ => None,
        }
    }
}

fn widened(narrow: &Affine, widening: Value) -> Option<Affine> {
    let mut affine = Affine::of_constant(0);
    affine.add(narrow, 1, 32);
    affine.widenings.push(widening);
    affine.step.is_none_or(|step| step.unsigned_abs() <= LARGEST_WIDENED_STEP).then_some(affine)
}

/// Of an integer or an address that a [`Linear`] can describe.
fn width(function: &Function, value: Value) -> Option<u32> {
    match function.ty(value) {
        Type::PTR => Some(function.module.layout.index_bits(0)),
        ty if ty.is_vector() => None,
        ty => ty.int_width(),
    }
    .filter(|bits| (8..=64).contains(bits))
}

/// Whether an instruction only computes a value, whatever its operands.
fn cannot_fail(function: &Function, at: Value) -> bool {
    match function.op(at) {
        op if op.is_int_division() => !function.may_fail_to_divide(at),
        Op::Call => match function.intrinsic(at) {
            Some(Intrinsic::Math(math)) => math.is_exact(),
            other => other.is_some_and(Intrinsic::is_pure),
        },
        op => op.is_arithmetic(),
    }
}

/// One instruction as a sum of its operands.
pub(super) struct Sum {
    pub terms: SmallVec<[(Value, i64); 2]>,
    constant: i64,
}

impl Sum {
    pub fn of(function: &Function, at: Value) -> Option<Sum> {
        let bits = width(function, at)?;
        if let Some(Offsets { base, indices, constant }) = Offsets::of(function, at) {
            let is_wide = indices.iter().all(|&(index, _)| width(function, index) == Some(bits));
            let terms = indices.into_iter().chain([(base, 1)]).collect();
            return is_wide.then_some(Sum { terms, constant });
        }
        let number = |value| function.as_int(value).map(|number| number.signed() as i64);
        let terms = match (function.op(at), function.operands(at)) {
            (Op::Add, &[left, right]) => smallvec![(left, 1), (right, 1)],
            (Op::Or, &[left, right]) if is_disjoint(function, at, number(right)?) => {
                smallvec![(left, 1), (right, 1)]
            }
            (Op::Sub, &[left, right]) => smallvec![(left, 1), (right, -1)],
            (Op::Mul, &[left, right]) => smallvec![(left, number(right)?)],
            (Op::Shl, &[left, right]) => {
                let shift = number(right).filter(|shift| (0..i64::from(bits)).contains(shift))?;
                smallvec![(left, 1 << shift)]
            }
            (Op::Xor, &[left, right]) if number(right) == Some(-1) => {
                smallvec![(left, -1), (right, 1)]
            }
            (Op::PtrToInt, &[pointer]) if width(function, pointer) == Some(bits) => {
                smallvec![(pointer, 1)]
            }
            _ => return None,
        };
        Some(Sum { terms, constant: 0 })
    }
}

/// `value` as a sum, looking through the instructions that `opens` allows.
fn linear(function: &Function, value: Value, depth: u32, opens: &dyn Fn(Value) -> bool) -> Linear {
    if let Some(number) = function.as_int(value) {
        return Linear::of_constant(number.signed() as i64);
    }
    let sum = (depth > 0 && opens(value)).then(|| Sum::of(function, value)).flatten();
    let (Some(sum), Some(bits)) = (sum, width(function, value)) else {
        return Linear::of_value(value);
    };
    let mut total = Linear::of_constant(sum.constant);
    for (term, factor) in sum.terms {
        total.add(&linear(function, term, depth - 1, opens), factor, bits);
    }
    if total.terms.len() > MOST_TERMS { Linear::of_value(value) } else { total }
}
