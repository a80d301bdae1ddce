//! Unreal-style network replication for Rust games.

#[cfg(feature = "quic")]
pub mod quic;
pub mod transport;

pub use replicate_core::*;
pub use replicate_derive::{RuntimeActor as Actor, RuntimeNetValue as NetValue, runtime_actor as actor};

/// What actor code needs. It leaves out [`World`], whose name engines use too.
pub mod prelude {
    pub use replicate_core::prelude::*;
    pub use replicate_derive::{RuntimeActor as Actor, RuntimeNetValue as NetValue, runtime_actor as actor};
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/attributes.md")]
#[doc = include_str!("../../docs/expansion.md")]
#[doc = include_str!("../../docs/from-unreal.md")]
struct LanguagePages;
