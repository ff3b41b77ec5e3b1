//! The flags and attributes that must go, by function.

use std::collections::{BTreeMap, BTreeSet};

use super::FINITE;
use crate::float::FastMath;
use crate::guard::assumptions::{self, Position};
use crate::ir::{Function, GlobalId, Value};

#[derive(Default)]
pub struct Edit {
    pub flags: Vec<(Value, FastMath)>,
    /// Where `nofpclass` must let NaN and infinity through.
    pub header: BTreeSet<Position>,
    pub calls: Vec<(Value, Position)>,
    pub meets_specials: bool,
}

#[derive(Default)]
pub struct Edits(pub BTreeMap<GlobalId, Edit>);

impl Edits {
    pub fn of(&mut self, function: GlobalId) -> &mut Edit {
        self.0.entry(function).or_default()
    }
}

impl Edit {
    pub fn apply(&self, function: &mut Function) {
        let finite_if = |holds: bool| if holds { FINITE } else { FastMath::empty() };
        let mut withdrawn = finite_if(self.meets_specials);
        for &(at, removed) in &self.flags {
            function.set_fast_math(at, function.fast_math(at) - removed);
            withdrawn |= removed;
        }
        for &(at, position) in &self.calls {
            assumptions::withdraw_from_call(function, at, |it| finite_if(it == position));
        }
        assumptions::withdraw_from_header(function, |it| finite_if(self.header.contains(&it)));
        assumptions::withdraw_from_function(function, withdrawn);
    }
}
