//! Carries users' serde types through bitcode, which has no limits of its own, panics on some serde attributes and
//! gives no error text in release builds.

mod columns;
mod decode;
mod encode;
mod error;
mod guarded;
mod inspect;
mod inspected;
mod shape;
mod shape_text;
mod table;
#[cfg(test)]
mod tests;
mod trace;

pub use decode::{Guard, decode};
pub use encode::encode;
pub(crate) use encode::encode_within;
pub use error::SerdeError;
pub use inspect::inspect;
pub use inspected::Inspected;
pub use shape::SerdeShape;
pub use trace::trace;

/// The newtype name that marks a `u64` as a reference to an actor.
///
/// Such a type serialises by `serialize_newtype_struct(HANDLE, &u64)` and deserialises by
/// `deserialize_newtype_struct(HANDLE, visitor)`, where the visitor takes `visit_u64`.
pub const HANDLE: &str = "$replicate::ActorRef";

/// The bitcode format generation, for handshakes and demos.
pub const FORMAT: &str = "bitcode 0.6";
