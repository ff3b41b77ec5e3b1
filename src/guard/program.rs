//! Many functions at once, because idioms cross calls.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::float::MathFn;
use crate::ir::{Block, Function, GlobalId, Module, Value};
use crate::library::{Library, identify};
use crate::text::{self, ReadError};

/// An instruction or other value, in its function.
pub type Site = (GlobalId, Value);

pub struct Body<'m> {
    pub id: GlobalId,
    pub function: Function<'m>,
    /// The reachable blocks, each after all that dominate it.
    pub order: Vec<Block>,
    pub size: usize,
    pub has_floats: bool,
}

pub struct Program<'m> {
    pub module: &'m Module<'m>,
    library: Library<'m>,
    bodies: Vec<Option<Body<'m>>>,
}

impl<'m> Program<'m> {
    pub fn read(
        module: &'m Module<'m>,
        wanted: &FxHashSet<GlobalId>,
    ) -> Result<Program<'m>, ReadError> {
        let read = |id: GlobalId| {
            let function = text::read_function(module, id)?;
            let order = function.dominators().reverse_postorder().to_vec();
            let size = function.all_instructions().count();
            let has_floats = function.all_instructions().any(|at| function.involves_floats(at));
            Ok(Body { id, function, order, size, has_floats })
        };
        let ids: Vec<_> = module.ids().collect();
        let bodies: Vec<_> =
            ids.par_iter().map(|&id| wanted.contains(&id).then(|| read(id)).transpose()).collect();
        let bodies = bodies.into_iter().collect::<Result<_, _>>()?;
        Ok(Program { module, library: Library::new(module), bodies })
    }

    pub fn bodies(&self) -> impl Iterator<Item = &Body<'m>> {
        self.bodies.iter().flatten()
    }

    pub fn body(&self, id: GlobalId) -> Option<&Body<'m>> {
        self.bodies.get(id.0 as usize)?.as_ref()
    }

    pub fn function(&self, (id, _): Site) -> &Function<'m> {
        &self.body(id).expect("a site is in a definition").function
    }

    /// The math function that `call` names. Nothing is rewritten, so `nobuiltin` does not matter.
    pub fn math(&self, function: &Function, call: Value) -> Option<MathFn> {
        let callee = function.callee(call)?;
        let identity = match self.body(callee) {
            Some(_) => self.library.identity(function, callee),
            None => identify(function.global(callee).name),
        };
        let math = identity?.function;
        (function.call_arguments(call).len() >= math.shape().arity()).then_some(math)
    }

    /// The functions with floating-point code, and those at most `levels` calls above one.
    pub fn near_floats(&self, levels: usize) -> Vec<&Body<'m>> {
        let mut is_near: Vec<_> = self
            .bodies
            .iter()
            .map(|body| body.as_ref().is_some_and(|body| body.has_floats))
            .collect();
        for _ in 0..levels {
            let calls_near = |body: &&Body| {
                let function = &body.function;
                let mut callees = function.all_instructions().filter_map(|at| function.callee(at));
                callees.any(|callee| is_near.get(callee.0 as usize) == Some(&true))
            };
            let far = self.bodies().filter(|body| !is_near[body.id.0 as usize]);
            for body in far.filter(calls_near).collect::<Vec<_>>() {
                is_near[body.id.0 as usize] = true;
            }
        }
        self.bodies().filter(|body| is_near[body.id.0 as usize]).collect()
    }
}
