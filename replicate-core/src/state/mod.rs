//! An actor's replicated state, quantised and free of Rust types, so that the runtime needs no game code.

pub mod builtin;
mod capture;
mod elements;
mod items;
mod layout;
mod migration;
mod movement;
mod snapshot;
mod source;
mod version;

pub(crate) use capture::Capture;
pub use capture::{CaptureScratch, Change, Shadow};
pub use elements::{Edits, Elements, Patch, TooLarge};
pub use items::{Collection, ItemChange, Itemised};
pub(crate) use items::{ItemNews, item_changes};
pub use layout::{Layout, Property, PropertyKind};
pub use migration::{Loss, Migration, PropertyValue};
pub use snapshot::{PropertyWords, Snapshot};
pub use source::Source;
pub(crate) use source::Storing;
pub use version::Version;
