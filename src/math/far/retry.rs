//! Takes the check for far angles out of a loop that can safely run twice.
//!
//! The loop only notes that it met such an angle. If it did, a copy with the full checks runs from
//! the start, and overwrites all that the first wrote.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::hints;
use super::super::plan::Plan;
use super::super::shape::SimpleLoop;
use crate::analysis::{LoopId, Loops};
use crate::ir::{
    Block, Builder, Flags, Function, GlobalKind, IntPredicate, Op, Place, Type, Value,
};
use crate::library::{Environment, is_removable};

const MOST_INSTRUCTIONS: usize = 1000;
/// The check goes around the outermost loop of so many, where it is in the way of none.
const MOST_LEVELS: usize = 4;

/// Copies each loop that can run again, and adds plans for the calls in the copies.
pub fn prepare(
    function: &mut Function,
    environment: &Environment,
    loops: &Loops,
    plans: &mut Vec<Plan>,
) {
    if function.has_block_addresses() {
        return;
    }
    let is_exposed = |plan: &&Plan| plan.may_meet_far_angles() && !plan.ty.is_vector();
    let exposed: FxHashSet<Value> = plans.iter().filter(is_exposed).map(|plan| plan.call).collect();
    let mut repeatable: BTreeMap<LoopId, Option<SimpleLoop>> = BTreeMap::new();
    for plan in plans.iter().filter(is_exposed) {
        for id in
            std::iter::successors(plan.innermost, |&id| loops.get(id).parent).take(MOST_LEVELS)
        {
            repeatable.entry(id).or_insert_with(|| {
                SimpleLoop::of(function, loops, id)
                    .filter(|shape| can_run_twice(function, environment, shape, &exposed))
            });
        }
    }
    let indexes: FxHashMap<Value, usize> =
        plans.iter().enumerate().map(|(index, plan)| (plan.call, index)).collect();
    let mut covered = FxHashSet::default();
    // Outer loops first.
    for mut shape in repeatable.into_values().rev().flatten() {
        if covered.contains(&shape.header) {
            continue;
        }
        covered.extend(shape.blocks.iter().copied());
        // Copying an earlier loop may have put new blocks before this one.
        shape.entry = function
            .predecessors(shape.header)
            .find(|&block| block != shape.latch)
            .expect("an entry");
        let inside: Vec<usize> =
            shape.instructions(function).filter_map(|call| indexes.get(&call).copied()).collect();
        let (copies, check) = add_second_run(function, &shape);
        let mut variables: Vec<(Type, i64, Value)> = Vec::new();
        for index in inside {
            let mut copy = plans[index].clone();
            copy.call = copies[&copy.call];
            plans.push(copy);
            let plan = &mut plans[index];
            if exposed.contains(&plan.call) {
                let ty = plan.ty.as_integer().expect("a float type");
                if !variables.iter().any(|variable| variable.0 == ty) {
                    variables.push((ty, plan.far_bits(), add_variable(function, &shape, ty)));
                }
                plan.far_evidence =
                    variables.iter().find(|variable| variable.0 == ty).map(|variable| variable.2);
            }
        }
        decide(function, check, &variables);
    }
}

/// Adds `witness` to the evidence in `variable`, which LLVM turns into a reduction.
pub fn record(builder: &mut Builder, variable: Value, witness: Value) {
    // An angle that is poison must spoil only its own results.
    let witness = builder.unary(Op::Freeze, witness);
    let so_far = builder.load(builder.ty(witness), variable, 0);
    let evidence = builder.binary(Op::Or, so_far, witness);
    builder.store(evidence, variable, 0);
}

/// Whether the loop reads nothing that it writes, and does the same to memory whatever the
/// `exposed` calls return, apart from the values that it stores.
fn can_run_twice(
    function: &Function,
    environment: &Environment,
    shape: &SimpleLoop,
    exposed: &FxHashSet<Value>,
) -> bool {
    if shape.instructions(function).nth(MOST_INSTRUCTIONS).is_some() {
        return false;
    }
    let seeds = shape.instructions(function).filter(|call| exposed.contains(call));
    let suspect = shape.closure(function, seeds, |value| function.users(value));
    let (mut read, mut written) = (FxHashSet::default(), FxHashSet::default());
    for instruction in shape.instructions(function) {
        let (op, is_suspect) = (function.op(instruction), suspect.contains(&instruction));
        let is_plain = !function.flags(instruction).intersects(Flags::VOLATILE | Flags::ATOMIC);
        let is_safe = match op {
            Op::Load | Op::Store => {
                let pointer = function.operand(instruction, usize::from(op == Op::Store));
                if op == Op::Load { &mut read } else { &mut written }
                    .insert(base(function, pointer));
                is_plain && !suspect.contains(&pointer)
            }
            Op::Call => {
                let is_intrinsic =
                    function.callee_name(instruction).is_some_and(|name| name.starts_with("llvm."));
                let only_computes = environment.math_call(function, instruction).is_some()
                    || is_intrinsic
                        && !function
                            .call_arguments(instruction)
                            .iter()
                            .any(|&argument| function.ty(argument).is_pointer());
                only_computes && is_removable(function, environment, instruction)
            }
            Op::Br => !is_suspect,
            _ => op == Op::Phi || op.is_arithmetic() && !(is_suspect && op.is_int_division()),
        };
        if !is_safe {
            return false;
        }
    }
    read.iter().all(|&source| written.iter().all(|&target| are_disjoint(function, source, target)))
}

/// The pointer that `pointer` is an offset from. It follows a pointer that a loop advances.
fn base(function: &Function, pointer: Value) -> Value {
    const MOST_STEPS: usize = 16;
    let (mut origins, mut seen, mut pending) = (Vec::new(), Vec::new(), vec![pointer]);
    while let Some(value) = pending.pop() {
        if seen.contains(&value) {
            continue;
        }
        seen.push(value);
        match function.op(value) {
            _ if seen.len() > MOST_STEPS => return pointer,
            Op::GetElementPtr => pending.push(function.operand(value, 0)),
            Op::Phi if function.operands(value).len() <= MOST_STEPS => {
                pending.extend(function.incoming(value).map(|edge| edge.0))
            }
            _ => origins.push(value),
        }
    }
    if let [origin] = origins[..] { origin } else { pointer }
}

/// Whether no access through one of two base pointers can touch what one through the other writes.
fn are_disjoint(function: &Function, first: Value, second: Value) -> bool {
    let is_variable = |value| {
        function
            .as_global(value)
            .is_some_and(|id| matches!(function.global(id).kind, GlobalKind::Variable(_)))
    };
    let is_argument = |value| function.op(value) == Op::Argument;
    let is_local = |value| {
        let parameter = || {
            function
                .arguments()
                .iter()
                .position(|&argument| argument == value)
                .map(|index| function.header().parameters[index])
        };
        function.op(value) == Op::Alloca
            || parameter()
                .is_some_and(|parameter| parameter.attributes.has(function.module, "noalias"))
    };
    let is_apart_from =
        |own, other| is_local(own) && (is_argument(other) || is_local(other) || is_variable(other));
    first != second
        && (is_apart_from(first, second)
            || is_apart_from(second, first)
            || is_variable(first) && is_variable(second))
}

/// Copies the loop, to run after it if the returned branch is taken. Also gives each value's copy.
fn add_second_run(function: &mut Function, shape: &SimpleLoop) -> (FxHashMap<Value, Value>, Value) {
    let originals: Vec<Value> = shape.instructions(function).collect();
    let inside: FxHashSet<Block> = shape.blocks.iter().copied().collect();
    let outside_users = |function: &Function, value| -> Vec<Value> {
        function
            .users(value)
            .filter(|&user| function.block_of(user).is_some_and(|block| !inside.contains(&block)))
            .collect()
    };
    let escaping: Vec<(Value, Vec<Value>)> = originals
        .iter()
        .map(|&value| (value, outside_users(function, value)))
        .filter(|(_, users)| !users.is_empty())
        .collect();

    let mut last = shape.latch;
    let mut new_block = |function: &mut Function| {
        let block = function.create_block();
        function.insert_block(block, Some(std::mem::replace(&mut last, block)));
        block
    };
    let check = new_block(function);
    let mut copies = FxHashMap::default();
    for &block in &shape.blocks {
        let copy = new_block(function);
        copies.insert(function.label(block), function.label(copy));
        for original in function.instructions(block).collect::<Vec<_>>() {
            let instruction = function.create(function.data(original).clone(), &[]);
            function.insert(instruction, Place::End(copy));
            copies.insert(original, instruction);
        }
    }
    let join = new_block(function);
    for &original in &originals {
        // The exit block may also be the entry, when an outer loop starts over at once.
        let (old, new) = if function.op(original) == Op::Phi {
            (shape.entry, check)
        } else {
            (shape.exit, join)
        };
        let copy_of = |&operand: &Value| match copies.get(&operand) {
            Some(&copy) => copy,
            None if operand == function.label(old) => function.label(new),
            None => operand,
        };
        let operands: Vec<Value> = function.operands(original).iter().map(copy_of).collect();
        function.set_operands(copies[&original], &operands);
    }
    let copy_of = |function: &Function, block| {
        function.as_block(copies[&function.label(block)]).expect("a label")
    };
    for &block in &shape.blocks {
        keep_small(function, copy_of(function, block));
    }

    let leave = function.terminator(shape.exiting).expect("a branch");
    replace_operand(function, leave, function.label(shape.exit), function.label(check));
    function.redirect_phis(shape.exit, shape.exiting, join);
    let (second_header, second_exiting) =
        (copy_of(function, shape.header), copy_of(function, shape.exiting));
    let mut builder = Builder::new(function, Place::End(join));
    for (value, users) in escaping {
        let merged =
            builder.phi(builder.ty(value), &[(value, check), (copies[&value], second_exiting)]);
        users.into_iter().for_each(|user| replace_operand(&mut builder, user, value, merged));
    }
    builder.defaults.location = builder.location(leave);
    builder.jump(shape.exit);
    builder.place = Place::End(check);
    let undecided = builder.poison(Type::BOOL);
    let branch = builder.branch(undecided, second_header, join);
    (copies, branch)
}

fn replace_operand(function: &mut Function, user: Value, old: Value, new: Value) {
    for index in 0..function.operands(user).len() {
        if function.operand(user, index) == old {
            function.set_operand(user, index, new);
        }
    }
}

/// Gives a copied loop, if `block` closes one, an identity of its own without our advice to grow.
fn keep_small(function: &mut Function, block: Block) {
    let mut properties = hints::properties(function, block);
    if !properties.is_empty() {
        properties.retain(|property| !property.contains("llvm.loop.interleave.count"));
        hints::set_properties(function, block, &properties);
    }
}

/// A variable for the evidence, which is cleared before the loop.
fn add_variable(function: &mut Function, shape: &SimpleLoop, ty: Type) -> Value {
    let (enter, space) =
        (function.terminator(shape.entry).expect("a branch"), function.module.layout.alloca_space);
    let mut builder = Builder::before(function, enter);
    let (variable, zero) = (builder.alloca(ty, space), builder.zero(ty));
    builder.store(zero, variable, 0);
    variable
}

/// Makes `branch` start the second run if a variable has one of its telling bits.
fn decide(function: &mut Function, branch: Value, variables: &[(Type, i64, Value)]) {
    let mut builder = Builder::before(function, branch);
    let mut met_far_angle = None;
    for &(ty, far_bits, variable) in variables {
        let (evidence, mask, zero) = (
            builder.load(ty, variable, 0),
            builder.int_constant(ty, far_bits.into()),
            builder.zero(ty),
        );
        let telling = builder.binary(Op::And, evidence, mask);
        let found = builder.icmp(IntPredicate::Ne, telling, zero);
        met_far_angle =
            Some(met_far_angle.map_or(found, |earlier| builder.binary(Op::Or, earlier, found)));
    }
    function.set_operand(branch, 0, met_far_angle.expect("a loop with an angle"));
}
