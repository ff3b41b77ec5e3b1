//! The module of the public API, which owns its text.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::ir::{self, Arena};
use crate::pipeline::{self, Findings};
use crate::text::{self, ReadError};
use crate::{Error, Options, Remark, bitcode};

type Indexed<'m> = ir::Module<'m>;

type Bytes = dyn AsRef<[u8]> + Send + Sync;

/// The input, and the text that is made from it.
struct Storage {
    bytes: Box<Bytes>,
    arena: Arena,
}

self_cell::self_cell!(
    struct Stored {
        owner: Storage,
        #[covariant]
        dependent: Indexed,
    }
);

/// A module of LLVM IR.
pub struct Module {
    name: String,
    stored: Stored,
}

impl Module {
    /// Reads text or bitcode. `name` is what errors call it.
    ///
    /// Function bodies are checked later, by [`Module::optimize`].
    pub fn read(name: &str, bytes: Vec<u8>) -> Result<Module, Error> {
        Module::read_from(name, Box::new(bytes))
    }

    pub(crate) fn read_from(name: &str, mut bytes: Box<Bytes>) -> Result<Module, Error> {
        if bitcode::is_bitcode((*bytes).as_ref()) {
            let text = bitcode::disassemble((*bytes).as_ref());
            bytes = Box::new(text.map_err(|error| Error::new(name, error))?);
        }
        let stored = Stored::try_new(Storage { bytes, arena: Arena::default() }, |storage| {
            let source = source(storage, name)?;
            text::read_module(&storage.arena, source)
                .map_err(|error| Error::in_text(name, source, &error))
        })?;
        Ok(Module { name: name.to_owned(), stored })
    }

    /// Verifies and optimizes every function, on the threads of the current `rayon` pool.
    pub fn optimize(&mut self, options: &Options) -> Result<Vec<Remark>, Error> {
        Ok(self.run(options)?.remarks)
    }

    /// Writes the module as text.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(1 << 18, out);
        self.ir().runs().try_for_each(|piece| out.write_all(piece.as_bytes()))?;
        out.flush()
    }

    pub(crate) fn run(&mut self, options: &Options) -> Result<Findings, Error> {
        let findings = self.stored.with_dependent_mut(|_, module| pipeline::run(module, options));
        findings.map_err(|error| self.error(&error))
    }

    /// Whether LLVM is to simplify it for the late stage.
    pub(crate) fn prepare_simplification(&mut self, options: &Options) -> Result<bool, Error> {
        let is_wanted = self
            .stored
            .with_dependent_mut(|_, module| pipeline::prepare_simplification(module, options));
        is_wanted.map_err(|error| self.error(&error))
    }

    /// For when the release of LLVM that is to read it is known.
    pub(crate) fn with_version(mut self, version: u32) -> Module {
        self.stored.with_dependent_mut(|_, module| module.version = version);
        self
    }

    /// What another tool has made of this module.
    pub(crate) fn successor(&self, bytes: Vec<u8>) -> Result<Module, Error> {
        Ok(Module::read(&self.name, bytes)?.with_version(self.ir().version))
    }

    pub(crate) fn ir(&self) -> &ir::Module<'_> {
        self.stored.borrow_dependent()
    }

    /// An error from reading part of this module, with its place.
    pub(crate) fn error(&self, error: &ReadError) -> Error {
        Error::in_text(&self.name, self.ir().source, error)
    }
}

/// UTF-8, or UTF-16 after a byte-order mark. `problem` is what to say of anything else.
pub fn decode<'b>(name: &str, bytes: &'b [u8], problem: &str) -> Result<Cow<'b, str>, Error> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let place = &text[text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0)..];
        return Err(Error::in_text(name, &text, &ReadError::new(place, problem)));
    }
    Ok(text)
}

/// With Unix line endings.
fn source<'m>(storage: &'m Storage, name: &str) -> Result<&'m str, Error> {
    Ok(match decode(name, (*storage.bytes).as_ref(), "this is neither UTF-8 text nor bitcode")? {
        text if memchr::memchr(b'\r', text.as_bytes()).is_some() => {
            storage.arena.keep(text.replace("\r\n", "\n"))
        }
        Cow::Borrowed(text) => text,
        Cow::Owned(text) => storage.arena.keep(text),
    })
}
