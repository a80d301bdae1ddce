//! Splits a class into properties: the pieces that change, and are sent, independently.

use std::ops::Range;

use super::builtin::{Expiry, Movement, Status};
use crate::schema::ClassSchema;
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

/// One piece of a field, or a built-in value.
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
    /// How many words, blobs and lists a snapshot of it has.
    pub(super) sizes: [usize; 3],
}

impl Layout {
    /// Lays a class out. Memory grows with its array lengths, so check those first in a schema from elsewhere.
    pub fn new(class: &ClassSchema) -> Self {
        let movement = Movement::of(class);
        let (mut kinds, mut fields, mut sizes) = (vec![(PropertyKind::Movement, None)], Vec::new(), [0; 3]);
        let whole = |shape: &Shape| {
            if let Shape::Scalar(scalar) = shape { PropertyKind::Scalar(*scalar) } else { PropertyKind::Blob }
        };
        for (index, field) in class.fields.iter().enumerate() {
            let first = kinds.len();
            field.form.each_piece(&field.shape, &mut |shape, is_collection| {
                kinds.push((if is_collection { PropertyKind::List } else { whole(shape) }, Some(index)));
            });
            fields.push(first..kinds.len());
        }
        let status = Scalar::Int { bits: Status::BITS, signed: false, range: None };
        let room = Scalar::Int { bits: 32, signed: false, range: None };
        let handle = Scalar::Handle;
        for scalar in [status, handle, handle, handle, movement.location, Expiry::SCALAR, room, handle] {
            kinds.push((PropertyKind::Scalar(scalar), None));
        }
        let place = |(kind, field)| {
            let (table, width) = match kind {
                PropertyKind::Movement => (0, movement.width()),
                PropertyKind::Scalar(scalar) => (0, scalar.width()),
                PropertyKind::Blob => (1, 0),
                PropertyKind::List => (2, 0),
            };
            let at = sizes[table];
            sizes[table] += width.max(1);
            Property { kind, at, width, field }
        };
        Self { properties: kinds.into_iter().map(place).collect(), fields, movement, sizes }
    }

    /// The index of the first of the built-in properties that follow the fields.
    #[inline]
    pub fn first_trailing(&self) -> usize {
        self.properties.len() - super::builtin::TRAILING.len()
    }

    /// The index of the property for the end of the life span.
    #[inline]
    pub fn expiry(&self) -> usize {
        self.properties.len() - 3
    }

    /// The indices of the properties for the offset, and for the base that it may be from.
    pub fn footing(&self) -> [usize; 2] {
        [self.expiry() - 1, self.expiry() + 2]
    }
}
