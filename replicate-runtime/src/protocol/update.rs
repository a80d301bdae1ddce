//! One actor's update: a mask of properties, and their values.
//!
//! An absolute update needs no baseline, and also says whether its receiver owns the actor. Any other has its numbers
//! as [differences](super::delta).

use std::ops::Range;

use replicate_core::__private::engine::builtin::Movement;
use replicate_core::__private::engine::{
    BitBuf, BitReader, Lanes, Layout, Property, PropertyKind, PropertyWords, Snapshot, Version,
};

use super::{delta, list};

#[inline]
fn lanes(words: &[u32]) -> Lanes {
    [words[0], words[1], words[2]]
}

#[inline]
fn padded([a, b, c]: Lanes) -> PropertyWords {
    [a, b, c, 0, 0, 0, 0, 0, 0]
}

/// Writes properties' indices, which rise, as their count and gaps. The class need not be known to read them.
#[inline]
pub fn write_mask(properties: impl ExactSizeIterator<Item = usize>, out: &mut BitBuf) {
    let mut out = out.packer();
    out.write_varint((properties.len() as u64).checked_sub(1).map_or(2, |more| more + u64::from(more >= 2)));
    let mut next = 0;
    for property in properties {
        out.write_varint((property - next) as u64);
        next = property + 1;
    }
}

/// Reads a mask, failing `input` if it has a property that the layout lacks.
#[inline]
pub fn read_mask(input: &mut BitReader<'_>, layout: &Layout, properties: &mut Vec<usize>) {
    properties.clear();
    // One property is the commonest, and gets the shortest code; then come two, and none.
    let count = match input.read_varint() {
        2 => 0,
        code @ ..2 => code + 1,
        code => code,
    };
    let mut next = 0u64;
    for _ in 0..count {
        let property = next.saturating_add(input.read_varint());
        if property >= layout.properties.len() as u64 {
            return input.fail();
        }
        properties.push(property as usize);
        next = property + 1;
    }
}

/// What a receiver holds of one property.
#[derive(Clone, Copy, Debug)]
pub struct Known<'a> {
    /// Its value, to write a difference from, and the milliseconds to predict movement over.
    pub baseline: Option<(&'a PropertyWords, u32)>,
    /// A version of which it has this value or a later one.
    pub version: Option<Version>,
}

impl Known<'_> {
    pub const NOTHING: Self = Self { baseline: None, version: None };
}

#[inline]
pub fn write_property(layout: &Layout, snapshot: &Snapshot, property: &Property, known: Known<'_>, out: &mut BitBuf) {
    match (&property.kind, known.baseline) {
        (PropertyKind::Movement, Some((old, elapsed))) => {
            delta::write_movement(&layout.movement, old, snapshot.words(), elapsed, out)
        }
        (PropertyKind::Movement, None) => {
            layout.movement.split(snapshot.words()).into_iter().for_each(|(scalar, lanes)| scalar.write(lanes, out));
        }
        (PropertyKind::Scalar(scalar), Some((old, _))) => {
            delta::write_scalar(scalar, lanes(old), snapshot.lanes(property), out)
        }
        (PropertyKind::Scalar(scalar), None) => scalar.write(snapshot.lanes(property), out),
        (PropertyKind::Blob, _) => {
            out.write_golomb(snapshot.blob(property).len() as u64, 5);
            out.append(snapshot.blob(property).reader());
        }
        (PropertyKind::List, _) => list::write(snapshot.list(property), known.version, out),
    }
}

/// A property's value as it was read. Ranges are of the buffer that it was read from.
#[derive(Clone, Debug)]
pub enum Value {
    Words(PropertyWords),
    Blob(Range<usize>),
    List(Range<usize>),
}

/// Reads a property's value, as a difference if there is a baseline.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub fn read_property(
    layout: &Layout,
    property: &Property,
    baseline: Option<(&PropertyWords, u32)>,
    input: &mut BitReader<'_>,
) -> Value {
    Value::Words(match (&property.kind, baseline) {
        (PropertyKind::Movement, Some((old, elapsed))) => delta::read_movement(&layout.movement, old, elapsed, input),
        (PropertyKind::Movement, None) => {
            let Movement { location, velocity, rotation } = &layout.movement;
            Movement::join(location.read(input), velocity.read(input), rotation.read(input))
        }
        (PropertyKind::Scalar(scalar), Some((old, _))) => padded(delta::read_scalar(scalar, lanes(old), input)),
        (PropertyKind::Scalar(scalar), None) => padded(scalar.read(input)),
        (PropertyKind::Blob, _) => {
            let length = input.read_golomb(5);
            return Value::Blob(input.take(length).range());
        }
        (PropertyKind::List, _) => {
            let start = input.range().start;
            list::skip(input);
            return Value::List(start..input.range().start);
        }
    })
}

/// Writes the value of every property, with no mask.
pub fn write_all(layout: &Layout, snapshot: &Snapshot, out: &mut BitBuf) {
    layout.properties.iter().for_each(|property| write_property(layout, snapshot, property, Known::NOTHING, out));
}

/// The reverse of [`write_all`], unless it is malformed or has a collection of over `max_bytes`.
pub fn read_all(layout: &Layout, bits: &BitBuf, max_bytes: usize) -> Option<Snapshot> {
    let (mut snapshot, mut input) = (Snapshot::blank(layout), bits.reader());
    for property in &layout.properties {
        match read_property(layout, property, None, &mut input) {
            _ if input.has_failed() => return None,
            Value::Words(words) => snapshot.set_words(property, &words),
            Value::Blob(range) => snapshot.blob_mut(property).append(bits.slice(range)),
            Value::List(range) => {
                _ = snapshot
                    .list_mut(property)
                    .apply(&list::read(bits.slice(range), max_bytes).ok()?, max_bytes)
                    .ok()?
            }
        }
    }
    Some(snapshot)
}
