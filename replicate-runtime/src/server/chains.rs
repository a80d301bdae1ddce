//! What long chains of attachments have been found to inherit, so that each link is not judged by walking to the root.

use std::hash::Hash;
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use replicate_core::__private::engine::{ActorId, Slot};
use rustc_hash::FxHashMap;

/// One link in so many is remembered. A shorter chain is simply walked.
const STRIDE: usize = 8;

/// By link, and by whatever else the answer depends on. It is good for as long as the world stays as it is.
#[derive(Debug)]
pub struct Chains<K, V>(Mutex<FxHashMap<(ActorId, K), V>>);

impl<K, V> Default for Chains<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Copy + Eq + Hash, V: Copy> Chains<K, V> {
    #[inline]
    pub fn forget(&mut self) {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).clear();
    }

    /// Goes up from an actor until `judge` gives an answer in place of a parent.
    #[inline]
    pub fn climb<'s>(&self, mut actor: &'s Slot, key: K, judge: impl Fn(&'s Slot) -> ControlFlow<V, &'s Slot>) -> V {
        for _ in 0..STRIDE {
            match judge(actor) {
                ControlFlow::Break(answer) => return answer,
                ControlFlow::Continue(parent) => actor = parent,
            }
        }
        self.climb_far(actor, key, &judge)
    }

    #[cold]
    fn climb_far<'s>(&self, mut actor: &'s Slot, key: K, judge: &dyn Fn(&'s Slot) -> ControlFlow<V, &'s Slot>) -> V {
        let (mut known, mut passed) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), Vec::new());
        let answer = loop {
            match known.get(&(actor.id, key)).map_or_else(|| judge(actor), |&answer| ControlFlow::Break(answer)) {
                ControlFlow::Break(answer) => break answer,
                ControlFlow::Continue(parent) => passed.push(std::mem::replace(&mut actor, parent).id),
            }
        };
        known.extend(passed.rchunks_exact(STRIDE).map(|links| ((links[0], key), answer)));
        answer
    }
}
