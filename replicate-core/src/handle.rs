//! How an [`ActorRef`] travels, bit-packed and through serde.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Visitor};
use serde::ser::{Serialize, Serializer};

use crate::id::{ActorId, ActorRef};
use crate::serde_bridge::{Guard, HANDLE};
use crate::wire::{
    DecodeError, Decoder, Encoder, Flaws, Lanes, NetValue, Quantising, Scalar, Shape, Shapes, scalar_value,
};

scalar_value!(
    [T: ?Sized + 'static] for ActorRef<T>,
    |_, _| Scalar::Handle,
    |value, scalar, flaws| scalar.pack(ActorId::of(value).sent_from(flaws.run).bits() as i64),
    |lanes, guard| {
        let bits = (guard.map_handle)(scalar.unpack(lanes) as u64);
        if let Some(handles) = &mut guard.handles {
            handles.push(bits);
        }
        Ok(ActorId::from_bits(bits).in_run(guard.run).typed())
    }
);

impl<T: ?Sized> Serialize for ActorRef<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(HANDLE, &ActorId::of(*self).to_serde())
    }
}

impl<'de, T: ?Sized> Deserialize<'de> for ActorRef<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(HANDLE, IdVisitor).map(ActorId::typed)
    }
}

struct IdVisitor;

impl<'de> Visitor<'de> for IdVisitor {
    type Value = ActorId;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an actor handle")
    }

    fn visit_u64<E>(self, bits: u64) -> Result<ActorId, E> {
        Ok(ActorId::from_serde(bits))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<ActorId, D::Error> {
        u64::deserialize(deserializer).map(ActorId::from_serde)
    }
}
