//! Which fields wait for an absent actor, to notify again when it arrives.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::id::ActorId;

/// Unresolved references, indexed from both ends.
#[derive(Debug, Default)]
pub(super) struct Awaited {
    /// Holder, field, target.
    by_holder: BTreeSet<(u64, usize, u64)>,
    /// Target, holder, field.
    by_target: BTreeSet<(u64, u64, usize)>,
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

    pub fn forget(&mut self, holder: ActorId, fields: RangeInclusive<usize>) {
        let range = (holder.bits(), *fields.start(), 0)..=(holder.bits(), *fields.end(), u64::MAX);
        for (holder, field, target) in self.by_holder.extract_if(range, |_| true) {
            self.by_target.remove(&(target, holder, field));
        }
    }

    /// Takes one of the fields that wait for `target`, with its holder.
    pub fn take(&mut self, target: ActorId) -> Option<(ActorId, usize)> {
        let range = (target.bits(), 0, 0)..=(target.bits(), u64::MAX, usize::MAX);
        let (target, holder, field) = self.by_target.extract_if(range, |_| true).next()?;
        self.by_holder.remove(&(holder, field, target));
        Some((ActorId::from_bits(holder), field))
    }
}
