//! Makes the vector instructions of a tree.

use super::operation::{Callee, Lanewise, common_flags};
use super::plan::Plan;
use super::tree::{Kind, Mask, Node, Tree};
use crate::ir::{Attachments, Builder, Flags, Function, Instruction, Place, Value};
use crate::library::{Environment, Spelling, Style};

/// Gives the root's vector, and pairs of a scalar and the lane that takes its place.
pub fn emit(
    function: &mut Function,
    environment: &Environment,
    tree: &Tree,
    plan: &Plan,
) -> (Value, Vec<(Value, Value)>) {
    let mut emitter =
        Emitter { function, environment, tree, vectors: vec![None; tree.nodes.len()] };
    let root = emitter.vector(0);
    // A phi's operands may lead back to it, so they come after it.
    for (id, node) in tree.nodes.iter().enumerate() {
        if let Kind::Phi(sources) = &node.kind {
            let phi = emitter.vector(id);
            let mut operands = Vec::new();
            for (&operand, &source) in node.operands.iter().zip(sources) {
                operands.extend([emitter.vector(operand), emitter.function.label(source)]);
            }
            emitter.function.set_operands(phi, &operands);
        }
    }
    let extract = |&(scalar, node, lane): &(Value, usize, u32)| {
        let vector = emitter.vector(node);
        let mut builder = Builder::before(emitter.function, tree.nodes[node].anchor);
        builder.defaults.location = builder.location(scalar);
        (scalar, builder.extract_element(vector, lane))
    };
    (root, plan.extracted.iter().map(extract).collect())
}

/// A shuffle, or `first` itself if the mask takes just that.
pub fn shuffle(builder: &mut Builder, first: Value, second: Value, mask: &Mask) -> Value {
    let ty = builder.ty(first);
    let keeps_lanes = mask.iter().zip(0..).all(|(from, to)| from.is_none_or(|from| from == to));
    if keeps_lanes && mask.len() == ty.lanes() as usize {
        return first;
    }
    let uses_second = mask.iter().any(|&from| from >= Some(ty.lanes()));
    let second = if uses_second { second } else { builder.poison(ty) };
    builder.shuffle(first, second, mask)
}

/// Gives a vector access the type-based alias tag of its lanes, if they agree.
pub fn keep_alias_tag(function: &mut Function, access: Value, lanes: &[Value]) {
    let tag = |lane: &Value| function.attachments(*lane).get("tbaa");
    let common = tag(&lanes[0]).filter(|&first| lanes.iter().all(|lane| tag(lane) == Some(first)));
    function.set_attachment(access, "tbaa", common);
}

struct Emitter<'e, 'm> {
    function: &'e mut Function<'m>,
    environment: &'e Environment<'e>,
    tree: &'e Tree,
    vectors: Vec<Option<Value>>,
}

impl Emitter<'_, '_> {
    fn vector(&mut self, id: usize) -> Value {
        if let Some(made) = self.vectors[id] {
            return made;
        }
        let node = &self.tree.nodes[id];
        let inputs: Vec<_> = match node.kind {
            Kind::Phi(_) => Vec::new(),
            _ => node.operands.iter().map(|&operand| self.vector(operand)).collect(),
        };
        let ty = node.ty(self.function);
        let builder = &mut Builder::before(self.function, node.anchor);
        let own_location = node.lanes.iter().find_map(|&lane| builder.location(lane));
        builder.defaults.location = own_location.or(builder.defaults.location);
        let vector = match &node.kind {
            Kind::Gather => gather(builder, node),
            Kind::Extracted([first, second], mask) => shuffle(builder, *first, *second, mask),
            Kind::Shuffle(mask) => shuffle(builder, inputs[0], inputs[inputs.len() - 1], mask),
            Kind::Load(first) => {
                let load = builder.load(ty, first.pointer, first.align);
                keep_alias_tag(builder, load, &node.lanes);
                load
            }
            Kind::Phi(_) => {
                builder.place = Place::Before(node.lanes[0]);
                builder.phi(ty, &[])
            }
            Kind::Compute(groups) => {
                let mut make = |(operation, lanes): &(Lanewise, Vec<Value>)| {
                    compute(builder, self.environment, *operation, lanes, &inputs)
                };
                let results: Vec<_> = groups.iter().map(&mut make).collect();
                match groups.get(1) {
                    Some((_, second)) => {
                        builder.shuffle(results[0], results[1], &node.blend(second))
                    }
                    None => results[0],
                }
            }
        };
        *self.vectors[id].insert(vector)
    }
}

fn gather(builder: &mut Builder, node: &Node) -> Value {
    let ty = node.ty(builder);
    if let Some(scalar) = node.splatted() {
        return builder.splat(ty, scalar);
    }
    let poison = builder.poison(ty.scalar());
    let constant = |&lane: &Value| if builder.is_constant(lane) { lane } else { poison };
    let constants: Vec<_> = node.lanes.iter().map(constant).collect();
    let mut vector = builder.vector_constant(&constants);
    for (&lane, index) in node.lanes.iter().zip(0..) {
        if !builder.is_constant(lane) {
            vector = builder.insert_element(vector, lane, index);
        }
    }
    vector
}

/// The vector form of `operation`, with what all `lanes` allow.
fn compute(
    builder: &mut Builder,
    environment: &Environment,
    operation: Lanewise,
    lanes: &[Value],
    inputs: &[Value],
) -> Value {
    let model = operation.model;
    let ty = builder.ty(inputs[0]).with_scalar(builder.ty(model));
    let strictest = |so_far: f32, &lane: &Value| Some(so_far.min(builder.accuracy(lane)?));
    builder.defaults.accuracy = lanes.iter().try_fold(f32::MAX, strictest);
    builder.defaults.fast_math = common_flags(builder, lanes);
    match operation.callee {
        Some(Callee::Math(math)) if math.spelling == Spelling::Intrinsic => {
            builder.call_intrinsic(math.function, inputs)
        }
        Some(Callee::Math(math)) => {
            let style = Style::like(builder, model, math);
            environment.emit(builder, math.function, inputs, style).expect("a spelling was found")
        }
        Some(Callee::Intrinsic(intrinsic)) => {
            let arguments = [inputs, &builder.call_arguments(model)[inputs.len()..]].concat();
            builder.call_intrinsic_as(intrinsic, ty, &arguments)
        }
        None => {
            let flags = lanes.iter().fold(Flags::all(), |flags, &lane| flags & builder.flags(lane));
            let fast_math = Default::default();
            let attachments = Attachments::default();
            let data =
                Instruction { ty, flags, fast_math, attachments, ..builder.data(model).clone() };
            builder.build(data, inputs)
        }
    }
}
