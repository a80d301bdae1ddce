//! Finds the actors of a class that are near a place.
//!
//! Testing them one by one needs no upkeep, and a grid does. So each kind of search earns credit by the actors that it would test
//! and loses it as they move, and has a grid only while that pays. The results and their order are the same either way.

use std::sync::{Mutex, PoisonError};

use super::grid::{Grid, GridEntry, Spots};
use super::slots::{GridSpot, SlotIndex, Slots};
use crate::class::ClassId;
use crate::math::Vector;
use crate::room::Room;

/// Up to this many actors are quicker to test one by one than to look up.
const FEW: usize = 64;
/// What it costs to put an actor in a grid, and to follow its move, in tests.
const FILING: usize = 12;
const MOVING: usize = 4;
const MAX_KINDS: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Area {
    /// With none, it is in every room.
    pub room: Option<Room>,
    pub centre: Vector,
    pub radius: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Kind {
    class: ClassId,
    is_in_every_room: bool,
    /// The radius, rounded up to a power of four.
    reach: f32,
}

#[derive(Debug)]
struct Index {
    kind: Kind,
    credit: usize,
    filed: Option<(Grid, Vec<GridSpot>)>,
    /// The slots whose actors have come, moved or gone since it was last used.
    stale: Vec<SlotIndex>,
}

/// It is behind a lock because a search only borrows the world.
#[derive(Debug, Default)]
pub(super) struct Searches(Mutex<Vec<Index>>);

impl Searches {
    /// Notes that an actor has come, moved or gone.
    #[inline]
    pub fn note(&mut self, class: ClassId, slot: SlotIndex) {
        let indices = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        if !indices.is_empty() {
            indices.retain_mut(|index| index.kind.class != class || index.note(slot));
        }
    }

    /// Adds those of a class's members that are in an area to `found`, in their order.
    pub fn find(&self, slots: &Slots, class: ClassId, members: &[SlotIndex], area: Area, found: &mut Vec<SlotIndex>) {
        let (Area { room, centre, radius }, first) = (area, found.len());
        if members.len() > FEW && (0.0..f32::INFINITY).contains(&radius) {
            let reach = 4f32.powf((radius.log2() / 2.0).ceil().clamp(-8.0, 48.0));
            let mut indices = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let index = index_of(&mut indices, Kind { class, is_in_every_room: room.is_none(), reach });
            if let Some(grid) = index.grid(slots, members) {
                grid.near((room.unwrap_or(Room::MAIN), centre), Some(radius), |entries| {
                    let near = entries.iter().filter(|entry| centre.is_within(radius, entry.location));
                    found.extend(near.map(|entry| entry.slot));
                });
                return found[first..].sort_unstable_by_key(|&slot| slots[slot].member_index);
            }
        }
        let is_in_room = |slot: SlotIndex| room.is_none_or(|room| slots[slot].room == room);
        found
            .extend(members.iter().filter(|&&slot| is_in_room(slot) && centre.is_within(radius, slots[slot].location)));
    }
}

fn index_of(indices: &mut Vec<Index>, kind: Kind) -> &mut Index {
    let place = indices.iter().position(|index| index.kind == kind).unwrap_or_else(|| {
        indices.drain(..indices.len().saturating_sub(MAX_KINDS - 1));
        indices.push(Index { kind, credit: 0, filed: None, stale: Vec::new() });
        indices.len() - 1
    });
    &mut indices[place]
}

impl Index {
    /// Returns whether it has any credit left.
    fn note(&mut self, slot: SlotIndex) -> bool {
        self.stale.extend(self.filed.as_ref().map(|_| slot));
        self.credit = self.credit.saturating_sub(MOVING);
        self.credit > 0
    }

    /// Counts a search, and gives the grid if it has earned one.
    fn grid(&mut self, slots: &Slots, members: &[SlotIndex]) -> Option<&Grid> {
        self.credit = (self.credit + members.len()).min(2 * FILING * members.len());
        if self.filed.is_none() && self.credit >= FILING * members.len() {
            (self.filed, self.stale) = (Some(Default::default()), members.to_vec());
        }
        let (grid, spots) = self.filed.as_mut()?;
        for slot in self.stale.drain(..) {
            let (actor, location) = (&slots[slot], slots[slot].location);
            let room = if self.kind.is_in_every_room { Room::MAIN } else { actor.room };
            if !actor.is_alive() || actor.class_id != self.kind.class {
                grid.remove(spots, slot);
            } else if *spots.spot(slot) == GridSpot::NONE {
                grid.insert(spots, room, GridEntry { slot, location, cull_distance: 2.0 * self.kind.reach });
            } else {
                grid.relocate(spots, slot, room, location);
            }
        }
        Some(grid)
    }
}
