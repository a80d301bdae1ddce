//! Names for actors that mean the same on every machine.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Visitor};
use serde::ser::{Serialize, Serializer};

use crate::actor::{AnyActor, Extends};
use crate::serde_bridge::HANDLE;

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
        self.id == ActorId::NONE
    }

    /// Whether this is anything but [`NONE`](Self::NONE).
    pub fn is_some(self) -> bool {
        !self.is_none()
    }

    /// Whether both name the same actor, whatever their types: `cx.owner().is(controller)`.
    pub fn is(self, other: ActorRef<impl ?Sized>) -> bool {
        self.id == other.id
    }

    /// The same actor as one of its bases, as a trait that its class lists in `implements`, or as any actor.
    pub fn upcast<Base: ?Sized>(self) -> ActorRef<Base>
    where
        T: Extends<Base>,
    {
        self.id.typed()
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
        self.id == other.id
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
        self.id.cmp(&other.id)
    }
}

impl<T: ?Sized> Hash for ActorRef<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl<T: ?Sized> fmt::Debug for ActorRef<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

impl<T: ?Sized> Serialize for ActorRef<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(HANDLE, &self.id.0)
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
        Ok(ActorId::from_bits(bits))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<ActorId, D::Error> {
        u64::deserialize(deserializer).map(ActorId::from_bits)
    }
}

/// Who gave an id out. Each origin counts by itself, so a client's ids never meet the server's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// No actor.
    None,
    /// Spawned by the server.
    Server,
    /// Spawned by a client, and known only there.
    Client,
    /// Placed in a map. The index is its place, and the generation counts the maps loaded.
    Placed,
}

/// An untyped handle: an origin, a generation and an index.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActorId(u64);

impl ActorId {
    /// No actor.
    pub const NONE: Self = Self(0);
    pub(crate) const LAST_GENERATION: u32 = (1 << 30) - 1;

    pub(crate) fn new(origin: Origin, generation: u32, index: u32) -> Self {
        Self::from_bits((origin as u64) << 62 | u64::from(generation & Self::LAST_GENERATION) << 32 | u64::from(index))
    }

    /// The id inside a handle.
    pub fn of<T: ?Sized>(handle: ActorRef<T>) -> Self {
        handle.id
    }

    /// A handle with this id. The class is checked when the handle is used.
    pub const fn typed<T: ?Sized>(self) -> ActorRef<T> {
        ActorRef { id: self, class: PhantomData }
    }

    /// The reverse of [`bits`](Self::bits).
    pub fn from_bits(bits: u64) -> Self {
        Self(if bits >> 62 == 0 { 0 } else { bits })
    }

    /// The id as a number.
    pub fn bits(self) -> u64 {
        self.0
    }

    /// Who gave it out.
    pub fn origin(self) -> Origin {
        [Origin::None, Origin::Server, Origin::Client, Origin::Placed][(self.0 >> 62) as usize]
    }

    pub(crate) fn generation(self) -> u32 {
        (self.0 >> 32) as u32 & Self::LAST_GENERATION
    }

    pub(crate) fn index(self) -> u32 {
        self.0 as u32
    }
}

impl fmt::Debug for ActorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.origin() {
            Origin::None => return f.write_str("NONE"),
            Origin::Server => "",
            Origin::Client => "local",
            Origin::Placed => "placed",
        };
        write!(f, "{prefix}#{}v{}", self.index(), self.generation())
    }
}
