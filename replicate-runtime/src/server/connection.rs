//! What the server keeps for each client.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::ops::{Index, IndexMut};
use std::time::Duration;

use replicate_core::__private::engine::{Audience, prefetch};
use replicate_core::ConnectionId;
use rustc_hash::FxHashMap;

use super::channels::Channels;
use super::event::Login;
use super::rates::CallRates;
use super::records::Watcher;
use crate::link::Link;
use crate::protocol::calls::{LooseCalls, Sequencer};
use crate::protocol::control::ToServer;
use crate::transport::PeerId;

/// A connection's index among a server's. Unlike its id, it is used again.
pub type Seat = u16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It has been sent the offer, and has yet to say hello.
    Handshake {
        has_catalogue: bool,
    },
    Admitted,
    /// It has ended for the game. Its last reliable calls are being delivered.
    Parting {
        until: Duration,
        farewell: Vec<u8>,
    },
}

#[derive(Debug)]
pub struct Connection {
    pub peer: PeerId,
    pub address: Option<SocketAddr>,
    pub phase: Phase,
    /// The login on which the approval hook has yet to decide.
    pub undecided: Option<Box<Login>>,
    pub link: Link,
    pub connected_at: Duration,
    /// The server's milliseconds when it began, from which its own are counted.
    pub origin: u64,
    pub audience: Audience,
    pub sees_all: bool,
    pub channels: Channels,
    pub loose: LooseCalls,
    pub rates: CallRates,
    pub sequencer: Sequencer,
    pub is_saturated: bool,
    /// Whether a relevant actor has gone without a channel, for want of room.
    pub is_full: bool,
    /// The bytes by which state has overrun its share of the budget.
    pub state_debt: usize,
    /// The epoch of the last map that it was told to load, and how many of those it has yet to.
    pub map_epoch: u32,
    pub maps_loading: u32,
    /// Until the main lane is acknowledged this far, another lane could overtake the welcome.
    pub welcome_end: u64,
    /// The actors whose closings are in the main lane, with where those end. Another lane could overtake them too.
    pub closings: VecDeque<(u64, u32)>,
}

impl Connection {
    pub fn new(
        peer: PeerId,
        address: Option<SocketAddr>,
        link: Link,
        now: Duration,
        origin: u64,
        map_epoch: u32,
    ) -> Self {
        Self {
            peer,
            address,
            phase: Phase::Handshake { has_catalogue: false },
            undecided: None,
            link,
            connected_at: now,
            origin,
            audience: Audience::default(),
            sees_all: false,
            channels: Channels::default(),
            loose: LooseCalls::default(),
            rates: CallRates::default(),
            sequencer: Sequencer::default(),
            is_saturated: false,
            is_full: false,
            state_debt: 0,
            map_epoch,
            maps_loading: 0,
            welcome_end: 0,
            closings: VecDeque::new(),
        }
    }

    /// Takes an undecided login, as the message that brought it.
    #[inline]
    pub fn repeat_hello(&mut self) -> Option<ToServer> {
        self.undecided.take().map(|login| ToServer::Hello { login: login.payload })
    }
}

/// Every connection of a server, by seat.
#[derive(Debug, Default)]
pub struct Connections {
    seats: Vec<Option<Box<Connection>>>,
    by_peer: FxHashMap<PeerId, Seat>,
    by_id: FxHashMap<ConnectionId, Seat>,
    /// The seats of the admitted ones, in order.
    pub admitted: Vec<Seat>,
}

impl Connections {
    pub fn len(&self) -> usize {
        self.by_peer.len()
    }

    /// One more than the greatest seat.
    pub fn end(&self) -> Seat {
        self.seats.len() as Seat
    }

    #[inline]
    pub fn get(&self, seat: Seat) -> Option<&Connection> {
        self.seats.get(usize::from(seat))?.as_deref()
    }

    #[inline]
    pub fn seat_of_peer(&self, peer: PeerId) -> Option<Seat> {
        self.by_peer.get(&peer).copied()
    }

    /// The seat of a connection that is admitted and has not ended.
    pub fn seat_of(&self, id: ConnectionId) -> Option<Seat> {
        self.by_id.get(&id).copied()
    }

    /// Starts to bring into the cache what a tick will touch of each connection that is in the middle of an exchange.
    pub fn prefetch(&self) {
        let connections = self.seats.iter().flatten();
        connections.clone().for_each(|connection| prefetch(&connection.link));
        for connection in connections.filter(|connection| connection.link.awaits_answer()) {
            connection.link.prefetch();
            prefetch(&connection.channels);
            prefetch(&connection.audience);
            prefetch(&connection.loose);
            connection.channels.prefetch();
            prefetch(connection.audience.viewers.as_slice());
        }
    }

    /// Notes that these watchers' channels have something to send.
    #[inline(never)]
    pub fn mark_pending(&mut self, watchers: &[Watcher]) {
        let seats = self.seats.as_mut_slice();
        for watcher in watchers {
            if let (Some(Some(connection)), Some(number)) =
                (seats.get_mut(usize::from(watcher.seat)), watcher.live_channel())
            {
                connection.channels.pending.insert(number);
            }
        }
    }

    pub fn insert(&mut self, connection: Connection) -> Seat {
        let seat = self.seats.iter().position(Option::is_none).unwrap_or_else(|| {
            self.seats.push(None);
            self.seats.len() - 1
        });
        self.by_peer.insert(connection.peer, seat as Seat);
        self.seats[seat] = Some(Box::new(connection));
        seat as Seat
    }

    pub fn admit(&mut self, seat: Seat, id: ConnectionId) {
        (self[seat].phase, self[seat].audience.connection) = (Phase::Admitted, Some(id));
        self.by_id.insert(id, seat);
        self.admitted.insert(self.admitted.partition_point(|&other| other < seat), seat);
    }

    /// Takes a connection out of the game, and returns the id that it had there.
    pub fn dismiss(&mut self, seat: Seat) -> Option<ConnectionId> {
        let id = self[seat].audience.connection.take()?;
        self.by_id.remove(&id);
        self.admitted.retain(|&other| other != seat);
        Some(id)
    }

    pub fn remove(&mut self, seat: Seat) {
        if let Some(connection) = self.seats[usize::from(seat)].take() {
            self.by_peer.remove(&connection.peer);
        }
        while self.seats.pop_if(|last| last.is_none()).is_some() {}
    }
}

impl Index<Seat> for Connections {
    type Output = Connection;
    #[inline]
    fn index(&self, seat: Seat) -> &Connection {
        self.get(seat).expect("a seat is named only while it is taken")
    }
}

impl IndexMut<Seat> for Connections {
    #[inline]
    fn index_mut(&mut self, seat: Seat) -> &mut Connection {
        self.seats[usize::from(seat)].as_deref_mut().expect("a seat is named only while it is taken")
    }
}
