//! The resource that holds this machine's side of the game.

use std::ops::{Deref, DerefMut};
use std::time::Duration;
use std::{fmt, mem};

use bevy::math::Vec3;
use bevy::prelude::{Entity, Resource, States};
use replicate_runtime::demo::{Demo, DemoError, Playback, PlaybackConfig};
use replicate_runtime::transport::Transport;
use replicate_runtime::{
    ActorRef, ClassError, Classes, Client, ClientConfig, DisconnectReason, NetMode, Server, ServerConfig, World,
};
use rustc_hash::FxHashMap;

use crate::axes::Axes;

/// What the app is doing. It follows [`Net`], at Bevy's next state transition; setting it does nothing.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NetState {
    /// There is no game.
    #[default]
    Offline,
    /// It has yet to be admitted to a server.
    Joining,
    /// It is a server's client.
    Joined,
    /// It is a server, with or without a player of its own.
    Hosting,
    /// It plays with no network.
    Alone,
    /// It plays a demo.
    Watching,
}

enum Endpoint {
    /// An empty world that is never ticked, so that systems need not ask whether there is one.
    Offline(Box<World>),
    Server(Box<Server>),
    Client(Box<Client>),
    Playback(Box<Playback>),
}

/// Starts and ends games, and is the game's [`World`] of actors: `net.get(..)`, `net.update(..)`, `net.spawn(..)`.
///
/// Starting a game ends the one before, at once. Its peers are told in the background, and its entities go. When the app
/// is dropped, it waits for about a round trip to tell them.
#[derive(Resource)]
pub struct Net {
    classes: Classes,
    axes: Axes,
    endpoint: Endpoint,
    /// Those that have yet to finish saying goodbye.
    parting: Vec<Endpoint>,
    /// Whether the endpoint has been replaced since that was last asked.
    is_new: bool,
    disconnect_reason: Option<DisconnectReason>,
    entities: FxHashMap<ActorRef, Entity>,
    /// Those of games that have ended.
    abandoned: Vec<Entity>,
}

macro_rules! endpoints {
    ($($Kind:ident $get:ident $get_mut:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        pub fn $get(&self) -> Option<&$Kind> {
            if let Endpoint::$Kind(endpoint) = &self.endpoint { Some(endpoint) } else { None }
        }

        /// The same, to change. The plugin ticks it and takes its events.
        pub fn $get_mut(&mut self) -> Option<&mut $Kind> {
            if let Endpoint::$Kind(endpoint) = &mut self.endpoint { Some(endpoint) } else { None }
        }
    )*};
}

impl Net {
    pub(crate) fn new(classes: Classes, axes: Axes) -> Result<Self, ClassError> {
        Ok(Self {
            endpoint: Endpoint::Offline(World::new(classes.clone())?.into()),
            classes,
            axes,
            parting: Vec::new(),
            is_new: false,
            disconnect_reason: None,
            entities: FxHashMap::default(),
            abandoned: Vec::new(),
        })
    }

    /// Hosts a game in which this machine plays too.
    ///
    /// # Errors
    /// As [`Server::new`]. The game before then goes on.
    pub fn host(&mut self, config: ServerConfig, transport: impl Transport) -> Result<(), ClassError> {
        self.serve(config.listen(), transport)
    }

    /// Hosts a game as a dedicated server.
    ///
    /// # Errors
    /// As [`host`](Self::host).
    pub fn serve(&mut self, config: ServerConfig, transport: impl Transport) -> Result<(), ClassError> {
        Server::new(self.classes.clone(), config, transport).map(|server| self.run(server))
    }

    /// Plays the same game with no network.
    ///
    /// # Errors
    /// As [`host`](Self::host).
    pub fn play_alone(&mut self, config: ServerConfig) -> Result<(), ClassError> {
        Server::standalone(self.classes.clone(), config).map(|server| self.run(server))
    }

    /// Starts to join a server. If that fails, or the connection ends later, the state becomes `Offline` and there is a
    /// [`disconnect_reason`](Self::disconnect_reason).
    ///
    /// # Errors
    /// As [`Client::new`]. The game before then goes on.
    pub fn join(&mut self, config: ClientConfig, transport: impl Transport) -> Result<(), ClassError> {
        Client::new(self.classes.clone(), config, transport).map(|client| self.switch(Endpoint::Client(client.into())))
    }

    /// Plays a demo. If it turns out to be damaged, the state becomes `Offline` and there is a `NetMessage<DemoError>`.
    ///
    /// # Errors
    /// As [`Playback::new`]. The game before then goes on.
    pub fn watch(&mut self, config: PlaybackConfig, demo: Demo) -> Result<(), DemoError> {
        Playback::new(self.classes.clone(), config, demo).map(|demo| self.switch(Endpoint::Playback(demo.into())))
    }

    fn run(&mut self, mut server: Server) {
        server.set_forward(self.axes.to_actor(Vec3::NEG_Z));
        self.switch(Endpoint::Server(server.into()));
    }

    /// Ends the game, after the reliable calls made so far.
    pub fn leave(&mut self) {
        let world = World::new(self.classes.clone()).expect("these classes have made a world before");
        self.switch(Endpoint::Offline(world.into()));
    }

    fn switch(&mut self, endpoint: Endpoint) {
        let mut old = mem::replace(&mut self.endpoint, endpoint);
        (self.is_new, self.disconnect_reason) = (true, None);
        self.abandoned.extend(self.entities.drain().map(|(_, entity)| entity));
        match &mut old {
            Endpoint::Server(server) => server.shutdown(""),
            Endpoint::Client(client) => {
                self.disconnect_reason = client.disconnect_reason().cloned();
                client.disconnect();
            }
            Endpoint::Offline(_) | Endpoint::Playback(_) => return,
        }
        self.parting.push(old);
    }

    /// What it is doing now. Bevy's `State<NetState>` is up to a frame behind.
    pub fn state(&self) -> NetState {
        match &self.endpoint {
            Endpoint::Offline(_) => NetState::Offline,
            Endpoint::Server(_) if self.net_mode() == NetMode::Standalone => NetState::Alone,
            Endpoint::Server(_) => NetState::Hosting,
            Endpoint::Client(client) if client.connection().is_some() => NetState::Joined,
            Endpoint::Client(_) => NetState::Joining,
            Endpoint::Playback(_) => NetState::Watching,
        }
    }

    /// Why the last game ended, if it was a connection that ended by itself.
    pub fn disconnect_reason(&self) -> Option<&DisconnectReason> {
        self.disconnect_reason.as_ref()
    }

    /// An actor's entity. One that has just been spawned gets it in the next of the [`NetSystems`](crate::NetSystems).
    pub fn entity(&self, actor: ActorRef<impl ?Sized>) -> Option<Entity> {
        self.entities.get(&self.cast(actor)?).copied()
    }

    /// How actors' coordinates become Bevy's.
    pub fn axes(&self) -> Axes {
        self.axes
    }

    endpoints! {
        Server server server_mut "The server, while hosting or playing alone.";
        Client client client_mut "The client, while joining or joined.";
        Playback playback playback_mut "The demo's controls, while watching.";
    }

    pub(crate) fn entities(&self) -> &FxHashMap<ActorRef, Entity> {
        &self.entities
    }

    pub(crate) fn entities_mut(&mut self) -> &mut FxHashMap<ActorRef, Entity> {
        &mut self.entities
    }

    pub(crate) fn take_abandoned(&mut self) -> Vec<Entity> {
        mem::take(&mut self.abandoned)
    }

    pub(crate) fn take_is_new(&mut self) -> bool {
        mem::take(&mut self.is_new)
    }

    pub(crate) fn tick_parting(&mut self, dt: Duration) {
        self.parting.retain_mut(|endpoint| match endpoint {
            Endpoint::Server(server) => {
                server.tick(dt);
                !server.is_shut_down()
            }
            Endpoint::Client(client) => {
                client.tick(dt);
                client.disconnect_reason().is_none()
            }
            Endpoint::Offline(_) | Endpoint::Playback(_) => false,
        });
    }
}

#[cfg(not(target_family = "wasm"))]
impl Drop for Net {
    fn drop(&mut self) {
        // Ticking runs the game's code, and a second panic would abort.
        for endpoint in self.parting.iter_mut().chain([&mut self.endpoint]).filter(|_| !std::thread::panicking()) {
            match endpoint {
                Endpoint::Server(server) => server.shutdown_blocking(""),
                Endpoint::Client(client) => client.disconnect_blocking(),
                Endpoint::Offline(_) | Endpoint::Playback(_) => {}
            }
        }
    }
}

impl Deref for Net {
    type Target = World;

    fn deref(&self) -> &World {
        match &self.endpoint {
            Endpoint::Offline(world) => world,
            Endpoint::Server(server) => server.world(),
            Endpoint::Client(client) => client.world(),
            Endpoint::Playback(playback) => playback.world(),
        }
    }
}

impl DerefMut for Net {
    fn deref_mut(&mut self) -> &mut World {
        match &mut self.endpoint {
            Endpoint::Offline(world) => world,
            Endpoint::Server(server) => server.world_mut(),
            Endpoint::Client(client) => client.world_mut(),
            Endpoint::Playback(playback) => playback.world_mut(),
        }
    }
}

impl fmt::Debug for Net {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Net").field("state", &self.state()).field("world", &**self).finish_non_exhaustive()
    }
}
