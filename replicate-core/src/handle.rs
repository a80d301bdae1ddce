//! Names for actors that mean the same on every machine.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Visitor};
use serde::ser::{Serialize, Serializer};

use crate::actor::{AnyActor, Extends};
use crate::id::{self, ActorId};
use crate::serde_bridge::{Guard, HANDLE};
use crate::wire::{
    DecodeError, Decoder, Encoder, Flaws, Lanes, NetValue, Quantising, Scalar, Shape, Shapes, scalar_value,
};

/// A handle to an actor of class `T`, of a class derived from `T`, or of one that implements `dyn Trait`. Bare
/// `ActorRef` is any actor.
///
/// It is the same on every machine and can be sent in fields, arguments and serde types. It never resolves to another
/// actor; while its own is absent it does not resolve at all.
pub struct ActorRef<T: ?Sized = dyn AnyActor> {
    id: ActorId,
    class: PhantomData<fn(&T)>,
}

impl<T: ?Sized> ActorRef<T> {
    /// The handle of no actor, and the default.
    pub const NONE: Self = ActorId::NONE.typed();

    /// Whether this is [`NONE`](Self::NONE). Another handle may still fail to resolve.
    pub fn is_none(self) -> bool {
        ActorId::of(self) == ActorId::NONE
    }

    /// Whether this is anything but [`NONE`](Self::NONE).
    pub fn is_some(self) -> bool {
        !self.is_none()
    }

    /// Whether both name the same actor, whatever their types: `cx.owner().is(controller)`.
    pub fn is(self, other: ActorRef<impl ?Sized>) -> bool {
        ActorId::of(self) == ActorId::of(other)
    }

    /// The same actor as one of its bases, as a trait that its class lists in `implements`, or as any actor.
    pub fn upcast<Base: ?Sized>(self) -> ActorRef<Base>
    where
        T: Extends<Base>,
    {
        self.id.typed()
    }
}

impl ActorId {
    /// The id inside a handle.
    #[inline]
    pub fn of<T: ?Sized>(handle: ActorRef<T>) -> Self {
        if handle.id == Self::REFUSED { Self::NONE } else { handle.id }
    }

    /// As [`of`](Self::of), but keeps [`REFUSED`](Self::REFUSED).
    pub(crate) fn given<T: ?Sized>(handle: ActorRef<T>) -> Self {
        handle.id
    }

    /// A handle with this id. The class is checked when the handle is used.
    pub const fn typed<T: ?Sized>(self) -> ActorRef<T> {
        ActorRef { id: self, class: PhantomData }
    }
}

impl<T: ?Sized> Clone for ActorRef<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for ActorRef<T> {}

impl<T: ?Sized> Default for ActorRef<T> {
    fn default() -> Self {
        Self::NONE
    }
}

// Within one type only, or `handle == ActorRef::NONE` and `handle == other.upcast()` could not be inferred.
impl<T: ?Sized> PartialEq for ActorRef<T> {
    fn eq(&self, other: &Self) -> bool {
        self.is(*other)
    }
}

impl<T: ?Sized> Eq for ActorRef<T> {}

impl<T: ?Sized> PartialOrd for ActorRef<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: ?Sized> Ord for ActorRef<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        ActorId::of(*self).cmp(&ActorId::of(*other))
    }
}

impl<T: ?Sized> Hash for ActorRef<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ActorId::of(*self).hash(state);
    }
}

impl<T: ?Sized> fmt::Debug for ActorRef<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

scalar_value!(
    [T: ?Sized + 'static] for ActorRef<T>,
    |_| Scalar::Handle,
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
        serializer.serialize_newtype_struct(HANDLE, &id::to_serde(ActorId::of(*self)))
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
        Ok(id::from_serde(bits))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<ActorId, D::Error> {
        u64::deserialize(deserializer).map(id::from_serde)
    }
}
