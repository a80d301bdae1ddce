//! The joins, departures, corrections and problems of one period.

use std::mem;
use std::time::Duration;

use replicate_core::__private::engine::{CORRECTION, Engine, Outbox, PROBLEM_KINDS, Target};
use replicate_core::{ConnectionId, World};

use crate::demo::record_writer::micros;
use crate::inspector::period::{Event, EventKind};
use crate::server::connection::Connections;

#[derive(Default)]
pub struct Happenings {
    events: Vec<Event>,
    /// In the order of their indices.
    admitted: Vec<ConnectionId>,
    /// By kind: how many there had been when the period began.
    problems: [u64; PROBLEM_KINDS.len()],
}

impl Happenings {
    pub fn note(&mut self, connections: &Connections, outbox: &Outbox, world: &World, now: Duration) {
        let event = |kind, id: ConnectionId| Event { connection: Some(id.get()), ..Event::new(kind, micros(now)) };
        let admitted = || connections.admitted().iter().filter_map(|&index| connections[index].id());
        if !admitted().eq(self.admitted.iter().copied()) {
            let mut before = mem::replace(&mut self.admitted, admitted().collect());
            before.sort_unstable();
            let gone = before.iter().filter(|&&id| connections.by_id(id).is_none());
            self.events.extend(gone.map(|&id| event(EventKind::Leave, id)));
            let new = admitted().filter(|id| before.binary_search(id).is_err());
            self.events.extend(new.map(|id| event(EventKind::Join, id)));
        }
        for call in &outbox.calls {
            if let Target::Client(id) = call.target
                && world.class(call.class).calls[call.call].spec.name == CORRECTION
            {
                self.events.push(Event { actor: Some(call.id.into()), ..event(EventKind::Correction, id) });
            }
        }
    }

    /// Problems are only counted, since their texts are the game's to take.
    pub fn take(&mut self, world: &World, now: Duration) -> Vec<Event> {
        for (&(kind, name), earlier) in PROBLEM_KINDS.iter().zip(&mut self.problems) {
            let total = world.problem_count(kind);
            if let count @ 1.. = total - mem::replace(earlier, total) {
                self.events.push(Event { count, name: name.into(), ..Event::new(EventKind::Problem, micros(now)) });
            }
        }
        mem::take(&mut self.events)
    }
}
