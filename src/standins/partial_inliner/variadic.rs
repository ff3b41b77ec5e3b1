//! Hands a call's variable arguments on to the regions that read them.

use crate::ir::{Attributes, Function, GlobalId, Header, Value};
use crate::target::{Arch, Triple};

/// x86-64 has this many registers for integers, and more for floats.
const REGISTERS: usize = 6;

/// The arguments of one call past the fixed ones.
pub struct Rest<'m> {
    values: Vec<Value>,
    attributes: Vec<Attributes<'m>>,
    regions: Vec<GlobalId>,
}

impl<'m> Rest<'m> {
    /// `None` if some region of `stub` would not find them where it looks.
    pub fn of(
        caller: &Function<'m>,
        call: Value,
        stub: &Function,
        regions: &[GlobalId],
        triple: Triple,
    ) -> Option<Self> {
        let fixed = stub.header().parameters.len();
        let values = caller.call_arguments(call)[fixed..].to_vec();
        let attributes = caller.call(call)?.argument_attributes[fixed..].to_vec();
        let is_variadic = |&id: &GlobalId| stub.global(id).header().is_some_and(|it| it.variadic);
        let regions: Vec<_> = regions.iter().copied().filter(is_variadic).collect();

        // A front end splits a struct, or pads, by the registers that the fixed arguments leave.
        let is_placed_alike = |region: &Header| {
            let types = stub.header().parameters.iter().map(|parameter| parameter.ty);
            let most_fixed = fixed.max(region.parameters.len());
            region.has_prototype(region.result, types)
                || triple.arch == Arch::AArch64
                || matches!(triple.arch, Arch::X86_64 | Arch::Unspecified)
                    && most_fixed + values.len() <= REGISTERS
        };
        // The stub may change what `byval` would have copied first.
        let is_plain = !attributes.iter().any(|it| it.has(caller.module, "byval"));
        let mut headers = regions.iter().filter_map(|&id| stub.global(id).header());
        headers.all(|region| is_plain && is_placed_alike(region)).then_some(Rest {
            values,
            attributes,
            regions,
        })
    }

    /// Adds them to the calls of regions that have been made since `mark`.
    pub fn pass_on(&self, caller: &mut Function<'m>, mark: usize) {
        for call in caller.values_since(mark) {
            if caller.block_of(call).is_some()
                && caller.callee(call).is_some_and(|id| self.regions.contains(&id))
            {
                caller.set_operands(call, &[caller.operands(call), &self.values].concat());
                if let Some(data) = caller.call_mut(call) {
                    data.argument_attributes.extend(self.attributes.iter().copied());
                }
            }
        }
    }
}
