//! The changes to one actor's properties, written against the values that they replace.

use std::mem;

use replicate_core::__private::engine::{BitBuf, Elements, Layout, Property, PropertyKind, Snapshot};

use super::error::Fault;
use replicate_core::__private::engine::bytes::{Input, Put};

/// What an element takes in memory besides its bits.
const ELEMENT_BYTES: usize = 16;
/// No limit on a value can be set higher, and a collection's offsets would overflow at twice this.
const LARGEST_COLLECTION: usize = 256 << 20;

/// The properties on which two states disagree.
pub fn differing(layout: &Layout, old: &Snapshot, new: &Snapshot) -> impl Iterator<Item = usize> {
    layout.properties.iter().enumerate().filter(|(_, property)| !old.agrees_with(new, property)).map(|(index, _)| index)
}

/// About how much memory a state takes.
pub fn weight(state: &Snapshot) -> usize {
    let blobs = state.blobs().iter().map(|blob| size_of::<BitBuf>() + blob.byte_len());
    let lists = state.lists().iter().map(|list| size_of::<Elements>() + list_weight(list));
    size_of_val(state.words()) + blobs.chain(lists).sum::<usize>()
}

fn list_weight(list: &Elements) -> usize {
    list.byte_len() + list.len() * ELEMENT_BYTES
}

/// Writes these properties, whose indices rise.
pub fn write(layout: &Layout, indices: &[usize], old: &Snapshot, new: &Snapshot, out: &mut Vec<u8>) {
    out.count(indices.len());
    let mut next = 0;
    for &index in indices {
        out.count(index - mem::replace(&mut next, index + 1));
        let property = &layout.properties[index];
        match property.kind {
            PropertyKind::Movement | PropertyKind::Scalar(_) => {
                let words = property.at..property.at + property.width;
                let steps = || {
                    new.words()[words.clone()]
                        .iter()
                        .zip(&old.words()[words.clone()])
                        .map(|(new, old)| new.wrapping_sub(*old))
                };
                if property.width > 1 {
                    out.number(steps().rfold(0, |mask, step| mask << 1 | u64::from(step != 0)));
                }
                steps()
                    .filter(|&step| step != 0 || property.width == 1)
                    .for_each(|step| out.signed((step as i32).into()));
            }
            PropertyKind::Blob => out.bits(new.blob(property).reader()),
            PropertyKind::List => write_edits(old.list(property), new.list(property), out),
        }
    }
}

/// So many elements are kept, then so many dropped, then these of the new list are put in.
type Edit = (usize, usize, std::ops::Range<usize>);

/// Finds one insertion or removal anywhere, or any number of changes in place. Other changes cost what lies between.
fn edits(old: &Elements, new: &Elements) -> Vec<Edit> {
    let same = |a: usize, b: usize| old.value(a).same_as(new.value(b));
    if old.len() != new.len() {
        let shorter = old.len().min(new.len());
        let front = (0..shorter).take_while(|&at| same(at, at)).count();
        let back = (1..=shorter - front).take_while(|&by| same(old.len() - by, new.len() - by)).count();
        return vec![(front, old.len() - front - back, front..new.len() - back)];
    }
    let (mut edits, mut done) = (Vec::<Edit>::new(), 0);
    for at in (0..new.len()).filter(|&at| !same(at, at)) {
        match edits.last_mut() {
            Some((_, dropped, added)) if at == done => (*dropped, added.end) = (*dropped + 1, at + 1),
            _ => edits.push((at - done, 1, at..at + 1)),
        }
        done = at + 1;
    }
    // A log of fixed length loses its oldest entry for each new one.
    if edits.iter().map(|edit| edit.1).sum::<usize>() > 2 && (1..old.len()).all(|at| same(at, at - 1)) {
        return vec![(0, 1, 0..0), (old.len() - 1, 0, new.len() - 1..new.len())];
    }
    edits
}

fn write_edits(old: &Elements, new: &Elements, out: &mut Vec<u8>) {
    let edits = edits(old, new);
    out.count(edits.len());
    for (kept, dropped, added) in edits {
        [kept, dropped, added.len()].into_iter().for_each(|count| out.count(count));
        added.for_each(|at| out.bits(new.value(at)));
    }
}

/// Reads changes into states, and remembers the last.
#[derive(Debug, Default)]
pub struct Changes {
    properties: Vec<usize>,
    sizes: Vec<usize>,
    growth: isize,
    element: BitBuf,
    list: Elements,
}

impl Changes {
    /// The properties that changed.
    pub fn properties(&self) -> &[usize] {
        &self.properties
    }

    /// The bytes that each took.
    #[cfg(feature = "inspector")]
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// By how much the state's [`weight`] grew.
    pub fn growth(&self) -> isize {
        self.growth
    }

    #[inline]
    pub fn read(&mut self, layout: &Layout, state: &mut Snapshot, input: &mut Input<'_>) -> Result<(), Fault> {
        self.properties.clear();
        self.sizes.clear();
        self.growth = 0;
        let mut next = 0usize;
        for _ in 0..input.number()? {
            let left = input.remaining();
            let index = next.saturating_add(input.small()?);
            self.read_property(layout.properties.get(index).ok_or("a value is for no field")?, state, input)?;
            self.properties.push(index);
            self.sizes.push(left - input.remaining());
            next = index + 1;
        }
        Ok(())
    }

    #[inline]
    fn read_property(&mut self, property: &Property, state: &mut Snapshot, input: &mut Input<'_>) -> Result<(), Fault> {
        match property.kind {
            PropertyKind::Movement | PropertyKind::Scalar(_) => {
                let mask = if property.width > 1 { input.number()? } else { 1 };
                let mut words = state.words_of(property);
                for (place, word) in words[..property.width].iter_mut().enumerate() {
                    if mask >> place & 1 != 0 {
                        *word = word.wrapping_add(input.signed()? as u32);
                    }
                }
                state.set_words(property, &words);
                check_range(property, state)?;
            }
            PropertyKind::Blob => {
                // A new buffer, since the old one's capacity would escape the count of memory.
                let old = mem::take(state.blob_mut(property));
                input.bits(state.blob_mut(property))?;
                self.growth += state.blob(property).byte_len() as isize - old.byte_len() as isize;
            }
            PropertyKind::List => {
                let held = state.list_mut(property);
                self.read_edits(held, input)?;
                self.growth += list_weight(&self.list) as isize - list_weight(held) as isize;
                *held = self.list.clone();
            }
        }
        Ok(())
    }

    fn read_edits(&mut self, old: &Elements, input: &mut Input<'_>) -> Result<(), Fault> {
        self.list.clear();
        let mut done = 0usize;
        for _ in 0..input.number()? {
            let kept = done..done.saturating_add(input.small()?);
            done = kept.end.saturating_add(input.small()?);
            if done > old.len() {
                return Err("a collection's edit goes past its end".into());
            }
            kept.for_each(|at| self.list.push(0, old.value(at)));
            for _ in 0..input.number()? {
                input.bits(&mut self.element)?;
                if list_weight(&self.list) + self.element.byte_len() > LARGEST_COLLECTION {
                    return Err(Fault::OverMemory(LARGEST_COLLECTION));
                }
                self.list.push(0, self.element.reader());
            }
        }
        (done..old.len()).for_each(|at| self.list.push(0, old.value(at)));
        if list_weight(&self.list) > LARGEST_COLLECTION { Err(Fault::OverMemory(LARGEST_COLLECTION)) } else { Ok(()) }
    }
}

/// Game code may rely on a field's `range`, as an index for one.
pub fn check_ranges(layout: &Layout, state: &Snapshot) -> Result<(), Fault> {
    layout.properties.iter().try_for_each(|property| check_range(property, state))
}

#[inline]
fn check_range(property: &Property, state: &Snapshot) -> Result<(), Fault> {
    match &property.kind {
        PropertyKind::Scalar(scalar) if !scalar.holds(state.lanes(property)) => {
            Err("a value is outside its field's range".into())
        }
        _ => Ok(()),
    }
}
