//! Carries stored states and calls from a class as it was to the class as it is.

use std::borrow::Cow;

use super::elements::Elements;
use super::layout::{Layout, PropertyKind};
use super::snapshot::{PropertyWords, Snapshot};
use crate::schema::{ClassSchema, Direction, MemberName, Target};
use crate::wire::{BitBuf, Flaws, ValueLimits};

/// Where each part of a stored class goes in the class of today, and what it needs on the way.
#[derive(Debug)]
pub struct Migration {
    old: Layout,
    new: Layout,
    /// These three are by the stored class's indices.
    ///
    /// A field that is cut again has its first property of today for each of its stored ones.
    properties: Vec<Option<usize>>,
    fields: Vec<Option<Target>>,
    calls: Vec<Option<Target>>,
    losses: Vec<Loss>,
}

/// A stored field or call that has no place, or not enough.
#[derive(Debug)]
pub struct Loss {
    /// Whether it is a call.
    pub is_call: bool,
    /// What it was called.
    pub name: MemberName,
    /// The end of a sentence that starts with its name.
    pub cause: String,
}

/// The value of one property.
#[derive(Debug)]
pub enum PropertyValue<'a> {
    /// Movement, or a scalar.
    Words(PropertyWords),
    /// One that is sent whole.
    Blob(Cow<'a, BitBuf>),
    /// A collection.
    List(Cow<'a, Elements>),
}

impl Migration {
    /// Matches by name. `reads_serde` says whether the stored serde values are in today's format.
    pub fn new(was: &ClassSchema, now: &ClassSchema, reads_serde: bool) -> Self {
        let (old, new, mut losses) = (Layout::new(was), Layout::new(now), Vec::new());
        let mut lose = |is_call, name: &MemberName, cause| losses.push(Loss { is_call, name: name.clone(), cause });
        let (mut properties, mut fields) = (vec![Some(0)], Vec::new());
        for ((field, stored), found) in was.fields.iter().zip(&old.fields).zip(was.match_fields(now, reads_serde)) {
            let target = found.map_err(|cause| lose(false, &field.name, cause)).ok();
            let mut kept = target.as_ref().map_or(0..0, |target| new.fields[target.index].clone());
            let is_recut = target.as_ref().is_some_and(|target| target.recut.is_some());
            if target.is_some() && !is_recut && kept.len() < stored.len() {
                lose(false, &field.name, format!("has only the first {} of its {} elements", kept.len(), stored.len()));
            }
            properties.extend(stored.clone().map(|_| if is_recut { kept.clone().next() } else { kept.next() }));
            fields.push(target);
        }
        properties.extend((new.first_trailing()..new.properties.len()).map(Some));
        let calls = was.calls.iter().zip(was.match_calls(now, reads_serde)).map(|(call, found)| {
            // Calls to a server are never stored, so nothing is lost with them.
            (call.direction != Direction::Server).then_some(found)?.map_err(|cause| lose(true, &call.name, cause)).ok()
        });
        Self { calls: calls.collect(), old, new, properties, fields, losses }
    }

    /// What the stored class has and today's does not.
    pub fn losses(&self) -> &[Loss] {
        &self.losses
    }

    /// Gives `set` the values that follow from some stored properties, with today's indices and in today's order.
    /// `order` is only memory to work in.
    #[inline]
    pub fn carry(
        &self,
        stored: impl Iterator<Item = usize>,
        (state, limits): (&Snapshot, &ValueLimits),
        order: &mut Vec<(usize, usize)>,
        mut set: impl FnMut(usize, PropertyValue<'_>),
    ) {
        order.clear();
        order.extend(stored.filter_map(|old| Some((self.properties[old]?, old))));
        order.sort_unstable();
        order.dedup_by_key(|&mut (index, _)| index);
        for &(index, old) in &*order {
            let field = self.old.properties[old].field;
            match field.and_then(|field| Some((field, self.fields[field].as_ref()?))) {
                Some((field, Target { index, conversion: Some(conversion), recut: Some(form) })) => {
                    let (bits, ends) =
                        conversion.pieces(form, state.whole(&self.old, field).reader(), &mut limits.guard());
                    self.cut(*index, &bits, &ends, &mut set);
                }
                _ => set(index, self.value(old, state, limits)),
            }
        }
    }

    /// Cuts the bits of one of today's fields at the `ends` that a conversion gave. A damaged value sets nothing.
    fn cut(&self, field: usize, bits: &BitBuf, ends: &[usize], set: &mut dyn FnMut(usize, PropertyValue<'_>)) {
        let starts = [0].into_iter().chain(ends.iter().copied());
        let mut pieces = starts.zip(ends).map(|(start, &end)| bits.slice(start..end));
        for index in self.new.fields[field].clone() {
            let Some(mut piece) = pieces.next() else { return };
            let value = match self.new.properties[index].kind {
                PropertyKind::Scalar(scalar) => {
                    let [a, b, c] = scalar.read(&mut piece);
                    PropertyValue::Words([a, b, c, 0, 0, 0, 0, 0, 0])
                }
                PropertyKind::List => {
                    let mut list = Elements::default();
                    pieces.by_ref().take(piece.read_golomb(2) as usize).for_each(|element| list.push(0, element));
                    PropertyValue::List(Cow::Owned(list))
                }
                PropertyKind::Blob | PropertyKind::Movement => {
                    let mut blob = BitBuf::default();
                    blob.append(piece);
                    PropertyValue::Blob(Cow::Owned(blob))
                }
            };
            set(index, value);
        }
    }

    /// The nearest value that today's class has, for a stored property that it still has.
    #[inline]
    fn value<'a>(&self, stored: usize, state: &'a Snapshot, limits: &ValueLimits) -> PropertyValue<'a> {
        let property = &self.old.properties[stored];
        let conversion = property.field.and_then(|field| self.fields[field].as_ref()?.conversion.as_ref());
        match (property.kind, conversion) {
            (PropertyKind::Movement, _) => {
                let movement = self.old.movement.restore(&state.words_of(property));
                PropertyValue::Words(self.new.movement.quantise(movement, &mut Flaws::default()))
            }
            (PropertyKind::Scalar(from), _) => {
                let lanes = match self.properties[stored].map(|index| &self.new.properties[index].kind) {
                    Some(PropertyKind::Scalar(to)) => from.convert(state.lanes(property), to),
                    _ => None,
                };
                let [a, b, c] = lanes.unwrap_or_default();
                PropertyValue::Words([a, b, c, 0, 0, 0, 0, 0, 0])
            }
            (PropertyKind::Blob, None) => PropertyValue::Blob(Cow::Borrowed(state.blob(property))),
            (PropertyKind::Blob, Some(conversion)) => {
                PropertyValue::Blob(Cow::Owned(conversion.value(state.blob(property).reader(), &mut limits.guard())))
            }
            (PropertyKind::List, None) => PropertyValue::List(Cow::Borrowed(state.list(property))),
            (PropertyKind::List, Some(conversion)) => {
                let (mut converted, mut guard) = (Elements::default(), limits.guard());
                state
                    .list(property)
                    .values()
                    .for_each(|bits| converted.push(0, conversion.value(bits, &mut guard).reader()));
                PropertyValue::List(Cow::Owned(converted))
            }
        }
    }

    /// Today's index and arguments for a stored call.
    pub fn call<'a>(&self, stored: usize, bits: &'a BitBuf, limits: &ValueLimits) -> Option<(usize, Cow<'a, BitBuf>)> {
        let Target { index, conversion, .. } = self.calls[stored].as_ref()?;
        let converted = conversion.as_ref().map(|conversion| conversion.arguments(bits.reader(), &mut limits.guard()));
        Some((*index, converted.map_or(Cow::Borrowed(bits), Cow::Owned)))
    }
}
