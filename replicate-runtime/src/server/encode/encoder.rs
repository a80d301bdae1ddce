//! Chooses the properties of one update, and writes them.

use replicate_core::__private::engine::{BitBuf, PropertyKind, Shadow, Snapshot, builtin, is_newer};

use super::subject::{MissedChanges, Subject};
use crate::protocol::delta::prediction_span;
use crate::protocol::section::{Baseline, Encoded};
use crate::protocol::update::{self, Known};
use crate::server::conditions::{CONCEALED, ConditionSet, OWNER};

/// The size from which an update is not worth repeating while it is on its way.
pub const BULK_BITS: usize = 64 * 8;
const NO_BASELINE: usize = usize::MAX;

/// All that an update's bits depend on, besides its actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UpdateKey {
    /// The version that the client has, or a later one.
    known: u32,
    conditions: ConditionSet,
    /// How many milliseconds old the baseline is, above a bit that says whether it was the channel's latest update.
    dating: u32,
}

impl UpdateKey {
    const CHAINED: u32 = u32::MAX;

    /// For a client that has acknowledged a version, which was sent `age` milliseconds ago.
    #[inline]
    pub fn acked(known: u32, conditions: ConditionSet, age: u32, is_latest: bool) -> Self {
        // The client knows the age of its latest update, so it matters only as far as movement is predicted over it.
        Self { known, conditions, dating: if is_latest { prediction_span(age) << 1 | 1 } else { age << 1 } }
    }

    /// For an absolute update that needs one with this version, which has yet to be acknowledged.
    pub fn chained_to(self, known: u32) -> Self {
        Self { known, dating: Self::CHAINED, ..self }
    }

    pub fn is_chained(self) -> bool {
        self.dating == Self::CHAINED
    }

    fn baseline(self) -> Baseline {
        if self.dating & 1 == 1 { Baseline::Latest } else { Baseline::Aged(self.dating >> 1) }
    }
}

#[derive(Debug, Default)]
pub struct UpdateEncoder {
    /// The properties being written, and whether the client may lack each altogether.
    selected: Vec<(usize, bool)>,
    /// By property: its baseline's place in the history.
    baselines: Vec<usize>,
}

impl UpdateEncoder {
    /// Writes what has changed, as differences if the history reaches back far enough. It may have no bits.
    #[inline]
    pub fn changes(&mut self, subject: Subject<'_>, key: UpdateKey, out: &mut BitBuf) -> Encoded {
        self.select(subject, key, &[]);
        if self.selected.is_empty() {
            return Encoded::default();
        }
        let has_baselines = !key.is_chained() && self.find_baselines(subject, key.known);
        self.write(subject, key, has_baselines, out)
    }

    /// Writes an absolute update, with all that is owed of what was missed.
    pub fn absolute(
        &mut self,
        subject: Subject<'_>,
        key: UpdateKey,
        missed: &[MissedChanges],
        out: &mut BitBuf,
    ) -> Encoded {
        self.select(subject, key, missed);
        self.write_absolute(subject, key, out)
    }

    /// Writes the absolute update that takes a new copy from `default` to the actor's state.
    pub fn opening(&mut self, subject: Subject<'_>, conditions: ConditionSet, default: &Snapshot, out: &mut BitBuf) {
        let Shadow { snapshot, stamps, .. } = subject.tracked.shadow();
        self.selected.clear();
        for (index, property) in subject.actor.class.layout.properties.iter().enumerate() {
            // A list that has changed back has other keys than the default's.
            let differs = || {
                stamps[index] != 0 && (property.kind == PropertyKind::List || !snapshot.agrees_with(default, property))
            };
            if subject.allows(conditions, index) && (subject.is_kept() || differs()) {
                self.selected.push((index, true));
            }
        }
        self.write_absolute(subject, UpdateKey::acked(0, conditions, 0, true), out);
    }

    #[inline(always)]
    fn select(&mut self, subject: Subject<'_>, key: UpdateKey, missed: &[MissedChanges]) {
        let Shadow { stamps, version, .. } = subject.tracked.shadow();
        self.selected.clear();
        for (property, &stamp) in stamps.iter().enumerate() {
            let is_missed = missed.iter().any(|missed| missed.is_owed && subject.is_missed(property, missed));
            if (is_missed || is_newer(stamp, key.known, *version)) && subject.allows(key.conditions, property) {
                self.selected.push((property, is_missed));
            }
        }
    }

    /// Finds the value that each selected number had at version `known`. Returns whether all were found.
    #[inline]
    fn find_baselines(&mut self, subject: Subject<'_>, known: u32) -> bool {
        let properties = &subject.actor.class.layout.properties;
        self.baselines.resize(self.baselines.len().max(properties.len()), NO_BASELINE);
        self.selected.iter().for_each(|&(property, _)| self.baselines[property] = NO_BASELINE);
        for (property, place) in subject.tracker.baselines(subject.tracked, known) {
            self.baselines[property] = place;
        }
        self.selected.iter().all(|&(index, _)| properties[index].width == 0 || self.baselines[index] != NO_BASELINE)
    }

    fn write_absolute(&self, subject: Subject<'_>, key: UpdateKey, out: &mut BitBuf) -> Encoded {
        if !subject.conditions.holds(key.conditions, CONCEALED) {
            return self.write(subject, key, false, out);
        }
        // All that a concealed copy is told is that it is hidden, and that it is not the client's.
        let (shadow, layout, start) = (subject.tracked.shadow(), &subject.actor.class.layout, out.len());
        let (status, mut state) = (&layout.properties[layout.first_trailing()], Snapshot::blank(layout));
        state.set_words(status, &[builtin::concealed(shadow.snapshot.lanes(status)[0])]);
        update::write_mask([layout.first_trailing()].into_iter(), out);
        let mask = start..out.len();
        out.write_bit(false);
        update::write_property(layout, &state, status, Known::NOTHING, out);
        Encoded::new(shadow.version, Baseline::None, mask, out)
    }

    #[inline(always)]
    fn write(&self, subject: Subject<'_>, key: UpdateKey, has_baselines: bool, out: &mut BitBuf) -> Encoded {
        let (shadow, layout, start) = (subject.tracked.shadow(), &subject.actor.class.layout, out.len());
        update::write_mask(self.selected.iter().map(|&(property, _)| property), out);
        let mask = start..out.len();
        if !has_baselines {
            out.write_bit(subject.conditions.holds(key.conditions, OWNER));
        }
        for &(property, is_missed) in &self.selected {
            let old = has_baselines.then(|| subject.tracked.old_value(self.baselines[property])).flatten();
            let known = Known {
                baseline: old.map(|old| (old, prediction_span(key.dating >> 1))),
                versions: (!is_missed).then_some((key.known, shadow.version)),
            };
            update::write_property(layout, &shadow.snapshot, &layout.properties[property], known, out);
        }
        Encoded::new(shadow.version, if has_baselines { key.baseline() } else { Baseline::None }, mask, out)
    }
}
