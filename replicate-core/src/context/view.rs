//! One actor, as one connection sees it: what conditions and relevancy verdicts read.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::class::Flags;
use crate::id::ActorRef;
use crate::math::Vector;
use crate::role::{ConnectionId, NetMode, Role};
use crate::world::{Audience, Slot, Viewer, World};

/// An actor as one viewer of one connection sees it. A condition's variables are its methods, and it is the argument
/// of `is_relevant_to`.
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// #[derive(Actor, Default)]
/// #[actor(kind = controller)]
/// struct Player {
///     team: u8,
/// }
///
/// #[derive(Actor, Default)]
/// struct Mine {
///     team: u8,
/// }
///
/// #[actor]
/// impl Mine {
///     /// Only its own team is sent it.
///     #[event]
///     fn is_relevant_to(&self, view: &View) -> Option<bool> {
///         Some(view.world().get_as::<Player>(view.viewer()).is_ok_and(|player| player.team == self.team))
///     }
/// }
/// # World::new(Classes::new().with::<Player>().with::<Mine>())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    world: &'a World,
    actor: &'a Slot,
    audience: &'a Audience,
    viewer: Viewer,
    is_initial: bool,
    /// Set when the code asks who is looking, beyond whether that is the owner.
    is_personal: Option<&'a AtomicBool>,
}

impl<'a> View<'a> {
    pub(crate) fn new(
        world: &'a World,
        actor: &'a Slot,
        audience: &'a Audience,
        viewer: Viewer,
        is_initial: bool,
    ) -> Self {
        Self { world, actor, audience, viewer, is_initial, is_personal: None }
    }

    pub(crate) fn noting(self, is_personal: &'a AtomicBool) -> Self {
        Self { is_personal: Some(is_personal), ..self }
    }

    #[inline]
    fn who(&self) -> (&'a Audience, &Viewer) {
        if let Some(is_personal) = self.is_personal {
            is_personal.store(true, Ordering::Relaxed);
        }
        (self.audience, &self.viewer)
    }

    /// What the class's `is_relevant_to` says.
    #[inline]
    pub(crate) fn verdict(&self) -> Option<bool> {
        let class = self.actor.class;
        let (hook, actor) = class.events.is_relevant_to.zip(self.actor.actor.as_deref())?;
        (hook.run)(class.part(actor, hook.part), self)
    }

    /// What one of the class's conditions says.
    #[inline]
    pub(crate) fn holds(&self, condition: usize) -> bool {
        let (class, Some(actor)) = (self.actor.class, self.actor.actor.as_deref()) else { return false };
        let condition = &class.conditions[condition];
        condition.outer.is_none_or(|outer| self.holds(outer))
            && (condition.holds.run)(class.part(actor, condition.holds.part), self)
    }

    /// The world, to read other actors from.
    pub fn world(&self) -> &'a World {
        self.world
    }

    /// The actor.
    pub fn this(&self) -> ActorRef {
        self.actor.id.typed()
    }

    /// The connection that is asked about. A demo recorder has none.
    pub fn connection(&self) -> Option<ConnectionId> {
        self.who().0.connection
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
        self.who().0.is_recorder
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
        self.who().1.controller
    }

    /// What the viewer looks through.
    pub fn view_target(&self) -> ActorRef {
        self.who().1.target
    }

    /// Where the viewer looks from.
    pub fn view_location(&self) -> Vector {
        self.who().1.location
    }

    /// All of the connection's controllers.
    pub fn viewers(&self) -> &'a [ActorRef] {
        &self.who().0.controllers
    }
}
