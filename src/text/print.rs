//! Prints a function, numbering its unnamed values consecutively as LLVM 15 wants.

use std::collections::BTreeSet;

use super::literals::write_float;
use crate::ir::syntax::tokens;
use crate::ir::{
    Attachments, Block, Call, Compound, Constant, Detail, Function, Global, GlobalId, GlobalKind,
    Header, Op, Tail, Type, Value,
};

/// LLVM 19 is the first to read `splat`. Longer vectors cannot have been written lane by lane.
const LONGEST_SPELLED_SPLAT: u32 = 1 << 16;

/// A function as text, with what the module must gain for it. [`store`](super::store) takes it.
pub struct Edit {
    pub(super) function: String,
    /// Names and texts.
    pub(super) globals: Vec<(String, String)>,
    /// Numbered from `first_metadata`.
    pub(super) metadata: Vec<String>,
    pub(super) first_metadata: u32,
    /// Old and new numbers of unnamed blocks.
    pub(super) renumbered_blocks: Vec<(u32, u32)>,
}

/// From `{` to `}`, for a function that adds no metadata.
pub fn print_body(function: &Function) -> String {
    let mut text = print_function(function).function;
    text.split_off(text.find("{\n").expect("a definition"))
}

pub fn print_function(function: &Function) -> Edit {
    let mut printer = Printer {
        function,
        out: String::with_capacity(48 * function.value_count()),
        numbers: number_values(function),
        is_used: vec![false; function.new_globals.len()],
        unprinted: BTreeSet::new(),
    };
    printer.whole_function();
    let text = std::mem::take(&mut printer.out);
    let mut globals = Vec::new();
    // A new global's own text may name others.
    while let Some(index) = printer.unprinted.pop_first() {
        if printer.new_global(&function.new_globals[index]) {
            let text = std::mem::take(&mut printer.out);
            let named = tokens(&text)
                .filter_map(|(_, token)| function.find_global(token.strip_prefix('@')?));
            named.for_each(|id| printer.mark_used(id));
            globals.push((function.new_globals[index].name.to_owned(), text));
        }
    }
    let new_number =
        |&(old, block): &(u32, Block)| (old, printer.numbers[function.label(block).index()]);
    Edit {
        function: text,
        globals,
        metadata: function.new_metadata.iter().map(|&node| node.to_owned()).collect(),
        first_metadata: function.module.next_metadata(),
        renumbered_blocks: function
            .block_numbers
            .iter()
            .map(new_number)
            .filter(|(old, new)| old != new)
            .collect(),
    }
}

fn number_values(function: &Function) -> Vec<u32> {
    let mut numbers = vec![0; function.value_count()];
    let in_blocks = function
        .blocks()
        .flat_map(|block| [function.label(block)].into_iter().chain(function.entries(block)));
    let values = function.arguments().iter().copied().chain(in_blocks);
    let unnamed = values
        .filter(|&value| function.name_of(value).is_empty() && function.ty(value) != Type::VOID);
    for (number, value) in (0..).zip(unnamed) {
        numbers[value.index()] = number;
    }
    numbers
}

struct Printer<'f, 'm> {
    function: &'f Function<'m>,
    out: String,
    numbers: Vec<u32>,
    /// These two are about the globals that the function has asked for.
    is_used: Vec<bool>,
    unprinted: BTreeSet<usize>,
}

/// Words, types and values.
impl Printer<'_, '_> {
    #[inline]
    fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// `text` after a space, unless it is empty.
    #[inline]
    fn word(&mut self, text: &str) {
        if !text.is_empty() {
            self.out.push(' ');
            self.put(text);
        }
    }

    fn mark_used(&mut self, id: GlobalId) {
        if let Some(index) = (id.0 as usize).checked_sub(self.function.module.globals.len())
            && !std::mem::replace(&mut self.is_used[index], true)
        {
            self.unprinted.insert(index);
        }
    }

    fn number(&mut self, number: impl itoa::Integer) {
        self.put(itoa::Buffer::new().format(number));
    }

    fn ty(&mut self, ty: Type) {
        self.function.module.types.print(ty, &mut self.out);
    }

    fn spaced_type(&mut self, ty: Type) {
        self.put(" ");
        self.ty(ty);
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.put(if index == 0 { "" } else { ", " });
            print(self, item);
        }
    }

    fn typed_values(&mut self, values: &[Value]) {
        self.list(values, |printer, &value| printer.typed_value(value));
    }

    fn typed_value(&mut self, value: Value) {
        self.ty(self.function.ty(value));
        self.put(" ");
        self.value(value);
    }

    fn local_name(&mut self, value: Value) {
        match self.function.name_of(value) {
            "" => self.number(self.numbers[value.index()]),
            name => self.put(name),
        }
    }

    fn value(&mut self, value: Value) {
        match self.function.constant(value) {
            Some(constant) => self.constant(value, constant),
            None if self.function.op(value) == Op::Metadata => self.template(value),
            None => {
                self.put("%");
                self.local_name(value);
            }
        }
    }

    fn template(&mut self, value: Value) {
        let function = self.function;
        let Detail::Template(pieces) = function.detail(value) else { unreachable!("a template") };
        self.put(pieces[0]);
        for (&operand, piece) in function.operands(value).iter().zip(&pieces[1..]) {
            match function.surviving(operand) {
                Some(operand) => self.value(operand),
                None => self.put("poison"),
            }
            self.put(piece);
        }
    }

    fn constant(&mut self, value: Value, constant: Constant) {
        let function = self.function;
        let ty = function.ty(value);
        let members = function.operands(value);
        let mut bracketed = |open, close| {
            self.put(open);
            self.typed_values(members);
            self.put(close);
        };
        match constant {
            Constant::Vector => bracketed("<", ">"),
            Constant::Aggregate => match function.module.resolve(ty) {
                Some(Compound::Struct { packed: true, .. }) => bracketed("<{ ", " }>"),
                Some(Compound::Struct { .. }) => bracketed("{ ", " }"),
                _ => bracketed("[", "]"),
            },
            Constant::Int([bit, _]) if ty == Type::BOOL => {
                self.put(if bit == 1 { "true" } else { "false" })
            }
            Constant::Int(_) => {
                self.number(function.as_int(value).map_or(0, |integer| integer.signed()))
            }
            Constant::Float(_) => self.out.extend(function.as_float(value).map(write_float)),
            Constant::Null => self.put("null"),
            Constant::Zero => self.put("zeroinitializer"),
            Constant::Undef => self.put("undef"),
            Constant::Poison => self.put("poison"),
            Constant::Global(id) => {
                self.mark_used(id);
                self.out.extend(["@", function.global(id).name]);
            }
            Constant::Splat(scalar) => self.splat(ty, scalar),
            Constant::Bytes(string) => self.out.extend(["c", string]),
            Constant::Text(text) => self.put(text),
            Constant::Gep { source, flags } => {
                self.put("getelementptr");
                flags.keywords().for_each(|flag| self.word(flag));
                self.put(" (");
                self.ty(source);
                self.put(", ");
                self.typed_values(members);
                self.put(")");
            }
        }
    }

    fn splat(&mut self, ty: Type, scalar: Value) {
        let module = self.function.module;
        if matches!(
            self.function.constant(scalar),
            Some(Constant::Int([0, 0]) | Constant::Float([0, 0]) | Constant::Null)
        ) {
            self.put("zeroinitializer");
        } else if module.version >= 19 || ty.lanes() > LONGEST_SPELLED_SPLAT {
            self.put("splat (");
            self.typed_value(scalar);
            self.put(")");
        } else if ty.is_scalable() {
            let [vector, mask] = [ty, ty.with_scalar(Type::I32)].map(|ty| module.types.name(ty));
            self.put(&format!("shufflevector ({vector} insertelement ({vector} poison, "));
            self.typed_value(scalar);
            self.put(&format!(", i32 0), {vector} poison, {mask} zeroinitializer)"));
        } else {
            self.put("<");
            self.list(0..ty.lanes(), |printer, _| printer.typed_value(scalar));
            self.put(">");
        }
    }
}

/// Headers and blocks.
impl Printer<'_, '_> {
    fn whole_function(&mut self) {
        let function = self.function;
        let is_definition = function.blocks().next().is_some();
        self.header(
            function.name,
            function.linkage,
            function.header(),
            is_definition,
            if is_definition { function.arguments() } else { &[] },
        );
        if !is_definition {
            return;
        }
        self.put(" {");
        for block in function.blocks() {
            let label = function.label(block);
            if block != function.entry() || !function.name_of(label).is_empty() {
                self.put("\n");
                self.local_name(label);
                self.put(":");
            }
            self.put("\n");
            function.entries(block).for_each(|entry| self.entry(entry));
        }
        self.put("}");
    }

    /// Says whether the global needs any text.
    fn new_global(&mut self, global: &Global) -> bool {
        match &global.kind {
            GlobalKind::Function { header, body } => {
                self.header(global.name, global.linkage, header, body.is_some(), &[]);
                self.word(body.unwrap_or_default());
            }
            GlobalKind::Variable(variable) => {
                self.out.extend(["@", global.name, " ="]);
                self.word(global.linkage);
                self.word(if global.is_local() { "unnamed_addr" } else { "" });
                self.address_space(" ", global.address_space, 0);
                self.word(if variable.is_constant { "constant" } else { "global" });
                self.spaced_type(variable.ty);
                self.word(variable.initializer.unwrap_or_default());
            }
            _ => return false,
        }
        true
    }

    fn address_space(&mut self, before: &str, space: u32, default: u32) {
        if space != default {
            self.out.extend([before, "addrspace(", itoa::Buffer::new().format(space), ")"]);
        }
    }

    fn header(
        &mut self,
        name: &str,
        linkage: &str,
        header: &Header,
        is_definition: bool,
        arguments: &[Value],
    ) {
        self.put(if is_definition { "define" } else { "declare" });
        self.word(if is_definition { "" } else { header.attachments.0 });
        [linkage, header.convention, header.result_attributes.0]
            .iter()
            .for_each(|word| self.word(word));
        self.spaced_type(header.result);
        self.out.extend([" @", name, "("]);
        self.list(header.parameters.iter().enumerate(), |printer, (index, parameter)| {
            printer.ty(parameter.ty);
            printer.word(parameter.attributes.0);
            if let Some(&argument) = arguments.get(index) {
                printer.put(" ");
                printer.value(argument);
            } else if !parameter.name.is_empty() {
                printer.out.extend([" %", parameter.name]);
            }
        });
        self.close_arguments(header.variadic, header.parameters.is_empty());
        [header.qualifiers, header.attributes.0, header.suffix]
            .iter()
            .for_each(|word| self.word(word));
        self.word(if is_definition { header.attachments.0 } else { "" });
    }

    fn close_arguments(&mut self, variadic: bool, is_empty: bool) {
        self.put(match (variadic, is_empty) {
            (false, _) => ")",
            (true, true) => "...)",
            (true, false) => ", ...)",
        });
    }
}

/// Instructions.
impl Printer<'_, '_> {
    fn entry(&mut self, value: Value) {
        let data = self.function.data(value);
        self.put("  ");
        if data.ty != Type::VOID {
            self.value(value);
            self.put(" = ");
        }
        match &data.detail {
            Detail::Template(_) => {
                self.put(if data.op == Op::Debug { "  " } else { "" });
                self.template(value);
            }
            Detail::Call(call) => self.call(value, call),
            _ => {
                self.opcode(value, data.op);
                self.operands(value);
            }
        }
        if data.attachments != Attachments::default() {
            self.out.extend([", ", data.attachments.0]);
        }
        self.put("\n");
    }

    fn opcode(&mut self, value: Value, op: Op) {
        let data = self.function.data(value);
        self.put(op.name());
        data.flags.keywords().for_each(|flag| self.word(flag));
        if data.fast_math.is_all() {
            self.word("fast");
        } else {
            data.fast_math.keywords().for_each(|flag| self.word(flag));
        }
    }

    fn alignment(&mut self, align: u64) {
        if align != 0 {
            self.put(", align ");
            // It may come from an attribute or a data layout, which nothing has checked.
            self.number(1u64 << align.trailing_zeros());
        }
    }

    fn operands(&mut self, value: Value) {
        let data = self.function.data(value);
        let operands = self.function.operands(value);
        match data.detail {
            Detail::FloatPredicate(predicate) => self.word(predicate.into()),
            Detail::IntPredicate(predicate) => self.word(predicate.into()),
            Detail::Source(ty) | Detail::Alloca { allocated: ty, .. } => self.spaced_type(ty),
            _ if matches!(data.op, Op::Load | Op::Phi) => self.spaced_type(data.ty),
            _ => {}
        }
        match data.op {
            Op::Ret if operands.is_empty() => self.word("void"),
            _ if operands.is_empty() => {}
            Op::Phi => {
                self.put(" ");
                self.list(operands.chunks_exact(2), |printer, pair| {
                    printer.put("[ ");
                    printer.list(pair, |printer, &value| printer.value(value));
                    printer.put(" ]");
                });
            }
            Op::Switch => {
                for (index, pair) in operands.chunks_exact(2).enumerate() {
                    self.put(if index == 0 { " " } else { "    " });
                    self.typed_values(pair);
                    self.put(if index == 0 { " [\n" } else { "\n" });
                }
                self.put("  ]");
            }
            op if op.is_binary() || matches!(op, Op::FCmp | Op::ICmp) => {
                self.put(" ");
                self.typed_value(operands[0]);
                self.put(", ");
                self.value(operands[1]);
            }
            op => {
                self.put(if matches!(op, Op::Load | Op::Alloca | Op::GetElementPtr) {
                    ", "
                } else {
                    " "
                });
                self.typed_values(operands);
            }
        }
        match &data.detail {
            Detail::Indices(indices) => indices.iter().for_each(|&index| {
                self.put(", ");
                self.number(index);
            }),
            Detail::Alloca { align, .. } => {
                self.alignment(*align);
                self.address_space(", ", data.ty.address_space().unwrap_or(0), 0);
            }
            Detail::Access { align, ordering } => {
                self.word(ordering);
                self.alignment(*align);
            }
            _ if data.op.is_cast() => {
                self.put(" to");
                self.spaced_type(data.ty);
            }
            _ => {}
        }
    }

    fn call(&mut self, value: Value, call: &Call) {
        let function = self.function;
        let op = function.op(value);
        let operands = function.operands(value);
        self.put(match call.tail {
            Tail::None => "",
            Tail::Tail => "tail ",
            Tail::MustTail => "musttail ",
            Tail::NoTail => "notail ",
        });
        self.opcode(value, if op == Op::Debug { Op::Call } else { op });
        self.word(call.convention);
        self.word(call.result_attributes.0);
        let space = function.ty(operands[0]).address_space().unwrap_or(0);
        self.address_space(" ", space, function.module.layout.program_space);
        self.spaced_type(call.signature.unwrap_or(function.ty(value)));
        self.put(" ");
        self.value(operands[0]);

        self.put("(");
        let (arguments, mut rest) = operands[1..].split_at(call.argument_attributes.len());
        self.list(
            arguments.iter().zip(&call.argument_attributes),
            |printer, (&argument, attributes)| {
                printer.ty(function.ty(argument));
                printer.word(attributes.0);
                printer.put(" ");
                printer.value(argument);
            },
        );
        self.close_arguments(call.forwards_varargs, arguments.is_empty());
        self.word(call.attributes.0);

        if !call.bundles.is_empty() {
            self.put(" [ ");
            self.list(&call.bundles, |printer, bundle| {
                printer.out.extend([bundle.tag, "("]);
                printer.typed_values(rest.split_off(..bundle.operand_count).unwrap_or_default());
                printer.put(")");
            });
            self.put(" ]");
        }
        if let [normal, others @ ..] = rest {
            self.put("\n          to ");
            self.typed_value(*normal);
            self.put(if op == Op::Invoke { " unwind " } else { " [" });
            self.typed_values(others);
            self.put(if op == Op::Invoke { "" } else { "]" });
        }
    }
}
