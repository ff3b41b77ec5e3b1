//! `-mcpu`, `-mattr` and `-denormal-fp-math-f32` become attributes, as in LLVM's `opt`.

use super::{Options, Session};
use crate::ir::Function;
use crate::ir::syntax::quote;
use crate::text::ReadError;

pub fn run(session: &mut Session) -> Result<(), ReadError> {
    let options = session.options;
    if options.cpu.is_some() || options.features.is_some() || options.denormal_f32.is_some() {
        session.map(&session.module.definitions(), |function, _| apply(function, options))?;
    }
    Ok(())
}

fn apply(function: &mut Function, options: &Options) {
    let own_features =
        function.attribute("\"target-features\"").filter(|features| !features.is_empty());
    let features = options
        .features
        .as_ref()
        .map(|added| own_features.map_or(added.clone(), |own| format!("{own},{added}")));
    for (name, value) in [
        (
            "\"target-cpu\"",
            options.cpu.clone().filter(|_| !function.has_attribute("\"target-cpu\"")),
        ),
        ("\"target-features\"", features),
        (
            "\"denormal-fp-math-f32\"",
            options
                .denormal_f32
                .clone()
                .filter(|_| !function.has_attribute("\"denormal-fp-math-f32\"")),
        ),
    ] {
        if let Some(value) = value {
            let added = format!("{name}={}", quote(value.as_bytes()));
            function.header_mut().attributes = function.header().attributes.edited(
                function.module,
                |old| old.name != name,
                &added,
            );
        }
    }
}
