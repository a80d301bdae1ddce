//! Splits a class into properties: the pieces that change, and are sent, independently.

use std::ops::Range;

use super::builtin::{Expiry, Movement, Status};
use super::snapshot::Snapshot;
use crate::schema::{ClassSchema, Form};
use crate::wire::{Scalar, Shape};

/// How a property is stored and sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PropertyKind {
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
pub struct Property {
    /// How it is stored and sent.
    pub kind: PropertyKind,
    /// Its first word, or its index among the blobs or the lists.
    pub at: usize,
    /// How many words it has.
    pub width: usize,
    /// The field that it is part of, unless it is built in.
    pub field: Option<usize>,
}

/// The properties of a class: movement, then the fields in order, then the other built-in ones.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Every property.
    pub properties: Vec<Property>,
    /// The properties of each field.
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
        let mut layout = Self { properties: Vec::new(), fields: Vec::new(), movement, words: 0, blobs: 0, lists: 0 };
        let whole = |shape: &Shape| {
            if let Shape::Scalar(scalar) = shape { PropertyKind::Scalar(*scalar) } else { PropertyKind::Blob }
        };
        layout.push(PropertyKind::Movement, None);
        for (index, field) in class.fields.iter().enumerate() {
            let first = layout.properties.len();
            match (field.form, &field.shape) {
                (Form::Array, Shape::Array(item, len)) => (0..*len).for_each(|_| layout.push(whole(item), Some(index))),
                (Form::Collection, _) => layout.push(PropertyKind::List, Some(index)),
                (_, shape) => layout.push(whole(shape), Some(index)),
            }
            layout.fields.push(first..layout.properties.len());
        }
        let status = Scalar::Int { bits: Status::BITS, signed: false, range: None };
        for scalar in [status, Scalar::Handle, Scalar::Handle, Scalar::Handle, movement.location, Expiry::SCALAR] {
            layout.push(PropertyKind::Scalar(scalar), None);
        }
        layout
    }

    fn push(&mut self, kind: PropertyKind, field: Option<usize>) {
        let (next, width) = match kind {
            PropertyKind::Movement => (&mut self.words, self.movement.width()),
            PropertyKind::Scalar(scalar) => (&mut self.words, scalar.width()),
            PropertyKind::Blob => (&mut self.blobs, 0),
            PropertyKind::List => (&mut self.lists, 0),
        };
        self.properties.push(Property { kind, at: *next, width, field });
        *next += width.max(1);
    }

    /// The index of the first of the built-in properties that follow the fields.
    #[inline]
    pub fn first_trailing(&self) -> usize {
        self.properties.len() - super::builtin::TRAILING.len()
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
