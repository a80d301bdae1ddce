//! The lists that an actor keeps of those that it owns and carries. Joining one or leaving it does not search it.

use super::{Extra, Slot, SlotIndex, Slots};
use crate::class::Reads;

/// What one actor is to another.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Tie {
    Owned,
    Attached,
    Riding,
}

/// Proxies are never listed: their ties are whatever the server says.
#[derive(Debug, Default)]
pub(crate) struct Ties {
    /// These two are by [`Tie`].
    lists: [Vec<SlotIndex>; 3],
    /// Whose list it is in, and where.
    places: [Option<(SlotIndex, u32)>; 3],
    /// Whether it has ever owned, however far down, an actor whose rules can read the world.
    has_readers_below: bool,
}

impl Ties {
    pub const NONE: Self = Self { lists: [const { Vec::new() }; 3], places: [None; 3], has_readers_below: false };
}

impl Extra {
    /// The actors here that are tied to it in one way.
    #[inline]
    pub(crate) fn tied(&self, tie: Tie) -> &[SlotIndex] {
        &self.ties.lists[tie as usize]
    }

    /// Those that move with it.
    #[inline]
    pub(crate) fn carried(&self) -> impl Iterator<Item = SlotIndex> {
        self.tied(Tie::Attached).iter().chain(self.tied(Tie::Riding)).copied()
    }
}

impl Slot {
    /// Whether its loss could change what a rule says of anything that it owns.
    pub(crate) fn matters_to_owned(&self) -> bool {
        self.owns_any() && (self.connection.is_some() || self.extra().ties.has_readers_below)
    }
}

impl Slots {
    /// Puts an actor in the list of `holder`, in place of any other's.
    pub(crate) fn tie(&mut self, tie: Tie, index: SlotIndex, holder: SlotIndex) {
        self.untie(tie, index);
        let place = self[holder].extra().tied(tie).len() as u32;
        self[holder].extra.get_mut().ties.lists[tie as usize].push(index);
        self[index].extra.get_mut().ties.places[tie as usize] = Some((holder, place));
        let Slot { class, .. } = self[index];
        if matches!(tie, Tie::Owned)
            && (class.reads == Reads::World || class.has_verdict() || self[index].extra().ties.has_readers_below)
        {
            let mut above = Some(holder);
            while let Some(ties) =
                above.map(|owner| &mut self[owner].extra.get_mut().ties).filter(|it| !it.has_readers_below)
            {
                ties.has_readers_below = true;
                above = ties.places[Tie::Owned as usize].map(|(owner, _)| owner);
            }
        }
    }

    /// Returns whose list it was in, if any.
    pub(crate) fn untie(&mut self, tie: Tie, index: SlotIndex) -> Option<SlotIndex> {
        let (holder, place) = self[index].extra().ties.places[tie as usize]?;
        self[index].extra.get_mut().ties.places[tie as usize] = None;
        let list = &mut self[holder].extra.get_mut().ties.lists[tie as usize];
        list.swap_remove(place as usize);
        if let Some(&moved) = list.get(place as usize) {
            self[moved].extra.get_mut().ties.places[tie as usize] = Some((holder, place));
        }
        Some(holder)
    }

    /// An actor and all that are tied to it, to those, and so on, each after its holder.
    pub(crate) fn descendants(&self, index: SlotIndex, tie: Tie) -> Vec<SlotIndex> {
        let (mut found, mut next) = (vec![index], 0);
        while let Some(&holder) = found.get(next) {
            found.extend(self[holder].extra().tied(tie));
            next += 1;
        }
        found
    }
}
