//! The game's own movement step.

use std::mem;

use super::step::{LONGEST_FRAME, Stepper, drive};
use crate::class::Actor;
use crate::context::Context;
use crate::error::NotRun;
use crate::problem::ProblemKind;
use crate::role::Role;
use crate::wire::NetValue;

/// An actor that its player moves at once, without waiting for the server. Its struct needs `#[actor(predicted)]`.
///
/// The game writes one [`step`](Self::step), and calls [`drive`](Self::drive) each frame. The client that owns the
/// actor, while its remote role is `AutonomousProxy`, runs the step at once and sends the input. The server runs the
/// same steps. If it gets another result, the client goes back to the server's state, runs its later steps again, and
/// eases the drawn pose over 150 ms. On the authority `drive` just runs the step, so the same code moves a host's own
/// pawn and a bot.
///
/// ```
/// use replicate_core::{Classes, World, prelude::*};
///
/// #[derive(NetValue, Default)]
/// struct Keys {
///     walk: Vector,
///     jump: bool,
/// }
///
/// #[derive(Actor, Default)]
/// #[actor(kind = pawn, predicted, smoothing = interpolate)]
/// struct Hero {
///     #[replicated]
///     jumps: u32,
///     held_jump: bool,
/// }
///
/// impl Predict for Hero {
///     type Input = Keys;
///     type State = (u32, bool);
///
///     fn step(&mut self, cx: &mut Context<Self>, keys: &Keys, dt: f32) {
///         // The input is the client's word, so the step limits it.
///         cx.set_velocity(keys.walk.normalize_or_zero() * 5.0);
///         cx.set_location(cx.location() + cx.velocity() * dt);
///
///         // An input says what is held. The state tells when that began.
///         if keys.jump && !self.held_jump {
///             self.jumps += 1;
///             if !cx.is_replaying() {
///                 cx.emit("hop");
///             }
///         }
///         self.held_jump = keys.jump;
///     }
///
///     fn save(&self) -> (u32, bool) {
///         (self.jumps, self.held_jump)
///     }
///
///     fn restore(&mut self, state: (u32, bool)) {
///         (self.jumps, self.held_jump) = state;
///     }
/// }
///
/// let mut world = World::new(Classes::new().with::<Hero>())?;
/// let hero = world.spawn(Hero::default(), SpawnParams::default());
/// let keys = Keys { walk: Vector::new(1.0, 0.0, 0.0), jump: true };
/// world.update(hero, |hero, cx| hero.drive(cx, keys, 0.2))??;
/// assert_eq!((world.get(hero)?.jumps, world.info(hero)?.location().x), (1, 1.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # What the server allows
/// It runs each move once, in order, at the pace at which they were made. Moves that never arrive are skipped. It
/// corrects a client reliably and at most about ten times a second, and sends it no other movement.
///
/// | The client | The server |
/// |---|---|
/// | sends more time than passes | runs no more than has passed, plus 0.1% for drift, and drops the rest |
/// | falls behind, then catches up | lets it catch up half a second at most |
/// | goes silent, or sends under 75% of the time | steps for it with the default input, within a second |
/// | sends a NaN | steps with the default input, and reports a [`Problem`](crate::Problem) |
/// | sends over 100 kB or 390 messages a second for one actor | drops the excess, and reports it |
///
/// Moves do not count toward the connection's limits on calls.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is `predicted`, but has no movement step",
    label = "needs `impl Predict for {Self}`",
    note = "a class inherits its base's prediction without `predicted`"
)]
pub trait Predict: Actor {
    /// What the player is doing: the keys that are down, the aim. A step gets it rounded as it travels. The server
    /// steps with the default for a client that has gone silent.
    type Input: NetValue + Default;

    /// What `step` changes besides the location, rotation and velocity: stamina, a jump's timer. It may be `()`.
    /// It travels exactly, whatever its `precision`, so that the shortest step still counts.
    ///
    /// Its fields may be `#[replicated]` too. Others are sent them as usual, and the owner keeps what it has predicted
    /// until a correction says otherwise.
    type State: NetValue;

    /// Moves the actor by one input that lasts `dt` seconds, at most a twentieth.
    ///
    /// It runs on both sides, and again after a correction, so its result should depend on the input, the state and
    /// what does not move. Put effects under `!cx.is_replaying()`, and damage under `cx.has_authority()`. While the
    /// actor is attached its steps still run, and its location is left to its parent.
    fn step(&mut self, cx: &mut Context<'_, Self>, input: &Self::Input, dt: f32);

    /// The state as it is now.
    fn save(&self) -> Self::State;

    /// Takes a state that `save` gave, here or on the server.
    fn restore(&mut self, state: Self::State);

    /// Moves the actor by this frame's input, now. On a client it also sends the input. Call it once a frame for each
    /// actor that a player or bot at this machine controls, in any net mode.
    ///
    /// A long frame is split into several steps with the same input, and counts as a quarter of a second at most. On a
    /// client, frames of under a millisecond share a step while their input stays the same.
    ///
    /// If other code on a client has moved or turned the actor, the server will undo that, so it is reported as a
    /// [`Problem`](crate::Problem). Aim belongs in the input.
    ///
    /// # Errors
    /// [`Absorbed`](NotRun::Absorbed) unless this is the authority or the autonomous proxy.
    /// [`Rejected`](NotRun::Rejected), with a [`Problem`](crate::Problem), if the input cannot be sent or the class is
    /// not `predicted`.
    #[track_caller]
    fn drive(&mut self, cx: &mut Context<'_, Self>, input: Self::Input, dt: f32) -> Result<(), NotRun> {
        cx.debug_check_is_for(self);
        if cx.role() < Role::AutonomousProxy {
            return Err(NotRun::Absorbed);
        }
        let mut bits = mem::take(&mut cx.world_mut().motion.input_bits);
        let outcome =
            drive::<Own<Self>>(self, cx, &input, if dt > 0.0 { dt.min(LONGEST_FRAME) } else { 0.0 }, &mut bits);
        cx.world_mut().motion.input_bits = bits;
        outcome.map_err(|cause| {
            let connection = cx.connection();
            cx.world_mut().problems.report(ProblemKind::CallRejected, (Self::__NAME, "drive"), connection, cause);
            NotRun::Rejected
        })
    }
}

/// A class's own [`Predict`].
pub(crate) struct Own<T>(T);

impl<T: Predict> Stepper for Own<T> {
    type Actor = T;
    type Input = T::Input;
    type State = T::State;

    fn step(actor: &mut T, cx: &mut Context<'_, T>, input: &T::Input, dt: f32) {
        actor.step(cx, input, dt);
    }

    fn save(actor: &T, _: &Context<'_, T>) -> T::State {
        actor.save()
    }

    fn restore(actor: &mut T, _: &mut Context<'_, T>, state: T::State) {
        actor.restore(state);
    }
}
