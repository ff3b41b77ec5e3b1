//! The arguments that a function is tried on: special values, then boundaries, then anything.

use super::eval::{Datum, Lanes, Leaf, Routine, Stop, World, leaves};
use crate::float::{Float, Round, sample};
use crate::ir::{Element, Type};

pub struct Inputs {
    parameters: Vec<Vec<Leaf>>,
    /// The numbers that the two functions mention.
    constants: Vec<Datum>,
}

impl Inputs {
    pub fn new(before: &Routine, after: &Routine) -> Result<Inputs, Stop> {
        let function = &before.function;
        let scalars = |&argument| leaves(function.module, function.ty(argument));
        Ok(Inputs {
            parameters: function.arguments().iter().map(scalars).collect::<Result<_, _>>()?,
            constants: before.numbers().chain(after.numbers()).collect(),
        })
    }

    /// Input number `index`. The even ones go through every combination of special values.
    pub fn generate(&self, index: u64, world: &mut World) -> Vec<Lanes> {
        let mut digits = self.combination(index);
        let mut earlier: Vec<Datum> = Vec::new();
        let mut parameter = |leaves: &Vec<Leaf>| {
            let digit = digits.as_mut().and_then(Iterator::next);
            let lane = |(lane, leaf): (usize, &Leaf)| {
                let special = digit.and_then(|digit| special(leaf.ty, digit, lane));
                let datum = special.unwrap_or_else(|| self.random(leaf.ty, &earlier, world));
                earlier.push(datum);
                datum.into()
            };
            leaves.iter().enumerate().map(lane).collect()
        };
        self.parameters.iter().map(&mut parameter).collect()
    }

    /// One digit for each parameter. All combinations below a digit come before any that has it.
    fn combination(&self, index: u64) -> Option<impl Iterator<Item = usize> + use<>> {
        let mut rest = index / 2;
        let count = u32::try_from(self.parameters.len()).ok()?;
        if index % 2 == 1 || count == 0 {
            return None;
        }
        let highest = (0..SPECIALS).find(|digit| (digit + 1).saturating_pow(count) > rest)?;
        rest -= highest.pow(count);
        // The first place that has the highest digit; those before it are lower.
        let size = |place: u32| {
            highest.pow(place).saturating_mul((highest + 1).saturating_pow(count - 1 - place))
        };
        let mut first = 0;
        while rest >= size(first) {
            rest -= size(first);
            first += 1;
        }
        Some((0..count).map(move |place| {
            if place == first {
                return highest as usize;
            }
            let base = highest + u64::from(place > first);
            let digit = rest % base;
            rest /= base;
            digit as usize
        }))
    }

    fn random(&self, ty: Type, earlier: &[Datum], world: &mut World) -> Datum {
        let random = &mut world.random;
        let related = match random.u8(..64) {
            _ if ty.is_pointer() => None,
            0 => return Datum::Poison,
            1..12 => random.choice(earlier),
            12..28 => random.choice(&self.constants),
            _ => None,
        };
        let step = [0, 0, 1, -1][random.usize(..4)];
        let negate = random.u8(..4) == 0;
        related
            .and_then(|&datum| nearby(datum, ty, step, negate))
            .unwrap_or_else(|| world.sample(ty))
    }
}

const SPECIALS: u64 = 28;

fn special(ty: Type, digit: usize, lane: usize) -> Option<Datum> {
    match ty.element() {
        Element::Float(format) => {
            let specials = sample::specials(format);
            Some(Datum::Float(specials[(digit + lane * 5) % specials.len()]))
        }
        Element::Int(width) => {
            let top = 1i128 << (width - 1);
            let values = [0, 1, -1, 2, -2, 3, -3, 4, top, top.wrapping_sub(1)];
            Some(Datum::from_bits(ty, *values.get(digit + lane)? as u128))
        }
        _ => None,
    }
}

/// The value of type `ty` that is `step` places from `datum`.
fn nearby(datum: Datum, ty: Type, step: i128, negate: bool) -> Option<Datum> {
    let nearest = Round::NearestTiesToEven;
    if let Some(format) = ty.format() {
        let x = match datum {
            Datum::Float(x) if !x.is_nan() => x.convert(format, nearest).value,
            _ => Float::from_i128(format, datum.int()?.signed(), nearest).value,
        };
        return Some(Datum::Float(if negate { x.negated() } else { x }.stepped(step)));
    }
    let n = datum.int().map(|n| n.signed()).or_else(|| datum.float()?.to_signed(128, nearest))?;
    Some(Datum::from_bits(ty, if negate { n.wrapping_neg() } else { n }.wrapping_add(step) as u128))
}
