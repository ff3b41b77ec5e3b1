//! Checks a function's types, definitions, dominance and phis.

use smallvec::SmallVec;

use super::{Block, Compound, Detail, Dominators, Element, Function, Op, Type, Value};

/// The first instruction that breaks a rule of the IR, and which rule.
#[derive(Debug)]
pub struct Fault {
    pub at: Value,
    pub message: String,
}

impl Function<'_> {
    /// Verifies a body that has just been read, which from now on counts as unchanged.
    pub fn accept(&mut self) -> Result<(), Fault> {
        let dominators = Dominators::new(self);
        check(self, &dominators)?;
        self.dominators_as_read = Some(dominators.into());
        self.changed = false;
        Ok(())
    }
}

pub fn verify(function: &Function) -> Result<(), Fault> {
    function.blocks().next().map_or(Ok(()), |_| check(function, &Dominators::new(function)))
}

fn check(function: &Function, dominators: &Dominators) -> Result<(), Fault> {
    let entry = function.entry();
    let fault = |at, message: &str| Fault { at, message: message.to_owned() };
    if let Some(branch) = function.predecessors(entry).find_map(|block| function.terminator(block))
    {
        return Err(fault(branch, "nothing may branch to the entry block"));
    }
    let mut seen = vec![false; function.value_count()];
    for block in function.blocks() {
        let Some(last) = function.terminator(block) else {
            return Err(fault(function.label(block), "this block does not end in a terminator"));
        };
        let mut past_phis = false;
        let mut predecessors = SmallVec::<[Block; 8]>::new();
        if function.phis(block).next().is_some() {
            predecessors.extend(function.predecessors(block));
            predecessors.sort_unstable();
        }
        for instruction in function.instructions(block) {
            let op = function.op(instruction);
            let placed = match op {
                Op::Phi if past_phis => {
                    Err("a phi must come before the other instructions of its block")
                }
                Op::Phi => check_phi(function, dominators, &predecessors, instruction),
                _ if op.is_pad() && past_phis => {
                    Err("an exception pad must come first in its block")
                }
                _ if op.is_terminator() && instruction != last => {
                    Err("a terminator must end its block")
                }
                _ => check_operands(function, dominators, &seen, block, instruction),
            };
            placed.map_err(|message| fault(instruction, message))?;
            check_types(function, instruction)
                .map_err(|message| Fault { at: instruction, message })?;
            past_phis |= op != Op::Phi;
            seen[instruction.index()] = true;
        }
    }
    Ok(())
}

const NOT_DOMINATED: &str = "an operand is not defined on every path to this instruction";

fn is_defined(function: &Function, value: Value) -> bool {
    function.block_of(value).is_some()
        || matches!(function.op(value), Op::Argument | Op::Constant | Op::Label | Op::Metadata)
}

fn check_operands(
    function: &Function,
    dominators: &Dominators,
    seen: &[bool],
    block: Block,
    instruction: Value,
) -> Result<(), &'static str> {
    let is_available = |&operand: &Value| match function.block_of(operand) {
        Some(home) if home == block => seen[operand.index()] || !dominators.is_reachable(block),
        Some(_) => dominators.is_available(function, operand, instruction),
        None => is_defined(function, operand),
    };
    function.operands(instruction).iter().all(is_available).then_some(()).ok_or(NOT_DOMINATED)
}

fn check_phi(
    function: &Function,
    dominators: &Dominators,
    sorted_predecessors: &[Block],
    phi: Value,
) -> Result<(), &'static str> {
    let mut incoming: SmallVec<[(Block, Value); 8]> =
        function.incoming(phi).map(|(value, from)| (from, value)).collect();
    incoming.sort_unstable();
    if !incoming.iter().map(|entry| &entry.0).eq(sorted_predecessors) {
        return Err("a phi needs exactly one entry for each edge into its block");
    }
    if incoming.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1) {
        return Err("a phi has two different values for one block");
    }
    let reaches = |&(from, value): &(Block, Value)| match function.block_of(value) {
        Some(home) => dominators.dominates(home, from),
        None => is_defined(function, value),
    };
    incoming.iter().all(reaches).then_some(()).ok_or(NOT_DOMINATED)
}

fn check_types(function: &Function, instruction: Value) -> Result<(), String> {
    let op = function.op(instruction);
    let ty = function.ty(instruction);
    let operands = function.operands(instruction);
    let of = |index: usize| function.ty(operands[index]);
    let is_int = |ty: Type| ty.int_width().is_some();
    let is_index = |ty: Type| is_int(ty) && !ty.is_vector();
    let all_have_result_type = || operands.iter().all(|&operand| function.ty(operand) == ty);
    let (holds, rule) = match op {
        Op::FNeg => (ty.is_floating() && of(0) == ty, "needs a floating-point operand"),
        _ if op.is_float_binary() => (
            ty.is_floating() && all_have_result_type(),
            "needs floating-point operands of one type",
        ),
        _ if op.is_int_binary() => {
            (is_int(ty) && all_have_result_type(), "needs integer operands of one type")
        }
        _ if op.is_cast() => return check_cast(function, op, of(0), ty),
        _ if op.is_call() => return check_call(function, instruction),
        Op::FCmp => {
            (of(0).is_floating() && of(0) == of(1), "needs floating-point operands of one type")
        }
        Op::ICmp => (
            (is_int(of(0)) || of(0).address_space().is_some()) && of(0) == of(1),
            "needs integers or pointers of one type",
        ),
        Op::Select => (
            (of(0) == Type::BOOL || of(0) == ty.with_scalar(Type::BOOL))
                && of(1) == ty
                && of(2) == ty,
            "needs an i1 condition and two values of one type",
        ),
        Op::Phi => (
            function.incoming(instruction).all(|(value, _)| function.ty(value) == ty),
            "needs values of its own type",
        ),
        Op::ExtractElement => (
            of(0).is_vector() && of(0).scalar() == ty && is_index(of(1)),
            "needs a vector and an integer",
        ),
        Op::InsertElement => (
            ty.is_vector() && of(0) == ty && of(1) == ty.scalar() && is_index(of(2)),
            "needs a vector, one of its elements and an integer",
        ),
        Op::ShuffleVector => (
            is_valid_shuffle(function, instruction),
            "needs two vectors of one type and a constant i32 mask within them",
        ),
        Op::InsertValue => (
            indexed_type(function, instruction) == Some(of(1)),
            "needs a value of the member's type",
        ),
        Op::GetElementPtr => (
            is_valid_address(function, instruction),
            "needs a pointer, and integer indices that fit its type",
        ),
        Op::Alloca => (operands.is_empty() || is_index(of(0)), "needs an integer count"),
        Op::Load => (of(0).is_pointer() && ty != Type::VOID, "needs a pointer"),
        Op::Store => (of(1).is_pointer(), "needs a pointer to store through"),
        Op::AtomicRmw | Op::IndirectBr => (of(0).is_pointer(), "needs a pointer"),
        Op::CmpXchg => {
            (of(0).is_pointer() && of(1) == of(2), "needs a pointer and two values of one type")
        }
        Op::Ret => (
            operands.first().map_or(Type::VOID, |&value| function.ty(value))
                == function.header().result,
            "needs a value of the function's result type",
        ),
        Op::Br => (operands.len() == 1 || of(0) == Type::BOOL, "needs an i1 condition"),
        Op::Switch => (
            is_valid_switch(function, operands),
            "needs an integer, and different constants of its type",
        ),
        _ => (true, ""),
    };
    if !holds {
        return Err(format!("`{}` {rule}", op.name()));
    }
    check_fast_math(function, instruction)
}

fn check_fast_math(function: &Function, instruction: Value) -> Result<(), String> {
    let op = function.op(instruction);
    let allowed = function.fast_math(instruction).is_empty()
        || op.is_cast()
        || function.takes_fast_math(op, function.ty(instruction));
    allowed.then_some(()).ok_or_else(|| {
        format!("this `{}` has fast-math flags but no floating-point type", op.name())
    })
}

fn check_cast(function: &Function, op: Op, from: Type, to: Type) -> Result<(), String> {
    let name = |ty| function.module.types.name(ty);
    function
        .is_valid_cast(op, from, to)
        .then_some(())
        .ok_or_else(|| format!("`{}` cannot turn {} into {}", op.name(), name(from), name(to)))
}

impl Function<'_> {
    pub fn is_valid_cast(&self, op: Op, from: Type, to: Type) -> bool {
        let ints = from.int_width().zip(to.int_width());
        let floats = (from.is_floating() && to.is_floating())
            .then(|| (from.scalar_bits(), to.scalar_bits()));
        let spaces = from.address_space().zip(to.address_space());
        let size = |ty: Type| {
            Some((u64::from(ty.scalar_bits()?) * u64::from(ty.lanes()), ty.is_scalable()))
        };
        let is_opaque = |ty: Type| {
            matches!(ty.element(), Element::Byte(_))
                || matches!(self.module.types.get(ty.scalar()), Some(Compound::Target(_)))
        };
        match op {
            Op::BitCast => match spaces {
                Some((old, new)) => old == new && from.lanes() == to.lanes(),
                None => {
                    size(from).is_some() && size(from) == size(to)
                        || is_opaque(from)
                        || is_opaque(to)
                }
            },
            _ if !from.has_shape_of(to) => false,
            Op::Trunc => ints.is_some_and(|(old, new)| old > new),
            Op::ZExt | Op::SExt => ints.is_some_and(|(old, new)| old < new),
            Op::FPTrunc => floats.is_some_and(|(old, new)| old > new),
            Op::FPExt => floats.is_some_and(|(old, new)| old < new),
            Op::FPToUI | Op::FPToSI => from.is_floating() && to.int_width().is_some(),
            Op::UIToFP | Op::SIToFP => from.int_width().is_some() && to.is_floating(),
            Op::PtrToInt | Op::PtrToAddr => {
                from.address_space().is_some() && to.int_width().is_some()
            }
            Op::IntToPtr => from.int_width().is_some() && to.address_space().is_some(),
            _ => spaces.is_some_and(|(old, new)| old != new),
        }
    }
}

fn check_call(function: &Function, call: Value) -> Result<(), String> {
    let given = || function.call_arguments(call).iter().map(|&argument| function.ty(argument));
    let written = function.call(call).and_then(|data| function.module.types.get(data.signature?));
    if let Some(Compound::Function { parameters, variadic, .. }) = written {
        let compared = if *variadic { parameters.len() } else { usize::MAX };
        if !given().take(compared).eq(parameters.iter().copied()) {
            return Err("the arguments do not fit the function type of this call".to_owned());
        }
    }
    check_fast_math(function, call)
}

fn is_valid_shuffle(function: &Function, shuffle: Value) -> bool {
    let [left, right, mask] = [0, 1, 2].map(|index| function.operand(shuffle, index));
    let source = function.ty(left);
    let mask_type = function.ty(mask);
    let is_within = |&lane: &Value| {
        function.as_int(lane).is_none_or(|index| index.unsigned() < 2 * u128::from(source.lanes()))
    };
    source.is_vector()
        && source == function.ty(right)
        && mask_type.is_vector()
        && mask_type.scalar() == Type::I32
        && mask_type.is_scalable() == source.is_scalable()
        && function.is_constant(mask)
        && is_within(&mask)
        && function.operands(mask).iter().all(is_within)
}

fn indexed_type(function: &Function, instruction: Value) -> Option<Type> {
    let Detail::Indices(indices) = function.detail(instruction) else { return None };
    let aggregate = function.ty(function.operand(instruction, 0));
    indices.iter().try_fold(aggregate, |ty, &index| function.module.member(ty, index.into()))
}

fn is_valid_address(function: &Function, address: Value) -> bool {
    let (Detail::Source(source), [base, indices @ ..]) =
        (function.detail(address), function.operands(address))
    else {
        return false;
    };
    let step = |ty: Type, &index: &Value| match function.module.resolve(ty) {
        Some(Compound::Array { element, .. }) => Some(*element),
        Some(_) => function.module.member(ty, function.as_int(index)?.unsigned() as u64),
        None => ty.is_vector().then(|| ty.scalar()),
    };
    let fits = |&index: &Value| {
        let ty = function.ty(index);
        ty.int_width().is_some() && (!ty.is_vector() || ty.has_shape_of(function.ty(address)))
    };
    function.ty(*base).address_space().is_some()
        && indices.iter().all(fits)
        && indices.iter().skip(1).try_fold(*source, step).is_some()
}

fn is_valid_switch(function: &Function, operands: &[Value]) -> bool {
    let ty = function.ty(operands[0]);
    let mut cases: Vec<Value> = operands.iter().copied().skip(2).step_by(2).collect();
    cases.sort_unstable();
    ty.int_width().is_some()
        && !ty.is_vector()
        && cases.iter().all(|&case| function.is_constant(case) && function.ty(case) == ty)
        && cases.windows(2).all(|pair| pair[0] != pair[1])
}
