//! Copies and fills. Each becomes an intrinsic of known size or, for a small constant, a store.

use super::Site;
use crate::ir::{IntPredicate, Intrinsic, Type, Value};

/// Does what the intrinsic `base` would without calling it, if that is cheap. A copy of unknown
/// bytes stays one, because an integer cannot hold a pointer's provenance or a partly poison value.
fn inline(
    site: &mut Site,
    base: Intrinsic,
    [to, from, size]: [Value; 3],
    align: u64,
) -> Option<()> {
    let size = site.number(size);
    if size == Some(0) || to == from {
        return Some(());
    }
    let size = size.filter(|size| [1, 2, 4, 8].contains(size))?;
    let value = match base {
        Intrinsic::Memset if size == 1 => from,
        Intrinsic::Memset => {
            let repeated = u64::from_ne_bytes([site.number(from)? as u8; 8]);
            site.int_constant(Type::int(8 * size as u32), repeated.into())
        }
        _ => site.constant_at(from, size)?,
    };
    site.store(value, to, align);
    Some(())
}

fn transfer(site: &mut Site, base: Intrinsic, to: Value, from: Value, size: Value) -> Option<()> {
    inline(site, base, [to, from, size], 1).or_else(|| site.move_bytes(base, to, from, size))
}

pub fn copy_bytes(site: &mut Site, to: Value, from: Value, size: u64) -> Option<()> {
    let size = site.size(size);
    transfer(site, Intrinsic::Memcpy, to, from, size)
}

/// Copies as much of a string of `length` as fits in `room` bytes with a terminator.
pub fn copy_truncated(
    site: &mut Site,
    to: Value,
    from: Value,
    length: u64,
    room: u64,
) -> Option<()> {
    if length < room {
        copy_bytes(site, to, from, length + 1)?;
    } else if room > 0 {
        copy_bytes(site, to, from, room - 1)?;
        site.terminate(to, room - 1);
    }
    Some(())
}

pub fn intrinsic(site: &mut Site, _: &str) -> Option<Value> {
    let base = site.intrinsic(site.call)?;
    let &[to, from, size, is_volatile] = &site.arguments[..] else { return None };
    let fits = if base == Intrinsic::Memset {
        site.ty(from) == Type::I8
    } else {
        site.ty(from).is_pointer()
    };
    if !fits || !site.ty(to).is_pointer() || !site.is_unused() || site.number(is_volatile)? != 0 {
        return None;
    }
    let align = site.call(site.call)?.argument_attributes[0].get(site.module, "align");
    let align = align.and_then(|align| align.parse().ok()).unwrap_or(1);
    inline(site, base, [to, from, size], align).or_else(|| {
        // A constant cannot overlap what is written.
        site.contents(from).filter(|_| base == Intrinsic::Memmove)?;
        site.move_bytes(Intrinsic::Memcpy, to, from, size)
    })?;
    Some(site.done())
}

/// `pointer`, if the call can return it.
fn returned(site: &mut Site, pointer: Value) -> Option<Value> {
    (site.is_unused() || site.ty(pointer) == site.result).then_some(pointer)
}

/// `memcpy`, `memmove`, `memset` and their other spellings.
pub fn memory(site: &mut Site, name: &str) -> Option<Value> {
    let base = match name.trim_start_matches('_').trim_end_matches("_chk") {
        "memset" | "bzero" => Intrinsic::Memset,
        "memmove" | "bcopy" => Intrinsic::Memmove,
        _ => Intrinsic::Memcpy,
    };
    let (to, mut from, size) = match (name, &site.arguments[..]) {
        ("bzero", &[to, size]) => (to, site.zero(Type::I8), size),
        ("bcopy", &[from, to, size]) | (_, &[to, from, size]) => (to, from, size),
        (_, &[to, from, size, room]) => {
            let is_unlimited = site.as_int(room).is_some_and(|room| room.signed() == -1);
            if !is_unlimited && size != room && site.number(size)? > site.number(room)? {
                return None;
            }
            (to, from, size)
        }
        _ => return None,
    };
    if base == Intrinsic::Memset {
        from = site.low_byte(from);
    }
    transfer(site, base, to, from, size)?;
    let result = if name == "mempcpy" { site.advance(to, size) } else { to };
    returned(site, result)
}

/// `strcpy`, `stpcpy`, `strcat` and `strncat`.
pub fn whole_string(site: &mut Site, name: &str) -> Option<Value> {
    let to = site.arguments[0];
    let from = site.arguments[1];
    let bound = site.arguments.get(2).map_or(Some(u64::MAX), |&limit| site.number(limit));
    let length = site.string(from).map(|text| text.len() as u64);
    if name.ends_with("cat") {
        if bound != Some(0) && length != Some(0) {
            let length = length?;
            let room = bound?.saturating_add(1);
            let used = site.call_c("strlen", &[to])?;
            let end = site.advance(to, used);
            copy_truncated(site, end, from, length, room)?;
        }
        return returned(site, to);
    }
    if name == "stpcpy" && length.is_none() && site.is_unused() {
        return site.call_c("strcpy", &[to, from]);
    }
    copy_bytes(site, to, from, length? + 1)?;
    let result = if name == "stpcpy" { site.advance_by(to, length?) } else { to };
    returned(site, result)
}

/// `strncpy` and `stpncpy`, which fill the rest with zeros.
pub fn padded_string(site: &mut Site, name: &str) -> Option<Value> {
    /// Up to this size, one copy from a padded constant beats a copy and a fill.
    const MAX_PADDED: u64 = 128;
    let [to, from, limit] = site.arguments[..] else { return None };
    let bound = site.number(limit);
    let zero = site.zero(Type::I8);
    let copied = match (bound, site.string(from)) {
        (Some(0), _) => 0,
        (_, Some(text)) if text.is_empty() => {
            transfer(site, Intrinsic::Memset, to, zero, limit)?;
            0
        }
        (Some(bound), Some(mut text)) => {
            let length = text.len() as u64;
            if bound <= length + 1 {
                copy_bytes(site, to, from, bound)?;
            } else if bound <= MAX_PADDED {
                text.resize(bound as usize - 1, 0);
                let padded = site.literal(&text)?;
                copy_bytes(site, to, padded, bound)?;
            } else {
                (!site.wants_small_code()).then_some(())?;
                copy_bytes(site, to, from, length)?;
                let end = site.advance_by(to, length);
                let rest = site.size(bound - length);
                transfer(site, Intrinsic::Memset, end, zero, rest)?;
            }
            length.min(bound)
        }
        (Some(1), None) => {
            let first = site.read(from, 1);
            site.store(first, to, 1);
            if name == "strncpy" {
                return returned(site, to);
            }
            let is_character = site.compare_with(IntPredicate::Ne, first, 0);
            let size_type = site.ty(limit);
            let step = site.widen(is_character, size_type);
            let end = site.advance(to, step);
            return returned(site, end);
        }
        _ if name == "stpncpy" && site.is_unused() => {
            return site.call_c("strncpy", &[to, from, limit]);
        }
        _ => return None,
    };
    let result = site.advance_by(to, if name == "stpncpy" { copied } else { 0 });
    returned(site, result)
}

/// `memccpy`, which stops after a given character and gives the place behind it.
pub fn up_to_character(site: &mut Site, _: &str) -> Option<Value> {
    let [to, from, wanted, limit] = site.arguments[..] else { return None };
    let limit = site.number(limit)?;
    if limit == 0 {
        return Some(site.nothing());
    }
    let wanted = site.number(wanted)? as u8;
    let bytes = site.contents(from)?.bytes;
    let found = (1..=limit).zip(&bytes).find(|&(_, &byte)| byte == wanted);
    let Some((copied, _)) = found else {
        (limit <= bytes.len() as u64).then_some(())?;
        copy_bytes(site, to, from, limit)?;
        return Some(site.nothing());
    };
    copy_bytes(site, to, from, copied)?;
    let end = site.advance_by(to, copied);
    returned(site, end)
}

/// `strlcpy`
pub fn truncated_string(site: &mut Site, _: &str) -> Option<Value> {
    let [to, from, room] = site.arguments[..] else { return None };
    let room = site.number(room)?;
    let Some(text) = site.string(from) else {
        let length = site.call_c("strlen", &[from]).filter(|_| room <= 1)?;
        if room == 1 {
            site.terminate(to, 0);
        }
        return Some(length);
    };
    copy_truncated(site, to, from, text.len() as u64, room)?;
    Some(site.size(text.len() as u64))
}

/// `strndup`
pub fn duplicate(site: &mut Site, _: &str) -> Option<Value> {
    let [from, limit] = site.arguments[..] else { return None };
    let is_whole = site.string(from)?.len() as u64 <= site.number(limit)?;
    site.call_c("strdup", &[from]).filter(|&copy| is_whole && site.ty(copy) == site.result)
}
