//! Encodes each update once for all the connections that share its baseline and conditions.

use replicate_core::__private::engine::{BitBuf, Class, Shadow, Snapshot, UnitKind, is_newer};

use super::channels::BULK_BITS;
use super::channels::{Channel, Gap};
use super::conditions::{CONCEALED, Gate, GateSets, Gates, OWNER};
use super::records::Tracked;
use crate::protocol::delta::{HISTORY_MS, prediction_span};
use crate::protocol::section::{Baseline, Encoded};
use crate::protocol::update::{self, Known};

const NONE: u32 = u32::MAX;
pub const STATUS_HIDDEN: u32 = 1 << 2;

/// All that an update's bits depend on, besides its actor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Key {
    pub acked_version: u32,
    pub gates: Gates,
    /// How many milliseconds old the baseline is, above a bit that says whether it was the channel's latest update.
    dating: u32,
}

impl Key {
    /// The dating of an absolute update that needs an unacknowledged one.
    const CHAINED: u32 = u32::MAX;

    #[inline]
    pub fn of(channel: &Channel, time: u32) -> Self {
        let age = time.wrapping_sub(channel.acked_at);
        // The client knows the age of its latest update, so it matters only as far as movement is predicted over it.
        let dating = if channel.sent_at == channel.acked_at { prediction_span(age) << 1 | 1 } else { age << 1 };
        Self { acked_version: channel.acked_version, gates: channel.gates, dating }
    }

    fn baseline(self) -> Baseline {
        if self.dating & 1 == 1 { Baseline::Latest } else { Baseline::Aged(self.dating >> 1) }
    }

    /// The milliseconds that movement is predicted over.
    fn span(self) -> u32 {
        prediction_span(self.dating >> 1)
    }
}

/// An actor to encode.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub class: &'a Class,
    /// The gate of each unit.
    pub unit_gates: &'a [Gate],
    pub tracked: &'a Tracked,
    /// Whether clients keep it as part of the map, so that it need not start from the class default.
    pub is_kept: bool,
    pub sets: &'a GateSets,
}

impl Subject<'_> {
    /// Whether the client may lack a unit's value because of a gap.
    pub fn is_missed(&self, unit: usize, gap: &Gap) -> bool {
        let Shadow { stamps, version, .. } = &self.tracked.shadow;
        if gap.gate == CONCEALED {
            return unit == self.class.layout.first_trailing();
        }
        self.unit_gates[unit] == gap.gate
            && gap.known.map_or(stamps[unit] != 0 || self.is_kept, |known| is_newer(stamps[unit], known, *version))
    }

    /// Writes what follows the mask of an absolute update that says only that the copy is hidden and unowned.
    fn write_concealment(&self, out: &mut BitBuf) {
        const ROLE_AND_PLAYER: u32 = 0b1011;
        let (layout, index) = (&self.class.layout, self.class.layout.first_trailing());
        let mut state = layout.blank();
        let status = self.tracked.shadow.snapshot.lanes(&layout.units[index])[0];
        state.set_words(&layout.units[index], &[status & ROLE_AND_PLAYER | STATUS_HIDDEN]);
        out.write_bit(false);
        update::write_unit(layout, &state, &layout.units[index], Known::NOTHING, out);
    }
}

#[derive(Debug)]
struct Entry {
    key: Key,
    /// The actor's next entry.
    next: u32,
    encoded: Encoded,
}

/// The updates of one flush.
#[derive(Debug, Default)]
pub struct Encoder {
    pub arena: BitBuf,
    entries: Vec<Entry>,
    /// By slot: the first of its shared entries.
    heads: Vec<u32>,
    cached_slots: Vec<u32>,
    /// The units being written, and whether the client may lack each altogether.
    units: Vec<(usize, bool)>,
    /// By unit: its baseline's index in the history.
    baselines: Vec<u32>,
}

impl Encoder {
    pub fn grow_to(&mut self, slots: u32) {
        self.heads.resize(slots as usize, NONE);
    }

    pub fn clear(&mut self) {
        self.cached_slots.drain(..).for_each(|slot| self.heads[slot as usize] = NONE);
        self.entries.clear();
        self.arena.clear();
    }

    /// Stops sharing what has been encoded for an actor that has been looked at since.
    #[inline]
    pub fn forget(&mut self, slot: u32) {
        self.heads[slot as usize] = NONE;
    }

    #[inline]
    pub fn get(&self, entry: u32) -> &Encoded {
        &self.entries[entry as usize].encoded
    }

    #[inline]
    pub fn find(&self, slot: u32, key: Key) -> Option<(u32, &Encoded)> {
        let mut index = self.heads[slot as usize];
        while let Some(entry) = self.entries.get(index as usize) {
            if entry.key == key {
                return Some((index, &entry.encoded));
            }
            index = entry.next;
        }
        None
    }

    /// Encodes an update for sharing: as differences if the history reaches back far enough. It has no bits if nothing
    /// that may be sent has changed.
    pub fn encode_shared(&mut self, slot: u32, key: Key, subject: Subject<'_>, now: u32) -> u32 {
        self.select(subject, key, &[]);
        let encoded = match self.units.is_empty() {
            true => Encoded::default(),
            false => {
                let has_baselines = self.find_baselines(subject, key.acked_version, now);
                self.encode(subject, key, has_baselines)
            }
        };
        self.share(slot, key, encoded)
    }

    /// Finds or encodes the absolute update for a client that has `version`, which it has yet to acknowledge.
    pub fn encode_chained(&mut self, slot: u32, version: u32, gates: Gates, subject: Subject<'_>) -> u32 {
        let key = Key { acked_version: version, gates, dating: Key::CHAINED };
        self.find(slot, key).map(|(entry, _)| entry).unwrap_or_else(|| {
            self.select(subject, key, &[]);
            let encoded = if self.units.is_empty() { Encoded::default() } else { self.encode(subject, key, false) };
            self.share(slot, key, encoded)
        })
    }

    pub fn is_chained(&self, entry: u32) -> bool {
        self.entries[entry as usize].key.dating == Key::CHAINED
    }

    #[inline]
    fn share(&mut self, slot: u32, key: Key, encoded: Encoded) -> u32 {
        // The first that was asked for stays in front, since it is likeliest to be the one that most connections want.
        let (entry, head) = (self.entries.len() as u32, &mut self.heads[slot as usize]);
        let next = std::mem::replace(self.entries.get_mut(*head as usize).map_or(head, |first| &mut first.next), entry);
        if self.heads[slot as usize] == entry {
            self.cached_slots.push(slot);
        }
        self.push(Entry { key, next, encoded })
    }

    /// Encodes an absolute update for one connection, with all that it missed in its reopened gaps.
    pub fn encode_absolute(&mut self, key: Key, subject: Subject<'_>, gaps: &[Gap]) -> u32 {
        let encoded = if subject.sets.is_open(key.gates, CONCEALED) {
            let start = self.arena.len();
            update::write_mask([subject.class.layout.first_trailing()].into_iter(), &mut self.arena);
            let mask = start..self.arena.len();
            subject.write_concealment(&mut self.arena);
            Encoded::new(subject.tracked.shadow.version, Baseline::None, mask, &self.arena)
        } else {
            self.select(subject, key, gaps);
            self.encode(subject, key, false)
        };
        self.push(Entry { key, next: NONE, encoded })
    }

    /// Writes the absolute update that takes a new copy from `default` to the actor's state.
    pub fn write_opening(&mut self, subject: Subject<'_>, gates: Gates, default: &Snapshot, out: &mut BitBuf) {
        let Shadow { snapshot, stamps, .. } = &subject.tracked.shadow;
        let layout = &subject.class.layout;
        if subject.sets.is_open(gates, CONCEALED) {
            update::write_mask([layout.first_trailing()].into_iter(), out);
            return subject.write_concealment(out);
        }
        self.units.clear();
        for (index, unit) in layout.units.iter().enumerate() {
            // A list that has changed back has other keys than the default's.
            let differs =
                || stamps[index] != 0 && (unit.kind == UnitKind::List || !snapshot.agrees_with(default, unit));
            if subject.sets.is_open(gates, subject.unit_gates[index]) && (subject.is_kept || differs()) {
                self.units.push((index, true));
            }
        }
        update::write_mask(self.units.iter().map(|&(unit, _)| unit), out);
        out.write_bit(subject.sets.is_open(gates, OWNER));
        self.units
            .iter()
            .for_each(|&(unit, _)| update::write_unit(layout, snapshot, &layout.units[unit], Known::NOTHING, out));
    }

    fn push(&mut self, entry: Entry) -> u32 {
        self.entries.push(entry);
        self.entries.len() as u32 - 1
    }

    #[inline(always)]
    fn select(&mut self, subject: Subject<'_>, key: Key, gaps: &[Gap]) {
        let Shadow { stamps, version, .. } = &subject.tracked.shadow;
        self.units.clear();
        let is_candidate =
            |&(_, &stamp): &(usize, &u32)| !gaps.is_empty() || is_newer(stamp, key.acked_version, *version);
        for (unit, &stamp) in stamps.iter().enumerate().filter(is_candidate) {
            let is_missed = gaps.iter().any(|gap| gap.has_reopened && subject.is_missed(unit, gap));
            if (is_missed || is_newer(stamp, key.acked_version, *version))
                && subject.sets.is_open(key.gates, subject.unit_gates[unit])
            {
                self.units.push((unit, is_missed));
            }
        }
    }

    /// Finds the value that each selected number had at version `known`. Returns whether all were found.
    #[inline]
    fn find_baselines(&mut self, subject: Subject<'_>, known: u32, now: u32) -> bool {
        let (Tracked { shadow, history, .. }, units) = (subject.tracked, &subject.class.layout.units);
        self.baselines.resize(self.baselines.len().max(units.len()), NONE);
        self.units.iter().for_each(|&(unit, _)| self.baselines[unit] = NONE);
        for (index, undo) in history.iter().enumerate().rev() {
            if !is_newer(undo.until, known, shadow.version) || now.wrapping_sub(undo.replaced_at) > HISTORY_MS {
                break;
            }
            if !is_newer(undo.since, known, shadow.version) {
                self.baselines[undo.unit as usize] = index as u32;
            }
        }
        self.units.iter().all(|&(unit, _)| units[unit].width == 0 || self.baselines[unit] != NONE)
    }

    #[inline]
    fn encode(&mut self, subject: Subject<'_>, key: Key, has_baselines: bool) -> Encoded {
        let (Tracked { shadow, history, .. }, layout, out) = (subject.tracked, &subject.class.layout, &mut self.arena);
        let start = out.len();
        update::write_mask(self.units.iter().map(|&(unit, _)| unit), out);
        let mask = start..out.len();
        if !has_baselines {
            out.write_bit(subject.sets.is_open(key.gates, OWNER));
        }
        for &(unit, is_missed) in &self.units {
            let undo = has_baselines.then(|| history.get(self.baselines[unit] as usize)).flatten();
            let versions = (!is_missed).then_some((key.acked_version, shadow.version));
            let known = Known { baseline: undo.map(|undo| (&undo.value, key.span())), versions };
            update::write_unit(layout, &shadow.snapshot, &layout.units[unit], known, out);
        }
        let baseline = if has_baselines { key.baseline() } else { Baseline::None };
        let mut encoded = Encoded::new(shadow.version, baseline, mask, out);
        if encoded.bits() >= BULK_BITS {
            encoded.ordinary_bits = 0;
        }
        encoded
    }
}
