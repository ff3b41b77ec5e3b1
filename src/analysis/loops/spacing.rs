//! How a value differs between neighbouring iterations that go through their inner loops in step.

use rustc_hash::{FxHashMap, FxHashSet};

use super::evolution::Sum;
use super::guesses::{self, Wanted};
use super::{Body, Survey};
use crate::ir::{Block, Flags, Function, IntPredicate, Op, Value};

/// Keeps every product with a number of lanes far from overflow.
const LARGEST_STEP: i64 = 1 << 20;
/// Each round can only make a value less regular. Only a long chain of phis needs more.
const MOST_ROUNDS: usize = 8;

/// Each iteration's value is `step` above that of the one before, in arithmetic that wraps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Even {
    pub step: i64,
    /// Whether it does not wrap as a signed number, unless one of the values is poison.
    pub(super) is_exact: bool,
    /// Whether it holds only if none of the values is poison, as of an address that is used.
    pub needs_use: bool,
}

pub(super) const SAME: Even = Even { step: 0, is_exact: true, needs_use: false };

/// An inner loop whose blocks follow each other, and may each leave it for the same block.
pub struct Chain {
    /// From its header on.
    pub blocks: Vec<Block>,
    pub exit: Block,
}

/// It holds for as long as none of the iterations changes what another loads, the [`guesses`] are
/// right, and they take the same branches, apart from those of the [uneven](Spacing::uneven) chains.
pub struct Spacing {
    values: FxHashMap<Value, Option<Even>>,
    guessed: FxHashSet<Value>,
    chains: Vec<Chain>,
}

impl Chain {
    fn from(function: &Function, body: &Body, header: Block) -> Option<Chain> {
        let exit =
            body.successors(header).find(|&to| !Chain::leads_back(function, body, to, header))?;
        let mut blocks = vec![header];
        loop {
            let last = blocks[blocks.len() - 1];
            let is_choice =
                function.op(function.terminator(last)?) == Op::Br && body.has_edge(last, exit);
            match body.successors(last).find(|&to| to != exit).filter(|_| is_choice)? {
                next if next == header => return Some(Chain { blocks, exit }),
                next if function.predecessors(next).count() == 1 => blocks.push(next),
                _ => return None,
            }
        }
    }

    /// Whether `block` is `header`, or has it above it with no other way in.
    fn leads_back(function: &Function, body: &Body, block: Block, header: Block) -> bool {
        block == header || function.predecessors(block).count() == 1 && body.reaches(block, header)
    }

    pub fn conditions(&self, function: &Function) -> impl Iterator<Item = Value> {
        self.blocks
            .iter()
            .filter_map(|&block| Some(function.operand(function.terminator(block)?, 0)))
    }
}

impl Spacing {
    pub fn new(function: &Function, survey: &Survey) -> Option<Spacing> {
        let mut wanted = Wanted::new(function, survey);
        let spacing = Spacing::solve(function, survey, &wanted)?;
        wanted.holds_ends = spacing.uneven(function).next().is_some()
            && spacing.guessed.iter().any(|&at| wanted.clamps_end(function, at));
        if wanted.holds_ends { Spacing::solve(function, survey, &wanted) } else { Some(spacing) }
    }

    fn solve(function: &Function, survey: &Survey, wanted: &Wanted) -> Option<Spacing> {
        let headers = survey.body.blocks[1..].iter();
        let chains = headers.filter_map(|&it| Chain::from(function, &survey.body, it)).collect();
        let mut spacing =
            Spacing { values: FxHashMap::default(), guessed: FxHashSet::default(), chains };
        let Survey { body, evolution, .. } = survey;
        for _ in 0..MOST_ROUNDS {
            let mut has_changed = false;
            for &at in body.instructions.iter().filter(|&&at| !evolution.is_invariant(at)) {
                let found = if body.is_carried(function, at) {
                    induction(function, survey, at)
                } else if function.op(at) == Op::Phi && spacing.depends_on_trips(function, at) {
                    None
                } else if function.op(at) == Op::Phi {
                    // What a back edge brings is taken to fit, until the next round knows it.
                    let is_known = |value: &Value| {
                        evolution.is_invariant(*value) || spacing.values.contains_key(value)
                    };
                    let values = body.incoming(function, at).map(|(value, _)| value);
                    values.filter(is_known).map(|value| spacing.of(value)).reduce(joined).flatten()
                } else {
                    spacing.derived_or_guessed(function, at, wanted)
                };
                let found = found.filter(|even| even.step.abs() <= LARGEST_STEP);
                has_changed |= spacing.values.insert(at, found) != Some(found);
            }
            if !has_changed {
                return Some(spacing);
            }
        }
        None
    }

    /// `None` if the values are unrelated.
    pub fn of(&self, value: Value) -> Option<Even> {
        self.values.get(&value).copied().unwrap_or(Some(SAME))
    }

    pub fn is_same(&self, value: Value) -> bool {
        self.of(value) == Some(SAME)
    }

    /// The chains that some iterations go round more often than others.
    pub fn uneven(&self, function: &Function) -> impl Iterator<Item = &Chain> {
        self.chains.iter().filter(|chain| !chain.conditions(function).all(|it| self.is_same(it)))
    }

    fn depends_on_trips(&self, function: &Function, phi: Value) -> bool {
        let block = function.block_of(phi);
        self.uneven(function)
            .any(|chain| block == Some(chain.blocks[0]) || block == Some(chain.exit))
    }

    /// Of an operation whose spacing is left for run time: whether its operands are signed.
    pub fn guess(&self, function: &Function, at: Value) -> Option<bool> {
        guesses::is_signed(function, at).filter(|_| self.guessed.contains(&at))
    }

    pub fn has_guesses(&self) -> bool {
        !self.guessed.is_empty()
    }

    fn derived_or_guessed(
        &mut self,
        function: &Function,
        at: Value,
        wanted: &Wanted,
    ) -> Option<Even> {
        self.guessed.remove(&at);
        let derived = self.derived(function, at);
        if derived.is_some_and(|it| !it.needs_use || !wanted.is_tested(at)) {
            return derived;
        }
        let guess = wanted.guess(function, at, |value| self.of(value));
        self.guessed.extend(guess.map(|_| at));
        guess.or(derived)
    }

    fn derived(&self, function: &Function, at: Value) -> Option<Even> {
        let operands = function.operands(at);
        if operands.iter().all(|&operand| self.is_same(operand)) {
            return Some(SAME);
        }
        let first = self.of(operands[0]);
        let flags = function.flags(at);
        match function.op(at) {
            Op::Trunc => {
                first.map(|it| Even { is_exact: it.is_exact && flags.contains(Flags::NSW), ..it })
            }
            op @ (Op::SExt | Op::ZExt) if op == Op::SExt || flags.contains(Flags::NNEG) => {
                first.filter(|it| it.is_exact).map(|it| Even { needs_use: true, ..it })
            }
            Op::ICmp => {
                let asks_equality =
                    matches!(function.int_predicate(at)?, IntPredicate::Eq | IntPredicate::Ne);
                let both = joined(first, self.of(operands[1]))?;
                (asks_equality && !both.needs_use).then_some(SAME)
            }
            // Without its flag, an `or` is a sum only where it stands.
            Op::Or => None,
            _ => {
                let mut total = Even { is_exact: flags.contains(Flags::NSW), ..SAME };
                for (term, factor) in Sum::of(function, at)?.terms {
                    let own = self.of(term)?;
                    total.step = total.step.checked_add(own.step.checked_mul(factor)?)?;
                    total.is_exact &= own.is_exact;
                    total.needs_use |= own.needs_use;
                }
                match total.step {
                    0 => (!total.needs_use).then_some(SAME),
                    _ => Some(total),
                }
            }
        }
    }
}

fn induction(function: &Function, survey: &Survey, phi: Value) -> Option<Even> {
    let step = survey.evolution.affine(phi)?.step?;
    let next = survey.body.next_of(function, phi);
    let is_exact = function.op(next) == Op::Add
        && function.operand(next, 0) == phi
        && function.flags(next).contains(Flags::NSW);
    Some(if step == 0 { SAME } else { Even { step, is_exact, needs_use: false } })
}

fn joined(first: Option<Even>, second: Option<Even>) -> Option<Even> {
    let (first, second) = first.zip(second).filter(|(first, second)| first.step == second.step)?;
    Some(Even {
        step: first.step,
        is_exact: first.is_exact && second.is_exact,
        needs_use: first.needs_use || second.needs_use,
    })
}
