//! What can be known about values without running the program.

mod alias;
mod class_test;
mod conditions;
mod facts;
mod floats;
pub mod fold;
mod integers;
pub mod loops;
mod objects;
mod poison;
mod reductions;
mod tags;
pub mod transfer;

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

pub use alias::{Access, Address, Origin, Term};
pub use class_test::{compare_classes, compare_outcomes};
pub use facts::Facts;
pub use integers::IntFacts;
pub use loops::{LoopId, Loops};
pub use objects::{Objects, origins};
pub use reductions::{Reduction, Step};
pub use tags::elements;

use crate::ir::{Dominators, Function, Op, Value};
use crate::library::{Environment, MathCall};

/// How many instructions deep a question is followed.
const DEPTH: u8 = 6;

/// Answers questions about one function, whose blocks and edges must not change meanwhile.
pub struct Analysis<'a> {
    pub environment: Environment<'a>,
    dominators: OnceCell<Arc<Dominators>>,
    math_calls: RefCell<Vec<Option<Option<MathCall>>>>,
    floats: Memo<Facts>,
    integers: Memo<IntFacts>,
}

impl<'a> Analysis<'a> {
    pub fn new(environment: Environment<'a>) -> Analysis<'a> {
        Analysis {
            environment,
            dominators: Default::default(),
            math_calls: Default::default(),
            floats: Memo::new(),
            integers: Memo::new(),
        }
    }

    /// Call this after each rewrite that may change what a value computes.
    pub fn forget_values(&self) {
        self.floats.forget();
        self.integers.forget();
    }

    pub fn dominators(&self, function: &Function) -> &Dominators {
        self.dominators.get_or_init(|| function.dominators())
    }

    /// [`Environment::math_call`], remembered.
    #[inline]
    pub fn math_call(&self, function: &Function, value: Value) -> Option<MathCall> {
        if function.op(value) != Op::Call {
            return None;
        }
        let mut known = self.math_calls.borrow_mut();
        if known.len() <= value.index() {
            known.resize(function.value_count(), None);
        }
        *known[value.index()].get_or_insert_with(|| self.environment.math_call(function, value))
    }
}

/// Answers, each with the depth that it was followed to. Forgetting them all takes no time.
struct Memo<T> {
    generation: Cell<u32>,
    answers: RefCell<rustc_hash::FxHashMap<Value, (u32, u8, T)>>,
}

impl<T: Copy> Memo<T> {
    fn new() -> Memo<T> {
        Memo { generation: Cell::new(0), answers: RefCell::default() }
    }

    fn forget(&self) {
        self.generation.set(self.generation.get() + 1);
    }

    fn get(&self, value: Value, depth: u8, compute: impl FnOnce() -> T) -> T {
        let generation = self.generation.get();
        let known = self.answers.borrow().get(&value).copied();
        known
            .filter(|known| known.0 == generation && known.1 >= depth)
            .map(|known| known.2)
            .unwrap_or_else(|| {
                let answer = compute();
                self.answers.borrow_mut().insert(value, (generation, depth, answer));
                answer
            })
    }
}
