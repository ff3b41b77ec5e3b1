//! What the instructions of a loop read and write, and which of them may meet.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Affine, Body, Sweep};
use crate::analysis::Access;
use crate::analysis::objects::{Objects, origins};
use crate::analysis::tags::{Tags, elements};
use crate::ir::{Detail, Function, Intrinsic, Memory, Op, Type, Value};
use crate::library::{Environment, may_trap_or_stall};

/// The C library's generators touch their own state alone, and return.
const GENERATORS: [&str; 5] = ["rand", "random", "drand48", "lrand48", "mrand48"];

/// An instruction that touches memory, or a part of what it touches.
#[derive(Clone, Debug)]
pub struct Reference {
    pub at: Value,
    pub writes: bool,
    /// Of a plain load or store.
    pub pointer: Option<Value>,
    /// From `pointer` to the first byte.
    pub offset: i64,
    pub size: u64,
    /// That of `pointer`, if it is affine.
    pub path: Option<Affine>,
    /// Of a load without a path: its step in an inner loop, and all that it covers there.
    pub inner_step: Option<i64>,
    pub sweep: Option<Box<Sweep>>,
}

impl Reference {
    pub fn step(&self) -> Option<i64> {
        self.path.as_ref()?.step
    }

    /// Where it is in each iteration, or where its sweep starts.
    pub fn course(&self) -> Option<&Affine> {
        self.path.as_ref().or(self.sweep.as_ref().map(|sweep| &sweep.start))
    }

    /// How many bytes after this one `other` is, if that is the same in every iteration.
    pub fn distance_to(&self, other: &Reference) -> Option<i64> {
        let own = &self.path.as_ref()?.start;
        let others = &other.path.as_ref()?.start;
        let distance = others.constant.wrapping_sub(own.constant);
        (own.terms == others.terms).then(|| distance.wrapping_add(other.offset - self.offset))
    }

    /// Whether the two are the same bytes in each iteration.
    pub fn coincides_with(&self, other: &Reference) -> bool {
        self.distance_to(other) == Some(0) && self.size == other.size
    }
}

/// Where an instruction can reach.
#[derive(Default)]
struct Reach<'m> {
    bases: SmallVec<[Value; 2]>,
    /// The parts of memory that it reaches without a pointer.
    beyond: SmallVec<[Memory; 2]>,
    /// Whether it is a load or store of another type than C's `int`.
    spares_errno: bool,
    tags: Tags<'m>,
}

pub(super) struct Reaches<'m>(FxHashMap<Value, Reach<'m>>);

impl<'m> Reaches<'m> {
    /// The references have no paths yet.
    pub(super) fn find(
        function: &Function<'m>,
        environment: &Environment,
        body: &Body,
    ) -> (Reaches<'m>, Vec<Reference>) {
        // A scope that each iteration opens anew says nothing about two iterations.
        let declarations = body.instructions.iter().copied();
        let renewed: FxHashSet<_> = declarations
            .filter(|&at| function.calls(at, Intrinsic::NoAliasScope))
            .map(|at| declared_scopes(function, at))
            .collect::<Option<Vec<_>>>()
            .map_or_else(
                || FxHashSet::from_iter([None]),
                |all| all.concat().into_iter().map(Some).collect(),
            );
        let holds = |scope: &str| !renewed.contains(&None) && !renewed.contains(&Some(scope));

        let mut reaches = FxHashMap::default();
        let mut references = Vec::new();
        for &at in &body.instructions {
            let mut reference = Reference {
                at,
                writes: true,
                pointer: None,
                offset: 0,
                size: 0,
                path: None,
                inner_step: None,
                sweep: None,
            };
            let mut reach = Reach::default();
            if let Some(access) = Access::of(function, at) {
                reference.writes = function.op(at) == Op::Store;
                reference.pointer = Some(access.pointer);
                reference.size = access.size;
                reach.bases = origins(function, access.pointer);
                reach.spares_errno = access.ty.is_floating() || access.ty == Type::PTR;
                reach.tags = Tags::of(function, at, holds);
            } else {
                let memory = memory_of(function, environment, at);
                if memory.is_empty() {
                    continue;
                }
                reference.writes = memory.may_write();
                let pointers =
                    function.operands(at).iter().skip(usize::from(function.op(at).is_call()));
                let pointers = pointers.filter(|&&operand| function.ty(operand).is_pointer());
                if memory.intersects(Memory::ARGUMENT) {
                    reach.bases = pointers.flat_map(|&it| origins(function, it)).collect();
                }
                let parts = [Memory::INACCESSIBLE, Memory::ERRNO, Memory::OTHER];
                reach.beyond = parts.into_iter().filter(|&part| memory.intersects(part)).collect();
            }
            reaches.insert(at, reach);
            references.push(reference);
        }
        (Reaches(reaches), references)
    }

    /// Whether two instructions, of which one writes, may touch the same byte in any iterations.
    pub(super) fn may_meet(
        &self,
        function: &Function,
        objects: &Objects,
        pair: [Value; 2],
    ) -> bool {
        let [first, second] = pair.map(|at| &self.0[&at]);
        let strays_into = |wide: &Reach, other: &Reach| {
            let is_open = || other.bases.iter().any(|&base| !objects.is_private(function, base));
            wide.beyond.iter().any(|&part| match part {
                Memory::INACCESSIBLE => other.beyond.contains(&part),
                Memory::ERRNO => other.beyond.contains(&part) || !other.spares_errno && is_open(),
                _ => !other.beyond.is_empty() || is_open(),
            })
        };
        let shares_object = first
            .bases
            .iter()
            .any(|&own| second.bases.iter().any(|&other| !objects.are_apart(function, own, other)));
        (shares_object || strays_into(first, second) || strays_into(second, first))
            && !first.tags.exclude(&second.tags)
    }
}

fn declared_scopes<'m>(function: &Function<'m>, declaration: Value) -> Option<Vec<&'m str>> {
    let Detail::Template(pieces) = function.detail(function.call_arguments(declaration)[0]) else {
        return None;
    };
    let scopes = elements(function, Some(pieces.first()?.trim()));
    (!scopes.is_empty()).then(|| scopes.to_vec())
}

fn is_generator(function: &Function, environment: &Environment, at: Value) -> bool {
    function.callee_name(at).is_some_and(|name| GENERATORS.contains(&name))
        && function.callee(at).is_some_and(|id| function.global(id).body().is_none())
        && function.call_arguments(at).is_empty()
        && environment.c_callee(function, at).is_some()
}

/// What an instruction that is no plain load or store may touch.
fn memory_of(function: &Function, environment: &Environment, at: Value) -> Memory {
    match function.op(at) {
        Op::Call | Op::Invoke => {
            match (function.intrinsic(at), environment.math_call(function, at)) {
                (Some(intrinsic), _) if intrinsic.is_lifetime_marker() => Memory::ARGUMENT,
                (Some(Intrinsic::Assume | Intrinsic::NoAliasScope), _) => Memory::empty(),
                (Some(intrinsic), _) if intrinsic.is_pure() => Memory::empty(),
                (_, Some(math)) if math.function != crate::float::MathFn::Lgamma => {
                    let errno = if math.sets_errno { Memory::ERRNO } else { Memory::empty() };
                    let has_pointer = math.function.shape().has_second_result();
                    errno | if has_pointer { Memory::ARGUMENT } else { Memory::empty() }
                }
                _ if is_generator(function, environment, at) => Memory::INACCESSIBLE,
                _ => function.call_memory(at),
            }
        }
        Op::Phi | Op::Br | Op::Switch => Memory::empty(),
        op if op.is_arithmetic() => Memory::empty(),
        _ => Memory::all(),
    }
}

/// Whether an instruction may keep the program from reaching the next one.
pub(super) fn may_stall(function: &Function, environment: &Environment, at: Value) -> bool {
    !matches!(function.op(at), Op::Br | Op::Switch)
        && may_trap_or_stall(function, environment, at)
        && !is_generator(function, environment, at)
}
