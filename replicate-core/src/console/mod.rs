//! Reads typed lines, for console commands.

mod error;
mod names;
mod values;
mod words;

pub use error::{ConsoleCommand, ConsoleError, Failure};
pub(crate) use names::find;
pub(crate) use values::{Parsed, Typed, optional, parsed, remaining};
pub use words::{Parser, Words};
