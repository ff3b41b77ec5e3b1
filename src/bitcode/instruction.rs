//! Instructions that compute a value or touch memory. `control.rs` has calls and terminators.

use super::body::{Body, Instruction, Names, code};
use super::error::{BitcodeError, Result, look_up};
use super::metadata::Metadata;
use super::module::Module;
use super::operator::{
    atomic_operation, ordering, volatile, write_binary, write_cast, write_comparison,
    write_element_pointer, write_fast_math, write_unary,
};
use super::record::{Record, signed};
use super::text::{AddressSpace, Piece, Quoted, Text, alignment, put, word_if};
use super::types::{Shape, TypeId, Types};
use super::values::{Operand, Values};

/// What writing one instruction needs to know.
pub struct Writer<'f> {
    pub module: &'f Module<'f>,
    pub types: &'f Types,
    pub values: &'f Values<'f>,
    pub metadata: &'f Metadata<'f>,
    pub names: &'f Names<'f>,
    pub body: &'f Body<'f>,
    /// The id that a result gets. Operands count back from it.
    pub next_id: u64,
}

impl<'f> Writer<'f> {
    /// A use of a later value wraps around in 32 bits.
    #[inline]
    pub fn absolute(&self, distance: u64) -> u64 {
        self.next_id.wrapping_sub(distance) & u64::from(u32::MAX)
    }

    /// An operand, which is followed by its type if it is defined later.
    #[inline]
    pub fn operand(&self, record: &mut Record) -> Result<Operand<'f>> {
        match self.absolute(record.next()?) {
            id if id < self.next_id => self.values.get(id),
            id => self.values.of_type(id, self.types.next(record)?),
        }
    }

    /// An operand whose type the instruction implies.
    #[inline]
    pub fn operand_of_type(&self, record: &mut Record, ty: TypeId) -> Result<Operand<'f>> {
        self.values.of_type(self.absolute(record.next()?), ty)
    }

    /// An operand that text writes without a type.
    #[inline]
    pub fn bare_operand(&self, record: &mut Record) -> Result<&'f str> {
        self.values.text(self.absolute(record.next()?))
    }

    /// Writes an instruction from its opcode on, and returns the type of its result.
    pub fn instruction(
        &self,
        out: &mut Text,
        record: &mut Record,
        instruction: &Instruction,
    ) -> Result<Option<TypeId>> {
        let result = match record.code {
            code::UNARY
            | code::BINARY
            | code::CAST
            | code::COMPARE
            | code::SELECT
            | code::FREEZE => self.arithmetic(out, record),
            code::EXTRACT_ELEMENT | code::INSERT_ELEMENT | code::SHUFFLE => {
                self.vector(out, record)
            }
            code::EXTRACT_VALUE | code::INSERT_VALUE => self.aggregate(out, record),
            code::ELEMENT_POINTER => self.element_pointer(out, record),
            code::PHI => self.phi(out, record),
            code::ALLOCA => self.alloca(out, record),
            code::LOAD | code::ATOMIC_LOAD => self.load(out, record),
            code::COMPARE_EXCHANGE => self.compare_exchange(out, record),
            code::ATOMIC_UPDATE => self.atomic_update(out, record),
            code::VA_ARG => {
                let list_type = self.types.next(record)?;
                let list = self.operand_of_type(record, list_type)?;
                let ty = self.types.next(record)?;
                put!(out, "va_arg ", list, ", ", self.types.text(ty));
                Ok(ty)
            }
            code::CALL | code::INVOKE | code::CALL_BRANCH => self.call(out, record, instruction),
            code::LANDING_PAD => self.landing_pad(out, record),
            code::CATCH_PAD | code::CLEANUP_PAD | code::CATCH_SWITCH => self.funclet(out, record),
            code::STORE | code::ATOMIC_STORE => return self.store(out, record).map(|()| None),
            code::FENCE => {
                out.push("fence");
                return self.synchronization(out, record.next()?, record.next()?).map(|()| None);
            }
            _ => return self.terminator(out, record).map(|()| None),
        };
        result.map(Some)
    }

    fn arithmetic(&self, out: &mut Text, record: &mut Record) -> Result<TypeId> {
        let first = self.operand(record)?;
        match record.code {
            code::FREEZE => put!(out, "freeze ", first),
            code::UNARY => {
                write_unary(out, record.next()?, record.next_or_zero())?;
                put!(out, " ", first);
            }
            code::BINARY => {
                let second = self.bare_operand(record)?;
                let float = self.types.is_float(first.ty);
                write_binary(out, record.next()?, record.next_or_zero(), float)?;
                put!(out, " ", first, ", ", second);
            }
            code::SELECT => {
                let second = self.operand_of_type(record, first.ty)?;
                let condition = self.operand(record)?;
                out.push("select");
                write_fast_math(out, record.next_or_zero())?;
                put!(out, " ", condition, ", ", first, ", ", second);
            }
            code::CAST => {
                let ty = self.types.next(record)?;
                write_cast(out, record.next()?, record.next_or_zero())?;
                put!(out, " ", first, " to ", self.types.text(ty));
                return Ok(ty);
            }
            _ => {
                let second = self.bare_operand(record)?;
                write_comparison(out, record.next()?, record.next_or_zero())?;
                put!(out, " ", first, ", ", second);
                return self.types.in_lanes_of(first.ty, self.types.find(&Shape::Integer(1))?);
            }
        }
        Ok(first.ty)
    }

    fn vector(&self, out: &mut Text, record: &mut Record) -> Result<TypeId> {
        let vector = self.operand(record)?;
        let lane = self.types.scalar(vector.ty);
        match record.code {
            code::EXTRACT_ELEMENT => {
                put!(out, "extractelement ", vector, ", ", self.operand(record)?);
                Ok(lane)
            }
            code::INSERT_ELEMENT => {
                let element = self.operand_of_type(record, lane)?;
                put!(out, "insertelement ", vector, ", ", element, ", ", self.operand(record)?);
                Ok(vector.ty)
            }
            _ => {
                let second = self.operand_of_type(record, vector.ty)?;
                let mask = self.operand(record)?;
                put!(out, "shufflevector ", vector, ", ", second, ", ", mask);
                self.types.in_lanes_of(mask.ty, lane)
            }
        }
    }

    fn aggregate(&self, out: &mut Text, record: &mut Record) -> Result<TypeId> {
        let aggregate = self.operand(record)?;
        let extracts = record.code == code::EXTRACT_VALUE;
        if extracts {
            put!(out, "extractvalue ", aggregate);
        } else {
            put!(out, "insertvalue ", aggregate, ", ", self.operand(record)?);
        }
        let member = record.rest().iter().try_fold(aggregate.ty, |ty, &index| {
            put!(out, ", ", index);
            self.types.member(ty, index)
        })?;
        Ok(if extracts { member } else { aggregate.ty })
    }

    fn element_pointer(&self, out: &mut Text, record: &mut Record) -> Result<TypeId> {
        write_element_pointer(out, record.next()?)?;
        let pointee = self.types.next(record)?;
        let base = self.operand(record)?;
        put!(out, " ", self.types.text(pointee), ", ", base);
        let mut result = base.ty;
        while !record.is_done() {
            let index = self.operand(record)?;
            put!(out, ", ", index);
            if self.types.scalar(result) == result {
                result = self.types.in_lanes_of(index.ty, result)?;
            }
        }
        Ok(result)
    }

    fn phi(&self, out: &mut Text, record: &mut Record) -> Result<TypeId> {
        let ty = self.types.next(record)?;
        let (edges, flags) = record.rest().as_chunks();
        out.push("phi");
        write_fast_math(out, flags.first().copied().unwrap_or(0))?;
        put!(out, " ", self.types.text(ty), " ");
        out.list(edges, |out, &[distance, block]| {
            let value = self.values.text(self.absolute(signed(distance) as u64))?;
            put!(out, "[ ", value, ", ", self.names.block(block)?, " ]");
            Ok(())
        })?;
        Ok(ty)
    }

    fn alloca(&self, out: &mut Text, record: &mut Record) -> Result<TypeId> {
        const IN_ALLOCA: u64 = 1 << 5;
        const SWIFT_ERROR: u64 = 1 << 7;
        let ty = self.types.next(record)?;
        let count_type = self.types.next(record)?;
        let count = self.values.of_type(record.next()?, count_type)?;
        let packed = record.next()?;
        let space = record.next_or(self.module.stack_address_space);
        put!(out, "alloca ", word_if(packed & IN_ALLOCA, "inalloca "));
        put!(out, word_if(packed & SWIFT_ERROR, "swifterror "), self.types.text(ty));
        if (count.type_text, count.text) != ("i32", "1") {
            put!(out, ", ", count);
        }
        // The alignment's bits lie on both sides of the flags.
        put!(out, alignment(", align ", packed & 0x1F | packed >> 8 << 5)?);
        put!(out, AddressSpace::unless_implied(space, 0).map(|space| (",", space)));
        self.types.find(&Shape::Pointer(space))
    }

    fn load(&self, out: &mut Text, record: &mut Record) -> Result<TypeId> {
        let address = self.operand(record)?;
        let ty = self.types.next(record)?;
        self.access(out, record, "load", (self.types.text(ty), (", ", address)))?;
        Ok(ty)
    }

    fn store(&self, out: &mut Text, record: &mut Record) -> Result<()> {
        let address = self.operand(record)?;
        let value = self.operand(record)?;
        self.access(out, record, "store", (value, (", ", address)))
    }

    fn access(
        &self,
        out: &mut Text,
        record: &mut Record,
        opcode: &str,
        operands: impl Piece,
    ) -> Result<()> {
        let atomic = matches!(record.code, code::ATOMIC_LOAD | code::ATOMIC_STORE);
        let align = alignment(", align ", record.next()?)?;
        put!(out, opcode, atomic.then_some(" atomic"), volatile(record.next()?), " ", operands);
        if atomic {
            self.synchronization(out, record.next()?, record.next()?)?;
        }
        put!(out, align);
        Ok(())
    }

    fn compare_exchange(&self, out: &mut Text, record: &mut Record) -> Result<TypeId> {
        let address = self.operand(record)?;
        let expected = self.operand(record)?;
        let new = self.operand_of_type(record, expected.ty)?;
        let is_volatile = record.next()?;
        let success = record.next()?;
        let scope = record.next()?;
        let failure = record.next()?;
        put!(out, "cmpxchg", word_if(record.next()?, " weak"), volatile(is_volatile), " ");
        out.join([address, expected, new]);
        self.synchronization(out, success, scope)?;
        put!(out, ordering(failure)?, alignment(", align ", record.next_or_zero())?);
        let fields = [expected.ty, self.types.find(&Shape::Integer(1))?].into();
        self.types.find(&Shape::Struct { packed: false, fields, identity: None })
    }

    fn atomic_update(&self, out: &mut Text, record: &mut Record) -> Result<TypeId> {
        const ELEMENTWISE: u64 = 1 << 5;
        let address = self.operand(record)?;
        let value = self.operand(record)?;
        let operation = record.next()?;
        put!(
            out,
            "atomicrmw",
            volatile(record.next()?),
            word_if(operation & ELEMENTWISE, " elementwise")
        );
        put!(out, " ", atomic_operation(operation & !ELEMENTWISE)?, " ", address, ", ", value);
        self.synchronization(out, record.next()?, record.next()?)?;
        put!(out, alignment(", align ", record.next_or_zero())?);
        Ok(value.ty)
    }

    fn synchronization(&self, out: &mut Text, order: u64, scope: u64) -> Result<()> {
        const SYSTEM: u64 = 1;
        if order == 0 {
            return Err(BitcodeError::new("an atomic instruction has no ordering"));
        }
        if scope != SYSTEM {
            let name = look_up(&self.module.sync_scopes, scope, "synchronization scope")?;
            put!(out, " syncscope(", Quoted(name), ")");
        }
        out.push(ordering(order)?);
        Ok(())
    }
}
