//! How much spectators may say. Each line goes to all of them, so an audience must not be able to drown the game.

use std::time::Duration;

use replicate_core::ConnectionId;
use rustc_hash::FxHashMap;

/// A pace with a burst, as the time until which it has been used up.
#[derive(Clone, Copy, Debug, Default)]
struct Pace(Duration);

impl Pace {
    fn after_one_more(self, (interval, burst): (Duration, u32), now: Duration) -> Option<Self> {
        Some(Self(self.0.max(now).saturating_add(interval))).filter(|next| next.0 - now <= interval * burst)
    }
}

const FOR_ONE: (Duration, u32) = (Duration::from_secs(1), 4);
const FOR_ALL: (Duration, u32) = (Duration::from_millis(50), 40);

#[derive(Debug, Default)]
pub struct Chat {
    each: FxHashMap<ConnectionId, Pace>,
    all: Pace,
}

impl Chat {
    /// Counts a line, if it is within both paces.
    pub fn admits(&mut self, from: ConnectionId, now: Duration) -> bool {
        let own = self.each.entry(from).or_default();
        let paces = own.after_one_more(FOR_ONE, now).zip(self.all.after_one_more(FOR_ALL, now));
        paces.map(|paces| (*own, self.all) = paces).is_some()
    }

    pub fn forget(&mut self, spectator: ConnectionId) {
        self.each.remove(&spectator);
    }
}
