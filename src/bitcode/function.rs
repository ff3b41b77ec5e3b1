//! A function definition, from its block to its text.

use rustc_hash::FxHashMap;

use super::body::{Body, code};
use super::error::{BitcodeError, Result};
use super::instruction::Writer;
use super::metadata::{Metadata, Reference};
use super::module::Module;
use super::record::Record;
use super::stream::Contents;
use super::text::{Text, put};
use super::values::Values;
use super::{constants, debug_info, globals};

/// Its own metadata nodes are numbered from zero, and need relocating.
pub struct Printed {
    pub text: String,
    pub node_definitions: String,
    pub node_count: u64,
}

pub fn print(
    module: &Module,
    module_values: &Values,
    module_metadata: &Metadata,
    id: usize,
) -> Result<Printed> {
    let body = Body::read(module, &module.globals[id])?;
    let names = body.names(module)?;
    let mut values = Values::new(&module.types, Some(module_values), module.budget);
    for (name, &ty) in names.parameters.iter().zip(&body.signature.parameters) {
        values.push(Some(ty), names.text(name))?;
    }
    constants::read(module, &body.constants, &mut values)?;
    let mut next_id = values.count();
    for name in &names.results {
        values.push(None, names.text(name))?;
    }
    let mut metadata = Metadata::new(Some(module_metadata), module.budget);
    let mut definitions = Text::new(module.budget);
    metadata.read(&body.metadata, &module.types, &values, &mut definitions)?;
    let mut locations = Locations::new(&body.contents, &metadata, definitions);
    let (attachments, attached) = read_attachments(&body)?;

    let mut text = Text::new(module.budget);
    let out = &mut text;
    globals::Writer { module, values: &values, metadata: &metadata, id, attachments: &attachments }
        .write(out)?;
    out.push(" {\n");
    let mut line = out.sibling();
    let mut block = 0;
    let mut starts_block = true;
    for (instruction, attached) in body.instructions.iter().zip(attached) {
        if starts_block {
            names.write_label(out, block)?;
            block += 1;
        }
        starts_block = instruction.ends_block;
        let writer = Writer {
            module,
            types: &module.types,
            values: &values,
            metadata: &metadata,
            names: &names,
            body: &body,
            next_id: next_id as u64,
        };
        let record = body.contents.record(instruction.own);
        line.clear();
        let result = record.decode(|record| writer.instruction(&mut line, record, instruction))?;
        let result = result.filter(|_| instruction.has_result).map(|ty| {
            values.set_type(next_id, ty);
            next_id += 1;
            next_id as u64 - 1
        });
        for index in instruction.own + 1..instruction.records.end {
            write_debug_record(out, body.contents.record(index), &values, &metadata, next_id)?;
        }
        put!(out, "  ", result.map(|id| values.text(id)).transpose()?.map(|name| (name, " = ")));
        out.push(line.as_str());
        if let Some(location) = instruction.location {
            put!(out, ", !dbg ", locations.node(location)?);
        }
        module.write_attachments(out, attached, ", ", &metadata)?;
        out.push("\n");
    }
    out.push("}\n");
    Ok(Printed {
        text: text.finish()?,
        node_count: locations.next_number,
        node_definitions: locations.definitions.finish()?,
    })
}

/// The pairs of a kind and a node on the function, and on each instruction.
fn read_attachments<'b>(body: &'b Body) -> Result<(Vec<u64>, Vec<&'b [u64]>)> {
    const ATTACHMENT: u64 = 11;
    let mut on_function = Vec::new();
    let mut on_instructions = vec![&[][..]; body.instructions.len()];
    body.attachments.decode(|record| {
        if record.code != ATTACHMENT {
            return Err(record.unknown("attachment"));
        }
        if record.fields.len().is_multiple_of(2) {
            on_function.extend(record.rest());
        } else {
            let index = record.next()?;
            let slot = on_instructions.get_mut(index as usize);
            *slot.ok_or_else(|| BitcodeError::undefined("instruction", index))? = record.rest();
        }
        Ok(())
    })?;
    Ok((on_function, on_instructions))
}

/// Bitcode has a debug record after its instruction, and text has it before.
fn write_debug_record(
    out: &mut Text,
    record: Record,
    values: &Values,
    metadata: &Metadata,
    next_id: usize,
) -> Result<()> {
    let name = match record.code {
        code::DEBUG_VALUE | code::DEBUG_SIMPLE_VALUE => "value",
        code::DEBUG_DECLARE => "declare",
        code::DEBUG_ASSIGN => "assign",
        code::DEBUG_LABEL => "label",
        code::DEBUG_DECLARE_VALUE => "declare_value",
        _ => return Ok(()),
    };
    record.decode(|record| {
        let location = metadata.get(record.next()?)?;
        let subject = metadata.get(record.next()?)?;
        put!(out, "    #dbg_", name, "(");
        if record.code == code::DEBUG_LABEL {
            put!(out, subject);
        } else {
            let expression = metadata.get(record.next()?)?;
            if record.code == code::DEBUG_SIMPLE_VALUE {
                put!(out, values.get((next_id as u64).wrapping_sub(record.next()?))?);
            } else {
                put!(out, metadata.get(record.next()?)?);
            }
            put!(out, ", ", subject, ", ", expression);
        }
        if record.code == code::DEBUG_ASSIGN {
            let mut next = || metadata.get(record.next()?);
            let assignment = next()?;
            let address_expression = next()?;
            let address = next()?;
            put!(out, ", ", assignment, ", ", address, ", ", address_expression);
        }
        put!(out, ", ", location, ")\n");
        Ok(())
    })
}

/// Turns the locations that instructions carry in place into nodes, one for each that differs.
struct Locations<'f> {
    contents: &'f Contents<'f>,
    metadata: &'f Metadata<'f>,
    numbers: FxHashMap<&'f [u64], u64>,
    next_number: u64,
    definitions: Text<'f>,
}

impl<'f> Locations<'f> {
    fn new(contents: &'f Contents<'f>, metadata: &'f Metadata<'f>, definitions: Text<'f>) -> Self {
        let numbers = FxHashMap::default();
        let next_number = metadata.node_count;
        Self { contents, metadata, numbers, next_number, definitions }
    }

    fn node(&mut self, record: usize) -> Result<Reference<'static>> {
        let record = self.contents.record(record);
        let number = *self.numbers.entry(record.fields).or_insert(self.next_number);
        let node = Reference::Node { number, local: true };
        if number == self.next_number {
            let out = &mut self.definitions;
            put!(out, node, " = ");
            record.decode(|record| debug_info::write_location(out, record, self.metadata))?;
            out.push("\n");
            self.next_number += 1;
        }
        Ok(node)
    }
}
