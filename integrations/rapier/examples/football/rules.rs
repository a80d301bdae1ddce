//! The pitch, the things on it, and how a car drives.

use replicate_rapier::Rules;
use replicate_rapier::rapier3d::math::Vector as Vec3;
use replicate_rapier::rapier3d::prelude::{ColliderBuilder, RigidBody, RigidBodyBuilder};
use replicate_runtime::{NetValue, Vector};

/// From the centre spot to a corner of the ceiling.
pub const PITCH: Vector = Vector::new(36.0, 24.0, 14.0);
pub const GOAL_HALF_WIDTH: f32 = 8.0;
pub const BALL_RADIUS: f32 = 1.3;
/// These two are half of each side.
pub const CAR: Vector = Vector::new(1.3, 0.8, 0.4);
pub const CRATE: Vector = Vector::new(0.5, 0.5, 0.5);

const TOP_SPEED: f32 = 18.0;

#[derive(NetValue, Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Car,
    Ball,
    Crate,
}

#[derive(NetValue, Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    #[net(range = -1..=1)]
    pub throttle: i8,
    /// To the left.
    #[net(range = -1..=1)]
    pub steer: i8,
    pub jump: bool,
}

#[derive(Default)]
pub struct Football;

impl Rules for Football {
    type Kind = Kind;
    type Input = Controls;

    fn scenery(&self) -> Vec<ColliderBuilder> {
        let reach = Vec3::from(PITCH.to_array());
        let side = |way: Vec3| {
            let is_floor = way == Vec3::NEG_Z;
            ColliderBuilder::cuboid(50.0, 50.0, 50.0)
                .translation(way * if is_floor { Vec3::splat(50.0) } else { reach + 50.0 })
        };
        [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z].map(side).into()
    }

    fn collider(&self, kind: &Kind) -> ColliderBuilder {
        match kind {
            Kind::Car => ColliderBuilder::cuboid(CAR.x, CAR.y, CAR.z).density(4.0).friction(0.0),
            Kind::Ball => ColliderBuilder::ball(BALL_RADIUS).density(0.3).restitution(1.2),
            Kind::Crate => ColliderBuilder::cuboid(CRATE.x, CRATE.y, CRATE.z).friction(0.8),
        }
    }

    fn body(&self, kind: &Kind) -> RigidBodyBuilder {
        let (linear, angular) = if *kind == Kind::Ball { (0.3, 0.8) } else { (0.1, 0.5) };
        RigidBodyBuilder::dynamic().linear_damping(linear).angular_damping(angular)
    }

    fn steer(&self, _: &Kind, controls: &Controls, car: &mut RigidBody, dt: f32) {
        let (ahead, left, up) = (*car.rotation() * Vec3::X, *car.rotation() * Vec3::Y, *car.rotation() * Vec3::Z);
        let (mut velocity, mut spin) = (car.linvel(), car.angvel());
        if up.z > 0.8 && car.translation().z < CAR.z + 0.2 {
            let speed = velocity.dot(ahead);
            velocity += ahead * (f32::from(controls.throttle) * TOP_SPEED - speed) * 1.4 * dt;
            velocity -= left * velocity.dot(left) * 10.0 * dt;
            spin.z += (f32::from(controls.steer) * 2.4 - spin.z) * 14.0 * dt;
            velocity.z = if controls.jump { 6.5 } else { velocity.z };
        } else if *controls != Controls::default() {
            // A car that is on its roof rolls back onto its wheels.
            spin += (up.cross(Vec3::Z) + ahead * (-up.z).max(0.0)) * 40.0 * dt;
        }
        car.set_linvel(velocity, true);
        car.set_angvel(spin, true);
    }
}
