//! Splits a class into units: the pieces that change, and are sent, independently.

use std::ops::Range;

use super::builtin::{Expiry, Movement, Status};
use super::snapshot::Snapshot;
use crate::schema::{ClassSchema, Form};
use crate::wire::{Scalar, Shape};

/// How a unit is stored and sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnitKind {
    /// Location, velocity and rotation.
    Movement,
    /// A few words, which can be sent as a difference.
    Scalar(Scalar),
    /// Bits that are sent whole.
    Blob,
    /// A collection that is sent by element.
    List,
}

/// One field, array element or built-in value.
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    /// How it is stored and sent.
    pub kind: UnitKind,
    /// Its first word, or its index among the blobs or the lists.
    pub at: usize,
    /// How many words it has.
    pub width: usize,
    /// The field that it is part of, unless it is built in.
    pub field: Option<usize>,
}

/// The units of a class: movement, then the fields in order, then the other built-in ones.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Every unit.
    pub units: Vec<Unit>,
    /// The units of each field.
    pub fields: Vec<Range<usize>>,
    /// How its movement is quantised.
    pub movement: Movement,
    words: usize,
    blobs: usize,
    lists: usize,
}

impl Layout {
    /// Lays a class out. Memory grows with its array lengths, so check those first in a schema from elsewhere.
    pub fn new(class: &ClassSchema) -> Self {
        let movement = Movement::of(class);
        let mut layout = Self { units: Vec::new(), fields: Vec::new(), movement, words: 0, blobs: 0, lists: 0 };
        let whole =
            |shape: &Shape| if let Shape::Scalar(scalar) = shape { UnitKind::Scalar(*scalar) } else { UnitKind::Blob };
        layout.push(UnitKind::Movement, None);
        for (index, field) in class.fields.iter().enumerate() {
            let first = layout.units.len();
            match (field.form, &field.shape) {
                (Form::Array, Shape::Array(item, len)) => (0..*len).for_each(|_| layout.push(whole(item), Some(index))),
                (Form::Collection, _) => layout.push(UnitKind::List, Some(index)),
                (_, shape) => layout.push(whole(shape), Some(index)),
            }
            layout.fields.push(first..layout.units.len());
        }
        let status = Scalar::Int { bits: Status::BITS, signed: false, range: None };
        for scalar in [status, Scalar::Handle, Scalar::Handle, Scalar::Handle, movement.location, Expiry::SCALAR] {
            layout.push(UnitKind::Scalar(scalar), None);
        }
        layout
    }

    fn push(&mut self, kind: UnitKind, field: Option<usize>) {
        let (next, width) = match kind {
            UnitKind::Movement => (&mut self.words, self.movement.width()),
            UnitKind::Scalar(scalar) => (&mut self.words, scalar.width()),
            UnitKind::Blob => (&mut self.blobs, 0),
            UnitKind::List => (&mut self.lists, 0),
        };
        self.units.push(Unit { kind, at: *next, width, field });
        *next += width.max(1);
    }

    /// The index of the first of the built-in units that follow the fields.
    #[inline]
    pub fn first_trailing(&self) -> usize {
        self.units.len() - super::builtin::TRAILING.len()
    }

    /// A snapshot of this layout, all zero and empty.
    pub fn blank(&self) -> Snapshot {
        Snapshot {
            words: vec![0; self.words].into(),
            blobs: vec![Default::default(); self.blobs].into(),
            lists: vec![Default::default(); self.lists].into(),
        }
    }
}
