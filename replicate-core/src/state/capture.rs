//! Compares an actor with its shadow, the one quantised copy that all connections are served from.

use std::any::Any;

use super::elements::Elements;
use super::layout::{Layout, PropertyKind};
use super::snapshot::{PropertyWords, Snapshot};
use super::source::Source;
use super::version::Version;
use crate::prefetch::prefetch;
use crate::serde_bridge::SerdeError;
use crate::wire::{BitBuf, Codec, DecodeError, Encoder, Flaws, PieceWriter, Quantising, Revision, ValueLimits};

/// An actor's state at its last diff.
#[derive(Debug)]
pub struct Shadow {
    /// The values.
    pub snapshot: Snapshot,
    /// For each property, the version that last changed it, or 0 if it has always had the class default.
    pub stamps: Box<[Version]>,
    /// That of the last diff that found a change.
    pub version: Version,
    /// Decoded copies of the fields that go through serde, because comparing is far cheaper than encoding.
    pub(crate) copies: Box<[Option<Box<dyn Any + Send + Sync>>]>,
}

impl Shadow {
    /// Starts to bring into the cache what every diff reads.
    #[inline]
    pub fn prefetch(&self) {
        self.snapshot.prefetch();
        self.stamps.first().into_iter().for_each(prefetch);
    }

    pub(crate) fn new(layout: &Layout, snapshot: Snapshot, copies: usize) -> Self {
        let copies = (0..copies).map(|_| None).collect();
        Self { snapshot, stamps: vec![0; layout.properties.len()].into(), version: 0, copies }
    }
}

/// A property that a diff found changed.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    /// Which one.
    pub property: u32,
    /// The version that gave it its old value.
    pub since: Version,
    /// The old value, if it is made of words.
    pub old: PropertyWords,
}

/// Memory that diffs reuse.
#[derive(Debug, Default)]
pub struct CaptureScratch {
    /// What the last diff found, in property order.
    pub changes: Vec<Change>,
    bits: BitBuf,
    list: Elements,
    sorted: Elements,
    order: Vec<usize>,
}

/// One diff in progress.
#[derive(Debug)]
pub struct Capture<'a> {
    layout: &'a Layout,
    shadow: &'a mut Shadow,
    scratch: &'a mut CaptureScratch,
    limits: ValueLimits,
    flaws: Flaws,
    version: Version,
}

impl<'a> Capture<'a> {
    pub(crate) fn new(
        layout: &'a Layout,
        shadow: &'a mut Shadow,
        scratch: &'a mut CaptureScratch,
        limits: ValueLimits,
    ) -> Self {
        scratch.changes.clear();
        let version = shadow.version + 1;
        Self { layout, shadow, scratch, limits, flaws: limits.flaws(), version }
    }

    /// Gives its changes this version, in place of the next.
    #[inline]
    pub(crate) fn date(&mut self, version: Version) {
        self.version = version;
    }

    /// What was wrong with the values since the last call, if anything.
    #[inline]
    pub(crate) fn take_flaws(&mut self) -> Option<Flaws> {
        (self.flaws.clamped || self.flaws.error.is_some())
            .then(|| std::mem::replace(&mut self.flaws, self.limits.flaws()))
    }

    /// Compares a field with its decoded copy, the shadow's `copy`th, and has it captured only if they differ.
    #[inline(never)]
    pub(crate) fn unless_equal<F: Any + Send + Sync>(
        &mut self,
        (field, copy): (usize, usize),
        is_equal: impl FnOnce(&F) -> bool,
        capture: impl FnOnce(&mut Self),
        load: impl FnOnce(&mut Source<'_>) -> Result<F, DecodeError>,
    ) {
        let held = self.shadow.copies[copy].as_deref().and_then(|held| held.downcast_ref());
        let (had_copy, changes) = (held.is_some(), self.scratch.changes.len());
        if held.is_some_and(is_equal) {
            return;
        }
        capture(self);
        if !had_copy || self.scratch.changes.len() > changes {
            // Decoding, where a clone would do, shows the sender a value that no client could read.
            let loaded = load(&mut Source::new(&self.shadow.snapshot, self.layout, field, &mut self.limits.guard()));
            let loaded = loaded.map_err(|error| self.flaws.error.get_or_insert(error));
            self.shadow.copies[copy] = loaded.ok().map(|value| Box::new(value) as _);
        }
    }

    /// Whether a field is a collection that was last captured at this revision.
    pub(crate) fn has_revision(&self, field: usize, revision: Option<Revision>) -> bool {
        revision.is_some()
            && self.shadow.snapshot.list(&self.layout.properties[self.layout.fields[field].start]).is_of(revision)
    }

    /// Compares a field that is quantised already, in another snapshot.
    pub(crate) fn field_of(&mut self, field: usize, state: &Snapshot) {
        for index in self.layout.fields[field].clone() {
            let property = &self.layout.properties[index];
            match property.kind {
                PropertyKind::Movement | PropertyKind::Scalar(_) => self.words(index, &state.words_of(property)),
                PropertyKind::Blob => {
                    self.scratch.bits.clone_from(state.blob(property));
                    self.finish_blob(index);
                }
                PropertyKind::List => {
                    self.scratch.list.copy_values(state.list(property));
                    self.finish_list(index, false);
                }
            }
        }
    }

    #[inline]
    fn stamp(&mut self, property: usize, old: PropertyWords) {
        let since = std::mem::replace(&mut self.shadow.stamps[property], self.version);
        self.shadow.version = self.version;
        self.scratch.changes.push(Change { property: property as u32, since, old });
    }

    /// Whether some properties in a row, from this one on, hold these words.
    #[inline]
    pub(crate) fn holds<const N: usize>(&self, index: usize, words: &[u32; N]) -> bool {
        self.shadow.snapshot.words()[self.layout.properties[index].at..].first_chunk() == Some(words)
    }

    #[inline(always)]
    pub(crate) fn words(&mut self, index: usize, words: &[u32]) {
        if !self.shadow.snapshot.has_words(&self.layout.properties[index], words) {
            self.replace_words(index, words);
        }
    }

    #[inline]
    fn replace_words(&mut self, index: usize, words: &[u32]) {
        let property = &self.layout.properties[index];
        let old = self.shadow.snapshot.words_of(property);
        self.shadow.snapshot.set_words(property, words);
        self.stamp(index, old);
    }

    fn finish_blob(&mut self, index: usize) {
        let property = &self.layout.properties[index];
        if self.scratch.bits != *self.shadow.snapshot.blob(property) && self.is_sendable(self.scratch.bits.len() / 8) {
            self.shadow.snapshot.blob_mut(property).clone_from(&self.scratch.bits);
            self.stamp(index, PropertyWords::default());
        }
    }

    /// A value that is not keeps its last one in the shadow.
    fn is_sendable(&mut self, bytes: usize) -> bool {
        if bytes > self.limits.value_bytes {
            self.flaws.error = Some(SerdeError::TooLarge);
        }
        self.flaws.error.is_none()
    }

    /// Compares the pieces of the class's `field`th field.
    #[inline]
    pub(crate) fn pieces(&mut self, field: usize) -> Pieces<'_, 'a> {
        Pieces { next: self.layout.fields[field].start, capture: self }
    }

    fn finish_list(&mut self, index: usize, unordered: bool) {
        // Each element counts as a byte at least, since it has an entry on both sides however small it is.
        if !self.is_sendable(self.scratch.list.byte_len().max(self.scratch.list.len())) {
            return;
        }
        let CaptureScratch { list, sorted, order, .. } = &mut *self.scratch;
        let (new, spare) = if unordered {
            order.clear();
            order.extend(0..list.len());
            order.sort_unstable_by(|&a, &b| list.value(a).compare(list.value(b)));
            sorted.clear();
            order.iter().for_each(|&element| sorted.push(0, list.value(element)));
            (sorted, list)
        } else {
            (list, sorted)
        };
        let held = self.shadow.snapshot.list_mut(&self.layout.properties[index]);
        if !held.same_values(new) {
            held.replace_with(new, self.version, spare);
            self.stamp(index, PropertyWords::default());
        }
    }
}

/// Compares each piece of a field with its property.
pub(crate) struct Pieces<'c, 'a> {
    capture: &'c mut Capture<'a>,
    next: usize,
}

impl Pieces<'_, '_> {
    /// A piece that cannot be sent does not hold up those after it.
    fn apart(&mut self, compare: impl FnOnce(&mut Capture<'_>)) {
        let earlier = self.capture.flaws.error.take();
        compare(self.capture);
        self.capture.flaws.error = earlier.or(self.capture.flaws.error.take());
    }
}

impl PieceWriter for Pieces<'_, '_> {
    #[inline]
    fn whole<T>(&mut self, value: &T, codec: impl Codec<T>, quantising: &Quantising) {
        let index = self.next;
        self.next += 1;
        if let PropertyKind::Scalar(scalar) = &self.capture.layout.properties[index].kind {
            let lanes = codec.quantise(value, scalar, &mut self.capture.flaws);
            return self.capture.words(index, &lanes);
        }
        self.apart(|capture| {
            let Capture { scratch, flaws, limits, .. } = capture;
            scratch.bits.clear();
            codec.write(value, quantising, &mut Encoder::new(&mut scratch.bits, flaws, limits.depth));
            capture.finish_blob(index);
        });
    }

    fn list<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        unordered: bool,
        revision: Option<Revision>,
        write: impl Fn(T, &mut Encoder<'_>),
    ) {
        let (index, property) = (self.next, &self.capture.layout.properties[self.next]);
        self.next += 1;
        if self.capture.shadow.snapshot.list(property).is_of(revision) {
            return;
        }
        self.apart(|capture| {
            let Capture { scratch, flaws, limits, .. } = capture;
            scratch.list.clear();
            for item in items {
                scratch.list.push_with(0, |bits| write(item, &mut Encoder::new(bits, flaws, limits.depth)));
            }
            capture.finish_list(index, unordered);
            let revision = revision.filter(|_| capture.flaws.error.is_none());
            capture.shadow.snapshot.list_mut(property).set_revision(revision);
        });
    }
}
