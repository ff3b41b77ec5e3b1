//! A module's functions, prepared once for many runs.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::smallvec;

use super::callee::Callee;
use super::instruction::element_address;
use super::memory::{Bytes, Leaf, leaves, put};
use super::scalar::{Address, Datum, Lanes, Object, Scalar};
use super::{Choices, Effects, Machine, Side, Stop, World};
use crate::float::{Class, Denormal, DenormalMode, FastMath, Format};
use crate::ir::{
    Attributes, Constant, Function, GlobalId, GlobalKind, Header, Integer, Module, Op, Type, Value,
    syntax,
};
use crate::text::{read_function, read_initializer};

type Lazy<T> = OnceLock<Result<T, Stop>>;

pub struct Program<'m> {
    pub module: &'m Module<'m>,
    routines: Vec<Lazy<Box<Routine<'m>>>>,
    /// Every global, with its bytes if it is a constant that has been read.
    globals: FxHashMap<Object, (GlobalId, Lazy<Bytes>)>,
}

pub struct Routine<'m> {
    pub function: Function<'m>,
    pub(super) parameters: Vec<Promise>,
    pub(super) result: Promise,
    /// What attributes such as `"no-nans-fp-math"` say of every instruction.
    pub(super) implied_flags: FastMath,
    denormal_modes: [DenormalMode; 2],
    facts: Vec<Fact>,
}

/// What is known of a value before any run.
enum Fact {
    None,
    Constant(Result<Lanes, Stop>),
    Instruction { lanes: Result<usize, Stop>, accuracy: u64, call: Option<Box<PreparedCall>> },
}

pub(super) struct PreparedCall {
    pub callee: Result<Callee, Stop>,
    pub arguments: Vec<Promise>,
    pub result: Promise,
}

/// What the attributes of a parameter or a result say of its value.
#[derive(Clone, Copy, Default)]
pub(super) struct Promise {
    excluded: Class,
    range: Option<(i128, i128)>,
    defined: bool,
}

impl Promise {
    fn new<'m>(
        module: &'m Module<'m>,
        places: impl IntoIterator<Item = Attributes<'m>>,
    ) -> Promise {
        let bounds = |text: &str| {
            let (low, high) = text.split_once(',')?;
            Some((low.split_whitespace().last()?.parse().ok()?, high.trim().parse().ok()?))
        };
        places.into_iter().fold(Promise::default(), |promise, attributes| Promise {
            excluded: promise.excluded | attributes.excluded_classes(),
            range: promise.range.or_else(|| bounds(attributes.get(module, "range")?)),
            defined: promise.defined || attributes.has(module, "noundef"),
        })
    }

    pub fn applied(&self, mut lanes: Lanes) -> Result<Lanes, Stop> {
        for lane in &mut lanes {
            let outside = |(x, (low, high)): (Integer, (i128, i128))| {
                let from_low = |value: i128| {
                    Integer::new(x.width(), value.wrapping_sub(low) as u128).unsigned()
                };
                from_low(x.signed()) >= from_low(high)
            };
            let may_break = matches!(lane.datum, Datum::Undef(_))
                && (self.range.is_some() || !self.excluded.is_empty());
            if may_break
                || lane.datum.may_be(self.excluded)
                || lane.datum.int().zip(self.range).is_some_and(outside)
            {
                lane.datum = Datum::Poison;
            }
            if self.defined && lane.datum == Datum::Poison {
                return Err(Stop::undefined(*lane, "poison where `noundef` is promised"));
            }
        }
        Ok(lanes)
    }
}

fn global_object(name: &str) -> Object {
    Object::Global(FxBuildHasher.hash_one(name))
}

impl<'m> Program<'m> {
    pub fn new(module: &'m Module<'m>) -> Program<'m> {
        let global = |id| (global_object(module.global(id).name), (id, OnceLock::new()));
        let routines = module.ids().map(|_| OnceLock::new()).collect();
        Program { module, routines, globals: module.ids().map(global).collect() }
    }

    pub fn routine(&self, id: GlobalId) -> Result<&Routine<'m>, Stop> {
        let prepared = self.routines[id.0 as usize].get_or_init(|| self.prepare(id).map(Box::new));
        prepared.as_deref().map_err(Stop::clone)
    }

    /// As [`Program::routine`], but not kept, so that a large module needs little memory.
    pub fn prepare(&self, id: GlobalId) -> Result<Routine<'m>, Stop> {
        let function = read_function(self.module, id)
            .map_err(|error| Stop::Unsupported(error.message().into()))?;
        Ok(Routine::new(function))
    }

    pub fn global_name(&self, object: Object) -> Option<&'m str> {
        Some(self.module.global(self.globals.get(&object)?.0).name)
    }

    /// The initializer of a global that nothing may change.
    pub(super) fn constant_bytes(&self, object: Object) -> Result<Option<&Bytes>, Stop> {
        let Some((id, bytes)) = self.globals.get(&object) else { return Ok(None) };
        let global = self.module.global(*id);
        let GlobalKind::Variable(variable) = &global.kind else { return Ok(None) };
        if !variable.is_constant || variable.initializer.is_none() || global.is_interposable() {
            return Ok(None);
        }
        let read = || {
            let unsupported = || Stop::Unsupported(format!("the initializer of @{}", global.name));
            let header = Header::new(Type::VOID, &[], Attributes::NONE);
            let mut function = Function::new(self.module, "", "", header);
            let value = read_initializer(&mut function, *id).ok_or_else(unsupported)?;
            let mut bytes = Bytes::default();
            for (leaf, scalar) in
                leaves(self.module, variable.ty)?.into_iter().zip(constant(&function, value)?)
            {
                put(&mut bytes, Address::of(object).plus(leaf.offset), leaf, scalar);
            }
            Ok(bytes)
        };
        bytes.get_or_init(read).as_ref().map(Some).map_err(Stop::clone)
    }

    /// What a caller would read after a run that had these effects.
    pub fn final_value(
        &self,
        effects: &Effects,
        side: Side,
        world: &mut World,
        address: Address,
        leaf: Leaf,
    ) -> Result<Scalar, Stop> {
        let mut choices = Choices::first_path();
        let mut machine = Machine::new(self, side, world, &mut choices);
        let places = (0..leaf.size.into()).map(|offset| address.plus(offset));
        machine
            .effects
            .stored
            .extend(places.filter_map(|place| Some((place, *effects.stored.get(&place)?))));
        let scalar = machine.load_leaf(address, leaf)?;
        // The bits of a NaN, read as another type, could have been others.
        Ok(if choices.advance() { Datum::Unknown.into() } else { scalar })
    }
}

impl<'m> Routine<'m> {
    fn new(function: Function<'m>) -> Routine<'m> {
        let module = function.module;
        let header = function.header();
        let implies = [
            ("\"no-nans-fp-math\"", FastMath::NNAN),
            ("\"no-infs-fp-math\"", FastMath::NINF),
            ("\"no-signed-zeros-fp-math\"", FastMath::NSZ),
        ];
        let implied =
            implies.into_iter().filter(|(name, _)| function.attribute(name) == Some("true"));
        let dynamic = DenormalMode { output: Denormal::Dynamic, input: Denormal::Dynamic };
        Routine {
            parameters: header
                .parameters
                .iter()
                .map(|parameter| Promise::new(module, [parameter.attributes]))
                .collect(),
            result: Promise::new(module, [header.result_attributes]),
            implied_flags: implied.map(|(_, flag)| flag).collect(),
            denormal_modes: [Format::Double, Format::Single]
                .map(|format| function.denormal_mode(format).unwrap_or(dynamic)),
            facts: function.values_since(0).map(|value| Fact::new(&function, value)).collect(),
            function,
        }
    }

    pub(super) fn denormal_mode(&self, format: Format) -> DenormalMode {
        self.denormal_modes[usize::from(format == Format::Single)]
    }

    pub(super) fn constant(&self, value: Value) -> Option<&Result<Lanes, Stop>> {
        if let Fact::Constant(lanes) = &self.facts[value.index()] { Some(lanes) } else { None }
    }

    pub(super) fn lane_count(&self, value: Value) -> Result<usize, Stop> {
        if let Fact::Instruction { lanes, .. } = &self.facts[value.index()] {
            lanes.clone()
        } else {
            Ok(0)
        }
    }

    /// The ULP that an instruction's `!fpmath` allows.
    pub(super) fn accuracy(&self, value: Value) -> u64 {
        if let Fact::Instruction { accuracy, .. } = self.facts[value.index()] {
            accuracy
        } else {
            0
        }
    }

    pub(super) fn call(&self, value: Value) -> &PreparedCall {
        match &self.facts[value.index()] {
            Fact::Instruction { call: Some(call), .. } => call,
            _ => unreachable!("every call is prepared"),
        }
    }

    /// The scalar constants in the body.
    pub fn numbers(&self) -> impl Iterator<Item = Datum> {
        let scalar = |fact: &Fact| match fact {
            Fact::Constant(Ok(lanes)) if lanes.len() == 1 => {
                lanes[0].datum.number().map(|_| lanes[0].datum)
            }
            _ => None,
        };
        self.facts.iter().filter_map(scalar)
    }

    /// Whether anything but its arguments can tell two runs apart.
    pub fn touches_memory(&self) -> bool {
        let function = &self.function;
        function.values_since(0).any(|value| {
            let global = function.as_global(value).map(|id| function.global(id));
            global.is_some_and(|global| global.header().is_none() || global.body().is_some())
        })
    }
}

impl Fact {
    fn new(function: &Function, value: Value) -> Fact {
        let module = function.module;
        if function.op(value) == Op::Constant {
            return Fact::Constant(constant(function, value));
        }
        if function.block_of(value).is_none() {
            return Fact::None;
        }
        // `!fpmath` bounds the distance from the exact result, which is itself half an ULP away.
        let accuracy = function.accuracy(value).map_or(0, |ulps| (2.0 * ulps + 0.5) as u64);
        let call = function.call(value).map(|call| {
            let header = function.callee_header(value);
            let declared = |index: usize| Some(header?.parameters.get(index)?.attributes);
            let argument =
                |(index, &own)| Promise::new(module, declared(index).into_iter().chain([own]));
            let results = header
                .map(|header| header.result_attributes)
                .into_iter()
                .chain([call.result_attributes]);
            Box::new(PreparedCall {
                callee: Callee::of(function, value, accuracy),
                arguments: call.argument_attributes.iter().enumerate().map(argument).collect(),
                result: Promise::new(module, results),
            })
        });
        Fact::Instruction {
            lanes: leaves(module, function.ty(value)).map(|leaves| leaves.len()),
            accuracy,
            call,
        }
    }
}

fn constant(function: &Function, value: Value) -> Result<Lanes, Stop> {
    let leaves = leaves(function.module, function.ty(value))?;
    let each = |datum: fn(Type) -> Datum| leaves.iter().map(|leaf| datum(leaf.ty).into()).collect();
    let parts = || -> Result<Lanes, Stop> {
        let parts = function.operands(value).iter().map(|&part| constant(function, part));
        Ok(parts.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    };
    let number =
        function.as_float(value).map(Datum::Float).or(function.as_int(value).map(Datum::Int));
    if let Some(number) = number {
        return Ok(smallvec![number.into(); leaves.len()]);
    }
    Ok(match function.constant(value) {
        Some(Constant::Null | Constant::Zero) => each(|ty| Datum::from_bits(ty, 0)),
        Some(Constant::Undef) => each(Datum::Undef),
        Some(Constant::Poison) => each(|_| Datum::Poison),
        Some(Constant::Global(id)) => {
            smallvec![Datum::Pointer(Address::of(global_object(function.global(id).name))).into()]
        }
        Some(Constant::Splat(scalar)) => smallvec![constant(function, scalar)?[0]; leaves.len()],
        Some(Constant::Vector | Constant::Aggregate) => parts()?,
        Some(Constant::Gep { source, .. }) if leaves.len() == 1 => {
            smallvec![element_address(function.module, source, &parts()?)]
        }
        Some(Constant::Bytes(text)) => syntax::unescape(text)
            .into_iter()
            .map(|byte| Datum::from_bits(Type::I8, byte.into()).into())
            .collect(),
        _ => return Err(Stop::Unsupported("a constant expression".into())),
    })
}
