//! Which bodies a step has to include.

use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};

/// The places of the bodies that are restless, and of all that they may touch through any chain of others, in order.
pub(crate) fn awake(bounds: &[Aabb], is_restless: impl Fn(usize) -> bool) -> Vec<usize> {
    let (mut found, mut rest): (Vec<_>, Vec<_>) = (0..bounds.len()).partition(|&place| is_restless(place));
    let mut next = 0;
    while let Some(&place) = found.get(next) {
        found.extend(rest.extract_if(.., |&mut other| bounds[place].intersects(&bounds[other])));
        next += 1;
    }
    found.sort_unstable();
    found
}
