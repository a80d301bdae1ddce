//! Holds the game back, as the records that a demo of it would have.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use replicate_core::__private::engine::recording::{self, Tap};
use replicate_core::__private::engine::{ActorId, BitReader, Slot, Snapshot, sending};
use replicate_core::{Map, World};

use crate::DisconnectReason;
use crate::demo::header::Header;
use crate::demo::scene::Passage;
use crate::demo::scribe::{Scribe, micros};
use crate::protocol::control::MapStamp;

pub struct DelayLine {
    header: Arc<Header>,
    /// It is the upstream world's tap from [`listen`](Self::listen) to [`collect`](Self::collect), and gone once closed.
    listener: Option<Box<Listener>>,
    /// One for each tick in which something arrived.
    passages: VecDeque<Passage>,
    bytes: usize,
}

impl DelayLine {
    pub fn new(upstream: &World) -> Self {
        let header = Arc::new(Header::of(upstream, ""));
        let listener = Listener { scribe: Scribe::new(Arc::clone(&header)), ended: Vec::new() };
        Self { listener: Some(Box::new(listener)), header, passages: VecDeque::new(), bytes: 0 }
    }

    pub fn header(&self) -> Arc<Header> {
        Arc::clone(&self.header)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Takes what the world receives next to have arrived at `now`.
    pub fn listen(&mut self, upstream: &mut World, now: Duration) {
        if let Some(mut listener) = self.listener.take() {
            listener.scribe.set_time(now);
            recording::replace_tap(upstream, Some(listener));
        }
    }

    /// Puts what has been heard in the line.
    pub fn collect(&mut self, upstream: &mut World, most_bytes: usize) -> Result<(), DisconnectReason> {
        self.listener = recording::replace_tap(upstream, None).and_then(|tap| (tap as Box<dyn Any>).downcast().ok());
        let Some(Listener { scribe, ended }) = self.listener.as_deref_mut() else { return Ok(()) };
        // Torn-off and temporary copies last until game code ends them, and there is none here.
        for actor in ended.drain(..).filter(|&actor| !scribe.is_open(actor)) {
            sending::slots(upstream).find(actor).into_iter().for_each(|slot| recording::destroy(upstream, slot));
        }
        if scribe.pending().1 > 0 {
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
        self.listener = None;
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

struct Listener {
    scribe: Scribe,
    ended: Vec<ActorId>,
}

impl Tap for Listener {
    fn state(&mut self, actor: &Slot, received: &Snapshot) {
        self.scribe.received(actor, received, |_| true);
    }

    fn call(&mut self, actor: ActorId, call: usize, arguments: BitReader<'_>) {
        self.scribe.call(actor, call, arguments);
    }

    fn end(&mut self, actor: ActorId, is_torn_off: bool) {
        self.scribe.end(actor, is_torn_off);
        self.ended.push(actor);
    }

    fn map(&mut self, map: &Map, epoch: u32) {
        self.scribe.map(&MapStamp::of(map, epoch));
    }
}
