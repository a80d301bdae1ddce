//! A demo's records of every actor, field and call, whoever may see them.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use replicate_core::__private::engine::{ChangeTracker, Closing, Engine, Slot, SlotIndex, Target};
use replicate_core::{EndReason, World};

use crate::demo::header::Header;
use crate::demo::record_writer::RecordWriter;
use crate::demo::state::Segment;
use crate::server::flush::Activity;

pub struct Film {
    records: RecordWriter,
    is_new: bool,
}

impl Film {
    pub fn start(header: Arc<Header>, world: &World, now: Duration) -> Self {
        let mut records = RecordWriter::new(header);
        records.set_origin(world.now().saturating_sub(now));
        records.set_time(now);
        records.take();
        Self { records, is_new: true }
    }

    /// Records one tick.
    pub fn record(&mut self, world: &World, tracker: &ChangeTracker, activity: &Activity, now: Duration) {
        let Activity { dirty, outbox } = activity;
        self.records.set_time(now);
        if std::mem::take(&mut self.is_new) {
            world.slots().indices().for_each(|slot| self.update(world, tracker, slot));
        }
        dirty.iter().for_each(|&(slot, _)| self.update(world, tracker, slot));
        for call in outbox.calls.iter().filter(|call| call.target != Target::Server) {
            self.records.call(call.id, call.call, outbox.arguments.slice(call.arguments.clone()));
        }
        for actor in dirty.iter().map(|&(slot, _)| &world.slots()[slot]).filter(|actor| !actor.is_alive()) {
            self.records.end(actor.id, Closing::Gone(actor.end_reason.unwrap_or(EndReason::Destroyed)));
        }
    }

    fn update(&mut self, world: &World, tracker: &ChangeTracker, slot: SlotIndex) {
        let actor = &world.slots()[slot];
        if !actor.is_alive() || !is_registered(world, actor) {
            return;
        }
        // Most actors that have changed have just been captured for the network.
        let shadow = tracker.get(slot).filter(|_| !tracker.is_written(slot)).map(|tracked| &tracked.shadow().snapshot);
        let Some(state) = shadow.map(Cow::Borrowed).or_else(|| world.peek(actor).map(Cow::Owned)) else { return };
        if self.records.is_open(actor.id) {
            self.records.update(actor, false, &state, |_| true);
        } else {
            self.records.open(actor, false, state.into_owned());
        }
    }

    /// How much time the records in hand cover.
    pub fn pending(&self) -> Duration {
        self.records.pending().0
    }

    pub fn take(&mut self) -> Segment {
        self.records.take()
    }
}

fn is_registered(world: &World, actor: &Slot) -> bool {
    actor.class_id.as_usize() < world.classes().len()
}
