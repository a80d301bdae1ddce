//! Encodes each update once for all the connections that share its baseline and conditions.

use replicate_core::__private::engine::{BitBuf, Class, Shadow, Snapshot, UnitKind, is_newer};

use super::channels::{Channel, Gap};
use super::conditions::{Gate, GateSets, Gates, OWNER};
use super::records::Tracked;
use crate::protocol::delta::{HISTORY_MS, prediction_span};
use crate::protocol::section::{Baseline, Encoded};
use crate::protocol::update::{self, Known};

const NONE: u32 = u32::MAX;

/// All that an update's bits depend on, besides its actor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Key {
    pub acked_version: u32,
    pub gates: Gates,
    /// How many milliseconds old the baseline is, above a bit that says whether it was the channel's latest update.
    dating: u32,
}

impl Key {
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
        self.unit_gates[unit] == gap.gate
            && gap.known.map_or(stamps[unit] != 0 || self.is_kept, |known| is_newer(stamps[unit], known, *version))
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
        self.select(subject, key, gaps);
        let encoded = self.encode(subject, key, false);
        self.push(Entry { key, next: NONE, encoded })
    }

    /// Writes the absolute update that takes a new copy from `default` to the actor's state.
    pub fn write_opening(&mut self, subject: Subject<'_>, gates: Gates, default: &Snapshot, out: &mut BitBuf) {
        let Shadow { snapshot, stamps, .. } = &subject.tracked.shadow;
        let layout = &subject.class.layout;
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
        let (Tracked { shadow, history }, units) = (subject.tracked, &subject.class.layout.units);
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
        let (Tracked { shadow, history }, layout, out) = (subject.tracked, &subject.class.layout, &mut self.arena);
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
        Encoded::new(shadow.version, if has_baselines { key.baseline() } else { Baseline::None }, mask, out)
    }
}
