//! The level: its walls, what is placed in it, and who can see what.

use replicate_runtime::{Geometry, Map, Sight, SpawnParams, Vector, World};

use crate::{Door, Ferry, Pickup, Supply, Team, all};

/// The far corner of the level. The near one is the origin.
pub const SIZE: Vector = point(1600.0, 1000.0);

/// The middle of the level, where the tank waits between two doors.
pub const CENTRE: Vector = point(800.0, 500.0);

/// One team's walls. The other's are the same, turned half round.
const HALF_OF_THE_WALLS: [Block; 12] = [
    Block::new(640.0, 370.0, 960.0, 394.0),
    Block::new(640.0, 370.0, 664.0, 445.0),
    Block::new(640.0, 555.0, 664.0, 630.0),
    Block::new(240.0, 390.0, 268.0, 610.0),
    Block::new(400.0, 140.0, 428.0, 320.0),
    Block::new(400.0, 140.0, 570.0, 168.0),
    Block::new(380.0, 700.0, 540.0, 728.0),
    Block::new(160.0, 170.0, 240.0, 230.0),
    Block::new(160.0, 780.0, 240.0, 840.0),
    Block::new(770.0, 130.0, 830.0, 220.0),
    Block::new(450.0, 470.0, 500.0, 530.0),
    Block::new(620.0, 860.0, 648.0, 1000.0),
];

/// A place on the floor.
pub const fn point(x: f32, y: f32) -> Vector {
    Vector::new(x, y, 0.0)
}

/// Something solid, with its sides along the axes.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// The corner nearest the origin.
    pub min: Vector,
    /// The opposite corner.
    pub max: Vector,
}

impl Block {
    const fn new(left: f32, top: f32, right: f32, bottom: f32) -> Self {
        Self { min: point(left, top), max: point(right, bottom) }
    }

    /// What a shut door at this place fills.
    pub fn of_door(centre: Vector) -> Self {
        Self { min: centre - point(6.0, 55.0), max: centre + point(6.0, 55.0) }
    }

    pub(crate) fn grown(self, margin: f32) -> Self {
        Self { min: self.min - point(margin, margin), max: self.max + point(margin, margin) }
    }

    fn nearest(self, to: Vector) -> Vector {
        point(to.x.clamp(self.min.x, self.max.x), to.y.clamp(self.min.y, self.max.y))
    }

    /// How far along a line, from 0 to 1, it enters this block.
    pub(crate) fn entry(self, from: Vector, to: Vector) -> Option<f32> {
        let (mut enters, mut leaves) = (0.0_f32, 1.0_f32);
        for (from, to, min, max) in [(from.x, to.x, self.min.x, self.max.x), (from.y, to.y, self.min.y, self.max.y)] {
            let (one, other) = ((min - from) / (to - from), (max - from) / (to - from));
            (enters, leaves) = (enters.max(one.min(other)), leaves.min(one.max(other)));
        }
        (enters < leaves).then_some(enters)
    }
}

/// Every wall.
pub fn walls() -> impl Iterator<Item = Block> {
    HALF_OF_THE_WALLS.into_iter().flat_map(|wall| [wall, Block { min: SIZE - wall.max, max: SIZE - wall.min }])
}

/// The walls, and the doors that are shut.
pub fn obstacles(world: &World) -> impl Iterator<Item = Block> {
    let shut = all::<Door>(world).filter(|(_, door)| !door.is_open);
    walls().chain(shut.filter_map(|(door, _)| Some(Block::of_door(world.info(door).ok()?.location()))))
}

/// Where a line first meets an obstacle, if it does.
pub fn trace(world: &World, from: Vector, to: Vector) -> Option<Vector> {
    let first = obstacles(world).filter_map(|block| block.entry(from, to)).min_by(f32::total_cmp)?;
    Some(from.lerp(to, first))
}

/// Whether a place is inside the level.
pub fn contains(place: Vector) -> bool {
    (0.0..=SIZE.x).contains(&place.x) && (0.0..=SIZE.y).contains(&place.y)
}

/// Pushes a circle out of the obstacles and into the level, so that whatever walks into a wall slides along it.
pub fn make_room(world: &World, mut centre: Vector, radius: f32) -> Vector {
    for block in obstacles(world) {
        let nearest = block.nearest(centre);
        if centre.distance(nearest) < radius {
            centre = nearest + (centre - nearest).normalize_or_zero() * radius;
        }
    }
    Block { min: Vector::ZERO, max: SIZE }.grown(-radius).nearest(centre)
}

/// One of the places where a team's soldiers start.
pub fn start(team: Team, turn: u32) -> Vector {
    let place = point(110.0, [500.0, 350.0, 650.0, 425.0, 575.0][turn as usize % 5]);
    if team == Team::Red { place } else { SIZE - place }
}

/// The actors that every machine places by itself.
pub fn map() -> Map {
    let mut map = Map::new("vault");
    for side in [|place| place, |place| SIZE - place] {
        map.place(SpawnParams::at(side(point(652.0, 500.0))), Door::default);
        map.place(SpawnParams::at(side(point(334.0, 500.0))), Ferry::default);
        for (x, y, supply) in
            [(490.0, 235.0, Supply::Ammo), (540.0, 920.0, Supply::Ammo), (800.0, 300.0, Supply::Health)]
        {
            map.place(SpawnParams::at(side(point(x, y))), move || Pickup::of(supply));
        }
    }
    map
}

/// Tells the server what blocks sight. What a player cannot see is not sent, so no cheat can show it.
pub(crate) struct Walls;

impl Geometry for Walls {
    fn is_in_line_of_sight(&self, sight: &Sight<'_>) -> bool {
        trace(sight.world, sight.from, sight.to).is_none()
    }
}
