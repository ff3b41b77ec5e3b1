//! Replaces one call by a copy of its callee's body.

use smallvec::SmallVec;

use super::locations::Locations;
use crate::ir::{
    Block, Builder, Constant, Detail, Function, Instruction, Intrinsic, Op, Place, Tail, Type,
    Value,
};

/// Inlines `call`, for which [`can_inline_at`](super::can_inline_at) holds. `callee` is a function
/// of the same module. It may have been edited, but its only new metadata may be locations.
pub fn inline_call<'m>(caller: &mut Function<'m>, call: Value, callee: &Function<'m>) {
    if caller.op(call) == Op::Invoke {
        demote_invoke(caller, call);
    }
    let mut copies = vec![None; callee.value_count()];
    for (parameter, &argument) in callee.arguments().iter().zip(caller.call_arguments(call)) {
        copies[parameter.index()] = Some(argument);
    }
    let locations = Locations::new(caller, call, callee);
    let mut splice = Splice { caller, callee, copies, locations };
    let is_straight = callee.blocks().count() == 1
        && callee.terminator(callee.entry()).is_some_and(|last| callee.op(last) == Op::Ret);
    let result = if is_straight { splice.in_place(call) } else { splice.between_blocks(call) };
    match result {
        // Only unreachable code can pass a call its own result.
        Some(result) if result != call => caller.replace(call, result),
        _ if caller.ty(call) == Type::VOID => caller.erase(call),
        _ => {
            let poison = caller.poison(caller.ty(call));
            caller.replace(call, poison);
        }
    }
}

/// Turns an `invoke` that cannot unwind into a call and a branch.
fn demote_invoke(function: &mut Function, invoke: Value) {
    let operands = function.operands(invoke).to_vec();
    let Some((passed, &[normal, unwind])) = operands.split_last_chunk() else { return };
    let (Some(block), Some(normal), Some(unwind)) =
        (function.block_of(invoke), function.as_block(normal), function.as_block(unwind))
    else {
        return;
    };
    for phi in function.phis(unwind).collect::<Vec<_>>() {
        let others = function.incoming(phi).filter(|&(_, from)| from != block);
        let kept: Vec<_> = others.flat_map(|(value, from)| [value, function.label(from)]).collect();
        if kept.is_empty() {
            let poison = function.poison(function.ty(phi));
            function.replace(phi, poison);
        } else {
            function.set_operands(phi, &kept);
        }
    }
    function.redefine(
        invoke,
        Instruction { op: Op::Call, ..function.data(invoke).clone() },
        passed,
    );
    let mut builder = Builder::before(function, invoke);
    builder.place = Place::End(block);
    builder.jump(normal);
}

struct Splice<'f, 'c, 'm> {
    caller: &'f mut Function<'m>,
    callee: &'c Function<'m>,
    /// What each value of the callee is in the caller.
    copies: Vec<Option<Value>>,
    locations: Locations<'c, 'm>,
}

impl Splice<'_, '_, '_> {
    fn in_place(&mut self, call: Value) -> Option<Value> {
        let entry = self.callee.entry();
        self.copy_entries(entry, Place::Before(call));
        self.copy_operands();
        self.returned(entry)
    }

    fn between_blocks(&mut self, call: Value) -> Option<Value> {
        let callee = self.callee;
        let before = self.caller.block_of(call)?;
        let after = self.caller.split_block(call);
        let mut previous = before;
        let mut exits = Vec::new();
        for block in callee.blocks() {
            let mut copy = before;
            if block != callee.entry() {
                copy = self.caller.create_block();
                self.caller.insert_block(copy, Some(std::mem::replace(&mut previous, copy)));
            }
            self.copies[callee.label(block).index()] = Some(self.caller.label(copy));
            self.copy_entries(block, Place::End(copy));
            if callee.terminator(block).is_some_and(|last| callee.op(last) == Op::Ret) {
                let mut builder = Builder::before(self.caller, call);
                builder.place = Place::End(copy);
                builder.jump(after);
                exits.push((block, copy));
            }
        }
        self.copy_operands();
        let results: Vec<_> =
            exits.iter().filter_map(|&(exit, copy)| Some((self.returned(exit)?, copy))).collect();
        match results[..] {
            [] => None,
            [(only, _)] => Some(only),
            _ => {
                let ty = self.caller.ty(call);
                let top = self.caller.start_of(after);
                Some(Builder::new(self.caller, top).phi(ty, &results))
            }
        }
    }

    fn returned(&mut self, exit: Block) -> Option<Value> {
        let &result = self.callee.operands(self.callee.terminator(exit)?).first()?;
        Some(self.copy_of(result))
    }

    fn is_left_out(&self, entry: Value) -> bool {
        let callee = self.callee;
        match (callee.op(entry), callee.detail(entry)) {
            (Op::Debug, _) if !self.locations.keeps_records() => true,
            (Op::Debug, Detail::Template(pieces)) => pieces[0].starts_with("#dbg_assign"),
            (Op::Ret, _) => true,
            _ => matches!(
                callee.intrinsic(entry),
                Some(Intrinsic::DbgAssign | Intrinsic::NoAliasScope)
            ),
        }
    }

    /// Without operands, which may not all exist yet.
    fn copy_entries(&mut self, block: Block, place: Place) {
        for entry in self.callee.entries(block) {
            if self.is_left_out(entry) {
                continue;
            }
            let mut data = self.callee.data(entry).clone();
            match &mut data.detail {
                Detail::Template(pieces) if data.op == Op::Debug => {
                    let last = pieces.len() - 1;
                    pieces[last] = self.locations.record(self.caller, pieces[last]);
                }
                Detail::Alloca { .. } => data.attachments = Default::default(),
                detail => {
                    // `tail` promises to leave the stack alone, which now is the caller's too.
                    if let Detail::Call(call) = detail
                        && call.tail == Tail::Tail
                    {
                        call.tail = Tail::None;
                    }
                    data.attachments = self.locations.attachments(self.caller, data.attachments);
                }
            }
            let is_local = data.op == Op::Alloca;
            let copy = self.caller.create(data, &[]);
            let place = if is_local { self.caller.start_of(self.caller.entry()) } else { place };
            self.caller.insert(copy, place);
            self.copies[entry.index()] = Some(copy);
        }
    }

    fn copy_operands(&mut self) {
        let callee = self.callee;
        for entry in callee.blocks().flat_map(|block| callee.entries(block)) {
            if let Some(copy) = self.copies[entry.index()] {
                let operands = self.operands_of(entry);
                self.caller.set_operands(copy, &operands);
            }
        }
    }

    fn operands_of(&mut self, value: Value) -> SmallVec<[Value; 4]> {
        self.callee.operands(value).iter().map(|&operand| self.copy_of(operand)).collect()
    }

    /// Recurses only as deeply as constants nest.
    fn copy_of(&mut self, original: Value) -> Value {
        let callee = self.callee;
        let ty = self.callee.ty(original);
        let Some(value) = callee.surviving(original) else { return self.caller.poison(ty) };
        if let Some(copy) = self.copies[value.index()] {
            return copy;
        }
        let operands = self.operands_of(value);
        let copy = match callee.constant(value) {
            Some(Constant::Global(id)) => {
                let global = callee.global(id);
                let id = self.caller.require_global(global.name, |_| global.clone());
                self.caller.intern(ty, Constant::Global(id), &[])
            }
            Some(Constant::Splat(scalar)) => {
                let scalar = self.copy_of(scalar);
                self.caller.splat_constant(ty, scalar)
            }
            Some(constant) => self.caller.intern(ty, constant, &operands),
            None => self.caller.create(callee.data(value).clone(), &operands),
        };
        self.copies[value.index()] = Some(copy);
        copy
    }
}
