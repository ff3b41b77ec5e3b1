//! Makes a [`Trace`] by running each instruction once, through small calls and through memory.
//!
//! It guesses: a load sees the last store to the same address, whatever lies between. A wrong guess
//! can only protect too much or too little, because the guard rewrites nothing.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::exact::Exact;
use super::program::{Body, Program};
use super::trace::{Id, Kind, Trace};
use crate::float::{Class, Format, MathFn};
use crate::ir::{Compound, Constant, Detail, Function, Op, Type, Value};

/// The largest callees that are entered, with and without floating-point code of their own.
const LARGEST_CALLEE: [usize; 2] = [400, 60];
/// The instructions that one call of the traced function may take, callees included.
const FUEL: usize = 1500;
const DEEPEST: usize = 8;
/// No call is entered once a trace is this long.
const LONGEST_TRACE: usize = 1 << 21;
/// Memory is followed in units of this many bytes, and structs up to this many units.
const WORD: u64 = 4;
const MOST_WORDS: u64 = 32;

pub fn trace<'m>(program: &Program<'_, 'm>, body: &Body<'m>) -> Trace {
    let (trace, memory, doubles, inputs) = Default::default();
    let mut tracer = Tracer { program, trace, memory, doubles, inputs, fuel: 0 };
    tracer.run(body, &[], 0);
    let Tracer { mut trace, memory, inputs, .. } = tracer;
    let carried = |(address, input)| Some((input, *memory.get(&address)?));
    trace.carried.extend(inputs.into_iter().filter_map(carried));
    trace
}

struct Tracer<'p, 'm> {
    program: &'p Program<'p, 'm>,
    trace: Trace,
    memory: FxHashMap<Exact, Id>,
    /// The addresses at which a double was stored last.
    doubles: FxHashSet<Exact>,
    /// What addresses held before anything was computed into them.
    inputs: Vec<(Exact, Id)>,
    fuel: usize,
}

/// One execution of a function.
struct Frame<'b, 'm> {
    body: &'b Body<'m>,
    values: Vec<Option<Id>>,
    depth: usize,
}

impl<'m> Tracer<'_, 'm> {
    fn run(&mut self, body: &Body<'m>, arguments: &[Id], depth: usize) -> Option<Id> {
        let function = &body.function;
        let mut frame = Frame { body, values: vec![None; function.value_count()], depth };
        for (parameter, &argument) in function.arguments().iter().zip(arguments) {
            frame.values[parameter.index()] = Some(argument);
        }
        let (mut result, mut loop_phis) = (None, Vec::new());
        for at in body.order.iter().flat_map(|&block| function.instructions(block)) {
            let is_ahead = |value: Value| {
                function.block_of(value).is_some() && frame.values[value.index()].is_none()
            };
            let id = match (function.op(at), function.operands(at)) {
                (Op::Ret, &[value]) => *result.insert(self.value(&mut frame, value)),
                (Op::Phi, _) if let Some(next) = incoming(function, at).find(|&v| is_ahead(v)) => {
                    loop_phis.push_mut((self.trace.unknown(), next)).0
                }
                _ => self.instruction(&mut frame, at).unwrap_or_else(|| self.trace.unknown()),
            };
            frame.values[at.index()] = Some(id);
        }
        let carried = |(phi, next): (Id, Value)| Some((phi, frame.values[next.index()]?));
        self.trace.carried.extend(loop_phis.into_iter().filter_map(carried));
        result
    }

    fn value(&mut self, frame: &mut Frame<'_, 'm>, value: Value) -> Id {
        if let Some(id) = frame.values[value.index()] {
            return id;
        }
        let function = &frame.body.function;
        let id = match function.constant(value) {
            // Each use of a zero is its own input: sums that start alike are not one sum.
            _ if let Some(number) = function.as_float(value) => return self.trace.number(number),
            _ if let Some(n) = function.as_int(value) => {
                self.trace.leaf(Exact::integer(n.signed()))
            }
            Some(Constant::Global(id)) => self.trace.leaf(Exact::unknown(id)),
            Some(Constant::Vector) => self.value(frame, function.operand(value, 0)),
            Some(Constant::Gep { source, .. }) => {
                self.address(frame, source, value).unwrap_or_else(|| self.trace.unknown())
            }
            _ => self.trace.unknown(),
        };
        *frame.values[value.index()].insert(id)
    }

    fn exact(&mut self, frame: &mut Frame<'_, 'm>, value: Value) -> Exact {
        let id = self.value(frame, value);
        self.trace.nodes[id].exact
    }

    /// `None` for a result that is like no other.
    fn instruction(&mut self, frame: &mut Frame<'_, 'm>, at: Value) -> Option<Id> {
        let function = &frame.body.function;
        let (op, ty, operands) = (function.op(at), function.ty(at), function.operands(at));
        let kind = match op {
            Op::FNeg => Kind::Neg,
            Op::FAdd => Kind::Add,
            Op::FSub => Kind::Sub,
            Op::FMul => Kind::Mul,
            Op::FDiv => Kind::Div,
            Op::FCmp => Kind::Compare,
            Op::FPExt | Op::FPTrunc => Kind::Convert,
            Op::Phi => return self.choice(frame, incoming(function, at)),
            Op::Select => return self.choice(frame, operands[1..].iter().copied()),
            Op::Call | Op::Invoke => return self.call(frame, at),
            Op::Load => {
                let address = self.exact(frame, operands[0]);
                return Some(self.load(address, ty));
            }
            Op::Store => {
                let (stored, address) =
                    (self.value(frame, operands[0]), self.exact(frame, operands[1]));
                self.store(address, function.ty(operands[0]), stored);
                return Some(stored);
            }
            _ => return self.plumbing(frame, at),
        };
        let operands: SmallVec<[Id; 2]> = operands.iter().map(|&v| self.value(frame, v)).collect();
        Some(self.trace.operation(kind, &operands, Some((frame.body.id, at))))
    }

    fn choice(
        &mut self,
        frame: &mut Frame<'_, 'm>,
        mut arms: impl Iterator<Item = Value>,
    ) -> Option<Id> {
        let function = &frame.body.function;
        let arm = self.value(frame, arms.find(|&arm| !function.is_constant(arm))?);
        let is_struct = self.trace.nodes[arm].kind == Kind::Words;
        Some(if is_struct { arm } else { self.trace.operation(Kind::Choice, &[arm], None) })
    }

    /// Addresses, integers, and moving values about.
    fn plumbing(&mut self, frame: &mut Frame<'_, 'm>, at: Value) -> Option<Id> {
        let function = &frame.body.function;
        let (op, operands) = (function.op(at), function.operands(at));
        let exact = match (op, function.detail(at)) {
            (Op::GetElementPtr, &Detail::Source(source)) => return self.address(frame, source, at),
            (Op::ExtractValue | Op::InsertValue, Detail::Indices(path)) => {
                return self.member(frame, at, path);
            }
            (Op::SExt | Op::ZExt | Op::BitCast | Op::AddrSpaceCast | Op::Freeze, _) => {
                return Some(self.value(frame, operands[0]));
            }
            (Op::InsertElement, _) if function.is_undefined(operands[0]) => {
                return Some(self.value(frame, operands[1]));
            }
            (Op::And, _) if clears_fraction(function, operands[1]) => {
                let whole = self.value(frame, operands[0]);
                return Some(self.trace.operation(Kind::Convert, &[whole], None));
            }
            (Op::Add, _) => self.exact(frame, operands[0]) + self.exact(frame, operands[1]),
            (Op::Sub, _) => self.exact(frame, operands[0]) - self.exact(frame, operands[1]),
            (Op::Mul, _) => self.exact(frame, operands[0]) * self.exact(frame, operands[1]),
            // The first lane stands for a vector, so this serves splats.
            (Op::ShuffleVector, _) if function.shuffle_mask(at)?.iter().all(|&l| l == Some(0)) => {
                return Some(self.value(frame, operands[0]));
            }
            (_, Detail::None) if op.is_arithmetic() => {
                let values: SmallVec<[_; 3]> =
                    operands.iter().map(|&v| self.exact(frame, v)).collect();
                Exact::unknown((op, values))
            }
            _ => return None,
        };
        Some(self.trace.leaf(exact))
    }

    fn call(&mut self, frame: &mut Frame<'_, 'm>, call: Value) -> Option<Id> {
        let (function, site) = (&frame.body.function, Some((frame.body.id, call)));
        let passed = function.call_arguments(call);
        let arguments: SmallVec<[Id; 4]> = passed.iter().map(|&v| self.value(frame, v)).collect();
        match (self.program.math(function, call), &arguments[..]) {
            (Some(MathFn::Fma | MathFn::Fmuladd), &[left, right, addend]) => {
                let product = self.trace.operation(Kind::Mul, &[left, right], site);
                Some(self.trace.operation(Kind::Add, &[product, addend], site))
            }
            (Some(math), _) => Some(self.trace.operation(Kind::Math(math), &arguments, site)),
            (_, &[to, from, ..]) if is_copy(function, call) => {
                let [to, from] = [to, from].map(|id| self.trace.nodes[id].exact);
                let bytes = function.as_int(*passed.get(2)?)?.unsigned();
                let words = self.load_words(from, bytes.try_into().ok()?)?;
                self.store_words(to, words);
                None
            }
            _ => {
                let callee = self.program.callee(function, call)?;
                if frame.depth == 0 {
                    self.fuel = if self.trace.nodes.len() < LONGEST_TRACE { FUEL } else { 0 };
                }
                let is_small = callee.size <= LARGEST_CALLEE[usize::from(!callee.has_floats)];
                let fuel = self.fuel.checked_sub(callee.size);
                self.fuel = fuel.filter(|_| is_small && frame.depth < DEEPEST)?;
                self.run(&callee, &arguments, frame.depth + 1)
            }
        }
    }
}

/// Memory and aggregates.
impl<'m> Tracer<'_, 'm> {
    fn address(&mut self, frame: &mut Frame<'_, 'm>, source: Type, gep: Value) -> Option<Id> {
        let (function, module) = (&frame.body.function, self.program.module);
        let (&base, indices) = function.operands(gep).split_first()?;
        let (mut address, mut ty) = (self.exact(frame, base), source);
        for (position, &index) in indices.iter().enumerate() {
            if position > 0 && matches!(module.resolve(ty), Some(Compound::Struct { .. })) {
                let (offset, member) =
                    self.offset(ty, function.as_int(index)?.unsigned() as u32)?;
                (address, ty) = (address + Exact::integer(offset.into()), member);
            } else {
                if position > 0 {
                    ty = module.member(ty, 0).unwrap_or(ty.scalar());
                }
                let stride = Exact::integer(module.size_of(ty)?.into());
                address = address + stride * self.exact(frame, index);
            }
        }
        Some(self.trace.leaf(address))
    }

    /// Where a member starts, and its type.
    fn offset(&self, aggregate: Type, index: u32) -> Option<(u64, Type)> {
        let module = self.program.module;
        let member = module.member(aggregate, index.into())?;
        let in_array = || module.size_of(member)?.checked_mul(index.into());
        Some((module.field_offset(aggregate, index as usize).or_else(in_array)?, member))
    }

    /// `extractvalue` and `insertvalue`, by way of a temporary.
    fn member(&mut self, frame: &mut Frame<'_, 'm>, at: Value, path: &[u32]) -> Option<Id> {
        let function = &frame.body.function;
        let whole = function.ty(function.operand(at, 0));
        let temporary = Exact::unknown(("temporary", self.trace.nodes.len()));
        let (mut address, mut ty) = (temporary, whole);
        for &index in path {
            let (offset, member) = self.offset(ty, index)?;
            (address, ty) = (address + Exact::integer(offset.into()), member);
        }
        let aggregate = self.value(frame, function.operand(at, 0));
        self.store(temporary, whole, aggregate);
        let Some(&inserted) = function.operands(at).get(1) else {
            return Some(self.load(address, ty));
        };
        let inserted = self.value(frame, inserted);
        self.store(address, ty, inserted);
        Some(self.load(temporary, whole))
    }

    fn word(&mut self, address: Exact) -> Id {
        let input = || self.inputs.push_mut((address, self.trace.unknown())).1;
        *self.memory.entry(address).or_insert_with(input)
    }

    fn load_words(&mut self, address: Exact, bytes: u64) -> Option<Id> {
        let count = Some(bytes / WORD).filter(|count| (1..=MOST_WORDS).contains(count))?;
        let words: Vec<_> = (0..count).map(|index| self.word(word_at(address, index))).collect();
        Some(self.trace.operation(Kind::Words, &words, None))
    }

    fn load(&mut self, address: Exact, ty: Type) -> Id {
        let module = self.program.module;
        let has_parts = ty.is_vector() || module.resolve(ty).is_some();
        let words = module.size_of(ty).filter(|_| has_parts);
        words
            .and_then(|bytes| self.load_words(address, bytes))
            .unwrap_or_else(|| self.word(address))
    }

    fn store_words(&mut self, address: Exact, words: Id) {
        for (index, &word) in (0..).zip(&self.trace.nodes[words].operands) {
            self.memory.insert(word_at(address, index), word);
        }
    }

    fn store(&mut self, address: Exact, ty: Type, stored: Id) {
        let held_double = if ty == Type::DOUBLE {
            !self.doubles.insert(address)
        } else {
            self.doubles.remove(&address)
        };
        match self.trace.nodes[stored].kind {
            // The low word of a double is being cleared, which rounds it.
            _ if held_double
                && ty == Type::I32
                && self.trace.nodes[stored].exact == Exact::ZERO =>
            {
                let whole = self.word(address);
                self.memory.insert(address, self.trace.operation(Kind::Convert, &[whole], None));
            }
            // Read as a float, it would seem to have cancelled.
            Kind::Leaf if self.trace.nodes[stored].exact == Exact::ZERO => {
                self.memory.remove(&address);
            }
            Kind::Words => self.store_words(address, stored),
            // Most likely a sum that a loop is about to change.
            Kind::Constant(value) if value.is(Class::ZERO) => drop(self.memory.remove(&address)),
            _ => {
                self.memory.insert(address, stored);
                let bytes = self.program.module.size_of(ty).filter(|_| ty.is_vector());
                for index in 1..(bytes.unwrap_or(0) / WORD).min(MOST_WORDS) {
                    self.memory.remove(&word_at(address, index));
                }
            }
        }
    }
}

/// Whether `mask` keeps only the leading bits of a float or a double, and so rounds it.
fn clears_fraction(function: &Function, mask: Value) -> bool {
    const FEWEST_CLEARED: u32 = 8;
    function.as_int(mask).is_some_and(|mask| {
        let format = if mask.width() == 32 { Format::Single } else { Format::Double };
        let cleared = mask.signed().trailing_zeros();
        (FEWEST_CLEARED..format.precision()).contains(&cleared) && mask.signed() >> cleared == -1
    })
}

fn word_at(address: Exact, index: u64) -> Exact {
    address + Exact::integer((index * WORD).into())
}

fn incoming(function: &Function, phi: Value) -> impl Iterator<Item = Value> {
    function.incoming(phi).map(|(value, _)| value)
}

/// Whether `call` copies memory from its second argument to its first.
fn is_copy(function: &Function, call: Value) -> bool {
    function.callee_name(call).is_some_and(|name| {
        let name = name.trim_start_matches("llvm.").trim_start_matches('_');
        name.starts_with("memcpy") || name.starts_with("memmove")
    })
}
