//! `print<cost-model>`: lists each instruction with its cost.

use crate::ir::Function;
use crate::pipeline::Context;
use crate::target::CostModel;

pub fn run(function: &mut Function, context: &mut Context) {
    let model = CostModel::new(function, context.processor(function));
    let mut text = format!("costs of @{}:\n", function.name);
    for instruction in function.all_instructions() {
        let cost = model.instruction(function, instruction);
        let op = function.op(instruction);
        let result = match function.name_of(instruction) {
            "" => String::new(),
            name => format!("%{name} = "),
        };
        let ty = function.module.types.name(function.ty(instruction));
        let callee =
            function.callee_name(instruction).map_or(String::new(), |it| format!(" @{it}"));
        text += &format!("{cost:6}  {result}{} {ty}{callee}\n", op.name());
    }
    context.findings.printed += &text;
}
