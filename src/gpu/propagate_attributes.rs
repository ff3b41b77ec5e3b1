//! `amdgpu-propagate-attributes-early` and `-late`: a function runs in the wavefronts of the kernel
//! that calls it, so it takes that kernel's wavefront size and `amdgpu-waves-per-eu`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::call_graph::{CallGraph, Properties};
use crate::ir::{Function, GlobalId, Module};
use crate::pipeline::{Context, Session};
use crate::remark::RemarkKind;
use crate::simplify::clone::{clone_function, internalize, unused_name};
use crate::target::{Arch, Triple};
use crate::text::ReadError;

const RULE: &str = "amdgpu-kernel-attributes";

fn read_graph(session: &mut Session) -> Result<Option<CallGraph>, ReadError> {
    let is_amdgpu = Triple::parse(session.module.triple).arch == Arch::AmdGpu;
    (is_amdgpu && session.options.allows(RULE)).then(|| CallGraph::read(session)).transpose()
}

fn own_id(function: &Function) -> GlobalId {
    function.module.find(function.name).expect("a function of the module")
}

fn report(function: &Function, context: &mut Context, kind: RemarkKind, message: String) {
    if let Some(remark) = context.remark(function, function.label(function.entry()), kind, RULE) {
        remark.message = message;
    }
}

fn adopt(function: &mut Function, context: &mut Context, properties: &Properties) {
    if Properties::of(function) != *properties {
        properties.apply(function);
        let message = format!("runs with its kernel's {properties}");
        report(function, context, RemarkKind::Applied, message);
    }
}

/// Changes functions in place. Where kernels disagree, the last one wins, until the late pass.
pub fn early(session: &mut Session) -> Result<(), ReadError> {
    let Some(graph) = read_graph(session)? else { return Ok(()) };
    let sizes: FxHashSet<_> =
        graph.kernels().map(|id| graph[id].properties.wavefront_size).collect();
    let mut owners = FxHashMap::default();
    for kernel in graph.kernels().rev() {
        let mut pending = graph[kernel].callees.clone();
        while let Some(callee) = pending.pop() {
            // Any kernel may call a function through its address.
            let is_shared = graph[callee].is_referred_to() && sizes.len() > 1;
            if !is_shared && !owners.contains_key(&callee) {
                owners.insert(callee, &graph[kernel].properties);
                pending.extend(&graph[callee].callees);
            }
        }
    }
    let reached: Vec<_> = graph.ids().filter(|id| owners.contains_key(id)).collect();
    session
        .map(&reached, |function, context| adopt(function, context, owners[&own_id(function)]))?;
    Ok(())
}

/// Gives each function one version for every set of properties that kernels call it with.
pub fn late(session: &mut Session) -> Result<(), ReadError> {
    let Some(graph) = read_graph(session)? else { return Ok(()) };
    let needs = Needs::of(&graph, session.module);
    let mut plan = Plan::default();
    let mut counter = 0;
    for id in graph.ids() {
        plan.add(session.module, &graph, &needs, id, &mut counter);
    }

    // All copies are made from the untouched originals, one of each function at a time.
    for round in &plan.copies {
        let ids: Vec<_> = graph.ids().filter(|id| round.contains_key(id)).collect();
        session.map(&ids, |function, _| {
            let name = round[&own_id(function)].as_str();
            let mut copy = clone_function(function, function.module.keep(name));
            if plan.moved.get(&own_id(function)).is_some_and(|moved| moved == name) {
                copy.linkage = function.linkage;
            }
            *function = copy;
        })?;
    }
    session.map(&session.module.definitions(), |function, context| {
        let properties = plan.versions.get(function.name).copied();
        if let Some(properties) = properties {
            if Properties::of(function) != *properties {
                internalize(function);
            }
            adopt(function, context, properties);
        }
        if needs.refused.contains(&own_id(function)) {
            let message = "cannot be copied to suit the kernels that call it: the linker may \
                           replace it, or the address of one of its blocks is taken";
            report(function, context, RemarkKind::Missed, message.to_owned());
        }
        plan.redirect(function, properties);
    })?;
    Ok(())
}

/// Which versions of each function must exist.
#[derive(Default)]
struct Needs<'g> {
    /// The properties that each function runs with, in the order of the kernels.
    called_with: FxHashMap<GlobalId, Vec<&'g Properties>>,
    /// The functions that must also remain as they are.
    kept: FxHashSet<GlobalId>,
    /// The functions that would need a copy, and cannot have one.
    refused: FxHashSet<GlobalId>,
}

impl<'g> Needs<'g> {
    fn of(graph: &'g CallGraph, module: &Module) -> Needs<'g> {
        let mut needs = Needs::default();
        let mut seen = FxHashSet::default();
        for kernel in graph.kernels() {
            let properties = &graph[kernel].properties;
            let mut pending = vec![kernel];
            while let Some(id) = pending.pop() {
                if graph[id].properties != *properties && !graph[id].can_be_copied {
                    needs.refused.insert(id);
                } else if seen.insert((id, properties)) {
                    needs.called_with.entry(id).or_default().push(properties);
                    pending.extend(&graph[id].callees);
                }
            }
        }

        let runs_as_it_is = |id: GlobalId| seen.contains(&(id, &graph[id].properties));
        let must_stay = |&id: &GlobalId| {
            let can_go = module.global(id).is_local() || graph[id].is_discardable;
            !can_go
                || graph[id].is_referred_to()
                || runs_as_it_is(id)
                || !needs.called_with.contains_key(&id)
        };
        let mut pending: Vec<_> = graph.ids().filter(must_stay).collect();
        while let Some(id) = pending.pop() {
            // A function that no kernel runs as it is keeps calling the originals.
            if needs.kept.insert(id) && !runs_as_it_is(id) {
                pending.extend(&graph[id].callees);
            }
        }
        needs
    }
}

/// The name of every version.
#[derive(Default)]
struct Plan<'g> {
    /// The first copy of each function, then the second, and so on.
    copies: Vec<FxHashMap<GlobalId, String>>,
    /// What runs under a kernel, and with which properties.
    versions: FxHashMap<String, &'g Properties>,
    names: FxHashMap<(GlobalId, &'g Properties), String>,
    /// The originals that give up their names, with their new ones.
    moved: FxHashMap<GlobalId, String>,
}

impl<'g> Plan<'g> {
    /// A local function leaves its name to the first version that a kernel calls, as in LLVM.
    fn add(
        &mut self,
        module: &Module,
        graph: &'g CallGraph,
        needs: &Needs<'g>,
        id: GlobalId,
        counter: &mut u32,
    ) {
        let Some(called_with) = needs.called_with.get(&id) else { return };
        let name = module.global(id).name;
        let own = &graph[id].properties;
        let mut round = 0;
        let mut copy = || {
            let name = unused_name(module, name, counter).to_owned();
            if self.copies.len() == round {
                self.copies.push(FxHashMap::default());
            }
            self.copies[round].insert(id, name.clone());
            round += 1;
            name
        };

        let mut is_name_free = !needs.kept.contains(&id);
        if !is_name_free && !called_with.contains(&own) && graph[id].can_be_renamed {
            self.moved.insert(id, copy());
            is_name_free = true;
        }
        for &properties in called_with {
            let keeps_name = properties == own || std::mem::take(&mut is_name_free);
            let name = if keeps_name { name.to_owned() } else { copy() };
            self.versions.insert(name.clone(), properties);
            self.names.insert((id, properties), name);
        }
    }

    /// Points calls at the versions for `properties`, and other uses at the originals.
    fn redirect(&self, function: &mut Function, properties: Option<&'g Properties>) {
        for user in function.all_instructions().collect::<Vec<_>>() {
            for index in 0..function.operands(user).len() {
                let Some(id) = function.as_global(function.operand(user, index)) else { continue };
                let for_call = properties.filter(|_| index == 0 && function.op(user).is_call());
                let version = for_call.and_then(|properties| self.names.get(&(id, properties)));
                let name = version.or_else(|| self.moved.get(&id));
                if let Some(target) = name.and_then(|name| function.module.find(name)) {
                    let target = function.address_of(target);
                    function.set_operand(user, index, target);
                }
            }
        }
    }
}
