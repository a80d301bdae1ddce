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
            if target.is_some() && kept.len() < stored.len() {
                lose(false, &field.name, format!("has only the first {} of its {} elements", kept.len(), stored.len()));
            }
            properties.extend(stored.clone().map(|_| kept.next()));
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

    /// Today's index for a stored property.
    #[inline]
    pub fn property(&self, stored: usize) -> Option<usize> {
        self.properties[stored]
    }

    /// The nearest value that today's class has, for a stored [property](Self::property) that it still has.
    #[inline]
    pub fn value<'a>(&self, stored: usize, state: &'a Snapshot, limits: &ValueLimits) -> PropertyValue<'a> {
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
        let Target { index, conversion } = self.calls[stored].as_ref()?;
        let converted = conversion.as_ref().map(|conversion| conversion.arguments(bits.reader(), &mut limits.guard()));
        Some((*index, converted.map_or(Cow::Borrowed(bits), Cow::Owned)))
    }
}
