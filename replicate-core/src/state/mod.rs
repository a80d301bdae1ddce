//! An actor's replicated state, quantised and free of Rust types, so that the runtime needs no game code.

pub mod builtin;
mod capture;
mod elements;
mod layout;
mod list_diff;
mod movement;
mod snapshot;

pub(crate) use capture::{Capture, ElementWriter};
pub use capture::{CaptureScratch, Change, Shadow};
pub use elements::Elements;
pub use layout::{Layout, Unit, UnitKind};
pub use snapshot::{Snapshot, UnitWords};

/// Whether something stamped `stamp` changed after version `known`, when it is now version `current`.
///
/// Versions wrap, so they are compared by age. A stamp a whole lap old can look new, which only resends its value.
#[inline]
pub fn is_newer(stamp: u32, known: u32, current: u32) -> bool {
    stamp != 0 && current.wrapping_sub(stamp) < current.wrapping_sub(known)
}
