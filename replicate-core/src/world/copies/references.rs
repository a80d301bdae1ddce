//! Which fields wait for an absent actor, to notify again when it arrives.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::id::ActorId;

/// A notify decodes its whole field, so one that waits for more actors than this hears of them once a tick.
const MANY: usize = 16;
/// So many such fields in one tick, since they are searched in turn.
const MAX_GATHERED: usize = 256;

/// Unresolved references, indexed from both ends.
#[derive(Debug, Default)]
pub(super) struct Awaited {
    /// Holder, field, target.
    by_holder: BTreeSet<(u64, usize, u64)>,
    /// Target, holder, field.
    by_target: BTreeSet<(u64, u64, usize)>,
    /// By holder and field, the targets that have arrived and have yet to be told of.
    gathered: Vec<(ActorId, usize, Vec<u64>)>,
}

impl Awaited {
    /// Both trees' nodes may be half empty.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.by_holder.len() * 4 * size_of::<(u64, usize, u64)>()
    }

    pub fn add(&mut self, holder: ActorId, field: usize, target: ActorId) {
        self.by_holder.insert((holder.bits(), field, target.bits()));
        self.by_target.insert((target.bits(), holder.bits(), field));
    }

    pub fn is_waiting(&self, holder: ActorId, field: usize) -> bool {
        self.waits_for_more_than(0, holder, field)
    }

    fn waits_for_more_than(&self, count: usize, holder: ActorId, field: usize) -> bool {
        self.by_holder.range((holder.bits(), field, 0)..=(holder.bits(), field, u64::MAX)).nth(count).is_some()
    }

    pub fn forget(&mut self, holder: ActorId, fields: RangeInclusive<usize>) {
        let range = (holder.bits(), *fields.start(), 0)..=(holder.bits(), *fields.end(), u64::MAX);
        for (holder, field, target) in self.by_holder.extract_if(range, |_| true) {
            self.by_target.remove(&(target, holder, field));
        }
    }

    /// For a holder that has gone. Its id may come back as another class.
    pub fn forget_holder(&mut self, holder: ActorId) {
        self.forget(holder, 0..=usize::MAX);
        self.gathered.retain(|&(other, ..)| other != holder);
    }

    /// Keeps an arrival for later, unless its field is to hear of it now.
    pub fn gather(&mut self, holder: ActorId, field: usize, target: ActorId) -> bool {
        if let Some((.., targets)) = self.gathered.iter_mut().find(|each| (each.0, each.1) == (holder, field)) {
            targets.push(target.bits());
            return true;
        }
        let is_kept = self.gathered.len() < MAX_GATHERED && self.waits_for_more_than(MANY, holder, field);
        self.gathered.extend(is_kept.then(|| (holder, field, vec![target.bits()])));
        is_kept
    }

    #[inline]
    pub fn take_gathered(&mut self) -> Option<(ActorId, usize, Vec<u64>)> {
        let (holder, field, mut targets) = self.gathered.pop()?;
        targets.sort_unstable();
        Some((holder, field, targets))
    }

    /// Takes one of the fields that wait for `target`, with its holder.
    pub fn take(&mut self, target: ActorId) -> Option<(ActorId, usize)> {
        let range = (target.bits(), 0, 0)..=(target.bits(), u64::MAX, usize::MAX);
        let (target, holder, field) = self.by_target.extract_if(range, |_| true).next()?;
        self.by_holder.remove(&(holder, field, target));
        Some((ActorId::from_bits(holder), field))
    }
}
