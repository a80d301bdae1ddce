//! Tells the meter whose packet is being read, so that it and its calls count as that peer's.

use crate::traffic::Meter;
use crate::transport::{PeerId, Transport, TransportEvent};

/// It goes round a transport that has been configured.
pub struct Charged {
    transport: Box<dyn Transport>,
    meter: Meter,
}

impl Charged {
    pub fn new(transport: Box<dyn Transport>, meter: Meter) -> Self {
        Self { transport, meter }
    }
}

impl Transport for Charged {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        let event = self.transport.poll();
        self.meter.charge(if let Some(TransportEvent::Packet(peer, _)) = event { Some(peer) } else { None });
        event
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        self.transport.send(peer, packet);
    }

    fn flush(&mut self) {
        self.transport.flush();
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.transport.close(peer, farewell);
    }

    fn wait_for_farewells(&mut self) {
        self.transport.wait_for_farewells();
    }
}
