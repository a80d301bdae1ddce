//! Unreal-style network replication for Rust games.
//!
//! Put `#[derive(Actor)]` on a plain struct, `#[replicated]` on its fields and `#[rpc]` on its methods, and list the
//! structs in [`Classes`]. A [`Server`] owns the true [`World`], and each [`Client`] a copy of what is relevant to it.
//! Both are driven by calling `tick`, over any [`Transport`](transport::Transport): the `quic` module has the real one,
//! `web` adds browsers, and [`sim`] runs them over bad links in virtual time.
//!
//! This crate re-exports `replicate-core` and the macros, so a game needs no other. The manual is the repository's
//! `docs` folder.

mod client;
pub mod demo;
mod disconnect;
#[cfg(feature = "inspector")]
pub mod inspector;
mod limits;
mod link;
#[cfg(not(target_family = "wasm"))]
mod private_file;
mod protocol;
#[cfg(all(feature = "quic", not(target_family = "wasm")))]
pub mod quic;
pub mod relay;
mod server;
pub mod sim;
mod stats;
mod traffic;
pub mod transport;
#[cfg(feature = "web")]
pub mod web;

pub use client::{ChatError, Client, ClientConfig, ClientEvent, MapNotNeeded};
pub use disconnect::DisconnectReason;
pub use limits::Limits;
#[cfg(not(target_family = "wasm"))]
pub use server::SaveFileError;
pub use server::{
    Approval, ChannelState, Explanation, FieldExplanation, Freshness, Geometry, Login, Relevancy, Server, ServerConfig,
    ServerEvent, Sight,
};
pub use stats::ConnectionStats;
pub use traffic::{ClassTraffic, MemberKind, MemberTraffic, Traffic};

pub use replicate_core::*;
pub use replicate_derive::{
    RuntimeActor as Actor, RuntimeActorComponent as ActorComponent, RuntimeNetValue as NetValue, runtime_actor as actor,
};

/// What actor code needs. It leaves out [`World`], whose name engines use too.
pub mod prelude {
    pub use replicate_core::prelude::*;
    pub use replicate_derive::{
        RuntimeActor as Actor, RuntimeActorComponent as ActorComponent, RuntimeNetValue as NetValue,
        runtime_actor as actor,
    };
}
