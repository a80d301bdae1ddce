//! A client's demo: what it receives, and what only it knows.

use std::any::Any;
use std::collections::BTreeSet;
use std::time::Duration;

use replicate_core::__private::engine::{
    ActorId, Audience, BitReader, Class, Closing, Engine, Flags, Observer, Slot, Snapshot, Target,
};
use replicate_core::{Map, Role, World};

use super::Client;
use crate::demo::recording::ActiveRecording;
use crate::demo::{Recording, Saving};
use crate::protocol::control::{ClientControl, MapStamp};

impl Client {
    /// Records what it has and receives, and its own pawn's movement. This works before it is admitted too. A recording
    /// that was under way is stopped, and returned.
    pub fn start_recording(&mut self, recording: Recording) -> Option<Saving> {
        let earlier = self.stop_recording();
        let world = &mut self.world;
        let mut recorder = Recorder {
            recording: ActiveRecording::start(recording, world, &self.handshake.config().version),
            local_conditions: world.classes().map(|(class, _)| local_conditions(class)).collect(),
            candidates: BTreeSet::new(),
            local_properties: Default::default(),
        };
        recorder.map(world.map(), world.map_epoch());
        let slots = world.slots();
        for index in slots.indices() {
            // Torn-off and temporary copies are the client's own by now.
            let actor = &slots[index];
            let is_served = actor.is_alive() && !actor.flags.has(Flags::TORN_OFF | Flags::NET_TEMPORARY);
            if let Some(received) = world.received(index, actor.id).filter(|_| is_served) {
                recorder.state(actor, received, world.server_time());
            }
        }
        world.replica().replace_observer(Some(Box::new(recorder)));
        world.set_recording(true);
        self.recording.is_on = true;
        earlier
    }

    /// Ends the recording, if one was started. It does not block. Dropping the client ends it too, and waits up to two
    /// seconds for it to be written.
    pub fn stop_recording(&mut self) -> Option<Saving> {
        self.world.set_recording(false);
        self.recording.is_on = false;
        take_recorder(&mut self.world).map(|recorder| recorder.recording.stop()).or(self.recording.failed.take())
    }

    /// Whether it is recording. This turns false by itself if writing fails, and
    /// [`stop_recording`](Self::stop_recording) then leads to the error.
    pub fn is_recording(&self) -> bool {
        self.recording.is_on
    }

    /// Gives what arrives in this tick its time.
    pub(super) fn begin_recorded_tick(&mut self, dt: Duration) {
        if let Some(mut recorder) = self.recording.is_on.then(|| take_recorder(&mut self.world)).flatten() {
            recorder.recording.advance(dt);
            self.world.replica().replace_observer(Some(recorder));
        }
    }

    /// Records what game code did in this tick, before its calls are sent.
    pub(super) fn end_recorded_tick(&mut self) {
        if let Some(mut recorder) = self.recording.is_on.then(|| take_recorder(&mut self.world)).flatten() {
            recorder.recording.records().correct_clock(self.world.server_time());
            recorder.record_calls(&mut self.world);
            recorder.record_local_state(&self.world);
            recorder.recording.end_tick();
            let has_failed = !recorder.recording.is_running();
            self.world.replica().replace_observer(Some(recorder));
            if has_failed {
                self.recording.failed = self.stop_recording();
            }
        }
        if self.is_connected() && self.recording.is_announced != self.recording.is_on {
            self.recording.is_announced = self.recording.is_on;
            self.handshake.send(ClientControl::Recording(self.recording.is_on));
        }
    }
}

/// Whether a client records. The recorder itself is its world's observer.
#[derive(Debug, Default)]
pub struct RecordingState {
    is_on: bool,
    /// What the server was last told.
    is_announced: bool,
    failed: Option<Saving>,
}

impl RecordingState {
    /// The server on a new link has been told nothing.
    pub fn start_over(&mut self) {
        self.is_announced = false;
    }
}

fn take_recorder(world: &mut World) -> Option<Box<Recorder>> {
    (world.replica().replace_observer(None)? as Box<dyn Any>).downcast().ok()
}

/// The conditions that name `client_demo_recording`. Where one holds here, its fields are recorded as this client has
/// them, and not as it received them.
fn local_conditions(class: &Class) -> Vec<usize> {
    let is_local = |text: &str| text.to_ascii_lowercase().replace('_', "").contains("clientdemorecording");
    (0..class.conditions.len()).filter(|&index| is_local(class.conditions[index].text)).collect()
}

struct Recorder {
    recording: ActiveRecording,
    /// By class.
    local_conditions: Vec<Vec<usize>>,
    /// The copies that may have state of their own to record.
    candidates: BTreeSet<ActorId>,
    /// The properties that the last tick recorded from the actor itself.
    local_properties: BTreeSet<(ActorId, usize)>,
}

impl Recorder {
    fn record_calls(&mut self, world: &mut World) {
        let outbox = world.outbox();
        for call in outbox.calls.extract_if(.., |call| call.target == Target::Recorder) {
            self.recording.records().call(call.id, call.call, outbox.arguments.slice(call.arguments));
        }
        if outbox.calls.is_empty() {
            outbox.arguments.clear();
        }
    }

    fn record_local_state(&mut self, world: &World) {
        self.local_properties.clear();
        let slots = world.slots();
        for (index, actor) in
            self.candidates.iter().filter_map(|&id| slots.find(id)).map(|index| (index, &slots[index]))
        {
            let audience = Audience { connection: actor.connection, is_recorder: true, ..Audience::default() };
            if actor.role == Role::AutonomousProxy {
                self.local_properties.insert((actor.id, 0));
            }
            // A teleport has to be in the same frame as its movement.
            let (status_property, status) = (actor.class.layout.first_trailing(), world.predicted_status(actor));
            self.local_properties.extend(status.map(|_| (actor.id, status_property)));
            let footing = status.iter().flat_map(|_| actor.class.layout.footing());
            self.local_properties.extend(footing.map(|property| (actor.id, property)));
            for &condition in &self.local_conditions[actor.class_id.as_usize()] {
                if world.condition_holds(actor, condition, &audience, false) {
                    let fields = actor.class.fields.iter().zip(&actor.class.layout.fields);
                    let properties = fields.filter(|(field, _)| field.condition == Some(condition));
                    self.local_properties.extend(
                        properties.flat_map(|(_, properties)| properties.clone()).map(|property| (actor.id, property)),
                    );
                }
            }
            let (is_local, is_owned) =
                (|property| self.local_properties.contains(&(actor.id, property)), actor.connection.is_some());
            if let Some(received) = world.received(index, actor.id) {
                self.recording.records().update(actor, is_owned, received, |property| !is_local(property));
            }
            if self.local_properties.last().is_some_and(|&(id, _)| id == actor.id)
                && let Some(mut own) = world.peek(actor)
            {
                status
                    .into_iter()
                    .for_each(|word| own.set_words(&actor.class.layout.properties[status_property], &[word]));
                self.recording.records().update(actor, is_owned, &own, is_local);
            }
        }
        self.candidates.retain(|&id| {
            slots.get(id).is_some_and(|actor| {
                actor.connection.is_some() || !self.local_conditions[actor.class_id.as_usize()].is_empty()
            })
        });
    }
}

impl Observer for Recorder {
    fn state(&mut self, actor: &Slot, received: &Snapshot, server_time: f64) {
        self.recording.records().start_clock(server_time);
        self.recording
            .records()
            .received(actor, received, |property| !self.local_properties.contains(&(actor.id, property)));
        if actor.connection.is_some() || !self.local_conditions[actor.class_id.as_usize()].is_empty() {
            self.candidates.insert(actor.id);
        }
    }

    fn call(&mut self, actor: ActorId, call: usize, arguments: BitReader<'_>) {
        self.recording.records().call(actor, call, arguments);
    }

    fn end(&mut self, actor: ActorId, closing: Closing) {
        self.recording.records().end(actor, closing);
        self.candidates.remove(&actor);
    }

    fn group(&mut self, begins: bool) {
        self.recording.records().group(begins);
    }

    fn map(&mut self, map: &Map, epoch: u32) {
        self.recording.records().map(&MapStamp::of(map, epoch));
    }
}
