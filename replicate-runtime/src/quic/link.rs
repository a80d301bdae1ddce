//! One QUIC connection, from its handshake to its farewell.

use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{Connection, ConnectionError, ConnectionEvent, Transmit, TransportErrorCode, VarInt};

use super::error::printable;
use super::mailbox::{Batch, Inbox, Report};
use super::socket::Outlet;
use super::tuning::Tuning;
use crate::transport::{MAX_FAREWELL_BYTES, MAX_PACKET_BYTES, PeerId};

/// QUIC application error codes. With the first, the reason is a farewell; with the second, text.
const FAREWELL: VarInt = VarInt::from_u32(0);
const TURNED_AWAY: VarInt = VarInt::from_u32(1);

/// How long queued packets may delay a close, which discards them.
const DRAIN_TIME: Duration = Duration::from_millis(200);

/// QUIC repeats a close only when prompted, and by then the program may be gone. So it is repeated after these gaps.
const FAREWELL_GAPS: [Duration; 2] = [Duration::from_millis(15), Duration::from_millis(30)];

/// How long a closed connection may go on answering with its farewell.
const LINGER_TIME: Duration = Duration::from_secs(2);

/// A server reads this many receive buffers a second from one client, and drops the rest before decrypting it.
const BUFFERS_PER_SECOND: usize = 32;
const METER_PERIODS_PER_SECOND: u32 = 4;

/// Handling a datagram costs about as much as this many of its bytes.
const DATAGRAM_COST: usize = 256;

pub(super) struct Link {
    pub quic: Connection,
    pub phase: Phase,
    tuning: Tuning,
    /// The inbox's round, and how much of the inbox this peer has filled in it.
    share: (u64, usize),
    /// When the metering period began, and how much has been read in it.
    meter: (Instant, usize),
}

pub(super) enum Phase {
    Handshake {
        deadline: Instant,
    },
    Open(PeerId),
    /// Closed by the game, with packets still to send.
    Draining {
        farewell: Bytes,
        deadline: Instant,
    },
    /// The close is yet to be written.
    Closing {
        deadline: Instant,
    },
    Repeating {
        close: Box<(Transmit, Vec<u8>)>,
        repeats: usize,
        next: Instant,
    },
    Lingering {
        deadline: Instant,
    },
    /// To be forgotten after its next transmit.
    Over,
}

impl Link {
    pub fn new(quic: Connection, tuning: Tuning, now: Instant) -> Self {
        let phase = Phase::Handshake { deadline: now + tuning.handshake_timeout };
        Self { quic, phase, tuning, share: (0, 0), meter: (now, 0) }
    }

    pub fn receive(&mut self, event: ConnectionEvent, size: usize, now: Instant) {
        if now - self.meter.0 >= Duration::from_secs(1) / METER_PERIODS_PER_SECOND {
            self.meter = (now, 0);
        }
        self.meter.1 = self.meter.1.saturating_add(size + DATAGRAM_COST);
        let buffer = self.tuning.receive_buffer();
        let allowance = match self.phase {
            _ if self.quic.side().is_client() => usize::MAX,
            Phase::Open(_) => buffer.saturating_mul(BUFFERS_PER_SECOND / METER_PERIODS_PER_SECOND as usize),
            _ => 16 * 1024,
        };
        if self.meter.1 <= allowance {
            self.quic.handle_event(event);
        }
    }

    pub fn carries_full_packets(&mut self) -> bool {
        self.quic.datagrams().max_size().is_some_and(|size| size >= MAX_PACKET_BYTES)
    }

    pub fn has_room_for(&mut self, packet: &[u8]) -> bool {
        self.quic.datagrams().send_buffer_space() >= packet.len()
    }

    /// A full queue loses its oldest packets, which are the stalest.
    pub fn queue(&mut self, packet: &[u8]) {
        let _ = self.quic.datagrams().send(Bytes::copy_from_slice(packet), true);
    }

    /// Moves what has arrived to the inbox, up to this peer's share of it.
    pub fn deliver(&mut self, inbox: &mut Inbox) {
        let Phase::Open(peer) = self.phase else { return };
        if self.share.0 != inbox.round {
            self.share = (inbox.round, 0);
        }
        while let Some(packet) = self.quic.datagrams().recv() {
            let filled = self.share.1 + packet.len() + Batch::<Report>::OVERHEAD;
            if packet.len() <= MAX_PACKET_BYTES && filled <= self.tuning.receive_buffer() {
                self.share.1 = filled;
                inbox.reports.push(peer, Report::Packet, &packet);
            }
        }
    }

    pub fn close(&mut self, farewell: &[u8], now: Instant) {
        self.phase = Phase::Draining { farewell: Bytes::copy_from_slice(farewell), deadline: now + DRAIN_TIME };
    }

    /// Ends a connection that the game never heard of.
    pub fn turn_away(&mut self, reason: &'static str, now: Instant) {
        self.quic.close(now, TURNED_AWAY, Bytes::from_static(reason.as_bytes()));
        self.phase = Phase::Over;
    }

    pub fn owes_farewell(&self) -> bool {
        matches!(self.phase, Phase::Draining { .. } | Phase::Closing { .. } | Phase::Repeating { .. })
    }

    /// Sends all that can go now, and takes a close as far as is due.
    pub async fn transmit(&mut self, outlet: &Outlet, buffer: &mut Vec<u8>, now: Instant) {
        self.send_ready(outlet, buffer, now).await;
        match &mut self.phase {
            Phase::Draining { farewell, deadline } => {
                // An empty queue reports its size less one entry's bookkeeping, which is a `Bytes`.
                let space = self.quic.datagrams().send_buffer_space();
                if space + size_of::<Bytes>() >= self.tuning.send_buffer() || now >= *deadline {
                    self.quic.close(now, FAREWELL, farewell.clone());
                    self.phase = Phase::Closing { deadline: now + DRAIN_TIME };
                    self.send_ready(outlet, buffer, now).await;
                }
            }
            Phase::Repeating { close, repeats, next } if now >= *next => {
                outlet.send(&close.0, &close.1).await;
                *repeats += 1;
                match FAREWELL_GAPS.get(*repeats) {
                    Some(&gap) => *next = now + gap,
                    None => self.phase = Phase::Lingering { deadline: now + LINGER_TIME },
                }
            }
            Phase::Closing { deadline } | Phase::Lingering { deadline } if now >= *deadline => self.phase = Phase::Over,
            _ => {}
        }
    }

    async fn send_ready(&mut self, outlet: &Outlet, buffer: &mut Vec<u8>, now: Instant) {
        loop {
            buffer.clear();
            let Some(transmit) = self.quic.poll_transmit(now, outlet.max_segments(), buffer) else { return };
            outlet.send(&transmit, buffer).await;
            if let Phase::Closing { .. } = self.phase {
                let close = Box::new((transmit, buffer.clone()));
                self.phase = Phase::Repeating { close, repeats: 0, next: now + FAREWELL_GAPS[0] };
            }
        }
    }

    /// When it next needs attention, if nothing arrives.
    pub fn due(&mut self) -> Option<Instant> {
        let own = match self.phase {
            Phase::Handshake { deadline }
            | Phase::Draining { deadline, .. }
            | Phase::Closing { deadline }
            | Phase::Repeating { next: deadline, .. }
            | Phase::Lingering { deadline } => Some(deadline),
            Phase::Open(_) | Phase::Over => None,
        };
        own.into_iter().chain(self.quic.poll_timeout()).min()
    }
}

/// Tells the game how an open connection ended.
pub(super) fn report_ending(peer: PeerId, error: &ConnectionError, reports: &mut Batch<Report>) {
    match error {
        ConnectionError::ApplicationClosed(close) if close.error_code == FAREWELL => {
            reports.push(peer, Report::Closed, &close.reason[..close.reason.len().min(MAX_FAREWELL_BYTES)]);
        }
        // This is how a close looks when its sender was not yet sure that the handshake had finished.
        ConnectionError::ConnectionClosed(close) if close.error_code == TransportErrorCode::APPLICATION_ERROR => {
            reports.push(peer, Report::Closed, &[]);
        }
        ConnectionError::TimedOut => reports.push(peer, Report::TimedOut, &[]),
        ConnectionError::Reset => reports.push(peer, Report::Failed, b"the other side no longer knows this connection"),
        other => reports.push(peer, Report::Failed, printable(other).as_bytes()),
    }
}
