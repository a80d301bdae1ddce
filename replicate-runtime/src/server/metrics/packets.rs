//! Counts packets where they meet the transport, so that handshakes and connections that have ended are included.

use std::mem;

use metrics::{Counter, Unit};

use super::series::ServerLabel;
use crate::ServerConfig;
use crate::transport::{PeerId, Transport, TransportEvent, TransportSettings};

/// The transport as it is, unless the server publishes metrics.
pub fn count_packets(config: &ServerConfig, transport: Box<dyn Transport>) -> Box<dyn Transport> {
    let Some(server) = config.metrics.as_deref().map(ServerLabel::new) else { return transport };
    let sent = Flow::new(
        server.counter("replicate_sent_packets_total", &[], Unit::Count, "Packets sent to clients."),
        server.counter("replicate_sent_bytes_total", &[], Unit::Bytes, "Bytes sent, without the transport's own."),
    );
    let received = Flow::new(
        server.counter("replicate_received_packets_total", &[], Unit::Count, "Packets received from clients."),
        server.counter(
            "replicate_received_bytes_total",
            &[],
            Unit::Bytes,
            "Bytes received, without the transport's own.",
        ),
    );
    Box::new(Counted { transport, sent, received })
}

/// The packets of one direction. The recorder hears of them once a tick.
struct Flow {
    packets: u64,
    bytes: u64,
    packets_total: Counter,
    bytes_total: Counter,
}

impl Flow {
    fn new(packets_total: Counter, bytes_total: Counter) -> Self {
        Self { packets: 0, bytes: 0, packets_total, bytes_total }
    }

    fn count(&mut self, packet: &[u8]) {
        self.packets += 1;
        self.bytes += packet.len() as u64;
    }

    fn publish(&mut self) {
        self.packets_total.increment(mem::take(&mut self.packets));
        self.bytes_total.increment(mem::take(&mut self.bytes));
    }
}

struct Counted {
    transport: Box<dyn Transport>,
    sent: Flow,
    received: Flow,
}

impl Transport for Counted {
    fn configure(&mut self, settings: TransportSettings) {
        self.transport.configure(settings);
    }

    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        let event = self.transport.poll();
        if let Some(TransportEvent::Packet(_, packet)) = event {
            self.received.count(packet);
        }
        event
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        self.sent.count(packet);
        self.transport.send(peer, packet);
    }

    fn flush(&mut self) {
        self.transport.flush();
        self.sent.publish();
        self.received.publish();
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.transport.close(peer, farewell);
    }

    fn wait_for_farewells(&mut self) {
        self.transport.wait_for_farewells();
    }
}
