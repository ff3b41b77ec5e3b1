//! Writes the loads and stores of a chunk.

use std::iter::successors;

use super::chunk::Chunk;
use super::graph::{Access, Form, Graph, Id, Kind, Node};
use super::memory::Group;
use crate::ir::{Attributes, IntPredicate, Intrinsic, Op, Type, Value};
use crate::loops::code::Code;

/// How many operations of an address are done for each lane apart.
const DEEPEST_ADDRESS: u32 = 3;

/// Calls a masked intrinsic, whose address is `arguments[position]`.
fn masked(
    code: &mut Code,
    intrinsic: Intrinsic,
    arguments: &[Value],
    position: usize,
    align: u64,
) -> Value {
    let mut arguments = arguments.to_vec();
    if code.module.version < 22 {
        arguments.insert(position + 1, code.int_constant(Type::I32, align.into()));
        return code.call_intrinsic(intrinsic, &arguments);
    }
    let call = code.call_intrinsic(intrinsic, &arguments);
    let attribute = Attributes(code.module.keep(format!("align {align}")));
    code.call_mut(call).expect("a call").argument_attributes[position] = attribute;
    call
}

/// Memory for the lanes that touch none, so that they need no branch.
fn scratch(code: &mut Code) -> Value {
    code.alloca(Type::I64, 0)
}

/// The same to load from. What the stack happens to hold is often subnormal, and so slow.
fn zeros(code: &mut Code) -> Value {
    let place = scratch(code);
    let zero = code.number(0);
    code.store(zero, place, 0);
    place
}

impl Chunk<'_> {
    /// Where the vector of a group starts, and which of its strides each lane has.
    fn layout(&self, code: &mut Code, leader: &Access) -> (Value, impl Fn(u32) -> u32 + use<>) {
        let step = leader.reference.step().expect("a strided access");
        let last = self.lanes - 1;
        let first = self.gate.address_in(code, &leader.reference, self.index);
        let start = code.offset(first, step.min(0) * i64::from(last));
        let order = self.lane_order();
        (start, move |lane| if step < 0 { last - order(lane) } else { order(lane) })
    }

    /// One bit for each element of a group's vector.
    fn element_mask(
        &self,
        code: &mut Code,
        group: &Group,
        mask: Value,
        slot: impl Fn(u32) -> u32,
    ) -> Value {
        let is_member = |place| group.members.iter().any(|member| member.1 == place);
        let order = (0..self.lanes * group.stride).map(|at| {
            Some(if is_member(at % group.stride) { slot(at / group.stride) } else { self.lanes })
        });
        let none = code.zero(Type::BOOL.vector(self.lanes));
        code.shuffle(mask, none, &order.collect::<Vec<_>>())
    }

    pub fn load(&mut self, code: &mut Code, index: usize, node: &Node) -> Value {
        let access = &self.plan.graph.loads[index];
        match access.form {
            Form::Uniform => {
                let mut address = self.gate.address_in(code, &access.reference, self.index);
                if access.mask != Graph::YES {
                    let is_wanted = code.any(self.get(access.mask));
                    let elsewhere = zeros(code);
                    address = code.select(is_wanted, address, elsewhere);
                }
                let scalar = code.load(access.ty, address, access.align);
                self.splat(code, scalar)
            }
            Form::Strided(_) => self.load_strided(code, index),
            Form::OneByOne if access.mask != Graph::YES || self.partial.is_some() => {
                self.gather(code, access, self.get(node.inputs[1]))
            }
            Form::OneByOne if access.reference.path.is_some() => self.load_by_stride(code, access),
            Form::OneByOne if self.plan.machine.has_masked_gather => {
                self.gather(code, access, self.get(node.inputs[1]))
            }
            Form::OneByOne => {
                let address = |lane| {
                    let pointer = self.lane(code, node.inputs[1], lane, DEEPEST_ADDRESS);
                    code.offset(pointer, access.reference.offset)
                };
                let addresses: Vec<_> = (0..self.lanes).map(address).collect();
                code.load_each(access.ty, &addresses, access.align)
            }
        }
    }

    /// Those of each lane of an affine access.
    fn addresses(&self, code: &mut Code, access: &Access) -> Vec<Value> {
        let step = self.gate.step(code, access.reference.pointer.expect("a plain access"));
        let first = self.gate.address_in(code, &access.reference, self.index);
        let all = successors(Some(first), |&address| Some(code.advance(address, step)));
        all.take(self.lanes as usize).collect()
    }

    /// Runs what `whole` writes if the stride is one element, as it mostly is where only the caller
    /// knows it, and otherwise what `apart` writes.
    fn by_stride(
        &self,
        code: &mut Code,
        access: &Access,
        whole: impl FnOnce(&mut Code, Value),
        apart: impl FnOnce(&mut Code, Vec<Value>),
    ) {
        let reference = &access.reference;
        let step = self.gate.step(code, reference.pointer.expect("a plain access"));
        let first = self.gate.address_in(code, reference, self.index);
        if reference.step().is_some() {
            let addresses = self.addresses(code, access);
            return apart(code, addresses);
        }
        let is_dense = code.compare(IntPredicate::Eq, step, reference.size as i64);
        let is_dense = code.freeze(is_dense);
        code.either(
            is_dense,
            |code| whole(code, first),
            |code| {
                let addresses = self.addresses(code, access);
                apart(code, addresses);
            },
        );
    }

    fn load_by_stride(&self, code: &mut Code, access: &Access) -> Value {
        let Access { ty, align, .. } = *access;
        let result = code.variable(ty.vector(self.lanes));
        let whole = |code: &mut Code, first| {
            let loaded = code.load(ty.vector(self.lanes), first, align);
            code.set(result, loaded);
        };
        self.by_stride(code, access, whole, |code, addresses| {
            let loaded = code.load_each(ty, &addresses, align);
            code.set(result, loaded);
        });
        code.get(result)
    }

    /// One lane of an address or of a part of it. Computing and loading that anew is quicker than
    /// taking it out of a vector.
    fn lane(&self, code: &mut Code, id: Id, lane: u32, depth: u32) -> Value {
        let graph = &self.plan.graph;
        let node = &graph[id];
        let iteration = |code: &mut Code| code.with(Op::Add, self.index, lane.into());
        match node.kind {
            Kind::Uniform(value, None) => self.gate.first.get(value),
            Kind::Affine(value) => {
                let iteration = iteration(code);
                self.gate.value_in(code, value, iteration)
            }
            Kind::Load(index)
                if let Access {
                    form: Form::Strided(_),
                    mask: Graph::YES,
                    reference,
                    ty,
                    align,
                    ..
                } = &graph.loads[index] =>
            {
                let iteration = iteration(code);
                let address = self.gate.address_in(code, reference, iteration);
                code.load(*ty, address, *align)
            }
            Kind::Address | Kind::Op(Op::SExt | Op::ZExt | Op::Shl | Op::Mul | Op::Add)
                if depth > 0 && graph.sources.get(&id) == Some(&node.origin) =>
            {
                let inputs = node.inputs.iter().map(|&it| self.lane(code, it, lane, depth - 1));
                let inputs: Vec<_> = inputs.collect();
                code.speculate(node.origin, &inputs)
            }
            _ => code.extract_element(self.get(id), lane),
        }
    }

    fn load_strided(&mut self, code: &mut Code, index: usize) -> Value {
        let plan = self.plan;
        let mut groups = plan.load_groups.iter().enumerate();
        let (number, group, place) = groups
            .find_map(|(number, it)| {
                Some((number, it, it.members.iter().find(|m| m.0 == index)?.1))
            })
            .expect("a group for each strided load");
        let leader = &plan.graph.loads[group.members[0].0];
        let (start, slot) = self.layout(code, leader);
        let align = group.members.iter().map(|it| plan.graph.loads[it.0].align).min().unwrap_or(1);
        let whole = self.loaded[number].unwrap_or_else(|| {
            let is_full = leader.mask == Graph::YES && self.partial.is_none();
            let ends_in_gap = group.extent() < group.stride;
            // Gaps between the elements belong to the same array. What follows the last may not.
            let whole = if is_full && !(ends_in_gap && plan.machine.has_masks_for(leader.ty)) {
                let length = (self.lanes - 1) * group.stride + group.extent();
                code.load(leader.ty.vector(length), start, align)
            } else {
                let mask = self.real_lanes(code, leader.mask);
                let mask = self.element_mask(code, group, mask, &slot);
                let others = code.zero(leader.ty.vector(self.lanes * group.stride));
                masked(code, Intrinsic::MaskedLoad, &[start, mask, others], 0, align)
            };
            if plan.has_exits() { code.freeze(whole) } else { whole }
        });
        self.loaded[number] = Some(whole);
        let order: Vec<_> =
            (0..self.lanes).map(|it| Some(slot(it) * group.stride + place)).collect();
        let own = code.shuffle(whole, whole, &order);
        self.padded(code, own)
    }

    fn gather(&self, code: &mut Code, access: &Access, pointers: Value) -> Value {
        let mut addresses = pointers;
        if access.reference.offset != 0 {
            let bytes =
                code.int_constant(Type::I64.vector(self.lanes), access.reference.offset.into());
            addresses = code.advance(pointers, bytes);
        }
        let mut mask = self.get(access.mask);
        if access.mask != Graph::YES && !self.plan.machine.has_masked_gather {
            let elsewhere = zeros(code);
            let elsewhere = self.splat(code, elsewhere);
            addresses = code.select(mask, addresses, elsewhere);
            mask = code.int_constant(Type::BOOL.vector(self.lanes), 1);
        }
        let others = code.zero(access.ty.vector(self.lanes));
        let gathered =
            masked(code, Intrinsic::MaskedGather, &[addresses, mask, others], 0, access.align);
        if access.mask == Graph::YES { gathered } else { code.freeze(gathered) }
    }

    pub fn store_all(&self, code: &mut Code) {
        let stores = &self.plan.graph.stores;
        for group in &self.plan.store_groups {
            code.defaults.location = code.location(stores[group.members[0].0].reference.at);
            self.store_strided(code, group);
        }
        for store in stores.iter().filter(|store| store.form == Form::OneByOne) {
            code.defaults.location = code.location(store.reference.at);
            self.store_one_by_one(code, store);
        }
    }

    fn store_strided(&self, code: &mut Code, group: &Group) {
        let stores = &self.plan.graph.stores;
        let leader = &stores[group.members[0].0];
        let (start, slot) = self.layout(code, leader);
        let align = group.members.iter().map(|it| stores[it.0].align).min().unwrap_or(1);

        // The members are joined in pairs, and then interleaved in one step.
        let mut vectors: Vec<_> =
            group.members.iter().map(|it| self.get(stores[it.0].value)).collect();
        vectors
            .resize(vectors.len().next_power_of_two(), code.poison(leader.ty.vector(self.lanes)));
        while vectors.len() > 1 {
            let order: Vec<_> = (0..2 * code.ty(vectors[0]).lanes()).map(Some).collect();
            vectors =
                vectors.chunks(2).map(|pair| code.shuffle(pair[0], pair[1], &order)).collect();
        }
        let order = (0..self.lanes * group.stride).map(|at| {
            let member = group.members.iter().position(|it| it.1 == at % group.stride)?;
            Some(member as u32 * self.lanes + slot(at / group.stride))
        });
        let whole = code.shuffle(vectors[0], vectors[0], &order.collect::<Vec<_>>());
        let is_dense = !group.has_gaps();
        if is_dense && leader.mask == Graph::YES && self.partial.is_none() {
            code.store(whole, start, align);
            return;
        }
        let lanes = self.real_lanes(code, leader.mask);
        let store_some = |code: &mut Code| {
            let mask = self.element_mask(code, group, lanes, slot);
            masked(code, Intrinsic::MaskedStore, &[whole, start, mask], 1, align);
        };
        if !(is_dense && self.plan.machine.has_slow_masked_stores) {
            return store_some(code);
        }
        // Neighbours mostly agree.
        let idle = code.not(lanes);
        let [has_some, has_idle] = [lanes, idle].map(|it| code.any(it));
        code.when(has_some, |code| {
            code.either(has_idle, store_some, |code| _ = code.store(whole, start, align));
        });
    }

    fn store_one_by_one(&self, code: &mut Code, store: &Access) {
        let is_masked = store.mask != Graph::YES || self.partial.is_some();
        let mask = is_masked.then(|| self.real_lanes(code, store.mask));
        let values = self.get(store.value);
        let apart = |code: &mut Code, addresses: Vec<Value>| {
            let masking = mask.map(|mask| (mask, scratch(code)));
            for (lane, address) in (0..).zip(addresses) {
                let target = masking.map_or(address, |(mask, elsewhere)| {
                    let is_wanted = code.extract_element(mask, lane);
                    code.select(is_wanted, address, elsewhere)
                });
                let value = code.extract_element(values, lane);
                code.store(value, target, store.align);
            }
        };
        if is_masked {
            let addresses = self.addresses(code, store);
            apart(code, addresses);
        } else {
            self.by_stride(
                code,
                store,
                |code, first| _ = code.store(values, first, store.align),
                apart,
            );
        }
    }
}
