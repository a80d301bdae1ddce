//! Decodes one field out of a snapshot.

use super::layout::{Layout, Property, PropertyKind};
use super::snapshot::Snapshot;
use crate::serde_bridge::Guard;
use crate::wire::{BitReader, Codec, DecodeError, Decoder, Quantising};

/// A field's properties in a snapshot, to be decoded.
#[derive(Debug)]
pub struct Source<'a> {
    snapshot: &'a Snapshot,
    properties: &'a [Property],
    guard: &'a mut Guard,
}

impl<'a> Source<'a> {
    #[inline]
    pub(crate) fn new(snapshot: &'a Snapshot, layout: &'a Layout, field: usize, guard: &'a mut Guard) -> Self {
        Self { snapshot, properties: &layout.properties[layout.fields[field].clone()], guard }
    }

    #[inline]
    pub(super) fn value<T>(
        &mut self,
        index: usize,
        codec: impl Codec<T>,
        quantising: &Quantising,
    ) -> Result<T, DecodeError> {
        let property = &self.properties[index];
        match &property.kind {
            PropertyKind::Scalar(scalar) => codec.restore(scalar, self.snapshot.lanes(property), self.guard),
            _ => decode(self.snapshot.blob(property).reader(), self.guard, |input| codec.read(quantising, input)),
        }
    }

    pub(super) fn elements<T, C: FromIterator<T>>(
        &mut self,
        read: impl Fn(&mut Decoder<'_>) -> Result<T, DecodeError>,
    ) -> Result<C, DecodeError> {
        let list = self.snapshot.list(&self.properties[0]);
        Decoder::new(BitReader::default(), self.guard).reserve::<T>(list.len() as u64)?;
        list.values().map(|bits| decode(bits, self.guard, &read)).collect()
    }
}

fn decode<T>(
    bits: BitReader<'_>,
    guard: &mut Guard,
    read: impl FnOnce(&mut Decoder<'_>) -> Result<T, DecodeError>,
) -> Result<T, DecodeError> {
    let mut input = Decoder::new(bits, guard);
    let value = read(&mut input)?;
    input.check().map(|()| value)
}
