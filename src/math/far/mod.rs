//! Angles too large for the inline reduction.
//!
//! Reducing any angle without a branch costs several times the whole sine, and LLVM turns a branch
//! in a vectorized loop into a select. So either a small function checks each result, with vector
//! variants that test all lanes at once, or, better, the loop runs again ([`retry`]).

pub mod retry;
mod text;

use std::hash::BuildHasher;

use super::coefficients::TWO_OVER_PI;
use crate::float::{Format, MathFn};
use crate::ir::{
    Attributes, Builder, Compound, Function, Global, GlobalId, GlobalKind, Header, Memory, Type,
    Value, Variable,
};

/// The attributes that a callee must share with its caller, for its ABI or for hardening.
const INHERITED: [&str; 13] = [
    "\"branch-target-enforcement\"",
    "\"frame-pointer\"",
    "\"guarded-control-stack\"",
    "\"min-legal-vector-width\"",
    "\"prefer-vector-width\"",
    "\"sign-return-address\"",
    "\"sign-return-address-key\"",
    "\"target-cpu\"",
    "\"target-features\"",
    "\"tune-cpu\"",
    "noimplicitfloat",
    "noredzone",
    "uwtable",
];

/// One check, for `sin`, `cos` or `tan` of one format.
#[derive(Clone, Copy)]
pub struct Mending {
    pub function: MathFn,
    pub format: Format,
    pub limit: f64,
    pub vector_bits: u32,
}

impl Mending {
    /// `near`, or the right result if `angle` is beyond the limit.
    pub fn call(self, builder: &mut Builder, near: Value, angle: Value) -> Value {
        let ty = builder.ty(near);
        let helpers = Helpers::new(builder, self);
        let scalar = helpers.scalar(builder);
        if ty.is_vector() {
            let variant = helpers.variant(builder, ty.lanes());
            return builder.call_global(variant, &[near, angle]);
        }
        let mapping = |lanes| {
            format!("_ZGV_LLVM_N{lanes}vv_{}({})", helpers.name(None), helpers.name(Some(lanes)))
        };
        let mappings: Vec<_> = helpers.lane_counts().map(mapping).collect();
        let call = builder.call_global(scalar, &[near, angle]);
        if !mappings.is_empty() {
            let attribute = format!("\"vector-function-abi-variant\"=\"{}\"", mappings.join(","));
            let attributes = Attributes(builder.module.keep(attribute));
            builder.call_mut(call).expect("a call").attributes = attributes;
        }
        call
    }
}

/// The functions behind a [`Mending`], which callers with the same target attributes share.
struct Helpers<'m> {
    mending: Mending,
    attributes: Attributes<'m>,
    /// Tells apart the helpers for different attributes and limits.
    tag: u64,
}

impl<'m> Helpers<'m> {
    fn new(function: &Function<'m>, mending: Mending) -> Self {
        let module = function.module;
        let pure =
            format!("noinline nounwind willreturn {}", Memory::empty().attribute(module.version));
        let attributes =
            function.header().attributes.edited(module, |old| INHERITED.contains(&old.name), &pure);
        Helpers { mending, attributes, tag: rustc_hash::FxBuildHasher.hash_one(attributes.0) }
    }

    fn lane_counts(&self) -> impl Iterator<Item = u32> + use<> {
        let most = self.mending.vector_bits / self.mending.format.bits();
        (1..).map(|power| 1 << power).take_while(move |&lanes| lanes <= most)
    }

    fn name(&self, lanes: Option<u32>) -> String {
        let scalar = Type::float(self.mending.format);
        let ty = lanes.map_or(scalar, |lanes| scalar.vector(lanes)).intrinsic_suffix();
        format!("binade.far_{}.{ty}.{:x}", self.mending.function.name(), self.tag)
    }

    fn define(
        &self,
        function: &mut Function<'m>,
        name: &str,
        (result, parameters): (Type, &[(Type, &'static str)]),
        body: impl FnOnce() -> String,
    ) -> GlobalId {
        let module = function.module;
        function.require_global(name, |name| {
            let types: Vec<_> = parameters.iter().map(|parameter| parameter.0).collect();
            let mut header = Header::new(result, &types, self.attributes);
            for (parameter, &(_, name)) in header.parameters.iter_mut().zip(parameters) {
                parameter.name = name;
            }
            let kind = GlobalKind::Function { header, body: Some(module.keep(body())) };
            Global::new(name, "internal", 0, kind)
        })
    }

    fn variant(&self, function: &mut Function<'m>, lanes: u32) -> GlobalId {
        let Mending { format, limit, .. } = self.mending;
        let ty = Type::float(format).vector(lanes);
        let body = || text::vector(format, lanes, limit, &self.name(None));
        self.define(function, &self.name(Some(lanes)), (ty, &[(ty, "near"), (ty, "x")]), body)
    }

    fn scalar(&self, function: &mut Function<'m>) -> GlobalId {
        let (module, Mending { format, limit, .. }) = (function.module, self.mending);
        let table = "binade.two_over_pi";
        function.require_global(table, |name| {
            let words = Compound::Array { length: TWO_OVER_PI.len() as u64, element: Type::I64 };
            let ty = module.types.intern(words).expect("room for one more type");
            let initializer = Some(module.keep(text::table()));
            let kind = GlobalKind::Variable(Variable { ty, is_constant: true, initializer });
            Global::new(name, "internal", 0, kind)
        });
        let worker = format!("binade.far_angle.{:x}", self.tag);
        let prototype = (Type::DOUBLE.vector(2), &[(Type::DOUBLE, "angle")][..]);
        self.define(function, &worker, prototype, || text::sine_and_cosine(table));

        let mut variants = Vec::new();
        for lanes in self.lane_counts() {
            self.variant(function, lanes);
            variants.push(self.name(Some(lanes)));
        }
        let ty = Type::float(format);
        let body = || text::scalar(self.mending.function, format, limit, &worker, &variants);
        self.define(function, &self.name(None), (ty, &[(ty, "near"), (ty, "x")]), body)
    }
}
