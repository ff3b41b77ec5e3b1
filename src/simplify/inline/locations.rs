//! The metadata of inlined instructions: each source location gains the call that it came through.

use rustc_hash::FxHashMap;

use crate::ir::syntax::replace_tokens;
use crate::ir::{Attachments, Function, MetadataNode, Value};

/// These speak of one execution of the callee, and would be false of two copies side by side.
const PER_EXECUTION: [&str; 3] = ["alias.scope", "noalias", "DIAssignID"];

pub struct Locations<'c, 'm> {
    callee: &'c Function<'m>,
    /// The call's own location.
    call: Option<&'m str>,
    /// A distinct copy of it, if both functions have debug information.
    inlined_at: Option<&'m str>,
    copies: FxHashMap<&'m str, &'m str>,
}

impl<'c, 'm> Locations<'c, 'm> {
    pub fn new(caller: &mut Function<'m>, call: Value, callee: &'c Function<'m>) -> Self {
        let call = caller.location(call);
        let node = call.and_then(|call| caller.metadata(call));
        let inlined_at =
            node.filter(|_| callee.header().attachments.get("dbg").is_some()).map(|node| {
                let place = node.operands().filter(|field| !field.starts_with("atom"));
                let body = place.collect::<Vec<_>>().join(", ");
                caller.add_metadata(|_| format!("distinct !DILocation({body})"))
            });
        Locations { callee, call, inlined_at, copies: FxHashMap::default() }
    }

    /// Whether the callee's variables can be described in the caller.
    pub fn keeps_records(&self) -> bool {
        self.inlined_at.is_some()
    }

    fn location_node(&self, reference: &'m str) -> Option<MetadataNode<'m>> {
        self.callee.metadata(reference).filter(|node| node.kind == "DILocation")
    }

    fn location(&mut self, caller: &mut Function<'m>, reference: &'m str) -> Option<&'m str> {
        let Some(mut outer) = self.inlined_at else { return self.call };
        let mut chain = Vec::new();
        let mut next = Some(reference);
        while let Some(reference) = next {
            if let Some(&copy) = self.copies.get(reference) {
                outer = copy;
                break;
            }
            let node = self.location_node(reference)?;
            // Marked now, so that a cycle in broken input ends.
            self.copies.insert(reference, outer);
            chain.push((reference, node));
            next = node.field("inlinedAt");
        }
        for (reference, node) in chain.into_iter().rev() {
            let own = node.operands().filter(|field| !field.starts_with("inlinedAt"));
            let own = own.collect::<Vec<_>>().join(", ");
            let distinct = if node.distinct { "distinct " } else { "" };
            outer = caller
                .add_metadata(|_| format!("{distinct}!DILocation({own}, inlinedAt: {outer})"));
            self.copies.insert(reference, outer);
        }
        Some(outer)
    }

    /// A copy of a loop's own node, which may hold locations too.
    fn loop_node(&mut self, caller: &mut Function<'m>, reference: &'m str) -> Option<&'m str> {
        if let Some(&copy) = self.copies.get(reference) {
            return Some(copy);
        }
        let mut rest = String::new();
        for operand in self.callee.metadata(reference)?.operands().skip(1) {
            let copy = match self.location_node(operand) {
                Some(_) => self.location(caller, operand),
                None => Some(operand),
            };
            rest.extend(copy.into_iter().flat_map(|copy| [", ", copy]));
        }
        let copy = caller.add_metadata(|own| format!("distinct !{{{own}{rest}}}"));
        self.copies.insert(reference, copy);
        Some(copy)
    }

    /// For a copy of the instruction that has `original`.
    pub fn attachments(
        &mut self,
        caller: &mut Function<'m>,
        original: Attachments<'m>,
    ) -> Attachments<'m> {
        let mut parts = Vec::new();
        for (kind, node) in original.iter().filter(|(kind, _)| !PER_EXECUTION.contains(kind)) {
            let node = match kind {
                "dbg" => self.location(caller, node),
                "llvm.loop" => self.loop_node(caller, node),
                _ => Some(node),
            };
            parts.extend(node.map(|node| format!("!{kind} {node}")));
        }
        if original.get("dbg").is_none() {
            parts.extend(self.call.map(|node| format!("!dbg {node}")));
        }
        Attachments(caller.module.keep(parts.join(", ")))
    }

    /// The last piece of a debug record, which ends in its location.
    pub fn record(&mut self, caller: &mut Function<'m>, piece: &'m str) -> &'m str {
        let module = caller.module;
        module.keep(replace_tokens(piece, |token| {
            let reference = &piece[piece.find(token)?..][..token.len()];
            self.location_node(reference)?;
            self.location(caller, reference).map(str::to_owned)
        }))
    }
}
