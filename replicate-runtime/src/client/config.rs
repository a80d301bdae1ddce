//! A client's settings.

use std::fmt;

use replicate_core::__private::engine::Replica;
use replicate_core::{ClassError, Map, NetValue};

use crate::limits::{DEFAULT_BUDGET, Limits};

/// How a [`Client`](crate::Client) runs. `Debug` leaves the login out.
///
/// ```
/// use replicate_runtime::sim::{Link, Sim};
/// use replicate_runtime::{Classes, ClientConfig, ServerEvent};
///
/// let mut sim = Sim::new(Classes::new(), 1);
/// sim.join_with(Link::perfect(), ClientConfig::default().login("ann"))?;
/// let Some(ServerEvent::Joined { login, .. }) = sim.server_endpoint().take_events().pop() else { panic!() };
/// assert_eq!(login.payload(), b"ann");
/// # Ok::<(), replicate_runtime::DisconnectReason>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct ClientConfig {
    pub(super) version: String,
    pub(super) login: Vec<u8>,
    /// Why the value that was given as the login cannot be sent.
    pub(super) login_error: Option<ClassError>,
    pub(super) maps: Vec<Map>,
    pub(super) asks_for_maps: bool,
    pub(super) limits: Limits,
    pub(super) budget: u32,
    /// Whether it has no game code, and takes whatever version, classes and maps the server has.
    pub(super) is_relay: bool,
}

impl Default for ClientConfig {
    fn default() -> Self {
        Self {
            version: String::new(),
            login: Vec::new(),
            login_error: None,
            maps: Vec::new(),
            asks_for_maps: false,
            limits: Limits::default(),
            budget: DEFAULT_BUDGET,
            is_relay: false,
        }
    }
}

impl ClientConfig {
    /// The game's own version, which must be the server's.
    pub fn version(self, version: impl Into<String>) -> Self {
        Self { version: version.into(), ..self }
    }

    /// What the server's approval hook and its `Joined` event get: a name, a password, a token.
    pub fn login(self, payload: impl Into<Vec<u8>>) -> Self {
        Self { login: payload.into(), login_error: None, ..self }
    }

    /// As [`login`](Self::login), with a value that the server reads with [`Login::value`](crate::Login::value). If the
    /// value cannot be sent, [`Client::new`](crate::Client::new) says why.
    pub fn login_value(self, value: &impl NetValue) -> Self {
        match Replica::pack_login(value) {
            Ok(bytes) => self.login(bytes),
            Err(error) => Self { login_error: Some(error), ..self },
        }
    }

    /// Adds a map that the client loads at once whenever the server names it.
    pub fn map(mut self, map: Map) -> Self {
        self.maps.push(map);
        self
    }

    /// Has the game asked for any other map, with [`ClientEvent::MapNeeded`](crate::ClientEvent::MapNeeded), so that it
    /// can load at its own pace. Otherwise an unknown map ends the connection.
    pub fn ask_for_maps(self) -> Self {
        Self { asks_for_maps: true, ..self }
    }

    /// The bounds on sizes and time.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The most that is sent to the server in a second: 100,000 bytes. Less is sent while the link is congested.
    pub fn bytes_per_second(self, budget: u32) -> Self {
        Self { budget, ..self }
    }

    pub(crate) fn for_relay(self) -> Self {
        Self { is_relay: true, ..self }
    }
}

impl fmt::Debug for ClientConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { version, maps, limits, budget, .. } = self;
        let mut fields = f.debug_struct("ClientConfig");
        fields.field("version", version).field("maps", maps).field("limits", limits).field("budget", budget);
        fields.finish_non_exhaustive()
    }
}
