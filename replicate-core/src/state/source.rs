//! Decodes one field out of a snapshot.

use super::elements::{Edits, Elements};
use super::layout::{Layout, Property, PropertyKind};
use super::snapshot::Snapshot;
use crate::serde_bridge::Guard;
use crate::wire::{BitReader, Codec, DecodeError, Decoder, Edit, Editable, PieceReader, Quantising, Revision};

/// A field's properties in a snapshot, to be decoded.
#[derive(Debug)]
pub struct Source<'a> {
    snapshot: &'a Snapshot,
    properties: &'a [Property],
    guard: &'a mut Guard,
    next: usize,
    sought: usize,
    storing: Storing<'a>,
    /// That of the collection that has been brought up to date.
    revision: Option<Revision>,
}

/// What may spare a client decoding a whole collection.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Storing<'a> {
    pub edits: Option<&'a Edits>,
    /// How often the actor has been lent.
    pub loans: u32,
    /// The memory that decoding has charged for the collection as it was.
    pub charged: usize,
}

impl<'a> Source<'a> {
    #[inline]
    pub(crate) fn new(snapshot: &'a Snapshot, layout: &'a Layout, field: usize, guard: &'a mut Guard) -> Self {
        Self {
            snapshot,
            properties: &layout.properties[layout.fields[field].clone()],
            guard,
            next: 0,
            sought: 0,
            storing: Storing::default(),
            revision: None,
        }
    }

    #[inline]
    pub(crate) fn storing(self, storing: Storing<'a>) -> Self {
        Self { storing, ..self }
    }

    #[inline]
    pub(crate) fn revision(&self) -> Option<Revision> {
        self.revision
    }

    /// Decodes the latest edits, if they are all that a collection lacks, and has the guard count it as it will be.
    fn edits<T>(
        &mut self,
        list: &Elements,
        revision: Revision,
        read: impl Fn(&mut Decoder<'_>) -> Result<T, DecodeError>,
    ) -> Option<Vec<Edit<T>>> {
        let item =
            |bits, guard: &mut Guard| decode(bits, guard, |input| input.reserve::<T>(1).and_then(|_| read(input))).ok();
        let (mut freed, mut taken) = (self.guard.clone(), self.guard.clone());
        let edits = self.storing.edits?.for_revision(revision, list)?.map(|Edit { place, old, new }| {
            let old = old.map_or(Some(None), |bits| item(bits, &mut freed).map(Some))?;
            Some(Edit { place, old, new: new.map_or(Some(None), |bits| item(bits, &mut taken).map(Some))? })
        });
        let edits = edits.collect::<Option<_>>()?;
        self.guard.memory =
            taken.memory.checked_sub(self.storing.charged.checked_sub(self.guard.memory - freed.memory)?)?;
        Some(edits)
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

    fn patch_list<T>(
        &mut self,
        collection: &mut impl Editable<T>,
        read: impl Fn(&mut Decoder<'_>) -> Result<T, DecodeError>,
    ) -> Result<(), DecodeError> {
        let (list, memory) = (self.snapshot.list(&self.properties[self.next]), self.guard.memory);
        let loans = Revision::Loans(self.storing.loans);
        let edits = self.edits(list, collection.revision().unwrap_or(loans), &read);
        let is_edited = edits.map(|edits| collection.edit(edits)).is_some();
        // Clamping can make two items of a set the same, and then an edit may remove both.
        if is_edited && collection.item_count() == list.len() {
            self.next += 1;
        } else {
            self.guard.memory = memory;
            *collection = self.list(read)?;
        }
        self.revision = (collection.item_count() == list.len()).then(|| collection.revision().unwrap_or(loans));
        Ok(())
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
