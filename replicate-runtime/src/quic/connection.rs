//! One QUIC connection, from its handshake to its close.

use std::mem;
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{ConnectionError, ConnectionEvent, ConnectionHandle, Endpoint, Transmit, TransportErrorCode, VarInt};

use super::address::canonical;
use super::error::printable;
use super::queues::{Event, Inbox, MESSAGE_OVERHEAD, Queues};
use super::socket::SendHalf;
use super::tuning::Tuning;
use crate::transport::{MAX_FAREWELL_BYTES, MAX_PACKET_BYTES, PeerId};

/// QUIC application error codes. With the first, the reason is a farewell; with the second, text.
const FAREWELL: VarInt = VarInt::from_u32(0);
const REJECTED: VarInt = VarInt::from_u32(1);

/// QUIC repeats a close only when prompted, and by then the program may be gone. So it is repeated after the first two
/// of these waits. During the last, the connection still answers with it.
const CLOSE_WAITS: [Duration; 3] = [Duration::from_millis(15), Duration::from_millis(30), Duration::from_secs(2)];

/// In each such period a server reads so many receive buffers from one client, and drops the rest before decrypting it.
const METER_PERIOD: Duration = Duration::from_millis(250);
const BUFFERS_PER_PERIOD: usize = 8;
/// Handling a datagram costs about as much as this many of its bytes.
const DATAGRAM_COST: usize = 256;
/// What may wait for a client's next frame, however long that takes and whatever the server's budget.
const CLIENT_RECEIVE_BUFFER: usize = 8 << 20;

pub(super) struct Connection {
    handle: ConnectionHandle,
    quic: quinn_proto::Connection,
    phase: Phase,
    /// When the phase has its next step.
    wake_at: Instant,
    /// How many frames had arrived at the last check for silence, and when that number last grew.
    heard: (u64, Instant),
    /// The inbox's round, and how much of the inbox this peer has filled in it.
    share: (u64, usize),
    /// When the metering period began, and how much has been read in it.
    meter: (Instant, usize),
}

enum Phase {
    Handshake,
    Open(PeerId),
    /// Closed by the game. The farewell follows its queued packets.
    Closing(Bytes),
    /// The packet that closed it, and which of the waits it is in.
    Closed(Box<(Transmit, Vec<u8>)>, usize),
    /// To be forgotten after its next transmit.
    Over,
}

/// What the driver has to act on.
pub(super) enum Change {
    Established,
    HandshakeFailed(ConnectionError),
    /// The game has been told.
    Lost(PeerId),
}

impl Connection {
    pub fn new(handle: ConnectionHandle, quic: quinn_proto::Connection, tuning: &Tuning, now: Instant) -> Self {
        let wake_at = now + tuning.handshake_timeout;
        Self { handle, quic, phase: Phase::Handshake, wake_at, heard: (0, now), share: (0, 0), meter: (now, 0) }
    }

    pub fn handle(&self) -> ConnectionHandle {
        self.handle
    }

    pub fn is_handshaking(&self) -> bool {
        matches!(self.phase, Phase::Handshake)
    }

    pub fn owes_farewell(&self) -> bool {
        matches!(self.phase, Phase::Closing(_) | Phase::Closed(_, ..2))
    }

    pub fn is_over(&self) -> bool {
        matches!(self.phase, Phase::Over) || self.quic.is_drained()
    }

    /// When it next needs attention, if nothing arrives.
    pub fn due(&mut self) -> Instant {
        self.quic.poll_timeout().map_or(self.wake_at, |timeout| timeout.min(self.wake_at))
    }

    pub fn receive(&mut self, event: ConnectionEvent, size: usize, tuning: &Tuning, now: Instant) {
        if now - self.meter.0 >= METER_PERIOD {
            self.meter = (now, 0);
        }
        self.meter.1 = self.meter.1.saturating_add(size + DATAGRAM_COST);
        let allowance = match self.phase {
            _ if self.quic.side().is_client() => usize::MAX,
            Phase::Open(_) => tuning.receive_buffer().saturating_mul(BUFFERS_PER_PERIOD),
            _ => 16 << 10,
        };
        if self.meter.1 <= allowance {
            self.quic.handle_event(event);
        }
    }

    /// Runs its timers and passes on what has arrived, up to the next change.
    pub fn poll(&mut self, endpoint: &mut Endpoint, queues: &Queues, tuning: &Tuning, now: Instant) -> Option<Change> {
        if self.quic.poll_timeout().is_some_and(|timeout| timeout <= now) {
            self.quic.handle_timeout(now);
        }
        // quinn frees the handle as soon as it hears that a connection has drained; the driver tells it, just once.
        while let Some(event) = self.quic.poll_endpoint_events() {
            if !event.is_drained()
                && let Some(answer) = endpoint.handle_event(self.handle, event)
            {
                self.quic.handle_event(answer);
            }
        }
        while let Some(event) = self.quic.poll() {
            match event {
                quinn_proto::Event::Connected if self.is_handshaking() => return Some(Change::Established),
                quinn_proto::Event::DatagramReceived => self.deliver(&mut queues.inbox(), tuning),
                quinn_proto::Event::ConnectionLost { reason } => return self.lose(reason, queues, tuning),
                _ => {}
            }
        }
        let has_timed_out = now >= self.wake_at
            && match self.phase {
                Phase::Handshake => true,
                Phase::Open(_) => self.check_silence(tuning.idle_timeout, now),
                _ => false,
            };
        has_timed_out.then(|| self.lose(ConnectionError::TimedOut, queues, tuning)).flatten()
    }

    /// Pings a quiet peer, which also keeps a router's mapping open. Returns whether it has been silent for too long.
    fn check_silence(&mut self, timeout: Duration, now: Instant) -> bool {
        // Only frames that were decrypted are counted.
        let frames = self.quic.stats().frame_rx;
        let frames = frames.acks + frames.ping + frames.datagram;
        if frames > self.heard.0 {
            self.heard = (frames, now);
        } else {
            self.quic.ping();
        }
        self.wake_at = now + (timeout / 4).clamp(Duration::from_millis(25), Duration::from_millis(500));
        now - self.heard.1 > timeout
    }

    /// Gives an established connection to the game, unless it is of no use.
    pub fn open(&mut self, peer: PeerId, queues: &Queues, tuning: &Tuning, now: Instant) -> bool {
        if self.quic.datagrams().max_size().is_none_or(|size| size < MAX_PACKET_BYTES) {
            self.reject("QUIC datagrams of 1,150 bytes are required", now);
            return false;
        }
        (self.phase, self.wake_at, self.heard.1) = (Phase::Open(peer), now, now);
        let mut inbox = queues.inbox();
        inbox.events.push(peer, Event::Connected(canonical(self.quic.remote_address())), &[]);
        self.deliver(&mut inbox, tuning);
        true
    }

    /// Moves what has arrived to the inbox, up to this peer's share of it.
    fn deliver(&mut self, inbox: &mut Inbox, tuning: &Tuning) {
        let Phase::Open(peer) = self.phase else { return };
        if self.share.0 != inbox.round {
            self.share = (inbox.round, 0);
        }
        let room = tuning.receive_buffer().max(if self.quic.side().is_client() { CLIENT_RECEIVE_BUFFER } else { 0 });
        while let Some(packet) = self.quic.datagrams().recv() {
            let filled = self.share.1 + packet.len() + MESSAGE_OVERHEAD;
            if packet.len() <= MAX_PACKET_BYTES && filled <= room {
                self.share.1 = filled;
                inbox.events.push(peer, Event::Packet, &packet);
            }
        }
    }

    /// Ends it, and tells the game how if the game has it.
    pub fn lose(&mut self, error: ConnectionError, queues: &Queues, tuning: &Tuning) -> Option<Change> {
        let mut inbox = queues.inbox();
        self.deliver(&mut inbox, tuning);
        let peer = match mem::replace(&mut self.phase, Phase::Over) {
            Phase::Open(peer) => peer,
            Phase::Handshake => return Some(Change::HandshakeFailed(error)),
            _ => return None,
        };
        let mut report = |event, bytes: &[u8]| inbox.events.push(peer, event, bytes);
        match error {
            ConnectionError::ApplicationClosed(close) if close.error_code == FAREWELL => {
                report(Event::Closed, &close.reason[..close.reason.len().min(MAX_FAREWELL_BYTES)]);
            }
            // This is how a close looks when its sender was not yet sure that the handshake had finished.
            ConnectionError::ConnectionClosed(close) if close.error_code == TransportErrorCode::APPLICATION_ERROR => {
                report(Event::Closed, &[]);
            }
            ConnectionError::TimedOut => report(Event::TimedOut, &[]),
            ConnectionError::Reset => {
                report(Event::Failed, b"the other side no longer knows this connection, and may have restarted");
            }
            other => report(Event::Failed, printable(other).as_bytes()),
        }
        Some(Change::Lost(peer))
    }

    pub fn close(&mut self, farewell: &[u8]) {
        self.phase = Phase::Closing(Bytes::copy_from_slice(farewell));
    }

    /// Ends a connection that the game never heard of.
    pub fn reject(&mut self, reason: &'static str, now: Instant) {
        self.quic.close(now, REJECTED, Bytes::from_static(reason.as_bytes()));
        self.phase = Phase::Over;
    }

    /// Queues a packet. If the queue is full and cannot be sent, it loses its oldest, which are the stalest.
    pub async fn send(&mut self, packet: &[u8], socket: &SendHalf, buffer: &mut Vec<u8>) {
        if self.quic.datagrams().send_buffer_space() < packet.len() {
            self.send_queued(socket, buffer, Instant::now()).await;
        }
        let _ = self.quic.datagrams().send(Bytes::copy_from_slice(packet), true);
    }

    /// Sends all that can go now, and takes a close as far as is due.
    pub async fn transmit(&mut self, socket: &SendHalf, buffer: &mut Vec<u8>, now: Instant) {
        self.send_queued(socket, buffer, now).await;
        match &mut self.phase {
            Phase::Closing(farewell) => {
                self.quic.close(now, FAREWELL, farewell.clone());
                buffer.clear();
                let Some(close) = self.quic.poll_transmit(now, socket.max_segments(), buffer) else {
                    return self.phase = Phase::Over;
                };
                socket.send(&close, buffer).await;
                (self.phase, self.wake_at) =
                    (Phase::Closed(Box::new((close, buffer.clone())), 0), now + CLOSE_WAITS[0]);
                self.send_queued(socket, buffer, now).await;
            }
            Phase::Closed(close, wait @ ..2) if now >= self.wake_at => {
                socket.send(&close.0, &close.1).await;
                *wait += 1;
                self.wake_at = now + CLOSE_WAITS[*wait];
            }
            Phase::Closed(..) if now >= self.wake_at => self.phase = Phase::Over,
            _ => {}
        }
    }

    async fn send_queued(&mut self, socket: &SendHalf, buffer: &mut Vec<u8>, now: Instant) {
        loop {
            buffer.clear();
            let Some(transmit) = self.quic.poll_transmit(now, socket.max_segments(), buffer) else { return };
            socket.send(&transmit, buffer).await;
        }
    }
}
