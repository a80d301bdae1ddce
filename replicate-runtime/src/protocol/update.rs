//! One actor's update: a mask of units, and their values.
//!
//! An absolute update needs no baseline, and also says whether its receiver owns the actor. Any other has its numbers
//! as [differences](super::delta).

use std::ops::Range;

use replicate_core::__private::engine::builtin::Movement;
use replicate_core::__private::engine::{BitBuf, BitReader, Lanes, Layout, Snapshot, Unit, UnitKind, UnitWords};

use super::{delta, list};

#[inline]
fn lanes(words: &[u32]) -> Lanes {
    [words[0], words[1], words[2]]
}

#[inline]
fn padded([a, b, c]: Lanes) -> UnitWords {
    [a, b, c, 0, 0, 0, 0, 0, 0]
}

/// Writes units' indices, which rise, as their count and gaps. The class need not be known to read them.
#[inline]
pub fn write_mask(units: impl ExactSizeIterator<Item = usize>, out: &mut BitBuf) {
    let mut out = out.packer();
    out.write_varint((units.len() as u64).checked_sub(1).map_or(2, |more| more + u64::from(more >= 2)));
    let mut next = 0;
    for unit in units {
        out.write_varint((unit - next) as u64);
        next = unit + 1;
    }
}

/// Reads a mask, failing `input` if it has a unit that the layout lacks.
#[inline]
pub fn read_mask(input: &mut BitReader<'_>, layout: &Layout, units: &mut Vec<usize>) {
    units.clear();
    // One unit is the commonest, and gets the shortest code; then come two, and none.
    let count = match input.read_varint() {
        2 => 0,
        code @ ..2 => code + 1,
        code => code,
    };
    let mut next = 0u64;
    for _ in 0..count {
        let unit = next.saturating_add(input.read_varint());
        if unit >= layout.units.len() as u64 {
            return input.fail();
        }
        units.push(unit as usize);
        next = unit + 1;
    }
}

/// What a receiver holds of one unit.
#[derive(Clone, Copy, Debug)]
pub struct Known<'a> {
    /// Its value, to write a difference from, and the milliseconds to predict movement over.
    pub baseline: Option<(&'a UnitWords, u32)>,
    /// A version of which it has this value or a later one, and the actor's version now.
    pub versions: Option<(u32, u32)>,
}

impl Known<'_> {
    pub const NOTHING: Self = Self { baseline: None, versions: None };
}

#[inline]
pub fn write_unit(layout: &Layout, snapshot: &Snapshot, unit: &Unit, known: Known<'_>, out: &mut BitBuf) {
    match (&unit.kind, known.baseline) {
        (UnitKind::Movement, Some((old, elapsed))) => {
            delta::write_movement(&layout.movement, old, &snapshot.words, elapsed, out)
        }
        (UnitKind::Movement, None) => {
            layout.movement.split(&snapshot.words).into_iter().for_each(|(scalar, lanes)| scalar.write(lanes, out));
        }
        (UnitKind::Scalar(scalar), Some((old, _))) => {
            delta::write_scalar(scalar, lanes(old), snapshot.lanes(unit), out)
        }
        (UnitKind::Scalar(scalar), None) => scalar.write(snapshot.lanes(unit), out),
        (UnitKind::Blob, _) => {
            out.write_golomb(snapshot.blobs[unit.at].len() as u64, 5);
            out.append(snapshot.blobs[unit.at].reader());
        }
        (UnitKind::List, _) => {
            let (known, current) = known.versions.unzip();
            list::write(&snapshot.lists[unit.at], known, current.unwrap_or(0), out);
        }
    }
}

/// A unit's value as it was read. Ranges are of the buffer that it was read from.
#[derive(Clone, Debug)]
pub enum Value {
    Words(UnitWords),
    Blob(Range<usize>),
    List(Range<usize>),
}

/// Reads a unit's value, as a difference if there is a baseline.
#[inline]
pub fn read_unit(
    layout: &Layout,
    unit: &Unit,
    baseline: Option<(&UnitWords, u32)>,
    input: &mut BitReader<'_>,
) -> Value {
    Value::Words(match (&unit.kind, baseline) {
        (UnitKind::Movement, Some((old, elapsed))) => delta::read_movement(&layout.movement, old, elapsed, input),
        (UnitKind::Movement, None) => {
            let Movement { location, velocity, rotation } = &layout.movement;
            Movement::join(location.read(input), velocity.read(input), rotation.read(input))
        }
        (UnitKind::Scalar(scalar), Some((old, _))) => padded(delta::read_scalar(scalar, lanes(old), input)),
        (UnitKind::Scalar(scalar), None) => padded(scalar.read(input)),
        (UnitKind::Blob, _) => {
            let length = input.read_golomb(5);
            return Value::Blob(input.take(length).range());
        }
        (UnitKind::List, _) => {
            let start = input.range().start;
            list::skip(input);
            return Value::List(start..input.range().start);
        }
    })
}

/// Writes the value of every unit, with no mask.
pub fn write_all(layout: &Layout, snapshot: &Snapshot, out: &mut BitBuf) {
    layout.units.iter().for_each(|unit| write_unit(layout, snapshot, unit, Known::NOTHING, out));
}

/// The reverse of [`write_all`], unless it is malformed or has a collection of over `most_bytes`.
pub fn read_all(layout: &Layout, bits: &BitBuf, most_bytes: usize) -> Option<Snapshot> {
    let (mut snapshot, mut input, mut merger) = (layout.blank(), bits.reader(), list::Merger::default());
    for unit in &layout.units {
        match read_unit(layout, unit, None, &mut input) {
            _ if input.has_failed() => return None,
            Value::Words(words) => snapshot.set_words(unit, &words),
            Value::Blob(range) => snapshot.blobs[unit.at].append(bits.slice(range)),
            Value::List(range) => {
                let list = &mut snapshot.lists[unit.at];
                list.copy_values(merger.merge(list, bits.slice(range), most_bytes)?);
            }
        }
    }
    Some(snapshot)
}
