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

/// Sizes, rates and timeouts. Past one, the sender gets an error at once, or the peer is closed with a reason.
///
/// Give the server and its clients the same limits: each side checks what it sends and what it receives by its own.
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
    /// The size of a field's value, or of the arguments of a call to a client: 1 MiB, and at most 256 MiB.
    /// A collection's elements count as a byte each at least. Decoded, a value may take 256 times this in memory.
    pub fn value_bytes(mut self, bytes: usize) -> Self {
        self.values.value_bytes = bytes.min(256 << 20);
        self
    }

    /// The size of the arguments of a call to the server: 4 KiB. `max_size` sets one function's.
    pub fn server_call_bytes(mut self, bytes: usize) -> Self {
        self.values.server_call_bytes = bytes;
        self
    }

    /// The levels of nesting in a value: 64. Each level takes stack while it is decoded.
    pub fn nesting(mut self, levels: u32) -> Self {
        self.values.depth = levels;
        self
    }

    /// The size of a login payload: 4 KiB.
    pub fn login_bytes(self, login_bytes: usize) -> Self {
        Self { login_bytes, ..self }
    }

    /// The calls that the server runs for one connection in a second: 4,000, with a second's burst. Over that, reliable
    /// calls wait and others are dropped. `rate` sets a lower one for a function.
    pub fn calls_per_second(self, calls_per_second: u32) -> Self {
        Self { calls_per_second, ..self }
    }

    /// Likewise for their arguments: 32 KiB a second, so that one client's chat, echoed to all, cannot drown the rest.
    pub fn call_bytes_per_second(self, call_bytes_per_second: u32) -> Self {
        Self { call_bytes_per_second, ..self }
    }

    /// The reliable calls of one connection that may wait for their turn on the server: 1 MiB.
    pub fn waiting_call_bytes(self, waiting_call_bytes: usize) -> Self {
        Self { waiting_call_bytes, ..self }
    }

    /// The reliable data that may wait for one connection's acknowledgement: 8 MiB. It also bounds one actor's state.
    pub fn reliable_bytes(self, reliable_bytes: usize) -> Self {
        Self { reliable_bytes, ..self }
    }

    /// The admitted connections of a server: 1,024, and at most 16,384. As many again may be in their handshake.
    pub fn connections(self, connections: usize) -> Self {
        Self { connections: connections.min(1 << 14), ..self }
    }

    /// The admitted connections from one address: 128.
    pub fn connections_per_address(self, connections_per_address: usize) -> Self {
        Self { connections_per_address, ..self }
    }

    /// The actors that one connection may have channels for: 1,048,576. Further ones wait until there is room.
    pub fn channels(self, channels: u32) -> Self {
        Self { channels: channels.min(1 << 28), ..self }
    }

    /// The memory that the actors of a server or a demo may take in a client's world, temporary and torn-off copies
    /// included: 1 GiB. It is an estimate, and the value that passes it is decoded first.
    pub fn world_bytes(self, world_bytes: usize) -> Self {
        Self { world_bytes, ..self }
    }

    /// The silence that ends a connection: 10 s. The transport may have a timeout of its own.
    pub fn silence(self, silence: Duration) -> Self {
        Self { silence, ..self }
    }

    /// The time that a client has to be admitted, loading its first map included: 30 s.
    pub fn handshake(self, handshake: Duration) -> Self {
        Self { handshake, ..self }
    }

    /// The time that a client has to load a map after travel: 60 s, or `handshake` if that is longer.
    pub fn loading(self, loading: Duration) -> Self {
        Self { loading: Some(loading), ..self }
    }

    pub(crate) fn loading_time(&self) -> Duration {
        self.loading.unwrap_or(self.handshake.max(Duration::from_secs(60)))
    }
}
