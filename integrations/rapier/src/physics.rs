//! One step of rapier.
//!
//! A solver that lasts remembers its contacts, and goes on from their impulses. No server could send that, so two machines
//! with the same bodies would drift apart. Each step therefore has a new rapier world, of the bodies that are awake.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{Collider, ColliderBuilder, IntegrationParameters, PhysicsWorld, RigidBody, RigidBodyBuilder};
use replicate_core::{Member, NetValue, Quat, Simulation, Vector};

use crate::body::Body;
use crate::islands;

/// A sleeping body wakes when another comes within so many metres.
const MARGIN: f32 = 0.02;

/// A game's part of its [`Physics`]. Each method must give the same on every machine, whenever it is asked.
pub trait Rules: Default + Send + Sync + 'static {
    /// What tells one sort of body from another, such as a car from a ball.
    type Kind: NetValue + Clone + PartialEq;

    /// What a player is holding. The default is to let go, and any other keeps its body awake.
    type Input: NetValue + Clone + Default + PartialEq;

    /// Steps in a second.
    const RATE: u32 = 60;

    /// What every body is pulled by.
    const GRAVITY: Vector = Vector::new(0.0, 0.0, -9.81);

    /// What never moves. It is asked for once.
    fn scenery(&self) -> Vec<ColliderBuilder>;

    /// A kind's shape, density and surface. It is asked for in every step, so keep a dear shape in `self` and clone it.
    fn collider(&self, kind: &Self::Kind) -> ColliderBuilder;

    /// A kind's damping and the like. Its pose and velocities are set afterwards.
    fn body(&self, _kind: &Self::Kind) -> RigidBodyBuilder {
        RigidBodyBuilder::dynamic()
    }

    /// Applies an input for one step of `dt` seconds. A client may have sent anything, so limit it.
    fn steer(&self, _kind: &Self::Kind, _input: &Self::Input, _body: &mut RigidBody, _dt: f32) {}

    /// Tunes the solver.
    fn tune(&self, _parameters: &mut IntegrationParameters) {}
}

/// The [`Simulation`] of a game's [`Rules`]. It has rigid bodies of one collider each, and no joints.
#[derive(Debug)]
pub struct Physics<R> {
    rules: R,
    scenery: Vec<Collider>,
}

impl<R: Rules> Default for Physics<R> {
    fn default() -> Self {
        let rules = R::default();
        Self { scenery: rules.scenery().into_iter().map(Collider::from).collect(), rules }
    }
}

impl<R: Rules> Simulation for Physics<R> {
    type Input = R::Input;
    type Body = Body<R::Kind>;

    const RATE: u32 = R::RATE;

    fn step(&mut self, members: &mut [Member<Self>], dt: f32) {
        let is_restless = |member: &Member<Self>| {
            !member.body.is_drowsy() || member.input().is_some_and(|input| *input != R::Input::default())
        };
        let colliders: Vec<_> = members.iter().map(|member| self.rules.collider(member.body.kind())).collect();
        let bounds = members.iter().zip(&colliders).map(|(Member { body, .. }, collider)| {
            collider
                .shape
                .compute_aabb(&(body.pose() * collider.position))
                .loosened(MARGIN + body.velocity().length() * dt)
        });
        let awake = islands::awake(&bounds.collect::<Vec<_>>(), |place| is_restless(&members[place]));

        let mut world = PhysicsWorld { gravity: R::GRAVITY.to_array().into(), ..PhysicsWorld::default() };
        self.rules.tune(&mut world.integration_parameters);
        world.integration_parameters.dt = dt;
        self.scenery.iter().for_each(|collider| _ = world.colliders.insert(collider.clone()));
        let mut handles = vec![None; members.len()];
        for &place in &awake {
            let (member, kind) = (&members[place], members[place].body.kind());
            let (handle, _) = world.insert(member.body.describe(self.rules.body(kind)), colliders[place].build());
            if let Some(input) = member.input() {
                self.rules.steer(kind, input, &mut world.bodies[handle], dt);
            }
            handles[place] = Some(handle);
        }
        if !awake.is_empty() {
            world.step();
        }
        for (member, handle) in members.iter_mut().zip(handles) {
            match handle {
                Some(handle) => member.body.follow(&world.bodies[handle]),
                None => member.body.fall_asleep(),
            }
        }
    }

    fn place(body: &Self::Body) -> (Vector, Quat, Vector) {
        (body.location(), body.rotation(), body.velocity())
    }

    fn agrees(predicted: &Self::Body, actual: &Self::Body) -> bool {
        predicted.kind() == actual.kind()
            && predicted.is_near(&actual.pose(), 0.0035, 0.0005)
            && predicted.velocity().is_within(0.035, actual.velocity())
            && predicted.spin().is_within(0.035, actual.spin())
    }
}
