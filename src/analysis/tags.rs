//! What a front end has said about an access: its type, and the scopes of `restrict`.

use std::iter::successors;

use smallvec::SmallVec;

use crate::ir::{Function, Value};

const DEEPEST_TYPE: usize = 16;

type Nodes<'m> = SmallVec<[&'m str; 4]>;

#[derive(Default)]
pub struct Tags<'m> {
    /// The type of `!tbaa`, and those above it up to the root.
    types: Nodes<'m>,
    /// The struct of which it is a member, and the offset in that.
    member: Option<(&'m str, &'m str)>,
    /// Those of `!alias.scope`, each with its domain.
    scopes: SmallVec<[(&'m str, &'m str); 2]>,
    avoided_scopes: Nodes<'m>,
}

/// The elements of a tuple.
pub fn elements<'m>(function: &Function<'m>, tuple: Option<&'m str>) -> Nodes<'m> {
    let node = tuple.and_then(|tuple| function.metadata(tuple));
    node.map_or_else(Nodes::new, |node| node.operands().collect())
}

impl<'m> Tags<'m> {
    /// A scope for which `holds` fails tells nothing.
    pub fn of(function: &Function<'m>, at: Value, holds: impl Fn(&str) -> bool) -> Tags<'m> {
        let attached = |kind| elements(function, function.attachments(at).get(kind));
        let mut tags = Tags { avoided_scopes: attached("noalias"), ..Tags::default() };
        tags.avoided_scopes.retain(|scope| holds(scope));
        for scope in attached("alias.scope") {
            tags.scopes.extend(elements(function, Some(scope)).get(1).map(|&it| (scope, it)));
        }
        // The newer format of types, which clang writes only on request, starts with the parent.
        let is_named = |ty| elements(function, Some(ty)).first().is_some_and(|it| is_string(it));
        if let [base, ty, offset, ..] = attached("tbaa")[..]
            && is_named(ty)
        {
            let parent = |&ty: &&'m str| elements(function, Some(ty)).get(1).copied();
            tags.types = successors(Some(ty), parent).take(DEEPEST_TYPE).collect();
            tags.member = Some((base, offset)).filter(|_| base != ty);
        }
        tags
    }

    /// Whether the two accesses cannot touch the same byte.
    pub fn exclude(&self, other: &Tags) -> bool {
        self.differ_in_type(other) || self.avoids(other) || other.avoids(self)
    }

    fn differ_in_type(&self, other: &Tags) -> bool {
        let (Some(own), Some(others)) = (self.types.first(), other.types.first()) else {
            return false;
        };
        let is_whole = |tags: &Tags| tags.types.len() < DEEPEST_TYPE;
        let members = self.member.zip(other.member);
        // An array that is a member has one offset for all of its elements, and `char` may be more.
        let are_two_members =
            members.is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1) && own == others;
        is_whole(self)
            && is_whole(other)
            && self.types.last() == other.types.last()
            && (are_two_members || !self.types.contains(others) && !other.types.contains(own))
    }

    /// Whether it stays out of all the scopes that `other` has in some domain.
    fn avoids(&self, other: &Tags) -> bool {
        other.scopes.iter().any(|&(_, domain)| {
            let mut scopes = other.scopes.iter().filter(|scope| scope.1 == domain);
            scopes.all(|scope| self.avoided_scopes.contains(&scope.0))
        })
    }
}

fn is_string(operand: &str) -> bool {
    operand.starts_with("!\"")
}
