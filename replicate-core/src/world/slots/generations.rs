//! Keeps the ids that a saved world has given out from being given out again.

use super::{Life, Slot, SlotIndex, Slots};
use crate::class::{Class, ClassId};
use crate::id::ActorId;

/// The first generation starts over here, or many restarts would leave new slots with none to use.
const FIRST_GENERATIONS: u32 = 1 << 16;

impl Slots {
    pub(crate) fn first_generation(&self) -> u32 {
        self.first_generation
    }

    pub(crate) fn generations(&self) -> impl ExactSizeIterator<Item = u32> {
        self.slots.iter().map(|slot| slot.generation)
    }

    /// Goes on from a save's generations. The slots of the `wanted` ids are set aside for [`offer`](Self::offer).
    pub(crate) fn resume(
        &mut self,
        (first, generations): (u32, &[u32]),
        wanted: impl Iterator<Item = ActorId>,
        any_class: (&'static Class, ClassId),
    ) {
        self.first_generation = self.first_generation.max(first) % FIRST_GENERATIONS;
        self.slots
            .resize_with(self.slots.len().max(generations.len()), || Slot::new(ActorId::NONE, any_class, 0, None));
        for (slot, &generation) in self.slots.iter_mut().zip(generations.iter().chain(std::iter::repeat(&first))) {
            slot.generation = slot.generation.max(generation).min(ActorId::LAST_GENERATION);
        }
        let mut is_free: Vec<_> = self
            .slots
            .iter()
            .map(|slot| slot.life == Life::Free && slot.generation < ActorId::LAST_GENERATION)
            .collect();
        for id in wanted {
            if let Some(slot) = self.slots.get_mut(id.index() as usize) {
                (slot.generation, is_free[id.index() as usize]) = (slot.generation.max(id.generation()), false);
            }
        }
        self.free = self.indices().filter(|index| is_free[index.as_usize()]).collect();
    }

    /// Has the next actor take the slot that its id names, if that is free. It is found sooner there.
    pub(crate) fn offer(&mut self, id: ActorId) {
        if self.slots.get(id.index() as usize).is_some_and(|slot| slot.life == Life::Free) {
            self.free.push_front(SlotIndex(id.index()));
        }
    }
}
