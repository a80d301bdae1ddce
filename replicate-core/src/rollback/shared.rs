//! The component that runs a simulation: on the server once, and on a client ahead of the server and again when it was wrong.

use std::fmt;

use super::showing::Showing;
use super::simulation::{Member, PLACINGS, Rounder, Simulation};
use super::steering::{MAX_AHEAD, Steering};
use super::timeline::Timeline;
use crate::class::{ActorComponent, ClassBuilder, Declares};
use crate::context::Context;
use crate::id::{ActorId, ActorRef};
use crate::problem::ProblemKind;
use crate::wire::{Chosen, Items, Packed, Quantising, Whole};
use crate::world::World;
use crate::world::engine::Engine;

/// The most states that are sent in a second.
const MAX_PUBLISHED: u32 = 30;

/// The component that runs a [`Simulation`] of several actors, which every client predicts as a whole.
///
/// A client runs ahead of the server by its round trip and a little more, with the others' last inputs held. When the
/// server's bodies disagree with what it had for that tick, it runs the later steps again from those, and eases over.
///
/// Each member's location, rotation and velocity are set in every tick, between the last two steps. Its own movement is not
/// sent. A client that has this actor has every body, so keep secrets out of them. Members leave when they are destroyed.
///
/// ```
/// use replicate_core::{Classes, Member, Rollback, Simulation, Steering, World, prelude::*};
///
/// #[derive(Default)]
/// struct Sliding;
///
/// #[derive(NetValue, Clone, PartialEq)]
/// struct Puck(#[net(precision = 0.01)] Vector);
///
/// impl Simulation for Sliding {
///     type Input = Vector;
///     type Body = Puck;
///
///     fn step(&mut self, members: &mut [Member<Self>], dt: f32) {
///         for member in members {
///             let push = member.input().map_or(Vector::ZERO, |push| push.normalize_or_zero());
///             member.body.0 += push * 6.0 * dt;
///         }
///     }
///
///     fn place(puck: &Puck) -> (Vector, Quat, Vector) {
///         (puck.0, Quat::IDENTITY, Vector::ZERO)
///     }
/// }
///
/// #[derive(Actor, Default)]
/// #[actor(always_relevant)]
/// struct Rink(#[component] Rollback<Sliding>);
///
/// #[derive(Actor, Default)]
/// struct Skater(#[component] Steering<Sliding>);
///
/// let mut world = World::new(Classes::new().with::<Rink>().with::<Skater>())?;
/// let rink = world.spawn(Rink::default(), SpawnParams::default());
/// let skater = world.spawn(Skater::default(), SpawnParams::default());
/// world.update(rink, |rink, _| rink.0.insert(skater, Puck(Vector::ZERO)))?;
///
/// world.update(skater, |skater, _| skater.0.hold(Vector::new(1.0, 0.0, 0.0)))?;
/// world.tick(std::time::Duration::from_millis(250));
/// assert_eq!(world.get(rink)?.0.body(skater).map(|puck| puck.0.x), Some(1.5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Rollback<S: Simulation> {
    /// The server's word, which is all that replicates.
    tick: u64,
    members: Vec<Member<S>>,

    simulation: S,
    shown: Timeline<S>,
    showing: Showing,
    has_begun: bool,

    /// On the server, the bytes that it may yet publish.
    allowance: f32,

    /// On a client, the tick of the last word that it has acted on, and the replay from there while that is under way.
    heard: u64,
    replay: Option<Timeline<S>>,
    rollbacks: u64,
}

impl<S: Simulation> Rollback<S> {
    /// Adds an actor, or gives it another body with nothing drawn in between. On a client the server undoes this, as it does
    /// any change.
    pub fn insert(&mut self, actor: ActorRef<impl ?Sized>, body: S::Body) {
        let (actor, members) = (ActorId::of(actor).typed(), self.shown.latest_mut());
        match members.iter_mut().find(|member| member.actor == actor) {
            Some(member) => (member.body, member.placings) = (body, (member.placings + 1) % PLACINGS),
            None => members.push(Member { actor, ..Member::new(body, None) }),
        }
    }

    /// Takes an actor out, after which its own movement is sent again.
    pub fn remove(&mut self, actor: ActorRef<impl ?Sized>) -> Option<S::Body> {
        self.shown.latest_mut().extract_if(.., |member| member.actor.is(actor)).next().map(|member| member.body)
    }

    /// The members after the latest step here, in the order in which they were added.
    pub fn members(&self) -> &[Member<S>] {
        self.shown.latest()
    }

    /// An actor's body after that step.
    pub fn body(&self, actor: ActorRef<impl ?Sized>) -> Option<&S::Body> {
        self.members().iter().find(|member| member.actor.is(actor)).map(|member| &member.body)
    }

    /// The same, to push.
    pub fn body_mut(&mut self, actor: ActorRef<impl ?Sized>) -> Option<&mut S::Body> {
        self.shown.latest_mut().iter_mut().find(|member| member.actor.is(actor)).map(|member| &mut member.body)
    }

    /// How often this client has gone back to the server's word.
    pub fn rollbacks(&self) -> u64 {
        self.rollbacks
    }

    fn run(&mut self, cx: &mut Context<'_, Self>, dt: f32) {
        let (due, mut rounder) = (cx.world().input_time() * f64::from(S::RATE), Rounder::new(cx.world().limits()));
        if cx.has_authority() {
            self.serve(cx.world(), due as u64, dt, &mut rounder);
        } else {
            self.predict(cx.world_mut(), due as u64, &mut rounder);
        }
        if rounder.has_clamped() {
            let (class, detail) = (cx.class_name(), "a body or an input is outside what can be sent");
            cx.world_mut().problems().report(ProblemKind::Clamped, (class, Self::__NAME), None, detail);
        }
        let (tick, latest) = (self.shown.tick(), self.shown.latest());
        let previous = tick.checked_sub(1).and_then(|tick| self.shown.at(tick)).unwrap_or(latest);
        self.showing.show(cx.world_mut(), [previous, latest], (due - tick as f64).clamp(0.0, 1.0) as f32, dt);
    }

    fn serve(&mut self, world: &World, due: u64, dt: f32, rounder: &mut Rounder) {
        let ticks_passed = (dt * S::RATE as f32).ceil() as u32;
        let steps =
            if std::mem::replace(&mut self.has_begun, true) { S::MAX_STEPS } else { ticks_passed.min(S::MAX_STEPS) };
        self.shown.skip_to(due.saturating_sub(steps.into()));
        self.shown.latest_mut().retain(|member| world.contains(member.actor));
        self.shown.advance(due, (&mut self.simulation, rounder), |member, tick, rounder| {
            let owner = world.info(member.actor).ok().and_then(|info| info.connection());
            let steering = world.component::<Steering<S>>(member.actor).ok();
            member.input = steering.map(|steering| steering.served_input(world, owner, tick));
            member.input.iter_mut().for_each(|input| _ = rounder.round(input));
        });
        self.shown.forget_before(u64::MAX);

        self.allowance = (self.allowance + S::BYTES_PER_SECOND as f32 * dt).min(S::BYTES_PER_SECOND as f32 / 10.0);
        if self.allowance > 0.0 && self.shown.tick() >= self.tick + u64::from((S::RATE / MAX_PUBLISHED).max(1)) {
            let members = self.shown.latest_mut();
            for (place, member) in members.iter_mut().enumerate() {
                if self.members.get(place) != Some(member) {
                    self.allowance -= rounder.round(member) as f32 / 8.0;
                }
            }
            self.members.clone_from(members);
            self.tick = self.shown.tick();
        }
    }

    fn predict(&mut self, world: &mut World, due: u64, rounder: &mut Rounder) {
        self.compare();
        let due = due.min(self.tick.saturating_add(MAX_AHEAD * u64::from(S::RATE)));
        let is_ours =
            |actor| world.players().server().is_up && world.info(actor).is_ok_and(|info| info.connection().is_some());
        let ours = self.shown.latest().iter().map(|member| member.actor).filter(|&actor| is_ours(actor));
        let ours: Vec<_> = ours.filter_map(|actor| world.cast::<Steering<S>>(actor)).collect();
        for &actor in ours.iter().filter(|_| due > self.shown.tick()) {
            _ = world.update(actor, |steering, cx| steering.commit(cx, (self.heard, self.shown.tick() + 1), rounder));
        }
        let steer = |member: &mut Member<S>, tick, _: &mut Rounder| {
            let steering = ours.iter().find(|own| own.is(member.actor)).and_then(|&own| world.get(own).ok());
            member.input = steering.and_then(|steering| steering.input_at(tick)).cloned().or(member.input.take());
        };
        self.shown.advance(due, (&mut self.simulation, rounder), steer);
        if let Some(replay) = &mut self.replay {
            replay.advance(self.shown.tick(), (&mut self.simulation, rounder), steer);
        }
        if let Some(replay) = self.replay.take_if(|replay| replay.tick() == self.shown.tick()) {
            self.showing.correct(self.shown.latest(), replay.latest());
            self.shown = replay;
        }
    }

    /// Acts on the server's latest word. A replay is finished first, or on a slow machine none ever would be.
    fn compare(&mut self) {
        let predicted = self.shown.at(self.tick);
        if self.tick == self.heard || self.replay.is_some() && predicted.is_some() {
            return;
        }
        let agree = |(own, actual): (&Member<S>, &Member<S>)| {
            (own.actor, own.placings, &own.input) == (actual.actor, actual.placings, &actual.input)
                && S::agrees(&own.body, &actual.body)
        };
        match predicted {
            Some(own) if own.len() == self.members.len() && own.iter().zip(&self.members).all(agree) => {}
            Some(_) => {
                (self.replay, self.rollbacks) =
                    (Some(Timeline::new(self.tick, self.members.clone())), self.rollbacks + 1)
            }
            // It has only just joined, has fallen behind, or has jumped in a demo.
            None => (self.shown, self.replay) = (Timeline::new(self.tick, self.members.clone()), None),
        }
        self.heard = self.tick;
        self.shown.forget_before(self.tick);
    }
}

impl<S: Simulation> Default for Rollback<S> {
    fn default() -> Self {
        Self {
            tick: 0,
            members: Vec::new(),
            simulation: S::default(),
            shown: Timeline::new(0, Vec::new()),
            showing: Showing::default(),
            has_begun: false,
            allowance: 0.0,
            heard: 0,
            replay: None,
            rollbacks: 0,
        }
    }
}

impl<S: Simulation> fmt::Debug for Rollback<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rollback")
            .field("tick", &self.shown.tick())
            .field("members", &self.members())
            .finish_non_exhaustive()
    }
}

impl<S: Simulation> Declares for Rollback<S> {}

#[diagnostic::do_not_recommend]
impl<S: Simulation> ActorComponent for Rollback<S> {
    const __NAME: &'static str = "Rollback";

    fn __describe(class: &mut ClassBuilder<Self>) {
        class.field("tick", Chosen::packed(Whole(Packed)), Quantising::EXACT, |this| &this.tick, |this| &mut this.tick);
        class.field(
            "members",
            Chosen::packed(Items(Packed)),
            Quantising::EXACT,
            |this| &this.members,
            |this| &mut this.members,
        );
        class.saved(&["members"], Packed, |this| this.shown.latest(), |this| this.shown.latest_mut());
        class.tick(Self::run);
        class.destroyed(|this, cx| this.showing.release(cx.world_mut()));
    }
}
