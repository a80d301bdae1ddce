//! Puts a simulation's actors between its last two steps, and eases over what a replay has changed.

use rustc_hash::FxHashMap;

use super::simulation::{Member, Simulation};
use crate::id::{ActorId, ActorRef};
use crate::math::{Quat, Vector};
use crate::motion::{Interpolate, Movement, Pose};
use crate::world::World;

/// The seconds in which about two thirds of an error fade.
const FADE: f32 = 0.1;
/// After so many of those, nothing is left of it.
const FADES: f32 = 8.0;

/// What is added to a body, so that it goes on from where it was shown.
#[derive(Clone, Copy, Debug)]
struct Error {
    offset: Vector,
    turn: Quat,
    age: f32,
}

impl Error {
    fn apply(&self, location: Vector, rotation: Quat) -> (Vector, Quat) {
        let left = (-self.age / FADE).exp();
        (location + self.offset * left, rotation.then(Quat::IDENTITY.interpolate(&self.turn, left)))
    }
}

#[derive(Debug, Default)]
pub(super) struct Showing {
    actors: Vec<ActorRef>,
    errors: FxHashMap<ActorRef, Error>,
}

/// A member as it was in other members, unless the game has put it somewhere since.
fn counterpart<'a, S: Simulation>(member: &Member<S>, place: usize, others: &'a [Member<S>]) -> Option<&'a Member<S>> {
    let mut candidates = others.get(place).into_iter().chain(others);
    candidates.find(|other| other.actor == member.actor).filter(|other| other.placings == member.placings)
}

impl Showing {
    /// Notes that a replay has turned `old` into `new`.
    pub fn correct<S: Simulation>(&mut self, old: &[Member<S>], new: &[Member<S>]) {
        for (place, member) in new.iter().enumerate() {
            match counterpart(member, place, old) {
                Some(was) if was.body == member.body => {}
                Some(was) => {
                    let ((from, facing, _), (to, faces, _)) = (S::place(&was.body), S::place(&member.body));
                    let (from, facing) =
                        self.errors.get(&member.actor).map_or((from, facing), |error| error.apply(from, facing));
                    self.errors.insert(
                        member.actor,
                        Error { offset: from - to, turn: faces.inverse().then(facing), age: 0.0 },
                    );
                }
                None => _ = self.errors.remove(&member.actor),
            }
        }
    }

    /// Poses the actors at `fraction` of the way from `previous` to `latest`.
    pub fn show<S: Simulation>(
        &mut self,
        world: &mut World,
        [previous, latest]: [&[Member<S>]; 2],
        fraction: f32,
        dt: f32,
    ) {
        if !self.actors.iter().eq(latest.iter().map(|member| &member.actor)) {
            self.actors.retain(|&actor| latest.iter().all(|member| member.actor != actor));
            self.release(world);
            self.actors.extend(latest.iter().map(|member| member.actor));
        }
        for (place, member) in latest.iter().enumerate() {
            let (mut location, mut rotation, velocity) = S::place(&member.body);
            if let Some(was) = counterpart(member, place, previous).filter(|was| was.body != member.body) {
                let (from, facing, _) = S::place(&was.body);
                (location, rotation) = (from.lerp(location, fraction), facing.interpolate(&rotation, fraction));
            }
            if let Some(error) = self.errors.get(&member.actor) {
                (location, rotation) = error.apply(location, rotation);
            }
            world.simulate(
                ActorId::of(member.actor),
                Movement { pose: Pose { location, rotation: rotation.into() }, velocity },
            );
        }
        self.errors.retain(|_, error| {
            error.age += dt;
            error.age < FADE * FADES
        });
    }

    /// Gives the actors their own movement back.
    pub fn release(&mut self, world: &mut World) {
        self.actors.drain(..).for_each(|actor| world.stop_simulating(ActorId::of(actor)));
    }
}
