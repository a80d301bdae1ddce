//! What keeps a saved id from naming another actor. Every world counts its ids from zero, so an id that leaves through
//! serde is masked with a random key, which lasts as long as its world.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{ActorId, RunTag, SERIAL};

/// The key of each world that is alive.
fn keys() -> MutexGuard<'static, BTreeMap<RunTag, u64>> {
    static KEYS: Mutex<BTreeMap<RunTag, u64>> = Mutex::new(BTreeMap::new());
    KEYS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One world's life. Its saved ids can be read back until the last clone is dropped.
#[derive(Clone, Debug)]
pub(crate) struct Run(Arc<Lease>);

#[derive(Debug)]
struct Lease(RunTag);

impl Default for Run {
    fn default() -> Self {
        // In a browser, the standard library's keys are the same in every run.
        let salt = cfg_select! {
            target_family = "wasm" => js_sys::Math::random().to_bits(),
            _ => 0_u64,
        };
        let (random, mut keys) = (RandomState::new().hash_one(salt), keys());
        // From a random start, so that another process's ids seldom have the tag of a world here.
        let tags = (0..RunTag::COUNT).map(|step| RunTag((RunTag::within(random).0 + step) % RunTag::COUNT));
        let free = tags.filter(|tag| *tag != RunTag::default()).find(|tag| !keys.contains_key(tag));
        keys.extend(free.map(|tag| (tag, random & SERIAL)));
        Self(Arc::new(Lease(free.unwrap_or_default())))
    }
}

impl Run {
    pub fn tag(&self) -> RunTag {
        self.0.0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        keys().remove(&self.0);
    }
}

thread_local! {
    /// The world that is sending or receiving a serde value on this thread. serde has no other way to tell an id.
    static TRANSIT: Cell<Option<RunTag>> = const { Cell::new(None) };
}

/// Has ids go through serde as they are on every machine, while `code` runs.
pub(crate) fn in_transit<T>(run: RunTag, code: impl FnOnce() -> T) -> T {
    struct Outer(Option<RunTag>);
    impl Drop for Outer {
        fn drop(&mut self) {
            TRANSIT.set(self.0);
        }
    }
    let _outer = Outer(TRANSIT.replace(Some(run)));
    code()
}

impl ActorId {
    /// The number that serde gets for it.
    pub(crate) fn to_serde(self) -> u64 {
        match TRANSIT.get() {
            Some(run) => self.sent_from(run).bits(),
            None => keys().get(&self.run()).map_or(0, |key| (self.bits() ^ key) | self.run().spread()),
        }
    }

    /// The reverse of [`to_serde`](Self::to_serde), or no actor if the id's world is not in this process.
    pub(crate) fn from_serde(number: u64) -> Self {
        if let Some(run) = TRANSIT.get() {
            return Self::from_bits(number).in_run(run);
        }
        let run = RunTag::within(number);
        keys().get(&run).map_or(Self::NONE, |key| Self::from_bits(number ^ key ^ run.spread()).loaded_in(run))
    }
}
