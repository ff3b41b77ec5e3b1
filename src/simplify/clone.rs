//! Copies a function under a new name. The copy gets its own subprogram, because LLVM lets only
//! one function have each.

use rustc_hash::FxHashMap;

use crate::ir::syntax::{canonical_name, quote, replace_tokens, tokens, unescape};
use crate::ir::{Attachments, Detail, Function, MetadataNode, Module};

/// The kinds of node through which an instruction can lead to its subprogram. A tuple has none.
const LOCAL_KINDS: [&str; 8] = [
    "",
    "DIAssignID",
    "DIImportedEntity",
    "DILabel",
    "DILexicalBlock",
    "DILexicalBlockFile",
    "DILocalVariable",
    "DILocation",
];

/// An internal copy of `original`, which must not have block addresses. `name` must be free in the
/// module. Calls in the copy keep their callees, recursive ones too.
pub fn clone_function<'m>(original: &Function<'m>, name: &'m str) -> Function<'m> {
    let mut copy = original.clone();
    copy.name = name;
    internalize(&mut copy);
    if let Some(subprogram) = original.header().attachments.get("dbg") {
        copy_debug_info(&mut copy, subprogram);
    }
    copy
}

/// Also takes the function out of its comdat, which the linker may discard while callers remain.
pub fn internalize(function: &mut Function) {
    function.linkage = "internal";
    function.header_mut().suffix = function.module.keep(without_comdat(function.header().suffix));
}

/// `base.N` for the first N from `*counter + 1` on that the module does not use.
pub fn unused_name<'m>(module: &Module<'m>, base: &str, counter: &mut u32) -> &'m str {
    loop {
        *counter += 1;
        let bytes = [unescape(base), format!(".{counter}").into_bytes()].concat();
        let name = canonical_name(&quote(&bytes)).into_owned();
        if module.find(&name).is_none() {
            return module.keep(name);
        }
    }
}

fn without_comdat(suffix: &str) -> String {
    let mut words = tokens(suffix).skip_while(|&(_, word)| word != "comdat");
    let Some((start, keyword)) = words.next() else { return suffix.to_owned() };
    let end = match (words.next(), words.nth(1)) {
        (Some((_, "(")), Some((close, _))) => close + 1,
        _ => start + keyword.len(),
    };
    format!("{} {}", suffix[..start].trim_end(), suffix[end..].trim_start()).trim().to_owned()
}

fn references(text: &str) -> impl Iterator<Item = &str> {
    let is_reference = |token: &&str| matches!(token.as_bytes(), [b'!', b'0'..=b'9', ..]);
    tokens(text).map(|(_, token)| token).filter(is_reference)
}

fn copy_debug_info<'m>(function: &mut Function<'m>, subprogram: &'m str) {
    let nodes = nodes_to_copy(function, subprogram);
    let first = function.module.next_metadata() as usize + function.new_metadata.len();
    let copies: FxHashMap<_, _> =
        nodes.iter().zip(first..).map(|(&(old, _), new)| (old, format!("!{new}"))).collect();
    let redirect = |text: &str| replace_tokens(text, |token| copies.get(token).cloned());

    for &(reference, node) in &nodes {
        let body = match node.field("retainedNodes").and_then(|list| function.metadata(list)) {
            // Local types and static variables stay with the original.
            Some(retained) if reference == subprogram => {
                let own = retained.operands().filter(|&node| copies.contains_key(node));
                let fields = node.operands().filter(|field| !field.starts_with("retainedNodes"));
                let list = format!("retainedNodes: !{{{}}}", own.collect::<Vec<_>>().join(", "));
                fields.chain([list.as_str()]).collect::<Vec<_>>().join(", ")
            }
            _ => node.body.to_owned(),
        };
        let (open, close) = if node.kind.is_empty() { ('{', '}') } else { ('(', ')') };
        let distinct = if node.distinct { "distinct " } else { "" };
        function
            .add_metadata(|_| format!("{distinct}!{}{open}{}{close}", node.kind, redirect(&body)));
    }

    let module = function.module;
    let redirect =
        |text: &'m str| if text.contains('!') { module.keep(redirect(text)) } else { text };
    let header = function.header_mut();
    header.attachments = Attachments(redirect(header.attachments.0));
    for value in function.values_since(0) {
        let data = function.data_mut(value);
        data.attachments = Attachments(redirect(data.attachments.0));
        if let Detail::Template(pieces) = &mut data.detail {
            pieces.iter_mut().for_each(|piece| *piece = redirect(piece));
        }
    }
}

/// The subprogram, the ids of assignments, and the function's nodes that lead to either.
fn nodes_to_copy<'m>(
    function: &Function<'m>,
    subprogram: &'m str,
) -> Vec<(&'m str, MetadataNode<'m>)> {
    let mut pending = vec![subprogram];
    for value in function.values_since(0) {
        pending.extend(references(function.attachments(value).0));
        if let Detail::Template(pieces) = function.detail(value) {
            pending.extend(pieces.iter().flat_map(|piece| references(piece)));
        }
    }

    let mut found = FxHashMap::default();
    let mut users: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    let mut seeds = Vec::new();
    while let Some(reference) = pending.pop() {
        let is_local =
            |node: &MetadataNode| reference == subprogram || LOCAL_KINDS.contains(&node.kind);
        if !found.contains_key(reference)
            && let Some(node) = function.metadata(reference).filter(is_local)
        {
            found.insert(reference, node);
            if reference == subprogram || node.kind == "DIAssignID" {
                seeds.push(reference);
            }
            for operand in references(node.body) {
                users.entry(operand).or_default().push(reference);
                pending.push(operand);
            }
        }
    }

    let mut nodes = Vec::new();
    while let Some(reference) = seeds.pop() {
        if let Some(node) = found.remove(reference) {
            nodes.push((reference, node));
            seeds.extend(users.remove(reference).unwrap_or_default());
        }
    }
    nodes
}
