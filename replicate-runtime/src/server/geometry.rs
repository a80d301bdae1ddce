//! The game's say in what can be seen from where.

use replicate_core::{ActorRef, Room, Vector, World};

/// The game's walls, portals and fog, so that a client is not sent what its player cannot see.
///
/// Give one to [`ServerConfig::geometry`](crate::ServerConfig::geometry). It is asked only about actors that no earlier
/// line of the [`Relevancy`](crate::Relevancy) checklist has decided on, about four times a second for each viewer.
///
/// ```
/// use replicate_runtime::{Classes, Geometry, ServerConfig, Sight, prelude::*, sim::{Link, Sim}};
///
/// /// One wall, at X = 100.
/// struct Level;
///
/// impl Geometry for Level {
///     fn is_in_line_of_sight(&self, sight: &Sight<'_>) -> bool {
///         (sight.from.x < 100.0) == (sight.to.x < 100.0)
///     }
/// }
///
/// #[derive(Actor, Default)]
/// struct Player;
/// #[derive(Actor, Default)]
/// struct Barrel;
///
/// let config = ServerConfig::default().geometry(Level);
/// let mut sim = Sim::builder(Classes::new().with::<Player>().with::<Barrel>()).server(config).build()?;
/// let ann = sim.join(Link::perfect());
/// sim.server().spawn(Player, SpawnParams::player(ann));
/// let [near, behind] = [50.0, 150.0].map(|x| sim.server().spawn(Barrel, SpawnParams::at(Vector::new(x, 0.0, 0.0))));
/// sim.step();
/// assert!(sim.client(ann).contains(near) && !sim.client(ann).contains(behind));
/// # Ok::<(), replicate_runtime::ClassError>(())
/// ```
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
    /// The actor being asked about.
    pub actor: ActorRef,
    /// Where that is.
    pub to: Vector,
    /// The room that both are in, for a game whose rooms have different walls.
    pub room: Room,
    /// Whether the connection has more to send than its budget allows, which makes dearer tests worth their time.
    pub is_saturated: bool,
}
