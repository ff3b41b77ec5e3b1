//! Integer functions, character classes, and the parsing of constant numbers.

use super::Site;
use crate::analysis::Address;
use crate::ir::IntPredicate::{Ne, Ult};
use crate::ir::{Constant, Intrinsic, Op, Type, Value};

pub fn arithmetic(site: &mut Site, name: &str) -> Option<Value> {
    let value = site.arguments[0];
    let result = site.result;
    let ty = site.ty(value);
    if let Some(number) = site.as_int(value) {
        let bits = number.unsigned();
        return Some(site.returning(match name {
            "isdigit" => (0x30..=0x39).contains(&bits).into(),
            "isascii" => (bits < 0x80).into(),
            "toascii" => number.signed() & 0x7f,
            _ if bits == 0 => 0,
            _ if name.starts_with("ffs") => (bits.trailing_zeros() + 1).into(),
            _ if name.starts_with("fls") => (bits.ilog2() + 1).into(),
            _ => number.signed().abs(),
        }));
    }
    let flagged = |site: &mut Site, intrinsic: Intrinsic, value, is_poison_at_edge: bool| {
        let flag = site.int_constant(Type::BOOL, is_poison_at_edge.into());
        site.call_intrinsic(intrinsic, &[value, flag])
    };
    let answer = match name {
        "isdigit" => {
            let digit = site.binary_with(Op::Sub, value, b'0'.into());
            site.compare_with(Ult, digit, 10)
        }
        "isascii" => site.compare_with(Ult, value, 0x80),
        "toascii" => site.binary_with(Op::And, value, 0x7f),
        _ if name.starts_with("ffs") => {
            let value = site.unary(Op::Freeze, value);
            let zeros = flagged(site, Intrinsic::Cttz, value, true);
            let position = site.binary_with(Op::Add, zeros, 1);
            let none = site.zero(ty);
            let has_bit = site.compare_with(Ne, value, 0);
            site.select(has_bit, position, none)
        }
        _ if name.starts_with("fls") => {
            let zeros = flagged(site, Intrinsic::Ctlz, value, false);
            let width = site.int_constant(ty, ty.int_width()?.into());
            site.binary(Op::Sub, width, zeros)
        }
        _ => flagged(site, Intrinsic::Abs, value, true),
    };
    Some(site.widen(answer, result))
}

/// `atoi`, `strtol` and their kin, where they succeed and so leave `errno` alone.
pub fn parse(site: &mut Site, name: &str) -> Option<Value> {
    let start = site.arguments[0];
    let base = site.arguments.get(2).map_or(Some(10), |&base| site.number(base))?;
    let text = site.string(start)?;
    let number = read_integer(&text, base.try_into().ok()?)?;
    let range = 1i128 << site.result.int_width()?;
    let fits = if name.starts_with("strtou") {
        number.abs() < range
    } else {
        (-range / 2..range / 2).contains(&number)
    };
    if let Some(&end) = site.arguments.get(1)
        && site.constant(end) != Some(Constant::Null)
    {
        if !is_nonnull(site, end) || site.ty(start) != Type::PTR {
            return None;
        }
        let rest = site.advance_by(start, text.len() as u64);
        site.store(rest, end, 0);
    }
    fits.then(|| site.returning(number))
}

/// The number that is all of `text`. What may follow one depends on the locale and the C version.
fn read_integer(text: &[u8], base: u32) -> Option<i128> {
    let text =
        str::from_utf8(text).ok()?.trim_start_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r']);
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (digits, base) = match (base, digits.strip_prefix("0x").or(digits.strip_prefix("0X"))) {
        (0 | 16, Some(rest)) => (rest, 16),
        (0, None) => (digits, if digits.starts_with('0') { 8 } else { 10 }),
        (2..=36, _) => (digits, base),
        _ => return None,
    };
    let magnitude = u64::from_str_radix(digits, base).ok().filter(|_| !digits.starts_with('+'))?;
    Some(i128::from(magnitude) * if text.starts_with('-') { -1 } else { 1 })
}

fn is_nonnull(site: &Site, pointer: Value) -> bool {
    let Address { origin, offset, .. } = Address::of(site, pointer);
    let is_object = site.op(origin.base) == Op::Alloca
        || site
            .as_global(origin.base)
            .is_some_and(|id| !site.global(id).has_linkage(&["extern_weak"]));
    is_object && offset == 0 && origin.terms.is_empty() && site.ty(pointer) == Type::PTR
}
