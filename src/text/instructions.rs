//! Reads the instructions that passes take apart.

use smallvec::SmallVec;

use super::body::Reader;
use super::error::Result;
use crate::float::FastMath;
use crate::ir::{Detail, Flags, Instruction, Op, Tail, Type, Value};

impl<'m> Reader<'_, 'm> {
    /// Reads from the opcode up to the attachments. The operands are left in `self.operands`.
    #[inline]
    pub fn instruction(&mut self, has_result: bool) -> Result<Instruction<'m>> {
        let start = self.at;
        let word = self.word();
        let (op, tail) = match word {
            "tail" => (Op::Call, Tail::Tail),
            "musttail" => (Op::Call, Tail::MustTail),
            "notail" => (Op::Call, Tail::NoTail),
            _ => match word.parse() {
                Ok(op) => (op, Tail::None),
                Err(_) => return self.unknown_instruction(has_result),
            },
        };
        self.skip(word.len());
        if tail != Tail::None {
            self.expect_word("call")?;
        }
        let may_be_float = op.is_float_binary()
            || matches!(
                op,
                Op::FNeg
                    | Op::FCmp
                    | Op::FPTrunc
                    | Op::FPExt
                    | Op::UIToFP
                    | Op::SIToFP
                    | Op::Select
                    | Op::Phi
                    | Op::Call
            );
        let (fast_math, flags) = self.modifiers(Flags::allowed_on(op), may_be_float);
        let (ty, detail) = match op {
            _ if op.is_binary() => (self.operand_pair()?, Detail::None),
            _ if op.is_cast() => (self.cast()?, Detail::None),
            _ if op.is_call() => return self.call(op, tail, fast_math),
            Op::FCmp => {
                let predicate = self.predicate()?;
                (self.operand_pair()?.with_scalar(Type::BOOL), Detail::FloatPredicate(predicate))
            }
            Op::ICmp => {
                let predicate = self.predicate()?;
                (self.operand_pair()?.with_scalar(Type::BOOL), Detail::IntPredicate(predicate))
            }
            Op::FNeg | Op::Freeze => (self.operand()?, Detail::None),
            Op::Select => (self.operand_list::<3>()?[1], Detail::None),
            Op::ExtractElement => (self.operand_list::<2>()?[0].scalar(), Detail::None),
            Op::InsertElement => (self.operand_list::<3>()?[0], Detail::None),
            Op::ShuffleVector => {
                let [source, _, mask] = self.operand_list()?;
                (mask.with_scalar(source), Detail::None)
            }
            Op::ExtractValue | Op::InsertValue => self.member_access(op)?,
            Op::GetElementPtr => self.address()?,
            Op::Phi => (self.phi()?, Detail::None),
            Op::Alloca => self.alloca()?,
            Op::Load | Op::Store => self.access(op, flags)?,
            Op::Ret | Op::Br | Op::Switch | Op::Unreachable => {
                self.terminator(op)?;
                (Type::VOID, Detail::None)
            }
            _ => (self.rare_instruction(op)?, self.template(start)),
        };
        Ok(Instruction { fast_math, flags, ..Instruction::with_detail(op, ty, detail) })
    }

    /// The keywords after an opcode.
    #[inline(always)]
    pub fn modifiers(&mut self, allowed: Flags, may_be_float: bool) -> (FastMath, Flags) {
        let may_have_any = (may_be_float || !allowed.is_empty()) && self.may_see_modifier();
        if may_have_any {
            self.written_modifiers(allowed, may_be_float)
        } else {
            Default::default()
        }
    }

    /// Tells types, and the predicates of floats, from modifiers by their first two letters.
    #[inline(always)]
    fn may_see_modifier(&self) -> bool {
        !matches!(
            (self.peek(), self.peek_second()),
            (b'<' | b'p' | b'h' | b'o' | b'u', _)
                | (b'i', b'0'..=b'9')
                | (b'f', b'l')
                | (b'd' | b'n', b'o')
        )
    }

    fn written_modifiers(&mut self, allowed: Flags, may_be_float: bool) -> (FastMath, Flags) {
        let mut fast_math = FastMath::empty();
        let mut flags = Flags::empty();
        while self.may_see_modifier() {
            let word = self.word();
            if may_be_float && let Some(flag) = FastMath::from_keyword(word) {
                fast_math |= flag;
            } else if let Some(flag) =
                Flags::from_keyword(word).filter(|&flag| allowed.contains(flag))
            {
                flags |= flag;
            } else {
                break;
            }
            self.skip(word.len());
        }
        (fast_math, flags)
    }

    fn predicate<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.number().or_else(|_| self.expected("a comparison predicate"))
    }

    /// A type and a value; gives the type.
    #[inline(never)]
    pub fn operand(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        self.operand_of(ty).map(|_| ty)
    }

    #[inline(always)]
    pub fn operand_of(&mut self, ty: Type) -> Result<Value> {
        let value = self.value(ty)?;
        self.operands.push(value);
        Ok(value)
    }

    pub fn label_operand(&mut self) -> Result<Value> {
        self.expect_word("label")?;
        self.operand_of(Type::LABEL)
    }

    #[inline]
    fn operand_pair(&mut self) -> Result<Type> {
        let ty = self.operand()?;
        self.expect(b',')?;
        self.operand_of(ty).map(|_| ty)
    }

    #[inline]
    fn operand_list<const COUNT: usize>(&mut self) -> Result<[Type; COUNT]> {
        let mut types = [self.operand()?; COUNT];
        for ty in &mut types[1..] {
            self.expect(b',')?;
            *ty = self.operand()?;
        }
        Ok(types)
    }

    fn cast(&mut self) -> Result<Type> {
        self.operand()?;
        self.expect_word("to")?;
        self.ty()
    }

    fn member_access(&mut self, op: Op) -> Result<(Type, Detail<'m>)> {
        let aggregate =
            if op == Op::InsertValue { self.operand_list::<2>()?[0] } else { self.operand()? };
        let mut member = aggregate;
        let mut indices = SmallVec::new();
        self.expect(b',')?;
        loop {
            let (start, index): (_, u32) = (self.at, self.number()?);
            let Some(inner) = self.module.member(member, index.into()) else {
                return self.error_at(
                    start,
                    format!("{} has no member {index}", self.module.types.name(member)),
                );
            };
            member = inner;
            indices.push(index);
            if !self.eat_operand_comma() {
                return Ok((
                    if op == Op::InsertValue { aggregate } else { member },
                    Detail::Indices(indices),
                ));
            }
        }
    }

    fn address(&mut self) -> Result<(Type, Detail<'m>)> {
        let source = self.ty()?;
        self.expect(b',')?;
        let mut ty = self.operand()?;
        while self.eat_operand_comma() {
            let index = self.operand()?;
            if index.is_vector() && !ty.is_vector() {
                ty = index.with_scalar(ty);
            }
        }
        Ok((ty, Detail::Source(source)))
    }

    fn phi(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        let mut continues = self.peek() == b'[';
        while continues {
            self.expect(b'[')?;
            self.operand_of(ty)?;
            self.expect(b',')?;
            self.operand_of(Type::LABEL)?;
            self.expect(b']')?;
            continues = self.eat_operand_comma();
        }
        Ok(ty)
    }

    /// `, align N`, or 0.
    #[inline]
    pub fn alignment(&mut self) -> Result<u64> {
        if !self.eat_clause("align") {
            return Ok(0);
        }
        let (start, align): (_, u64) = (self.at, self.number()?);
        if align.is_power_of_two() {
            Ok(align)
        } else {
            self.error_at(start, "an alignment is a power of two")
        }
    }

    fn alloca(&mut self) -> Result<(Type, Detail<'m>)> {
        let allocated = self.ty()?;
        let mut align = self.alignment()?;
        let mut has_space = self.eat_clause("addrspace");
        if align == 0 && !has_space && self.eat_operand_comma() {
            self.operand()?;
            align = self.alignment()?;
            has_space = self.eat_clause("addrspace");
        }
        let space = if has_space { self.address_space_number()? } else { 0 };
        Ok((Type::ptr(space), Detail::Alloca { allocated, align }))
    }

    fn access(&mut self, op: Op, flags: Flags) -> Result<(Type, Detail<'m>)> {
        let ty = if op == Op::Load { self.ty()? } else { self.operand().map(|_| Type::VOID)? };
        self.expect(b',')?;
        self.operand()?;
        let start = self.at;
        if flags.contains(Flags::ATOMIC) {
            self.ordering()?;
        }
        let ordering = self.since(start);
        Ok((ty, Detail::Access { align: self.alignment()?, ordering }))
    }

    fn terminator(&mut self, op: Op) -> Result<()> {
        match op {
            Op::Ret if !self.eat_word("void") => drop(self.operand()?),
            Op::Br if self.operand()? != Type::LABEL => {
                for _ in 0..2 {
                    self.expect(b',')?;
                    self.label_operand()?;
                }
            }
            Op::Switch => {
                self.switch_case()?;
                self.expect(b'[')?;
                while !self.eat(b']') {
                    self.switch_case()?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn switch_case(&mut self) -> Result<Value> {
        self.operand()?;
        self.expect(b',')?;
        self.label_operand()
    }
}
