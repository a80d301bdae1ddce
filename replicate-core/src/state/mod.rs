//! An actor's replicated state, quantised and free of Rust types, so that the runtime needs no game code.

pub mod builtin;
mod capture;
mod elements;
mod field_codec;
mod layout;
mod list_diff;
mod migration;
mod movement;
mod snapshot;
mod source;

pub(crate) use capture::Capture;
pub use capture::{CaptureScratch, Change, Shadow};
pub use elements::Elements;
pub use field_codec::{Array, Chosen, Entries, FieldCodec, Items, Whole};
pub use layout::{Layout, Property, PropertyKind};
pub use migration::{Loss, Migration, PropertyValue};
pub use snapshot::{PropertyWords, Snapshot};
pub use source::Source;

/// Whether something stamped `stamp` changed after version `known`, when it is now version `current`.
///
/// Versions wrap, so they are compared by age. A stamp a whole lap old can look new, which only resends its value.
#[inline]
pub fn is_newer(stamp: u32, known: u32, current: u32) -> bool {
    stamp != 0 && current.wrapping_sub(stamp) < current.wrapping_sub(known)
}
