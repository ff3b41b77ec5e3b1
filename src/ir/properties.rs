//! What a function's calls, attributes and metadata say.

use super::{
    Attributes, Call, Detail, Function, Global, GlobalId, Header, Memory, MetadataNode, Value,
};
use crate::float::{DenormalMode, Format};

impl<'m> Function<'m> {
    pub fn global(&self, id: GlobalId) -> &Global<'m> {
        let index = id.0 as usize;
        self.module
            .globals
            .get(index)
            .unwrap_or_else(|| &self.new_globals[index - self.module.globals.len()])
    }

    /// Looks in the module, and among the globals that this function has asked for.
    pub fn find_global(&self, name: &str) -> Option<GlobalId> {
        self.module.find(name).or_else(|| self.new_global_ids.get(name).copied())
    }

    #[inline]
    pub fn call(&self, value: Value) -> Option<&Call<'m>> {
        if let Detail::Call(call) = self.detail(value) { Some(call) } else { None }
    }

    /// Empty for what is no call.
    pub fn call_arguments(&self, call: Value) -> &[Value] {
        self.call(call).map_or(&[], |data| &self.operands(call)[1..=data.argument_attributes.len()])
    }

    /// The global that a call names directly.
    pub fn callee(&self, call: Value) -> Option<GlobalId> {
        self.call(call).and_then(|_| self.as_global(self.operand(call, 0)))
    }

    pub fn callee_name(&self, call: Value) -> Option<&'m str> {
        Some(self.global(self.callee(call)?).name)
    }

    pub fn callee_header(&self, call: Value) -> Option<&Header<'m>> {
        self.global(self.callee(call)?).header()
    }

    /// The function attributes of a call, then those of its callee.
    pub fn call_attributes(&self, call: Value) -> [Attributes<'m>; 2] {
        let own = self.call(call).map(|data| data.attributes);
        [own, self.callee_header(call).map(|header| header.attributes)]
            .map(Option::unwrap_or_default)
    }

    /// Whether the call or its callee has this function attribute.
    pub fn call_has(&self, call: Value, attribute: &str) -> bool {
        self.call_attributes(call).iter().any(|attributes| attributes.has(self.module, attribute))
    }

    /// What the attributes of a call and of its callee allow it to touch.
    pub fn call_memory(&self, call: Value) -> Memory {
        let [own, callee] = self.call_attributes(call);
        own.memory(self.module) & callee.memory(self.module)
    }

    /// The value of one of this function's own attributes. String attributes keep their quotes.
    pub fn attribute(&self, name: &str) -> Option<&'m str> {
        self.header.attributes.get(self.module, name)
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    /// How this function treats subnormals of `format`; `None` if it says so in unknown words.
    pub fn denormal_mode(&self, format: Format) -> Option<DenormalMode> {
        self.denormal_modes()[usize::from(format != Format::Single)]
    }

    /// Of `float`, and of all other formats.
    pub fn denormal_modes(&self) -> [Option<DenormalMode>; 2] {
        let mut general = "";
        let mut single = None;
        for attribute in self.header.attributes.iter(self.module) {
            match attribute.name {
                "\"denormal-fp-math\"" => general = attribute.value,
                "\"denormal-fp-math-f32\"" => single = Some(attribute.value),
                "denormal_fpenv" => {
                    for part in attribute.value.split(',') {
                        match part.trim().strip_prefix("float:") {
                            Some(mode) => single = Some(mode),
                            None => general = part,
                        }
                    }
                }
                _ => {}
            }
        }
        [single.unwrap_or(general), general].map(DenormalMode::parse)
    }

    /// The node that `reference` stands for, in the module or among this function's new ones.
    pub fn metadata(&self, reference: &'m str) -> Option<MetadataNode<'m>> {
        self.module.node(reference).or_else(|| {
            let number: u32 = reference.strip_prefix('!')?.parse().ok()?;
            let index = number.checked_sub(self.module.next_metadata())?;
            MetadataNode::parse(self.new_metadata.get(index as usize)?)
        })
    }

    /// One for each successor, or none.
    pub fn branch_weights(&self, branch: Value) -> Vec<u64> {
        let profile = self.attachments(branch).get("prof").and_then(|node| self.metadata(node));
        let profile = profile.filter(|node| node.body.contains("branch_weights"));
        let weight = |operand: &str| operand.strip_prefix("i32")?.trim().parse::<i64>().ok();
        let weights = profile.iter().flat_map(|node| node.operands()).filter_map(weight);
        weights.map(|signed| u64::from(signed as u32)).collect()
    }

    /// Whether `at` is a division of integers that some operands would make undefined.
    pub fn may_fail_to_divide(&self, at: Value) -> bool {
        self.op(at).is_int_division()
            && self.as_int(self.operand(at, 1)).is_none_or(|divisor| divisor.signed() <= 0)
    }

    /// An instruction's `!dbg` node.
    pub fn location(&self, instruction: Value) -> Option<&'m str> {
        self.attachments(instruction).get("dbg")
    }

    /// The error that each of these instructions allows.
    pub fn common_accuracy(&self, instructions: impl Iterator<Item = Value>) -> Option<f32> {
        instructions.map(|at| self.accuracy(at)).reduce(|a, b| Some(a?.min(b?))).flatten()
    }

    /// The error in ULP that an instruction's `!fpmath` allows.
    pub fn accuracy(&self, instruction: Value) -> Option<f32> {
        let node = self.metadata(self.attachments(instruction).get("fpmath")?)?;
        let number = node.operands().next()?.strip_prefix("float")?.trim();
        let from_hex = |digits| u64::from_str_radix(digits, 16).ok();
        match number.split_once("0x") {
            Some(("f", digits)) => Some(f32::from_bits(from_hex(digits)? as u32)),
            Some((_, digits)) => Some(f64::from_bits(from_hex(digits)?) as f32),
            None => number.parse().ok(),
        }
    }
}
