//! The functions that no pass may rewrite, and the warnings about syntax that binade does not know.

use super::Context;
use crate::ir::{Detail, Function, Op};
use crate::remark::RemarkKind;

impl Context<'_> {
    /// Whether no pass may rewrite this function. Module passes must ask for themselves.
    pub fn is_frozen(&self, function: &Function) -> bool {
        function.has_attribute("optnone")
            || function.has_attribute("naked")
            || !self.understands_environment(function)
    }

    fn understands_environment(&self, function: &Function) -> bool {
        let mut bundles = function
            .values_since(0)
            .filter_map(|value| function.call(value))
            .flat_map(|call| &call.bundles);
        self.environment.is_understood() && !bundles.any(|bundle| bundle.tag.starts_with("\"fp."))
    }
}

pub fn report(function: &Function, context: &mut Context) {
    if !context.understands_environment(function)
        && let Some(remark) = context.remark(
            function,
            function.label(function.entry()),
            RemarkKind::Skipped,
            "unknown-environment",
        )
    {
        remark.message = "the function is left as it is: its floating-point environment is written in unknown syntax".into();
    }
    for unknown in function.values_since(0).filter(|&value| function.op(value) == Op::Unknown) {
        if let Detail::Template(pieces) = function.detail(unknown)
            && let Some(remark) =
                context.remark(function, unknown, RemarkKind::Skipped, "unknown-instruction")
        {
            let opcode = pieces[0].split_whitespace().next().unwrap_or_default();
            remark.message =
                format!("`{opcode}` is no instruction that binade knows, and is kept as it is");
        }
    }
}
