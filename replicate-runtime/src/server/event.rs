//! Clients' comings and goings, as the game hears of them.

use std::any::Any;
use std::fmt;
use std::net::SocketAddr;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError};

use replicate_core::__private::engine::{ValueLimits, standalone};
use replicate_core::{ActorRef, ConnectionId, NetValue, World};

use crate::disconnect::DisconnectReason;

pub(super) type Approve = dyn FnMut(&World, &Login) -> Approval + Send + Sync;
pub(super) type OnEvent = dyn FnMut(&mut World, ServerEvent) + Send + Sync;

/// Something that has happened to a server's connections. Handle it in
/// [`ServerConfig::on_event`](crate::ServerConfig::on_event), or take it after each tick.
///
/// ```
/// use replicate_runtime::sim::{Link, Sim};
/// use replicate_runtime::{Classes, DisconnectReason, ServerEvent};
///
/// let mut sim = Sim::new(Classes::new(), 1);
/// let ann = sim.join(Link::perfect());
/// sim.server().kick(ann, "idle").unwrap();
/// sim.step();
/// let events = sim.server_endpoint().take_events();
/// let [ServerEvent::Joined { .. }, ServerEvent::Left { reason, .. }] = &events[..] else { panic!() };
/// assert_eq!(*reason, DisconnectReason::Kicked("idle".into()));
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A client was admitted. Spawn its controller with [`SpawnParams::player`](crate::SpawnParams::player).
    #[non_exhaustive]
    Joined {
        /// Its new id.
        connection: ConnectionId,
        /// What it logged in with.
        login: Login,
    },
    /// A player's link has dropped, and their place is [being held](crate::ServerConfig::rejoin_within). They keep their id and
    /// their actors. `Rejoined` or `Left` follows. A server that loads a save has one for each player in it.
    #[non_exhaustive]
    Away {
        /// Their id.
        connection: ConnectionId,
        /// Why.
        reason: DisconnectReason,
    },
    /// A player who was away is back.
    #[non_exhaustive]
    Rejoined {
        /// Their id.
        connection: ConnectionId,
    },
    /// An admitted client's connection ended. There is exactly one for each `Joined`, here or on the server's successor.
    #[non_exhaustive]
    Left {
        /// Its id, which is never used again.
        connection: ConnectionId,
        /// Why.
        reason: DisconnectReason,
        /// Its controllers. They can be read until the next tick starts, which destroys them. What they owned
        /// lives on.
        controllers: Vec<ActorRef>,
    },
    /// A client went without being admitted. Under a flood, some of these are left out.
    #[non_exhaustive]
    NotAdmitted {
        /// Where it was, if the transport has addresses.
        address: Option<SocketAddr>,
        /// Why.
        reason: DisconnectReason,
    },
}

/// What a client asks to be admitted with; [`Approval`] has an example. It may hold credentials, so the payload reaches no
/// log, demo or `Debug` output.
#[derive(Clone)]
pub struct Login {
    payload: Vec<u8>,
    address: Option<SocketAddr>,
    limits: ValueLimits,
    /// What `value` has caught, since it may be called outside a tick. Clones share it.
    panic: Arc<Mutex<Option<Box<dyn Any + Send>>>>,
}

impl Login {
    pub(super) fn new(payload: Vec<u8>, address: Option<SocketAddr>, limits: ValueLimits) -> Self {
        Self { payload, address, limits, panic: Arc::default() }
    }

    /// Goes on with a panic that [`value`](Self::value) has caught, where it can be put down to this client.
    pub(super) fn resume_panic(&self) {
        let panic = self.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }

    /// The bytes of its [`ClientConfig::login`](crate::ClientConfig::login).
    pub fn payload(&self) -> &[u8] {
        &self.payload
    }

    /// The payload, if it is UTF-8.
    pub fn text(&self) -> Option<&str> {
        str::from_utf8(&self.payload).ok()
    }

    /// The payload, if it reads as a `T` from [`ClientConfig::login_value`](crate::ClientConfig::login_value). It is
    /// checked as a call's argument is. The handshake does not compare this type, so change your version with it.
    ///
    /// If a `Deserialize` panics on it, this gives `None`. Inside a hook, the client is also disconnected for it.
    pub fn value<T: NetValue>(&self) -> Option<T> {
        let guard = self.limits.client_guard(self.payload.len().max(self.limits.server_call_bytes));
        catch_unwind(AssertUnwindSafe(|| standalone::from_bytes(&self.payload, guard))).unwrap_or_else(|panic| {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
            None
        })
    }

    /// Where it connected from, if the transport has addresses.
    pub fn address(&self) -> Option<SocketAddr> {
        self.address
    }
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login").field("bytes", &self.payload.len()).field("address", &self.address).finish()
    }
}

/// What [`ServerConfig::approve`](crate::ServerConfig::approve) decides on a client's [`Login`].
///
/// ```
/// use replicate_runtime::sim::{Link, Sim};
/// use replicate_runtime::{Approval, Classes, ClientConfig, DisconnectReason, ServerConfig};
///
/// let config = ServerConfig::default().approve(|_world, login| match login.text() {
///     Some("open sesame") => Approval::Admit,
///     _ => Approval::Refuse("wrong password".into()),
/// });
/// let mut sim = Sim::builder(Classes::new()).server(config).build().unwrap();
/// let mut join = |password| sim.join_with(Link::perfect(), ClientConfig::default().login(password));
/// assert!(join("open sesame").is_ok());
/// assert_eq!(join("open barley"), Err(DisconnectReason::Refused("wrong password".into())));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approval {
    /// Admit it as a player.
    Admit,
    /// Admit it, and make every actor relevant to it that is not kept to its owner or by its class. For relays and
    /// trusted spectators.
    AdmitSeeingAll,
    /// Refuse it, and tell it this reason.
    Refuse(String),
    /// Ask again in the next tick, as while an account service checks a token. The client waits, within
    /// [`Limits::handshake`](crate::Limits::handshake).
    Undecided,
}
