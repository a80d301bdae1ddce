//! One QUIC connection, from its handshake to its close.

use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::crypto::rustls::HandshakeData;
use quinn_proto::{
    ApplicationClose, ConnectionError, ConnectionEvent, ConnectionHandle, Endpoint, Transmit, TransportErrorCode,
    VarInt,
};

use super::error::printable;
use super::guest::{Guest, Progress, Session};
use super::intake::Intake;
use super::queues::{Event, Inbox, Queues};
use super::socket::Socket;
use super::tuning::Tuning;
use crate::transport::{MAX_FAREWELL_BYTES, MAX_PACKET_BYTES, PeerId};

/// QUIC application error codes. With the first, the reason is a farewell; with the second, text.
const FAREWELL: VarInt = VarInt::from_u32(0);
const REJECTED: VarInt = VarInt::from_u32(1);

/// QUIC repeats a close only when prompted, and by then the program may be gone. So it is repeated after the first two
/// of these waits. During the last, the connection still answers with it.
const CLOSE_WAITS: [Duration; 3] = [Duration::from_millis(15), Duration::from_millis(30), Duration::from_secs(2)];

/// The least time between repeats of a client's [`LastFlight`].
const FLIGHT_WAIT: Duration = Duration::from_millis(250);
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
    intake: Intake,
    /// Since it last transmitted: whether the game has been given a packet, and whether anything has come up that cannot wait.
    has_delivered: bool,
    is_urgent: bool,
    last_flight: LastFlight,
    /// If its client speaks a guest's protocol.
    session: Option<Box<dyn Session>>,
}

/// Datagrams that have been sent, with their bytes. A peer that has had them ignores a repeat.
type Repeatable = (Transmit, Vec<u8>);

/// The end of a client's handshake. A server that is swamped by joins answers late and then loses some, and after a late answer
/// QUIC would wait to repeat it until that server has given up.
enum LastFlight {
    Unsent,
    /// With when it last went.
    Sent(Box<Repeatable>, Instant),
    Confirmed,
}

enum Phase {
    Handshake,
    Open(PeerId),
    /// Closed by the game. The farewell follows its queued packets.
    Closing(Bytes),
    /// The packet that closed it, and which of the waits it is in.
    Closed(Box<Repeatable>, usize),
    /// A guest's farewell is in a stream. The client closes the connection once it has read that.
    Parting {
        is_delivered: bool,
    },
    /// To be forgotten after its next transmit.
    Over,
}

/// What the driver has to act on.
pub(super) enum Change {
    /// The TLS handshake has finished.
    Secured,
    /// So has a guest's own.
    Established,
    HandshakeFailed(ConnectionError),
    /// The game has been told.
    Lost(PeerId),
}

impl Connection {
    pub fn new(handle: ConnectionHandle, quic: quinn_proto::Connection, tuning: &Tuning, now: Instant) -> Self {
        let wake_at = now + tuning.handshake_timeout;
        Self {
            handle,
            quic,
            phase: Phase::Handshake,
            wake_at,
            heard: (0, now),
            intake: Intake::new(now),
            has_delivered: false,
            is_urgent: false,
            last_flight: LastFlight::Confirmed,
            session: None,
        }
    }

    pub fn handle(&self) -> ConnectionHandle {
        self.handle
    }

    pub fn is_handshaking(&self) -> bool {
        matches!(self.phase, Phase::Handshake)
    }

    pub fn owes_farewell(&self) -> bool {
        matches!(self.phase, Phase::Closing(_) | Phase::Closed(_, ..2) | Phase::Parting { is_delivered: false })
    }

    pub fn is_over(&self) -> bool {
        matches!(self.phase, Phase::Over) || self.quic.is_drained()
    }

    /// When it next needs attention, if nothing arrives.
    pub fn due(&mut self) -> Instant {
        self.quic.poll_timeout().map_or(self.wake_at, |timeout| timeout.min(self.wake_at))
    }

    pub fn receive(&mut self, event: ConnectionEvent, size: usize, tuning: &Tuning, now: Instant) {
        let allowance = match self.phase {
            _ if self.quic.side().is_client() => usize::MAX,
            Phase::Open(_) => tuning.read_allowance(),
            _ => 16 << 10,
        };
        // The rest is dropped before it is decrypted.
        if self.intake.meter(size, now) <= allowance {
            self.quic.handle_event(event);
        }
    }

    /// Runs its timers and passes on what has arrived, up to the next change.
    pub fn poll(&mut self, endpoint: &mut Endpoint, queues: &Queues, tuning: &Tuning, now: Instant) -> Option<Change> {
        if self.quic.poll_timeout().is_some_and(|timeout| timeout <= now) {
            self.quic.handle_timeout(now);
            self.is_urgent = true;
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
                quinn_proto::Event::Connected if self.is_handshaking() => return Some(Change::Secured),
                quinn_proto::Event::Stream(event) => {
                    let progress = self.session.as_mut().and_then(|session| session.advance(&mut self.quic, event));
                    if let Some(change) = progress.and_then(|progress| self.follow(progress, queues, tuning, now)) {
                        return Some(change);
                    }
                }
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

    /// Leaves the rest of the handshake to the guest, if that is whom the client has asked for.
    pub fn host(&mut self, guest: &Arc<dyn Guest>) -> bool {
        let data = self.quic.crypto_session().handshake_data().and_then(|data| data.downcast::<HandshakeData>().ok());
        if data.is_some_and(|data| data.protocol.as_deref() == Some(guest.protocol())) {
            self.session = Some(guest.clone().greet(&mut self.quic));
        }
        self.session.is_some()
    }

    fn follow(&mut self, progress: Progress, queues: &Queues, tuning: &Tuning, now: Instant) -> Option<Change> {
        let (error_code, reason) = match progress {
            Progress::Ready => return self.is_handshaking().then_some(Change::Established),
            Progress::FarewellDelivered => {
                if let Phase::Parting { is_delivered } = &mut self.phase {
                    *is_delivered = true;
                }
                return None;
            }
            // Closing now could overtake the farewell inside the browser.
            Progress::Left(_) if matches!(self.phase, Phase::Parting { .. }) => {
                return self.follow(Progress::FarewellDelivered, queues, tuning, now);
            }
            Progress::Left(farewell) => (FAREWELL, farewell),
            Progress::Refused(reason) => (REJECTED, reason.into()),
        };
        let change = self.lose(
            ConnectionError::ApplicationClosed(ApplicationClose { error_code, reason: reason.clone() }),
            queues,
            tuning,
        );
        self.quic.close(now, error_code, reason);
        change
    }

    fn prefix(&self) -> &'static [u8] {
        self.session.as_ref().map_or(&[], |session| session.prefix())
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
            self.is_urgent = true;
        }
        self.wake_at = now + (timeout / 4).clamp(Duration::from_millis(25), Duration::from_millis(500));
        now - self.heard.1 > timeout
    }

    /// Gives an established connection to the game, unless it is of no use.
    pub fn open(&mut self, peer: PeerId, queues: &Queues, tuning: &Tuning, now: Instant) -> bool {
        let needed = self.prefix().len() + MAX_PACKET_BYTES;
        if self.quic.datagrams().max_size().is_none_or(|size| size < needed) {
            self.reject("QUIC datagrams of 1,150 bytes are required", now);
            return false;
        }
        (self.phase, self.wake_at, self.heard.1) = (Phase::Open(peer), now, now);
        self.is_urgent = true;
        if self.quic.side().is_client() {
            self.last_flight = LastFlight::Unsent;
        }
        queues.announce(peer, self.quic.remote_address());
        self.deliver(&mut queues.inbox(), tuning);
        true
    }

    /// Moves what has arrived to the inbox, up to this peer's share of it.
    fn deliver(&mut self, inbox: &mut Inbox, tuning: &Tuning) {
        let Phase::Open(peer) = self.phase else { return };
        let room = tuning.receive_buffer().max(if self.quic.side().is_client() { CLIENT_RECEIVE_BUFFER } else { 0 });
        while let Some(datagram) = self.quic.datagrams().recv() {
            if let Some(packet) = datagram.strip_prefix(self.prefix()) {
                self.intake.deliver(inbox, peer, packet, room);
                self.has_delivered = true;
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
    pub async fn send(&mut self, packet: &[u8], socket: &mut Socket, buffer: &mut Vec<u8>) {
        let datagram = Bytes::from([self.prefix(), packet].concat());
        if self.quic.datagrams().send_buffer_space() < datagram.len() {
            self.send_queued(socket, buffer, Instant::now()).await;
        }
        let _ = self.quic.datagrams().send(datagram, true);
        self.is_urgent = true;
    }

    /// Sends all that can go now, and takes a close as far as is due.
    pub async fn transmit(&mut self, socket: &mut Socket, buffer: &mut Vec<u8>, now: Instant) {
        // The game will answer, or else a timer runs out. Finding that there is nothing to send takes almost as long as sending.
        let can_wait = mem::take(&mut self.has_delivered) & !mem::take(&mut self.is_urgent);
        if can_wait && matches!(self.phase, Phase::Open(_)) {
            return;
        }
        self.send_last_flight(socket, buffer, now).await;
        self.send_queued(socket, buffer, now).await;
        match &mut self.phase {
            Phase::Closing(farewell) if let Some(session) = &mut self.session => {
                session.say_farewell(&mut self.quic, farewell);
                (self.phase, self.wake_at) = (Phase::Parting { is_delivered: false }, now + CLOSE_WAITS[2]);
                self.send_queued(socket, buffer, now).await;
            }
            Phase::Parting { .. } if now >= self.wake_at => {
                self.reject("the session has ended", now);
                // Were it forgotten now, the client's answer would get a reset, which can take the place of this reason.
                if let Some(close) = self.send_repeatable(socket, buffer, now).await {
                    (self.phase, self.wake_at) = (Phase::Closed(close, 2), now + CLOSE_WAITS[2]);
                }
            }
            Phase::Closing(farewell) => {
                self.quic.close(now, FAREWELL, farewell.clone());
                let Some(close) = self.send_repeatable(socket, buffer, now).await else {
                    return self.phase = Phase::Over;
                };
                (self.phase, self.wake_at) = (Phase::Closed(close, 0), now + CLOSE_WAITS[0]);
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

    async fn send_last_flight(&mut self, socket: &mut Socket, buffer: &mut Vec<u8>, now: Instant) {
        match &mut self.last_flight {
            LastFlight::Unsent => {
                let flight = self.send_repeatable(socket, buffer, now).await;
                self.last_flight = flight.map_or(LastFlight::Confirmed, |flight| LastFlight::Sent(flight, now));
            }
            LastFlight::Sent(..) if self.quic.stats().frame_rx.handshake_done > 0 => {
                self.last_flight = LastFlight::Confirmed
            }
            LastFlight::Sent(flight, sent_at) if now >= *sent_at + FLIGHT_WAIT => {
                socket.send(&flight.0, &flight.1).await;
                *sent_at = now;
            }
            LastFlight::Sent(..) | LastFlight::Confirmed => {}
        }
    }

    async fn send_repeatable(
        &mut self,
        socket: &mut Socket,
        buffer: &mut Vec<u8>,
        now: Instant,
    ) -> Option<Box<Repeatable>> {
        buffer.clear();
        let transmit = self.quic.poll_transmit(now, socket.max_segments(), buffer)?;
        socket.send(&transmit, buffer).await;
        Some(Box::new((transmit, buffer.clone())))
    }

    async fn send_queued(&mut self, socket: &mut Socket, buffer: &mut Vec<u8>, now: Instant) {
        loop {
            buffer.clear();
            let Some(transmit) = self.quic.poll_transmit(now, socket.max_segments(), buffer) else { return };
            socket.send(&transmit, buffer).await;
        }
    }
}
