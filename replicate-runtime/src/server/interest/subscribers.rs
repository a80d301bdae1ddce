//! The connections that have one actor.

use std::ops::Deref;

use crate::protocol::ChannelId;
use crate::server::ids::ConnectionIndex;

#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(2))]
pub struct Subscriber {
    connection: ConnectionIndex,
    channel: u32,
}

impl Subscriber {
    /// A temporary actor has been sent, and never is again.
    const SPENT: u32 = u32::MAX;
    const PAUSED: u32 = 1 << 31;

    #[inline]
    pub fn connection(self) -> ConnectionIndex {
        self.connection
    }

    /// Its channel, unless the actor is temporary and has been sent.
    #[inline]
    pub fn channel(self) -> Option<ChannelId> {
        (self.channel != Self::SPENT).then_some(ChannelId(self.channel & !Self::PAUSED))
    }

    /// Its channel, unless that is paused.
    #[inline]
    pub fn live_channel(self) -> Option<ChannelId> {
        (self.channel < Self::PAUSED).then_some(ChannelId(self.channel))
    }

    #[inline]
    pub fn is_paused(self) -> bool {
        self.channel().is_some() && self.live_channel().is_none()
    }
}

/// In order of connection.
#[derive(Debug, Default)]
pub struct Subscribers(Vec<Subscriber>);

impl Subscribers {
    #[inline]
    fn search(&self, connection: ConnectionIndex) -> Result<usize, usize> {
        self.0.binary_search_by_key(&connection, |subscriber| subscriber.connection)
    }

    #[inline]
    pub fn find(&self, connection: ConnectionIndex) -> Option<Subscriber> {
        self.search(connection).ok().map(|place| self.0[place])
    }

    /// Adds a connection with its channel, or with none once it has been sent a temporary actor.
    pub fn insert(&mut self, connection: ConnectionIndex, channel: Option<ChannelId>) {
        let subscriber = Subscriber { connection, channel: channel.map_or(Subscriber::SPENT, |id| id.0) };
        match self.search(connection) {
            Ok(place) => self.0[place] = subscriber,
            Err(place) => self.0.insert(place, subscriber),
        }
    }

    pub fn remove(&mut self, connection: ConnectionIndex) {
        if let Ok(place) = self.search(connection) {
            self.0.remove(place);
        }
    }

    pub fn set_paused(&mut self, connection: ConnectionIndex, is_paused: bool) {
        if let Some(place) = self.search(connection).ok().filter(|&place| self.0[place].is_paused() != is_paused) {
            self.0[place].channel ^= Subscriber::PAUSED;
        }
    }
}

impl Deref for Subscribers {
    type Target = [Subscriber];
    #[inline]
    fn deref(&self) -> &[Subscriber] {
        &self.0
    }
}
