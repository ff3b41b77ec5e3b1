//! Turns a form's result into instructions: typed, priced and checked before any is made.

use smallvec::SmallVec;

use super::matcher::{Match, Matched, Rewriter};
use super::rule::{Expr, Form, Literal, Rule};
use super::{inherited_facts, rounds};
use crate::analysis::fold::Folder;
use crate::float::{Class, FastMath, MathFn, Shape};
use crate::ir::{Builder, Op, Operation, Type, Value};
use crate::library::{Environment, Spelling, Style};
use crate::remark::Effect;
use crate::target::Arch;

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Value(Value),
    Step(usize),
}

#[derive(PartialEq)]
struct Step {
    head: Operation,
    ty: Type,
    operands: SmallVec<[Source; 3]>,
}

#[derive(Default)]
struct Steps {
    /// Each after its operands.
    list: Vec<Step>,
    /// Folding a constant rounded, or raised some other exception.
    is_inexact: bool,
    /// A call was folded that would have set `errno`.
    has_failed: bool,
}

pub(super) struct Plan {
    steps: Vec<Step>,
    result: Source,
    keeps_errno: bool,
    /// Whether it costs less than what it replaces, and not merely the same.
    pub saves: bool,
}

impl<'m> Rewriter<'_, 'm> {
    /// `None` if the result cannot be typed or spelled here, or costs more than what would die.
    pub(super) fn plan(&mut self, rule: &Rule, form: &Form, found: &Match) -> Option<Plan> {
        let mut steps = Steps::default();
        let ty = self.function.ty(found.root());
        let result = self.add_steps(form.result.as_ref()?, found, Some(ty), &mut steps)?;
        let mut plan =
            Plan { steps: steps.list, result, keeps_errno: rule.keeps_errno, saves: false };
        let style = self.style(found, &plan);
        if style.sets_errno && steps.has_failed {
            return None;
        }
        let can_spell = |step: &Step| {
            let spelling = match step.head {
                Operation::Math(math) => {
                    let source_type = |&operand: &Source| self.source_type(operand, &plan.steps);
                    let types: SmallVec<[Type; 3]> =
                        step.operands.iter().map(source_type).collect();
                    self.analysis.environment.spelling_for(self.function, math, &types, style)
                }
                _ => Some(Spelling::Intrinsic),
            };
            spelling.is_some_and(|spelling| {
                rule.effect() != Effect::Exact || self.rounds_as_before(step, spelling, found)
            })
        };
        let cost = plan.steps.iter().map(|step| step.head.weight()).sum::<u32>();
        let saving = self.dying_weight(found, &plan);
        // The outermost instruction may settle a zero's sign that `nsz` on an inner one leaves open,
        // and all uses of that inner one must see the same sign.
        let has_nsz = |value| self.function.fast_math(value).contains(FastMath::NSZ);
        let frees_a_sign = !has_nsz(found.root())
            && found.nodes.iter().any(|node| {
                has_nsz(node.value)
                    && (result == Source::Value(node.value)
                        || self.function.use_count(node.value) > 1)
            });
        let is_possible = !frees_a_sign
            && plan.steps.iter().all(can_spell)
            && result != Source::Value(found.root());
        plan.saves = cost < saving;
        (is_possible && (cost <= saving || rule.may_grow)).then_some(plan)
    }

    /// OpenCL rounds roots and quotients correctly only in `double`, and so does SPIR-V.
    fn rounds_as_before(&self, step: &Step, spelling: Spelling, found: &Match) -> bool {
        let is_loose = spelling.is_device_library()
            || self.analysis.environment.library.triple.arch == Arch::Spir;
        let is_same =
            |node: &Matched| node.head == step.head && self.function.ty(node.value) == step.ty;
        !is_loose
            || !matches!(step.head, Operation::Op(Op::FDiv) | Operation::Math(MathFn::Sqrt))
            || step.ty.scalar() == Type::DOUBLE
            || found.nodes.iter().any(is_same)
    }

    /// The type of C's `int`, which is what a back end passes an exponent as.
    fn exponent_type(&self, math: MathFn, result: Type) -> Type {
        let int = Type::int(self.analysis.environment.library.triple.int_bits());
        if math == MathFn::Powi { int } else { result.with_scalar(int) }
    }

    /// What the matched instructions cost that nothing would use afterwards.
    fn dying_weight(&self, found: &Match, plan: &Plan) -> u32 {
        let function = &*self.function;
        let is_reused = |value| {
            plan.steps
                .iter()
                .flat_map(|step| &step.operands)
                .chain([&plan.result])
                .any(|&source| source == Source::Value(value))
        };
        let mut dying = SmallVec::<[Value; 6]>::new();
        let mut weight = 0;
        for node in &found.nodes {
            let is_unused = || {
                !is_reused(node.value)
                    && function.users(node.value).all(|user| dying.contains(&user))
            };
            if dying.is_empty() || !dying.contains(&node.value) && is_unused() {
                dying.push(node.value);
                weight += node.head.weight();
            }
        }
        weight
    }

    fn style(&self, found: &Match, plan: &Plan) -> Style<'m> {
        let first_call = found
            .nodes
            .iter()
            .find_map(|node| Some(Style::like(self.function, node.value, node.call?)));
        let mut style = first_call.unwrap_or(Style::PURE);
        style.sets_errno &= plan.keeps_errno;
        style
    }

    fn source_type(&self, source: Source, steps: &[Step]) -> Type {
        match source {
            Source::Value(value) => self.function.ty(value),
            Source::Step(index) => steps[index].ty,
        }
    }

    /// The value of a name or of arithmetic on constants, and whether that arithmetic was exact.
    pub(super) fn evaluate(
        &mut self,
        expr: &Expr,
        found: &Match,
        expected: Option<Type>,
    ) -> Option<(Value, bool)> {
        let mut steps = Steps::default();
        match self.add_steps(expr, found, expected, &mut steps)? {
            Source::Value(value) => Some((value, !steps.is_inexact)),
            Source::Step(_) => None,
        }
    }

    /// The type that `expr` has by itself.
    pub(super) fn infer(&self, expr: &Expr, found: &Match) -> Option<Type> {
        let first_of =
            |operands: &[Expr]| operands.iter().find_map(|operand| self.infer(operand, found));
        match expr {
            Expr::Variable(index)
            | Expr::Constant(index)
            | Expr::Apply { like: Some(index), .. } => Some(self.function.ty(found.bound[*index]?)),
            Expr::Literal(_) => None,
            Expr::Apply { head, operands, .. } => match head {
                Operation::FCmp(_) | Operation::ICmp(_) => {
                    Some(first_of(operands)?.with_scalar(Type::BOOL))
                }
                Operation::Op(Op::Select) => first_of(&operands[1..]),
                Operation::Op(op) if op.is_cast() => None,
                Operation::Math(math) if math.shape() == Shape::Scaled => first_of(&operands[..1]),
                _ => first_of(operands),
            },
        }
    }

    fn add_steps(
        &mut self,
        expr: &Expr,
        found: &Match,
        expected: Option<Type>,
        steps: &mut Steps,
    ) -> Option<Source> {
        let ty = self
            .infer(expr, found)
            .or(expected)
            .filter(|&ty| expected.is_none_or(|expected| expected == ty))?;
        let (head, operands) = match expr {
            Expr::Variable(index) | Expr::Constant(index) => {
                return found.bound[*index].map(Source::Value);
            }
            Expr::Literal(literal) => return self.literal(*literal, ty).map(Source::Value),
            Expr::Apply { head, operands, .. } => (*head, operands),
        };
        let mut sources = SmallVec::<[Source; 3]>::new();
        for (index, operand) in operands.iter().enumerate() {
            let expected = match head {
                Operation::FCmp(_) | Operation::ICmp(_) => {
                    operands.iter().find_map(|operand| self.infer(operand, found))
                }
                Operation::Op(Op::Select) if index == 0 => None,
                Operation::Op(op) if op.is_cast() => None,
                Operation::Math(math) if index == 1 && math.shape() == Shape::Scaled => {
                    self.infer(operand, found).or(Some(self.exponent_type(math, ty)))
                }
                _ => Some(ty),
            };
            sources.push(self.add_steps(operand, found, expected, steps)?);
        }
        let types: SmallVec<[Type; 3]> =
            sources.iter().map(|&source| self.source_type(source, &steps.list)).collect();
        let is_resize = matches!(
            head,
            Operation::Op(Op::Trunc | Op::ZExt | Op::SExt | Op::FPExt | Op::FPTrunc | Op::BitCast)
        );
        if is_resize && types[0] == ty {
            return Some(sources[0]);
        }
        let is_valid = match head {
            Operation::Op(Op::Select) => {
                [Type::BOOL, ty.with_scalar(Type::BOOL)].contains(&types[0])
            }
            Operation::Op(op) if op.is_cast() => {
                types[0].has_shape_of(ty) && self.function.is_valid_cast(op, types[0], ty)
            }
            Operation::Math(math) if math.shape() == Shape::Scaled => {
                types[1] == self.exponent_type(math, ty)
            }
            _ => true,
        };
        if !is_valid {
            return None;
        }
        let constant = |source: &Source| match *source {
            Source::Value(value) if self.function.is_constant(value) => Some(value),
            _ => None,
        };
        if let Some(constants) =
            sources.iter().map(constant).collect::<Option<SmallVec<[Value; 3]>>>()
        {
            let mut folder = Folder::new(&self.analysis.environment);
            let folded = folder.fold(self.function, head, &constants, ty)?;
            steps.is_inexact |= !folder.status.is_empty();
            steps.has_failed |= matches!(head, Operation::Math(_)) && folder.has_failed();
            return Some(Source::Value(folded));
        }
        let step = Step { head, ty, operands: sources };
        Some(Source::Step(steps.list.iter().position(|known| *known == step).unwrap_or_else(
            || {
                steps.list.push(step);
                steps.list.len() - 1
            },
        )))
    }

    fn literal(&mut self, literal: Literal, ty: Type) -> Option<Value> {
        match literal {
            Literal::Zero => Some(self.function.zero(ty)),
            Literal::Float(number) => ty.format().map(|_| self.function.f64_constant(ty, number)),
            _ => Some(self.function.int_constant(
                ty,
                literal.integer(ty.int_width().filter(|&width| width <= 128)?)?.signed(),
            )),
        }
    }

    /// For each step, those of `nnan`, `ninf` and `nsz` that follow from the pattern's.
    fn step_facts(&self, found: &Match, plan: &Plan) -> SmallVec<[FastMath; 6]> {
        let function = &*self.function;
        let root = found.nodes[0];
        let mut known = SmallVec::<[FastMath; 6]>::from_elem(FastMath::FACTS, plan.steps.len());
        if let Source::Step(last) = plan.result {
            // `nsz` on `fabs` or `copysign`, say, does not free the sign of a zero result.
            let frees_zero = root.head != Operation::Math(MathFn::Fabs)
                && inherited_facts(root.head, FastMath::FACTS).contains(FastMath::NSZ);
            known[last] &= function.fast_math(root.value);
            known[last] &= if frees_zero { FastMath::all() } else { !FastMath::NSZ };
            known[last] &= if function.ty(root.value).is_floating() {
                FastMath::all()
            } else {
                FastMath::empty()
            };
        }
        for (index, step) in plan.steps.iter().enumerate().rev() {
            let own = inherited_facts(step.head, known[index]);
            let of_operand = |&source: &Source| match source {
                Source::Value(value) if function.is_constant(value) => {
                    let classes = self.facts(value, root.value).classes;
                    FastMath::FACTS
                        .iter()
                        .filter(|&flag| {
                            flag != FastMath::NSZ && !classes.intersects(Class::ruled_out_by(flag))
                        })
                        .collect()
                }
                Source::Value(value) => found.promised(function, value),
                Source::Step(_) => FastMath::empty(),
            };
            for &operand in &step.operands {
                if let Source::Step(operand) = operand {
                    known[operand] &= own;
                }
            }
            // These make no NaN or infinity of their own.
            let only_picks = matches!(
                step.head,
                Operation::FCmp(_)
                    | Operation::Math(
                        MathFn::Fmin | MathFn::Fmax | MathFn::Minimum | MathFn::Maximum
                    )
            );
            known[index] = own
                | step
                    .operands
                    .iter()
                    .filter(|_| only_picks)
                    .map(of_operand)
                    .reduce(FastMath::intersection)
                    .unwrap_or_default();
        }
        known
    }

    /// Behind the guard, a flag marks a liberty of a sum or of a math call. It passes only to
    /// another of the same kind, since it would mean something else on a division or a root.
    fn permissions(&self, step: &Step, found: &Match) -> FastMath {
        let shared = found.permissions(self.function);
        if !self.analysis.environment.library.keeps_bits {
            return shared;
        }
        let is_sum = |head| {
            matches!(head, Operation::Op(Op::FAdd | Op::FSub) | Operation::Math(MathFn::Fmuladd))
        };
        let is_call = |head| matches!(head, Operation::Math(math) if !math.is_exact());
        let is_alike =
            |head| is_sum(head) && is_sum(step.head) || is_call(head) && is_call(step.head);
        let alike = found.nodes.iter().filter(|node| is_alike(node.head));
        let marks =
            alike.map(|node| self.function.fast_math(node.value)).reduce(FastMath::intersection);
        shared & FastMath::CONTRACT | marks.unwrap_or_default() & (FastMath::AFN | FastMath::ARCP)
    }

    pub(super) fn build(&mut self, found: &Match, plan: &Plan) -> Option<Value> {
        let facts = self.step_facts(found, plan);
        let flags: SmallVec<[FastMath; 6]> = plan
            .steps
            .iter()
            .zip(facts)
            .map(|(step, facts)| facts | self.permissions(step, found))
            .collect();
        let style = self.style(found, plan);
        let rounding = found.nodes.iter().filter(|node| rounds(node.head)).map(|node| node.value);
        let accuracy = self.function.common_accuracy(rounding);
        let mut builder = Builder::before(self.function, found.root());
        // The error that one instruction may make cannot be given to each of several.
        builder.defaults.accuracy =
            accuracy.filter(|_| plan.steps.iter().filter(|step| rounds(step.head)).count() == 1);
        let mut made = SmallVec::<[Value; 6]>::new();
        let resolve = |source: Source, made: &[Value]| match source {
            Source::Value(value) => value,
            Source::Step(index) => made[index],
        };
        for (step, flags) in plan.steps.iter().zip(flags) {
            builder.defaults.fast_math = flags;
            let operands: SmallVec<[Value; 3]> =
                step.operands.iter().map(|&operand| resolve(operand, &made)).collect();
            made.push(step.head.emit(
                &mut builder,
                &self.analysis.environment,
                &operands,
                step.ty,
                style,
            )?);
        }
        Some(resolve(plan.result, &made))
    }
}

impl Operation {
    /// `None` for a math function that cannot be called here.
    pub fn emit<'m>(
        self,
        builder: &mut Builder<'_, 'm>,
        environment: &Environment,
        operands: &[Value],
        ty: Type,
        style: Style<'m>,
    ) -> Option<Value> {
        Some(match self {
            Operation::Math(math) => environment.emit(builder, math, operands, style)?,
            Operation::Intrinsic(intrinsic) => builder.call_intrinsic_as(intrinsic, ty, operands),
            Operation::FCmp(predicate) => builder.fcmp(predicate, operands[0], operands[1]),
            Operation::ICmp(predicate) => builder.icmp(predicate, operands[0], operands[1]),
            Operation::Op(op) => builder.build(crate::ir::Instruction::new(op, ty), operands),
        })
    }
}
