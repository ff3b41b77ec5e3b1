//! The flags and attributes that must go, by function.

use std::collections::{BTreeMap, BTreeSet};

use crate::float::{Class, FastMath};
use crate::ir::{Attributes, Function, GlobalId, Module, Value};

/// With these the code generator treats every instruction of a function as flagged.
pub const FINITE_ATTRIBUTES: [&str; 2] = ["\"no-nans-fp-math\"", "\"no-infs-fp-math\""];
pub const UNSAFE_ATTRIBUTE: &str = "\"unsafe-fp-math\"";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    Result,
    Parameter(usize),
}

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
        let module = function.module;
        for &(at, removed) in &self.flags {
            function.set_fast_math(at, function.fast_math(at) - removed);
        }
        for &(at, position) in &self.calls {
            let Some(mut call) = function.call(at).cloned() else { continue };
            let attributes = match position {
                Position::Result => &mut call.result_attributes,
                Position::Parameter(index) => &mut call.argument_attributes[index],
            };
            if admit_specials(module, attributes)
                && let Some(old) = function.call_mut(at)
            {
                *old = call;
            }
        }

        let (mut header, mut is_changed) = (function.header().clone(), false);
        for &position in &self.header {
            let attributes = match position {
                Position::Result => Some(&mut header.result_attributes),
                Position::Parameter(index) => {
                    header.parameters.get_mut(index).map(|parameter| &mut parameter.attributes)
                }
            };
            is_changed |= attributes.is_some_and(|attributes| admit_specials(module, attributes));
        }
        let must_go = |name: &str| {
            self.meets_specials && FINITE_ATTRIBUTES.contains(&name)
                || (self.meets_specials || !self.flags.is_empty()) && name == UNSAFE_ATTRIBUTE
        };
        if header.attributes.iter(module).any(|attribute| must_go(attribute.name)) {
            header.attributes = header.attributes.edited(module, |old| !must_go(old.name), "");
            is_changed = true;
        }
        if is_changed {
            *function.header_mut() = header;
        }
    }
}

/// Says whether that changed anything. What else a `nofpclass` ruled out may have been inferred
/// from the same assumption, so all of it goes.
fn admit_specials<'m>(module: &'m Module<'m>, attributes: &mut Attributes<'m>) -> bool {
    let excludes = attributes.excluded_classes().intersects(Class::NAN | Class::INF);
    if excludes {
        *attributes = attributes.edited(module, |attribute| attribute.name != "nofpclass", "");
    }
    excludes
}
