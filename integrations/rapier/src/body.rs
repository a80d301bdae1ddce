//! A rigid body, as it travels.

use rapier3d::math::{Pose, Rotation, Vector as Vec3};
use rapier3d::prelude::{RigidBody, RigidBodyBuilder};
use replicate_core::{NetValue, Quat, Vector};

/// A body may sleep once it has been still for so many steps.
const STEPS_TO_SLEEP: u8 = 31;
/// In a step it is still if it goes less than so many metres, and its quaternion changes by less than so much.
const STILL_DISTANCE: f32 = 0.0015;
const STILL_TURN: f32 = 0.001;
/// The precision of both velocities.
const GRAIN: f32 = 0.002;

/// One rigid body, whose shape follows from its kind `K`.
///
/// Its location is kept to a millimetre, its rotation to about a hundredth of a degree, and its velocities to 0.002.
#[derive(NetValue, Clone, Debug, PartialEq)]
pub struct Body<K> {
    kind: K,
    #[net(precision = 0.001)]
    location: Vector,
    /// Which of the quaternion's parts is left out, since it follows from the other three.
    #[net(range = 0..=3)]
    largest: u8,
    #[net(precision = 0.0001, range = -0.7072..=0.7072)]
    others: [f32; 3],
    #[net(precision = 0.002)]
    velocity: Vector,
    #[net(precision = 0.002)]
    spin: Vector,
    #[net(range = 0..=STEPS_TO_SLEEP)]
    still_for: u8,
}

fn theirs(vector: Vector) -> Vec3 {
    vector.to_array().into()
}

fn ours(vector: Vec3) -> Vector {
    vector.to_array().into()
}

/// A velocity after a step. Rounding would undo gentle damping and leave a ball rolling for ever, so that takes a whole grain.
fn slowed(before: Vector, after: Vec3) -> Vector {
    let (before, after) = (before.to_array(), after.to_array());
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let (was, lost) = (before[axis], before[axis].abs() - after[axis].abs());
        let is_undone = lost > was.abs() * 1e-4 && (was - after[axis]).abs() < GRAIN;
        if is_undone { was - GRAIN.copysign(was) } else { after[axis] }
    });
    Vector::new(x, y, z)
}

impl<K> Body<K> {
    /// One that is unturned and not moving. It is awake, so it falls.
    pub fn new(kind: K, location: Vector) -> Self {
        Self { kind, location, largest: 3, others: [0.0; 3], velocity: Vector::ZERO, spin: Vector::ZERO, still_for: 0 }
    }

    /// The same, turned.
    #[must_use]
    pub fn turned(mut self, rotation: impl Into<Quat>) -> Self {
        let Quat { x, y, z, w } = rotation.into();
        self.set_rotation(Rotation::from_xyzw(x, y, z, w).normalize());
        self
    }

    /// What it is.
    pub fn kind(&self) -> &K {
        &self.kind
    }

    /// Where it is.
    pub fn location(&self) -> Vector {
        self.location
    }

    /// How it is turned.
    pub fn rotation(&self) -> Quat {
        let [x, y, z, w] = self.pose().rotation.to_array();
        Quat::new(x, y, z, w)
    }

    /// How far it goes in a second.
    pub fn velocity(&self) -> Vector {
        self.velocity
    }

    /// Its angular velocity: the axis, as long as the radians that it turns in a second.
    pub fn spin(&self) -> Vector {
        self.spin
    }

    /// Whether it is at rest, and so costs no bytes.
    pub fn is_asleep(&self) -> bool {
        self.is_drowsy() && self.velocity == Vector::ZERO && self.spin == Vector::ZERO
    }

    /// Adds to its velocity and its spin, and wakes it.
    pub fn push(&mut self, velocity: Vector, spin: Vector) {
        (self.velocity, self.spin, self.still_for) = (self.velocity + velocity, self.spin + spin, 0);
    }

    pub(crate) fn is_drowsy(&self) -> bool {
        self.still_for >= STEPS_TO_SLEEP
    }

    pub(crate) fn fall_asleep(&mut self) {
        (self.velocity, self.spin) = (Vector::ZERO, Vector::ZERO);
    }

    pub(crate) fn pose(&self) -> Pose {
        let (mut parts, largest) = ([0.0; 4], usize::from(self.largest));
        parts[largest] = (1.0 - self.others.iter().map(|part| part * part).sum::<f32>()).max(0.0).sqrt();
        (0..3).for_each(|place| parts[(largest + 1 + place) % 4] = self.others[place]);
        Pose::from_parts(theirs(self.location), Rotation::from_array(parts).normalize())
    }

    fn set_rotation(&mut self, rotation: Rotation) {
        let parts = rotation.to_array();
        let largest = (1..4).fold(0, |best, place| if parts[place].abs() > parts[best].abs() { place } else { best });
        self.largest = largest as u8;
        self.others = [1, 2, 3].map(|place| parts[(largest + place) % 4] * parts[largest].signum());
    }

    pub(crate) fn describe(&self, builder: RigidBodyBuilder) -> RigidBodyBuilder {
        builder.pose(self.pose()).linvel(theirs(self.velocity)).angvel(theirs(self.spin)).can_sleep(false)
    }

    /// Takes the outcome of a step. Stillness goes by the pose, since the solver leaves a stack some velocity.
    pub(crate) fn follow(&mut self, stepped: &RigidBody) {
        let is_still = self.is_near(stepped.position(), STILL_DISTANCE, STILL_TURN);
        self.still_for = if is_still { (self.still_for + 1).min(STEPS_TO_SLEEP) } else { 0 };
        self.location = ours(stepped.translation());
        (self.velocity, self.spin) = (slowed(self.velocity, stepped.linvel()), slowed(self.spin, stepped.angvel()));
        self.set_rotation(*stepped.rotation());
    }

    pub(crate) fn is_near(&self, other: &Pose, distance: f32, turn: f32) -> bool {
        let own = self.pose();
        let is_facing = |rotation: Rotation| (own.rotation - rotation).length() <= turn;
        own.translation.distance(other.translation) <= distance
            && (is_facing(other.rotation) || is_facing(-other.rotation))
    }
}
