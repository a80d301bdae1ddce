//! Follows a tally that the game may take at any time, so that metrics neither miss nor repeat any of it.

use std::mem;

use rustc_hash::FxHashMap;

use super::ClassTraffic;

/// Some of one class's traffic.
#[derive(Clone, Copy, Debug, Default)]
pub struct Amounts {
    pub openings: u64,
    /// By [`MemberKind`](super::MemberKind).
    pub bits: [u64; 3],
}

#[derive(Debug, Default)]
pub struct Growth {
    /// How far the present span had come at the last look.
    seen: FxHashMap<&'static str, Amounts>,
    gains: FxHashMap<&'static str, Amounts>,
}

impl Growth {
    /// Has a last look at a span of the tally. The next starts from nothing.
    pub fn close_span(&mut self, classes: &[ClassTraffic]) {
        classes.iter().for_each(|class| self.look_at(class));
        self.seen.clear();
    }

    /// Takes each class's gains, given the present span.
    pub fn take<'a>(&mut self, classes: impl Iterator<Item = &'a ClassTraffic>) -> FxHashMap<&'static str, Amounts> {
        classes.for_each(|class| self.look_at(class));
        mem::take(&mut self.gains)
    }

    fn look_at(&mut self, class: &ClassTraffic) {
        let mut now = Amounts { openings: class.openings, ..Amounts::default() };
        class.members.iter().for_each(|member| now.bits[member.kind as usize] += member.bits);
        let before = self.seen.insert(class.name, now).unwrap_or_default();
        let gain = self.gains.entry(class.name).or_default();
        gain.openings += now.openings - before.openings;
        for (kind, bits) in gain.bits.iter_mut().enumerate() {
            *bits += now.bits[kind] - before.bits[kind];
        }
    }
}
