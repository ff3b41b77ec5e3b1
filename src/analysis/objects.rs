//! The objects that pointers lead into: which are apart, and which can always be read.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::alias::Offsets;
use super::tags::Tags;
use super::{Access, Address};
use crate::ir::{Constant, Detail, Function, GlobalKind, Intrinsic, Op, Value};

/// How many pointers are followed back to their objects, or forward to their uses.
const MOST_ORIGINS: usize = 32;
const MOST_USES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Object {
    /// Reached by nothing that the function is handed, unless through this very value.
    Own,
    Global,
    Argument,
    /// Loaded, or returned by a call.
    Fetched,
    Unknown,
}

impl Object {
    pub(super) fn of(function: &Function, base: Value) -> Object {
        let module = function.module;
        match function.detail(base) {
            Detail::Alloca { .. } => Object::Own,
            &Detail::Index(position) => {
                let attributes = function.header().parameters[position as usize].attributes;
                if attributes.has(module, "noalias") { Object::Own } else { Object::Argument }
            }
            Detail::Call(call) if call.result_attributes.has(module, "noalias") => Object::Own,
            Detail::Call(_) if function.intrinsic(base).is_none() => Object::Fetched,
            Detail::Access { .. } => Object::Fetched,
            // A declared variable may be another name for one that is defined elsewhere, but C and
            // LLVM both forbid using it so.
            &Detail::Constant(Constant::Global(id))
                if matches!(function.global(id).kind, GlobalKind::Variable(_)) =>
            {
                Object::Global
            }
            _ => Object::Unknown,
        }
    }

    /// For two different bases, of which one is written.
    pub(super) fn is_apart_from(self, other: Object) -> bool {
        use Object::*;
        matches!((self, other), (Own, Own | Global | Argument) | (Global | Argument, Own))
            || (self, other) == (Global, Global)
    }
}

/// The bases from which `pointer` may be computed.
pub fn origins(function: &Function, pointer: Value) -> SmallVec<[Value; 2]> {
    let mut seen: SmallVec<[Value; 8]> = smallvec![pointer];
    let mut found = SmallVec::new();
    let mut next = 0;
    while let Some(&value) = seen.get(next) {
        next += 1;
        let sources: SmallVec<[Value; 2]> = match function.op(value) {
            _ if seen.len() > MOST_ORIGINS => return smallvec![pointer],
            Op::GetElementPtr => smallvec![function.operand(value, 0)],
            Op::Phi => function.incoming(value).map(|(source, _)| source).collect(),
            Op::Select => function.operands(value)[1..].into(),
            _ => Offsets::of(function, value).map(|offsets| offsets.base).into_iter().collect(),
        };
        if sources.is_empty() {
            found.push(value);
        }
        for source in sources {
            if !seen.contains(&source) {
                seen.push(source);
            }
        }
    }
    found
}

/// Whether `size` bytes at `pointer` can be read wherever `pointer` is known.
pub fn is_readable(function: &Function, pointer: Value, size: u64) -> bool {
    let module = function.module;
    let address = Address::of(function, pointer);
    let base = address.origin.base;
    let extent = match *function.detail(base) {
        Detail::Alloca { allocated, .. } if function.operands(base).is_empty() => {
            module.size_of(allocated)
        }
        Detail::Index(position) => function.header().parameters[position as usize]
            .attributes
            .get(module, "dereferenceable")
            .and_then(|digits| digits.parse().ok()),
        Detail::Constant(Constant::Global(id)) => match &function.global(id).kind {
            _ if function.global(id).has_linkage(&["extern_weak"]) => None,
            GlobalKind::Variable(variable) => module.size_of(variable.ty),
            _ => None,
        },
        _ => None,
    };
    let end = u64::try_from(address.offset).ok().and_then(|start| start.checked_add(size));
    address.origin.terms.is_empty() && end.zip(extent).is_some_and(|(end, extent)| end <= extent)
}

/// Remembers, for one function, whose addresses get out.
#[derive(Default)]
pub struct Objects {
    private: RefCell<FxHashMap<Value, bool>>,
}

impl Objects {
    /// Whether only pointers that are computed from `base` can reach its object, or nothing
    /// changes it.
    pub fn is_private(&self, function: &Function, base: Value) -> bool {
        let is_constant = function.as_global(base).is_some_and(
            |id| matches!(&function.global(id).kind, GlobalKind::Variable(it) if it.is_constant),
        );
        is_constant
            || Object::of(function, base) == Object::Own
                && *self
                    .private
                    .borrow_mut()
                    .entry(base)
                    .or_insert_with(|| !escapes(function, base))
    }

    /// Whether `write` surely leaves alone what `load`, which is near it, reads.
    pub fn cannot_change(&self, function: &Function, write: Value, load: Value) -> bool {
        let [Some(written), Some(read)] = [write, load].map(|at| Access::of(function, at)) else {
            return false;
        };
        let [written_tags, read_tags] = [write, load].map(|at| Tags::of(function, at, |_| false));
        !written.may_overlap(function, &read)
            || self.are_apart(function, written.address.origin.base, read.address.origin.base)
            || written_tags.exclude(&read_tags)
    }

    /// For two bases, of which one is written.
    pub fn are_apart(&self, function: &Function, first: Value, second: Value) -> bool {
        let hides_from = |own, other| {
            Object::of(function, other) != Object::Unknown && self.is_private(function, own)
        };
        first != second
            && (Object::of(function, first).is_apart_from(Object::of(function, second))
                || hides_from(first, second)
                || hides_from(second, first))
    }
}

fn escapes(function: &Function, base: Value) -> bool {
    let mut seen = FxHashSet::from_iter([base]);
    let mut pending = vec![base];
    let mut uses = 0;
    while let Some(pointer) = pending.pop() {
        uses += function.use_count(pointer);
        if uses > MOST_USES {
            return true;
        }
        for user in function.users(pointer) {
            match function.op(user) {
                Op::GetElementPtr | Op::Phi | Op::Select => {
                    pending.extend(seen.insert(user).then_some(user));
                }
                Op::Load | Op::ICmp => {}
                Op::Store if function.operand(user, 0) != pointer => {}
                Op::Call | Op::Invoke if !keeps(function, user, pointer) => {}
                _ => return true,
            }
        }
    }
    false
}

/// Whether a call may keep a copy of `pointer`.
fn keeps(function: &Function, call: Value, pointer: Value) -> bool {
    use Intrinsic::*;
    let module = function.module;
    let Some(data) = function.call(call).filter(|data| data.bundles.is_empty()) else {
        return true;
    };
    if let Some(LifetimeStart | LifetimeEnd | Memcpy | Memmove | Memset) = function.intrinsic(call)
    {
        return false;
    }
    let declared = function.callee_header(call).map_or(&[][..], |header| &header.parameters);
    let mut passed = function.call_arguments(call).iter().enumerate();
    passed.any(|(index, &argument)| {
        let lists = declared.get(index).map(|parameter| parameter.attributes);
        let mut lists = lists.into_iter().chain([data.argument_attributes[index]]);
        argument == pointer
            && !lists
                .any(|it| it.has(module, "nocapture") || it.get(module, "captures") == Some("none"))
    })
}
