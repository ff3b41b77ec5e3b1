//! Has LLVM pass a function by, for one run.

use crate::ir::Function;

/// The first says that the others are not the function's own.
const RESTING: [&str; 3] = ["\"binade-resting\"", "noinline", "optnone"];
/// A function with one of these could not rest, or would lose it on waking.
const RESTLESS: [&str; 7] =
    ["noinline", "optnone", "alwaysinline", "inlinehint", "optsize", "minsize", "optdebug"];

pub fn is_restless(function: &Function) -> bool {
    RESTLESS.iter().any(|name| function.has_attribute(name))
}

pub fn rest(function: &mut Function) {
    let attributes = function.header().attributes;
    function.header_mut().attributes =
        attributes.edited(function.module, |_| true, &RESTING.join(" "));
}

/// Takes the attributes of rest from the groups that LLVM has put them in.
pub fn wake(simplified: &mut Vec<u8>) {
    let Some(first) = memchr::memmem::find(simplified, b"\nattributes #") else { return };
    let tail = simplified.split_off(first);
    for line in tail.split_inclusive(|&byte| byte == b'\n') {
        let group = line.starts_with(b"attributes #").then(|| str::from_utf8(line).ok()).flatten();
        match group.filter(|group| group.contains(RESTING[0])) {
            Some(group) => {
                let awake = group.split(' ').filter(|word| !RESTING.contains(word));
                simplified.extend(awake.collect::<Vec<_>>().join(" ").bytes());
            }
            None => simplified.extend(line),
        }
    }
}
