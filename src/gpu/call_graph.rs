//! Who calls whom in a GPU module, and what each function says about its wavefronts.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Index;

use rustc_hash::FxHashMap;

use crate::ir::syntax::{canonical_name, tokens};
use crate::ir::{Function, GlobalId, Module};
use crate::pipeline::Session;
use crate::target::amdgpu::{Gpu, is_entry_point};
use crate::text::ReadError;

const FEATURES: &str = "\"target-features\"";
const WAVES_PER_UNIT: &str = "\"amdgpu-waves-per-eu\"";

/// What a kernel hands down to the functions that it calls.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Properties {
    pub wavefront_size: Option<u32>,
    waves_per_unit: Option<String>,
}

impl Properties {
    pub fn of(function: &Function) -> Properties {
        let features = function.attribute(FEATURES).unwrap_or_default();
        Properties {
            wavefront_size: Gpu::of(function).wavefront_size(features),
            waves_per_unit: function.attribute(WAVES_PER_UNIT).map(str::to_owned),
        }
    }

    pub fn apply(&self, function: &mut Function) {
        let old = function.attribute(FEATURES).unwrap_or_default().split(',');
        let mut features: Vec<_> = old
            .filter(|it| !it.is_empty() && !it.contains("wavefrontsize"))
            .map(str::to_owned)
            .collect();
        if let Some(size) = self.wavefront_size {
            features.extend(
                [32, 64]
                    .map(|it| format!("{}wavefrontsize{it}", if it == size { '+' } else { '-' })),
            );
        }
        let features = Some(features.join(",")).filter(|features| !features.is_empty());
        let added: String = [(WAVES_PER_UNIT, &self.waves_per_unit), (FEATURES, &features)]
            .iter()
            .filter_map(|(name, value)| Some(format!("{name}=\"{}\" ", value.as_ref()?)))
            .collect();
        let attributes = function.header().attributes;
        function.header_mut().attributes = attributes.edited(
            function.module,
            |it| ![FEATURES, WAVES_PER_UNIT].contains(&it.name),
            &added,
        );
    }
}

impl fmt::Display for Properties {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.wavefront_size {
            Some(size) => write!(out, "wavefronts of {size} lanes")?,
            None => write!(out, "default wavefronts")?,
        }
        match &self.waves_per_unit {
            Some(waves) => write!(out, " and {waves} waves per execution unit"),
            None => write!(out, " and any number of waves per execution unit"),
        }
    }
}

pub struct Node {
    pub properties: Properties,
    /// The definitions that it calls directly, once for each call. No kernel is among them.
    pub callees: Vec<GlobalId>,
    pub can_be_copied: bool,
    /// Whether it is local, and only instructions name it.
    pub can_be_renamed: bool,
    /// Whether other modules that need it have their own.
    pub is_discardable: bool,
    is_kernel: bool,
    /// How often the module names it other than to define or call it.
    references: usize,
}

impl Node {
    pub fn is_referred_to(&self) -> bool {
        self.references > 0
    }
}

/// Has a node for each definition.
pub struct CallGraph(BTreeMap<GlobalId, Node>);

impl Index<GlobalId> for CallGraph {
    type Output = Node;

    fn index(&self, id: GlobalId) -> &Node {
        &self.0[&id]
    }
}

/// What one function's instructions say.
struct Summary {
    properties: Properties,
    callees: Vec<GlobalId>,
    addresses: Vec<GlobalId>,
}

impl Summary {
    fn of(function: &Function) -> Summary {
        let mut callees = Vec::new();
        let mut addresses = Vec::new();
        for user in function.all_instructions() {
            for (index, &operand) in function.operands(user).iter().enumerate() {
                let is_call = index == 0 && function.op(user).is_call();
                let list = if is_call { &mut callees } else { &mut addresses };
                list.extend(function.as_global(operand));
            }
        }
        callees
            .retain(|&id| function.global(id).body().is_some() && !is_kernel(function.module, id));
        Summary { properties: Properties::of(function), callees, addresses }
    }
}

fn is_kernel(module: &Module, id: GlobalId) -> bool {
    module.global(id).header().is_some_and(|header| is_entry_point(header.convention))
}

fn tally<T: Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> FxHashMap<T, usize> {
    let mut counts = FxHashMap::default();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

impl CallGraph {
    pub fn read(session: &mut Session) -> Result<CallGraph, ReadError> {
        let ids = session.module.definitions();
        let summaries = session.map(&ids, |function, _| Summary::of(function))?;
        let module = &*session.module;
        let calls = tally(summaries.iter().flat_map(|summary| summary.callees.clone()));
        let addresses = tally(summaries.iter().flat_map(|summary| summary.addresses.clone()));
        // Counting in the text finds initializers, aliases, metadata and constant expressions too.
        let words = module.pieces.iter().flat_map(|piece| tokens(piece)).map(|(_, word)| word);
        let names = words.filter(|word| word.starts_with(['@', '$']));
        let mentions = tally(names.map(|word| (word.starts_with('$'), canonical_name(&word[1..]))));

        let node = |(id, summary): (GlobalId, Summary)| {
            let global = module.global(id);
            let mentioned =
                |as_comdat| mentions.get(&(as_comdat, global.name.into())).copied().unwrap_or(0);
            let references = mentioned(false).saturating_sub(1 + calls.get(&id).unwrap_or(&0));
            let suffix = global.header().map_or("", |header| header.suffix);
            let has_comdat = suffix.contains("comdat");
            let shares_comdat = has_comdat && (suffix.contains('$') || mentioned(true) > 1);
            let node = Node {
                properties: summary.properties,
                callees: summary.callees,
                can_be_copied: !global.is_interposable()
                    && !module.block_address_targets.contains(&id),
                can_be_renamed: global.is_local()
                    && !has_comdat
                    && references == addresses.get(&id).copied().unwrap_or(0),
                is_discardable: global.has_linkage(&["linkonce_odr"]) && !shares_comdat,
                is_kernel: is_kernel(module, id),
                references,
            };
            (id, node)
        };
        Ok(CallGraph(ids.into_iter().zip(summaries).map(node).collect()))
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = GlobalId> {
        self.0.keys().copied()
    }

    pub fn kernels(&self) -> impl DoubleEndedIterator<Item = GlobalId> {
        self.ids().filter(|&id| self[id].is_kernel)
    }
}
