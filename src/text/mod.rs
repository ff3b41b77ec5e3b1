//! The reader and writer of `.ll` text.
//!
//! [`read_module`] indexes a file without entering function bodies. [`read_function`] parses and
//! verifies one body, [`print_function`] turns it back into text, and [`store`] puts that text into
//! the module.

mod body;
mod calls;
mod constants;
mod cursor;
mod dialect;
mod error;
mod globals;
mod instructions;
mod literals;
mod locals;
mod module;
mod print;
mod rare_instructions;
mod skim;
mod store;
mod types;

pub use body::{read_function, read_initializer};
pub use error::{Position, ReadError};
pub use module::{read_module, set_target};
pub use print::{print_body, print_function};
pub use store::{drop_use_orders, store};

/// The most text that a module may have, so that positions fit in 32 bits.
pub const MAX_BYTES: usize = 4_000_000_000;
/// The deepest that types and constants may nest.
pub const MAX_NESTING: u32 = 256;
