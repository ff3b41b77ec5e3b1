//! `inferattrs`: gives declarations of C and POSIX functions the attributes that hold for them.

use crate::ir::{GlobalId, Header};
use crate::pipeline::Session;
use crate::text::ReadError;

pub fn run(session: &mut Session) -> Result<(), ReadError> {
    let module = &*session.module;
    let library = session.library();
    let is_candidate = |&id: &GlobalId| {
        let global = module.global(id);
        global.header().is_some() && global.body().is_none() && library.knows_c_name(global.name)
    };
    let candidates: Vec<_> = module.ids().filter(is_candidate).collect();
    session.map(&candidates, |declaration, context| {
        if let Some(header) = context.environment.annotated_c_header(declaration)
            && !has_same_attributes(&header, declaration.header())
        {
            *declaration.header_mut() = header;
        }
    })?;
    Ok(())
}

fn has_same_attributes(first: &Header, second: &Header) -> bool {
    let mut parameters = first.parameters.iter().zip(&second.parameters);
    (first.attributes, first.result_attributes) == (second.attributes, second.result_attributes)
        && parameters.all(|(first, second)| first.attributes == second.attributes)
}
