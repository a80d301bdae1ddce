//! What `replicate-demo` does. None of it is stable.

mod dump;
mod info;
pub(crate) mod names;
pub(crate) mod values;
mod walk;

pub use dump::dump;
pub use info::info;
pub use walk::ToolError;
