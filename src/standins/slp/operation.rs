//! What the lanes of a bundle compute, and which of their operands go together.

use super::is_lane_type;
use crate::analysis::Access;
use crate::float::{FastMath, Shape};
use crate::ir::{Detail, Function, Intrinsic, Op, Type, Value};
use crate::library::{Environment, MathCall, Spelling, Style};

/// How far operands are followed to decide which are alike.
const LOOK_AHEAD: u32 = 2;

/// An operation that has a vector form.
#[derive(Clone, Copy)]
pub struct Lanewise {
    /// The first lane that performs it.
    pub model: Value,
    pub callee: Option<Callee>,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Math(MathCall),
    /// One on integers.
    Intrinsic(Intrinsic),
}

impl Lanewise {
    pub fn of(
        function: &Function,
        environment: &Environment,
        model: Value,
        width: u32,
    ) -> Option<Lanewise> {
        let op = function.op(model);
        let ty = function.ty(model);
        let callee = match op {
            Op::Call => Some(Callee::of(function, environment, model, width)?),
            Op::FNeg | Op::Freeze | Op::Select | Op::ICmp | Op::FCmp => None,
            _ if op.is_binary() || op.is_cast() => None,
            _ => return None,
        };
        let operation = Lanewise { model, callee };
        let mut inputs = operation.inputs(function, model).iter();
        (is_lane_type(ty) && inputs.all(|&it| is_lane_type(function.ty(it)))).then_some(operation)
    }

    /// The operands of `lane` that become vectors.
    pub fn inputs<'f>(&self, function: &'f Function, lane: Value) -> &'f [Value] {
        match self.callee {
            None => function.operands(lane),
            Some(Callee::Math(_)) => function.call_arguments(lane),
            Some(Callee::Intrinsic(it)) => {
                &function.call_arguments(lane)[..it.lanewise_arguments()]
            }
        }
    }

    /// Whether `lane` performs this operation, and if so whether with its operands exchanged.
    pub fn matches(
        &self,
        function: &Function,
        environment: &Environment,
        lane: Value,
    ) -> Option<bool> {
        let types = |value| function.operands(value).iter().map(|&operand| function.ty(operand));
        if function.op(lane) != function.op(self.model) || !types(lane).eq(types(self.model)) {
            return None;
        }
        let is_same_call = || {
            function.callee(lane) == function.callee(self.model)
                && environment.replaceable_callee(function, lane).is_some()
        };
        match (self.callee, function.detail(self.model), function.detail(lane)) {
            (Some(Callee::Math(math)), ..) => {
                (environment.math_call(function, lane) == Some(math)).then_some(false)
            }
            (Some(Callee::Intrinsic(intrinsic)), ..) => {
                let fixed = |call| &function.call_arguments(call)[intrinsic.lanewise_arguments()..];
                (is_same_call() && fixed(lane) == fixed(self.model)).then_some(false)
            }
            (_, wanted, found) if wanted == found => Some(false),
            (_, Detail::IntPredicate(wanted), Detail::IntPredicate(found)) => {
                (found.swapped() == *wanted).then_some(true)
            }
            (_, Detail::FloatPredicate(wanted), Detail::FloatPredicate(found)) => {
                (found.swapped() == *wanted).then_some(true)
            }
            _ => None,
        }
    }

    /// Whether both can be computed for every lane from the same operands, to be blended.
    pub fn alternates_with(&self, function: &Function, other: &Lanewise) -> bool {
        let [first, second] = [self.model, other.model];
        let kind = |op: Op| {
            let is_safe = op.is_binary() && !op.is_int_division() && op != Op::FRem;
            (is_safe, op.is_cast(), matches!(op, Op::ICmp | Op::FCmp))
        };
        kind(function.op(first)) == kind(function.op(second))
            && kind(function.op(first)) != (false, false, false)
            && function.ty(function.operand(first, 0)) == function.ty(function.operand(second, 0))
    }

    /// The second operand with which it hands on the first. No float operation does, for all bits.
    pub fn identity(&self, function: &Function) -> Option<i128> {
        match function.op(self.model) {
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr => Some(0),
            Op::Mul if function.ty(self.model) != Type::BOOL => Some(1),
            Op::And => Some(-1),
            _ => None,
        }
    }

    /// Whether its first two inputs can be exchanged.
    pub fn commutes(&self, function: &Function) -> bool {
        match (self.callee, function.detail(self.model)) {
            (Some(Callee::Math(math)), _) => math.function.commutes(),
            (Some(Callee::Intrinsic(intrinsic)), _) => intrinsic.commutes(),
            (_, Detail::IntPredicate(test)) => test.swapped() == *test,
            (_, Detail::FloatPredicate(test)) => test.swapped() == *test,
            _ => function.op(self.model).commutes(),
        }
    }
}

impl Callee {
    fn of(
        function: &Function,
        environment: &Environment,
        call: Value,
        width: u32,
    ) -> Option<Callee> {
        let ty = function.ty(call);
        let arguments = function.call_arguments(call);
        let Some(math) = environment.math_call(function, call) else {
            let intrinsic = function.intrinsic(call).filter(|it| it.lanewise_arguments() > 0)?;
            environment.replaceable_callee(function, call)?;
            return (!function.involves_floats(call)).then_some(Callee::Intrinsic(intrinsic));
        };
        let is_plain =
            matches!(math.function.shape(), Shape::Unary | Shape::Binary | Shape::Ternary);
        let exists = || {
            let types = vec![ty.vector(width); arguments.len()];
            let style = Style::like(function, call, math);
            let spelling = environment.spelling_for(function, math.function, &types, style);
            spelling == Some(Spelling::Intrinsic)
                || spelling.is_some() && matches!(width, 2 | 3 | 4 | 8 | 16)
        };
        (is_plain && !math.sets_errno && (math.spelling == Spelling::Intrinsic || exists()))
            .then_some(Callee::Math(math))
    }
}

pub fn common_flags(function: &Function, lanes: &[Value]) -> FastMath {
    lanes.iter().fold(FastMath::all(), |flags, &lane| flags & function.fast_math(lane))
}

/// How well `second` suits the lane after `first`.
pub fn likeness(function: &Function, first: Value, second: Value) -> u32 {
    likeness_within(function, first, second, LOOK_AHEAD)
}

fn likeness_within(function: &Function, first: Value, second: Value, depth: u32) -> u32 {
    let op = function.op(first);
    let inputs = [first, second].map(|it| function.operands(it));
    let deeper =
        |a: usize, b: usize| likeness_within(function, inputs[0][a], inputs[1][b], depth - 1);
    match op {
        _ if first == second => 3,
        _ if op != function.op(second) => {
            u32::from(op.is_binary() && function.op(second).is_binary())
        }
        Op::Load => {
            let accesses = Access::of(function, first).zip(Access::of(function, second));
            let distance =
                accesses.and_then(|(a, b)| Some((a.address.distance_to(&b.address)?, a.size)));
            distance.map_or(1, |(bytes, size)| if bytes == size as i64 { 6 } else { 3 })
        }
        Op::ExtractElement if inputs[0][0] == inputs[1][0] => {
            let [a, b] = inputs.map(|it| function.as_int(it[1]).map(|index| index.unsigned()));
            if a.map(|a| a.wrapping_add(1)) == b { 6 } else { 4 }
        }
        _ if depth > 0 && op.is_cast() => 2 + deeper(0, 0),
        _ if depth > 0 && op.is_binary() => {
            let crossed = if op.commutes() { deeper(0, 1) + deeper(1, 0) } else { 0 };
            2 + crossed.max(deeper(0, 0) + deeper(1, 1))
        }
        Op::Argument => 0,
        _ => 2,
    }
}
