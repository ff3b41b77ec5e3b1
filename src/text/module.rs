//! Indexes a module: everything but function bodies and the insides of metadata.

use rayon::prelude::*;

use super::calls::starts_other_syntax;
use super::cursor::Cursor;
use super::error::{ReadError, Result};
use super::globals::{SUFFIXES, read_global};
use super::skim::{Entity, Kind, skim};
use super::{MAX_BYTES, dialect};
use crate::ir::syntax::{quote, tokens, word_end};
use crate::ir::{Arena, Compound, DataLayout, GlobalId, MetadataNode, Module};

pub fn read_module<'m>(arena: &'m Arena, source: &'m str) -> Result<Module<'m>> {
    if source.len() > MAX_BYTES {
        return Err(ReadError::new(
            source,
            format!("a module may have at most {MAX_BYTES} bytes of text"),
        ));
    }
    let mut module = Module::new(arena, source);
    let mut globals = Vec::new();
    let mut types = Vec::new();
    let mut copied = 0;
    for entity in skim(source)? {
        let start = entity.text.as_ptr().addr() - source.as_ptr().addr();
        let mut own_piece = |module: &mut Module<'m>| {
            module.pieces.extend([&source[copied..start], entity.text]);
            copied = start + entity.text.len();
            module.pieces.len() - 1
        };
        match entity.kind {
            Kind::Metadata => index_metadata(&mut module, entity)?,
            Kind::Function | Kind::Global => {
                let piece = own_piece(&mut module);
                name_global(&mut module, entity, piece)?;
                globals.push(entity);
            }
            Kind::Type => types.push(entity.text),
            Kind::AttributeGroup => index_attribute_group(&mut module, entity.text)?,
            Kind::Target => {
                let piece = own_piece(&mut module);
                module.target_pieces.push(piece);
                read_target(&mut module, entity.text)?;
            }
            Kind::UseOrder => {
                let piece = own_piece(&mut module);
                module.use_order_pieces.push(piece);
            }
            Kind::Other => {
                if let Some(rest) = entity.text.strip_prefix("source_filename") {
                    module.source_name = tokens(rest).last().map_or("", |(_, name)| name);
                }
            }
        }
    }
    module.pieces.push(&source[copied..]);

    module.metadata.sort_by_key(|entry| entry.0);
    if let Some(pair) = module.metadata.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(ReadError::new(pair[1].1, format!("`!{}` is defined twice", pair[1].0)));
    }
    read_types(&mut module, &types)?;
    let read_globals =
        || globals.par_iter().map(|&entity| read_global(&module, entity)).collect::<Vec<_>>();
    let (globals, targets) = rayon::join(read_globals, || block_address_targets(&module));
    module.globals = globals.into_iter().collect::<Result<_>>()?;
    module.block_address_targets = targets;
    module.version = dialect::version(&module);
    Ok(module)
}

/// Gives a global the next id. Its `Global` must be pushed in the same order.
pub(super) fn name_global<'m>(
    module: &mut Module<'m>,
    entity: Entity<'m>,
    piece: usize,
) -> Result<()> {
    let place = &entity.text[entity.name_at as usize..];
    if !place.starts_with('@') {
        return Err(ReadError::new(place, "this function has no `@` name"));
    }
    let name = Cursor::new(module, place).name()?;
    let id = GlobalId(module.global_pieces.len() as u32);
    module.global_pieces.push(piece);
    match module.global_ids.insert(name, id) {
        Some(_) if name != "\"\"" => {
            Err(ReadError::new(place, format!("`@{name}` is defined twice")))
        }
        _ => Ok(()),
    }
}

#[inline]
fn index_metadata<'m>(module: &mut Module<'m>, entity: Entity<'m>) -> Result<()> {
    let mut cursor = Cursor::new(module, entity.text);
    let name = &cursor.take(word_end(entity.text, 1))[1..];
    cursor.expect(b'=')?;
    let node = &entity.text[cursor.at..];
    cursor.eat_word("distinct");
    // The skim has found the brackets already: only a kind may stand before them.
    let is_node = cursor.eat(b'!') && {
        cursor.skip(cursor.word().len());
        cursor.at == entity.last_at as usize && matches!(cursor.peek(), b'(' | b'{')
    };
    if !is_node {
        let place = MetadataNode::end(node, 0).map_or(node, |end| node[end..].trim_start());
        return Err(ReadError::new(
            place,
            "expected one metadata node, and then a top-level entity",
        ));
    }
    match name.parse() {
        Ok(number @ ..0x8000_0000) => module.metadata.push((number, node)),
        Ok(_) => return Err(ReadError::new(name, "this metadata number is too large")),
        Err(_) => drop(module.named_metadata.insert(name, node)),
    }
    Ok(())
}

fn index_attribute_group<'m>(module: &mut Module<'m>, text: &'m str) -> Result<()> {
    let mut cursor = Cursor::new(module, text);
    cursor.expect_word("attributes")?;
    let id = if cursor.peek() == b'#' {
        cursor.name()?
    } else {
        return cursor.expected("`#` and a number");
    };
    cursor.expect(b'=')?;
    cursor.expect(b'{')?;
    // Passes write a group out in place, where these words would mean something else.
    let is_attribute =
        |_: &Cursor, word: &str| !SUFFIXES.contains(&word) && !starts_other_syntax(word);
    let attributes = cursor.attributes(is_attribute)?;
    if !cursor.eat(b'}') {
        return cursor.expected("an attribute");
    }
    if !cursor.is_done() {
        return cursor.expected("a top-level entity");
    }
    module.attribute_groups.entry(id).or_default().extend(attributes.written());
    Ok(())
}

fn read_target<'m>(module: &mut Module<'m>, text: &'m str) -> Result<()> {
    let mut cursor = Cursor::new(module, text);
    cursor.expect_word("target")?;
    let is_triple = cursor.eat_word("triple");
    if !is_triple {
        cursor.expect_word("datalayout")?;
    }
    cursor.expect(b'=')?;
    let value = cursor.string()?.trim_matches('"');
    if !cursor.is_done() {
        return cursor.expected("a top-level entity");
    }
    if is_triple {
        module.triple = value;
    } else {
        module.layout = DataLayout::parse(value);
    }
    Ok(())
}

/// Sets `target triple` or `target datalayout`, as `key` says.
pub fn set_target(module: &mut Module, key: &str, value: &str) -> Result<()> {
    let line = module.keep(format!("target {key} = {}", quote(value.as_bytes())));
    let has_key =
        |piece: &usize| tokens(module.pieces[*piece]).nth(1).is_some_and(|(_, word)| word == key);
    match module.target_pieces.iter().copied().rfind(has_key) {
        Some(piece) => module.pieces[piece] = line,
        // LLVM wants these lines before every definition.
        None => module.pieces[0] = module.keep(format!("{line}\n{}", module.pieces[0])),
    }
    read_target(module, line)
}

fn read_types<'m>(module: &mut Module<'m>, definitions: &[&'m str]) -> Result<()> {
    for &text in definitions {
        let mut cursor = Cursor::new(module, text);
        let name = cursor.name()?;
        let named = cursor.intern(Compound::Named(name.into()))?;
        if module.type_names.insert(name, named).is_some() {
            return Err(ReadError::new(text, format!("`%{name}` is defined twice")));
        }
    }
    for &text in definitions {
        let mut cursor = Cursor::new(module, text);
        let name = cursor.name()?;
        cursor.expect(b'=')?;
        cursor.expect_word("type")?;
        let is_literal = cursor.peek() != b'%';
        let body = if cursor.eat_word("opaque") { None } else { Some(cursor.type_or_signature()?) };
        if !cursor.is_done() {
            return cursor.expected("a top-level entity");
        }
        let Some(body) = body else { continue };
        if is_literal && matches!(module.types.get(body), Some(Compound::Struct { .. })) {
            module.type_bodies.insert(module.type_names[name], body);
        } else if module.types.name(body).len() <= MAX_ALIAS_BYTES {
            module.type_names.insert(name, body);
        } else {
            return Err(ReadError::new(text, "only a struct type this large may have a name"));
        }
    }
    Ok(())
}

/// A name for a type that is no struct is written out in full, so aliases of aliases could
/// otherwise nest and grow without limit.
const MAX_ALIAS_BYTES: usize = 1024;

fn block_address_targets(module: &Module) -> Vec<GlobalId> {
    let target = |at: usize| {
        let mut cursor = Cursor::new(module, &module.source[at..]);
        (cursor.eat_word("blockaddress") && cursor.eat(b'('))
            .then(|| module.find(cursor.name().ok()?))?
    };
    let mut targets: Vec<_> = memchr::memmem::find_iter(module.source.as_bytes(), b"blockaddress")
        .filter_map(target)
        .collect();
    targets.sort_unstable();
    targets.dedup();
    targets
}
