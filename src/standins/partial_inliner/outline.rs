//! Makes the two halves of a split function: a function for each region, and the stub.

use rustc_hash::FxHashSet;

use super::split::{Region, Split, marked_slot};
use crate::ir::{
    Attachments, Attribute, Attributes, Block, Builder, Function, Instruction, Intrinsic, Op,
    Place, Type, Value,
};
use crate::simplify::clone::clone_function;

/// What may hold of a whole function, but not of a part that is handed its stack slots and heap.
#[rustfmt::skip]
const OF_THE_WHOLE: [&str; 14] = [
    "memory", "readnone", "readonly", "writeonly", "argmemonly", "inaccessiblememonly",
    "inaccessiblemem_or_argmemonly", "nofree", "speculatable", "allockind", "allocsize",
    "\"alloc-family\"", "inlinehint", "hot",
];

/// A function that takes the region's inputs and does all that `original` does from there on.
pub fn region<'m>(original: &Function<'m>, region: &Region, name: &'m str) -> Function<'m> {
    let mut part = clone_function(original, name);
    let module = part.module;
    let header = part.header_mut();
    header.attributes =
        header.attributes.edited(module, |it: &Attribute| !OF_THE_WHOLE.contains(&it.name), "");
    header.result_attributes = Attributes::NONE;
    header.variadic = region.is_variadic;
    let subprogram = header.attachments.get("dbg").map(|node| module.keep(format!("!dbg {node}")));
    header.attachments = Attachments(subprogram.unwrap_or_default());

    // A slot's markers stay only if all that start its life come along.
    let is_inside = |value| original.block_of(value).is_some_and(|it| region.blocks.contains(&it));
    let starts_earlier = |&slot: &Value| {
        original
            .users(slot)
            .any(|user| !is_inside(user) && original.calls(user, Intrinsic::LifetimeStart))
    };
    let marked: FxHashSet<_> =
        region.slots.iter().copied().filter(|slot| !starts_earlier(slot)).collect();
    erase_markers(&mut part, |slot| !marked.contains(&slot) && !is_inside(slot));

    let types: Vec<_> = region.inputs.iter().map(|&input| part.ty(input)).collect();
    part.replace_parameters(&types);
    let entry = part.entry();
    let arguments = part.arguments().to_vec();
    for instruction in part.entries(entry).collect::<Vec<_>>() {
        if !region.slots.contains(&instruction) {
            part.erase(instruction);
        }
    }
    for &slot in &region.slots {
        part.insert(slot, Place::End(entry));
    }
    Builder::new(&mut part, Place::End(entry)).jump(region.start);
    keep_only(&mut part, &region.blocks, |from| region.blocks.contains(&from));
    for (&input, argument) in region.inputs.iter().zip(arguments) {
        if part.block_of(input) == Some(region.start) {
            let operands = [part.operands(input), &[argument, part.label(entry)]].concat();
            part.set_operands(input, &operands);
        } else {
            part.replace_uses(input, argument);
        }
    }
    part
}

/// Replaces each region by a call of the function of that name.
pub fn reduce_to_stub(function: &mut Function, split: &Split, names: &[&str]) -> Option<()> {
    erase_markers(function, |_| true);
    let mut blocks = split.kept.clone();
    for (region, name) in split.regions.iter().zip(names) {
        let is_body = |&entry: &Value| function.op(entry) != Op::Phi;
        let body: Vec<_> = function.entries(region.start).filter(is_body).collect();
        let location = function
            .instructions(region.start)
            .find_map(|it| function.location(it))
            .or_else(|| {
                let subprogram = function.header().attachments.get("dbg")?;
                Some(function.module.keep(format!("!DILocation(line: 0, scope: {subprogram})")))
            });
        body.into_iter().for_each(|entry| function.erase(entry));
        let callee = function.module.find(name)?;
        let result = function.header().result;
        let mut builder = Builder::new(function, Place::End(region.start));
        builder.defaults.location = location;
        let call = builder.call_global(callee, &region.inputs);
        let returned = if result == Type::VOID { &[][..] } else { &[call] };
        builder.build(Instruction::new(Op::Ret, Type::VOID), returned);
        blocks.insert(region.start);
    }
    keep_only(function, &blocks, |from| split.kept.contains(&from));
    for &slot in split.regions.iter().flat_map(|region| &region.slots) {
        if function.use_count(slot) == 0 {
            function.erase(slot);
        }
    }
    Some(())
}

fn erase_markers(function: &mut Function, is_affected: impl Fn(Value) -> bool) {
    let is_doomed = |&marker: &Value| marked_slot(function, marker).is_some_and(&is_affected);
    for marker in function.all_instructions().filter(is_doomed).collect::<Vec<_>>() {
        function.erase(marker);
    }
}

/// Erases all but the entry and `blocks`, whose phis keep what comes from a block that `still_leads`.
fn keep_only(
    function: &mut Function,
    blocks: &FxHashSet<Block>,
    still_leads: impl Fn(Block) -> bool,
) {
    for block in function.blocks().skip(1).collect::<Vec<_>>() {
        if !blocks.contains(&block) {
            function.erase_block(block);
            continue;
        }
        for phi in function.phis(block).collect::<Vec<_>>() {
            let incoming = function.incoming(phi).filter(|&(_, from)| still_leads(from));
            let operands: Vec<_> =
                incoming.flat_map(|(value, from)| [value, function.label(from)]).collect();
            function.set_operands(phi, &operands);
        }
    }
}
