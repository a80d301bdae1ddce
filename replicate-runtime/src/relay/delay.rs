//! Holds the game back, as the records that a demo of it would have.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use replicate_core::__private::engine::{ActorId, BitReader, Closing, Engine, Observer, OutgoingReply, Slot, Snapshot};
use replicate_core::{EndReason, Map, World};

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
    /// The answers to the primary spectator's calls, with when each arrived.
    replies: VecDeque<(Duration, OutgoingReply)>,
    bytes: usize,
}

impl DelayLine {
    pub fn new(upstream: &World) -> Self {
        let header = Arc::new(Header::of(upstream, ""));
        let listener = Listener { records: RecordWriter::new(Arc::clone(&header)), ended: Vec::new() };
        Self {
            listener: Some(Box::new(listener)),
            header,
            segments: VecDeque::new(),
            replies: VecDeque::new(),
            bytes: 0,
        }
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
    pub fn collect(&mut self, upstream: &mut World, now: Duration, max_bytes: usize) -> Result<(), DisconnectReason> {
        for reply in upstream.take_emitted() {
            self.bytes += reply_weight(&reply);
            self.replies.push_back((now, reply));
        }
        self.listener =
            upstream.replica().replace_observer(None).and_then(|observer| (observer as Box<dyn Any>).downcast().ok());
        let Some(Listener { records, ended }) = self.listener.as_deref_mut() else { return Ok(()) };
        // Torn-off and temporary copies last until game code ends them, and there is none here.
        for actor in ended.drain(..).filter(|&actor| !records.is_open(actor)) {
            upstream
                .slots()
                .find(actor)
                .into_iter()
                .for_each(|slot| upstream.force_destroy(slot, EndReason::OutOfSight));
        }
        records.correct_clock(upstream.server_time());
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

    /// Likewise for a reply.
    pub fn release_reply(&mut self, time: Duration) -> Option<OutgoingReply> {
        let (_, reply) = self.replies.pop_front_if(|(arrived, _)| micros(*arrived) <= micros(time))?;
        self.bytes -= reply_weight(&reply);
        Some(reply)
    }

    /// Takes nothing more in.
    pub fn close(&mut self) {
        self.listener = None;
    }

    pub fn clear(&mut self) {
        (self.segments, self.replies, self.bytes) = Default::default();
    }
}

fn weight(segment: &Segment) -> usize {
    size_of::<Segment>() + segment.bytes.len()
}

fn reply_weight(reply: &OutgoingReply) -> usize {
    size_of::<OutgoingReply>() + reply.answer.as_ref().map_or(0, |result| result.byte_len())
}

pub fn over_memory(what: &str, limit: usize) -> DisconnectReason {
    DisconnectReason::OverLimit(format!("{what} (`RelayConfig::memory` is {limit})"))
}

struct Listener {
    records: RecordWriter,
    ended: Vec<ActorId>,
}

impl Observer for Listener {
    fn state(&mut self, actor: &Slot, received: &Snapshot, server_time: f64) {
        self.records.start_clock(server_time);
        self.records.received(actor, received, |_| true);
    }

    fn call(&mut self, actor: ActorId, call: usize, arguments: BitReader<'_>) {
        self.records.call(actor, call, arguments);
    }

    fn end(&mut self, actor: ActorId, closing: Closing) {
        self.records.end(actor, closing);
        self.ended.push(actor);
    }

    fn group(&mut self, begins: bool) {
        self.records.group(begins);
    }

    fn map(&mut self, map: &Map, epoch: u32) {
        self.records.map(&MapStamp::of(map, epoch));
    }
}
