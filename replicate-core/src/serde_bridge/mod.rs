//! Carries users' serde types through bitcode, which has no limits of its own, panics on some serde attributes and
//! gives no error text in release builds.

mod columns;
mod decode;
mod dry_run;
mod encode;
mod error;
mod guard;
mod inspect;
mod inspected;
mod shape;
#[cfg(test)]
mod tests;
mod trace;

pub use decode::decode;
pub use encode::{encode, encode_checked, shape_of};
pub use error::SerdeError;
pub use guard::Guard;
pub use inspect::inspect;
pub use inspected::Inspected;
pub use shape::{HANDLE, SerdeShape};
pub(crate) use shape::{Kind, Member, Node};

/// The bitcode format generation, for handshakes and demos.
pub const FORMAT: &str = "bitcode 0.6";
