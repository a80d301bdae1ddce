//! What one peer may make the transport read, and keep for the game.

use std::time::{Duration, Instant};

use super::queues::{Event, Inbox, MESSAGE_OVERHEAD};
use crate::transport::{MAX_PACKET_BYTES, PeerId};

pub(super) const METER_PERIOD: Duration = Duration::from_millis(250);
/// Handling a message costs about as much as this many of its bytes.
const MESSAGE_COST: usize = 256;

pub(super) struct Intake {
    /// The inbox's round, and how much of the inbox this peer has filled in it.
    share: (u64, usize),
    /// When the metering period began, and how much has been read in it.
    meter: (Instant, usize),
}

impl Intake {
    pub fn new(now: Instant) -> Self {
        Self { share: (0, 0), meter: (now, 0) }
    }

    /// Counts a message, and gives what this period's have come to.
    pub fn meter(&mut self, size: usize, now: Instant) -> usize {
        if now - self.meter.0 >= METER_PERIOD {
            self.meter = (now, 0);
        }
        self.meter.1 = self.meter.1.saturating_add(size + MESSAGE_COST);
        self.meter.1
    }

    /// Gives the game a packet, unless the peer has filled its `room` in the inbox.
    pub fn deliver(&mut self, inbox: &mut Inbox, peer: PeerId, packet: &[u8], room: usize) {
        if self.share.0 != inbox.round {
            self.share = (inbox.round, 0);
        }
        let filled = self.share.1 + packet.len() + MESSAGE_OVERHEAD;
        if packet.len() <= MAX_PACKET_BYTES && filled <= room {
            self.share.1 = filled;
            inbox.events.push(peer, Event::Packet, packet);
        }
    }
}
