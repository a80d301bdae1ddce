//! Finds which elements of a list stayed, so that they keep their keys and are not sent again.
//!
//! Any matching gives the right result; a poor one only costs bytes. So this is greedy, and gives up on finding
//! shifted elements once it has done work in proportion to the list.

use super::{Elements, Entry};
use crate::state::version::Version;

/// How many elements must agree for two places to count as the same one.
const RUN: usize = 3;
/// Edits that both add and remove elements are followed up to this size. Those that only do one have no limit.
const MIXED_EDIT: usize = 16;
/// The key of an element that has none yet.
const UNKEYED: u64 = 0;

/// Removals are remembered up to this many, or as many as there are elements; by then a whole copy is as cheap.
const MIN_REMOVALS_KEPT: usize = 64;

impl Elements {
    /// Takes the values of `next`. Those that stayed keep their keys, and the keys that went are remembered.
    pub(in crate::state) fn replace_with(&mut self, next: &mut Self, version: Version, scratch: &mut Self) {
        assign_keys(self, next, version, &mut scratch.entries);
        let mut kept = next.entries.iter().map(|entry| entry.key).peekable();
        let max = next.len().max(MIN_REMOVALS_KEPT);
        for entry in &self.entries {
            while kept.next_if(|&key| key < entry.key).is_some() {}
            if kept.peek() != Some(&entry.key) {
                self.removals.push_back((entry.key, version));
            }
        }
        while self.removals.len() > max {
            self.forgotten = self.removals.pop_front().map_or(0, |(_, stamp)| stamp);
        }
        self.copy_values(next);
    }

    /// The old and new place of each element that `new` removes, and then of each that it adds or changes.
    pub(in crate::state) fn edits_to(&self, new: &Self) -> Vec<(Option<usize>, Option<usize>)> {
        let (mut is_removed, mut sources) = (vec![true; self.len()], vec![None; new.len()]);
        match_up(self, new, |from, to, _| (is_removed[from], sources[to]) = (false, Some(from)));
        let removed = (0..self.len()).filter(|&from| is_removed[from]).map(|from| (Some(from), None));
        let differs =
            |&(to, from): &(usize, Option<usize>)| from.is_none_or(|from| !self.value(from).same_as(new.value(to)));
        removed.chain(sources.into_iter().enumerate().filter(differs).map(|(to, from)| (from, Some(to)))).collect()
    }
}

/// Gives each element of `new` a key and a stamp: the old ones if it stayed, else `version`.
fn assign_keys(old: &Elements, new: &mut Elements, version: Version, keyed: &mut Vec<Entry>) {
    keyed.clear();
    keyed.extend(new.entries.iter().map(|entry| Entry { key: UNKEYED, stamp: version, ..*entry }));
    match_up(old, new, |from, to, is_same| {
        keyed[to].key = old.key(from);
        if is_same {
            keyed[to].stamp = old.stamp(from);
        }
    });
    fill_keys(keyed, version);
    std::mem::swap(&mut new.entries, keyed);
}

/// Gives `pair` the old and new place of each element that stayed or was rewritten, and whether it stayed the same.
fn match_up(old: &Elements, new: &Elements, mut pair: impl FnMut(usize, usize, bool)) {
    let (mut old_end, mut new_end) = (old.len(), new.len());
    let (mut from, mut to) = (0, 0);
    while from < old_end.min(new_end) && old.value(from).same_as(new.value(to)) {
        pair(from, to, true);
        (from, to) = (from + 1, to + 1);
    }
    while from < old_end && to < new_end && old.value(old_end - 1).same_as(new.value(new_end - 1)) {
        (old_end, new_end) = (old_end - 1, new_end - 1);
        pair(old_end, new_end, true);
    }

    let mut work = 8 * (old.len() + new.len()) + 1024;
    while from < old_end && to < new_end {
        if old.value(from).same_as(new.value(to)) {
            pair(from, to, true);
            (from, to) = (from + 1, to + 1);
            continue;
        }
        let left = (old_end - from, new_end - to);
        let agrees = |removed: usize, added: usize| {
            let run = RUN.min(left.0.saturating_sub(removed)).min(left.1.saturating_sub(added));
            let is_end = (removed, added) == left;
            is_end || run > 0 && (0..run).all(|i| old.value(from + removed + i).same_as(new.value(to + added + i)))
        };
        let (removed, added) = smallest_edit(left, &mut work, agrees).unwrap_or((1, 1));
        (0..removed.min(added)).for_each(|rewritten| pair(from + rewritten, to + rewritten, false));
        (from, to) = (from + removed, to + added);
    }
}

/// How many elements to remove and add for the lists to agree again.
fn smallest_edit(
    left: (usize, usize),
    work: &mut usize,
    agrees: impl Fn(usize, usize) -> bool,
) -> Option<(usize, usize)> {
    for size in 1..=left.0.max(left.1) {
        let mixed = (1..if size <= MIXED_EDIT { size } else { 0 }).flat_map(|other| [(size, other), (other, size)]);
        for (removed, added) in [(size, size), (size, 0), (0, size)].into_iter().chain(mixed) {
            *work = work.checked_sub(1)?;
            if agrees(removed, added) {
                return Some((removed, added));
            }
        }
    }
    None
}

/// Keys each run of new elements between its neighbours, taking in more of them where there is no room.
fn fill_keys(entries: &mut [Entry], version: Version) {
    let mut next = 0;
    while let Some(offset) = entries[next..].iter().position(|entry| entry.key == UNKEYED) {
        let mut run = next + offset..next + offset;
        // Once neighbours have to move, leave enough room that they need not move again soon.
        let mut least_step = 1;
        let (first, step) = loop {
            run.end += entries[run.end..].iter().take_while(|entry| entry.key == UNKEYED).count();
            let before = run.start.checked_sub(1).map(|index| entries[index].key);
            match spacing(before, entries.get(run.end).map(|entry| entry.key), run.len() as u64) {
                Some((first, step)) if step >= least_step => break (first, step),
                _ => run = run.start.saturating_sub(run.len())..entries.len().min(run.end + run.len()),
            }
            least_step = Elements::KEY_STEP >> 6;
        };
        next = run.end;
        for (index, entry) in entries[run].iter_mut().enumerate() {
            (entry.key, entry.stamp) = (first + index as u64 * step, version);
        }
    }
}

/// The first key and the step for `count` elements between two keys.
fn spacing(before: Option<u64>, after: Option<u64>, count: u64) -> Option<(u64, u64)> {
    const STEP: u64 = Elements::KEY_STEP;
    match (before, after) {
        (None, None) => Some((Elements::FIRST_KEY, STEP)),
        (Some(before), None) => before.checked_add(count * STEP).map(|_| (before + STEP, STEP)),
        (None, Some(after)) => after.checked_sub(count * STEP).filter(|&key| key != UNKEYED).map(|key| (key, STEP)),
        (Some(before), Some(after)) => {
            // A power of two is cheap to send.
            let step = 1 << ((after - before) / (count + 1)).checked_ilog2()?;
            Some((before + step, step))
        }
    }
}
