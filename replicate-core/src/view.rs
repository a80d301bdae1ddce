//! One actor, as one connection sees it: what conditions and relevancy verdicts read.

use crate::class::Flags;
use crate::handle::ActorRef;
use crate::math::Vector;
use crate::role::{ConnectionId, NetMode, Role};
use crate::world::{Slot, World};

/// One of a connection's points of view.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewer {
    /// The player's controller.
    pub controller: ActorRef,
    /// What it looks through.
    pub target: ActorRef,
    /// Where it looks from.
    pub location: Vector,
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

/// An actor as one viewer of one connection sees it. A condition's variables are its methods, and it is the argument
/// of `is_relevant_to`.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    world: &'a World,
    actor: &'a Slot,
    audience: &'a Audience,
    viewer: Viewer,
    is_initial: bool,
}

impl<'a> View<'a> {
    pub(crate) fn new(
        world: &'a World,
        actor: &'a Slot,
        audience: &'a Audience,
        viewer: Viewer,
        is_initial: bool,
    ) -> Self {
        Self { world, actor, audience, viewer, is_initial }
    }

    /// The world, to read other actors from.
    pub fn world(&self) -> &'a World {
        self.world
    }

    /// The actor being judged.
    pub fn this(&self) -> ActorRef {
        self.actor.id.typed()
    }

    /// The connection that it is judged for. A demo recorder has none.
    pub fn connection(&self) -> Option<ConnectionId> {
        self.audience.connection
    }

    /// Whether that connection owns the actor.
    pub fn net_owner(&self) -> bool {
        self.audience.owns(self.actor)
    }

    /// Whether this is for the actor's opening on that connection.
    pub fn net_initial(&self) -> bool {
        self.is_initial
    }

    /// Always true, since only changes are ever sent.
    pub fn net_dirty(&self) -> bool {
        true
    }

    /// The sender's role.
    pub fn role(&self) -> Role {
        self.actor.role
    }

    /// The role of that connection's copy.
    pub fn remote_role(&self) -> Role {
        self.actor.remote_role.for_client(self.net_owner())
    }

    /// Whether the receiver is a demo recorder.
    pub fn demo_recording(&self) -> bool {
        self.audience.is_recorder
    }

    /// Whether the receiver is a client's demo recorder.
    pub fn client_demo_recording(&self) -> bool {
        self.audience.is_recorder && self.net_mode() == NetMode::Client
    }

    /// Whether the receiver owns the actor and is recording a demo.
    pub fn rep_client_demo(&self) -> bool {
        self.audience.is_recording && self.net_owner()
    }

    /// Whether the actor is being torn off.
    pub fn torn_off(&self) -> bool {
        self.actor.flags.has(Flags::TORN_OFF)
    }

    /// Whether the actor is hidden.
    pub fn hidden(&self) -> bool {
        self.actor.flags.has(Flags::HIDDEN)
    }

    /// The sender's net mode.
    pub fn net_mode(&self) -> NetMode {
        self.world.net_mode()
    }

    /// The sender's time, in seconds.
    pub fn time(&self) -> f64 {
        self.world.time()
    }

    /// The player's controller, or `NONE` if the connection has none.
    pub fn viewer(&self) -> ActorRef {
        self.viewer.controller
    }

    /// What the viewer looks through.
    pub fn view_target(&self) -> ActorRef {
        self.viewer.target
    }

    /// Where the viewer looks from.
    pub fn view_location(&self) -> Vector {
        self.viewer.location
    }

    /// All of the connection's controllers.
    pub fn viewers(&self) -> &'a [ActorRef] {
        &self.audience.controllers
    }
}
