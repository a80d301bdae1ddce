//! Spectators' chat. Each line goes to all of them, so an audience must not be able to drown the game.

use std::time::Duration;

use replicate_core::ConnectionId;
use rustc_hash::FxHashMap;

use crate::limits::RateMeter;
use crate::protocol::control::ToClient;
use crate::server::Server;

/// The time between one spectator's lines and between anyone's, and the lines in a burst.
const FOR_ONE: (Duration, u32) = (Duration::from_secs(1), 4);
const FOR_ALL: (Duration, u32) = (Duration::from_millis(50), 40);
/// A spectator with more reliable data than this outstanding misses chat, and is not closed for it.
const MAX_BACKLOG: usize = 64 << 10;

#[derive(Debug, Default)]
pub struct Chat {
    each: FxHashMap<ConnectionId, RateMeter>,
    all: RateMeter,
    lines: Vec<(ConnectionId, String)>,
}

impl Chat {
    /// Keeps a line for this tick's broadcast, if it is within both rates.
    pub fn hear(&mut self, from: ConnectionId, text: String, now: Duration) {
        let own = self.each.entry(from).or_default();
        let after = |meter: RateMeter, (interval, burst): (Duration, u32)| meter.after(interval, interval * burst, now);
        if let Some(meters) = after(*own, FOR_ONE).zip(after(self.all, FOR_ALL)) {
            (*own, self.all) = meters;
            self.lines.push((from, text));
        }
    }

    pub fn broadcast(&mut self, server: &mut Server) {
        for (from, text) in self.lines.drain(..) {
            server.broadcast(&ToClient::Chat(from, text), MAX_BACKLOG);
        }
    }

    pub fn forget(&mut self, spectator: ConnectionId) {
        self.each.remove(&spectator);
    }
}
