//! glam's types as fields.

use glam::{DVec3, IVec2, Vec2, Vec3, Vec3A};
use replicate_core::prelude::*;

use crate::sent;

#[test]
fn a_vector_is_exact_until_it_has_a_precision() {
    let value = Vec3::new(0.3, -1.1, 7.0);
    assert_eq!(sent!(Vec3 = value), value);
    assert_eq!(sent!(Vec3 = value, precision = 0.5), Vec3::new(0.5, -1.0, 7.0));
    assert_eq!(sent!(Option<Vec3A> = Some(value.into()), precision = 0.5), Some(Vec3A::new(0.5, -1.0, 7.0)));
    assert_eq!(sent!(Vec2 = value.truncate(), precision = 0.5), Vec2::new(0.5, -1.0));
    assert_eq!(sent!(DVec3 = DVec3::splat(0.1)), DVec3::splat(0.1));
}

#[test]
fn a_range_clamps_each_component() {
    assert_eq!(sent!(IVec2 = IVec2::new(-9, 3), range = 0..=7), IVec2::new(0, 3));
    assert_eq!(sent!(Vec3 = Vec3::new(-9.0, 0.25, 9.0), range = -1..=1), Vec3::new(-1.0, 0.25, 1.0));
}

#[test]
fn a_quaternion_arrives_as_the_same_rotation() {
    let turn = glam::Quat::from_rotation_z(4.0);
    assert!(turn.w < 0.0);
    assert!(sent!(glam::Quat = turn).abs_diff_eq(-turn, 1e-6));
}

#[test]
fn conversions_keep_the_order_of_components() {
    assert_eq!(Vector::from(Vec3::new(1.0, 2.0, 3.0)), Vector::new(1.0, 2.0, 3.0));
    assert_eq!(glam::Quat::from(Quat::new(0.1, 0.2, 0.3, 0.4)).to_array(), [0.1, 0.2, 0.3, 0.4]);
}

#[test]
fn a_rotators_quaternion_turns_vectors_as_it_does() {
    use replicate_core::{Quat, Rotator, Vector};
    let vector = Vector::new(1.0, 2.0, 3.0);
    for (pitch, yaw, roll) in [(0, 0, 0), (5000, 0, 0), (0, 20_000, 0), (0, 0, -9000), (40_000, -7000, i32::MIN + 300)]
    {
        let rotator = Rotator::new(pitch, yaw, roll);
        let turned = glam::Quat::from(Quat::from(rotator)) * glam::Vec3::from(vector);
        assert!(rotator.rotate(vector).distance(turned.into()) < 1e-4, "{rotator:?}");
    }
}
