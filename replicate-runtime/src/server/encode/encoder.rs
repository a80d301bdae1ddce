//! Chooses the properties of one update, and writes them.

use replicate_core::__private::engine::{BitBuf, PropertyKind, Shadow, Snapshot, Version, builtin, ones};

use super::key::{Dating, UpdateKey};
use super::subject::{MissedChanges, Subject};
use crate::protocol::delta::prediction_span;
use crate::protocol::section::Baseline;
use crate::protocol::update::{self, Known};
use crate::server::conditions::{CONCEALED, ConditionSet, OWNER};

const NO_BASELINE: usize = usize::MAX;

/// What an update that has just been written starts with.
#[derive(Clone, Copy, Debug)]
pub struct Written {
    pub baseline: Baseline,
    pub mask_bits: usize,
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
    pub fn changes(&mut self, subject: Subject<'_>, key: UpdateKey, out: &mut BitBuf) -> Written {
        self.select(subject, key, &[]);
        if self.selected.is_empty() {
            return Written { baseline: Baseline::Latest, mask_bits: 0 };
        }
        let has_baselines =
            !key.dating.is_chained() && self.find_baselines(subject, key.dating.known(subject.tracker.date()));
        self.write(subject, key, has_baselines, out)
    }

    /// Writes an absolute update, with all that is owed of what was missed.
    pub fn absolute(
        &mut self,
        subject: Subject<'_>,
        key: UpdateKey,
        missed: &[MissedChanges],
        out: &mut BitBuf,
    ) -> Written {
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
        self.write_absolute(subject, UpdateKey { conditions, dating: Dating::acked(0, true) }, out);
    }

    #[inline(always)]
    fn select(&mut self, subject: Subject<'_>, key: UpdateKey, missed: &[MissedChanges]) {
        let (stamps, known) = (&subject.tracked.shadow().stamps, key.dating.known(subject.tracker.date()));
        self.selected.clear();
        if let Some(changed) = subject.tracked.changed_since(known).filter(|_| missed.is_empty()) {
            let allowed = ones(changed.get(), 0).filter(|&property| subject.allows(key.conditions, property));
            return allowed.for_each(|property| self.selected.push((property, false)));
        }
        for (property, &stamp) in stamps.iter().enumerate() {
            let is_missed = missed.iter().any(|missed| missed.is_owed && subject.is_missed(property, missed));
            if (is_missed || stamp > known) && subject.allows(key.conditions, property) {
                self.selected.push((property, is_missed));
            }
        }
    }

    /// Finds the value that each selected number had at version `known`. Returns whether all were found.
    #[inline]
    fn find_baselines(&mut self, subject: Subject<'_>, known: Version) -> bool {
        let properties = &subject.actor.class.layout.properties;
        self.baselines.resize(self.baselines.len().max(properties.len()), NO_BASELINE);
        self.selected.iter().for_each(|&(property, _)| self.baselines[property] = NO_BASELINE);
        for (property, place) in subject.tracker.baselines(subject.tracked, known) {
            self.baselines[property] = place;
        }
        self.selected.iter().all(|&(index, _)| properties[index].width == 0 || self.baselines[index] != NO_BASELINE)
    }

    fn write_absolute(&self, subject: Subject<'_>, key: UpdateKey, out: &mut BitBuf) -> Written {
        if !subject.conditions.holds(key.conditions, CONCEALED) {
            return self.write(subject, key, false, out);
        }
        // All that a concealed copy is told is that it is hidden, and that it is not the client's.
        let (shadow, layout, start) = (subject.tracked.shadow(), &subject.actor.class.layout, out.len());
        let (status, mut state) = (&layout.properties[layout.first_trailing()], Snapshot::blank(layout));
        state.set_words(status, &[builtin::concealed(shadow.snapshot.lanes(status)[0])]);
        update::write_mask([layout.first_trailing()].into_iter(), out);
        let mask_bits = out.len() - start;
        out.write_bit(false);
        update::write_property(layout, &state, status, Known::NOTHING, out);
        Written { baseline: Baseline::None, mask_bits }
    }

    #[inline(always)]
    fn write(&self, subject: Subject<'_>, key: UpdateKey, has_baselines: bool, out: &mut BitBuf) -> Written {
        let (shadow, layout, start) = (subject.tracked.shadow(), &subject.actor.class.layout, out.len());
        update::write_mask(self.selected.iter().map(|&(property, _)| property), out);
        let mask_bits = out.len() - start;
        if !has_baselines {
            out.write_bit(subject.conditions.holds(key.conditions, OWNER));
        }
        for &(property, is_missed) in &self.selected {
            let old = has_baselines.then(|| subject.tracked.old_value(self.baselines[property])).flatten();
            let known = Known {
                baseline: old.map(|old| (old, prediction_span(key.dating.age()))),
                version: (!is_missed).then_some(key.dating.known(subject.tracker.date())),
            };
            update::write_property(layout, &shadow.snapshot, &layout.properties[property], known, out);
        }
        Written { baseline: if has_baselines { key.dating.baseline() } else { Baseline::None }, mask_bits }
    }
}
