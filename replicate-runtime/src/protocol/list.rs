//! A collection's changes: keys to remove and elements to write, or all of its elements.

use replicate_core::__private::engine::{BitBuf, BitReader, Elements, Patch, TooLarge, Version, unzigzag, zigzag};

const STEP_BITS: u32 = Elements::KEY_STEP.trailing_zeros();

/// Keys go in order, each as its gap from the last. Gaps are mostly a multiple of a large power of two.
fn write_gap(gap: u64, out: &mut BitBuf) {
    let zeros = gap.trailing_zeros().min(STEP_BITS);
    if out.write_bit(zeros < STEP_BITS) {
        out.write(zeros.into(), 4);
    }
    out.write_varint(zigzag(gap as i64 >> zeros));
}

fn read_gap(input: &mut BitReader<'_>) -> u64 {
    let zeros = if input.read_bit() { input.read(4) as u32 } else { STEP_BITS };
    (unzigzag(input.read_varint()) << zeros) as u64
}

/// Writes what has changed after version `known`, or everything if there is no such version to go by.
pub fn write(list: &Elements, known: Option<Version>, out: &mut BitBuf) {
    let has_changed = |index: &usize, known: Version| list.stamp(*index) > known;
    let known = known.filter(|&known| !(0..list.len()).all(|index| has_changed(&index, known)));
    let removed = known.and_then(|known| list.removed_since(known));
    let known = known.filter(|_| removed.is_some());
    if out.write_bit(known.is_some()) {
        write_removed(removed.into_iter().flatten(), out);
    }
    let written = || (0..list.len()).filter(|index| known.is_none_or(|known| has_changed(index, known)));
    out.write_golomb(written().count() as u64, 1);
    let (mut key, mut previous) = (Elements::FIRST_KEY, None);
    for index in written() {
        let (gap, value) = (list.key(index).wrapping_sub(key), list.value(index));
        let pattern = (gap, value.remaining());
        if out.write_bit(previous.replace(pattern) != Some(pattern)) {
            write_gap(gap, out);
            out.write_golomb(value.remaining() as u64, 4);
        }
        out.append(value);
        key = list.key(index);
    }
}

fn write_removed(keys: impl Iterator<Item = u64>, out: &mut BitBuf) {
    let mut key = Elements::FIRST_KEY;
    let mut previous = None;
    for removed in keys {
        let gap = removed.wrapping_sub(key);
        out.write_bit(true);
        if out.write_bit(previous.replace(gap) != Some(gap)) {
            write_gap(gap, out);
        }
        key = removed;
    }
    out.write_bit(false);
}

/// Reads the keys to remove, in any order. Returns false if the elements that follow are all there are.
fn read_removed(input: &mut BitReader<'_>, mut remove: impl FnMut(u64)) -> bool {
    if !input.read_bit() {
        return false;
    }
    let (mut key, mut gap) = (Elements::FIRST_KEY, 0);
    while input.read_bit() {
        if input.read_bit() {
            gap = read_gap(input);
        }
        key = key.wrapping_add(gap);
        remove(key);
    }
    true
}

/// Reads the elements to write, failing `input` unless their keys rise.
fn read_written<'a>(input: &mut BitReader<'a>, mut write: impl FnMut(u64, BitReader<'a>)) {
    let (mut key, mut gap, mut length) = (None, 0, 0);
    for _ in 0..input.read_golomb(1) {
        if input.read_bit() {
            (gap, length) = (read_gap(input), input.read_golomb(4));
        }
        let (next, value) = (key.unwrap_or(Elements::FIRST_KEY).wrapping_add(gap), input.take(length));
        if input.has_failed() || key >= Some(next) {
            return input.fail();
        }
        key = Some(next);
        write(next, value);
    }
}

/// Passes over a collection's changes, failing `input` if they are malformed.
pub fn skip(input: &mut BitReader<'_>) {
    read_removed(input, |_| {});
    read_written(input, |_, _| {});
}

/// Reads changes that [`skip`] has passed, unless there are too many for a collection of `max_bytes`.
pub fn read(mut input: BitReader<'_>, max_bytes: usize) -> Result<Patch, TooLarge> {
    let mut patch = Patch::default();
    patch.is_whole =
        !read_removed(&mut input, |key| patch.removed.extend((patch.removed.len() <= 2 * max_bytes).then_some(key)));
    read_written(&mut input, |key, value| {
        if patch.written.len() <= max_bytes {
            patch.written.push(key, value);
        }
    });
    if patch.removed.len() > 2 * max_bytes || patch.written.len() > max_bytes { Err(TooLarge) } else { Ok(patch) }
}
