//! What the gateway borrows from its server.

use std::time::Duration;

use replicate_core::World;

use crate::server::connection::Connections;
use crate::traffic::Meter;

/// The parts of a server that one stage of its tick works on.
pub struct Scope<'a> {
    pub world: &'a mut World,
    pub connections: &'a mut Connections,
    pub meter: &'a Meter,
    pub now: Duration,
}
