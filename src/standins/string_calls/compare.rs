//! `strcmp`, `strncmp`, `memcmp` and `bcmp`. C promises only the sign of what they return.

use super::Site;
use crate::analysis::Address;
use crate::ir::{Detail, IntPredicate, Op, Value};

pub fn fold(site: &mut Site, name: &str) -> Option<Value> {
    let left = site.arguments[0];
    let right = site.arguments[1];
    let limit = site.arguments.get(2).copied();
    let ty = site.result;
    let zero = site.nothing();
    let bound = limit.and_then(|limit| site.number(limit));
    let is_string = name.starts_with("str");
    if left == right || bound == Some(0) {
        return Some(zero);
    }
    if let Some(known) = of_constants(site, limit, is_string) {
        return Some(known);
    }
    let lengths = [left, right].map(|side| Some(site.string(side).filter(|_| is_string)?.len()));
    let reads_first = limit.is_none_or(|limit| site.is_nonzero(limit));
    if bound == Some(1) || reads_first && lengths.contains(&Some(0)) {
        let [first, second] = [left, right].map(|side| {
            let byte = site.read(side, 1);
            site.widen(byte, ty)
        });
        return Some(if second == zero { first } else { site.binary(Op::Sub, first, second) });
    }
    if is_string {
        // A comparison ends at a known terminator at the latest. LLVM expands a short `memcmp`.
        let size = lengths.into_iter().flatten().min()? as u64 + 1;
        let size = if limit.is_some() { size.min(bound?) } else { size };
        let other = if lengths[0].is_some() { right } else { left };
        let mut attributes = site.header().attributes.iter(site.module);
        if attributes.any(|attribute| attribute.name.starts_with("sanitize_"))
            || !site.users(site.call).all(|user| site.op(user) == Op::ICmp)
            || readable_bytes(site, other)? < size
        {
            return None;
        }
        let size = site.size(size);
        return site.call_c("memcmp", &[left, right, size]);
    }
    let size = bound.filter(|size| [2, 4, 8].contains(size))?;
    let fits_register = site.module.layout.native_widths.contains(&(8 * size as u32));
    (fits_register && site.is_only_tested_against(zero)).then(|| {
        let left = site.read(left, size);
        let right = site.read(right, size);
        site.answer_tests(|site, predicate| site.icmp(predicate, left, right))
    })
}

fn of_constants(site: &mut Site, limit: Option<Value>, is_string: bool) -> Option<Value> {
    let [left, right] = [0, 1].map(|side| site.contents(site.arguments[side]));
    let left = left?;
    let right = right?;
    let ty = site.result;
    let bound = limit.and_then(|limit| site.number(limit));
    let mut pairs = left.bytes.iter().zip(&right.bytes).zip(0u64..);
    let Some(((first, second), at)) =
        pairs.find(|((first, second), _)| first != second || is_string && **first == 0)
    else {
        let shorter = if left.bytes.len() < right.bytes.len() { &left } else { &right };
        return shorter.covers(bound).then(|| site.nothing());
    };
    Some(match (limit, bound) {
        _ if first == second || bound.is_some_and(|bound| bound <= at) => site.nothing(),
        (Some(limit), None) => {
            let differs = site.compare_with(IntPredicate::Ugt, limit, at);
            site.cast(if first < second { Op::SExt } else { Op::ZExt }, differs, ty)
        }
        _ => site.returning(first.cmp(second) as i128),
    })
}

/// How far past `pointer` its object is sure to reach.
fn readable_bytes(site: &Site, pointer: Value) -> Option<u64> {
    let Address { origin, offset, .. } = Address::of(site, pointer);
    let size = match *site.detail(origin.base) {
        _ if !origin.terms.is_empty() => return None,
        Detail::Alloca { allocated, .. } if site.operands(origin.base).is_empty() => {
            site.module.size_of(allocated)?
        }
        Detail::Index(position) => {
            let attributes = site.header().parameters[position as usize].attributes;
            attributes.get(site.module, "dereferenceable")?.trim().parse().ok()?
        }
        _ => return None,
    };
    size.checked_sub(offset.try_into().ok()?)
}
