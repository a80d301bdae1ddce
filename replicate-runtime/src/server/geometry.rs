//! The game's say in what can be seen from where.

use replicate_core::{ActorRef, Vector, World};

/// Fog, walls and portals. It is asked only about actors that nothing cheaper has decided on.
pub trait Geometry: Send + Sync + 'static {
    /// Whether nothing stands between the viewer and the actor's centre.
    fn is_in_line_of_sight(&self, sight: &Sight<'_>) -> bool;

    /// Whether the actor's centre can be seen through a portal. It is asked if there is no direct line.
    fn is_seen_through_portal(&self, _sight: &Sight<'_>) -> bool {
        false
    }

    /// How far one can see from a place, if there is fog.
    fn fog_distance(&self, _at: Vector) -> Option<f32> {
        None
    }
}

/// One question for a [`Geometry`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sight<'a> {
    /// The server's world, for doors and other actors that block sight.
    pub world: &'a World,
    /// The player's controller.
    pub viewer: ActorRef,
    /// Where it looks from.
    pub from: Vector,
    /// The actor being judged.
    pub actor: ActorRef,
    /// Where that is.
    pub to: Vector,
    /// Whether the connection has more to send than its budget allows, which makes dearer tests worth their time.
    pub is_saturated: bool,
}
