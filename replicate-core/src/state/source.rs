//! Decodes one field out of a snapshot.

use super::layout::{Layout, Property, PropertyKind};
use super::snapshot::Snapshot;
use crate::serde_bridge::Guard;
use crate::wire::{BitReader, Codec, DecodeError, Decoder, PieceReader, Quantising};

/// A field's properties in a snapshot, to be decoded.
#[derive(Debug)]
pub struct Source<'a> {
    snapshot: &'a Snapshot,
    properties: &'a [Property],
    guard: &'a mut Guard,
    next: usize,
    sought: usize,
}

impl<'a> Source<'a> {
    #[inline]
    pub(crate) fn new(snapshot: &'a Snapshot, layout: &'a Layout, field: usize, guard: &'a mut Guard) -> Self {
        Self { snapshot, properties: &layout.properties[layout.fields[field].clone()], guard, next: 0, sought: 0 }
    }

    /// Goes back to the start, to [seek](PieceReader::seek) the field's `place`th property.
    #[inline]
    pub(crate) fn seeking(&mut self, place: usize) -> &mut Self {
        (self.next, self.sought) = (0, place);
        self
    }

    #[inline]
    fn take(&mut self) -> &'a Property {
        self.next += 1;
        &self.properties[self.next - 1]
    }
}

impl PieceReader for Source<'_> {
    #[inline]
    fn whole<T>(&mut self, codec: impl Codec<T>, quantising: &Quantising) -> Result<T, DecodeError> {
        let property = self.take();
        match &property.kind {
            PropertyKind::Scalar(scalar) => codec.restore(scalar, self.snapshot.lanes(property), self.guard),
            _ => decode(self.snapshot.blob(property).reader(), self.guard, |input| codec.read(quantising, input)),
        }
    }

    fn list<T, C: FromIterator<T>>(
        &mut self,
        read: impl Fn(&mut Decoder<'_>) -> Result<T, DecodeError>,
    ) -> Result<C, DecodeError> {
        let list = self.snapshot.list(self.take());
        Decoder::new(BitReader::default(), self.guard).reserve::<T>(list.len() as u64)?;
        list.values().map(|bits| decode(bits, self.guard, &read)).collect()
    }

    #[inline]
    fn seek(&mut self, count: usize) -> Option<usize> {
        let place = self.sought.checked_sub(self.next).filter(|&place| place < count);
        self.next += place.unwrap_or(count);
        place
    }
}

pub(super) fn decode<T>(
    bits: BitReader<'_>,
    guard: &mut Guard,
    read: impl FnOnce(&mut Decoder<'_>) -> Result<T, DecodeError>,
) -> Result<T, DecodeError> {
    let mut input = Decoder::new(bits, guard);
    let value = read(&mut input)?;
    input.check().map(|()| value)
}
