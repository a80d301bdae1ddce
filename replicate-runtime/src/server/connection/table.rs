//! Every connection of a server.

use std::ops::{Index, IndexMut};
use std::time::Duration;

use replicate_core::__private::engine::prefetch;
use replicate_core::{ConnectionId, World};
use rustc_hash::FxHashMap;

use super::channels::Channels;
use super::connection::Connection;
use crate::link::Link;
use crate::protocol::message::Composer;
use crate::server::ids::ConnectionIndex;
use crate::transport::PeerId;

#[derive(Debug, Default)]
pub struct Connections {
    list: Vec<Option<Box<Connection>>>,
    by_peer: FxHashMap<PeerId, ConnectionIndex>,
    by_id: FxHashMap<ConnectionId, ConnectionIndex>,
    /// In order.
    admitted: Vec<ConnectionIndex>,
    /// The channels of those that have left the game. Until they are taken, these indices are not used again.
    departed: Vec<(ConnectionIndex, Channels)>,
    /// The milliseconds of the last flush. No two flushes have the same.
    flushed_at: u64,
}

impl Connections {
    /// Every index that may be in use.
    pub fn indices(&self) -> impl ExactSizeIterator<Item = ConnectionIndex> + use<> {
        (0..self.list.len()).map(ConnectionIndex::from_usize)
    }

    #[inline]
    pub fn get_mut(&mut self, index: ConnectionIndex) -> Option<&mut Connection> {
        self.list.get_mut(index.as_usize())?.as_deref_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Connection> {
        self.list.iter().flatten().map(|connection| &**connection)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Connection> {
        self.list.iter_mut().flatten().map(|connection| &mut **connection)
    }

    /// Those that are in the game.
    #[inline]
    pub fn admitted(&self) -> &[ConnectionIndex] {
        &self.admitted
    }

    #[inline]
    pub fn by_peer(&self, peer: PeerId) -> Option<ConnectionIndex> {
        self.by_peer.get(&peer).copied()
    }

    /// A connection that is admitted and has not ended.
    pub fn by_id(&self, id: ConnectionId) -> Option<ConnectionIndex> {
        self.by_id.get(&id).copied()
    }

    /// Whether they do not all fit in the cache, and so have to be fetched as each one's turn comes.
    #[inline]
    pub fn are_many(&self) -> bool {
        self.list.len() > 256
    }

    /// Starts to bring into the cache what a tick will touch of each, if they fit.
    pub fn prefetch(&self) {
        if !self.are_many() {
            self.iter().for_each(|connection| prefetch(connection.link()));
            self.iter().for_each(Connection::prefetch);
        }
    }

    /// Readies each for a flush, and returns the date that its packets will bear.
    pub fn begin_flush(&mut self, world: &World, now: Duration) -> Duration {
        let time = (now.as_millis() as u64).max(self.flushed_at + 1);
        self.flushed_at = time;
        self.iter_mut().for_each(|connection| connection.begin_flush(world, time));
        Duration::from_millis(time)
    }

    pub fn insert(&mut self, peer: PeerId, link: Link, now: Duration, map_epoch: u32) -> ConnectionIndex {
        let origin = self.flushed_at.max((now.as_millis() as u64).saturating_sub(1));
        let is_free = |&index: &ConnectionIndex| {
            self.list[index.as_usize()].is_none() && self.departed.iter().all(|(other, _)| *other != index)
        };
        let index = self.indices().find(is_free).unwrap_or_else(|| {
            self.list.push(None);
            ConnectionIndex::from_usize(self.list.len() - 1)
        });
        self.by_peer.insert(peer, index);
        self.list[index.as_usize()] = Some(Box::new(Connection::new(peer, link, origin, map_epoch)));
        index
    }

    /// Puts a connection in the game, and welcomes it.
    pub fn admit(
        &mut self,
        index: ConnectionIndex,
        id: ConnectionId,
        sees_all: bool,
        is_relay: bool,
        composer: &mut Composer,
    ) {
        self[index].admit(id, sees_all, is_relay, composer);
        self.by_id.insert(id, index);
        self.admitted.insert(self.admitted.partition_point(|&other| other < index), index);
    }

    /// Takes a connection out of the game, and returns the id that it had there.
    pub fn dismiss(&mut self, index: ConnectionIndex) -> Option<ConnectionId> {
        let (id, channels) = self[index].dismiss()?;
        self.departed.push((index, channels));
        self.by_id.remove(&id);
        self.admitted.retain(|&other| other != index);
        Some(id)
    }

    pub fn remove(&mut self, index: ConnectionIndex) {
        if let Some(connection) = self.list[index.as_usize()].take() {
            self.by_peer.remove(&connection.peer());
        }
    }

    /// Takes one that has been dismissed, with the channels that it had.
    #[inline]
    pub fn take_departed(&mut self) -> Option<(ConnectionIndex, Channels)> {
        self.departed.pop()
    }
}

impl Index<ConnectionIndex> for Connections {
    type Output = Connection;
    #[inline]
    fn index(&self, index: ConnectionIndex) -> &Connection {
        self.list[index.as_usize()].as_deref().expect("an index is used only while its connection lasts")
    }
}

impl IndexMut<ConnectionIndex> for Connections {
    #[inline]
    fn index_mut(&mut self, index: ConnectionIndex) -> &mut Connection {
        self.get_mut(index).expect("an index is used only while its connection lasts")
    }
}
