//! The error of the public API, and of every command.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::text::{Position, ReadError};

/// Input that is no valid module. It displays the file, the place and the cause.
#[derive(Clone, Debug)]
pub struct Error {
    file: String,
    position: Option<Position>,
    message: String,
}

impl Error {
    pub(crate) fn new(file: &str, message: impl fmt::Display) -> Error {
        Error { file: file.to_owned(), position: None, message: message.to_string() }
    }

    pub(crate) fn in_text(file: &str, source: &str, error: &ReadError) -> Error {
        match error.position(source) {
            None => Error::new(
                file,
                format!("binade wrote invalid IR, which is a bug: {}", error.message()),
            ),
            position => Error { position, ..Error::new(file, error.message()) },
        }
    }

    pub(crate) fn render(&self, renderer: &Renderer) -> String {
        // It may quote a name or a type of any length.
        const LONGEST: usize = 2000;
        let shown = self.message[..self.message.floor_char_boundary(LONGEST)].lines();
        let mut message = shown.map(printable).collect::<Vec<_>>().join("\n");
        message.extend((self.message.len() > LONGEST).then_some("..."));
        let Some(Position { line, column, source_line: Some(source_line) }) = &self.position else {
            let place = self.position.as_ref().map(|at| format!(":{}:{}", at.line, at.column));
            let title =
                format!("{}{}: {message}", printable(&self.file), place.unwrap_or_default());
            return renderer.render(&[Group::with_title(Level::ERROR.primary_title(title))]);
        };
        let source_line = &printable(source_line);
        let at = source_line.char_indices().nth(column - 1).map_or(source_line.len(), |(at, _)| at);
        let snippet = Snippet::source(source_line).path(printable(&self.file)).line_start(*line);
        renderer.render(&[Level::ERROR
            .primary_title(message)
            .element(snippet.annotation(AnnotationKind::Primary.span(at..at)))])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.render(&Renderer::plain()))
    }
}

impl std::error::Error for Error {}

/// Names and source lines can hold anything, and a terminal would obey it.
pub fn printable(text: &str) -> String {
    let is_bidirectional = |it| matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|it: char| it.is_control() && it != '\t' || is_bidirectional(it), "\u{fffd}")
}
