//! A value decoded without its Rust type.

use serde::{Serialize, Serializer};

/// A JSON-like tree. It serialises much as the original value would to JSON, with a handle as `{"actor": 7}`.
///
/// Newtypes and `Some` are their contents. A variant is its name, or a record of one field if it has contents.
#[derive(Clone, Debug, PartialEq)]
pub enum Inspected {
    /// `None`, `()` or a unit struct.
    Null,
    /// A `Some` whose contents would pass for `None`.
    Present(Box<Inspected>),
    /// A `bool`.
    Bool(bool),
    /// Any unsigned integer.
    Unsigned(u128),
    /// Any signed integer.
    Signed(i128),
    /// Kept apart from `F64` so that it prints with its own precision.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A string, a `char` or a unit variant. It is a peer's or a file's text: escape it before showing it.
    Text(String),
    /// A byte string.
    Bytes(Vec<u8>),
    /// A reference to an actor, after the guard's mapping.
    Handle(u64),
    /// A sequence, an array or a tuple.
    List(Vec<Inspected>),
    /// A map's keys and values. It serialises as a list of pairs unless all keys are text.
    Map(Vec<(Inspected, Inspected)>),
    /// A struct's fields in order.
    Record(Vec<(String, Inspected)>),
}

impl Serialize for Inspected {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Present(value) => value.serialize(serializer),
            Self::Bool(value) => value.serialize(serializer),
            Self::Unsigned(value) => value.serialize(serializer),
            Self::Signed(value) => value.serialize(serializer),
            Self::F32(value) => value.serialize(serializer),
            Self::F64(value) => value.serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Self::Handle(handle) => serializer.collect_map([("actor", handle)]),
            Self::List(items) => items.serialize(serializer),
            Self::Map(entries) if entries.iter().all(|(key, _)| matches!(key, Self::Text(_))) => {
                serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
            }
            Self::Map(entries) => entries.serialize(serializer),
            Self::Record(fields) => serializer.collect_map(fields.iter().map(|(name, value)| (name, value))),
        }
    }
}
