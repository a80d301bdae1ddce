//! replicate in a Bevy game. Add [`ReplicatePlugin`], and use the resource [`Net`] to host, join, and reach actors.
//!
//! Each actor has an entity with a [`NetActor`] and a `Transform`, and markers such as [`Is`] and [`LocallyOwned`]. The
//! manual's page "Bevy" is a tutorial.
//!
//! ```
//! use bevy::prelude::*;
//! use replicate_bevy::prelude::*;
//!
//! #[derive(Actor, Default)]
//! struct Barrel {
//!     #[replicated]
//!     health: u8,
//! }
//!
//! #[derive(Component, PartialEq)]
//! struct Health(u8);
//!
//! fn start(mut net: ResMut<Net>) -> Result {
//!     net.play_alone(ServerConfig::default())?;
//!     net.spawn(Barrel { health: 3 }, SpawnParams::default());
//!     Ok(())
//! }
//!
//! fn burn(mut net: ResMut<Net>, barrels: Query<&Is<Barrel>>) -> Result {
//!     barrels.iter().try_for_each(|barrel| Ok(net.update(barrel.handle(), |barrel, _| barrel.health = 0)?))
//! }
//!
//! let mut app = App::new();
//! app.add_plugins((MinimalPlugins, ReplicatePlugin::new(Classes::new().with::<Barrel>())))
//!     .mirror(|barrel: &Barrel| Health(barrel.health))
//!     .add_systems(Startup, start)
//!     .add_systems(Update, burn);
//! (0..2).for_each(|_| app.update());
//! assert_eq!(app.world_mut().query::<&Health>().single(app.world())?.0, 0);
//! # Ok::<(), BevyError>(())
//! ```

mod app;
mod axes;
mod diagnostics;
mod driving;
mod entities;
mod markers;
mod messages;
mod net;
mod placement;
mod plugin;
mod schedule;
mod standing;

pub use app::ReplicateAppExt;
pub use axes::Axes;
pub use diagnostics::NetDiagnosticsPlugin;
pub use entities::NetActor;
pub use markers::{Authority, Hidden, Is, LocallyOwned, Movable};
pub use messages::{NetMessage, PlayerJoined};
pub use net::{Net, NetState};
pub use plugin::ReplicatePlugin;
pub use schedule::NetSystems;

/// What a Bevy game needs. It leaves out replicate's `Quat`, `State` and `World`, whose names Bevy has too.
pub mod prelude {
    pub use replicate_runtime::prelude::{
        AccessError, Actor, ActorComponent, ActorRef, Claim, ConnectionId, Context, Deadline, EndReason, ItemChange,
        NetMode, NetValue, NoReply, NotRun, Predict, Reject, Reply, Role, Room, Rotator, SpawnParams, Ticket,
        TimerHandle, ValidateClaim, Vector, View, ViewTime, actor, event, function, rpc,
    };
    pub use replicate_runtime::{Classes, ClientConfig, ClientEvent, Map, Problem, ServerConfig, ServerEvent};

    pub use crate::{
        Authority, Axes, Hidden, Is, LocallyOwned, Movable, Net, NetActor, NetMessage, NetState, NetSystems,
        PlayerJoined, ReplicateAppExt, ReplicatePlugin,
    };
}
