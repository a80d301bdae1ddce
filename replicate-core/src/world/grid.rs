//! A spatial hash of actors, so that a viewer or a search pays for its neighbourhood alone.
//!
//! There is one level for each power of two of cull distance, with cells half that wide, so that games in any unit and
//! with any mix of distances get cells that suit them.

use rustc_hash::FxHashMap;

use super::slots::{GridSpot, SlotIndex, Slots};
use crate::math::Vector;
use crate::room::Room;

type CellKey = [i32; 3];

/// What a query needs to know of an actor, copied so that it reads nothing else.
#[derive(Clone, Copy, Debug)]
pub struct GridEntry {
    /// The actor's slot.
    pub slot: SlotIndex,
    /// Where it is.
    pub location: Vector,
    /// Its cull distance.
    pub cull_distance: f32,
}

#[derive(Debug, Default)]
struct Cell {
    level: usize,
    room: Room,
    key: CellKey,
    entries: Vec<GridEntry>,
}

#[derive(Debug)]
struct Level {
    exponent: i32,
    cells_per_unit: f32,
    /// The greatest cull distance that it has held.
    reach: f32,
    /// The corners of all that it has held, so that a flat world is searched in two dimensions.
    bounds: (CellKey, CellKey),
    cells: FxHashMap<(Room, CellKey), u32>,
}

impl Level {
    #[inline]
    fn key(&self, location: Vector) -> CellKey {
        // As `floor`, which is a library call on most targets.
        let floor = |component: f32| {
            let exact = component * self.cells_per_unit;
            (exact as i32).saturating_sub((exact < exact as i32 as f32).into())
        };
        [floor(location.x), floor(location.y), floor(location.z)]
    }
}

/// Keeps each actor's place in a grid.
pub(crate) trait Spots {
    fn spot(&mut self, slot: SlotIndex) -> &mut GridSpot;
}

impl Spots for Slots {
    #[inline]
    fn spot(&mut self, slot: SlotIndex) -> &mut GridSpot {
        &mut self[slot].grid_spot
    }
}

impl Spots for Vec<GridSpot> {
    fn spot(&mut self, slot: SlotIndex) -> &mut GridSpot {
        self.resize(self.len().max(slot.as_usize() + 1), GridSpot::NONE);
        &mut self[slot.as_usize()]
    }
}

/// The grid.
#[derive(Debug, Default)]
pub struct Grid {
    levels: Vec<Level>,
    cells: Vec<Cell>,
    free_cells: Vec<u32>,
}

impl Grid {
    pub(crate) fn insert(&mut self, spots: &mut impl Spots, room: Room, entry: GridEntry) {
        let exponent = entry.cull_distance.log2().ceil().clamp(-16.0, 100.0) as i32;
        let level_index = self.levels.iter().position(|level| level.exponent == exponent).unwrap_or_else(|| {
            let (cells_per_unit, bounds) = (2f32.powi(1 - exponent), ([i32::MAX; 3], [i32::MIN; 3]));
            self.levels.push(Level { exponent, cells_per_unit, reach: 0.0, bounds, cells: FxHashMap::default() });
            self.levels.len() - 1
        });
        let level = &mut self.levels[level_index];
        let key = level.key(entry.location);
        level.reach = level.reach.max(entry.cull_distance);
        let (low, high) = level.bounds;
        level.bounds =
            ([0, 1, 2].map(|axis| low[axis].min(key[axis])), [0, 1, 2].map(|axis| high[axis].max(key[axis])));
        let cell_index = *level.cells.entry((room, key)).or_insert_with(|| {
            self.free_cells.pop().unwrap_or_else(|| {
                self.cells.push(Cell::default());
                self.cells.len() as u32 - 1
            })
        });
        let cell = &mut self.cells[cell_index as usize];
        (cell.level, cell.room, cell.key) = (level_index, room, key);
        *spots.spot(entry.slot) = GridSpot { cell: cell_index, index: cell.entries.len() as u32 };
        cell.entries.push(entry);
    }

    /// Takes an actor out, if it is in.
    pub(crate) fn remove(&mut self, spots: &mut impl Spots, slot: SlotIndex) {
        let spot = std::mem::replace(spots.spot(slot), GridSpot::NONE);
        let Some(cell) = self.cells.get_mut(spot.cell as usize) else { return };
        cell.entries.swap_remove(spot.index as usize);
        if let Some(moved) = cell.entries.get(spot.index as usize) {
            *spots.spot(moved.slot) = spot;
        }
        if cell.entries.is_empty() {
            self.levels[cell.level].cells.remove(&(cell.room, cell.key));
            self.free_cells.push(spot.cell);
        }
    }

    /// Follows a change of room or location, if the actor is in the grid.
    #[inline]
    pub(crate) fn relocate(&mut self, spots: &mut impl Spots, slot: SlotIndex, room: Room, location: Vector) {
        let spot = *spots.spot(slot);
        let Some(cell) = self.cells.get_mut(spot.cell as usize) else { return };
        let entry = &mut cell.entries[spot.index as usize];
        entry.location = location;
        if cell.room != room || self.levels[cell.level].key(location) != cell.key {
            let entry = *entry;
            self.remove(spots, slot);
            self.insert(spots, room, entry);
        }
    }

    /// Gives `visit` every actor of a room within `radius` of `centre`, or within its own cull distance if there is none,
    /// among others nearby.
    pub fn near(&self, (room, centre): (Room, Vector), radius: Option<f32>, mut visit: impl FnMut(&[GridEntry])) {
        for level in &self.levels {
            let reach = radius.unwrap_or(level.reach) * 1.0001;
            let corner = Vector::new(reach, reach, reach);
            let (low, high) = (level.key(centre - corner), level.key(centre + corner));
            let [xs, ys, zs] =
                [0, 1, 2].map(|axis| low[axis].max(level.bounds.0[axis])..=high[axis].min(level.bounds.1[axis]));
            let volume =
                [&xs, &ys, &zs].iter().fold(1u64, |volume, span| volume.saturating_mul(span.size_hint().0 as u64));
            if volume > level.cells.len() as u64 {
                let inside = |[x, y, z]: &CellKey| xs.contains(x) && ys.contains(y) && zs.contains(z);
                let cells = level.cells.iter().filter(|((of, key), _)| *of == room && inside(key));
                cells.for_each(|(_, &cell)| visit(&self.cells[cell as usize].entries));
            } else if volume > 0 {
                for z in zs {
                    for y in ys.clone() {
                        let cells = xs.clone().filter_map(|x| level.cells.get(&(room, [x, y, z])));
                        cells.for_each(|&cell| visit(&self.cells[cell as usize].entries));
                    }
                }
            }
        }
    }
}
