//! Holds the game back, as the records that a demo of it would have.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use replicate_core::__private::engine::{ActorId, BitReader, Engine, Observer, Slot, Snapshot};
use replicate_core::{Map, World};

use crate::DisconnectReason;
use crate::demo::header::Header;
use crate::demo::record_writer::{RecordWriter, micros};
use crate::demo::state::Segment;
use crate::protocol::control::MapStamp;

pub struct DelayLine {
    header: Arc<Header>,
    /// The upstream world has it from [`listen`](Self::listen) to [`collect`](Self::collect). It is gone once closed.
    listener: Option<Box<Listener>>,
    /// One for each tick in which something arrived.
    segments: VecDeque<Segment>,
    bytes: usize,
}

impl DelayLine {
    pub fn new(upstream: &World) -> Self {
        let header = Arc::new(Header::of(upstream, ""));
        let listener = Listener { records: RecordWriter::new(Arc::clone(&header)), ended: Vec::new() };
        Self { listener: Some(Box::new(listener)), header, segments: VecDeque::new(), bytes: 0 }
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
            listener.records.set_time(now);
            upstream.replica().replace_observer(Some(listener));
        }
    }

    /// Puts what has been heard in the line.
    pub fn collect(&mut self, upstream: &mut World, max_bytes: usize) -> Result<(), DisconnectReason> {
        self.listener =
            upstream.replica().replace_observer(None).and_then(|observer| (observer as Box<dyn Any>).downcast().ok());
        let Some(Listener { records, ended }) = self.listener.as_deref_mut() else { return Ok(()) };
        // Torn-off and temporary copies last until game code ends them, and there is none here.
        for actor in ended.drain(..).filter(|&actor| !records.is_open(actor)) {
            upstream.slots().find(actor).into_iter().for_each(|slot| upstream.force_destroy(slot));
        }
        if records.pending().1 > 0 {
            let mut segment = records.take();
            segment.bytes.shrink_to_fit();
            self.bytes += weight(&segment);
            self.segments.push_back(segment);
        }
        if self.bytes > max_bytes { Err(over_memory("the delay holds too much", max_bytes)) } else { Ok(()) }
    }

    /// Takes the oldest segment, if it had arrived by `time`.
    pub fn release(&mut self, time: Duration) -> Option<Segment> {
        self.segments
            .pop_front_if(|segment| segment.end <= micros(time))
            .inspect(|segment| self.bytes -= weight(segment))
    }

    /// Takes nothing more in.
    pub fn close(&mut self) {
        self.listener = None;
    }

    pub fn clear(&mut self) {
        (self.segments, self.bytes) = Default::default();
    }
}

fn weight(segment: &Segment) -> usize {
    size_of::<Segment>() + segment.bytes.len()
}

pub fn over_memory(what: &str, limit: usize) -> DisconnectReason {
    DisconnectReason::OverLimit(format!("{what} (`RelayConfig::memory` is {limit})"))
}

struct Listener {
    records: RecordWriter,
    ended: Vec<ActorId>,
}

impl Observer for Listener {
    fn state(&mut self, actor: &Slot, received: &Snapshot) {
        self.records.received(actor, received, |_| true);
    }

    fn call(&mut self, actor: ActorId, call: usize, arguments: BitReader<'_>) {
        self.records.call(actor, call, arguments);
    }

    fn end(&mut self, actor: ActorId, is_torn_off: bool) {
        self.records.end(actor, is_torn_off);
        self.ended.push(actor);
    }

    fn map(&mut self, map: &Map, epoch: u32) {
        self.records.map(&MapStamp::of(map, epoch));
    }
}
