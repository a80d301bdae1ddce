//! Simulated links on their own, for machines that a [`Sim`](super::Sim) does not run.

use std::time::Duration;

use replicate_core::__private::engine::MAX_TICK;

use super::Link;
use super::network::Shared;
use crate::transport::Transport;

/// The links between one server and its clients, in virtual time. You make the machines and tick them, so several of
/// these can join up any arrangement, such as a server, a relay and its spectators.
#[derive(Debug)]
pub struct Network {
    wires: Shared,
    seed: u64,
}

impl Network {
    /// A network, and the transport for its server.
    pub fn new(seed: u64) -> (Self, impl Transport) {
        let wires = Shared::default();
        let server_end = wires.server_end();
        (Self { wires, seed }, server_end)
    }

    /// The transport for one more client.
    pub fn connect(&self, link: Link) -> impl Transport + use<> {
        self.wires.connect(link, self.seed).1
    }

    /// Lets time pass on every link. Call it before each round of ticks.
    pub fn advance(&self, dt: Duration) {
        self.wires.lock().now += dt.min(MAX_TICK);
    }
}
