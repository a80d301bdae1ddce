//! What game code is written against: actors, their world, roles, and the values that travel.
//!
//! This crate has no connections, sockets or clocks. A game depends on `replicate-runtime`, which re-exports all of it;
//! a crate of shared actors can depend on this one alone.

mod actor;
mod arguments;
mod class;
mod codegen;
mod console;
mod context;
mod deadline;
mod end_reason;
mod error;
mod handle;
mod id;
mod math;
mod motion;
mod prefetch;
mod problem;
mod reply;
mod role;
mod rollback;
mod room;
mod schema;
mod serde_bridge;
mod state;
mod wire;
mod world;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use actor::{AnyActor, Extends, State};
pub use class::{Actor, ActorComponent, ClassError, Classes};
pub use console::{ConsoleCommand, ConsoleError};
pub use context::{ActorInfo, Context, View};
pub use deadline::Deadline;
pub use end_reason::EndReason;
pub use error::{AccessError, NotRun, Refused, Reject};
pub use id::ActorRef;
pub use math::{CompressedPosition, Plane, Quat, Rotator, Vector};
pub use motion::{Claim, Interpolate, ViewTime};
pub use problem::{Printable, Problem, ProblemKind};
pub use replicate_derive::{Actor, ActorComponent, NetValue, actor, event, function, rpc};
pub use reply::{NoReply, Reply, Ticket};
pub use role::{ConnectionId, NetMode, Role};
pub use rollback::{Member, Rollback, Simulation, Steering};
pub use room::Room;
pub use state::ItemChange;
pub use wire::{NetValue, Watched};
pub use world::motion::{Predict, Rewound, SpawnOutcome, ValidateClaim};
pub use world::{ActorChange, Handles, Lost, Map, Placed, SaveError, SaveReport, SpawnParams, TimerHandle, World};

/// What actor code needs. It leaves out [`World`], whose name engines use too.
pub mod prelude {
    pub use crate::{
        AccessError, Actor, ActorComponent, ActorRef, Claim, CompressedPosition, ConnectionId, Context, Deadline,
        EndReason, ItemChange, NetMode, NetValue, NoReply, NotRun, Plane, Predict, Quat, Reject, Reply, Role, Room,
        Rotator, SpawnOutcome, SpawnParams, State, Ticket, TimerHandle, ValidateClaim, Vector, View, ViewTime, Watched,
        actor, event, function, rpc,
    };
}
