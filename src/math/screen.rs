//! Keeps rare arguments away from a formula's ordinary path.
//!
//! A formula [requires](Formula::require) values to lie in a [`Span`]. The test reads encodings as
//! integers, so it raises no exception, and a NaN lies outside every span.

use std::cell::Cell;

use super::formula::{Bits, Formula, Real};
use crate::analysis::Facts;
use crate::float::{Class, Format};
use crate::ir::{Block, Builder, IntPredicate, Intrinsic, Op, Place, Type, Value};

/// What becomes of a requirement.
pub enum Screen {
    /// If any lane fails, control goes to this block, which is made when first needed.
    Branch(Cell<Option<Block>>),
    /// The lanes that fail are noted here, and go on with harmless values.
    Mask(Cell<Option<Value>>),
    /// The formula has seen to its arguments itself.
    Trust,
}

impl Screen {
    /// Where rare arguments branch to, if any do.
    pub fn cold_block(&self) -> Option<Block> {
        if let Screen::Branch(cold) = self { cold.get() } else { None }
    }
}

/// The numbers from `low` up to, and without, `high`.
#[derive(Clone, Copy)]
pub struct Span {
    low: f64,
    high: f64,
    either_sign: bool,
}

impl Span {
    pub const FINITE: Span = Span::magnitudes_below(f64::INFINITY);

    pub const fn magnitudes_below(high: f64) -> Span {
        Span::magnitudes(0.0, high)
    }

    pub const fn magnitudes(low: f64, high: f64) -> Span {
        Span { low, high, either_sign: true }
    }

    pub const fn positive(low: f64, high: f64) -> Span {
        Span { low, high, either_sign: false }
    }

    /// Its ends as encodings, moved inward so that the top 32 bits of a number decide.
    fn ends(self, f: &Formula) -> [i64; 2] {
        let ignored = f.by_format(0, u32::MAX.into());
        [f.bits_of(self.low) + ignored, f.bits_of(self.high)].map(|end| end & !ignored)
    }

    fn surely_holds(self, facts: &Facts) -> bool {
        const MARGIN: f64 = 1.0001;
        let facts = if self.either_sign { facts.abs() } else { *facts };
        facts.never(Class::NAN | Class::INF | Class::NEGATIVE)
            && facts.low >= self.low * MARGIN
            && (self.high == f64::INFINITY || facts.high * MARGIN < self.high)
    }
}

impl<'f> Formula<'f> {
    /// Lanes in which a value is outside its span take the rare path. What is computed afterwards
    /// from earlier values must have them [screened](Real::screened).
    pub fn require(&self, conditions: &[(Real, Span)]) {
        let open = conditions.iter().filter(|(x, span)| !span.surely_holds(x.facts));
        match self.screen {
            Screen::Trust => {}
            Screen::Mask(rare) => {
                let tests = open.map(|(x, span)| self.outside(self.real(x.value), *span));
                let all = tests.chain(rare.get().map(|earlier| self.bits(earlier)));
                rare.set(all.reduce(|first, second| first | second).map(|any| any.value));
            }
            Screen::Branch(cold) => {
                let tests = open.map(|(x, span)| self.outside_folded(self.real(x.value), *span));
                if let Some(lanes) = tests.reduce(|first, second| first | second) {
                    self.build(|builder| leave_if_any(builder, lanes.value, cold));
                }
            }
        }
    }

    fn outside<'a>(&'a self, x: Real<'a>, span: Span) -> Bits<'a> {
        let (distance, limit) = distance(x.bits(), span, span.ends(self), self.sign_bit());
        self.bits(distance.compare(IntPredicate::Sge, limit).value)
    }

    /// The same test with its lanes in any order, and folded into one register.
    fn outside_folded<'a>(&'a self, x: Real<'a>, span: Span) -> Bits<'a> {
        let instructions = self.setting.instructions;
        let words = self.ty.lanes() * self.setting.format.bits() / 32;
        if !self.ty.is_vector() || !words.is_power_of_two() {
            return self.outside(x, span);
        }
        let is_double = self.setting.format == Format::Double;
        let registers = self.build(|builder| {
            let all = builder.cast(Op::BitCast, x.value, Type::I32.vector(words));
            top_words(builder, all, is_double, words.min(instructions.register_bits / 32))
        });
        let ends = span.ends(self).map(|end| end >> (self.sign_bit() - 31));
        let measured = registers.iter().map(|&words| distance(self.bits(words), span, ends, 31));
        let test = |(distance, limit): (Bits<'a>, i64)| {
            self.bits(distance.compare(IntPredicate::Sge, limit).value)
        };
        let folded = if instructions.has_integer_maximum {
            measured
                .reduce(|most, next| (most.0.extreme(Intrinsic::SMax, next.0), most.1))
                .map(test)
        } else {
            measured.map(test).reduce(|first, second| first | second)
        };
        folded.expect("a register")
    }
}

/// A signed number that is below the limit, which comes second, exactly within the span.
fn distance(bits: Bits<'_>, span: Span, [low, high]: [i64; 2], sign_bit: i64) -> (Bits<'_>, i64) {
    let least = -1 << sign_bit;
    let magnitude = if span.either_sign { bits & !least } else { bits };
    if span.either_sign && low == 0 {
        return (magnitude, high);
    }
    let offset = i64::wrapping_sub(least, low);
    (magnitude + offset, high.wrapping_add(offset))
}

/// The top 32 bits of every lane, in registers of at most `size` words.
fn top_words(builder: &mut Builder, all: Value, is_double: bool, size: u32) -> Vec<Value> {
    let words = builder.ty(all).lanes();
    let picks: Vec<u32> = match is_double {
        false => (0..words).collect(),
        true if words == size => (0..words).map(|word| word | 1).collect(),
        // One instruction takes two words from each of two registers, within every 128 bits.
        true => (0..words / 2)
            .map(|at| 2 * (at - at % size) + at % size / 4 * 4 + at % 4 / 2 * size + at % 2 * 2)
            .map(|word| word + 1)
            .collect(),
    };
    let is_big_endian = is_double && builder.module.layout.big_endian;
    let register = |picks: &[u32]| {
        let mask: Vec<_> = picks.iter().map(|word| Some(word - u32::from(is_big_endian))).collect();
        builder.shuffle(all, all, &mask)
    };
    picks.chunks(size as usize).map(register).collect()
}

fn leave_if_any(builder: &mut Builder, lanes: Value, cold: &Cell<Option<Block>>) {
    let ty = builder.ty(lanes);
    let any = if ty.is_vector() {
        let packed = builder.cast(Op::BitCast, lanes, Type::int(ty.lanes()));
        let none = builder.zero(Type::int(ty.lanes()));
        builder.icmp(IntPredicate::Ne, packed, none)
    } else {
        lanes
    };
    let rare = cold.get().unwrap_or_else(|| builder.create_block());
    cold.set(Some(rare));
    let next = block_after(builder);
    branch_rarely(builder, any, rare, next);
    builder.place = Place::End(next);
}

/// The block at whose end `builder` stands.
pub fn current_block(builder: &Builder) -> Block {
    let Place::End(block) = builder.place else {
        unreachable!("a formula is built at a block's end")
    };
    block
}

/// A new block, placed after the current one.
pub fn block_after(builder: &mut Builder) -> Block {
    let current = current_block(builder);
    let block = builder.create_block();
    builder.insert_block(block, Some(current));
    block
}

pub fn branch_rarely(builder: &mut Builder, condition: Value, rare: Block, usual: Block) {
    let branch = builder.branch(condition, rare, usual);
    builder.set_branch_weights(branch, 1, 1_048_575);
}

impl Real<'_> {
    /// `harmless` in the lanes that have failed a requirement, if they are still here.
    pub fn screened(self, harmless: f64) -> Self {
        match self.formula.screen {
            Screen::Mask(rare) => {
                rare.get().map_or(self, |rare| self.replaced(self.formula.test(rare), harmless))
            }
            _ => self,
        }
    }

    /// Requires it to lie in `span`.
    pub fn within(self, span: Span) -> Self {
        self.formula.require(&[(self, span)]);
        self.screened(f64::max(span.low, 0.5_f64.min(span.high / 2.0)))
    }
}
