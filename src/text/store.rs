//! Puts printed functions into their module.

use memchr::memmem;
use rayon::prelude::*;

use super::cursor::Cursor;
use super::error::Result;
use super::globals::read_global;
use super::module::name_global;
use super::print::Edit;
use super::skim::{Entity, Kind, skim};
use crate::ir::syntax::{canonical_name, replace_tokens, tokens};
use crate::ir::{GlobalId, GlobalKind, Module};

/// Replaces or adds each function, in order, with the globals and metadata that it asked for.
pub fn store(module: &mut Module, edits: Vec<Edit>) -> Result<()> {
    let mut entities = Vec::new();
    let mut renumbered = Vec::new();
    for edit in edits {
        // Edits made side by side have all numbered their metadata from the same place.
        let first = edit.first_metadata;
        let shift = module.next_metadata() - edit.first_metadata;
        let needs_shift = shift != 0 && !edit.metadata.is_empty();
        let shifted = |text: String| {
            let moved = |token: &str| {
                let number: u32 =
                    token.strip_prefix('!')?.parse().ok().filter(|&number| number >= first)?;
                Some(format!("!{}", number + shift))
            };
            if needs_shift { replace_tokens(&text, moved) } else { text }
        };
        let function = module.keep(shifted(edit.function));
        let id = place(module, function, &mut entities)?;
        for (name, text) in edit.globals {
            if module.find(&name).is_none() {
                place(module, module.keep(text), &mut entities)?;
            }
        }
        for node in edit.metadata {
            let number = module.next_metadata();
            let node = module.keep(shifted(node));
            module.metadata.push((number, node));
            module.pieces.extend([module.keep(format!("\n!{number} = ")), node, "\n"]);
        }
        if module.block_address_targets.contains(&id) && !edit.renumbered_blocks.is_empty() {
            renumbered.push((id, edit.renumbered_blocks));
        }
    }
    reindex(module, entities)?;
    renumbered.iter().try_for_each(|(id, blocks)| renumber_block_addresses(module, *id, blocks))
}

/// Makes `text` the piece of the global that it defines.
fn place<'m>(
    module: &mut Module<'m>,
    text: &'m str,
    entities: &mut Vec<(GlobalId, Entity<'m>)>,
) -> Result<GlobalId> {
    let entity = outline(text)?;
    let name = Cursor::new(module, &text[entity.name_at as usize..]).name()?;
    let id = module.find(name).unwrap_or(GlobalId(module.global_pieces.len() as u32));
    match module.global_pieces.get(id.0 as usize) {
        Some(&piece) => module.pieces[piece] = text,
        None => {
            module.pieces.extend(["\n", text, "\n"]);
            name_global(module, entity, module.pieces.len() - 2)?;
        }
    }
    entities.push((id, entity));
    Ok(id)
}

/// The entity that the printer wrote. Its body starts at the end of the first line that ends in
/// `{`, which saves skimming it.
fn outline(text: &str) -> Result<Entity<'_>> {
    let body_at = memmem::find(text.as_bytes(), b" {\n").filter(|_| text.starts_with("define"));
    let name_at = tokens(text).find(|(_, token)| token.starts_with('@')).map_or(0, |(at, _)| at);
    let last_at = body_at.map_or(0, |at| at + 1);
    let entity =
        Entity { kind: Kind::Function, text, name_at: name_at as u32, last_at: last_at as u32 };
    if body_at.is_none_or(|at| text[..at].contains('\n')) {
        return Ok(skim(text)?.last().unwrap_or(entity));
    }
    Ok(entity)
}

/// Reads the headers again, once every name that they may use is known.
fn reindex<'m>(module: &mut Module<'m>, entities: Vec<(GlobalId, Entity<'m>)>) -> Result<()> {
    let globals: Vec<_> =
        entities.par_iter().map(|&(_, entity)| read_global(module, entity)).collect();
    for ((id, _), global) in entities.into_iter().zip(globals) {
        let global = global?;
        match module.globals.get_mut(id.0 as usize) {
            Some(old) => *old = global,
            None => module.globals.push(global),
        }
    }
    Ok(())
}

/// Follows a function's unnamed blocks to their new numbers, wherever a `blockaddress` names them.
fn renumber_block_addresses(
    module: &mut Module,
    function: GlobalId,
    blocks: &[(u32, u32)],
) -> Result<()> {
    let name = module.global(function).name;
    let mut entities = Vec::new();
    for piece in 0..module.pieces.len() {
        if memmem::find(module.pieces[piece].as_bytes(), b"blockaddress").is_none() {
            continue;
        }
        let mut matched = 0;
        let text = module.keep(replace_tokens(module.pieces[piece], |token| {
            let is_name =
                || token.strip_prefix('@').is_some_and(|found| canonical_name(found) == name);
            let is_block = matched == 4;
            matched = match (matched, token) {
                (_, "blockaddress") => 1,
                (1, "(") | (3, ",") => matched + 1,
                (2, _) if is_name() => 3,
                _ => 0,
            };
            let old: u32 = token.strip_prefix('%').filter(|_| is_block)?.parse().ok()?;
            Some(format!("%{}", blocks[blocks.binary_search_by_key(&old, |block| block.0).ok()?].1))
        }));
        module.pieces[piece] = text;
        if let Ok(id) = module.global_pieces.binary_search(&piece) {
            entities.push((GlobalId(id as u32), outline(text)?));
        }
    }
    reindex(module, entities)
}

/// Removes the module's `uselistorder` directives, and gives the functions that hold more.
pub fn drop_use_orders(module: &mut Module) -> Vec<GlobalId> {
    for piece in std::mem::take(&mut module.use_order_pieces) {
        module.pieces[piece] = "";
    }
    // A function's directives come last in it, and each ends in a bracketed list.
    let has_directive = |id: &GlobalId| match module.global(*id).kind {
        GlobalKind::Function { body: Some(body), .. } => {
            let last_line = body[..body.len() - 1]
                .lines()
                .rfind(|line| !line.trim_start().is_empty() && !line.trim_start().starts_with(';'));
            last_line.is_some_and(|line| line.contains("uselistorder"))
        }
        _ => false,
    };
    module.ids().filter(has_directive).collect()
}
