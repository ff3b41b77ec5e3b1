//! One copy of a whole function for all its callers in a module. Rare arguments go there, and so do
//! calls that are not worth their size.
//!
//! Vectors reach it through memory. In registers they would follow a convention that depends on
//! the caller's features, and LLVM may yet inline the caller into a function with others.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::smallvec;

use super::functions::Results;
use super::recipe::Recipe;
use super::screen::{block_after, current_block};
use crate::float::MathFn;
use crate::ir::{
    Block, Builder, Compound, Detail, Flags, Function, Global, GlobalId, GlobalKind, Header,
    Instruction, IntPredicate, Memory, Op, Place, Type, Value,
};
use crate::target::PREFERRED_WIDTH;
use crate::text;

/// The attributes that a callee must share with its caller, for its instructions or for hardening.
/// With no `"min-legal-vector-width"`, every width is legal.
const INHERITED: [&str; 12] = [
    "\"branch-target-enforcement\"",
    "\"frame-pointer\"",
    "\"guarded-control-stack\"",
    PREFERRED_WIDTH,
    "\"sign-return-address\"",
    "\"sign-return-address-key\"",
    "\"target-cpu\"",
    "\"target-features\"",
    "\"tune-cpu\"",
    "noimplicitfloat",
    "noredzone",
    "uwtable",
];

/// The stack slots that one function passes vectors in, by their type.
#[derive(Default)]
pub struct Buffers(FxHashMap<Type, Value>);

impl Buffers {
    /// Room for two vectors of type `ty`.
    fn of(&mut self, builder: &mut Builder, ty: Type) -> Value {
        *self.0.entry(ty).or_insert_with(|| {
            let array = Compound::Array { length: 2 * u64::from(ty.lanes()), element: ty.scalar() };
            let array = builder.module.types.intern(array).expect("room for one more type");
            builder.alloca(array, 0)
        })
    }
}

fn result_count(recipe: Recipe) -> u32 {
    1 + u32::from(recipe.task.function() == MathFn::Sincos)
}

/// Calls the copy, on scalars or on fixed vectors.
pub fn call(
    builder: &mut Builder,
    recipe: Recipe,
    inputs: &[Value],
    buffers: &mut Buffers,
) -> Results {
    let ty = builder.ty(inputs[0]);
    if !ty.is_vector() {
        return call_on_scalars(builder, recipe, inputs);
    }
    let buffer = buffers.of(builder, ty);
    let lanes = builder.int_constant(Type::I32, ty.lanes().into());
    let register = recipe.setting.instructions.register_bits / recipe.setting.format.bits();
    let step = ty.vector(register.min(1 << ty.lanes().trailing_zeros()));
    let callee = on_memory(builder, recipe, step);
    let slots = [buffer, builder.address(Flags::INBOUNDS, ty.scalar(), buffer, &[lanes])];
    store(builder, inputs, slots);
    builder.call_global(callee, &[buffer, lanes]);
    load(builder, ty, &slots[..result_count(recipe) as usize])
}

fn store(builder: &mut Builder, values: &[Value], slots: [Value; 2]) {
    for (&value, slot) in values.iter().zip(slots) {
        let align = lane_alignment(builder, builder.ty(value));
        builder.store(value, slot, align);
    }
}

fn load(builder: &mut Builder, ty: Type, slots: &[Value]) -> Results {
    let align = lane_alignment(builder, ty);
    slots.iter().map(|&slot| builder.load(ty, slot, align)).collect()
}

fn lane_alignment(function: &Function, ty: Type) -> u64 {
    function.module.align_of(ty.scalar()).expect("a float type")
}

fn call_on_scalars(builder: &mut Builder, recipe: Recipe, inputs: &[Value]) -> Results {
    let callee = on_scalars(builder, recipe);
    let result = builder.call_global(callee, inputs);
    match result_count(recipe) {
        1 => smallvec![result],
        count => (0..count).map(|index| builder.extract_value(result, index)).collect(),
    }
}

/// `values` as one of type `ty`, which is a struct if there are several.
pub fn gathered(builder: &mut Builder, ty: Type, values: &[Value]) -> Value {
    if let &[value] = values {
        return value;
    }
    let mut aggregate = builder.poison(ty);
    for (index, &value) in (0..).zip(values) {
        let insert =
            Instruction::with_detail(Op::InsertValue, ty, Detail::Indices(smallvec![index]));
        aggregate = builder.build(insert, &[aggregate, value]);
    }
    aggregate
}

/// Ends the current block with a jump to `to`, and gives that block.
pub fn leave_for(builder: &mut Builder, to: Block) -> Block {
    builder.jump(to);
    current_block(builder)
}

/// The ordinary path with a branch to `rare`, both going on to `join`, at whose start the results are.
pub fn with_rare_branch(
    builder: &mut Builder,
    (ordinary, cold): (Results, Option<Block>),
    join: Block,
    rare: impl FnOnce(&mut Builder) -> Results,
) -> Results {
    let usual = leave_for(builder, join);
    let Some(cold) = cold else {
        builder.place = builder.start_of(join);
        return ordinary;
    };
    builder.insert_block(cold, None);
    builder.place = Place::End(cold);
    let mended = rare(builder);
    let unusual = leave_for(builder, join);
    builder.place = builder.start_of(join);
    let merge = |(first, second): (Value, Value)| {
        builder.phi(builder.ty(first), &[(first, usual), (second, unusual)])
    };
    ordinary.into_iter().zip(mended).map(merge).collect()
}

/// `T (T x, ...)`, or `{T, T} (T x)` for `sincos`.
fn on_scalars(caller: &mut Function, recipe: Recipe) -> GlobalId {
    let ty = Type::float(recipe.setting.format);
    let pair = || caller.module.types.structure(&[ty, ty]).expect("room for one more type");
    let result = if result_count(recipe) == 2 { pair() } else { ty };
    let parameters = vec![ty; recipe.task.inputs().len()];
    define(caller, recipe, ty, (result, &parameters), |builder, inputs| {
        let join = block_after(builder);
        let paths = recipe.branching(builder, inputs, &[]);
        let results =
            with_rare_branch(builder, paths, join, |builder| recipe.rare(builder, inputs));
        let returned = gathered(builder, result, &results);
        builder.build(Instruction::new(Op::Ret, Type::VOID), &[returned]);
    })
}

/// `void (ptr buffer, i32 lanes)`. The buffer holds that many of each argument in turn, and gets
/// the results in their place. Each step takes one vector of type `ty`.
fn on_memory(caller: &mut Function, recipe: Recipe, ty: Type) -> GlobalId {
    define(caller, recipe, ty, (Type::VOID, &[Type::PTR, Type::I32]), |builder, arguments| {
        let &[buffer, lanes] = arguments else { unreachable!() };
        let [exit, latch, header] = [(); 3].map(|()| block_after(builder));
        let entry = leave_for(builder, header);
        builder.place = Place::End(header);
        let [zero, step] =
            [0, ty.lanes()].map(|count| builder.int_constant(Type::I32, count.into()));
        let lane = builder.phi(Type::I32, &[(zero, entry), (zero, latch)]);
        let first = builder.address(Flags::INBOUNDS, ty.scalar(), buffer, &[lane]);
        let slots = [first, builder.address(Flags::INBOUNDS, ty.scalar(), first, &[lanes])];
        let inputs = load(builder, ty, &slots[..recipe.task.inputs().len()]);

        let paths = recipe.branching(builder, &inputs, &[]);
        let results = with_rare_branch(builder, paths, latch, |builder| {
            if recipe.task.is_rare_by_lane() {
                lane_by_lane(builder, recipe, &inputs)
            } else {
                recipe.blended(builder, &inputs)
            }
        });
        store(builder, &results, slots);
        let next = builder.binary(Op::Add, lane, step);
        builder.set_operand(lane, 2, next);
        let more = builder.icmp(IntPredicate::Ult, next, lanes);
        builder.branch(more, header, exit);
        builder.place = Place::End(exit);
        builder.build(Instruction::new(Op::Ret, Type::VOID), &[]);
    })
}

fn lane_by_lane(builder: &mut Builder, recipe: Recipe, inputs: &[Value]) -> Results {
    let mut results: Results = smallvec![inputs[0]; result_count(recipe) as usize];
    for lane in 0..builder.ty(inputs[0]).lanes() {
        let scalars: Results = inputs.iter().map(|&x| builder.extract_element(x, lane)).collect();
        for (vector, scalar) in results.iter_mut().zip(call_on_scalars(builder, recipe, &scalars)) {
            *vector = builder.insert_element(*vector, scalar, lane);
        }
    }
    results
}

/// The copy that works on type `ty`. Callers with the same target attributes share it.
fn define<'m>(
    caller: &mut Function<'m>,
    recipe: Recipe,
    ty: Type,
    (result, parameters): (Type, &[Type]),
    write: impl FnOnce(&mut Builder, &[Value]),
) -> GlobalId {
    let module = caller.module;
    // The library's `lgamma` may set `errno` and `signgam`.
    let memory = match recipe.task.function() {
        MathFn::Lgamma => String::new(),
        _ if ty.is_vector() => Memory::ARGUMENT.attribute(module.version),
        _ => Memory::empty().attribute(module.version),
    };
    let own = format!("noinline nounwind willreturn {memory}");
    let attributes =
        caller.header().attributes.edited(module, |old| INHERITED.contains(&old.name), own.trim());
    let tag = FxBuildHasher.hash_one((attributes.0, format!("{recipe:?}")));
    let name =
        format!("binade.{}.{}.{tag:x}", recipe.task.function().name(), ty.intrinsic_suffix());
    if let Some(id) = caller.find_global(&name) {
        return id;
    }

    let header = Header::new(result, parameters, attributes);
    let mut copy = Function::new(module, module.keep(name.as_str()), "internal", header.clone());
    let entry = copy.create_block();
    copy.insert_block(entry, None);
    let arguments = copy.arguments().to_vec();
    write(&mut Builder::new(&mut copy, Place::End(entry)), &arguments);
    for global in &copy.new_globals {
        caller.require_global(global.name, |_| global.clone());
    }
    let body = module.keep(text::print_body(&copy));
    let kind = GlobalKind::Function { header, body: Some(body) };
    caller.require_global(&name, |name| Global::new(name, "internal", 0, kind))
}
