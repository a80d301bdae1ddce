//! Figures about a connection.

use std::time::Duration;

/// How one connection is doing, as this side sees it. It is always kept: ask [`Server::stats`](crate::Server::stats) or
/// [`Client::stats`](crate::Client::stats).
///
/// ```
/// use replicate_runtime::sim::{Link, Sim};
/// use std::time::Duration;
///
/// let mut sim = Sim::new(replicate_runtime::Classes::new(), 1);
/// let ann = sim.join(Link::perfect().latency(Duration::from_millis(50)));
/// let ping = sim.server_endpoint().stats(ann).unwrap().round_trip;
/// assert!((100..200).contains(&ping.as_millis()));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConnectionStats {
    /// The smoothed round trip. It includes each side's wait for its next tick.
    pub round_trip: Duration,
    /// The share of recent packets sent that were lost, from 0 to 1.
    pub loss: f32,
    /// The bytes a second that may be sent now. It is below the configured budget while the link is congested.
    pub budget: u32,
    /// Whether the last tick had more to send than the budget allowed.
    pub is_saturated: bool,
    /// All bytes sent, without the transport's own.
    pub bytes_sent: u64,
    /// All bytes received, likewise.
    pub bytes_received: u64,
    /// All packets sent.
    pub packets_sent: u64,
    /// The reliable data that is queued or in flight.
    pub unacknowledged_bytes: usize,
    /// The actors that have a channel, or wait for one.
    pub channels: usize,
}
