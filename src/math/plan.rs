//! One call's expansion: worked out from what is known about its arguments, and later put in place.

use std::rc::Rc;

use super::far::Mending;
use super::formula::{Formula, Setting};
use super::functions::{self, Expansion};
use super::interval::Interval;
use super::numerics::Wide;
use crate::analysis::{Analysis, LoopId};
use crate::float::{Class, FastMath, Float, MathFn};
use crate::ir::{Builder, Detail, Function, Instruction, Op, Type, Value};
use crate::library::Environment;
use crate::simplify::dce::erase_if_dead;
use crate::target::Processor;

/// What the target and the user allow for one call.
#[derive(Clone, Copy)]
pub struct Request {
    pub call: Value,
    pub function: MathFn,
    pub max_ulp: f64,
    /// Whether the other of `sin` and `cos` is taken of what looks like the same angle. Both then
    /// expand as `sincos`, and LLVM merges what they share.
    pub is_paired: bool,
}

#[derive(Clone)]
pub struct Plan {
    pub call: Value,
    pub ty: Type,
    pub innermost: Option<LoopId>,
    /// A variable that gathers the evidence of far angles, if the loop can run again.
    pub far_evidence: Option<Value>,
    /// The operands that lead from the first argument to the formula's first input.
    absorbed: Vec<usize>,
    formula: Rc<Formula>,
    results: Vec<Outcome>,
}

/// One result, as nodes of the formula.
#[derive(Clone, Copy)]
struct Outcome {
    value: usize,
    far: Option<(usize, Mending)>,
}

impl Plan {
    pub fn new(
        function: &Function,
        analysis: &Analysis,
        processor: Processor,
        request: Request,
    ) -> Plan {
        let Request { call, function: math, max_ulp, is_paired } = request;
        let (arguments, flags) = (function.call_arguments(call), function.fast_math(call));
        let ty = function.ty(arguments[0]);
        let format = ty.format().expect("a float argument");
        let mut absorbed = Vec::new();
        let rate = functions::binary_rate(math)
            .map(|rate| absorb_factors(function, call, rate, &mut absorbed));
        let facts = inputs(function, call, &absorbed)
            .map(|input| analysis.facts(function, input, call).under(flags).tightened(format));
        let flushes = analysis.environment.denormals(format).input.flushes();
        let formula = Formula::new(Setting {
            format,
            has_fma: processor.has_fma(format),
            meets_subnormals: facts[0].may_be(Class::SUBNORMAL) && !flushes,
            results: Class::ruled_out_by(flags).complement(),
            signed_zeros: !flags.contains(FastMath::NSZ),
            max_ulp,
        });

        let [x, y] = [0, 1].map(|index| formula.input(index, Interval::from(facts[index])));
        let parts: &[MathFn] =
            if math == MathFn::Sincos { &[MathFn::Sin, MathFn::Cos] } else { &[math] };
        let expansions = match rate {
            Some(rate) => vec![functions::exp2_of_multiple(x, rate).into()],
            None if is_paired => {
                vec![functions::expand(MathFn::Sincos, x, y)[usize::from(math == MathFn::Cos)]]
            }
            None => functions::expand(math, x, y),
        };
        let (limit, vector_bits) =
            (functions::near_limit(&formula), processor.vector_bits().max(128));
        let outcome = |(expansion, &function): (&Expansion, _)| Outcome {
            value: expansion.value.id(),
            far: expansion
                .witness
                .map(|witness| (witness.id(), Mending { function, format, limit, vector_bits })),
        };
        let results = expansions.iter().zip(parts).map(outcome).collect();
        Plan {
            call,
            absorbed,
            ty,
            innermost: None,
            far_evidence: None,
            formula: Rc::new(formula),
            results,
        }
    }

    pub fn bound(&self) -> f64 {
        self.formula.bound()
    }

    pub fn operations(&self) -> usize {
        self.formula.operations(&self.results.iter().map(|result| result.value).collect::<Vec<_>>())
    }

    pub fn may_meet_far_angles(&self) -> bool {
        self.results.iter().any(|result| result.far.is_some())
    }

    /// The bits of the evidence that tell of a far angle.
    pub fn far_bits(&self) -> i64 {
        functions::far_bits(&self.formula)
    }

    pub fn carry_out(function: &mut Function, environment: &Environment, plans: Vec<Plan>) {
        let mut perhaps_dead = Vec::new();
        for plan in plans {
            perhaps_dead.extend(function.call_arguments(plan.call));
            plan.replace_call(function);
        }
        erase_if_dead(function, environment, perhaps_dead);
    }

    fn replace_call(&self, function: &mut Function) {
        let inputs = inputs(function, self.call, &self.absorbed);
        let mut builder = Builder::before(function, self.call);
        let mut wanted: Vec<usize> = self.results.iter().map(|result| result.value).collect();
        wanted.extend(self.far_evidence.and(self.results[0].far).map(|(witness, _)| witness));
        let mut values = self.formula.emit(&mut builder, self.ty, inputs, &wanted);
        if let Some(variable) = self.far_evidence {
            super::far::retry::record(&mut builder, variable, values.pop().expect("the witness"));
        } else {
            for (value, result) in values.iter_mut().zip(&self.results) {
                *value = result
                    .far
                    .map_or(*value, |(_, mending)| mending.call(&mut builder, *value, inputs[0]));
            }
        }
        match (&values[..], builder.ty(self.call)) {
            (&[value], _) => function.replace(self.call, value),
            (_, Type::VOID) => {
                let pointers = builder.call_arguments(self.call)[1..].to_vec();
                for (value, pointer) in values.into_iter().zip(pointers) {
                    builder.store(value, pointer, 0);
                }
                function.erase(self.call);
            }
            (_, pair) => {
                let mut aggregate = builder.poison(pair);
                for (index, value) in (0..).zip(values) {
                    let insert = Instruction::with_detail(
                        Op::InsertValue,
                        pair,
                        Detail::Indices(smallvec::smallvec![index]),
                    );
                    aggregate = builder.build(insert, &[aggregate, value]);
                }
                function.replace(self.call, aggregate);
            }
        }
    }
}

/// Found from the call each time, since other plans replace values and copy loops.
fn inputs(function: &Function, call: Value, absorbed: &[usize]) -> [Value; 2] {
    let arguments = function.call_arguments(call);
    let x = absorbed.iter().fold(arguments[0], |outer, &index| function.operand(outer, index));
    [x, arguments.get(1).copied().filter(|&y| function.ty(y).is_floating()).unwrap_or(x)]
}

/// The `k` for which the exponential `call` is `2^(k x)`, and in `path` the way to `x`. It takes in
/// negations, and constant factors where the flags allow it to skip their rounding.
fn absorb_factors(function: &Function, call: Value, mut rate: Wide, path: &mut Vec<usize>) -> Wide {
    const MOST_FACTORS: usize = 4;
    let mut x = function.call_arguments(call)[0];
    while path.len() < MOST_FACTORS && function.block_of(x) == function.block_of(call) {
        let may_regroup =
            (function.fast_math(call) & function.fast_math(x)).contains(FastMath::REASSOC);
        let constant = |index| {
            function.as_float(function.operand(x, index)).map(Float::to_f64).filter(|_| may_regroup)
        };
        let absorbed = match function.op(x) {
            Op::FNeg => Some((0, rate.times(-1.0))),
            Op::FMul => (0..2).find_map(|index| Some((index, rate.times(constant(1 - index)?)))),
            Op::FDiv => constant(1).map(|divisor| (0, rate.over(divisor))),
            _ => None,
        };
        // Beyond this, the rate's tail or the clamps on `x` would leave the format.
        let Some((index, absorbed)) =
            absorbed.filter(|(_, rate)| (1e-20..1e20).contains(&rate.high.abs()))
        else {
            break;
        };
        path.push(index);
        (x, rate) = (function.operand(x, index), absorbed);
    }
    rate
}
