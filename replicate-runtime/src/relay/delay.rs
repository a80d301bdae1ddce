//! Holds the game back, as the records that a demo of it would have.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use replicate_core::__private::engine::recording::{self, Tap};
use replicate_core::__private::engine::{ActorId, BitReader, Slot, Snapshot};
use replicate_core::{Map, World};

use crate::DisconnectReason;
use crate::demo::header::Header;
use crate::demo::scene::Passage;
use crate::demo::scribe::{Scribe, micros};
use crate::protocol::control::MapStamp;

pub struct DelayLine {
    header: Arc<Header>,
    /// It is the upstream world's tap from [`listen`](Self::listen) to [`collect`](Self::collect), and gone once closed.
    scribe: Option<Box<Scribe>>,
    /// One for each tick in which something arrived.
    passages: VecDeque<Passage>,
    bytes: usize,
}

impl DelayLine {
    pub fn new(upstream: &World) -> Self {
        let header = Arc::new(Header::of(upstream, ""));
        Self { scribe: Some(Box::new(Scribe::new(Arc::clone(&header)))), header, passages: VecDeque::new(), bytes: 0 }
    }

    pub fn header(&self) -> Arc<Header> {
        Arc::clone(&self.header)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Takes what the world receives next to have arrived at `now`.
    pub fn listen(&mut self, upstream: &mut World, now: Duration) {
        if let Some(mut scribe) = self.scribe.take() {
            scribe.set_time(now);
            recording::replace_tap(upstream, Some(scribe));
        }
    }

    /// Puts what has been heard in the line.
    pub fn collect(&mut self, upstream: &mut World, most_bytes: usize) -> Result<(), DisconnectReason> {
        self.scribe = recording::replace_tap(upstream, None).and_then(|tap| (tap as Box<dyn Any>).downcast().ok());
        if let Some(scribe) = self.scribe.as_mut().filter(|scribe| scribe.pending().1 > 0) {
            let mut passage = scribe.take();
            passage.bytes.shrink_to_fit();
            self.bytes += weight(&passage);
            self.passages.push_back(passage);
        }
        if self.bytes > most_bytes { Err(over_memory("the delay holds too much", most_bytes)) } else { Ok(()) }
    }

    /// Takes the oldest passage, if it had arrived by `time`.
    pub fn release(&mut self, time: Duration) -> Option<Passage> {
        self.passages
            .pop_front_if(|passage| passage.end <= micros(time))
            .inspect(|passage| self.bytes -= weight(passage))
    }

    /// Takes nothing more in.
    pub fn close(&mut self) {
        self.scribe = None;
    }

    pub fn clear(&mut self) {
        (self.passages, self.bytes) = Default::default();
    }
}

fn weight(passage: &Passage) -> usize {
    size_of::<Passage>() + passage.bytes.len()
}

pub fn over_memory(what: &str, limit: usize) -> DisconnectReason {
    DisconnectReason::OverLimit(format!("{what} (`RelayConfig::memory` is {limit})"))
}

impl Tap for Scribe {
    fn state(&mut self, actor: &Slot, received: &Snapshot) {
        self.received(actor, received, |_| true);
    }

    fn call(&mut self, actor: ActorId, call: usize, arguments: BitReader<'_>) {
        Scribe::call(self, actor, call, arguments);
    }

    fn end(&mut self, actor: ActorId, is_torn_off: bool) {
        Scribe::end(self, actor, is_torn_off);
    }

    fn map(&mut self, map: &Map, epoch: u32) {
        Scribe::map(self, &MapStamp::of(map, epoch));
    }
}
