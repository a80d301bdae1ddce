//! Finds the actors in the grid that have come into a connection's range, or left it.

use replicate_core::__private::engine::{Engine, SlotIndex, Viewer, prefetch};
use replicate_core::{Room, Vector, World};

use crate::server::bit_set::BitSet;

/// The actors that are watched through the grid, and were relevant to a connection when last evaluated.
#[derive(Debug, Default)]
pub struct InView {
    slots: BitSet,
    count: usize,
}

impl InView {
    #[inline]
    fn contains(&self, slot: SlotIndex) -> bool {
        self.slots.contains(slot.as_usize() as u32)
    }

    #[inline]
    pub fn set(&mut self, slot: SlotIndex, is_in: bool) {
        if self.contains(slot) != is_in {
            self.slots.set(slot.as_usize() as u32, is_in);
            self.count = if is_in { self.count + 1 } else { self.count - 1 };
        }
    }

    /// Lists the actors that are in range and not in view, or the reverse; with geometry, all that are in range too.
    /// Returns how many it tested.
    pub fn find_crossings(
        &self,
        world: &World,
        viewers: &[Viewer],
        has_geometry: bool,
        found: &mut Vec<SlotIndex>,
    ) -> usize {
        let is_in_range = |room: Room, at: Vector, range: f32| {
            viewers.iter().any(|viewer| viewer.room == room && viewer.location.is_within(range, at))
        };
        self.slots.prefetch_all();
        let (mut checks, mut has_met_all) = (0, self.count == 0);
        for &Viewer { room, location: eye, .. } in viewers {
            let mut met = 0;
            world.grid().near((room, eye), None, prefetch);
            world.grid().near((room, eye), None, |entries| {
                checks += entries.len();
                let mut met_here = 0;
                for entry in entries {
                    let is_near = eye.is_within(entry.cull_distance, entry.location);
                    let is_in_view = self.contains(entry.slot);
                    met_here += usize::from(is_in_view);
                    if (is_near != is_in_view) | (has_geometry & is_near) {
                        std::hint::cold_path();
                        found.extend(
                            (is_near || !is_in_range(room, entry.location, entry.cull_distance)).then_some(entry.slot),
                        );
                    }
                }
                met += met_here;
            });
            has_met_all |= met == self.count;
        }
        // Some have gone further than the cells around a viewer.
        if !has_met_all {
            self.slots.for_each(|number| {
                let slot = SlotIndex::from_usize(number as usize);
                let actor = &world.slots()[slot];
                if !is_in_range(actor.room, actor.location, actor.cull_distance) {
                    found.push(slot);
                }
            });
        }
        checks
    }
}
