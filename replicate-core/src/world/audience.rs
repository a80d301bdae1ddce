//! Whoever state is sent to, and what an actor's own rules say about them.

use super::World;
use super::slots::{Rule, Slot};
use crate::class::Reads;
use crate::context::{ActorInfo, View};
use crate::id::ActorRef;
use crate::math::Vector;
use crate::role::ConnectionId;
use crate::room::Room;

/// One of a connection's points of view.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewer {
    /// The player's controller.
    pub controller: ActorRef,
    /// What it looks through.
    pub target: ActorRef,
    /// Where it looks from.
    pub location: Vector,
    /// The room of what it looks through.
    pub room: Room,
    /// Whether every pawn is relevant to it.
    pub all_pawns: bool,
}

/// Whoever state is being sent to.
#[derive(Clone, Debug, Default)]
pub struct Audience {
    /// The connection, unless it is a recorder.
    pub connection: Option<ConnectionId>,
    /// Its points of view.
    pub viewers: Vec<Viewer>,
    /// The controller of each.
    pub controllers: Vec<ActorRef>,
    /// Whether it is a demo recorder.
    pub is_recorder: bool,
    /// Whether it is a client that records a demo.
    pub is_recording: bool,
}

impl Audience {
    /// Whether it owns an actor.
    #[inline]
    pub fn owns(&self, actor: &Slot) -> bool {
        actor.connection.is_some() && actor.connection == self.connection
    }
}

impl World {
    /// Finds a connection's viewers anew. Returns whether anything but their locations has changed.
    pub(super) fn refresh_viewers(&self, audience: &mut Audience) -> bool {
        let controllers = audience.connection.map_or(&[][..], |connection| self.players.controllers(connection));
        let mut has_changed = controllers.len() != audience.viewers.len();
        audience.viewers.resize(controllers.len(), Viewer::default());
        for (viewer, &index) in audience.viewers.iter_mut().zip(controllers) {
            let (slot, old) = (&self.slots[index], *viewer);
            let target = ActorInfo::new(self, slot).target();
            *viewer = Viewer {
                controller: slot.id.typed(),
                target: target.id.typed(),
                location: slot.extra().view_location.unwrap_or(target.location),
                room: target.room,
                all_pawns: slot.extra().replicate_all_pawns,
            };
            has_changed |= Viewer { location: viewer.location, ..old } != *viewer;
        }
        if has_changed {
            audience.controllers = audience.viewers.iter().map(|viewer| viewer.controller).collect();
        }
        has_changed
    }

    /// Whether one of an actor's conditions holds for any viewer of an audience.
    pub(super) fn condition_holds(&self, slot: &Slot, condition: usize, audience: &Audience, is_initial: bool) -> bool {
        let holds = |viewer: &Viewer| View::new(self, slot, audience, *viewer, is_initial).holds(condition);
        let holds = if slot.class.conditions[condition].reads < Reads::World || audience.viewers.is_empty() {
            holds(&Viewer::default())
        } else {
            audience.viewers.iter().any(holds)
        };
        let rule = Rule::Condition { index: condition, is_initial };
        holds && slot.restrict(rule, audience.connection, Some(true)) == Some(true)
    }
}
