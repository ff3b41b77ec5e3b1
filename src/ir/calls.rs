//! Makes calls of functions and of intrinsics.

use smallvec::SmallVec;

use super::intrinsic::Typed;
use super::{
    Attributes, Builder, Call, Detail, GlobalId, Header, Instruction, Intrinsic, Op, Type, Value,
};

impl<'m> Builder<'_, 'm> {
    /// Calls a function with its own convention, and with the attributes that its ABI needs.
    pub fn call_global(&mut self, callee: GlobalId, arguments: &[Value]) -> Value {
        let module = self.module;
        let header = self.global(callee).header().expect("a function");
        let for_abi = |attributes: Attributes<'m>| {
            let is_abi =
                |name: &str| matches!(name, "signext" | "zeroext" | "inreg" | "byval" | "sret");
            if attributes.written().any(|attribute| is_abi(attribute.name)) {
                attributes.edited(module, |attribute| is_abi(attribute.name), "")
            } else {
                Attributes::NONE
            }
        };
        let mut argument_attributes: SmallVec<_> =
            header.parameters.iter().map(|parameter| for_abi(parameter.attributes)).collect();
        argument_attributes.resize(arguments.len(), Attributes::NONE);
        let parameters = || header.parameters.iter().map(|parameter| parameter.ty).collect();
        let signature = header.variadic.then(|| super::Compound::Function {
            result: header.result,
            parameters: parameters(),
            variadic: true,
        });
        let call = Call {
            convention: header.convention,
            result_attributes: for_abi(header.result_attributes),
            signature: signature.and_then(|signature| module.types.intern(signature)),
            argument_attributes,
            // LangRef asks this of every call in a strict function.
            attributes: Attributes(if self.has_attribute("strictfp") { "strictfp" } else { "" }),
            ..Call::default()
        };
        let data = Instruction::with_detail(Op::Call, header.result, Detail::Call(Box::new(call)));
        let callee = self.address_of(callee);
        self.build(data, &[&[callee], arguments].concat())
    }

    /// Calls an intrinsic whose result type follows from its arguments.
    pub fn call_intrinsic(
        &mut self,
        intrinsic: impl Into<Intrinsic>,
        arguments: &[Value],
    ) -> Value {
        let intrinsic = intrinsic.into();
        let result = intrinsic.row().result;
        debug_assert!(result != Typed::Chosen, "{intrinsic:?} needs a result type");
        let result = self.type_for(result, Type::VOID, arguments);
        self.call_intrinsic_as(intrinsic, result, arguments)
    }

    /// Calls an intrinsic whose result type is open, such as a conversion.
    pub fn call_intrinsic_as(
        &mut self,
        intrinsic: impl Into<Intrinsic>,
        result: Type,
        arguments: &[Value],
    ) -> Value {
        let intrinsic = intrinsic.into();
        debug_assert!(intrinsic.since().is_some(), "LLVM has no {intrinsic:?}");
        let mut name = format!("llvm.{}", intrinsic.base_name());
        // These two were not overloaded at first.
        let is_multiplier = matches!(intrinsic, Intrinsic::AmdMulI24 | Intrinsic::AmdMulU24);
        if !is_multiplier || self.module.version >= 18 {
            for &overload in intrinsic.row().overloads {
                name.extend([".", &self.type_for(overload, result, arguments).intrinsic_suffix()]);
            }
        }
        let parameters: SmallVec<[Type; 4]> =
            arguments.iter().map(|&argument| self.ty(argument)).collect();
        // LLVM gives an intrinsic its attributes, and mends the name of one that is declared with
        // other types, so a name that is taken only needs to be made different.
        let header = Header::new(result, &parameters, Attributes::NONE);
        loop {
            match self.declare(&name, &header) {
                Some(callee) => return self.call_global(callee, arguments),
                None => name.push_str(".0"),
            }
        }
    }

    fn type_for(&self, typed: Typed, chosen: Type, arguments: &[Value]) -> Type {
        let argument = |index: usize| self.ty(arguments[index]);
        match typed {
            Typed::Void => Type::VOID,
            Typed::Like(index) => argument(index),
            Typed::Last => argument(arguments.len() - 1),
            Typed::Lane => argument(arguments.len() - 1).scalar(),
            Typed::Mask => argument(0).with_scalar(Type::BOOL),
            Typed::Exponent => argument(0).with_scalar(Type::I32),
            Typed::Pair(&second) => {
                let members = [argument(0), self.type_for(second, chosen, arguments)];
                self.module.types.structure(&members).expect("room for one more type")
            }
            Typed::Chosen => chosen,
        }
    }
}
