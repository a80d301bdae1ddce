//! What the server keeps for each client.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};
use std::time::Duration;

use replicate_core::__private::engine::{Audience, prefetch};
use replicate_core::ConnectionId;
use rustc_hash::FxHashMap;

use super::channels::Channels;
use super::records::Watcher;
use crate::link::{Incoming, Link, MAIN};
use crate::protocol::calls::LooseCalls;
use crate::protocol::control::{self, ToClient};
use crate::protocol::message::Composer;
use crate::transport::PeerId;

/// A connection's index among a server's. Unlike its id, it is used again.
pub type Seat = u16;

#[derive(Debug)]
pub struct Connection {
    pub peer: PeerId,
    pub link: Link,
    /// The server's milliseconds when it began, from which its own are counted.
    pub origin: u64,
    pub audience: Audience,
    pub sees_all: bool,
    pub channels: Channels,
    pub loose: LooseCalls,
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
    fn new(peer: PeerId, link: Link, origin: u64, map_epoch: u32) -> Self {
        Self {
            peer,
            link,
            origin,
            audience: Audience::default(),
            sees_all: false,
            channels: Channels::default(),
            loose: LooseCalls::default(),
            is_saturated: false,
            is_full: false,
            state_debt: 0,
            map_epoch,
            maps_loading: 0,
            welcome_end: 0,
            closings: VecDeque::new(),
        }
    }

    /// Its id, while it is admitted.
    #[inline]
    pub fn id(&self) -> Option<ConnectionId> {
        self.audience.connection
    }

    /// Acts on a packet that its link has parsed.
    #[inline]
    pub fn accept(&mut self, packet: &mut Incoming, now: Duration) {
        self.link.accept(packet, now, &mut |fate, time, updates| self.channels.on_fate(fate, time, updates));
    }

    /// Queues a control message, and returns the offset of its end.
    pub fn send_control(&mut self, message: &ToClient, composer: &mut Composer) -> u64 {
        control::push(message, composer, &mut self.link.outgoing[MAIN])
    }

    pub fn set_recording(&mut self, is_recording: bool) {
        self.audience.is_recording = is_recording;
    }

    /// Whether it has been told of a travel, and has yet to load that map.
    #[inline]
    pub fn is_loading(&self) -> bool {
        self.maps_loading > 0
    }

    pub fn finish_loading(&mut self) {
        self.maps_loading -= 1;
        self.link.outgoing[MAIN].release();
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
    /// The milliseconds of the last flush.
    pub flushed_at: u64,
    /// Those that replication has yet to hear of. A dismissed one keeps its seat until then.
    pub joined: Vec<Seat>,
    pub dismissed: Vec<Seat>,
}

impl Connections {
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

    pub fn insert(&mut self, peer: PeerId, link: Link, now: Duration, map_epoch: u32) -> Seat {
        let origin = self.flushed_at.max((now.as_millis() as u64).saturating_sub(1));
        let connection = Connection::new(peer, link, origin, map_epoch);
        let seat = self.seats.iter().position(Option::is_none).unwrap_or_else(|| {
            self.seats.push(None);
            self.seats.len() - 1
        });
        self.by_peer.insert(connection.peer, seat as Seat);
        self.seats[seat] = Some(Box::new(connection));
        seat as Seat
    }

    /// Puts a connection in the game, and welcomes it.
    pub fn admit(&mut self, seat: Seat, id: ConnectionId, sees_all: bool, composer: &mut Composer) {
        let connection = &mut self[seat];
        (connection.audience.connection, connection.sees_all) = (Some(id), sees_all);
        connection.welcome_end = connection.send_control(&ToClient::Welcome(id, connection.origin), composer);
        self.joined.push(seat);
        self.by_id.insert(id, seat);
        self.admitted.insert(self.admitted.partition_point(|&other| other < seat), seat);
    }

    /// Takes a connection out of the game, and returns the id that it had there.
    pub fn dismiss(&mut self, seat: Seat) -> Option<ConnectionId> {
        let id = self[seat].audience.connection.take()?;
        self.dismissed.push(seat);
        self.by_id.remove(&id);
        self.admitted.retain(|&other| other != seat);
        Some(id)
    }

    pub fn remove(&mut self, seat: Seat) {
        let peer = self[seat].peer;
        self.by_peer.remove(&peer);
        self.free_if_removed(seat);
    }

    pub fn free_if_removed(&mut self, seat: Seat) {
        if self.seat_of_peer(self[seat].peer) != Some(seat) && !self.dismissed.contains(&seat) {
            self.seats[usize::from(seat)] = None;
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
