//! The functions of a module as a search meets them, because idioms cross calls.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::float::MathFn;
use crate::ir::{Block, Function, GlobalId, Module, Value};
use crate::library::{Library, identify};
use crate::text::{self, ReadError};

/// A longer callee has too many instructions to be entered, so it is not even read.
const LONGEST_CALLEE_TEXT: usize = 128 << 10;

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

/// It keeps what it has read, so one serves only a few searches.
pub struct Program<'p, 'm> {
    pub module: &'m Module<'m>,
    library: &'p Library<'m>,
    bodies: RefCell<FxHashMap<GlobalId, Rc<Body<'m>>>>,
}

impl<'p, 'm> Program<'p, 'm> {
    pub fn new(module: &'m Module<'m>, library: &'p Library<'m>) -> Program<'p, 'm> {
        Program { module, library, bodies: RefCell::default() }
    }

    /// `id` must be a definition.
    pub fn body(&self, id: GlobalId) -> Result<Rc<Body<'m>>, ReadError> {
        if let Some(known) = self.bodies.borrow().get(&id) {
            return Ok(known.clone());
        }
        let function = text::read_function(self.module, id)?;
        let order = function.dominators().reverse_postorder().to_vec();
        let size = function.all_instructions().count();
        let has_floats = function.all_instructions().any(|at| function.involves_floats(at));
        let body = Rc::new(Body { id, function, order, size, has_floats });
        self.bodies.borrow_mut().insert(id, body.clone());
        Ok(body)
    }

    /// The function that `call` calls, if the module defines it and it may be small.
    pub fn callee(&self, function: &Function, call: Value) -> Option<Rc<Body<'m>>> {
        let id = function.callee(call)?;
        function.global(id).body().filter(|text| text.len() <= LONGEST_CALLEE_TEXT)?;
        self.body(id).ok()
    }

    /// The math function that `call` names. Nothing is rewritten, so `nobuiltin` does not matter.
    pub fn math(&self, function: &Function, call: Value) -> Option<MathFn> {
        let callee = function.callee(call)?;
        let identity = match function.global(callee).body() {
            Some(_) => self.library.identity(function, callee),
            None => identify(function.global(callee).name),
        };
        let math = identity?.function;
        (function.call_arguments(call).len() >= math.shape().arity()).then_some(math)
    }
}
