//! Calls, terminators and exception handling.

use super::attributes::List;
use super::body::{CALL_HAS_FLAGS, Instruction, Label, code};
use super::error::{Result, keyword, look_up};
use super::instruction::Writer;
use super::metadata::Reference;
use super::operator::{write_calling_convention, write_fast_math};
use super::record::Record;
use super::text::{AddressSpace, Piece, Quoted, Separator, Text, put, word_if};
use super::types::{Shape, Signature, TypeId};

const CONVENTION_MASK: u64 = 0x3FF;
const TAIL: u64 = 1;
const MUST_TAIL: u64 = 1 << 14;
const NO_TAIL: u64 = 1 << 16;
/// In a bundle, this comes before an operand that is metadata.
const BUNDLED_METADATA: u64 = 0x8000_0000;
/// Where the lines that continue an instruction start.
const CONTINUATION: &str = "\n          ";

impl<'f> Writer<'f> {
    fn label(&self, record: &mut Record) -> Result<Label<'f>> {
        self.names.block(record.next()?).map(Label)
    }

    fn write_labels(&self, out: &mut Text, blocks: &[u64]) -> Result<()> {
        out.push("[");
        out.list(blocks, |out, &block| self.names.block(block).map(|name| Label(name).put(out)))?;
        out.push("]");
        Ok(())
    }

    fn metadata_operand(&self, record: &mut Record) -> Result<Reference<'f>> {
        self.metadata.get(self.absolute(record.next()?))
    }

    pub fn call(
        &self,
        out: &mut Text,
        record: &mut Record,
        instruction: &Instruction,
    ) -> Result<TypeId> {
        let attributes = self.module.attributes.next(record)?;
        let markers = record.next()?;
        let mut normal = None;
        let mut others = &[][..];
        match record.code {
            code::CALL => {
                let tails = [(MUST_TAIL, "musttail "), (NO_TAIL, "notail "), (TAIL, "tail ")];
                put!(
                    out,
                    tails.iter().find_map(|&(bit, word)| word_if(markers & bit, word)),
                    "call"
                );
                if markers & CALL_HAS_FLAGS != 0 {
                    write_fast_math(out, record.next()?)?;
                }
            }
            code::INVOKE => {
                normal = Some(self.label(record)?);
                others = record.take(1)?;
                out.push("invoke");
            }
            _ => {
                normal = Some(self.label(record)?);
                let count = record.next()?;
                others = record.take(count)?;
                out.push("callbr");
            }
        }
        let convention = if record.code == code::INVOKE { markers } else { markers >> 1 };
        write_calling_convention(out, convention & CONVENTION_MASK);
        out.push(attributes.result());

        let function_type = self.types.next(record)?;
        let callee = self.operand(record)?;
        let signature = self.types.signature(function_type)?;
        if let Shape::Pointer(space) = *self.types.shape(callee.ty)
            && record.code != code::CALL_BRANCH
        {
            put!(out, AddressSpace::unless_implied(space, self.module.program_address_space));
        }
        let shown_type = if signature.variadic { function_type } else { signature.result };
        put!(out, " ", self.types.text(shown_type), " ", callee.text, "(");
        let comma = &mut Separator::new(", ");
        self.arguments(out, record, signature, attributes, comma)?;
        if record.code == code::CALL && markers & MUST_TAIL != 0 && self.body.signature.variadic {
            put!(out, comma.next(), "...");
        }
        put!(out, ")", attributes.function());
        self.bundles(out, instruction)?;

        if let Some(normal) = normal {
            put!(out, CONTINUATION, "to ", normal, " ");
            match (record.code, others) {
                (code::INVOKE, &[unwind]) => put!(out, "unwind ", Label(self.names.block(unwind)?)),
                _ => self.write_labels(out, others)?,
            }
        }
        Ok(signature.result)
    }

    fn arguments(
        &self,
        out: &mut Text,
        record: &mut Record,
        signature: &Signature,
        attributes: List,
        comma: &mut Separator,
    ) -> Result<()> {
        for (index, &ty) in signature.parameters.iter().enumerate() {
            put!(out, comma.next(), self.types.text(ty), attributes.parameter(index), " ");
            match self.types.shape(ty) {
                Shape::Label => out.push(self.label(record)?.0),
                Shape::Metadata => put!(out, self.metadata_operand(record)?),
                _ => out.push(self.bare_operand(record)?),
            }
        }
        let mut index = signature.parameters.len();
        while signature.variadic && !record.is_done() {
            let extra = self.operand(record)?;
            put!(out, comma.next(), extra.type_text, attributes.parameter(index), " ", extra.text);
            index += 1;
        }
        Ok(())
    }

    fn bundles(&self, out: &mut Text, instruction: &Instruction) -> Result<()> {
        let indices = instruction.records.start..instruction.own;
        if indices.is_empty() {
            return Ok(());
        }
        let records = indices.map(|index| self.body.contents.record(index));
        out.push(" [ ");
        out.list(records.filter(|record| record.code == code::BUNDLE), |out, record| {
            record.decode(|record| self.bundle(out, record))
        })?;
        out.push(" ]");
        Ok(())
    }

    fn bundle(&self, out: &mut Text, record: &mut Record) -> Result<()> {
        put!(out, Quoted(look_up(&self.module.bundle_tags, record.next()?, "bundle tag")?), "(");
        let mut comma = Separator::new(", ");
        while let Some(&first) = record.fields.first() {
            out.push(comma.next());
            if first == BUNDLED_METADATA {
                record.next()?;
                put!(out, "metadata ", self.metadata_operand(record)?);
            } else {
                put!(out, self.operand(record)?);
            }
        }
        out.push(")");
        self.module.budget.check()
    }

    /// The terminators that have no result.
    pub fn terminator(&self, out: &mut Text, record: &mut Record) -> Result<()> {
        match record.code {
            code::RETURN if record.is_done() => out.push("ret void"),
            code::RETURN => put!(out, "ret ", self.operand(record)?),
            code::BRANCH if record.fields.len() == 1 => put!(out, "br ", self.label(record)?),
            code::BRANCH => {
                let taken = self.label(record)?;
                let not_taken = self.label(record)?;
                put!(out, "br i1 ", self.bare_operand(record)?, ", ", taken, ", ", not_taken);
            }
            code::SWITCH => {
                let ty = self.types.next(record)?;
                put!(out, "switch ", self.operand_of_type(record, ty)?);
                put!(out, ", ", self.label(record)?, " [");
                while !record.is_done() {
                    let case = self.values.of_type(record.next()?, ty)?;
                    put!(out, "\n    ", case, ", ", self.label(record)?);
                }
                out.push("\n  ]");
            }
            code::INDIRECT_BRANCH => {
                let ty = self.types.next(record)?;
                put!(out, "indirectbr ", self.operand_of_type(record, ty)?, ", ");
                self.write_labels(out, record.rest())?;
            }
            code::UNREACHABLE => out.push("unreachable"),
            code::RESUME => put!(out, "resume ", self.operand(record)?),
            code::CLEANUP_RETURN => {
                put!(out, "cleanupret from ", self.bare_operand(record)?);
                self.unwind_destination(out, record)?;
            }
            code::CATCH_RETURN => {
                put!(
                    out,
                    "catchret from ",
                    self.bare_operand(record)?,
                    " to ",
                    self.label(record)?
                );
            }
            _ => return Err(record.unknown("instruction")),
        }
        Ok(())
    }

    fn unwind_destination(&self, out: &mut Text, record: &mut Record) -> Result<()> {
        if record.is_done() {
            out.push(" unwind to caller");
        } else {
            put!(out, " unwind ", self.label(record)?);
        }
        Ok(())
    }

    pub fn landing_pad(&self, out: &mut Text, record: &mut Record) -> Result<TypeId> {
        let ty = self.types.next(record)?;
        put!(out, "landingpad ", self.types.text(ty));
        put!(out, word_if(record.next()?, "cleanup").map(|word| (CONTINUATION, word)));
        for _ in 0..record.next()? {
            let clause = keyword(&["catch ", "filter "], record.next()?, "landing pad clause")?;
            put!(out, CONTINUATION, clause, self.operand(record)?);
        }
        Ok(ty)
    }

    pub fn funclet(&self, out: &mut Text, record: &mut Record) -> Result<TypeId> {
        let opcode = match record.code {
            code::CATCH_PAD => "catchpad",
            code::CLEANUP_PAD => "cleanuppad",
            _ => "catchswitch",
        };
        put!(out, opcode, " within ", self.bare_operand(record)?, " ");
        let count = record.next()?;
        if record.code == code::CATCH_SWITCH {
            self.write_labels(out, record.take(count)?)?;
            self.unwind_destination(out, record)?;
        } else {
            out.push("[");
            out.list(0..count, |out, _| self.operand(record).map(|argument| argument.put(out)))?;
            out.push("]");
        }
        self.types.find(&Shape::Token)
    }
}
