//! Lengths, and searches for characters and strings.

use super::Site;
use super::contents::Contents;
use crate::analysis::{Address, Term};
use crate::ir::IntPredicate::{Eq, Ne, Ugt, Ult};
use crate::ir::{Intrinsic, Op, Type, Value};

/// The most comparisons that stand in for a search.
const MAX_TESTS: usize = 2;

/// `strlen`, `strnlen` and `wcslen`.
pub fn length(site: &mut Site, name: &str) -> Option<Value> {
    let width = match (name, site.module.flag("wchar_size")) {
        ("wcslen", Some("i32 2")) => 2,
        ("wcslen", Some("i32 4")) => 4,
        ("wcslen", _) => return None,
        _ => 1,
    };
    let string = site.arguments[0];
    let limit = site.arguments.get(1).copied();
    let ty = site.result;
    let bound = limit.and_then(|limit| site.number(limit));
    let zero = site.nothing();
    if bound == Some(0) {
        return Some(zero);
    }
    let unterminated = |site: &mut Site| {
        let contents = site.contents(string).filter(|all| limit.is_some() && all.covers(bound))?;
        Some(site.size(contents.bytes.len() as u64))
    };
    if let Some(length) = known_length(site, string, width).or_else(|| unterminated(site)) {
        return Some(match (limit, bound.zip(site.number(length))) {
            (_, Some((bound, length))) => site.size(bound.min(length)),
            (Some(limit), _) if length != zero => {
                site.call_intrinsic(Intrinsic::UMin, &[length, limit])
            }
            _ => length,
        });
    }
    if limit.is_none_or(|limit| site.is_nonzero(limit)) && site.is_only_tested_against(zero) {
        let first = site.read(string, width as u64);
        return Some(site.answer_tests(|site, predicate| site.compare_with(predicate, first, 0)));
    }
    (bound == Some(1)).then(|| {
        let first = site.read(string, 1);
        let is_character = site.compare_with(Ne, first, 0);
        site.widen(is_character, ty)
    })
}

/// The length of a constant string, of a choice between two, or of a variable tail of one.
/// Each character has `width` bytes.
fn known_length(site: &mut Site, string: Value, width: usize) -> Option<Value> {
    let constant = |site: &mut Site, string| {
        let length = site.contents(string)?.wide_length(width)?;
        Some(site.size(length as u64))
    };
    if let (Op::Select, &[condition, first, second]) = (site.op(string), site.operands(string)) {
        let first = constant(site, first)?;
        let second = constant(site, second)?;
        return Some(site.select(condition, first, second));
    }
    let Address { origin, offset, .. } = Address::of(site, string);
    let [Term { index, is_unsigned, scale }] = origin.terms[..] else {
        return constant(site, string);
    };
    (scale == width as i64 && offset % scale == 0).then_some(())?;
    let whole = Contents::of_global(site, origin.base, 0).filter(|whole| whole.is_complete)?;
    let length =
        whole.wide_length(width).filter(|length| (length + 1) * width == whole.bytes.len())?;
    let ty = site.result;
    let is_plain = site.ty(string).address_space() == Some(0);
    let skipped = site.resize(if is_unsigned { Op::ZExt } else { Op::SExt }, index, ty);
    let rest = site.returning(length as i128 - i128::from(offset / scale));
    is_plain.then(|| site.binary(Op::Sub, rest, skipped))
}

#[derive(Clone, Copy)]
struct Search {
    start: Value,
    wanted: Value,
    count: Value,
    is_backward: bool,
}

/// `memchr`, `memrchr`, `strchr` and `strrchr`.
pub fn character(site: &mut Site, name: &str) -> Option<Value> {
    let start = site.arguments[0];
    let wanted = site.arguments[1];
    let is_backward = matches!(name, "memrchr" | "strrchr");
    if site.ty(start) != site.result {
        return None;
    }
    let count = site.arguments.get(2).copied().or_else(|| {
        let length = site.string(start)?.len();
        Some(site.size(length as u64 + 1))
    });
    if let Some(count) = count
        && let Some(found) = (Search { start, wanted, count, is_backward }).fold(site)
    {
        return Some(found);
    }
    if !is_backward
        && count.is_none_or(|count| site.is_nonzero(count))
        && site.is_only_tested_against(start)
    {
        let first = site.read(start, 1);
        let wanted = site.low_byte(wanted);
        return Some(site.answer_tests(|site, predicate| site.icmp(predicate, first, wanted)));
    }
    match (name, count) {
        ("strchr", Some(count)) => site.call_c("memchr", &[start, wanted, count]),
        ("strchr" | "strrchr", None) if site.number(wanted)? as u8 == 0 => {
            let length = site.call_c("strlen", &[start])?;
            Some(site.advance(start, length))
        }
        _ => None,
    }
}

impl Search {
    fn fold(self, site: &mut Site) -> Option<Value> {
        let bound = site.number(self.count);
        let null = site.nothing();
        if bound == Some(0) {
            return Some(null);
        }
        let Some(mut contents) = site.contents(self.start) else {
            return (bound == Some(1)).then(|| {
                let first = site.read(self.start, 1);
                let wanted = site.low_byte(self.wanted);
                let is_found = site.icmp(Eq, first, wanted);
                site.select(is_found, self.start, null)
            });
        };
        if !contents.covers(bound) {
            return None;
        }
        contents.bytes.truncate(bound.map_or(usize::MAX, |bound| bound as usize));
        let wanted = site.number(self.wanted).map(|wanted| wanted as u8);

        // The places that can be the answer, the one that wins first. A backward search of unknown
        // length can end at any occurrence.
        let mut places: Vec<_> = contents.bytes.iter().copied().zip(0u64..).collect();
        if self.is_backward {
            places.reverse();
        }
        let mut seen = [false; 256];
        let keeps_all = self.is_backward && bound.is_none();
        places.retain(|&(byte, _)| {
            let is_first = !std::mem::replace(&mut seen[usize::from(byte)], true);
            wanted.is_none_or(|wanted| wanted == byte) && (is_first || keeps_all)
        });
        if wanted.is_none() && bound.is_some() && site.is_only_tested_against(null) {
            return test_membership(site, self.wanted, &seen);
        }
        if places.len() > MAX_TESTS || places.len() > 1 && site.wants_small_code() {
            return None;
        }
        let character = site.low_byte(self.wanted);
        Some(places.into_iter().rfold(null, |otherwise, (byte, at)| {
            let matches = wanted.is_none().then(|| site.compare_with(Eq, character, byte.into()));
            let is_inside = bound.is_none().then(|| site.compare_with(Ugt, self.count, at));
            let found = site.advance_by(self.start, at);
            let tests = matches.into_iter().chain(is_inside);
            tests.fold(found, |found, test| site.select(test, found, otherwise))
        }))
    }
}

/// Answers whether the result is null by a few range checks, or by a bit of a constant.
fn test_membership(site: &mut Site, wanted: Value, set: &[bool; 256]) -> Option<Value> {
    let members: Vec<u64> = (0..256).filter(|&byte| set[byte as usize]).collect();
    let ranges: Vec<_> = members.chunk_by(|low, high| low + 1 == *high).collect();
    let lowest = *members.first()?;
    let span = members.last()? - members[0] + 1;
    let register = site.module.layout.native_widths.iter().find(|&&bits| span <= u64::from(bits));
    let register = register.copied().filter(|&bits| (8..=64).contains(&bits));
    if site.wants_small_code() || span == 256 || ranges.len() > MAX_TESTS && register.is_none() {
        return None;
    }
    // Both ways look at the character more than once, which `undef` need not answer alike.
    let mut character = site.low_byte(wanted);
    if ranges.len() > 1 {
        character = site.unary(Op::Freeze, character);
    }
    let in_range = |site: &mut Site, low: u64, count: u64| {
        if count == 1 {
            return (character, site.compare_with(Eq, character, low));
        }
        let above = site.binary_with(Op::Sub, character, low.into());
        (above, site.compare_with(Ult, above, count))
    };
    let is_member = if let Some(bits) = register.filter(|_| ranges.len() > MAX_TESTS) {
        let ty = Type::int(bits);
        let (above, is_near) = in_range(site, lowest, span);
        let mask = site.int_constant(ty, members.iter().map(|byte| 1 << (byte - lowest)).sum());
        let shift = site.widen(above, ty);
        let shifted = site.binary(Op::LShr, mask, shift);
        let bit = site.cast(Op::Trunc, shifted, Type::BOOL);
        let no = site.zero(Type::BOOL);
        site.select(is_near, bit, no)
    } else {
        let tests: Vec<_> =
            ranges.iter().map(|range| in_range(site, range[0], range.len() as u64).1).collect();
        tests.into_iter().reduce(|first, second| site.binary(Op::Or, first, second))?
    };
    Some(site.answer_tests(|site, predicate| match predicate {
        Eq => site.binary_with(Op::Xor, is_member, 1),
        _ => is_member,
    }))
}

/// `strspn`, `strcspn`, `strpbrk` and `strstr`.
pub fn string(site: &mut Site, name: &str) -> Option<Value> {
    let start = site.arguments[0];
    let other = site.arguments[1];
    if site.result.is_pointer() && site.result != site.ty(start) {
        return None;
    }
    let text = site.string(start);
    let pattern = site.string(other);
    let pointer = |site: &mut Site, at: Option<usize>| match at {
        Some(at) => site.advance_by(start, at as u64),
        None => site.nothing(),
    };
    match (name, text.as_deref(), pattern.as_deref()) {
        ("strstr", _, Some([])) => Some(start),
        ("strstr", ..) if start == other => Some(start),
        ("strstr", Some(text), Some(pattern)) => {
            Some(pointer(site, memchr::memmem::find(text, pattern)))
        }
        ("strspn" | "strcspn" | "strpbrk", Some([]), _) | ("strspn" | "strpbrk", _, Some([])) => {
            Some(site.nothing())
        }
        ("strpbrk", Some(text), Some(set)) => {
            Some(pointer(site, text.iter().position(|byte| set.contains(byte))))
        }
        (_, Some(text), Some(set)) => {
            let span = text.iter().take_while(|byte| set.contains(byte) == (name == "strspn"));
            Some(site.size(span.count() as u64))
        }
        ("strcspn", _, Some([])) => site.call_c("strlen", &[start]),
        ("strstr" | "strpbrk", _, Some(&[only])) => {
            let ty = site.int_type();
            let only = site.int_constant(ty, only.into());
            site.call_c("strchr", &[start, only])
        }
        _ => None,
    }
}
