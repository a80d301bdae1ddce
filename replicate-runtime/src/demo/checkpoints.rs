//! How far back a seek has to start.
//!
//! The records say where most actors are at any time. Some copies run on by themselves, as a torn-off one does, and
//! only playing from their beginning shows what has become of them. So playback notes when there were which.

use std::collections::BTreeMap;
use std::time::Duration;

use replicate_core::__private::engine::{ActorId, Engine, SlotIndex};
use replicate_core::World;
use rustc_hash::FxHashMap;

const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub struct Checkpoints {
    /// By slot: the copies that run by themselves, and since when. Some may be gone.
    running: FxHashMap<SlotIndex, (ActorId, Duration)>,
    /// For a time that has been played, since when the oldest such copy had run. Without one, that time itself.
    oldest: BTreeMap<Duration, Duration>,
    /// Before this, the world may lack copies that began before the last seek's start.
    complete_from: Duration,
}

impl Checkpoints {
    /// The last checkpoint up to `time`, and a time from which playing leads to the same copies.
    pub fn before(&self, time: Duration) -> (Duration, Duration) {
        self.oldest.range(..=time).next_back().map(|(&at, &since)| (at, since)).unwrap_or_default()
    }

    /// Starts over with a new world, which will have all such copies from `complete_from` on.
    pub fn restart(&mut self, complete_from: Duration) {
        self.running.clear();
        self.complete_from = complete_from;
    }

    /// Notes whether a copy runs by itself from `now` on.
    pub fn set_running(&mut self, slot: SlotIndex, actor: ActorId, is_running: bool, now: Duration) {
        if !is_running {
            self.running.remove(&slot);
        } else if self.running.get(&slot).is_none_or(|&(earlier, _)| earlier != actor) {
            self.running.insert(slot, (actor, now));
        }
    }

    /// Adds a checkpoint, if one is due.
    pub fn visit(&mut self, world: &World, now: Duration) {
        if now >= self.complete_from && now - self.before(now).0 >= INTERVAL {
            self.running.retain(|&slot, &mut (actor, _)| world.slots().find(actor) == Some(slot));
            self.oldest.insert(now, self.running.values().map(|&(_, since)| since).min().unwrap_or(now));
        }
    }
}
