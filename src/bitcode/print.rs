//! A whole module as text, in the order that LLVM prints it.

use rayon::prelude::*;

use super::error::{BitcodeError, Result};
use super::function::{self, Printed};
use super::metadata::{self, Metadata, relocate};
use super::module::{Module, code};
use super::text::{Name, Text};
use super::values::Values;
use super::{constants, globals};

/// Functions are printed in batches of this much bitcode, so that their text is held only once.
const BATCH_BYTES: usize = 256 << 10;
/// The order of globals in text, which is also the order in which unnamed ones are numbered.
const GLOBAL_KINDS: [u64; 4] = [code::VARIABLE, code::ALIAS, code::IFUNC, code::FUNCTION];

pub fn print(module: &Module) -> Result<String> {
    let values = read_values(module)?;
    let mut printer = Printer {
        module,
        values: &values,
        metadata: Metadata::new(None, module.budget),
        attachments: vec![Vec::new(); module.globals.len()],
    };
    let (named_lists, mut nodes) = printer.read_metadata()?;

    let mut out = format!("; ModuleID = 'bitcode'\n{}", module.preamble.as_str());
    push_section(&mut out, &module.types.definitions);
    let mut section = Text::new(module.budget);
    globals::write_comdats(&mut section, module)?;
    for kind in &GLOBAL_KINDS[..3] {
        push_section(&mut out, section.as_str());
        section = section.sibling();
        for id in ids_of(module, *kind) {
            printer.write_line(&mut section, id)?;
        }
    }
    push_section(&mut out, &section.finish()?);
    printer.write_functions(&mut out, &mut nodes)?;
    for section in [&module.attributes.definitions, &named_lists, &nodes] {
        push_section(&mut out, section);
    }
    Ok(out)
}

fn push_section(out: &mut String, lines: &str) {
    if !lines.is_empty() {
        out.push('\n');
        out.push_str(lines);
    }
}

fn ids_of<'m>(module: &'m Module, kind: u64) -> impl Iterator<Item = usize> + 'm {
    (0..module.globals.len()).filter(move |&id| module.globals[id].record.code == kind)
}

fn read_values<'m>(module: &'m Module) -> Result<Values<'m>> {
    let mut values = Values::new(&module.types, None, module.budget);
    for global in &module.globals {
        let ty = module.pointer_to(global).map_err(|error| error.at(global.record.offset))?;
        values.push(Some(ty), "")?;
    }
    let mut next_number = 0;
    for id in GLOBAL_KINDS.into_iter().flat_map(|kind| ids_of(module, kind)) {
        values.set_text(id, ("@", Name::or_number(module.globals[id].name, &mut next_number)))?;
    }
    constants::read(module, &module.constants, &mut values)?;
    Ok(values)
}

struct Printer<'m> {
    module: &'m Module<'m>,
    values: &'m Values<'m>,
    metadata: Metadata<'m>,
    /// For each global, pairs of a metadata kind and a node.
    attachments: Vec<Vec<u64>>,
}

impl Printer<'_> {
    /// Returns the lines of the named lists, and those of the nodes.
    fn read_metadata(&mut self) -> Result<(String, String)> {
        let module = self.module;
        let mut named_lists = Text::new(module.budget);
        let mut nodes = Text::new(module.budget);
        for block in &module.metadata_blocks {
            let contents = block.read_flat(&module.block_info)?;
            self.metadata.read(&contents, &module.types, self.values, &mut nodes)?;
            self.metadata.write_named_lists(&mut named_lists, &contents)?;
            for record in
                contents.records().filter(|r| r.code == metadata::code::GLOBAL_ATTACHMENTS)
            {
                record.decode(|record| {
                    let id = record.next()?;
                    let pairs = self.attachments.get_mut(id as usize);
                    pairs
                        .ok_or_else(|| BitcodeError::undefined("global", id))?
                        .extend(record.rest());
                    Ok(())
                })?;
            }
        }
        Ok((named_lists.finish()?, nodes.finish()?))
    }

    /// Writes any global but a function definition.
    fn write_line(&self, out: &mut Text, id: usize) -> Result<()> {
        let Self { module, values, metadata, attachments } = self;
        globals::Writer { module, values, metadata, id, attachments: &attachments[id] }
            .write(out)?;
        out.push("\n");
        Ok(())
    }

    fn function(&self, id: usize) -> Result<Printed> {
        let module = self.module;
        module.budget.check()?;
        if module.globals[id].body.is_some() {
            let name = self.values.text(id as u64)?;
            return function::print(module, self.values, &self.metadata, id)
                .map_err(|error| error.in_function(name));
        }
        let mut text = Text::new(module.budget);
        self.write_line(&mut text, id)?;
        Ok(Printed { text: text.finish()?, node_definitions: String::new(), node_count: 0 })
    }

    fn write_functions(&self, out: &mut String, nodes: &mut String) -> Result<()> {
        let mut ids = ids_of(self.module, code::FUNCTION).peekable();
        let mut next_node = self.metadata.node_count;
        while ids.peek().is_some() {
            let mut batch = Vec::new();
            let mut size = 0;
            while let Some(id) = ids.next_if(|_| size < BATCH_BYTES * rayon::current_num_threads())
            {
                size += self.module.globals[id].body.map_or(0, |body| body.size());
                batch.push(id);
            }
            let printed: Vec<_> = batch.into_par_iter().map(|id| self.function(id)).collect();
            for function in printed {
                let function = function?;
                out.push('\n');
                relocate(out, &function.text, next_node);
                relocate(nodes, &function.node_definitions, next_node);
                next_node += function.node_count;
            }
        }
        Ok(())
    }
}
