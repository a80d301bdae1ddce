//! The bounds on what a peer can make this machine hold or do.

mod rate_meter;

use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

pub(crate) use rate_meter::RateMeter;
use replicate_core::__private::engine::ValueLimits;

/// The bytes a second that a connection may send, unless configured otherwise.
pub(crate) const DEFAULT_BUDGET: u32 = 100_000;

/// What counts as one address. An IPv6 subscriber has a whole /64.
pub(crate) fn source_of(ip: IpAddr) -> IpAddr {
    match ip.to_canonical() {
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() & (u128::MAX << 64)).into(),
        v4 => v4,
    }
}

/// The sizes, rates and times that a peer is held to. The defaults suit a server that strangers can reach.
///
/// Each machine checks what it sends and what it receives by its own limits, so give a server and its clients the same
/// sizes. A connection that is closed for a limit ends, on both sides, with a
/// [`DisconnectReason::OverLimit`](crate::DisconnectReason::OverLimit) that names the setting.
///
/// ```
/// use replicate_runtime::sim::{Link, Sim};
/// use replicate_runtime::{Classes, ClientConfig, Limits, ServerConfig};
///
/// let server = ServerConfig::default().limits(Limits::default().connections(16).login_bytes(8));
/// let mut sim = Sim::builder(Classes::new()).server(server).build().unwrap();
/// let reason = sim.join_with(Link::perfect(), ClientConfig::default().login("far too long")).unwrap_err();
/// assert_eq!(reason.to_string(), "over a limit: the login is too large (`Limits::login_bytes` is 8)");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Limits {
    pub(crate) values: ValueLimits,
    pub(crate) login_bytes: usize,
    pub(crate) calls_per_second: u32,
    pub(crate) call_bytes_per_second: u32,
    pub(crate) waiting_call_bytes: usize,
    pub(crate) reliable_bytes: usize,
    pub(crate) connections: usize,
    pub(crate) connections_per_address: usize,
    pub(crate) channels: u32,
    pub(crate) world_bytes: usize,
    pub(crate) silence: Duration,
    pub(crate) handshake: Duration,
    loading: Option<Duration>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            values: ValueLimits::default(),
            login_bytes: 4 << 10,
            calls_per_second: 4000,
            call_bytes_per_second: 32 << 10,
            waiting_call_bytes: 1 << 20,
            reliable_bytes: 8 << 20,
            connections: 1024,
            connections_per_address: 128,
            channels: 1 << 20,
            world_bytes: 1 << 30,
            silence: Duration::from_secs(10),
            handshake: Duration::from_secs(30),
            loading: None,
        }
    }
}

impl Limits {
    /// The size of a field's value, or of the arguments of a call to a client: 1 MiB, and at most 256 MiB. A collection's
    /// elements count as a byte each at least.
    ///
    /// Past it, your own code gets a [`Problem`](crate::Problem): the field keeps its last value on clients, and the call is
    /// not sent. A peer is closed. A value that would take over 256 times its size limit in memory is dropped, and reported.
    pub fn value_bytes(mut self, bytes: usize) -> Self {
        self.values.value_bytes = bytes.min(256 << 20);
        self
    }

    /// The size of the arguments of a call to the server: 4 KiB. A function's `max_size` replaces it.
    ///
    /// Past it, your own call is not sent, and is reported. A client is closed as soon as the length arrives.
    pub fn server_call_bytes(mut self, bytes: usize) -> Self {
        self.values.server_call_bytes = bytes;
        self
    }

    /// The levels of nesting in a value: 64, since each takes stack while it is decoded.
    ///
    /// A deeper value is not sent, or is dropped on arrival. Either is reported.
    pub fn nesting(mut self, levels: u32) -> Self {
        self.values.depth = levels;
        self
    }

    /// The size of a login: 4 KiB. A client with a larger one is closed.
    pub fn login_bytes(self, login_bytes: usize) -> Self {
        Self { login_bytes, ..self }
    }

    /// The calls that the server runs for one client in a second: 4,000, which is four in each frame of the fastest
    /// game. A second's worth may come at once.
    ///
    /// Past it, reliable calls wait, and others are dropped and reported. The two kinds are counted apart, and each has
    /// the whole rate. A client's other messages, such as spectators' chat, count as reliable calls.
    ///
    /// A function's own `rate` delays only that function. Its calls keep their order among themselves, and run no sooner
    /// than the reliable calls before them; later calls of other functions pass those that wait.
    pub fn calls_per_second(self, calls_per_second: u32) -> Self {
        Self { calls_per_second, ..self }
    }

    /// Likewise for their arguments: 32 KiB a second, so that one client's chat, echoed to all, cannot use up the others'
    /// budgets. A call counts for its size, or for 1/256 of its decoded memory if that is more.
    pub fn call_bytes_per_second(self, call_bytes_per_second: u32) -> Self {
        Self { call_bytes_per_second, ..self }
    }

    /// The reliable calls of one client that may wait on the server for any rate: 1 MiB. Past it, the client is closed.
    pub fn waiting_call_bytes(self, waiting_call_bytes: usize) -> Self {
        Self { waiting_call_bytes, ..self }
    }

    /// The reliable data that may wait for one connection's acknowledgement: 8 MiB. It also bounds one actor's state.
    ///
    /// Past it, the connection is closed. A client that stops acknowledging can make the server hold a few times this, so
    /// lower it or [`connections`](Self::connections) if a thousand of those would be too much.
    pub fn reliable_bytes(self, reliable_bytes: usize) -> Self {
        Self { reliable_bytes, ..self }
    }

    /// The admitted connections of a server: 1,024, and at most 16,384. Further clients are refused.
    ///
    /// As many again, and 64 at least, may be joining. Beyond that, the oldest from the address with the most makes way.
    pub fn connections(self, connections: usize) -> Self {
        Self { connections: connections.min(1 << 14), ..self }
    }

    /// The admitted connections from one address: 128, so that a LAN party behind one router fits, and one machine cannot
    /// fill the server. Further clients are refused. As many again, and 64 at least, may be joining.
    ///
    /// An IPv6 /64 is one address. A transport that has no addresses has no such limit. Raise it behind a proxy, and for a
    /// load test from one machine.
    pub fn connections_per_address(self, connections_per_address: usize) -> Self {
        Self { connections_per_address, ..self }
    }

    /// The actors that one connection may have: 1,048,576. A server keeps further ones waiting until there is room, and a
    /// client leaves a server that sends more.
    pub fn channels(self, channels: u32) -> Self {
        Self { channels: channels.min(1 << 28), ..self }
    }

    /// The memory that the actors of a server or a demo may take in a client's world, temporary and torn-off copies
    /// included: 1 GiB. It is an estimate, and the value that passes it is decoded first.
    ///
    /// Past it, the client leaves, or the demo gives an error. Lower it for strangers' servers and demos.
    pub fn world_bytes(self, world_bytes: usize) -> Self {
        Self { world_bytes, ..self }
    }

    /// How long a peer may go unheard before it times out: 10 s. A machine's own stall does not count, and a server does
    /// not expect to hear from a client that is loading a map. A browser speaks for a hidden tab within 2.5 s.
    pub fn silence(self, silence: Duration) -> Self {
        Self { silence, ..self }
    }

    /// The time that a client has to be admitted, loading its first map included: 30 s. Past it, it times out.
    pub fn handshake(self, handshake: Duration) -> Self {
        Self { handshake, ..self }
    }

    /// The time that a client has to load each map after travel: 60 s, or [`handshake`](Self::handshake) if that is
    /// longer. Past it, the client is closed. It starts afresh when a hidden tab is shown again.
    ///
    /// Meanwhile the server runs only its calls on its controllers, and its reliable calls on its `persistent` actors.
    pub fn loading(self, loading: Duration) -> Self {
        Self { loading: Some(loading), ..self }
    }

    pub(crate) fn loading_time(&self) -> Duration {
        self.loading.unwrap_or(self.handshake.max(Duration::from_secs(60)))
    }
}
